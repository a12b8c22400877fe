/* Runs statements, singly or in a pipeline. The server prepares one when it comes a second time. */
#include "session.h"

#include "base/heap.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BINARY_RESULTS = 1
};

typedef struct command {
    uint64_t generation; /* the session's, while the server has it prepared */
    bool has_run;
    char name[24];
    char sql[];
} command;

static size_t size_for(const char *sql)
{
    return sizeof(command) + strlen(sql) + 1;
}

ent_status ent_pg_prepare(void *connection, const char *sql, void **statement,
                          ent_store_error *error)
{
    ent_pg_session *self = connection;
    command *made = *statement = ent_object_alloc(&self->heap.allocator, size_for(sql));
    if (!made)
        return ent_store_fail_memory(error);
    snprintf(made->name, sizeof made->name, "s%" PRIu64, ++self->statement_count);
    memcpy(made->sql, sql, strlen(sql) + 1);
    return ENT_OK;
}

/* The server is told later, since a failed transaction would not listen. */
void ent_pg_finalize(void *connection, void *statement)
{
    ent_pg_session *self = connection;
    command *old = statement;
    self->has_unused_statements |= old->generation == self->generation;
    ent_object_free(self->heap.allocator, old, size_for(old->sql));
}

/* Its parameters have been bound, which gives their types. */
static ent_status prepare_on_server(ent_pg_session *self, command *what, ent_store_error *error)
{
    if (self->foretold_count) {
        what->generation = self->generation;
        bool is_sent = PQsendPrepare(self->link, what->name, what->sql, self->parameters.count,
                                     self->parameters.types);
        return is_sent ? ENT_OK : ent_pg_check(self, nullptr, error);
    }
    ent_status status = ent_pg_await(self, error);
    if (!status && self->has_unused_statements) {
        status = ent_pg_ask(self, nullptr, 0, error, "DEALLOCATE ALL");
        self->has_unused_statements = status != ENT_OK;
        self->generation += !status;
    }
    if (status)
        return status;
    PGresult *result =
        ent_pg_last_result(self, PQsendPrepare(self->link, what->name, what->sql,
                                               self->parameters.count, self->parameters.types));
    if (!(status = ent_pg_check(self, result, error)))
        what->generation = self->generation;
    PQclear(result);
    return status;
}

static ent_status get_ready(ent_pg_session *self, command *what, const ent_sql_query *query,
                            ent_store_error *error)
{
    ent_status status = ent_pg_reach(self, error);
    if (status || (status = ent_pg_bind(self, query, error)))
        return status;
    bool is_due = what->has_run && query->parameter_count && what->generation != self->generation;
    what->has_run = true;
    return is_due ? prepare_on_server(self, what, error) : ENT_OK;
}

static int start(ent_pg_session *self, const command *what)
{
    const ent_pg_parameters *bound = &self->parameters;
    if (what->generation == self->generation)
        return PQsendQueryPrepared(self->link, what->name, bound->count, bound->values,
                                   bound->sizes, bound->formats, BINARY_RESULTS);
    return PQsendQueryParams(self->link, what->sql, bound->count, bound->types, bound->values,
                             bound->sizes, bound->formats, BINARY_RESULTS);
}

static uint64_t count_changed(PGresult *result)
{
    return strtoull(PQcmdTuples(result), nullptr, 10);
}

/* ---- Ahead of their runs ---- */

/* Each is a transaction of its own, so it keeps no lock while this end is slow to read. Without a
 * connection nothing is foretold, and the runs connect and go one at a time. */
ent_status ent_pg_foretell(void *connection, void *statement, const ent_sql_query *query,
                           ent_store_error *error)
{
    ent_pg_session *self = connection;
    if (!self->link)
        return ENT_OK;
    ent_status status = get_ready(self, statement, query, error);
    if (!status &&
        !(PQenterPipelineMode(self->link) && start(self, statement) && PQpipelineSync(self->link)))
        status = ent_pg_check(self, nullptr, error);
    self->foretold_count += !status;
    return self->link || self->has_timed_out ? status : ENT_OK;
}

/* The first failure or the last result up to the next sync, which is the commit; or NULL. */
static PGresult *take_foretold(ent_pg_session *self)
{
    PGresult *kept = nullptr;
    for (bool was_null = false;;) {
        PGresult *next = ent_pg_next_result(self);
        if (PQresultStatus(next) == PGRES_PIPELINE_SYNC) {
            PQclear(next);
            if (!--self->foretold_count)
                PQexitPipelineMode(self->link);
            return kept;
        }
        if (!next && was_null) {
            PQclear(kept);
            return nullptr;
        }
        was_null = !next;
        bool replaces = next && (!kept || PQresultStatus(kept) != PGRES_FATAL_ERROR);
        PQclear(replaces ? kept : next);
        kept = replaces ? next : kept;
    }
}

/* After a failure it is not known which statements the server has prepared. */
static void discard_foretold(ent_pg_session *self)
{
    ent_store_error ignored;
    while (self->foretold_count) {
        PGresult *result = take_foretold(self);
        ent_pg_check(self, result, &ignored);
        PQclear(result);
    }
    if (self->link && ent_pg_ask(self, nullptr, 0, &ignored, "DEALLOCATE ALL"))
        ent_pg_hang_up(self);
    self->generation++;
}

/* ---- One at a time ---- */

/* The caller clears `*result`, whatever the status. */
static ent_status exchange(ent_pg_session *self, command *what, const ent_sql_query *query,
                           PGresult **result, ent_store_error *error)
{
    if (self->foretold_count) {
        ent_status status = ent_pg_check(self, *result = take_foretold(self), error);
        if (status)
            discard_foretold(self);
        return status;
    }
    ent_status status = get_ready(self, what, query, error);
    *result = nullptr;
    if (status)
        return status;
    *result = ent_pg_last_result(self, start(self, what));
    status = ent_pg_check(self, *result, error);
    if (self->link)
        self->is_in_transaction = PQtransactionStatus(self->link) != PQTRANS_IDLE;
    return status;
}

static ent_status deliver_rows(PGresult *result, ent_sql_query *query)
{
    ent_status status = ENT_OK;
    query->row_count = query->column_count ? 0 : count_changed(result);
    for (int row = 0; row < PQntuples(result) && !status; row++) {
        for (int i = 0; i < (int)query->column_count; i++)
            ent_pg_read_cell(result, row, i, &query->columns[i]);
        query->row_count++;
        status = query->on_row ? query->on_row(query->context, query->columns) : ENT_OK;
    }
    return status;
}

/* It would still answer searches, with rows that another server has gone on to change. */
static bool has_turned_read_only(const ent_pg_session *self)
{
    const char *setting = PQparameterStatus(self->link, "default_transaction_read_only");
    return setting && strcmp(setting, "on") == 0;
}

ent_status ent_pg_run(void *connection, void *statement, ent_sql_query *query,
                      ent_store_error *error)
{
    ent_pg_session *self = connection;
    PGresult *result;
    /* An idle connection may have died long ago. What a store does outside a transaction can be
     * repeated. One that is still opening must not: what it has seen holds only under the lock. */
    bool may_repeat = self->link && !self->is_in_transaction && !self->is_opening;
    ent_status status = exchange(self, statement, query, &result, error);
    if (!status && may_repeat && has_turned_read_only(self))
        status = ent_pg_fail_link(self, "the server has turned read-only", error);
    if (status && !self->link && may_repeat && !self->has_timed_out) {
        PQclear(result);
        self->is_in_transaction = false;
        status = exchange(self, statement, query, &result, error);
    }
    query->row_count = 0;
    if (!status)
        status = deliver_rows(result, query);
    PQclear(result);
    return status;
}

void ent_pg_roll_back(void *connection)
{
    ent_pg_session *self = connection;
    ent_store_error ignored;
    if (self->foretold_count)
        discard_foretold(self);
    ent_pg_await(self, &ignored);
    if (self->link && self->is_in_transaction && ent_pg_ask(self, nullptr, 0, &ignored, "ROLLBACK"))
        ent_pg_hang_up(self);
    self->is_in_transaction = false;
}

/* ---- In a pipeline ---- */

ent_status ent_pg_send(void *connection, void *statement, const ent_sql_query *query,
                       ent_store_error *error)
{
    ent_pg_session *self = connection;
    ent_status status = get_ready(self, statement, query, error);
    if (status)
        return status;
    if (!PQenterPipelineMode(self->link) || !start(self, statement))
        return ent_pg_check(self, nullptr, error);
    self->sent_bytes = (self->sent_count ? self->sent_bytes : 0) + self->parameters.total_bytes;
    self->must_change_row[self->sent_count++] = query->must_change_row;
    bool is_full = self->sent_count == ENT_PG_MAX_SENT || self->sent_bytes >= ENT_PG_MAX_SENT_BYTES;
    return is_full ? ent_pg_await(self, error) : ENT_OK;
}

/* Reads the next statement's answer. `status` is the first failure so far, which is kept unless the
 * connection fails. */
static ent_status take_answer(ent_pg_session *self, bool must_change_row, ent_status status,
                              ent_store_error *error)
{
    PGresult *result = ent_pg_next_result(self);
    bool is_skipped = status && PQresultStatus(result) == PGRES_PIPELINE_ABORTED;
    ent_status own = is_skipped ? ENT_OK : ent_pg_check(self, result, error);
    if (!status && !own && must_change_row && !count_changed(result))
        own = ent_store_fail_no_row(error);
    PQclear(result);
    if (self->link)
        PQclear(ent_pg_next_result(self)); /* the NULL after each answer */
    return own ? own : status;
}

ent_status ent_pg_await(void *connection, ent_store_error *error)
{
    ent_pg_session *self = connection;
    if (!self->sent_count)
        return ENT_OK;
    ent_status status = PQpipelineSync(self->link) ? ENT_OK : ent_pg_check(self, nullptr, error);
    for (uint32_t i = 0; i < self->sent_count; i++)
        status = take_answer(self, self->must_change_row[i], status, error);
    self->sent_count = 0;
    if (!self->link)
        return status;
    PGresult *end = ent_pg_next_result(self);
    if (PQresultStatus(end) != PGRES_PIPELINE_SYNC || !PQexitPipelineMode(self->link))
        status = ent_pg_check(self, nullptr, error);
    PQclear(end);
    return status;
}
