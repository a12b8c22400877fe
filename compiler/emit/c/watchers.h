/* The header's tables of functions that hear of a field's changes, on a client. */
#ifndef EMIT_C_WATCHERS_H
#define EMIT_C_WATCHERS_H

#include "emit/c/plan/plan.h"
#include "emit/c/writer.h"

/* For a component's fields, or those that an entity itself declares. The caller sets $self. */
void c_put_watchers(c_writer *out, const c_owner *owner);

#endif
