/* Carries what an operator has added to a table to the table that replaces it, or refuses the
 * migration by its name. Only an index goes without a word, when what it was on has gone. */
#include "migration.h"

#include "store/sql/tables.h"

#include <ctype.h>

typedef struct collector {
    ent_schema_migration *migration;
    ent_addition_list *list;
    const ent_saved_layout *layout;
    const ent_saved_layout *heir; /* or NULL */
} collector;

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* SQL ignores case. */
static bool mentions(const char *code, const char *word)
{
    for (const char *at = code; *at; at++) {
        size_t size = 0;
        while (word[size] && tolower((unsigned char)at[size]) == tolower((unsigned char)word[size]))
            size++;
        if (!word[size] && !is_word_char(at[size]) && (at == code || !is_word_char(at[-1])))
            return true;
    }
    return false;
}

static bool has_column(const ent_saved_layout *layout, const char *name)
{
    for (uint32_t i = 0; i < layout->field_count; i++) {
        for (uint32_t lane = 0; lane < layout->fields[i].column_count; lane++) {
            if (strcmp(layout->fields[i].columns[lane], name) == 0)
                return true;
        }
    }
    return false;
}

static ent_status blame(ent_database *db, ent_status status, const ent_addition *addition)
{
    if (status == ENT_ERR_MEMORY)
        return status;
    return ent_store_fail(&db->error, status == ENT_ERR_IO ? status : ENT_ERR_INCOMPATIBLE,
                          "the %s \"%s\" is not entdef's, and cannot follow the migration: %s",
                          addition->kind, addition->name, db->error.message);
}

/* A database does not check a trigger's code until it runs, which would be in every save. */
static ent_status check_code(const collector *state, const ent_addition *addition, const char *code)
{
    ent_database *db = state->migration->db;
    for (uint32_t i = 0; *code && state->heir && i < state->layout->field_count; i++) {
        const ent_saved_field *field = &state->layout->fields[i];
        for (uint32_t lane = 0; lane < field->column_count; lane++) {
            const char *column = field->columns[lane];
            if (mentions(code, column) && !has_column(state->heir, column))
                return blame(db,
                             ent_store_fail(&db->error, ENT_ERR_INCOMPATIBLE,
                                            "it names the column \"%s\", which goes", column),
                             addition);
        }
    }
    return ENT_OK;
}

/* The cells are the kind, the name, the SQL and the code. */
static ent_status collect(void *context, const ent_cell *cells)
{
    const collector *state = context;
    ent_arena *arena = &state->migration->arena;
    ent_addition *made = ent_arena_alloc(arena, sizeof *made);
    if (!made || !(made->kind = ent_cell_copy_text(&cells[0], arena)) ||
        !(made->name = ent_cell_copy_text(&cells[1], arena)) ||
        !(made->sql = ent_cell_copy_text(&cells[2], arena)))
        return ent_store_fail_memory(&state->migration->db->error);
    made->may_go =
        strcmp(made->kind, "index") == 0 ||
        (!state->heir && (strcmp(made->kind, "grant") == 0 || strcmp(made->kind, "setting") == 0));
    *(state->list->last ? &state->list->last->next : &state->list->first) = made;
    state->list->last = made;
    return check_code(state, made, ent_cell_text(&cells[3]));
}

static ent_status note(collector state, const char *sql, const ent_cell *tables, uint32_t count)
{
    ent_cell columns[4] = {};
    columns[0].kind = columns[1].kind = columns[2].kind = columns[3].kind = ENT_CELL_TEXT;
    ent_sql_query query = {tables, count, columns, 4, collect, .context = &state};
    return sql ? ent_database_run_fixed(state.migration->db, sql, &query) : ENT_OK;
}

static ent_status note_table(collector state, uint32_t index)
{
    ent_database *db = state.migration->db;
    ent_saved_table *table = &state.layout->tables[index];
    ent_table_parts parts;
    ent_status status = ent_tables_inspect(db, table, &parts);
    if (status)
        return status;
    table->has_space = parts.has_space;
    if (parts.column_count > ENT_HEAD_COLUMNS + table->column_count + table->has_space)
        return ent_store_fail(&db->error, ENT_ERR_INCOMPATIBLE,
                              "the table \"%s\" has a column that is not entdef's, which the "
                              "migration would lose; move it to a table of its own",
                              table->name);
    if (state.heir && index >= state.heir->table_count)
        state.heir = nullptr;
    ent_cell names[] = {ent_text_cell(table->name),
                        ent_text_cell(state.heir ? state.heir->tables[index].name : table->name)};
    state.list = &state.migration->additions;
    if ((status = note(state, db->backend->list_additions, names, 2)))
        return status;
    state.list = &state.migration->views;
    return note(state, db->backend->list_views, names, 1);
}

ent_status ent_additions_note(ent_schema_migration *state, const ent_saved_layout *layout)
{
    const ent_saved_type *heir =
        ent_catalog_match_type(&state->db->names, state->old,
                               ent_catalog_find(state->old, layout->view.name), state->next);
    /* An entity that has become a prefab joins a table that has additions of its own. */
    bool has_table = heir && strcmp(heir->view.name, heir->layout->view.name) == 0;
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < layout->table_count && !status; i++)
        status =
            note_table((collector){state, nullptr, layout, has_table ? heir->layout : nullptr}, i);
    return status;
}

static ent_status restore(ent_database *db, const ent_addition *addition)
{
    ent_status status = ent_database_execute(db, "SAVEPOINT one");
    if (!status && (status = ent_database_execute(db, addition->sql)) == ENT_ERR_MALFORMED &&
        addition->may_go)
        status = ent_database_execute(db, "ROLLBACK TO SAVEPOINT one");
    return status ? blame(db, status, addition) : ent_database_execute(db, "RELEASE SAVEPOINT one");
}

static ent_status restore_all(ent_database *db, ent_addition_list list)
{
    ent_status status = ENT_OK;
    for (const ent_addition *each = list.first; each && !status; each = each->next)
        status = restore(db, each);
    return status;
}

ent_status ent_additions_move_views(ent_schema_migration *state)
{
    return restore_all(state->db, state->views);
}

ent_status ent_additions_restore(ent_schema_migration *state)
{
    return restore_all(state->db, state->additions);
}
