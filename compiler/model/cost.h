/* What a field and an entity cost a client, in bytes on the wire. It follows
 * runtime/core/protocol/README.md, and a test holds it to what the runtime sends. */
#ifndef MODEL_COST_H
#define MODEL_COST_H

#include "model/model.h"
#include "support/map.h"

#include <entdef/codec.h>

/* A witness's, unless the game sets another. */
#define COST_DEFAULT_PACKET_BYTES 1200
/* The most that a bundle adds around its records. */
#define COST_BUNDLE_BYTES 11

typedef struct cost {
    uint64_t least;
    uint64_t most;         /* or ENT_UNBOUNDED */
    uint64_t most_bounded; /* the same, with each field that has no bound at its least */
} cost;

/* The cost of each of a model's types, by index. */
typedef struct cost_table {
    const cost *types;
    map *creations; /* those already asked for, which prefabs share */
} cost_table;

cost_table cost_table_of(arena *memory, const model *schema);

/* Of its value, sent whole. Zero if no client sees it. */
cost cost_of_field(cost_table table, const model_field *field);

/* Of a call's arguments, which go exact. */
cost cost_of_arguments(const model_method *method);

/* Of the record that creates the entity on its owner's client, and on another client that is in
 * that detail level. Zero if such a client sees no field of it. */
cost cost_of_own_creation(cost_table table, const model_entity *entity);
cost cost_of_creation(cost_table table, const model_entity *entity, uint32_t level);

/* "4", "1 to 21" or "2 to unbounded". */
const char *cost_text(arena *memory, cost bytes);

#endif
