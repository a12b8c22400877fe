/* Reads entities' rows, and searches their tables. */
#include "tables.h"

#include "cells.h"

#include <inttypes.h>

typedef struct reading {
    ent_database *db;
    const ent_row_batch *batch;
    const ent_saved_table *table;
} reading;

/* The cause is in the database's error. Any other failure than a bad value ends the batch. */
static ent_status blame(const reading *state, ent_id id, ent_row_read *read, const char *column)
{
    ent_database *db = state->db;
    if (db->error.status != ENT_ERR_MALFORMED)
        return db->error.status;
    ent_store_fail(&db->error, ENT_ERR_MALFORMED, "%s %" PRIu64 ": %s%s%s",
                   state->batch->layout->view.name, id, column, *column ? ": " : "",
                   db->error.message);
    ent_row_destroy(&db->heap, read->row);
    read->row = nullptr;
    ent_cell message = ent_text_cell(db->error.message);
    read->fault = ent_cell_copy_text(&message, state->batch->arena);
    return read->fault ? ENT_OK : ent_store_fail_memory(&db->error);
}

static ent_status start_row(const reading *state, ent_row_read *read, const ent_cell *type_name)
{
    const ent_saved_layout *layout = state->batch->layout;
    const ent_saved_type *type = ent_catalog_find(state->batch->catalog, ent_cell_text(type_name));
    if (!type || type->layout != layout)
        return ent_store_fail(&state->db->error, ENT_ERR_MALFORMED,
                              "it is not a type that this table holds");
    read->row = ent_row_create(&state->db->heap, type, ent_cell_text(type_name), layout->mask);
    return read->row ? ENT_OK : ent_store_fail_memory(&state->db->error);
}

static ent_status take_item(ent_database *db, ent_row_item *item, const ent_cell *cells)
{
    const ent_type *type = item->field->property->type;
    item->is_withheld =
        cells->state == ENT_CELL_NULL && ent_field_is_unique(item->field) && !ent_may_be_null(type);
    return item->is_withheld ? ENT_OK : ent_value_of_cells(db, type, item->value, cells);
}

static ent_status take_values(void *context, const ent_cell *cells)
{
    const reading *state = context;
    const ent_saved_table *table = state->table;
    ent_id id = cells->number.u;
    ent_row_read *read = state->batch->read_of(state->batch->context, id);
    if (!read)
        return ENT_OK;
    bool is_first = table == state->batch->layout->tables;
    if (is_first && start_row(state, read, &cells[1]))
        return blame(state, id, read, "entity_type");
    if (!read->row)
        return ENT_OK;
    read->table_count++;
    cells += ENT_HEAD_COLUMNS;
    for (uint32_t i = 0; i < table->field_count; i++) {
        ent_row_item *item = &read->row->items[table->first_field + i];
        if (take_item(state->db, item, cells))
            return blame(state, id, read, item->field->property->name);
        cells += item->field->column_count;
    }
    if (!table->has_space)
        return ENT_OK;
    read->row->space = (uint32_t)cells->number.u;
    if (cells->state == ENT_CELL_PRESENT && cells->number.u <= UINT32_MAX)
        return ENT_OK;
    ent_store_fail(&state->db->error, ENT_ERR_MALFORMED, "it is not a whole number that fits u32");
    return blame(state, id, read, ENT_SPACE_COLUMN);
}

static void compose_read(ent_database *db, const void *context)
{
    const reading *state = context;
    ENT_SQL(db, "SELECT entity_id, entity_type");
    ent_sql_columns(db, state->batch->layout, state->table);
    ENT_SQL(db, " FROM \"%s\" WHERE entity_id", state->table->name);
}

static ent_status read_table(reading *state)
{
    ent_database *db = state->db;
    const ent_row_batch *batch = state->batch;
    const ent_saved_table *table = state->table;
    ent_sql_query query = {nullptr, 0, db->cells, ENT_HEAD_COLUMNS, take_values, .context = state};
    db->cells[0].kind = ENT_CELL_INTEGER;
    db->cells[1].kind = ENT_CELL_TEXT;
    for (uint32_t i = 0; i < table->field_count; i++) {
        const ent_saved_field *field = &batch->layout->fields[table->first_field + i];
        for (uint32_t lane = 0; lane < field->column_count; lane++)
            db->cells[query.column_count++].kind = field->cell_kind;
    }
    if (table->has_space)
        db->cells[query.column_count++].kind = ENT_CELL_INTEGER;
    return ent_database_select(
        db, &(ent_keyed_select){ENT_STATEMENT_READ, table, compose_read, batch->ids, batch->count},
        query);
}

static ent_status require_rows(const reading *state, uint32_t table_count)
{
    const ent_row_batch *batch = state->batch;
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < batch->count && !status; i++) {
        ent_id id = batch->ids[i].number.u;
        ent_row_read *read = batch->read_of(batch->context, id);
        if (!read || !read->row || read->table_count == table_count)
            continue;
        ent_store_fail(&state->db->error, ENT_ERR_MALFORMED, "it has no row in the table \"%s\"",
                       state->table->name);
        status = blame(state, id, read, "");
    }
    return status;
}

ent_status ent_tables_read_batch(ent_database *db, const ent_row_batch *batch)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < batch->layout->table_count && !status; i++) {
        reading state = {db, batch, &batch->layout->tables[i]};
        if (!(status = read_table(&state)) && i)
            status = require_rows(&state, i + 1);
    }
    return status;
}

static ent_row_read *only_read(void *read, ent_id id)
{
    (void)id;
    return read;
}

ent_status ent_tables_read(ent_database *db, const ent_catalog *catalog,
                           const ent_saved_layout *layout, ent_id id, ent_row **row)
{
    ent_cell key = ent_integer_cell(id);
    ent_row_read read = {};
    ent_arena arena = {.heap = &db->heap};
    ent_status status = ent_tables_read_batch(
        db, &(ent_row_batch){catalog, layout, &key, 1, only_read, &read, &arena});
    if (!status && read.fault)
        status = ent_store_fail(&db->error, ENT_ERR_MALFORMED, "%s", read.fault);
    if (status)
        ent_row_destroy(&db->heap, read.row);
    *row = status ? nullptr : read.row;
    ent_arena_clear(&arena);
    return status;
}

/* ---- Searching ---- */

static ent_status take_hit(void *context, const ent_cell *cells)
{
    const ent_row_search *search = context;
    return search->on_entity(search->context, cells[0].number.u, ent_cell_text(&cells[1]),
                             &cells[2]);
}

static void compose_search(ent_database *db, const void *context)
{
    const ent_row_search *search = context;
    const ent_saved_field *field = search->field;
    const char *column = field ? field->columns[0] : "entity_id";
    ENT_SQL(db, "SELECT entity_id, entity_type, \"%s\" FROM \"%s\"", column,
            search->layout->tables[field ? field->table : 0].name);
    if (search->keys)
        ENT_SQL(db, " WHERE \"%s\"", column);
}

ent_status ent_tables_search(ent_database *db, const ent_row_search *search)
{
    const ent_saved_field *field = search->field;
    const void *about = field ? (const void *)field : search->layout;
    ent_cell columns[] = {{.kind = ENT_CELL_INTEGER},
                          {.kind = ENT_CELL_TEXT},
                          {.kind = field ? field->cell_kind : ENT_CELL_INTEGER}};
    ent_sql_query query = {nullptr, 0, columns, 3, take_hit, .context = (void *)search};
    if (search->keys)
        return ent_database_select(db,
                                   &(ent_keyed_select){ENT_STATEMENT_SEARCH, about, compose_search,
                                                       search->keys, search->key_count},
                                   query);
    compose_search(db, search);
    return ent_database_run(db, &query);
}
