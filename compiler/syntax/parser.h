/* From a source to its syntax tree. */
#ifndef SYNTAX_PARSER_H
#define SYNTAX_PARSER_H

#include "support/diagnostics.h"
#include "syntax/tree.h"

/* The parser counts what is written, and sema/ counts again with what is inherited. */
#define SYNTAX_MAX_TOTAL_MEMBERS 524288U
#define SYNTAX_TOO_MANY_MEMBERS \
    "the schema passes the limit of %u fields, methods and members in all"

/* What a schema's files hold so far. Starts as {0}. */
typedef struct syntax_totals {
    uint32_t values, members, declarations, entities;
    bool is_past_limit; /* reading stopped there, and what was read is not worth checking */
} syntax_totals;

/* Reports every syntax error, and always returns a tree: a member or a declaration with an error in
 * it is left out, and the tree says what was lost. Brackets in it nest to a bounded depth. */
const syntax_file *syntax_parse(const source *file, diagnostics *errors);

/* The same for one file of several, with the nodes in an arena that can be freed sooner than their
 * names and text. */
const syntax_file *syntax_parse_into(arena *nodes, syntax_totals *totals, const source *file,
                                     diagnostics *errors);

/* "component", and "a component". */
const char *syntax_kind_name(syntax_kind kind);
const char *syntax_kind_phrase(syntax_kind kind);

#endif
