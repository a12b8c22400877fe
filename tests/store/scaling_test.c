/* The work of saves and searches grows with what they do. It is counted, and not timed. */
#include "post.h"

#include "store/store.h"
#include "support/buffer.h"

static size_t statement_count, prepared_count;

static ent_status count_prepare(void *connection, const char *sql, void **statement,
                                ent_store_error *error)
{
    prepared_count++;
    return engine_backend()->prepare(connection, sql, statement, error);
}

static ent_status count_run(void *connection, void *statement, ent_sql_query *query,
                            ent_store_error *error)
{
    statement_count++;
    return engine_backend()->run(connection, statement, query, error);
}

static ent_status count_send(void *connection, void *statement, const ent_sql_query *query,
                             ent_store_error *error)
{
    statement_count++;
    return engine_backend()->send(connection, statement, query, error);
}

static vault *start_counted()
{
    static ent_store_backend counting;
    counting = *engine_backend();
    counting.prepare = count_prepare;
    counting.run = count_run;
    counting.send = counting.send ? count_send : nullptr;
    vault *db = vault_start(nullptr);
    db->backend = &counting;
    return db;
}

#define SEATED "@entity Account { seat: u32 @persistent @unique, gold: u32 @persistent }"

/* Each takes the seat of the next or of the one before, and the last of those is not given up. */
START_TEST(a_chain_of_unique_values_is_settled_in_one_pass)
{
    enum {
        COUNT = 1000
    };
    vault *db = start_counted();
    vault_open(db, _i & 2 ? SEATED "@entity Admin(Account) { rank: u8 @persistent }" : SEATED);
    for (int seat = 0; seat < COUNT + 2; seat++)
        set_number(vault_add(db, "Account"), "seat", seat);
    ck_assert_ok(vault_save(db));
    for (int seat = 1; seat <= COUNT; seat++) {
        set_number(vault_load(db, (ent_id)seat + 1), "seat", _i & 1 ? seat + 1 : seat - 1);
        set_number(vault_load(db, (ent_id)seat + 1), "gold", 1);
    }
    statement_count = 0;
    ck_assert_status(vault_save(db), ENT_ERR_DUPLICATE);
    ck_assert_uint_lt(statement_count, (size_t)6 * COUNT);
    size_t count;
    const ent_store_refusal *refusals = ent_store_refusals(db->store, &count);
    ck_assert_uint_eq(count, COUNT);
    for (size_t i = 0; i < count; i++)
        REQUIRE(refusals[i].is_partial &&
                refusals[i].holder == (_i & 1 ? refusals[i].id + 1 : refusals[i].id - 1));
    ck_assert_str_eq(
        vault_sql(db, "SELECT count(*), sum(gold) FROM \"Account\" WHERE seat = entity_id - 1"),
        "1002|1000");
    ck_assert_ok(ent_store_delete(db->store, _i & 1 ? COUNT + 2 : 1));
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, "SELECT count(*) FROM \"Account\" WHERE seat = entity_id - 1"),
                     "1");
    vault_stop(db);
}
END_TEST

static ent_status count_record(void *count, ent_record *record)
{
    (void)record;
    ++*(size_t *)count;
    return ENT_OK;
}

static bool count_entity(ent_reviewer *reviewer, ent_entity *entity)
{
    (void)entity;
    ++*(size_t *)reviewer->context;
    return true;
}

START_TEST(a_sign_up_looks_at_none_of_those_before_it)
{
    enum {
        COUNT = 3000
    };
    vault *db = vault_start(SEATED);
    const ent_entity_type *type = vault_type(db, "Account");
    size_t records = 0, entities = 0;
    ent_reviewer reviewer = {count_entity, .context = &entities};
    for (uint32_t seat = 1; seat <= COUNT; seat++) {
        ent_entity *account;
        ent_criteria criteria;
        REQUIRE(ent_world_review(db->game->world, &reviewer));
        REQUIRE(ent_store_load_by(db->store, type, "seat", &seat, &account) == ENT_ERR_NOT_FOUND);
        set_number(account = vault_add(db, "Account"), "seat", seat);
        REQUIRE(!ent_criteria_init(&criteria, db->store, type, "seat", &seat));
        REQUIRE(
            !ent_pending_visit(db->store, criteria.field, &criteria.key, count_record, &records));
        if (_i && seat % 10 == 0)
            rig_play(db->game, 1);
    }
    ent_world_end_reviews(db->game->world);
    ck_assert(records >= COUNT && records <= (size_t)2 * COUNT);
    ck_assert(entities >= COUNT && entities <= (size_t)2 * COUNT);
    /* A second write in the tick is seen too. */
    for (uint32_t seat = COUNT + 1; seat < COUNT + 4; seat++) {
        set_number(vault_load(db, 7), "seat", seat);
        ck_assert_str_eq(vault_find(db, "Account", "seat", &seat), "7");
        ck_assert_str_eq(vault_find(db, "Account", "seat", &(uint32_t){7}), "");
    }
    vault_stop(db);
}
END_TEST

START_TEST(fields_that_change_at_random_share_a_statement)
{
    enum {
        COUNT = 2000,
        FIELDS = 40
    };
    vault *db = start_counted();
    ent_random random = {.state = 1};
    buffer text = {.memory = &db->memory};
    buffer_add(&text, "@entity Wide { at: vec2 @persistent @position\n");
    for (int i = 0; i < FIELDS; i++)
        buffer_format(&text, "f%d: u32 @persistent\n", i);
    buffer_add(&text, "}");
    vault_open(db, buffer_text(&text));
    for (int i = 0; i < COUNT; i++)
        REQUIRE(!ent_entity_set_space(vault_add(db, "Wide"), 1));
    ck_assert_ok(vault_save(db));
    for (ent_id id = 1; id <= COUNT; id++) {
        REQUIRE(!ent_random_fill(&random, vault_load(db, id), 50));
        REQUIRE(id % 4 || !ent_entity_set_space(vault_load(db, id), 2));
    }
    statement_count = prepared_count = 0;
    ck_assert_ok(vault_save(db));
    ck_assert_uint_lt(statement_count, COUNT + 10);
    ck_assert_uint_lt(prepared_count, 70);
    ck_assert_str_eq(vault_sql(db, "SELECT sum(\"@space\") FROM \"Wide\""), "2500");
    vault_stop(db);
}
END_TEST

START_TEST(much_mail_for_one_entity_takes_a_statement_each)
{
    enum {
        COUNT = 500
    };
    vault *db = start_counted();
    vault_open(db, POST_SCHEMA);
    ent_entity_destroy(vault_add(db, "Account"));
    ck_assert_ok(vault_save(db));
    for (int i = 0; i < COUNT; i++)
        post_pay(db, nullptr, 1, 1, "");
    statement_count = 0;
    ck_assert_ok(vault_save(db));
    ck_assert(statement_count >= COUNT && statement_count < COUNT + 20);
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("scaling");
    tcase_add_loop_test(tests, a_chain_of_unique_values_is_settled_in_one_pass, 0, 4);
    tcase_add_loop_test(tests, a_sign_up_looks_at_none_of_those_before_it, 0, 2);
    tcase_add_test(tests, much_mail_for_one_entity_takes_a_statement_each);
    tcase_add_test(tests, fields_that_change_at_random_share_a_statement);
    Suite *suite = suite_create("scaling");
    suite_add_tcase(suite, tests);
    return suite;
}
