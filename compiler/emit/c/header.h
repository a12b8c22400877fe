/* The frame of the header, and the holes that every part of the output shares.
 *
 * These hold throughout: $prefix and $PREFIX. Within a side: $side and $SIDE, which add "client"
 * there. Within a component, an entity or a type: $owner, and $OWNER where it has one. */
#ifndef EMIT_C_HEADER_H
#define EMIT_C_HEADER_H

#include "emit/c/plan/plan.h"
#include "emit/c/writer.h"

/* What comes before the components and entities, and what comes after them. */
void c_start_header(c_writer *out, const c_plan *plan);
void c_end_header(c_writer *out);
void c_put_banner(c_writer *out, const c_plan *plan);
void c_put_heading(c_writer *out, const char *title);
void c_enter_side(c_writer *out, const c_side *side);
void c_enter_owner(c_writer *out, const c_owner *owner);
/* Sets $parent to an ancestor of the owner, and $upself and $upreader to `self` as its handle. */
void c_enter_ancestor(c_writer *out, const c_owner *ancestor);

#endif
