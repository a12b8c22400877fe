/* What a world keeps for all its witnesses. A tick has three stages:
 *
 *   publish  for each changed entity: move it in the grid, and encode its delta once for each class
 *   build    for each witness that is awake: update its view, copy deltas, and send what is owed
 *   settle   count who is watched, and forget the deltas
 *
 * Each is split among the caller's workers. A worker writes only to its own scratch space and to
 * the entities or witnesses that it was given, so the bytes cannot depend on how many there are. */
#ifndef ENT_SYNC_H
#define ENT_SYNC_H

#include "server/send/calls.h"
#include "server/send/catch_up.h"
#include "server/send/shared_value.h"
#include "server/view/view.h"

typedef ENT_ARRAY(ent_witness *) ent_witnesses;

typedef struct ent_worker {
    ent_publisher publisher;
    ent_viewer viewer;
    ent_scan_results scans[2]; /* for the witness that is sending, and for the next */
    ent_catch_ups catch_ups;
    ent_call_sorter call_sorter;
    ent_value_sharer sharer;
    ent_u32_array waits;         /* scratch for irregular.c: one for each field, ... */
    ENT_ARRAY(uint16_t) aliases; /* ... and three */
    ent_buffer packets;          /* of all its witnesses, until the next tick */
    ENT_ARRAY(uint64_t) traffic; /* for each type, its total and then each aliasID's */

    /* What it has learnt of its witnesses in this tick. */
    ent_witnesses drowsy;
    size_t witness_bytes;
    uint32_t sending_count; /* of those with packets */
    bool has_stopped_witness;

    uint32_t packets_peak, gained_peak, lost_peak; /* since those arrays last could shrink */
    ent_heap heap;
    uint8_t apart[ENT_LINE_BYTES]; /* from the next worker's cache lines */
} ent_worker;

/* The witnesses that a tick leaves out, since nothing near them has changed. */
typedef struct ent_sleepers {
    uint32_t count;
    uint32_t far_count; /* of those, the ones that a change anywhere may concern */
    ent_grid grid;      /* of the others: their places in ent_sync.witnesses, from one */
    float reach;        /* the longest of theirs */
    size_t bytes;
} ent_sleepers;

typedef struct ent_sync {
    ent_sync_hooks hooks;
    ent_sync_table table;
    ent_witnesses witnesses;
    ent_witnesses awake; /* neighbours in space are mostly neighbours here */
    ent_sleepers sleepers;
    uint64_t busy_tick;     /* the last in which any was awake */
    uint32_t sending_count; /* witnesses with packets that have not been taken */
    ent_worker *workers;
    uint32_t worker_count;
    ent_u32_array traffic_at; /* by type index; empty until traffic has been counted */
    bool is_counting;
    bool missed_entities;   /* the last tick ran out of memory before it had placed them all */
    ent_buffer description; /* made for the first client that needs it */
    ent_call_outbox calls;
    ent_value_set values;
    size_t witness_peak_bytes;
    ent_heap heap;
} ent_sync;

/* The world's, made on first use; or NULL. */
ent_sync *ent_sync_of(ent_world *world);

/* worker.c */

void ent_worker_init(ent_worker *worker, ent_sync *sync);
void ent_worker_fini(ent_worker *worker);
/* Makes room for a tick with shares of that many changes and witnesses. */
bool ent_worker_reserve(ent_worker *worker, size_t change_count, size_t witness_count);
/* One tick's part of giving memory back: see ent_heap_trim_step. */
void ent_worker_trim(ent_worker *worker, bool starts);
/* Empty its buffer of packets, and its lists of entries gained and lost. */
void ent_worker_recycle_packets(ent_worker *worker, uint64_t tick);
void ent_worker_recycle_watches(ent_worker *worker, uint64_t tick);

/* sleep.c */

/* Wakes the witnesses that this tick's changes and calls may concern, going by where the table has
 * the entities. So it is called both before they are published and after. */
void ent_sleepers_wake(ent_sync *sync);
void ent_sleepers_wake_all(ent_sync *sync);
/* Puts to sleep those that the workers have found to be quiet, if that is likely to save work. */
void ent_sleepers_add_drowsy(ent_sync *sync);
/* Sorts the list of those that are awake. */
void ent_order_witnesses(ent_sync *sync);

#endif
