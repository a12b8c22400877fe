/* Memory for the entities of one layout, in slabs, so that neighbours in time are neighbours in
 * memory and no entity ever moves. */
#ifndef ENT_POOL_H
#define ENT_POOL_H

#include "codec/plan.h"

enum {
    ENT_LINE_BYTES = 64 /* of a cache */
};

typedef struct ent_slab ent_slab;

typedef struct ent_pool {
    ent_plan plan;
    ent_slab *slabs;     /* all of them */
    ent_slab *with_room; /* those that are not full */
    uint32_t lead_bytes; /* the base block and dirty mask, before the ent_entity */
    uint32_t stride;
    uint32_t capacity; /* entities, in all slabs */
} ent_pool;

ent_status ent_pool_init(ent_pool *pool, ent_heap *heap, const ent_layout *layout);
void ent_pool_fini(ent_pool *pool, ent_heap *heap);

/* A place for an entity, or NULL. Only its padding is sure to be zero. It goes back with the slab
 * that it came from. */
ent_entity *ent_pool_take(ent_pool *pool, ent_heap *heap, ent_slab **slab);
void ent_pool_give(ent_pool *pool, ent_slab *slab, ent_entity *entity);

/* Releases slabs that have been empty since the last call. */
void ent_pool_trim(ent_pool *pool, ent_heap *heap);

#endif
