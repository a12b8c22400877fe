/* Keeps a record for each entity that the store follows, and hears of their changes. */
#include "store.h"

#include <inttypes.h>

static uint32_t mask_words(const ent_saved_type *type)
{
    return type ? type->type->layout->mask_words : 0;
}

static size_t size_for(const ent_saved_type *type)
{
    return sizeof(ent_record) + mask_words(type) * sizeof(uint64_t);
}

ent_record *ent_record_find(const ent_store *store, ent_id id)
{
    uint32_t number = ent_table_get(&store->record_by_id, id);
    return number ? store->records.items[number - 1] : nullptr;
}

ent_record *ent_record_create(ent_store *store, ent_id id, const ent_saved_type *type)
{
    if (!ENT_RESERVE_MORE(&store->heap, &store->records, 1) ||
        !ent_table_reserve(&store->record_by_id, &store->heap, store->records.count + 1))
        return nullptr;
    ent_record *record = ent_heap_take(&store->heap, size_for(type));
    if (!record)
        return nullptr;
    memset(record, 0, size_for(type));
    *record = (ent_record){.id = id, .type = type, .index = store->records.count};
    store->records.items[store->records.count++] = record;
    ent_table_put(&store->record_by_id, id, store->records.count);
    return record;
}

void ent_record_destroy(ent_store *store, ent_record *record)
{
    ent_record *last = store->records.items[--store->records.count];
    ent_table_remove(&store->record_by_id, record->id);
    ent_loads_outdate(store, record->id);
    if (last != record) {
        last->index = record->index;
        store->records.items[last->index] = last;
        ent_table_put(&store->record_by_id, last->id, last->index + 1);
    }
    ent_row_destroy(&store->heap, record->waiting);
    ent_heap_give(&store->heap, record, size_for(record->type));
}

void ent_record_tidy(ent_store *store, ent_record *record)
{
    if (record->entity || record->is_queued || record->writing)
        return;
    ent_record_destroy(store, record);
    ent_lease_sweep_later(store);
}

void ent_record_queue(ent_store *store, ent_record *record)
{
    if (record->is_queued)
        return;
    record->is_queued = true;
    record->next_queued = nullptr;
    *store->queue_end = record;
    store->queue_end = &record->next_queued;
    store->queued_count++;
}

void ent_record_queue_whole(ent_store *store, ent_record *record)
{
    memcpy(record->dirty, record->type->layout->mask, mask_words(record->type) * sizeof(uint64_t));
    ent_record_queue(store, record);
    ent_pending_note(store, record);
}

ent_status ent_record_fail(ent_store *store, const ent_record *record, ent_status status)
{
    return ent_store_fail(ent_store_error_of(store), status, "%s %" PRIu64 ": %s",
                          record->type->view.name, record->id, ent_status_text(status));
}

static uint32_t space_of(const ent_entity *entity)
{
    const ent_cluster_hooks *cluster = entity->world->cluster;
    return cluster ? cluster->space_of(entity) : ent_entity_space(entity);
}

bool ent_record_attach(ent_store *store, ent_record *record, ent_entity *entity)
{
    if (!ENT_RESERVE(&store->heap, &store->by_slot, (size_t)entity->slot + 1))
        return false;
    while (store->by_slot.count <= entity->slot)
        store->by_slot.items[store->by_slot.count++] = nullptr;
    store->by_slot.items[entity->slot] = record;
    record->entity = entity;
    record->space = space_of(entity);
    return true;
}

void ent_record_detach(ent_store *store, ent_record *record)
{
    if (record->entity)
        store->by_slot.items[record->entity->slot] = nullptr;
    record->entity = nullptr;
}

bool ent_record_retain(ent_store *store, ent_record *record)
{
    ent_row_change *change = record->writing;
    if (!change || !change->leaves || change->is_retained)
        return true;
    if (!atomic_exchange(&change->is_decided, true))
        return change->is_retained = true;
    ENT_ASSERT(!record->is_queued);
    change->record = nullptr;
    ent_loads_note_saved(store, change->row);
    ent_record_destroy(store, record);
    return false;
}

const void *ent_record_value(const ent_record *record, const ent_saved_field *field)
{
    return record->entity ? ent_get(record->entity, field->property)
                          : record->waiting->items[field->index].value;
}

/* Copies an entity that has been destroyed. All of it, since a database that has gone back lacks
 * more than the last changes. A hold is given up by a save, even with no changes. */
static ent_status unload(ent_store *store, ent_record *record)
{
    if (record->is_queued || record->writing || ent_store_sharing(store)) {
        record->waiting = ent_row_of_entity(&store->heap, record->type, record->entity,
                                            record->type->layout->mask);
        if (!record->waiting)
            return ent_record_fail(store, record, ENT_ERR_MEMORY);
        ent_record_queue(store, record);
    }
    ent_record_detach(store, record);
    ent_record_tidy(store, record);
    return ENT_OK;
}

static ent_status hear_one(ent_store *store, ent_record *record)
{
    const ent_saved_layout *layout = record->type->layout;
    uint64_t any = 0;
    for (uint32_t i = 0; i < mask_words(record->type); i++) {
        uint64_t word = *ent_dirty_word(record->entity, i) & layout->mask[i];
        record->dirty[i] |= word;
        any |= word;
    }
    if (layout->position && record->space != space_of(record->entity)) {
        record->space = space_of(record->entity);
        ent_mask_add(record->dirty, layout->position->bit);
        any = 1;
    }
    if (any) {
        ent_record_queue(store, record);
        ent_pending_note(store, record);
    }
    return ent_entity_is_alive(record->entity) ? ENT_OK : unload(store, record);
}

ent_status ent_store_hear(void *context, ent_entity *const *changes, size_t count)
{
    ent_store *store = context;
    ent_status status = ENT_OK;
    for (size_t i = 0; i < count && !status; i++) {
        uint32_t slot = changes[i]->slot;
        if (slot < store->by_slot.count && store->by_slot.items[slot])
            status = hear_one(store, store->by_slot.items[slot]);
    }
    return status;
}

static bool look_at(ent_reviewer *reviewer, ent_entity *entity)
{
    return ent_store_hear(reviewer->context, &entity, 1) == ENT_OK;
}

ent_status ent_store_catch_up(ent_store *store)
{
    store->reviewer.look_at = look_at;
    store->reviewer.context = store;
    return ent_world_review(store->world, &store->reviewer)
               ? ENT_OK
               : ent_store_fail_memory(ent_store_error_of(store));
}

ent_status ent_store_record_of(ent_store *store, ent_id id, ent_record **record)
{
    ent_status status = ENT_OK;
    *record = ent_record_find(store, id);
    if (*record && (*record)->entity && !ent_entity_is_alive((*record)->entity)) {
        status = hear_one(store, *record);
        *record = ent_record_find(store, id);
    }
    if (*record && !ent_record_retain(store, *record))
        *record = nullptr;
    return status;
}
