/* The lexer's rules, for re2c. Every byte of a source is a space or part of a token. */
#include "syntax/lexer.h"

#include "support/text.h"

#include <string.h>

static token make(span where, int kind, token_fault fault)
{
    bool is_name = kind == TOKEN_NAME || kind == TOKEN_ATTRIBUTE;
    if (is_name && where.end - where.start > SYNTAX_MAX_NAME_BYTES)
        return (token){TOKEN_INVALID, FAULT_LONG_NAME, where, nullptr};
    return (token){kind, fault, where, nullptr};
}

/* These three run on bytes, since comments and strings may hold some that are not UTF-8. */
static span to_line_end(span where)
{
    const char *text = where.file->text;
    while (where.end < where.file->size && text[where.end] != '\n' && text[where.end] != '\r')
        where.end++;
    return where;
}

static span to_comment_end(span where)
{
    for (uint32_t at = where.end; at < where.file->size; at++)
        if (strncmp(where.file->text + at, "*/", 2) == 0)
            return (span){where.file, where.start, at + 2};
    return (span){where.file, where.start, where.file->size};
}

static token finish_string(span where)
{
    const char *text = where.file->text;
    uint32_t at = where.end;
    for (; at < where.file->size && text[at] != '\n' && text[at] != '\r'; at++) {
        if (text[at] == text[where.start])
            return make((span){where.file, where.start, at + 1}, TOKEN_STRING, FAULT_NONE);
        at += text[at] == '\\' && at + 1 < where.file->size && !strchr("\r\n", text[at + 1]);
    }
    return make((span){where.file, where.start, at}, TOKEN_INVALID, FAULT_OPEN_STRING);
}

static token stray_character(span where)
{
    uint32_t code;
    ent_utf8_decode(where.file->text + where.start, where.end - where.start, &code);
    int kind = token_lookalike(code);
    return make(where, kind, kind == TOKEN_INVALID ? FAULT_CHARACTER : FAULT_LOOKALIKE);
}

#define HERE ((span){file, (uint32_t)(start - text), (uint32_t)(cursor - text)})
#define GOOD(kind) make(HERE, kind, FAULT_NONE)

static inline token scan(const source *file, uint32_t offset)
{
    const unsigned char *text = (const unsigned char *)file->text, *limit = text + file->size;
    const unsigned char *cursor = text + offset, *marker = cursor;
    for (;;) {
        const unsigned char *start = cursor;
        /*!re2c
        re2c:define:YYCTYPE = "unsigned char";
        re2c:define:YYCURSOR = cursor;
        re2c:define:YYMARKER = marker;
        re2c:define:YYLIMIT = limit;
        re2c:yyfill:enable = 0;
        re2c:eof = 0;

        space   = [ \t\v\f\u00a0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff];
        name    = [A-Za-z_][A-Za-z0-9_]*;
        foreign = [\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\u3040-\ud7ff\uf900-\ufdff]
                | [\uff10-\uff19\uff21-\uff3a\uff3f\uff41-\uff5a\uff66-\uffdc\U00020000-\U0003ffff];
        letter  = [A-Za-z_] | foreign;
        digits  = [0-9]+;
        power   = [eE] [+-]? digits;
        integer = digits | '0x' [0-9a-fA-F]+;
        float   = (digits "." [0-9]* | "." digits) power? | digits power;
        curly   = [\u2018-\u201f\u00ab\u00bb\uff02\uff07];
        quoted  = [^\r\n] \ curly;

        $                { return GOOD(TOKEN_END); }
        space+           { continue; }
        "\r\n" | [\r\n]  { return GOOD(TOKEN_NEWLINE); }
        "##"             { return make(to_line_end(HERE), TOKEN_DOC, FAULT_NONE); }
        "#" | "###"      { return make(to_line_end(HERE), TOKEN_COMMENT, FAULT_NONE); }

        "@import"        { return GOOD(TOKEN_IMPORT); }
        "@const"         { return GOOD(TOKEN_CONST); }
        "@alias"         { return GOOD(TOKEN_ALIAS); }
        "@enum"          { return GOOD(TOKEN_ENUM); }
        "@struct"        { return GOOD(TOKEN_STRUCT); }
        "@variant"       { return GOOD(TOKEN_VARIANT); }
        "@levels"        { return GOOD(TOKEN_LEVELS); }
        "@component"     { return GOOD(TOKEN_COMPONENT); }
        "@entity"        { return GOOD(TOKEN_ENTITY); }
        "@method"        { return GOOD(TOKEN_METHOD); }
        "@" name         { return GOOD(TOKEN_ATTRIBUTE); }
        name             { return GOOD(TOKEN_NAME); }
        integer          { return GOOD(TOKEN_INTEGER); }
        float            { return GOOD(TOKEN_FLOAT); }
        ["']             { return finish_string(HERE); }

        "("              { return GOOD(TOKEN_OPEN_PAREN); }
        ")"              { return GOOD(TOKEN_CLOSE_PAREN); }
        "["              { return GOOD(TOKEN_OPEN_SQUARE); }
        "]"              { return GOOD(TOKEN_CLOSE_SQUARE); }
        "{"              { return GOOD(TOKEN_OPEN_BRACE); }
        "}"              { return GOOD(TOKEN_CLOSE_BRACE); }
        "<"              { return GOOD(TOKEN_OPEN_ANGLE); }
        ">"              { return GOOD(TOKEN_CLOSE_ANGLE); }
        ","              { return GOOD(TOKEN_COMMA); }
        ":"              { return GOOD(TOKEN_COLON); }
        "="              { return GOOD(TOKEN_EQUALS); }
        "."              { return GOOD(TOKEN_DOT); }
        "->"             { return GOOD(TOKEN_ARROW); }
        "-"              { return GOOD(TOKEN_MINUS); }

        "//"             { return make(to_line_end(HERE), TOKEN_COMMENT, FAULT_FOREIGN_COMMENT); }
        "/*"             { return make(to_comment_end(HERE), TOKEN_COMMENT, FAULT_FOREIGN_COMMENT); }
        "\uff03"         { return make(to_line_end(HERE), TOKEN_COMMENT, FAULT_LOOKALIKE); }
        "\uff20"         { return make(HERE, TOKEN_INVALID, FAULT_LOOKALIKE); }
        ";" | "\uff1b"   { return make(HERE, TOKEN_COMMA, FAULT_SEMICOLON); }
        "@"              { return make(HERE, TOKEN_INVALID, FAULT_LONE_AT); }

        letter (letter | [0-9])*          { return make(HERE, TOKEN_NAME, FAULT_FOREIGN_NAME); }
        (digits | float) [A-Za-z0-9_.]+   { return make(HERE, TOKEN_INVALID, FAULT_NUMBER); }
        curly quoted* curly               { return make(HERE, TOKEN_STRING, FAULT_CURLY_QUOTES); }
        curly                             { return make(HERE, TOKEN_INVALID, FAULT_CURLY_QUOTES); }

        [^]              { return stray_character(HERE); }
        *                { return make(HERE, TOKEN_INVALID, FAULT_ENCODING); }
        */
    }
}

void lexer_scan_into(token *next, const source *file, uint32_t offset)
{
    *next = scan(file, offset);
}
