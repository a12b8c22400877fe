/* What editors and type checkers read about a world's script module. */
#ifndef EMIT_SCRIPT_H
#define EMIT_SCRIPT_H

#include "model/model.h"
#include "support/writer.h"

/* Annotations for the Lua language server, and a Python stub. `module` is the schema's name. */
const char *lua_annotations(arena *memory, const model *schema, const char *module);
const char *python_stub(arena *memory, const model *schema);

/* ---- For those two ---- */

typedef struct script_field {
    const char *name;
    const char *doc;
    const model_type *type;           /* NULL for a part, and for an arm that holds nothing */
    const model_component *component; /* of a part */
} script_field;

typedef struct script_method {
    const char *name; /* as `handle` takes it */
    const model_method *method;
    bool is_of_part; /* so it is handled on the entity, but called on the part */
} script_method;

typedef enum script_class_kind {
    SCRIPT_STRUCT,
    SCRIPT_VARIANT,
    SCRIPT_COMPONENT,
    SCRIPT_ENTITY
} script_class_kind;

/* A declaration, with what it adds to its parent. */
typedef struct script_class {
    script_class_kind kind;
    const char *name;
    const char *doc;
    const struct script_class *parent;
    VEC(script_field) fields;
    VEC(script_method) methods;
    bool adds_calls[ENT_SIDE_CLIENT + 1]; /* by side: a method that is not of a part */
} script_class;

typedef struct script_classes {
    const script_class *items; /* a parent before its child */
    size_t count;
} script_classes;

script_classes script_classes_of(arena *memory, const model *schema);

/* Whether its class is where a script calls the method, on that side. */
bool script_is_call(const script_method *each, ent_side side);
/* The nearest class, from this one up, that adds such a method; or NULL. */
const script_class *script_caller(const script_class *class, ent_side side);

/* The names of an enum's members or a variant's arms, each in double quotes. */
const char *script_choices(arena *memory, const model_type *type, const char *separator);

/* Whether `word` is in `words`, which has a space before and after each. */
bool script_word_is_in(const char *word, const char *words);

/* The next line of a doc with each control character as a space, or NULL after the last. */
const char *script_doc_line(arena *memory, const char **doc);

#endif
