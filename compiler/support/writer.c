/* The output writer. Indentation is added when a line gets its first character, so no line ends in
 * spaces. */
#include "support/writer.h"

#include <string.h>

/* Formats a variadic function's arguments and writes them. */
#define PUT_FORMATTED(out, format)                          \
    do {                                                    \
        va_list arguments;                                  \
        va_start(arguments, format);                        \
        buffer_truncate(&(out)->scratch, 0);                \
        buffer_vformat(&(out)->scratch, format, arguments); \
        va_end(arguments);                                  \
        put(out, buffer_text(&(out)->scratch));             \
    } while (0)

void out_init(writer *out, arena *memory, unsigned indent_width)
{
    *out = (writer){.text.memory = memory, .scratch.memory = memory, .indent_width = indent_width};
}

static bool at_line_start(const writer *out)
{
    return !out->text.size || out->text.bytes[out->text.size - 1] == '\n';
}

static void start_line(writer *out)
{
    if (out->wants_blank && out->text.size && !out->just_opened)
        buffer_add_char(&out->text, '\n');
    out->wants_blank = out->just_opened = false;
    buffer_repeat(&out->text, ' ', (size_t)out->depth * out->indent_width);
}

static void put(writer *out, const char *text)
{
    while (*text) {
        size_t size = strcspn(text, "\n");
        if (size && at_line_start(out))
            start_line(out);
        size += text[size] == '\n';
        buffer_add_bytes(&out->text, text, size);
        text += size;
    }
}

void out_text(writer *out, const char *format, ...)
{
    PUT_FORMATTED(out, format);
}

void out_line(writer *out, const char *format, ...)
{
    PUT_FORMATTED(out, format);
    put(out, "\n");
}

void out_blank(writer *out)
{
    out->wants_blank = true;
}

void out_open(writer *out, const char *format, ...)
{
    PUT_FORMATTED(out, format);
    put(out, at_line_start(out) ? "{\n" : " {\n");
    out->depth++;
    out->just_opened = true;
}

void out_close(writer *out)
{
    out->depth--;
    out->wants_blank = false;
    put(out, "}\n");
}
