/* The C writer. A large schema makes tens of megabytes of C, so the draft gets it in pieces. */
#include "emit/c/writer.h"

#include "emit/c/lines.h"

#include <string.h>

#define PIECE_BYTES ((size_t)256 << 10)

static void declare(template_writer *base, const char *name, size_t size)
{
    const c_writer *out = (const c_writer *)base;
    c_names_add(out->names, name, size, out->origin);
}

c_writer *c_writer_create(arena *memory, c_names *names, file_draft *draft)
{
    c_writer *out = ARENA_NEW(memory, c_writer);
    template_init(&out->base, memory);
    out->base.on_quoted = declare;
    out->scratch.memory = memory;
    out->names = names;
    out->draft = draft;
    return out;
}

void c_writer_flush(c_writer *out)
{
    if (out->draft)
        draft_add(out->draft, out->base.text.bytes, out->base.text.size);
    buffer_truncate(&out->base.text, 0);
    out->line_at = 0;
}

void c_put(c_writer *out, const char *pattern)
{
    buffer *text = &out->base.text;
    template_put(&out->base, pattern);
    if (!text->size || text->bytes[text->size - 1] != '\n')
        return;
    if (out->draft)
        c_break_lines(text, out->line_at, &out->scratch);
    out->line_at = text->size;
    if (text->size >= PIECE_BYTES)
        c_writer_flush(out);
}

void c_put_with(c_writer *out, const char *pattern, const char *const *holes)
{
    for (; *holes; holes += 2)
        c_set(out, holes[0], holes[1]);
    c_put(out, pattern);
}

void c_put_text(c_writer *out, const char *text)
{
    buffer_add(&out->base.text, text);
}

void c_put_comment(c_writer *out, const char *indent, const char *text)
{
    if (text && *text && out->draft)
        c_add_comment(&out->base.text, indent, text);
}
