/* One worker's means of building packets. At each witness's turn it is pointed at that witness's
 * parts, which are all that this folder knows of one. */
#ifndef ENT_SENDER_H
#define ENT_SENDER_H

#include "base/spool.h"
#include "bundle.h"
#include "call_sender.h"
#include "catch_up.h"
#include "large_message.h"
#include "outbox.h"
#include "sent_packet.h"
#include "traffic.h"

ENT_STATIC_ASSERT(ENT_MAX_RECORD_HEAD_BYTES + ENT_COPY_BYTES <= ENT_OUTBOX_SLACK);

typedef struct ent_sender {
    /* The witness's. */
    const ent_witness_def *def;
    ent_status *status;
    ent_view *view;
    ent_outbox *outbox;
    ent_sent_packets *sent;
    ent_large_messages *large;
    ent_outgoing_calls *calls;
    ent_heap *heap;

    /* Its turn. */
    ent_scan_masks *found; /* one for each page; NULL if it has not scanned */
    uint64_t tick;
    uint64_t client_tick; /* what bundles call it, which differs in a cluster */
    ent_unacked unacked;
    uint32_t lag;           /* of the moves that suit the client; ENT_LAG_COUNT if there are none */
    uint32_t record_limit;  /* a larger record goes as a large message */
    uint32_t record_size;   /* of the last one added, for the traffic counters */
    uint32_t served_alias;  /* that has had its turn before the rest, or ENT_NO_ALIAS */
    uint16_t number_before; /* of the last bundle before this turn */
    bool is_full;           /* the budget is spent, or the witness has stopped */

    /* The world's. */
    const ent_sync_table *table;
    const ent_call_outbox *call_outbox;

    /* Its own. */
    ent_heap *scratch_heap;
    ent_spool packets;    /* of all its witnesses, until the next tick */
    uint32_t wanted_lags; /* a bit for each that a witness was at in this tick */
    ent_catch_ups catch_ups;
    ent_call_sorter call_sorter;
    ent_value_sharer sharer;
    ent_traffic traffic;
    ent_keys keys, sorted;
    ent_u32_array waits;         /* for irregular.c: one for each field, ... */
    ENT_ARRAY(uint16_t) aliases; /* ... and three */
} ent_sender;

/* It is half the budget, so that the owned entity always leaves room for one more. */
static inline uint32_t ent_record_limit(const ent_witness_def *def)
{
    uint32_t size = def->max_packet_bytes, half = def->budget_bytes / 2;
    return (half && half < size ? half : size) - ENT_BUNDLE_OVERHEAD;
}

/* Stops the witness for good. Returns false, so that a failing step can end with it. */
static inline bool ent_sender_fail(ent_sender *sender, ent_status status)
{
    if (!*sender->status)
        *sender->status = status;
    return false;
}

/* Notes records that have been added to the open bundle. */
ENT_INLINE void ent_sender_note(ent_sender *sender, ent_sent_record record)
{
    if (!sender->def->unreliable)
        ent_sent_arrived(sender->view, record.kind, record.alias);
    else if (!ent_sent_note(sender->sent, sender->heap, record))
        sender->is_full = !ent_sender_fail(sender, ENT_ERR_MEMORY);
}

/* How old a position the client may hold, of an entry that has waited that long. Until its enter is
 * confirmed, that may be one from any earlier enter. */
static inline uint32_t ent_sender_position_age(const ent_sender *sender, const ent_view_page *page,
                                               uint32_t alias, uint32_t wait)
{
    if (ENT_UNLIKELY(page->unconfirmed & ent_alias_bit(alias)))
        return UINT32_MAX;
    return wait > sender->unacked.position_age ? wait : sender->unacked.position_age;
}

#endif
