/* The header's components and entities. */
#ifndef EMIT_C_OWNERS_H
#define EMIT_C_OWNERS_H

#include "emit/c/plan/plan.h"
#include "emit/c/writer.h"

/* Starts a side. */
void c_put_components(c_writer *out, const c_plan *plan, const c_side *side);
void c_put_owner(c_writer *out, const c_plan *plan, const c_side *side, const c_owner *owner);

#endif
