/* Text that grows in an arena. */
#ifndef SUPPORT_BUFFER_H
#define SUPPORT_BUFFER_H

#include "support/arena.h"

/* Starts as {.memory = memory}. */
typedef struct buffer {
    arena *memory;
    char *bytes; /* NULL until something is added; then it ends in a NUL */
    size_t size;
    size_t capacity;
} buffer;

void buffer_add(buffer *text, const char *chars);
void buffer_add_bytes(buffer *text, const void *bytes, size_t size);
void buffer_add_char(buffer *text, char c);
void buffer_repeat(buffer *text, char c, size_t count);
void buffer_format(buffer *text, const char *format, ...) ENT_PRINTF(2, 3);
void buffer_vformat(buffer *text, const char *format, va_list arguments) ENT_PRINTF(2, 0);

/* Makes room for `more` bytes, which saves growing by steps. */
void buffer_reserve(buffer *text, size_t more);

/* Keeps the first `size` bytes. */
void buffer_truncate(buffer *text, size_t size);

/* Never NULL. Valid until the buffer next changes. */
const char *buffer_text(const buffer *text);

#endif
