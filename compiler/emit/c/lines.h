/* Lays out lines of C. */
#ifndef EMIT_C_LINES_H
#define EMIT_C_LINES_H

#include "support/buffer.h"

/* Breaks the whole lines of code from `start` on, between arguments, where they are too long.
 * A body that is written on one line, `{ like; this; }`, must hold no text in quotes. */
void c_break_lines(buffer *text, size_t start, buffer *scratch);

/* Adds any UTF-8 as a comment on lines of its own. */
void c_add_comment(buffer *out, const char *indent, const char *text);

#endif
