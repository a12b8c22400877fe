/* Loads and finds entities. What the database says is overlaid with what is pending, which gives
 * the same whether or not the save that is under way has been committed. */
#include "store.h"
#include "world/entity.h"
#include "world/value_limit.h"

#include "cells.h"
#include "tables.h"

#include <entdef/lifecycle.h>
#include <inttypes.h>
#include <stdlib.h>

static bool is_wanted(const ent_saved_type *saved, const ent_entity_type *wanted)
{
    return saved && (!wanted || ent_entity_type_is(saved->type, wanted));
}

/* Whether the layout's tables can hold entities of the type, or of its children. */
static bool may_hold(const ent_store *store, const ent_saved_layout *layout,
                     const ent_entity_type *wanted)
{
    return !wanted || layout->layout == wanted->layout ||
           is_wanted(ent_catalog_find(&store->catalog, layout->view.name), wanted);
}

static ent_status fail_missing(ent_store *store, const ent_entity_type *type, ent_id id)
{
    return ent_store_fail(ent_store_error_of(store), ENT_ERR_NOT_FOUND,
                          "no %s %" PRIu64 " is saved", type ? type->name : "entity", id);
}

/* ---- Loading ---- */

static ent_status read_from(ent_store *store, const ent_saved_layout *layout, ent_id id,
                            ent_row **row)
{
    ent_database *db = &store->reader;
    if (layout->table_count == 1)
        return ent_tables_read(db, &store->catalog, layout, id, row);
    ent_status status = ent_database_run_fixed(db, db->backend->begin_read, NULL);
    if (!status)
        status = ent_tables_read(db, &store->catalog, layout, id, row);
    ent_database_roll_back(db);
    return status;
}

static ent_status read_row(ent_store *store, const ent_entity_type *type, ent_id id, ent_row **row)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < store->catalog.layout_count && !*row && !status; i++) {
        if (may_hold(store, &store->catalog.layouts[i], type))
            status = read_from(store, &store->catalog.layouts[i], id, row);
    }
    return status;
}

static ent_status apply(ent_entity *entity, const ent_row *row)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; row && i < row->count && !status; i++)
        status = ent_set_saved(ent_edit(entity, row->items[i].field->bit), row->items[i].value);
    return status;
}

/* Makes the entity, and ties it to its record. A new entity reaches every receiver whole, so its
 * values need no marks. */
static ent_status materialize(ent_store *store, ent_record *record, const ent_row *saved)
{
    ent_entity *entity;
    ent_savepoint before = ent_world_savepoint(store->world);
    ent_status status = ent_entity_restore(store->world, record->type->type, record->id, &entity);
    if (!status && !(status = apply(entity, saved)))
        status = apply(entity, ent_record_unsaved(record));
    if (!status && !ent_record_attach(store, record, entity))
        status = ENT_ERR_MEMORY;
    if (status) {
        ent_world_rewind(store->world, before);
        return ent_record_fail(store, record, status);
    }
    for (uint32_t i = 0; i < entity->type->layout->mask_words; i++)
        *ent_dirty_word(entity, i) = 0;
    ent_row_mark(record->waiting, record->dirty);
    ent_row_destroy(&store->heap, record->waiting);
    record->waiting = NULL;
    return ENT_OK;
}

static ent_status load_unloaded(ent_store *store, const ent_entity_type *type, ent_id id,
                                ent_record **record)
{
    const ent_row *unsaved = *record ? ent_record_unsaved(*record) : NULL;
    bool is_whole = unsaved && unsaved->count == unsaved->type->layout->field_count;
    ent_row *saved = NULL;
    ent_status status = is_whole ? ENT_OK : read_row(store, type, id, &saved);
    if (!status && !is_whole && !(saved && is_wanted(saved->type, type)))
        status = fail_missing(store, type, id);
    if (!status && !*record && saved && !(*record = ent_record_create(store, id, saved->type)))
        status = ent_store_fail_memory(ent_store_error_of(store));
    if (!status && *record && (status = materialize(store, *record, saved)))
        ent_record_tidy(store, *record);
    ent_row_destroy(&store->reader.heap, saved);
    return status;
}

ent_status ent_store_load(ent_store *store, const ent_entity_type *type, ent_id id,
                          ent_entity **entity)
{
    ent_record *record;
    ent_status status = ent_store_record_of(store, id, &record);
    *entity = NULL;
    if (!status && record && (ent_record_is_deleted(record) || !is_wanted(record->type, type)))
        status = fail_missing(store, type, id);
    bool is_new = !(record && record->entity);
    if (!status && is_new)
        status = load_unloaded(store, type, id, &record);
    if (status || !record)
        return status;
    *entity = record->entity;
    /* Last, since its hooks may call the store. */
    if (is_new)
        ent_entity_activate(*entity);
    return ENT_OK;
}

/* ---- Finding ---- */

typedef struct finder {
    ent_store *store;
    const ent_entity_type *type;
    const ent_saved_field *field; /* NULL to find all */
    ent_cell key;
} finder;

typedef enum answer {
    MATCHES,
    DIFFERS,
    ASK_THE_DATABASE
} answer;

static answer judge(const finder *state, const ent_record *record)
{
    if (!record)
        return ASK_THE_DATABASE;
    if (ent_record_is_deleted(record) || !is_wanted(record->type, state->type))
        return DIFFERS;
    if (!state->field)
        return MATCHES;
    const ent_saved_field *field = record->type->layout->by_bit[state->field->bit];
    const void *value = record->entity ? ent_get(record->entity, field->property)
                                       : ent_row_value(ent_record_unsaved(record), field);
    if (!value)
        return ASK_THE_DATABASE;
    ent_cell cell = ent_cell_of_scalar(field->property->type, value);
    return ent_cells_are_equal(&cell, &state->key) ? MATCHES : DIFFERS;
}

static ent_status accept(ent_store *store, ent_id id)
{
    if (!ENT_RESERVE_MORE(&store->heap, &store->found, 1))
        return ent_store_fail_memory(ent_store_error_of(store));
    store->found.items[store->found.count++] = id;
    return ENT_OK;
}

/* A row whose type is unknown is listed, so that loading it says what is wrong. */
static ent_status consider_row(void *context, ent_id id, const char *type_name)
{
    const finder *state = context;
    const ent_saved_type *type = ent_catalog_find(&state->store->catalog, type_name);
    bool is_found = (!type || is_wanted(type, state->type)) &&
                    judge(state, ent_record_find(state->store, id)) != DIFFERS;
    return is_found ? accept(state->store, id) : ENT_OK;
}

static ent_status find_saved(finder *state)
{
    ent_store *store = state->store;
    ent_row_search search = {.key = state->key, .on_entity = consider_row, .context = state};
    ent_status status = ENT_OK;
    store->found.count = 0;
    for (uint32_t i = 0; i < store->catalog.layout_count && !status; i++) {
        search.layout = &store->catalog.layouts[i];
        if (!may_hold(store, search.layout, state->type))
            continue;
        search.field = state->field ? search.layout->by_bit[state->field->bit] : NULL;
        status = ent_tables_search(&store->reader, &search);
    }
    return status;
}

static ent_status consider_record(const finder *state, const ent_record *record)
{
    return judge(state, record) == MATCHES ? accept(state->store, record->id) : ENT_OK;
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const ent_id *)a > *(const ent_id *)b) - (*(const ent_id *)a < *(const ent_id *)b);
}

/* Adds the entities whose changes are pending, and leaves each id once, in order. */
static ent_status find_pending(const finder *state, ent_store_ids *ids)
{
    ent_store *store = state->store;
    ent_status status = ent_store_catch_up(store);
    for (const ent_record *record = store->queue; record && !status; record = record->next_queued)
        status = consider_record(state, record);
    for (uint32_t i = 0; i < store->save.changes.count && !status; i++)
        status = consider_record(state, store->save.changes.items[i].record);
    if (status || !store->found.count)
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

static ent_status find_all(finder *state, ent_store_ids *ids)
{
    ent_status status = find_saved(state);
    return status ? status : find_pending(state, ids);
}

static ent_status start_finder(finder *state, const char *name, const void *key)
{
    const ent_entity_type *type = state->type;
    const ent_schema *schema = ent_world_schema(state->store->world);
    ent_store_error *error = ent_store_error_of(state->store);
    if (!type || type->index >= schema->type_count || schema->types[type->index] != type || !name ||
        !key)
        return ent_store_fail(error, ENT_ERR_ARGUMENT,
                              "a search needs a type of the world's schema, a field and a key");
    const ent_saved_type *saved = state->store->catalog.by_index[type->index];
    const ent_property *property = ent_layout_find_property(type->layout, name);
    const ent_saved_field *field =
        saved && property ? saved->layout->by_bit[property - type->layout->properties] : NULL;
    if (!field || !ent_field_is_indexed(field))
        return ent_store_fail(error, ENT_ERR_ARGUMENT, "%s has no @index or @unique field %s",
                              type->name, name);
    state->field = field;
    state->key = ent_cell_of_key(field->property->type, key);
    return ENT_OK;
}

ent_status ent_store_list(ent_store *store, const ent_entity_type *type, ent_store_ids *ids)
{
    *ids = (ent_store_ids){0};
    return find_all(&(finder){.store = store, .type = type}, ids);
}

ent_status ent_store_find(ent_store *store, const ent_entity_type *type, const char *field,
                          const void *key, ent_store_ids *ids)
{
    finder state = {.store = store, .type = type};
    *ids = (ent_store_ids){0};
    ent_status status = start_finder(&state, field, key);
    return status ? status : find_all(&state, ids);
}

ent_status ent_store_load_by(ent_store *store, const ent_entity_type *type, const char *field,
                             const void *key, ent_entity **entity)
{
    finder state = {.store = store, .type = type};
    ent_store_ids ids = {0};
    *entity = NULL;
    ent_status status = start_finder(&state, field, key);
    if (status || !state.field || (status = find_saved(&state)))
        return status;
    /* The one who has the value on the disk keeps it, whoever else has asked for it since. */
    if (store->found.count && ent_field_is_unique(state.field))
        return ent_store_load(store, type, store->found.items[0], entity);
    if ((status = find_pending(&state, &ids)))
        return status;
    if (ids.count)
        return ent_store_load(store, type, ids.items[0], entity);
    return ent_store_fail(ent_store_error_of(store), ENT_ERR_NOT_FOUND, "no saved %s has that %s",
                          type->name, field);
}
