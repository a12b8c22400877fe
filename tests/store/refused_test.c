/* A save of which an operator's trigger refuses a part is on the disk whole even so. */
#include "vault.h"

#define ACCOUNT(more)                                                                     \
    "@entity Account { login: str<16> @persistent @unique, gold: u32 @persistent @index," \
    " bag: list<str> @persistent, at: vec3 @persistent @position @all_clients" more " }"
static const char schema[] = ACCOUNT("");

#define BOOKS "SELECT login, gold FROM \"Account\" ORDER BY 1"
#define REFUSED "SELECT entity_id, field FROM entdef_refused ORDER BY 1, 2"

enum {
    ANN = 1,
    BOB
};

static void veto(vault *db, const char *event, const char *condition)
{
    vault_sql(db, arena_format(&db->memory,
                               BY_ENGINE("CREATE TRIGGER veto BEFORE %s ON Account WHEN %s "
                                         "BEGIN SELECT raise(ABORT, 'no'); END",
                                         "CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql "
                                         "AS $$ BEGIN RAISE 'no'; END $$; CREATE TRIGGER veto "
                                         "BEFORE %s ON \"Account\" FOR EACH ROW WHEN (%s) "
                                         "EXECUTE FUNCTION veto()"),
                               event, condition));
}

static void lift_veto(vault *db)
{
    vault_sql(db, BY_ENGINE("DROP TRIGGER veto", "DROP FUNCTION veto CASCADE"));
}

static ent_entity *add_account(vault *db, const char *login, int gold)
{
    ent_entity *account = vault_add(db, "Account");
    set_text(account, "login", login);
    set_number(account, "gold", gold);
    return account;
}

static vault *start()
{
    vault *db = vault_start(schema);
    add_account(db, "ann", 60);
    add_account(db, "bob", 60);
    ck_assert_ok(vault_save(db));
    return db;
}

static void close_refused(vault *db)
{
    ck_assert_status(ent_store_close(db->store), ENT_ERR_RANGE);
    db->store = nullptr;
}

static void restart(vault *db)
{
    close_refused(db);
    vault_open(db, nullptr);
}

static const char *find_gold(vault *db, uint32_t gold)
{
    return vault_find(db, "Account", "gold", &gold);
}

static void give_bob_too_much(vault *db)
{
    ent_entity *bob = vault_load(db, BOB);
    veto(db, "UPDATE", "new.gold > 99");
    set_number(vault_load(db, ANN), "gold", 10);
    set_number(bob, "gold", 110);
    vault_set(bob, "bag", "[\"it's\"]");
    ck_assert_ok(ent_entity_set_space(bob, 7));
    ck_assert_status(vault_save(db), ENT_ERR_RANGE);
    ck_assert_str_eq(vault_sql(db, BOOKS), "ann|10 bob|60");
}

/* The game mends it, or the operator relents. */
START_TEST(both_halves_of_a_trade_come_back)
{
    vault *db = start();
    give_bob_too_much(db);
    for (int round = 0; round < 2; round++) {
        restart(db);
        ck_assert_str_eq(find_gold(db, 110), "2");
        ck_assert_str_eq(find_gold(db, 60), "");
    }
    ent_entity *bob = vault_load(db, BOB);
    ck_assert(number_of(bob, "gold") == 110 && ent_entity_space(bob) == 7);
    ck_assert_str_eq(vault_get(db, bob, "bag"), "[\"it's\"]");
    ck_assert_str_eq(vault_get(db, bob, "login"), "\"bob\"");
    if (_i)
        lift_veto(db);
    else
        set_number(bob, "gold", 99);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, BOOKS), _i ? "ann|10 bob|110" : "ann|10 bob|99");
    ck_assert_str_eq(vault_sql(db, REFUSED), "");
    vault_open(db, nullptr);
    ck_assert_uint_eq(ent_entity_space(vault_load(db, BOB)), 7);
    vault_stop(db);
}
END_TEST

START_TEST(a_new_entity_that_is_refused_comes_back)
{
    vault *db = start();
    veto(db, "INSERT", "new.gold = 50");
    set_number(vault_load(db, ANN), "gold", 10);
    ent_id id = add_account(db, "cy", 50)->id;
    restart(db);
    ent_entity *cy;
    ent_text login = ent_text_of("cy");
    ck_assert_ok(ent_store_load_by(db->store, vault_type(db, "Account"), "login", &login, &cy));
    ck_assert(cy->id == id && number_of(cy, "gold") == 50);
    ck_assert_ok(_i ? ent_store_delete(db->store, id) : ENT_OK);
    lift_veto(db);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, BOOKS), _i ? "ann|10 bob|60" : "ann|10 bob|60 cy|50");
    ck_assert_str_eq(vault_sql(db, REFUSED), "");
    vault_stop(db);
}
END_TEST

START_TEST(a_deletion_that_is_refused_stands)
{
    vault *db = start();
    ent_entity *bob;
    veto(db, "DELETE", "old.gold > 0");
    set_number(vault_load(db, ANN), "gold", 120);
    ck_assert_ok(ent_store_delete(db->store, BOB));
    restart(db);
    ck_assert_status(ent_store_load(db->store, nullptr, BOB, &bob), ENT_ERR_NOT_FOUND);
    lift_veto(db);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, BOOKS), "ann|120");
    ck_assert_str_eq(vault_sql(db, REFUSED), "");
    vault_stop(db);
}
END_TEST

/* An operator discards the changes, or deletes the entity. */
START_TEST(no_migration_passes_them_by)
{
    vault *db = start();
    give_bob_too_much(db);
    close_refused(db);
    vault_assert_refused(db, ACCOUNT(", rank: u8 @persistent"), ENT_ERR_STATE,
                         "entdef_refused has changes to entity 2");
    vault_sql(db,
              _i ? "DELETE FROM \"Account\" WHERE entity_id = 2" : "DELETE FROM entdef_refused");
    vault_open(db, schema);
    vault_open(db, ACCOUNT(", rank: u8 @persistent"));
    ck_assert_str_eq(vault_sql(db, BOOKS), _i ? "ann|10" : "ann|10 bob|60");
    vault_stop(db);
}
END_TEST

START_TEST(a_value_that_cannot_be_read_is_named)
{
    vault *db = start();
    give_bob_too_much(db);
    close_refused(db);
    vault_sql(db, "UPDATE entdef_refused SET value = '-1' WHERE field = 'gold'");
    ck_assert_status(vault_try_open(db, schema), ENT_ERR_MALFORMED);
    ck_assert_mentions(db->error.message, "entdef_refused, entity 2: gold: ");
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("refused");
    tcase_add_loop_test(tests, both_halves_of_a_trade_come_back, 0, 2);
    tcase_add_loop_test(tests, a_new_entity_that_is_refused_comes_back, 0, 2);
    tcase_add_test(tests, a_deletion_that_is_refused_stands);
    tcase_add_loop_test(tests, no_migration_passes_them_by, 0, 2);
    tcase_add_test(tests, a_value_that_cannot_be_read_is_named);
    Suite *suite = suite_create("refused");
    suite_add_tcase(suite, tests);
    return suite;
}
