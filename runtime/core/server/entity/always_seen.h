/* Entities that some clients see at any distance, listed under a key that names those clients: a
 * space for @global, or a group for @shown_to. Each list has the newest first. */
#ifndef ENT_ALWAYS_SEEN_H
#define ENT_ALWAYS_SEEN_H

#include "base/table.h"

typedef struct ent_always_seen_node {
    uint64_t key;
    uint64_t tick; /* in which it was listed; zero while it is not */
    uint32_t next, previous;
} ent_always_seen_node;

typedef struct ent_always_seen {
    ent_table first_by_key;
    ENT_ARRAY(ent_always_seen_node) nodes; /* by sync index, as far as any has been listed */
    uint64_t added_tick;                   /* the last in which one was */
} ent_always_seen;

/* Two groups may have the same key, so whoever reads a list checks each entity. */
static inline uint64_t ent_group_key(uint32_t kind, uint64_t value)
{
    return ent_hash_step(ent_hash_step(ENT_HASH_START, kind), value);
}

static inline bool ent_always_seen_has(const ent_always_seen *lists, uint32_t index)
{
    return index < lists->nodes.count && lists->nodes.items[index].tick;
}

/* The index must not be listed. False when out of memory. */
bool ent_always_seen_add(ent_always_seen *lists, ent_heap *heap, uint32_t index, uint64_t key,
                         uint64_t tick);
/* It need not be listed. */
void ent_always_seen_remove(ent_always_seen *lists, uint32_t index);
/* Appends those that were listed under the key in or after that tick. False when out of memory. */
bool ent_always_seen_find(const ent_always_seen *lists, uint64_t key, uint64_t since,
                          ent_heap *heap, ent_u32_array *found);
void ent_always_seen_fini(ent_always_seen *lists, ent_heap *heap);

#endif
