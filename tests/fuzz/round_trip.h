/* What must hold of an entity's values, whatever its schema and wherever they came from. */
#ifndef ROUND_TRIP_H
#define ROUND_TRIP_H

#include "fuzz.h"

/* What ent_encode writes. */
fuzz_bytes encoding_of(arena *memory, const ent_entity *entity, ent_audience audience);

/* The id, type and exact values of each entity in the world. */
fuzz_bytes snapshot_of(arena *memory, const ent_world *world);

/* The values are ones that the schema allows: a new entity takes them as bytes and as JSON, and
 * gives the same back. */
void require_valid_entity(arena *memory, const ent_entity *entity);

/* The same for a handler's arguments, whose JSON is added to `history` unless that is NULL. */
void require_valid_arguments(const ent_call *call, buffer *history);

/* The same for entities of the first few types, with their defaults and with random values; and a
 * client decodes what it is sent of them. */
void require_round_trips(arena *memory, const ent_schema *server, const ent_schema *client,
                         uint64_t seed);

#endif
