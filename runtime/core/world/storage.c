/* An empty value owns nothing, so a new entity can keep the one in its type's default image. */
#include "storage.h"

static bool is_slot(const ent_type *pooled)
{
    return !ent_type_is_composite(pooled) || pooled->kind == ENT_KIND_LIST ||
           pooled->kind == ENT_KIND_MAP;
}

/* Whether a copy of its bytes would differ from a clone. Empty text and bytes point to a NUL. */
static bool needs_clone(const ent_type *type, const void *value)
{
    if (!ent_type_is_pooled(type))
        return false;
    if (is_slot(type)) {
        const ent_slot *slot = value;
        return slot->count || slot->capacity || (!slot->items && !ent_type_is_composite(type));
    }
    ent_children children = ent_children_of(type, value);
    for (uint32_t i = 0; i < children.count; i++) {
        if (needs_clone(ent_child_type(&children, i), ent_child(&children, i)))
            return true;
    }
    return false;
}

static void add_properties(ent_storage_plan *plan, const ent_entity_type *type, bool are_cloned)
{
    for (uint32_t bit = 0; bit < type->layout->property_count; bit++) {
        const ent_property *property = &type->layout->properties[bit];
        if (!ent_type_is_pooled(property->type))
            continue;
        const void *initial = ent_entity_type_default(type, property);
        if (initial && !needs_clone(property->type, initial))
            initial = NULL;
        if ((initial != NULL) == are_cloned)
            plan->properties[plan->count++] = (ent_pooled_property){
                property->type, initial, property->at, is_slot(property->type)};
    }
}

bool ent_storage_plan_init(ent_storage_plan *plan, ent_heap *heap, const ent_entity_type *type)
{
    *plan = (ent_storage_plan){0};
    size_t count = 0;
    for (uint32_t bit = 0; bit < type->layout->property_count; bit++)
        count += ent_type_is_pooled(type->layout->properties[bit].type);
    if (!count)
        return true;
    plan->properties = ent_heap_alloc(heap, count * sizeof *plan->properties);
    if (!plan->properties)
        return false;
    add_properties(plan, type, true);
    plan->cloned_count = plan->count;
    add_properties(plan, type, false);
    return true;
}

void ent_storage_plan_fini(ent_storage_plan *plan, ent_heap *heap)
{
    ent_heap_free(heap, plan->properties, plan->count * sizeof *plan->properties);
    *plan = (ent_storage_plan){0};
}

ent_status ent_storage_clone_defaults(const ent_storage_plan *plan, ent_heap *heap,
                                      ent_entity *entity)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < plan->cloned_count; i++) {
        const ent_pooled_property *property = &plan->properties[i];
        void *value = memset(ent_at(entity, property->at), 0, property->type->size);
        if (!status)
            status = ent_value_clone(heap, property->type, value, property->initial);
    }
    return status;
}

void ent_storage_free(const ent_storage_plan *plan, ent_heap *heap, ent_entity *entity)
{
    const ent_pooled_property *property = plan->properties;
    for (uint32_t left = plan->count; left--; property++) {
        void *value = ent_at(entity, property->at);
        if (!property->is_slot || ((const ent_slot *)value)->capacity)
            ent_value_free(heap, property->type, value);
    }
}
