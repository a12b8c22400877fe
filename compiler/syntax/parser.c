/* Cuts a file into declarations and members, and hands each to the grammar. It owns the rules about
 * line breaks and `##`. Every step takes at least one token, so every file is read to its end. */
#include "syntax/parser.h"

#include "support/text.h"
#include "syntax/reader.h"

#include <string.h>

const char *syntax_kind_phrase(syntax_kind kind)
{
    static const char *const phrases[] = {"an import",      "a constant",  "an alias",
                                          "an enum",        "a struct",    "a variant",
                                          "a levels table", "a component", "an entity"};
    return phrases[kind];
}

const char *syntax_kind_name(syntax_kind kind)
{
    return strchr(syntax_kind_phrase(kind), ' ') + 1;
}

/* ---- Tokens ---- */

static bool is_layout(int kind)
{
    return kind == TOKEN_NEWLINE || kind == TOKEN_COMMENT || kind == TOKEN_DOC;
}

/* Where the next token may start. Any blank lines go with the line break before them. */
static uint32_t end_of_layout(const token *layout)
{
    const char *text = layout->where.file->text;
    uint32_t at = layout->where.end;
    while (layout->kind == TOKEN_NEWLINE &&
           (text[at] == '\n' || text[at] == '\r' || text[at] == ' '))
        at++;
    return at;
}

static token scan_past_layout(const source *file, uint32_t offset, bool *starts_line)
{
    token next = lexer_scan(file, offset);
    for (*starts_line = false; is_layout(next.kind);
         lexer_scan_into(&next, file, end_of_layout(&next)))
        *starts_line = *starts_line || next.kind == TOKEN_NEWLINE;
    return next;
}

/* Before a "(", `@levels` is the attribute and not the declaration. */
static int kind_of_levels(const source *file, uint32_t end)
{
    bool ignored;
    bool has_arguments = scan_past_layout(file, end, &ignored).kind == TOKEN_OPEN_PAREN;
    return has_arguments ? TOKEN_ATTRIBUTE : TOKEN_LEVELS;
}

token reader_peek(const reader *in, uint32_t offset, bool *starts_line)
{
    token next = scan_past_layout(in->file->source, offset, starts_line);
    if (next.kind == TOKEN_LEVELS)
        next.kind = kind_of_levels(in->file->source, next.where.end);
    return next;
}

/* Adds one `##` line, less its marks and outer spaces, as valid UTF-8 with no control character. */
static void add_doc_line(reader *in, buffer *doc, span line)
{
    const char *text = line.file->text;
    uint32_t at = line.start + 2 + (text[line.start + 2] == ' ');
    while (line.end > at && (text[line.end - 1] == ' ' || text[line.end - 1] == '\t'))
        line.end--;
    bool is_valid = utf8_is_valid(text + at, line.end - at);
    if (!is_valid) {
        diagnostic *entry = diag_report(in->tree.errors, DIAG_WARNING, line,
                                        "this documentation is not valid UTF-8");
        diag_help(entry, "save the file as UTF-8, or the text is lost from generated code");
    }
    if (doc->size)
        buffer_add_char(doc, '\n');
    uint32_t copied = at;
    while (at < line.end) {
        uint32_t start = at, code = (unsigned char)text[at];
        at += is_valid || code < 0x80 ? 1
                                      : (uint32_t)ent_utf8_decode(text + at, line.end - at, &code);
        if (code == ENT_UTF8_INVALID || code < ' ' || code == 0x7f) {
            buffer_add_bytes(doc, text + copied, start - copied);
            utf8_encode(doc, code == ENT_UTF8_INVALID ? 0xfffd : ' ');
            copied = at;
        }
    }
    buffer_add_bytes(doc, text + copied, at - copied);
}

static const char *finish_doc(buffer *doc)
{
    while (doc->size && doc->bytes[doc->size - 1] == '\n')
        buffer_truncate(doc, doc->size - 1);
    return doc->size ? doc->bytes : nullptr;
}

static void add_trailing_doc(reader *in, span line)
{
    buffer *doc = &in->trailing_doc;
    if (!*in->last_doc || *in->last_doc != doc->bytes) {
        *doc = (buffer){.memory = in->tree.memory};
        buffer_add(doc, *in->last_doc ? *in->last_doc : "");
    }
    add_doc_line(in, doc, line);
    *in->last_doc = finish_doc(doc);
}

/* Reads the line breaks and comments from `next` on, and leaves what follows them there. */
static void read_layout(reader *in, uint32_t offset)
{
    buffer doc = {.memory = in->tree.memory};
    const token *skipped = &in->next;
    for (bool is_trailing = in->last_doc && !in->depth; is_layout(skipped->kind);
         is_trailing = false) {
        in->starts_line = in->starts_line || skipped->kind == TOKEN_NEWLINE;
        if (skipped->fault)
            token_report(*skipped, in->tree.errors);
        if (skipped->kind == TOKEN_DOC && is_trailing)
            add_trailing_doc(in, skipped->where);
        else if (skipped->kind == TOKEN_DOC)
            add_doc_line(in, &doc, skipped->where);
        lexer_scan_into(&in->next, in->file->source, end_of_layout(skipped));
    }
    if (in->starts_line)
        in->line_start = offset;
    in->next.doc = finish_doc(&doc);
}

/* Finds `next`, reading the comments on the way to it. */
static void load_next(reader *in, uint32_t offset)
{
    lexer_scan_into(&in->next, in->file->source, offset);
    in->starts_line = false;
    if (is_layout(in->next.kind))
        read_layout(in, offset);
    if (in->next.kind == TOKEN_LEVELS)
        in->next.kind = kind_of_levels(in->file->source, in->next.where.end);
    /* Anywhere else, `as` is a name. */
    if (in->previous.kind == TOKEN_STRING && in->first.kind == TOKEN_IMPORT && !in->starts_line &&
        in->next.where.end - in->next.where.start == 2 &&
        strncmp(in->file->source->text + in->next.where.start, "as", 2) == 0)
        in->next.kind = TOKEN_AS;
}

void reader_advance(reader *in)
{
    in->before_previous = in->previous;
    token taken = in->previous = in->next;
    if (taken.fault && (taken.fault != FAULT_FOREIGN_NAME ||
                        !map_add(&in->foreign_names, span_text(in->tree.memory, taken.where), in)))
        token_report(taken, in->tree.errors);
    load_next(in, taken.where.end);
}

void reader_resume(reader *in, uint32_t offset)
{
    arena *memory = in->tree.memory;
    for (token lost = in->first; lost.where.end <= offset && lost.kind != TOKEN_END;
         lost = lexer_scan(in->file->source, lost.where.end)) {
        int before = lost.where.start == in->first.where.start ? TOKEN_END : in->previous.kind;
        bool is_use = before == TOKEN_COLON || before == TOKEN_EQUALS || before == TOKEN_OPEN_ANGLE;
        in->previous = lost;
        in->totals->values += !is_layout(lost.kind);
        in->file->lost_anything = in->file->lost_anything || lost.kind == TOKEN_IMPORT;
        if (lost.kind == TOKEN_NAME && !is_use)
            VEC_PUSH(memory, in->file->lost_names, span_text(memory, lost.where));
    }
    grammar_reset(in->engine);
    in->depth = 0;
    in->last_doc = nullptr;
    if (in->totals->values > SYNTAX_MAX_TOTAL_VALUES)
        reader_give_up(in);
    else
        load_next(in, offset);
}

static bool should_stop(const reader *in)
{
    return in->next.kind == TOKEN_END || in->tree.errors->counts[DIAG_ERROR] > DIAG_MAX_KEPT;
}

/* ---- Units ---- */

/* Whether a name that the member cannot take is the start of another on the same line. */
static bool lacks_comma(const reader *in)
{
    bool on_next_line;
    if (in->unit != UNIT_MEMBER || in->next.kind != TOKEN_NAME)
        return false;
    int after = reader_peek(in, in->next.where.end, &on_next_line).kind;
    syntax_kind kind = in->tree.declaration->kind;
    return (after == TOKEN_COLON && !on_next_line &&
            in->previous.where.start != in->first.where.start) ||
           kind == SYNTAX_ENUM || (kind == SYNTAX_LEVELS && after == TOKEN_OPEN_PAREN);
}

static bool at_unit_end(const reader *in)
{
    int kind = in->next.kind;
    if (in->unit == UNIT_CELL)
        return kind == TOKEN_END;
    if (in->depth || in->next.where.start == in->first.where.start)
        return false;
    if (in->unit == UNIT_HEAD)
        return kind == TOKEN_OPEN_BRACE;
    if (kind == TOKEN_END || starts_declaration(kind) || in->next.fault == FAULT_SEMICOLON)
        return true;
    if (in->unit == UNIT_LINE)
        return in->starts_line && grammar_accepts(in->engine, TOKEN_END);
    return in->starts_line || kind == TOKEN_COMMA || kind == TOKEN_CLOSE_BRACE;
}

static bool take(reader *in)
{
    token next = in->next;
    reader_count_token(in);
    if (in->totals->is_past_limit)
        return false;
    if (is_opener(next.kind) && in->depth == READER_MAX_BRACKETS) {
        diag_error(in->tree.errors, next.where, "nesting is deeper than the limit of %d levels",
                   ENT_MAX_DEPTH);
        return false;
    }
    if (reader_has_comma_in_number(in))
        reader_warn_of_thousands(in);
    if (is_opener(next.kind))
        in->brackets[in->depth++] = next;
    else if (is_bracket(next.kind))
        in->depth--;
    grammar_feed(in->engine, next, &in->tree);
    reader_advance(in);
    return true;
}

/* Feeds one unit to the grammar. False if it reported an error, and the unit is to be skipped. */
static bool read_unit(reader *in, unit_kind unit)
{
    in->unit = unit;
    while (!at_unit_end(in) && in->next.kind != TOKEN_END &&
           grammar_accepts(in->engine, in->next.kind))
        if (!take(in))
            return false;
    bool is_whole = grammar_accepts(in->engine, TOKEN_END), has_ended = at_unit_end(in);
    if (!is_whole || !(has_ended || lacks_comma(in))) {
        reader_explain(in);
        return false;
    }
    if (!has_ended)
        diag_help(diag_error(in->tree.errors, in->next.where, "expected ',' before '%s'",
                             span_text(in->tree.memory, in->next.where)),
                  "members on one line are separated by commas, and a name has no space in it");
    grammar_feed(in->engine, (token){.kind = TOKEN_END}, &in->tree);
    return true;
}

/* A stray attribute, or a number after a comma, was probably meant for the member before it. */
static void distrust_last_member(const reader *in, syntax_member *last)
{
    int kind = in->next.kind;
    bool is_number = kind == TOKEN_INTEGER || kind == TOKEN_FLOAT || kind == TOKEN_MINUS;
    if (last && kind == TOKEN_ATTRIBUTE)
        last->lost_attributes = true;
    if (last && is_number && !in->starts_line && last->type && !last->attributes.count)
        last->value = nullptr;
}

static void read_member(reader *in, syntax_declaration *owner)
{
    in->first = in->next;
    reader_repair_keyword(in, TOKEN_METHOD, TOKEN_METHOD);
    if (in->next.kind == TOKEN_NAME || in->next.kind == TOKEN_METHOD) {
        syntax_member *member = in->tree.member = ARENA_NEW(in->tree.nodes, syntax_member);
        member->doc = in->next.doc;
        member->is_method = in->next.kind == TOKEN_METHOD;
        in->last_doc = &member->doc;
        if (read_unit(in, UNIT_MEMBER)) {
            member->where = span_join(in->first.where, in->previous.where);
            SYNTAX_APPEND(owner->members, member);
            reader_count_member(in, owner);
            return;
        }
    } else {
        distrust_last_member(in, owner->members.last);
        reader_explain_member(in);
    }
    owner->lost_members = true;
    if (!in->totals->is_past_limit)
        reader_skip_member(in);
}

static void report_open_body(reader *in, const syntax_declaration *owner, span brace)
{
    span end = {brace.file, in->previous.where.end, in->previous.where.end};
    diagnostic *entry = diag_error(in->tree.errors, end, "expected '}' to end the %s",
                                   syntax_kind_name(owner->kind));
    if (in->next.kind != TOKEN_END)
        diag_help(entry, "declarations cannot be nested");
    diag_note(entry, brace, "it starts here");
}

static void read_body(reader *in, syntax_declaration *owner)
{
    span brace = in->next.where;
    bool ended_in_error = false;
    in->last_doc = nullptr;
    reader_advance(in);
    while (in->next.kind != TOKEN_CLOSE_BRACE) {
        if (should_stop(in) || starts_declaration(in->next.kind)) {
            /* The "}" may have gone with the broken member. */
            if (!ended_in_error && !in->totals->is_past_limit)
                report_open_body(in, owner, brace);
            return;
        }
        uint32_t count = owner->members.count;
        read_member(in, owner);
        ended_in_error = owner->members.count == count;
        if (in->next.kind == TOKEN_COMMA)
            reader_advance(in);
    }
    in->last_doc = &owner->doc;
    reader_advance(in);
}

/* The grammar may not have stored the name yet when a head breaks. */
static void keep_only_name(reader *in, syntax_declaration *broken)
{
    bool ignored;
    token name = reader_peek(in, in->first.where.end, &ignored);
    *broken = (syntax_declaration){.kind = broken->kind, .has_broken_head = true};
    if (name.kind == TOKEN_NAME)
        broken->name = build_name(&in->tree, name);
}

static void read_declaration(reader *in)
{
    syntax_declaration *node = ARENA_NEW(in->tree.nodes, syntax_declaration);
    span start = in->next.where;
    node->kind = (syntax_kind)(in->next.kind - TOKEN_IMPORT);
    node->doc = in->next.doc;
    in->tree.declaration = node;
    in->last_doc = &node->doc;
    bool has_body = node->kind > SYNTAX_ALIAS;
    if (!read_unit(in, has_body ? UNIT_HEAD : UNIT_LINE)) {
        if (in->totals->is_past_limit)
            return;
        keep_only_name(in, node);
        reader_skip_declaration(in);
        if (!has_body || in->next.kind != TOKEN_OPEN_BRACE)
            return;
    }
    if (has_body)
        read_body(in, node);
    node->where = span_join(start, in->previous.where);
    if (node->name.text || node->kind == SYNTAX_IMPORT) {
        SYNTAX_APPEND(in->file->declarations, node);
        reader_count_declaration(in, node);
    }
    if (in->next.fault == FAULT_SEMICOLON)
        reader_advance(in);
}

const syntax_value *reader_read_cell(reader *in)
{
    syntax_member holder = {};
    in->tree.member = &holder;
    load_next(in, 0);
    in->first = in->next;
    grammar_reset(in->engine);
    grammar_feed(in->engine, (token){.kind = TOKEN_CELL}, &in->tree);
    bool is_read = read_unit(in, UNIT_CELL);
    in->tree.member = nullptr;
    return is_read ? holder.value : nullptr;
}

/* ---- Files ---- */

static bool is_schema_text(const reader *in)
{
    const source *file = in->file->source;
    span start = in->next.where;
    if (in->next.kind == TOKEN_OPEN_ANGLE) {
        diag_help(diag_error(in->tree.errors, start, "this file is XML, not a schema"),
                  "to convert KBEngine or BigWorld definitions, run 'entdef import DIR -o FILE'");
        return false;
    }
    if (!starts_declaration(in->next.kind) && memchr(file->text, '\0', file->size)) {
        diag_error(in->tree.errors, (span){file, start.start, start.start},
                   "this file is binary, not a schema: it holds NUL bytes");
        return false;
    }
    return true;
}

const syntax_file *syntax_parse(const source *file, diagnostics *errors)
{
    return syntax_parse_into(errors->memory, &(syntax_totals){}, file, errors);
}

const syntax_file *syntax_parse_into(arena *nodes, syntax_totals *totals, const source *file,
                                     diagnostics *errors)
{
    arena *memory = errors->memory;
    reader in = {
        .tree = {.memory = memory, .nodes = nodes, .errors = errors},
        .engine = grammar_create(nodes),
        .file = ARENA_NEW(memory, syntax_file),
        .totals = totals,
        .foreign_names.memory = memory,
    };
    in.file->source = file;
    load_next(&in, 0);
    for (bool is_text = is_schema_text(&in); is_text && !should_stop(&in);) {
        in.first = in.next;
        reader_repair_keyword(&in, TOKEN_IMPORT, TOKEN_ENTITY);
        if (starts_declaration(in.next.kind)) {
            read_declaration(&in);
        } else {
            in.unit = UNIT_LINE;
            reader_explain_declaration(&in);
            reader_skip_declaration(&in);
        }
    }
    in.file->lost_anything = in.file->lost_anything || in.next.kind != TOKEN_END;
    return in.file;
}
