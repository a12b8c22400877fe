/* Makes connections, and keeps out the stores that this one cannot share with.
 *
 * Each session holds an advisory lock for its process and role, which the server lets go with the
 * connection. So no two stores have one process number, and a session can be found and ended: by
 * its successor, since a connection that was given up may still hold locks, or by another store. */
#include "session.h"

#include "world/world.h"

#include <inttypes.h>

/* "entd" in ASCII, and the schema. Every version must take this lock: for itself alone if its world
 * has no process number, and otherwise shared. */
#define THE_LOCK "1701737572, " ENT_PG_SCHEMA "::int"

static ent_status choose_schema(ent_pg_session *self, ent_store_error *error)
{
    PGresult *result = ent_pg_last_result(
        self,
        PQsendQueryParams(self->link, "SELECT set_config('search_path', quote_ident($1), false)", 1,
                          nullptr, &self->schema, nullptr, nullptr, 0));
    ent_status status = ent_pg_check(self, result, error);
    PQclear(result);
    return status;
}

/* With the keepalives, the server lets the locks go when this machine has died; it must not when
 * the store is only idle. A migration would lose the rows that a security policy hid from it. A
 * plan is kept as long as the connection, so one made for a small table must not scan it. */
static const char settings[] =
    "SET lock_timeout = %" PRIu32 "; SET tcp_keepalives_idle = 10;"
    "SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4;"
    "SET tcp_user_timeout = 30000; SET row_security = off; SET entdef.store = on;"
    "SET enable_seqscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;"
    "SET default_transaction_isolation = 'read committed';"
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout';"
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off';"
    "SELECT count(current_schema()), count(*) FILTER (WHERE source IN ('client', 'session'))"
    " FROM pg_settings WHERE name = 'search_path'";

static ent_status configure(ent_pg_session *self, ent_store_error *error)
{
    uint64_t facts[2]; /* whether it has a schema, and whether the path is this client's */
    const char *encoding = PQparameterStatus(self->link, "server_encoding");
    if (encoding && strcmp(encoding, "UTF8") != 0)
        return ent_store_fail(error, ENT_ERR_ARGUMENT, "its encoding is %s, and must be UTF8",
                              encoding);
    ent_status status = *self->schema ? choose_schema(self, error) : ENT_OK;
    if (status || (status = ent_pg_ask(self, facts, 2, error, settings, self->lock_wait_ms)))
        return status;
    if (!facts[1] && strstr(PQoptions(self->link), "search_path"))
        return ent_store_fail(error, ENT_ERR_ARGUMENT,
                              "a pooler has dropped the search_path in its options; "
                              "name the schema in postgres_schema instead");
    if (!facts[0] && *self->schema)
        return ent_store_fail(error, ENT_ERR_ARGUMENT, "the schema \"%s\" does not exist",
                              self->schema);
    return facts[0]
               ? ENT_OK
               : ent_store_fail(error, ENT_ERR_ARGUMENT, "no schema in its search_path exists");
}

static int lock_of(const ent_pg_session *self)
{
    return self->process * 4 + self->role;
}

/* `first` is SQL to run before that, in the same transaction. */
static ent_status take_locks(ent_pg_session *self, const char *first, ent_store_error *error)
{
    const char *the_lock = self->role != ENT_WRITER ? ""
                           : self->process          ? ", pg_advisory_lock_shared(" THE_LOCK ")"
                                                    : ", pg_advisory_lock(" THE_LOCK ")";
    return ent_pg_ask(self, nullptr, 0, error,
                      "%s SELECT pg_advisory_lock(" ENT_PG_SCHEMA "::int, %d)%s", first,
                      lock_of(self), the_lock);
}

/* It waits, as a server takes a moment to notice that the last holder has died. */
static ent_status lock_at_opening(ent_pg_session *self, ent_store_error *error)
{
    ent_status status =
        ent_pg_ask(self, nullptr, 0, error, "SELECT pg_advisory_lock(" ENT_PG_OPENING_LOCK ")");
    if (self->was_blocked)
        return ent_store_fail(error, ENT_ERR_STATE,
                              "another store is opening this database, and may be migrating it");
    if (status || !(status = take_locks(self, "", error)) || !self->was_blocked)
        return status;
    ent_store_fail_taken(error);
    return ent_store_fail(error, ENT_ERR_STATE,
                          "%s; to share it, each world needs a process number of its own",
                          error->message);
}

/* The standing is checked first so as not to end a new owner's session, and then under the lock. */
static ent_status lock_again(ent_pg_session *self, ent_store_error *error)
{
    static const char end_former[] =
        "SELECT pg_terminate_backend(pid) FROM " ENT_PG_SESSIONS " WHERE objid = %d";
    ent_status status = ent_pg_check_standing(self, error);
    if (status || (status = ent_pg_ask(self, nullptr, 0, error, end_former, lock_of(self))) ||
        (status = take_locks(self, ENT_PG_BE_PATIENT, error)))
        return status;
    return ent_pg_check_standing(self, error);
}

ent_status ent_pg_reach(ent_pg_session *self, ent_store_error *error)
{
    if (self->link)
        return ENT_OK;
    if (self->is_revoked)
        return ent_store_fail_revoked(error);
    if (self->is_in_transaction)
        return ent_store_fail(error, ENT_ERR_IO, "the connection was lost");
    self->has_timed_out = false;
    if (!(self->link = ent_pg_dial(self->location)))
        return ent_store_fail_memory(error);
    if (PQstatus(self->link) != CONNECTION_OK || PQsetnonblocking(self->link, true))
        return ent_pg_fail_link(self, "cannot connect", error);
    ent_status status = configure(self, error);
    if (!status)
        status = self->opening ? lock_again(self, error) : lock_at_opening(self, error);
    if (status)
        ent_pg_hang_up(self);
    return status;
}

void ent_pg_hang_up(ent_pg_session *self)
{
    PQfinish(self->link);
    self->link = nullptr;
    self->sent_count = self->foretold_count = 0;
    self->has_unused_statements = false;
    self->generation++;
}

/* NULL when out of memory. */
static ent_pg_session *create(const ent_store_def *def, ent_connection_role role)
{
    const char *schema = def->postgres_schema ? def->postgres_schema : "";
    size_t location_size = strlen(def->location) + 1, schema_size = strlen(schema) + 1;
    size_t size = sizeof(ent_pg_session) + location_size + schema_size;
    ent_pg_session *self = ent_object_alloc(&def->allocator, size);
    if (!self)
        return nullptr;
    ent_heap_init(&self->heap, &def->allocator);
    self->location = memcpy(self + 1, def->location, location_size);
    self->schema = memcpy((char *)(self + 1) + location_size, schema, schema_size);
    self->size_bytes = size;
    self->lock_wait_ms = def->lock_wait_ms;
    self->timeout_ms = def->timeout_ms;
    self->lease_ms = def->lease_ms;
    self->process = def->world->def.process;
    self->role = (uint8_t)role;
    self->generation = 1;
    return self;
}

ent_status ent_pg_connect_writer(const ent_store_def *def, void **connection, bool *is_empty,
                                 ent_store_error *error)
{
    static const char count_tables[] =
        "SELECT count(*), count(*) FILTER (WHERE relname = 'entdef_state'),"
        " count(*) FILTER (WHERE relname = 'entdef_leases') FROM pg_class"
        " WHERE relkind IN ('r', 'p') AND relnamespace = " ENT_PG_SCHEMA
        " AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass"
        "  AND objid = pg_class.oid AND deptype = 'e')"; /* an extension's do not count */
    uint64_t counts[3];
    if (ent_pg_check_location(def->location, error))
        return error->status;
    ent_pg_session *self = *connection = create(def, ENT_WRITER);
    if (!self)
        return ent_store_fail_memory(error);
    if (ent_pg_reach(self, error) || ent_pg_ask(self, counts, 3, error, count_tables))
        return error->status;
    *is_empty = counts[0] == 0;
    self->is_opening = true;
    if (!*is_empty && !counts[1])
        return ent_store_fail_foreign(error);
    /* It is left to the check of the format to say what is wrong with a later one's tables. */
    ent_status status = counts[2] ? ent_pg_notice_losses(self, error) : ENT_OK;
    return status == ENT_ERR_MALFORMED ? ENT_OK : status;
}

ent_status ent_pg_connect_reader(const ent_store_def *def, void *writer, ent_connection_role role,
                                 void **connection, ent_store_error *error)
{
    ent_pg_session *first = writer, *self = *connection = create(def, role);
    if (!self)
        return ent_store_fail_memory(error);
    self->opening = first->opening;
    self->version = first->version;
    if (role == ENT_LOADER)
        return ENT_OK;
    first->is_opening = false;
    ent_status status =
        ent_pg_ask(first, nullptr, 0, error, "SELECT pg_advisory_unlock(" ENT_PG_OPENING_LOCK ")");
    return status ? status : ent_pg_reach(self, error);
}

void ent_pg_disconnect(void *connection)
{
    ent_pg_session *self = connection;
    ent_store_error ignored;
    /* PQfinish does not wait for the server, and the next store may come at once. */
    self->is_opening = false;
    if (self->link && self->role == ENT_WRITER)
        ent_pg_ask(self, nullptr, 0, &ignored, "SELECT pg_advisory_unlock_all()");
    PQfinish(self->link);
    ENT_RELEASE(&self->heap, &self->parameters.bytes);
    ent_heap_fini(&self->heap);
    ent_object_free(self->heap.allocator, self, self->size_bytes);
}
