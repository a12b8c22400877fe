/* The inside of the PostgreSQL back end. A session outlives its connection: it makes another when
 * that is lost, but never within a transaction. */
#ifndef ENT_STORE_POSTGRES_SESSION_H
#define ENT_STORE_POSTGRES_SESSION_H

#include "store/backend.h"

#include <libpq-fe.h>

enum {
    /* A row must fit a page of 8 kB, where a column can take 24 bytes and its padding. */
    ENT_PG_MAX_COLUMNS = 250,
    /* The answers to this many fit a socket's buffer, so the server need not wait to send them.
     * A trigger's notices may not, but libpq reads while it waits to write. */
    ENT_PG_MAX_SENT = 512,
    ENT_PG_NUMBER_BYTES = 24
};

/* A statement's parameters, as libpq takes them. */
typedef struct ent_pg_parameters {
    int count;
    Oid types[ENT_PG_MAX_COLUMNS];
    const char *values[ENT_PG_MAX_COLUMNS];
    int sizes[ENT_PG_MAX_COLUMNS], formats[ENT_PG_MAX_COLUMNS];
    char numbers[ENT_PG_MAX_COLUMNS][ENT_PG_NUMBER_BYTES];
} ent_pg_parameters;

typedef struct ent_pg_session {
    ent_allocator allocator;
    PGconn *link; /* NULL while there is no connection */
    uint32_t lock_wait_ms;
    bool is_writer, is_empty;
    bool is_in_transaction; /* stays set when the connection is lost, until it is rolled back */
    uint64_t opening;       /* the count in entdef_openings that this store made; zero until then */

    uint64_t generation; /* counts the times that the server has lost the prepared statements */
    uint64_t statement_count;
    bool has_unused_statements;
    uint32_t sent_count; /* statements in the pipeline */
    bool must_change_row[ENT_PG_MAX_SENT];
    ent_pg_parameters parameters;
    char location[];
} ent_pg_session;

/* ---- location.c ---- */

/* A location that passes has its password where libpq will not repeat it. */
ent_status ent_pg_check_location(const char *location, ent_store_error *error);
void ent_pg_describe(const char *location, char *text, size_t size);
/* Prints nothing of the server's. The result may be a failed connection, or NULL when out of
 * memory. */
PGconn *ent_pg_dial(const char *location);

/* ---- session.c ---- */

ent_status ent_pg_connect_writer(const ent_store_def *def, void **connection, bool *is_empty,
                                 ent_store_error *error);
ent_status ent_pg_claim(void *connection, ent_store_error *error);
ent_status ent_pg_connect_reader(const ent_store_def *def, void *writer, void **connection,
                                 ent_store_error *error);
void ent_pg_disconnect(void *connection);

/* Connects, unless there is a connection. */
ent_status ent_pg_reach(ent_pg_session *self, ent_store_error *error);
void ent_pg_hang_up(ent_pg_session *self);
/* The status of a result, which may be NULL. Hangs up if the connection is of no more use. */
ent_status ent_pg_check(ent_pg_session *self, const PGresult *result, ent_store_error *error);
/* Runs SQL that has no parameters, and ignores its rows. */
ent_status ent_pg_execute(ent_pg_session *self, const char *sql, ent_store_error *error);

/* ---- formats.c ---- */

/* The parameters point into the query's cells. */
ent_status ent_pg_bind(ent_pg_parameters *parameters, const ent_sql_query *query,
                       ent_store_error *error);
/* `result` is in binary. */
void ent_pg_read_cell(const PGresult *result, int row, int column, ent_cell *cell);

/* ---- statements.c ---- */

ent_status ent_pg_prepare(void *connection, const char *sql, void **statement,
                          ent_store_error *error);
ent_status ent_pg_run(void *connection, void *statement, ent_sql_query *query,
                      ent_store_error *error);
ent_status ent_pg_send(void *connection, void *statement, const ent_sql_query *query,
                       ent_store_error *error);
ent_status ent_pg_await(void *connection, ent_store_error *error);
void ent_pg_finalize(void *connection, void *statement);
void ent_pg_roll_back(void *connection);

#endif
