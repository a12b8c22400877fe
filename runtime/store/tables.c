/* The SQL for one entity's rows: one in each of its layout's tables. */
#include "tables.h"

#include "cells.h"
#include "value/value.h"

#include <inttypes.h>
#include <stdio.h>

static void add_columns(ent_database *db, const ent_saved_layout *layout,
                        const ent_saved_table *table, bool with_types)
{
    for (uint32_t i = 0; i < table->field_count; i++) {
        const ent_saved_field *field = &layout->fields[table->first_field + i];
        const char *type = with_types ? db->backend->column_types[field->cell_kind] : "";
        for (uint32_t lane = 0; lane < field->column_count; lane++)
            ENT_SQL(db, ",%s\"%s\"%s%s", with_types ? "\n  " : " ", field->columns[lane],
                    *type ? " " : "", type);
    }
}

ent_status ent_tables_create(ent_database *db, const ent_saved_layout *layout, uint64_t version)
{
    const char *const *types = db->backend->column_types;
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < layout->table_count && !status; i++) {
        ENT_SQL(db, "CREATE TABLE \"%s\" (\n  entity_id %s", layout->tables[i].name,
                types[ENT_CELL_INTEGER]);
        /* The name that PostgreSQL would make up could be an entity's. */
        ENT_SQL(db, " CONSTRAINT entdef_%" PRIu64 "_%" PRIu32 "_key%" PRIu32 " PRIMARY KEY,\n",
                version, layout->index, i);
        ENT_SQL(db, "  entity_type %s NOT NULL", types[ENT_CELL_TEXT]);
        add_columns(db, layout, &layout->tables[i], true);
        ENT_SQL(db, "\n)");
        status = ent_database_run(db, NULL);
    }
    return status;
}

static bool needs_hash_index(const ent_database *db, const ent_saved_field *field)
{
    const ent_type *type = ent_type_held(field->property->type);
    uint32_t most = db->backend->max_btree_key_bytes;
    return most && (type->kind == ENT_KIND_STR || type->kind == ENT_KIND_BYTES) &&
           ent_type_bound(type) > most;
}

static ent_status create_index(ent_database *db, const ent_saved_layout *layout,
                               const ent_saved_field *field, uint64_t version)
{
    const char *table = layout->tables[field->table].name, *column = field->columns[0];
    bool is_hashed = needs_hash_index(db, field), is_unique = ent_field_is_unique(field);
    char name[64];
    snprintf(name, sizeof name, "entdef_%" PRIu64 "_%" PRIu32 "_%" PRIu32, version, layout->index,
             field->index);
    /* A hash index cannot be unique by itself. */
    if (is_hashed && is_unique)
        ENT_SQL(db, "ALTER TABLE \"%s\" ADD CONSTRAINT %s EXCLUDE USING hash (\"%s\" WITH =)",
                table, name, column);
    else
        ENT_SQL(db, "CREATE %sINDEX %s ON \"%s\" %s(\"%s\")", is_unique ? "UNIQUE " : "", name,
                table, is_hashed ? "USING hash " : "", column);
    return ent_database_run(db, NULL);
}

ent_status ent_tables_index(ent_database *db, const ent_saved_layout *layout, uint64_t version)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < layout->field_count && !status; i++) {
        if (ent_field_is_indexed(&layout->fields[i]))
            status = create_index(db, layout, &layout->fields[i], version);
    }
    return status;
}

/* ---- Reading ---- */

typedef struct reading {
    ent_database *db;
    const ent_catalog *catalog;
    const ent_saved_layout *layout;
    const ent_saved_table *table;
    ent_id id;
    const ent_saved_type *type;
    ent_row *row;
} reading;

static ent_status blame(const reading *state, ent_status status, const char *column)
{
    if (status != ENT_ERR_MALFORMED)
        return status;
    return ent_store_fail(&state->db->error, status, "%s %" PRIu64 ": %s: %s",
                          state->layout->view.name, state->id, column, state->db->error.message);
}

static ent_status take_type(void *context, const ent_cell *cells)
{
    reading *state = context;
    state->type = ent_catalog_find(state->catalog, ent_cell_text(cells));
    if (state->type && state->type->layout == state->layout)
        return ENT_OK;
    ent_store_fail(&state->db->error, ENT_ERR_MALFORMED, "it is not a type that this table holds");
    return blame(state, ENT_ERR_MALFORMED, "entity_type");
}

static ent_status take_values(void *context, const ent_cell *cells)
{
    reading *state = context;
    if (!state->row) {
        if (take_type(state, cells))
            return ENT_ERR_MALFORMED;
        state->row = ent_row_create(&state->db->heap, state->type, state->layout->mask);
        if (!state->row)
            return ent_store_fail_memory(&state->db->error);
    }
    cells++;
    for (uint32_t i = 0; i < state->table->field_count; i++) {
        const ent_row_item *item = &state->row->items[state->table->first_field + i];
        const ent_property *property = item->field->property;
        ent_status status = ent_value_of_cells(state->db, property->type, item->value, cells);
        if (status)
            return blame(state, status, property->name);
        cells += item->field->column_count;
    }
    return ENT_OK;
}

/* Selects the entity's type from the table, and for ENT_STATEMENT_READ its values too. */
static ent_status select_row(reading *state, uint32_t kind, bool *is_found)
{
    ent_database *db = state->db;
    const ent_saved_table *table = state->table;
    bool is_whole = kind == ENT_STATEMENT_READ;
    ent_statement_key key = ent_database_key(db, kind, table);
    void *statement = ent_database_cached(db, key);
    if (!statement) {
        ENT_SQL(db, "SELECT entity_type");
        if (is_whole)
            add_columns(db, state->layout, table, false);
        ENT_SQL(db, " FROM \"%s\"", table->name);
        ent_sql_parameter(db, " WHERE entity_id = ", 1);
    }
    ent_cell id = ent_integer_cell(state->id);
    ent_sql_query query = {
        &id, 1, db->cells, 1, is_whole ? take_values : take_type, .context = state};
    db->cells[0].kind = ENT_CELL_TEXT;
    for (uint32_t i = 0; i < table->field_count && is_whole; i++) {
        const ent_saved_field *field = &state->layout->fields[table->first_field + i];
        for (uint32_t lane = 0; lane < field->column_count; lane++)
            db->cells[query.column_count++].kind = field->cell_kind;
    }
    ent_status status = ent_database_run_cached(db, statement, key, &query);
    *is_found = query.row_count != 0;
    return status;
}

ent_status ent_tables_read(ent_database *db, const ent_catalog *catalog,
                           const ent_saved_layout *layout, ent_id id, ent_row **row)
{
    reading state = {db, catalog, layout, .id = id};
    ent_status status = ENT_OK;
    bool is_found = true;
    for (uint32_t i = 0; i < layout->table_count && is_found && !status; i++) {
        state.table = &layout->tables[i];
        status = select_row(&state, ENT_STATEMENT_READ, &is_found);
        if (!status && !is_found && i)
            status = ent_store_fail(&db->error, ENT_ERR_MALFORMED,
                                    "%s %" PRIu64 ": it has no row in the table \"%s\"",
                                    layout->view.name, id, state.table->name);
    }
    if (status)
        ent_row_destroy(&db->heap, state.row);
    *row = status ? NULL : state.row;
    return status;
}

ent_status ent_tables_read_type(ent_database *db, const ent_catalog *catalog,
                                const ent_saved_layout *layout, ent_id id,
                                const ent_saved_type **type)
{
    reading state = {db, catalog, layout, layout->tables, .id = id};
    bool is_found;
    ent_status status = select_row(&state, ENT_STATEMENT_TYPE, &is_found);
    *type = status ? NULL : state.type;
    return status;
}

static ent_status take_hit(void *context, const ent_cell *cells)
{
    const ent_row_search *search = context;
    return search->on_entity(search->context, cells[0].number.u, ent_cell_text(&cells[1]));
}

ent_status ent_tables_search(ent_database *db, const ent_row_search *search)
{
    const ent_saved_field *field = search->field;
    const void *about = field ? (const void *)field : search->layout;
    ent_statement_key key = ent_database_key(db, ENT_STATEMENT_SEARCH, about);
    void *statement = ent_database_cached(db, key);
    if (!statement)
        ENT_SQL(db, "SELECT entity_id, entity_type FROM \"%s\"",
                search->layout->tables[field ? field->table : 0].name);
    if (!statement && field) {
        ENT_SQL(db, " WHERE \"%s\"", field->columns[0]);
        ent_sql_parameter(db, " = ", 1);
    }
    ent_cell columns[] = {{.kind = ENT_CELL_INTEGER}, {.kind = ENT_CELL_TEXT}};
    ent_sql_query query = {
        &search->key, field != NULL, columns, 2, take_hit, .context = (void *)search};
    return ent_database_run_cached(db, statement, key, &query);
}

/* ---- Writing ---- */

static void reset_scratch(ent_database *db)
{
    if (db->scratch.chunks)
        ent_arena_clear(&db->scratch);
}

static ent_status insert_into(ent_database *db, const ent_saved_table *table, ent_id id,
                              const ent_row *row)
{
    ent_sql_query query = {db->cells, .parameter_count = ENT_HEAD_COLUMNS};
    db->cells[0] = ent_integer_cell(id);
    db->cells[1] = ent_text_cell(row->type->view.name);
    reset_scratch(db);
    for (uint32_t i = 0; i < table->field_count; i++) {
        const ent_row_item *item = &row->items[table->first_field + i];
        ent_status status = ent_cells_of_value(db, item->field->property->type, item->value,
                                               db->cells + query.parameter_count);
        if (status)
            return status;
        query.parameter_count += item->field->column_count;
    }
    ent_statement_key key = ent_database_key(db, ENT_STATEMENT_INSERT, table);
    void *statement = ent_database_cached(db, key);
    if (!statement) {
        ENT_SQL(db, "INSERT INTO \"%s\" (entity_id, entity_type", table->name);
        add_columns(db, row->type->layout, table, false);
        for (uint32_t i = 0; i < query.parameter_count; i++)
            ent_sql_parameter(db, i ? ", " : ") VALUES (", i + 1);
        ENT_SQL(db, ")");
    }
    return ent_database_run_cached(db, statement, key, &query);
}

ent_status ent_tables_insert(ent_database *db, ent_id id, const ent_row *row)
{
    const ent_saved_layout *layout = row->type->layout;
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < layout->table_count && !status; i++)
        status = insert_into(db, &layout->tables[i], id, row);
    return status;
}

ent_status ent_tables_delete(ent_database *db, const ent_saved_layout *layout, ent_id id)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < layout->table_count && !status; i++) {
        ent_statement_key key = ent_database_key(db, ENT_STATEMENT_DELETE, &layout->tables[i]);
        void *statement = ent_database_cached(db, key);
        if (!statement) {
            ENT_SQL(db, "DELETE FROM \"%s\"", layout->tables[i].name);
            ent_sql_parameter(db, " WHERE entity_id = ", 1);
        }
        ent_cell parameter = ent_integer_cell(id);
        status = ent_database_run_cached(db, statement, key,
                                         &(ent_sql_query){&parameter, .parameter_count = 1});
    }
    return status;
}

/* Some neighbouring items of a row, which are in one table. */
typedef struct change {
    ent_id id;
    const ent_saved_layout *layout;
    const ent_row_item *items;
    uint32_t count;
    ent_row_update what;
} change;

static bool includes(const change *part, const ent_saved_field *field)
{
    return part->what == ENT_UPDATE_ALL ||
           ent_field_is_unique(field) == (part->what == ENT_UPDATE_UNIQUE_TO_NULL);
}

static void compose_update(ent_database *db, const change *part)
{
    uint32_t number = 0;
    ENT_SQL(db, "UPDATE \"%s\" SET", part->layout->tables[part->items->field->table].name);
    for (uint32_t i = 0; i < part->count; i++) {
        const ent_saved_field *field = part->items[i].field;
        for (uint32_t lane = 0; lane < field->column_count && includes(part, field); lane++) {
            ENT_SQL(db, "%s \"%s\"", number ? "," : "", field->columns[lane]);
            ent_sql_parameter(db, " = ", ++number);
        }
    }
    ent_sql_parameter(db, " WHERE entity_id = ", number + 1);
}

static ent_status bind_update(ent_database *db, const change *part, ent_sql_query *query)
{
    ent_status status = ENT_OK;
    reset_scratch(db);
    for (uint32_t i = 0; i < part->count && !status; i++) {
        const ent_saved_field *field = part->items[i].field;
        ent_cell *cells = db->cells + query->parameter_count;
        if (!includes(part, field))
            continue;
        if (part->what == ENT_UPDATE_UNIQUE_TO_NULL)
            *cells = (ent_cell){.kind = field->cell_kind, .state = ENT_CELL_NULL};
        else
            status = ent_cells_of_value(db, field->property->type, part->items[i].value, cells);
        query->parameter_count += field->column_count;
    }
    db->cells[query->parameter_count++] = ent_integer_cell(part->id);
    return status;
}

static ent_status update_table(ent_database *db, const change *part)
{
    ent_statement_key key = ent_database_key(db, ENT_STATEMENT_UPDATE, part->layout);
    uint32_t head = key.count;
    for (uint32_t i = 0; i < part->count; i++) {
        if (includes(part, part->items[i].field))
            db->key_words[key.count++] = part->items[i].field->index;
    }
    if (key.count == head)
        return ENT_OK;
    void *statement = ent_database_cached(db, key);
    ent_status status = ENT_OK;
    if (!statement && part->count > 1 && db->statements.count >= ENT_MAX_CACHED_STATEMENTS) {
        for (uint32_t i = 0; i < part->count && !status; i++)
            status =
                update_table(db, &(change){part->id, part->layout, &part->items[i], 1, part->what});
        return status;
    }
    ent_sql_query query = {.parameters = db->cells, .must_change_row = true};
    if ((status = bind_update(db, part, &query)))
        return status;
    if (!statement)
        compose_update(db, part);
    return ent_database_run_cached(db, statement, key, &query);
}

ent_status ent_tables_update(ent_database *db, ent_id id, const ent_row *row, ent_row_update what)
{
    ent_status status = ENT_OK;
    for (uint32_t first = 0, end = 0; first < row->count && !status; first = end) {
        while (end < row->count && row->items[end].field->table == row->items[first].field->table)
            end++;
        status = update_table(
            db, &(change){id, row->type->layout, &row->items[first], end - first, what});
    }
    return status;
}
