/* The steps of a migration. A layout that has not changed keeps its tables. The others are set
 * aside, made anew, filled a row at a time, and indexed last. */
#include "migration.h"

#include "state.h"
#include "store/sql/tables.h"

#include <inttypes.h>
#include <stdio.h>

/* Which tables stay as they are, by the index of their layout on each side. */
typedef struct unchanged_tables {
    bool *old, *next;
} unchanged_tables;

ent_status ent_schema_migration_catalog(ent_schema_migration *state, uint64_t version,
                                        const char *text, ent_catalog **catalog)
{
    ent_database *db = state->db;
    for (uint32_t i = 0; i < state->history.count; i++) {
        *catalog = state->history.items[i].catalog;
        if (state->history.items[i].version == version)
            return ENT_OK;
    }
    *catalog = ent_arena_alloc(&state->arena, sizeof **catalog);
    if (!*catalog || !ENT_RESERVE_MORE(&db->heap, &state->history, 1))
        return ent_store_fail_memory(&db->error);
    (*catalog)->arena.heap = &db->heap;
    state->history.items[state->history.count++] = (ent_past_schema){version, *catalog};
    ent_status status = text ? ENT_OK : ent_state_read_schema(db, version, &state->arena, &text);
    if (status || !(status = ent_catalog_read(*catalog, text, db->backend)))
        return status;
    if (status == ENT_ERR_MEMORY)
        return ent_store_fail_memory(&db->error);
    return ent_store_fail(&db->error, status, "version %" PRIu64 " in entdef_schemas is damaged",
                          version);
}

static bool has_same_tables(const ent_saved_layout *a, const ent_saved_layout *b)
{
    bool is_same = a->table_count == b->table_count;
    for (uint32_t i = 0; i < a->table_count && is_same; i++)
        is_same = strcmp(a->tables[i].name, b->tables[i].name) == 0;
    return is_same;
}

/* The new layout of the type with the same name, if that layout has the same name too. */
static const ent_saved_layout *namesake(const ent_schema_migration *state, const char *type_name,
                                        const ent_saved_layout *layout)
{
    const ent_saved_type *type = ent_catalog_find(state->next, type_name);
    return type && strcmp(type->layout->view.name, layout->view.name) == 0 ? type->layout : nullptr;
}

/* False when out of memory. */
static bool find_staying(const ent_schema_migration *state, const char *recorded,
                         unchanged_tables stays)
{
    const ent_catalog *old = state->old;
    for (uint32_t i = 0; i < old->layout_count; i++) {
        const ent_saved_layout *had = &old->layouts[i], *has = namesake(state, had->view.name, had);
        if (has && has_same_tables(had, has) &&
            !ent_catalog_compare(&recorded, has, &state->db->heap, &stays.old[i]))
            return false;
    }
    for (uint32_t i = 0; i < old->type_count; i++) {
        const ent_saved_type *type = &old->types[i];
        stays.old[type->layout->index] &= namesake(state, type->view.name, type->layout) != nullptr;
    }
    for (uint32_t i = 0; i < old->layout_count; i++) {
        const ent_saved_layout *had = &old->layouts[i], *has = namesake(state, had->view.name, had);
        if (has)
            stays.next[has->index] = stays.old[i];
    }
    return true;
}

static ent_status set_table_aside(ent_schema_migration *state, ent_saved_table *table,
                                  uint32_t number)
{
    enum {
        NAME_BYTES = 32
    };
    ent_database *db = state->db;
    char *aside = ent_arena_alloc(&state->arena, NAME_BYTES);
    if (!aside)
        return ent_store_fail_memory(&db->error);
    snprintf(aside, NAME_BYTES, "entdef_old_%" PRIu32, number);
    ENT_SQL(db, "ALTER TABLE \"%s\" RENAME TO %s", table->name, aside);
    table->name = aside;
    return ent_database_run(db, nullptr);
}

static ent_status replace_tables(ent_schema_migration *state, unchanged_tables stays)
{
    const ent_saved_layout *old = state->old->layouts, *next = state->next->layouts;
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < state->old->layout_count && !status; i++)
        status = stays.old[i] ? ENT_OK : ent_additions_note(state, &old[i]);
    for (uint32_t i = 0, number = 0; i < state->old->layout_count; i++) {
        for (uint32_t j = 0; j < old[i].table_count && !stays.old[i] && !status; j++)
            status = set_table_aside(state, &old[i].tables[j], number++);
    }
    /* Rows may move into a table that stays. */
    for (uint32_t i = 0; i < state->next->layout_count && !status; i++)
        status = stays.next[i] ? ent_tables_complete(state->db, &next[i])
                               : ent_tables_create(state->db, &next[i], state->version + 1);
    return status ? status : ent_additions_move_views(state);
}

static ent_status move_rows(ent_schema_migration *state, unchanged_tables stays)
{
    ent_status status = state->has_kept ? ent_kept_revive(state) : ENT_OK;
    for (uint32_t i = 0; i < state->old->layout_count && !status; i++) {
        const ent_saved_layout *layout = &state->old->layouts[i];
        if (stays.old[i])
            continue;
        status = ent_migrate_rows(state, layout);
        ent_database_forget_statements(state->db);
        for (uint32_t j = 0; j < layout->table_count && !status; j++) {
            ENT_SQL(state->db, "DROP TABLE %s", layout->tables[j].name);
            if ((status = ent_database_run(state->db, nullptr)))
                ent_store_fail(&state->db->error, status, "%s: %s", layout->view.name,
                               state->db->error.message);
        }
    }
    return status;
}

/* Gathers the field's values from every table that has it, and looks for two that are equal. */
static ent_status check_unique(ent_schema_migration *state, const ent_saved_field *field)
{
    ent_database *db = state->db;
    const char *start = "CREATE TABLE entdef_values AS";
    for (uint32_t i = 0; i < state->next->layout_count; i++) {
        const ent_saved_layout *layout = &state->next->layouts[i];
        const ent_saved_field *twin = ent_catalog_twin(layout, field);
        if (!twin)
            continue;
        ENT_SQL(db, "%s SELECT entity_id, \"%s\" AS value FROM \"%s\"", start, twin->columns[0],
                layout->tables[twin->table].name);
        if (ent_database_run(db, nullptr))
            return db->error.status;
        start = "INSERT INTO entdef_values";
    }
    ent_cell ids[2] = {};
    ent_sql_query query = {.columns = ids, .column_count = 2};
    ENT_SQL(db, "SELECT min(entity_id), max(entity_id) FROM entdef_values WHERE value IS NOT NULL "
                "GROUP BY value HAVING count(*) > 1 LIMIT 1");
    if (ent_database_run(db, &query) || ent_database_execute(db, "DROP TABLE entdef_values"))
        return db->error.status;
    if (!query.row_count)
        return ENT_OK;
    return ent_store_fail(&db->error, ENT_ERR_DUPLICATE,
                          "%s.%s is @unique, but entities %" PRIu64 " and %" PRIu64
                          " would have the same value; an optional may be none in any number",
                          field->origin->name, field->property->name, ids[0].number.u,
                          ids[1].number.u);
}

static ent_status index_tables(ent_schema_migration *state, unchanged_tables stays)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < state->next->layout_count; i++) {
        const ent_saved_layout *layout = &state->next->layouts[i];
        for (uint32_t j = 0; j < layout->field_count && !status; j++) {
            const ent_saved_field *field = &layout->fields[j];
            if (ent_field_is_unique(field) && field->origin == layout->layout)
                status = check_unique(state, field);
        }
    }
    for (uint32_t i = 0; i < state->next->layout_count && !status; i++) {
        if (!stays.next[i])
            status = ent_tables_index(state->db, &state->next->layouts[i], state->version + 1);
    }
    return status;
}

static ent_status migrate(ent_schema_migration *state, const char *recorded)
{
    ent_database *db = state->db;
    ent_sql_query kept = {.columns = &(ent_cell){}, .column_count = 1};
    ent_status status = ent_schema_migration_catalog(state, state->version, recorded, &state->old);
    if (status || (status = ent_database_run_fixed(db, "SELECT 1 FROM entdef_kept LIMIT 1", &kept)))
        return status;
    state->has_kept = kept.row_count != 0;
    unchanged_tables stays = {
        ent_arena_alloc(&state->arena, state->old->layout_count * sizeof(bool)),
        ent_arena_alloc(&state->arena, state->next->layout_count * sizeof(bool))};
    if (!stays.old || !stays.next || !find_staying(state, recorded, stays))
        return ent_store_fail_memory(&db->error);
    if ((status = replace_tables(state, stays)) || (status = move_rows(state, stays)) ||
        (status = index_tables(state, stays)))
        return status;
    return ent_additions_restore(state);
}

ent_status ent_migrate(ent_database *db, const char *recorded, uint64_t version,
                       const ent_catalog *next)
{
    ent_schema_migration state = {db, {.heap = &db->heap}, version, .next = next};
    ent_status status = migrate(&state, recorded);
    /* They are known by addresses in the catalogs that are about to go. */
    ent_database_forget_statements(db);
    ent_names_clear(&db->names);
    for (uint32_t i = 0; i < state.history.count; i++)
        ent_arena_clear(&state.history.items[i].catalog->arena);
    ENT_RELEASE(&db->heap, &state.history);
    ent_arena_clear(&state.arena);
    return status;
}
