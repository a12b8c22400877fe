/* Makes connections, tells what their failures mean, and keeps other stores out.
 *
 * The writer holds an advisory lock, which the server lets go with the connection. Taking it again
 * waits for the lost connection's last transaction to end. Meanwhile another store may have come
 * and gone, so each counts its opening in entdef_openings, and stops if the count is no longer its
 * own.
 */
#include "session.h"

#include "base/heap.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define THE_SCHEMA "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
/* "entd" in ASCII, and the schema. Every version must take the same lock. */
#define THE_LOCK "1701737572, " THE_SCHEMA "::int"
#define LOCK_TIMED_OUT "55P03"

/* ---- Failures ---- */

static bool has_code(const PGresult *result, const char *prefix)
{
    const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return code && strncmp(code, prefix, strlen(prefix)) == 0;
}

static ent_status status_of(const PGresult *result)
{
    static const struct {
        const char *prefix;
        ent_status status;
    } meanings[] = {
        {"23505", ENT_ERR_DUPLICATE},    /* a unique index */
        {"23P01", ENT_ERR_DUPLICATE},    /* an exclusion constraint */
        {"22", ENT_ERR_RANGE},           /* bad data */
        {"23", ENT_ERR_RANGE},           /* any other constraint */
        {"P0", ENT_ERR_RANGE},           /* raised by a trigger */
        {"54", ENT_ERR_LIMIT},           /* too large */
        {"2BP01", ENT_ERR_INCOMPATIBLE}, /* something depends on the table */
        {"42501", ENT_ERR_IO},           /* no privilege */
        {"42", ENT_ERR_MALFORMED},       /* no such table or column, or one of another type */
        {"XX001", ENT_ERR_MALFORMED},    /* corrupt data */
        {"XX002", ENT_ERR_MALFORMED},    /* a corrupt index */
    };
    for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++) {
        if (has_code(result, meanings[i].prefix))
            return meanings[i].status;
    }
    return ENT_ERR_IO;
}

/* libpq's messages run over several indented lines. */
static void join_lines(char *text)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        if (!isspace((unsigned char)*at))
            *out++ = *at;
        else if (at[1] && !isspace((unsigned char)at[1]))
            *out++ = ' ';
    }
    *out = 0;
}

static ent_status fail_link(ent_pg_session *self, const char *what, const char *cause,
                            ent_store_error *error)
{
    ent_store_fail(error, ENT_ERR_IO, "%s: %s", what, cause ? cause : PQerrorMessage(self->link));
    join_lines(error->message);
    ent_pg_hang_up(self);
    return ENT_ERR_IO;
}

ent_status ent_pg_check(ent_pg_session *self, const PGresult *result, ent_store_error *error)
{
    if (PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK)
        return ENT_OK;
    const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    /* Anything worse ends the connection. With none, the failure is libpq's own. */
    if (!severity || strcmp(severity, "ERROR") != 0 || PQstatus(self->link) != CONNECTION_OK)
        return fail_link(self, "the connection was lost", cause, error);
    ent_status status = status_of(result);
    /* Other details quote the row. Where a resource has run out, the hint names its setting. */
    const char *detail = status == ENT_ERR_INCOMPATIBLE
                             ? PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL)
                         : has_code(result, "53") ? PQresultErrorField(result, PG_DIAG_MESSAGE_HINT)
                                                  : NULL;
    ent_store_fail(error, status, "%s%s%s",
                   has_code(result, LOCK_TIMED_OUT) ? "database is locked" : cause,
                   detail ? ": " : "", detail ? detail : "");
    join_lines(error->message);
    return status;
}

/* Gives the numbers in the first row of the last statement; they are zero if it has none. */
static ent_status ask(ent_pg_session *self, const char *sql, uint64_t *numbers, int count,
                      ent_store_error *error)
{
    PGresult *result = PQexec(self->link, sql);
    ent_status status = ent_pg_check(self, result, error);
    for (int i = 0; i < count; i++)
        numbers[i] = PQntuples(result) ? strtoull(PQgetvalue(result, 0, i), NULL, 10) : 0;
    PQclear(result);
    return status;
}

ent_status ent_pg_execute(ent_pg_session *self, const char *sql, ent_store_error *error)
{
    return ask(self, sql, NULL, 0, error);
}

/* ---- Connecting ---- */

/* With the keepalives, the server lets the lock go when this machine has died; it must not when the
 * store is only idle. A migration would lose the rows that a security policy hid from it. */
static ent_status configure(ent_pg_session *self, ent_store_error *error)
{
    char sql[640];
    uint64_t has_schema;
    const char *encoding = PQparameterStatus(self->link, "server_encoding");
    if (encoding && strcmp(encoding, "UTF8") != 0)
        return ent_store_fail(error, ENT_ERR_ARGUMENT, "its encoding is %s, and must be UTF8",
                              encoding);
    snprintf(sql, sizeof sql,
             "SET lock_timeout = %" PRIu32 "; SET tcp_keepalives_idle = 10;"
             "SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4;"
             "SET tcp_user_timeout = 30000; SET row_security = off;"
             "SELECT set_config(name, '0', false) FROM pg_settings"
             " WHERE name = 'idle_session_timeout';"
             "SELECT set_config('synchronous_commit', 'on', false)"
             " WHERE current_setting('synchronous_commit') = 'off';"
             "SELECT count(current_schema())",
             self->lock_wait_ms);
    ent_status status = ask(self, sql, &has_schema, 1, error);
    if (status || has_schema)
        return status;
    return ent_store_fail(error, ENT_ERR_ARGUMENT, "no schema in its search_path exists");
}

/* It waits, as a server takes a moment to notice that the last holder has died. */
static ent_status take_lock(ent_pg_session *self, ent_store_error *error)
{
    PGresult *result = PQexec(self->link, "SELECT pg_advisory_lock(" THE_LOCK ")");
    ent_status status = ent_pg_check(self, result, error);
    bool is_held = has_code(result, LOCK_TIMED_OUT);
    PQclear(result);
    if (!is_held)
        return status;
    if (!self->opening)
        return ent_store_fail_taken(error);
    return ent_store_fail(error, ENT_ERR_IO,
                          "the connection was lost, and the database is still held by it or by "
                          "another store");
}

static ent_status check_opening(ent_pg_session *self, ent_store_error *error)
{
    uint64_t count;
    ent_status status = ask(self, "SELECT count FROM entdef_openings", &count, 1, error);
    if (status || count == self->opening)
        return status;
    return ent_store_fail(error, ENT_ERR_STATE,
                          "another store opened this database while the connection was lost");
}

ent_status ent_pg_reach(ent_pg_session *self, ent_store_error *error)
{
    if (self->link)
        return ENT_OK;
    if (self->is_in_transaction)
        return ent_store_fail(error, ENT_ERR_IO, "the connection was lost");
    if (!(self->link = ent_pg_dial(self->location)))
        return ent_store_fail_memory(error);
    if (PQstatus(self->link) != CONNECTION_OK)
        return fail_link(self, "cannot connect", NULL, error);
    ent_status status = configure(self, error);
    /* First so as not to stand in the new owner's way, then again under the lock. */
    if (!status && self->opening)
        status = check_opening(self, error);
    if (!status && self->is_writer && !(status = take_lock(self, error)) && self->opening)
        status = check_opening(self, error);
    if (status)
        ent_pg_hang_up(self);
    return status;
}

void ent_pg_hang_up(ent_pg_session *self)
{
    PQfinish(self->link);
    self->link = NULL;
    self->sent_count = 0;
    self->has_unused_statements = false;
    self->generation++;
}

static size_t size_for(const char *location)
{
    return sizeof(ent_pg_session) + strlen(location) + 1;
}

static ent_status open_session(const ent_store_def *def, const ent_pg_session *writer,
                               void **connection, ent_store_error *error)
{
    ent_pg_session *self = *connection = ent_object_alloc(&def->allocator, size_for(def->location));
    if (!self)
        return ent_store_fail_memory(error);
    self->allocator = def->allocator;
    self->lock_wait_ms = def->lock_wait_ms;
    self->is_writer = !writer;
    self->opening = writer ? writer->opening : 0;
    self->generation = 1;
    memcpy(self->location, def->location, strlen(def->location) + 1);
    return ent_pg_reach(self, error);
}

ent_status ent_pg_connect_writer(const ent_store_def *def, void **connection, bool *is_empty,
                                 ent_store_error *error)
{
    static const char count_tables[] =
        "SELECT count(*), count(*) FILTER (WHERE relname = 'entdef_state') FROM pg_class"
        " WHERE relkind IN ('r', 'p') AND relnamespace = " THE_SCHEMA
        " AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass"
        "  AND objid = pg_class.oid AND deptype = 'e')"; /* an extension's do not count */
    uint64_t counts[2];
    ent_status status = ent_pg_check_location(def->location, error);
    if (status || (status = open_session(def, NULL, connection, error)) ||
        (status = ask(*connection, count_tables, counts, 2, error)))
        return status;
    *is_empty = ((ent_pg_session *)*connection)->is_empty = counts[0] == 0;
    return *is_empty || counts[1] ? ENT_OK : ent_store_fail_foreign(error);
}

ent_status ent_pg_claim(void *connection, ent_store_error *error)
{
    static const char create[] = "CREATE TABLE entdef_openings (count bigint NOT NULL);"
                                 "INSERT INTO entdef_openings VALUES (0)";
    ent_pg_session *self = connection;
    ent_status status = self->is_empty ? ent_pg_execute(self, create, error) : ENT_OK;
    if (!status)
        status = ask(self, "UPDATE entdef_openings SET count = count + 1 RETURNING count",
                     &self->opening, 1, error);
    return status || self->opening ? status : ent_store_fail_damaged(error, "entdef_openings");
}

ent_status ent_pg_connect_reader(const ent_store_def *def, void *writer, void **connection,
                                 ent_store_error *error)
{
    return open_session(def, writer, connection, error);
}

void ent_pg_disconnect(void *connection)
{
    ent_pg_session *self = connection;
    /* PQfinish does not wait for the server, and the next store may come at once. */
    if (self->link && self->is_writer)
        PQclear(PQexec(self->link, "SELECT pg_advisory_unlock_all()"));
    PQfinish(self->link);
    ent_object_free(self->allocator, self, size_for(self->location));
}
