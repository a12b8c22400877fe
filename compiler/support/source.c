/* Turns a file's bytes into UTF-8 text, and offsets into lines and columns. */
#include "support/source.h"

#include "support/text.h"

#include <string.h>

/* A column is counted from the nearest mark, so one very long line costs no more than many. */
#define BYTES_PER_MARK 1024

typedef struct column_mark {
    uint32_t offset; /* of the first character in its stretch of the text */
    uint32_t column, utf16_units;
} column_mark;

typedef struct source_lines {
    VEC(uint32_t) starts;
    VEC(column_mark) marks;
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

/* Steps over printable ASCII, and stops short of the next mark and of the end. */
static void skip_plain_text(const source *file, column_mark *at)
{
    size_t end = ((size_t)at->offset / BYTES_PER_MARK + 1) * BYTES_PER_MARK;
    const char *start = file->text + at->offset, *next = start;
    const char *last = file->text + (end < file->size ? end : file->size) - 1;
    while (next < last && (unsigned char)(*next - ' ') < 0x80 - ' ')
        next++;
    uint32_t count = (uint32_t)(next - start);
    at->offset += count;
    at->column += count;
    at->utf16_units += count;
}

static const source_lines *lines_of(const source *file)
{
    source_lines *lines = file->lines;
    if (lines->starts.count)
        return lines;
    VEC_PUSH(file->memory, lines->starts, 0);
    for (column_mark at = {0, 1, 0}; at.offset < file->size; at.column++) {
        if (at.offset / BYTES_PER_MARK == lines->marks.count)
            VEC_PUSH(file->memory, lines->marks, at);
        skip_plain_text(file, &at);
        uint32_t code = (unsigned char)file->text[at.offset];
        at.offset += code < 0x80 ? 1
                                 : (uint32_t)utf8_decode(file->text + at.offset,
                                                         file->size - at.offset, &code);
        at.utf16_units += utf16_length(code);
        if (code == '\n' || (code == '\r' && file->text[at.offset] != '\n')) {
            VEC_PUSH(file->memory, lines->starts, at.offset);
            at.column = at.utf16_units = 0;
        }
    }
    return lines;
}

source_position source_locate(const source *file, uint32_t offset)
{
    const source_lines *lines = lines_of(file);
    size_t low = 0, high = lines->starts.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(lines->starts.items[middle] <= offset ? &low : &high) = middle;
    }
    column_mark from = {lines->starts.items[low], 1, 0};
    size_t mark = offset / BYTES_PER_MARK;
    if (mark && mark <= lines->marks.count && lines->marks.items[mark - 1].offset > from.offset)
        from = lines->marks.items[mark - 1];
    source_position position = {(uint32_t)low + 1, from.column, from.utf16_units};
    uint32_t code;
    for (size_t at = from.offset; at < offset && at < file->size; position.column++) {
        at += utf8_decode(file->text + at, file->size - at, &code);
        position.utf16_units += utf16_length(code);
    }
    return position;
}

span source_line(const source *file, uint32_t line)
{
    const source_lines *lines = lines_of(file);
    if (line == 0 || line > lines->starts.count)
        return (span){file, file->size, file->size};
    span whole = {file, lines->starts.items[line - 1],
                  line < lines->starts.count ? lines->starts.items[line] : file->size};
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
