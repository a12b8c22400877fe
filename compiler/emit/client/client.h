/* Typed views of the client library, for other languages. */
#ifndef EMIT_CLIENT_H
#define EMIT_CLIENT_H

#include "support/writer.h"
#include "tables/tables.h"

/* `all` is a client's tables. */
const char *typescript_client(const tables *all);
const char *csharp_client(const tables *all);
/* What ent_client_create loads. */
buffer client_schema_bytes(const tables *all);

/* ---- For those two ---- */

/* Each index counts from the first of its entity or component, as each offset does. */
typedef struct client_field {
    const char *name, *doc;
    const ent_type *type;
    uint32_t index, offset;
    bool is_sampled;
} client_field;

typedef struct client_method {
    const char *name, *doc;
    const ent_type *arguments; /* a struct, or NULL */
    const ent_type *reply;     /* the value's own, or NULL */
    uint32_t index;
    bool is_handled; /* it is a client method; any other is called */
} client_method;

typedef struct client_part {
    const char *name, *doc;
    const struct client_class *component;
    const ent_instance *instance;
    uint32_t index;
} client_part;

/* A component or a type of entity, with what it adds to its parent. */
typedef struct client_class {
    const char *name, *doc;
    const struct client_class *parent;
    const ent_entity_type *type; /* NULL for a component */
    VEC(client_field) fields;
    VEC(client_part) parts;
    VEC(client_method) methods;
    map taken; /* the names of its members in the language, with its ancestors' */
} client_class;

typedef struct client_plan {
    const tables *all;
    arena *memory;
    client_class *classes; /* components and then entities, a parent before its child */
    uint32_t class_count;
    map spellings; /* of declarations, by their names in the schema */
    map taken;     /* the same, by their spellings */
} client_plan;

/* `spell` gives a name's form in the language, which must have no digit first. `reserved` has a
 * space before and after each word. The names in the classes are then as they are to be written. */
typedef struct client_language {
    const char *(*spell)(arena *memory, const char *name);
    const char *reserved_declarations, *reserved_members;
    bool names_differ_from_class; /* no member may have that of its class */
} client_language;

client_plan client_plan_of(const tables *all, const client_language *language);

/* Adds underscores to `name` until it is neither reserved nor taken, and takes it. */
const char *client_take_name(map *taken, const char *name, const char *reserved);

static inline bool client_type_is_declared(const ent_type *type)
{
    return type->members && type->name;
}

/* Whether its codec is made from others, or with a bound, and so has a definition of its own. */
static inline bool client_type_has_codec(const ent_type *type)
{
    return type->members ? type->name != nullptr : type->kind >= ENT_KIND_STR;
}

/* These two are of a map. */
static inline const ent_type *client_key_of(const ent_type *type)
{
    return type->item->members[0].type;
}

static inline const ent_member *client_value_of(const ent_type *type)
{
    return &type->item->members[1];
}

/* The schema's bytes in base 64, in lines. */
const char *client_schema_text(const tables *all);

#endif
