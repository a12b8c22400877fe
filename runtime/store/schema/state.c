/* Opens a database: creates or checks the store's own tables, and migrates when the schema differs
 * from the last one recorded. */
#include "state.h"

#include "migration.h"
#include "store/sql/calls.h"
#include "store/sql/edits.h"
#include "store/sql/refused.h"
#include "store/sql/tables.h"
#include "world/world.h"

#include <inttypes.h>

/* From format 1. The entities' tables get what they lack at every opening. */
static ent_status upgrade(ent_database *db)
{
    const ent_sharing *sharing = db->backend->sharing;
    if (sharing ? sharing->create_tables(db) : ent_edits_create_table(db))
        return db->error.status;
    ENT_SQL(db, "UPDATE entdef_state SET format = %d", ENT_STORE_FORMAT);
    return ent_database_run(db, nullptr);
}

static ent_status create_state(ent_database *db)
{
    const char *integer = db->backend->column_types[ENT_CELL_INTEGER];
    const char *text = db->backend->column_types[ENT_CELL_TEXT];
    ENT_SQL(db, "CREATE TABLE entdef_state (format %s NOT NULL)", integer);
    if (ent_database_run(db, nullptr))
        return db->error.status;
    ENT_SQL(db, "CREATE TABLE entdef_ids (process %s PRIMARY KEY, next_id %s NOT NULL)", integer,
            integer);
    if (ent_database_run(db, nullptr))
        return db->error.status;
    ENT_SQL(db, "CREATE TABLE entdef_schemas (version %s PRIMARY KEY, definition %s NOT NULL)",
            integer, text);
    if (ent_database_run(db, nullptr))
        return db->error.status;
    ENT_SQL(db, "CREATE TABLE entdef_kept (entity_id %s NOT NULL, version %s NOT NULL,", integer,
            integer);
    ENT_SQL(db, " entity_type %s NOT NULL, field %s NOT NULL, value %s,", text, text, text);
    ENT_SQL(db, " PRIMARY KEY (entity_id, version, field))");
    if (ent_database_run(db, nullptr))
        return db->error.status;
    return ent_database_execute(db, "INSERT INTO entdef_state VALUES (1)") ? db->error.status
                                                                           : upgrade(db);
}

/* Every later format keeps this one table and column, so that it is refused here by name. */
static ent_status check_format(ent_database *db)
{
    ent_cell format = {.kind = ENT_CELL_INTEGER};
    ent_sql_query query = {.columns = &format, .column_count = 1};
    if (ent_database_run_fixed(db, "SELECT format FROM entdef_state", &query))
        return db->error.status;
    if (query.row_count != 1 || format.state != ENT_CELL_PRESENT || format.number.i < 1)
        return ent_store_fail_damaged(&db->error, "entdef_state");
    if (format.number.i <= ENT_STORE_FORMAT)
        return format.number.i < ENT_STORE_FORMAT ? upgrade(db) : ENT_OK;
    return ent_store_fail(&db->error, ENT_ERR_VERSION,
                          "a later entdef wrote it, in format %" PRId64
                          "; this one reads up to format %d",
                          format.number.i, ENT_STORE_FORMAT);
}

/* The greatest from `least` to `most`, or zero. */
static ent_status read_greatest(ent_database *db, const char *column, const char *table,
                                uint64_t least, uint64_t most, uint64_t *number)
{
    ent_cell limits[] = {ent_integer_cell(least), ent_integer_cell(most)};
    ent_cell cell = {.kind = ENT_CELL_INTEGER};
    ENT_SQL(db, "SELECT max(%s) FROM \"%s\" WHERE %s", column, table, column);
    ent_sql_parameter(db, " BETWEEN ", 1);
    ent_sql_parameter(db, " AND ", 2);
    ent_status status = ent_database_run(db, &(ent_sql_query){limits, 2, &cell, .column_count = 1});
    *number = cell.state == ENT_CELL_PRESENT ? cell.number.u : 0;
    return status;
}

typedef struct text_copy {
    ent_database *db;
    ent_arena *arena;
    const char *text;
} text_copy;

static ent_status copy_text(void *context, const ent_cell *cell)
{
    text_copy *copy = context;
    copy->text = ent_cell_copy_text(cell, copy->arena);
    return copy->text ? ENT_OK : ent_store_fail_memory(&copy->db->error);
}

ent_status ent_state_read_schema(ent_database *db, uint64_t version, ent_arena *arena,
                                 const char **text)
{
    text_copy copy = {db, arena, nullptr};
    ent_cell parameter = ent_integer_cell(version), column = {.kind = ENT_CELL_TEXT};
    ent_status status = ent_database_run_fixed(
        db, "SELECT definition FROM entdef_schemas WHERE version = ?",
        &(ent_sql_query){&parameter, 1, &column, 1, copy_text, .context = &copy});
    *text = copy.text ? copy.text : "";
    return status || copy.text ? status : ent_store_fail_damaged(&db->error, "entdef_schemas");
}

static ent_status record_schema(ent_database *db, uint64_t version, const char *text)
{
    ent_cell parameters[] = {ent_integer_cell(version), ent_text_cell(text)};
    return ent_database_run_fixed(db,
                                  "INSERT INTO entdef_schemas (version, definition) VALUES (?, ?)",
                                  &(ent_sql_query){parameters, .parameter_count = 2});
}

static ent_status adopt_schema(ent_database *db, const ent_catalog *catalog, bool is_empty)
{
    ent_arena arena = {.heap = &db->heap};
    ent_text_builder text = {.heap = &db->heap};
    const char *recorded = "schema 0 0\n";
    uint64_t version = 0;
    ent_catalog_write(catalog, &text);
    ent_status status = text.is_out_of_memory ? ent_store_fail_memory(&db->error)
                                              : read_greatest(db, "version", "entdef_schemas", 1,
                                                              INT64_MAX, &version);
    if (!status && !is_empty)
        status = ent_state_read_schema(db, version, &arena, &recorded);
    if (!status && (is_empty || strcmp(recorded, text.chars.items) != 0)) {
        status = db->backend->sharing ? db->backend->sharing->exclude_others(db) : ENT_OK;
        if (!status && !(status = ent_refused_check_none(db)))
            status = ent_migrate(db, recorded, version, catalog);
        if (!status)
            status = record_schema(db, version + 1, text.chars.items);
    }
    for (uint32_t i = 0; i < catalog->layout_count && !status; i++)
        status = ent_tables_complete(db, &catalog->layouts[i]);
    ENT_RELEASE(&db->heap, &text.chars);
    ent_arena_clear(&arena);
    return status;
}

static ent_status skip_ids(void *world, const ent_cell *next_id)
{
    if (next_id->state != ENT_CELL_PRESENT)
        return ENT_ERR_RANGE;
    ent_world_skip_ids(world, next_id->number.u);
    return ENT_OK;
}

/* The entities' tables are asked too, in case an operator has added rows. */
static ent_status raise_next_id(ent_database *db, const ent_catalog *catalog, ent_world *world)
{
    ent_sql_query query = {nullptr, 0,        &(ent_cell){.kind = ENT_CELL_INTEGER},
                           1,       skip_ids, .context = world};
    ent_status status = ent_database_run_fixed(db, "SELECT next_id FROM entdef_ids", &query);
    if (status == ENT_ERR_RANGE)
        return ent_store_fail_damaged(&db->error, "entdef_ids");
    for (uint32_t i = 0; i < catalog->layout_count && !status; i++) {
        ent_id next_id = ent_world_next_id(world), greatest = 0;
        status = read_greatest(db, "entity_id", catalog->layouts[i].tables->name, next_id,
                               ent_id_last_of_process(next_id), &greatest);
        ent_world_skip_ids(world, greatest + 1);
    }
    return status;
}

ent_status ent_state_set_next_id(ent_database *db, ent_id next_id)
{
    ent_cell cells[] = {ent_integer_cell(next_id >> ENT_ID_PROCESS_SHIFT),
                        ent_integer_cell(next_id)};
    return ent_database_run_fixed(db,
                                  "INSERT INTO entdef_ids (process, next_id) VALUES (?, ?) "
                                  "ON CONFLICT (process) DO UPDATE SET next_id = excluded.next_id",
                                  &(ent_sql_query){cells, .parameter_count = 2});
}

ent_status ent_state_open(ent_database *db, ent_catalog *catalog, bool is_empty, ent_world *world,
                          ent_lease_turn *turn)
{
    const ent_sharing *sharing = db->backend->sharing;
    ent_call_table calls = {db, catalog, ent_process_address(world->def.process)};
    bool has_failed = ent_database_execute(db, db->backend->begin_write) ||
                      (is_empty ? create_state(db) : check_format(db)) ||
                      ent_refused_create_table(db) || adopt_schema(db, catalog, is_empty) ||
                      ent_call_table_open(&calls, &catalog->has_calls) ||
                      raise_next_id(db, catalog, world) ||
                      ent_state_set_next_id(db, ent_id_leased(ent_world_next_id(world))) ||
                      (sharing ? sharing->join(db, turn) : ent_edits_forget_after(db, 0)) ||
                      ent_database_execute(db, "COMMIT");
    if (has_failed)
        ent_database_roll_back(db);
    return has_failed ? db->error.status : ENT_OK;
}
