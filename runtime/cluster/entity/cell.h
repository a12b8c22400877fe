/* The cell's side of its base. */
#ifndef ENT_CELL_H
#define ENT_CELL_H

#include "cluster/cluster.h"

void ent_cell_report_end(ent_cluster *cluster, ent_cluster_entity *tracked);
void ent_cell_refuse(ent_cluster *cluster, const ent_message *message);
/* Destroys a cell that its base no longer counts as its own. */
void ent_cell_abandon(ent_cluster *cluster, ent_cluster_entity *tracked);
ent_message_handler ent_cluster_on_base_state, ent_cluster_on_recall;

#endif
