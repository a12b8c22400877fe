/* The inside of a witness, and of its part of a tick. */
#ifndef ENT_WITNESS_H
#define ENT_WITNESS_H

#include <entdef/capture.h>

#include "handoff.h"
#include "server/send/bundle.h"
#include "server/send/large_message.h"
#include "server/send/outbox.h"
#include "server/send/sent_packet.h"
#include "sync.h"

typedef enum ent_phase {
    ENT_PHASE_SILENT,  /* awaiting the client's greeting */
    ENT_PHASE_GREETED, /* the next tick answers it */
    ENT_PHASE_DESCRIBING,
    ENT_PHASE_PLAYING
} ent_phase;

/* What every tick reads comes first, and what the caller reads to take a packet before that. */
struct ent_witness {
    ent_recorder recorder;
    ent_relay *relay;
    ent_sync *sync;
    ent_outbox outbox;
    ent_status status;
    ent_phase phase;
    uint32_t awake_place;     /* in ent_sync.awake, from one; zero while it sleeps */
    uint32_t waiting_count;   /* entries that the last tick left behind */
    int32_t priority_cutoff;  /* see priority.c */
    uint8_t quiet_ticks;
    bool was_full;     /* the last tick had no room for something */
    bool is_view_away; /* it takes the client's calls, and another process builds the view */
    bool is_released;
    uint64_t heard_tick; /* when the client last owed no answer, or gave one */
    ent_sent_packets sent;
    ent_witness_def def; /* but its radius and hysteresis are the view's */
    ent_view view;
    ent_large_messages large;
    ent_witness_calls calls;
    ent_heap heap;

    ent_buffer kept_packets;
    uint32_t place;      /* in ent_sync.witnesses */
    uint32_t grid_place; /* while it sleeps, if it is in the sleepers' grid */
    size_t sleeping_bytes;
    bool sleeps_lightly; /* it is counted in ent_sleepers.far_count */
    uint8_t client_version;
    bool needs_schema;
};

/* One witness's part of a tick. */
typedef struct ent_build {
    ent_sync *sync;
    ent_worker *worker;
    ent_witness *witness;
    const ent_witness *next; /* whose entries to load while it scans */
    ent_scan_results *scan;
    ent_scan_masks *found; /* NULL until it has scanned; then one for each page */
    uint64_t tick;
    ent_unacked unacked;
    uint32_t record_limit; /* a larger record goes as a large message */
    uint32_t record_size;  /* of the last one added, for the traffic counters */
    uint32_t served_alias; /* that has had its turn before the rest, or ENT_NO_ALIAS */
    uint16_t number_before;
    bool is_full; /* the budget is spent, or the witness has stopped */
} ent_build;

/* A larger record goes as a large message. It is half the budget, so that the owned entity always
 * leaves room for one more. */
static inline uint32_t ent_record_limit(const ent_witness *witness)
{
    uint32_t size = witness->def.max_packet_bytes, half = witness->def.budget_bytes / 2;
    return (half && half < size ? half : size) - ENT_BUNDLE_OVERHEAD;
}

/* sleep.c: has the next tick build for a witness that sleeps. It cannot fail. */
void ent_witness_rouse(ent_witness *witness);

static inline void ent_witness_wake(ent_witness *witness)
{
    if (!witness->awake_place)
        ent_witness_rouse(witness);
}

/* Stops the witness for good. Returns false, so that a failing step can end with it. */
static inline bool ent_witness_fail(ent_witness *witness, ent_status status)
{
    witness->status = witness->status ? witness->status : status;
    ent_witness_wake(witness);
    return false;
}

/* The next packet that this witness has built itself. */
static inline bool ent_witness_take(ent_witness *witness, ent_packet *packet)
{
    if (ent_outbox_is_empty(&witness->outbox))
        return false;
    *packet = ent_outbox_take(&witness->outbox);
    witness->sync->sending_count -= ent_outbox_is_empty(&witness->outbox);
    return true;
}

static inline size_t ent_witness_bytes(const ent_witness *witness)
{
    return sizeof *witness + witness->heap.use.bytes +
           witness->view.pages.count * sizeof(ent_view_page);
}

/* witness.c */

/* Forgets all that the client has been told or is owed, but for a schema on its way. */
void ent_witness_forget_view(ent_witness *witness);
/* Frees what a witness that is stopped or destroyed holds. Neither is for workers. */
void ent_witness_release(ent_witness *witness);
void ent_witness_trim(ent_witness *witness);
/* ent_witness_set_owned, whoever has the entity's base. */
ent_status ent_witness_own(ent_witness *witness, ent_entity *entity);

/* recording.c: frames a packet for the recorder, which must be set. */
void ent_capture_packet(const ent_witness *witness, ent_packet packet, bool is_from_client);

/* build.c: builds for each in turn. There is at least one. */
void ent_build_all(ent_worker *worker, ent_witness *const *witnesses, size_t count);

/* Notes records that have been added to the open bundle. */
ENT_INLINE void ent_build_note(ent_build *build, ent_sent_record record)
{
    ent_witness *witness = build->witness;
    if (!witness->def.unreliable)
        ent_sent_arrived(&witness->view, record.kind, record.alias);
    else if (!ent_sent_note(&witness->sent, &witness->heap, record))
        build->is_full = !ent_witness_fail(witness, ENT_ERR_MEMORY);
}

/* How old a position the client may hold, of an entry that has waited that long. Until its enter is
 * confirmed, that may be one from any earlier enter. */
static inline uint32_t ent_build_position_age(const ent_build *build, const ent_view_page *page,
                                              uint32_t alias, uint32_t wait)
{
    if (ENT_UNLIKELY(page->unconfirmed & ent_alias_bit(alias)))
        return UINT32_MAX;
    return wait > build->unacked.position_age ? wait : build->unacked.position_age;
}

/* A large message that is small beside the budget goes at once. */
static inline void ent_build_hurry_large(ent_build *build)
{
    if (build->witness->large.size <= build->witness->outbox.budget / 2)
        ent_large_continue(build);
}

/* prefetch.c: a tick mostly waits on memory, so each of these starts loading what a later step
 * reads. */

/* For the next three of `count`, each a step further from its turn. A scan loads the entries. */
void ent_prefetch_witnesses(ent_witness *const *next, size_t count);
/* For entries that have a delta or are due, once it has scanned; and later, for their entities. */
void ent_prefetch_found(const ent_build *build);
void ent_prefetch_entities(const ent_build *build);

/* copy.c: sends their deltas to the entries that are current. If the budget does not cover them
 * all, it sends none and returns false. */
bool ent_copy_deltas(ent_build *build);

/* priority.c: serves the entries that are behind, until the build is full. */
void ent_send_behind(ent_build *build);

/* record.c */

/* The same for those whose aliases are the low halves of the keys, in that order, until the
 * budget is spent. Returns how many it came to. */
uint32_t ent_record_send_each(ent_build *build, const uint64_t *keys, uint32_t count);
void ent_record_send_leaves(ent_build *build);
/* Adds an update to the bundle, unless it is empty. False if it is too large or has no room. */
bool ent_record_try(ent_build *build, uint32_t alias, const ent_update *update,
                    ent_sent_record record, bool *is_too_large);

/* irregular.c */
void ent_irregular_send(ent_build *build, uint32_t alias);

/* traffic.c: counts a record of that size. */
void ent_traffic_count(ent_build *build, const ent_update *update, uint32_t size);

#endif
