/* Keeps the index of unsaved values. */
#include "store.h"

#include "sql/cells.h"

enum {
    SPARE_ENTRIES = 1024 /* it is built again once it has doubled, and grown by this many more */
};

void ent_pending_forget(ent_store *store)
{
    ent_pending_index *index = &store->pending;
    for (uint32_t i = 0; i < index->unindexed.count; i++) {
        ent_record *record = ent_record_find(store, index->unindexed.items[i]);
        if (record)
            record->awaits_index = false;
    }
    ENT_RELEASE(&store->heap, &index->entries);
    ENT_RELEASE(&store->heap, &index->unindexed);
    ent_table_fini(&index->first_by_hash, &store->heap);
    *index = (ent_pending_index){};
}

void ent_pending_note(ent_store *store, ent_record *record)
{
    ent_pending_index *index = &store->pending;
    if (!index->is_built || record->awaits_index)
        return;
    record->awaits_index = ENT_RESERVE_MORE(&store->heap, &index->unindexed, 1);
    if (record->awaits_index)
        index->unindexed.items[index->unindexed.count++] = record->id;
    else
        ent_pending_forget(store);
}

static ent_status add_entries(void *context, ent_record *record)
{
    ent_store *store = context;
    ent_pending_index *index = &store->pending;
    for (uint32_t i = 0; !ent_record_is_deleted(record) && i < record->type->layout->field_count;
         i++) {
        const ent_saved_field *field = &record->type->layout->fields[i];
        if (!ent_field_is_indexed(field))
            continue;
        ent_cell cell = ent_cell_of_scalar(field->property->type, ent_record_value(record, field));
        if (cell.state != ENT_CELL_PRESENT)
            continue;
        if (!ENT_RESERVE_MORE(&store->heap, &index->entries, 1) ||
            !ent_table_reserve(&index->first_by_hash, &store->heap, index->first_by_hash.count + 1))
            return ent_store_fail_memory(ent_store_error_of(store));
        uint64_t hash = ent_key_hash(field, &cell);
        index->entries.items[index->entries.count++] =
            (ent_pending_entry){record->id, ent_table_get(&index->first_by_hash, hash)};
        ent_table_put(&index->first_by_hash, hash, index->entries.count);
    }
    return ENT_OK;
}

static ent_status visit_all(ent_store *store, ent_status (*visit)(void *, ent_record *),
                            void *context)
{
    ent_status status = ENT_OK;
    for (ent_record *record = store->queue; record && !status; record = record->next_queued)
        status = visit(context, record);
    for (uint32_t i = 0; i < store->save.changes.count && !status; i++) {
        ent_record *record = store->save.changes.items[i].record;
        status = record ? visit(context, record) : ENT_OK;
    }
    return status;
}

static ent_status bring_up_to_date(ent_store *store)
{
    ent_pending_index *index = &store->pending;
    ent_status status = ENT_OK;
    if (index->entries.count / 2 > index->built_count + SPARE_ENTRIES)
        ent_pending_forget(store);
    if (!index->is_built) {
        status = visit_all(store, add_entries, store);
        index->is_built = true;
        index->built_count = index->entries.count;
    }
    while (index->unindexed.count && !status) {
        ent_record *record =
            ent_record_find(store, index->unindexed.items[--index->unindexed.count]);
        if (record) {
            record->awaits_index = false;
            status = add_entries(store, record);
        }
    }
    if (status)
        ent_pending_forget(store);
    return status;
}

ent_status ent_pending_visit(ent_store *store, const ent_saved_field *field, const ent_cell *key,
                             ent_status (*visit)(void *context, ent_record *record), void *context)
{
    const ent_pending_index *index = &store->pending;
    ent_status status = ent_store_catch_up(store);
    if (status || !field)
        return status ? status : visit_all(store, visit, context);
    if (key->state != ENT_CELL_PRESENT || (status = bring_up_to_date(store)))
        return status;
    for (uint32_t number = ent_table_get(&index->first_by_hash, ent_key_hash(field, key));
         number && !status; number = index->entries.items[number - 1].next) {
        ent_record *record = ent_record_find(store, index->entries.items[number - 1].id);
        status = record ? visit(context, record) : ENT_OK;
    }
    return status;
}
