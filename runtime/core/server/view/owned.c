/* A change of owner is a leaving and an entering, so nothing outlives the right to see it. */
#include "owned.h"

#include "view_entry.h"

ent_entity *ent_owned_next(const ent_view *view, const ent_sync_table *table, uint32_t *cursor)
{
    while (*cursor < view->owned_slots.count) {
        ent_entity *owned = ent_slot_entity(table, view->owned_slots.items[(*cursor)++]);
        if (ent_entity_is_alive(owned))
            return owned;
    }
    return NULL;
}

uint32_t ent_owned_main_slot(const ent_view *view, const ent_sync_table *table)
{
    if (ent_entity_is_alive(ent_slot_entity(table, view->main_slot)))
        return view->main_slot;
    const ent_entity *oldest = ent_owned_next(view, table, &(uint32_t){0});
    return oldest ? oldest->slot : view->main_slot;
}

void ent_owned_add(ent_view *view, ent_sync_table *table, uint32_t slot, uint32_t epoch)
{
    ent_u32_array *slots = &view->owned_slots;
    ENT_ASSERT(!table->owners.items[slot].owner && slots->count < slots->capacity);
    ent_sync_table_set_owner(table, slot, view, epoch);
    slots->items[slots->count++] = slot;
    view->owned_version++;
    view->main_slot = ent_owned_main_slot(view, table);
    view->needs_refresh = true;
}

void ent_owned_remove(ent_sync_table *table, uint32_t slot)
{
    ent_view *view = table->owners.items[slot].owner;
    ent_u32_array *slots = &view->owned_slots;
    uint32_t place = --slots->count;
    while (slots->items[place] != slot)
        place--;
    memmove(slots->items + place, slots->items + place + 1, (slots->count - place) * sizeof slot);
    ent_sync_table_set_owner(table, slot, NULL, 0);
    view->owned_version++;
    if (view->main_slot == slot)
        view->main_slot = 0;
    view->main_slot = ent_owned_main_slot(view, table);
    view->needs_refresh = true;
}

/* For an entry in the owner's class. A settled one stays what the client was told that it is. */
static void rank(ent_view *view, const ent_sync_table *table, uint32_t alias, bool is_settled)
{
    ent_view_entry *entry = ent_entry_of(view, alias);
    bool is_main = ent_entry_index(view, alias) == view->main_index;
    if (is_main)
        view->main_alias = alias;
    else
        ent_entry_set_paced(view, alias, true);
    if (is_settled || is_main == !(entry->flags & ENT_ENTRY_NOT_MAIN))
        return;
    entry->flags ^= ENT_ENTRY_NOT_MAIN;
    ent_entry_owe_level(view, alias, table->tick);
}

/* Clears the entity's mark, unless it is owned and now needs an entry. */
static bool follow_entry(ent_view *view, ent_viewer *viewer, uint32_t alias)
{
    uint32_t index = ent_entry_index(view, alias);
    uint8_t *is_owned = &viewer->marks.items[index], life = viewer->table->entities[index].life;
    if (ent_alias_is_owned(view, alias)) {
        if (!*is_owned && life != ENT_LIFE_ENDED)
            return ent_entry_remove(view, viewer, alias);
        rank(view, viewer->table, alias, life != ENT_LIFE_ALIVE);
    } else if (*is_owned && ent_index_may_enter(viewer->table, index)) {
        return ent_entry_remove(view, viewer, alias);
    } else {
        view->lacks_owned |= *is_owned;
    }
    *is_owned = false;
    return true;
}

static ent_status admit(ent_view *view, ent_viewer *viewer, uint32_t index)
{
    uint32_t alias = 0;
    ent_status status = ent_view_admit(view, viewer, index, &alias);
    if (index && ent_alias_is_present(view, alias) && ent_entry_index(view, alias) == index)
        rank(view, viewer->table, alias, false);
    else
        view->lacks_owned = true;
    return status;
}

ent_status ent_owned_follow(ent_view *view, ent_viewer *viewer)
{
    const ent_sync_table *table = viewer->table;
    const ent_u32_array *slots = &view->owned_slots;
    ent_status status = ENT_OK;
    view->main_slot = ent_owned_main_slot(view, table);
    view->main_index = ent_slot_index(table, view->main_slot);
    view->main_alias = ENT_NO_ALIAS;
    view->lacks_owned = false;
    for (uint32_t i = 0; i < slots->count; i++) {
        bool is_awaited = table->owners.items[slots->items[i]].is_awaited;
        viewer->marks.items[ent_slot_index(table, slots->items[i])] |= !is_awaited;
        view->lacks_owned |= is_awaited;
    }
    for (uint32_t alias = 0; alias < view->pages.count * ENT_PAGE_ENTRIES && !status; alias++) {
        if (ent_alias_is_present(view, alias) && !follow_entry(view, viewer, alias))
            status = ENT_ERR_MEMORY;
    }
    for (uint32_t i = 0; i < slots->count; i++) {
        uint32_t index = ent_slot_index(table, slots->items[i]);
        if (viewer->marks.items[index] && !status)
            status = admit(view, viewer, index);
        viewer->marks.items[index] = false;
    }
    return status;
}
