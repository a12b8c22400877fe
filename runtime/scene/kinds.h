/* What a record's `type` can name, and the schema of the world that keeps blocks. There, each
 * component and variant is an entity type that holds it and nothing else. */
#ifndef ENT_SCENE_KINDS_H
#define ENT_SCENE_KINDS_H

#include "base/arena.h"
#include "base/table.h"

typedef struct ent_record_kind {
    const char *name;
    const ent_entity_type *type;    /* the schema's own, or a block's */
    const ent_component *component; /* NULL for an entity */
    const ent_type *variant;
} ent_record_kind;

typedef struct ent_kind_name {
    const char *chars; /* not ended by a NUL */
    uint32_t size;
    uint32_t next; /* of the same hash; like the tables' values, it counts from one */
    const ent_record_kind *kind;
    bool is_former;
} ent_kind_name;

typedef struct ent_kinds {
    ent_arena arena;
    ent_schema blocks;
    ent_record_kind *items;
    uint32_t count;
    ENT_ARRAY(ent_kind_name) names;
    ent_table name_by_hash, kind_by_component;
} ent_kinds;

/* It must not move afterwards. Finish it whatever the result. */
bool ent_kinds_init(ent_kinds *kinds, ent_heap *heap, const ent_schema *schema);
/* Gives a kind to the prefab of that name, if a reload has added one. False when out of memory. */
bool ent_kinds_learn(ent_kinds *kinds, const ent_world *world, const char *name);
void ent_kinds_fini(ent_kinds *kinds);

/* Ignores case and underscores, but prefers the exact name, and a present name to a former one.
 * If that leaves two, `rival` is the second. */
const ent_record_kind *ent_kinds_find(const ent_kinds *kinds, const char *name,
                                      const ent_record_kind **rival);
const ent_record_kind *ent_kinds_of(const ent_kinds *kinds, const ent_component *component);

#endif
