/* Takes calls from the world, gives them back to be run, and tells each save what to do with them.
 */
#include "store.h"

#include "world/entity.h"

struct ent_saved_call {
    ent_call_row row;
    uint64_t doubtful_save;
    uint32_t made_number;         /* as ent_pending_call has it */
    ent_saved_call *next_waiting; /* in a ring of one addressee's, from the last to the first */
    bool has_row, is_writing;
    bool is_given; /* to the world, which has yet to run it */
    bool has_run;
    uint8_t bytes[]; /* its arguments, and room for an envelope */
};

static size_t size_for(const ent_call_row *row)
{
    return sizeof(ent_saved_call) + row->size + ENT_ENVELOPE_BYTES;
}

static ent_saved_call *find(const ent_saved_calls *self, const ent_table *table, uint64_t key)
{
    uint32_t place = ent_table_get(table, key);
    return place ? self->all.items[place - 1] : nullptr;
}

/* NULL when out of memory. */
static ent_saved_call *add(ent_store *store, const ent_call_row *row)
{
    ent_saved_calls *self = &store->calls;
    size_t total = (size_t)self->all.count + 1;
    ent_saved_call *call = nullptr;
    if (!ENT_RESERVE(&store->heap, &self->all, total) ||
        !ent_table_reserve(&self->by_number, &store->heap, total) ||
        !ent_table_reserve(&self->waiting_by_id, &store->heap, total) ||
        !(call = ent_heap_take(&store->heap, size_for(row))))
        return nullptr;
    *call = (ent_saved_call){.row = *row};
    call->row.arguments = memcpy(call->bytes, row->arguments, row->size);
    self->all.items[self->all.count++] = call;
    ent_table_put(&self->by_number, row->number, self->all.count);
    return call;
}

void ent_saved_calls_fini(ent_store *store)
{
    ent_saved_calls *self = &store->calls;
    for (uint32_t i = 0; i < self->all.count; i++)
        ent_heap_give(&store->heap, self->all.items[i], size_for(&self->all.items[i]->row));
    ENT_RELEASE(&store->heap, &self->all);
    ent_table_fini(&self->by_number, &store->heap);
    ent_table_fini(&self->waiting_by_id, &store->heap);
    ENT_RELEASE(&store->heap, &store->save.calls.changes);
    ENT_RELEASE(&store->heap, &store->save.calls.addressees);
}

/* ---- To the world ---- */

static bool is_loaded(const ent_store *store, ent_id id)
{
    const ent_record *record = ent_record_find(store, id);
    return record && ent_entity_is_alive(record->entity);
}

static bool can_run(const ent_store *store, const ent_call_row *row)
{
    return (row->returned && ent_id_is_process_address(row->addressee)) ||
           is_loaded(store, row->addressee);
}

/* One for an entity of another type goes back to its sender, as a call that is not saved does. */
static void give(ent_store *store, ent_saved_call *call)
{
    const ent_call_row *row = &call->row;
    ent_pending_call pending = {{row->returned ? row->sender : row->target, row->type, row->method,
                                 (row->size + ENT_ENVELOPE_BYTES) & ENT_CALL_SIZE_MASK,
                                 ENT_CALL_HAS_ENVELOPE},
                                .number = call->made_number};
    ent_envelope envelope = {
        row->returned ? row->target : row->sender, row->number, ENT_ENVELOPE_SAVED,
        row->returned == ENT_RETURNED_AS_FATAL ? ENT_ERR_LIMIT : ENT_ERR_NOT_FOUND};
    if (row->returned && ent_id_is_process_address(row->addressee))
        pending.call.flags |= ENT_CALL_RETURNED;
    else if (row->returned)
        pending.call.flags |= row->is_from_cell ? ENT_CALL_BACK_TO_CELL : ENT_CALL_BACK_TO_BASE;
    if (ent_call_is_for_other_type(&pending.call, ent_world_find(store->world, pending.call.id))) {
        envelope.flags = row->is_from_cell ? ENT_ENVELOPE_FOR_CELL : 0;
        call->has_run = true;
    }
    ent_envelope_put(envelope, &pending.call, call->bytes);
    call->is_given = !call->has_run;
    if (ent_world_accept_call(store->world, pending, call->bytes)) {
        call->is_given = false;
        store->calls.must_read = true;
    }
}

/* Once it may have a row, another base may have run it. */
static bool is_only_in_memory(const ent_saved_call *call)
{
    return !call->has_row && !call->is_writing && !call->doubtful_save;
}

static bool is_waiting(const ent_saved_call *call)
{
    return !call->is_given && !call->has_run;
}

static void give_or_queue(ent_store *store, uint32_t index)
{
    ent_saved_calls *self = &store->calls;
    ent_saved_call *call = self->all.items[index];
    if (can_run(store, &call->row)) {
        give(store, call);
        return;
    }
    ent_saved_call *last = find(self, &self->waiting_by_id, call->row.addressee);
    call->next_waiting = last ? last->next_waiting : call;
    if (last)
        last->next_waiting = call;
    ent_table_put(&self->waiting_by_id, call->row.addressee, index + 1);
}

static void give_row(ent_store *store, const ent_call_row *row)
{
    ent_saved_calls *self = &store->calls;
    ent_saved_call *call = find(self, &self->by_number, row->number);
    bool is_known = call && (!is_waiting(call) || call->row.addressee != row->addressee ||
                             call->row.returned != row->returned);
    if (is_known || !can_run(store, row) || (!call && !(call = add(store, row)))) {
        self->must_read |= !call || call->row.returned != row->returned;
        return;
    }
    call->has_row = true;
    give(store, call);
}

void ent_saved_calls_give(ent_store *store, ent_id id, const ent_call_rows *rows)
{
    ent_saved_calls *self = &store->calls;
    uint32_t low = 0, high = rows ? rows->count : 0;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (rows->items[middle].addressee < id)
            low = middle + 1;
        else
            high = middle;
    }
    for (; rows && low < rows->count && rows->items[low].addressee == id; low++)
        give_row(store, &rows->items[low]);
    self->must_read |= !rows || store->is_saving;
    ent_saved_call *last = find(self, &self->waiting_by_id, id), *call = last;
    if (!last)
        return;
    ent_table_remove(&self->waiting_by_id, id);
    do {
        call = call->next_waiting;
        if (is_waiting(call) && (is_only_in_memory(call) || !ent_store_sharing(store)))
            give(store, call);
    } while (call != last);
}

/* ---- From the world ---- */

static bool wants_call(const ent_store_hooks *hooks, const ent_entity *entity)
{
    return !entity || !ent_has_body(entity, ENT_SIDE_BASE) ||
           is_loaded((const ent_store *)hooks, entity->id);
}

static ent_status save_call(ent_store_hooks *hooks, const ent_pending_call *pending,
                            const uint8_t *arguments)
{
    ent_store *store = (ent_store *)hooks;
    const ent_queued_call *made = &pending->call;
    ent_envelope envelope = ent_envelope_of(made, arguments);
    ent_call_row row = {.addressee = made->id,
                        .target = made->id,
                        .sender = envelope.party,
                        .type = made->type,
                        .method = made->method,
                        .is_from_cell = envelope.flags & ENT_ENVELOPE_FOR_CELL,
                        .size = (uint32_t)made->size - ENT_ENVELOPE_BYTES,
                        .arguments = arguments};
    ent_status status =
        ent_call_fits(made, store->calls.unwritten_bytes, store->world->def.max_call_bytes);
    if (status || !(row.number = ent_world_reserve_id(store->world)))
        return status ? status : ENT_ERR_LIMIT;
    ent_saved_call *call = add(store, &row);
    if (!call)
        return ENT_ERR_MEMORY;
    call->made_number = pending->number;
    store->calls.unwritten_bytes += ent_call_bytes(made);
    give_or_queue(store, store->calls.all.count - 1);
    return ENT_OK;
}

/* Makes it anew as a call that has come back, so that one save swaps the two rows. One that had
 * come back already goes on to the process. False if it cannot. */
static bool give_up(ent_store *store, ent_call_row row)
{
    bool is_for_process = row.returned || ent_id_is_process_address(row.sender);
    row.addressee = is_for_process ? store->save.call_table.process_address : row.sender;
    row.returned = row.returned ? row.returned : ENT_RETURNED_AS_FATAL;
    if (!(row.number = ent_world_reserve_id(store->world)) || !add(store, &row))
        return false;
    give_or_queue(store, store->calls.all.count - 1);
    return true;
}

static void settle_call(ent_store_hooks *hooks, uint64_t number, ent_status why)
{
    ent_store *store = (ent_store *)hooks;
    ent_saved_call *call = find(&store->calls, &store->calls.by_number, number);
    if (!call || !call->is_given)
        return;
    call->is_given = false;
    call->has_run = !why || (why == ENT_ERR_LIMIT && give_up(store, call->row));
    store->calls.must_read |= !call->has_run;
}

void ent_saved_calls_attach(ent_store *store)
{
    store->hooks.wants_call = wants_call;
    store->hooks.save_call = save_call;
    store->hooks.settle_call = settle_call;
    store->calls.must_read = true;
    store->save.calls.arena.heap = &store->save.db.heap;
}

/* ---- A save ---- */

static bool is_pending(const ent_saved_call *call)
{
    return call->has_run || !call->has_row;
}

size_t ent_saved_calls_pending(const ent_store *store)
{
    size_t count = 0;
    for (uint32_t i = 0; i < store->calls.all.count; i++)
        count += is_pending(store->calls.all.items[i]) && !store->calls.all.items[i]->is_writing;
    return count;
}

static const ent_row_change *change_of(const ent_store *store, ent_id id)
{
    const ent_record *record = ent_record_find(store, id);
    return record ? record->writing : nullptr;
}

/* Only another store, or turning a call round, can give an entity a call behind this one's back. */
static bool list_addressees(ent_store *store)
{
    ent_save *save = &store->save;
    ent_cell_array *ids = &save->calls.addressees;
    bool must_read = store->calls.must_read || ent_store_sharing(store);
    for (uint32_t i = 0; i < save->calls.changes.count; i++)
        must_read |=
            !save->calls.changes.items[i].is_given && !save->calls.changes.items[i].has_run;
    for (uint32_t i = 0; i < save->changes.count; i++)
        must_read |= save->changes.items[i].deletes;
    if (!must_read || !ENT_RESERVE(&store->heap, ids, (size_t)store->records.count + 1))
        return !must_read;
    ids->items[ids->count++] = ent_integer_cell(save->call_table.process_address);
    for (uint32_t i = 0; i < store->records.count; i++) {
        if (store->records.items[i]->entity)
            ids->items[ids->count++] = ent_integer_cell(store->records.items[i]->id);
    }
    store->calls.must_read = false;
    return true;
}

bool ent_saved_calls_capture(ent_store *store)
{
    const ent_saved_calls *self = &store->calls;
    ent_call_save *save = &store->save.calls;
    if (!store->catalog.has_calls || !ENT_RESERVE(&store->heap, &save->changes, self->all.count))
        return !store->catalog.has_calls;
    for (uint32_t i = 0; i < self->all.count; i++) {
        ent_saved_call *call = self->all.items[i];
        if ((call->is_writing = is_pending(call)))
            save->changes.items[save->changes.count++] =
                (ent_call_change){&call->row,
                                  change_of(store, call->row.sender),
                                  change_of(store, call->row.addressee),
                                  call->doubtful_save,
                                  call->is_given,
                                  call->has_run,
                                  .has_row = call->has_row};
    }
    return list_addressees(store);
}

/* Returns whether the store is done with it. */
static bool settle_change(const ent_save *save, ent_saved_call *call, const ent_call_change *change,
                          bool is_committed)
{
    call->is_writing = false;
    call->has_row |= change->has_row || (is_committed && change->is_inserted);
    if (is_committed || call->has_row)
        call->doubtful_save = 0;
    else if (save->is_doubtful && change->is_inserted)
        call->doubtful_save = save->turn.serial;
    return is_committed && change->is_finished;
}

static void keep(ent_store *store, ent_saved_call *call)
{
    ent_saved_calls *self = &store->calls;
    self->all.items[self->all.count++] = call;
    ent_table_put(&self->by_number, call->row.number, self->all.count);
    if (!call->has_row)
        self->unwritten_bytes +=
            ENT_CALL_ENTRY_BYTES + ent_round8(call->row.size + ENT_ENVELOPE_BYTES);
}

/* One that waits with a row is forgotten, since the row will be read. */
static void forget_settled(ent_store *store, bool is_committed)
{
    ent_saved_calls *self = &store->calls;
    const ent_call_change *change = store->save.calls.changes.items;
    uint32_t count = self->all.count;
    self->all.count = 0;
    self->unwritten_bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        ent_saved_call *call = self->all.items[i];
        bool is_done =
            call->is_writing && settle_change(&store->save, call, change++, is_committed);
        ent_table_remove(&self->by_number, call->row.number);
        if (ent_table_get(&self->waiting_by_id, call->row.addressee))
            ent_table_remove(&self->waiting_by_id, call->row.addressee);
        if (!is_done && !(is_waiting(call) && call->has_row)) {
            keep(store, call);
            continue;
        }
        self->must_read |= !is_done && (store->loads || is_loaded(store, call->row.addressee));
        ent_heap_give(&store->heap, call, size_for(&call->row));
    }
}

void ent_saved_calls_finish(ent_store *store, bool is_committed)
{
    ent_saved_calls *self = &store->calls;
    ent_call_save *save = &store->save.calls;
    forget_settled(store, is_committed);
    for (uint32_t i = 0; i < save->rows.count; i++)
        give_row(store, &save->rows.items[i]);
    for (uint32_t i = 0; i < self->all.count; i++) {
        const ent_saved_call *call = self->all.items[i];
        if (is_waiting(call) && !call->has_row &&
            (is_only_in_memory(call) || !ent_store_sharing(store)))
            give_or_queue(store, i);
    }
    self->must_read |= save->addressees.count && !save->has_read;
    ENT_RELEASE(save->arena.heap, &save->rows);
    ent_arena_clear(&save->arena);
    save->changes.count = save->addressees.count = 0;
    save->has_read = false;
}
