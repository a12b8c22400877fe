/* Calls to a body that is in another process, or on its way there. */
#ifndef ENT_ROUTING_H
#define ENT_ROUTING_H

#include "cluster/cluster.h"

/* One entity's calls that wait. Those of its client have a limit of their own. */
typedef struct ent_held_calls {
    ent_call_queue calls; /* of ent_pending_call */
    uint32_t client_bytes;
} ent_held_calls;

/* A call between processes. `number` is its owner epoch, or for a ghost its broadcast's number. */
void ent_cluster_put_call(ent_growing_writer *out, const ent_queued_call *call, uint32_t number,
                          const uint8_t *arguments);
/* These return its arguments, or NULL. Only the second checks them against the schema. */
const uint8_t *ent_cluster_read_unchecked_call(ent_reader *in, ent_id id, ent_queued_call *call,
                                               uint32_t *number);
const uint8_t *ent_cluster_read_call(ent_cluster *cluster, ent_message *message,
                                     ent_queued_call *call, uint32_t *number);

/* Of an entity that is not here; zero if it would take a search. */
uint16_t ent_cluster_guess_home(ent_cluster *cluster, ent_id id);
void ent_cluster_route(ent_cluster_hooks *hooks, const ent_pending_call *pending,
                       const uint8_t *arguments);
/* Counts a call that goes no further, unless `why` is ENT_OK. Its caller cannot be told any more,
 * so if it was for want of room, that stops the call's one client, or else fails the next tick. */
void ent_cluster_drop_call(ent_cluster *cluster, const ent_pending_call *pending, ent_status why);
/* The same for a call to a body, whose sender is told if it can be. */
void ent_cluster_drop_body_call(ent_cluster *cluster, const ent_pending_call *pending,
                                const uint8_t *arguments, ent_status why);
void ent_cluster_send_to_base(ent_cluster *cluster, uint16_t home, ent_addressing how,
                              const ent_pending_call *pending, const uint8_t *arguments);
/* These give the copy, or NULL if they have dropped the call. The first has a limit. */
ent_pending_call *ent_held_calls_add(ent_cluster *cluster, ent_held_calls *held,
                                     const ent_pending_call *pending, const uint8_t *arguments);
ent_pending_call *ent_held_calls_keep(ent_cluster *cluster, ent_held_calls *held,
                                      const ent_pending_call *pending, const uint8_t *arguments);
/* Empties it. The first `count` go to that base, or with zero are dropped; the rest are routed
 * anew. */
void ent_held_calls_send(ent_cluster *cluster, ent_held_calls *held, uint16_t home, uint32_t count);
/* Empties it; and does so into `cluster->out`, with copies for a `keeper` that is not NULL. */
void ent_held_calls_forget(ent_cluster *cluster, ent_held_calls *held);
void ent_held_calls_put(ent_cluster *cluster, ent_held_calls *held, ent_cluster_entity *keeper);
/* Runs each held call here, or routes it, as its body's place now asks. */
void ent_held_calls_release(ent_cluster *cluster, ent_held_calls *held);
/* Takes the calls that make up the rest of a message; or drops them, if their cell is not here. */
void ent_cluster_accept_calls(ent_cluster *cluster, ent_message *message, bool is_here);
ent_message_handler ent_cluster_on_call, ent_cluster_on_cell_call;

#endif
