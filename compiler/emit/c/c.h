/* The C back end: a header of types and inline accessors, and a source file of tables. */
#ifndef EMIT_C_H
#define EMIT_C_H

#include "model/model.h"
#include "support/files.h"

typedef struct c_output {
    file_draft *header;
    file_draft *source;
} c_output;

/* Adds NAME.h and NAME.c to the drafts. The prefix of every C name is made from `name`.
 * Returns false, having reported them, if declarations need the same C name. */
bool c_generate(const model *schema, const char *name, bool client_only, diagnostics *errors,
                c_output output);

/* Reports what c_generate would, and keeps no text. */
bool c_check(const model *schema, const char *name, diagnostics *errors);

#endif
