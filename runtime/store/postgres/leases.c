/* Which stores have the database open, and for how long.
 *
 * entdef_bases has the last opening of each process, and its last save. entdef_leases has the
 * times, and is unlogged, like the holds: writing it waits for no disk, and a crash or a failover
 * empties it. Whoever changes both tables locks the lease first. */
#include "session.h"

#include <inttypes.h>

/* A database that has gone back may have an earlier opening of the process, or none. */
ent_status ent_pg_check_standing(ent_pg_session *self, ent_store_error *error)
{
    static const char sql[] =
        "SELECT (SELECT max(version) FROM entdef_schemas), count(*)"
        " FROM entdef_bases, (VALUES (%d, %" PRIu64 ")) AS own (own_process, own_opening)"
        " WHERE CASE process WHEN own_process"
        "  THEN opening > own_opening OR opening = own_opening AND NOT is_open"
        "  ELSE is_open AND 0 IN (process, own_process) END";
    uint64_t facts[2]; /* the schema's version, and how many rows speak against this store */
    ent_status status = ent_pg_ask(self, facts, 2, error, sql, self->process, self->opening);
    self->is_revoked |= !status && (facts[0] != self->version || facts[1]);
    return self->is_revoked ? ent_store_fail_revoked(error) : status;
}

ent_status ent_pg_fail_lease(ent_database *db, ent_lease_turn *turn)
{
    ent_status status = ent_pg_check_standing(db->connection, &db->error);
    turn->is_lost = !status;
    if (status)
        return status;
    return ent_store_fail(&db->error, ENT_ERR_IO,
                          "the database has crashed or gone back, so the next save writes every "
                          "entity that is loaded");
}

ent_status ent_pg_notice_losses(ent_pg_session *self, ent_store_error *error)
{
    static const char sql[] =
        "INSERT INTO entdef_leases"
        " SELECT process, opening, NULL, now() + lease, now() FROM entdef_bases"
        " WHERE is_open AND process NOT IN (SELECT process FROM entdef_leases)"
        " ON CONFLICT DO NOTHING";
    return ent_pg_ask(self, nullptr, 0, error, sql);
}

typedef struct base_list {
    ent_database *db;
    ent_lease_turn *turn;
} base_list;

static ent_status note_base(void *context, const ent_cell *process)
{
    const base_list *list = context;
    if (!ENT_RESERVE_MORE(&list->db->heap, &list->turn->bases, 1))
        return ent_store_fail_memory(&list->db->error);
    list->turn->bases.items[list->turn->bases.count++] = (uint16_t)process->number.u;
    return ENT_OK;
}

/* A lease that had run out may have done so because the database was away, and so may the others'.
 * `since` has this store leave them alone until it has been in touch for as long as they last. */
static ent_status extend(ent_database *db, ent_lease_turn *turn)
{
    static const char sql[] =
        "WITH renewed AS (UPDATE entdef_leases AS l SET expires = clock_timestamp() + lease,"
        "  since = CASE WHEN expires < now() THEN now() ELSE since END FROM entdef_bases AS b"
        "  WHERE l.opening = $1 AND b.opening = $1 AND epoch = $3 AND " ENT_PG_IS_CURRENT
        "  RETURNING 1)"
        " SELECT process FROM entdef_leases"
        " WHERE (opening = $1 OR expires > now()) AND EXISTS (TABLE renewed) ORDER BY 1";
    ent_pg_session *self = db->connection;
    ent_cell parameters[] = {ENT_PG_TURN_CELLS(self, turn)}, process = {};
    ent_sql_query query = {parameters, 3,         &process,
                           1,          note_base, .context = &(base_list){db, turn}};
    uint64_t expires_ms = ent_pg_now_ms() + self->lease_ms;
    turn->expires_ms = turn->bases.count = 0;
    ent_status status = ent_database_run_fixed(db, sql, &query);
    if (status || !query.row_count)
        return status ? status : ent_pg_fail_lease(db, turn);
    turn->expires_ms = expires_ms;
    return ENT_OK;
}

/* ---- Opening ---- */

/* A store of this process, or one that had the database alone, has lost its session, or this one
 * would not have the locks. */
ent_status ent_pg_exclude_others(ent_database *db)
{
    static const char sql[] =
        "WITH gone AS (DELETE FROM entdef_leases WHERE process IN (0, %d) OR expires < now()"
        "  AND process NOT IN (SELECT process FROM " ENT_PG_SESSIONS ") RETURNING opening)"
        " UPDATE entdef_bases SET is_open = false WHERE opening IN (TABLE gone);"
        "SELECT process, (process IN (SELECT process FROM " ENT_PG_SESSIONS "))::int,"
        " ceil(extract(epoch FROM expires - now()))"
        " FROM entdef_bases LEFT JOIN entdef_leases USING (process)"
        " WHERE is_open AND process NOT IN (0, %d) ORDER BY 2 DESC, 3 DESC";
    ent_pg_session *self = db->connection;
    uint64_t other[3]; /* its process, whether it is connected, and its lease's seconds */
    ent_status status = ent_pg_ask(self, other, 3, &db->error, sql, self->process, self->process);
    const char *need = self->process ? "a migration" : "a world with no process number";
    if (status || !other[0])
        return status;
    if (other[1])
        return ent_store_fail(&db->error, ENT_ERR_STATE,
                              "process %" PRIu64 " has this database open, and %s needs it alone",
                              other[0], need);
    return ent_store_fail(&db->error, ENT_ERR_STATE,
                          "process %" PRIu64 " has not closed this database, and %s needs it alone;"
                          " its lease ends in %" PRIu64 " s",
                          other[0], need, other[2]);
}

/* `since` is SQL. The holds of the process's former openings go. */
static ent_status enrol(ent_pg_session *self, const ent_lease_turn *turn, const char *since,
                        ent_store_error *error)
{
    static const char sql[] =
        "DELETE FROM entdef_leases WHERE process = %d;"
        "WITH base AS (INSERT INTO entdef_bases AS b (process, opening, is_open, lease, last_save)"
        "  VALUES (%d, %" PRIu64 ", true, interval '%" PRIu32 " ms', %" PRIu64 ")"
        "  ON CONFLICT (process) DO UPDATE SET opening = excluded.opening, is_open = true,"
        "  lease = excluded.lease, last_save = CASE WHEN b.opening = excluded.opening"
        "  THEN greatest(b.last_save, excluded.last_save) ELSE excluded.last_save END RETURNING *)"
        " INSERT INTO entdef_leases"
        " SELECT process, opening, %" PRIu64 ", clock_timestamp() + lease, %s FROM base"
        " ON CONFLICT (process) DO UPDATE SET opening = excluded.opening,"
        "  epoch = excluded.epoch, expires = excluded.expires, since = excluded.since;"
        "DELETE FROM entdef_holds WHERE " ENT_PG_IS_DEAD_HOLD;
    return ent_pg_ask(self, nullptr, 0, error, sql, self->process, self->process, self->opening,
                      self->lease_ms, turn->last_save, turn->epoch, since);
}

/* An opening's number is the time, so that a database which has gone back gives none twice. */
ent_status ent_pg_join(ent_database *db, ent_lease_turn *turn)
{
    static const char sql[] =
        "DELETE FROM entdef_leases WHERE process = 0;"
        "UPDATE entdef_bases SET is_open = false WHERE process = 0;"
        "SELECT greatest(max(opening) + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint),"
        " (SELECT max(version) FROM entdef_schemas) FROM entdef_bases";
    ent_pg_session *self = db->connection;
    uint64_t joined[2];
    ent_status status = self->process ? ENT_OK : ent_pg_exclude_others(db);
    if (status || (status = ent_pg_ask(self, joined, 2, &db->error, sql)))
        return status;
    self->opening = joined[0];
    self->version = joined[1];
    status = enrol(self, turn, "pg_postmaster_start_time()", &db->error);
    return status ? status : extend(db, turn);
}

void ent_pg_leave(ent_database *db)
{
    static const char sql[] = "DELETE FROM entdef_leases WHERE opening = %" PRIu64 ";"
                              "UPDATE entdef_bases SET is_open = false WHERE opening = %" PRIu64 ";"
                              "DELETE FROM entdef_holds WHERE opening = %" PRIu64;
    ent_pg_session *self = db->connection;
    ent_store_error ignored;
    if (self->link)
        ent_pg_ask(self, nullptr, 0, &ignored, sql, self->opening, self->opening, self->opening);
}

/* ---- Staying ---- */

/* A store that was paused in a transaction keeps its locks, until its connection is ended. */
ent_status ent_pg_renew(ent_database *db, ent_lease_turn *turn)
{
    static const char end_stalled_sessions[] =
        "SELECT pg_terminate_backend(pid) FROM " ENT_PG_SESSIONS
        " JOIN pg_stat_activity USING (pid) JOIN entdef_bases USING (process)"
        " WHERE xact_start IS NOT NULL AND wait_event_type = 'Client'"
        " AND greatest(query_start, state_change) + lease < now()";
    ent_pg_session *self = db->connection;
    ent_status status = extend(db, turn);
    bool was_blocked = self->was_blocked;
    self->was_blocked = false;
    return status || !was_blocked ? status
                                  : ent_database_run_fixed(db, end_stalled_sessions, nullptr);
}

/* It waits for a commit that a lost connection has left under way. */
ent_status ent_pg_read_last_save(ent_database *db, uint64_t *serial)
{
    ent_pg_session *self = db->connection;
    return ent_pg_ask(self, serial, 1, &db->error,
                      "SELECT last_save FROM entdef_bases WHERE opening = %" PRIu64 " FOR UPDATE",
                      self->opening);
}

/* It locks the base's row, so a revocation comes wholly before the save or after it. */
ent_status ent_pg_fence(ent_database *db, ent_lease_turn *turn)
{
    static const char sql[] = "UPDATE entdef_bases SET last_save = $4"
                              " WHERE opening = $1 AND is_open AND " ENT_PG_IS_CURRENT;
    ent_cell parameters[] = {ENT_PG_TURN_CELLS((ent_pg_session *)db->connection, turn)};
    ent_sql_query query = {parameters, .parameter_count = 4};
    ent_status status = ent_database_run_fixed(db, sql, &query);
    return status || query.row_count ? status : ent_pg_fail_lease(db, turn);
}

ent_status ent_pg_revoke(ent_pg_session *self, uint16_t process, ent_store_error *error)
{
    static const char sql[] =
        "%s SELECT pg_terminate_backend(pid) FROM " ENT_PG_SESSIONS
        " JOIN entdef_leases USING (process) WHERE process = %d AND expires < now();"
        "WITH gone AS (DELETE FROM entdef_leases WHERE process = %d AND expires < now()"
        "  RETURNING opening)"
        " UPDATE entdef_bases SET is_open = false WHERE opening IN (TABLE gone)";
    return ent_pg_ask(self, nullptr, 0, error, sql, ENT_PG_BE_PATIENT, process, process);
}

/* ---- Coming back ---- */

/* A save and a load may both try. If a former lease of the store is there, the rows have gone back
 * and the holds have not, or have gone back with them, as after a restore. Dropping them all has
 * every other store begin an epoch too. */
static ent_status restore_lease(ent_database *db, const ent_lease_turn *turn, uint64_t *missed)
{
    static const char sql[] =
        "SELECT pg_advisory_xact_lock(" ENT_PG_REJOINING_LOCK ");"
        "SELECT (epoch IS NOT NULL)::int, (opening = %" PRIu64 " AND epoch >= %" PRIu64 ")::int"
        " FROM entdef_leases WHERE process = %d FOR UPDATE";
    static const char drop_all[] = "DELETE FROM entdef_leases; DELETE FROM entdef_holds";
    ent_pg_session *self = db->connection;
    ent_store_error *error = &db->error;
    uint64_t last[2]; /* whether it has a lease, and whether that is of this epoch already */
    ent_status status =
        ent_pg_ask(self, last, 2, error, sql, self->opening, turn->epoch, self->process);
    if (status || (status = ent_pg_check_standing(self, error)) || last[1] ||
        (last[0] && (status = ent_pg_ask(self, nullptr, 0, error, drop_all))) ||
        (status = enrol(self, turn, "now()", error)))
        return status;
    return ent_pg_take_holds(db, turn, ent_list_cell(turn->held.items, turn->held.count), missed);
}

ent_status ent_pg_rejoin(ent_database *db, ent_lease_turn *turn)
{
    ent_pg_session *self = db->connection;
    uint64_t missed = 0;
    ent_status status = ent_database_run_fixed(db, db->backend->begin_write, nullptr);
    if (!status && !(status = restore_lease(db, turn, &missed)) && !missed)
        turn->has_rejoined = !(status = ent_database_run_fixed(db, "COMMIT", nullptr));
    ent_database_roll_back(db);
    if (!missed)
        return status;
    ent_pg_leave(db);
    self->is_revoked = true;
    return ent_store_fail_revoked(&db->error);
}
