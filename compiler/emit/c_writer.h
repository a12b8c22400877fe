/* Writes C from templates, and refuses to declare one name twice.
 *
 * In a template, `$name` is a hole: up to eight letters, so an underscore ends it. A hole keeps its
 * value until it is set again. Text between backquotes is a name that the C declares at file scope.
 * Since the names are gathered as they are written, the clash check cannot miss one. */
#ifndef EMIT_C_WRITER_H
#define EMIT_C_WRITER_H

#include "support/diagnostics.h"

/* The declaration in the schema that names are being written for. */
typedef struct c_origin {
    const char *name;
    span where; /* or nowhere, and then `name` says what else has the name: "a C library name" */
    const struct c_origin *within; /* the component or entity of a field or method */
} c_origin;

#define C_HOLE_SLOTS 256

typedef struct c_hole {
    uint64_t key;
    const char *value;
    size_t size;
    bool is_template;
    char digits[23];
} c_hole;

typedef struct c_writer {
    buffer text;
    const c_origin *origin;
    diagnostics *errors;
    bool discards; /* check the names, and keep no text */

    size_t line_start;
    size_t name_start;
    buffer long_line;
    map names;
    map clashes;
    c_hole holes[C_HOLE_SLOTS];
} c_writer;

c_writer *c_writer_create(diagnostics *errors, bool discards);

/* Returns what was written, and starts another file. The two share their names. */
buffer c_writer_take(c_writer *out);

/* These keep `value`. That of c_set_template is itself a template, filled in at each use. */
void c_set(c_writer *out, const char *hole, const char *value);
void c_set_template(c_writer *out, const char *hole, const char *value);
void c_set_number(c_writer *out, const char *hole, int64_t value);

/* Writes a template. A line that grows too long is broken between arguments. */
void c_put(c_writer *out, const char *pattern);

/* Sets holes, given as name, value, name, value..., then writes. */
#define C_PUT(out, pattern, ...) c_put_with(out, pattern, (const char *const[]){__VA_ARGS__, NULL})
void c_put_with(c_writer *out, const char *pattern, const char *const *holes);

/* Writes text that is no template. It holds no line break. */
void c_put_text(c_writer *out, const char *text);

/* Writes any UTF-8 as a comment on lines of its own. NULL writes nothing. */
void c_put_comment(c_writer *out, const char *indent, const char *text);

/* Claims a name for `out->origin` without writing it. */
void c_declare(c_writer *out, const char *name, size_t size);

#endif
