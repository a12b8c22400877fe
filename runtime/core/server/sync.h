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

#include "hiding.h"
#include "server/entity/strays.h"
#include "sleep.h"
#include "worker.h"

typedef struct ent_sync {
    ent_sync_hooks hooks;
    ent_sync_table table;
    ent_witnesses witnesses;
    ent_witnesses awake; /* neighbours in space are mostly neighbours here */
    ent_sleepers sleepers;
    ent_strays strays;
    ent_hiding hiding;
    uint64_t busy_tick;     /* the last in which any was awake */
    uint32_t sending_count; /* witnesses with packets that have not been taken */
    ent_worker *workers;
    uint32_t worker_count;
    ent_u32_array traffic_at; /* by type index; empty until traffic has been counted */
    ent_buffer description;   /* made for the first client that needs it */
    ent_call_outbox calls;
    ent_witnesses callers; /* those with an inbox to deliver; NULL where one has gone */
    uint64_t last_witness_id;
    uint32_t last_serial, last_owner_epoch;
    ent_value_set values;
    size_t witness_peak_bytes;
    ent_heap heap;
} ent_sync;

ENT_STATIC_ASSERT(offsetof(ent_sync, table) == offsetof(ent_sync_start, table));

/* The world's, made on first use; or NULL. */
ent_sync *ent_sync_of(ent_world *world);

#endif
