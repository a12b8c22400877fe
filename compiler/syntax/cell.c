/* A sheet's cell as a value of the language. Its text is parsed apart from the file, where its
 * quotes are doubled, and what comes of that is then moved to the cell's place. */
#include "syntax/reader.h"

#include <string.h>

/* A place in the cell's text is known only if the file has that text as it is. */
static span place_in(const syntax_value *cell, span apart)
{
    span whole = cell->where;
    if (strncmp(whole.file->text + whole.start, cell->text, cell->size) != 0)
        return whole;
    return (span){whole.file, whole.start + apart.start, whole.start + apart.end};
}

static void move_value(const syntax_value *cell, const syntax_value *value)
{
    if (!value)
        return;
    ((syntax_value *)value)->where = place_in(cell, value->where);
    for (const syntax_item *item = value->items.first; item; item = item->next) {
        move_value(cell, item->key);
        move_value(cell, item->value);
    }
}

static void move_diagnostic(const syntax_value *cell, const diagnostic *apart, diagnostics *errors)
{
    diagnostic *entry =
        diag_report(errors, apart->severity, place_in(cell, apart->where), "%s", apart->message);
    for (size_t i = 0; i < apart->remarks.count; i++)
        if (apart->remarks.items[i].is_help)
            diag_help(entry, "%s", apart->remarks.items[i].message);
}

const syntax_value *syntax_parse_cell(syntax_cell_parser *parser, const syntax_value *cell,
                                      diagnostics *errors)
{
    arena *memory = errors->memory;
    source text = {cell->where.file->path, cell->text, (uint32_t)cell->size, .encoding = "UTF-8"};
    diagnostics apart;
    diag_init(&apart, memory);
    if (!parser->engine)
        parser->engine = grammar_create(parser->nodes);
    reader in = {
        .tree = {.memory = memory, .nodes = parser->nodes, .errors = &apart},
        .engine = parser->engine,
        .file = &(syntax_file){.source = &text},
        .totals = parser->totals,
        .foreign_names.memory = memory,
    };
    const syntax_value *value = reader_read_cell(&in);
    for (size_t i = 0; i < apart.kept.count; i++) {
        move_diagnostic(cell, apart.kept.items[i], errors);
        if (apart.kept.items[i]->severity == DIAG_ERROR)
            return nullptr;
    }
    move_value(cell, value);
    return value;
}
