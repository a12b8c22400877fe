/* The replies to one client's calls. Each waits until the client is known to have the state of the
 * tick in which it was given: all of what the client owns and of the entity that it called, and for
 * a few ticks the rest of its view.
 *
 * While the view is in another process, the witness there is given a fence in place of each reply,
 * and says when it has come to that. */
#ifndef ENT_REPLIES_H
#define ENT_REPLIES_H

#include "send/sender.h"

typedef struct ent_waiting_reply {
    ent_queued_call call; /* its arguments are the value */
    uint32_t number;      /* the client's; zero for a fence */
    uint32_t status;      /* ent_status */
    uint32_t tick;        /* the low bits */
    uint32_t serial;
} ent_waiting_reply;
ENT_CHECK_CALL_ENTRY(ent_waiting_reply);

typedef struct ent_client_replies {
    ent_call_queue waiting;
    ent_buffer ready; /* as the wire has them, from `ready_at` on */
    uint32_t ready_at;
    uint32_t ask_count; /* that the world has for this client */
    uint32_t last_serial;
    uint32_t fenced_serial; /* of the last fence that has been come to */
} ent_client_replies;

static inline bool ent_has_replies(const ent_client_replies *replies)
{
    return replies->waiting.count || replies->ready.count;
}

/* For a client's call that wants a reply under that number. Returns the ticket that the call is to
 * carry; or zero, and then the client is told, or the witness has stopped. */
uint64_t ent_witness_ask(ent_witness *witness, const ent_queued_call *call, uint32_t number);
/* Queues a reply or a fence. The witness stops if it has no room. */
void ent_witness_reply(ent_witness *witness, ent_waiting_reply reply, const uint8_t *value);
/* For the world's call transport. */
void ent_witness_take_answer(const ent_ask *ask, const ent_answer *answer);
/* Sends those that may go. In a tick it is called before the state, and after it. */
void ent_replies_build(ent_witness *witness, ent_sender *sender, bool is_before_state);
/* For a witness that is stopped or destroyed. */
void ent_replies_forget(ent_witness *witness);

#endif
