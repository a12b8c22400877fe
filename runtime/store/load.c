/* The two ends of a load on the world's thread: choosing what to read, and making entities of it.
 */
#include "store.h"

#include "reload/added.h"
#include "sql/cells.h"
#include "world/entity.h"
#include "world/value_limit.h"

#include <entdef/lifecycle.h>
#include <inttypes.h>
#include <math.h>

enum {
    MOST_TRIES = 16
};

/* Within this file, for a request that must be read again. */
#define TRY_AGAIN ENT_ERR_STALE

bool ent_load_begin(ent_store *store, ent_load *load, ent_database *db, ent_wanted *wanted,
                    uint32_t count)
{
    *load = (ent_load){store->loads,     .catalog = &store->catalog, .db = db,
                       .wanted = wanted, .wanted_count = count,      .arena.heap = &db->heap};
    load->is_needless = ent_store_has_lease(store);
    for (uint32_t i = 0; i < count; i++) {
        ent_wanted *each = &wanted[i];
        const ent_criteria *criteria = &each->criteria;
        each->id = criteria->field ? 0 : each->request.id;
        ent_record *record = ent_record_find(store, each->id);
        bool is_at_hand = record && ent_record_retain(store, record);
        each->must_read = !each->is_answered &&
                          (criteria->field ? criteria->key.state == ENT_CELL_PRESENT : !is_at_hand);
        load->is_needless &= !each->must_read;
    }
    load->is_needless |= store->lease.is_revoked;
    if (!ent_lease_begin_turn(store, db, &load->turn, false))
        return false;
    store->loads = load;
    return true;
}

static void note(ent_store *store, ent_load *load, ent_table *table, uint64_t key)
{
    if (ent_table_reserve(table, &store->heap, table->count + 1))
        ent_table_put(table, key, 1);
    else
        load->is_all_outdated = true;
}

void ent_loads_outdate(ent_store *store, ent_id id)
{
    for (ent_load *load = store->loads; load; load = load->next)
        note(store, load, &load->outdated, id);
}

void ent_loads_note_saved(ent_store *store, const ent_row *row)
{
    for (uint32_t i = 0; store->loads && row && i < row->count; i++) {
        const ent_saved_field *field = row->items[i].field;
        if (!ent_field_is_indexed(field))
            continue;
        ent_cell key = ent_cell_of_scalar(field->property->type, row->items[i].value);
        for (ent_load *load = store->loads; load; load = load->next)
            note(store, load, &load->saved_keys, ent_key_hash(field, &key));
    }
}

void ent_load_end(ent_store *store, ent_load *load)
{
    ent_heap *heap = &load->db->heap;
    ent_load **link = &store->loads;
    while (*link != load)
        link = &(*link)->next;
    *link = load->next;
    bool has_stray_holds = false;
    for (uint32_t i = 0; i < load->wanted_count; i++) {
        const ent_wanted *each = &load->wanted[i];
        const ent_fetched *fetched = ent_load_fetched(load, each->id);
        has_stray_holds |= fetched && !fetched->status && !ent_record_find(store, each->id);
    }
    if (load->status)
        ent_lease_sweep_twice(store);
    else if (has_stray_holds)
        ent_lease_sweep_later(store);
    for (uint32_t i = 0; i < load->fetched.count; i++)
        ent_row_destroy(heap, load->fetched.items[i].read.row);
    for (uint32_t i = 0; i < load->refused.count; i++)
        ent_row_destroy(heap, load->refused.items[i].row);
    ENT_RELEASE(heap, &load->refused);
    ENT_RELEASE(heap, &load->refused_ids);
    ENT_RELEASE(heap, &load->fetched);
    ENT_RELEASE(heap, &load->calls);
    ent_table_fini(&load->fetched_by_id, heap);
    ent_table_fini(&load->outdated, &store->heap);
    ent_table_fini(&load->saved_keys, &store->heap);
    ent_arena_clear(&load->arena);
}

/* ---- Making entities ---- */

static ent_status restore(ent_world *world, const ent_row *row, ent_id id, ent_entity **entity)
{
    const char *name = ent_prefab_in_label(row->label, row->type);
    ent_added_prefab *added = nullptr;
    ent_status status = name ? ent_world_adopt_prefab(world, row->type->type,
                                                      ent_bytes_of(name, strlen(name)), &added)
                             : ENT_OK;
    return status ? status
                  : ent_entity_restore(world, added ? &added->type : row->type->type, id, entity);
}

/* Makes the entity, and ties it to its record. A new entity reaches every receiver whole, so its
 * values need no marks. */
static ent_status materialize(ent_store *store, ent_record *record, const ent_row *row,
                              const ent_call_rows *calls)
{
    ent_entity *entity = nullptr;
    ent_savepoint before = ent_world_savepoint(store->world);
    ent_status status = restore(store->world, row, record->id, &entity);
    for (uint32_t i = 0; i < row->count && !status; i++) {
        if (!row->items[i].is_withheld)
            status = ent_set_saved(ent_edit(entity, row->items[i].field->bit), row->items[i].value);
    }
    if (!status && record->type->layout->position)
        status = ent_entity_set_space(entity, record->space);
    if (!status && !ent_record_attach(store, record, entity))
        status = ENT_ERR_MEMORY;
    if (status) {
        ent_world_rewind(store->world, before);
        return ent_record_fail(store, record, status);
    }
    for (uint32_t i = 0; i < entity->type->layout->mask_words; i++)
        *ent_dirty_word(entity, i) = 0;
    ent_row_destroy(&store->heap, record->waiting);
    record->waiting = nullptr;
    ent_saved_calls_give(store, record->id, calls);
    return ENT_OK;
}

static ent_status fail_missing(ent_store *store, const ent_wanted *wanted)
{
    const ent_criteria *criteria = &wanted->criteria;
    if (criteria->field)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_NOT_FOUND,
                              "no saved %s has that %s", criteria->type->name,
                              criteria->field->property->name);
    return ent_store_fail(ent_store_error_of(store), ENT_ERR_NOT_FOUND,
                          "no %s %" PRIu64 " is saved",
                          criteria->type ? criteria->type->name : "entity", wanted->id);
}

static ent_status fail_unheld(ent_store *store, const ent_fetched *fetched, ent_load_result *result)
{
    ent_store_error *error = ent_store_error_of(store);
    if (fetched->status == ENT_ERR_IO)
        return ent_store_fail(error, ENT_ERR_IO,
                              "the database has restarted, and process %d has yet to say "
                              "whether it has entity %" PRIu64,
                              fetched->process, result->id);
    result->process = fetched->process;
    return ent_store_fail(error, fetched->status, "entity %" PRIu64 " is loaded in process %d",
                          result->id, fetched->process);
}

/* The key may have changed between the search and the hold. */
static bool has_key(const ent_row *row, const ent_criteria *criteria)
{
    const ent_row_item *item = &row->items[row->type->layout->by_bit[criteria->field->bit]->index];
    ent_cell cell = ent_cell_of_scalar(item->field->property->type, item->value);
    return !item->is_withheld && (ent_cells_are_equal(&cell, &criteria->key) ||
                                  (cell.kind == ENT_CELL_FLOAT && isnan(cell.number.f)));
}

static ent_status use_fetched(ent_store *store, const ent_load *load, const ent_wanted *wanted,
                              ent_load_result *result)
{
    const ent_criteria *criteria = &wanted->criteria;
    const ent_fetched *fetched = ent_load_fetched(load, result->id);
    if (!fetched || fetched->status == TRY_AGAIN || load->is_all_outdated ||
        ent_table_get(&load->outdated, result->id))
        return TRY_AGAIN;
    if (fetched->status && fetched->status != ENT_ERR_NOT_FOUND)
        return fail_unheld(store, fetched, result);
    const ent_row *row = fetched->read.row;
    if (fetched->read.fault && !wanted->only_holds)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_MALFORMED, "%s",
                              fetched->read.fault);
    if (wanted->only_holds ? fetched->status != ENT_OK
                           : !row || !ent_saved_type_is(row->type, criteria->type))
        return criteria->field ? TRY_AGAIN : fail_missing(store, wanted);
    if (criteria->field && !has_key(row, criteria))
        return TRY_AGAIN;
    const ent_entity *copy =
        wanted->only_holds ? nullptr : ent_world_find(store->world, result->id);
    if (copy && !ent_has_body(copy, ENT_SIDE_BASE))
        return fail_unheld(
            store,
            &(ent_fetched){.status = ENT_ERR_ELSEWHERE, .process = store->world->def.process},
            result);
    const ent_saved_type *type =
        wanted->only_holds ? store->catalog.by_index[criteria->type->index] : row->type;
    ent_record *record = ent_record_create(store, result->id, type);
    if (!record)
        return ent_store_fail_memory(ent_store_error_of(store));
    if (wanted->only_holds)
        return ENT_OK;
    record->last_edit = load->last_edit;
    record->space = row->space;
    ent_status status = materialize(store, record, row, &load->calls);
    result->entity = record->entity;
    ent_record_tidy(store, record);
    return status;
}

/* The one who has a @unique value on the disk keeps it, whoever else has asked for it since. */
static ent_status choose_by_key(ent_store *store, ent_wanted *wanted, ent_id *id)
{
    const ent_criteria *criteria = &wanted->criteria;
    bool is_unique = ent_field_is_unique(criteria->field);
    ent_record *record;
    ent_id saved = wanted->id;
    ent_status status = ent_store_record_of(store, saved, &record);
    if (!status && record && !ent_record_meets(record, criteria)) {
        if (!is_unique) {
            wanted->passed = saved;
            wanted->tries = 0;
            return TRY_AGAIN;
        }
        saved = 0;
    }
    if (!status && !(saved && is_unique))
        status = ent_find_first_pending(store, criteria, id);
    if (saved && (!*id || saved < *id))
        *id = saved;
    return status;
}

static bool may_have_missed(const ent_load *load, const ent_criteria *criteria)
{
    return load->is_all_outdated ||
           ent_table_get(&load->saved_keys, ent_key_hash(criteria->field, &criteria->key));
}

static bool is_leaving(const ent_store *store, ent_id id)
{
    const ent_entity *entity = ent_world_find(store->world, id);
    return entity && entity->state == ENT_STATE_DESTROYING;
}

static ent_status answer(ent_store *store, const ent_load *load, ent_wanted *wanted,
                         ent_load_result *result, bool *is_new)
{
    ent_record *record;
    ent_status status = ent_lease_check(store);
    if (status)
        return status;
    bool is_at_hand =
        !wanted->criteria.field && ent_record_find(store, wanted->id) && ent_store_has_lease(store);
    if (!is_at_hand && load->turn.epoch != store->lease.epoch)
        return TRY_AGAIN;
    if (!is_at_hand && load->status)
        return (*ent_store_error_of(store) = load->failure).status;
    if (!ent_store_has_lease(store))
        return TRY_AGAIN;
    if (wanted->criteria.field && (status = choose_by_key(store, wanted, &result->id)))
        return status;
    if (wanted->criteria.field && !result->id)
        return may_have_missed(load, &wanted->criteria) ? TRY_AGAIN : fail_missing(store, wanted);
    if ((status = ent_store_record_of(store, result->id, &record)))
        return status;
    if (is_leaving(store, result->id) && !wanted->only_holds) {
        result->process = store->world->def.process;
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_ELSEWHERE,
                              "entity %" PRIu64 " is waiting for its cell to end; ask again later",
                              result->id);
    }
    *is_new = !record || !record->entity;
    if (!record)
        return load->status ? TRY_AGAIN : use_fetched(store, load, wanted, result);
    if (!ent_record_meets(record, &wanted->criteria))
        return fail_missing(store, wanted);
    status = record->entity ? ENT_OK : materialize(store, record, record->waiting, nullptr);
    result->entity = record->entity;
    return status;
}

bool ent_load_answer(ent_store *store, ent_load *load, ent_wanted *wanted, ent_load_result *result)
{
    bool is_new = false;
    *result = (ent_load_result){.id = wanted->criteria.field ? 0 : wanted->id, .message = ""};
    result->status = answer(store, load, wanted, result, &is_new);
    if (result->status == TRY_AGAIN && ++wanted->tries < MOST_TRIES)
        return false;
    if (result->status == TRY_AGAIN)
        result->status = ent_store_fail(ent_store_error_of(store), ENT_ERR_IO,
                                        "the entity changed hands each time that it was read");
    wanted->is_answered = true;
    if (result->status)
        result->message = ent_store_message(store);
    else if (is_new)
        ent_entity_activate(result->entity); /* last, since its hooks may call the store */
    return true;
}
