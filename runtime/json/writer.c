/* The text being written: its memory, strings, commas and indentation. cJSON's printer is not
 * used, because it rounds numbers. */
#include "writer.h"

#include <stdio.h>

void ent_json_text_fini(ent_json_text *text)
{
    if (text->chars)
        ent_object_free(text->allocator, text->chars, text->capacity);
    *text = (ent_json_text){.allocator = text->allocator};
}

void ent_json_start(ent_json_writer *out, ent_json_text *text, const ent_json_options *options)
{
    *out = (ent_json_writer){
        .text = text, .heap.allocator = text->allocator, .names.heap = &out->heap};
    if (options)
        out->options = *options;
    text->size = 0;
    if (out->options.audience >= ENT_AUDIENCE_COUNT)
        out->status = ENT_ERR_ARGUMENT;
}

ent_status ent_json_finish(ent_json_writer *out)
{
    ent_names_clear(&out->names);
    if (out->status)
        out->text->size = 0;
    if (out->text->chars)
        out->text->chars[out->text->size] = 0;
    return out->status;
}

static ent_status grow(ent_json_text *text, size_t total)
{
    size_t capacity = total < 128 ? 256 : total + total / 2;
    capacity = capacity <= ENT_JSON_MAX_BYTES ? capacity : (size_t)ENT_JSON_MAX_BYTES + 1;
    char *chars = ent_object_alloc(&text->allocator, capacity);
    if (!chars)
        return ENT_ERR_MEMORY;
    if (text->chars) {
        memcpy(chars, text->chars, text->size);
        ent_object_free(text->allocator, text->chars, text->capacity);
    }
    text->chars = chars;
    text->capacity = capacity;
    return ENT_OK;
}

bool ent_json_make_room(ent_json_writer *out, size_t size)
{
    ent_json_text *text = out->text;
    if (!out->status)
        out->status =
            size > ENT_JSON_MAX_BYTES - text->size ? ENT_ERR_LIMIT : grow(text, text->size + size);
    return !out->status;
}

static void put_escape(ent_json_writer *out, char c)
{
    static const char plain[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *known = memchr(plain, c, sizeof plain - 1);
    char escape[8];
    int size = known ? snprintf(escape, sizeof escape, "\\%c", letters[known - plain])
                     : snprintf(escape, sizeof escape, "\\u%04x", (uint8_t)c);
    ent_json_put(out, escape, (size_t)size);
}

void ent_json_put_string(ent_json_writer *out, const char *chars, size_t size)
{
    size_t start = 0;
    ent_json_put(out, "\"", 1);
    for (size_t i = 0; i < size; i++) {
        if ((uint8_t)chars[i] < ' ' || chars[i] == '"' || chars[i] == '\\') {
            ent_json_put(out, chars + start, i - start);
            put_escape(out, chars[i]);
            start = i + 1;
        }
    }
    if (size)
        ent_json_put(out, chars + start, size - start);
    ent_json_put(out, "\"", 1);
}

static void new_line(ent_json_writer *out)
{
    if (!out->options.is_pretty)
        return;
    ent_json_put(out, "\n", 1);
    for (uint32_t i = 0; i < out->depth; i++)
        ent_json_put(out, "  ", 2);
}

void ent_json_begin(ent_json_writer *out, char bracket)
{
    ent_json_put(out, &bracket, 1);
    out->depth++;
    out->is_empty = true;
}

void ent_json_next(ent_json_writer *out)
{
    if (!out->is_empty)
        ent_json_put(out, ",", 1);
    out->is_empty = false;
    new_line(out);
}

void ent_json_key(ent_json_writer *out, const char *name)
{
    ent_json_next(out);
    ent_json_put_string(out, name, strlen(name));
    ent_json_put(out, ":", 1);
    if (out->options.is_pretty)
        ent_json_put(out, " ", 1);
}

void ent_json_end(ent_json_writer *out, char bracket)
{
    out->depth--;
    if (!out->is_empty)
        new_line(out);
    out->is_empty = false;
    ent_json_put(out, &bracket, 1);
}
