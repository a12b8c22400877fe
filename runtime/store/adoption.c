/* Takes up the changes that an earlier store left in entdef_refused. Each entity gets a record, as
 * if this store had unloaded it with those changes, so loads and searches see them, and every save
 * tries them again. Where stores share a database, each load looks for those that nobody holds. */
#include "store.h"

/* ---- On the thread that reads ---- */

static ent_status note_id(void *context, const ent_cell *id)
{
    ent_load *load = context;
    if (!ENT_RESERVE_MORE(&load->db->heap, &load->refused_ids, 1))
        return ent_store_fail_memory(&load->db->error);
    load->refused_ids.items[load->refused_ids.count++] = ent_integer_cell(id->number.u);
    return ENT_OK;
}

ent_status ent_load_list_refused(ent_load *load)
{
    const ent_sharing *sharing = load->db->backend->sharing;
    ent_sql_query query = {nullptr, 0, &(ent_cell){}, 1, note_id, .context = load};
    load->refused_ids.count = 0;
    load->has_listed_refused = true;
    return sharing ? sharing->list_refused(load->db, &load->turn, &query)
                   : ent_refused_list(load->db, &query);
}

static void note_hold(void *context, ent_id id, ent_status status, uint16_t process)
{
    ent_load *load = context;
    (void)process;
    if (!status)
        load->refused.items[load->refused.count++] = (ent_refused){.id = id};
}

ent_status ent_load_read_refused(ent_load *load)
{
    ent_database *db = load->db;
    const ent_sharing *sharing = db->backend->sharing;
    ent_status status = load->has_listed_refused ? ENT_OK : ent_load_list_refused(load);
    ent_cell ids = ent_list_cell(load->refused_ids.items, load->refused_ids.count);
    if (status || !ids.size)
        return status;
    if (!ENT_RESERVE(&db->heap, &load->refused, ids.size))
        return ent_store_fail_memory(&db->error);
    for (uint32_t i = 0; !sharing && i < ids.size; i++)
        note_hold(load, load->refused_ids.items[i].number.u, ENT_OK, 0);
    if (sharing && !(status = sharing->look_into_misses(db, &load->turn, ids, note_hold, load)))
        status = sharing->hold(db, &load->turn,
                               &(ent_hold_query){"entdef_refused", ids, false, note_hold, load});
    for (uint32_t i = 0; i < load->refused.count && !status; i++)
        status = ent_refused_read(db, load->catalog, &load->refused.items[i]);
    return status;
}

/* ---- On the world's ---- */

/* False when out of memory. */
static bool adopt(ent_store *store, const ent_load *load, const ent_refused *refused)
{
    const ent_saved_type *type = refused->row ? refused->row->type : refused->type;
    ent_row *row =
        refused->row ? ent_row_part(&store->heap, refused->row, type->layout->mask) : nullptr;
    ent_record *record =
        row || !refused->row ? ent_record_create(store, refused->id, type) : nullptr;
    if (!record) {
        ent_row_destroy(&store->heap, row);
        return false;
    }
    record->waiting = row;
    record->last_edit = load->last_edit;
    record->deletes = refused->deletes;
    record->inserts = refused->inserts;
    record->was_refused = record->is_set_aside = true;
    ent_record_queue(store, record);
    if (!row)
        return true;
    for (uint32_t i = 0; i < row->count; i++)
        row->items[i].is_withheld = refused->row->items[i].is_withheld;
    record->space = refused->row->space;
    memcpy(record->dirty, refused->changed, type->type->layout->mask_words * sizeof(uint64_t));
    ent_pending_note(store, record);
    return true;
}

bool ent_load_adopt_refused(ent_store *store, ent_load *load)
{
    bool is_current = !load->status && load->turn.epoch == store->lease.epoch;
    for (uint32_t i = 0; is_current && i < load->refused.count; i++) {
        const ent_refused *refused = &load->refused.items[i];
        ent_record *record = ent_record_find(store, refused->id);
        if (record && ent_record_retain(store, record))
            continue;
        bool is_outdated = load->is_all_outdated || ent_table_get(&load->outdated, refused->id);
        bool is_there = refused->type || refused->deletes;
        /* What has been read of it lacks its changes, and so must not be used. */
        load->is_all_outdated |= !is_outdated && is_there && !adopt(store, load, refused);
        if (!ent_record_find(store, refused->id))
            ent_lease_sweep_later(store);
    }
    return !load->is_all_outdated;
}
