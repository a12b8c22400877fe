/* Parses a descriptor's JSON, and picks values out of it. */
#include "diff/outline.h"

#include "support/json.h"
#include "support/text.h"

#include <string.h>

enum {
    EXACT_DIGITS = 15, /* of an integer in a double */
    SHOWN_BYTES = 60
};

static size_t string_length(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] != 0);
}

static size_t number_length(const char *text)
{
    return *text == '-' || (*text >= '0' && *text <= '9') ? strspn(text, "0123456789+-.eE") : 0;
}

/* cJSON would round a long integer, so each goes in quotes. */
static const char *quote_long_integers(arena *memory, const char *text)
{
    buffer quoted = {.memory = memory};
    const char *copied = text; /* up to here */
    while (*text) {
        size_t length = *text == '"' ? string_length(text) : number_length(text);
        bool is_long = length > EXACT_DIGITS && strspn(text, "-0123456789") == length;
        if (is_long) {
            buffer_add_bytes(&quoted, copied, (size_t)(text - copied));
            buffer_format(&quoted, "\"%.*s\"", (int)length, text);
            copied = text + length;
        }
        text += length + !length;
    }
    if (!quoted.size)
        return copied;
    buffer_add(&quoted, copied);
    return buffer_text(&quoted);
}

cJSON *outline_parse(const source *text, diagnostics *errors)
{
    arena scratch = {};
    const char *end = text->text + strlen(text->text);
    cJSON *root = nullptr;
    if (end == text->text + text->size)
        root = json_parse(quote_long_integers(&scratch, text->text), nullptr);
    arena_fini(&scratch);
    if (root)
        return root;
    cJSON_Delete(json_parse(text->text, &end));
    uint32_t at = (uint32_t)(end - text->text);
    diag_error(errors, (span){text, at, at + (at < text->size)}, "this is not valid JSON");
    return nullptr;
}

void outline_fail(outline_reader *in, const char *format, ...)
{
    if (in->has_failed)
        return;
    in->has_failed = true;
    va_list arguments;
    va_start(arguments, format);
    const char *cause = arena_vformat(in->memory, format, arguments);
    va_end(arguments);
    diag_help(diag_error(in->errors, (span){}, "%s: %s%s%s: %s", in->path, in->subject,
                         in->member ? "." : "", in->member ? in->member : "", cause),
              "a descriptor is what 'entdef describe' prints");
}

const char *outline_text(outline_reader *in, const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(outline_key(object, key));
    if (!text)
        outline_fail(in, "'%s' is missing, or is not text", key);
    return text ? text : "";
}

const cJSON *outline_list(outline_reader *in, const cJSON *object, const char *key)
{
    const cJSON *list = outline_key(object, key);
    if (cJSON_IsArray(list))
        return list;
    outline_fail(in, "'%s' is missing, or is not a list", key);
    return nullptr;
}

const char *outline_name(outline_reader *in, const cJSON *object)
{
    const char *name = outline_text(in, object, "name");
    return arena_copy(in->memory, name, strlen(name));
}

const cJSON *outline_keep(outline_reader *in, const cJSON *object, const char *key)
{
    cJSON *value = cJSON_DetachItemFromObjectCaseSensitive((cJSON *)object, key);
    return value ? json_add(in->side->kept, nullptr, value) : nullptr;
}

const char *outline_was(outline_reader *in, const cJSON *object)
{
    const cJSON *names = outline_key(object, "was") ? outline_list(in, object, "was") : nullptr;
    buffer text = {.memory = in->memory};
    for (const cJSON *name = names ? names->child : nullptr; name; name = name->next) {
        if (cJSON_IsString(name))
            buffer_format(&text, "%s%s", text.size ? " " : "", name->valuestring);
        else
            outline_fail(in, "'was' must hold names");
    }
    return text.bytes;
}

/* cJSON_Compare searches for every key, and does so both ways at every depth. */
bool outline_same(const cJSON *a, const cJSON *b)
{
    if (!a || !b || a->type != b->type)
        return false;
    if (cJSON_IsString(a))
        return strcmp(a->valuestring, b->valuestring) == 0;
    if (cJSON_IsNumber(a))
        return a->valuedouble == b->valuedouble;
    const cJSON *each = a->child, *beside = b->child;
    for (; each && beside; each = each->next, beside = beside->next) {
        bool has_moved = cJSON_IsObject(a) && strcmp(each->string, beside->string) != 0;
        if (!outline_same(each, has_moved ? outline_key(b, each->string) : beside))
            return false;
    }
    return !each && !beside;
}

const char *outline_show(arena *memory, const cJSON *value)
{
    if (!value || cJSON_IsNull(value))
        return "none";
    char *text = cJSON_PrintUnformatted(value);
    if (!text)
        arena_exhausted();
    const char *shown = arena_format(memory, "%s", text_shorten(memory, text, SHOWN_BYTES));
    cJSON_free(text);
    return shown;
}
