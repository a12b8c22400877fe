/* Makes the tables of a layout, with their indexes and guards. */
#include "tables.h"

#include "edits.h"
#include "store/sharing.h"
#include "value/value.h"

#include <inttypes.h>
#include <stdio.h>

static void add_space(ent_database *db, const char *before)
{
    ENT_SQL(db, "%s\"" ENT_SPACE_COLUMN "\" %s NOT NULL DEFAULT 0", before,
            db->backend->column_types[ENT_CELL_INTEGER]);
}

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

void ent_sql_columns(ent_database *db, const ent_saved_layout *layout, const ent_saved_table *table)
{
    add_columns(db, layout, table, false);
    if (table->has_space)
        ENT_SQL(db, ", \"" ENT_SPACE_COLUMN "\"");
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
        if (layout->tables[i].has_space)
            add_space(db, ",\n  ");
        ENT_SQL(db, "\n)");
        status = ent_database_run(db, nullptr);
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
    return ent_database_run(db, nullptr);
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

ent_status ent_tables_inspect(ent_database *db, const ent_saved_table *table,
                              ent_table_parts *parts)
{
    ent_cell name = ent_text_cell(table->name), counts[3] = {};
    ent_status status = ent_database_run_fixed(
        db, db->backend->count_parts, &(ent_sql_query){&name, 1, counts, .column_count = 3});
    *parts =
        (ent_table_parts){counts[0].number.u, counts[1].number.u != 0, counts[2].number.u != 0};
    return status;
}

ent_status ent_tables_complete(ent_database *db, const ent_saved_layout *layout)
{
    const ent_sharing *sharing = db->backend->sharing;
    ent_status status = ENT_OK;
    for (const ent_saved_table *table = layout->tables;
         table < layout->tables + layout->table_count && !status; table++) {
        ent_table_parts parts;
        status = ent_tables_inspect(db, table, &parts);
        bool lacks_space = table->has_space && !parts.has_space;
        if (!status && lacks_space) {
            ENT_SQL(db, "ALTER TABLE \"%s\"", table->name);
            add_space(db, " ADD ");
            status = ent_database_run(db, nullptr);
        }
        if (!status && (lacks_space || !parts.has_guard))
            status = sharing ? sharing->guard(db, table->name) : ent_edits_guard(db, layout, table);
    }
    return status;
}
