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
    return number ? store->records.items[number - 1] : NULL;
}

ent_record *ent_record_create(ent_store *store, ent_id id, const ent_saved_type *type)
{
    if (!ENT_RESERVE_MORE(&store->heap, &store->records, 1) ||
        !ent_table_reserve(&store->record_by_id, &store->heap, store->records.count + 1))
        return NULL;
    ent_record *record = ent_heap_take(&store->heap, size_for(type));
    if (!record)
        return NULL;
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
    if (!record->entity && !record->is_queued && !record->writing)
        ent_record_destroy(store, record);
}

void ent_record_queue(ent_store *store, ent_record *record)
{
    if (record->is_queued)
        return;
    record->is_queued = true;
    record->next_queued = NULL;
    *store->queue_end = record;
    store->queue_end = &record->next_queued;
    store->queued_count++;
}

ent_status ent_record_fail(ent_store *store, const ent_record *record, ent_status status)
{
    return ent_store_fail(ent_store_error_of(store), status, "%s %" PRIu64 ": %s",
                          record->type->view.name, record->id, ent_status_text(status));
}

bool ent_record_attach(ent_store *store, ent_record *record, ent_entity *entity)
{
    if (!ENT_RESERVE(&store->heap, &store->by_slot, (size_t)entity->slot + 1))
        return false;
    while (store->by_slot.count <= entity->slot)
        store->by_slot.items[store->by_slot.count++] = NULL;
    store->by_slot.items[entity->slot] = record;
    record->entity = entity;
    return true;
}

void ent_record_detach(ent_store *store, ent_record *record)
{
    if (record->entity)
        store->by_slot.items[record->entity->slot] = NULL;
    record->entity = NULL;
    memset(record->dirty, 0, mask_words(record->type) * sizeof(uint64_t));
}

bool ent_record_is_deleted(const ent_record *record)
{
    if (record->deletes || record->inserts || !record->writing)
        return record->deletes && !record->inserts;
    return record->writing->deletes && !record->writing->inserts;
}

const ent_row *ent_record_unsaved(const ent_record *record)
{
    return record->waiting || !record->writing ? record->waiting : record->writing->row;
}

/* Copies the last changes of an entity that has been destroyed. */
static ent_status unload(ent_store *store, ent_record *record)
{
    if (ent_mask_any(record->dirty, mask_words(record->type))) {
        ent_row_mark(record->writing ? record->writing->row : NULL, record->dirty);
        ent_status status = ent_row_copy(&store->heap, record->type, record->entity, record->dirty,
                                         &record->waiting);
        if (status)
            return ent_record_fail(store, record, status);
    }
    ent_record_detach(store, record);
    ent_record_tidy(store, record);
    return ENT_OK;
}

static ent_status hear_one(ent_store *store, ent_record *record)
{
    const uint64_t *saved = record->type->layout->mask;
    uint64_t any = 0;
    for (uint32_t i = 0; i < mask_words(record->type); i++) {
        uint64_t word = *ent_dirty_word(record->entity, i) & saved[i];
        record->dirty[i] |= word;
        any |= word;
    }
    if (any)
        ent_record_queue(store, record);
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

ent_status ent_store_catch_up(ent_store *store)
{
    size_t count;
    ent_entity *const *changes = ent_world_changes(store->world, &count);
    return ent_store_hear(store, changes, count);
}

ent_status ent_store_record_of(ent_store *store, ent_id id, ent_record **record)
{
    *record = ent_record_find(store, id);
    if (!*record || !(*record)->entity || ent_entity_is_alive((*record)->entity))
        return ENT_OK;
    ent_status status = hear_one(store, *record);
    *record = ent_record_find(store, id);
    return status;
}
