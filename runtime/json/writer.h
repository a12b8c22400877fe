/* One JSON text while it is written. It keeps its first failure, so check once, at the end. */
#ifndef ENT_JSON_WRITER_H
#define ENT_JSON_WRITER_H

#include <entdef/json.h>

#include "evolve/names.h"

#define ENT_BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

typedef struct ent_json_writer {
    ent_json_text *text;
    ent_json_options options;
    ent_status status;
    uint32_t depth;
    bool is_empty;                /* nothing is in the innermost array or object yet */
    const ent_property *property; /* the one being written, or last written */
    ent_heap heap;
    ent_names names;
} ent_json_writer;

/* The writer must not move until it is finished. */
void ent_json_start(ent_json_writer *out, ent_json_text *text, const ent_json_options *options);
ent_status ent_json_finish(ent_json_writer *out);

/* Grows the text to take that much more, and its NUL. False after any failure. */
bool ent_json_make_room(ent_json_writer *out, size_t size);

static inline void ent_json_put(ent_json_writer *out, const char *chars, size_t size)
{
    ent_json_text *text = out->text;
    if (size >= text->capacity - text->size && !ent_json_make_room(out, size))
        return;
    memcpy(text->chars + text->size, chars, size);
    text->size += size;
}

void ent_json_put_string(ent_json_writer *out, const char *chars, size_t size);

/* An array or an object, by its bracket. Each item starts with ent_json_next or ent_json_key. */
void ent_json_begin(ent_json_writer *out, char bracket);
void ent_json_next(ent_json_writer *out);
void ent_json_key(ent_json_writer *out, const char *name);
void ent_json_end(ent_json_writer *out, char bracket);

void ent_json_put_value(ent_json_writer *out, const ent_type *type, const void *value);
void ent_json_put_instance(ent_json_writer *out, const ent_entity *entity,
                           const ent_instance *instance);
/* Leaves out the instances whose indices are in the mask `apart`, which may be NULL. */
void ent_json_put_entity(ent_json_writer *out, const ent_entity *entity, const uint64_t *apart);

/* Whether an arm that holds this, which may be nothing, puts keys beside its marker. */
static inline bool ent_json_has_keys(const ent_type *type)
{
    return type && (type->kind == ENT_KIND_STRUCT || type->kind == ENT_KIND_VARIANT);
}

#endif
