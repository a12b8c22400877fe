/* Lays out lines of C. */
#ifndef EMIT_C_LINES_H
#define EMIT_C_LINES_H

#include "support/buffer.h"

#define C_MAX_COLUMNS 100

/* Adds one line of code, broken between arguments where it is too long. `line` has a NUL after its
 * `size` bytes, and no line end is added. */
void c_add_broken_line(buffer *out, const char *line, size_t size);

/* Adds any UTF-8 as a comment on lines of its own. */
void c_add_comment(buffer *out, const char *indent, const char *text);

#endif
