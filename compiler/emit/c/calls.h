/* The header's calls and handlers. */
#ifndef EMIT_C_CALLS_H
#define EMIT_C_CALLS_H

#include "emit/c/plan/plan.h"
#include "emit/c/writer.h"

/* The functions that call a component's or an entity's methods, and its table of handlers. The
 * caller sets $self and $reader. */
void c_put_calls(c_writer *out, const c_plan *plan, const c_side *side, const c_owner *owner);

#endif
