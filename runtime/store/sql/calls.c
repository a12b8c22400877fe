/* The statements on entdef_calls. A call is saved by names, with its arguments as JSON. */
#include "calls.h"

#include "calls/arguments.h"
#include "cells.h"
#include "tables.h"

#include <inttypes.h>
#include <stdlib.h>

#define COLUMNS                                                                                \
    "call_id, entity_id, place, is_returned, target_id, sender_id, sender_side, entity_type, " \
    "side, method, arguments"

enum {
    CALL_ID,
    ENTITY_ID,
    PLACE,
    IS_RETURNED,
    TARGET_ID,
    SENDER_ID,
    SENDER_SIDE, /* this and the rest are text */
    ENTITY_TYPE,
    SIDE,
    METHOD,
    ARGUMENTS,
    COLUMN_COUNT
};

static const char *side_name(bool is_cell)
{
    return is_cell ? "cell" : "base";
}

/* ---- Writing ---- */

static ent_status put_arguments(ent_database *db, const ent_method *method, const ent_call_row *row,
                                ent_cell *cell)
{
    ent_temporary built;
    ent_reader in = ent_reader_of(row->arguments, row->size);
    in.max_value_bytes = UINT32_MAX; /* they were checked on their way in */
    ent_arena_clear(&db->scratch);
    ent_status status = ent_arguments_decode(&built, &db->heap, method, in)
                            ? ent_store_fail_memory(&db->error)
                            : ent_json_cell(db, built.type, built.value, cell);
    ent_temporary_fini(&built, &db->heap);
    return status;
}

ent_status ent_call_table_insert(const ent_call_table *table, const ent_call_row *row)
{
    static const char sql[] =
        "INSERT INTO entdef_calls (" COLUMNS ") VALUES (?, ?,"
        " (SELECT coalesce(max(place), 0) + 1 FROM entdef_calls WHERE entity_id = ?),"
        " ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
    const ent_entity_type *type = table->catalog->schema->types[row->type];
    const ent_method *method = &type->layout->methods[row->method];
    ent_cell cells[COLUMN_COUNT] = {ent_integer_cell(row->number),
                                    ent_integer_cell(row->addressee),
                                    ent_integer_cell(row->addressee),
                                    ent_integer_cell(row->returned),
                                    ent_integer_cell(row->target),
                                    ent_integer_cell(row->sender),
                                    ent_text_cell(side_name(row->is_from_cell)),
                                    ent_text_cell(type->name),
                                    ent_text_cell(side_name(method->side == ENT_SIDE_CELL)),
                                    ent_text_cell(method->name)};
    ent_status status = put_arguments(table->db, method, row, &cells[ARGUMENTS]);
    return status ? status
                  : ent_database_run_fixed(
                        table->db, sql, &(ent_sql_query){cells, .parameter_count = COLUMN_COUNT});
}

ent_status ent_call_table_delete(const ent_call_table *table, const ent_call_row *row)
{
    ent_cell cells[] = {ent_integer_cell(row->number), ent_integer_cell(row->addressee),
                        ent_integer_cell(row->returned)};
    return ent_database_run_fixed(
        table->db,
        "DELETE FROM entdef_calls WHERE call_id = ? AND entity_id = ? AND is_returned = ?",
        &(ent_sql_query){cells, .parameter_count = 3});
}

/* With no `column`, for the id in the second parameter. */
static void compose_has_row(const ent_call_table *table, const char *column)
{
    ent_database *db = table->db;
    ENT_SQL(db, "(1 = 0");
    for (uint32_t i = 0; i < table->catalog->layout_count; i++) {
        ENT_SQL(db, " OR EXISTS (SELECT 1 FROM \"%s\" AS e WHERE e.entity_id",
                table->catalog->layouts[i].tables->name);
        if (column)
            ENT_SQL(db, " = entdef_calls.%s", column);
        else
            ent_sql_parameter(db, " = ", 2);
        ENT_SQL(db, ")");
    }
    ENT_SQL(db, ")");
}

/* Its first parameter is the process's address. The low 48 bits of any such are zero. */
static void compose_turn_round(const ent_call_table *table, bool is_for_one)
{
    ent_database *db = table->db;
    ENT_SQL(db, "UPDATE entdef_calls SET is_returned = coalesce(nullif(is_returned, 0), %d),",
            ENT_RETURNED_AS_UNKNOWN);
    ENT_SQL(db, " entity_id = CASE WHEN is_returned = 0 AND ");
    compose_has_row(table, "sender_id");
    ent_sql_parameter(db, " THEN sender_id ELSE ", 1);
    ENT_SQL(db, " END WHERE (is_returned = 0 OR (entity_id & 281474976710655) <> 0) AND NOT ");
    compose_has_row(table, is_for_one ? nullptr : "entity_id");
    if (is_for_one)
        ent_sql_parameter(db, " AND entity_id = ", 2);
}

ent_status ent_call_table_turn_round(const ent_call_table *table, ent_id addressee)
{
    ent_database *db = table->db;
    ent_cell cells[] = {ent_integer_cell(table->process_address), ent_integer_cell(addressee)};
    ent_statement_key key = ent_database_key(db, ENT_STATEMENT_TURN_ROUND, table->catalog);
    void *statement = ent_database_cached(db, key);
    if (!statement)
        compose_turn_round(table, true);
    return ent_database_run_cached(db, statement, key,
                                   &(ent_sql_query){cells, .parameter_count = 2});
}

/* ---- Reading ---- */

typedef struct reading {
    const ent_call_table *table;
    ent_arena *arena;
    ent_call_rows *rows; /* NULL if they are only checked */
    ent_growing_writer encoded;
} reading;

/* By its name, or else a former one. The list's count if there is none. */
static uint32_t find_named(ent_database *db, ent_name_list list, const ent_cell *name)
{
    uint32_t index = ent_names_find(&db->names, &list, ent_cell_text(name), false);
    return index < list.count ? index
                              : ent_names_find(&db->names, &list, ent_cell_text(name), true);
}

/* Leaves its arguments in `self->encoded`. */
static ent_status resolve(reading *self, const ent_cell *cells, ent_call_row *row)
{
    ent_database *db = self->table->db;
    const ent_schema *schema = self->table->catalog->schema;
    bool is_cell = strcmp(ent_cell_text(&cells[SIDE]), side_name(true)) == 0;
    uint32_t type = find_named(db, ent_name_list_of_types(schema), &cells[ENTITY_TYPE]);
    if (type == schema->type_count)
        return ent_store_fail(&db->error, ENT_ERR_MALFORMED, "the schema has no such entity");
    const ent_layout *layout = schema->types[type]->layout;
    uint32_t index =
        find_named(db, ent_name_list_of_methods(layout, is_cell ? ENT_SIDE_CELL : ENT_SIDE_BASE),
                   &cells[METHOD]);
    if (index == layout->method_count || layout->methods[index].reply ||
        layout->methods[index].flags & ENT_METHOD_UNRELIABLE)
        return ent_store_fail(&db->error, ENT_ERR_MALFORMED,
                              "the schema has no such method that can be @persistent");
    row->type = (uint16_t)type;
    row->method = (uint16_t)index;
    ent_temporary built;
    ent_status status =
        ent_temporary_init(&built, &db->heap, ent_arguments_type(&layout->methods[index]))
            ? ent_store_fail_memory(&db->error)
            : ent_value_of_json(db, built.type, built.value, &cells[ARGUMENTS]);
    if (!status && (status = ent_arguments_encode(&self->encoded, &built)))
        status = ent_store_fail(&db->error, status == ENT_ERR_MEMORY ? status : ENT_ERR_MALFORMED,
                                "%s", ent_status_text(status));
    ent_temporary_fini(&built, &db->heap);
    return status;
}

static ent_status take_row(void *context, const ent_cell *cells)
{
    reading *self = context;
    ent_database *db = self->table->db;
    ent_call_row row = {cells[CALL_ID].number.u,
                        cells[PLACE].number.u,
                        cells[ENTITY_ID].number.u,
                        cells[TARGET_ID].number.u,
                        cells[SENDER_ID].number.u,
                        .is_from_cell =
                            strcmp(ent_cell_text(&cells[SENDER_SIDE]), side_name(true)) == 0,
                        .returned = (uint8_t)cells[IS_RETURNED].number.u};
    ent_status status = resolve(self, cells, &row);
    if (status == ENT_ERR_MALFORMED && !self->rows)
        return ent_store_fail(&db->error, ENT_ERR_INCOMPATIBLE,
                              "call %" PRIu64 " in entdef_calls, to %s.%s(), cannot be run: %s",
                              row.number, ent_cell_text(&cells[ENTITY_TYPE]),
                              ent_cell_text(&cells[METHOD]), db->error.message);
    if (status || !self->rows)
        return status == ENT_ERR_MALFORMED ? ENT_OK : status;
    row.size = self->encoded.bytes.count;
    uint8_t *copy = ent_arena_alloc(self->arena, row.size + 1u);
    if (!copy || !ENT_RESERVE_MORE(&db->heap, self->rows, 1))
        return ent_store_fail_memory(&db->error);
    row.arguments = row.size ? memcpy(copy, self->encoded.bytes.items, row.size) : copy;
    self->rows->items[self->rows->count++] = row;
    return ENT_OK;
}

static void compose_read(ent_database *db, const void *context)
{
    (void)context;
    ENT_SQL(db, "SELECT " COLUMNS " FROM entdef_calls WHERE entity_id");
}

/* With no ids, all of them. */
static ent_status read_rows(reading self, const ent_cell *ids, uint32_t count)
{
    ent_database *db = self.table->db;
    ent_cell cells[COLUMN_COUNT];
    for (int i = 0; i < COLUMN_COUNT; i++)
        cells[i] = (ent_cell){.kind = i < SENDER_SIDE ? ENT_CELL_INTEGER : ENT_CELL_TEXT};
    self.encoded = (ent_growing_writer){&db->heap, .max_bytes = ENT_MAX_VALUE_BYTES};
    ent_sql_query query = {nullptr, 0, cells, COLUMN_COUNT, take_row, .context = &self};
    ent_status status =
        ids ? ent_database_select(db,
                                  &(ent_keyed_select){ENT_STATEMENT_READ, self.table->catalog,
                                                      compose_read, ids, count},
                                  query)
            : ent_database_run_fixed(db, "SELECT " COLUMNS " FROM entdef_calls", &query);
    ENT_RELEASE(&db->heap, &self.encoded.bytes);
    return status;
}

static int compare_rows(const void *first, const void *second)
{
    const ent_call_row *a = first, *b = second;
    if (a->addressee != b->addressee)
        return a->addressee < b->addressee ? -1 : 1;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

ent_status ent_call_table_read(const ent_call_table *table, const ent_cell *ids, uint32_t count,
                               ent_arena *arena, ent_call_rows *rows)
{
    ent_status status =
        count ? read_rows((reading){table, arena, .rows = rows}, ids, count) : ENT_OK;
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    return status;
}

/* ---- Opening ---- */

static bool has_persistent_method(const ent_schema *schema)
{
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_layout *layout = schema->types[i]->layout;
        for (uint32_t j = 0; j < layout->method_count; j++) {
            if (layout->methods[j].flags & ENT_METHOD_PERSISTENT)
                return true;
        }
    }
    return false;
}

static ent_status create_table(ent_database *db)
{
    const char *separator = "CREATE TABLE entdef_calls (", *name = COLUMNS;
    for (int i = 0; i < COLUMN_COUNT; i++, separator = ", ") {
        size_t size = strcspn(name, ",");
        ENT_SQL(db, "%s%.*s %s NOT NULL", separator, (int)size, name,
                db->backend->column_types[i < SENDER_SIDE ? ENT_CELL_INTEGER : ENT_CELL_TEXT]);
        name += size + strspn(name + size, ", ");
    }
    ENT_SQL(db, ", PRIMARY KEY (call_id))");
    return ent_database_run(db, nullptr)
               ? db->error.status
               : ent_database_execute(
                     db, "CREATE INDEX entdef_calls_by_id ON entdef_calls (entity_id, place)");
}

ent_status ent_call_table_open(const ent_call_table *table, bool *exists)
{
    ent_database *db = table->db;
    ent_table_parts parts;
    ent_status status = ent_tables_inspect(db, &(ent_saved_table){.name = "entdef_calls"}, &parts);
    *exists = !status && (parts.column_count || has_persistent_method(table->catalog->schema));
    if (!*exists || !parts.column_count)
        return *exists ? create_table(db) : status;
    if ((status = read_rows((reading){.table = table}, nullptr, 0)))
        return status;
    ent_cell address = ent_integer_cell(table->process_address);
    compose_turn_round(table, false);
    return ent_database_run(db, &(ent_sql_query){&address, .parameter_count = 1});
}
