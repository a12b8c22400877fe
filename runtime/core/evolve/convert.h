/* Reading a value of one type as another, by the rules of evolve.h. */
#ifndef ENT_CONVERT_H
#define ENT_CONVERT_H

#include "evolve.h"

#include "value/value.h"

/* Whether the two types agree at the top, whatever they hold and whatever their bounds. */
bool ent_kinds_fit(const ent_type *from, const ent_type *to);

/* Whether the value goes inside an optional that was not there before. */
static inline bool ent_becomes_optional(const ent_type *from, const ent_type *to)
{
    return to->kind == ENT_KIND_OPTIONAL && from->kind != ENT_KIND_OPTIONAL;
}

/* Builds a value in zeroed memory; after a failure it must still be freed. Numbers are not checked
 * against `to`'s ranges: a client shows what the server has. */
ent_status ent_value_convert(ent_names *names, ent_heap *heap, const ent_type *to, void *value,
                             const ent_type *from, const void *source);

#endif
