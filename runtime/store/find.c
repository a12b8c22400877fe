/* Lists and finds entities. */
#include "store.h"

#include "sql/cells.h"
#include "sql/tables.h"

#include <stdlib.h>

typedef struct finder {
    ent_store *store;
    const ent_criteria *criteria;
    ent_id first;
} finder;

ent_status ent_check_criteria_type(ent_store *store, const ent_entity_type *type)
{
    if (!ent_world_has_type(store->world, type) || !ent_as_added_prefab(store->world, type))
        return ENT_OK;
    return ent_store_fail(ent_store_error_of(store), ENT_ERR_ARGUMENT,
                          "a reload added %s, so look for its entities as %s", type->name,
                          ent_world_built_type(store->world, type)->name);
}

ent_status ent_criteria_init(ent_criteria *criteria, ent_store *store, const ent_entity_type *type,
                             const char *field, const void *key)
{
    ent_store_error *error = ent_store_error_of(store);
    *criteria = (ent_criteria){.type = type};
    if (ent_check_criteria_type(store, type))
        return error->status;
    if (!ent_world_has_type(store->world, type) || !field || !key)
        return ent_store_fail(error, ENT_ERR_ARGUMENT,
                              "a search needs a type of the world's schema, a field and a key");
    const ent_saved_type *saved = store->catalog.by_index[type->index];
    const ent_property *property = ent_layout_find_property(type->layout, field);
    const ent_saved_field *found =
        saved && property ? saved->layout->by_bit[property - type->layout->properties] : nullptr;
    if (!found || !ent_field_is_indexed(found))
        return ent_store_fail(error, ENT_ERR_ARGUMENT, "%s has no @index or @unique field %s",
                              type->name, field);
    criteria->field = found;
    criteria->key = ent_cell_of_key(found->property->type, key);
    return ENT_OK;
}

bool ent_record_meets(const ent_record *record, const ent_criteria *criteria)
{
    if (ent_record_is_deleted(record) || !ent_saved_type_is(record->type, criteria->type))
        return false;
    if (!criteria->field)
        return true;
    const ent_saved_field *field = record->type->layout->by_bit[criteria->field->bit];
    ent_cell cell = ent_cell_of_scalar(field->property->type, ent_record_value(record, field));
    return ent_cells_are_equal(&cell, &criteria->key);
}

bool ent_type_name_meets(const ent_catalog *catalog, const char *name, const ent_criteria *criteria)
{
    const ent_saved_type *type = ent_catalog_find(catalog, name);
    return !type || ent_saved_type_is(type, criteria->type);
}

static ent_status keep_first(void *context, ent_record *record)
{
    finder *state = context;
    if ((!state->first || record->id < state->first) && ent_record_meets(record, state->criteria))
        state->first = record->id;
    return ENT_OK;
}

ent_status ent_find_first_pending(ent_store *store, const ent_criteria *criteria, ent_id *id)
{
    finder state = {store, criteria, 0};
    ent_status status =
        ent_pending_visit(store, criteria->field, &criteria->key, keep_first, &state);
    *id = state.first;
    return status;
}

static ent_status accept(ent_store *store, ent_id id)
{
    if (!ENT_RESERVE_MORE(&store->heap, &store->found, 1))
        return ent_store_fail_memory(ent_store_error_of(store));
    store->found.items[store->found.count++] = id;
    return ENT_OK;
}

static ent_status consider_record(void *context, ent_record *record)
{
    const finder *state = context;
    return ent_record_meets(record, state->criteria) ? accept(state->store, record->id) : ENT_OK;
}

static ent_status consider_row(void *context, ent_id id, const char *type_name, const ent_cell *key)
{
    const finder *state = context;
    ent_record *record = ent_record_find(state->store, id);
    (void)key;
    if (record)
        return consider_record(context, record);
    return ent_type_name_meets(&state->store->catalog, type_name, state->criteria)
               ? accept(state->store, id)
               : ENT_OK;
}

static ent_status find_saved(finder *state)
{
    ent_store *store = state->store;
    const ent_criteria *criteria = state->criteria;
    ent_row_search search = {.keys = criteria->field ? &criteria->key : nullptr,
                             .key_count = criteria->key.state == ENT_CELL_PRESENT,
                             .on_entity = consider_row,
                             .context = state};
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < store->catalog.layout_count && !status; i++) {
        search.layout = &store->catalog.layouts[i];
        if (!ent_catalog_may_hold(&store->catalog, search.layout, criteria->type))
            continue;
        search.field = criteria->field ? search.layout->by_bit[criteria->field->bit] : nullptr;
        status = ent_tables_search(&store->reader, &search);
    }
    return status;
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const ent_id *)a > *(const ent_id *)b) - (*(const ent_id *)a < *(const ent_id *)b);
}

static ent_status find_all(ent_store *store, const ent_criteria *criteria, ent_store_ids *ids)
{
    finder state = {store, criteria, 0};
    store->found.count = 0;
    ent_status status = ent_lease_check(store);
    if (status || (status = find_saved(&state)) ||
        (status =
             ent_pending_visit(store, criteria->field, &criteria->key, consider_record, &state)) ||
        !store->found.count)
        return status;
    ent_id *items = store->found.items;
    qsort(items, store->found.count, sizeof *items, compare_ids);
    *ids = (ent_store_ids){items, 1};
    for (uint32_t i = 1; i < store->found.count; i++) {
        if (items[i] != items[ids->count - 1])
            items[ids->count++] = items[i];
    }
    return ENT_OK;
}

ent_status ent_store_list(ent_store *store, const ent_entity_type *type, ent_store_ids *ids)
{
    *ids = (ent_store_ids){};
    ent_status status = ent_check_criteria_type(store, type);
    return status ? status : find_all(store, &(ent_criteria){.type = type}, ids);
}

ent_status ent_store_find(ent_store *store, const ent_entity_type *type, const char *field,
                          const void *key, ent_store_ids *ids)
{
    ent_criteria criteria;
    *ids = (ent_store_ids){};
    ent_status status = ent_criteria_init(&criteria, store, type, field, key);
    return status ? status : find_all(store, &criteria, ids);
}
