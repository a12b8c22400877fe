/* One side of a diff. It is always read from a descriptor, so that a schema and its descriptor
 * cannot be judged differently. It keeps only what the diff compares, and little of the JSON. */
#ifndef DIFF_OUTLINE_H
#define DIFF_OUTLINE_H

#include "evolve/type_builder.h"
#include "model/model.h"
#include "support/diagnostics.h"

#include <cJSON.h>

/* A member's `default` and an enum member's `value`, or NULL. */
typedef struct outline_member {
    const cJSON *initial, *value;
} outline_member;

/* Every ent_type in an outline is the start of one of these. They have no defaults. */
typedef struct outline_type {
    ent_built_type built;
    const char *spelling;
    const char *range;             /* as text, or NULL */
    const outline_member *members; /* beside the type's own */
} outline_type;

static inline const outline_type *outline_type_of(const ent_type *rt)
{
    return (const outline_type *)rt;
}

/* What a part of the runtime sees of a schema, and matches by. */
typedef enum outline_view {
    VIEW_ALL,
    VIEW_SAVED,
    VIEW_CLIENT,
    VIEW_COUNT
} outline_view;

/* A field; or a method, whose type is a struct of its arguments. */
typedef struct outline_field {
    const char *name, *was;
    const ent_type *type;
    const ent_type *reply;                       /* as in ent_method */
    const cJSON *initial, *detail, *threshold;   /* `default`, `detail` and `volatile`, or NULL */
    const cJSON *group, *rate, *plane, *history; /* or NULL */
    double reach;               /* how far away other clients get it; infinite for all the view */
    uint32_t index[VIEW_COUNT]; /* in each view that has it */
    uint16_t flags;             /* ENT_PROPERTY_*, or ENT_METHOD_* */
    bool is_call;               /* a method that clients have */
} outline_field;

typedef struct outline_fields {
    const outline_field **items;
    uint32_t count;
} outline_fields;

/* A flag that a descriptor gives as true or false. A list of them ends with a NULL key. */
typedef struct outline_switch {
    const char *key;
    uint16_t flag;
    bool is_optional; /* it is left out when it is false */
} outline_switch;

extern const outline_switch outline_field_switches[], outline_method_switches[];

typedef struct outline_entity {
    const char *name, *was;
    const struct outline_entity *parent;
    const cJSON *levels;
    const cJSON *group, *hidden, *shown_to, *view, *priority; /* or NULL */
    bool is_global;
    outline_fields fields[VIEW_COUNT];
    outline_fields methods[ENT_SIDE_CLIENT + 1];
    outline_fields calls[ENT_SIDE_CLIENT + 1]; /* the methods in the client's view */
    bool is_in[VIEW_COUNT];
    uint32_t index[VIEW_COUNT];
} outline_entity;

typedef VEC(const outline_entity *) outline_entities;

typedef struct outline {
    outline_entities entities[VIEW_COUNT];
    cJSON *kept; /* owns all the JSON that the rest points to */
    ent_heap heap;
    ent_arena types;
} outline;

/* These return NULL once they have reported an error. The outline lives in `errors->memory`, but
 * must be finished. `text` is a descriptor's. */
outline *outline_of_descriptor(const source *text, diagnostics *errors);
outline *outline_of_model(const model *schema, diagnostics *errors);
/* NULL is allowed. */
void outline_fini(outline *side);

bool outline_is_in(const outline_field *field, outline_view view);

/* ---- Shared by the files that read a descriptor ---- */

typedef struct outline_reader {
    arena *memory;
    arena *scratch; /* of one descriptor */
    outline *side;
    diagnostics *errors;
    const char *path;
    const char *subject, *member; /* what is being read, for errors; `member` may be NULL */
    bool has_failed;
    ent_status type_status; /* the type builder's */
    map types;              /* by spelling */
    map limited;            /* the types with a range or a step */
    map entities;
} outline_reader;

/* NULL after an error. Integers too long for a double are strings in it. */
cJSON *outline_parse(const source *text, diagnostics *errors);

/* Reports the first fault only. */
void outline_fail(outline_reader *in, const char *format, ...) ENT_PRINTF(2, 3);

static inline const cJSON *outline_key(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* These two fail if the key is missing or of another type, and then give "" and NULL. */
const char *outline_text(outline_reader *in, const cJSON *object, const char *key);
const cJSON *outline_list(outline_reader *in, const cJSON *object, const char *key);
/* A copy of `name` that outlasts the JSON. */
const char *outline_name(outline_reader *in, const cJSON *object);
/* Takes a value out of the object, so that it lasts as the outline does. NULL if it is missing. */
const cJSON *outline_keep(outline_reader *in, const cJSON *object, const char *key);
/* The list `was`, with spaces between; or NULL. */
const char *outline_was(outline_reader *in, const cJSON *object);
/* Whether both are there and equal. The order of an object's keys does not count. */
bool outline_same(const cJSON *a, const cJSON *b);
/* A value as compact JSON, cut short if it is long; "none" for NULL or null. */
const char *outline_show(arena *memory, const cJSON *value);

/* Reads one of `types`. Those that it holds must have been read. */
void outline_declare_type(outline_reader *in, const cJSON *node);
/* The `type` of a field or member, with its `range` and `quantize`. NULL after an error. */
const ent_type *outline_read_type(outline_reader *in, const cJSON *node);
const ent_type *outline_read_arguments(outline_reader *in, const cJSON *method);
/* NULL if it has none. */
const ent_type *outline_read_reply(outline_reader *in, const cJSON *method);

#endif
