/* The first stage of a tick: each changed entity takes its new place, and its delta is encoded.
 *
 * Workers take a share of the changes each, and write only to their own publisher and entities.
 * What touches the grid's structure is postponed, and done in the order of the changes. */
#ifndef ENT_PUBLISH_H
#define ENT_PUBLISH_H

#include "delta.h"

typedef ENT_ARRAY(uint64_t) ent_keys;

/* One worker's part. */
typedef struct ent_publisher {
    ent_heap *heap;
    ent_arena deltas;
    ent_u32_array postponed;     /* positions in the world's list of changes */
    ent_u32_array held_volatile; /* slots that hold a volatile value back */
    ent_u32_array announced;     /* indexes whose hot word is set */
    ent_keys newcomers, sorted;
    float largest_step;
    ent_move_jobs move_jobs;
} ent_publisher;

void ent_publisher_fini(ent_publisher *publisher);

/* Has the entities that held a value back looked at again, to send it if it has come to rest. */
void ent_publish_mark_held(const ent_sync_table *table, ent_publisher *publisher);
/* Makes room for a share of that many changes. */
bool ent_publish_reserve(ent_publisher *publisher, size_t count);

/* A worker's step, for the changes from `first` to before `end`. */
void ent_publish_share(ent_sync_table *table, ent_publisher *publisher, size_t first, size_t end);
/* Then, on one thread: lists each publisher's new entities in the first one, ... */
void ent_publish_list_newcomers(ent_sync_table *table, ent_publisher *first,
                                const ent_publisher *publisher);
/* ... gives them their indexes, and starts this tick's jumps, ... */
void ent_publish_add_newcomers(ent_sync_table *table, ent_publisher *first);
/* ... and does what each postponed. False leaves some entities out of the grid, for want of memory,
 * until they are published again. */
bool ent_publish_postponed(ent_sync_table *table, ent_publisher *publisher,
                           const ent_u32_array *called);
/* Takes a destroyed entity out of the grid, once the views have been built. */
void ent_publish_withdraw(ent_sync_table *table, uint32_t slot);

/* At the end of the tick: clears the hot words that the publisher set, and frees its deltas. */
void ent_publish_forget(const ent_sync_table *table, ent_publisher *publisher);

#endif
