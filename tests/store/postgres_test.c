/* What only a server can do: go away, lose an answer, warn, ask for a password, and be far off. */
#include "vault.h"

#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ACCOUNT(gold)                                                               \
    "@entity Account { seat: u32 @persistent @unique, gold: " gold " @persistent }" \
    "@entity Admin(Account) { rank: u8 @persistent }"
#define SEATS "SELECT seat, gold FROM \"Account\" ORDER BY 1"

static const char schema[] = ACCOUNT("u32");

static ent_entity *add_seated(vault *db, int seat, int gold)
{
    ent_entity *account = vault_add(db, "Account");
    set_number(account, "seat", seat);
    set_number(account, "gold", gold);
    return account;
}

/* Opens a store on the vault's location with more settings, which override its own. */
static ent_status open_with(vault *db, const char *settings)
{
    char *plain = db->location;
    db->location = arena_format(&db->memory, "%s %s", plain, settings);
    ent_status status = vault_try_open(db, schema);
    db->location = plain;
    return status;
}

static vault *start_relayed(void)
{
    vault *db = vault_start(NULL);
    db->lock_wait_ms = 100000; /* for the server to notice a lost connection */
    ck_assert_ok(open_with(db, arena_format(&db->memory, "port=%ld", engine_order("relay-port"))));
    return db;
}

static void assert_save_fails(vault *db, ent_status status, const char *words)
{
    ck_assert_status(vault_save(db), status);
    ck_assert_mentions(ent_store_message(db->store), words);
    ck_assert_ptr_null(strchr(ent_store_message(db->store), '\n'));
}

/* A second store on the same database, which saves one account if it can open. */
static ent_status visit(vault *db)
{
    rig *other = rig_start(schema);
    ent_store_def def = vault_def(db, other->world);
    ent_store_error error;
    ent_store *store = ent_store_open(&def, &error);
    if (store)
        ck_assert_ok(ent_store_add(store, rig_create(other, "Account")));
    ck_assert_ok(ent_store_close(store));
    rig_stop(other);
    return error.status;
}

START_TEST(a_restart_loses_nothing_and_the_lock_is_taken_again)
{
    vault *db = vault_start(schema);
    ent_entity *first = add_seated(db, 1, 10), *missing;
    ent_entity_destroy(add_seated(db, 2, 20));
    ent_entity_destroy(add_seated(db, 3, 30));
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_find(db, NULL, NULL, NULL), "1 2 3");
    ck_assert_ok(ent_store_delete(db->store, 3));
    engine_order(_i ? "crash" : "stop");
    set_number(first, "gold", 11);
    ent_entity_destroy(add_seated(db, 4, 40));
    for (int round = 0; round < 2; round++) {
        assert_save_fails(db, ENT_ERR_IO, "nothing was saved: cannot connect: ");
        ck_assert_status(ent_store_load(db->store, NULL, 2, &missing), ENT_ERR_IO);
    }
    engine_order("start");
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, SEATS), "1|11 2|20 4|40");
    ck_assert_status(visit(db), ENT_ERR_STATE);
    /* A restart between two calls goes unnoticed. */
    set_number(vault_load(db, 2), "gold", 21);
    engine_order("stop");
    engine_order("start");
    set_number(vault_load(db, 4), "gold", 41);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, SEATS), "1|11 2|21 4|41");
    vault_stop(db);
}
END_TEST

START_TEST(a_store_that_was_replaced_while_it_was_away_never_writes_again)
{
    vault *db = vault_start(schema);
    ent_entity *account = add_seated(db, 1, 10);
    ent_store_ids ids;
    ck_assert_ok(vault_save(db));
    engine_order("stop");
    engine_order("start");
    ck_assert_ok(visit(db));
    set_number(account, "gold", 11);
    assert_save_fails(db, ENT_ERR_STATE, "another store opened this database while");
    ck_assert_status(ent_store_list(db->store, NULL, &ids), ENT_ERR_STATE);
    ck_assert_status(ent_store_close(db->store), ENT_ERR_STATE);
    db->store = NULL;
    ck_assert_str_eq(vault_sql(db, SEATS), "0|0 1|10");
    vault_stop(db);
}
END_TEST

static const struct {
    const char *order, *words, *seats;
} losses[] = {
    {"lose UPDATE", "nothing was saved: the connection was lost", "1|10 2|20 3|30"},
    {"lose INSERT", "nothing was saved: the connection was lost", "1|10 2|20 3|30"},
    {"lose COMMIT", "the save was not confirmed: the connection was lost", "1|20 2|10 3|40 5|50"},
};

START_TEST(a_save_whose_answer_was_lost_can_be_made_again)
{
    vault *db = start_relayed();
    ent_entity *a = add_seated(db, 1, 10), *b = add_seated(db, 2, 20);
    add_seated(db, 3, 30);
    ck_assert_ok(vault_save(db));
    set_number(a, "seat", 2);
    set_number(b, "seat", 1);
    ck_assert_ok(ent_store_delete(db->store, 3));
    ent_entity_destroy(add_seated(db, 3, 40));
    add_seated(db, 5, 50);
    engine_order(losses[_i].order);
    assert_save_fails(db, ENT_ERR_IO, losses[_i].words);
    ck_assert_str_eq(vault_sql(db, SEATS), losses[_i].seats);
    ck_assert_str_eq(vault_find(db, NULL, NULL, NULL), "1 2 4 5");
    ck_assert_ok(ent_store_delete(db->store, 5));
    set_number(a, "gold", 11);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, SEATS), "1|20 2|11 3|40");
    vault_stop(db);
}
END_TEST

static long count_round_trips(vault *db, ent_status expected)
{
    long before = engine_order("round-trips");
    ck_assert_status(vault_save(db), expected);
    return engine_order("round-trips") - before;
}

START_TEST(a_save_does_not_wait_for_each_row)
{
    enum {
        ROWS = 1000
    };
    vault *db = start_relayed();
    for (int seat = 1; seat <= ROWS; seat++)
        add_seated(db, seat, 0);
    long inserting = count_round_trips(db, ENT_OK);
    ck_assert(inserting >= 3 && inserting <= 12);
    add_seated(db, 1, 0);
    ck_assert_status(vault_save(db), ENT_ERR_DUPLICATE);
    /* Not even while one entity goes on being refused. */
    for (ent_id id = 1; id <= ROWS; id++)
        set_number(vault_load(db, id), "gold", 1);
    ck_assert_int_le(count_round_trips(db, ENT_ERR_DUPLICATE), 12);
    ck_assert_str_eq(vault_sql(db, "SELECT sum(gold) FROM \"Account\""), "1000");
    ck_assert_ok(ent_store_delete(db->store, ROWS + 1));
    vault_stop(db);
}
END_TEST

START_TEST(no_message_shows_a_password)
{
    /* Each is followed by the server's address. */
    static const char *const misspelt[] = {
        "password=sesame sesame ",
        "user=entdef,password=sesame ",
        "user= password=sesame ",
        "postgresql://entdef:sesame@[::1/postgres?",
        "postgresql://entdef:se%sesame@127.0.0.1/postgres?",
        "postgresql://entdef:se@sesame@127.0.0.1/postgres?",
        "postgresql://127.0.0.1:se/sesame@127.0.0.1/postgres?",
    };
    vault *db = vault_start(NULL);
    ck_assert_status(open_with(db, "password=sesame"), ENT_ERR_IO);
    ck_assert_mentions(db->error.message, "PostgreSQL host=127.0.0.1 port=");
    ck_assert_mentions(db->error.message, "password authentication failed");
    ck_assert_ptr_null(strstr(db->error.message, "sesame"));
    long port = strtol(strstr(db->location, "port=") + strlen("port="), NULL, 10);
    ent_store_def def = vault_def(db, db->game->world);
    for (size_t i = 0; i < COUNT_OF(misspelt); i++) {
        def.location = arena_format(&db->memory, "%shostaddr=127.0.0.1%cport=%ld", misspelt[i],
                                    strchr(misspelt[i], '?') ? '&' : ' ', port);
        ck_assert_ptr_null(ent_store_open(&def, &db->error));
        ck_assert_mentions(db->error.message,
                           "PostgreSQL: the location is not a connection string");
        ck_assert_ptr_null(strstr(db->error.message, "sesame"));
    }
    rig_create(db->game, "Account");
    def.location = db->location;
    ck_assert_ptr_null(ent_store_open(&def, &db->error));
    ck_assert_mentions(db->error.message, "dbname=postgres: open the store before");
    vault_stop(db);
}
END_TEST

START_TEST(a_database_that_will_not_do_is_named)
{
    vault *db = vault_start(NULL);
    ck_assert_status(open_with(db, "dbname=missing"), ENT_ERR_IO);
    ck_assert_mentions(db->error.message, "database \"missing\" does not exist");
    ck_assert_status(open_with(db, "options=-csearch_path=missing"), ENT_ERR_ARGUMENT);
    ck_assert_mentions(db->error.message, "no schema in its search_path exists");
    ck_assert_status(open_with(db, "options=-cdefault_transaction_read_only=on"), ENT_ERR_IO);
    ck_assert_mentions(db->error.message, "session is read-only");
    vault_sql(db, "CREATE ROLE guest LOGIN PASSWORD 'guest'; DO $$ BEGIN EXECUTE "
                  "format('GRANT USAGE ON SCHEMA %I TO guest', current_schema()); END $$");
    ck_assert_status(open_with(db, "user=guest password=guest"), ENT_ERR_IO);
    ck_assert_mentions(db->error.message, "permission denied for schema");
    vault_sql(db, "DO $$ BEGIN EXECUTE format('GRANT CREATE ON SCHEMA %I TO guest', "
                  "current_schema()); END $$");
    ck_assert_ok(open_with(db, "user=guest password=guest"));
    /* A policy that hid a row from the store would have a migration drop it. */
    vault_sql(db, "ALTER TABLE \"Account\" ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
    ck_assert_status(ent_store_list(db->store, NULL, &(ent_store_ids){0}), ENT_ERR_IO);
    ck_assert_mentions(ent_store_message(db->store), "row-level security");
    vault_stop(db);
}
END_TEST

START_TEST(a_database_in_another_encoding_is_refused)
{
    vault *db = vault_start(NULL);
    PGconn *link = PQconnectdb(db->location);
    PQclear(PQexec(link, "CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1"));
    PQfinish(link);
    ck_assert_status(open_with(db, "dbname=latin"), ENT_ERR_ARGUMENT);
    ck_assert_mentions(db->error.message, "its encoding is LATIN1, and must be UTF8");
    vault_stop(db);
}
END_TEST

START_TEST(each_schema_has_a_store_of_its_own)
{
    vault *one = vault_start(schema), *other = vault_start(schema);
    add_seated(one, 1, 10);
    add_seated(other, 1, 20);
    ck_assert(!vault_save(one) && !vault_save(other));
    ck_assert_str_eq(vault_sql(one, SEATS), "1|10");
    vault_stop(one);
    vault_stop(other);
}
END_TEST

static void on_each_insert(vault *db, const char *statement)
{
    vault_sql(db, arena_format(&db->memory,
                               "CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql AS "
                               "$$ BEGIN %s; RETURN new; END $$; CREATE TRIGGER hook BEFORE INSERT "
                               "ON \"Account\" FOR EACH ROW EXECUTE FUNCTION hook()",
                               statement));
}

START_TEST(an_idle_store_keeps_its_lock)
{
    vault *db = vault_start(NULL);
    vault_sql(db, "ALTER ROLE entdef SET idle_session_timeout = '1h'");
    vault_open(db, schema);
    vault_sql(db, "ALTER ROLE entdef RESET ALL");
    on_each_insert(
        db, "new.gold = extract(epoch FROM current_setting('idle_session_timeout')::interval)");
    add_seated(db, 1, 10);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, SEATS), "1|0");
    vault_stop(db);
}
END_TEST

START_TEST(a_setting_that_is_too_low_is_named)
{
    vault *db = vault_start(schema);
    on_each_insert(db, "RAISE out_of_memory USING HINT = 'increase max_locks_per_transaction'");
    add_seated(db, 1, 10);
    assert_save_fails(db, ENT_ERR_IO, "increase max_locks_per_transaction");
    vault_sql(db, "DROP FUNCTION hook CASCADE");
    vault_stop(db);
}
END_TEST

/* Each side has more to send than the sockets hold. */
START_TEST(notices_cannot_block_a_pipeline)
{
    vault *db = vault_start("@entity Account { story: str @persistent }");
    on_each_insert(db, "RAISE WARNING '%', new.story");
    const char *story = rig_text(db->game, 'a', 200000);
    for (int i = 0; i < 100; i++)
        set_text(vault_add(db, "Account"), "story", story);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, "SELECT count(*) FROM \"Account\""), "100");
    vault_stop(db);
}
END_TEST

START_TEST(a_deferred_constraint_stops_the_whole_save)
{
    vault *db = vault_start(schema);
    vault_sql(db, "ALTER TABLE \"Account\" ADD CONSTRAINT late UNIQUE (gold) INITIALLY DEFERRED");
    add_seated(db, 1, 10);
    ent_entity *second = add_seated(db, 2, 10);
    assert_save_fails(db, ENT_ERR_DUPLICATE, "\"late\"");
    ck_assert_str_eq(vault_sql(db, SEATS), "");
    set_number(second, "gold", 20);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, SEATS), "1|10 2|20");
    vault_stop(db);
}
END_TEST

START_TEST(nothing_is_printed)
{
    vault *db = vault_start(schema);
    vault_close(db);
    /* A setting that cannot be applied draws a warning at login. */
    vault_sql(db, "ALTER ROLE entdef SET default_text_search_config = missing;"
                  "CREATE FUNCTION chat() RETURNS trigger LANGUAGE plpgsql AS "
                  "$$ BEGIN RAISE WARNING 'hello'; RETURN new; END $$;"
                  "CREATE TRIGGER chat AFTER INSERT ON \"Account\" EXECUTE FUNCTION chat()");
    FILE *printed = tmpfile();
    int usual = dup(STDERR_FILENO);
    REQUIRE(printed && dup2(fileno(printed), STDERR_FILENO) >= 0);
    vault_open(db, schema);
    add_seated(db, 1, 10);
    vault_close(db);
    REQUIRE(dup2(usual, STDERR_FILENO) >= 0);
    vault_sql(db, "ALTER ROLE entdef RESET ALL");
    ck_assert_int_eq(lseek(fileno(printed), 0, SEEK_END), 0);
    fclose(printed);
    vault_stop(db);
}
END_TEST

START_TEST(what_depends_on_a_table_follows_a_migration_or_stops_it)
{
    vault *db = vault_start(schema);
    add_seated(db, 1, 10);
    vault_close(db);
    vault_sql(db, "CREATE VIEW both_kinds WITH (security_barrier) AS SELECT gold FROM \"Account\" "
                  "UNION SELECT gold FROM \"Admin\"; CREATE VIEW top AS TABLE both_kinds;"
                  "CREATE TABLE notes (who bigint REFERENCES \"Account\")");
    vault_assert_refused(db, ACCOUNT("i64"), ENT_ERR_INCOMPATIBLE, "on table notes depends on");
    vault_sql(db, "DROP TABLE notes");
    vault_assert_refused(
        db, ACCOUNT("u64"), ENT_ERR_INCOMPATIBLE,
        "the view \"both_kinds\" is not entdef's, and cannot follow the migration");
    vault_open(db, ACCOUNT("i64"));
    ck_assert_str_eq(
        vault_sql(db, "TABLE top; SELECT reloptions FROM pg_class WHERE relname = 'both_kinds'"),
        "10 {security_barrier=true}");
    vault_stop(db);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("postgres");
    tcase_add_loop_test(tests, a_restart_loses_nothing_and_the_lock_is_taken_again, 0, 2);
    tcase_add_test(tests, a_store_that_was_replaced_while_it_was_away_never_writes_again);
    tcase_add_loop_test(tests, a_save_whose_answer_was_lost_can_be_made_again, 0, COUNT_OF(losses));
    tcase_add_test(tests, a_save_does_not_wait_for_each_row);
    tcase_add_test(tests, no_message_shows_a_password);
    tcase_add_test(tests, a_database_that_will_not_do_is_named);
    tcase_add_test(tests, a_database_in_another_encoding_is_refused);
    tcase_add_test(tests, each_schema_has_a_store_of_its_own);
    tcase_add_test(tests, an_idle_store_keeps_its_lock);
    tcase_add_test(tests, a_setting_that_is_too_low_is_named);
    tcase_add_test(tests, notices_cannot_block_a_pipeline);
    tcase_add_test(tests, a_deferred_constraint_stops_the_whole_save);
    tcase_add_test(tests, nothing_is_printed);
    tcase_add_test(tests, what_depends_on_a_table_follows_a_migration_or_stops_it);
    Suite *suite = suite_create("postgres");
    suite_add_tcase(suite, tests);
    return suite;
}
