/* The runtime's tables for a model, built in memory: what the C that `gen` writes holds once it is
 * compiled. A tool can run a world on them without compiling anything.
 * They live in the arena that they were built in, and point into the model. */
#ifndef TABLES_TABLES_H
#define TABLES_TABLES_H

#include "model/model.h"
#include "support/map.h"

/* Every ent_type in the tables is the `rt` of one of these. */
typedef struct tables_type {
    ent_type rt;
    const model_type *source;
    uint32_t index; /* in tables.types */
} tables_type;

typedef struct tables {
    ent_schema schema;
    const model_entity **entities;      /* the source of each of schema.types */
    const model_component **components; /* and of schema.components */
    VEC(const tables_type *) types;     /* in order of first use, each after all that it holds */

    /* The rest is for building. The arrays are indexed as the model's lists are. */
    arena *memory;
    tables_type **type_by_index;
    ent_component **component_by_index;
    ent_entity_type **entity_by_index;
    map pooled; /* the items of each default list or map, by its model_value */
    map levels; /* by layout and table of levels, which prefabs share */
} tables;

/* The server's tables, or a client's. Keeps `name`. */
tables *tables_build(arena *memory, const model *schema, const char *name, bool is_client);

/* The server's tables, once a client's are built: the two have one fingerprint. */
tables *tables_build_server(const tables *client, const model *schema);

/* What `entdef prefabs` writes. */
buffer tables_prefab_file(arena *memory, const model *schema);

/* The table of a type. One that no entity uses is added to `types` when it is first asked for. */
const ent_type *tables_lower_type(tables *all, const model_type *type);

/* The `was` of a row. A client's holds hashes, since a former name may be a server-only one. */
const char *tables_former_names(const tables *all, model_names was);

/* Lays `value` out at `place`, which is zeroed, as the runtime holds values. Text, bytes and items
 * that are pooled stay in the arena, with a capacity of zero. */
void tables_store_value(tables *all, const model_value *value, void *place);
/* The same in new memory, for a value that is in no table. Its type is `value->type->rt`. */
const void *tables_lay_out_value(arena *memory, const model_value *value);

static inline const tables_type *tables_type_of(const ent_type *rt)
{
    return (const tables_type *)rt;
}

/* What each side sees of the model. The server sees all of it. */
bool tables_has_field(const tables *all, const model_field *field);
bool tables_has_method(const tables *all, const model_method *method);
bool tables_has_component(const tables *all, const model_component *component);
/* NULL if the side has no such type. */
const model_layout *tables_layout_of(const tables *all, const model_entity *entity);
/* NULL if it has none on this side. */
const model_component *tables_component_parent(const tables *all, const model_component *component);
/* The block that holds the field on this side. */
model_body tables_body_of(const tables *all, const model_field *field);

#endif
