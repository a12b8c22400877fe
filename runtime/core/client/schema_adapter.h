/* Lets a client play with a server whose schema differs. Each entity is held in the server's
 * schema, and has a twin in the client's. A value that means the same in both is decoded straight
 * into the twin. Any other goes to the held entity, and is then converted. */
#ifndef ENT_SCHEMA_ADAPTER_H
#define ENT_SCHEMA_ADAPTER_H

#include "evolve/evolve.h"

#include "base/arena.h"
#include "value/patch.h"
#include "view_state.h"

/* What the properties of one of the server's layouts are to this client, by the server's aliasID.
 */
typedef struct ent_layout_mapping {
    const ent_field *fields;          /* for the decoder; NULL until it asks */
    const ent_property *properties[]; /* NULL where the client has none */
} ent_layout_mapping;

typedef struct ent_type_mapping {
    const ent_entity_type *type; /* NULL if the client knows neither the type nor any ancestor */
    ent_layout_mapping *layout;
} ent_type_mapping;

typedef struct ent_schema_adapter {
    ent_arena arena;
    ent_names names;
    const ent_schema *remote;
    ent_type_mapping *mappings; /* by the server's type alias */
    ent_world *local;
    ent_patches patches; /* converted for the local world */
} ent_schema_adapter;

/* Reads the server's description and matches it with the world's schema. On ENT_ERR_INCOMPATIBLE,
 * `error` names the field and the reason. */
ent_status ent_adapter_init(ent_schema_adapter *adapter, ent_world *local, ent_reader *description,
                            char *error, size_t error_size);
void ent_adapter_fini(ent_schema_adapter *adapter);

/* Replaces a type's `by_alias` with a copy, where the fields that need no conversion are redirected
 * to the twin. These two return false when out of memory. */
bool ent_adapter_redirect(ent_schema_adapter *adapter, const ent_entity_type *remote,
                          ent_fields *fields);
/* Drafts the entity to be shown for a held draft, or makes it NULL. */
bool ent_adapter_draft(ent_schema_adapter *adapter, ent_twins *twins);

/* After a sound bundle, and before the view commits it: converts what it changed in the held
 * entities, and commits the local world's stage. All or nothing. `patches` are the bundle's. Clear
 * the adapter's own afterwards. */
ent_status ent_adapter_convert(ent_schema_adapter *adapter, const ent_view_state *view,
                               const ent_patches *patches);

/* The local level for one of the server's: the same by name, or else the next one out that is. */
int ent_adapter_level(const ent_entity_type *remote, uint32_t level, const ent_entity_type *local);

/* call_adapter.c */

/* ENT_ERR_INCOMPATIBLE, with `error` naming it, if a method's arguments cannot cross. */
ent_status ent_adapter_check_methods(ent_names *names, const ent_layout *remote,
                                     const ent_entity_type *local, char *error, size_t error_size);
/* Whatever it returns, `converted` must then be given to ent_temporary_fini. */
ent_status ent_adapter_arguments(ent_names *names, ent_temporary *converted, ent_heap *heap,
                                 const ent_method *to, const ent_temporary *given);

/* A call that the client makes, in its own schema. */
typedef struct ent_adapted_call {
    ent_names *names;
    const ent_entity *entity;
    const ent_method *method;
    bool is_owned, wants_reply;
    ent_growing_writer *out; /* takes the arguments, in the server's */
    char *error;             /* takes the reason for ENT_ERR_INCOMPATIBLE */
    size_t error_size;
} ent_adapted_call;

/* Readdresses the call to the entity's type on the server. */
ent_status ent_adapter_translate(ent_adapted_call *call, const ent_entity_type *remote,
                                 ent_queued_call *queued, const uint8_t *arguments);

#endif
