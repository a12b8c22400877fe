/* The parts of the output, between the files that write them.
 *
 * These holes hold throughout: $prefix and $PREFIX. Within a side: $side and $SIDE, which add
 * "client" there. Within a component, an entity or a type: $owner, and $OWNER where it has one. */
#ifndef EMIT_C_PARTS_H
#define EMIT_C_PARTS_H

#include "emit/c/plan.h"
#include "emit/c/writer.h"

/* ---- literals.c ---- */

/* A bool or a number of that ent_kind. Infinity and NaN need <math.h>. */
const char *c_number(arena *memory, unsigned kind, ent_number number);
/* Whether an enumerator can hold the integer. */
bool c_fits_int(unsigned kind, ent_number number);
/* A `const char *`; "NULL" if `text` is. */
const char *c_string(arena *memory, const char *text);
/* Initializers in braces, for an array of char or of uint8_t. */
const char *c_chars(arena *memory, const char *text, size_t size);
const char *c_bytes(arena *memory, const char *bytes, size_t size);
/* The initializer of a number, an enum or a vector. */
const char *c_plain_value(const c_plan *plan, arena *memory, const model_value *value);

/* ---- header.c ---- */

/* What comes before the components and entities, and what comes after them. */
void c_start_header(c_writer *out, const c_plan *plan);
void c_end_header(c_writer *out);
void c_put_banner(c_writer *out, const c_plan *plan);
void c_put_heading(c_writer *out, const char *title);
void c_enter_side(c_writer *out, const c_side *side);
void c_enter_owner(c_writer *out, const c_owner *owner);
/* Sets $parent to an ancestor of the owner, and $upself and $upreader to `self` as its handle. */
void c_enter_ancestor(c_writer *out, const c_owner *ancestor);

/* ---- types.c ---- */

void c_put_types(c_writer *out, const c_plan *plan);
void c_put_cursors(c_writer *out, const c_plan *plan);
void c_put_member(c_writer *out, const c_member *member);

/* ---- owners.c ---- */

/* Starts a side. */
void c_put_components(c_writer *out, const c_plan *plan, const c_side *side);
void c_put_owner(c_writer *out, const c_plan *plan, const c_side *side, const c_owner *owner);

/* ---- accessors.c ---- */

/* Where accessors are written. Those that are inherited call $parent's for $upstem. */
typedef struct c_editor {
    c_writer *out;
    const c_plan *plan;
    bool is_inherited;
} c_editor;

/* The caller sets $stem, $path and $bit; $self and $reader (the handle as a parameter) and $entity;
 * and for the field's block, $read and $opening (of an inline setter). The getters come first. */
void c_put_getters(const c_editor *at, const c_field *field);
void c_put_setters(const c_editor *at, const c_field *field);

/* The functions that write a value of this type through $cursor, named $owner_VERB$suffix. The one
 * that writes all of it is named by `whole_verb`. They take $self. */
void c_put_edits(const c_editor *at, const c_type *type, const char *whole_verb);
/* The function that gives an arm, which $STEM names, to the variant at `self.at`. */
void c_put_arm_setter(const c_editor *at, const c_type *payload);
/* The function that returns $cursor as the type's own cursor, if it has one. */
void c_put_cursor_maker(const c_editor *at, const c_type *type);
/* The head of the function that finds a value in a map, without a line end. */
void c_put_find_head(c_writer *out, const c_plan *plan, const c_type *type, bool declares);

/* ---- calls.c ---- */

/* The functions that call a component's or an entity's methods, and its table of handlers. The
 * caller sets $self and $reader. */
void c_put_calls(c_writer *out, const c_plan *plan, const c_side *side, const c_owner *owner);

/* ---- defaults.c ---- */

typedef struct c_defaults {
    c_writer *out;
    const c_plan *plan;
    map arrays; /* the name of the items of each list or map written so far, by its value */
} c_defaults;

void c_put_struct_default(c_defaults *work, const c_type *type);
/* The image of one block of an entity or a component, named by the template in $image. */
void c_put_image(c_defaults *work, const c_owner *entity, model_body body);

/* ---- source.c ---- */

/* What comes before the tables, and what comes after them. */
void c_start_source(c_defaults *work);
void c_end_source(c_defaults *work);

/* ---- tables.c ---- */

/* A side's tables: those of its types and components, of each entity, and then its schema. */
typedef struct c_printer c_printer;
const c_printer *c_start_tables(c_defaults *work, const c_side *side);
void c_put_entity_tables(const c_printer *at, const c_owner *entity);
void c_end_tables(const c_printer *at);
/* The name of a type's table, once c_start_tables has written it. */
const char *c_table_name(const c_plan *plan, const c_side *side, const ent_type *type);

#endif
