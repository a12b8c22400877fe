/* Which store has which entity. A row of entdef_holds counts for as long as its opening is open. */
#include "session.h"

/* Statements lock holds in the order of their ids, so that two cannot wait for each other. */
#define KEEP_OWN_HOLD                                              \
    " ON CONFLICT (entity_id) DO UPDATE"                           \
    " SET serial = greatest(entdef_holds.serial, excluded.serial)" \
    " WHERE entdef_holds.opening = excluded.opening"

/* ---- Taking them for a load ---- */

typedef struct holding {
    ent_database *db;
    ent_hold_hook *tell;
    void *context;
    ENT_ARRAY(uint16_t) overdue;
} holding;

/* The cells are the id, and whether it is now held. */
static ent_status note_attempt(void *context, const ent_cell *cells)
{
    const holding *self = context;
    self->tell(self->context, cells[0].number.u, cells[1].number.u ? ENT_OK : ENT_ERR_STALE, 0);
    return ENT_OK;
}

ent_status ent_pg_hold(ent_database *db, const ent_lease_turn *turn, const ent_hold_query *wanted)
{
    static const char sql[] =
        "WITH found AS (SELECT DISTINCT entity_id FROM \"%s\" WHERE entity_id = ANY($5) ORDER BY "
        "1),"
        " held AS (INSERT INTO entdef_holds SELECT entity_id, $1, $4 FROM found"
        "  WHERE NOT EXISTS (" ENT_PG_UNACCOUNTED ") AND " ENT_PG_IS_CURRENT "%s"
        "  RETURNING entity_id)"
        " SELECT entity_id, (%s (TABLE held))::int FROM found";
    holding self = {db, wanted->tell, .context = wanted->context};
    ent_cell parameters[] = {ENT_PG_TURN_CELLS((ent_pg_session *)db->connection, turn),
                             wanted->ids};
    ent_cell columns[2] = {};
    ent_statement_key key = ent_database_key(db, ENT_STATEMENT_HOLD, wanted->table);
    db->key_words[key.count++] = wanted->expects_free;
    void *statement = ent_database_cached(db, key);
    if (!statement)
        ENT_SQL(db, sql, wanted->table, wanted->expects_free ? "" : KEEP_OWN_HOLD,
                wanted->expects_free ? "EXISTS" : "entity_id IN");
    return ent_database_run_cached(
        db, statement, key,
        &(ent_sql_query){parameters, 5, columns, 2, note_attempt, .context = &self});
}

/* The cells are the id, the process in its way, whether that is known to hold it, and whether its
 * lease may be revoked. */
static ent_status note_obstacle(void *context, const ent_cell *cells)
{
    holding *self = context;
    uint16_t process = (uint16_t)cells[1].number.u;
    if (cells[3].state != ENT_CELL_PRESENT || !cells[3].number.u) {
        self->tell(self->context, cells[0].number.u,
                   cells[2].number.u ? ENT_ERR_ELSEWHERE : ENT_ERR_IO, process);
        return ENT_OK;
    }
    for (uint32_t i = 0; i < self->overdue.count; i++) {
        if (self->overdue.items[i] == process)
            return ENT_OK;
    }
    if (!ENT_RESERVE_MORE(&self->db->heap, &self->overdue, 1))
        return ent_store_fail_memory(&self->db->error);
    self->overdue.items[self->overdue.count++] = process;
    return ENT_OK;
}

ent_status ent_pg_look_into_misses(ent_database *db, ent_lease_turn *turn, ent_cell ids,
                                   ent_hold_hook *tell, void *context)
{
    static const char list_obstacles[] =
        "WITH obstacles AS ("
        "  SELECT entity_id, process, 1 AS holds"
        "  FROM entdef_holds JOIN entdef_bases USING (opening)"
        "  WHERE entity_id = ANY($2) AND is_open AND opening <> $1"
        "  UNION ALL SELECT unnest($2), process, 0 FROM (" ENT_PG_UNACCOUNTED ") AS lost)"
        " SELECT entity_id, process, holds, (expires < now()"
        "  AND (SELECT since FROM entdef_leases WHERE opening = $1) + lease < now())::int"
        " FROM obstacles JOIN entdef_bases USING (process)"
        " LEFT JOIN entdef_leases USING (process) ORDER BY holds";
    static const char drop_dead[] =
        "DELETE FROM entdef_holds WHERE entity_id = ANY($1) AND " ENT_PG_IS_DEAD_HOLD;
    holding self = {db, tell, .context = context};
    ent_pg_session *session = db->connection;
    ent_cell parameters[] = {ent_integer_cell(session->opening), ids}, columns[4] = {};
    ent_sql_query query = {parameters, 2, columns, 4, note_obstacle, .context = &self};
    ent_status status = ent_pg_renew(db, turn);
    if (!status && !(status = ent_pg_notice_losses(session, &db->error)))
        status = ent_database_run_fixed(db, list_obstacles, &query);
    for (uint32_t i = 0; i < self.overdue.count && !status; i++)
        status = ent_pg_revoke(session, self.overdue.items[i], &db->error);
    ENT_RELEASE(&db->heap, &self.overdue);
    query = (ent_sql_query){&ids, .parameter_count = 1};
    return status ? status : ent_database_run_fixed(db, drop_dead, &query);
}

ent_status ent_pg_list_refused(ent_database *db, const ent_lease_turn *turn, ent_sql_query *query)
{
    static const char sql[] =
        "SELECT DISTINCT entity_id FROM entdef_refused AS r WHERE NOT EXISTS ("
        "  SELECT FROM entdef_holds JOIN entdef_bases USING (opening)"
        "  JOIN entdef_leases USING (process, opening) WHERE entity_id = r.entity_id AND is_open"
        "  AND CASE WHEN opening = $1 THEN serial < $2 ELSE expires > now() END)";
    ent_cell parameters[] = {ent_integer_cell(((ent_pg_session *)db->connection)->opening),
                             ent_integer_cell(turn->serial)};
    ent_sql_query own = *query;
    own.parameters = parameters;
    own.parameter_count = 2;
    return ent_database_run_fixed(db, sql, &own);
}

/* ---- For a save ---- */

static ent_status run_for_ids(ent_database *db, const char *sql, uint64_t serial, ent_cell ids,
                              uint64_t *changed)
{
    ent_cell parameters[] = {ent_integer_cell(((ent_pg_session *)db->connection)->opening),
                             ent_integer_cell(serial), ids};
    ent_sql_query query = {parameters, .parameter_count = 3};
    ent_status status = ent_database_run_fixed(db, sql, &query);
    if (changed)
        *changed = query.row_count;
    return status;
}

ent_status ent_pg_take_holds(ent_database *db, const ent_lease_turn *turn, ent_cell ids,
                             uint64_t *missed)
{
    uint64_t count;
    ent_status status = run_for_ids(
        db, "INSERT INTO entdef_holds SELECT unnest($3), $1, $2 ORDER BY 1" KEEP_OWN_HOLD,
        turn->serial, ids, &count);
    *missed = status ? 0 : ids.size - count;
    return status;
}

/* Another store can hold such an id only briefly, having found a row that was being deleted. */
ent_status ent_pg_hold_new(ent_database *db, const ent_lease_turn *turn, ent_cell ids)
{
    uint64_t missed;
    ent_status status = ent_pg_take_holds(db, turn, ids, &missed);
    if (missed &&
        !(status = ent_database_execute(db, "DELETE FROM entdef_holds WHERE " ENT_PG_IS_DEAD_HOLD)))
        status = ent_pg_take_holds(db, turn, ids, &missed);
    return missed ? ent_store_fail(&db->error, ENT_ERR_IO,
                                   "another store holds the id of a new entity")
                  : status;
}

ent_status ent_pg_release(ent_database *db, const ent_lease_turn *turn, ent_cell ids)
{
    return run_for_ids(
        db, "DELETE FROM entdef_holds WHERE opening = $1 AND serial <= $2 AND entity_id = ANY($3)",
        turn->serial, ids, nullptr);
}

ent_status ent_pg_sweep(ent_database *db, const ent_lease_turn *turn)
{
    static const char sql[] = "DELETE FROM entdef_holds WHERE opening = $1 AND serial <= $2"
                              " AND entity_id NOT IN (SELECT unnest($3))";
    return run_for_ids(db, sql, turn->sweep_serial,
                       ent_list_cell(turn->held.items, turn->held.count), nullptr);
}
