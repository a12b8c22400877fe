/* The names that generated C declares, and errors for declarations that need the same one. */
#ifndef EMIT_C_CLASHES_H
#define EMIT_C_CLASHES_H

#include "support/diagnostics.h"

/* The declaration in the schema that a name is made for. */
typedef struct c_origin {
    const char *name;
    span where; /* or nowhere, and then `name` says what else has the name: "a keyword" */
    const struct c_origin *within; /* the component or entity of a field or method */
} c_origin;

/* A large schema has many names and almost never a clash, so a first pass keeps their hashes alone.
 * Only if two are equal does a second, with `errors` set, keep the names and report the clashes.
 * Starts as {.memory = memory}. */
typedef struct c_names {
    arena *memory;
    VEC(uint64_t) hashes;
    diagnostics *errors;
    map origins;
    map reported;
} c_names;

/* Keeps what `origin` points to, and nothing else that it is given. */
void c_names_add(c_names *names, const char *name, size_t size, const c_origin *origin);

/* Ends the first pass. If a name may have come twice, starts the second and returns true. */
bool c_names_need_report(c_names *names, diagnostics *errors);

#endif
