/* Hearing where a replica's bytes go, for `entdef dump`. */
#ifndef ENT_TRACE_H
#define ENT_TRACE_H

#include <entdef/replica.h>

#include "protocol/capture.h"

typedef enum ent_traced_kind {
    ENT_TRACE_UPDATE,
    ENT_TRACE_ENTER,
    ENT_TRACE_ENTER_OWNED,
    ENT_TRACE_LEAVE
} ent_traced_kind;

typedef struct ent_traced_record {
    const ent_entity *entity;
    ent_traced_kind kind;
    uint32_t bits;
    int level;
    bool is_new_level;
} ent_traced_record;

/* Hears where a replica's bytes go. Entities are as the server's schema has them. `on_value` runs
 * while a bundle is read, and must not look at the entity's values. If the bundle is good,
 * `on_record` then runs for each record that names an entity. An update and a move of one entity
 * count as one. */
typedef struct ent_tracer {
    void (*on_value)(void *context, const ent_entity *entity, const ent_property *property,
                     uint32_t bits);
    void (*on_record)(void *context, const ent_traced_record *record);
    void *context;
} ent_tracer;

/* Keeps `tracer`, which needs both callbacks, and must come before the first bundle. The replica is
 * then one for a capture. */
void ent_replica_trace(ent_replica *replica, const ent_tracer *tracer);

/* Gives such a replica a server's packet. What it would answer goes nowhere. */
ent_status ent_playback_deliver(ent_replica *replica, ent_packet packet);

#endif
