/* Reads what a load wants: first the ids that have its keys, then holds on them, then their rows.
 * It may run on any thread, and touches only the ent_load. */
#include "store.h"

#include "sql/cells.h"
#include "sql/edits.h"

enum {
    PIECE_IDS = 512,
    WINDOW_IDS = 32 * PIECE_IDS
};

ent_fetched *ent_load_fetched(const ent_load *load, ent_id id)
{
    uint32_t number = ent_table_get(&load->fetched_by_id, id);
    return number ? &load->fetched.items[number - 1] : nullptr;
}

/* ---- From keys to ids ---- */

/* For the requests with one field. They are known by their numbers, from one. */
typedef struct key_search {
    ent_load *load;
    ent_cell_set keys;
    uint32_t *first; /* by key: a request that has it */
    uint32_t *next;  /* by request: another with its key */
} key_search;

static ent_status offer_row(void *context, ent_id id, const char *type_name, const ent_cell *key)
{
    const key_search *self = context;
    /* PostgreSQL gives any NaN for any other, so a lone key is not compared. */
    uint32_t found = self->keys.cells.count == 1 ? 1 : ent_cell_set_find(&self->keys, key);
    for (uint32_t number = found ? self->first[found - 1] : 0; number;
         number = self->next[number - 1]) {
        ent_wanted *wanted = &self->load->wanted[number - 1];
        if (id > wanted->passed && (!wanted->id || id < wanted->id) &&
            ent_type_name_meets(self->load->catalog, type_name, &wanted->criteria))
            wanted->id = id;
    }
    return ENT_OK;
}

/* Serves the request at `start`, and all those after it that have the same field. */
static ent_status search_field(key_search *self, uint32_t start)
{
    ent_load *load = self->load;
    const ent_saved_field *field = load->wanted[start].criteria.field;
    for (uint32_t i = start; i < load->wanted_count; i++) {
        ent_wanted *wanted = &load->wanted[i];
        if (!wanted->must_read || wanted->criteria.field != field)
            continue;
        uint32_t count = self->keys.cells.count;
        uint32_t key = ent_cell_set_add(&self->keys, &load->db->heap, wanted->criteria.key);
        if (!key)
            return ent_store_fail_memory(&load->db->error);
        self->next[i] = key > count ? 0 : self->first[key - 1];
        self->first[key - 1] = i + 1;
        wanted->must_read = false;
    }
    ent_row_search search = {nullptr,   nullptr, self->keys.cells.items, self->keys.cells.count,
                             offer_row, self};
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < load->catalog->layout_count && !status; i++) {
        search.layout = &load->catalog->layouts[i];
        if ((search.field = ent_catalog_twin(search.layout, field)))
            status = ent_tables_search(load->db, &search);
    }
    return status;
}

static ent_status find_ids(ent_load *load)
{
    key_search search = {.load = load};
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < load->wanted_count && !status; i++) {
        if (!load->wanted[i].must_read || !load->wanted[i].criteria.field)
            continue;
        if (!search.first && !(search.first = ent_arena_alloc(
                                   &load->arena, load->wanted_count * sizeof(uint32_t[2]))))
            return ent_store_fail_memory(&load->db->error);
        search.next = search.first + load->wanted_count;
        status = search_field(&search, i);
        ent_cell_set_fini(&search.keys, &load->db->heap);
    }
    for (uint32_t i = 0; i < load->wanted_count; i++)
        load->wanted[i].must_read |= load->wanted[i].criteria.field && load->wanted[i].id;
    return status;
}

/* ---- From ids to rows ---- */

static void note_hold(void *load, ent_id id, ent_status status, uint16_t process)
{
    ent_fetched *fetched = ent_load_fetched(load, id);
    fetched->status = status;
    fetched->process = process;
}

static ent_row_read *read_of(void *context, ent_id id)
{
    const ent_load *load = context;
    ent_fetched *fetched = ent_load_fetched(load, id);
    return fetched->status && load->db->backend->sharing ? nullptr : &fetched->read;
}

/* The ids that the layout may have, of those that have not been found. */
static uint32_t list_ids(ent_load *load, const ent_saved_layout *layout, ent_cell *ids)
{
    const ent_entity_type *type = nullptr;
    bool may_hold = true;
    uint32_t count = 0;
    for (uint32_t i = 0; i < load->wanted_count; i++) {
        const ent_wanted *wanted = &load->wanted[i];
        if (wanted->criteria.type != type)
            may_hold = ent_catalog_may_hold(load->catalog, layout, type = wanted->criteria.type);
        ent_fetched *fetched =
            wanted->must_read && may_hold ? ent_load_fetched(load, wanted->id) : nullptr;
        if (fetched && fetched->status == ENT_ERR_NOT_FOUND &&
            fetched->last_layout <= layout->index) {
            fetched->last_layout = layout->index + 1;
            ids[count++] = ent_integer_cell(wanted->id);
        }
    }
    return count;
}

typedef struct window {
    ent_load *load;
    const ent_saved_layout *layout;
    const ent_cell *ids;
    uint32_t count, done; /* the first `done` have been read */
    bool expects_free;
} window;

static ent_status hold_and_read(window *self)
{
    ent_load *load = self->load;
    ent_database *db = load->db;
    for (uint32_t first = self->done; first < self->count; first += PIECE_IDS) {
        uint32_t count = self->count - first < PIECE_IDS ? self->count - first : PIECE_IDS;
        ent_hold_query wanted = {self->layout->tables->name,
                                 ent_list_cell(self->ids + first, count), self->expects_free,
                                 note_hold, load};
        ent_row_batch piece = {load->catalog, self->layout, self->ids + first, count,
                               read_of,       load,         &load->arena};
        ent_status status =
            db->backend->sharing ? db->backend->sharing->hold(db, &load->turn, &wanted) : ENT_OK;
        if (status || (status = ent_tables_read_batch(db, &piece)))
            return status;
        self->done += db->is_foretelling ? 0 : count;
    }
    return db->backend->sharing ? ent_load_list_refused(load) : ENT_OK;
}

/* A server is told of several pieces at once, and works on the next while one is parsed. */
static ent_status fetch_window(window *self)
{
    ent_database *db = self->load->db;
    db->is_foretelling = db->backend->foretell != nullptr;
    ent_status status = db->is_foretelling ? hold_and_read(self) : ENT_OK;
    db->is_foretelling = false;
    if (status || (status = hold_and_read(self)))
        ent_database_roll_back(db);
    if (status != ENT_ERR_DUPLICATE || !self->expects_free)
        return status;
    self->expects_free = false;
    return fetch_window(self);
}

static ent_status fetch_from(ent_load *load, const ent_saved_layout *layout, ent_cell *ids)
{
    const ent_sharing *sharing = load->db->backend->sharing;
    uint32_t count = list_ids(load, layout, ids), missed = 0;
    /* A wrong guess leaves an error in the server's log, so a second login alone makes none. */
    window next = {load, layout, ids, .expects_free = count >= PIECE_IDS};
    while (next.done < count) {
        next.count = count - next.done < WINDOW_IDS ? count : next.done + WINDOW_IDS;
        if (fetch_window(&next))
            return load->db->error.status;
    }
    for (uint32_t i = 0; i < count; i++) {
        ent_fetched *fetched = ent_load_fetched(load, ids[i].number.u);
        if (fetched->read.row || fetched->read.fault)
            fetched->status = ENT_OK;
        else if (fetched->status == ENT_ERR_STALE)
            ids[missed++] = ids[i];
    }
    return missed ? sharing->look_into_misses(load->db, &load->turn, ent_list_cell(ids, missed),
                                              note_hold, load)
                  : ENT_OK;
}

static ent_status fetch_calls(ent_load *load, ent_cell *ids)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < load->fetched_by_id.capacity; i++) {
        ent_table_entry each = load->fetched_by_id.entries[i];
        if (each.value && load->fetched.items[each.value - 1].read.row)
            ids[count++] = ent_integer_cell(each.key);
    }
    return ent_call_table_read(&(ent_call_table){load->db, .catalog = load->catalog}, ids, count,
                               &load->arena, &load->calls);
}

static ent_status fetch(ent_load *load)
{
    ent_heap *heap = &load->db->heap;
    ent_status status = find_ids(load);
    if (status || !load->wanted_count)
        return status ? status : ent_load_read_refused(load);
    ent_cell *ids = ent_arena_alloc(&load->arena, load->wanted_count * sizeof *ids);
    if (!ids || !ENT_RESERVE(heap, &load->fetched, load->wanted_count) ||
        !ent_table_reserve(&load->fetched_by_id, heap, load->wanted_count))
        return ent_store_fail_memory(&load->db->error);
    ENT_ASSERT(load->fetched.items);
    for (uint32_t i = 0; i < load->wanted_count; i++) {
        const ent_wanted *wanted = &load->wanted[i];
        if (!wanted->must_read || ent_load_fetched(load, wanted->id))
            continue;
        load->fetched.items[load->fetched.count++] = (ent_fetched){.status = ENT_ERR_NOT_FOUND};
        ent_table_put(&load->fetched_by_id, wanted->id, load->fetched.count);
    }
    for (uint32_t i = 0; i < load->catalog->layout_count && !status; i++)
        status = fetch_from(load, &load->catalog->layouts[i], ids);
    if (!status && load->db->backend->sharing)
        status = ent_load_read_refused(load);
    return status || !load->catalog->has_calls ? status : fetch_calls(load, ids);
}

/* A row that is held cannot change. Without holds, rows and edits are read in one snapshot. */
static ent_status fetch_steadily(ent_load *load)
{
    ent_database *db = load->db;
    ent_status status;
    if (db->backend->sharing)
        return (status = ent_lease_keep(db, &load->turn)) ? status : fetch(load);
    if (!(status = ent_database_run_fixed(db, db->backend->begin_read, nullptr)) &&
        !(status = ent_edits_latest(db, &load->last_edit)))
        status = fetch(load);
    ent_database_roll_back(db);
    return status;
}

void ent_load_read(ent_load *load)
{
    if (!load || ent_load_is_read(load))
        return;
    load->status = load->is_needless ? ENT_OK : fetch_steadily(load);
    load->turn.is_revoked = load->status == ENT_ERR_STATE;
    if (load->status)
        load->failure = load->db->error;
    atomic_store(&load->is_read, true);
}

bool ent_load_is_read(const ent_load *load)
{
    return atomic_load(&((ent_load *)load)->is_read);
}
