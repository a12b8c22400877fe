/* Turns a file's bytes into UTF-8 text, and offsets into lines and columns. */
#include "support/source.h"

#include "support/text.h"

#include <string.h>

/* A position is counted from the mark before it. Marks are laid only as far as they are needed. */
#define BYTES_PER_MARK 256

typedef struct text_mark {
    uint32_t offset; /* of the first character in its stretch of the text */
    source_position position;
} text_mark;

typedef struct source_lines {
    VEC(text_mark) marks;
} source_lines;

typedef struct encoding {
    const char *name;
    size_t unit_bytes;
    bool is_big_endian;
} encoding;

static const encoding wide_encodings[] = {
    {"UTF-32LE", 4, false},
    {"UTF-32BE", 4, true},
    {"UTF-16LE", 2, false},
    {"UTF-16BE", 2, true},
};

static uint32_t unit_at(const encoding *form, const char *bytes)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < form->unit_bytes; i++)
        unit = unit << 8 | (unsigned char)bytes[form->is_big_endian ? i : form->unit_bytes - 1 - i];
    return unit;
}

/* Without a mark, a schema still starts with an ASCII character, whose zero bytes tell the form. */
static const encoding *detect_wide_encoding(const char *bytes, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(wide_encodings); i++) {
        const encoding *form = &wide_encodings[i];
        uint32_t first = size >= form->unit_bytes ? unit_at(form, bytes) : 0;
        if (first == 0xfeff || (first >= '\t' && first < 0x7f))
            return form;
    }
    return NULL;
}

/* What is no character becomes the byte 0xff, which the lexer reports where it matters. */
static void transcode(buffer *text, const encoding *form, const char *bytes, size_t size)
{
    size_t step = form->unit_bytes;
    for (size_t at = 0; at + step <= size; at += step) {
        uint32_t code = unit_at(form, bytes + at);
        uint32_t next = step == 2 && at + 4 <= size ? unit_at(form, bytes + at + 2) : 0;
        if (code >> 10 == 0x36 && next >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += step;
        }
        if (code > 0x10ffff || code >> 11 == 0x1b)
            buffer_add_char(text, '\xff');
        else
            utf8_encode(text, code);
    }
    if (size % step)
        buffer_add_char(text, '\xff');
}

const source *source_create(arena *memory, const char *path, const char *bytes, size_t size)
{
    const encoding *form = detect_wide_encoding(bytes, size);
    buffer text = {.memory = memory};
    if (form)
        transcode(&text, form, bytes, size);
    else
        buffer_add_bytes(&text, bytes, size);
    size_t mark = strncmp(buffer_text(&text), "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    source *file = ARENA_NEW(memory, source);
    *file = (source){
        .path = path,
        .text = buffer_text(&text) + mark,
        .size = (uint32_t)(text.size - mark),
        .has_mark = mark > 0,
        .encoding = form ? form->name : "UTF-8",
        .memory = memory,
        .lines = ARENA_NEW(memory, source_lines),
    };
    return file;
}

static void put_unit(buffer *bytes, const encoding *form, uint32_t unit)
{
    for (size_t i = 0; i < form->unit_bytes; i++) {
        size_t place = form->is_big_endian ? form->unit_bytes - 1 - i : i;
        buffer_add_char(bytes, (char)(unit >> place * 8 & 0xff));
    }
}

void source_encode(const source *file, const char *text, size_t size, buffer *bytes)
{
    const encoding *form = NULL;
    for (size_t i = 0; i < COUNT_OF(wide_encodings); i++)
        if (strcmp(file->encoding, wide_encodings[i].name) == 0)
            form = &wide_encodings[i];
    if (!form) {
        buffer_add(bytes, file->has_mark ? "\xef\xbb\xbf" : "");
        buffer_add_bytes(bytes, text, size);
        return;
    }
    if (file->has_mark)
        put_unit(bytes, form, 0xfeff);
    for (size_t at = 0; at < size;) {
        uint32_t code;
        at += utf8_decode(text + at, size - at, &code);
        code = code == UTF8_INVALID ? 0xfffd : code;
        if (form->unit_bytes == 2 && code > 0xffff) {
            put_unit(bytes, form, 0xd800 | (code - 0x10000) >> 10);
            code = 0xdc00 | (code & 0x3ff);
        }
        put_unit(bytes, form, code);
    }
}

/* Whether eight bytes are all ASCII, with no control character. */
static bool is_plain_word(const char *text)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return !((word | (word - ' ' * ones)) & 0x80 * ones);
}

/* Goes on to the first character at or after `end`, or to the start of `line` if that is sooner. */
static text_mark walk(const source *file, text_mark at, size_t end, uint32_t line)
{
    end = end < file->size ? end : file->size;
    while (at.offset < end && at.position.line < line) {
        const char *text = file->text + at.offset;
        uint32_t code = (unsigned char)*text, count = 1;
        if (code == '\n' || (code == '\r' && text[1] != '\n')) {
            at = (text_mark){at.offset + 1, {at.position.line + 1, 1, 0}};
            continue;
        }
        if (code >= 0x80)
            at.offset += (uint32_t)utf8_decode(text, file->size - at.offset, &code);
        else
            at.offset += count = end - at.offset >= 8 && is_plain_word(text) ? 8 : 1;
        at.position.column += count;
        at.position.utf16_units += count * utf16_length(code);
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
