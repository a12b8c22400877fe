/* PostgreSQL's limits, types and catalog queries, and the table of its back end. */
#include "session.h"

#include <entdef/postgres.h>

static const unsigned char additions_sql[] = {
#embed "additions.sql" suffix(, 0)
};
static const unsigned char guard_sql[] = {
#embed "guard.sql" suffix(, 0)
};
static const unsigned char tables_sql[] = {
#embed "tables.sql" suffix(, 0)
};

#define THE_TABLE "to_regclass(quote_ident(?))"

static const char *const system_columns[] = {"cmax", "cmin", "ctid", "tableoid",
                                             "xmax", "xmin", nullptr};

static const char count_parts[] =
    "SELECT count(*), count(*) FILTER (WHERE attname = '@space'),"
    " (SELECT count(*) FROM pg_trigger WHERE tgrelid = min(attrelid) AND tgname = 'entdef_guard')"
    " FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped AND attrelid = " THE_TABLE;

static const char list_views[] =
    "SELECT DISTINCT 'view', relname::text,"
    " format('CREATE OR REPLACE VIEW %s %s AS %s', ev_class::regclass,"
    "  'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(ev_class)), ''"
    " FROM pg_depend JOIN pg_rewrite ON pg_rewrite.oid = objid"
    " JOIN pg_class ON pg_class.oid = ev_class"
    " WHERE relkind = 'v' AND classid = 'pg_rewrite'::regclass"
    " AND refclassid = 'pg_class'::regclass AND refobjid = " THE_TABLE;

static ent_status create_tables(ent_database *db)
{
    return ent_pg_ask(db->connection, nullptr, 0, &db->error, "%s", tables_sql);
}

static ent_status guard(ent_database *db, const char *table)
{
    static const char sql[] =
        "%s DROP TRIGGER IF EXISTS entdef_guard ON \"%s\";"
        "CREATE TRIGGER entdef_guard AFTER UPDATE OR DELETE ON \"%s\" FOR EACH ROW"
        " WHEN (current_setting('entdef.store', true) IS DISTINCT FROM 'on')"
        " EXECUTE FUNCTION entdef_guard()";
    return ent_pg_ask(db->connection, nullptr, 0, &db->error, sql, guard_sql, table, table);
}

static ent_status lock_unique_values(ent_database *db)
{
    return ent_database_run_fixed(db, "SELECT pg_advisory_xact_lock(" ENT_PG_UNIQUE_LOCK ")",
                                  nullptr);
}

static const ent_sharing sharing = {
    .now_ms = ent_pg_now_ms,
    .create_tables = create_tables,
    .guard = guard,
    .exclude_others = ent_pg_exclude_others,
    .join = ent_pg_join,
    .read_last_save = ent_pg_read_last_save,
    .fence = ent_pg_fence,
    .lock_unique_values = lock_unique_values,
    .hold_new = ent_pg_hold_new,
    .rejoin = ent_pg_rejoin,
    .renew = ent_pg_renew,
    .hold = ent_pg_hold,
    .look_into_misses = ent_pg_look_into_misses,
    .list_refused = ent_pg_list_refused,
    .release = ent_pg_release,
    .sweep = ent_pg_sweep,
    .leave = ent_pg_leave,
};

static const ent_store_backend backend = {
    .max_columns = ENT_PG_MAX_COLUMNS,
    .max_name_bytes = 63,
    .reserved_prefix = "pg_",
    .reserved_columns = system_columns,
    /* An index in byte order does not depend on the version of the server's C library. */
    .column_types = {"bigint", "numeric(20)", "double precision", "text COLLATE \"C\"", "bytea"},
    .max_btree_key_bytes = 2000,
    .parameter_mark = '$',
    .begin_write = "BEGIN ISOLATION LEVEL READ COMMITTED",
    .begin_read = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    .has_lists = true,
    .count_parts = count_parts,
    .list_additions = (const char *)additions_sql,
    .list_views = list_views,
    .sharing = &sharing,
    .describe = ent_pg_describe,
    .connect_writer = ent_pg_connect_writer,
    .connect_reader = ent_pg_connect_reader,
    .disconnect = ent_pg_disconnect,
    .prepare = ent_pg_prepare,
    .run = ent_pg_run,
    .send = ent_pg_send,
    .await = ent_pg_await,
    .foretell = ent_pg_foretell,
    .finalize = ent_pg_finalize,
    .roll_back = ent_pg_roll_back,
};

const ent_store_backend *ent_store_postgres()
{
    return &backend;
}
