/* Writes a file's tokens again, in order, and decides only what lies between them. The tree says
 * where each declaration and member starts and ends. */
#include "format/format.h"

#include "syntax/reader.h"

#include <string.h>

#define INDENT_WIDTH 2

typedef struct printer {
    const source *file;
    buffer *out;
    const char *line_end;
    uint32_t at;     /* the end of the last token that was written or passed */
    int previous;    /* the kind of the last one written, comments apart */
    unsigned indent; /* of the next line */
    unsigned breaks; /* owed before the next text: one ends the line, and two leave a blank one */
    bool at_top;     /* of the file, a body or brackets, where no blank line goes */

    unsigned depth;                          /* of brackets */
    bool is_broken[READER_MAX_BRACKETS + 1]; /* by depth: a line has ended there, so it indents */
} printer;

static bool is_comment(int kind)
{
    return kind == TOKEN_COMMENT || kind == TOKEN_DOC;
}

static bool is_closer(int kind)
{
    return is_bracket(kind) && !is_opener(kind);
}

static token next_code(const printer *p, uint32_t offset)
{
    token next = lexer_scan(p->file, offset);
    while (next.kind == TOKEN_NEWLINE || is_comment(next.kind))
        next = lexer_scan(p->file, next.where.end);
    return next;
}

static bool holds_line_break(const printer *p, uint32_t start, uint32_t end)
{
    const char *text = p->file->text + start;
    return memchr(text, '\n', end - start) || memchr(text, '\r', end - start);
}

/* ---- Text ---- */

/* Pays the line breaks that are owed, or else the space if one is wanted. */
static void begin_text(printer *p, bool wants_space)
{
    if (p->out->size && p->breaks) {
        buffer_add(p->out, p->line_end);
        buffer_add(p->out, p->breaks > 1 && !p->at_top ? p->line_end : "");
        buffer_repeat(p->out, ' ', (size_t)p->indent * INDENT_WIDTH);
    } else if (p->out->size && wants_space) {
        buffer_add_char(p->out, ' ');
    }
    p->at_top = p->at_top && p->out->size && !p->breaks;
    p->breaks = 0;
}

static void put_span(printer *p, span where)
{
    buffer_add_bytes(p->out, p->file->text + where.start, where.end - where.start);
}

static void put_string(printer *p, span where)
{
    const char *text = p->file->text;
    buffer_add_char(p->out, '"');
    for (uint32_t at = where.start + 1; at < where.end - 1; at++) {
        bool is_escaped = text[at] == '\\';
        at += is_escaped;
        if (text[at] == '"' || (is_escaped && text[at] != '\''))
            buffer_add_char(p->out, '\\');
        buffer_add_char(p->out, text[at]);
    }
    buffer_add_char(p->out, '"');
}

static void put_code(printer *p, token code, bool wants_space)
{
    begin_text(p, wants_space);
    if (code.kind == TOKEN_STRING)
        put_string(p, code.where);
    else
        put_span(p, code.where);
    p->at_top = is_opener(code.kind);
    p->previous = code.kind;
    p->at = code.where.end;
}

/* Writes the comments up to `end`, each on a line of its own or at the end of one, as it was.
 * Leaves the line breaks after the last one owed, and passes commas. True if there was any. */
static bool put_comments(printer *p, uint32_t end)
{
    bool has_comment = false;
    for (token next; (next = lexer_scan(p->file, p->at)).where.start < end;) {
        p->at = next.where.end;
        p->breaks += next.kind == TOKEN_NEWLINE;
        if (next.kind == TOKEN_COMMA)
            p->breaks = p->breaks > 0;
        if (!is_comment(next.kind))
            continue;
        has_comment = true;
        begin_text(p, true);
        put_span(p, format_trim_comment(next.where));
    }
    return has_comment;
}

/* ---- Units: a member, or a declaration up to its body ---- */

static bool is_spaced(const printer *p, int kind)
{
    int before = p->previous;
    if (is_opener(before) || before == TOKEN_DOT || before == TOKEN_MINUS)
        return false;
    if (before == TOKEN_EQUALS || kind == TOKEN_EQUALS)
        return p->depth == 0;
    if (kind == TOKEN_OPEN_PAREN)
        return before == TOKEN_COMMA || before == TOKEN_COLON;
    return !is_closer(kind) && kind != TOKEN_COMMA && kind != TOKEN_COLON && kind != TOKEN_DOT &&
           kind != TOKEN_OPEN_ANGLE;
}

/* Inside brackets, the author's line breaks stay. Elsewhere only a comment ends a line. */
static void put_gap(printer *p, token next, bool keeps_breaks)
{
    bool indents = !p->is_broken[p->depth];
    p->indent += indents;
    bool has_comment = put_comments(p, next.where.start);
    if (!has_comment && (!keeps_breaks || !p->depth || next.kind == TOKEN_COMMA))
        p->breaks = 0;
    if (p->breaks)
        p->is_broken[p->depth] = true;
    else
        p->indent -= indents;
}

/* Brackets that close on a line of their own have a last comma, and others have none. */
static void put_closer(printer *p, token closer, bool keeps_breaks)
{
    bool is_empty = is_opener(p->previous);
    if (keeps_breaks && !is_empty && holds_line_break(p, p->at, closer.where.start))
        buffer_add_char(p->out, ',');
    put_gap(p, closer, keeps_breaks && !is_empty);
    p->indent -= p->is_broken[p->depth];
    p->is_broken[p->depth--] = false;
    p->at_top = true;
    put_code(p, closer, false);
}

static void put_unit(printer *p, span unit, bool keeps_breaks)
{
    unsigned indent = p->indent;
    put_code(p, lexer_scan(p->file, unit.start), true);
    for (token next; (next = next_code(p, p->at)).where.start < unit.end;) {
        if (next.kind == TOKEN_COMMA && is_closer(next_code(p, next.where.end).kind))
            next = next_code(p, next.where.end);
        if (is_closer(next.kind)) {
            put_closer(p, next, keeps_breaks);
            continue;
        }
        put_gap(p, next, keeps_breaks);
        put_code(p, next, is_spaced(p, next.kind));
        p->depth += is_opener(next.kind);
    }
    p->is_broken[0] = false;
    p->indent = indent;
}

/* ---- Declarations ---- */

static void start_line(printer *p, uint32_t offset)
{
    put_comments(p, offset);
    p->breaks += !p->breaks;
}

static void put_body(printer *p, const syntax_declaration *declaration)
{
    token closer = lexer_scan(p->file, declaration->where.end - 1);
    bool is_one_line = !holds_line_break(p, p->at, closer.where.start);
    p->indent++;
    for (const syntax_member *member = declaration->members.first; member; member = member->next) {
        if (!is_one_line)
            start_line(p, member->where.start);
        put_unit(p, member->where, true);
        if (!is_one_line || member->next)
            buffer_add_char(p->out, ',');
    }
    bool has_comment = put_comments(p, closer.where.start), is_empty = !declaration->members.count;
    p->indent--;
    p->breaks = has_comment || (!is_one_line && !is_empty);
    put_code(p, closer, !is_empty);
}

/* The first brace outside brackets: an attribute's argument may hold a map. */
static token find_body(const printer *p, const syntax_declaration *declaration)
{
    const syntax_attribute *last = declaration->attributes.last;
    token next = next_code(p, last ? last->where.end : declaration->where.start);
    while (next.kind != TOKEN_OPEN_BRACE && next.kind != TOKEN_END)
        next = next_code(p, next.where.end);
    return next;
}

static void put_declaration(printer *p, const syntax_declaration *declaration)
{
    start_line(p, declaration->where.start);
    if (declaration->kind <= SYNTAX_ALIAS) {
        put_unit(p, declaration->where, true);
        return;
    }
    token opener = find_body(p, declaration);
    put_unit(p, (span){p->file, declaration->where.start, opener.where.start}, false);
    p->breaks = put_comments(p, opener.where.start);
    put_code(p, opener, true);
    put_body(p, declaration);
}

static const char *line_end_of(const source *file)
{
    const char *end = file->text + source_line(file, 1).end;
    return end[0] != '\r' ? "\n" : end[1] == '\n' ? "\r\n" : "\r";
}

void format_lay_out(const syntax_file *tree, buffer *result)
{
    printer p = {.file = tree->source, .out = result, .line_end = line_end_of(tree->source)};
    for (const syntax_declaration *each = tree->declarations.first; each; each = each->next)
        put_declaration(&p, each);
    put_comments(&p, p.file->size);
    if (result->size)
        buffer_add(result, p.line_end);
}
