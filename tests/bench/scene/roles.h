/* What a scene can do with each entity type of a schema, found by reflection. */
#ifndef BENCH_ROLES_H
#define BENCH_ROLES_H

#include <entdef/entdef.h>

#define NO_BIT UINT32_MAX

/* Only the schemas are required. */
typedef struct roles_def {
    const ent_schema *schema, *client_schema;
    const char *type;       /* the one type to play, in place of all that clients see somewhere */
    const char *unwritten;  /* properties whose names start so keep their first values */
    bool edits_containers;  /* those named `buffs` and `bag` are edited, and not written */
    bool writes_composites; /* one write in three is to a ref, an unbounded text or a struct */
    const char *team; /* the full name of a u8 that holds one of ten teams, and is not written */
} roles_def;

typedef struct bit_list {
    uint32_t *bits;
    uint32_t count;
} bit_list;

typedef struct role {
    const ent_entity_type *type;
    uint32_t position, buffs, bag, team; /* bits, of which all but the first may be NO_BIT */
    bit_list turned;       /* the other volatile properties, which follow the heading */
    bit_list filled;       /* the rest of what clients see, but for those three */
    bit_list written;      /* those of them that change */
    bit_list composites;   /* with `writes_composites`, those of that kind are here instead */
    uint32_t method;       /* its first client method, or ENT_NO_METHOD */
    uint32_t longest_wait; /* in ticks, that its rates can cause */
    bool has_threshold;    /* so clients are exact only once it has come to rest */
} role;

/* The first is the players': the type of which an owner sees most. */
typedef struct roles {
    role *items;
    uint32_t count;
} roles;

/* Fails if the schema has no type with a position that other clients see. */
roles roles_find(const roles_def *def);
void roles_destroy(roles *self);

static inline const ent_property *role_property(const role *self, uint32_t bit)
{
    return &self->type->layout->properties[bit];
}

#endif
