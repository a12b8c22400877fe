/* Faults: their place, their path and what to try. All of it is worked out only when needed. */
#include "reader.h"

#include "text/edit_distance.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    /* A misspelt name is compared with every name until a text has had this many comparisons, and
     * from then on with the first few. */
    MOST_OFFERS = 100000,
    FEW_OFFERS = 32
};

static bool is_continuation(char c)
{
    return ((uint8_t)c & 0xc0) == 0x80;
}

ENT_PRINTF(3, 0)
static void print_list(char *chars, size_t size, const char *format, va_list arguments)
{
    if ((size_t)vsnprintf(chars, size, format, arguments) >= size)
        memcpy(chars + ent_utf8_prefix(chars, size, size - 4), "...", 4);
    for (; *chars; chars++) {
        if ((uint8_t)*chars < ' ' || *chars == 0x7f)
            *chars = '?';
    }
}

void ent_json_print(char *chars, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_list(chars, size, format, arguments);
    va_end(arguments);
}

int ent_json_error_format(const ent_json_error *error, const char *file, const char *label,
                          char *chars, size_t size)
{
    char place[32] = "";
    if (error->line)
        snprintf(place, sizeof place, "%u:%u:", (unsigned)error->line, (unsigned)error->column);
    return snprintf(chars, size, "%s%s%s%s%s%s%s%s%s%s%s", file ? file : "", file ? ":" : "", place,
                    file || *place ? " " : "", label ? label : "", label ? ": " : "", error->path,
                    *error->path ? ": " : "", error->message, *error->suggestion ? "; " : "",
                    error->suggestion);
}

/* ---- Places ---- */

/* Appends to a text of at most 256 bytes. */
static void append(char *chars, size_t size, const char *separator, const char *more)
{
    char before[256];
    memcpy(before, chars, strlen(chars) + 1);
    ent_json_print(chars, size, "%s%s%s", before, *before ? separator : "", more);
}

static void find_path(const ent_json_reader *in, uint32_t at, char *path, size_t size)
{
    *path = 0;
    for (size_t i = 0; i < 2 && in->subject_names[i]; i++)
        append(path, size, ": ", in->subject_names[i]);
    for (const cJSON *node = in->subject; node && node->child;) {
        uint32_t index = 0;
        for (node = node->child; node->next && ent_json_key_at(node->next) <= at; node = node->next)
            index++;
        if (at < ent_json_at(node))
            return;
        char step[16];
        snprintf(step, sizeof step, "[%u]", (unsigned)index);
        append(path, size, node->string ? "." : "", node->string ? node->string : step);
    }
}

void ent_json_locate(ent_json_reader *in, uint32_t at, ent_json_error *report)
{
    if (!in->located.line || at < in->located.at) {
        in->located.at = 0;
        in->located.line = in->located.column = 1;
    }
    for (uint32_t i = in->located.at; i < at; i++) {
        char c = in->text[i];
        bool ends_line = c == '\n' || (c == '\r' && (i + 1 == in->size || in->text[i + 1] != '\n'));
        in->located.line += ends_line;
        in->located.column = ends_line ? 1 : in->located.column + !is_continuation(c);
    }
    in->located.at = at;
    report->offset = at;
    report->length = at < in->size ? ent_json_token_length(in, at) : 0;
    report->line = in->located.line;
    report->column = in->located.column;
    find_path(in, at, report->path, sizeof report->path);
}

/* ---- Faults ---- */

ent_status ent_json_fail(ent_json_reader *in, uint32_t at, ent_status status, const char *format,
                         ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_list(in->error.message, sizeof in->error.message, format, arguments);
    va_end(arguments);
    ent_json_locate(in, at, &in->error);
    return in->error.status = status;
}

void ent_json_settle(ent_json_error *error, ent_status status)
{
    if (error->status == status)
        return;
    *error = (ent_json_error){.status = status};
    ent_json_print(error->message, sizeof error->message, "%s", ent_status_text(status));
}

ent_status ent_json_suggest(ent_json_reader *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_list(in->error.suggestion, sizeof in->error.suggestion, format, arguments);
    va_end(arguments);
    return in->error.status;
}

ent_status ent_json_expected(ent_json_reader *in, const cJSON *node, const char *what,
                             const char *example)
{
    uint32_t at = ent_json_at(node);
    if (cJSON_IsArray(node) || cJSON_IsObject(node))
        ent_json_fail(in, at, ENT_ERR_MALFORMED, "expected %s, found an %s", what,
                      cJSON_IsArray(node) ? "array" : "object");
    else
        ent_json_fail(in, at, ENT_ERR_MALFORMED, "expected %s, found %.*s", what,
                      (int)ent_json_token_length(in, at), in->text + at);
    return ent_json_suggest(in, "write it like %s", example);
}

ent_status ent_json_repeated(ent_json_reader *in, const cJSON *node)
{
    ent_json_fail(in, ent_json_key_at(node), ENT_ERR_DUPLICATE, "'%s' is given twice",
                  node->string);
    return ent_json_suggest(in, "remove one");
}

/* ---- Guesses ---- */

static size_t drop_underscores(const char *name, char *rest)
{
    size_t size = 0;
    for (; *name && size < ENT_MAX_COMPARED_BYTES; name++) {
        if (*name != '_')
            rest[size++] = *name;
    }
    return size;
}

bool ent_json_offer(ent_json_reader *in, ent_json_guess *guess, const char *name)
{
    if (guess->offers >= FEW_OFFERS && in->offers >= MOST_OFFERS)
        return false;
    guess->offers++;
    in->offers++;
    char wanted[ENT_MAX_COMPARED_BYTES], offered[ENT_MAX_COMPARED_BYTES];
    size_t wanted_size = drop_underscores(guess->wanted, wanted);
    size_t distance =
        ent_edit_distance(wanted, wanted_size, offered, drop_underscores(name, offered));
    if (distance <= (wanted_size + 2) / 3 && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
    append(guess->choices, sizeof guess->choices, ", ", name);
    return true;
}

bool ent_json_offer_members(ent_json_reader *in, ent_json_guess *guess, const ent_type *type)
{
    for (uint32_t i = 0; i < type->member_count; i++) {
        if (!ent_json_offer(in, guess, type->members[i].name))
            return false;
    }
    return true;
}

ent_status ent_json_unknown(ent_json_reader *in, uint32_t at, const char *owner, const char *what,
                            const ent_json_guess *guess)
{
    ent_json_fail(in, at, ENT_ERR_NOT_FOUND, "%s has no %s '%s'", owner ? owner : "this", what,
                  guess->wanted);
    if (guess->best)
        return ent_json_suggest(in, "did you mean '%s'?", guess->best);
    return ent_json_suggest(in, "%s%s", *guess->choices ? "use one of " : "remove it",
                            guess->choices);
}
