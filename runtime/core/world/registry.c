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

ent_status ent_world_add_cluster_hook(ent_world *world, const ent_entity_type *type,
                                      ent_cluster_hook *hook, void *context)
{
    return add(&world->hooks, &world->entities, type,
               (ent_registration){.hooks = {type, .context = context}, .on_cluster = hook});
}

/* What hooks are being run for, with the one of the last three that its occasion has. */
typedef struct happening {
    ent_world *world;
    ent_entity *entity;
    ent_occasion occasion;
    const ent_timer *timer;
    const ent_returned_call *call;
    ent_status why;
} happening;

/* Returns whether it had one for the occasion, which only a returned call asks. */
static bool run_hook(const happening *what, uint32_t at)
{
    ent_registration each = what->world->hooks.list.items[at - 1];
    const ent_hooks *hooks = &each.hooks;
    ent_hook *const by_occasion[] = {hooks->on_create, hooks->on_destroy, hooks->on_leave_space,
                                     hooks->on_enter_space};
    if (each.is_removed)
        return false;
    if (what->occasion < ENT_ON_TIMER && by_occasion[what->occasion])
        by_occasion[what->occasion](hooks->context, what->entity);
    else if (what->timer && hooks->on_timer && ent_entity_is_alive(what->entity))
        hooks->on_timer(hooks->context, what->entity, what->timer->tag, what->timer->data);
    else if (what->call && hooks->on_call_returned)
        hooks->on_call_returned(hooks->context, what->call);
    else if (what->occasion >= ENT_ON_ARRIVE && each.on_cluster)
        each.on_cluster(hooks->context, what->entity, what->occasion, what->why);
    return hooks->on_call_returned != NULL;
}

static bool run_oldest_first(const ent_entity_type *type, const happening *what)
{
    const ent_registry *registry = &what->world->hooks;
    bool is_heard = type && run_oldest_first(type->parent, what);
    uint32_t at = latest_of(registry, type);
    while (at && registry->list.items[at - 1].earlier)
        at = registry->list.items[at - 1].earlier;
    for (; at; at = registry->list.items[at - 1].later)
        is_heard |= run_hook(what, at);
    return is_heard;
}

static bool run_newest_first(const ent_entity_type *type, const happening *what)
{
    const ent_registry *registry = &what->world->hooks;
    for (uint32_t at = latest_of(registry, type); at; at = registry->list.items[at - 1].earlier)
        run_hook(what, at);
    return type && run_newest_first(type->parent, what);
}

static bool run_all(const happening *what, ent_origin sender)
{
    const ent_entity_type *type = what->entity ? what->entity->type : NULL;
    ent_origin outer = ent_world_enter_callback(what->world, sender);
    bool is_heard =
        (what->occasion == ENT_ON_DESTROY ? run_newest_first : run_oldest_first)(type, what);
    ent_world_leave_callback(what->world, outer);
    return is_heard;
}

void ent_run_hooks(ent_entity *entity, ent_occasion occasion, const ent_timer *timer)
{
    if (entity->world->hooks.list.count)
        run_all(&(happening){entity->world, entity, occasion, .timer = timer},
                ent_origin_of(entity));
}

void ent_run_cluster_hooks(ent_entity *entity, ent_occasion occasion, ent_status why)
{
    if (entity->world->hooks.list.count)
        run_all(&(happening){entity->world, entity, occasion, .why = why}, ent_origin_of(entity));
}

bool ent_run_return_hooks(ent_world *world, const ent_returned_call *call, ent_side side)
{
    return run_all(&(happening){world, call->sender, ENT_ON_CALL_RETURNED, .call = call},
                   (ent_origin){call->sender ? call->sender->id : 0, side});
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
