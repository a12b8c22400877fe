/* Writes C from templates.
 *
 * In a template, `$name` is a hole: up to eight letters, so an underscore ends it. A hole keeps its
 * value until it is set again. Text between backquotes is a name that the C declares at file scope.
 * Since the names are gathered as they are written, the clash check cannot miss one.
 *
 * A template is parsed once and known by its address, so it must be a string literal. */
#ifndef EMIT_C_WRITER_H
#define EMIT_C_WRITER_H

#include "emit/c_clashes.h"

/* Text up to this size is copied in one move of fixed width. */
#define C_SHORT_TEXT 32
#define C_HOLE_SLOTS 256
#define C_TEMPLATE_SLOTS 2048

typedef struct c_hole {
    char short_value[C_SHORT_TEXT];
    const char *value;
    size_t size;
    const struct c_step *steps; /* if the value is a template */
    uint64_t key;
    bool is_short; /* `short_value` holds it */
} c_hole;

typedef struct c_template {
    const char *pattern;
    const struct c_step *steps;
} c_template;

typedef struct c_writer {
    buffer text; /* it ends in a NUL only once it is taken */
    const c_origin *origin;
    c_names *names;
    bool discards; /* gather the names, and keep no text */

    size_t line_start;
    size_t name_start;
    buffer long_line;
    c_hole holes[C_HOLE_SLOTS];
    c_template templates[C_TEMPLATE_SLOTS];
} c_writer;

c_writer *c_writer_create(arena *memory, c_names *names, bool discards);

/* Returns what was written, and starts another file. */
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

#endif
