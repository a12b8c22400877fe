/* Follows a file's tokens up to a place. Each declaration's keyword starts afresh, so a mistake
 * misleads it only until the next. */
#include "lsp/cursor.h"

static void start_unit(lsp_cursor *at)
{
    at->previous = at->before_previous = (token){.kind = TOKEN_END};
    at->qualifier = at->name = nullptr;
    at->type_names.count = at->depth = 0;
    at->is_method = at->has_colon = at->has_equals = false;
}

static void start_declaration(lsp_cursor *at, int keyword)
{
    start_unit(at);
    at->keyword = keyword;
    at->owner = nullptr;
    at->is_in_body = false;
}

/* False if the token belongs to a unit. */
static bool take_separator(lsp_cursor *at, int kind)
{
    bool is_line = at->keyword >= TOKEN_IMPORT && at->keyword <= TOKEN_ALIAS;
    if (at->depth)
        return kind == TOKEN_NEWLINE;
    if (kind == TOKEN_OPEN_BRACE && !at->is_in_body && !is_line) {
        start_unit(at);
        at->is_in_body = true;
    } else if (kind == TOKEN_CLOSE_BRACE ||
               (kind == TOKEN_NEWLINE && is_line && at->previous.kind != TOKEN_EQUALS)) {
        start_declaration(at, TOKEN_END);
    } else if (at->is_in_body && (kind == TOKEN_NEWLINE || kind == TOKEN_COMMA)) {
        start_unit(at);
    } else {
        return kind == TOKEN_NEWLINE;
    }
    return true;
}

static void take_name(lsp_cursor *at, arena *memory, const char *name)
{
    if (!at->is_in_body && !at->owner) {
        at->owner = name;
    } else if (at->has_colon && !at->has_equals) {
        VEC_PUSH(memory, at->type_names, name);
    } else if (!at->depth && !at->has_equals) {
        at->qualifier = at->name;
        at->name = name;
    }
}

static void take_punctuation(lsp_cursor *at, arena *memory, int kind)
{
    lsp_bracket *inner = at->depth ? &at->brackets[at->depth - 1] : nullptr;
    if (is_opener(kind)) {
        if (at->depth < READER_MAX_BRACKETS)
            at->brackets[at->depth++] = (lsp_bracket){.kind = kind, .before = at->previous};
    } else if (!inner) {
        at->has_colon = at->has_colon || kind == TOKEN_COLON;
        at->has_equals = at->has_equals || kind == TOKEN_EQUALS;
        at->is_method = at->is_method || kind == TOKEN_METHOD;
    } else if (is_bracket(kind)) {
        at->depth--;
    } else if (kind == TOKEN_COMMA) {
        inner->key = nullptr;
        inner->position++;
    } else if (kind == TOKEN_EQUALS && at->previous.kind == TOKEN_NAME) {
        inner->key = span_text(memory, at->previous.where);
    }
}

static void take(lsp_cursor *at, arena *memory, token next)
{
    if (next.kind == TOKEN_LEVELS && at->keyword == TOKEN_ENTITY && !at->is_in_body)
        next.kind = TOKEN_ATTRIBUTE;
    if (next.kind == TOKEN_COMMENT || next.kind == TOKEN_DOC || take_separator(at, next.kind))
        return;
    if (starts_declaration(next.kind))
        start_declaration(at, next.kind);
    else if (next.kind == TOKEN_NAME)
        take_name(at, memory, span_text(memory, next.where));
    else
        take_punctuation(at, memory, next.kind);
    at->before_previous = at->previous;
    at->previous = next;
}

static bool is_text(token next)
{
    return next.kind == TOKEN_COMMENT || next.kind == TOKEN_DOC || next.kind == TOKEN_STRING ||
           next.kind == TOKEN_INTEGER || next.kind == TOKEN_FLOAT ||
           next.fault == FAULT_OPEN_STRING;
}

lsp_cursor cursor_at(arena *memory, const source *file, uint32_t offset)
{
    lsp_cursor at = {.word = {.kind = TOKEN_END, .where = {file, offset, offset}}};
    for (token next = lexer_scan(file, 0); next.kind != TOKEN_END && next.where.start <= offset;
         next = lexer_scan(file, next.where.end)) {
        bool is_word = next.kind == TOKEN_NAME || file->text[next.where.start] == '@';
        if (offset <= next.where.end && (is_word || is_text(next))) {
            at.word = next;
            at.is_in_text = !is_word;
            break;
        }
        if (next.where.start < offset)
            take(&at, memory, next);
    }
    return at;
}
