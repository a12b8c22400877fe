/* From a source to its syntax tree. */
#ifndef SYNTAX_PARSER_H
#define SYNTAX_PARSER_H

#include "support/diagnostics.h"
#include "syntax/tree.h"

/* Reports every syntax error, and always returns a tree: a member or a declaration with an error in
 * it is left out, and the tree says what was lost. Brackets in it nest to a bounded depth. */
const syntax_file *syntax_parse(const source *file, diagnostics *errors);

/* The same, with the nodes in an arena that can be freed sooner than their names and text. */
const syntax_file *syntax_parse_into(arena *nodes, const source *file, diagnostics *errors);

/* "component", and "a component". */
const char *syntax_kind_name(syntax_kind kind);
const char *syntax_kind_phrase(syntax_kind kind);

#endif
