/* Checked writes to any property, or to any value inside one.
 *
 * A write copies what it is given, which may be part of the value that it replaces. It marks the
 * property only if something changed. When it fails, nothing has changed. */
#ifndef ENTDEF_EDIT_H
#define ENTDEF_EDIT_H

#include <entdef/entity.h>

ENT_BEGIN_DECLS

/* A place in a property. A step that finds nothing gives a cursor whose `status` says why, and
 * every later step or write passes that on, so a chain needs one check, at its end.
 * A cursor holds until something that contains its value is replaced or changes length. */
typedef struct ent_cursor {
    ent_entity *entity;
    const ent_type *type;
    const void *value; /* NULL unless `status` is ENT_OK */
    uint32_t bit;
    ent_status status;
    ENT_ALIGN8 uint64_t path; /* the runtime's: how it came there from the property */
} ent_cursor;

/* The property with that bit, or with that full name. */
ENT_API ent_cursor ent_edit(ent_entity *entity, uint32_t bit);
ENT_API ent_cursor ent_edit_named(ent_entity *entity, const char *name);

/* A struct's field; or what a variant holds, if `index` is its present arm. */
ENT_API ent_cursor ent_edit_member(ent_cursor at, uint32_t index);
/* An item of an array or list; a map's value by position; or, at zero, an optional's value. */
ENT_API ent_cursor ent_edit_item(ent_cursor at, size_t index);
/* A map's value. A key is passed as its integer type, or for any text as an ent_text. */
ENT_API ent_cursor ent_edit_key(ent_cursor at, const void *key);

/* Replaces the value with `value`, which is laid out as the cursor's type. A map's entries may come
 * in any order. */
ENT_API ent_status ent_set(ent_cursor at, const void *value);
/* For text and bytes, bounded or not. */
ENT_API ent_status ent_set_text(ent_cursor at, const char *text);
ENT_API ent_status ent_set_bytes(ent_cursor at, const void *data, size_t size);
/* Replaces every item of an array, list or map. */
ENT_API ent_status ent_set_items(ent_cursor at, const void *items, size_t count);
/* Gives a variant that arm, or an optional a value (arm 1) or none (arm 0). With `value` NULL, what
 * the arm holds starts at its default. */
ENT_API ent_status ent_set_arm(ent_cursor at, uint32_t arm, const void *value);

typedef struct ent_write {
    ent_cursor at;
    const void *value;
} ent_write;

/* Does each ent_set in order, or none of them. The entities may be of different worlds. Two cursors
 * may name one place, but none may lie inside the value of another. */
ENT_API ent_status ent_set_all(const ent_write *writes, size_t count);

/* In these three, an `item` or `value` that is NULL stands for its type's default. One that is
 * text, bounded or not, is passed as an ent_text, and bytes as an ent_bytes; so too in ent_set_arm.
 */
ENT_API ent_status ent_list_push(ent_cursor at, const void *item);
ENT_API ent_status ent_list_insert(ent_cursor at, size_t index, const void *item);
ENT_API ent_status ent_map_put(ent_cursor at, const void *key, const void *value);

/* Later items move down by one. */
ENT_API ent_status ent_list_remove(ent_cursor at, size_t index);
ENT_API ent_status ent_map_remove(ent_cursor at, const void *key);

/* The value under `key` in `map`, which the runtime holds and whose type is `type`; or NULL. */
ENT_API const void *ent_map_find(const ent_type *type, const void *map, const void *key);

ENT_END_DECLS

#endif
