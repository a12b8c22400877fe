/* The life of an entity: its memory, its defaults, its slot and its id. */
#include "world.h"

static ent_pool *pool_of(ent_world *world, const ent_entity_type *type)
{
    ent_pool **pool = &world->pools[type->index];
    if (*pool)
        return *pool;
    if (type->parent && type->parent->layout == type->layout)
        return *pool = pool_of(world, type->parent);
    ent_pool *made = ent_heap_alloc(&world->entities, sizeof *made);
    if (made && ent_pool_init(made, &world->entities, type->layout) == ENT_OK)
        return *pool = made;
    ent_heap_free(&world->entities, made, sizeof *made);
    return NULL;
}

/* Makes room for one more entity in every table. */
static bool reserve_slot(ent_world *world)
{
    if (world->free_slot)
        return true;
    size_t total = (size_t)world->slots.count + 1, changed;
    ent_world_changes(world, &changed);
    if (!ENT_RESERVE(&world->entities, &world->changed, total))
        return false;
    world->changes.end = world->changed.items + changed;
    if (!ENT_RESERVE(&world->entities, &world->slots, total) ||
        !ent_table_reserve(&world->slot_by_id, &world->entities, total))
        return false;
    world->free_slot = world->slots.count++;
    world->slots.items[world->free_slot] = (ent_world_slot){0};
    return true;
}

const void *ent_entity_type_default(const ent_entity_type *type, const ent_property *property)
{
    if (!type->block_defaults && !type->base_defaults)
        return NULL;
    if (property->at < 0)
        return ent_at(type->base_defaults, property->at - type->layout->base_at);
    return ent_at(type->block_defaults, property->at - ENT_BLOCK_AT);
}

/* Copies the default images, then gives each pooled value storage of its own. */
static ent_status apply_defaults(ent_entity *entity)
{
    const ent_entity_type *type = entity->type;
    const ent_layout *layout = type->layout;
    if (!type->block_defaults && !type->base_defaults)
        return ENT_OK;
    if (type->block_defaults)
        memcpy(ent_at(entity, ENT_BLOCK_AT), type->block_defaults, layout->block_size);
    if (type->base_defaults)
        memcpy(ent_at(entity, layout->base_at), type->base_defaults, layout->base_size);

    ent_status status = ENT_OK;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (!ent_type_is_pooled(property->type))
            continue;
        void *value = memset(ent_at(entity, property->at), 0, property->type->size);
        if (!status)
            status = ent_value_clone(&entity->world->values, property->type, value,
                                     ent_entity_type_default(type, property));
    }
    return status;
}

ent_entity *ent_entity_draft(ent_world *world, const ent_entity_type *type, ent_id id)
{
    ent_pool *pool = pool_of(world, type);
    if (!pool || !reserve_slot(world))
        return NULL;
    ent_world_slot *slot = &world->slots.items[world->free_slot];
    ent_entity *entity = ent_pool_take(pool, &world->entities, &slot->slab);
    if (!entity)
        return NULL;
    entity->world = world;
    entity->type = type;
    entity->id = id;
    entity->slot = world->free_slot;
    slot->entity = entity;
    world->free_slot = slot->next_free;
    slot->first_timer = 0;
    if (apply_defaults(entity) != ENT_OK) {
        ent_entity_release(entity);
        return NULL;
    }
    ent_mark_entity(entity);
    return entity;
}

void ent_entity_admit(ent_entity *entity)
{
    ent_world *world = entity->world;
    entity->state = ENT_STATE_ACTIVE;
    ent_table_put(&world->slot_by_id, entity->id, entity->slot);
    ent_world_pass_id(world, entity->id);
}

void ent_entity_release(ent_entity *entity)
{
    ent_world *world = entity->world;
    const ent_layout *layout = entity->type->layout;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        ent_value_free(&world->values, property->type, ent_at(entity, property->at));
    }
    ent_world_slot *slot = &world->slots.items[entity->slot];
    ent_slab *slab = slot->slab;
    *slot = (ent_world_slot){.next_free = world->free_slot};
    world->free_slot = entity->slot;
    ent_pool_give(world->pools[entity->type->index], slab, entity);
}

ent_status ent_entity_restore(ent_world *world, const ent_entity_type *type, ent_id id,
                              ent_entity **entity)
{
    *entity = NULL;
    if (!ent_world_has_type(world, type) || !id || id == UINT64_MAX)
        return ENT_ERR_ARGUMENT;
    if (world->is_ticking || world->is_replica)
        return ENT_ERR_STATE;
    if (ent_world_find(world, id))
        return ENT_ERR_DUPLICATE;
    *entity = ent_entity_draft(world, type, id);
    if (!*entity)
        return ENT_ERR_MEMORY;
    ent_entity_admit(*entity);
    (*entity)->state = ENT_STATE_CREATING;
    world->creating_count++;
    return ENT_OK;
}

/* The next id, or zero when the process has used up its own. */
static ent_id fresh_id(const ent_world *world)
{
    bool is_ours = !world->def.process || world->next_id >> ENT_PROCESS_SHIFT == world->def.process;
    return is_ours && world->next_id != UINT64_MAX ? world->next_id : 0;
}

ent_entity *ent_entity_prepare(ent_world *world, const ent_entity_type *type)
{
    ent_entity *entity;
    ent_entity_restore(world, type, fresh_id(world), &entity);
    return entity;
}

ent_entity *ent_entity_create(ent_world *world, const ent_entity_type *type)
{
    ent_entity *entity = ent_entity_prepare(world, type);
    ent_entity_activate(entity);
    return entity;
}

ent_id ent_world_reserve_id(ent_world *world)
{
    return fresh_id(world) ? world->next_id++ : 0;
}

ent_savepoint ent_world_savepoint(const ent_world *world)
{
    return (ent_savepoint){(size_t)(world->changes.end - world->changed.items), world->next_id};
}

void ent_world_rewind(ent_world *world, ent_savepoint point)
{
    while (world->changes.end > world->changed.items + point.change_count) {
        ent_entity *entity = *--world->changes.end;
        if (world->cluster)
            world->cluster->forget(world->cluster, entity);
        world->creating_count -= entity->state == ENT_STATE_CREATING;
        ent_timers_stop(entity);
        if (ent_entity_is_alive(entity))
            ent_table_remove(&world->slot_by_id, entity->id);
        ent_entity_release(entity);
    }
    world->next_id = point.next_id;
}

void ent_entity_retire(ent_entity *entity)
{
    entity->state = ENT_STATE_DESTROYED;
    ent_table_remove(&entity->world->slot_by_id, entity->id);
    ent_mark_entity(entity);
}

bool ent_entity_is_alive(const ent_entity *entity)
{
    return entity && entity->state != ENT_STATE_DESTROYED;
}

void *ent_entity_user(const ent_entity *entity)
{
    return ent_entity_slot(entity)->user;
}

void ent_entity_set_user(ent_entity *entity, void *user)
{
    ent_entity_slot(entity)->user = user;
}

uint32_t ent_entity_space(const ent_entity *entity)
{
    return ent_entity_slot(entity)->space;
}

void ent_entity_put_in_space(ent_entity *entity, uint32_t space)
{
    ent_entity_slot(entity)->space = space;
    ent_mark_entity(entity);
    entity->is_changed = ENT_CHANGED_SPACE;
}

ent_status ent_entity_set_space(ent_entity *entity, uint32_t space)
{
    if (!ent_has_body(entity, ENT_SIDE_CELL))
        return ENT_ERR_READ_ONLY;
    ent_entity_put_in_space(entity, space);
    return ENT_OK;
}
