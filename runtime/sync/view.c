/* Which entities a witness sees, and at what level. Both are exact at every tick. */
#include "core/sort.h"
#include "witness.h"

#include <math.h>

static int override_of(const ent_witness *witness, uint32_t seat)
{
    return witness->overrides.count
               ? ent_override_level(witness, ent_seat_entity(witness->sync, seat))
               : ENT_NOT_OVERRIDDEN;
}

static bool is_destroyed(const ent_sync *sync, uint32_t seat)
{
    return sync->beacons.items[seat].news & ENT_NEWS_LOOK_CLOSER &&
           ent_seat_entity(sync, seat)->state == ENT_STATE_DESTROYED;
}

static bool may_enter(const ent_witness *witness, uint32_t seat)
{
    const ent_shape *shape = witness->sync->subjects[seat].shape;
    if (!shape || shape->type->alias == ENT_NO_ALIAS)
        return false;
    return seat == witness->owned_seat ||
           (shape->is_seen_by_others && override_of(witness, seat) != ENT_LEVEL_UNSEEN);
}

/* For the seats in the worker's `found`, in slot order, since seats are no part of the protocol. */
static bool add_pairs(ent_build *build)
{
    ent_worker *worker = build->worker;
    uint32_t count = worker->found.count, alias = 0;
    if (!ENT_RESERVE(&worker->heap, &worker->keys, count) ||
        !ENT_RESERVE(&worker->heap, &worker->sorted, count))
        return false;
    uint64_t *keys = worker->keys.items;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t seat = worker->found.items[i];
        ENT_PREFETCH(&build->sync->subjects[seat]);
        keys[i] = (uint64_t)build->sync->slots.items[seat] << 32 | seat;
    }
    ent_sort(keys, worker->sorted.items, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t seat = (uint32_t)keys[i];
        if (may_enter(build->witness, seat) && !ent_pair_add(build, seat, &alias))
            return false;
    }
    return true;
}

/* A change of owner is a leaving and an entering, so nothing outlives the right to see it. */
static void follow_owner(ent_build *build)
{
    ent_witness *witness = build->witness;
    uint32_t had = witness->owned_alias;
    witness->owned_seat = build->sync->seats.items[witness->owned_slot];
    if (had != ENT_NO_ALIAS && ent_pair_of(witness, had)->seat == witness->owned_seat)
        return;
    uint32_t aliases[] = {had, ent_pair_find(witness, witness->owned_slot)};
    for (uint32_t i = 0; i < 2; i++) {
        if (aliases[i] != ENT_NO_ALIAS &&
            !is_destroyed(build->sync, ent_pair_of(witness, aliases[i])->seat))
            ent_pair_remove(build, aliases[i]);
    }
}

/* Adds the pairs that do not depend on distance. */
static bool refresh(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_u32_array *found = &build->worker->found;
    const ent_u32_array *seats = &build->sync->seats;
    follow_owner(build);
    ent_override_prune(witness);
    if (witness->status || !ENT_RESERVE(&build->worker->heap, found, witness->overrides.count + 1u))
        return false;
    found->count = witness->fringe.count = 0;
    found->items[found->count++] = witness->owned_seat;
    for (uint32_t i = 0; i < witness->overrides.count; i++)
        found->items[found->count++] = seats->items[witness->overrides.items[i].slot];
    ent_fringe_keep_unknown(build);
    return add_pairs(build);
}

static bool admit(ent_build *build)
{
    return (!build->witness->needs_refresh || refresh(build)) && ent_fringe_search(build) &&
           (!build->worker->found.count || add_pairs(build));
}

void ent_view_look(ent_build *build)
{
    ent_witness *witness = build->witness;
    const ent_sync *sync = build->sync;
    if (!admit(build) ||
        !ENT_RESERVE(&build->worker->heap, build->room, witness->pages.count + 1u)) {
        ent_witness_fail(witness, ENT_ERR_MEMORY);
        return;
    }
    ent_findings *found = build->findings = build->room->items;
    for (uint32_t i = 0; i < witness->pages.count; i++) {
        const ent_page *page = witness->pages.items[i];
        const ent_page *ahead = i < build->next->pages.count ? build->next->pages.items[i] : page;
        sync->scanner.probe(&witness->eye, page->pairs, ent_highest_bit(page->paired | 1) + 1,
                            sync->beacons.items, &found[i], ahead->pairs);
    }
    for (uint32_t i = 0; i < witness->pages.count; i++, found++) {
        const ent_page *page = witness->pages.items[i];
        found->due = witness->needs_refresh ? page->paired : found->due & page->paired;
        found->moved &= page->paired & ~found->due;
        found->shared &= page->paired & ~found->due;
        /* In a crowd nearly all are due, and loading them all at once would only push others out.
         */
        if (!witness->waiting_count)
            ent_load_findings(build, page, found);
    }
    witness->needs_refresh = false;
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
static int choose_level(const ent_witness *witness, const ent_pair *pair, ent_review *review)
{
    uint32_t seat = pair->seat, level = pair->level;
    const ent_subject *subject = &witness->sync->subjects[seat];
    const ent_beacon *beacon = &witness->sync->beacons.items[seat];
    float reach2 = ent_leave_distance2(witness);
    const ent_entity_type *type = subject->shape->type;
    int last = type->level_count - 1, pinned = override_of(witness, seat);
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

bool ent_view_review(ent_build *build, uint32_t alias, ent_review *review)
{
    ent_witness *witness = build->witness;
    ent_pair *pair = ent_pair_of(witness, alias);
    uint32_t seat = pair->seat;
    const ent_subject *subject = &build->sync->subjects[seat];
    const ent_shape *shape = subject->shape;

    *review = (ent_review){.alias = alias, .band = ent_band(0, ENT_MAX_RANK)};
    int level = is_destroyed(build->sync, seat) ? ENT_LEVEL_UNSEEN
                : pair->flags & ENT_PAIR_OWNED  ? 0
                                                : choose_level(witness, pair, review);
    if (level == ENT_LEVEL_UNSEEN) {
        ent_pair_remove(build, alias);
        if (subject->space == witness->space)
            ent_fringe_add(witness, seat);
        return false;
    }
    review->is_current = !(pair->flags & ENT_PAIR_WAITING) && level == pair->level;
    if (!(pair->flags & ENT_PAIR_WAITING)) {
        const uint64_t *allowed = ent_pair_allowed(pair, shape);
        *ent_pair_pending(witness, alias, shape, 0) &= ~allowed[0];
        review->is_placed =
            !shape->has_near_form || ent_mask_has(allowed, shape->headed.aliases[0]);
    }
    if (level != pair->level) {
        pair->level = (uint32_t)level & ENT_MAX_LEVELS;
        pair->flags |= ENT_PAIR_LEVEL_DUE;
    }
    if (pair->flags & ENT_PAIR_TRANSFER)
        ent_transfer_restrict(witness, alias, ent_pair_allowed(pair, shape));
    for (uint32_t i = 0; i < shape->words && build->sync->beacons.items[seat].news; i++)
        *ent_pair_pending(witness, alias, shape, i) |= ent_subject_changes(subject)[i];
    review->is_overdue =
        pair->flags & ENT_PAIR_WAITING &&
        *ent_pair_pending(witness, alias, shape, 0) & *ent_pair_allowed(pair, shape);
    return true;
}
