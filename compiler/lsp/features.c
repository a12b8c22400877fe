/* Completion, "go to definition", the outline and formatting. */
#include "lsp/features.h"

#include "format/format.h"
#include "lsp/places.h"
#include "support/text.h"

#include <string.h>

#define MAX_SIGNATURE_BYTES 200

/* The protocol's numbers for an icon, as CompletionItemKind and as SymbolKind. */
typedef struct icon {
    uint8_t completion, symbol;
} icon;

/* Every editor has the icons up to this one, which include those for a class and a variable. */
#define LAST_FIRST_ICON 18
static const icon class_icon = {7, 5}, variable_icon = {6, 13};

static icon best_icon_of(const syntax_declaration *declaration, const syntax_member *member)
{
    static const icon keyword = {14, 0}, method = {2, 6}, field = {5, 8}, choice = {20, 22};
    static const icon declarations[SYNTAX_KIND_COUNT] = {
        [SYNTAX_CONST] = {21, 14},    [SYNTAX_ALIAS] = {25, 26},   [SYNTAX_ENUM] = {13, 10},
        [SYNTAX_STRUCT] = {22, 23},   [SYNTAX_VARIANT] = {13, 10}, [SYNTAX_LEVELS] = {13, 10},
        [SYNTAX_COMPONENT] = {8, 11}, [SYNTAX_ENTITY] = {7, 5},
    };
    if (!member)
        return declaration ? declarations[declaration->kind] : keyword;
    bool has_fields = declaration->kind == SYNTAX_STRUCT || declaration->kind >= SYNTAX_COMPONENT;
    return member->is_method ? method : has_fields ? field : choice;
}

static icon icon_of(lsp_editor editor, const syntax_declaration *declaration,
                    const syntax_member *member)
{
    icon best = best_icon_of(declaration, member);
    bool is_value = member || (declaration && declaration->kind == SYNTAX_CONST);
    icon plain = is_value ? variable_icon : class_icon;
    if (!editor.has_later_completion_icons && best.completion > LAST_FIRST_ICON)
        best.completion = plain.completion;
    if (!editor.has_later_symbol_icons && best.symbol > LAST_FIRST_ICON)
        best.symbol = plain.symbol;
    return best;
}

lsp_cursor lsp_cursor_of(const lsp_question *question)
{
    const source *file = question->document->tree->source;
    const cJSON *position = cJSON_GetObjectItemCaseSensitive(question->params, "position");
    return cursor_at(question->memory, file, place_offset_of(file, position));
}

const char *lsp_signature_of(arena *memory, const lsp_name *name)
{
    span where = name->member ? name->member->where : name->declaration->where;
    bool has_body = !name->member && name->declaration->kind > SYNTAX_ALIAS;
    buffer text = {.memory = memory};
    uint32_t end = where.start;
    for (token next = lexer_scan(where.file, end);
         next.where.start < where.end && text.size <= MAX_SIGNATURE_BYTES &&
         !(has_body && next.kind == TOKEN_OPEN_BRACE);
         next = lexer_scan(where.file, next.where.end)) {
        if (next.kind == TOKEN_NEWLINE || next.kind == TOKEN_COMMENT || next.kind == TOKEN_DOC)
            continue;
        buffer_format(&text, "%s%s", next.where.start > end ? " " : "",
                      span_text(memory, next.where));
        end = next.where.end;
    }
    return text_shorten(memory, buffer_text(&text), MAX_SIGNATURE_BYTES);
}

/* Each item replaces the word so far, since editors differ on whether "@" is part of one. */
cJSON *lsp_complete(const lsp_question *question)
{
    lsp_cursor at = lsp_cursor_of(question);
    lsp_names names = names_at(question->memory, question->document->schema->latest, &at);
    span typed = at.word.where;
    typed.end =
        place_offset_of(typed.file, cJSON_GetObjectItemCaseSensitive(question->params, "position"));
    cJSON *items = json_new_array();
    for (size_t i = 0; i < names.count; i++) {
        const lsp_name *name = &names.items[i];
        cJSON *item = json_add_object(items, nullptr), *edit = json_add_object(item, "textEdit");
        json_add_text(item, "label", name->text);
        json_add_count(item, "kind",
                       icon_of(question->editor, name->declaration, name->member).completion);
        json_add_text(item, "sortText", arena_format(question->memory, "%07zu", i));
        if (name->declaration)
            json_add_text(item, "detail", lsp_signature_of(question->memory, name));
        if (name->doc)
            json_add_text(item, "documentation", name->doc);
        place_add_range(edit, "range", typed);
        json_add_text(edit, "newText", name->text);
    }
    return items;
}

/* The start of the file that an import names, or nowhere. */
static span imported_file(const lsp_question *question, token string)
{
    diagnostics ignored;
    diag_init(&ignored, question->memory);
    size_t size;
    const char *path =
        load_find_import(&question->space->settings->request, question->memory,
                         string.where.file->path, token_string(string, &size, &ignored));
    return (span){path ? source_create(question->memory, path, "", 0) : nullptr, 0, 0};
}

cJSON *lsp_define(const lsp_question *question)
{
    lsp_cursor at = lsp_cursor_of(question);
    lsp_name name;
    span where = {};
    if (at.keyword == TOKEN_IMPORT && at.word.kind == TOKEN_STRING && !at.word.fault)
        where = imported_file(question, at.word);
    else if (names_resolve(question->memory, question->document->schema->latest, &at, &name) &&
             name.declaration)
        where = name.member ? name.member->name.where : name.declaration->name.where;
    if (!where.file)
        return nullptr;
    cJSON *location = json_new_object();
    json_add_text(location, "uri", workspace_uri_of(question->space, question->memory, where.file));
    place_add_range(location, "range", where);
    return location;
}

/* A DocumentSymbol; or a SymbolInformation, for an editor that takes only a flat list. */
static cJSON *add_symbol(const lsp_question *question, cJSON *array,
                         const syntax_declaration *declaration, const syntax_member *member)
{
    cJSON *symbol = json_add_object(array, nullptr);
    syntax_name name = member ? member->name : declaration->name;
    const char *qualifier = member ? member->qualifier.text : nullptr;
    json_add_text(symbol, "name",
                  qualifier ? arena_format(question->memory, "%s.%s", qualifier, name.text)
                            : name.text);
    json_add_count(symbol, "kind", icon_of(question->editor, declaration, member).symbol);
    span whole = member ? member->where : declaration->where;
    if (!question->editor.nests_symbols) {
        cJSON *location = json_add_object(symbol, "location");
        json_add_text(location, "uri", question->document->uri);
        place_add_range(location, "range", whole);
        if (member)
            json_add_text(symbol, "containerName", declaration->name.text);
        return symbol;
    }
    if (member && member->type)
        json_add_text(symbol, "detail", span_text(question->memory, member->type->where));
    place_add_range(symbol, "range", whole);
    place_add_range(symbol, "selectionRange", name.where);
    return symbol;
}

cJSON *lsp_outline(const lsp_question *question)
{
    cJSON *symbols = json_new_array();
    const syntax_declaration *each = question->document->tree->declarations.first;
    for (; each; each = each->next) {
        if (!each->name.text)
            continue;
        cJSON *symbol = add_symbol(question, symbols, each, nullptr);
        cJSON *children =
            question->editor.nests_symbols ? json_add_array(symbol, "children") : symbols;
        for (const syntax_member *member = each->members.first; member; member = member->next)
            add_symbol(question, children, each, member);
    }
    return symbols;
}

/* A file with a syntax error is left alone: its diagnostics already say why. So is one that an
 * edit could not spell. */
cJSON *lsp_format(const lsp_question *question)
{
    const source *file = question->document->tree->source;
    diagnostics ignored;
    diag_init(&ignored, question->memory);
    buffer text = {.memory = question->memory};
    if (!utf8_is_valid(file->text, file->size) || !format_source(file, &ignored, &text))
        return nullptr;
    uint32_t start = question->document->has_mark;
    cJSON *edits = json_new_array();
    if (strcmp(buffer_text(&text), file->text + start) != 0) {
        cJSON *edit = json_add_object(edits, nullptr);
        place_add_range(edit, "range", (span){file, start, file->size});
        json_add_text(edit, "newText", buffer_text(&text));
    }
    return edits;
}
