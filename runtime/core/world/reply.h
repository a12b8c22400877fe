/* Calls that await a reply. The caller's world keeps an ask for each, and the call carries its
 * ticket. Whatever ends the call, or fails to deliver it, sends an answer back by that ticket:
 *
 *     bits 0-31 the ask's number | 32-47 a process to go through, or zero | 48-63 the caller's
 *
 * A client's call has two: its replica's, and the one that its witness makes to stand for that. */
#ifndef ENT_REPLY_H
#define ENT_REPLY_H

#include "base/table.h"
#include "calls/call_queue.h"

#include <entdef/call.h>

enum {
    ENT_TICKET_VIA_SHIFT = 32,
    ENT_TICKET_PROCESS_SHIFT = 48
};

typedef struct ent_ask {
    uint64_t key;      /* its ticket; for an ask, without the process to go through */
    uint64_t deadline; /* a tick */
    ent_id id;
    uint16_t type, method;
    bool is_over; /* an ask has its answer waiting; a call that was taken has lost its entity */
    ent_asker asker;
    ent_origin sender;
    ent_witness *witness; /* in place of the asker: the client's, which calls it `client_number` */
    uint32_t client_number;
    const ent_method *server_method; /* on a client, whose schema may differ */
} ent_ask;

typedef struct ent_asks {
    ENT_ARRAY(ent_ask) list;
    ent_table places; /* by key, from one */
} ent_asks;

/* Its call names what was asked, and its arguments are the value. */
typedef struct ent_answer {
    ent_queued_call call;
    ENT_ALIGN8 uint64_t ticket;
    uint32_t status; /* ent_status */
} ent_answer;
ENT_CHECK_CALL_ENTRY(ent_answer);

typedef struct ent_replies {
    ent_asks made;           /* here */
    ent_asks taken;          /* by a handler here, which has yet to answer */
    ent_call_queue answers;  /* to those made here */
    ent_call_queue outgoing; /* to other processes, which the cluster takes as the tick ends */
    uint64_t next_deadline;  /* no ask's is earlier */
    uint32_t last_number;
    bool has_orphans; /* some that were taken are over */
} ent_replies;

/* A method whose arguments are the reply's one field, for the functions of arguments.h. */
static inline ent_method ent_reply_form(const ent_method *method)
{
    return (ent_method){.arguments = method->reply};
}

/* Fills in the key and the deadline, and returns the ticket; or zero when out of memory. */
uint64_t ent_asks_add(ent_world *world, ent_ask ask);
/* NULL if nobody here waits on that ticket. It holds until the next ask is added or removed. */
ent_ask *ent_asks_find(const ent_world *world, uint64_t ticket);
/* Forgets one, and tells nobody. */
void ent_asks_remove(ent_world *world, uint64_t ticket);
/* Removes the ask, and gives its asker a built value of its method's reply, or NULL. */
void ent_asks_finish(ent_world *world, uint64_t ticket, ent_status status, const void *value);
/* Each asker hears ENT_ERR_PEER now, and can make no call meanwhile. */
void ent_asks_fail_all(ent_world *world);
/* Forgets those that `is_gone` picks, and tells nobody. */
void ent_asks_forget(ent_world *world, bool (*is_gone)(const ent_ask *ask, const void *context),
                     const void *context);

/* For a call that a handler is about to be given. False when out of memory. */
bool ent_replies_take(ent_world *world, const ent_queued_call *call, uint64_t ticket);
/* Sends an answer on its way. If memory fails, its caller hears at its deadline. */
ent_status ent_replies_send(ent_world *world, ent_answer answer, const uint8_t *value);
/* The calls that the entity's handlers have taken fail at the next delivery, unless answered. */
void ent_replies_end_entity(const ent_entity *entity);
/* After a delivery's calls. */
ent_status ent_replies_deliver(ent_world *world);
void ent_replies_fini(ent_world *world);

#endif
