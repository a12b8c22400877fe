/* Logs operators' edits, and reads the log. */
#include "edits.h"

/* The field of an edit that has replaced the whole row. */
#define EVERY_FIELD "*"

ent_status ent_edits_create_table(ent_database *db)
{
    ent_status status =
        ent_database_execute(db, "CREATE TABLE entdef_edits (number INTEGER PRIMARY KEY,"
                                 " entity_id INTEGER NOT NULL, field TEXT NOT NULL)");
    return status ? status
                  : ent_database_execute(
                        db, "CREATE INDEX entdef_edits_by_id ON entdef_edits (entity_id)");
}

static ent_status start_trigger(ent_database *db, const char *event, const char *table)
{
    ENT_SQL(db, "DROP TRIGGER IF EXISTS \"entdef_guard %s %s\"", event, table);
    if (ent_database_run(db, nullptr))
        return db->error.status;
    ENT_SQL(db, "CREATE TRIGGER \"entdef_guard %s %s\" AFTER %s ON \"%s\" BEGIN", event, table,
            event, table);
    return ENT_OK;
}

static void log_field(ent_database *db, const char *name)
{
    ENT_SQL(db, "\n  INSERT INTO entdef_edits SELECT NULL, new.entity_id, '%s'", name);
}

ent_status ent_edits_guard(ent_database *db, const ent_saved_layout *layout,
                           const ent_saved_table *table)
{
    if (start_trigger(db, "INSERT", table->name))
        return db->error.status;
    log_field(db, EVERY_FIELD);
    ENT_SQL(db, ";\nEND");
    if (ent_database_run(db, nullptr) || start_trigger(db, "UPDATE", table->name))
        return db->error.status;
    ENT_SQL(db, "\n  SELECT raise(ABORT, 'the entity has changes in entdef_refused, which would"
                " overwrite this edit') FROM entdef_refused WHERE entity_id = old.entity_id;");
    for (uint32_t i = 0; i < table->field_count; i++) {
        const ent_saved_field *field = &layout->fields[table->first_field + i];
        log_field(db, field->property->name);
        const char *column;
        for (uint32_t nth = 0; (column = ent_column_of(layout, field, nth)); nth++)
            ENT_SQL(db, " %s old.\"%s\" IS NOT new.\"%s\"", nth ? "OR" : "WHERE", column, column);
        ENT_SQL(db, ";");
    }
    ENT_SQL(db, "\nEND");
    return ent_database_run(db, nullptr);
}

ent_status ent_edits_latest(ent_database *db, uint64_t *number)
{
    ent_cell latest = {};
    ent_status status =
        ent_database_run_fixed(db, "SELECT max(number) FROM entdef_edits",
                               &(ent_sql_query){.columns = &latest, .column_count = 1});
    *number = latest.state == ENT_CELL_PRESENT ? latest.number.u : 0;
    return status;
}

ent_status ent_edits_forget_after(ent_database *db, uint64_t number)
{
    ent_cell last = ent_integer_cell(number);
    return ent_database_run_fixed(db, "DELETE FROM entdef_edits WHERE number > ?",
                                  &(ent_sql_query){&last, .parameter_count = 1});
}

typedef struct edit_search {
    const ent_saved_layout *layout;
    uint64_t *mask;
} edit_search;

static ent_status note_field(void *context, const ent_cell *cell)
{
    const edit_search *search = context;
    const char *name = ent_cell_text(cell);
    for (uint32_t i = 0; i < search->layout->field_count; i++) {
        const ent_saved_field *field = &search->layout->fields[i];
        if (strcmp(name, EVERY_FIELD) == 0 || strcmp(name, field->property->name) == 0)
            ent_mask_add(search->mask, field->bit);
    }
    return ENT_OK;
}

ent_status ent_edits_find(ent_database *db, const ent_saved_layout *layout, ent_id id,
                          uint64_t after, uint64_t *mask)
{
    ent_cell parameters[] = {ent_integer_cell(id), ent_integer_cell(after)};
    ent_cell column = {.kind = ENT_CELL_TEXT};
    memset(mask, 0, layout->layout->mask_words * sizeof *mask);
    return ent_database_run_fixed(
        db, "SELECT field FROM entdef_edits WHERE entity_id = ? AND number > ?",
        &(ent_sql_query){parameters, 2, &column, 1, note_field,
                         .context = &(edit_search){layout, mask}});
}
