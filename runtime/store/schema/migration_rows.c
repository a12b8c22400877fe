/* Converts the rows of a migration, and refuses those that would lose something. */
#include "migration.h"

#include "evolve/convert.h"
#include "store/sql/tables.h"

#include <inttypes.h>

typedef struct field_route {
    const ent_saved_field *heir; /* NULL if the new schema does not save it */
    uint32_t losses;
} field_route;

/* Where the entities of one old type go. It is worked out at the first, so that a type with no
 * saved entity may change in any way. */
typedef struct ent_route {
    const ent_saved_type *heir;
    field_route *fields; /* by old field; NULL until it is worked out */
} route;

typedef struct row_converter {
    ent_schema_migration *migration;
    const ent_saved_layout *layout;
} row_converter;

ent_status ent_draft_init(ent_database *db, ent_draft *draft, ent_id id, const ent_saved_type *type,
                          const char *label)
{
    size_t size = type->layout->field_count * sizeof(void *);
    *draft =
        (ent_draft){.id = id, .row = ent_row_create(&db->heap, type, label, type->layout->mask)};
    draft->sources = draft->row ? ent_heap_take(&db->heap, size) : nullptr;
    if (!draft->sources)
        return ent_store_fail_memory(&db->error);
    memset(draft->sources, 0, size);
    return ENT_OK;
}

void ent_draft_fini(ent_database *db, ent_draft *draft)
{
    if (draft->sources)
        ent_heap_give(&db->heap, draft->sources, draft->row->count * sizeof(void *));
    ent_row_destroy(&db->heap, draft->row);
}

ent_status ent_draft_insert(ent_schema_migration *state, ent_draft *draft)
{
    ent_database *db = state->db;
    const ent_row *row = draft->row;
    ent_status status = state->has_kept ? ent_kept_restore(state, draft) : ENT_OK;
    for (uint32_t i = 0; i < row->count && !status; i++) {
        const ent_property *property = row->items[i].field->property;
        if (!draft->sources[i] &&
            ent_value_clone(&db->heap, property->type, row->items[i].value,
                            ent_entity_type_default(row->type->type, property)))
            status = ent_store_fail_memory(&db->error);
    }
    if (status || !(status = ent_tables_insert(db, draft->id, row)))
        return status;
    return ent_store_fail(&db->error, status, "%s %" PRIu64 ": %s", row->type->view.name, draft->id,
                          db->error.message);
}

static ent_status plan_route(ent_schema_migration *state, const ent_saved_type *type, route *way)
{
    const ent_saved_layout *layout = type->layout;
    way->heir = ent_catalog_match_type(&state->db->names, state->old, type, state->next);
    way->fields = ent_arena_alloc(&state->arena, layout->field_count * sizeof *way->fields);
    if (!way->fields)
        return ent_store_fail_memory(&state->db->error);
    for (uint32_t i = 0; i < layout->field_count && way->heir; i++) {
        const ent_saved_field *had = &layout->fields[i];
        const ent_saved_field *has =
            ent_catalog_match_field(&state->db->names, layout, had, way->heir->layout);
        if (!has)
            continue;
        ent_mismatch mismatch =
            ent_type_mismatch(&state->db->names, had->property->type, has->property->type);
        if (mismatch.losses & ENT_LOSS_TYPE)
            return ent_store_fail(&state->db->error, ENT_ERR_INCOMPATIBLE,
                                  "%s.%s%s could lose saved data: %s", way->heir->view.name,
                                  has->property->name, mismatch.path, mismatch.reason);
        way->fields[i] = (field_route){has, mismatch.losses};
    }
    return ENT_OK;
}

static ent_status convert(ent_database *db, ent_draft *draft, const ent_row_item *had,
                          field_route way)
{
    const ent_type *from = had->field->property->type, *to = way.heir->property->type;
    ent_mismatch mismatch;
    mismatch.losses = 0;
    if (way.losses & ENT_LOSS_CHECKED)
        mismatch = ent_value_mismatch(&db->names, from, had->value, to);
    ent_status status =
        mismatch.losses
            ? ENT_ERR_INCOMPATIBLE
            : ent_value_convert(&db->names, &db->heap, to, draft->row->items[way.heir->index].value,
                                from, had->value);
    draft->sources[way.heir->index] = from;
    if (!status || status == ENT_ERR_MEMORY)
        return status ? ent_store_fail_memory(&db->error) : ENT_OK;
    return ent_store_fail(&db->error, ENT_ERR_INCOMPATIBLE,
                          "%s.%s%s would lose the saved data of entity %" PRIu64 ": %s",
                          draft->row->type->view.name, way.heir->property->name,
                          mismatch.losses ? mismatch.path : "", draft->id,
                          mismatch.losses ? mismatch.reason : ent_status_text(status));
}

static ent_status carry(ent_schema_migration *state, ent_id id, const ent_row *row,
                        const route *way)
{
    ent_draft draft;
    ent_status status = ent_draft_init(state->db, &draft, id, way->heir, row->label);
    for (uint32_t i = 0; i < row->count && !status; i++) {
        const ent_saved_field *heir = way->fields[i].heir;
        if (heir && row->items[i].is_withheld)
            draft.row->items[heir->index].is_withheld = ent_field_is_unique(heir);
        else if (heir)
            status = convert(state->db, &draft, &row->items[i], way->fields[i]);
    }
    if (!status)
        draft.row->space = row->space;
    if (!status)
        status = ent_draft_insert(state, &draft);
    ent_draft_fini(state->db, &draft);
    return status;
}

static ent_status move_row(row_converter *state, ent_id id, const ent_row *row)
{
    ent_schema_migration *migration = state->migration;
    route *way = &migration->routes[row->type->view.index];
    ent_status status = way->fields ? ENT_OK : plan_route(migration, row->type, way);
    if (!status)
        status =
            way->heir ? carry(migration, id, row, way) : ent_kept_put(migration, id, row, nullptr);
    for (uint32_t i = 0; i < row->count && !status; i++) {
        if (!row->items[i].is_withheld &&
            (!way->fields[i].heir || way->fields[i].losses & ENT_LOSS_FIELD))
            status = ent_kept_put(migration, id, row, &row->items[i]);
    }
    return status || (way->heir && way->heir->layout->position)
               ? status
               : ent_kept_put_space(migration, id, row);
}

static ent_status move_entity(void *context, ent_id id, const char *type_name, const ent_cell *key)
{
    row_converter *state = context;
    ent_database *db = state->migration->db;
    ent_row *row;
    (void)type_name, (void)key;
    ent_status status = ent_tables_read(db, state->migration->old, state->layout, id, &row);
    if (row)
        status = move_row(state, id, row);
    ent_row_destroy(&db->heap, row);
    return status;
}

ent_status ent_migrate_rows(ent_schema_migration *state, const ent_saved_layout *layout)
{
    if (!state->routes &&
        !(state->routes = ent_arena_alloc(&state->arena, state->old->type_count * sizeof(route))))
        return ent_store_fail_memory(&state->db->error);
    row_converter context = {state, layout};
    return ent_tables_search(
        state->db,
        &(ent_row_search){.layout = layout, .on_entity = move_entity, .context = &context});
}
