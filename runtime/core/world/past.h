/* The last ticks' values of @history properties, for lag compensation. */
#ifndef ENT_PAST_H
#define ENT_PAST_H

#include "base/heap.h"

#include <entdef/world.h>

typedef struct ent_pasts {
    bool is_kept;                            /* some property of the schema has a @history */
    ENT_ARRAY(struct ent_past_type *) types; /* by index, each made on first use */
    ENT_ARRAY(struct ent_past *) entities;   /* by slot, or NULL */
} ent_pasts;

bool ent_schema_has_history(const ent_schema *schema);
/* As a tick ends. After ENT_ERR_MEMORY some entity's past starts later. */
ent_status ent_pasts_record(ent_world *world, ent_entity *const *changes, size_t count);
void ent_past_release(const ent_entity *entity);
/* Once every entity has been released. */
void ent_pasts_fini(ent_world *world);

#endif
