/* What only a server can do: go away, lose an answer, warn, ask for a password, and be far off. */
#include "post.h"
#include "server.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char schema[] = ACCOUNTS;

static vault *start_relayed()
{
    vault *db = vault_start(nullptr);
    db->lock_wait_ms = 100000; /* for the server to notice a lost connection */
    ck_assert_ok(open_with(db, arena_format(&db->memory, "port=%ld", engine_order("relay-port"))));
    return db;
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
    ck_assert_str_eq(vault_find(db, nullptr, nullptr, nullptr), "1 2 3");
    ck_assert_ok(ent_store_delete(db->store, 3));
    engine_order(_i ? "crash" : "stop");
    set_number(first, "gold", 11);
    ent_entity_destroy(add_seated(db, 4, 40));
    for (int round = 0; round < 2; round++) {
        assert_save_fails(db, ENT_ERR_IO, "nothing was saved: cannot connect: ");
        ck_assert_status(ent_store_load(db->store, nullptr, 2, &missing), ENT_ERR_IO);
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
    assert_save_fails(db, ENT_ERR_STATE, "another store has taken this one's entities");
    ck_assert_status(ent_store_list(db->store, nullptr, &ids), ENT_ERR_STATE);
    ck_assert_status(ent_store_close(db->store), ENT_ERR_STATE);
    db->store = nullptr;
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
    ck_assert_str_eq(vault_find(db, nullptr, nullptr, nullptr), "1 2 4 5");
    ck_assert_ok(ent_store_delete(db->store, 5));
    set_number(a, "gold", 11);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, SEATS), "1|20 2|11 3|40");
    vault_stop(db);
}
END_TEST

/* The other base runs the call before the first has learnt that it was saved. The server may crash
 * in between, or the commit may never have reached it. */
START_TEST(a_call_whose_save_was_not_confirmed_runs_once)
{
    vault *db = vault_start(nullptr), *first = vault_share(db, 1), *second = vault_share(db, 2);
    uint32_t unclaimed = 0;
    first->lock_wait_ms = second->lock_wait_ms = 100000;
    first->location =
        arena_format(&db->memory, "%s port=%ld", db->location, engine_order("relay-port"));
    vault_open(first, POST_SCHEMA);
    vault_open(second, POST_SCHEMA);
    post_listen(second, &unclaimed);
    ent_entity *ann = vault_add(first, "Account"), *bob = vault_add(second, "Account");
    ck_assert(!vault_save(first) && !vault_save(second));
    post_pay(first, ann, bob->id, 10, "a");
    ck_assert(!vault_save(second) && !vault_save(second) && number_of(bob, "gold") == 100);
    engine_order(_i == 2 ? "lose INSERT" : "lose COMMIT");
    ck_assert_status(vault_save(first), ENT_ERR_IO);
    ck_assert(!vault_save(second) && !vault_save(second));
    ck_assert_double_eq(number_of(bob, "gold"), _i == 2 ? 100 : 110);
    if (_i == 1) {
        engine_order("crash");
        engine_order("start");
    }
    ck_assert(!vault_save(first) && !vault_save(second) && !vault_save(second));
    ck_assert_str_eq(vault_sql(db, "SELECT gold, notes FROM \"Account\" ORDER BY 1"), "90| 110|a");
    ck_assert_str_eq(vault_sql(db, "TABLE entdef_calls"), "");
    vault_stop(first);
    vault_stop(second);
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
    ck_assert(inserting >= 3 && inserting <= 14);
    add_seated(db, 1, 0);
    ck_assert_status(vault_save(db), ENT_ERR_DUPLICATE);
    /* Not even while one entity goes on being refused. */
    for (ent_id id = 1; id <= ROWS; id++)
        set_number(vault_load(db, id), "gold", 1);
    ck_assert_int_le(count_round_trips(db, ENT_ERR_DUPLICATE), 14);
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
    vault *db = vault_start(nullptr);
    ck_assert_status(open_with(db, "password=sesame"), ENT_ERR_IO);
    ck_assert_mentions(db->error.message, "PostgreSQL host=127.0.0.1 port=");
    ck_assert_mentions(db->error.message, "password authentication failed");
    ck_assert_ptr_null(strstr(db->error.message, "sesame"));
    long port = strtol(strstr(db->location, "port=") + strlen("port="), nullptr, 10);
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
    vault *db = vault_start(nullptr);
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
    ck_assert_status(ent_store_list(db->store, nullptr, &(ent_store_ids){}), ENT_ERR_IO);
    ck_assert_mentions(ent_store_message(db->store), "row-level security");
    vault_stop(db);
}
END_TEST

START_TEST(a_database_in_another_encoding_is_refused)
{
    vault *db = vault_start(nullptr);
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
    vault *db = vault_start(nullptr);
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
    REQUIRE(printed && usual >= 0 && dup2(fileno(printed), STDERR_FILENO) >= 0);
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

static void count_success(void *count, const ent_load_result *result)
{
    *(int *)count += result->status == ENT_OK;
}

START_TEST(a_batch_of_loads_does_not_wait_for_each_row)
{
    vault *db = start_relayed();
    int count = 0;
    for (int seat = 0; seat < 1000; seat++)
        ent_entity_destroy(add_seated(db, seat, 0));
    ck_assert_ok(vault_save(db));
    for (uint32_t seat = 0; seat < 1000; seat++)
        REQUIRE(
            !ent_store_request(db->store, &(ent_load_request){vault_type(db, "Account"), 0, "seat",
                                                              &seat, count_success, &count}));
    long before = engine_order("round-trips");
    ck_assert_ok(ent_store_load_requested(db->store));
    ck_assert_int_le(engine_order("round-trips") - before, 8);
    ck_assert_int_eq(count, 1000);
    vault_stop(db);
}
END_TEST

START_TEST(no_call_waits_for_ever_for_a_server_that_is_stopped)
{
    vault *db = vault_start(nullptr);
    ent_entity *entity;
    db->timeout_ms = 1000;
    ck_assert_ok(open_with(db, "connect_timeout=2"));
    ent_entity_destroy(add_seated(db, 1, 10));
    ent_entity *other = add_seated(db, 2, 20);
    ck_assert_ok(vault_save(db));
    set_number(other, "gold", 21);
    engine_order("pause");
    ent_status loading = ent_store_load(db->store, nullptr, 1, &entity);
    const char *first = arena_format(&db->memory, "%s", ent_store_message(db->store));
    ent_status listing = ent_store_list(db->store, nullptr, &(ent_store_ids){}),
               saving = vault_save(db);
    engine_order("resume");
    ck_assert(loading == ENT_ERR_IO && listing == ENT_ERR_IO && saving == ENT_ERR_IO);
    ck_assert_str_eq(first, "the server did not answer in 1000 ms");
    ck_assert_str_eq(ent_store_message(db->store),
                     "nothing was saved: the server did not answer in 1000 ms");
    ck_assert_double_eq(number_of(vault_load(db, 1), "gold"), 10);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, SEATS), "1|10 2|21");
    vault_stop(db);
}
END_TEST

/* The server stops reading in the middle of a pipeline that is larger than the sockets hold. */
START_TEST(nor_for_one_that_stalls_while_it_is_sent_a_save)
{
    vault *db = vault_start(nullptr);
    db->timeout_ms = 1000;
    vault_open(db, "@entity Account { story: str @persistent }");
    on_each_insert(db, "PERFORM pg_sleep(100) FROM stall");
    vault_sql(db, "CREATE TABLE stall AS SELECT WHERE false");
    vault_add(db, "Account"), vault_add(db, "Account");
    ck_assert_ok(vault_save(db));
    vault_sql(db, "INSERT INTO stall SELECT");
    const char *story = rig_text(db->game, 'a', 1 << 20);
    for (int i = 0; i < 30; i++)
        set_text(vault_add(db, "Account"), "story", story);
    assert_save_fails(db, ENT_ERR_IO, "nothing was saved: the server did not answer");
    vault_sql(db, "DELETE FROM stall");
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, "SELECT count(*) FROM \"Account\""), "32");
    vault_stop(db);
}
END_TEST

START_TEST(a_save_does_not_wait_for_ever_for_a_standby_and_a_load_not_at_all)
{
    vault *db = vault_start(nullptr);
    db->timeout_ms = 1000;
    vault_open(db, schema);
    ent_entity_destroy(add_seated(db, 1, 10));
    ent_entity *other = add_seated(db, 2, 20), *entity;
    ck_assert_ok(vault_save(db));
    PGconn *admin = connect_with(db, "");
    reconfigure(db, admin, "synchronous_standby_names", "missing");
    ent_status saving;
    /* The server's checkpointer is the last to hear. */
    do
        set_number(other, "gold", number_of(other, "gold") + 1);
    while ((saving = vault_save(db)) == ENT_OK);
    ent_status loading = ent_store_load(db->store, nullptr, 1, &entity);
    reconfigure(db, admin, "synchronous_standby_names", "");
    ck_assert(saving == ENT_ERR_IO && loading == ENT_OK);
    ck_assert_str_eq(ent_store_message(db->store),
                     "the save was not confirmed: the server did not answer in 1000 ms");
    set_number(other, "gold", 5);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, SEATS), "1|10 2|5");
    PQfinish(admin);
    vault_stop(db);
}
END_TEST

START_TEST(behind_a_pooler_the_schema_is_the_one_that_was_named)
{
    vault *db = vault_start(nullptr);
    const char *pooler = arena_format(&db->memory, "port=%ld", engine_order("pooler"));
    ck_assert_status(open_with(db, pooler), ENT_ERR_ARGUMENT);
    ck_assert_mentions(
        db->error.message,
        "a pooler has dropped the search_path in its options; name the schema in postgres_schema");
    pooler = arena_format(&db->memory, "%s options=''", pooler);
    db->postgres_schema = "no \"such";
    ck_assert_status(open_with(db, pooler), ENT_ERR_ARGUMENT);
    ck_assert_mentions(db->error.message, "the schema \"no \"such\" does not exist");
    db->postgres_schema = vault_sql(db, "SELECT current_schema()");
    for (int seat = 1; seat <= 2; seat++) {
        ck_assert_ok(open_with(db, pooler));
        add_seated(db, seat, 10);
    }
    set_number(vault_load(db, 1), "gold", 11);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, SEATS), "1|11 2|10");
    ck_assert_str_eq(vault_sql(db, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"),
                     "");
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("connection");
    tcase_add_loop_test(tests, a_restart_loses_nothing_and_the_lock_is_taken_again, 0, 2);
    tcase_add_test(tests, a_store_that_was_replaced_while_it_was_away_never_writes_again);
    tcase_add_loop_test(tests, a_call_whose_save_was_not_confirmed_runs_once, 0, 3);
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
    tcase_add_test(tests, a_batch_of_loads_does_not_wait_for_each_row);
    tcase_add_test(tests, no_call_waits_for_ever_for_a_server_that_is_stopped);
    tcase_add_test(tests, nor_for_one_that_stalls_while_it_is_sent_a_save);
    tcase_add_test(tests, a_save_does_not_wait_for_ever_for_a_standby_and_a_load_not_at_all);
    tcase_add_test(tests, behind_a_pooler_the_schema_is_the_one_that_was_named);
    Suite *suite = suite_create("connection");
    suite_add_tcase(suite, tests);
    return suite;
}
