/* Fills in templates. `$name` is a hole, whose name is up to eight letters, so an underscore ends
 * it. `${name}` is the same, for where a letter follows. A hole keeps its value until it is set
 * again, and one that was never set is a bug.
 *
 * A template is split at its holes once, and then known by its address, so it must not change. */
#ifndef SUPPORT_TEMPLATE_H
#define SUPPORT_TEMPLATE_H

#include "support/buffer.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>

typedef struct template_writer {
    buffer text;
    /* If set, it is given the text between each two backquotes, and those are left out. */
    void (*on_quoted)(struct template_writer *out, const char *text, size_t size);
    struct template_slot *holes;     /* by name */
    struct template_slot *templates; /* by address */
} template_writer;

void template_init(template_writer *out, arena *memory);

/* A hole's name as one integer, which for a literal is worked out at compile time. */
static inline uint64_t template_key(const char *name, size_t size)
{
    uint64_t key = 0;
    assert(size && size <= sizeof key);
#pragma GCC unroll 8
    for (size_t i = 0; i < sizeof key; i++)
        key = i < size ? key << 8 | (unsigned char)name[i] : key;
    return key;
}
#define HOLE(name) template_key(name, strlen(name))

/* These keep `value`. A nested one is itself a template, which is filled in at each use. */
void template_set(template_writer *out, uint64_t hole, const char *value);
void template_set_nested(template_writer *out, uint64_t hole, const char *value);
void template_set_number(template_writer *out, uint64_t hole, int64_t value);

/* Adds the template, filled in, to `text`. */
void template_put(template_writer *out, const char *pattern);

#endif
