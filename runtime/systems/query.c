/* Queries. The dirty masks say where to look, and are only ever read. They cannot say whether a
 * write came before or after a look in the same tick, so a copy of what was last seen decides. */
#include "access.h"

#include "part_list.h"
#include "value/value.h"

/* The instances that a query wants from one entity type. */
typedef struct match {
    const ent_instance **instances;
    uint32_t count;
    size_t copy_bytes;
} match;

typedef struct member {
    ent_entity *entity; /* NULL while the slot holds nothing that matches */
    uint8_t *copy;      /* each property in turn, aligned to 8; NULL until it is first seen */
    uint8_t *next_copy; /* during a look */
    uint32_t place;     /* in the query's list, if it is listed */
    bool is_pending, is_listed;
} member;

/* One world. It hears each tick, so it misses nothing however seldom the query looks. */
typedef struct source {
    ent_query *query;
    ent_world *world;
    ent_listener listener;
    match *matches;            /* by type index */
    ENT_ARRAY(member) members; /* by slot */
    ent_u32_array pending;     /* the slots to compare or to list; it has room for all */
    uint32_t heard_count;      /* of the world's turnover */
    bool needs_scan;           /* at first, and after running out of memory */
} source;

struct ent_query {
    ent_query_def def;
    ent_heap heap;
    source sources[2];
    uint32_t source_count;
    ent_part_list all;
    ENT_ARRAY(ent_part) changed;
    ENT_ARRAY(ent_removal) removals; /* with room for every member that has a copy */
    uint32_t told_count;             /* how many of the first ones are the latest look's */
};

static const match *match_of(const source *from, const ent_entity *entity)
{
    return &from->matches[entity->type->index];
}

static const ent_property *properties_of(const ent_entity *entity, const ent_instance *instance)
{
    return entity->type->layout->properties + instance->first_bit;
}

/* ---- Copies ---- */

static void free_copy(source *from, const ent_entity *entity, uint8_t **copy)
{
    ent_heap *heap = &from->query->heap;
    const match *wanted = match_of(from, entity);
    uint8_t *at = *copy;
    for (uint32_t i = 0; at && i < wanted->count; i++) {
        const ent_property *property = properties_of(entity, wanted->instances[i]);
        for (uint32_t left = wanted->instances[i]->component->property_count; left--; property++) {
            ent_value_free(heap, property->type, at);
            at += ent_round8(property->type->size);
        }
    }
    ent_heap_give(heap, *copy, wanted->copy_bytes);
    *copy = nullptr;
}

/* After a failure the copy must still be freed. */
static ent_status make_copy(source *from, const ent_entity *entity, uint8_t **copy)
{
    ent_heap *heap = &from->query->heap;
    const match *wanted = match_of(from, entity);
    uint8_t *at = *copy = ent_heap_take(heap, wanted->copy_bytes);
    if (!at)
        return ENT_ERR_MEMORY;
    memset(at, 0, wanted->copy_bytes);
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < wanted->count; i++) {
        const ent_property *property = properties_of(entity, wanted->instances[i]);
        for (uint32_t left = wanted->instances[i]->component->property_count; left--; property++) {
            if (!ent_type_is_pooled(property->type))
                memcpy(at, ent_get(entity, property), property->type->size);
            else if (!status)
                status = ent_value_clone(heap, property->type, at, ent_get(entity, property));
            at += ent_round8(property->type->size);
        }
    }
    return status;
}

/* Moves `*copy` past the instance. */
static bool differs(const ent_entity *entity, const ent_instance *instance, const uint8_t **copy)
{
    const ent_property *property = properties_of(entity, instance);
    bool is_same = true;
    for (uint32_t left = instance->component->property_count; left--; property++) {
        is_same = is_same && ent_value_equal(property->type, *copy, ent_get(entity, property));
        *copy += ent_round8(property->type->size);
    }
    return !is_same;
}

/* ---- Following the world ---- */

static bool is_dirty(const ent_entity *entity, const match *wanted)
{
    for (uint32_t i = 0; i < wanted->count; i++) {
        const ent_instance *instance = wanted->instances[i];
        for (uint32_t nth = 0; nth < instance->component->property_count; nth++) {
            if (ent_is_dirty(entity, instance->first_bit + nth))
                return true;
        }
    }
    return false;
}

static bool reserve_member(source *from, uint32_t slot)
{
    ent_heap *heap = &from->query->heap;
    if (!ENT_RESERVE(heap, &from->pending, slot + 1) ||
        !ENT_RESERVE(heap, &from->members, slot + 1))
        return false;
    while (from->members.count <= slot)
        from->members.items[from->members.count++] = (member){};
    return true;
}

static void forget(source *from, member *known)
{
    if (!known->entity)
        return;
    free_copy(from, known->entity, &known->copy);
    known->entity = nullptr;
}

static void lose(source *from, member *known)
{
    ent_query *query = from->query;
    if (known->copy)
        query->removals.items[query->removals.count++] =
            (ent_removal){from->world, known->entity->id};
    if (known->is_listed)
        ent_part_list_remove(&query->all, match_of(from, known->entity)->count, known->place);
    known->is_listed = false;
    forget(from, known);
}

static void notice(source *from, ent_entity *entity, bool may_be_unmarked)
{
    const match *wanted = match_of(from, entity);
    if (!wanted->count)
        return;
    if (!ent_entity_is_alive(entity)) {
        if (entity->slot < from->members.count)
            lose(from, &from->members.items[entity->slot]);
        return;
    }
    if (!reserve_member(from, entity->slot)) {
        from->needs_scan = true;
        return;
    }
    member *known = &from->members.items[entity->slot];
    known->entity = entity;
    if (known->is_pending || known->is_listed)
        return;
    if (may_be_unmarked || !known->copy || is_dirty(entity, wanted)) {
        known->is_pending = true;
        from->pending.items[from->pending.count++] = entity->slot;
    }
}

/* A query for all needs only the entities that came or went, and each of them only once. */
static void notice_turnover(source *from)
{
    const ent_world *world = from->world;
    for (uint32_t i = from->heard_count; i < world->turnover.count; i++)
        notice(from, world->slots.items[world->turnover.items[i]].entity, false);
    from->heard_count = world->is_ticking ? 0 : world->turnover.count;
}

static void notice_changes(source *from, ent_entity *const *changes, size_t count)
{
    if (!from->query->def.only_changed) {
        notice_turnover(from);
        return;
    }
    for (size_t i = 0; i < count; i++)
        notice(from, changes[i], false);
}

/* It never fails, because that would hold up the tick for sync and storage too. */
static ent_status hear_tick(void *context, ent_entity *const *changes, size_t count)
{
    source *from = context;
    notice_changes(from, changes, count);
    if (from == from->query->sources)
        ent_heap_trim_step(&from->query->heap, from->world->tick_count % ENT_TRIM_TICKS == 0);
    return ENT_OK;
}

static ent_status catch_up(source *from)
{
    size_t count;
    ent_entity *const *changes = ent_world_changes(from->world, &count);
    if (from->needs_scan) {
        from->needs_scan = false;
        for (ent_entity *each = nullptr; (each = ent_world_next(from->world, nullptr, each));)
            notice(from, each, true);
    }
    notice_changes(from, changes, count);
    return from->needs_scan ? ENT_ERR_MEMORY : ENT_OK;
}

/* ---- Looking at all ---- */

static void hear_move(void *context, const ent_entity *entity, uint32_t place)
{
    ent_query *query = context;
    source *from = &query->sources[entity->world != query->def.world];
    from->members.items[entity->slot].place = place;
}

static void expect_pending(source *from)
{
    for (uint32_t i = 0; i < from->pending.count; i++) {
        const ent_entity *entity = from->members.items[from->pending.items[i]].entity;
        if (entity)
            ent_part_list_expect(&from->query->all, match_of(from, entity)->count);
    }
}

static void list_pending(source *from)
{
    for (uint32_t i = 0; i < from->pending.count; i++) {
        member *known = &from->members.items[from->pending.items[i]];
        known->is_pending = false;
        if (!known->entity)
            continue;
        const match *wanted = match_of(from, known->entity);
        ent_part *parts = ent_part_list_add(&from->query->all, wanted->count, &known->place);
        for (uint32_t nth = 0; nth < wanted->count; nth++)
            parts[nth] = ent_part_of(known->entity, wanted->instances[nth]);
        known->is_listed = true;
    }
    from->pending.count = 0;
}

static ent_status look_at_all(ent_query *query)
{
    for (uint32_t i = 0; i < query->source_count; i++)
        expect_pending(&query->sources[i]);
    if (!ent_part_list_arrange(&query->all, &query->heap))
        return ENT_ERR_MEMORY;
    for (uint32_t i = 0; i < query->source_count; i++)
        list_pending(&query->sources[i]);
    return ENT_OK;
}

/* ---- Looking at changes ---- */

/* Adds the member's instances; or, if it has a copy, those that differ from it. */
static ent_status add_parts(source *from, const member *known)
{
    ent_query *query = from->query;
    ent_entity *entity = known->entity;
    if (!entity)
        return ENT_OK;
    const match *wanted = match_of(from, entity);
    const uint8_t *copy = known->copy;
    if (!ENT_RESERVE_MORE(&query->heap, &query->changed, wanted->count))
        return ENT_ERR_MEMORY;
    for (uint32_t i = 0; i < wanted->count; i++) {
        const ent_instance *instance = wanted->instances[i];
        if (!copy || differs(entity, instance, &copy))
            query->changed.items[query->changed.count++] = ent_part_of(entity, instance);
    }
    return ENT_OK;
}

static ent_status list_changed(source *from)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < from->pending.count && !status; i++) {
        member *known = &from->members.items[from->pending.items[i]];
        uint32_t before = from->query->changed.count;
        status = add_parts(from, known);
        if (!status && from->query->changed.count > before)
            status = make_copy(from, known->entity, &known->next_copy);
    }
    return status;
}

/* Keeps the new copies if the look succeeded, and otherwise the old. */
static void settle(source *from, bool is_seen)
{
    for (uint32_t i = 0; i < from->pending.count; i++) {
        member *known = &from->members.items[from->pending.items[i]];
        known->is_pending = !is_seen;
        if (!known->next_copy)
            continue;
        if (is_seen)
            ent_swap_bytes(&known->copy, &known->next_copy, sizeof known->copy);
        free_copy(from, known->entity, &known->next_copy);
    }
    from->pending.count = is_seen ? 0 : from->pending.count;
}

static void drop_told_removals(ent_query *query)
{
    ent_removal *items = query->removals.items;
    query->removals.count -= query->told_count;
    if (query->told_count)
        memmove(items, items + query->told_count, query->removals.count * sizeof *items);
    query->told_count = 0;
}

/* Hearing a tick must not fail, so a look makes room for all that it may give to be removed. */
static ent_status reserve_removals(ent_query *query)
{
    size_t most = 0;
    for (uint32_t i = 0; i < query->source_count; i++)
        most += query->sources[i].members.count;
    return ENT_RESERVE_MORE(&query->heap, &query->removals, most) ? ENT_OK : ENT_ERR_MEMORY;
}

static ent_status look_at_changes(ent_query *query)
{
    ent_status status = reserve_removals(query);
    query->changed.count = 0;
    for (uint32_t i = 0; i < query->source_count && !status; i++)
        status = list_changed(&query->sources[i]);
    for (uint32_t i = 0; i < query->source_count; i++)
        settle(&query->sources[i], !status);
    return status;
}

const ent_removal *ent_query_removals(const ent_query *query, size_t *count)
{
    *count = query->told_count;
    return query->removals.items;
}

ent_status ent_query_look(ent_query *query, const ent_part **parts, size_t *count)
{
    ent_status status = ENT_OK;
    bool only_changed = query->def.only_changed;
    drop_told_removals(query);
    for (uint32_t i = 0; i < query->source_count && !status; i++)
        status = catch_up(&query->sources[i]);
    if (!status)
        status = only_changed ? look_at_changes(query) : look_at_all(query);
    *parts = only_changed ? query->changed.items : query->all.parts.items;
    *count = 0;
    if (status)
        return status;
    query->told_count = query->removals.count;
    *count = only_changed ? query->changed.count : query->all.parts.count;
    return ENT_OK;
}

/* ---- The life of a query ---- */

static bool match_layout(ent_query *query, const ent_layout *layout, match *made)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < layout->instance_count; i++)
        count += ent_component_is(layout->instances[i].component, query->def.component);
    if (count && !(made->instances = ent_heap_alloc(&query->heap, count * sizeof(void *))))
        return false;
    for (uint32_t i = 0; made->count < count; i++) {
        const ent_instance *instance = &layout->instances[i];
        if (!ent_component_is(instance->component, query->def.component))
            continue;
        made->instances[made->count++] = instance;
        for (uint32_t nth = 0; nth < instance->component->property_count; nth++)
            made->copy_bytes +=
                ent_round8(layout->properties[instance->first_bit + nth].type->size);
    }
    return !count || ent_part_list_allow(&query->all, &query->heap, count);
}

static bool add_source(ent_query *query, ent_world *world)
{
    const ent_schema *schema = ent_world_schema(world);
    match *matches = ent_heap_alloc(&query->heap, schema->type_count * sizeof *matches);
    if (!matches)
        return false;
    source *made = &query->sources[query->source_count++];
    *made = (source){.query = query, .world = world, .matches = matches, .needs_scan = true};
    made->listener = (ent_listener){.on_tick = hear_tick, .context = made};
    ent_world_listen(world, &made->listener);
    for (uint32_t i = 0; i < schema->type_count; i++) {
        if (!match_layout(query, schema->types[i]->layout, &matches[i]))
            return false;
    }
    return true;
}

ent_query *ent_query_create(const ent_query_def *def)
{
    if (!def || !def->world || !def->component)
        return nullptr;
    ent_query *query = ent_object_alloc(&def->allocator, sizeof *query);
    if (!query)
        return nullptr;
    query->def = *def;
    query->all = (ent_part_list){.on_move = hear_move, .context = query};
    ent_heap_init(&query->heap, &def->allocator);
    bool has_blocks = def->blocks && def->blocks != def->world;
    if (add_source(query, def->world) && (!has_blocks || add_source(query, def->blocks)))
        return query;
    ent_query_destroy(query);
    return nullptr;
}

static void remove_source(source *from)
{
    ent_heap *heap = &from->query->heap;
    uint32_t type_count = ent_world_schema(from->world)->type_count;
    ent_world_unlisten(from->world, &from->listener);
    for (uint32_t slot = 0; slot < from->members.count; slot++)
        forget(from, &from->members.items[slot]);
    for (uint32_t i = 0; i < type_count; i++)
        ent_heap_free(heap, from->matches[i].instances, from->matches[i].count * sizeof(void *));
    ent_heap_free(heap, from->matches, type_count * sizeof *from->matches);
    ENT_RELEASE(heap, &from->members);
    ENT_RELEASE(heap, &from->pending);
}

void ent_query_destroy(ent_query *query)
{
    if (!query)
        return;
    for (uint32_t i = 0; i < query->source_count; i++)
        remove_source(&query->sources[i]);
    ent_part_list_fini(&query->all, &query->heap);
    ENT_RELEASE(&query->heap, &query->changed);
    ENT_RELEASE(&query->heap, &query->removals);
    ent_heap_fini(&query->heap);
    ent_object_free(query->def.allocator, query, sizeof *query);
}
