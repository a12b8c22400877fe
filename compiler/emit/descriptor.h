/* The descriptor: a whole schema as JSON, for tools. docs/commands.md gives its format. */
#ifndef EMIT_DESCRIPTOR_H
#define EMIT_DESCRIPTOR_H

#include "model/model.h"
#include "support/buffer.h"

#include <stdio.h>

#define DESCRIPTOR_FORMAT 1

/* The caller checks `out` for a failed write. */
void descriptor_write(const model *schema, FILE *out);
void descriptor_add(const model *schema, buffer *text);

#endif
