/* The header's getters, setters and edits. */
#ifndef EMIT_C_ACCESSORS_H
#define EMIT_C_ACCESSORS_H

#include "emit/c/plan/plan.h"
#include "emit/c/writer.h"

/* Where accessors are written. Those that are inherited call $parent's for $upstem. */
typedef struct c_editor {
    c_writer *out;
    const c_plan *plan;
    bool is_inherited;
} c_editor;

/* The caller sets $stem, $path and $bit; $self and $reader (the handle as a parameter) and $entity;
 * and for the field's block, $read and $opening (of an inline setter). The getters come first. */
void c_put_getters(const c_editor *at, const c_field *field);
/* What reads the field as it was at some tick, if it can be read so. */
void c_put_timed_getter(c_writer *out, const c_field *field, bool is_client);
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

#endif
