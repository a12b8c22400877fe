/* The store's side of its lease on a shared database. Without one, a turn does nothing. */
#include "store.h"

enum {
    RENEWALS_PER_LEASE = 10,
    RETRIES_PER_LEASE = 60 /* once it has run out */
};

static uint64_t ms_left(const ent_store *store)
{
    uint64_t now = ent_store_sharing(store)->now_ms();
    return store->lease.expires_ms > now ? store->lease.expires_ms - now : 0;
}

static bool is_shared(const ent_store *store)
{
    return ent_store_sharing(store) && store->world->def.process;
}

bool ent_store_has_lease(const ent_store *store)
{
    return !store->lease.is_revoked && (!is_shared(store) || ms_left(store));
}

ent_status ent_lease_check(ent_store *store)
{
    return store->lease.is_revoked ? ent_store_fail_revoked(ent_store_error_of(store)) : ENT_OK;
}

void ent_lease_sweep_later(ent_store *store)
{
    store->lease.sweep_serial = ent_store_sharing(store) ? ++store->lease.serial : 0;
}

void ent_lease_sweep_twice(ent_store *store)
{
    ent_lease_sweep_later(store);
    if (ent_store_sharing(store))
        store->lease.resweep_ms = ent_store_sharing(store)->now_ms() + store->lease.length_ms;
}

/* A load that is under way has holds that are yet to get their records. */
static uint64_t sweep_limit(const ent_store *store)
{
    uint64_t serial = store->lease.sweep_serial;
    for (const ent_load *load = store->loads; load; load = load->next)
        serial = load->turn.serial > serial ? serial : load->turn.serial - 1;
    return serial;
}

static bool list_held(ent_store *store, ent_heap *heap, ent_lease_turn *turn)
{
    if (!ENT_RESERVE(heap, &turn->held, store->records.count))
        return false;
    /* Downwards, since destroying one moves the last into its place. */
    for (uint32_t i = store->records.count; i--;) {
        ent_record *record = store->records.items[i];
        if (ent_record_retain(store, record))
            turn->held.items[turn->held.count++] = ent_integer_cell(record->id);
    }
    return true;
}

bool ent_lease_begin_turn(ent_store *store, ent_database *db, ent_lease_turn *turn, bool sweeps)
{
    ent_lease *lease = &store->lease;
    *turn = (ent_lease_turn){
        .epoch = lease->epoch, .serial = ++lease->serial, .last_save = lease->last_save};
    if (!ent_store_sharing(store))
        return true;
    if (lease->resweep_ms && lease->resweep_ms <= ent_store_sharing(store)->now_ms()) {
        lease->resweep_ms = 0;
        lease->sweep_serial = turn->serial;
    }
    turn->must_rejoin = lease->must_rejoin;
    turn->must_renew = lease->must_renew || lease->must_rejoin ||
                       ms_left(store) <= lease->length_ms - lease->length_ms / RENEWALS_PER_LEASE;
    turn->sweep_serial = sweeps ? sweep_limit(store) : 0;
    return !(turn->must_rejoin || turn->sweep_serial) || list_held(store, &db->heap, turn);
}

ent_status ent_lease_keep(ent_database *db, ent_lease_turn *turn)
{
    const ent_sharing *sharing = db->backend->sharing;
    ent_status status = turn->must_rejoin ? sharing->rejoin(db, turn) : ENT_OK;
    return status || !turn->must_renew ? status : sharing->renew(db, turn);
}

/* The database may lack any save, so each entity in memory is written again. */
static void begin_epoch(ent_store *store)
{
    store->lease.epoch++;
    store->lease.must_rejoin = true;
    store->lease.expires_ms = store->lease.retry_ms = 0;
    store->saved_next_id = 0;
    for (uint32_t i = store->records.count; i--;) {
        ent_record *record = store->records.items[i];
        if (!ent_record_retain(store, record))
            continue;
        record->is_set_aside = true;
        if (ent_record_is_deleted(record)) {
            record->deletes = true;
            ent_record_queue(store, record);
        } else {
            record->may_lack_row = true;
            ent_record_queue_whole(store, record);
        }
    }
}

static void note_renewal(ent_store *store, const ent_lease_turn *turn)
{
    ent_store_hooks *hooks = &store->hooks;
    store->lease.expires_ms = turn->expires_ms;
    store->lease.must_renew = !ENT_RESERVE(&store->heap, &hooks->bases, turn->bases.count);
    if (store->lease.must_renew)
        return;
    for (hooks->bases.count = 0; hooks->bases.count < turn->bases.count; hooks->bases.count++)
        hooks->bases.items[hooks->bases.count] = turn->bases.items[hooks->bases.count];
}

void ent_lease_end_turn(ent_store *store, ent_database *db, ent_lease_turn *turn)
{
    ent_lease *lease = &store->lease;
    lease->is_revoked |= turn->is_revoked;
    if (turn->must_renew && !turn->expires_ms)
        lease->retry_ms = ent_store_sharing(store)->now_ms() +
                          lease->length_ms / (ms_left(store) ? 4 : RETRIES_PER_LEASE);
    if (turn->has_swept && turn->sweep_serial == lease->sweep_serial)
        lease->sweep_serial = 0;
    if (turn->epoch == lease->epoch && turn->is_lost) {
        begin_epoch(store);
    } else if (turn->epoch == lease->epoch) {
        lease->must_rejoin &= !turn->has_rejoined;
        if (turn->expires_ms && turn->expires_ms >= lease->expires_ms)
            note_renewal(store, turn);
    }
    ENT_RELEASE(&db->heap, &turn->held);
    ENT_RELEASE(&db->heap, &turn->bases);
}

/* A game that saves on another thread is not made to wait, until it could not play anyway. */
static bool must_tick_renew(const ent_store *store)
{
    if (!is_shared(store) || store->lease.is_revoked)
        return false;
    uint64_t left = ms_left(store);
    return left <= (store->is_saving ? 0 : store->lease.length_ms / 2) &&
           store->lease.retry_ms <= ent_store_sharing(store)->now_ms();
}

ent_status ent_lease_keep_for_tick(ent_store_hooks *hooks)
{
    ent_store *store = (ent_store *)hooks;
    ent_database *db = &store->reader;
    /* The second time is for a database that the first has found to have gone back. */
    for (int round = 0; round < 2 && must_tick_renew(store); round++) {
        ent_lease_turn turn;
        if (!ent_lease_begin_turn(store, db, &turn, false))
            return ent_store_fail_memory(&db->error);
        turn.is_revoked = ent_lease_keep(db, &turn) == ENT_ERR_STATE;
        ent_lease_end_turn(store, db, &turn);
    }
    if (ent_store_has_lease(store))
        return ENT_OK;
    return store->lease.is_revoked ? ent_lease_check(store) : ENT_ERR_IO;
}
