/* Ghosts, and a cell's haunts: the processes that have a ghost of it. */
#ifndef ENT_GHOST_H
#define ENT_GHOST_H

#include "cluster/cluster.h"

typedef ENT_ARRAY(uint16_t) ent_processes;

/* Sends `cluster->out` to each process that has a ghost, but for one. */
void ent_haunts_send(ent_cluster *cluster, const ent_cluster_entity *tracked, uint16_t but);
bool ent_haunts_have(const ent_cluster_entity *tracked, uint16_t process);
/* Begins the message that makes a ghost. For just after a flush. With `log_follows`, the calls to
 * all that are kept will be sent again after it. */
void ent_ghost_put(ent_cluster *cluster, ent_cluster_entity *tracked, bool log_follows);
/* What a ghost or an offer starts with. */
void ent_ghost_put_identity(ent_cluster *cluster, const ent_cluster_entity *tracked,
                            bool log_follows);
/* Reads that, and gives a cluster entity that is not the real cell to hold it, in the message's
 * epoch. NULL when the message is from the past or the id is taken, as after a failure. */
ent_cluster_entity *ent_ghost_read_identity(ent_cluster *cluster, ent_message *message,
                                            bool is_offer);
void ent_haunts_announce(ent_cluster *cluster, ent_cluster_entity *tracked);
/* These end its ghosts, or have them await another source. */
void ent_haunts_end(ent_cluster *cluster, ent_cluster_entity *tracked);
void ent_haunts_pass(ent_cluster *cluster, ent_cluster_entity *tracked);
/* The first ends the ghost in that process, if there is one. The second only forgets it. */
void ent_haunts_drop(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process);
void ent_haunts_remove(ent_cluster_entity *tracked, uint16_t process);
/* If it is a ghost, it stops being one. Tidy it afterwards. */
void ent_ghost_end(ent_cluster *cluster, ent_cluster_entity *tracked);
void ent_ghost_await_source(ent_cluster *cluster, ent_cluster_entity *tracked);
/* If it awaits one, it ends, with the other ghosts that its cell left. Tidy it afterwards. */
void ent_ghost_stop_waiting(ent_cluster *cluster, ent_cluster_entity *tracked);
ent_message_handler ent_cluster_on_ghost, ent_cluster_on_ghost_state, ent_cluster_on_ghost_passed,
    ent_cluster_on_ghost_end;

#endif
