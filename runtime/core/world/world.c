/* A world: finding its entities, and ending its ticks. */
#include "world.h"

#include "lifecycle.h"

enum {
    MANY_CHANGES = 2048, /* fewer are cleared sooner than workers wake */
    CLEAR_AHEAD = 48,    /* entities, between loading one and clearing it */
    DEFAULT_CALL_BYTES = 16 << 20
};

ent_world *ent_world_create(const ent_world_def *def)
{
    if (!def || !def->schema || def->schema->tables_version != ENT_TABLES_VERSION)
        return NULL;
    ent_world *world = ent_object_alloc(&def->allocator, sizeof *world);
    if (!world)
        return NULL;
    world->def = *def;
    world->def.max_call_bytes = def->max_call_bytes ? def->max_call_bytes : DEFAULT_CALL_BYTES;
    world->next_id =
        (ent_id)def->process << ENT_PROCESS_SHIFT | (def->first_id ? def->first_id : 1);
    ent_heap_init(&world->entities, &def->allocator);
    ent_heap_init(&world->values, &def->allocator);
    world->stage.heap = world->histories.heap = world->calls.encoded.heap = &world->values;
    world->calls.encoded.max_bytes = ENT_MAX_VALUE_BYTES;
    world->histories.tick_count = &world->tick_count;
    world->pasts.is_kept = ent_schema_has_history(def->schema);

    world->pools = ent_heap_alloc(&world->entities, def->schema->type_count * sizeof(ent_pool *));
    world->types = ent_heap_alloc(&world->entities, def->schema->type_count * sizeof *world->types);
    if (!world->pools || !world->types || !ENT_RESERVE(&world->entities, &world->slots, 1) ||
        !ENT_RESERVE(&world->entities, &world->changed, 1)) {
        ent_world_destroy(world);
        return NULL;
    }
    world->slots.items[world->slots.count++] = (ent_world_slot){0};
    world->changes.end = world->changed.items;
    return world;
}

/* The pool that belongs to type `index`, if it has one that is not its parent's. */
static ent_pool *own_pool(const ent_world *world, uint32_t index)
{
    const ent_entity_type *type = world->def.schema->types[index];
    bool is_prefab = type->parent && type->parent->layout == type->layout;
    return is_prefab ? NULL : world->pools[index];
}

static void free_types(ent_world *world)
{
    ent_heap *heap = &world->entities;
    uint32_t type_count = world->def.schema->type_count;
    for (uint32_t i = 0; i < type_count && world->pools && world->types; i++) {
        ent_pool *pool = own_pool(world, i);
        if (pool)
            ent_pool_fini(pool, heap);
        ent_heap_free(heap, pool, sizeof *pool);
        ent_storage_plan_fini(&world->types[i].storage, heap);
        ent_slot_set_fini(&world->types[i].members, heap);
    }
    ent_heap_free(heap, world->pools, type_count * sizeof(ent_pool *));
    ent_heap_free(heap, world->types, type_count * sizeof *world->types);
}

void ent_world_destroy(ent_world *world)
{
    if (!world)
        return;
    while (world->attachments)
        world->attachments->detach(world->attachments);
    ent_asks_fail_all(world);
    if (world->cluster)
        world->cluster->destroy(world->cluster);
    if (world->sync)
        world->sync->destroy(world->sync);
    for (uint32_t i = 0; i < world->slots.count; i++) {
        if (world->slots.items[i].entity)
            ent_entity_release(world->slots.items[i].entity);
    }
    ent_heap *heap = &world->entities;
    ent_pasts_fini(world);
    ent_replies_fini(world);
    ent_slabs_fini(&world->slabs, heap);
    if (world->prefabs)
        world->prefabs->destroy(world);
    free_types(world);
    ent_slot_set_fini(&world->members, heap);
    ent_table_fini(&world->slot_by_id, heap);
    ENT_RELEASE(heap, &world->slots);
    ENT_RELEASE(heap, &world->histories.slots);
    ENT_RELEASE(heap, &world->changed);
    ENT_RELEASE(heap, &world->rewritten);
    ENT_RELEASE(heap, &world->turnover);
    ent_registry_fini(&world->hooks, heap);
    ent_registry_fini(&world->handlers, heap);
    ent_timers_fini(&world->timers, heap);
    ent_call_queue_fini(&world->calls.queue, &world->values);
    ent_call_queue_fini(&world->calls.returned, &world->values);
    ENT_RELEASE(&world->values, &world->calls.encoded.bytes);
    ent_stage_fini(&world->stage);
    ent_heap_fini(&world->values);
    ent_heap_fini(heap);
    ent_object_free(world->def.allocator, world, sizeof *world);
}

/* One of `shares` equal parts of the list of changes. */
typedef struct share {
    ent_entity **first, **end;
} share;

static share share_of(const ent_world *world, uint32_t index, uint32_t shares)
{
    ent_entity **all = world->changed.items;
    uint64_t count = (uint64_t)(world->changes.end - all);
    return (share){all + count * index / shares, all + count * (index + 1) / shares};
}

/* Clears the marks of the live ones. The destroyed move to the front, and a NULL follows them. */
static void clear_marks(share part)
{
    ent_entity **destroyed = part.first;
    for (ent_entity **next = part.first; next < part.end; next++) {
        ent_entity *entity = *next;
        if (part.end - next > CLEAR_AHEAD) {
            ENT_PREFETCH_FAR(ent_dirty_word(next[CLEAR_AHEAD], 0));
            ENT_PREFETCH_FAR(&next[CLEAR_AHEAD]->state);
        }
        ENT_ASSERT(entity->is_changed);
        if (entity->state == ENT_STATE_DESTROYED) {
            *destroyed++ = entity;
            continue;
        }
        entity->is_changed = 0;
        ent_entity_clear_mask(entity);
    }
    if (destroyed < part.end)
        *destroyed = NULL;
}

static void clear_share(void *context, uint32_t index)
{
    const ent_world *world = context;
    clear_marks(share_of(world, index, world->def.workers.count));
}

static void release_destroyed(share part)
{
    ent_entity **end = part.first;
    while (end < part.end && *end)
        end++;
    for (ent_entity **next = part.first; next < end; next++) {
        if (end - next > ENT_LOOK_AHEAD)
            ent_entity_prefetch(next[ENT_LOOK_AHEAD]);
        if (end - next > ENT_LOOK_AHEAD / 2)
            ENT_PREFETCH(ent_entity_slot(next[ENT_LOOK_AHEAD / 2]));
        ent_sync_hooks *sync = (*next)->world->sync;
        if (!sync || !sync->retains(sync, *next))
            ent_entity_release(*next);
    }
}

/* Only the destroyed cost anything on the calling thread, since a heap has no lock. */
static void forget_changes(ent_world *world)
{
    const ent_workers *workers = &world->def.workers;
    uint32_t shares = 1;
    if (workers->run && workers->count > 1 &&
        world->changes.end - world->changed.items >= MANY_CHANGES) {
        shares = workers->count;
        workers->run(workers->context, clear_share, world, shares);
    } else {
        clear_marks(share_of(world, 0, 1));
    }
    for (uint32_t i = 0; i < shares; i++)
        release_destroyed(share_of(world, i, shares));
    world->changes.end = world->changed.items;
    world->reviewed_count = 0;
    ent_world_end_reviews(world);
    world->turnover.count = 0;
}

static void trim(ent_world *world)
{
    bool starts = world->tick_count % ENT_TRIM_TICKS == 0;
    if (starts) {
        ENT_SHRINK(&world->values, &world->stage.saved, 4096);
        ENT_SHRINK(&world->values, &world->stage.memory, 4096);
        ENT_SHRINK(&world->values, &world->calls.encoded.bytes, ENT_MAX_PACKET_BYTES);
        ent_call_queue_trim(&world->calls.queue, &world->values);
    }
    ent_heap_trim_step(&world->values, starts);
    ent_slabs_trim_step(&world->slabs, &world->entities, starts);
}

/* The game's part of a tick, whose writes go out with it. */
static ent_status play(ent_world *world)
{
    if (world->is_replica)
        return ENT_OK;
    ent_world_activate_all(world);
    ent_timers_advance(world);
    ent_status status = ent_world_deliver(world);
    if (world->cluster) {
        ent_status lost = world->cluster->play(world->cluster);
        status = status ? status : lost;
        ent_world_activate_all(world);
    }
    return status;
}

ent_status ent_world_tick(ent_world *world)
{
    if (world->is_ticking || world->callback_depth)
        return ENT_ERR_STATE;
    ent_status leased = world->store ? world->store->keep_lease(world->store) : ENT_OK;
    if (leased)
        return leased;
    ent_status played = play(world);
    /* Play is over: no hook is running, and every new entity has been activated. */
    ENT_ASSERT(!world->callback_depth && !world->creating_count);
    world->is_ticking = true;
    world->calls.sender.id = 0;
    world->tick_count++;
    size_t count;
    ent_entity *const *changes = ent_world_changes(world, &count);
    ent_status recorded = world->pasts.is_kept ? ent_pasts_record(world, changes, count) : ENT_OK;
    ent_status status = world->sync ? world->sync->tick(world->sync) : ENT_OK;
    played = played ? played : recorded;
    /* Replication may add entities to the list for its own sake. Listeners get the game's. */
    ENT_ASSERT(world->changes.end >= changes + count);
    for (ent_listener *listener = world->listeners; listener; listener = listener->next) {
        ent_status heard = listener->on_tick(listener->context, changes, count);
        status = status ? status : heard;
    }
    ENT_ASSERT(world->is_ticking && world->changed.items == changes);
    if (!status)
        forget_changes(world);
    trim(world);
    world->is_ticking = false;
    return status ? status : played;
}

void ent_world_tick_replica(ent_world *world)
{
    ENT_ASSERT(world->is_replica && !world->is_ticking && !world->callback_depth);
    world->tick_count++;
    forget_changes(world);
    trim(world);
}

const ent_schema *ent_world_schema(const ent_world *world)
{
    return world->def.schema;
}

uint64_t ent_world_tick_count(const ent_world *world)
{
    return world->tick_count;
}

ent_id ent_world_next_id(const ent_world *world)
{
    return world->next_id;
}

void ent_world_skip_ids(ent_world *world, ent_id next_id)
{
    if (next_id)
        ent_world_pass_id(world, next_id - 1);
}

ent_entity *ent_world_find(const ent_world *world, ent_id id)
{
    return world->slots.items[ent_table_get(&world->slot_by_id, id)].entity;
}

size_t ent_world_entity_count(const ent_world *world)
{
    return world->slot_by_id.count;
}

/* Each step of a loop waits for the entity before it, so those of a run are loaded early. */
static void prefetch_run(const ent_world *world, uint32_t slot)
{
    if (world->slots.count - slot > ENT_LOOK_AHEAD &&
        world->slots.items[slot + ENT_LOOK_AHEAD].entity)
        ENT_PREFETCH(world->slots.items[slot + ENT_LOOK_AHEAD].entity);
}

static bool is_alive_at(const ent_world *world, uint32_t slot)
{
    const ent_entity *entity = world->slots.items[slot].entity;
    return entity && entity->state != ENT_STATE_DESTROYED;
}

static ENT_NOINLINE ent_entity *next_member(const ent_world *world, const ent_slot_set *members,
                                            uint32_t after)
{
    uint32_t slot = after;
    do
        slot = ent_slot_set_next(members, slot);
    while (slot && !is_alive_at(world, slot));
    return world->slots.items[slot].entity;
}

/* An added prefab's entities are among its built type's. */
static ENT_NOINLINE ent_entity *next_of_added(const ent_world *world, const ent_entity_type *type,
                                              uint32_t after)
{
    const ent_slot_set *members = &world->types[type->index].members;
    ent_entity *entity = next_member(world, members, after);
    while (entity && !ent_entity_type_is(entity->type, type))
        entity = next_member(world, members, entity->slot);
    return entity;
}

ent_entity *ent_world_next_after(const ent_world *world, const ent_entity_type *type, uint32_t slot)
{
    if (type && world->prefabs && ent_as_added_prefab(world, type))
        return next_of_added(world, type, slot);
    if (type)
        return next_member(world, &world->types[type->index].members, slot);
    if (slot + 1 == world->slots.count || !is_alive_at(world, slot + 1))
        return next_member(world, &world->members, slot);
    prefetch_run(world, slot);
    return world->slots.items[slot + 1].entity;
}

ent_entity *ent_world_next(const ent_world *world, const ent_entity_type *type,
                           const ent_entity *previous)
{
    if (type && !ent_world_has_type(world, type))
        return NULL;
    return ent_world_next_after(world, type, previous ? previous->slot : 0);
}

ent_entity *const *ent_world_changes(const ent_world *world, size_t *count)
{
    *count = (size_t)(world->changes.end - world->changed.items);
    return world->changed.items;
}

void ent_world_listen(ent_world *world, ent_listener *listener)
{
    ent_listener **link = &world->listeners;
    while (*link && *link != listener)
        link = &(*link)->next;
    if (!*link) {
        listener->next = NULL;
        *link = listener;
    }
}

void ent_world_unlisten(ent_world *world, ent_listener *listener)
{
    ent_listener **link = &world->listeners;
    while (*link && *link != listener)
        link = &(*link)->next;
    if (*link)
        *link = listener->next;
}

ent_world_memory ent_world_memory_use(const ent_world *world)
{
    ent_world_memory memory = {.entities = world->entities.use, .values = world->values.use};
    if (world->sync)
        world->sync->measure(world->sync, &memory);
    return memory;
}
