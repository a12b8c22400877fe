/* The inside of a witness. */
#ifndef ENT_WITNESS_H
#define ENT_WITNESS_H

#include <entdef/capture.h>

#include "call_inbox.h"
#include "handoff.h"
#include "recording.h"
#include "replies.h"
#include "server/send/priority.h"
#include "sync.h"

typedef enum ent_phase {
    ENT_PHASE_SILENT,  /* awaiting the client's greeting */
    ENT_PHASE_GREETED, /* the next tick answers it */
    ENT_PHASE_DESCRIBING,
    ENT_PHASE_PLAYING
} ent_phase;

/* What every tick reads comes first, and what the caller reads to take a packet before that. */
struct ent_witness {
    ent_recording recording;
    ent_relay *relay;
    ent_sync *sync;
    ent_outbox outbox;
    ent_status status;
    ent_phase phase;
    ent_sleep sleep;
    ent_priority priority;
    uint32_t waiting_count; /* entries that the last tick left behind */
    bool is_view_away;      /* it takes the client's calls, and another process builds the view */
    bool is_released;
    uint64_t answered_tick; /* when the client last owed no answer, or gave one */
    uint64_t tick_offset;   /* from the world's ticks to the client's; it wraps */
    ent_sent_packets sent;
    ent_witness_def def; /* but its radius and hysteresis are the view's */
    ent_view view;
    ent_large_messages large;
    ent_client_replies replies;
    ent_outgoing_calls calls;
    ent_heap heap;

    ent_call_inbox inbox;
    ent_buffer kept_packets;
    ent_table hidden; /* see hiding.h; from the world's heap */
    uint64_t id;
    uint32_t place; /* in ent_sync.witnesses */
    float round_trip;
    uint8_t client_version;
    bool needs_schema, has_echoed;
    bool has_asked_for_hello, has_had_second_hello;
    uint32_t untaken_bytes; /* what the outbox held when a tick last found it not empty, */
    uint64_t taken_tick;    /* and when that last differed from the time before */
};

static inline ent_witness *ent_witness_of_view(const ent_view *view)
{
    return ent_at(view, -(int64_t)offsetof(ent_witness, view));
}

/* What the client calls the tick that has last ended. */
uint64_t ent_witness_client_tick(const ent_witness *witness);

static inline void ent_witness_wake(ent_witness *witness)
{
    if (!witness->sleep.awake_place)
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

/* Larger distances would overflow when squared. */
static inline bool ent_is_distance(float radius, float hysteresis)
{
    return radius >= 0 && hysteresis >= 0 && radius + hysteresis <= 1e18f;
}

static inline bool ent_is_budget(uint32_t bytes)
{
    return !bytes || bytes >= ENT_MIN_BUDGET_BYTES;
}

/* Whether its client may hold a position from before the last tick, as a matter of course. */
static inline bool ent_witness_may_lag(const ent_witness *witness)
{
    return witness->def.unreliable || witness->def.budget_bytes;
}

static inline size_t ent_witness_bytes(const ent_witness *witness)
{
    return sizeof *witness + witness->heap.use.bytes +
           witness->view.pages.count * sizeof(ent_view_page);
}

/* The handshake ends when the schema, which is then the only large message, has arrived. */
static inline void ent_witness_check_described(ent_witness *witness)
{
    if (witness->phase == ENT_PHASE_DESCRIBING && !witness->large.list.count && !witness->status)
        witness->phase = ENT_PHASE_PLAYING;
}

/* Forgets all that the client has been told or is owed, but for a schema on its way. */
void ent_witness_forget_view(ent_witness *witness);
/* Frees what a witness that is stopped or destroyed holds. Neither is for workers. */
void ent_witness_release(ent_witness *witness);
void ent_witness_trim(ent_witness *witness);

#endif
