/* The table entdef_kept. A row holds, as JSON, the value that a field had in a schema that gave way
 * to one with no place for all of it. A row whose field is "" stands for an entity with no table.
 */
#include "migration.h"

#include "evolve/convert.h"
#include "store/sql/cells.h"

#include <inttypes.h>

/* A kept value that has a field to go to. */
typedef struct candidate {
    struct candidate *older, *newer;
    uint64_t version;
    const ent_property *property;
    const ent_saved_field *heir;
    uint32_t losses;
    bool is_used;
    ent_cell json;
} candidate;

typedef struct restoration {
    ent_schema_migration *migration;
    ent_draft *draft;
    ent_arena arena;
    candidate *oldest, *newest;
    bool has_space;
} restoration;

/* With no `type`, the value is NULL. */
static ent_status put(ent_schema_migration *state, ent_id id, const ent_row *row, const char *field,
                      const ent_type *type, const void *value)
{
    ent_database *db = state->db;
    ent_cell cells[] = {ent_integer_cell(id),
                        ent_integer_cell(state->version),
                        ent_text_cell(row->label),
                        ent_text_cell(field),
                        {.kind = ENT_CELL_TEXT, .state = ENT_CELL_NULL}};
    ent_arena_clear(&db->scratch);
    if (type && ent_json_cell(db, type, value, &cells[4]))
        return db->error.status;
    return ent_database_run_fixed(
        db,
        "INSERT INTO entdef_kept (entity_id, version, entity_type, field, value) "
        "VALUES (?, ?, ?, ?, ?)",
        &(ent_sql_query){cells, .parameter_count = 5});
}

ent_status ent_kept_put(ent_schema_migration *state, ent_id id, const ent_row *row,
                        const ent_row_item *item)
{
    const ent_property *property = item ? item->field->property : nullptr;
    return property ? put(state, id, row, property->name, property->type, item->value)
                    : put(state, id, row, "", nullptr, nullptr);
}

ent_status ent_kept_put_space(ent_schema_migration *state, ent_id id, const ent_row *row)
{
    return row->space ? put(state, id, row, ENT_SPACE_COLUMN, &ent_space_type, &row->space)
                      : ENT_OK;
}

ent_status ent_kept_has(ent_database *db, ent_id id, bool *has)
{
    ent_cell parameter = ent_integer_cell(id), column = {};
    ent_sql_query query = {&parameter, 1, &column, .column_count = 1};
    ent_status status =
        ent_database_run_fixed(db, "SELECT 1 FROM entdef_kept WHERE entity_id = ? LIMIT 1", &query);
    *has = query.row_count != 0;
    return status;
}

ent_status ent_kept_delete(ent_database *db, ent_id id)
{
    ent_cell parameter = ent_integer_cell(id);
    return ent_database_run_fixed(db, "DELETE FROM entdef_kept WHERE entity_id = ?",
                                  &(ent_sql_query){&parameter, .parameter_count = 1});
}

static ent_status delete_one(ent_database *db, ent_id id, uint64_t version, const char *field)
{
    ent_cell cells[] = {ent_integer_cell(id), ent_integer_cell(version), ent_text_cell(field)};
    return ent_database_run_fixed(
        db, "DELETE FROM entdef_kept WHERE entity_id = ? AND version = ? AND field = ?",
        &(ent_sql_query){cells, .parameter_count = 3});
}

/* ---- Values that come back ---- */

static const ent_saved_field *find_field(ent_names *names, const ent_saved_type *type,
                                         const char *name)
{
    ent_name_list fields = ent_name_list_of_properties(&type->layout->view);
    uint32_t index = ent_names_find(names, &fields, name, false);
    return index < fields.count ? &type->layout->fields[index] : nullptr;
}

static ent_status restore_space(restoration *state, const ent_cell *cells)
{
    ent_database *db = state->migration->db;
    ent_row *row = state->draft->row;
    if (!row->type->layout->position)
        return ENT_OK;
    row->space = 0;
    state->has_space = true;
    return ent_value_of_json(db, &ent_space_type, &row->space, &cells[3]);
}

/* The cells are the version, the type, the field and the value. */
static ent_status consider(void *context, const ent_cell *cells)
{
    restoration *state = context;
    if (strcmp(ent_cell_text(&cells[2]), ENT_SPACE_COLUMN) == 0)
        return restore_space(state, cells);
    ent_names *names = &state->migration->db->names;
    ent_catalog *catalog;
    ent_status status =
        ent_schema_migration_catalog(state->migration, cells[0].number.u, nullptr, &catalog);
    if (status)
        return status;
    const ent_saved_type *type = ent_catalog_find(catalog, ent_cell_text(&cells[1]));
    const ent_saved_field *had = type ? find_field(names, type, ent_cell_text(&cells[2])) : nullptr;
    const ent_saved_field *has =
        had ? ent_catalog_match_field(names, type->layout, had, state->draft->row->type->layout)
            : nullptr;
    if (!has)
        return ENT_OK;
    const char *json = ent_cell_copy_text(&cells[3], &state->arena);
    candidate *entry = ent_arena_alloc(&state->arena, sizeof *entry);
    if (!json || !entry)
        return ent_store_fail_memory(&state->migration->db->error);
    *entry = (candidate){
        .older = state->newest,
        .version = cells[0].number.u,
        .property = had->property,
        .heir = has,
        .losses = ent_type_mismatch(names, had->property->type, has->property->type).losses,
        .json = ent_text_cell(json),
    };
    *(state->newest ? &state->newest->newer : &state->oldest) = entry;
    state->newest = entry;
    return ENT_OK;
}

/* Builds the value in its heir's type, in zeroed memory, unless something would be lost. */
static ent_status convert(const restoration *state, const candidate *entry, void *value, bool *fits)
{
    ent_database *db = state->migration->db;
    const ent_type *from = entry->property->type, *to = entry->heir->property->type;
    ent_temporary kept;
    *fits = false;
    if (entry->losses & ENT_LOSS_TYPE)
        return ENT_OK;
    if (ent_temporary_init(&kept, &db->heap, from))
        return ent_store_fail_memory(&db->error);
    ent_status status = ent_value_of_json(db, from, kept.value, &entry->json);
    *fits = !status && !ent_value_mismatch(&db->names, from, kept.value, to).losses;
    if (*fits && (status = ent_value_convert(&db->names, &db->heap, to, value, from, kept.value)))
        ent_store_fail(&db->error, status, "%s", ent_status_text(status));
    ent_temporary_fini(&kept, &db->heap);
    if (!status)
        return ENT_OK;
    return ent_store_fail(&db->error, status, "entdef_kept, entity %" PRIu64 ": %s: %s",
                          state->draft->id, entry->property->name, db->error.message);
}

/* Only the newest value of a field comes back. Its row goes once all of it has. */
static ent_status restore_fields(restoration *state)
{
    ent_draft *draft = state->draft;
    uint64_t is_settled[ENT_MAX_MASK_WORDS] = {};
    ent_status status = ENT_OK;
    for (candidate *entry = state->newest; entry && !status; entry = entry->older) {
        uint32_t index = entry->heir->index;
        if (draft->sources[index] || ent_mask_has(is_settled, index))
            continue;
        ent_mask_add(is_settled, index);
        status = convert(state, entry, draft->row->items[index].value, &entry->is_used);
        if (status || !entry->is_used)
            continue;
        draft->sources[index] = entry->property->type;
        if (!(entry->losses & ENT_LOSS_FIELD))
            status =
                delete_one(state->migration->db, draft->id, entry->version, entry->property->name);
    }
    return status;
}

static ent_status restore_members(restoration *state, const candidate *entry)
{
    ent_database *db = state->migration->db;
    const ent_type *live = state->draft->sources[entry->heir->index];
    const ent_type *type = entry->heir->property->type;
    if (entry->is_used || !live || !(ent_type_mismatch(&db->names, type, live).losses))
        return ENT_OK;
    ent_temporary other;
    bool fits;
    if (ent_temporary_init(&other, &db->heap, type))
        return ent_store_fail_memory(&db->error);
    ent_status status = convert(state, entry, other.value, &fits);
    void *value = state->draft->row->items[entry->heir->index].value;
    if (!status && fits &&
        !ent_merge_members(&db->names, type, value, live, other.value, entry->property->type))
        status = ent_store_fail_memory(&db->error);
    ent_temporary_fini(&other, &db->heap);
    return status;
}

ent_status ent_kept_restore(ent_schema_migration *state, ent_draft *draft)
{
    restoration context = {state, draft, .arena = {.heap = &state->db->heap}};
    ent_cell id = ent_integer_cell(draft->id);
    ent_cell columns[4] = {{.kind = ENT_CELL_INTEGER}};
    columns[1].kind = columns[2].kind = columns[3].kind = ENT_CELL_TEXT;
    ent_status status = ent_database_run_fixed(
        state->db,
        "SELECT version, entity_type, field, value FROM entdef_kept WHERE entity_id = ? "
        "ORDER BY version, field",
        &(ent_sql_query){&id, 1, columns, 4, consider, .context = &context});
    if (!status && context.has_space)
        status = ent_database_run_fixed(
            state->db,
            "DELETE FROM entdef_kept WHERE entity_id = ? AND field = '" ENT_SPACE_COLUMN "'",
            &(ent_sql_query){&id, .parameter_count = 1});
    if (!status)
        status = restore_fields(&context);
    /* Oldest first, so that the newest value of a member is the one that stays. */
    for (candidate *entry = context.oldest; entry && !status; entry = entry->newer)
        status = restore_members(&context, entry);
    ent_arena_clear(&context.arena);
    return status;
}

/* ---- Entities that come back ---- */

typedef struct restored_entity {
    ent_id id;
    uint64_t version;
    const ent_saved_type *heir;
    const char *label; /* if it is an added prefab's */
} restored_entity;

typedef struct entity_restoration {
    ent_schema_migration *migration;
    ENT_ARRAY(restored_entity) entities;
} entity_restoration;

/* The cells are the id, the version and the type. */
static ent_status consider_entity(void *context, const ent_cell *cells)
{
    entity_restoration *state = context;
    ent_database *db = state->migration->db;
    ent_catalog *catalog;
    ent_status status =
        ent_schema_migration_catalog(state->migration, cells[1].number.u, nullptr, &catalog);
    if (status)
        return status;
    const ent_saved_type *type = ent_catalog_find(catalog, ent_cell_text(&cells[2]));
    const ent_saved_type *heir =
        type ? ent_catalog_match_type(&db->names, catalog, type, state->migration->next) : nullptr;
    const char *label = nullptr;
    bool is_added = heir && ent_prefab_in_label(ent_cell_text(&cells[2]), type);
    if ((heir && !ENT_RESERVE_MORE(&db->heap, &state->entities, 1)) ||
        (is_added && !(label = ent_cell_copy_text(&cells[2], &state->migration->arena))))
        return ent_store_fail_memory(&db->error);
    if (heir)
        state->entities.items[state->entities.count++] =
            (restored_entity){cells[0].number.u, cells[1].number.u, heir, label};
    return ENT_OK;
}

static ent_status revive(ent_schema_migration *state, const restored_entity *entity)
{
    ent_draft draft;
    ent_status status = ent_draft_init(state->db, &draft, entity->id, entity->heir, entity->label);
    if (!status)
        status = ent_draft_insert(state, &draft);
    ent_draft_fini(state->db, &draft);
    return status ? status : delete_one(state->db, entity->id, entity->version, "");
}

ent_status ent_kept_revive(ent_schema_migration *state)
{
    entity_restoration context = {.migration = state};
    ent_cell columns[3] = {[2].kind = ENT_CELL_TEXT};
    ent_status status = ent_database_run_fixed(
        state->db, "SELECT entity_id, version, entity_type FROM entdef_kept WHERE field = ''",
        &(ent_sql_query){nullptr, 0, columns, 3, consider_entity, .context = &context});
    for (uint32_t i = 0; i < context.entities.count && !status; i++)
        status = revive(state, &context.entities.items[i]);
    ENT_RELEASE(&state->db->heap, &context.entities);
    return status;
}
