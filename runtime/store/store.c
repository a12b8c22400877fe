/* Opens and closes a store, and takes entities into it and out of it. */
#include "store.h"

#include "store/schema/migration.h"
#include "store/schema/state.h"
#include "tables.h"

#include <inttypes.h>

enum {
    DEFAULT_LOCK_WAIT_MS = 2000
};

static void destroy(ent_store *store)
{
    ent_heap *heap = &store->heap;
    ent_world_unlisten(store->world, &store->listener);
    while (store->records.count)
        ent_record_destroy(store, store->records.items[store->records.count - 1]);
    ent_database_fini(&store->reader);
    ent_database_fini(&store->save.db);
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
        !ent_catalog_build(&store->catalog, ent_world_schema(def->world), backend))
        return ent_store_fail_memory(&writer->error);
    bool is_empty = false;
    ent_status status =
        backend->connect_writer(def, &writer->connection, &is_empty, &writer->error);
    if (status || (status = ent_state_open(writer, &store->catalog, is_empty, def->world)))
        return status;
    return backend->connect_reader(def, writer->connection, &reader->connection, &writer->error);
}

#ifdef ENT_WITHOUT_SQLITE
const ent_store_backend *ent_store_sqlite(void)
{
    return NULL;
}
#endif

static ent_store_def with_defaults(ent_store_def def)
{
    def.backend = def.backend ? def.backend : ent_store_sqlite();
    def.lock_wait_ms = def.lock_wait_ms ? def.lock_wait_ms : DEFAULT_LOCK_WAIT_MS;
    def.lock_wait_ms = def.lock_wait_ms < INT32_MAX ? def.lock_wait_ms : INT32_MAX;
    return def;
}

/* NULL when out of memory. */
static ent_store *create(const ent_store_def *def)
{
    ent_store *store = ent_object_alloc(&def->allocator, sizeof *store);
    if (!store)
        return NULL;
    store->world = def->world;
    store->listener = (ent_listener){.on_tick = ent_store_hear, .context = store};
    store->queue_end = &store->queue;
    store->save.catalog = &store->catalog;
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
        return NULL;
    }
    ent_store *store = create(def);
    if (!store) {
        ent_store_fail_memory(error);
        return NULL;
    }
    if (open_database(store, def)) {
        *error = store->save.db.error;
        destroy(store);
        return NULL;
    }
    store->first_id = ent_world_next_id(store->world);
    store->saved_next_id = ent_id_leased(store->first_id);
    ent_world_listen(store->world, &store->listener);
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
    *error = (ent_store_error){0};
    if (!def || !def->world || !def->location || ent_world_schema(def->world)->is_client) {
        ent_store_fail(error, ENT_ERR_ARGUMENT, "a store needs a server's world and a location");
        return NULL;
    }
    ent_store_def whole = with_defaults(*def);
    if (!whole.backend) {
        ent_store_fail(error, ENT_ERR_ARGUMENT, "this build has no SQLite, so name a back end");
        return NULL;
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
    if (store->is_saving)
        ent_store_finish(store, &store->save);
    ent_status status = ent_store_save_with(store, ent_world_next_id(store->world));
    destroy(store);
    return status;
}

const char *ent_store_message(const ent_store *store)
{
    return store->reader.error.message;
}

/* The type under which the database holds the id, or NULL. */
static ent_status read_saved_type(ent_store *store, ent_id id, const ent_saved_type **type)
{
    const ent_catalog *catalog = &store->catalog;
    ent_status status = ENT_OK;
    *type = NULL;
    for (uint32_t i = 0; i < catalog->layout_count && !*type && !status; i++)
        status = ent_tables_read_type(&store->reader, catalog, &catalog->layouts[i], id, type);
    return status;
}

/* Whether the database has the id: as an entity of `*type`, or with that NULL in entdef_kept. */
static ent_status look_up(ent_store *store, ent_id id, const ent_saved_type **type, bool *is_saved)
{
    ent_status status = read_saved_type(store, id, type);
    *is_saved = *type != NULL;
    return status || *is_saved ? status : ent_kept_has(&store->reader, id, is_saved);
}

/* An id that the world has made in this run is not looked up, as no earlier run can have it. */
static ent_status check_new(ent_store *store, const ent_entity *entity, const ent_record *record)
{
    const ent_saved_type *type;
    bool is_saved = record && (!ent_record_is_deleted(record) || !record->type ||
                               record->type->type != entity->type);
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
    memcpy(record->dirty, type->layout->mask, entity->type->layout->mask_words * sizeof(uint64_t));
    record->inserts = true;
    ent_record_queue(store, record);
    return ENT_OK;
}

ent_status ent_store_delete(ent_store *store, ent_id id)
{
    ent_record *record = ent_record_find(store, id);
    const ent_saved_type *type = NULL;
    bool is_saved = record && !ent_record_is_deleted(record);
    ent_status status = record ? ENT_OK : look_up(store, id, &type, &is_saved);
    if (status)
        return status;
    if (!is_saved)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_NOT_FOUND,
                              "no entity %" PRIu64 " is saved", id);
    if (!record && !(record = ent_record_create(store, id, type)))
        return ent_store_fail_memory(ent_store_error_of(store));
    ent_record_detach(store, record);
    ent_row_destroy(&store->heap, record->waiting);
    record->waiting = NULL;
    record->deletes = true;
    record->inserts = false;
    ent_record_queue(store, record);
    return ENT_OK;
}

size_t ent_store_pending(ent_store *store)
{
    ent_store_catch_up(store);
    return store->queued_count;
}
