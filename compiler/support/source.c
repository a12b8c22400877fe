/* Turns a file's bytes into UTF-8 text, and offsets into lines and columns. */
#include "support/source.h"

#include "support/text.h"
#include "text/transcode.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A position is counted from the mark before it. Marks are laid only as far as they are needed. */
#define BYTES_PER_MARK 256

typedef struct text_mark {
    uint32_t offset; /* of the first character in its stretch of the text */
    source_position position;
} text_mark;

typedef struct source_lines {
    VEC(text_mark) marks;
} source_lines;

bool transcode(const char *from, const char *to, const char *bytes, size_t size, buffer *result)
{
    if (strcmp(from, to) == 0) {
        buffer_add_bytes(result, bytes, size);
        return true;
    }
    size_t room = 4 * size;
    buffer_reserve(result, room + 1);
    ent_status status = ent_transcode(from, to, bytes, size, result->bytes + result->size, &room);
    if (status == ENT_ERR_MEMORY)
        arena_exhausted();
    result->size += status ? 0 : room;
    result->bytes[result->size] = 0;
    return !status;
}

/* A file starts with a byte order mark, or with an ASCII character whose zero bytes tell. */
static const char *unicode_encoding(const char *bytes, size_t size)
{
    char head[] = {'.', '.', '.', '.'};
    for (size_t i = 0; i < size && i < sizeof head; i++)
        head[i] = bytes[i];
    if (memcmp(head, "\xff\xfe", 2) == 0 || (head[0] >= '\t' && head[0] <= '~' && !head[1]))
        return head[2] || head[3] ? "UTF-16LE" : "UTF-32LE";
    if (memcmp(head, "\xfe\xff", 2) == 0 || (!head[0] && head[1] >= '\t' && head[1] <= '~'))
        return "UTF-16BE";
    return !head[0] && !head[1] && head[3] ? "UTF-32BE" : "UTF-8";
}

const source *source_create(arena *memory, const char *path, const char *bytes, size_t size)
{
    const char *encoding = unicode_encoding(bytes, size);
    buffer text = {.memory = memory};
    /* Without a converter, the reader reports the file's first character as invalid. */
    if (!transcode(encoding, "UTF-8", bytes, size, &text))
        buffer_add_char(&text, '\xff');
    size_t mark = strncmp(buffer_text(&text), BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    source *file = ARENA_NEW(memory, source);
    *file = (source){
        .path = path,
        .text = buffer_text(&text) + mark,
        .size = (uint32_t)(text.size - mark),
        .has_mark = mark > 0,
        .encoding = encoding,
        .memory = memory,
        .lines = ARENA_NEW(memory, source_lines),
    };
    return file;
}

bool source_encode(const source *file, const char *text, size_t size, buffer *bytes)
{
    return (strcmp(file->encoding, "UTF-8") == 0 || utf8_is_valid(text, size)) &&
           transcode("UTF-8", file->encoding, BYTE_ORDER_MARK, file->has_mark ? 3 : 0, bytes) &&
           transcode("UTF-8", file->encoding, text, size, bytes);
}

/* Goes on to the first character at or after `end`, or to the start of `line` if that is sooner. */
static text_mark walk(const source *file, text_mark at, size_t end, uint32_t line)
{
    end = end < file->size ? end : file->size;
    while (at.offset < end && at.position.line < line) {
        const char *text = file->text + at.offset;
        uint32_t code = (unsigned char)*text;
        if (code == '\n' || (code == '\r' && text[1] != '\n')) {
            at = (text_mark){at.offset + 1, {at.position.line + 1, 1, 0}};
            continue;
        }
        at.offset +=
            code < 0x80 ? 1 : (uint32_t)ent_utf8_decode(text, file->size - at.offset, &code);
        at.position.column++;
        at.position.utf16_units += utf16_length(code);
    }
    return at;
}

/* Lays marks until one is at or after `end`, or in `line` or a later one. */
static const source_lines *lay_marks(const source *file, uint32_t end, uint32_t line)
{
    source_lines *lines = file->lines;
    if (!lines->marks.count)
        VEC_PUSH(file->memory, lines->marks, (text_mark){0, {1, 1, 0}});
    text_mark at = lines->marks.items[lines->marks.count - 1];
    while (at.offset < end && at.position.line < line) {
        at = walk(file, at, lines->marks.count * BYTES_PER_MARK, UINT32_MAX);
        VEC_PUSH(file->memory, lines->marks, at);
    }
    return lines;
}

source_position source_locate(const source *file, uint32_t offset)
{
    offset = offset < file->size ? offset : file->size;
    const text_mark *from =
        &lay_marks(file, offset, UINT32_MAX)->marks.items[offset / BYTES_PER_MARK];
    return walk(file, from[from->offset > offset ? -1 : 0], offset, UINT32_MAX).position;
}

static uint32_t line_start(const source *file, uint32_t line)
{
    const source_lines *lines = lay_marks(file, file->size, line);
    size_t low = 0, high = lines->marks.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(lines->marks.items[middle].position.line < line ? &low : &high) = middle;
    }
    return walk(file, lines->marks.items[low], file->size, line).offset;
}

span source_line(const source *file, uint32_t line)
{
    if (line == 0 || line == UINT32_MAX)
        return (span){file, file->size, file->size};
    span whole = {file, line_start(file, line), line_start(file, line + 1)};
    while (whole.end > whole.start &&
           (file->text[whole.end - 1] == '\n' || file->text[whole.end - 1] == '\r'))
        whole.end--;
    return whole;
}

span span_join(span first, span last)
{
    return (span){first.file, first.start, last.end};
}

const char *span_text(arena *memory, span where)
{
    return arena_copy(memory, where.file->text + where.start, where.end - where.start);
}
