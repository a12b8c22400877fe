/* Inserts, updates and deletes one entity's rows: one in each of its layout's tables.
 *
 * A set of fields that change together gets a statement of its own. Fields that change at random
 * would need one for each row, so they share a merge, in which a NULL leaves a column as it is. */
#include "tables.h"

#include "cells.h"

enum {
    FREE_STATEMENTS = 64 /* past these, a set gets its statement only when it comes again */
};

static void reset_scratch(ent_database *db)
{
    if (db->scratch.chunks)
        ent_arena_clear(&db->scratch);
}

static void bind_null(ent_database *db, const ent_saved_field *field, ent_sql_query *query)
{
    for (uint32_t lane = 0; lane < field->column_count; lane++)
        db->cells[query->parameter_count++] =
            (ent_cell){.kind = field->cell_kind, .state = ENT_CELL_NULL};
}

static ent_status bind(ent_database *db, const ent_row_item *item, ent_sql_query *query)
{
    ent_cell *cells = db->cells + query->parameter_count;
    query->parameter_count += item->field->column_count;
    return ent_cells_of_value(db, item->field->property->type, item->value, cells);
}

static ent_status insert_into(ent_database *db, const ent_saved_table *table, ent_id id,
                              const ent_row *row)
{
    ent_sql_query query = {db->cells, .parameter_count = ENT_HEAD_COLUMNS};
    db->cells[0] = ent_integer_cell(id);
    db->cells[1] = ent_text_cell(row->label);
    reset_scratch(db);
    for (uint32_t i = 0; i < table->field_count; i++) {
        const ent_row_item *item = &row->items[table->first_field + i];
        if (item->is_withheld)
            bind_null(db, item->field, &query);
        else if (bind(db, item, &query))
            return db->error.status;
    }
    if (table->has_space)
        db->cells[query.parameter_count++] = ent_integer_cell(row->space);
    ent_statement_key key = ent_database_key(db, ENT_STATEMENT_INSERT, table);
    void *statement = ent_database_cached(db, key);
    if (!statement) {
        ENT_SQL(db, "INSERT INTO \"%s\" (entity_id, entity_type", table->name);
        ent_sql_columns(db, row->type->layout, table);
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

/* ---- Updates ---- */

/* Some neighbouring items of a row, which are in one table. */
typedef struct change {
    ent_id id;
    const ent_row *row;
    const ent_row_item *items;
    uint32_t count;
    ent_row_update what;
} change;

static bool includes(const change *part, const ent_row_item *item)
{
    return !item->is_withheld && (part->what == ENT_UPDATE_ALL || ent_field_is_unique(item->field));
}

static bool is_position(const change *part, const ent_saved_field *field)
{
    return field == part->row->type->layout->position;
}

static const ent_saved_table *table_of(const change *part)
{
    return &part->row->type->layout->tables[part->items->field->table];
}

/* `number` counts the parameters. */
static void compose_field(ent_database *db, const change *part, const ent_saved_field *field,
                          bool merges, uint32_t *number)
{
    const char *column;
    for (uint32_t nth = 0; (column = ent_column_of(part->row->type->layout, field, nth)); nth++) {
        if (!*number)
            ENT_SQL(db, "UPDATE \"%s\" SET", table_of(part)->name);
        ENT_SQL(db, "%s \"%s\"", *number ? "," : "", column);
        ent_sql_parameter(db, merges ? " = coalesce(" : " = ", ++*number);
        if (merges)
            ENT_SQL(db, ", \"%s\")", column);
    }
}

static ent_status run_update(ent_database *db, const change *part, void *statement,
                             ent_statement_key key, ent_sql_query *query)
{
    db->cells[query->parameter_count++] = ent_integer_cell(part->id);
    if (!statement)
        ent_sql_parameter(db, " WHERE entity_id = ", query->parameter_count);
    return ent_database_run_cached(db, statement, key, query);
}

static ent_status update_exactly(ent_database *db, const change *part, void *statement,
                                 ent_statement_key key)
{
    ent_sql_query query = {.parameters = db->cells, .must_change_row = true};
    const ent_row_item *end = part->items + part->count;
    for (const ent_row_item *item = part->items; item < end; item++) {
        if (!includes(part, item))
            continue;
        if (part->what == ENT_UPDATE_UNIQUE_TO_NULL)
            bind_null(db, item->field, &query);
        else if (bind(db, item, &query))
            return db->error.status;
        if (is_position(part, item->field))
            db->cells[query.parameter_count++] = ent_integer_cell(part->row->space);
    }
    uint32_t number = 0;
    for (const ent_row_item *item = part->items; item < end && !statement; item++) {
        if (includes(part, item))
            compose_field(db, part, item->field, false, &number);
    }
    return run_update(db, part, statement, key, &query);
}

static ent_status merge(ent_database *db, const change *part)
{
    const ent_saved_table *table = table_of(part);
    const ent_saved_field *fields = part->row->type->layout->fields + table->first_field;
    const ent_row_item *next = part->items, *end = next + part->count;
    ent_sql_query query = {.parameters = db->cells, .must_change_row = true};
    for (const ent_saved_field *field = fields; field < fields + table->field_count; field++) {
        const ent_row_item *item = next < end && next->field == field ? next++ : nullptr;
        bool is_given = item && includes(part, item);
        if (!is_given)
            bind_null(db, field, &query);
        else if (bind(db, item, &query))
            return db->error.status;
        if (is_position(part, field))
            db->cells[query.parameter_count++] =
                is_given ? ent_integer_cell(part->row->space) : (ent_cell){.state = ENT_CELL_NULL};
    }
    ent_statement_key key = ent_database_key(db, ENT_STATEMENT_MERGE, table);
    void *statement = ent_database_cached(db, key);
    for (uint32_t i = 0, number = 0; i < table->field_count && !statement; i++)
        compose_field(db, part, &fields[i], true, &number);
    return run_update(db, part, statement, key, &query);
}

static bool deserves_statement(ent_database *db, ent_statement_key key)
{
    uint64_t hash = ent_statement_hash(key);
    uint32_t *recent = &db->recent_shapes[hash % ENT_RECENT_SHAPES], before = *recent;
    *recent = (uint32_t)(hash >> 32);
    return db->statements.count < (before == *recent ? ENT_MAX_CACHED_STATEMENTS : FREE_STATEMENTS);
}

static ent_status update_table(ent_database *db, const change *part)
{
    ent_statement_key key = ent_database_key(db, ENT_STATEMENT_UPDATE, part->row->type->layout);
    uint32_t head = key.count;
    for (uint32_t i = 0; i < part->count; i++) {
        if (includes(part, &part->items[i]))
            db->key_words[key.count++] = part->items[i].field->index;
    }
    if (key.count == head)
        return ENT_OK;
    reset_scratch(db);
    void *statement = ent_database_cached(db, key);
    if (statement || key.count == head + 1 || part->what != ENT_UPDATE_ALL ||
        deserves_statement(db, key))
        return update_exactly(db, part, statement, key);
    ent_status status = merge(db, part);
    /* A merge cannot write a NULL. */
    for (const ent_row_item *item = part->items; item < part->items + part->count && !status;
         item++) {
        if (ent_is_null(item->field->property->type, item->value))
            status = update_table(db, &(change){part->id, part->row, item, 1, part->what});
    }
    return status;
}

ent_status ent_tables_update(ent_database *db, ent_id id, const ent_row *row, ent_row_update what)
{
    ent_status status = ENT_OK;
    for (uint32_t first = 0, end = 0; first < row->count && !status; first = end) {
        while (end < row->count && row->items[end].field->table == row->items[first].field->table)
            end++;
        status = update_table(db, &(change){id, row, &row->items[first], end - first, what});
    }
    return status;
}
