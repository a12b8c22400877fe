/* Turns defaults into values of the language. The result is what the engine reads, fits its type,
 * and has one spelling, so that equal values compare as equal text. */
#include "legacy/literal.h"
#include "legacy/tree.h"
#include "support/text.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define TOO_LARGE "the default is too large to read, and the engine takes the limit"

typedef struct reading {
    arena *memory;
    report *log;
    legacy_dialect dialect;
    span where;
    bool is_python;        /* the nodes are those of literal_parse */
    const char *complaint; /* the first way in which the value differs from what was written */
} reading;

static const char *read_value(reading *in, const legacy_type *type, const xml_node *node);

static const char *complain(reading *in, const char *complaint, const char *value)
{
    in->complaint = in->complaint ? in->complaint : complaint;
    return value;
}

static const char *initial_of(const legacy_type *type)
{
    return type->initial ? type->initial : type->zero;
}

static const char *mismatch(reading *in, const legacy_type *type)
{
    return complain(in, "the default is not a value of this type, and is left out",
                    initial_of(type));
}

/* KBEngine reads an integer from a C++ stream into 32 or 64 bits, which stops at their limits. */
static uint64_t saturate(reading *in, const legacy_type *type, uint64_t written, bool is_negative,
                         bool overflows)
{
    uint64_t most = (type->count == 64 ? UINT64_MAX : UINT32_MAX) >> type->is_signed;
    bool is_below_zero = is_negative && type->is_signed;
    most += is_below_zero;
    if (!overflows && (is_negative ? 0 - written : written) <= most)
        return written;
    complain(in, TOO_LARGE, nullptr);
    return is_below_zero ? 0 - most : most;
}

static const char *read_integer(reading *in, const legacy_type *type, const char *text)
{
    if (!in->is_python && (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0))
        return complain(in, "the engine reads True and False alike as 0 on an integer", "0");
    if (strcmp(text, "True") == 0 || strcmp(text, "False") == 0)
        return text[0] == 'T' ? "1" : "0";
    char *end;
    bool is_negative = text[0] == '-';
    errno = 0;
    uint64_t written = strtoull(text, &end, in->is_python ? 0 : 10);
    bool overflows = errno == ERANGE;
    if (in->dialect == LEGACY_KBENGINE && !in->is_python)
        written = saturate(in, type, written, is_negative, overflows);
    uint64_t mask = UINT64_MAX >> (64 - type->count), bits = written & mask;
    bool reads_negative = type->is_signed && bits > mask >> 1;
    if (reads_negative)
        bits |= ~mask;
    if (overflows || bits != written || (written && is_negative != reads_negative))
        complain(in, "the default does not fit its type, and wraps as in the engine", nullptr);
    if (end[0] == '.')
        end += 1 + strspn(end + 1, "0");
    if (*end)
        complain(in, "the engine reads only the leading decimal digits of an integer", nullptr);
    return arena_format(in->memory, "%s%llu", reads_negative ? "-" : "",
                        (unsigned long long)(reads_negative ? 0 - bits : bits));
}

/* The number that `*text` starts with, moving past it; NULL if there is none that fits. */
static const char *take_float(reading *in, const char **text, bool is_f32)
{
    const char *digits = arena_copy(in->memory, *text, strspn(*text, "+-.0123456789eE"));
    char *end;
    double value = is_f32 ? strtof(digits, &end) : strtod(digits, &end);
    if (isinf(value) && in->dialect == LEGACY_KBENGINE && !in->is_python) {
        complain(in, TOO_LARGE, nullptr);
        value = copysign(is_f32 ? FLT_MAX : DBL_MAX, value);
    }
    if (end == digits || !isfinite(value))
        return nullptr;
    *text += end - digits;
    return text_of_float(in->memory, value == 0 ? 0 : value, is_f32);
}

static const char *read_float(reading *in, const legacy_type *type, const char *text)
{
    const char *value = take_float(in, &text, type->count == 32);
    if (!value)
        return mismatch(in, type);
    if (*text && strcmp(text, "f") != 0)
        complain(in, "the engine reads only the leading number of a float", nullptr);
    return value;
}

/* KBEngine parts the numbers with commas, and BigWorld with spaces. */
static const char *parse_vector(reading *in, uint32_t lanes, const char *text)
{
    bool has_commas = in->dialect == LEGACY_KBENGINE;
    buffer value = {.memory = in->memory};
    text += has_commas && *text == '(';
    for (uint32_t i = 0; i < lanes; i++) {
        text += strspn(text, SPACES);
        if (i && has_commas && *text++ != ',')
            return nullptr;
        text += strspn(text, SPACES);
        const char *lane = take_float(in, &text, true);
        if (!lane)
            return nullptr;
        buffer_format(&value, "%s%s", i ? ", " : "(", lane);
    }
    buffer_add_char(&value, ')');
    return text[strspn(text, SPACES ")")] ? nullptr : buffer_text(&value);
}

static const char *read_vector(reading *in, const legacy_type *type, const xml_node *node)
{
    buffer joined = {.memory = in->memory};
    for (size_t i = 0; in->is_python && i < node->children.count; i++)
        buffer_format(&joined, "%s%s", i ? "," : "", node->children.items[i]->text);
    const char *value = parse_vector(in, type->count, joined.size ? joined.bytes : node->text);
    if (value)
        return value;
    return complain(in,
                    in->dialect == LEGACY_KBENGINE
                        ? "KBEngine reads a vector as zeros unless commas part all its numbers"
                        : "BigWorld reads a vector as zeros unless spaces part all its numbers",
                    type->zero);
}

static const char *quote(arena *memory, const char *text)
{
    static const char escaped[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    buffer value = {.memory = memory};
    bool is_binary = !utf8_is_valid(text, strlen(text));
    buffer_add_char(&value, '"');
    for (; *text; text++) {
        const char *special = strchr(escaped, *text);
        if (special)
            buffer_format(&value, "\\%c", letters[special - escaped]);
        else if ((unsigned char)*text < ' ' || *text == 0x7f || (is_binary && *text & 0x80))
            buffer_format(&value, "\\x%02x", (unsigned char)*text);
        else
            buffer_add_char(&value, *text);
    }
    buffer_add_char(&value, '"');
    return buffer_text(&value);
}

static const char *read_text(reading *in, const legacy_type *type, const char *text)
{
    if (in->is_python) {
        bool fits = type->kind == LEGACY_BLOB || utf8_is_valid(text, strlen(text));
        return text[0] == '"' && fits ? quote(in->memory, text + 1) : mismatch(in, type);
    }
    if (type->kind == LEGACY_BLOB && in->dialect == LEGACY_BIGWORLD)
        return complain(in, "the default of a BLOB is not carried over", type->zero);
    size_t size = strlen(text);
    if (size > 1 && strchr("\"'", text[0]) && text[size - 1] == text[0])
        complain(in, "the engine keeps the quotes as part of the text", nullptr);
    if (strcmp(text, "None") == 0)
        complain(in, "the engine reads None on text as those four letters", nullptr);
    return quote(in->memory, text);
}

const char *legacy_repeat(legacy_tree *tree, const char *item, size_t count, span where)
{
    size_t size = strlen(item), step = size + strlen(", ");
    if (!report_count(&tree->log, TOTAL_DEFAULT_BYTES, (uint64_t)count * step, where))
        return "[]";
    char *value = arena_text(tree->memory, count * step);
    value[0] = '[';
    for (char *at = value + 1; count--; at += step) {
        memcpy(at, item, size + 1);
        at[size] = count ? ',' : ']';
        at[size + 1] = count ? ' ' : '\0';
    }
    return value;
}

/* False, and the value is to be left unfinished, once defaults have passed their limit. */
static bool has_room(const reading *in, const char *name, const char *value)
{
    return report_count(in->log, TOTAL_DEFAULT_BYTES, strlen(name) + strlen(value), in->where);
}

static const char *read_items(reading *in, const legacy_type *type, const xml_node *node)
{
    size_t written = node->children.count, count = written;
    if (type->kind == LEGACY_ARRAY || (type->count && count > type->count))
        count = type->count;
    if (count != written)
        complain(in, "the default does not have <size> items, and is cut or filled up", nullptr);
    buffer value = {.memory = in->memory};
    buffer_add_char(&value, '[');
    for (size_t i = 0; i < count; i++) {
        const char *comma = i ? ", " : "";
        const char *item = i < written ? read_value(in, type->item, node->children.items[i])
                                       : initial_of(type->item);
        if (!has_room(in, comma, item))
            break;
        buffer_add(&value, comma);
        buffer_add(&value, item);
    }
    buffer_add_char(&value, ']');
    return buffer_text(&value);
}

static const char *read_fields(reading *in, const legacy_type *type, const xml_node *node)
{
    const legacy_declaration *record = type->record;
    map given = {.memory = in->memory};
    for (size_t i = 0; i < node->children.count; i++) {
        const xml_node *child = node->children.items[i];
        if (!map_get(&record->by_key, child->name) || map_add(&given, child->name, child))
            complain(in, "the default has an unknown or repeated field, which is left out",
                     nullptr);
    }
    buffer fields = {.memory = in->memory};
    for (size_t i = 0; given.count && i < record->fields.count; i++) {
        const legacy_member *field = record->fields.items[i];
        const xml_node *child = map_get(&given, field->key);
        const char *value = child ? read_value(in, field->type, child) : field->value;
        if (!has_room(in, field->name, value))
            break;
        if (strcmp(value, field->value) != 0)
            buffer_format(&fields, "%s%s=%s", fields.size ? ", " : "", field->name, value);
    }
    return arena_format(in->memory, "%s(%s)", record->name, buffer_text(&fields));
}

static const char *read_container(reading *in, const legacy_type *type, const xml_node *node)
{
    bool is_struct = type->kind == LEGACY_STRUCT;
    if (!in->is_python && *node->text && !node->children.count) {
        if (strcmp(node->text, is_struct ? "{}" : "[]") == 0)
            return initial_of(type);
        if (in->dialect == LEGACY_BIGWORLD)
            return complain(in, "BigWorld reads an array's or dict's default from elements alone",
                            initial_of(type));
        node = literal_parse(in->log, node);
        if (!node)
            return complain(in, "the default is not a plain Python literal, and is left out",
                            initial_of(type));
        in->is_python = true;
    } else if (!in->is_python && in->dialect == LEGACY_KBENGINE) {
        return complain(in, "KBEngine does not read a default made of elements", initial_of(type));
    }
    if (in->is_python && strcmp(node->text, is_struct ? "{" : "[") != 0)
        return mismatch(in, type);
    return is_struct ? read_fields(in, type, node) : read_items(in, type, node);
}

static const char *read_value(reading *in, const legacy_type *type, const xml_node *node)
{
    const char *text = node->text;
    bool is_none = strcmp(text, "None") == 0;
    if (!*text && !node->children.count)
        return type->kind == LEGACY_TEXT ? type->zero : initial_of(type);
    switch (type->kind) {
    case LEGACY_INTEGER:
        return *text ? read_integer(in, type, text) : mismatch(in, type);
    case LEGACY_FLOAT:
        return read_float(in, type, text);
    case LEGACY_VECTOR:
        return read_vector(in, type, node);
    case LEGACY_TEXT:
    case LEGACY_BLOB:
        return *text ? read_text(in, type, text) : mismatch(in, type);
    case LEGACY_OPAQUE:
        return is_none ? type->zero
                       : complain(in, "a Python default becomes empty bytes", type->zero);
    case LEGACY_REF:
        return is_none ? type->zero : mismatch(in, type);
    case LEGACY_OPTIONAL:
        return is_none ? type->zero : read_value(in, type->item, node);
    default:
        return read_container(in, type, node);
    }
}

/* What a Python literal has between quotes. */
static const char *quoted_text(arena *memory, const char *literal)
{
    buffer text = {.memory = memory};
    for (char open = 0; *literal; literal++) {
        if (open ? *literal == open : strchr("\"'", *literal) != nullptr)
            open = (char)(open ? 0 : *literal);
        else if (open)
            buffer_add_char(&text, *literal);
        literal += *literal == '\\' && literal[1];
    }
    return buffer_text(&text);
}

static const char *read_condensed(reading *in, const legacy_type *type, xml_node node)
{
    if (type->kind == LEGACY_TEXT || type->kind == LEGACY_BLOB ||
        strcmp(quoted_text(in->memory, node.text), quoted_text(in->memory, node.condensed)) != 0)
        complain(in, "KBEngine reads each run of white space in text as one space", nullptr);
    node.text = node.condensed;
    return read_value(in, type, &node);
}

const char *legacy_read_default(legacy_tree *tree, const legacy_type *type, xml_node *node,
                                text_list *comments)
{
    if (!node)
        return initial_of(type);
    reading in = {.memory = tree->memory, .log = &tree->log, .dialect = tree->dialect};
    in.where = node->where;
    bool is_condensed = node->condensed && tree->dialect == LEGACY_KBENGINE;
    const char *value =
        is_condensed ? read_condensed(&in, type, *node) : read_value(&in, type, node);
    xml_skip(node);
    if (in.complaint)
        report_warning(&tree->log, node->text_where, "%s", in.complaint);
    if (in.complaint && comments && *node->text && !tree->log.has_errors)
        VEC_PUSH(tree->memory, *comments,
                 arena_format(tree->memory, "Default in the XML: %s", node->text));
    return value;
}

bool legacy_read_bool(legacy_tree *tree, xml_node *node, bool if_absent)
{
    const char *text = xml_text(node);
    if (!*text)
        return if_absent;
    bool is_true = strcasecmp(text, "true") == 0;
    if (is_true || strcasecmp(text, "false") == 0)
        return is_true;
    report_warning(&tree->log, node->text_where, "<%s> is neither true nor false, and reads as %s",
                   node->name, if_absent ? "true" : "false");
    return if_absent;
}
