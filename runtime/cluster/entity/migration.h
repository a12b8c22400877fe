/* One attempt to move a cell, whose two ends are departure.c and arrival.c. */
#ifndef ENT_MIGRATION_H
#define ENT_MIGRATION_H

#include "cluster/cluster.h"

/* Names one attempt to migrate. */
typedef struct ent_migration_id {
    uint64_t number;
    uint16_t source;
} ent_migration_id;

typedef struct ent_migration {
    ent_migration_id id;
    uint16_t target;
    bool is_offered, is_creation, is_teleport, has_position;
    uint32_t space;
    ent_vec3 position;
    uint64_t deadline;
} ent_migration;

void ent_migration_put_id(ent_growing_writer *out, ent_migration_id attempt);
ent_migration_id ent_migration_read_id(ent_reader *in);
bool ent_migration_is_current(const ent_cluster_entity *tracked, ent_migration_id attempt);
/* Sends a message of that kind, with nothing more than the id of the attempt. */
void ent_migration_tell(ent_cluster *cluster, uint16_t process, ent_message_kind kind, ent_id id,
                        uint64_t epoch, ent_migration_id attempt);
void ent_migration_cancel(ent_cluster *cluster, uint16_t process, ent_id id,
                          ent_migration_id attempt);
void ent_departure_offer(ent_cluster *cluster, ent_cluster_entity *tracked);
/* If it is leaving, it stays. ENT_OK runs no hook. */
void ent_departure_give_up(ent_cluster *cluster, ent_cluster_entity *tracked, ent_status why);
/* If it is arriving, it no longer is. Tidy it afterwards. */
void ent_arrival_drop(ent_cluster *cluster, ent_cluster_entity *tracked);
ent_message_handler ent_cluster_on_offer, ent_cluster_on_prepared, ent_cluster_on_activate,
    ent_cluster_on_cancel;

#endif
