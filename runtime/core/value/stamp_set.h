/* The stamps of one value's parts, in key order. They lie in short runs, so that adding one,
 * shifting the later indexes or finding the newest costs little however many there are. */
#ifndef ENT_STAMP_SET_H
#define ENT_STAMP_SET_H

#include "map.h"

typedef struct ent_stamp_text {
    uint32_t size;
    uint8_t chars[];
} ent_stamp_text;

/* One part of a value. A part whose key its map lacks stands for a removal. */
typedef struct ent_stamp {
    union {
        uint64_t rank;        /* its index or its key's rank, less the offset of its run */
        ent_stamp_text *text; /* a key that is text */
    };
    uint64_t changed;             /* it, or anything in it; zero for never */
    struct ent_stamp_node *inner; /* NULL if that change replaced it */
} ent_stamp;

/* Never empty. */
typedef struct ent_stamp_run {
    uint64_t last_rank; /* with the offset */
    uint64_t offset;
    uint64_t changed; /* no part of it is newer */
    ent_stamp *items;
    uint32_t count, capacity;
} ent_stamp_run;

/* It starts zeroed, and must not move. */
typedef struct ent_stamp_set {
    ENT_ARRAY(ent_stamp_run) runs;
    ent_stamp_run only; /* where `runs` is while it has room for one */
    uint32_t count;
    bool has_text_keys;
} ent_stamp_set;

typedef struct ent_stamp_place {
    uint32_t run, item;
} ent_stamp_place;

/* Frees what is inside the part. It is in stamps.c. */
void ent_stamp_fini(ent_stamp *stamp, ent_heap *heap);
void ent_stamp_set_fini(ent_stamp_set *set, ent_heap *heap);

/* The part with that key, which the caller is about to stamp with `version`. If it is not there,
 * this gives NULL and the place for ent_stamp_set_add, which gives NULL when out of memory. */
ent_stamp *ent_stamp_set_touch(ent_stamp_set *set, const ent_key *key, uint64_t version,
                               ent_stamp_place *place);
ent_stamp *ent_stamp_set_add(ent_stamp_set *set, ent_heap *heap, const ent_key *key,
                             uint64_t version, ent_stamp_place place);

/* These follow a list as items are inserted into it, or removed. */
void ent_stamp_set_shift(ent_stamp_set *set, uint32_t index, uint64_t distance);
void ent_stamp_set_close(ent_stamp_set *set, ent_heap *heap, uint32_t index, uint32_t count);

uint64_t ent_stamp_set_oldest(const ent_stamp_set *set);
/* Drops the parts that are no newer than `version`. Returns the newest of those, or zero. */
uint64_t ent_stamp_set_forget(ent_stamp_set *set, ent_heap *heap, uint64_t version);

/* The first part from `place` on that is newer than `version`, or NULL. `place` moves to it. */
const ent_stamp *ent_stamp_set_next(const ent_stamp_set *set, ent_stamp_place *place,
                                    uint64_t version);

static inline ent_key ent_stamp_set_key(const ent_stamp_set *set, ent_stamp_place place)
{
    const ent_stamp_run *run = &set->runs.items[place.run];
    const ent_stamp *part = &run->items[place.item];
    if (set->has_text_keys)
        return (ent_key){.text = {.data = part->text->chars, .size = part->text->size}};
    return (ent_key){.rank = run->offset + part->rank};
}

/* A larger pooled block for a full array, which spares an edit the allocator. False when out of
 * memory, and then the array is as it was. */
#define ENT_DOUBLE_POOLED(heap, array) \
    ent_double_pooled(heap, &(array)->items, &(array)->capacity, ENT_ITEM_SIZE(array))
#define ENT_GIVE_POOLED(heap, array) \
    ent_heap_give(heap, (array)->items, (array)->capacity *ENT_ITEM_SIZE(array))
bool ent_double_pooled(ent_heap *heap, void *items, uint32_t *capacity, size_t item_size);

#endif
