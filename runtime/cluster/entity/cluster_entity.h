/* What a cluster keeps for each entity that has anything to do with another process.
 *
 * An entity's base never moves. The base alone says where the cell is, and all calls to a cell from
 * other processes pass through it, which is what keeps them in order across a migration. */
#ifndef ENT_CLUSTER_ENTITY_H
#define ENT_CLUSTER_ENTITY_H

#include "changes.h"
#include "cluster/calls/broadcast.h"
#include "fields.h"
#include "ghost.h"
#include "migration.h"
#include "owner_feed.h"
#include "placement.h"

/* What this process has of a cell. */
typedef enum ent_role {
    ENT_ROLE_NONE,
    ENT_ROLE_GHOST,
    ENT_ROLE_REAL,
    ENT_ROLE_LEAVING /* still the real one, but read-only */
} ent_role;

struct ent_cluster_entity {
    ent_id id;
    ent_entity *entity; /* it may have been destroyed, until the end of that tick */
    uint32_t index;     /* in ent_cluster.entities */
    uint16_t home;      /* the base's process; zero once that is lost */
    uint16_t source;    /* a ghost's */
    uint8_t role;       /* ent_role */
    bool is_arriving;   /* it holds an offered cell, whatever its role */
    bool is_recalled;   /* the cell is to end once this tick's calls have run */
    bool has_lingered;  /* for one tick more, for its owner's view */
    bool has_yielded;   /* it did, before the game could destroy it */
    bool is_watched;
    bool is_written; /* in a @persistent field, since the last seal */
    uint64_t epoch;
    uint64_t life;               /* the epoch in which the cell was created */
    uint64_t ghost_deadline;     /* by which its new source must speak; or zero */
    ent_processes haunts;        /* those that have its ghosts */
    ent_processes former_haunts; /* and that had them when it last left this process */

    ent_migration migration;
    ent_held_calls held;         /* until the migration ends */
    ENT_ARRAY(ent_timer) timers; /* of an arrival */
    ent_placement cell;          /* at home */

    uint32_t sent_space;
    uint32_t last_space;         /* that it was in here, before it had no role */
    uint64_t flushed_call_count; /* the world's, at the last flush */
    ent_debt *debts;
    bool has_history; /* so containers go as patches from the last flush */

    ent_broadcasts broadcasts;
    ent_owner_feed feed;
    struct ent_remote_witness *remote;
};

static inline bool ent_cluster_is_home(const ent_cluster *cluster,
                                       const ent_cluster_entity *tracked)
{
    return tracked->home == cluster->process;
}

static inline bool ent_cluster_has_cell(const ent_cluster_entity *tracked)
{
    return tracked->role >= ENT_ROLE_REAL;
}

/* With its entity dead or alive; and only if it is alive. */
ent_cluster_entity *ent_cluster_entity_find(const ent_cluster *cluster, ent_id id);
ent_cluster_entity *ent_cluster_entity_live(const ent_cluster *cluster, ent_id id);
/* An entity's, or NULL. */
static inline ent_cluster_entity *ent_cluster_entity_peek(const ent_entity *entity)
{
    const ent_cluster *cluster = entity ? (const ent_cluster *)entity->world->cluster : nullptr;
    return cluster && entity->slot < cluster->by_slot.count ? cluster->by_slot.items[entity->slot]
                                                            : nullptr;
}

/* The cluster entity that the message is for, if its sender is the base, the cell or the ghost's
 * source, in the present epoch. */
ent_cluster_entity *ent_cluster_entity_for_base(const ent_cluster *cluster,
                                                const ent_message *message);
ent_cluster_entity *ent_cluster_entity_for_cell(const ent_cluster *cluster,
                                                const ent_message *message);
ent_cluster_entity *ent_cluster_entity_for_source(const ent_cluster *cluster,
                                                  const ent_message *message);
/* The checks of a public function that needs that body, and may name `process`. Gives its
 * cluster entity, made on first use; or NULL with ENT_OK when `process` is this one. */
ent_status ent_cluster_entity_prepare(ent_entity *entity, ent_side side, uint16_t process,
                                      ent_cluster_entity **tracked);
ent_cluster_entity *ent_cluster_entity_of(ent_cluster *cluster, ent_entity *entity);
/* A new entity of another process's, with no role. The id must be free. */
ent_cluster_entity *ent_cluster_entity_admit(ent_cluster *cluster, const ent_entity_type *type,
                                             ent_id id, uint16_t home);
/* Also makes the entity writable or not. One with no role leaves its space. */
void ent_cluster_entity_set_role(ent_cluster *cluster, ent_cluster_entity *tracked, ent_role role);
void ent_cluster_entity_watch(ent_cluster *cluster, ent_cluster_entity *tracked);
/* Removes it with its entity, if it is neither base, cell, ghost nor arrival, and no view here owns
 * it. */
void ent_cluster_entity_tidy(ent_cluster *cluster, ent_cluster_entity *tracked);
/* Tells other processes that its entity has been destroyed, and frees it. */
void ent_cluster_entity_finish(ent_cluster *cluster, ent_cluster_entity *tracked);
void ent_cluster_entity_free(ent_cluster *cluster, ent_cluster_entity *tracked);

#endif
