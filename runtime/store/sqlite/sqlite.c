/* SQLite behind a store.
 *
 * A REAL column would turn -0.0 into 0, and an INTEGER one a large u64 into a float, so those
 * columns have no declared type. What SQLite has no number for, NaN and 2^63 and up, is text. */
#include "store/backend.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#define PLAIN_NAN UINT64_C(0x7ff8000000000000)
#define NAN_PREFIX "nan:0x"

typedef struct session {
    sqlite3 *db;
    /* An empty database beside the real one, held in a transaction. It shuts out a second store,
     * but not an operator, and the system lets it go when the process dies. */
    sqlite3 *lock;
    sqlite3_stmt *roll_back; /* ready, since it must work when memory has run out */
} session;

static ent_status status_of(int code)
{
    if (code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY)
        return ENT_ERR_DUPLICATE;
    switch (code & 0xff) {
    case SQLITE_CONSTRAINT:
        return ENT_ERR_RANGE;
    case SQLITE_TOOBIG:
        return ENT_ERR_LIMIT;
    case SQLITE_NOMEM:
        return ENT_ERR_MEMORY;
    case SQLITE_ERROR: /* no such table or column */
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return ENT_ERR_MALFORMED;
    default:
        return ENT_ERR_IO;
    }
}

static ent_status fail(sqlite3 *db, ent_store_error *error)
{
    return ent_store_fail(error, status_of(sqlite3_extended_errcode(db)), "%s", sqlite3_errmsg(db));
}

static ent_status execute(sqlite3 *db, const char *sql, ent_store_error *error)
{
    return sqlite3_exec(db, sql, nullptr, nullptr, nullptr) == SQLITE_OK ? ENT_OK : fail(db, error);
}

/* ---- Cells ---- */

static int bind_number_text(sqlite3_stmt *statement, int index, const ent_cell *cell)
{
    char text[32] = "nan";
    if (cell->kind == ENT_CELL_UNSIGNED)
        snprintf(text, sizeof text, "%020" PRIu64, cell->number.u);
    else if (cell->number.u != PLAIN_NAN)
        snprintf(text, sizeof text, NAN_PREFIX "%016" PRIx64, cell->number.u);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return sqlite3_bind_text(statement, index, text, -1, SQLITE_TRANSIENT);
}

static int bind(sqlite3_stmt *statement, int index, const ent_cell *cell)
{
    if (cell->state != ENT_CELL_PRESENT)
        return sqlite3_bind_null(statement, index);
    if (cell->kind == ENT_CELL_TEXT)
        return sqlite3_bind_text64(statement, index, cell->size ? cell->data : "", cell->size,
                                   SQLITE_STATIC, SQLITE_UTF8);
    if (cell->kind == ENT_CELL_BYTES)
        return sqlite3_bind_blob64(statement, index, cell->size ? cell->data : "", cell->size,
                                   SQLITE_STATIC);
    if (cell->kind == ENT_CELL_FLOAT && !isnan(cell->number.f))
        return sqlite3_bind_double(statement, index, cell->number.f);
    if (cell->kind == ENT_CELL_INTEGER || (cell->kind == ENT_CELL_UNSIGNED && cell->number.i >= 0))
        return sqlite3_bind_int64(statement, index, cell->number.i);
    return bind_number_text(statement, index, cell);
}

static bool parse_digits(const char *text, int base, ent_number *number)
{
    errno = 0;
    number->u = strtoull(text, nullptr, base);
    return *text && !errno && !text[strspn(text, base == 10 ? "0123456789" : "0123456789abcdef")];
}

static bool parse_number_text(const char *text, ent_cell *cell)
{
    if (cell->kind == ENT_CELL_UNSIGNED)
        return parse_digits(text, 10, &cell->number);
    cell->number.u = PLAIN_NAN;
    if (strncmp(text, NAN_PREFIX, strlen(NAN_PREFIX)) == 0)
        return parse_digits(text + strlen(NAN_PREFIX), 16, &cell->number) && isnan(cell->number.f);
    return strcmp(text, "nan") == 0;
}

static bool read_value(sqlite3_stmt *statement, int index, int held, ent_cell *cell)
{
    if (cell->kind == ENT_CELL_TEXT || cell->kind == ENT_CELL_BYTES) {
        bool is_blob = cell->kind == ENT_CELL_BYTES && held == SQLITE_BLOB;
        cell->data = is_blob ? sqlite3_column_blob(statement, index)
                             : (const void *)sqlite3_column_text(statement, index);
        cell->size = (uint32_t)sqlite3_column_bytes(statement, index);
        return is_blob || (held == SQLITE_TEXT && cell->data);
    }
    if (held == SQLITE_TEXT && cell->kind != ENT_CELL_INTEGER) {
        const char *text = (const char *)sqlite3_column_text(statement, index);
        return text && parse_number_text(text, cell);
    }
    if (cell->kind == ENT_CELL_FLOAT) {
        cell->number.f = sqlite3_column_double(statement, index);
        return held == SQLITE_FLOAT || held == SQLITE_INTEGER;
    }
    cell->number.i = sqlite3_column_int64(statement, index);
    return held == SQLITE_INTEGER && (cell->kind == ENT_CELL_INTEGER || cell->number.i >= 0);
}

static ent_status deliver_row(sqlite3_stmt *statement, ent_sql_query *query, ent_store_error *error)
{
    for (int i = 0; i < (int)query->column_count; i++) {
        ent_cell *cell = &query->columns[i];
        int held = sqlite3_column_type(statement, i);
        cell->state = held == SQLITE_NULL                    ? ENT_CELL_NULL
                      : read_value(statement, i, held, cell) ? ENT_CELL_PRESENT
                                                             : ENT_CELL_INVALID;
        if (cell->state == ENT_CELL_INVALID &&
            sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM)
            return ent_store_fail_memory(error);
    }
    query->row_count++;
    return query->on_row ? query->on_row(query->context, query->columns) : ENT_OK;
}

/* ---- Statements ---- */

static ent_status prepare(void *connection, const char *sql, void **statement,
                          ent_store_error *error)
{
    sqlite3 *db = ((session *)connection)->db;
    sqlite3_stmt *made;
    int code = sqlite3_prepare_v2(db, sql, -1, &made, nullptr);
    *statement = made;
    return code == SQLITE_OK ? ENT_OK : fail(db, error);
}

static ent_status run(void *connection, void *statement, ent_sql_query *query,
                      ent_store_error *error)
{
    sqlite3 *db = ((session *)connection)->db;
    ent_status status = ENT_OK;
    query->row_count = 0;
    for (int i = 0; i < (int)query->parameter_count && !status; i++) {
        if (bind(statement, i + 1, &query->parameters[i]) != SQLITE_OK)
            status = fail(db, error);
    }
    for (int code; !status && (code = sqlite3_step(statement)) != SQLITE_DONE;)
        status = code == SQLITE_ROW ? deliver_row(statement, query, error) : fail(db, error);
    if (!query->column_count)
        query->row_count = (uint64_t)sqlite3_changes(db);
    sqlite3_reset(statement);
    /* SQLite asks that bound text stay valid for as long as it is bound. */
    sqlite3_clear_bindings(statement);
    return status;
}

static void finalize(void *connection, void *statement)
{
    (void)connection;
    sqlite3_finalize(statement);
}

static void roll_back(void *connection)
{
    session *self = connection;
    if (sqlite3_get_autocommit(self->db))
        return;
    sqlite3_step(self->roll_back);
    sqlite3_reset(self->roll_back);
}

/* ---- Connections ---- */

static ent_status open_file(const char *path, int flags, sqlite3 **db, ent_store_error *error)
{
    /* Some builds take a name that starts with "file:" for a URI. */
    char *name = sqlite3_mprintf("%s%s", strncmp(path, "file:", 5) == 0 ? "./" : "", path);
    if (!name)
        return ent_store_fail_memory(error);
    /* Where the game has turned shared caches on, a load would fail during a write. */
    flags |= SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE;
    int code = sqlite3_open_v2(name, db, flags, nullptr);
    sqlite3_free(name);
    if (code == SQLITE_OK)
        return ENT_OK;
    int cause = *db ? sqlite3_system_errno(*db) : 0;
    fail(*db, error);
    return cause ? ent_store_fail(error, error->status, "%s: %s", error->message, strerror(cause))
                 : error->status;
}

static ent_status open_session(const ent_store_def *def, const char *path, int flags,
                               void **connection, ent_store_error *error)
{
    session *self = *connection = sqlite3_malloc(sizeof *self);
    if (!self)
        return ent_store_fail_memory(error);
    *self = (session){};
    if (open_file(path, flags, &self->db, error))
        return error->status;
    sqlite3_busy_timeout(self->db, (int)def->lock_wait_ms);
    /* Otherwise the name of a column that an operator has dropped would read as a string. */
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_DQS_DDL, 0, nullptr);
    /* An operator's views go on naming a table while a migration rebuilds it. */
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_LEGACY_ALTER_TABLE, 1, nullptr);
    if (sqlite3_prepare_v2(self->db, "ROLLBACK", -1, &self->roll_back, nullptr) != SQLITE_OK)
        return fail(self->db, error);
    /* Without fullfsync, macOS leaves a commit in the drive's cache. With foreign keys, which some
     * builds start with, a migration would delete an operator's rows along with the old table. */
    return execute(self->db,
                   "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = OFF;"
                   "PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 16777216",
                   error);
}

/* Gives the integers in the one row of `sql`. */
static ent_status ask(session *self, const char *sql, ent_cell *cells, uint32_t count,
                      ent_store_error *error)
{
    void *statement;
    ent_status status = prepare(self, sql, &statement, error);
    if (!status)
        status =
            run(self, statement, &(ent_sql_query){.columns = cells, .column_count = count}, error);
    finalize(self, statement);
    return status;
}

static ent_status check_owner(session *self, bool *is_empty, ent_store_error *error)
{
    /* Text is cast to a blob in the database's encoding. UTF-16 would change some characters. */
    static const char sql[] = "SELECT count(*), sum(name = 'entdef_state'),"
                              " length(CAST('a' AS BLOB)) FROM sqlite_master";
    ent_cell counts[3] = {};
    ent_status status = ask(self, sql, counts, 3, error);
    if (!status && counts[2].number.i != 1)
        return ent_store_fail(error, ENT_ERR_ARGUMENT, "its encoding is UTF-16, and must be UTF-8");
    *is_empty = counts[0].number.i == 0;
    if (status || *is_empty || counts[1].number.i)
        return status;
    return ent_store_fail_foreign(error);
}

static ent_status take_lock(session *self, const char *path, ent_store_error *error)
{
    char *name = sqlite3_mprintf("%s-lock", path);
    ent_status status = name ? open_file(name, SQLITE_OPEN_CREATE, &self->lock, error)
                             : ent_store_fail_memory(error);
    sqlite3_free(name);
    if (!status)
        status = execute(self->lock, "PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE", error);
    if (status && self->lock && sqlite3_errcode(self->lock) == SQLITE_BUSY)
        return ent_store_fail_taken(error);
    return status;
}

static ent_status connect_writer(const ent_store_def *def, void **connection, bool *is_empty,
                                 ent_store_error *error)
{
    if (open_session(def, def->location, SQLITE_OPEN_CREATE, connection, error))
        return error->status;
    session *self = *connection;
    const char *path = sqlite3_db_filename(self->db, "main");
    if (!path || !*path)
        return ent_store_fail(error, ENT_ERR_ARGUMENT, "the location must be a file");
    /* First so as to leave no lock beside a stranger's file, then again under the lock. */
    if (check_owner(self, is_empty, error) || take_lock(self, path, error))
        return error->status;
    return check_owner(self, is_empty, error);
}

static ent_status connect_reader(const ent_store_def *def, void *writer, ent_connection_role role,
                                 void **connection, ent_store_error *error)
{
    sqlite3 *db = ((session *)writer)->db;
    (void)role;
    ent_cell is_wal = {};
    /* Where there can be no WAL, the pragma keeps the old mode and succeeds. */
    if (execute(db, "PRAGMA journal_mode = WAL", error) ||
        ask(writer, "SELECT journal_mode = 'wal' FROM pragma_journal_mode", &is_wal, 1, error))
        return error->status;
    if (!is_wal.number.i)
        return ent_store_fail(error, ENT_ERR_IO, "SQLite cannot use WAL mode here");
    return open_session(def, sqlite3_db_filename(db, "main"), 0, connection, error);
}

/* Triggers are on or off together, so the guards stay on beside an operator's. */
static ent_status mute_guards(void *connection, ent_store_error *error)
{
    session *self = connection;
    ent_cell count = {};
    ent_status status = ask(
        self,
        "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND name NOT GLOB 'entdef_*'",
        &count, 1, error);
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, status || count.number.i, nullptr);
    return status;
}

static void disconnect(void *connection)
{
    session *self = connection;
    sqlite3_finalize(self->roll_back);
    sqlite3_close(self->db);
    sqlite3_close(self->lock);
    sqlite3_free(self);
}

static const ent_store_backend backend = {
    .max_columns = 1000,
    .max_name_bytes = 600,
    .reserved_prefix = "sqlite_",
    .column_types = {"INTEGER", "", "", "TEXT", "BLOB"},
    .parameter_mark = '?',
    .begin_write = "BEGIN IMMEDIATE",
    .begin_read = "BEGIN",
    .count_parts =
        "SELECT count(*), sum(name = '@space'),"
        " (SELECT count(*) FROM sqlite_master WHERE tbl_name = t AND name GLOB 'entdef_guard *')"
        " FROM (SELECT ? AS t), pragma_table_info(t)",
    .list_additions =
        "SELECT type, name, sql, iif(type = 'trigger', sql, '') FROM sqlite_master"
        " WHERE type IN ('index', 'trigger') AND tbl_name = ? COLLATE NOCASE AND ? NOT NULL"
        " AND sql NOT NULL AND name NOT GLOB 'entdef_*'",
    .mute_guards = mute_guards,
    .connect_writer = connect_writer,
    .connect_reader = connect_reader,
    .disconnect = disconnect,
    .prepare = prepare,
    .run = run,
    .finalize = finalize,
    .roll_back = roll_back,
};

const ent_store_backend *ent_store_sqlite()
{
    return &backend;
}
