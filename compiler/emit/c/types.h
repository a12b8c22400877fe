/* The header's value types and their cursors. */
#ifndef EMIT_C_TYPES_H
#define EMIT_C_TYPES_H

#include "emit/c/plan/plan.h"
#include "emit/c/writer.h"

void c_put_types(c_writer *out, const c_plan *plan);
void c_put_cursors(c_writer *out, const c_plan *plan);
void c_put_member(c_writer *out, const c_member *member);

#endif
