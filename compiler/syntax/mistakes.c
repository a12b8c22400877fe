/* Words for syntax errors: what was expected, what was found, and the likely cause. */
#include "support/text.h"
#include "syntax/reader.h"

#include <string.h>
#include <strings.h>

/* The right spelling of each comes before those that other languages use. */
static const struct {
    const char *text;
    int kind;
} keywords[] = {
    {"@import", TOKEN_IMPORT},  {"@const", TOKEN_CONST},   {"@alias", TOKEN_ALIAS},
    {"@enum", TOKEN_ENUM},      {"@struct", TOKEN_STRUCT}, {"@variant", TOKEN_VARIANT},
    {"@levels", TOKEN_LEVELS},  {"@entity", TOKEN_ENTITY}, {"@component", TOKEN_COMPONENT},
    {"@method", TOKEN_METHOD},  {"@prefab", TOKEN_ENTITY}, {"@include", TOKEN_IMPORT},
    {"@constant", TOKEN_CONST}, {"@type", TOKEN_ALIAS},    {"@union", TOKEN_VARIANT},
};

static const char *describe(const reader *in, token found)
{
    if (found.kind == TOKEN_END && in->unit == UNIT_CELL)
        return "the end of the cell";
    if (found.kind == TOKEN_END || found.kind == TOKEN_NEWLINE || found.kind == TOKEN_STRING)
        return token_kind_name(found.kind);
    return arena_format(in->tree.memory, "'%.40s'", span_text(in->tree.memory, found.where));
}

static bool accepts(const reader *in, int kind)
{
    return grammar_accepts(in->engine, kind);
}

static int innermost(const reader *in)
{
    return in->depth ? in->brackets[in->depth - 1].kind : TOKEN_END;
}

/* What may start at this point, where that is more than punctuation. */
static const char *expected_phrase(const reader *in)
{
    int previous = in->previous.kind;
    if (accepts(in, TOKEN_OPEN_SQUARE))
        return "a value";
    if (accepts(in, TOKEN_STRING))
        return "a file name in quotes";
    if (previous == TOKEN_MINUS)
        return "a number";
    if (accepts(in, TOKEN_INTEGER))
        return "a type or a size";
    if (accepts(in, TOKEN_NAME))
        return previous == TOKEN_COLON || previous == TOKEN_EQUALS ? "a type" : "a name";
    return nullptr;
}

/* Leaves out what is legal but rarely meant after a name: '.', '(' and '<'. */
static const char *expectation(const reader *in)
{
    static const int marks[] = {TOKEN_COLON,       TOKEN_EQUALS,      TOKEN_ATTRIBUTE,
                                TOKEN_COMMA,       TOKEN_CLOSE_PAREN, TOKEN_CLOSE_SQUARE,
                                TOKEN_CLOSE_BRACE, TOKEN_CLOSE_ANGLE};
    const char *choices[COUNT_OF(marks) + 3] = {expected_phrase(in)};
    size_t count = choices[0] != nullptr;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (accepts(in, marks[i]))
            choices[count++] = token_kind_name(marks[i]);
    if (accepts(in, TOKEN_END) && in->unit == UNIT_MEMBER)
        choices[count++] = "','";
    if (accepts(in, TOKEN_END) && in->unit == UNIT_CELL)
        choices[count++] = "the end of the cell";
    else if (accepts(in, TOKEN_END))
        choices[count++] = in->unit == UNIT_HEAD ? "'{'" : "a line break";
    if (!count)
        return "'('";
    buffer text = {.memory = in->tree.memory};
    for (size_t i = 0; i < count; i++)
        buffer_format(&text, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", choices[i]);
    return text.bytes;
}

static const char *head_advice(const reader *in)
{
    bool has_parents = in->first.kind == TOKEN_COMPONENT || in->first.kind == TOKEN_ENTITY;
    int kind = in->next.kind;
    if (in->unit == UNIT_LINE && kind == TOKEN_ATTRIBUTE)
        return "imports, constants and aliases take no attributes";
    if (in->first.kind == TOKEN_CONST && kind == TOKEN_COLON && !in->depth)
        return "a constant has no type of its own: write @const NAME = value";
    if (in->unit == UNIT_LINE)
        return nullptr;
    if (has_parents && kind == TOKEN_COMMA && in->depth && accepts(in, TOKEN_CLOSE_PAREN) &&
        !accepts(in, TOKEN_COMMA))
        return "there is at most one parent; an entity can list several components in its body";
    if (has_parents && !in->depth && (kind == TOKEN_COLON || kind == TOKEN_NAME) &&
        !in->starts_line)
        return "a parent goes in parentheses, as in Child(Parent), and an attribute starts with "
               "'@'";
    if (in->starts_line && kind == TOKEN_NAME && !in->depth)
        return "the members go between '{' and '}'";
    if (kind == TOKEN_OPEN_PAREN && !has_parents && in->previous.kind == TOKEN_NAME)
        return in->first.kind == TOKEN_ENUM ? "an enum's integer type follows a colon: Name: u8"
                                            : "only components and entities have a parent";
    return nullptr;
}

static const char *value_advice(const reader *in)
{
    int kind = in->next.kind;
    if (kind == TOKEN_COLON && innermost(in) == TOKEN_OPEN_PAREN && accepts(in, TOKEN_EQUALS))
        return "a named argument is written name=value";
    if (kind == TOKEN_EQUALS && innermost(in) == TOKEN_OPEN_BRACE)
        return "a map's entry is written key: value";
    if (in->depth && in->starts_line && accepts(in, TOKEN_COMMA))
        return "inside brackets, a line break does not stand for a comma";
    if (in->unit == UNIT_CELL && kind == TOKEN_COMMA && !in->depth)
        return "a vector is written (1, 2, 3), and a list [a, b]";
    if (in->unit == UNIT_CELL && kind == TOKEN_EQUALS && in->previous.kind == TOKEN_END)
        return "this is a formula; save the sheet with the values of its formulas";
    return nullptr;
}

static const char *member_advice(const reader *in)
{
    int kind = in->next.kind, previous = in->previous.kind;
    bool after_first = in->previous.where.start == in->first.where.start;
    bool in_parameters = in->tree.member->is_method && in->depth == 1;
    if (!in->depth && in->starts_line)
        return "a member ends at a line break, so what it lacks must be on the same line";
    if (after_first && previous == TOKEN_NAME && kind != TOKEN_MINUS)
        return "a field is written 'name: type', and a value 'name = value'";
    if (after_first && kind == TOKEN_MINUS)
        return "a name holds only letters, digits and '_'";
    if (in_parameters && kind == TOKEN_EQUALS)
        return "a method's arguments have no defaults";
    if (in_parameters && accepts(in, TOKEN_COLON))
        return "an argument is written 'name: type'";
    if (in->tree.member->is_method && !in->depth && previous == TOKEN_CLOSE_PAREN &&
        (kind == TOKEN_MINUS || kind == TOKEN_COLON))
        return "a reply is written '-> type'";
    if (!in->depth && kind == TOKEN_EQUALS && accepts(in, TOKEN_ATTRIBUTE))
        return "the order is 'name: type = default @attribute'";
    if (kind == TOKEN_OPEN_SQUARE && accepts(in, TOKEN_OPEN_ANGLE))
        return "parameters go in angle brackets: list<T>, array<T, N>, str<N>";
    if (!in->depth && kind == TOKEN_NAME && accepts(in, TOKEN_ATTRIBUTE))
        return "an attribute starts with '@', and members on one line are separated by commas";
    return value_advice(in);
}

void reader_warn_of_thousands(const reader *in)
{
    const char *digits = span_text(in->tree.memory, in->next.where);
    if (strlen(digits) == 3 && digits[0] == '0' && strspn(digits, "0123456789") == 3)
        diag_help(diag_report(in->tree.errors, DIAG_WARNING,
                              span_join(in->before_previous.where, in->next.where),
                              "this is read as two numbers"),
                  "a number has no comma in it; if two are meant, put a space after the comma");
}

/* A habit's advice replaces any other. False if there is none. */
static bool advise_on_habit(const reader *in, diagnostic *entry)
{
    const char *advice = entry ? reader_habit_advice(in) : nullptr;
    if (advice) {
        entry->remarks.count = 0;
        diag_help(entry, "%s", advice);
    }
    return advice != nullptr;
}

void reader_explain(reader *in)
{
    token found = in->next;
    if (found.kind == TOKEN_INVALID || found.fault == FAULT_SEMICOLON) {
        advise_on_habit(in, token_report(found, in->tree.errors));
        return;
    }
    const token *open = reader_unclosed_bracket(in);
    if (open) {
        diag_help(diag_error(in->tree.errors, open->where, "this %s is never closed",
                             token_kind_name(open->kind)),
                  "add the missing %s", token_kind_name(open->kind + 1));
        return;
    }
    /* What is missing at the end of a line is shown there, not on the line that follows. */
    bool is_cut_short = in->starts_line || found.kind == TOKEN_END;
    span end = {found.where.file, in->previous.where.end, in->previous.where.end};
    if (in->starts_line && in->unit == UNIT_MEMBER && !in->depth)
        found = (token){.kind = TOKEN_NEWLINE};
    diagnostic *entry = diag_error(in->tree.errors, is_cut_short ? end : found.where,
                                   "expected %s, found %s", expectation(in), describe(in, found));
    if (advise_on_habit(in, entry))
        return;
    const char *advice = in->unit == UNIT_MEMBER ? member_advice(in)
                         : in->unit == UNIT_CELL ? value_advice(in)
                                                 : head_advice(in);
    if (advice)
        diag_help(entry, "%s", advice);
    if (in->depth && !advice &&
        (is_cut_short || (is_bracket(found.kind) && !is_opener(found.kind))) &&
        accepts(in, innermost(in) + 1))
        diag_note(entry, in->brackets[in->depth - 1].where, "this %s is still open",
                  token_kind_name(innermost(in)));
}

void reader_explain_member(reader *in)
{
    token found = in->next;
    if (found.kind == TOKEN_INVALID) {
        token_report(found, in->tree.errors);
    } else if (found.kind == TOKEN_ATTRIBUTE) {
        diag_help(diag_error(in->tree.errors, found.where, "%s is not attached to a member",
                             describe(in, found)),
                  "an attribute goes after its member, on the same line and before the comma");
    } else {
        diagnostic *entry = diag_error(in->tree.errors, found.where,
                                       "expected a member or '}', found %s", describe(in, found));
        if (in->previous.kind == TOKEN_COMMA && !in->starts_line &&
            (found.kind == TOKEN_INTEGER || found.kind == TOKEN_FLOAT))
            diag_help(entry, "a comma ends a member; write a fraction as 1.5, and a vector as "
                             "(1, 2, 3)");
        advise_on_habit(in, entry);
    }
}

void reader_explain_declaration(reader *in)
{
    token found = in->next;
    if (found.kind == TOKEN_INVALID) {
        token_report(found, in->tree.errors);
        return;
    }
    diagnostic *entry = diag_error(in->tree.errors, found.where, "expected a declaration, found %s",
                                   describe(in, found));
    if (found.kind == TOKEN_METHOD)
        diag_help(entry, "a method belongs inside a component or an entity");
    else if (found.kind == TOKEN_CLOSE_BRACE)
        diag_help(entry, "there is no '{' left to close");
    else
        diag_help(entry,
                  "a declaration starts with @import, @const, @alias, @enum, @struct, "
                  "@variant, @levels, @component or @entity%s",
                  found.kind == TOKEN_ATTRIBUTE ? ", and its attributes follow its name" : "");
}

static const char *keyword_of(int kind)
{
    size_t i = 0;
    while (keywords[i].kind != kind)
        i++;
    return keywords[i].text;
}

static int guess_keyword(const char *typed, int first_kind, int last_kind)
{
    suggestion guess = {.typed = typed};
    int kind = TOKEN_END;
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (keywords[i].kind < first_kind || keywords[i].kind > last_kind)
            continue;
        if (strcasecmp(typed, keywords[i].text) == 0)
            return keywords[i].kind;
        suggestion_offer(&guess, keywords[i].text);
        kind = guess.best == keywords[i].text ? keywords[i].kind : kind;
    }
    return guess.distance <= 2 ? kind : TOKEN_END;
}

void reader_repair_keyword(reader *in, int first_kind, int last_kind)
{
    bool is_bare = in->next.kind == TOKEN_NAME, starts_line;
    if (!is_bare && in->next.kind != TOKEN_ATTRIBUTE)
        return;
    token after = reader_peek(in, in->next.where.end, &starts_line);
    if (starts_line || (after.kind != TOKEN_NAME && after.kind != TOKEN_STRING))
        return;
    /* Among members a bare word may be anything, so it takes a "(" too to make it a method. */
    if (first_kind == TOKEN_METHOD &&
        reader_peek(in, after.where.end, &starts_line).kind != TOKEN_OPEN_PAREN)
        return;
    const char *typed = span_text(in->tree.memory, in->next.where);
    int kind = guess_keyword(is_bare ? arena_format(in->tree.memory, "@%s", typed) : typed,
                             first_kind, last_kind);
    if (kind == TOKEN_END)
        return;
    diag_suggest(diag_error(in->tree.errors, in->next.where, "unknown keyword '%s'", typed),
                 keyword_of(kind));
    in->first.kind = in->next.kind = kind;
    in->next.fault = FAULT_NONE;
}
