/* What all the parts of a cluster share: its state, and the means to send a message. */
#ifndef ENT_CLUSTER_H
#define ENT_CLUSTER_H

#include <entdef/cluster.h>

#include "cluster/link/link.h"
#include "cluster/link/message.h"
#include "value/patch.h"
#include "world/lifecycle.h"

typedef struct ent_cluster_entity ent_cluster_entity;
typedef struct ent_locator ent_locator;

/* Recent calls to all who see an entity. */
typedef struct ent_broadcast_log {
    ent_call_queue calls;              /* of ent_logged_call */
    uint64_t start;                    /* how many bytes have been popped */
    ENT_ARRAY(uint64_t) found, sorted; /* keys for ent_sort, with offsets in the high half */
} ent_broadcast_log;

struct ent_cluster {
    ent_cluster_hooks hooks; /* first, for the world */
    ent_listener listener;
    ent_cluster_def def;
    ent_world *world;
    uint16_t process;
    uint64_t fingerprint;
    uint64_t serial;        /* the last session, epoch, migration or view, from `started_us` */
    ent_status drop_status; /* for the next tick to return */
    size_t held_bytes;      /* of all calls that wait, but for clients' */
    size_t kept_bytes;
    uint32_t reported_bytes; /* of the world's queue, counted as its `popped_bytes` is */
    bool *has_saved_fields;  /* by type index: it or a descendant has a @persistent field */

    ENT_ARRAY(ent_link *) links; /* the first leads back to this process */
    ent_table link_by_process;
    uint32_t next_link;
    bool has_link_behind, has_unsealed; /* see flow.h */
    ent_reviewer reviewer;
    ENT_ARRAY(ent_id) written; /* the cells that it has found to be `is_written` */
    uint16_t last_writer;      /* see ent_flow_last_writer */
    ent_growing_writer out;    /* the message that is being written */
    ent_patches patches;       /* of the one that is being read */

    ENT_ARRAY(ent_cluster_entity *) entities;
    ent_table entity_by_id;
    ENT_ARRAY(ent_cluster_entity *) by_slot;
    ENT_ARRAY(ent_id) watched; /* with room for every cluster entity: those with a deadline */

    ent_broadcast_log log;
    ent_locator *locator;

    ENT_ARRAY(struct ent_view_link *) view_links;
    ent_table proxy_by_view;
    bool has_waiting_view; /* some had no room in the last tick */

    ent_cluster_stats stats;
    ent_heap heap;
    uint64_t versions[ENT_MAX_PROPERTIES]; /* of the entity that is being flushed */
};

typedef void ent_message_handler(ent_cluster *cluster, ent_message *message);

static inline uint64_t ent_cluster_now(const ent_cluster *cluster)
{
    return cluster->world->tick_count;
}

/* The most for held calls, and likewise for the log. An activation has two processes' held calls,
 * and an offer some of the log, and each must fit on a link. */
static inline size_t ent_cluster_call_room(const ent_cluster *cluster)
{
    return cluster->def.max_queued_bytes / 4;
}

/* Made on first use; NULL when out of memory. */
ent_link *ent_cluster_link_to(ent_cluster *cluster, uint16_t process);
/* Starts `cluster->out`, and sends a copy of it. Nothing goes to process zero. A message that
 * cannot be sent loses its link. */
ent_growing_writer *ent_cluster_begin(ent_cluster *cluster, ent_message_kind kind, ent_id id,
                                      uint64_t epoch);
void ent_cluster_send(ent_cluster *cluster, uint16_t process);
/* Both, for a message with nothing more. */
void ent_cluster_tell(ent_cluster *cluster, uint16_t process, ent_message_kind kind, ent_id id,
                      uint64_t epoch);

/* The def's, and then those of scripts. */
void ent_cluster_run_hook(ent_cluster *cluster, ent_occasion occasion, ent_entity *entity,
                          ent_status why);

#endif
