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

/* Whether it comes out of one. */
static inline bool ent_leaves_optional(const ent_type *from, const ent_type *to)
{
    return ent_becomes_optional(to, from);
}

/* Whether a map's key is an enum's member that can only be read as its fallback. */
bool ent_key_falls_back(ent_names *names, const ent_type *to, const ent_type *from,
                        const void *key);

/* Builds a value in zeroed memory; after a failure it must still be freed. Numbers are not checked
 * against `to`'s ranges: a client shows what the server has. A member or arm that `to` lacks is
 * read as its fallback, and without one is ENT_ERR_INCOMPATIBLE. Where `to` is narrower,
 * ent_value_mismatch must have passed the value. */
ent_status ent_value_convert(ent_names *names, ent_heap *heap, const ent_type *to, void *value,
                             const ent_type *from, const void *source);

#endif
