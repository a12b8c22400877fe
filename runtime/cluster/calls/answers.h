/* Answers to calls that were made in another process. See world/reply.h. */
#ifndef ENT_ANSWERS_H
#define ENT_ANSWERS_H

#include "cluster/cluster.h"

/* As a tick ends, behind the changes that the answers report. */
void ent_answers_send(ent_cluster *cluster);
ent_message_handler ent_cluster_on_answer;
/* Whoever waits on an entity whose base or cell was there hears ENT_ERR_PEER. */
void ent_answers_lose(ent_cluster *cluster, uint16_t process);

#endif
