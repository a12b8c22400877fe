/* What tokens mean to a reader: their names, their faults, and the text inside strings. */
#include "syntax/lexer.h"

#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int kind;
    uint32_t lookalikes[5];
} kinds[] = {
    {"'('", TOKEN_OPEN_PAREN, {0xff08}},
    {"')'", TOKEN_CLOSE_PAREN, {0xff09}},
    {"'['", TOKEN_OPEN_SQUARE, {0xff3b, 0x3010}},
    {"']'", TOKEN_CLOSE_SQUARE, {0xff3d, 0x3011}},
    {"'{'", TOKEN_OPEN_BRACE, {0xff5b}},
    {"'}'", TOKEN_CLOSE_BRACE, {0xff5d}},
    {"'<'", TOKEN_OPEN_ANGLE, {0xff1c, 0x300a, 0x3008}},
    {"'>'", TOKEN_CLOSE_ANGLE, {0xff1e, 0x300b, 0x3009}},
    {"','", TOKEN_COMMA, {0xff0c, 0x3001}},
    {"':'", TOKEN_COLON, {0xff1a}},
    {"'='", TOKEN_EQUALS, {0xff1d}},
    {"'.'", TOKEN_DOT, {0xff0e, 0x3002}},
    {"'-'", TOKEN_MINUS, {0xff0d, 0x2212, 0x2013, 0x2014, 0x2011}},
    {"'->'", TOKEN_ARROW, {0x2192}},
    {"a name", TOKEN_NAME, {}},
    {"an attribute", TOKEN_ATTRIBUTE, {}},
    {"a number", TOKEN_INTEGER, {}},
    {"text in quotes", TOKEN_STRING, {}},
    {"the end of the line", TOKEN_NEWLINE, {}},
    {"the end of the file", TOKEN_END, {}},
};

const char *token_kind_name(int kind)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].kind == kind)
            return kinds[i].name;
    return "something else";
}

int token_lookalike(uint32_t code)
{
    for (size_t i = 0; code && i < COUNT_OF(kinds); i++)
        for (size_t j = 0; j < COUNT_OF(kinds[i].lookalikes); j++)
            if (kinds[i].lookalikes[j] == code)
                return kinds[i].kind;
    return TOKEN_INVALID;
}

/* Narrows `where` to its first character, and returns that. */
static uint32_t first_character(span *where)
{
    uint32_t code;
    size_t size =
        ent_utf8_decode(where->file->text + where->start, where->end - where->start, &code);
    where->end = where->start + (uint32_t)size;
    return code;
}

static void report_encoding(span where, diagnostics *errors)
{
    diagnostic *entry = diag_error(errors, where, "this is not valid %s", where.file->encoding);
    diag_help(entry, "save the file as UTF-8");
}

static void report_lookalike(token wrong, diagnostics *errors)
{
    span where = wrong.where;
    uint32_t code = first_character(&where);
    const char *meant = code == 0xff03   ? "'#'"
                        : code == 0xff20 ? "'@'"
                                         : token_kind_name(wrong.kind);
    diagnostic *entry = diag_error(errors, where, "'%s' (U+%04X) is a %s character, not ASCII",
                                   span_text(errors->memory, where), code,
                                   code >= 0x3000 ? "full-width" : "typographic");
    diag_help(entry, "write %s", meant);
    if (entry)
        entry->fix = arena_copy(errors->memory, meant + 1, 1);
}

static void report_character(span where, diagnostics *errors)
{
    uint32_t code = first_character(&where);
    const char *text = span_text(errors->memory, where);
    if (code < ' ' || (code >= 0x7f && code < 0xa0))
        diag_error(errors, where, "unexpected control character U+%04X", code);
    else if (code >= 0x80)
        diag_error(errors, where, "unexpected character '%s' (U+%04X)", text, code);
    else if (strchr("+*/%|", *text))
        diag_help(diag_error(errors, where, "unexpected character '%s'", text),
                  "a schema has no arithmetic; write the number itself");
    else if (code == '?')
        diag_help(diag_error(errors, where, "unexpected character '?'"),
                  "a value that may be absent is written optional<T>");
    else
        diag_error(errors, where, "unexpected character '%s'", text);
}

static void report_number(span where, diagnostics *errors)
{
    const char *text = span_text(errors->memory, where);
    diagnostic *entry = diag_error(errors, where, "'%.40s' is neither a number nor a name", text);
    diag_help(entry, "numbers look like 12, 0xff or 1.5e3, with no suffix or separator; "
                     "a name cannot start with a digit");
}

static void report_fault(token wrong, diagnostics *errors)
{
    span where = wrong.where;
    switch (wrong.fault) {
    case FAULT_NONE:
        break;
    case FAULT_CHARACTER:
        report_character(where, errors);
        break;
    case FAULT_ENCODING:
        report_encoding(where, errors);
        break;
    case FAULT_LOOKALIKE:
        report_lookalike(wrong, errors);
        break;
    case FAULT_NUMBER:
        report_number(where, errors);
        break;
    case FAULT_CURLY_QUOTES:
        diag_help(diag_error(errors, where, "curly quotes cannot enclose text"),
                  "use straight quotes: \"text\" or 'text'");
        break;
    case FAULT_OPEN_STRING:
        diag_help(diag_error(errors, where, "this text has no closing quote"),
                  "end it with %c on the same line; a line break inside text is written \\n",
                  where.file->text[where.start]);
        break;
    case FAULT_FOREIGN_COMMENT:
        where.end = where.start + 2;
        diag_help(diag_error(errors, where, "'%.2s' does not start a comment",
                             where.file->text + where.start),
                  "a comment starts with '#' and runs to the end of the line");
        break;
    case FAULT_FOREIGN_NAME:
        diag_help(diag_error(errors, where, "the name '%s' is not ASCII",
                             span_text(errors->memory, where)),
                  "names become C names, so they use only A-Z, a-z, 0-9 and '_'; "
                  "comments and text may be in any script");
        break;
    case FAULT_LONG_NAME:
        diag_error(errors, where, "this name is longer than the limit of %d bytes",
                   SYNTAX_MAX_NAME_BYTES);
        break;
    case FAULT_SEMICOLON:
        diag_help(diag_error(errors, where, "unexpected ';'"),
                  "remove it: a member ends at a comma or a line break");
        break;
    case FAULT_LONE_AT:
        diag_error(errors, where, "expected a name right after '@'");
        break;
    }
}

diagnostic *token_report(token wrong, diagnostics *errors)
{
    size_t count = errors->kept.count;
    report_fault(wrong, errors);
    return errors->kept.count > count ? errors->kept.items[count] : nullptr;
}

/* Undoes \xNN or \u{N...}. Returns its size, or zero if it is malformed. */
static size_t undo_numeric_escape(const char *escape, buffer *text)
{
    static const char hex[] = "0123456789abcdefABCDEF";
    if (escape[1] == 'x' && isxdigit((unsigned char)escape[2]) &&
        isxdigit((unsigned char)escape[3])) {
        buffer_add_char(text, (char)strtoul((char[]){escape[2], escape[3], '\0'}, nullptr, 16));
        return 4;
    }
    size_t digits = escape[1] == 'u' && escape[2] == '{' ? strspn(escape + 3, hex) : 0;
    if (digits == 0 || digits > 6 || escape[3 + digits] != '}')
        return 0;
    unsigned long code = strtoul(escape + 3, nullptr, 16);
    if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return 0;
    utf8_encode(text, (uint32_t)code);
    return digits + 4;
}

static size_t undo_escape(span where, buffer *text, diagnostics *errors)
{
    static const char letters[] = "nrt0\\'\"", meanings[] = "\n\r\t\0\\'\"";
    const char *escape = where.file->text + where.start;
    const char *letter = escape[1] ? strchr(letters, escape[1]) : nullptr;
    if (letter) {
        buffer_add_char(text, meanings[letter - letters]);
        return 2;
    }
    size_t size = undo_numeric_escape(escape, text);
    if (size)
        return size;
    where.end = where.start + ((unsigned char)escape[1] < 0x80 ? 2 : 1);
    diag_help(diag_error(errors, where, "invalid escape '%s'", span_text(errors->memory, where)),
              "the escapes are \\n \\r \\t \\0 \\' \\\" \\xNN and \\u{NNNN}; "
              "a backslash itself is \\\\");
    return 1;
}

/* Copies up to an escape or a byte that is not UTF-8, and returns how much that is. */
static uint32_t copy_plain(span rest, buffer *text)
{
    const char *bytes = rest.file->text + rest.start;
    uint32_t size = 0, most = rest.end - rest.start;
    while (size < most && bytes[size] != '\\') {
        uint32_t code = (unsigned char)bytes[size];
        size_t step = code < 0x80 ? 1 : ent_utf8_decode(bytes + size, most - size, &code);
        if (code == ENT_UTF8_INVALID)
            break;
        size += (uint32_t)step;
    }
    buffer_add_bytes(text, bytes, size);
    return size;
}

const char *token_string(token string, size_t *size, diagnostics *errors)
{
    buffer text = {.memory = errors->memory};
    span rest = {string.where.file, string.where.start + 1, string.where.end - 1};
    bool is_valid = true;
    /* Text in curly quotes has had its error, and counts as empty. */
    while (!string.fault && errors->counts[DIAG_ERROR] <= DIAG_MAX_KEPT) {
        rest.start += copy_plain(rest, &text);
        if (rest.start >= rest.end)
            break;
        if (rest.file->text[rest.start] == '\\') {
            rest.start += (uint32_t)undo_escape(rest, &text, errors);
            continue;
        }
        if (is_valid)
            report_encoding((span){rest.file, rest.start, rest.start + 1}, errors);
        is_valid = false;
        rest.start++;
    }
    *size = text.size;
    return buffer_text(&text);
}
