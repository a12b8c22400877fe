/* Parses Python literals. Nothing is evaluated, and nesting is bounded as it is in XML. */
#include "legacy/literal.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct parser {
    arena *memory;
    const char *at;
    report *log;
    span where;
} parser;

static xml_node *parse_value(parser *in, unsigned depth);

static bool accept(parser *in, char c)
{
    in->at += strspn(in->at, " \t\r\n");
    bool is_there = *in->at == c;
    in->at += is_there && c;
    return is_there;
}

static bool parse_escape(parser *in, bool is_bytes, buffer *text)
{
    static const char letters[] = "ntr\\'\"", meanings[] = "\n\t\r\\'\"";
    const char *known = *in->at ? strchr(letters, *in->at) : nullptr;
    if (known) {
        buffer_add_char(text, meanings[known - letters]);
        in->at++;
        return true;
    }
    size_t digits = *in->at == 'x' ? 2 : *in->at == 'u' && !is_bytes ? 4 : 0;
    if (!digits || strspn(in->at + 1, "0123456789abcdefABCDEF") < digits)
        return false;
    unsigned long code = strtoul(arena_copy(in->memory, in->at + 1, digits), nullptr, 16);
    in->at += digits + 1;
    if (is_bytes)
        buffer_add_char(text, (char)code);
    else
        utf8_encode(text, (uint32_t)code);
    return code != 0 && code >> 11 != 0x1b;
}

static const char *parse_string(parser *in, bool is_bytes)
{
    buffer text = {.memory = in->memory};
    buffer_add_char(&text, '"');
    for (char quote = *in->at++, c; (c = *in->at++) != quote;) {
        if (!c || (c == '\\' && !parse_escape(in, is_bytes, &text)))
            return nullptr;
        if (c != '\\')
            buffer_add_char(&text, c);
    }
    return buffer_text(&text);
}

static bool parse_items(parser *in, xml_node *node, char close, unsigned depth)
{
    node->text = close == '}' ? "{" : "[";
    while (!accept(in, close)) {
        xml_node *item = parse_value(in, depth + 1);
        if (item && close == '}') {
            const char *key = item->text;
            item = key[0] == '"' && accept(in, ':') ? parse_value(in, depth + 1) : nullptr;
            if (item)
                item->name = key + 1;
        }
        if (!item)
            return false;
        VEC_PUSH(in->memory, node->children, item);
        if (!accept(in, ','))
            return accept(in, close);
    }
    return true;
}

static xml_node *parse_value(parser *in, unsigned depth)
{
    static const char *const brackets[] = {"[]", "()", "{}"};
    if (!report_count(in->log, TOTAL_ELEMENTS, 1, in->where))
        return nullptr;
    xml_node *node = ARENA_NEW(in->memory, xml_node);
    node->name = "";
    for (size_t i = 0; i < COUNT_OF(brackets); i++)
        if (accept(in, brackets[i][0]))
            return depth < XML_MAX_DEPTH && parse_items(in, node, brackets[i][1], depth) ? node
                                                                                         : nullptr;
    bool has_prefix = (in->at[0] == 'u' || in->at[0] == 'b');
    if (in->at[has_prefix] == '"' || in->at[has_prefix] == '\'') {
        bool is_bytes = in->at[0] == 'b';
        in->at += has_prefix;
        node->text = parse_string(in, is_bytes);
        return node->text ? node : nullptr;
    }
    size_t size = strcspn(in->at, " \t\r\n,:()[]{}\"'");
    node->text = arena_copy(in->memory, in->at, size);
    in->at += size;
    return size ? node : nullptr;
}

xml_node *literal_parse(report *log, const xml_node *element)
{
    parser in = {log->memory, element->text, log, element->where};
    xml_node *value = parse_value(&in, 0);
    return value && accept(&in, '\0') ? value : nullptr;
}
