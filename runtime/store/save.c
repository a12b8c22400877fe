/* The two ends of a save on the world's thread: copying the changes out, and putting back those
 * that were not written. */
#include "store.h"

#include "store/schema/state.h"

/* Moves what the first record in the queue has pending into a change. */
static ent_status take_first(ent_store *store)
{
    ent_save *save = &store->save;
    ent_record *record = store->queue;
    ent_row *row = nullptr;
    if (!ent_record_is_deleted(record)) {
        row = record->entity
                  ? ent_row_of_entity(&store->heap, record->type, record->entity, record->dirty)
                  : ent_row_part(&store->heap, record->waiting, record->dirty);
        if (!row)
            return ent_record_fail(store, record, ENT_ERR_MEMORY);
        row->space = record->space;
        for (uint32_t i = 0; i < record->type->type->layout->mask_words; i++)
            record->dirty[i] = 0;
    }
    record->writing = &save->changes.items[save->changes.count++];
    *record->writing = (ent_row_change){
        .record = record,
        .type = record->type,
        .row = row,
        .last_edit = record->last_edit,
        .deletes = record->deletes,
        .inserts = record->inserts,
        .may_lack_row = record->may_lack_row && row && !record->inserts,
        .was_refused = record->was_refused,
        .was_withheld = record->was_withheld,
        .was_set_aside = record->is_set_aside,
        .leaves = !record->entity,
        .refusal.id = record->id,
    };
    record->deletes = record->inserts = record->may_lack_row = false;
    record->is_set_aside = record->is_queued = false;
    store->queued_count--;
    if (!(store->queue = record->next_queued))
        store->queue_end = &store->queue;
    return ENT_OK;
}

/* A deletion since the capture makes the change void, and its own delete covers this one's. */
static void put_back(ent_store *store, const ent_row_change *change, bool is_partial)
{
    ent_record *record = change->record;
    if (record->deletes)
        return;
    if (!is_partial) {
        record->deletes = change->deletes || (change->inserts && store->save.is_doubtful);
        record->inserts |= change->inserts;
        record->may_lack_row |= change->may_lack_row;
    }
    for (uint32_t i = 0; change->row && i < change->row->count; i++) {
        if (!is_partial || change->row->items[i].is_withheld)
            ent_mask_add(record->dirty, change->row->items[i].field->bit);
    }
    ent_record_queue(store, record);
}

static void settle_change(ent_store *store, const ent_row_change *change, bool is_committed)
{
    ent_record *record = change->record;
    record->was_refused = ent_change_is_left_out(change);
    record->was_withheld = change->refusal.is_partial;
    record->is_set_aside |=
        ent_change_is_set_aside(change) || (change->was_set_aside && !is_committed);
    if (!is_committed || change->refusal.status)
        put_back(store, change, is_committed && record->was_withheld);
    if (is_committed && change->refusal.status)
        store->refusals.items[store->refusals.count++] = change->refusal;
    if (is_committed && change->inserts)
        record->last_edit = store->save.last_edit;
    record->writing = nullptr;
    if (change->has_left)
        ent_record_destroy(store, record);
    else if (!record->entity && ent_store_sharing(store))
        ent_record_queue(store, record); /* for a later save to let it go */
    else
        ent_record_tidy(store, record);
}

static void settle(ent_store *store, bool is_committed)
{
    ent_save *save = &store->save;
    for (uint32_t i = 0; i < save->changes.count; i++) {
        if (save->changes.items[i].record)
            settle_change(store, &save->changes.items[i], is_committed);
        ent_loads_note_saved(store, is_committed ? save->changes.items[i].row : nullptr);
        ent_row_destroy(&store->heap, save->changes.items[i].row);
    }
    if (is_committed && !save->is_needless && save->turn.epoch == store->lease.epoch) {
        store->lease.last_save = save->turn.serial;
        store->saved_next_id = save->next_id;
    }
    if (save->has_stray_holds)
        ent_lease_sweep_later(store);
    store->lease.must_renew |= !is_committed;
    save->changes.count = 0;
    store->is_saving = false;
    ent_pending_forget(store);
    ent_saved_calls_finish(store, is_committed);
    ent_lease_end_turn(store, &save->db, &save->turn);
}

static ent_status capture(ent_store *store, ent_id next_id)
{
    ent_save *save = &store->save;
    if (store->is_saving)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_STATE,
                              "the last save has not been finished");
    store->refusals.count = 0;
    ent_status status = ent_lease_check(store);
    if (status || (status = ent_store_catch_up(store)))
        return status;
    if (!ENT_RESERVE(&store->heap, &save->changes, store->queued_count) ||
        !ENT_RESERVE(&store->heap, &store->refusals, store->queued_count) ||
        !ent_lease_begin_turn(store, &save->db, &save->turn, true))
        return ent_store_fail_memory(ent_store_error_of(store));
    save->is_doubtful = save->has_stray_holds = false;
    save->first_refused = nullptr;
    while (store->queue && !status)
        status = take_first(store);
    if (!status && !ent_saved_calls_capture(store))
        status = ent_store_fail_memory(ent_store_error_of(store));
    if (status) {
        settle(store, false);
        return status;
    }
    save->next_id = next_id;
    save->is_needless =
        !save->changes.count && !save->calls.changes.count && next_id == store->saved_next_id;
    atomic_store(&save->is_written, false);
    store->is_saving = true;
    /* Every row that a save of this size needs is in use now, so the rest are spare. */
    ent_heap_trim(&store->heap);
    return ENT_OK;
}

/* The ids are renewed when half of them are gone, so that a save with no changes writes nothing. */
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
    *save = status ? nullptr : &store->save;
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
    if (store->refusals.count > 1)
        return ent_store_fail(error, save->first_refusal.status, "%s; and %lu more were refused",
                              save->first_refusal.message, store->refusals.count - 1ul);
    if (store->refusals.count)
        *error = save->first_refusal;
    return store->refusals.count ? error->status : ENT_OK;
}

ent_status ent_store_save_with(ent_store *store, ent_id next_id)
{
    ent_status status = ENT_OK;
    /* The second time is for a database that the first has found to have gone back. */
    for (int round = 0; round < 2 && (!round || store->save.turn.is_lost); round++) {
        if ((status = capture(store, next_id)))
            break;
        ent_save_write(&store->save);
        status = ent_store_finish(store, &store->save);
    }
    return status;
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
