/* See server.h. */
#include "server.h"

#include <time.h>

ent_entity *add_seated(vault *db, int seat, int gold)
{
    ent_entity *account = vault_add(db, "Account");
    set_number(account, "seat", seat);
    set_number(account, "gold", gold);
    return account;
}

ent_status open_with(vault *db, const char *settings)
{
    char *plain = db->location;
    db->location = arena_format(&db->memory, "%s %s", plain, settings);
    ent_status status = vault_try_open(db, ACCOUNTS);
    db->location = plain;
    return status;
}

void assert_save_fails(vault *db, ent_status status, const char *words)
{
    ck_assert_status(vault_save(db), status);
    ck_assert_mentions(ent_store_message(db->store), words);
    ck_assert_ptr_null(strchr(ent_store_message(db->store), '\n'));
}

PGconn *connect_with(vault *db, const char *settings)
{
    PGconn *link = PQconnectdb(arena_format(&db->memory, "%s %s", db->location, settings));
    ck_assert_msg(PQstatus(link) == CONNECTION_OK, "%s", PQerrorMessage(link));
    return link;
}

const char *ask(vault *db, PGconn *link, const char *sql)
{
    PGresult *result = PQexec(link, sql);
    const char *text =
        arena_format(&db->memory, "%s",
                     PQntuples(result) ? PQgetvalue(result, 0, 0) : PQresultErrorMessage(result));
    PQclear(result);
    return text;
}

void await_truth(vault *db, PGconn *link, const char *sql)
{
    for (const char *answer; strcmp(answer = ask(db, link, sql), "t") != 0; pause_ms(5))
        ck_assert_msg(strcmp(answer, "f") == 0, "%s: %s", sql, answer);
}

/* The server tells every session before it starts another. */
void reconfigure(vault *db, PGconn *link, const char *name, const char *value)
{
    ck_assert_str_eq(
        ask(db, link, arena_format(&db->memory, "ALTER SYSTEM SET %s = '%s'", name, value)), "");
    ck_assert_str_eq(ask(db, link, "SELECT pg_reload_conf()"), "t");
    await_truth(db, link,
                arena_format(&db->memory, "SELECT current_setting('%s') = '%s'", name, value));
    PQreset(link);
}

void pause_ms(long ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, nullptr);
}
