/* Values as the language writes them, and audiences in words, for people to read. */
#ifndef MODEL_SPELL_H
#define MODEL_SPELL_H

#include "model/model.h"

/* One line of UTF-8 with no control character, such as `[Stack(goods=herb, count=3)]`.
 * Past `max_bytes` it is cut short, and ends in "...". */
const char *spell_value(arena *memory, const model_value *value, size_t max_bytes);

/* A bool, an integer or a float of that kind. */
const char *spell_number(arena *memory, ent_number number, ent_kind kind);

/* With its range, if it has one: "u8 @range(0, 100)". */
const char *spell_type(arena *memory, const model_type *type);
const char *spell_range(arena *memory, const model_type *type);

/* Who gets the field, in plain words: "owner, others within near". */
const char *spell_viewers(arena *memory, const model_field *field);
/* What follows "others" in that: " in its team within near", or nothing. */
const char *spell_conditions(arena *memory, const model_field *field);

/* "other clients within 400", or NULL for an entity with no attribute on who sees it. */
const char *spell_visibility(arena *memory, const model_entity *entity);

#endif
