/* cJSON with its failures checked. What it builds is always valid JSON, in UTF-8. */
#include "support/json.h"

#include "support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static cJSON *checked(cJSON *node)
{
    if (!node)
        arena_exhausted();
    return node;
}

/* cJSON gives the same NULL for bad text and for no memory. */
cJSON *json_parse(const char *text, const char **end)
{
    errno = 0;
    cJSON *root = cJSON_ParseWithOpts(text, end, true);
    return errno == ENOMEM ? checked(root) : root;
}

cJSON *json_new_object()
{
    return checked(cJSON_CreateObject());
}

cJSON *json_new_array()
{
    return checked(cJSON_CreateArray());
}

cJSON *json_add(cJSON *parent, const char *key, cJSON *value)
{
    if (key)
        cJSON_AddItemToObjectCS(parent, key, checked(value));
    else
        cJSON_AddItemToArray(parent, checked(value));
    return value;
}

cJSON *json_add_object(cJSON *parent, const char *key)
{
    return json_add(parent, key, cJSON_CreateObject());
}

cJSON *json_add_array(cJSON *parent, const char *key)
{
    return json_add(parent, key, cJSON_CreateArray());
}

cJSON *json_add_bool(cJSON *parent, const char *key, bool value)
{
    return json_add(parent, key, cJSON_CreateBool(value));
}

/* As text, since cJSON would round a large number. */
cJSON *json_add_count(cJSON *parent, const char *key, uint64_t count)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, count);
    return json_add(parent, key, cJSON_CreateRaw(digits));
}

cJSON *json_add_text(cJSON *parent, const char *key, const char *text)
{
    if (!text)
        return json_add(parent, key, cJSON_CreateNull());
    size_t size = strlen(text);
    if (utf8_is_valid(text, size))
        return json_add(parent, key, cJSON_CreateString(text));
    arena scratch = {};
    buffer mended = {.memory = &scratch};
    for (size_t at = 0; at < size;) {
        uint32_t code;
        at += ent_utf8_decode(text + at, size - at, &code);
        utf8_encode(&mended, code == ENT_UTF8_INVALID ? 0xfffd : code);
    }
    cJSON *node = json_add(parent, key, cJSON_CreateString(buffer_text(&mended)));
    arena_fini(&scratch);
    return node;
}

const char *json_finish(arena *memory, cJSON *root)
{
    char *printed = cJSON_PrintUnformatted(root);
    if (!printed)
        arena_exhausted();
    const char *text = arena_copy(memory, printed, strlen(printed));
    cJSON_free(printed);
    cJSON_Delete(root);
    return text;
}
