/* Runs of stamps. A full run is cut in two, and an empty one is dropped. */
#include "stamp_set.h"

enum {
    RUN_STAMPS = 64
};

bool ent_double_pooled(ent_heap *heap, void *items, uint32_t *capacity, size_t item_size)
{
    uint32_t wanted = *capacity ? 2 * *capacity : 2;
    void *had, *has = ent_heap_take(heap, wanted * item_size);
    if (!has)
        return false;
    memcpy(&had, items, sizeof had);
    if (*capacity) {
        memcpy(has, had, *capacity * item_size);
        ent_heap_give(heap, had, *capacity * item_size);
    }
    memcpy(items, &has, sizeof has);
    *capacity = wanted;
    return true;
}

static void free_part(const ent_stamp_set *set, ent_heap *heap, ent_stamp *part)
{
    if (part->inner)
        ent_stamp_fini(part, heap);
    if (set->has_text_keys)
        ent_heap_give(heap, part->text, sizeof *part->text + part->text->size);
}

void ent_stamp_set_fini(ent_stamp_set *set, ent_heap *heap)
{
    for (uint32_t i = 0; i < set->runs.count; i++) {
        ent_stamp_run *run = &set->runs.items[i];
        for (uint32_t item = 0; item < run->count; item++)
            free_part(set, heap, &run->items[item]);
        ENT_GIVE_POOLED(heap, run);
    }
    if (set->runs.capacity > 1)
        ENT_GIVE_POOLED(heap, &set->runs);
}

/* ---- Searching ---- */

/* Each search gives the first part that is not before the key, or else the end of the last run.
 * This one has no branch that depends on the rank, since a processor could not predict one. */
static ent_stamp_place place_of_rank(const ent_stamp_set *set, uint64_t rank)
{
    const ent_stamp_run *runs = set->runs.items;
    uint32_t nth = 0, item = 0;
    for (uint32_t left = set->runs.count - 1; left; left /= 2)
        nth += (left - left / 2) & (0 - (uint32_t)(runs[nth + left / 2].last_rank < rank));
    const ent_stamp *parts = runs[nth].items;
    uint64_t offset = runs[nth].offset;
    for (uint32_t left = runs[nth].count; left; left /= 2)
        item += (left - left / 2) & (0 - (uint32_t)(offset + parts[item + left / 2].rank < rank));
    return (ent_stamp_place){nth, item};
}

static bool is_before(const ent_stamp_set *set, uint32_t run, uint32_t item, const ent_key *key)
{
    return ent_key_compare(ent_stamp_set_key(set, (ent_stamp_place){run, item}), *key) < 0;
}

static ent_stamp_place place_of_text(const ent_stamp_set *set, const ent_key *key)
{
    const ent_stamp_run *runs = set->runs.items;
    uint32_t nth = 0, item = 0;
    for (uint32_t left = set->runs.count - 1; left; left /= 2) {
        if (is_before(set, nth + left / 2, runs[nth + left / 2].count - 1, key))
            nth += left - left / 2;
    }
    for (uint32_t left = runs[nth].count; left; left /= 2) {
        if (is_before(set, nth, item + left / 2, key))
            item += left - left / 2;
    }
    return (ent_stamp_place){nth, item};
}

ent_stamp *ent_stamp_set_touch(ent_stamp_set *set, const ent_key *key, uint64_t version,
                               ent_stamp_place *place)
{
    *place = (ent_stamp_place){0, 0};
    if (!set->count)
        return NULL;
    *place = set->has_text_keys ? place_of_text(set, key) : place_of_rank(set, key->rank);
    ent_stamp_run *run = &set->runs.items[place->run];
    if (place->item == run->count)
        return NULL;
    ent_stamp *part = &run->items[place->item];
    if (set->has_text_keys ? ent_key_compare(ent_stamp_set_key(set, *place), *key) != 0
                           : run->offset + part->rank != key->rank)
        return NULL;
    run->changed = version;
    return part;
}

const ent_stamp *ent_stamp_set_next(const ent_stamp_set *set, ent_stamp_place *place,
                                    uint64_t version)
{
    uint32_t item = place->item;
    for (uint32_t nth = place->run; nth < set->runs.count; nth++, item = 0) {
        const ent_stamp_run *run = &set->runs.items[nth];
        if (run->changed <= version)
            continue;
        while (item < run->count && run->items[item].changed <= version)
            item++;
        if (item < run->count) {
            *place = (ent_stamp_place){nth, item};
            return &run->items[item];
        }
    }
    return NULL;
}

/* ---- Adding ---- */

static void note_last(const ent_stamp_set *set, ent_stamp_run *run)
{
    if (!set->has_text_keys)
        run->last_rank = run->offset + run->items[run->count - 1].rank;
}

static bool reserve_run(ent_stamp_set *set, ent_heap *heap)
{
    if (set->runs.count < set->runs.capacity)
        return true;
    if (set->runs.capacity > 1)
        return ENT_DOUBLE_POOLED(heap, &set->runs);
    ent_stamp_run *runs = ent_heap_take(heap, 2 * sizeof *runs);
    if (!runs)
        return false;
    runs[0] = set->only;
    set->runs.items = runs;
    set->runs.capacity = 2;
    return true;
}

static bool cut_run(ent_stamp_set *set, ent_heap *heap, uint32_t nth)
{
    ent_stamp *parts = NULL;
    if (!reserve_run(set, heap) || !(parts = ent_heap_take(heap, RUN_STAMPS * sizeof *parts)))
        return false;
    ent_stamp_run *run = &set->runs.items[nth];
    memmove(run + 1, run, (set->runs.count++ - nth) * sizeof *run);
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): reserve_run has made room */
    run[0].count = run[1].count = RUN_STAMPS / 2;
    run[1].items = memcpy(parts, run->items + run->count, run->count * sizeof *parts);
    note_last(set, run);
    return true;
}

/* The run at the place, with room for one more. It may have moved the place. */
static ent_stamp_run *make_room(ent_stamp_set *set, ent_heap *heap, ent_stamp_place *place)
{
    if (!set->runs.capacity) {
        set->runs.items = &set->only;
        set->runs.capacity = 1;
    }
    ent_stamp_run *run = &set->runs.items[place->run];
    if (!set->count)
        *run = (ent_stamp_run){0};
    if (run->count < RUN_STAMPS)
        return run->count < run->capacity || ENT_DOUBLE_POOLED(heap, run) ? run : NULL;
    if (!cut_run(set, heap, place->run))
        return NULL;
    if (place->item > RUN_STAMPS / 2)
        *place = (ent_stamp_place){place->run + 1, place->item - RUN_STAMPS / 2};
    return &set->runs.items[place->run];
}

static ent_stamp_text *copy_text(ent_heap *heap, ent_bytes key)
{
    ent_stamp_text *text = ent_heap_take(heap, sizeof *text + key.size);
    if (!text)
        return NULL;
    text->size = key.size;
    if (key.size)
        memcpy(text->chars, key.data, key.size);
    return text;
}

ent_stamp *ent_stamp_set_add(ent_stamp_set *set, ent_heap *heap, const ent_key *key,
                             uint64_t version, ent_stamp_place place)
{
    ent_stamp made = {.changed = 0};
    if (set->has_text_keys && !(made.text = copy_text(heap, key->text)))
        return NULL;
    ent_stamp_run *run = make_room(set, heap, &place);
    if (!run) {
        free_part(set, heap, &made);
        return NULL;
    }
    if (!set->has_text_keys)
        made.rank = key->rank - run->offset;
    if (!set->count++)
        set->runs.count = 1;
    ent_stamp *part = &run->items[place.item];
    if (place.item < run->count)
        memmove(part + 1, part, (run->count - place.item) * sizeof *part);
    *part = made;
    run->count++;
    run->changed = version;
    note_last(set, run);
    return part;
}

/* ---- Shifting and dropping ---- */

void ent_stamp_set_shift(ent_stamp_set *set, uint32_t index, uint64_t distance)
{
    ENT_ASSERT(!set->has_text_keys);
    if (!set->count)
        return;
    ent_stamp_place place = place_of_rank(set, index);
    ent_stamp_run *run = &set->runs.items[place.run], *end = set->runs.items + set->runs.count;
    if (place.item) {
        for (uint32_t item = place.item; item < run->count; item++)
            run->items[item].rank += distance;
        note_last(set, run++);
    }
    for (; run < end; run++) {
        run->offset += distance;
        run->last_rank += distance;
    }
}

/* The run has `count` parts left. Returns whether it is still there. */
static bool shorten_run(ent_stamp_set *set, ent_heap *heap, uint32_t nth, uint32_t count)
{
    ent_stamp_run *run = &set->runs.items[nth];
    set->count -= run->count - count;
    run->count = count;
    if (count) {
        note_last(set, run);
        return true;
    }
    ENT_GIVE_POOLED(heap, run);
    memmove(run, run + 1, (--set->runs.count - nth) * sizeof *run);
    return false;
}

void ent_stamp_set_close(ent_stamp_set *set, ent_heap *heap, uint32_t index, uint32_t count)
{
    while (set->count) {
        ent_stamp_place place = place_of_rank(set, index);
        ent_stamp_run *run = &set->runs.items[place.run];
        uint32_t end = place.item;
        for (; end < run->count && run->offset + run->items[end].rank - index < count; end++)
            free_part(set, heap, &run->items[end]);
        if (end == place.item)
            break;
        memmove(run->items + place.item, run->items + end, (run->count - end) * sizeof(ent_stamp));
        shorten_run(set, heap, place.run, run->count - (end - place.item));
    }
    ent_stamp_set_shift(set, index, 0 - (uint64_t)count);
}

uint64_t ent_stamp_set_oldest(const ent_stamp_set *set)
{
    uint64_t oldest = UINT64_MAX;
    for (uint32_t nth = 0; nth < set->runs.count; nth++) {
        const ent_stamp_run *run = &set->runs.items[nth];
        for (uint32_t item = 0; item < run->count; item++) {
            if (run->items[item].changed < oldest)
                oldest = run->items[item].changed;
        }
    }
    return oldest;
}

uint64_t ent_stamp_set_forget(ent_stamp_set *set, ent_heap *heap, uint64_t version)
{
    uint64_t newest = 0;
    for (uint32_t nth = 0; nth < set->runs.count;) {
        ent_stamp_run *run = &set->runs.items[nth];
        uint32_t kept = 0;
        for (ent_stamp *part = run->items; part < run->items + run->count; part++) {
            if (part->changed > version) {
                run->items[kept++] = *part;
                continue;
            }
            if (part->changed > newest)
                newest = part->changed;
            free_part(set, heap, part);
        }
        nth += shorten_run(set, heap, nth, kept);
    }
    return newest;
}
