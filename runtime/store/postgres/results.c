/* Waits for the server's answers, never without a deadline, and tells what they mean. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L /* NOLINT */
#endif

#include "session.h"

#include "base/invariant.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <winsock2.h>
#define poll WSAPoll
#else
#include <poll.h>
#include <time.h>
#endif

#define LOCK_TIMED_OUT "55P03"
#define READ_ONLY "25006"

enum {
    OPENING_TIMEOUTS = 20, /* a migration may have to index a large table */
    MOST_SQL_BYTES = 4096
};

/* ---- Waiting ---- */

uint64_t ent_pg_now_ms()
{
#ifdef _WIN32
    return GetTickCount64();
#else
    struct timespec now;
#ifdef CLOCK_BOOTTIME /* it goes on while the machine sleeps */
    clock_gettime(CLOCK_BOOTTIME, &now);
#else
    clock_gettime(CLOCK_MONOTONIC, &now);
#endif
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
#endif
}

static uint64_t patience(const ent_pg_session *self)
{
    return (uint64_t)self->timeout_ms * (self->is_opening ? OPENING_TIMEOUTS : 1);
}

/* It always looks once more, in case it was this process that had been stopped. */
static bool await_socket(ent_pg_session *self, bool has_output)
{
    struct pollfd wanted = {.fd = PQsocket(self->link),
                            .events = has_output ? POLLIN | POLLOUT : POLLIN};
    for (uint64_t deadline = ent_pg_now_ms() + patience(self);;) {
        uint64_t now = ent_pg_now_ms(), left = deadline > now ? deadline - now : 0;
        if (poll(&wanted, 1, left < INT32_MAX ? (int)left : INT32_MAX) > 0)
            return true;
        if ((self->has_timed_out = !left))
            return false;
    }
}

PGresult *ent_pg_next_result(ent_pg_session *self)
{
    while (!self->has_timed_out) {
        int unsent = PQflush(self->link);
        if (!PQisBusy(self->link) || PQstatus(self->link) != CONNECTION_OK)
            return PQgetResult(self->link);
        if (await_socket(self, unsent > 0) && !PQconsumeInput(self->link) && PQisBusy(self->link))
            break;
    }
    return nullptr;
}

PGresult *ent_pg_last_result(ent_pg_session *self, int is_sent)
{
    PGresult *last = nullptr;
    for (PGresult *next; is_sent && (next = ent_pg_next_result(self));) {
        bool has_failed = last && PQresultStatus(last) == PGRES_FATAL_ERROR;
        PQclear(has_failed ? next : last);
        last = has_failed ? last : next;
        is_sent = PQstatus(self->link) == CONNECTION_OK;
    }
    /* A statement that is its own transaction has not succeeded until the server is ready again. */
    if (PQresultStatus(last) == PGRES_FATAL_ERROR ||
        (!self->has_timed_out && PQstatus(self->link) == CONNECTION_OK))
        return last;
    PQclear(last);
    return nullptr;
}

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
    if (self->has_timed_out)
        ent_store_fail(error, ENT_ERR_IO, "the server did not answer in %" PRIu64 " ms",
                       patience(self));
    else
        ent_store_fail(error, ENT_ERR_IO, "%s: %s", what,
                       cause ? cause : PQerrorMessage(self->link));
    join_lines(error->message);
    ent_pg_hang_up(self);
    return ENT_ERR_IO;
}

ent_status ent_pg_fail_link(ent_pg_session *self, const char *what, ent_store_error *error)
{
    return fail_link(self, what, nullptr, error);
}

ent_status ent_pg_check(ent_pg_session *self, const PGresult *result, ent_store_error *error)
{
    if (PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK)
        return ENT_OK;
    const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    /* Anything worse ends the connection. With none, the failure is libpq's own. */
    if (!severity || strcmp(severity, "ERROR") != 0 || PQstatus(self->link) != CONNECTION_OK ||
        self->has_timed_out)
        return fail_link(self, "the connection was lost", cause, error);
    /* Only a new connection looks for the host that is the primary now. */
    if (has_code(result, READ_ONLY))
        return fail_link(self, "the server has turned read-only", cause, error);
    self->was_blocked |= has_code(result, LOCK_TIMED_OUT);
    ent_status status = status_of(result);
    /* Other details quote the row. Where a resource has run out, the hint names its setting. */
    const char *detail = status == ENT_ERR_INCOMPATIBLE
                             ? PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL)
                         : has_code(result, "53") ? PQresultErrorField(result, PG_DIAG_MESSAGE_HINT)
                                                  : nullptr;
    ent_store_fail(error, status, "%s%s%s",
                   has_code(result, LOCK_TIMED_OUT) ? "database is locked" : cause,
                   detail ? ": " : "", detail ? detail : "");
    join_lines(error->message);
    return status;
}

ent_status ent_pg_ask(ent_pg_session *self, uint64_t *numbers, int count, ent_store_error *error,
                      const char *format, ...)
{
    char sql[MOST_SQL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(sql, sizeof sql, format, arguments);
    va_end(arguments);
    ENT_ASSERT(size < MOST_SQL_BYTES);
    PGresult *result =
        ent_pg_last_result(self, size < MOST_SQL_BYTES && PQsendQuery(self->link, sql));
    ent_status status = ent_pg_check(self, result, error);
    for (int i = 0; i < count; i++)
        numbers[i] = PQntuples(result) ? strtoull(PQgetvalue(result, 0, i), nullptr, 10) : 0;
    PQclear(result);
    return status;
}
