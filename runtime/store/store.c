/* Opens and closes a store, and takes entities into it and out of it. */
#include "store.h"

#include "sql/edits.h"
#include "store/schema/migration.h"
#include "store/schema/state.h"
#include "world/value_limit.h"

#include <inttypes.h>

enum {
    DEFAULT_LOCK_WAIT_MS = 2000,
    DEFAULT_TIMEOUT_MS = 30000,
    DEFAULT_LEASE_MS = 60000
};

static void destroy(ent_store *store)
{
    ent_heap *heap = &store->heap;
    ent_world_unlisten(store->world, &store->listener);
    if (store->reviewer.is_listed)
        ent_world_end_reviews(store->world);
    if (store->world->store == &store->hooks)
        store->world->store = nullptr;
    ent_pending_forget(store);
    ent_saved_calls_fini(store);
    while (store->records.count)
        ent_record_destroy(store, store->records.items[store->records.count - 1]);
    ent_database_fini(&store->loader);
    ent_database_fini(&store->reader);
    ent_database_fini(&store->save.db);
    ENT_RELEASE(heap, &store->hooks.bases);
    ENT_RELEASE(heap, &store->requests);
    ENT_RELEASE(heap, &store->records);
    ENT_RELEASE(heap, &store->by_slot);
    ENT_RELEASE(heap, &store->found);
    ENT_RELEASE(heap, &store->refusals);
    ENT_RELEASE(heap, &store->save.changes);
    ent_table_fini(&store->record_by_id, heap);
    ent_arena_clear(&store->catalog.arena);
    ent_heap_fini(heap);
    ent_object_free(heap->allocator, store, sizeof *store);
}

/* A failure is left in the writer's error. */
static ent_status open_database(ent_store *store, const ent_store_def *def)
{
    const ent_store_backend *backend = def->backend;
    ent_database *writer = &store->save.db, *reader = &store->reader;
    if (ent_database_init(writer, backend, &def->allocator) ||
        ent_database_init(reader, backend, &def->allocator) ||
        ent_database_init(&store->loader, backend, &def->allocator) ||
        !ent_catalog_build(&store->catalog, ent_world_schema(def->world), backend))
        return ent_store_fail_memory(&writer->error);
    bool is_empty = false;
    ent_lease_turn turn = {};
    ent_status status =
        backend->connect_writer(def, &writer->connection, &is_empty, &writer->error);
    if (!status)
        status = ent_state_open(writer, &store->catalog, is_empty, def->world, &turn);
    ent_lease_end_turn(store, writer, &turn);
    if (status)
        return status;
    if (!(status = backend->connect_reader(def, writer->connection, ENT_READER, &reader->connection,
                                           &writer->error)))
        status = backend->connect_reader(def, writer->connection, ENT_LOADER,
                                         &store->loader.connection, &writer->error);
    if (!status && (status = ent_store_adopt_refused(store)))
        writer->error = reader->error;
    if (status && backend->sharing)
        backend->sharing->leave(writer);
    return status;
}

#ifdef ENT_WITHOUT_SQLITE
const ent_store_backend *ent_store_sqlite()
{
    return nullptr;
}
#endif

static uint32_t ms_or(uint32_t ms, uint32_t usual)
{
    return !ms ? usual : ms < INT32_MAX ? ms : INT32_MAX;
}

static ent_store_def with_defaults(ent_store_def def)
{
    def.backend = def.backend ? def.backend : ent_store_sqlite();
    def.lock_wait_ms = ms_or(def.lock_wait_ms, DEFAULT_LOCK_WAIT_MS);
    def.timeout_ms = ms_or(def.timeout_ms, DEFAULT_TIMEOUT_MS);
    def.lease_ms = ms_or(def.lease_ms, DEFAULT_LEASE_MS);
    return def;
}

/* NULL when out of memory. */
static ent_store *create(const ent_store_def *def)
{
    static const ent_store_calls calls = {ent_store_message,  ent_store_add,    ent_store_delete,
                                          ent_store_list,     ent_store_find,   ent_store_request,
                                          ent_store_load_now, ent_store_silence};
    ent_store *store = ent_object_alloc(&def->allocator, sizeof *store);
    if (!store)
        return nullptr;
    store->hooks.calls = &calls;
    store->hooks.keep_lease = ent_lease_keep_for_tick;
    store->lease.length_ms = def->lease_ms;
    store->world = def->world;
    store->listener = (ent_listener){.on_tick = ent_store_hear, .context = store};
    store->queue_end = &store->queue;
    store->save.catalog = &store->catalog;
    store->save.call_table = (ent_call_table){&store->save.db, &store->catalog,
                                              ent_process_address(def->world->def.process)};
    store->catalog.schema = ent_world_schema(def->world);
    ent_saved_calls_attach(store);
    atomic_init(&store->save.is_written, false);
    ent_heap_init(&store->heap, &def->allocator);
    store->catalog.arena.heap = &store->heap;
    return store;
}

static ent_store *open_store(const ent_store_def *def, ent_store_error *error)
{
    if (ent_world_entity_count(def->world)) {
        ent_store_fail(error, ENT_ERR_STATE,
                       "open the store before making entities, whose ids may be taken");
        return nullptr;
    }
    ent_store *store = create(def);
    if (!store) {
        ent_store_fail_memory(error);
        return nullptr;
    }
    if (open_database(store, def)) {
        *error = store->save.db.error;
        destroy(store);
        return nullptr;
    }
    store->first_id = ent_world_next_id(store->world);
    store->saved_next_id = ent_id_leased(store->first_id);
    ent_world_listen(store->world, &store->listener);
    store->world->store = &store->hooks;
    return store;
}

static void name_location(const ent_store_def *def, ent_store_error *error)
{
    char description[256];
    if (def->backend->describe)
        def->backend->describe(def->location, description, sizeof description);
    ent_store_fail(error, error->status, "%s: %s",
                   def->backend->describe ? description : def->location, error->message);
}

ent_store *ent_store_open(const ent_store_def *def, ent_store_error *error)
{
    ent_store_error ignored;
    error = error ? error : &ignored;
    *error = (ent_store_error){};
    if (!def || !def->world || !def->location || ent_world_schema(def->world)->is_client) {
        ent_store_fail(error, ENT_ERR_ARGUMENT, "a store needs a server's world and a location");
        return nullptr;
    }
    ent_store_def whole = with_defaults(*def);
    if (!whole.backend) {
        ent_store_fail(error, ENT_ERR_ARGUMENT, "this build has no SQLite, so name a back end");
        return nullptr;
    }
    ent_store *store = open_store(&whole, error);
    if (!store)
        name_location(&whole, error);
    return store;
}

ent_status ent_store_close(ent_store *store)
{
    if (!store)
        return ENT_OK;
    ent_store_end_requests(store);
    if (store->is_saving)
        ent_store_finish(store, &store->save);
    ent_status status = ent_store_save_with(store, ent_world_next_id(store->world));
    if (ent_store_sharing(store))
        ent_store_sharing(store)->leave(&store->save.db);
    destroy(store);
    return status;
}

const char *ent_store_message(const ent_store *store)
{
    return store->reader.error.message;
}

typedef struct type_search {
    ent_store *store;
    const ent_saved_layout *layout;
    const ent_saved_type *type;
} type_search;

static ent_status note_type(void *context, ent_id id, const char *name, const ent_cell *key)
{
    type_search *search = context;
    (void)key;
    search->type = ent_catalog_find(&search->store->catalog, name);
    if (search->type && search->type->layout == search->layout)
        return ENT_OK;
    return ent_store_fail(ent_store_error_of(search->store), ENT_ERR_MALFORMED,
                          "%s %" PRIu64 ": entity_type: it is not a type that this table holds",
                          search->layout->view.name, id);
}

/* The type under which the database holds the id, or NULL. */
static ent_status read_saved_type(ent_store *store, ent_id id, const ent_saved_type **type)
{
    type_search search = {.store = store};
    ent_cell key = ent_integer_cell(id);
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < store->catalog.layout_count && !search.type && !status; i++) {
        search.layout = &store->catalog.layouts[i];
        status = ent_tables_search(
            &store->reader, &(ent_row_search){search.layout, nullptr, &key, 1, note_type, &search});
    }
    *type = status ? nullptr : search.type;
    return status;
}

/* Whether the database has the id: as an entity of `*type`, or with that NULL in entdef_kept. */
static ent_status look_up(ent_store *store, ent_id id, const ent_saved_type **type, bool *is_saved)
{
    ent_status status = read_saved_type(store, id, type);
    *is_saved = *type != nullptr;
    return status || *is_saved ? status : ent_kept_has(&store->reader, id, is_saved);
}

/* An id that the world has made in this run is not looked up, as no earlier run can have it. */
static ent_status check_new(ent_store *store, const ent_entity *entity, const ent_record *record)
{
    const ent_saved_type *type;
    bool is_saved =
        record && (!ent_record_is_deleted(record) || !record->type ||
                   record->type->type != ent_world_built_type(store->world, entity->type));
    ent_status status = ENT_OK;
    if (!record && (entity->id < store->first_id || entity->id >= ent_world_next_id(store->world)))
        status = look_up(store, entity->id, &type, &is_saved);
    if (status || !is_saved)
        return status;
    return ent_store_fail(ent_store_error_of(store), ENT_ERR_DUPLICATE,
                          "entity %" PRIu64 " is saved already; load it instead", entity->id);
}

ent_status ent_store_add(ent_store *store, ent_entity *entity)
{
    ent_store_error *error = ent_store_error_of(store);
    if (!ent_entity_is_alive(entity) || entity->world != store->world)
        return ent_store_fail(error, ENT_ERR_ARGUMENT,
                              "that is no live entity of the store's world");
    const ent_saved_type *type = store->catalog.by_index[entity->type->index];
    if (!type)
        return ent_store_fail(error, ENT_ERR_ARGUMENT, "%s has no @persistent field",
                              entity->type->name);
    ent_record *record;
    ent_status status = ent_store_record_of(store, entity->id, &record);
    if (status || (record && record->entity) || (status = check_new(store, entity, record)))
        return status;
    if (!record && !(record = ent_record_create(store, entity->id, type)))
        return ent_store_fail_memory(error);
    if (!ent_record_attach(store, record, entity)) {
        ent_record_tidy(store, record);
        return ent_store_fail_memory(error);
    }
    record->inserts = true;
    ent_record_queue_whole(store, record);
    return ENT_OK;
}

ent_status ent_store_delete(ent_store *store, ent_id id)
{
    ent_record *record = ent_record_find(store, id);
    const ent_saved_type *type = nullptr;
    if (record && !ent_record_retain(store, record))
        record = nullptr;
    bool is_saved = record && !ent_record_is_deleted(record);
    ent_status status = record ? ENT_OK : look_up(store, id, &type, &is_saved);
    if (status)
        return status;
    if (!is_saved)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_NOT_FOUND,
                              "no entity %" PRIu64 " is saved", id);
    if (type && ent_store_sharing(store) && (status = ent_store_hold(store, type, id)))
        return status;
    if (!(record = ent_record_find(store, id)) && !(record = ent_record_create(store, id, type)))
        return ent_store_fail_memory(ent_store_error_of(store));
    ent_record_detach(store, record);
    ent_row_destroy(&store->heap, record->waiting);
    record->waiting = nullptr;
    record->deletes = true;
    record->inserts = false;
    ent_record_queue(store, record);
    return ENT_OK;
}

/* `*row` is NULL if there are no edits. */
static ent_status read_edits(ent_store *store, const ent_record *record, uint64_t *last_edit,
                             uint64_t *edited, ent_row **row)
{
    ent_database *db = &store->reader;
    const ent_saved_layout *layout = record->type->layout;
    ent_status status;
    if (!(status = ent_database_run_fixed(db, db->backend->begin_read, nullptr)) &&
        !(status = ent_edits_latest(db, last_edit)) &&
        !(status = ent_edits_find(db, layout, record->id, record->last_edit, edited)) &&
        ent_mask_any(edited, layout->layout->mask_words))
        status = ent_tables_read(db, &store->catalog, layout, record->id, row);
    ent_database_roll_back(db);
    return status;
}

ent_status ent_store_take_edits(ent_store *store, ent_entity *entity)
{
    ent_record *record = ent_entity_is_alive(entity) ? ent_record_find(store, entity->id) : nullptr;
    if (!record || record->entity != entity)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_ARGUMENT,
                              "that is no entity that the store has loaded");
    if (ent_store_sharing(store))
        return ENT_OK;
    uint64_t last_edit = 0, edited[ENT_MAX_MASK_WORDS];
    ent_row *row = nullptr;
    ent_status status = read_edits(store, record, &last_edit, edited, &row);
    for (uint32_t i = 0; row && i < row->count && !status; i++) {
        const ent_row_item *item = &row->items[i];
        if (!ent_mask_has(edited, item->field->bit) || item->is_withheld)
            continue;
        status = ent_set_saved(ent_edit(entity, item->field->bit), item->value);
        if (!status && item->field == record->type->layout->position)
            status = ent_entity_set_space(entity, row->space);
        if (status)
            ent_record_fail(store, record, status);
    }
    ent_row_destroy(&store->reader.heap, row);
    record->last_edit = status ? record->last_edit : last_edit;
    return status;
}

size_t ent_store_pending(ent_store *store)
{
    ent_store_catch_up(store);
    return store->queued_count + ent_saved_calls_pending(store);
}
