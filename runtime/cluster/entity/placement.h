/* The base's side of its cell. */
#ifndef ENT_PLACEMENT_H
#define ENT_PLACEMENT_H

#include "cluster/calls/routing.h"
#include "owner_feed.h"

/* What the base knows of its cell. */
typedef struct ent_placement {
    uint16_t process; /* zero from when it is known to be gone until `gone_tick` */
    bool is_offered;  /* it is being created, and is not yet active */
    bool is_recalled, is_gone;
    ent_status why_gone;
    uint32_t space;
    uint32_t open_questions; /* each is answered by a commit or a stay */
    uint64_t epoch;
    uint64_t gone_tick;
    ent_owner_place owner; /* as the cell has been told */
    ent_held_calls held;   /* until it is known where to send them */
    ent_call_queue kept;   /* see kept_calls.h */
} ent_placement;

void ent_placement_recall(ent_cluster *cluster, ent_cluster_entity *tracked);
/* The cell has gone. The base is whole again in the first tick from `tick` on. */
void ent_placement_end(ent_cluster *cluster, ent_cluster_entity *tracked, ent_status why,
                       uint64_t tick);
void ent_placement_restore(ent_cluster *cluster, ent_cluster_entity *tracked);
ent_message_handler ent_cluster_on_cell_state, ent_cluster_on_gone, ent_cluster_on_ready,
    ent_cluster_on_commit, ent_cluster_on_stay;
/* The space that goes with the position which a base has of its cell. */
uint32_t ent_placement_space(const ent_entity *entity);

#endif
