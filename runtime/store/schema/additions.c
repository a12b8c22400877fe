/* Carries what an operator has added to a table, its indexes and views, to the table that replaces
 * it. A column of theirs cannot be carried. */
#include "migration.h"

typedef struct collector {
    ent_schema_migration *migration;
    ent_addition **list;
} collector;

/* The cells are the name and the SQL. */
static ent_status collect(void *context, const ent_cell *cells)
{
    const collector *state = context;
    ent_arena *arena = &state->migration->arena;
    ent_addition *made = ent_arena_alloc(arena, sizeof *made);
    if (!made || !(made->name = ent_cell_copy_text(&cells[0], arena)) ||
        !(made->sql = ent_cell_copy_text(&cells[1], arena)))
        return ent_store_fail_memory(&state->migration->db->error);
    made->next = *state->list;
    *state->list = made;
    return ENT_OK;
}

static ent_status note(collector state, const char *sql, ent_cell table)
{
    ent_cell columns[] = {{.kind = ENT_CELL_TEXT}, {.kind = ENT_CELL_TEXT}};
    ent_sql_query query = {&table, 1, columns, 2, collect, .context = &state};
    return sql ? ent_database_run_fixed(state.migration->db, sql, &query) : ENT_OK;
}

ent_status ent_additions_note(ent_schema_migration *state, const ent_saved_table *table)
{
    ent_database *db = state->db;
    ent_cell name = ent_text_cell(table->name), count = {.kind = ENT_CELL_INTEGER};
    ent_status status = ent_database_run_fixed(
        db, db->backend->count_columns, &(ent_sql_query){&name, 1, &count, .column_count = 1});
    if (status)
        return status;
    if (count.number.u > ENT_HEAD_COLUMNS + table->column_count)
        return ent_store_fail(&db->error, ENT_ERR_INCOMPATIBLE,
                              "the table \"%s\" has a column that is not entdef's, which the "
                              "migration would lose; move it to a table of its own",
                              table->name);
    status = note((collector){state, &state->indexes}, db->backend->list_indexes, name);
    return status ? status : note((collector){state, &state->views}, db->backend->list_views, name);
}

static ent_status blame(ent_database *db, ent_status status, const char *kind, const char *name)
{
    if (status == ENT_ERR_MEMORY)
        return status;
    return ent_store_fail(&db->error, status == ENT_ERR_IO ? status : ENT_ERR_INCOMPATIBLE,
                          "the %s \"%s\" is not entdef's, and cannot follow the migration: %s",
                          kind, name, db->error.message);
}

ent_status ent_additions_move_views(ent_schema_migration *state)
{
    for (const ent_addition *view = state->views; view; view = view->next) {
        ent_status status = ent_database_execute(state->db, view->sql);
        if (status)
            return blame(state->db, status, "view", view->name);
    }
    return ENT_OK;
}

/* One whose table or column has gone goes too. */
static ent_status restore_index(ent_database *db, const ent_addition *index)
{
    ent_status status = ent_database_execute(db, "SAVEPOINT one");
    if (!status && (status = ent_database_execute(db, index->sql)) == ENT_ERR_MALFORMED)
        status = ent_database_execute(db, "ROLLBACK TO SAVEPOINT one");
    return status ? blame(db, status, "index", index->name)
                  : ent_database_execute(db, "RELEASE SAVEPOINT one");
}

ent_status ent_additions_restore_indexes(ent_schema_migration *state)
{
    ent_status status = ENT_OK;
    for (const ent_addition *index = state->indexes; index && !status; index = index->next)
        status = restore_index(state->db, index);
    return status;
}
