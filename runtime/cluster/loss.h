/* Lost links, and deadlines that have passed. */
#ifndef ENT_LOSS_H
#define ENT_LOSS_H

#include "cluster.h"

/* `has_let_go` says that the peer is known to have dropped its side too. */
void ent_cluster_lose_link(ent_cluster *cluster, ent_link *link, ent_status why, bool has_let_go);
/* Gives up the links that have failed or fallen silent. */
void ent_cluster_check_links(ent_cluster *cluster);
/* Acts on the cluster entities whose time has come. */
void ent_cluster_check_deadlines(ent_cluster *cluster);

#endif
