/* From a source to its syntax tree. */
#ifndef SYNTAX_PARSER_H
#define SYNTAX_PARSER_H

#include "support/diagnostics.h"
#include "syntax/tree.h"

/* The parser counts what is written, and sema/ counts again with what is inherited. */
#define SYNTAX_MAX_TOTAL_MEMBERS 524288U
#define SYNTAX_TOO_MANY_MEMBERS \
    "the schema passes the limit of %u fields, methods and members in all"

/* Names, numbers, texts, attributes, opening brackets and cells in all of a schema's files. */
#define SYNTAX_MAX_TOTAL_VALUES 2097152U

/* What a schema's files hold so far. Starts as {0}. */
typedef struct syntax_totals {
    uint32_t values, members, declarations, entities;
    bool is_past_limit; /* reading stopped there, and what was read is not worth checking */
} syntax_totals;

/* Each adds to the totals. Past a limit it reports that, and is false. */
bool syntax_count_values(syntax_totals *totals, uint32_t count, span where, diagnostics *errors);
bool syntax_count_declaration(syntax_totals *totals, const syntax_declaration *added,
                              diagnostics *errors);

/* Reports every syntax error, and always returns a tree: a member or a declaration with an error in
 * it is left out, and the tree says what was lost. Brackets in it nest to a bounded depth. */
const syntax_file *syntax_parse(const source *file, diagnostics *errors);

/* The same for one file of several, with the nodes in an arena that can be freed sooner than their
 * names and text. */
const syntax_file *syntax_parse_into(arena *nodes, syntax_totals *totals, const source *file,
                                     diagnostics *errors);

/* What the cells of one sheet share. `engine` starts as NULL. */
typedef struct syntax_cell_parser {
    arena *nodes;
    syntax_totals *totals;
    struct grammar *engine;
} syntax_cell_parser;

/* The value of the language that a SYNTAX_CELL holds, or NULL after an error. Its spans, and the
 * error's, lie within the cell's. */
const syntax_value *syntax_parse_cell(syntax_cell_parser *parser, const syntax_value *cell,
                                      diagnostics *errors);

/* "component", and "a component". */
const char *syntax_kind_name(syntax_kind kind);
const char *syntax_kind_phrase(syntax_kind kind);

#endif
