// The grammar, for lemon. It reads one unit at a time: a declaration up to its "{", a member, or a cell.
// parser.c cuts a file into units, so that an error costs one unit and no more.

%include {
#include "syntax/builder.h"

#define Parse_ENGINEALWAYSONSTACK
void ParseInit(void *engine);
void ParseFinalize(void *engine);
void Parse(void *engine, int kind, token next, builder *tree);
int ParseFallback(int kind);
}

%token_prefix TOKEN_
%token_type {token}
%extra_argument {builder *tree}

// parser.c bounds the depth of brackets, and each level takes at most six entries.
%stack_size 512

// The first nine are in the order of syntax_kind, and each closer follows its opener.
%token IMPORT CONST ALIAS ENUM STRUCT VARIANT LEVELS COMPONENT ENTITY.
%token OPEN_PAREN CLOSE_PAREN OPEN_SQUARE CLOSE_SQUARE OPEN_BRACE CLOSE_BRACE OPEN_ANGLE CLOSE_ANGLE.
%token NEWLINE COMMENT DOC INVALID CELL.

unit ::= declaration.
unit ::= member.
unit ::= CELL value(V).                        { tree->member->value = V; }

// ---- Declarations ----

declaration ::= IMPORT STRING(S).              { tree->declaration->value = build_atom(tree, S); }
declaration ::= IMPORT STRING(S) AS NAME(N).
    { tree->declaration->value = build_atom(tree, S); tree->declaration->parent = build_name(tree, N); }
declaration ::= CONST declared EQUALS value(V). { tree->declaration->value = V; }
declaration ::= ALIAS declared EQUALS type(T). { tree->declaration->type = T; }
declaration ::= head attributes(A).            { tree->declaration->attributes = A; }

head ::= STRUCT|VARIANT|LEVELS declared.
head ::= ENUM declared.
head ::= ENUM declared COLON type(T).          { tree->declaration->type = T; }
head ::= COMPONENT|ENTITY declared parent.

declared ::= NAME(N).                          { tree->declaration->name = build_name(tree, N); }

parent ::= .
parent ::= OPEN_PAREN NAME(N) CLOSE_PAREN.     { tree->declaration->parent = build_name(tree, N); }

// ---- Members ----

member ::= form attributes(A).                 { tree->member->attributes = A; }

form ::= named.
form ::= named given.
form ::= named assigned.
form ::= named typed.
form ::= named typed given.
form ::= named typed assigned.
form ::= qualifier DOT named assigned.
form ::= method.
form ::= method ARROW type(T).                 { tree->member->type = T; }

method ::= METHOD named OPEN_PAREN parameters(P) CLOSE_PAREN. { tree->member->parameters = P; }
named ::= NAME(N).                             { tree->member->name = build_name(tree, N); }
qualifier ::= NAME(N).                         { tree->member->qualifier = build_name(tree, N); }
typed ::= COLON type(T).                       { tree->member->type = T; }
given ::= arguments(A).                        { tree->member->arguments = A; }
assigned ::= EQUALS value(V).                  { tree->member->value = V; }

// Each list may be empty and may end in a comma. Its `_ready` form can take another item.

%type parameters {syntax_members}
%type parameters_ready {syntax_members}
parameters_ready(L) ::= .                      { L = (syntax_members){}; }
parameters_ready(L) ::= parameters_ready(L) parameter(P) COMMA. { SYNTAX_APPEND(L, P); }
parameters(L) ::= parameters_ready(L) parameter(P).             { SYNTAX_APPEND(L, P); }
parameters(L) ::= parameters_ready(L).

%type parameter {syntax_member *}
parameter(P) ::= NAME(N) COLON type(T) attributes(A). { P = build_parameter(tree, N, T, A); }

%type attributes {syntax_attributes}
attributes(L) ::= .                            { L = (syntax_attributes){}; }
attributes(L) ::= attributes(L) attribute(A).  { SYNTAX_APPEND(L, A); }

%type attribute {syntax_attribute *}
attribute(A) ::= ATTRIBUTE(N).                 { A = build_attribute(tree, N, (syntax_arguments){}); }
attribute(A) ::= ATTRIBUTE(N) arguments(G).    { A = build_attribute(tree, N, G); }

// ---- Types ----

%type type {syntax_type *}
type(T) ::= NAME(N).                           { T = build_type(tree, N, N, (syntax_types){}); }
type(T) ::= NAME(N) OPEN_ANGLE types(L) CLOSE_ANGLE(E).       { T = build_type(tree, N, E, L); }
type(T) ::= NAME(N) OPEN_ANGLE types(L) COMMA CLOSE_ANGLE(E). { T = build_type(tree, N, E, L); }

%type types {syntax_types}
types(L) ::= type_parameter(T).                { L = (syntax_types){T, T, 1}; }
types(L) ::= types(L) COMMA type_parameter(T). { SYNTAX_APPEND(L, T); }

%type type_parameter {syntax_type *}
type_parameter(T) ::= type(T).
type_parameter(T) ::= number(V).               { T = build_number_parameter(tree, V); }

// ---- Values ----

%type number {syntax_value *}
number(V) ::= INTEGER|FLOAT(N).                { V = build_atom(tree, N); }
number(V) ::= MINUS(M) INTEGER|FLOAT(N).       { V = build_negated(M, build_atom(tree, N)); }

%type path {syntax_value *}
path(V) ::= NAME(N).                           { V = build_atom(tree, N); }
path(V) ::= NAME(Q) DOT NAME(N).               { V = build_qualified(tree, Q, N); }

%type value {syntax_value *}
value(V) ::= number(V).
value(V) ::= path(V).
value(V) ::= STRING(S).                        { V = build_atom(tree, S); }
value(V) ::= MINUS(M) NAME(N).                 { V = build_negated(M, build_atom(tree, N)); }
value(V) ::= path(P) arguments(A).             { V = build_call(P, A); }
value(V) ::= OPEN_PAREN(O) items(L) CLOSE_PAREN(C).
    { V = build_group(tree, SYNTAX_TUPLE, span_join(O.where, C.where), L); }
value(V) ::= OPEN_SQUARE(O) items(L) CLOSE_SQUARE(C).
    { V = build_group(tree, SYNTAX_ARRAY, span_join(O.where, C.where), L); }
value(V) ::= OPEN_BRACE(O) entries(L) CLOSE_BRACE(C).
    { V = build_group(tree, SYNTAX_MAP, span_join(O.where, C.where), L); }

%type items {syntax_items}
%type items_ready {syntax_items}
items_ready(L) ::= .                           { L = (syntax_items){}; }
items_ready(L) ::= items_ready(L) item(I) COMMA. { SYNTAX_APPEND(L, I); }
items(L) ::= items_ready(L) item(I).           { SYNTAX_APPEND(L, I); }
items(L) ::= items_ready(L).

%type item {syntax_item *}
item(I) ::= value(V).                          { I = build_item(tree, nullptr, V); }

%type entries {syntax_items}
%type entries_ready {syntax_items}
entries_ready(L) ::= .                         { L = (syntax_items){}; }
entries_ready(L) ::= entries_ready(L) entry(I) COMMA. { SYNTAX_APPEND(L, I); }
entries(L) ::= entries_ready(L) entry(I).      { SYNTAX_APPEND(L, I); }
entries(L) ::= entries_ready(L).

%type entry {syntax_item *}
entry(I) ::= value(K) COLON value(V).          { I = build_item(tree, K, V); }

%type arguments {syntax_arguments}
arguments(A) ::= OPEN_PAREN(O) passed(L) CLOSE_PAREN(C).
    { A = (syntax_arguments){span_join(O.where, C.where), L}; }

%type passed {syntax_items}
%type passed_ready {syntax_items}
passed_ready(L) ::= .                          { L = (syntax_items){}; }
passed_ready(L) ::= passed_ready(L) argument(I) COMMA. { SYNTAX_APPEND(L, I); }
passed(L) ::= passed_ready(L) argument(I).     { SYNTAX_APPEND(L, I); }
passed(L) ::= passed_ready(L).

%type argument {syntax_item *}
argument(I) ::= item(I).
argument(I) ::= NAME(N) EQUALS value(V).       { I = build_item(tree, build_atom(tree, N), V); }

%code {
struct grammar {
    yyParser lemon;
    uint64_t accepted[256]; /* situations in which grammar_accepts lately said yes */
};

grammar *grammar_create(arena *memory)
{
    grammar *engine = ARENA_NEW(memory, grammar);
    grammar_reset(engine);
    return engine;
}

void grammar_reset(grammar *engine)
{
    ParseInit(&engine->lemon);
}

void grammar_feed(grammar *engine, token next, builder *tree)
{
    Parse(&engine->lemon, next.kind, next, tree);
}

/* Plays out the reductions that the token would cause, on states alone. Lemon itself notices an
 * error only after its default reductions, when some of the choices have gone. */
static bool would_shift(const grammar *engine, int kind)
{
    const yyStackEntry *real = engine->lemon.yytos;
    YYACTIONTYPE pushed[YYSTACKDEPTH], state = real->stateno;
    int count = 0;
    for (;;) {
        YYACTIONTYPE action = yy_find_shift_action((YYCODETYPE)kind, state);
        if (action < YY_MIN_REDUCE)
            return action <= YY_MAX_SHIFTREDUCE || action == YY_ACCEPT_ACTION;
        count += yyRuleInfoNRhs[action - YY_MIN_REDUCE]; /* which is negative */
        if (count < 0) {
            real += count;
            count = 0;
        }
        state = yy_find_reduce_action(count ? pushed[count - 1] : real->stateno,
                                      yyRuleInfoLhs[action - YY_MIN_REDUCE]);
        pushed[count++] = state;
    }
}

/* The answer depends on the token and the stack's states alone, and a few such situations make up
 * most of a schema. One with a shallow stack fits in a word. */
bool grammar_accepts(grammar *engine, int kind)
{
    static_assert(YY_MAX_REDUCE < 1 << 9 && YYNTOKEN < 1 << 8, "these are packed below");
    const yyStackEntry *entry = engine->lemon.yystack, *top = engine->lemon.yytos;
    if (top - entry > 6)
        return would_shift(engine, kind);
    uint64_t situation = 1u << 8 | (unsigned)kind;
    while (entry < top)
        situation = situation << 9 | (++entry)->stateno;
    uint64_t *known = &engine->accepted[situation * 0x9e3779b97f4a7c15U >> 56];
    if (*known != situation && !would_shift(engine, kind))
        return false;
    *known = situation;
    return true;
}
}
