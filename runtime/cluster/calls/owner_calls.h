/* A cell's calls to an owner whose view is in another process: see entity/owner_feed.h. */
#ifndef ENT_OWNER_CALLS_H
#define ENT_OWNER_CALLS_H

#include "cluster/cluster.h"

/* At the cell, the recent ones. Elsewhere, those that have come before the view that they are for.
 */
typedef struct ent_owner_calls {
    ent_call_queue queue;
    uint32_t owner_epoch; /* that the cell's are for */
    uint32_t number;      /* of the last, for this owner */
} ent_owner_calls;

/* For the world: takes a call to clients from a cell that is here. */
ent_status ent_cluster_send_to_clients(ent_cluster_hooks *hooks, ent_entity *entity,
                                       const ent_pending_call *pending, const uint8_t *arguments);
uint32_t ent_cluster_owner_epoch(const ent_entity *entity);
/* Sees to it that the owner gets a call to all, which has that number. */
void ent_owner_calls_copy(ent_cluster *cluster, ent_cluster_entity *tracked, ent_queued_call call,
                          uint32_t number, const uint8_t *arguments);
/* Forgets the calls, unless they are for that owner. */
void ent_owner_calls_keep_for(ent_owner_calls *calls, uint32_t owner_epoch);
/* Gives the owner's view, if it is here, those that it has not had. */
void ent_owner_calls_deliver(ent_cluster *cluster, ent_cluster_entity *tracked);
void ent_owner_calls_trim(ent_cluster *cluster, ent_owner_calls *calls);
/* They travel in a cell's offer and at the start of a feed, and go to its base when it ends. */
void ent_owner_calls_put(ent_cluster *cluster, const ent_owner_calls *calls);
void ent_owner_calls_read(ent_cluster *cluster, ent_message *message, ent_cluster_entity *tracked);
ent_message_handler ent_cluster_on_owner_call;

#endif
