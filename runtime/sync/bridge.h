/* Lets a client play with a server whose schema differs. Bundles are applied to a mirror in the
 * server's schema, and what they changed is converted into a world in the client's. */
#ifndef ENT_BRIDGE_H
#define ENT_BRIDGE_H

#include "core/evolve.h"

#include "core/arena.h"
#include "mirror.h"

/* What one of the server's entity types is to this client. */
typedef struct ent_crossing {
    const ent_entity_type *type;     /* NULL if it knows neither the type nor any ancestor */
    const ent_property **properties; /* by the server's aliasID; NULL where it has none */
} ent_crossing;

typedef struct ent_bridge {
    ent_arena arena;
    ent_names names;
    const ent_schema *remote;
    ent_crossing *crossings; /* by the server's type alias */
    ent_world *local;
} ent_bridge;

/* Reads the server's description and matches it with the world's schema. On ENT_ERR_INCOMPATIBLE,
 * `error` names the field and the reason. */
ent_status ent_bridge_init(ent_bridge *bridge, ent_world *local, ent_reader *description,
                           char *error, size_t error_size);
void ent_bridge_fini(ent_bridge *bridge);

/* Applies the mirror's events to the local world, all or none, and makes them name its entities.
 * `patches` are the local world's, and must be cleared afterwards. */
ent_status ent_bridge_cross(ent_bridge *bridge, ent_mirror *mirror, ent_patches *patches);

/* The local level for one of the server's: the same by name, or else the next one out that is. */
int ent_bridge_level(const ent_entity_type *remote, uint32_t level, const ent_entity_type *local);

/* call_bridge.c */

/* ENT_ERR_INCOMPATIBLE, with `error` naming it, if a method's arguments cannot cross. */
ent_status ent_bridge_check_methods(ent_names *names, const ent_layout *remote,
                                    const ent_entity_type *local, char *error, size_t error_size);
/* Whatever it returns, `converted` must then be given to ent_temporary_fini. */
ent_status ent_bridge_arguments(ent_names *names, ent_temporary *converted, ent_heap *heap,
                                const ent_method *to, const ent_temporary *given);

/* A call that the client makes, in its own schema. */
typedef struct ent_bridge_call {
    ent_names *names;
    const ent_entity *entity;
    const ent_method *method;
    ent_buffer *bytes; /* takes the arguments, in the server's */
    char *error;       /* takes the reason for ENT_ERR_INCOMPATIBLE */
    size_t error_size;
} ent_bridge_call;

/* Readdresses the letter to the entity's type on the server. */
ent_status ent_bridge_translate(ent_bridge_call *call, const ent_entity_type *remote,
                                ent_letter *letter, const uint8_t *arguments);

#endif
