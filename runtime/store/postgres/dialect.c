/* PostgreSQL's limits, types and catalog queries, and the table of its back end. */
#include "session.h"

#include <entdef/postgres.h>

#define THE_TABLE "to_regclass(quote_ident(?))"

static const char *const system_columns[] = {"cmax", "cmin", "ctid", "tableoid",
                                             "xmax", "xmin", NULL};

static const char count_columns[] = "SELECT count(*) FROM pg_attribute"
                                    " WHERE attnum > 0 AND NOT attisdropped"
                                    " AND attrelid = " THE_TABLE;

static const char list_indexes[] =
    "SELECT relname::text, pg_get_indexdef(indexrelid)"
    " FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid"
    " WHERE indisvalid AND NOT indisprimary AND NOT indisexclusion AND relname !~ '^entdef_'"
    " AND indrelid = " THE_TABLE;

static const char list_views[] =
    "SELECT DISTINCT relname::text, format('CREATE OR REPLACE VIEW %s %s AS %s', "
    "ev_class::regclass,"
    "  'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(ev_class))"
    " FROM pg_depend JOIN pg_rewrite ON pg_rewrite.oid = objid"
    " JOIN pg_class ON pg_class.oid = ev_class"
    " WHERE relkind = 'v' AND classid = 'pg_rewrite'::regclass"
    " AND refclassid = 'pg_class'::regclass AND refobjid = " THE_TABLE;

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
    .count_columns = count_columns,
    .list_indexes = list_indexes,
    .list_views = list_views,
    .describe = ent_pg_describe,
    .connect_writer = ent_pg_connect_writer,
    .claim = ent_pg_claim,
    .connect_reader = ent_pg_connect_reader,
    .disconnect = ent_pg_disconnect,
    .prepare = ent_pg_prepare,
    .run = ent_pg_run,
    .send = ent_pg_send,
    .await = ent_pg_await,
    .finalize = ent_pg_finalize,
    .roll_back = ent_pg_roll_back,
};

const ent_store_backend *ent_store_postgres(void)
{
    return &backend;
}
