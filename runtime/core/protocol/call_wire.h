/* Calls to packets and back. Calls have the same form in both directions. */
#ifndef ENT_CALL_WIRE_H
#define ENT_CALL_WIRE_H

#include "calls/call_queue.h"
#include "protocol.h"

typedef enum ent_call_stage {
    ENT_CALL_WAITING, /* for its entity's state to reach the client */
    ENT_CALL_READY,   /* only the budget and the calls before it hold it back */
    ENT_CALL_SENT,
    ENT_CALL_DONE /* it waits only to be removed */
} ent_call_stage;

/* A call that waits to be put in a packet. */
typedef struct ent_outgoing_call {
    ent_queued_call call;
    uint32_t sent_bytes; /* of its arguments, if it goes in fragments */
    uint8_t stage;       /* ent_call_stage */
    /* The rest are for a call to a client. */
    bool is_own;    /* its entity is the client's */
    uint16_t alias; /* the entity's, whose leaving this holds back; or ENT_NO_ALIAS */
    uint32_t slot;
    uint32_t tick; /* since which it has waited */
} ent_outgoing_call;

ENT_CHECK_CALL_ENTRY(ent_outgoing_call);

/* One direction of one lane, while a queue is turned into packets. */
typedef struct ent_call_packer {
    ent_call_queue *queue;
    ent_outgoing_call *next; /* start it at the queue's first */
    uint32_t record_limit;   /* a larger call goes in fragments */
    uint16_t *number;        /* of the last unreliable packet; NULL for the reliable lane */
    bool is_own_only;        /* it passes over the calls about other entities */
    bool has_unfinished;     /* some call is partly sent, so no other may start in fragments */
} ent_call_packer;

/* A client's call ends with four bytes of its number, if its method is ENT_METHOD_NUMBERED, and
 * four of the number that its reply is to have, if it has one. Either may be zero. */
static inline uint32_t ent_wire_trailer_bytes(const ent_method *method)
{
    return (method->flags & ENT_METHOD_NUMBERED ? 4u : 0) + (method->reply ? 4u : 0);
}

/* The statuses that a reply may have, as the wire has them, and back. A client takes a code that it
 * does not know as ENT_ERR_PEER. */
uint32_t ent_reply_code_of(ent_status status);
ent_status ent_reply_status_of(uint64_t code);

/* The bytes that a call takes in a packet. */
size_t ent_call_record_size(const ent_queued_call *call);

/* The start of a packet of calls, which takes the next number unless that is NULL; and one call. */
void ent_write_calls_head(ent_writer *out, uint16_t *number);
void ent_write_call(ent_writer *out, const ent_queued_call *call, const uint8_t *arguments);

/* Writes one packet of the lane's ready calls, and marks those that it completes as sent. On the
 * reliable lane it stops at the first that is not ready. False when it can write none. */
bool ent_pack_calls(ent_call_packer *packer, ent_writer *out);

typedef struct ent_call_receiver {
    ent_buffer fragments;
    ent_queued_call unfinished; /* its id is zero when there is none */
    uint16_t newest;            /* the number of the last unreliable packet */
} ent_call_receiver;

/* `check` sees every call of a packet, and only if it passes them all does `take` see any. */
typedef struct ent_call_sink {
    ent_status (*check)(void *context, const ent_queued_call *call, ent_reader arguments);
    ent_status (*take)(void *context, const ent_queued_call *call, ent_reader arguments);
    void *context;
    ent_heap *heap;     /* for fragments */
    uint32_t max_bytes; /* of one call's arguments */
} ent_call_sink;

static inline bool ent_message_has_calls(uint32_t kind)
{
    return kind >= ENT_MESSAGE_CALLS && kind <= ENT_MESSAGE_CALL_FRAGMENT;
}

/* Reads the rest of such a packet. When `take` returns ENT_ERR_STALE it carries on, and returns
 * that at the end. */
ent_status ent_receive_calls(ent_call_receiver *receiver, const ent_call_sink *sink, uint32_t kind,
                             ent_reader *in);

#endif
