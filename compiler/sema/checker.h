/* What the files of sema/ share while they turn syntax trees into a model.
 *
 * A declaration is resolved when it is first needed. After an error the work goes on with a
 * stand-in that accepts anything (`bad_type`, a NULL value, a scope that `is_open`), so that each
 * mistake is reported once and every other one is still found. */
#ifndef SEMA_CHECKER_H
#define SEMA_CHECKER_H

#include "model/model.h"
#include "model/spell.h"
#include "sema/builtins.h"
#include "support/diagnostics.h"
#include "support/text.h"
#include "syntax/parser.h"

/* ---- Scopes (scope.c) ---- */

typedef struct scope_entry {
    const char *name;
    span where;
    const char *renamed_to; /* set if this is a former name */
    uint32_t position;      /* in declared order */
    void *meaning;
    uint64_t bound_in; /* the last argument list that named it, and where */
    span bound_at;
} scope_entry;

typedef struct scope {
    const struct scope *parent;
    map names;
    VEC(scope_entry *) entries;
    bool is_open;  /* an error hides names that it may hold, so none is reported as unknown */
    bool has_gaps; /* an error dropped an entry, so positions cannot be trusted */
} scope;

typedef VEC(syntax_name) former_names;

/* ---- Symbols (symbols.c) ---- */

typedef enum symbol_state {
    SYMBOL_WAITING,
    SYMBOL_ACTIVE,
    SYMBOL_DONE,
    SYMBOL_BROKEN
} symbol_state;

typedef struct symbol {
    const syntax_declaration *syntax;
    symbol_state state;
    bool is_used;
    struct symbol *needed_by; /* while it is active */
    span needed_at;
    bool is_parent;  /* a declaration names it as one */
    uint32_t height; /* of its chain of parents, aliases or constants */
    const model_type *type;
    model_constant *constant;
    model_levels *levels;
    struct checked_component *component;
    struct checked_entity *entity; /* there from the start, for a ref to point to */
} symbol;

#define KIND_BIT(kind) (1U << (kind))

typedef struct checker {
    arena *memory;
    arena *scratch; /* freed by the end of the check: nothing in the model may point into it */
    diagnostics *errors;

    scope globals;
    scope former_globals[SYNTAX_KIND_COUNT];
    VEC(symbol *) symbols;
    map lost_names;
    map choice_names; /* of every enum member and variant arm */
    symbol *active;
    unsigned nesting;
    bool reported_nesting;
    uint64_t total_members, total_types, total_bytes;
    bool is_too_large; /* one of those has passed its limit, so nothing more is checked */
    uint64_t suggestions_tried;
    uint64_t argument_lists;

    map interned_types;
    const model_type *bad_type;

    map constant_values;              /* by symbol and type */
    const syntax_value *constant_use; /* the use of the constant whose value is being checked */
    bool constant_failed;

    VEC(const model_constant *) constants;
    VEC(const model_alias *) aliases;
    VEC(const model_type *) types;
    VEC(const model_component *) components;
    VEC(model_entity *) entities;
    VEC(const model_key_kind *) key_kinds;
    map kinds_by_name;
    map sheet_columns; /* by heading and layout */
} checker;

/* Checks the files, given in declared order. NULL if there is any error, a syntax error too. */
model *check_files(const syntax_file *const *files, size_t count, bool lacks_files,
                   diagnostics *errors);

void scope_init(checker *c, scope *names, const scope *parent);

/* Searches the parents too, and finds no former name. */
scope_entry *scope_find(const scope *names, const char *name);
bool scope_has_former(const scope *names, const char *name);

/* Adds a name without any check, hiding a parent's. */
scope_entry *scope_insert(checker *c, scope *names, syntax_name name, void *meaning);

/* Adds a name, or reports the clash and returns NULL. `what` is "field", "member" and so on. */
scope_entry *scope_declare(checker *c, scope *names, syntax_name name, const char *what,
                           void *meaning);

/* Adds a former name of `owner`, or reports why it cannot be one. */
bool scope_claim(checker *c, scope *names, syntax_name former, const char *owner);

/* `known`, then those of `was` that could be claimed. Call it once the live names are in. A name
 * with a dot is a move, which each entity claims again in full. */
model_names scope_claim_all(checker *c, scope *names, const former_names *was, const char *owner,
                            model_names known);

/* Whether `name` may be missing only because of an earlier error. */
bool scope_may_have_lost(const checker *c, const scope *names, const char *name);

/* Reports "OWNER has no WHAT 'name'" with a suggestion, unless the name may have been lost. Returns
 * the diagnostic if it had no suggestion to make. */
diagnostic *scope_report_unknown(checker *c, const scope *names, syntax_name name,
                                 const char *owner, const char *what);

/* Whether the run's budget for spelling suggestions allows one more comparison. */
bool may_guess(checker *c);

/* Matches arguments to the entries of a scope, one at a time (arguments.c). */
typedef struct binder {
    const scope *names;
    uint32_t count; /* of positions */
    const char *owner;
    const char *what;
    uint64_t serial;
    uint32_t positional_count;
    bool has_named;
    bool gave_up;
} binder;

/* The position that the argument is for, or MODEL_ABSENT after an error. */
uint32_t bind_argument(checker *c, binder *list, const syntax_item *argument);

/* NULL if there is none. To be looked up by another declaration is to be used. */
symbol *symbol_named(const checker *c, const char *name);

/* Finds a declaration of one of `kinds`, or reports that `what` ("a type") was expected. */
symbol *symbol_find(checker *c, syntax_name name, unsigned kinds, const char *what);

/* Resolves it if need be. False if it is broken, or if this use closes a cycle. */
bool symbol_resolve(checker *c, symbol *found, span use);

/* Puts the active symbol one above `below` in a chain. False past the limit. */
bool symbol_extend_chain(checker *c, const symbol *below, span use, const char *what);

/* The resolved parent of the active component or entity; NULL if it has none or it is broken. */
symbol *symbol_parent(checker *c);

/* Bounds recursion. Pair each true result with `c->nesting--`. */
bool enter_nesting(checker *c, span where);

/* ---- The schema's totals (totals.c) ---- */

/* False if the schema is too large. */
bool spend_members(checker *c, uint64_t count, span where);

void spend_on_value(checker *c, const model_value *built, span where);
void spend_on_type(checker *c, const model_type *type, span where);
void spend_on_component(checker *c, const model_component *component);
void spend_on_entity(checker *c, struct checked_entity *self);

/* ---- Numbers (numbers.c) ---- */

/* A number as written, before it has a type. */
typedef struct literal {
    const syntax_value *use; /* it, or the constant that led to it */
    const syntax_value *written;
    bool is_whole; /* written as an integer */
    bool is_huge;  /* past 64 bits, or past a double */
    bool is_negative;
    uint64_t magnitude;
    double real;
    float single;
} literal;

/* Follows constants to a number. `expected` is for the message: "a number". */
bool read_literal(checker *c, const syntax_value *value, const char *expected, literal *result);
const char *literal_text(checker *c, const literal *number);

/* Converts to an integer or float kind. literal_fits does so without reporting. */
bool literal_fits(const literal *number, ent_kind kind, ent_number *result);
bool literal_convert(checker *c, const literal *number, ent_kind kind, ent_number *result);

/* A whole number from `least` to `most`; `what` is "a length". */
bool read_count(checker *c, const syntax_value *value, const char *what, uint32_t least,
                uint32_t most, uint32_t *result);

/* A finite number that a float holds, above zero or at least zero. */
bool read_distance(checker *c, const syntax_value *value, const char *what, bool allows_zero,
                   literal *result);

ent_number integer_least(ent_kind kind);
ent_number integer_most(ent_kind kind);
int number_compare(ent_number a, ent_number b, ent_kind kind);

/* ---- Types (types.c) ---- */

typedef struct checked_type {
    model_type model;
    scope names; /* of its members */
} checked_type;

void types_init(checker *c);
const model_type *resolve_type(checker *c, const syntax_type *syntax);

/* NULL unless `name` is a built-in type that needs no parameter. */
const model_type *builtin_type(checker *c, const char *name);

/* `bare` with the flags, bounds and step of `limits`. */
const model_type *limited_type(checker *c, const model_type *bare, const ent_type *limits);

/* Lays a new type out, gives it its default, and lists it; or returns bad_type past a limit.
 * `values` are an enum's. */
const model_type *finish_type(checker *c, checked_type *draft, const ent_number *values,
                              span where);

static inline const scope *type_scope(const model_type *type)
{
    return &((const checked_type *)type)->names;
}

/* ---- Values (values.c, value_forms.c, constants.c) ---- */

/* Of one value, with its constants expanded. */
#define MAX_VALUE_WEIGHT 4194304U

/* The value in that type, within its range; or NULL after an error. */
const model_value *check_value(checker *c, const syntax_value *syntax, const model_type *type);

/* The same for the bare type, once the value is known to name no constant. */
const model_value *check_form(checker *c, const syntax_value *syntax, const model_type *type);

const model_value *initial_value(checker *c, const model_type *type);

/* Copies `draft`, filling in its weight and whether it is zero. */
const model_value *make_value(checker *c, model_value draft);

bool value_is_in_range(const model_value *value, const model_type *type);

/* An error in a value. Inside a constant, it is reported where the constant is used. */
diagnostic *value_error(checker *c, span where, const char *format, ...) ENT_PRINTF(3, 4);

/* Reports "expected ..., found ...", or that the value is an unknown name. */
diagnostic *report_mismatch(checker *c, const syntax_value *found, const char *expected);

/* The constant that a value names, or NULL. It may not be resolved yet. */
symbol *named_constant(const checker *c, const syntax_value *value);
bool is_word(const syntax_value *value, const char *word);
bool is_builtin_value_name(const char *name);

/* Where a name or a call has its last name, and its qualifier. */
syntax_name value_name(const syntax_value *value);
syntax_name value_qualifier(const syntax_value *value);

/* ---- Declarations: each resolves `c->active`, and is false if it is of no use ---- */

bool resolve_constant(checker *c, symbol *self);
bool resolve_alias(checker *c, symbol *self);
bool resolve_enum(checker *c, symbol *self);
bool resolve_struct(checker *c, symbol *self);
bool resolve_variant(checker *c, symbol *self);
bool resolve_levels(checker *c, symbol *self);
bool resolve_component(checker *c, symbol *self);
bool resolve_entity(checker *c, symbol *self);

/* The struct of a method's arguments, or NULL if it has none. */
const model_type *resolve_arguments(checker *c, const syntax_member *method);
/* A struct whose one field is `value`, or NULL. */
const model_type *resolve_reply(checker *c, const syntax_member *method);

/* Reports that a member has a form that the active declaration does not allow. */
diagnostic *report_member_form(checker *c, const syntax_member *member);

#endif
