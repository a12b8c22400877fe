/* Adds hooks and handlers, and finds those that an entity inherits. Any of them may add another,
 * so nothing here keeps a pointer into the list while one runs. */
#include "world.h"

void ent_registry_fini(ent_registry *registry, ent_heap *heap)
{
    ENT_RELEASE(heap, &registry->list);
    ent_table_fini(&registry->latest, heap);
}

static uint32_t latest_of(const ent_registry *registry, const void *subject)
{
    return ent_table_get(&registry->latest, (uintptr_t)subject);
}

static uint32_t oldest_of(const ent_registry *registry, const void *subject)
{
    uint32_t at = latest_of(registry, subject);
    while (at && registry->list.items[at - 1].earlier)
        at = registry->list.items[at - 1].earlier;
    return at;
}

static ent_status add(ent_registry *registry, ent_heap *heap, const void *subject,
                      ent_registration added)
{
    if (!ENT_RESERVE_MORE(heap, &registry->list, 1) ||
        !ent_table_reserve(&registry->latest, heap, registry->latest.count + 1u))
        return ENT_ERR_MEMORY;
    added.earlier = latest_of(registry, subject);
    registry->list.items[registry->list.count++] = added;
    if (added.earlier)
        registry->list.items[added.earlier - 1].later = registry->list.count;
    ent_table_put(&registry->latest, (uintptr_t)subject, registry->list.count);
    return ENT_OK;
}

/* A loop that stands on the registration can still go on from it. */
static void unlink_at(ent_registry *registry, uint32_t at, const void *subject)
{
    ent_registration *items = registry->list.items, *removed = &items[at - 1];
    removed->is_removed = true;
    if (removed->earlier)
        items[removed->earlier - 1].later = removed->later;
    if (removed->later) {
        items[removed->later - 1].earlier = removed->earlier;
        return;
    }
    ent_table_remove(&registry->latest, (uintptr_t)subject);
    if (removed->earlier)
        ent_table_put(&registry->latest, (uintptr_t)subject, removed->earlier);
}

static const void *subject_of(const ent_handler *handler)
{
    return handler->type ? (const void *)handler->type : handler->component;
}

static bool remove_from(ent_world *world, ent_registry *registry, const void *context)
{
    bool is_hooks = registry == &world->hooks;
    uint32_t at = registry->list.count;
    for (; at; at--) {
        const ent_registration *each = &registry->list.items[at - 1];
        if (each->is_removed || (is_hooks ? each->hooks.context : each->handler.context) != context)
            continue;
        unlink_at(registry, at, is_hooks ? each->hooks.type : subject_of(&each->handler));
        break;
    }
    while (!world->callback_depth && registry->list.count &&
           registry->list.items[registry->list.count - 1].is_removed)
        registry->list.count--;
    return at != 0;
}

void ent_world_unregister(ent_world *world, const void *context)
{
    if (!remove_from(world, &world->hooks, context))
        remove_from(world, &world->handlers, context);
}

/* ---- Hooks ---- */

ent_status ent_world_add_hooks(ent_world *world, const ent_hooks *hooks)
{
    if (hooks->type && !ent_world_has_type(world, hooks->type))
        return ENT_ERR_ARGUMENT;
    return add(&world->hooks, &world->entities, hooks->type, (ent_registration){.hooks = *hooks});
}

static void run_hook(const ent_registration *registration, ent_entity *entity,
                     ent_occasion occasion, const ent_timer *timer)
{
    ent_hooks hooks = registration->is_removed ? (ent_hooks){0} : registration->hooks;
    ent_hook *const by_occasion[] = {hooks.on_create, hooks.on_destroy, hooks.on_leave_space,
                                     hooks.on_enter_space, NULL};
    if (by_occasion[occasion])
        by_occasion[occasion](hooks.context, entity);
    else if (occasion == ENT_ON_TIMER && hooks.on_timer && ent_entity_is_alive(entity))
        hooks.on_timer(hooks.context, entity, timer->tag, timer->data);
}

static void run_oldest_first(const ent_entity_type *type, ent_entity *entity, ent_occasion occasion,
                             const ent_timer *timer)
{
    const ent_registry *registry = &entity->world->hooks;
    if (type)
        run_oldest_first(type->parent, entity, occasion, timer);
    for (uint32_t at = oldest_of(registry, type); at; at = registry->list.items[at - 1].later)
        run_hook(&registry->list.items[at - 1], entity, occasion, timer);
}

static void run_newest_first(const ent_entity_type *type, ent_entity *entity, ent_occasion occasion)
{
    const ent_registry *registry = &entity->world->hooks;
    for (uint32_t at = latest_of(registry, type); at; at = registry->list.items[at - 1].earlier)
        run_hook(&registry->list.items[at - 1], entity, occasion, &(ent_timer){0});
    if (type)
        run_newest_first(type->parent, entity, occasion);
}

void ent_run_hooks(ent_entity *entity, ent_occasion occasion, const ent_timer *timer)
{
    ent_world *world = entity->world;
    if (!world->hooks.list.count)
        return;
    ent_origin outer = ent_world_enter_callback(world, ent_origin_of(entity));
    if (occasion == ENT_ON_DESTROY)
        run_newest_first(entity->type, entity, occasion);
    else
        run_oldest_first(entity->type, entity, occasion, timer);
    ent_world_leave_callback(world, outer);
}

bool ent_run_return_hooks(ent_world *world, const ent_entity_type *type,
                          const ent_returned_call *call)
{
    const ent_registry *registry = &world->hooks;
    bool is_heard = type && ent_run_return_hooks(world, type->parent, call);
    for (uint32_t at = oldest_of(registry, type); at; at = registry->list.items[at - 1].later) {
        ent_registration each = registry->list.items[at - 1];
        if (each.is_removed || !each.hooks.on_call_returned)
            continue;
        each.hooks.on_call_returned(each.hooks.context, call);
        is_heard = true;
    }
    return is_heard;
}

/* ---- Handlers ---- */

static bool has_component(const ent_schema *schema, const ent_component *component)
{
    for (uint32_t i = 0; i < schema->component_count; i++) {
        if (schema->components[i] == component)
            return true;
    }
    return false;
}

ent_status ent_world_add_handler(ent_world *world, const ent_handler *handler)
{
    const void *subject = subject_of(handler);
    bool is_known = handler->type ? !handler->component && ent_world_has_type(world, handler->type)
                                  : !subject || has_component(world->def.schema, subject);
    if (!handler->run || !is_known)
        return ENT_ERR_ARGUMENT;
    return add(&world->handlers, &world->entities, subject,
               (ent_registration){.handler = *handler});
}

static bool offer(const void *subject, ent_call *call)
{
    const ent_registry *registry = &call->entity->world->handlers;
    for (uint32_t at = latest_of(registry, subject); at;
         at = registry->list.items[at - 1].earlier) {
        if (registry->list.items[at - 1].is_removed)
            continue;
        ent_handler handler = registry->list.items[at - 1].handler;
        call->context = handler.context;
        if (handler.run(handler.table, call) || !ent_entity_is_alive(call->entity))
            return true;
    }
    return false;
}

static const ent_instance *instance_with(const ent_layout *layout, uint32_t method)
{
    for (uint32_t i = 0; i < layout->instance_count; i++) {
        if (method - layout->instances[i].first_method < layout->instances[i].method_count)
            return &layout->instances[i];
    }
    return NULL;
}

static bool offer_to_component(const ent_instance *instance, ent_call *call)
{
    const ent_component *kind = instance->component;
    call->index -= instance->first_method;
    while (kind && !offer(kind, call))
        kind = kind->parent;
    call->index += instance->first_method;
    return kind != NULL;
}

bool ent_run_handlers(ent_call *call)
{
    ent_world *world = call->entity->world;
    const ent_instance *instance = instance_with(call->entity->type->layout, call->index);
    if (instance)
        call->part = ent_part_of(call->entity, instance);
    ent_origin outer = ent_world_enter_callback(
        world, (ent_origin){call->entity->id, (ent_side)call->method->side});
    const ent_entity_type *type = call->entity->type;
    while (type && !offer(type, call))
        type = type->parent;
    bool is_taken = type || (instance && offer_to_component(instance, call)) || offer(NULL, call);
    ent_world_leave_callback(world, outer);
    return is_taken;
}
