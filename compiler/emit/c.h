/* The C back end: a header of types and inline accessors, and a source file of tables. */
#ifndef EMIT_C_H
#define EMIT_C_H

#include "sema/model.h"
#include "support/diagnostics.h"

typedef struct c_output {
    buffer header;
    buffer source;
} c_output;

/* Renders NAME.h and NAME.c in `errors->memory`. The prefix of every C name is made from `name`.
 * Returns false, having reported them, if declarations need the same C name. */
bool c_generate(const model *schema, const char *name, bool client_only, diagnostics *errors,
                c_output *output);

/* Reports what c_generate would, and keeps no text. */
bool c_check(const model *schema, const char *name, diagnostics *errors);

#endif
