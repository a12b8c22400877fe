/* How the schema's names are spelt in C. Each rule looks at one scope alone, so a name elsewhere,
 * such as a server-only one, never changes a spelling. */
#ifndef EMIT_C_PLAN_SPELLING_H
#define EMIT_C_PLAN_SPELLING_H

#include "emit/c/clashes.h"
#include "support/text.h"

typedef struct c_speller {
    arena *memory;
    const char *prefix;       /* of functions and types: "arena" */
    const char *upper_prefix; /* of constants: "ARENA" */
    map reserved;
    text_list windows_macros; /* members that kept such a name; one may repeat */
    map scope;                /* what holds each name, among those being spelt */
} c_speller;

/* Part of a longer name. */
typedef struct c_word {
    const char *written;
    const char *lower; /* in functions and types */
    const char *upper; /* in constants */
    bool has_capital;  /* as written; only then can another word be spelt like it */
} c_word;

/* `name` is any text, such as a file's stem; the prefix is made from it. */
void c_speller_init(c_speller *speller, arena *memory, const char *name);

/* A type's name goes to snake case. A field's keeps its case, except in constants. */
c_word c_word_of_type(c_speller *speller, const char *name);
c_word c_word_of_field(c_speller *speller, const char *name);

void c_spell_as_written(c_word *word);

/* Words that would meet are spelt as written. The first `fixed` are spelt as if the rest were
 * not there. */
void c_resolve_collisions(c_speller *speller, c_word *const *words, size_t count, size_t fixed);

/* One member of a struct that is being named. */
typedef struct c_member {
    const char *name; /* as wanted, and then as spelt */
    const char *type; /* the name of its C type */
    const char *doc;
    bool is_wide;    /* a 64-bit number, which needs ENT_ALIGN8 */
    bool is_derived; /* its name is no field's, and gives way to those that are */
} c_member;

/* Spells each member so that it is no keyword, likely macro, type of a member, or other member.
 * Nor is it one of `taken`, which ends in NULL. */
void c_spell_members(c_speller *speller, c_member *members, size_t count, const char *const *taken);

/* The parameter for a member of a method's arguments. It keeps the member's name, unless that could
 * hide something which the function needs. */
const char *c_spell_parameter(const c_speller *speller, const char *name, size_t index);

/* ---- What C, C++ and their libraries keep for themselves ---- */

/* Adds the keywords, and the macros in lower case. */
void c_add_reserved_members(c_speller *speller);

/* Whether it starts as a family of macros in lower case does. */
bool c_is_windows_macro(const char *name);
bool c_is_macro_family(const char *name);

/* Whether every name with this prefix, in either case, belongs to a library. */
bool c_is_reserved_prefix(const char *upper_prefix);

/* Claims the library's names that start with the speller's prefix. */
void c_add_library_names(c_names *names, const c_speller *speller);

#endif
