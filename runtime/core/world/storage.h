/* The pooled storage of an entity's text, lists and maps. Which properties need any is worked out
 * once for each type, so the others cost nothing when an entity is made or freed. */
#ifndef ENT_STORAGE_H
#define ENT_STORAGE_H

#include "value/value.h"

typedef struct ent_pooled_property {
    const ent_type *type;
    const void *initial; /* its default, if that needs storage of its own */
    int32_t at;
    bool is_slot; /* it is an ent_slot, and not a value with some inside */
} ent_pooled_property;

typedef struct ent_storage_plan {
    ent_pooled_property *properties;
    uint32_t count;
    uint32_t cloned_count; /* the first ones, which have an `initial` */
} ent_storage_plan;

bool ent_storage_plan_init(ent_storage_plan *plan, ent_heap *heap, const ent_entity_type *type);
void ent_storage_plan_fini(ent_storage_plan *plan, ent_heap *heap);

/* For an entity that holds its type's default images. After a failure it must still be freed. */
ent_status ent_storage_clone_defaults(const ent_storage_plan *plan, ent_heap *heap,
                                      ent_entity *entity);
void ent_storage_free(const ent_storage_plan *plan, ent_heap *heap, ent_entity *entity);

#endif
