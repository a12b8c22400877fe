/* Writes indented lines into memory. It owns indentation, braces and blank lines, so that emitters
 * hold none of them. Formatted text may hold line breaks: every line is indented. */
#ifndef SUPPORT_WRITER_H
#define SUPPORT_WRITER_H

#include "support/buffer.h"

typedef struct writer {
    buffer text;
    buffer scratch;
    unsigned indent_width;
    unsigned depth; /* change it directly to indent without braces */
    bool wants_blank;
    bool just_opened;
} writer;

void out_init(writer *out, arena *memory, unsigned indent_width);

/* Part of a line, and a line or the rest of one. */
void out_text(writer *out, const char *format, ...) ENT_PRINTF(2, 3);
void out_line(writer *out, const char *format, ...) ENT_PRINTF(2, 3);

/* One empty line before the next text; none at the start of the output or at a block's edges. */
void out_blank(writer *out);

/* Writes "TEXT {" and indents; and ends that block. */
void out_open(writer *out, const char *format, ...) ENT_PRINTF(2, 3);
void out_close(writer *out);

#endif
