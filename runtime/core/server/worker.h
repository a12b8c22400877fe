/* What one worker writes to in a tick, besides the entities or witnesses that it was given. */
#ifndef ENT_WORKER_H
#define ENT_WORKER_H

#include "server/send/sender.h"

typedef ENT_ARRAY(ent_witness *) ent_witnesses;

typedef struct ent_worker {
    ent_publisher publisher;
    ent_viewer viewer;
    ent_scan_results scans[2]; /* for the witness that is sending, and for the next */
    ent_sender sender;

    /* What it has learnt of its witnesses in this tick. */
    ent_witnesses drowsy;
    size_t witness_bytes;
    uint32_t sending_count; /* of those with packets */
    bool has_stopped_witness;

    ent_heap heap;
    uint8_t apart[ENT_LINE_BYTES]; /* from the next worker's cache lines */
} ent_worker;

struct ent_sync;

void ent_worker_init(ent_worker *worker, struct ent_sync *sync);
void ent_worker_fini(ent_worker *worker);
/* Makes room for a tick with shares of that many changes and witnesses. */
bool ent_worker_reserve(ent_worker *worker, size_t change_count, size_t witness_count);
/* One tick's part of giving memory back: see ent_heap_trim_step. */
void ent_worker_trim(ent_worker *worker, bool starts);

#endif
