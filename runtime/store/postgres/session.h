/* The inside of the PostgreSQL back end. A session outlives its connection: it makes another when
 * that is lost, but never within a transaction. */
#ifndef ENT_STORE_POSTGRES_SESSION_H
#define ENT_STORE_POSTGRES_SESSION_H

#include "store/sharing.h"

#include <libpq-fe.h>

enum {
    /* A row must fit a page of 8 kB, where a column can take 24 bytes and its padding. */
    ENT_PG_MAX_COLUMNS = 250,
    ENT_PG_MAX_PARAMETERS = ENT_PG_MAX_COLUMNS + 1, /* with the space */
    /* The answers to this many fit a socket's buffer, so the server need not wait to send them.
     * A trigger's notices may not, but they are read while it waits to write. */
    ENT_PG_MAX_SENT = 512,
    ENT_PG_MAX_SENT_BYTES = 4 << 20 /* libpq copies whatever the socket does not take at once */
};

/* Advisory locks have the schema for their first key. The second is one of these; or, for the lock
 * that each session has, four times its process plus its role. */
#define ENT_PG_SCHEMA "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
#define ENT_PG_OPENING_LOCK ENT_PG_SCHEMA "::int, 1000000"
#define ENT_PG_UNIQUE_LOCK ENT_PG_SCHEMA "::int, 1000001"
#define ENT_PG_REJOINING_LOCK ENT_PG_SCHEMA "::int, 1000002"
/* The `pid` and `process` of each session that any store has in this schema, and its `objid`. */
#define ENT_PG_SESSIONS                                                                \
    "(SELECT pid, objid, objid::bigint / 4 AS process FROM pg_locks"                   \
    " WHERE locktype = 'advisory' AND granted AND objsubid = 2 AND objid < 1000000"    \
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())" \
    " AND classid = " ENT_PG_SCHEMA ") AS sessions"
/* For the rest of a transaction that waits for a session to be ended. */
#define ENT_PG_BE_PATIENT "SELECT set_config('lock_timeout', '5s', true);"

/* A statement's parameters, as libpq takes them. */
typedef struct ent_pg_parameters {
    int count;
    Oid types[ENT_PG_MAX_PARAMETERS];
    const char *values[ENT_PG_MAX_PARAMETERS];
    int sizes[ENT_PG_MAX_PARAMETERS], formats[ENT_PG_MAX_PARAMETERS];
    ent_buffer bytes; /* of the numbers and lists */
    uint64_t total_bytes;
} ent_pg_parameters;

typedef struct ent_pg_session {
    ent_heap heap;
    PGconn *link;                  /* NULL while there is no connection */
    const char *location, *schema; /* these follow the struct; the second may be empty */
    size_t size_bytes;
    uint32_t lock_wait_ms, timeout_ms, lease_ms;
    uint16_t process;
    uint8_t role;           /* ent_connection_role */
    bool is_opening;        /* it has the lock for that, and allows for a migration's long steps */
    bool is_in_transaction; /* stays set when the connection is lost, until it is rolled back */
    bool has_timed_out, was_blocked, is_revoked;
    uint64_t opening; /* tells this store from the process's others; zero until it has joined */
    uint64_t version; /* of the schema that it joined with */

    uint64_t generation; /* counts the times that the server has lost the prepared statements */
    uint64_t statement_count;
    bool has_unused_statements;
    uint32_t sent_count;     /* statements in the pipeline */
    uint32_t foretold_count; /* or those that are yet to be run */
    uint64_t sent_bytes;     /* of their parameters */
    bool must_change_row[ENT_PG_MAX_SENT];
    ent_pg_parameters parameters;
} ent_pg_session;

/* ---- location.c ---- */

/* A location that passes has its password where libpq will not repeat it. */
ent_status ent_pg_check_location(const char *location, ent_store_error *error);
void ent_pg_describe(const char *location, char *text, size_t size);
/* Prints nothing of the server's. The result may be a failed connection, or NULL when out of
 * memory. */
PGconn *ent_pg_dial(const char *location);

/* ---- results.c ---- */

uint64_t ent_pg_now_ms();
/* As PQgetResult, and the last of those up to its NULL, with `is_sent` as a PQsend function gave
 * it. Both give NULL if the server stays silent, and then the connection is of no more use. */
PGresult *ent_pg_next_result(ent_pg_session *self);
PGresult *ent_pg_last_result(ent_pg_session *self, int is_sent);
/* The status of a result, which may be NULL. Hangs up if the connection is of no more use. */
ent_status ent_pg_check(ent_pg_session *self, const PGresult *result, ent_store_error *error);
/* Says what libpq has to say of the connection, and hangs up. */
ent_status ent_pg_fail_link(ent_pg_session *self, const char *what, ent_store_error *error);
/* Runs statements that have no parameters, in one transaction, on the present connection. It gives
 * the numbers in the first row of the last; they are zero if it has none. */
ent_status ent_pg_ask(ent_pg_session *self, uint64_t *numbers, int count, ent_store_error *error,
                      const char *format, ...) ENT_PRINTF(5, 6);

/* ---- session.c ---- */

ent_status ent_pg_connect_writer(const ent_store_def *def, void **connection, bool *is_empty,
                                 ent_store_error *error);
ent_status ent_pg_connect_reader(const ent_store_def *def, void *writer, ent_connection_role role,
                                 void **connection, ent_store_error *error);
void ent_pg_disconnect(void *connection);

/* Connects, unless there is a connection. */
ent_status ent_pg_reach(ent_pg_session *self, ent_store_error *error);
void ent_pg_hang_up(ent_pg_session *self);

/* ---- leases.c ---- */

/* ENT_ERR_STATE, for good, if the lease has been revoked. */
ent_status ent_pg_check_standing(ent_pg_session *self, ent_store_error *error);
/* Starts the time of each base whose lease the database has lost. */
ent_status ent_pg_notice_losses(ent_pg_session *self, ent_store_error *error);
/* For when the store's lease was not found to be current: tells the turn if it is lost, and fails.
 */
ent_status ent_pg_fail_lease(ent_database *db, ent_lease_turn *turn);
ent_status ent_pg_exclude_others(ent_database *db);
ent_status ent_pg_join(ent_database *db, ent_lease_turn *turn);
ent_status ent_pg_read_last_save(ent_database *db, uint64_t *serial);
ent_status ent_pg_fence(ent_database *db, ent_lease_turn *turn);
ent_status ent_pg_rejoin(ent_database *db, ent_lease_turn *turn);
ent_status ent_pg_renew(ent_database *db, ent_lease_turn *turn);
ent_status ent_pg_revoke(ent_pg_session *self, uint16_t process, ent_store_error *error);
void ent_pg_leave(ent_database *db);

/* SQL that is true while the store's lease is current. Its parameters are the first three of these,
 * and the fourth is the turn's serial. */
#define ENT_PG_IS_CURRENT                                                          \
    "EXISTS (SELECT FROM entdef_bases JOIN entdef_leases USING (process, opening)" \
    " WHERE opening = $1 AND is_open AND last_save >= $2 AND epoch = $3)"
#define ENT_PG_TURN_CELLS(self, turn)                                       \
    ent_integer_cell((self)->opening), ent_integer_cell((turn)->last_save), \
        ent_integer_cell((turn)->epoch), ent_integer_cell((turn)->serial)
/* The open bases whose holds the database has lost, and which have yet to take them again. */
#define ENT_PG_UNACCOUNTED                                                              \
    "SELECT process FROM entdef_bases LEFT JOIN entdef_leases USING (process, opening)" \
    " WHERE is_open AND epoch IS NULL"
#define ENT_PG_IS_DEAD_HOLD "opening NOT IN (SELECT opening FROM entdef_bases WHERE is_open)"

/* ---- holds.c ---- */

ent_status ent_pg_hold(ent_database *db, const ent_lease_turn *turn, const ent_hold_query *wanted);
ent_status ent_pg_look_into_misses(ent_database *db, ent_lease_turn *turn, ent_cell ids,
                                   ent_hold_hook *tell, void *context);
ent_status ent_pg_list_refused(ent_database *db, const ent_lease_turn *turn, ent_sql_query *query);
ent_status ent_pg_hold_new(ent_database *db, const ent_lease_turn *turn, ent_cell ids);
/* Takes the holds on those ids, and counts those that another store has. */
ent_status ent_pg_take_holds(ent_database *db, const ent_lease_turn *turn, ent_cell ids,
                             uint64_t *missed);
ent_status ent_pg_release(ent_database *db, const ent_lease_turn *turn, ent_cell ids);
ent_status ent_pg_sweep(ent_database *db, const ent_lease_turn *turn);

/* ---- formats.c ---- */

/* The parameters point into the query's cells. */
ent_status ent_pg_bind(ent_pg_session *self, const ent_sql_query *query, ent_store_error *error);
/* `result` is in binary. */
void ent_pg_read_cell(const PGresult *result, int row, int column, ent_cell *cell);

/* ---- statements.c ---- */

ent_status ent_pg_prepare(void *connection, const char *sql, void **statement,
                          ent_store_error *error);
ent_status ent_pg_run(void *connection, void *statement, ent_sql_query *query,
                      ent_store_error *error);
ent_status ent_pg_send(void *connection, void *statement, const ent_sql_query *query,
                       ent_store_error *error);
ent_status ent_pg_foretell(void *connection, void *statement, const ent_sql_query *query,
                           ent_store_error *error);
ent_status ent_pg_await(void *connection, ent_store_error *error);
void ent_pg_finalize(void *connection, void *statement);
void ent_pg_roll_back(void *connection);

#endif
