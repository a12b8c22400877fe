/* Writes a save in one transaction. It may run on any thread, and touches only the ent_save.
 *
 * Rows first give up the @unique values that they are leaving, so that others can take them in any
 * order. When a change is refused after that, the transaction starts again without it. What is
 * refused goes to entdef_refused.
 *
 * A savepoint and an answer for each row are slow, so a save takes quick steps, with neither. If
 * one meets a clash, it starts again and settles the clashes first. If one fails otherwise, it
 * starts again with careful steps, to learn which change is at fault. */
#include "store.h"

#include "schema/migration.h"
#include "schema/state.h"
#include "sql/cells.h"
#include "sql/edits.h"
#include "sql/refused.h"
#include "sql/tables.h"

#include <inttypes.h>

typedef struct attempt {
    ent_save *save;
    ent_database *db;
    const ent_sharing *sharing;
    bool expects_clashes;
    bool has_met_clash; /* the last try did, and nothing has been withheld since */
    bool is_careful;    /* with every change */
    bool is_aborted;    /* nothing more may run in this transaction */
    bool must_restart;  /* set with `is_aborted`, or alone to finish the phase first */
    ent_cell_array ids; /* with room for every change */
} attempt;

typedef bool choice(const ent_row_change *change);
typedef ent_status step(attempt *state, ent_row_change *change);

void ent_save_refuse(ent_save *save, ent_row_change *change, ent_store_refusal refusal)
{
    if (change->refusal.status && refusal.is_partial)
        return;
    refusal.id = change->refusal.id;
    change->refusal = refusal;
    if (save->first_refused && save->first_refused < change)
        return;
    save->first_refused = change;
    ent_store_fail(&save->first_refusal, refusal.status, "%s %" PRIu64 " was not %s: %s",
                   change->type ? change->type->view.name : "entity", refusal.id,
                   refusal.is_partial ? "wholly saved" : "saved", save->db.error.message);
}

/* ---- The steps ---- */

static bool deletes(const ent_row_change *change)
{
    return change->deletes;
}

static bool writes_unique(const ent_row_change *change)
{
    return change->row && change->row->has_unique;
}

static bool writes_plain(const ent_row_change *change)
{
    return change->row && !change->row->has_unique;
}

static bool frees_values(const ent_row_change *change)
{
    return writes_unique(change) && !ent_change_inserts(change);
}

static ent_status erase(attempt *state, ent_row_change *change)
{
    ent_id id = change->refusal.id;
    ent_status status =
        change->type ? ent_tables_delete(state->db, change->type->layout, id) : ENT_OK;
    return status ? status : ent_kept_delete(state->db, id);
}

static ent_status free_values(attempt *state, ent_row_change *change)
{
    return ent_tables_update(state->db, change->refusal.id, change->row, ENT_UPDATE_UNIQUE_TO_NULL);
}

static ent_status put(attempt *state, ent_row_change *change)
{
    ent_id id = change->refusal.id;
    return ent_change_inserts(change)
               ? ent_tables_insert(state->db, id, change->row)
               : ent_tables_update(state->db, id, change->row, ENT_UPDATE_ALL);
}

/* ---- Taking them ---- */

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
    state->is_careful |= status != ENT_ERR_DUPLICATE || state->has_met_clash;
    state->expects_clashes = state->has_met_clash = state->is_aborted = state->must_restart = true;
    return ENT_OK;
}

static ent_status take_quick_step(attempt *state, ent_row_change *change, step *action)
{
    ent_database_start_sending(state->db);
    return restart_on_fault(state, action(state, change));
}

static ent_status end_quick_steps(attempt *state)
{
    return state->is_aborted ? ENT_OK : restart_on_fault(state, ent_database_await(state->db));
}

/* Leaves out a change that fails. */
static ent_status take_careful_step(attempt *state, ent_row_change *change, step *action)
{
    ent_database *db = state->db;
    ent_status status = end_quick_steps(state);
    if (status || state->is_aborted ||
        (status = ent_database_run_fixed(db, "SAVEPOINT one", nullptr)))
        return status;
    if (is_fault_of_row(status = action(state, change))) {
        state->must_restart |= deletes(change) || frees_values(change);
        ent_save_refuse(state->save, change, (ent_store_refusal){.status = status});
        /* An operator's trigger can end the whole transaction, and the savepoint with it. */
        if ((status = ent_database_run_fixed(db, "ROLLBACK TO SAVEPOINT one", nullptr))) {
            state->is_aborted = state->must_restart = true;
            return ENT_OK;
        }
    }
    return status ? status : ent_database_run_fixed(db, "RELEASE SAVEPOINT one", nullptr);
}

static ent_status run_phase(attempt *state, choice *is_due, step *action)
{
    ent_save *save = state->save;
    ent_status status = ENT_OK;
    if (state->must_restart)
        return ENT_OK;
    for (uint32_t i = 0; i < save->changes.count && !status && !state->is_aborted; i++) {
        ent_row_change *change = &save->changes.items[i];
        bool needs_care = state->is_careful || change->was_refused;
        if (!ent_change_is_left_out(change) && is_due(change))
            status = (needs_care ? take_careful_step : take_quick_step)(state, change, action);
    }
    return status;
}

/* ---- What the database has come to hold ---- */

static ent_status withhold_edited(ent_save *save, ent_row_change *change)
{
    uint64_t edited[ENT_MAX_MASK_WORDS];
    ent_status status = ent_edits_find(&save->db, change->type->layout, change->refusal.id,
                                       change->last_edit, edited);
    for (uint32_t i = 0; i < change->row->count && !status; i++) {
        ent_row_item *item = &change->row->items[i];
        const ent_property *property = item->field->property;
        if (!ent_mask_has(edited, item->field->bit))
            continue;
        item->is_withheld = true;
        ent_store_fail(&save->db.error, ENT_ERR_STALE,
                       "%s was edited in the database while it was loaded", property->name);
        ent_save_refuse(
            save, change,
            (ent_store_refusal){.status = ENT_ERR_STALE, .property = property, .is_partial = true});
    }
    return status;
}

static ent_status respect_edits(ent_save *save)
{
    ent_database *db = &save->db;
    ent_status status = db->backend->mute_guards(db->connection, &db->error);
    if (!status)
        status = ent_edits_latest(db, &save->last_edit);
    for (uint32_t i = 0; save->last_edit && i < save->changes.count && !status; i++) {
        ent_row_change *change = &save->changes.items[i];
        if (change->row && !change->inserts && change->last_edit < save->last_edit)
            status = withhold_edited(save, change);
    }
    return status;
}

typedef struct row_census {
    ent_save *save;
    ent_table number_by_id; /* of changes, from one */
} row_census;

static ent_status note_row(void *context, ent_id id, const char *type_name, const ent_cell *key)
{
    row_census *census = context;
    (void)type_name, (void)key;
    census->save->changes.items[ent_table_get(&census->number_by_id, id) - 1].lacks_row = false;
    return ENT_OK;
}

static ent_status find_lost_rows(attempt *state, const ent_saved_layout *layout)
{
    ent_save *save = state->save;
    row_census census = {save, {}};
    if (!ent_table_reserve(&census.number_by_id, &save->db.heap, save->changes.count))
        return ent_store_fail_memory(&save->db.error);
    state->ids.count = 0;
    for (uint32_t i = 0; i < save->changes.count; i++) {
        ent_row_change *change = &save->changes.items[i];
        if (!change->may_lack_row || change->type->layout != layout)
            continue;
        change->lacks_row = true;
        state->ids.items[state->ids.count++] = ent_integer_cell(change->refusal.id);
        ent_table_put(&census.number_by_id, change->refusal.id, i + 1);
    }
    ent_status status =
        ent_tables_search(&save->db, &(ent_row_search){layout, nullptr, state->ids.items,
                                                       state->ids.count, note_row, &census});
    ent_table_fini(&census.number_by_id, &save->db.heap);
    return status;
}

static ent_status pass_fence(attempt *state)
{
    ent_save *save = state->save;
    ent_status status = ent_save_resolve_doubts(save);
    status = status ? status : state->sharing->fence(state->db, &save->turn);
    bool may_lack_rows = false;
    for (uint32_t i = 0; i < save->changes.count; i++)
        may_lack_rows |= save->changes.items[i].may_lack_row;
    for (uint32_t i = 0; may_lack_rows && i < save->catalog->layout_count && !status; i++)
        status = find_lost_rows(state, &save->catalog->layouts[i]);
    return status;
}

static ent_status settle_clashes(attempt *state)
{
    bool spans_tables = ent_save_spans_tables(state->save), has_withheld = false;
    if (!spans_tables && !state->expects_clashes)
        return ENT_OK;
    ent_status status = end_quick_steps(state);
    if (status || state->must_restart ||
        (spans_tables && state->sharing &&
         (status = state->sharing->lock_unique_values(state->db))))
        return status;
    status = ent_save_settle_clashes(state->save, &has_withheld);
    state->has_met_clash &= !has_withheld;
    return status;
}

/* ---- What is refused ---- */

/* Before the entities' rows, which cannot be updated until then. */
static ent_status clear_set_aside(ent_save *save)
{
    ent_status status = ENT_OK;
    ent_database_start_sending(&save->db);
    for (uint32_t i = 0; i < save->changes.count && !status; i++) {
        if (save->changes.items[i].was_set_aside)
            status = ent_refused_delete(&save->db, save->changes.items[i].refusal.id);
    }
    return status ? status : ent_database_await(&save->db);
}

static ent_status put_aside(attempt *state, ent_row_change *change)
{
    ent_status status = ent_refused_put(state->db, change->refusal.id, change->type, change->row,
                                        change->deletes, ent_change_inserts(change));
    change->fits_nowhere = status != ENT_OK;
    return status;
}

static ent_status set_aside(attempt *state)
{
    ent_save *save = state->save;
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < save->changes.count && !status && !state->must_restart; i++) {
        if (ent_change_is_set_aside(&save->changes.items[i]))
            status = take_careful_step(state, &save->changes.items[i], put_aside);
    }
    return status;
}

/* ---- Holds ---- */

static ent_status hold_inserted(attempt *state)
{
    const ent_save *save = state->save;
    ent_cell_array *ids = &state->ids;
    ids->count = 0;
    for (uint32_t i = 0; i < save->changes.count; i++) {
        const ent_row_change *change = &save->changes.items[i];
        if (change->inserts)
            ids->items[ids->count++] = ent_integer_cell(change->refusal.id);
    }
    return ids->count ? state->sharing->hold_new(state->db, &save->turn,
                                                 ent_list_cell(ids->items, ids->count))
                      : ENT_OK;
}

/* After the commit, so that nobody loads a row before it is written. */
static void let_go(attempt *state)
{
    ent_save *save = state->save;
    ent_cell_array *ids = &state->ids;
    ids->count = 0;
    for (uint32_t i = 0; i < save->changes.count; i++) {
        ent_row_change *change = &save->changes.items[i];
        change->has_left = change->leaves && !change->refusal.status &&
                           !atomic_exchange(&change->is_decided, true);
        if (change->has_left && state->sharing)
            ids->items[ids->count++] = ent_integer_cell(change->refusal.id);
    }
    const ent_sharing *sharing = state->sharing;
    if (sharing && ids->count &&
        sharing->release(state->db, &save->turn, ent_list_cell(ids->items, ids->count)))
        save->has_stray_holds = true;
    else if (sharing && save->turn.sweep_serial)
        save->turn.has_swept = !sharing->sweep(state->db, &save->turn);
}

/* ---- The transaction ---- */

/* @unique values go last, since other stores may have to wait from then on. */
static ent_status try_once(attempt *state)
{
    ent_save *save = state->save;
    ent_database *db = state->db;
    state->is_aborted = state->must_restart = false;
    ent_status status = ent_database_run_fixed(db, db->backend->begin_write, nullptr);
    if (status || (status = state->sharing ? pass_fence(state) : respect_edits(save)) ||
        (status = clear_set_aside(save)) || (status = run_phase(state, deletes, erase)) ||
        (status = run_phase(state, writes_plain, put)) || (status = settle_clashes(state)) ||
        (status = run_phase(state, frees_values, free_values)) ||
        (status = run_phase(state, writes_unique, put)) || state->must_restart ||
        (status = end_quick_steps(state)) || state->must_restart || (status = set_aside(state)) ||
        state->must_restart || (status = ent_save_write_calls(save)) ||
        (status =
             state->sharing ? hold_inserted(state) : ent_edits_forget_after(db, save->last_edit)) ||
        (status = ent_state_set_next_id(db, save->next_id)))
        return status;
    status = ent_database_run_fixed(db, "COMMIT", nullptr);
    save->is_doubtful = status != ENT_OK;
    return status;
}

void ent_save_write(ent_save *save)
{
    if (!save || ent_save_is_written(save))
        return;
    ent_database *db = &save->db;
    attempt state = {save, db, db->backend->sharing, .must_restart = !save->is_needless};
    for (uint32_t i = 0; i < save->changes.count; i++)
        state.expects_clashes |=
            save->changes.items[i].was_withheld || save->changes.items[i].was_refused;
    /* Make room for the sets of fields that change together now. */
    if (db->statements.count >= ENT_MAX_CACHED_STATEMENTS)
        ent_database_forget_statements(db);
    ent_status status =
        state.sharing && !ENT_RESERVE(&db->heap, &state.ids, save->changes.count + 1)
            ? ent_store_fail_memory(&db->error)
            : ent_lease_keep(db, &save->turn);
    /* Each restart follows a value that is withheld, the turn to careful steps or a refusal that
     * stands, so this ends. */
    while (state.must_restart && !status) {
        status = try_once(&state);
        if (status || state.must_restart)
            ent_database_roll_back(db);
    }
    save->outcome = db->error;
    save->outcome.status = status;
    save->turn.is_revoked = status == ENT_ERR_STATE;
    if (!status) {
        let_go(&state);
        ent_save_read_calls(save);
    }
    ENT_RELEASE(&db->heap, &state.ids);
    atomic_store(&save->is_written, true);
}
