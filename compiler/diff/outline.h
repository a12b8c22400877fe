/* One side of a diff. It is always read from a descriptor, so that a schema and its descriptor
 * cannot be judged differently. It holds just enough of the runtime's tables to ask evolve.h. */
#ifndef DIFF_OUTLINE_H
#define DIFF_OUTLINE_H

#include "sema/model.h"
#include "support/diagnostics.h"

#include <cJSON.h>

/* Every ent_type in an outline is the `rt` of one of these. They have no offsets or defaults. */
typedef struct outline_type {
    ent_type rt;
    const char *spelling;
    const char *range;          /* as text, or NULL */
    const cJSON **member_nodes; /* the descriptor's object for each member */
    uint32_t depth;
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
    ent_property rt;
    const cJSON *node;
    double reach;               /* how far away other clients get it; infinite for all the view */
    uint32_t index[VIEW_COUNT]; /* in each view that has it */
    const ent_method *call;     /* a method's entry in the client's view, or NULL */
} outline_field;

typedef struct outline_fields {
    ent_layout rt;
    const outline_field **items; /* beside rt.properties */
} outline_fields;

typedef struct outline_entity {
    ent_entity_type rt[VIEW_COUNT]; /* each has a layout if the entity is in that view */
    outline_fields fields[VIEW_COUNT];
    outline_fields methods[ENT_SIDE_CLIENT + 1];
    const struct outline_entity *parent;
    const char *name;
    const cJSON *node;
} outline_entity;

typedef struct outline {
    ent_schema rt[VIEW_COUNT];
    const outline_entity **entities[VIEW_COUNT]; /* beside rt[view].types */
    map by_any_name; /* lists of entities, by each name that they have or had */
    cJSON *root;
} outline;

/* These return NULL once they have reported an error. The outline lives in `errors->memory`, but
 * must be finished. `text` is a descriptor's. */
outline *outline_of_descriptor(const source *text, diagnostics *errors);
outline *outline_of_model(const model *schema, diagnostics *errors);
/* NULL is allowed. */
void outline_fini(outline *side);

/* The matches of evolve.h, within a view. NULL where there is none, or an argument is NULL. */
const outline_entity *outline_match_entity(const outline *from, const outline_entity *entity,
                                           const outline *to, outline_view view);
const outline_field *outline_match_field(const outline_entity *from, const outline_field *field,
                                         const outline_entity *to, outline_view view);
/* The same for the item at `index` of any list of fields or methods. */
const outline_field *outline_match(const outline_fields *from, uint32_t index,
                                   const outline_fields *to);

bool outline_is_in(const outline_field *field, outline_view view);

/* ---- Shared by the files that read a descriptor ---- */

typedef struct outline_reader {
    arena *memory;
    diagnostics *errors;
    const char *path;
    const char *subject; /* what is being read, for errors */
    bool has_failed;
    map types; /* by spelling */
    map entities;
} outline_reader;

/* NULL after an error. Integers too long for a double are strings in it. */
cJSON *outline_parse(const source *text, diagnostics *errors);

/* Reports the first fault only. */
void outline_fail(outline_reader *in, const char *format, ...) PRINTF_LIKE(2, 3);

static inline const cJSON *outline_key(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* These two fail if the key is missing or of another type, and then give "" and NULL. */
const char *outline_text(outline_reader *in, const cJSON *object, const char *key);
const cJSON *outline_list(outline_reader *in, const cJSON *object, const char *key);
/* The list `was`, with spaces between; or NULL. */
const char *outline_was(outline_reader *in, const cJSON *object);
/* Whether both are there and equal. The order of an object's keys does not count. */
bool outline_same(const cJSON *a, const cJSON *b);
/* A value as compact JSON, cut short if it is long; "none" for NULL or null. */
const char *outline_show(arena *memory, const cJSON *value);

void outline_index_names(outline *side, const outline_entity *entity);

/* Reads one of `types`. Those that it holds must have been read. */
void outline_declare_type(outline_reader *in, const cJSON *node);
/* The `type` of a field or member, with its `range` and `quantize`. Never NULL. */
const ent_type *outline_read_type(outline_reader *in, const cJSON *node);
const ent_type *outline_read_arguments(outline_reader *in, const cJSON *method);

#endif
