/* Memory for the entities of one layout, in slabs, so that neighbours in time are neighbours in
 * memory and no entity ever moves. */
#ifndef ENT_POOL_H
#define ENT_POOL_H

#include "codec/plan.h"

enum {
    ENT_LINE_BYTES = 64 /* of a cache */
};

typedef struct ent_slab ent_slab;

/* The slabs of all of a world's pools. */
typedef struct ent_slabs {
    ent_slab *newest;
    ent_slab **trim_at; /* the link that a trim has come to; NULL while there is none */
} ent_slabs;

typedef struct ent_pool {
    ent_plan plan;
    ent_slabs *slabs;
    ent_slab *with_room; /* those of its slabs that are not full */
    uint32_t lead_bytes; /* the base block and dirty mask, before the ent_entity */
    uint32_t stride;
    uint32_t capacity; /* entities, in all its slabs */
} ent_pool;

ent_status ent_pool_init(ent_pool *pool, ent_heap *heap, ent_slabs *slabs,
                         const ent_layout *layout);
/* Its slabs must have gone, by ent_slabs_fini. */
void ent_pool_fini(ent_pool *pool, ent_heap *heap);

/* A place for an entity, or NULL. Only its padding is sure to be zero. It goes back with the slab
 * that it came from. */
ent_entity *ent_pool_take(ent_pool *pool, ent_heap *heap, ent_slab **slab);
void ent_pool_give(ent_slab *slab, ent_entity *entity);

/* As ent_heap_trim_step, for the slabs that are empty and have given no place since the trim
 * before. */
void ent_slabs_trim_step(ent_slabs *slabs, ent_heap *heap, bool starts);
void ent_slabs_fini(ent_slabs *slabs, ent_heap *heap);

#endif
