/* Writes a save in one transaction. It may run on any thread, and touches only the ent_save.
 *
 * Rows first give up the @unique values that they are leaving, so that others can take them in any
 * order. When a change is refused after that, the transaction starts again without it.
 *
 * A savepoint and an answer for each row are slow, so a save takes quick steps, with neither. If
 * one fails, it starts again with careful steps, to learn which change is at fault. */
#include "store.h"

#include "cells.h"
#include "store/schema/migration.h"
#include "store/schema/state.h"
#include "tables.h"

#include <inttypes.h>

typedef struct attempt {
    ent_save *save;
    ent_database *db;
    bool is_careful;   /* with every change */
    bool is_aborted;   /* nothing more may run in this transaction */
    bool must_restart; /* set with `is_aborted`, or alone to finish the phase first */
    const ent_row_change *first_refused;
} attempt;

typedef ent_status step(attempt *state, ent_row_change *change);

static bool is_left_out(const ent_row_change *change)
{
    return change->refusal.status && !change->refusal.is_partial;
}

static bool claims_values(const ent_row_change *change)
{
    return change->row && change->row->has_unique && !change->refusal.status;
}

static bool frees_values(const ent_row_change *change)
{
    return change->deletes || (claims_values(change) && !change->inserts);
}

static bool needs_care(const attempt *state, const ent_row_change *change)
{
    return state->is_careful || change->was_refused;
}

/* Its cause is in the database's error. */
static void refuse(attempt *state, ent_row_change *change, ent_store_refusal refusal)
{
    state->must_restart |= frees_values(change);
    refusal.id = change->refusal.id;
    change->refusal = refusal;
    if (state->first_refused && state->first_refused < change)
        return;
    state->first_refused = change;
    ent_store_fail(&state->save->first_refusal, refusal.status, "%s %" PRIu64 " was not %s: %s",
                   change->type ? change->type->view.name : "entity", refusal.id,
                   refusal.is_partial ? "wholly saved" : "saved", state->db->error.message);
}

static ent_status release(attempt *state, ent_row_change *change)
{
    ent_id id = change->refusal.id;
    if (!change->deletes)
        return ent_tables_update(state->db, id, change->row, ENT_UPDATE_UNIQUE_TO_NULL);
    ent_status status =
        change->type ? ent_tables_delete(state->db, change->type->layout, id) : ENT_OK;
    return status ? status : ent_kept_delete(state->db, id);
}

static ent_status note_holder(void *context, ent_id id, const char *type_name)
{
    (void)type_name;
    *(ent_id *)context = id;
    return ENT_OK;
}

/* An index guards one table, and the field may be in several. The row's own table is left to its
 * index until something has failed. */
static ent_status find_holder(attempt *state, const ent_row_change *change,
                              const ent_row_item *item, ent_id *holder)
{
    const ent_catalog *catalog = state->save->catalog;
    ent_row_search search = {.key = ent_cell_of_scalar(item->field->property->type, item->value),
                             .on_entity = note_holder,
                             .context = holder};
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < catalog->layout_count && !*holder && !status; i++) {
        search.layout = &catalog->layouts[i];
        search.field = ent_catalog_twin(search.layout, item->field);
        bool is_guarded = search.layout == change->type->layout && !needs_care(state, change);
        if (search.field && search.key.state == ENT_CELL_PRESENT && !is_guarded)
            status = ent_tables_search(state->db, &search);
    }
    return status;
}

static ent_status check_claims(attempt *state, ent_row_change *change)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; claims_values(change) && i < change->row->count && !status; i++) {
        const ent_row_item *item = &change->row->items[i];
        ent_id holder = 0;
        if (ent_field_is_unique(item->field))
            status = find_holder(state, change, item, &holder);
        if (!holder)
            continue;
        ent_store_fail(&state->db->error, ENT_ERR_DUPLICATE,
                       "%s is @unique, and entity %" PRIu64 " has that value",
                       item->field->property->name, holder);
        refuse(state, change,
               (ent_store_refusal){.status = ENT_ERR_DUPLICATE,
                                   .property = item->field->property,
                                   .holder = holder,
                                   .is_partial = !change->inserts});
    }
    return status;
}

static ent_status put(attempt *state, ent_row_change *change)
{
    ent_id id = change->refusal.id;
    ent_status status = check_claims(state, change);
    if (status || is_left_out(change))
        return status;
    if (change->inserts)
        return ent_tables_insert(state->db, id, change->row);
    return ent_tables_update(state->db, id, change->row,
                             change->refusal.status ? ENT_UPDATE_ALL_BUT_UNIQUE : ENT_UPDATE_ALL);
}

static bool is_fault_of_row(ent_status status)
{
    return status == ENT_ERR_DUPLICATE || status == ENT_ERR_RANGE || status == ENT_ERR_LIMIT ||
           status == ENT_ERR_NOT_FOUND;
}

/* Takes the status of quick steps. */
static ent_status restart_on_fault(attempt *state, ent_status status)
{
    if (!is_fault_of_row(status))
        return status;
    state->is_careful = state->is_aborted = state->must_restart = true;
    return ENT_OK;
}

static ent_status take_quick_step(attempt *state, ent_row_change *change, step *action)
{
    ent_database_start_sending(state->db);
    return restart_on_fault(state, action(state, change));
}

static ent_status end_quick_steps(attempt *state)
{
    return restart_on_fault(state, ent_database_await(state->db));
}

/* Leaves out a change that fails. */
static ent_status take_careful_step(attempt *state, ent_row_change *change, step *action)
{
    ent_database *db = state->db;
    ent_status status = end_quick_steps(state);
    if (status || state->is_aborted || (status = ent_database_run_fixed(db, "SAVEPOINT one", NULL)))
        return status;
    if (is_fault_of_row(status = action(state, change))) {
        refuse(state, change, (ent_store_refusal){.status = status});
        /* An operator's trigger can end the whole transaction, and the savepoint with it. */
        if ((status = ent_database_run_fixed(db, "ROLLBACK TO SAVEPOINT one", NULL))) {
            state->is_aborted = state->must_restart = true;
            return ENT_OK;
        }
    }
    return status ? status : ent_database_run_fixed(db, "RELEASE SAVEPOINT one", NULL);
}

static bool writes_row(const ent_row_change *change)
{
    return change->row != NULL;
}

/* What can force a restart goes first, so that little is written twice. */
static bool writes_early(const ent_row_change *change)
{
    return writes_row(change) && (change->row->has_unique || change->deletes);
}

static bool writes_late(const ent_row_change *change)
{
    return writes_row(change) && !writes_early(change);
}

static ent_status run_phase(attempt *state, bool (*is_due)(const ent_row_change *), step *action)
{
    ent_save *save = state->save;
    ent_status status = ENT_OK;
    if (state->must_restart)
        return ENT_OK;
    for (uint32_t i = 0; i < save->changes.count && !status && !state->is_aborted; i++) {
        ent_row_change *change = &save->changes.items[i];
        if (!is_left_out(change) && is_due(change))
            status = (needs_care(state, change) ? take_careful_step
                                                : take_quick_step)(state, change, action);
    }
    return status;
}

static ent_status try_once(attempt *state)
{
    ent_database *db = state->db;
    state->is_aborted = state->must_restart = false;
    ent_status status = ent_database_run_fixed(db, db->backend->begin_write, NULL);
    if (status || (status = run_phase(state, frees_values, release)) ||
        (status = run_phase(state, writes_early, put)) ||
        (status = run_phase(state, writes_late, put)) || state->must_restart ||
        (status = end_quick_steps(state)) || state->must_restart ||
        (status = ent_state_set_next_id(db, state->save->next_id)))
        return status;
    status = ent_database_run_fixed(db, "COMMIT", NULL);
    state->save->is_doubtful = status != ENT_OK;
    return status;
}

void ent_save_write(ent_save *save)
{
    if (!save || ent_save_is_written(save))
        return;
    attempt state = {save, &save->db, .must_restart = !save->is_needless};
    ent_status status = ENT_OK;
    /* Make room for the sets of fields that change together now. */
    if (save->db.statements.count >= ENT_MAX_CACHED_STATEMENTS)
        ent_database_forget_statements(&save->db);
    /* Each restart follows the turn to careful steps or a refusal that stands, so this ends. */
    while (state.must_restart && !status) {
        status = try_once(&state);
        if (status || state.must_restart)
            ent_database_roll_back(&save->db);
    }
    save->outcome = save->db.error;
    save->outcome.status = status;
    atomic_store(&save->is_written, true);
}
