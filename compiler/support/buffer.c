/* The string buffer. Its bytes always end in a NUL that `size` does not count. */
#include "support/buffer.h"

#include <stdio.h>
#include <string.h>

void buffer_reserve(buffer *text, size_t more)
{
    size_t needed = text->size + more + 1;
    if (text->bytes && needed <= text->capacity)
        return;
    size_t capacity = needed + text->capacity / 2 + 32;
    text->bytes = arena_grow(text->memory, text->bytes, text->capacity, capacity);
    text->capacity = capacity;
    text->bytes[text->size] = '\0';
}

/* Makes the text `more` bytes longer, and returns where they go. */
static char *extend(buffer *text, size_t more)
{
    if (!text->bytes || text->size + more >= text->capacity)
        buffer_reserve(text, more);
    text->size += more;
    text->bytes[text->size] = '\0';
    return text->bytes + text->size - more;
}

void buffer_add_bytes(buffer *text, const void *bytes, size_t size)
{
    if (size)
        memcpy(extend(text, size), bytes, size);
}

void buffer_add(buffer *text, const char *chars)
{
    buffer_add_bytes(text, chars, strlen(chars));
}

void buffer_add_char(buffer *text, char c)
{
    *extend(text, 1) = c;
}

void buffer_repeat(buffer *text, char c, size_t count)
{
    memset(extend(text, count), c, count);
}

void buffer_vformat(buffer *text, const char *format, va_list arguments)
{
    char small[256];
    size_t size = format_trial(small, sizeof small, format, arguments);
    if (size < sizeof small)
        buffer_add_bytes(text, small, size);
    else
        vsnprintf(extend(text, size), size + 1, format, arguments);
}

void buffer_format(buffer *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(text, format, arguments);
    va_end(arguments);
}

void buffer_truncate(buffer *text, size_t size)
{
    if (size < text->size) {
        text->size = size;
        text->bytes[size] = '\0';
    }
}

const char *buffer_text(const buffer *text)
{
    return text->bytes ? text->bytes : "";
}
