/* The two ends of a save on the world's thread: copying the changes out, and putting back those
 * that were not written. */
#include "store.h"

#include "store/schema/state.h"

/* Moves what the first record in the queue has pending into a change. */
static ent_status take_first(ent_store *store)
{
    ent_save *save = &store->save;
    ent_record *record = store->queue;
    ent_row *row = record->waiting;
    if (record->entity) {
        ent_status status =
            ent_row_copy(&store->heap, record->type, record->entity, record->dirty, &row);
        if (status)
            return ent_record_fail(store, record, status);
        for (uint32_t i = 0; i < record->entity->type->layout->mask_words; i++)
            record->dirty[i] = 0;
    }
    record->writing = &save->changes.items[save->changes.count++];
    *record->writing = (ent_row_change){record,
                                        record->type,
                                        row,
                                        record->deletes,
                                        record->inserts,
                                        record->was_refused,
                                        {.id = record->id}};
    record->waiting = NULL;
    record->deletes = record->inserts = record->is_queued = false;
    store->queued_count--;
    if (!(store->queue = record->next_queued))
        store->queue_end = &store->queue;
    return ENT_OK;
}

/* A deletion since the capture makes the change void, and its own delete covers this one's. */
static void put_back(ent_store *store, ent_row_change *change, bool is_partial)
{
    ent_record *record = change->record;
    if (record->deletes)
        return;
    if (!is_partial) {
        record->deletes = change->deletes || (change->inserts && store->save.is_doubtful);
        if (record->inserts)
            return;
        record->inserts = change->inserts;
    }
    if (record->entity) {
        for (uint32_t i = 0; i < change->row->count; i++) {
            const ent_saved_field *field = change->row->items[i].field;
            if (!is_partial || ent_field_is_unique(field))
                ent_mask_add(record->dirty, field->bit);
        }
    } else if (!record->waiting) {
        record->waiting = change->row;
        change->row = NULL;
    }
    ent_record_queue(store, record);
}

static void settle(ent_store *store, bool is_committed)
{
    ent_save *save = &store->save;
    for (uint32_t i = 0; i < save->changes.count; i++) {
        ent_row_change *change = &save->changes.items[i];
        ent_record *record = change->record;
        record->was_refused = change->refusal.status != ENT_OK;
        if (!is_committed || record->was_refused)
            put_back(store, change, is_committed && change->refusal.is_partial);
        if (is_committed && record->was_refused)
            store->refusals.items[store->refusals.count++] = change->refusal;
        record->writing = NULL;
        ent_row_destroy(&store->heap, change->row);
        ent_record_tidy(store, record);
    }
    save->changes.count = 0;
    store->is_saving = false;
}

static ent_status capture(ent_store *store, ent_id next_id)
{
    ent_save *save = &store->save;
    if (store->is_saving)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_STATE,
                              "the last save has not been finished");
    store->refusals.count = 0;
    ent_status status = ent_store_catch_up(store);
    if (status)
        return status;
    if (!ENT_RESERVE(&store->heap, &save->changes, store->queued_count) ||
        !ENT_RESERVE(&store->heap, &store->refusals, store->queued_count))
        return ent_store_fail_memory(ent_store_error_of(store));
    save->is_doubtful = false;
    while (store->queue && !status)
        status = take_first(store);
    if (status) {
        settle(store, false);
        return status;
    }
    save->next_id = next_id;
    save->is_needless = !save->changes.count && next_id == store->saved_next_id;
    atomic_store(&save->is_written, false);
    store->is_saving = true;
    /* Every row that a save of this size needs is in use now, so the rest are spare. */
    ent_heap_trim(&store->heap);
    return ENT_OK;
}

/* The lease is renewed when half of it is gone, so that a save with no changes does no I/O. */
static ent_id next_id_to_save(const ent_store *store)
{
    ent_id next_id = ent_world_next_id(store->world);
    bool is_ample =
        store->saved_next_id > next_id && store->saved_next_id - next_id > ENT_ID_LEASE / 2;
    return is_ample ? store->saved_next_id : ent_id_leased(next_id);
}

ent_status ent_store_capture(ent_store *store, ent_save **save)
{
    ent_status status = capture(store, next_id_to_save(store));
    *save = status ? NULL : &store->save;
    return status;
}

bool ent_save_is_written(const ent_save *save)
{
    return atomic_load(&((ent_save *)save)->is_written);
}

ent_status ent_store_finish(ent_store *store, ent_save *save)
{
    ent_store_error *error = ent_store_error_of(store);
    if (save != &store->save || !store->is_saving)
        return ent_store_fail(error, ENT_ERR_ARGUMENT, "that save is not under way");
    bool is_written = ent_save_is_written(save);
    settle(store, is_written && !save->outcome.status);
    if (!is_written)
        return ent_store_fail(error, ENT_ERR_STATE, "nothing was saved: it was never written");
    if (save->outcome.status)
        return ent_store_fail(error, save->outcome.status, "%s: %s",
                              save->is_doubtful ? "the save was not confirmed"
                                                : "nothing was saved",
                              save->outcome.message);
    store->saved_next_id = save->next_id;
    if (store->refusals.count > 1)
        return ent_store_fail(error, save->first_refusal.status, "%s; and %lu more were refused",
                              save->first_refusal.message, store->refusals.count - 1ul);
    if (store->refusals.count)
        *error = save->first_refusal;
    return store->refusals.count ? error->status : ENT_OK;
}

ent_status ent_store_save_with(ent_store *store, ent_id next_id)
{
    ent_status status = capture(store, next_id);
    if (status)
        return status;
    ent_save_write(&store->save);
    return ent_store_finish(store, &store->save);
}

ent_status ent_store_save(ent_store *store)
{
    return ent_store_save_with(store, next_id_to_save(store));
}

const ent_store_refusal *ent_store_refusals(const ent_store *store, size_t *count)
{
    *count = store->refusals.count;
    return store->refusals.items;
}
