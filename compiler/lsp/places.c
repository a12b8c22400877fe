/* Converts between the protocol's places and the compiler's. */
#include "lsp/places.h"

#include "support/system.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FILE_SCHEME "file:"

bool place_is_file(const char *uri)
{
    return strncasecmp(uri, FILE_SCHEME, strlen(FILE_SCHEME)) == 0;
}

/* The byte that a % stands for there. Zero if it is none, or a NUL, which no path can hold. */
static char escaped_byte(const char *at)
{
    if (at[0] != '%' || !isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
        return 0;
    return (char)strtol((char[]){at[1], at[2], 0}, nullptr, 16);
}

const char *place_path_of(arena *memory, const char *uri)
{
    if (!place_is_file(uri))
        return arena_copy(memory, uri, strlen(uri));
    const char *at = uri + strlen(FILE_SCHEME);
    /* Another machine's name stays, as in the path of a network share. */
    if (strncmp(at, "///", 3) == 0 || strncasecmp(at, "//localhost/", strlen("//localhost/")) == 0)
        at = strchr(at + 2, '/');
    const char *end = at + strcspn(at, "?#");
    char *path = arena_text(memory, (size_t)(end - at));
    for (char *out = path; at < end; out++) {
        *out = escaped_byte(at);
        if (*out)
            at += 3;
        else
            *out = *at++;
    }
    if (*path != '/' || !system_drive_size(path + 1))
        return path;
    path[1] = (char)toupper((unsigned char)path[1]);
    return path + 1;
}

const char *place_uri_of(arena *memory, const char *path)
{
    buffer uri = {.memory = memory};
    bool names_machine = strncmp(path, "//", 2) == 0;
    buffer_add(&uri, FILE_SCHEME);
    buffer_add(&uri, system_drive_size(path) ? "///" : names_machine ? "" : "//");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        if (isalnum(*at) || strchr("/-._~", *at))
            buffer_add_char(&uri, (char)*at);
        else
            buffer_format(&uri, "%%%02X", *at);
    }
    return uri.bytes;
}

static uint32_t count_at(const cJSON *object, const char *key)
{
    double number = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(object, key));
    return number >= INT32_MAX ? INT32_MAX : number > 0 ? (uint32_t)number : 0;
}

/* Moves `*at` past one character, and returns the units that it takes. */
static uint32_t step(const source *file, uint32_t *at)
{
    uint32_t code;
    *at += (uint32_t)ent_utf8_decode(file->text + *at, file->size - *at, &code);
    return utf16_length(code);
}

uint32_t place_offset_of(const source *file, const cJSON *position)
{
    span line = source_line(file, count_at(position, "line") + 1);
    uint32_t at = line.start, wanted = count_at(position, "character");
    for (uint32_t units = 0; units < wanted && at < line.end;)
        units += step(file, &at);
    return at;
}

static void add_position(cJSON *object, const source *file, uint32_t offset)
{
    source_position place = source_locate(file, offset);
    json_add_count(object, "line", place.line - 1);
    json_add_count(object, "character", place.utf16_units);
}

void place_add_range(cJSON *parent, const char *key, span where)
{
    cJSON *range = json_add_object(parent, key);
    add_position(json_add_object(range, "start"), where.file, where.start);
    add_position(json_add_object(range, "end"), where.file, where.end);
}
