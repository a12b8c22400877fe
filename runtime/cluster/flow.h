/* Holds back what would pile up on a link, and seals its batches.
 *
 * A link is behind while `backlog_bytes` that have been sealed are unacknowledged. Changes to
 * entities then merge in debts, and views and offers wait. Otherwise these have that much room in
 * each tick. Calls go on until the link is full, and whatever steers the cluster always does.
 *
 * A batch is sealed only when it has all that its process has written for the other to save, with
 * the calls that went with that. So a process that dies leaves each base with one moment's state.
 */
#ifndef ENT_FLOW_H
#define ENT_FLOW_H

#include "cluster.h"

bool ent_flow_has_room(const ent_cluster *cluster, uint16_t process);
bool ent_flow_is_behind(const ent_cluster *cluster, uint16_t process);
bool ent_flow_is_full(const ent_cluster *cluster, uint16_t process);

/* Sends the offer of the entity's migration or creation, now or when there is room. */
void ent_flow_offer(ent_cluster *cluster, ent_cluster_entity *tracked);

/* At the end of a tick: before anything is sent, and after all of it. */
void ent_flow_begin(ent_cluster *cluster);
void ent_flow_end(ent_cluster *cluster);
/* Between ticks. */
void ent_flow_seal(ent_cluster *cluster);
/* Puts on the links all the calls that belong with what has been written. */
void ent_flow_gather_calls(ent_cluster *cluster);
/* The base of the last cell here whose @persistent fields were written, or zero. */
uint16_t ent_flow_last_writer(ent_cluster *cluster);

#endif
