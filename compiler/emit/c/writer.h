/* Writes one file of C from templates, and breaks its long lines.
 *
 * Text between backquotes is a name that the C declares at file scope. Since the names are gathered
 * as they are written, the clash check cannot miss one. */
#ifndef EMIT_C_WRITER_H
#define EMIT_C_WRITER_H

#include "emit/c/clashes.h"
#include "support/files.h"
#include "support/template.h"

typedef struct c_writer {
    template_writer base;   /* its text is what the draft does not have yet */
    file_draft *draft;      /* NULL to gather the names, and keep no text */
    const c_origin *origin; /* of the names that are being declared */
    c_names *names;
    size_t line_at; /* in the text: the first line that may yet need breaking */
    buffer scratch;
} c_writer;

c_writer *c_writer_create(arena *memory, c_names *names, file_draft *draft);

/* Gives the draft all that was written. */
void c_writer_flush(c_writer *out);

/* As in template.h. */
#define c_set(out, hole, value) template_set(&(out)->base, HOLE(hole), value)
#define c_set_template(out, hole, value) template_set_nested(&(out)->base, HOLE(hole), value)
#define c_set_number(out, hole, value) template_set_number(&(out)->base, HOLE(hole), value)

void c_put(c_writer *out, const char *pattern);

/* Sets holes, given as name, value, name, value..., then writes. */
#define C_PUT(out, pattern, ...) \
    c_put_with(out, pattern, (const char *const[]){__VA_ARGS__, nullptr})
void c_put_with(c_writer *out, const char *pattern, const char *const *holes);

/* Writes text that is no template. */
void c_put_text(c_writer *out, const char *text);

/* Writes any UTF-8 as a comment on lines of its own. NULL writes nothing. */
void c_put_comment(c_writer *out, const char *indent, const char *text);

#endif
