/* Random values, edits and entities for any schema, for tests. Part of libentdef-sim.
 * A seed gives the same ones on every run. They are not fit for secrets. */
#ifndef ENTDEF_RANDOM_H
#define ENTDEF_RANDOM_H

#include <entdef/edit.h>
#include <entdef/world.h>

ENT_BEGIN_DECLS

/* Start one as `ent_random random = {.state = seed};`. */
typedef struct ent_random {
    uint64_t state;
    uint32_t large_bytes; /* now and then text, bytes, a list or a map is up to this large */
    bool finite_only;     /* no NaN and no infinity */
} ent_random;

ENT_API uint64_t ent_random_next(ent_random *random);
/* From zero to `limit` - 1; zero if `limit` is. */
ENT_API uint32_t ent_random_below(ent_random *random, uint32_t limit);
ENT_API bool ent_random_chance(ent_random *random, uint32_t percent);
ENT_API double ent_random_between(ent_random *random, double low, double high);

/* A value that the type allows, laid out for ent_set, often at an extreme. A map's entries are in
 * no order. NULL when out of memory. Free it, with all that it points to, by the next function. */
ENT_API void *ent_random_value(ent_random *random, const ent_type *type);
ENT_API void ent_random_value_free(void *value);

/* Makes one valid write, by any function of edit.h, to the cursor's value or to something in it.
 * It may leave the value as it was. These three fail only when out of memory or given no entity. */
ENT_API ent_status ent_random_edit(ent_random *random, ent_cursor at);
/* Gives each property a random value, with that chance. */
ENT_API ent_status ent_random_fill(ent_random *random, ent_entity *entity, uint32_t percent);
/* Creates `count` entities of random types, filled with that chance; none if there is no type. */
ENT_API ent_status ent_random_populate(ent_random *random, ent_world *world, size_t count,
                                       uint32_t percent);

ENT_END_DECLS

#endif
