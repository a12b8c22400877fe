/* From bytes to a tree. cJSON parses; a pass before it refuses what cJSON would let through or cut
 * short, and a pass after it finds where each node lies in the text. */
#include "reader.h"

#include "text/number.h"
#include "text/transcode.h"

#include <stdlib.h>

/* Without `allow_huge`. A value's own limit is checked only once the tree is built, so these keep
 * that refusal quick, and the tree well inside 1 GiB. */
enum {
    MOST_BYTES = 128 << 20,
    MOST_ITEMS = 1 << 21 /* keys and values */
};

enum {
    SPACE = 1,
    OPENER = 2,
    SEPARATOR = 4, /* or closer */
    QUOTE = 8,
    PUNCTUATION = OPENER | SEPARATOR
};

static bool is_any(char c, int classes)
{
    static const uint8_t class_of[256] = {[' '] = SPACE,     ['\n'] = SPACE,    ['\r'] = SPACE,
                                          ['\t'] = SPACE,    ['['] = OPENER,    ['{'] = OPENER,
                                          [','] = SEPARATOR, [':'] = SEPARATOR, [']'] = SEPARATOR,
                                          ['}'] = SEPARATOR, ['"'] = QUOTE};
    return class_of[(uint8_t)c] & classes;
}

static bool is_punctuation(char c)
{
    return is_any(c, PUNCTUATION);
}

static uint32_t skip_any(const ent_json_reader *in, uint32_t at, int classes)
{
    while (at < in->size && is_any(in->text[at], classes))
        at++;
    return at;
}

/* Skips the ASCII that stands for itself in a string. */
static uint32_t skip_plain(const ent_json_reader *in, uint32_t at)
{
    const signed char *text = (const signed char *)in->text;
    while (at < in->size && text[at] >= ' ' && text[at] != '"' && text[at] != '\\')
        at++;
    return at;
}

uint32_t ent_json_token_length(const ent_json_reader *in, uint32_t at)
{
    const char *text = in->text;
    uint32_t end = at + 1;
    if (text[at] == '"') {
        while (end < in->size && text[end] != '"')
            end += text[end] == '\\' ? 2 : 1;
        return (end < in->size ? end + 1 : in->size) - at;
    }
    if (is_punctuation(text[at]))
        return 1;
    while (end < in->size && !is_any(text[end], SPACE | PUNCTUATION | QUOTE))
        end++;
    return end - at;
}

/* ---- Tokens ---- */

static ent_status malformed(ent_json_reader *in, uint32_t at, const char *message,
                            const char *suggestion)
{
    ent_json_fail(in, at, ENT_ERR_MALFORMED, "%s", message);
    return ent_json_suggest(in, "%s", suggestion);
}

/* The code of the \u escape at that place, or -1. */
static long escaped_code(const ent_json_reader *in, uint32_t at)
{
    char digits[5] = "";
    if (in->size - at < 6 || in->text[at] != '\\' || in->text[at + 1] != 'u')
        return -1;
    memcpy(digits, in->text + at + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, nullptr, 16) : -1;
}

/* Leaves `at` on the escape's last byte. */
static ent_status check_escape(ent_json_reader *in, uint32_t *at)
{
    long code = escaped_code(in, *at);
    bool is_pair = code >> 10 == 0x36 && escaped_code(in, *at + 6) >> 10 == 0x37;
    const char *letter = *at + 1 < in->size ? in->text + *at + 1 : "";
    if (code == 0)
        return malformed(in, *at, "text cannot hold a NUL", "remove the \\u0000");
    if (code >= 0xd800 && code <= 0xdfff && !is_pair)
        return malformed(in, *at, "this is half of a surrogate pair", "write the whole character");
    if (code < 0 && (!*letter || !strchr("\"\\/bfnrt", *letter)))
        return malformed(in, *at, "this is not an escape", "write a backslash as \\\\");
    *at += is_pair ? 11 : code > 0 ? 5 : 1;
    return ENT_OK;
}

static ent_status check_string(ent_json_reader *in, uint32_t start, uint32_t *length)
{
    const uint8_t *text = (const uint8_t *)in->text;
    bool is_ascii = true;
    for (uint32_t at = start + 1; (at = skip_plain(in, at)) < in->size; at++) {
        uint8_t c = text[at];
        *length = at + 1 - start;
        if (c == '"' && !is_ascii && !ent_text_is_valid(text + start, *length))
            return malformed(in, start, "this string is not UTF-8", "save the file as UTF-8");
        if (c == '"')
            return ENT_OK;
        if (c == '\n' || c == '\r')
            break;
        if (c < ' ')
            return malformed(in, at, "a string cannot hold a control character as it is",
                             "write an escape, such as \\t");
        if (c == '\\' && check_escape(in, &at))
            return in->error.status;
        is_ascii &= c < 0x80;
    }
    return malformed(in, start, "this string is not closed", "end it with \" on the same line");
}

static ent_status refuse_word(ent_json_reader *in, uint32_t at, uint32_t length)
{
    const char *word = in->text + at;
    if (word[0] == '/' || word[0] == '#')
        return malformed(in, at, "JSON has no comments", "remove this one");
    if (!ent_text_is_valid(word, length))
        return malformed(in, at, "this is not UTF-8 text", "save the file as UTF-8");
    ent_json_fail(in, at, ENT_ERR_MALFORMED, "%.*s is not JSON", (int)length, word);
    if (word[0] == '\'' || (uint8_t)word[0] == 0xe2)
        return ent_json_suggest(in, "use straight double quotes and plain spaces");
    if (length == 3 && (word[0] | 32) == 'n' && (word[1] | 32) == 'a')
        return ent_json_suggest(in, "write \"nan\", as a string");
    if (length >= 3 && (word[0] | 32) == 'i' && (word[1] | 32) == 'n')
        return ent_json_suggest(in, "write \"inf\", as a string");
    if (strchr("+-.0123456789", word[0]))
        return ent_json_suggest(in, "write a number like 7, -0.5 or 1e3; or \"inf\" or \"-inf\"");
    return ent_json_suggest(in, "write true, false, null, or a string in double quotes");
}

/* cJSON sees every number as 0, so it meets neither a long one nor the locale. */
static ent_status check_word(ent_json_reader *in, uint32_t at, uint32_t length, char *copy)
{
    const char *word = in->text + at;
    if (ent_number_length(word, length) == length) {
        memset(copy + at, ' ', length);
        copy[at] = '0';
        return ENT_OK;
    }
    const char *known = word[0] == 't' ? "true" : word[0] == 'f' ? "false" : "null";
    bool is_known = length == strlen(known) && memcmp(word, known, length) == 0;
    return is_known ? ENT_OK : refuse_word(in, at, length);
}

typedef struct nesting {
    uint32_t opened[ENT_JSON_MAX_DEPTH];
    uint32_t depth;
    uint32_t last_at;
    char last; /* the first byte of the token before; zero at the start */
    bool last_is_key;
} nesting;

/* The rest of the grammar, so that cJSON can only fail for want of memory. Its NULL does not say
 * which, and a game's hooks need not set errno. */
static bool may_follow(const nesting *open, char c, bool follows_value, bool wants_key)
{
    if (open->last_is_key || c == ':')
        return open->last_is_key && c == ':';
    if (c == ']' || c == '}')
        return open->depth && open->last != ':';
    return wants_key ? c == '"' : c != ',' || follows_value;
}

/* Names the common slips, of which cJSON would give only a rough place. */
static ent_status check_order(ent_json_reader *in, nesting *open, uint32_t at)
{
    char c = in->text[at], last = open->last;
    bool follows_value = last && (!is_punctuation(last) || last == ']' || last == '}');
    if (follows_value && !open->depth)
        return malformed(in, at, "there is more after the end of the value", "remove it");
    if (follows_value && (!is_punctuation(c) || c == '[' || c == '{'))
        return malformed(in, at, "a ',' or ':' is missing before this", "add it");
    bool wants_key = open->depth && in->text[open->opened[open->depth - 1]] == '{' &&
                     (last == '{' || last == ',');
    if (!may_follow(open, c, follows_value, wants_key))
        return malformed(in, at, "the JSON is malformed here",
                         "write an object as {\"key\": 1, \"other\": 2} and an array as [1, 2]");
    if (c == '[' || c == '{') {
        if (open->depth == ENT_JSON_MAX_DEPTH)
            return ent_json_fail(in, at, ENT_ERR_LIMIT, "this is nested more than %d deep",
                                 ENT_JSON_MAX_DEPTH);
        open->opened[open->depth++] = at;
    } else if (c == ']' || c == '}') {
        if (last == ',')
            return malformed(in, open->last_at, "nothing follows this ','", "remove it");
        if ((in->text[open->opened[--open->depth]] == '[') != (c == ']'))
            return malformed(in, at, "this bracket does not match the one that is open",
                             c == ']' ? "close the object with '}'" : "close the array with ']'");
    }
    open->last = c;
    open->last_is_key = wants_key && c == '"';
    open->last_at = at;
    return ENT_OK;
}

static ent_status check_tokens(ent_json_reader *in, char *copy)
{
    nesting open;
    open.depth = open.last_at = 0;
    open.last = 0;
    open.last_is_key = false;
    for (uint32_t at = 0, length, items = 0; (at = skip_any(in, at, SPACE)) < in->size;
         at += length) {
        char c = in->text[at];
        bool is_word = !is_any(c, QUOTE | PUNCTUATION);
        length = is_word ? ent_json_token_length(in, at) : 1;
        if ((is_word && check_word(in, at, length, copy)) ||
            (c == '"' && check_string(in, at, &length)) || check_order(in, &open, at))
            return in->error.status;
        items += is_word || c == '[' || c == '{' || c == '"';
        if (items > MOST_ITEMS && !in->options.allow_huge)
            return ent_json_fail(in, at, ENT_ERR_LIMIT, "the text has more than %d keys and values",
                                 MOST_ITEMS);
    }
    if (open.depth)
        return malformed(in, open.opened[open.depth - 1], "this bracket is never closed",
                         "close it, or see whether the file was cut short");
    return open.last ? ENT_OK : malformed(in, 0, "there is no JSON here", "write a value");
}

/* ---- The tree ---- */

/* The place of the next token that starts a key or a value. */
static uint32_t next_start(const ent_json_reader *in, uint32_t *from)
{
    uint32_t at = skip_any(in, *from, SPACE | SEPARATOR);
    *from = at + ent_json_token_length(in, at);
    return at;
}

static void place_nodes(const ent_json_reader *in, cJSON *node, uint32_t *from)
{
    for (; node; node = node->next) {
        uint32_t first = next_start(in, from);
        node->valueint = (int)first;
        node->valuedouble = node->string ? next_start(in, from) : first;
        place_nodes(in, node->child, from);
    }
}

static ent_status parse(ent_json_reader *in, const char *copy)
{
    in->root = cJSON_ParseWithLength(copy, in->size);
    place_nodes(in, in->root, &(uint32_t){});
    return in->root ? ENT_OK : ENT_ERR_MEMORY;
}

static ent_status decode(ent_json_reader *in, const char *text, size_t size)
{
    if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
        size_t utf16_size = size;
        size = (size + 1) / 2 * 3;
        char *utf8 = ent_arena_alloc(&in->arena, size);
        const char *encoding = *text == '\xff' ? "UTF-16LE" : "UTF-16BE";
        ent_status status =
            utf8 ? ent_transcode(encoding, "UTF-8", text, utf16_size, utf8, &size) : ENT_ERR_MEMORY;
        if (status == ENT_ERR_NOT_FOUND)
            return malformed(in, 0, "this is UTF-16, and the system has no iconv for that",
                             "save the file as UTF-8");
        if (status)
            return status;
        text = utf8;
    }
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    in->text = size ? text + mark : "";
    in->size = (uint32_t)(size - mark);
    return ENT_OK;
}

ent_status ent_json_open(ent_json_reader *in, const char *text, size_t size,
                         const ent_json_options *options)
{
    *in = (ent_json_reader){};
    if (options)
        in->options = *options;
    ent_heap_init(&in->heap, &in->options.allocator);
    in->names.heap = in->arena.heap = &in->heap;
    if ((size && !text) || in->options.audience >= ENT_AUDIENCE_COUNT)
        return ENT_ERR_ARGUMENT;
    if (size > (in->options.allow_huge ? ENT_JSON_MAX_BYTES : MOST_BYTES))
        return ent_json_fail(in, 0, ENT_ERR_LIMIT, "the text is longer than %s",
                             in->options.allow_huge ? "1 GiB" : "128 MiB");

    ent_status status = decode(in, text, size);
    if (status)
        return status;
    char *copy = ent_heap_alloc(&in->heap, (size_t)in->size + 1);
    if (!copy)
        return ENT_ERR_MEMORY;
    memcpy(copy, in->text, in->size);
    status = check_tokens(in, copy);
    status = status ? status : parse(in, copy);
    ent_heap_free(&in->heap, copy, (size_t)in->size + 1);
    in->subject = in->root;
    return status;
}

ent_status ent_json_close(ent_json_reader *in, ent_status status, ent_json_error *error)
{
    ent_json_settle(&in->error, status);
    if (error)
        *error = in->error;
    for (uint32_t i = 0; i < in->writes.count; i++)
        ent_value_free(&in->heap, in->writes.items[i].at.type, (void *)in->writes.items[i].value);
    ENT_RELEASE(&in->heap, &in->writes);
    ent_names_clear(&in->names);
    ent_arena_clear(&in->arena);
    ent_heap_fini(&in->heap);
    cJSON_Delete(in->root);
    return status;
}
