/* Gives entities to clients, and takes them away. Views follow at the next tick. */
#include "ownership.h"

#include "server/view/owned.h"

static const ent_slot_owner *owner_of(const ent_entity *entity)
{
    static const ent_slot_owner none;
    const ent_sync *sync = entity ? (const ent_sync *)entity->world->sync : NULL;
    if (!sync || entity->slot >= sync->table.owners.count)
        return &none;
    return &sync->table.owners.items[entity->slot];
}

ent_witness *ent_entity_witness(const ent_entity *entity)
{
    const ent_view *owner = owner_of(entity)->owner;
    return owner ? ent_witness_of_view(owner) : NULL;
}

uint32_t ent_owner_epoch(const ent_entity *entity)
{
    return owner_of(entity)->epoch;
}

void ent_disown(ent_sync_table *table, uint32_t slot)
{
    const ent_view *owner = table->owners.items[slot].owner;
    if (!owner)
        return;
    ent_witness_wake(ent_witness_of_view(owner));
    ent_owned_remove(table, slot);
}

ent_status ent_witness_own(ent_witness *witness, ent_entity *entity)
{
    ent_sync *sync = witness->sync;
    if (ent_entity_witness(entity) == witness)
        return ENT_OK;
    if (!ent_sync_table_cover(&sync->table) ||
        !ENT_RESERVE_MORE(&witness->heap, &witness->view.owned_slots, 1))
        return ENT_ERR_MEMORY;
    ent_disown(&sync->table, entity->slot);
    ent_witness_wake(witness);
    ent_owned_add(&witness->view, &sync->table, entity->slot,
                  sync->last_owner_epoch++ % UINT32_MAX + 1);
    return ENT_OK;
}

/* An owner is changed where the entity's base is. `entity` may be NULL. */
static ent_status check(const ent_witness *witness, const ent_entity *entity)
{
    if (entity && (!ent_entity_is_alive(entity) || entity->world != witness->sync->table.world))
        return ENT_ERR_ARGUMENT;
    if ((entity && !ent_has_body(entity, ENT_SIDE_BASE)) ||
        (witness->relay && witness->relay->is_remote))
        return ENT_ERR_READ_ONLY;
    return ENT_OK;
}

static ent_status check_owned(const ent_witness *witness, const ent_entity *entity)
{
    ent_status status = entity ? check(witness, entity) : ENT_ERR_ARGUMENT;
    return status || ent_entity_witness(entity) == witness ? status : ENT_ERR_NOT_FOUND;
}

ent_status ent_witness_add_owned(ent_witness *witness, ent_entity *entity)
{
    ent_status status = entity ? check(witness, entity) : ENT_ERR_ARGUMENT;
    if (!status && entity->state == ENT_STATE_DESTROYING && ent_entity_witness(entity) != witness)
        return ENT_ERR_STATE;
    return status ? status : ent_witness_own(witness, entity);
}

ent_status ent_witness_set_owned(ent_witness *witness, ent_entity *entity)
{
    ent_sync_table *table = &witness->sync->table;
    const ent_u32_array *slots = &witness->view.owned_slots;
    ent_status status = entity ? ent_witness_add_owned(witness, entity) : check(witness, NULL);
    for (uint32_t i = slots->count; !status && i--;) {
        const ent_entity *owned = ent_slot_entity(table, slots->items[i]);
        if (owned != entity && ent_entity_is_alive(owned))
            ent_disown(table, owned->slot);
    }
    return status;
}

ent_status ent_witness_remove_owned(ent_witness *witness, ent_entity *entity)
{
    ent_status status = check_owned(witness, entity);
    if (!status)
        ent_disown(&witness->sync->table, entity->slot);
    return status;
}

ent_status ent_witness_look_from(ent_witness *witness, ent_entity *entity)
{
    ent_status status = check_owned(witness, entity);
    if (status || entity->slot == witness->view.main_slot)
        return status;
    ent_witness_wake(witness);
    witness->view.main_slot = entity->slot;
    witness->view.needs_refresh = true;
    return ENT_OK;
}

ent_entity *ent_witness_owned(const ent_witness *witness)
{
    const ent_sync_table *table = &witness->sync->table;
    ent_entity *entity = ent_slot_entity(table, ent_owned_main_slot(&witness->view, table));
    return ent_entity_is_alive(entity) ? entity : NULL;
}

size_t ent_witness_list_owned(const ent_witness *witness, ent_entity **entities, size_t capacity)
{
    size_t count = 0;
    ent_entity *owned;
    for (uint32_t cursor = 0;
         (owned = ent_owned_next(&witness->view, &witness->sync->table, &cursor)); count++) {
        if (count < capacity)
            entities[count] = owned;
    }
    return count;
}
