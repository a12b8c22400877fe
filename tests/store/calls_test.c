/* Calls to @persistent methods, in one base. */
#include "post.h"

#define BOOKS "SELECT gold, notes FROM \"Account\" ORDER BY entity_id"
#define CALLS "SELECT entity_id, is_returned FROM entdef_calls ORDER BY call_id"

enum {
    ANN = 1, /* she is loaded, and he is not */
    BOB
};

static uint32_t unclaimed;

static void reopen(vault *db, const char *schema)
{
    vault_open(db, schema);
    post_listen(db, &unclaimed);
}

static vault *start(ent_entity **ann)
{
    vault *db = vault_start(nullptr);
    unclaimed = 0;
    reopen(db, POST_SCHEMA);
    *ann = vault_add(db, "Account");
    ent_entity_destroy(vault_add(db, "Account"));
    ck_assert_ok(vault_save(db));
    return db;
}

START_TEST(a_call_waits_for_an_entity_that_is_not_loaded)
{
    ent_entity *ann;
    vault *db = start(&ann);
    post_pay(db, ann, BOB, 10, "it's ");
    post_pay(db, ann, BOB, 20, "\"ü\" ");
    ck_assert_uint_eq(ent_store_pending(db->store), 3);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, BOOKS), "70| 100|");
    ck_assert_str_eq(vault_sql(db, "SELECT sender_id, method, arguments FROM entdef_calls "
                                   "WHERE place = 1"),
                     "1|pay|{\"gold\":10,\"note\":\"it's \"}");
    reopen(db, nullptr);
    post_pay(db, nullptr, BOB, 1, "last");
    ent_entity *bob = vault_load(db, BOB);
    ck_assert_ok(ent_world_tick(db->game->world));
    ck_assert_str_eq(text_of(bob, "notes"), "it's \"ü\" last");
    ck_assert_str_eq(vault_sql(db, CALLS), "2|0 2|0");
    ck_assert(!vault_save(db) && !vault_save(db) && !ent_store_pending(db->store));
    ck_assert_str_eq(vault_sql(db, CALLS), "");
    ck_assert_double_eq(number_of(bob, "gold"), 131);
    vault_stop(db);
}
END_TEST

/* The save comes before the handler or after it, and the entity may be unloaded in between. */
START_TEST(a_call_has_a_row_just_while_its_gold_is_in_no_other)
{
    ent_entity *ann;
    vault *db = start(&ann);
    ent_entity *bob = vault_load(db, BOB);
    post_pay(db, ann, BOB, 10, "a");
    if (_i) {
        ck_assert_ok(ent_store_save(db->store));
        ck_assert_str_eq(vault_sql(db, BOOKS), "90| 100|");
        ck_assert_str_eq(vault_sql(db, CALLS), "2|0");
    }
    if (_i == 2)
        ck_assert_ok(ent_entity_destroy(bob));
    ck_assert(!vault_save(db) && !vault_save(db));
    ck_assert_str_eq(vault_sql(db, BOOKS), "90| 110|a");
    ck_assert_str_eq(vault_sql(db, CALLS), "");
    vault_stop(db);
}
END_TEST

/* The load reads before the save that inserts the call, or during it. */
START_TEST(a_load_that_misses_a_call_gets_it_from_a_later_save)
{
    ent_entity *ann;
    vault *db = start(&ann);
    ent_load *load;
    ent_save *save;
    post_pay(db, ann, BOB, 10, "a");
    ck_assert_ok(ent_store_request(db->store, &(ent_load_request){.id = BOB}));
    ck_assert(!ent_store_begin_load(db->store, &load) && !ent_store_capture(db->store, &save));
    if (_i & 1)
        ent_save_write(save);
    ent_load_read(load);
    ent_save_write(save);
    ck_assert_ok(_i & 2 ? ent_store_finish(db->store, save)
                        : ent_store_finish_load(db->store, load));
    ck_assert_ok(_i & 2 ? ent_store_finish_load(db->store, load)
                        : ent_store_finish(db->store, save));
    ck_assert(!vault_save(db) && !vault_save(db) && !vault_save(db));
    ck_assert_str_eq(vault_sql(db, BOOKS), "90| 110|a");
    ck_assert_str_eq(vault_sql(db, CALLS), "");
    vault_stop(db);
}
END_TEST

START_TEST(a_save_that_fails_keeps_its_calls)
{
    ent_entity *ann;
    vault *db = start(&ann);
    post_pay(db, ann, BOB, 10, "a");
    void *lock = engine_lock(db->location);
    ck_assert_status(vault_save(db), ENT_ERR_IO);
    engine_unlock(lock);
    if (_i)
        ck_assert_ok(vault_save(db));
    vault_load(db, BOB);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, BOOKS), "90| 110|a");
    vault_stop(db);
}
END_TEST

/* The row of its sender has gone, or that of its target; so the gold stays where it is saved. */
START_TEST(a_call_is_left_out_with_an_entity_that_is_refused)
{
    ent_entity *ann;
    vault *db = start(&ann);
    ent_entity *refused = _i ? vault_load(db, BOB) : ann;
    post_pay(db, ann, BOB, 10, "a");
    vault_force(db, _i ? "DELETE FROM \"Account\" WHERE entity_id = 2"
                       : "DELETE FROM \"Account\" WHERE entity_id = 1");
    ck_assert_status(vault_save(db), ENT_ERR_NOT_FOUND);
    ck_assert_str_eq(vault_sql(db, CALLS), _i ? "2|0" : "");
    ck_assert(!ent_store_delete(db->store, refused->id) && !ent_store_add(db->store, refused));
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, BOOKS), _i ? "90| 110|a" : "90| 100|");
    ck_assert_str_eq(vault_sql(db, CALLS), _i ? "" : "2|0");
    vault_stop(db);
}
END_TEST

/* It never was; or the game deletes it; or an operator does, while the server is down. */
START_TEST(a_call_to_an_entity_that_is_not_saved_comes_back)
{
    ent_entity *ann;
    vault *db = start(&ann);
    post_pay(db, ann, _i ? BOB : 999, 10, "a");
    post_pay(db, nullptr, _i ? BOB : 999, 5, "b");
    ent_entity_destroy(ann);
    ck_assert_ok(vault_save(db));
    if (_i == 1)
        ck_assert_ok(ent_store_delete(db->store, BOB));
    if (_i == 2) {
        vault_close(db);
        vault_sql(db, "DELETE FROM \"Account\" WHERE entity_id = 2");
        reopen(db, POST_SCHEMA);
    }
    ck_assert(!vault_save(db) && !vault_save(db));
    ck_assert_str_eq(vault_sql(db, CALLS), "1|1");
    ck_assert_uint_eq(unclaimed, 5);
    ann = vault_load(db, ANN);
    ck_assert_ok(vault_save(db));
    ck_assert(number_of(ann, "gold") == 100 && strcmp(text_of(ann, "notes"), "!") == 0);
    ck_assert_str_eq(vault_sql(db, CALLS), "");
    vault_stop(db);
}
END_TEST

START_TEST(a_call_follows_its_method_through_a_change_or_stops_the_opening)
{
    ent_entity *ann;
    vault *db = start(&ann);
    post_pay(db, ann, BOB, 10, "a");
    vault_assert_refused(db, "@entity Account { " POST_FIELDS " }", ENT_ERR_INCOMPATIBLE,
                         "call 3 in entdef_calls, to Account.pay(), cannot be run: the schema has "
                         "no such method");
    vault_assert_refused(db,
                         "@entity Account { " POST_FIELDS
                         " @method pay(gold: u32 @range(0, 5), note: str) @cell @persistent }",
                         ENT_ERR_INCOMPATIBLE, "cannot be run: gold: ");
    reopen(db, "@entity Purse @was(Account) { " POST_FIELDS
               " @method give(gold: u64, note: str, more: bool) @cell @was(pay) }");
    ent_entity *bob = vault_load(db, BOB);
    ck_assert_ok(vault_save(db));
    ck_assert_double_eq(number_of(bob, "gold"), 110);
    ck_assert_str_eq(vault_sql(db, CALLS), "");
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("calls");
    TCase *tests = tcase_create("calls");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, a_call_waits_for_an_entity_that_is_not_loaded);
    tcase_add_loop_test(tests, a_call_has_a_row_just_while_its_gold_is_in_no_other, 0, 3);
    tcase_add_loop_test(tests, a_load_that_misses_a_call_gets_it_from_a_later_save, 0, 4);
    tcase_add_loop_test(tests, a_save_that_fails_keeps_its_calls, 0, 2);
    tcase_add_loop_test(tests, a_call_is_left_out_with_an_entity_that_is_refused, 0, 2);
    tcase_add_loop_test(tests, a_call_to_an_entity_that_is_not_saved_comes_back, 0, 3);
    tcase_add_test(tests, a_call_follows_its_method_through_a_change_or_stops_the_opening);
    suite_add_tcase(suite, tests);
    return suite;
}
