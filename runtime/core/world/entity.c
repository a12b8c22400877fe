/* The life of an entity: its memory, its defaults, its slot and its id. */
#include "entity.h"

static ent_pool *pool_of(ent_world *world, const ent_entity_type *type);

/* A prefab shares its parent's. */
static ent_pool *make_pool(ent_world *world, const ent_entity_type *type)
{
    if (type->parent && type->parent->layout == type->layout)
        return pool_of(world, type->parent);
    ent_pool *made = ent_heap_alloc(&world->entities, sizeof *made);
    if (made && ent_pool_init(made, &world->entities, &world->slabs, type->layout) == ENT_OK)
        return made;
    ent_heap_free(&world->entities, made, sizeof *made);
    return NULL;
}

/* A type has a storage plan exactly when it has a pool. */
static ent_pool *pool_of(ent_world *world, const ent_entity_type *type)
{
    ent_pool **pool = &world->pools[type->index];
    ent_storage_plan *storage = &world->types[type->index].storage;
    if (*pool ||
        !ent_storage_plan_init(storage, &world->entities, ent_world_built_type(world, type)))
        return *pool;
    *pool = make_pool(world, ent_world_built_type(world, type));
    if (!*pool)
        ent_storage_plan_fini(storage, &world->entities);
    return *pool;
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
        !ENT_RESERVE(&world->entities, &world->histories.slots, total) ||
        !ENT_RESERVE(&world->entities, &world->turnover, 2 * total) ||
        !ent_table_reserve(&world->slot_by_id, &world->entities, total))
        return false;
    world->free_slot = world->slots.count++;
    world->slots.items[world->free_slot] = (ent_world_slot){0};
    world->histories.slots.items[world->free_slot] = (ent_history_slot){0};
    return true;
}

const void *ent_entity_type_default(const ent_entity_type *type, const ent_property *property)
{
    bool is_base = property->at < 0;
    const void *image = is_base ? type->base_defaults : type->block_defaults;
    int32_t image_at = is_base ? type->layout->base_at : ENT_BLOCK_AT;
    return image ? ent_at(image, property->at - image_at) : NULL;
}

const void *ent_world_default(const ent_world *world, const ent_entity_type *type,
                              const ent_property *property)
{
    if (!ent_world_has_type(world, type))
        return NULL;
    const ent_defaults *reloaded = ent_reloaded_defaults(world, type);
    return ent_entity_type_default(reloaded ? &reloaded->images : type, property);
}

static const ent_storage_plan *storage_of(const ent_entity *entity)
{
    return &entity->world->types[entity->type->index].storage;
}

static void fill_block(void *block, const void *image, size_t size)
{
    if (image)
        memcpy(block, image, size);
    else if (size)
        memset(block, 0, size);
}

/* Copies the default images, then gives each pooled value that needs it storage of its own. */
static ent_status apply_defaults(ent_entity *entity)
{
    const ent_defaults *reloaded = ent_reloaded_defaults(entity->world, entity->type);
    const ent_entity_type *type = reloaded ? &reloaded->images : entity->type;
    const ent_layout *layout = type->layout;
    fill_block(ent_at(entity, ENT_BLOCK_AT), type->block_defaults, layout->block_size);
    fill_block(ent_at(entity, layout->base_at), type->base_defaults, layout->base_size);
    ent_entity_clear_mask(entity);
    return ent_storage_clone_defaults(reloaded ? &reloaded->storage : storage_of(entity),
                                      &entity->world->values, entity);
}

static uint8_t first_flags(const ent_layout *layout)
{
    uint32_t flags = layout->mask_words << ENT_ENTITY_WORDS_SHIFT;
    return flags <= UINT8_MAX ? (uint8_t)flags : 0;
}

/* Takes the entity out of its type's members and its ancestors', as far as `end`. */
static void leave_types(const ent_entity *entity, const ent_entity_type *end)
{
    ent_world *world = entity->world;
    ent_slot_set_remove(&world->members, entity->slot);
    for (const ent_entity_type *type = ent_world_built_type(world, entity->type); type != end;
         type = type->parent)
        ent_slot_set_remove(&world->types[type->index].members, entity->slot);
}

static bool join_types(ent_entity *entity)
{
    ent_world *world = entity->world;
    if (!ent_slot_set_add(&world->members, &world->entities, entity->slot))
        return false;
    for (const ent_entity_type *type = ent_world_built_type(world, entity->type); type;
         type = type->parent) {
        if (!ent_slot_set_add(&world->types[type->index].members, &world->entities, entity->slot)) {
            leave_types(entity, type);
            return false;
        }
    }
    entity->flags |= ENT_ENTITY_LISTED;
    return true;
}

static void unlist(ent_entity *entity)
{
    if (entity->flags & ENT_ENTITY_LISTED)
        leave_types(entity, NULL);
    entity->flags &= (uint8_t)~ENT_ENTITY_LISTED;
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
    *entity = (ent_entity){.world = world,
                           .type = type,
                           .id = id,
                           .slot = world->free_slot,
                           .flags = first_flags(type->layout)};
    slot->entity = entity;
    ENT_ASSERT(world->changes.end < world->changed.items + world->changed.capacity);
    world->free_slot = slot->next_free;
    slot->first_timer = 0;
    if (apply_defaults(entity) != ENT_OK || !join_types(entity)) {
        ent_entity_release(entity);
        return NULL;
    }
    ent_mark_entity(entity);
    return entity;
}

static void note_turnover(const ent_entity *entity)
{
    ent_u32_array *turnover = &entity->world->turnover;
    ENT_ASSERT(turnover->count < turnover->capacity);
    turnover->items[turnover->count++] = entity->slot;
}

void ent_entity_admit(ent_entity *entity)
{
    ent_world *world = entity->world;
    ENT_ASSERT(entity->state == ENT_STATE_DESTROYED && !ent_world_find(world, entity->id));
    entity->state = ENT_STATE_ACTIVE;
    note_turnover(entity);
    ent_table_put(&world->slot_by_id, entity->id, entity->slot);
    ent_world_pass_id(world, entity->id);
    /* Ids count up, so in a large world a later creation need not wait for the table. */
    ent_table_prefetch(&world->slot_by_id, entity->id + 4);
}

void ent_entity_release(ent_entity *entity)
{
    ent_world *world = entity->world;
    if (entity->flags & ENT_ENTITY_HAS_HISTORY || world->is_replica)
        ent_history_release(entity);
    ent_past_release(entity);
    unlist(entity);
    ent_storage_free(storage_of(entity), &world->values, entity);
    ent_world_slot *slot = &world->slots.items[entity->slot];
    ent_slab *slab = slot->slab;
    *slot = (ent_world_slot){.next_free = world->free_slot};
    world->free_slot = entity->slot;
    ent_pool_give(slab, entity);
}

/* The next id, or zero when the process has used up its own. */
static ent_id fresh_id(const ent_world *world)
{
    ent_id id = world->next_id;
    return ent_world_may_give(world, id) && id != UINT64_MAX ? id : 0;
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
    (*entity)->is_changed |= id == fresh_id(world) ? ENT_CHANGED_FRESH_ID : 0;
    ent_entity_admit(*entity);
    (*entity)->state = ENT_STATE_CREATING;
    world->creating_count++;
    return ENT_OK;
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
    return (ent_savepoint){(size_t)(world->changes.end - world->changed.items), world->next_id,
                           world->turnover.count};
}

void ent_world_rewind(ent_world *world, ent_savepoint point)
{
    ENT_ASSERT(world->changes.end >= world->changed.items + point.change_count);
    /* Reviewers start afresh, so that they keep nothing of what goes. */
    ent_world_end_reviews(world);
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
    world->turnover.count = point.turnover_count;
}

void ent_entity_retire(ent_entity *entity)
{
    ENT_ASSERT(ent_world_find(entity->world, entity->id) == entity);
    entity->state = ENT_STATE_DESTROYED;
    note_turnover(entity);
    unlist(entity);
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
    entity->is_changed |= ENT_CHANGED_SPACE;
}

ent_status ent_entity_set_space(ent_entity *entity, uint32_t space)
{
    if (!ent_has_body(entity, ENT_SIDE_CELL))
        return ENT_ERR_READ_ONLY;
    ent_entity_put_in_space(entity, space);
    return ENT_OK;
}
