/* The types that the language has built in, by name. */
#ifndef SEMA_BUILTINS_H
#define SEMA_BUILTINS_H

#include "support/text.h"

#include <entdef/schema.h>

typedef struct builtin {
    const char *name;
    ent_kind kind;
    uint32_t lanes;
    uint32_t least_parameters, most_parameters;
    const char *usage;
} builtin;

/* NULL if there is none. */
const builtin *find_builtin(const char *name);
bool is_builtin_type_name(const char *name);
void offer_builtin_types(suggestion *guess);

const char *kind_spelling(ent_kind kind);

#endif
