/* The statements on entdef_refused. It has a row for each field, with the value as JSON. */
#include "refused.h"

#include "cells.h"
#include "reload/added.h"
#include "tables.h"
#include "value/value.h"

#include <inttypes.h>
#include <stdio.h>

/* These stand in place of a field, for a row that is to be deleted or inserted. */
#define DELETION "@delete"
#define INSERTION "@insert"

ent_status ent_refused_create_table(ent_database *db)
{
    const char *text = db->backend->column_types[ENT_CELL_TEXT];
    ent_table_parts parts;
    ent_status status =
        ent_tables_inspect(db, &(ent_saved_table){.name = "entdef_refused"}, &parts);
    if (status || parts.column_count)
        return status;
    ENT_SQL(db,
            "CREATE TABLE entdef_refused (entity_id %s NOT NULL, entity_type %s NOT NULL,"
            " field %s NOT NULL, value %s, PRIMARY KEY (entity_id, field))",
            db->backend->column_types[ENT_CELL_INTEGER], text, text, text);
    return ent_database_run(db, nullptr);
}

ent_status ent_refused_check_none(ent_database *db)
{
    ent_cell id = {};
    ent_sql_query query = {.columns = &id, .column_count = 1};
    ent_status status = ent_refused_list(db, &query);
    if (status || !query.row_count)
        return status;
    return ent_store_fail(&db->error, ENT_ERR_STATE,
                          "entdef_refused has changes to entity %" PRIu64
                          ", which cannot be migrated; let the old schema's server save them, or "
                          "delete them from that table",
                          id.number.u);
}

/* ---- Writing ---- */

/* With no `type`, the value is NULL. */
static ent_status put(ent_database *db, const ent_cell head[2], const char *field,
                      const ent_type *type, const void *value)
{
    ent_cell cells[] = {
        head[0], head[1], ent_text_cell(field), {.kind = ENT_CELL_TEXT, .state = ENT_CELL_NULL}};
    ent_arena_clear(&db->scratch);
    if (type && ent_json_cell(db, type, value, &cells[3]))
        return db->error.status;
    return ent_database_run_fixed(
        db, "INSERT INTO entdef_refused (entity_id, entity_type, field, value) VALUES (?, ?, ?, ?)",
        &(ent_sql_query){cells, .parameter_count = 4});
}

ent_status ent_refused_put(ent_database *db, ent_id id, const ent_saved_type *type,
                           const ent_row *row, bool deletes, bool inserts)
{
    ent_cell head[] = {ent_integer_cell(id), ent_text_cell(row    ? row->label
                                                           : type ? type->view.name
                                                                  : "")};
    ent_status status = deletes ? put(db, head, DELETION, nullptr, nullptr) : ENT_OK;
    if (!status && inserts)
        status = put(db, head, INSERTION, nullptr, nullptr);
    for (uint32_t i = 0; row && i < row->count && !status; i++) {
        const ent_row_item *item = &row->items[i];
        if (item->is_withheld && !inserts)
            continue;
        status =
            put(db, head, item->field->property->name, item->field->property->type, item->value);
        if (!status && item->field == row->type->layout->position)
            status = put(db, head, ENT_SPACE_COLUMN, &ent_space_type, &row->space);
    }
    return status;
}

ent_status ent_refused_delete(ent_database *db, ent_id id)
{
    ent_cell parameter = ent_integer_cell(id);
    return ent_database_run_fixed(db, "DELETE FROM entdef_refused WHERE entity_id = ?",
                                  &(ent_sql_query){&parameter, .parameter_count = 1});
}

/* ---- Reading ---- */

ent_status ent_refused_list(ent_database *db, ent_sql_query *query)
{
    return ent_database_run_fixed(db, "SELECT DISTINCT entity_id FROM entdef_refused", query);
}

typedef struct reading {
    ent_database *db;
    const ent_catalog *catalog;
    ent_refused *refused;
    char label[2 * ENT_MAX_TYPE_NAME_BYTES + 2];
} reading;

/* The cells are the type, the field and the value. */
static ent_status take_mark(void *context, const ent_cell *cells)
{
    reading *self = context;
    self->refused->type = ent_catalog_find(self->catalog, ent_cell_text(&cells[0]));
    snprintf(self->label, sizeof self->label, "%s", ent_cell_text(&cells[0]));
    self->refused->deletes |= strcmp(ent_cell_text(&cells[1]), DELETION) == 0;
    self->refused->inserts |= strcmp(ent_cell_text(&cells[1]), INSERTION) == 0;
    return ENT_OK;
}

static ent_status replace(const reading *self, ent_row_item *item, const ent_cell *json)
{
    const ent_type *type = item->field->property->type;
    if (ent_type_is_pooled(type))
        ent_value_free(&self->db->heap, type, item->value);
    memset(item->value, 0, type->size);
    item->is_withheld = false;
    ent_mask_add(self->refused->changed, item->field->bit);
    return ent_value_of_json(self->db, type, item->value, json);
}

static ent_status take_value(void *context, const ent_cell *cells)
{
    const reading *self = context;
    ent_row *row = self->refused->row;
    const char *name = ent_cell_text(&cells[1]);
    ent_name_list fields = ent_name_list_of_properties(&row->type->layout->view);
    uint32_t index = ent_names_find(&self->db->names, &fields, name, false);
    ent_status status = ENT_OK;
    if (index < fields.count) {
        status = replace(self, &row->items[index], &cells[2]);
    } else if (strcmp(name, ENT_SPACE_COLUMN) == 0) {
        row->space = 0;
        status = ent_value_of_json(self->db, &ent_space_type, &row->space, &cells[2]);
    }
    if (!status)
        return ENT_OK;
    return ent_store_fail(&self->db->error, status, "entdef_refused, entity %" PRIu64 ": %s: %s",
                          self->refused->id, name, self->db->error.message);
}

static ent_status read_rows(reading *self, ent_status (*on_row)(void *, const ent_cell *))
{
    ent_cell id = ent_integer_cell(self->refused->id), columns[3];
    columns[0] = columns[1] = columns[2] = (ent_cell){.kind = ENT_CELL_TEXT};
    return ent_database_run_fixed(
        self->db, "SELECT entity_type, field, value FROM entdef_refused WHERE entity_id = ?",
        &(ent_sql_query){&id, 1, columns, 3, on_row, .context = self});
}

ent_status ent_refused_read(ent_database *db, const ent_catalog *catalog, ent_refused *refused)
{
    reading self = {db, catalog, .refused = refused};
    ent_status status = read_rows(&self, take_mark);
    const ent_saved_type *type = refused->type;
    if (status || !type || (refused->deletes && !refused->inserts))
        return status;
    if (refused->inserts &&
        !(refused->row = ent_row_create(&db->heap, type, self.label, type->layout->mask)))
        return ent_store_fail_memory(&db->error);
    if (!refused->inserts &&
        (status = ent_tables_read(db, catalog, type->layout, refused->id, &refused->row)))
        return status;
    refused->deletes |= !refused->row; /* an operator has deleted it since */
    return refused->row ? read_rows(&self, take_value) : ENT_OK;
}
