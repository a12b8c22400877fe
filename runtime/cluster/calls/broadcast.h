/* Calls to all who see an entity: their numbers, and the log of recent ones. */
#ifndef ENT_BROADCAST_H
#define ENT_BROADCAST_H

#include "cluster/cluster.h"

/* One entity's. */
typedef struct ent_broadcasts {
    uint32_t number;        /* of the last */
    uint32_t ticked_number; /* that, as `tick` began */
    uint64_t tick;
    /* Places in the log, from one. Any of its calls before the first are of an earlier life, or
     * have been replaced by an offer's. */
    uint64_t first_logged, last_logged;
    uint32_t forgotten;       /* the last that the log had no room to keep, */
    uint64_t forgotten_until; /* and the tick by which it would have gone anyway */
} ent_broadcasts;

typedef struct ent_logged_call {
    ent_queued_call call;
    uint32_t number, tick;
    uint32_t previous_bytes; /* how far back the same entity's previous one lies, or zero */
} ent_logged_call;

ENT_CHECK_CALL_ENTRY(ent_logged_call);

/* For the numbers of calls, which wrap. */
static inline bool ent_broadcast_is_after(uint32_t number, uint32_t other)
{
    return number - other - 1 < INT32_MAX;
}

/* The calls of an earlier cell are nothing to this one. */
void ent_broadcast_begin_life(ent_cluster_entity *tracked, uint64_t life);
ent_status ent_broadcast_send(ent_cluster *cluster, ent_entity *entity, ent_queued_call call,
                              const uint8_t *arguments);
/* The number of the last that this world's witnesses have been through a tick with. */
uint32_t ent_broadcast_ticked_number(const ent_cluster *cluster, const ent_cluster_entity *tracked);
/* Whether one that came after that number has been pushed out of the log before its time. */
bool ent_broadcast_has_forgotten(const ent_cluster *cluster, const ent_cluster_entity *tracked,
                                 uint32_t after);
/* Zero for none. */
void ent_broadcast_note_forgotten(const ent_cluster *cluster, ent_cluster_entity *tracked,
                                  uint32_t number);
/* Adds to `cluster->log.found` the kept calls that came after that number. Once sorted,
 * ent_broadcast_logged gives them in the order that they were made. False when out of memory. */
bool ent_broadcast_find_logged(ent_cluster *cluster, const ent_cluster_entity *tracked,
                               uint32_t after);
bool ent_broadcast_sort_logged(ent_cluster *cluster);
const ent_logged_call *ent_broadcast_logged(const ent_cluster *cluster, uint32_t nth);
/* A cell's kept calls travel in its offer, and go again to its ghosts on arrival. */
void ent_broadcast_put_log(ent_cluster *cluster, const ent_cluster_entity *tracked);
void ent_broadcast_read_log(ent_cluster *cluster, ent_message *message,
                            ent_cluster_entity *tracked);
void ent_broadcast_resend_log(ent_cluster *cluster, const ent_cluster_entity *tracked);
void ent_broadcast_trim_log(ent_cluster *cluster);
ent_message_handler ent_cluster_on_ghost_call;

#endif
