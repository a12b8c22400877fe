/* The end of a view link that has the client's connection. */
#ifndef ENT_CLIENT_PROXY_H
#define ENT_CLIENT_PROXY_H

#include "owned_list.h"

typedef struct ent_client_proxy ent_client_proxy;

/* Puts the view of the witness, which may be NULL, where its entity's cell is. Returns the proxy of
 * one that now needs a remote witness, which the caller asks for with ent_client_proxy_put_view. */
ent_client_proxy *ent_client_proxy_move(ent_cluster *cluster, ent_witness *witness);
/* `proxy` may be NULL. */
void ent_client_proxy_put_view(ent_growing_writer *out, ent_client_proxy *proxy);
/* The two together, in a message of their own. */
void ent_client_proxy_follow(ent_cluster *cluster, ent_witness *witness);
/* The same for the owner of an entity whose base is here, if that has several. */
void ent_client_proxy_follow_owner(ent_cluster *cluster, const ent_entity *entity);
/* NULL for a witness that has no proxy, or is NULL. */
ent_owned_list *ent_client_proxy_owned(const ent_witness *witness);
/* One of its entities has a new cell, so its remote witness may have lost that entity. */
void ent_client_proxy_renew(const ent_witness *witness);
/* Reads what ent_remote_witness_leave wrote, for the proxy's next move. */
void ent_client_proxy_read_handoff(ent_cluster *cluster, ent_message *message);
/* Its remote witness is no more. */
void ent_client_proxy_part(ent_client_proxy *proxy);
void ent_client_proxy_relay(ent_client_proxy *proxy);
void ent_client_proxy_send_fences(ent_client_proxy *proxy);
/* Frees all but its link. */
void ent_client_proxy_fini(ent_client_proxy *proxy);
ent_message_handler ent_cluster_on_view_delivered, ent_cluster_on_view_fenced,
    ent_cluster_on_view_hidden, ent_cluster_on_view_packet, ent_cluster_on_view_stopped,
    ent_cluster_on_view_return;

#endif
