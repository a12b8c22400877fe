/* The end of a view link that is beside the cell. */
#ifndef ENT_REMOTE_WITNESS_H
#define ENT_REMOTE_WITNESS_H

#include "view_link.h"

typedef struct ent_remote_witness ent_remote_witness;

/* Reads what ent_client_proxy_put_view wrote. */
void ent_remote_witness_read(ent_cluster *cluster, ent_message *message,
                             ent_cluster_entity *tracked);
/* Sends the last packets of the entity's, if it has one; and then, into a message that is begun
 * after that, writes its view handoff and destroys it. */
void ent_remote_witness_drain(ent_cluster_entity *tracked);
void ent_remote_witness_leave(ent_cluster *cluster, ent_cluster_entity *tracked);
void ent_remote_witness_relay(ent_remote_witness *remote);
/* Destroys it, and tells nobody. NULL is allowed. */
void ent_remote_witness_dismiss(ent_remote_witness *remote);
ent_message_handler ent_cluster_on_view, ent_cluster_on_view_start, ent_cluster_on_view_answer,
    ent_cluster_on_view_fence, ent_cluster_on_view_taken, ent_cluster_on_view_owned,
    ent_cluster_on_view_call, ent_cluster_on_view_recall, ent_cluster_on_view_end;

#endif
