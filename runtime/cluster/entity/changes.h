/* What has been written to an entity, on its way to the processes that keep copies.
 *
 * A process whose link is behind is owed it instead. A debt notes which fields have changed, so it
 * takes no more room however long it runs, and is paid with their latest values. */
#ifndef ENT_CHANGES_H
#define ENT_CHANGES_H

#include "cluster/cluster.h"

typedef struct ent_debt ent_debt;

/* Sends what has been written in this tick, and pays the entity's debts. Whole values may be sent
 * only just after it, since the next changes are told from these. */
void ent_cluster_flush(ent_cluster *cluster, ent_cluster_entity *tracked);
/* Sends it only over links that are not behind. */
void ent_cluster_flush_or_owe(ent_cluster *cluster, ent_cluster_entity *tracked);
/* For just after a flush: containers go as patches from now on, or until they are forgotten. The
 * debts go then too, since whoever still has a copy is to be sent a whole one. */
void ent_cluster_remember_flushes(ent_cluster_entity *tracked);
void ent_cluster_forget_flushes(ent_cluster *cluster, ent_cluster_entity *tracked);

bool ent_cluster_owes(const ent_cluster_entity *tracked, uint16_t process);
/* Owes the process a new ghost; false when out of memory. The second tells whether it did. */
bool ent_debts_add_ghost(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process);
bool ent_debts_cancel_ghost(ent_cluster_entity *tracked, uint16_t process);
/* All that are owed over a link; and one entity's to a process that is lost. */
void ent_debts_pay(ent_cluster *cluster, ent_link *link);
void ent_debts_cancel(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process);

#endif
