/* From a source to its syntax tree. */
#ifndef SYNTAX_PARSER_H
#define SYNTAX_PARSER_H

#include "support/diagnostics.h"
#include "syntax/tree.h"

/* The limits that both the parser and sema/ check, and their messages. */

/* In one member or constant, as written or with its constants expanded. */
#define SYNTAX_MAX_VALUES 4194304U
/* Fields and methods over all of a schema's components and layouts, inherited ones included. */
#define SYNTAX_MAX_TOTAL_MEMBERS 2097152U
#define SYNTAX_TOO_MANY_MEMBERS "the schema passes the limit of %u properties and methods in all"
#define SYNTAX_TOO_MANY_ENTITIES "the schema passes the limit of %d entity types"

/* Reports every syntax error, and always returns a tree: a member or a declaration with an error in
 * it is left out, and the tree says what was lost. Brackets in it nest to a bounded depth. */
const syntax_file *syntax_parse(const source *file, diagnostics *errors);

/* The same, with the nodes in an arena that can be freed sooner than their names and text. */
const syntax_file *syntax_parse_into(arena *nodes, const source *file, diagnostics *errors);

/* "component", and "a component". */
const char *syntax_kind_name(syntax_kind kind);
const char *syntax_kind_phrase(syntax_kind kind);

#endif
