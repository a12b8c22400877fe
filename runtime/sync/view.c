/* Which entities a witness sees, and at what level. Both are exact at every tick. */
#include "core/sort.h"
#include "witness.h"

#include <math.h>

static bool find_overridden(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_keys *keys = &build->worker->keys;
    ent_override_prune(witness);
    if (!ENT_RESERVE_MORE(&build->worker->heap, keys, witness->overrides.count + 1u))
        return false;
    for (uint32_t i = 0; i < witness->overrides.count; i++)
        keys->items[keys->count++] = (uint64_t)witness->overrides.items[i].slot << 32;
    if (witness->owned_slot)
        keys->items[keys->count++] = (uint64_t)witness->owned_slot << 32;
    return true;
}

static int override_of(const ent_witness *witness, uint32_t slot)
{
    return witness->overrides.count
               ? ent_override_level(witness, ent_sync_entity(witness->sync, slot))
               : ENT_NOT_OVERRIDDEN;
}

static bool is_newcomer(const ent_witness *witness, uint32_t slot)
{
    uint32_t index;
    if (ent_pair_find(witness, slot, &index))
        return false;
    const ent_shape *shape = witness->sync->subjects.items[slot].shape;
    if (!shape || shape->type->alias == ENT_NO_ALIAS)
        return false;
    return slot == witness->owned_slot ||
           (shape->is_seen_by_others && override_of(witness, slot) != ENT_LEVEL_UNSEEN);
}

/* Leaves in `keys` the slots that need a pair, in order and once each. */
static bool keep_newcomers(ent_build *build)
{
    ent_worker *worker = build->worker;
    uint64_t *keys = worker->keys.items;
    uint32_t count = 0, distinct = 0;
    for (uint32_t i = 0; i < worker->keys.count; i++) {
        if (is_newcomer(build->witness, (uint32_t)(keys[i] >> 32)))
            keys[count++] = keys[i];
    }
    if (!ENT_RESERVE(&worker->heap, &worker->sorted, count))
        return false;
    ent_sort(keys, worker->sorted.items, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!distinct || keys[i] != keys[distinct - 1])
            keys[distinct++] = keys[i];
    }
    worker->keys.count = distinct;
    return true;
}

static void move_pairs(ent_witness *witness, uint32_t to, uint32_t from, uint32_t count)
{
    memmove(witness->probes.items + to, witness->probes.items + from, count * sizeof(ent_probe));
    memmove(witness->pairs.items + to, witness->pairs.items + from, count * sizeof(ent_pair));
}

/* Merges the newcomers in, from the back, so that each old pair moves once. */
static bool add_pairs(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    uint32_t count = worker->keys.count, total = witness->probes.count + count;
    if (!ENT_RESERVE(&witness->heap, &witness->probes, total) ||
        !ENT_RESERVE(&witness->heap, &witness->pairs, total) ||
        !ENT_RESERVE_MORE(&worker->heap, &worker->gained, count))
        return false;
    while (count--) {
        uint32_t slot = (uint32_t)(worker->keys.items[count] >> 32), index;
        ent_pair_find(witness, slot, &index);
        move_pairs(witness, index + count + 1, index, witness->probes.count - index);
        witness->probes.count = index;
        witness->probes.items[index + count] = (ent_probe){slot, ENT_EMPTY_BAND};
        ent_pair_init(witness, &witness->pairs.items[index + count],
                      build->sync->subjects.items[slot].shape, slot == witness->owned_slot);
        worker->gained.items[worker->gained.count++] = (ent_watch){witness, slot};
    }
    witness->probes.count = witness->pairs.count = total;
    return !witness->status;
}

bool ent_view_admit(ent_build *build)
{
    ent_witness *witness = build->witness;
    bool has_room = ent_fringe_search(build);
    if (witness->needs_refresh) {
        has_room = has_room && find_overridden(build);
        for (uint32_t i = 0; i < witness->probes.count; i++)
            ent_probe_unsettle(&witness->probes.items[i]);
    }
    witness->needs_refresh = false;
    const ent_keys *keys = &build->worker->keys;
    has_room =
        has_room && (!keys->count || keep_newcomers(build)) && (!keys->count || add_pairs(build));
    return has_room || ent_witness_fail(witness, ENT_ERR_MEMORY);
}

static float stay_distance2(const ent_level *level)
{
    return ent_square_of(level->radius + level->hysteresis);
}

static uint8_t level_at(const ent_entity_type *type, uint32_t level, float distance2)
{
    for (uint32_t nearer = 0; nearer < level; nearer++) {
        if (distance2 <= ent_square_of(type->levels[nearer].radius))
            return (uint8_t)nearer;
    }
    while (level + 1 < type->level_count && !(distance2 <= stay_distance2(&type->levels[level])))
        level++;
    return (uint8_t)level;
}

/* The ranks that are certainly of distances above the one and up to the other. */
static uint32_t band_between(const ent_eye *eye, float inner2, float outer2)
{
    uint32_t low = inner2 < 0 ? 0 : ent_rank(eye, inner2) + 1;
    uint32_t past = isinf(outer2) ? ENT_MAX_RANK + 1 : ent_rank(eye, outer2);
    return low < past ? ent_band(low, past - 1) : ENT_EMPTY_BAND;
}

/* The level of an entity that the client does not own, or ENT_LEVEL_UNSEEN. */
static int choose_level(const ent_witness *witness, uint32_t slot, uint32_t level, float reach2,
                        ent_review *review)
{
    const ent_subject *subject = &witness->sync->subjects.items[slot];
    const ent_beacon *beacon = &witness->sync->beacons.items[slot];
    const ent_entity_type *type = subject->shape->type;
    int last = type->level_count - 1, pinned = override_of(witness, slot);
    bool is_here = subject->space == witness->space;
    float distance2 = is_here ? ent_distance2(&witness->eye, beacon->x, beacon->z) : NAN;
    review->rank = ent_rank(&witness->eye, distance2);

    if (pinned == ENT_LEVEL_UNSEEN || !subject->shape->is_seen_by_others ||
        (pinned == ENT_NOT_OVERRIDDEN && !(distance2 <= reach2)))
        return ENT_LEVEL_UNSEEN;
    if (pinned >= 0 || !is_here)
        return pinned >= 0 && pinned < last ? pinned : last;
    level = level_at(type, level, distance2);
    float outer2 = (int)level < last ? stay_distance2(&type->levels[level]) : INFINITY;
    if (pinned == ENT_NOT_OVERRIDDEN && reach2 < outer2)
        outer2 = reach2;
    review->band = band_between(&witness->eye,
                                level ? ent_square_of(type->levels[level - 1].radius) : -1, outer2);
    return (int)level;
}

static bool drop(ent_build *build, uint32_t index, const ent_shape *shape)
{
    ent_pair *pair = &build->witness->pairs.items[index];
    if (pair->flags & ENT_PAIR_TRANSFER)
        ent_transfer_restrict(build->witness, pair, shape, NULL);
    return ent_pair_fini(build->witness, pair);
}

static void add_changes(ent_build *build, ent_pair *pair, const ent_subject *subject)
{
    const ent_published *published = subject->published;
    if (!published || published->changed_tick != build->tick)
        return;
    for (uint32_t i = 0; i < subject->shape->words; i++)
        *ent_pair_pending(build->witness, pair, subject->shape, i) |= published->masks[i];
}

bool ent_view_review(ent_build *build, uint32_t index, ent_review *review)
{
    ent_witness *witness = build->witness;
    ent_pair *pair = &witness->pairs.items[index];
    uint32_t slot = ent_probe_slot(witness->probes.items[index]);
    const ent_subject *subject = &build->sync->subjects.items[slot];
    const ent_shape *shape = subject->shape;
    bool is_owned = slot == witness->owned_slot, was_owned = pair->flags & ENT_PAIR_OWNED;
    bool is_destroyed = build->sync->beacons.items[slot].news & ENT_NEWS_LOOK_CLOSER &&
                        ent_sync_entity(build->sync, slot)->state == ENT_STATE_DESTROYED;

    *review = (ent_review){.index = index, .band = ent_band(0, ENT_MAX_RANK)};
    int level = is_destroyed ? ENT_LEVEL_UNSEEN : 0;
    if (!is_destroyed && !is_owned && !was_owned) {
        level = choose_level(witness, slot, pair->level, ent_leave_distance2(witness), review);
    } else if (!is_destroyed && !is_owned) {
        float reach2 = witness->def.radius > 0 ? ent_square_of(witness->def.radius) : -1;
        level = choose_level(witness, slot, shape->type->level_count - 1u, reach2, review);
    }
    if (level == ENT_LEVEL_UNSEEN) {
        drop(build, index, shape);
        if (subject->space == witness->space)
            ent_fringe_add(witness, slot);
        pair->flags = ENT_PAIR_GONE;
        build->gone_count++;
        return false;
    }
    /* A change of owner is a leaving and an entering, so nothing outlives the right to see it. */
    if (is_owned != was_owned &&
        !(drop(build, index, shape) && ent_pair_init(witness, pair, shape, is_owned)))
        return false;

    review->is_current = !(pair->flags & ENT_PAIR_WAITING) && level == pair->level;
    if (!(pair->flags & ENT_PAIR_WAITING)) {
        const uint64_t *allowed = ent_pair_allowed(pair, shape);
        pair->pending &= ~allowed[0];
        review->is_placed =
            !shape->has_near_form || ent_mask_has(allowed, shape->headed.aliases[0]);
    }
    if (level != pair->level) {
        pair->level = (uint8_t)level;
        pair->flags |= ENT_PAIR_LEVEL_DUE;
    }
    if (pair->flags & ENT_PAIR_TRANSFER)
        ent_transfer_restrict(witness, pair, shape, ent_pair_allowed(pair, shape));
    add_changes(build, pair, subject);
    return true;
}

void ent_view_remove_gone(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    if (!build->gone_count)
        return;
    if (!ENT_RESERVE_MORE(&worker->heap, &worker->lost, build->gone_count)) {
        ent_witness_fail(witness, ENT_ERR_MEMORY);
        return;
    }
    /* Only a pair that was due can have gone. */
    uint32_t to = 0, from = 0;
    for (uint32_t word = 0; word < worker->findings.count; word++) {
        for (uint64_t due = worker->findings.items[word].due; due; due &= due - 1) {
            uint32_t index = word * 64 + ent_lowest_bit(due);
            if (!(witness->pairs.items[index].flags & ENT_PAIR_GONE))
                continue;
            worker->lost.items[worker->lost.count++] = ent_probe_slot(witness->probes.items[index]);
            if (to != from)
                move_pairs(witness, to, from, index - from);
            to += index - from;
            from = index + 1;
        }
    }
    move_pairs(witness, to, from, witness->pairs.count - from);
    witness->probes.count = witness->pairs.count -= from - to;
}
