/* The plan: the C name of everything in a model, decided before any C is written.
 *
 * Value types are shared by the server and the client. Components and entities are planned once for
 * each side, and nothing in the client's plan depends on what only the server has.
 *
 * The fields of entities are most of a large plan, so an entity that nothing else depends on has
 * only its names until c_plan_open_entity. */
#ifndef EMIT_C_PLAN_PLAN_H
#define EMIT_C_PLAN_PLAN_H

#include "emit/c/plan/spelling.h"
#include "tables/tables.h"

/* How a value is handed to a function. */
typedef enum c_passing {
    C_BY_VALUE, /* numbers, enums, refs and vectors */
    C_AS_TEXT,
    C_AS_BYTES,
    C_BY_POINTER
} c_passing;

/* A member of an enum, struct or variant as functions and constants name it. */
typedef struct c_choice {
    c_word word;
    const char *constant; /* an enum member's or an arm's */
    c_origin origin;
} c_choice;

/* Types that differ only in a range, a step, a target or a list's bound are one C type. */
typedef struct c_type {
    const model_type *source; /* the first of them */
    ent_kind kind;
    c_passing passing;
    const char *name;   /* "arena_item" */
    const char *passed; /* "const arena_item *", or "int32_t " with its space */
    const char *word;   /* in the name of a type that holds it: "item" */
    const struct c_type *item;
    c_member *members;       /* of a struct or variant, by index; `type` is NULL in an empty arm */
    c_choice *choices;       /* likewise, and of an enum */
    const char **parameters; /* a method's arguments, as its functions name them */
    c_origin origin;
    bool is_wide;  /* a 64-bit number */
    bool is_entry; /* a map's key and value */
} c_type;

typedef struct c_owner c_owner;

typedef struct c_field {
    const model_field *source;
    const model_property *property; /* NULL in a component */
    const c_type *type;
    const ent_type *table; /* with its range */
    const char *doc;
    c_word stem;      /* "health_hp" */
    const char *path; /* within its block: "creature.health.hp" */
    model_body body;
    uint32_t offset;
    bool is_direct;   /* its owner holds it, and no instance does */
    bool is_restated; /* a child of the component gives it another range or step, or saves it */
    c_origin origin;
} c_field;

typedef struct c_instance {
    const model_instance *source;
    const c_owner *component;
    c_word stem;
    const char *paths[MODEL_BODY_COUNT]; /* NULL where its block is empty */
    c_origin origin;
} c_instance;

typedef struct c_call {
    const model_method *method;
    const model_call *source; /* NULL in a component */
    const c_type *arguments;  /* NULL when it has none */
    const c_type *reply;      /* likewise */
    c_word stem;
    c_origin origin;
} c_call;

typedef struct c_block {
    const char *name; /* NULL if it is empty */
    uint32_t size;
    c_member *members;
    uint32_t member_count;
} c_block;

/* A component or an entity, on one side. Its lists are in the order of the side's tables, and
 * start with its parent's. A prefab's are empty. */
struct c_owner {
    const char *name;  /* "arena_client_avatar" */
    const char *upper; /* "ARENA_CLIENT_AVATAR" */
    const char *word;  /* "avatar" */
    const char *doc;
    c_origin origin;
    const c_owner *parent;
    const c_owner *layout_owner; /* itself, unless it is a prefab */
    const model_entity *entity;  /* this and `row` for an entity */
    const ent_entity_type *row;
    c_block blocks[MODEL_BODY_COUNT];
    c_field *fields;
    c_instance *instances;
    c_call *calls;
    uint32_t field_count;
    uint32_t instance_count;
    uint32_t call_count;
    bool is_deferred; /* it has blocks and lists only while it is open */
};

typedef struct c_side {
    bool is_client;
    const char *prefix; /* "arena" or "arena_client" */
    const char *upper_prefix;
    tables *tables;
    c_owner *components; /* as in tables->schema */
    c_owner *entities;
    c_owner **component_by_index; /* as in the model */
} c_side;

typedef struct c_constant {
    const model_constant *source;
    c_word word;
    c_origin origin;
} c_constant;

typedef struct c_plan {
    const model *schema;
    const char *name; /* of the files */
    arena *memory;
    c_speller speller;
    c_side *server; /* NULL for a client alone */
    c_side *client;
    VEC(c_constant) constants;
    VEC(const c_type *) types; /* those that the header defines, each after all that it holds */

    map words; /* of every declaration, by its name */
    c_type **type_by_index;
    map type_by_shape;
} c_plan;

c_plan *c_plan_create(arena *memory, const model *schema, const char *name, bool client_only);

/* Completes the plan of an entity in `scratch`, if it was deferred. Close it before that is freed.
 */
void c_plan_open_entity(c_plan *plan, c_side *side, c_owner *entity, arena *scratch);
void c_plan_close_entity(c_owner *entity);

/* The C type of any type that the plan has met. */
static inline const c_type *c_type_of(const c_plan *plan, const model_type *type)
{
    return plan->type_by_index[type->index];
}

/* The nearest ancestor that is no prefab, whose lists the owner's start with; or NULL. */
static inline const c_owner *c_embedded_parent(const c_owner *owner)
{
    return owner->parent ? owner->parent->layout_owner : nullptr;
}

/* What ends the name of a block. */
static inline const char *c_body_word(model_body body)
{
    return body == MODEL_CLIENT ? "block" : model_body_name(body);
}

/* What stands for a method's side in a constant. */
static inline const char *c_side_constant(ent_side side)
{
    return side == ENT_SIDE_CLIENT ? "CLIENT" : side == ENT_SIDE_CELL ? "CELL" : "BASE";
}

/* The C type of a bool or a number of that ent_kind. */
const char *c_scalar_name(unsigned kind);

/* ---- Between the files that make the plan ---- */

/* `user` answers for the names of a type that has no declaration of its own. */
const c_type *c_plan_type(c_plan *plan, const model_type *type, const c_origin *user);
/* The struct of the method's arguments or reply, whose name has that ending. NULL for NULL. */
const c_type *c_plan_message(c_plan *plan, const model_method *method, const model_type *given,
                             const char *ending);
void c_plan_side(c_plan *plan, c_side *side);

static inline void c_plan_member(c_member *member, const c_type *type, const char *name,
                                 const char *doc)
{
    member->name = name;
    member->type = type->name;
    member->doc = doc;
    member->is_wide = type->is_wide;
}

#endif
