/* Writes C from templates.
 *
 * In a template, `$name` is a hole: up to eight letters, so an underscore ends it. A hole keeps its
 * value until it is set again. Text between backquotes is a name that the C declares at file scope.
 * Since the names are gathered as they are written, the clash check cannot miss one.
 *
 * A template is parsed once and known by its address, so it must be a string literal. */
#ifndef EMIT_C_WRITER_H
#define EMIT_C_WRITER_H

#include "emit/c/clashes.h"
#include "support/files.h"

#include <string.h>

/* Text up to this size is copied in moves of fixed width. */
#define C_SHORT_TEXT 32
#define C_HOLE_SLOTS 256
#define C_TEMPLATE_SLOTS 1024
#define C_MARK_BATCH 64

/* Sizes that no text has. They are large, so that one test finds every hole that is not short. */
#define C_HOLE_UNSET SIZE_MAX
#define C_HOLE_TEMPLATE (SIZE_MAX - 1)

typedef struct c_hole {
    char short_value[C_SHORT_TEXT];
    size_t size;
    const char *value; /* the text or the template; NULL for a number */
    struct c_form *form;
    uint64_t key;
} c_hole;

typedef struct c_template {
    const char *pattern;
    struct c_form *form;
} c_template;

typedef struct c_writer {
    file_draft *draft; /* NULL to gather the names, and keep no text */
    const c_origin *origin;
    c_names *names;

    buffer text;     /* what the draft does not have yet; it ends in no NUL */
    size_t line_at;  /* in `text`: the start of the unfinished line, or of one before it */
    bool is_wide;    /* a line that has just been finished may be too long */
    buffer unbroken; /* lines that are being broken */
    c_mark marks[C_MARK_BATCH]; /* of the names in `text` that `names` does not have yet */
    size_t mark_count;
    VEC(c_hole *) used_holes;
    c_hole holes[C_HOLE_SLOTS];
    c_template templates[C_TEMPLATE_SLOTS];
} c_writer;

c_writer *c_writer_create(arena *memory, c_names *names, file_draft *draft);

/* Gives the draft all that was written. */
void c_writer_flush(c_writer *out);

/* For the inline functions below, which spare most calls and let the compiler hash a hole's name.
 */
c_hole *c_find_hole(c_writer *out, uint64_t key);
void c_fill_text(c_hole *hole, const char *value);
void c_fill_template(c_writer *out, c_hole *hole, const char *value);
void c_fill_number(c_hole *hole, int64_t value);
void c_put_comment_lines(c_writer *out, const char *indent, const char *text);

static inline size_t c_slot_of(uint64_t key, size_t slots)
{
    return (size_t)(key * 0x9e3779b97f4a7c15U >> 48) % slots;
}

static inline c_hole *c_hole_named(c_writer *out, const char *name, size_t size)
{
    uint64_t key = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < sizeof key; i++)
        key |= i < size ? (uint64_t)(unsigned char)name[i] << 8 * i : 0;
    c_hole *likely = &out->holes[c_slot_of(key, C_HOLE_SLOTS)];
    return likely->key == key ? likely : c_find_hole(out, key);
}

/* Call it before freeing an origin, or text that a hole was given. */
void c_writer_release(c_writer *out);

/* These keep `value`, which must not change. That of c_set_template is itself a template, filled in
 * at each use. */
static inline void c_set(c_writer *out, const char *hole, const char *value)
{
    c_hole *found = c_hole_named(out, hole, strlen(hole));
    if (found->value != value || found->size > C_SHORT_TEXT)
        c_fill_text(found, value);
}

static inline void c_set_template(c_writer *out, const char *hole, const char *value)
{
    c_hole *found = c_hole_named(out, hole, strlen(hole));
    if (found->value != value || found->size != C_HOLE_TEMPLATE)
        c_fill_template(out, found, value);
}

static inline void c_set_number(c_writer *out, const char *hole, int64_t value)
{
    c_hole *found = c_hole_named(out, hole, strlen(hole));
    if (value < 0 || value >= 100) {
        c_fill_number(found, value);
        return;
    }
    unsigned tens = (unsigned)value / 10;
    found->value = NULL;
    found->size = tens ? 2 : 1;
    found->short_value[0] = (char)('0' + tens);
    found->short_value[tens != 0] = (char)('0' + (unsigned)value % 10);
}

/* The same as c_set, and quicker, for text whose size is known. */
static inline void c_set_sized(c_writer *out, const char *hole, const char *value, size_t size)
{
    c_hole *found = c_hole_named(out, hole, strlen(hole));
    found->value = value;
    found->size = size;
    if (size >= 8 && size <= 16) { /* as most names are */
        memcpy(found->short_value, value, 8);
        memcpy(found->short_value + size - 8, value + size - 8, 8);
    } else if (size <= C_SHORT_TEXT) {
        memcpy(found->short_value, value, size);
    }
}

/* Writes a template. A line that grows too long is broken between arguments. */
void c_put(c_writer *out, const char *pattern);

/* Sets holes, given as name, value, name, value..., then writes. It is slower than c_set,
 * which tells in what is written for every field. */
#define C_PUT(out, pattern, ...) c_put_with(out, pattern, (const char *const[]){__VA_ARGS__, NULL})
void c_put_with(c_writer *out, const char *pattern, const char *const *holes);

/* Writes text that is no template. It holds no line break. */
void c_put_text(c_writer *out, const char *text);

/* Writes an empty line, more quickly than a template does. */
void c_put_blank(c_writer *out);

/* Writes any UTF-8 as a comment on lines of its own. NULL writes nothing. */
static inline void c_put_comment(c_writer *out, const char *indent, const char *text)
{
    if (text && *text && out->draft)
        c_put_comment_lines(out, indent, text);
}

#endif
