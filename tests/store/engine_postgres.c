/* PostgreSQL under the storage tests: a schema of its own, in the server that with_postgres.py has
 * started. See engine.h. */
#include "engine.h"

#include "engine_text.h"

#include <check.h>
#include <entdef/postgres.h>
#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const bool engine_is_postgres = true;

const ent_store_backend *engine_backend()
{
    return ent_store_postgres();
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    if (!value || !*value)
        ck_abort_msg("run this through with_postgres.py");
    return value;
}

static const char *schema_of(const char *location)
{
    return strrchr(location, '=') + 1;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

static PGconn *open_link(const char *location)
{
    PGconn *link = PQconnectdb(location);
    if (PQstatus(link) != CONNECTION_OK)
        ck_abort_msg("%s", PQerrorMessage(link));
    PQsetNoticeProcessor(link, ignore_notice, nullptr);
    return link;
}

static char *run(PGconn *link, const char *sql)
{
    char *text = calloc(1, 1);
    if (!PQsendQuery(link, sql))
        ck_abort_msg("%s", PQerrorMessage(link));
    for (PGresult *result; (result = PQgetResult(link)); PQclear(result)) {
        if (*PQresultErrorMessage(result))
            ck_abort_msg("%.300s: %s", sql, PQresultErrorMessage(result));
        for (int row = 0; row < PQntuples(result); row++) {
            for (int i = 0; i < PQnfields(result); i++)
                text_add_cell(&text, i,
                              PQgetisnull(result, row, i) ? nullptr : PQgetvalue(result, row, i));
        }
    }
    return text;
}

/* Connecting is slow, so the operator stays connected for as long as the server is up. */
static PGconn *operator_link;

char *engine_sql(const char *location, const char *sql)
{
    if (!operator_link)
        operator_link = open_link(setting("ENTDEF_TEST_POSTGRES"));
    char *whole = text_format("SET search_path = %s; %s", schema_of(location), sql);
    char *text = run(operator_link, whole);
    free(whole);
    return text;
}

/* Frees `sql`. */
static void execute(const char *location, char *sql)
{
    free(engine_sql(location, sql));
    free(sql);
}

char *engine_create()
{
    static int count;
    char *location = text_format("%s options=-csearch_path=test_%ld_%d",
                                 setting("ENTDEF_TEST_POSTGRES"), (long)getpid(), count++);
    execute(location, text_format("CREATE SCHEMA %s", schema_of(location)));
    return location;
}

void engine_destroy(char *location)
{
    execute(location, text_format("DROP SCHEMA %s CASCADE", schema_of(location)));
    free(location);
}

void engine_copy(const char *from, const char *to)
{
    static const char sql[] =
        "DROP SCHEMA %s CASCADE; CREATE SCHEMA %s; DO $$ DECLARE t record; BEGIN"
        " FOR t IN SELECT schemaname s, tablename n FROM pg_tables WHERE schemaname = '%s' LOOP"
        "  EXECUTE format('CREATE TABLE %%2$I (LIKE %%1$I.%%2$I INCLUDING ALL);"
        "                  INSERT INTO %%2$I TABLE %%1$I.%%2$I', t.s, t.n);"
        " END LOOP; END $$";
    execute(to, text_format(sql, schema_of(to), schema_of(to), schema_of(from)));
}

/* The dump is of the schema "fixture", which then takes the place of the empty one. */
void engine_load_fixture(const char *location, const char *folder)
{
    size_t size;
    char *path = text_format("%s/postgres.sql", folder), *dump = text_of_file(path, &size);
    execute(location,
            text_format("%s; DROP SCHEMA %s; ALTER SCHEMA fixture RENAME TO %s; RESET ALL", dump,
                        schema_of(location), schema_of(location)));
    free(dump);
    free(path);
}

char *engine_fingerprint(const char *location)
{
    return engine_sql(location, "SELECT oid, relname, CASE relkind WHEN 'r' THEN"
                                " md5(table_to_xml(oid, true, false, '')::text) END FROM pg_class"
                                " WHERE relnamespace = current_schema()::regnamespace ORDER BY 1");
}

void *engine_lock(const char *location)
{
    PGconn *link = open_link(location);
    free(run(link, "BEGIN; LOCK entdef_ids IN EXCLUSIVE MODE"));
    return link;
}

void engine_unlock(void *lock)
{
    if (lock)
        free(run(lock, "ROLLBACK"));
    PQfinish(lock);
}

/* Filling a server's disk would take a mount, so a trigger gives the server's error for it. */
void engine_set_disk_full(const char *location, bool is_full)
{
    static const char fill[] =
        "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';"
        "CREATE TRIGGER fill AFTER INSERT OR UPDATE ON \"Account\" FOR EACH ROW"
        " WHEN (length(new::text) > 1 << 20) EXECUTE FUNCTION fill()";
    free(engine_sql(location, is_full ? fill : "DROP FUNCTION fill CASCADE"));
}

long engine_order(const char *order)
{
    char answer[32] = "";
    int channel = (int)strtol(setting("ENTDEF_TEST_ORDERS"), nullptr, 10);
    PQfinish(operator_link);
    operator_link = nullptr;
    ck_assert(write(channel, order, strlen(order)) > 0);
    ck_assert(read(channel, answer, sizeof answer - 1) > 0);
    return strtol(answer, nullptr, 10);
}
