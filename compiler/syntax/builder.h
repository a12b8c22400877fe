/* What the grammar's actions call to make nodes, and how the parser drives the grammar. */
#ifndef SYNTAX_BUILDER_H
#define SYNTAX_BUILDER_H

#include "syntax/lexer.h"
#include "syntax/tree.h"

/* The parser makes the declaration or member, and the grammar fills it in. */
typedef struct builder {
    arena *memory; /* for text */
    arena *nodes;
    diagnostics *errors;
    syntax_declaration *declaration;
    syntax_member *member;
} builder;

syntax_name build_name(builder *tree, token name);

/* A number, a string or a name. */
syntax_value *build_atom(builder *tree, token atom);
syntax_value *build_qualified(builder *tree, token qualifier, token name);
syntax_value *build_negated(token minus, syntax_value *value);
syntax_value *build_call(syntax_value *name, syntax_arguments arguments);
syntax_value *build_group(builder *tree, syntax_value_kind kind, span where, syntax_items items);
syntax_item *build_item(builder *tree, const syntax_value *key, const syntax_value *value);

syntax_type *build_type(builder *tree, token name, token last, syntax_types parameters);
syntax_type *build_number_parameter(builder *tree, const syntax_value *number);
syntax_attribute *build_attribute(builder *tree, token name, syntax_arguments arguments);
syntax_member *build_parameter(builder *tree, token name, const syntax_type *type,
                               syntax_attributes attributes);

/* The lemon engine. Feed it only what it accepts; TOKEN_END finishes a unit, ready for the next. */
typedef struct grammar grammar;
grammar *grammar_create(arena *memory);
bool grammar_accepts(grammar *engine, int kind);
void grammar_feed(grammar *engine, token next, builder *tree);
void grammar_reset(grammar *engine);

#endif
