/* A save's part in the calls to @persistent methods, on the thread that writes. */
#include "store.h"

/* Inserting such a call again could follow its deletion by another base. */
ent_status ent_save_resolve_doubts(ent_save *save)
{
    const ent_sharing *sharing = save->db.backend->sharing;
    uint64_t last_save = 0;
    for (uint32_t i = 0; i < save->calls.changes.count; i++) {
        ent_call_change *change = &save->calls.changes.items[i];
        ent_status status = change->doubtful_save && !last_save
                                ? sharing->read_last_save(&save->db, &last_save)
                                : ENT_OK;
        if (status)
            return status;
        change->has_row |= change->doubtful_save && change->doubtful_save == last_save;
    }
    return ENT_OK;
}

static bool is_left_out(const ent_row_change *change)
{
    return change && ent_change_is_left_out(change) && !ent_change_is_set_aside(change);
}

/* A call has a row from when its sender's writes are saved until its handler's are. */
static ent_status write_call(const ent_call_table *table, ent_call_change *change)
{
    bool may_have_row = change->has_row || change->doubtful_save;
    change->is_finished = change->has_run && !is_left_out(change->addressee);
    change->is_inserted = !change->is_finished && !change->has_row && !is_left_out(change->sender);
    if (change->is_finished)
        return may_have_row ? ent_call_table_delete(table, change->row) : ENT_OK;
    return change->is_inserted ? ent_call_table_insert(table, change->row) : ENT_OK;
}

/* Once for each addressee that may have no row. */
static ent_status turn_round(ent_save *save)
{
    ent_table done = {};
    ent_status status = ent_table_reserve(&done, &save->db.heap, save->calls.changes.count)
                            ? ENT_OK
                            : ent_store_fail_memory(&save->db.error);
    for (uint32_t i = 0; i < save->calls.changes.count && !status; i++) {
        const ent_call_change *change = &save->calls.changes.items[i];
        ent_id addressee = change->row->addressee;
        if (!change->is_inserted || change->is_given || change->has_run ||
            ent_table_get(&done, addressee))
            continue;
        ent_table_put(&done, addressee, 1);
        status = ent_call_table_turn_round(&save->call_table, addressee);
    }
    ent_table_fini(&done, &save->db.heap);
    for (uint32_t i = 0; i < save->changes.count && !status; i++) {
        if (save->changes.items[i].deletes)
            status =
                ent_call_table_turn_round(&save->call_table, save->changes.items[i].refusal.id);
    }
    return status;
}

ent_status ent_save_write_calls(ent_save *save)
{
    const ent_call_table *table = &save->call_table;
    ent_status status = ENT_OK;
    if (!save->catalog->has_calls)
        return ENT_OK;
    ent_database_start_sending(&save->db);
    for (uint32_t i = 0; i < save->calls.changes.count && !status; i++)
        status = write_call(table, &save->calls.changes.items[i]);
    return status || (status = turn_round(save)) ? status : ent_database_await(&save->db);
}

/* After a failure they come with a later save. Some of an entity's must not come without the rest.
 */
void ent_save_read_calls(ent_save *save)
{
    ent_call_save *calls = &save->calls;
    calls->has_read = !ent_call_table_read(&save->call_table, calls->addressees.items,
                                           calls->addressees.count, &calls->arena, &calls->rows);
    calls->rows.count = calls->has_read ? calls->rows.count : 0;
}
