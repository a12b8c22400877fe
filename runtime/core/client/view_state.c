/* Carries out what a sound bundle says of entering, leaving and levels. */
#include "view_state.h"

#include "protocol/protocol.h"

void ent_view_state_fini(ent_view_state *view)
{
    ent_heap *heap = &view->world->entities;
    ENT_RELEASE(heap, &view->aliases);
    ENT_RELEASE(heap, &view->events);
    ENT_RELEASE(heap, &view->slots);
    ENT_RELEASE(heap, &view->left);
}

void ent_view_state_begin_bundle(ent_view_state *view)
{
    view->events.count = view->left.count = 0;
    if (++view->bundle)
        return;
    for (uint32_t i = 0; i < view->aliases.count; i++)
        view->aliases.items[i].bundle = 0;
    view->bundle = 1;
}

bool ent_view_state_reserve_event(ent_view_state *view, uint32_t alias)
{
    ent_heap *heap = &view->world->entities;
    if (!ENT_RESERVE(heap, &view->aliases, (size_t)alias + 1) ||
        !ENT_RESERVE_MORE(heap, &view->events, 1))
        return false;
    while (view->aliases.count <= alias)
        view->aliases.items[view->aliases.count++] = (ent_alias_entry){0};
    return true;
}

bool ent_view_state_reserve_slots(ent_view_state *view)
{
    ent_world *world = view->world;
    return ENT_RESERVE(&world->entities, &view->slots, world->slots.count) &&
           ENT_RESERVE(&world->entities, &view->left, world->slots.count);
}

/* The server may have named the next main entity before it took the last away. */
static void replace_main(ent_view_state *view)
{
    const ent_entity *former = view->owned;
    view->owned = NULL;
    for (ent_entity *held = NULL; (held = ent_world_next(view->world, NULL, held));) {
        if (held != former && ent_view_slot_of(view, held)->is_main)
            view->owned = held;
    }
}

static void remove_entity(ent_view_state *view, ent_entity *held)
{
    ent_view_slot slot = *ent_view_slot_of(view, held);
    if (slot.alias != ENT_NO_ALIAS)
        view->aliases.items[slot.alias].twins = (ent_twins){0};
    if (view->owned == held)
        replace_main(view);
    ent_entity_retire(held);
    if (slot.shown && slot.shown != held)
        ent_entity_retire(slot.shown);
    ENT_ASSERT(view->left.count < view->left.capacity);
    if (slot.shown)
        view->left.items[view->left.count++] = slot.shown;
}

static void admit(ent_view_state *view, const ent_event *event)
{
    ent_twins twins = event->twins;
    /* Its leaving, under its old alias, may be late or lost. */
    ent_entity *displaced = ent_world_find(view->world, twins.held->id);
    if (displaced)
        remove_entity(view, displaced);
    ent_entity_admit(twins.held);
    if (twins.shown && twins.shown != twins.held)
        ent_entity_admit(twins.shown);
    ent_view_slot_of(view, twins.held)->is_owned = event->kinds & ENT_EVENT_OWNED;
}

static void commit_class(ent_view_state *view, ent_event *event)
{
    ent_entity *held = event->twins.held;
    ent_view_slot *slot = ent_view_slot_of(view, held);
    uint8_t level = event->level_byte & ENT_LEVEL_BITS;
    if (level != slot->level && !(event->kinds & ENT_EVENT_ENTER))
        event->kinds |= ENT_EVENT_LEVEL;
    slot->level = level;
    slot->groups = event->level_byte >> ENT_LEVEL_GROUPS_SHIFT;
    slot->is_main = slot->is_owned && !(event->level_byte & ENT_LEVEL_NOT_MAIN);
    if (slot->is_main)
        view->owned = held;
    else if (view->owned == held)
        replace_main(view);
}

static void commit_space(ent_event *event)
{
    const ent_entity *shown = event->twins.shown;
    if (shown && ent_entity_slot(shown)->space != event->space)
        ent_entity_slot(shown)->space = event->space;
    else
        event->kinds &= (uint8_t)~ENT_EVENT_SPACE;
}

static void commit(ent_view_state *view, ent_event *event)
{
    ent_entity *held = event->twins.held;
    if (event->kinds & ENT_EVENT_ENTER)
        admit(view, event);
    if (!ent_entity_is_alive(held)) {
        event->kinds = 0;
    } else if (event->kinds & ENT_EVENT_LEAVE) {
        remove_entity(view, held);
    } else {
        view->aliases.items[event->alias] =
            (ent_alias_entry){event->twins, view->bundle, held->slot, .type = held->type->index};
        ent_view_slot_of(view, held)->alias = event->alias;
        if (event->kinds & ENT_EVENT_CLASS)
            commit_class(view, event);
        if (event->kinds & ENT_EVENT_SPACE)
            commit_space(event);
    }
}

void ent_view_state_commit(ent_view_state *view)
{
    for (uint32_t i = 0; i < view->events.count; i++) {
        if (view->events.items[i].kinds > ENT_EVENT_CHANGE)
            commit(view, &view->events.items[i]);
    }
}

void ent_view_state_restart(ent_view_state *view)
{
    for (uint32_t i = 0; i < view->aliases.count; i++) {
        const ent_entity *held = view->aliases.items[i].twins.held;
        if (held)
            ent_view_slot_of(view, held)->alias = ENT_NO_ALIAS;
    }
    view->aliases.count = 0;
}

ent_status ent_view_state_complete(ent_view_state *view)
{
    ent_world *world = view->world;
    ent_view_state_begin_bundle(view);
    if (!ENT_RESERVE(&world->entities, &view->events, ent_world_entity_count(world)))
        return ENT_ERR_MEMORY;
    for (ent_entity *held = NULL; (held = ent_world_next(world, NULL, held));) {
        const ent_view_slot *slot = ent_view_slot_of(view, held);
        if (slot->alias == ENT_NO_ALIAS)
            view->events.items[view->events.count++] =
                (ent_event){{held, slot->shown}, .kinds = ENT_EVENT_LEAVE};
    }
    return ENT_OK;
}
