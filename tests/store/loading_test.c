/* Loads of many entities, and loads in three steps while the world plays on. */
#include "vault.h"

#include <entdef/lifecycle.h>
#include <entdef/random.h>

static const char schema[] = "@entity Account { login: str<16> @persistent @unique, gold: u32 "
                             "@persistent, guild: u64 @persistent @index }\n"
                             "@entity Admin(Account) { rank: u8 @persistent }\n"
                             "@entity Pet { legs: u8 @persistent @range(0, 8) }";

typedef struct answer {
    int count;
    ent_load_result result;
    char message[200];
} answer;

static void note(void *context, const ent_load_result *result)
{
    answer *self = context;
    self->count++;
    self->result = *result;
    strncpy(self->message, result->message, sizeof self->message - 1);
}

static const char *login_of(vault *db, size_t number)
{
    return arena_format(&db->memory, "p%zu", number);
}

static ent_entity *add_account(vault *db, size_t number)
{
    ent_entity *account = vault_add(db, number % 3 ? "Account" : "Admin");
    set_text(account, "login", login_of(db, number));
    set_number(account, "gold", (double)number);
    return account;
}

/* They have the ids and the gold from one to `count`, and none is loaded. */
static vault *start_with(size_t count)
{
    vault *db = vault_start(schema);
    for (size_t number = 1; number <= count; number++)
        add_account(db, number);
    vault_open(db, nullptr);
    return db;
}

static void ask_for_id(vault *db, const char *type, ent_id id, answer *heard)
{
    REQUIRE(!ent_store_request(db->store, &(ent_load_request){vault_type(db, type), id,
                                                              .on_done = note, .context = heard}));
}

static void ask_for_login(vault *db, const char *login, answer *heard)
{
    char copy[32] = "";
    ent_text key = ent_text_of(strncpy(copy, login, sizeof copy - 1));
    REQUIRE(!ent_store_request(
        db->store, &(ent_load_request){vault_type(db, "Account"), 0, "login", &key, note, heard}));
    memset(copy, '#', sizeof copy);
}

static ent_load *begin(vault *db)
{
    ent_load *load;
    REQUIRE(!ent_store_begin_load(db->store, &load));
    return load;
}

static void finish_all(vault *db, ent_load *load)
{
    ck_assert_ok(ent_store_finish_load(db->store, load));
    while (ent_store_requested(db->store)) {
        ent_load_read(load = begin(db));
        ck_assert_ok(ent_store_finish_load(db->store, load));
    }
}

START_TEST(many_load_at_once_by_id_and_by_key)
{
    enum {
        COUNT = 5000
    };
    vault *db = start_with(COUNT);
    answer *heard = ARENA_ARRAY(&db->memory, answer, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        if (_i)
            ask_for_login(db, login_of(db, i + 1), &heard[i]);
        else
            ask_for_id(db, nullptr, i + 1, &heard[i]);
    }
    ck_assert(ent_store_requested(db->store) == COUNT && !ent_world_entity_count(db->game->world));
    ck_assert_ok(ent_store_load_requested(db->store));
    for (size_t i = 0; i < COUNT; i++)
        REQUIRE(heard[i].count == 1 && heard[i].result.id == i + 1 &&
                number_of(heard[i].result.entity, "gold") == (double)(i + 1));
    ck_assert_uint_eq(ent_store_pending(db->store), 0);
    vault_stop(db);
}
END_TEST

START_TEST(each_request_has_its_own_outcome)
{
    vault *db = start_with(3);
    answer heard[9] = {};
    ent_id pet = vault_add(db, "Pet")->id;
    vault_open(db, nullptr);
    vault_sql(db, "UPDATE \"Pet\" SET legs = 9");
    ask_for_id(db, "Account", 1, &heard[0]);
    ask_for_login(db, "p1", &heard[1]);
    ask_for_id(db, "Admin", 2, &heard[2]);
    ask_for_id(db, nullptr, 99, &heard[3]);
    ask_for_login(db, "nobody", &heard[4]);
    ask_for_id(db, nullptr, pet, &heard[5]);
    ask_for_id(db, "Pet", pet, &heard[6]);
    ask_for_login(db, "\xff", &heard[7]);
    ck_assert_ok(
        ent_store_request(db->store, &(ent_load_request){vault_type(db, "Admin"), 0, "guild",
                                                         &(uint64_t){}, note, &heard[8]}));
    ck_assert_status(ent_store_request(db->store, &(ent_load_request){vault_type(db, "Pet"), 0,
                                                                      "legs", "", note, heard}),
                     ENT_ERR_ARGUMENT);
    ck_assert_ok(ent_store_load_requested(db->store));
    static const ent_status expected[] = {ENT_OK,
                                          ENT_OK,
                                          ENT_ERR_NOT_FOUND,
                                          ENT_ERR_NOT_FOUND,
                                          ENT_ERR_NOT_FOUND,
                                          ENT_ERR_MALFORMED,
                                          ENT_ERR_MALFORMED,
                                          ENT_ERR_NOT_FOUND,
                                          ENT_OK};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        ck_assert_status(heard[i].result.status, expected[i]);
        ck_assert(heard[i].count == 1 && !heard[i].result.entity == (expected[i] != ENT_OK));
    }
    ck_assert(heard[0].result.entity == heard[1].result.entity && heard[8].result.id == 3);
    ck_assert_str_eq(heard[4].message, "no saved Account has that login");
    ck_assert_mentions(heard[6].message, "legs: it is out of range");
    ck_assert_uint_eq(ent_world_entity_count(db->game->world), 2);
    vault_stop(db);
}
END_TEST

START_TEST(a_load_by_an_index_passes_over_those_that_have_changed)
{
    vault *db = start_with(4);
    ent_entity *found;
    set_number(vault_load(db, 1), "guild", 5);
    set_number(vault_load(db, 2), "guild", 5);
    ck_assert_ok(
        ent_store_load_by(db->store, vault_type(db, "Account"), "guild", &(uint64_t){}, &found));
    ck_assert_uint_eq(found->id, 3);
    ck_assert_ok(
        ent_store_load_by(db->store, vault_type(db, "Account"), "guild", &(uint64_t){5}, &found));
    ck_assert_uint_eq(found->id, 1);
    vault_stop(db);
}
END_TEST

START_TEST(what_was_read_before_a_later_save_is_not_used)
{
    vault *db = start_with(2);
    answer heard[3] = {};
    ent_entity *newcomer = add_account(db, 7);
    ask_for_id(db, nullptr, 1, &heard[0]);
    ask_for_id(db, nullptr, 2, &heard[1]);
    ask_for_login(db, "p7", &heard[2]);
    ent_load *load = begin(db), *second;
    ck_assert_status(ent_store_begin_load(db->store, &second), ENT_ERR_STATE);
    ck_assert(!ent_load_is_read(load) && !second);
    ent_load_read(load);
    ck_assert(ent_load_is_read(load));
    set_number(vault_load(db, 1), "gold", 50);
    ent_entity_destroy(vault_load(db, 1));
    ent_entity_destroy(newcomer);
    ck_assert_ok(ent_store_delete(db->store, 2));
    ck_assert_ok(vault_save(db));
    finish_all(db, load);
    ck_assert_double_eq(number_of(heard[0].result.entity, "gold"), 50);
    ck_assert_status(heard[1].result.status, ENT_ERR_NOT_FOUND);
    ck_assert_ok(heard[2].result.status);
    ck_assert(heard[0].count == 1 && heard[1].count == 1 && heard[2].count == 1);
    vault_stop(db);
}
END_TEST

START_TEST(every_request_is_answered_whatever_happens)
{
    vault *db = start_with(2);
    answer heard[2] = {};
    ask_for_login(db, "p1", &heard[0]);
    ent_load *load = begin(db);
    ck_assert_status(ent_store_finish_load(db->store, load), ENT_ERR_STATE);
    ck_assert_status(ent_store_finish_load(db->store, load), ENT_ERR_ARGUMENT);
    ck_assert(!heard[0].count && ent_store_requested(db->store) == 1);
    ent_load_read(begin(db));
    ask_for_login(db, "p2", &heard[1]);
    vault_close(db);
    for (size_t i = 0; i < COUNT_OF(heard); i++)
        ck_assert(heard[i].count == 1 && heard[i].result.status == ENT_ERR_STATE);
    vault_stop(db);
}
END_TEST

static void load_the_next(void *context, const ent_load_result *result)
{
    vault *db = context;
    if (result->status)
        return;
    ent_entity_destroy(result->entity);
    REQUIRE(!ent_store_save(db->store));
    set_number(vault_load(db, result->id), "guild", 1);
    REQUIRE(!ent_store_request(
        db->store,
        &(ent_load_request){.id = result->id + 1, .on_done = load_the_next, .context = db}));
}

START_TEST(an_answer_may_use_the_store)
{
    vault *db = start_with(5);
    load_the_next(db, &(ent_load_result){.entity = vault_load(db, 1), .id = 1});
    for (int round = 0; round < 5; round++) {
        ck_assert_uint_eq(ent_store_requested(db->store), 1);
        ck_assert_ok(ent_store_load_requested(db->store));
    }
    ck_assert_str_eq(vault_find(db, "Account", "guild", &(uint64_t){1}), "1 2 3 4 5");
    vault_stop(db);
}
END_TEST

/* ---- Random play beside a plain array ---- */

enum {
    PLAYERS = 8
};

typedef struct player {
    ent_id id;
    uint32_t gold, login; /* the logins are passed around */
} player;

typedef struct table {
    vault *db;
    ent_random random;
    player players[PLAYERS];
    ent_load *load;
    ent_save *save;
    struct login_check {
        struct table *game;
        uint32_t login;
    } checks[PLAYERS];
    size_t asked, answered;
} table;

static void check_answer(void *context, const ent_load_result *result)
{
    const struct login_check *check = context;
    const player *who = check->game->players;
    while (who->login != check->login)
        who++;
    if (result->status)
        ck_abort_msg("%s", result->message);
    REQUIRE(result->id == who->id && number_of(result->entity, "gold") == who->gold);
    check->game->answered++;
}

static void advance_load(table *game)
{
    if (!game->load) {
        game->load = begin(game->db);
    } else if (!ent_load_is_read(game->load)) {
        ent_load_read(game->load);
    } else {
        REQUIRE(!ent_store_finish_load(game->db->store, game->load));
        game->load = nullptr;
    }
}

static void advance_save(table *game)
{
    if (!game->save) {
        REQUIRE(!ent_store_capture(game->db->store, &game->save));
    } else if (!ent_save_is_written(game->save)) {
        ent_save_write(game->save);
    } else {
        REQUIRE(!ent_store_finish(game->db->store, game->save));
        game->save = nullptr;
    }
}

static void act(table *game, player *who, player *other)
{
    vault *db = game->db;
    uint32_t action = ent_random_below(&game->random, 20), login = who->login;
    ent_text key = ent_text_of(login_of(db, login));
    if (action < 5) {
        advance_load(game);
    } else if (action < 10) {
        advance_save(game);
    } else if (action < 15) {
        ent_entity_destroy(ent_world_find(db->game->world, who->id));
    } else if (action < 17) {
        REQUIRE(!ent_store_request(db->store,
                                   &(ent_load_request){vault_type(db, "Account"), 0, "login", &key,
                                                       check_answer, &game->checks[login]}));
        game->asked++;
    } else if (action < 18) {
        set_number(vault_load(db, who->id), "gold", ++who->gold);
    } else if (action < 19) {
        set_text(vault_load(db, who->id), "login", login_of(db, who->login = other->login));
        set_text(vault_load(db, other->id), "login", login_of(db, other->login = login));
    } else {
        rig_play(db->game, 1);
    }
}

START_TEST(loads_saves_and_play_in_any_order_match_a_model)
{
    table game = {vault_start(schema), .random.state = (uint64_t)_i};
    for (uint32_t i = 0; i < PLAYERS; i++) {
        game.players[i] = (player){add_account(game.db, i)->id, i, i};
        game.checks[i] = (struct login_check){&game, i};
    }
    for (int step = 0; step < 6000; step++) {
        player *who = &game.players[ent_random_below(&game.random, PLAYERS)];
        act(&game, who, &game.players[ent_random_below(&game.random, PLAYERS)]);
    }
    while (game.load || ent_store_requested(game.db->store))
        advance_load(&game);
    while (game.save)
        advance_save(&game);
    ck_assert_uint_eq(game.answered, game.asked);
    ck_assert_ok(vault_save(game.db));
    /* Just those that are loaded are held. */
    if (engine_is_postgres)
        ck_assert_str_eq(
            vault_sql(game.db, "SELECT count(*) FROM entdef_holds"),
            arena_format(&game.db->memory, "%zu", ent_world_entity_count(game.db->game->world)));
    vault_stop(game.db);
}
END_TEST

START_TEST(any_allocation_of_a_batch_may_fail)
{
    vault *db = start_with(3);
    int failed_runs = 0;
    for (size_t call = 1, spare = 0; !spare; call++) {
        answer heard[2] = {};
        int failures = 0;
        ent_text key = ent_text_of("p3");
        vault_open(db, nullptr);
        db->book.fail_at = db->book.calls + call;
        UNTIL_OK(ent_store_request(
            db->store, &(ent_load_request){.id = 1, .on_done = note, .context = heard}));
        UNTIL_OK(ent_store_request(db->store, &(ent_load_request){vault_type(db, "Account"), 0,
                                                                  "login", &key, note, heard + 1}));
        UNTIL_OK(ent_store_load_requested(db->store));
        spare = !ledger_has_refused(&db->book);
        db->book.fail_at = 0;
        for (size_t i = 0; i < COUNT_OF(heard); i++) {
            const ent_load_result *result = &heard[i].result;
            REQUIRE(heard[i].count == 1 &&
                    (result->status ? result->status == ENT_ERR_MEMORY && !spare
                                    : number_of(result->entity, "gold") == (double)result->id));
            failures += result->status != ENT_OK;
        }
        failed_runs += failures != 0;
    }
    ck_assert_int_gt(failed_runs, 10);
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("loading");
    tcase_add_loop_test(tests, many_load_at_once_by_id_and_by_key, 0, 2);
    tcase_add_test(tests, each_request_has_its_own_outcome);
    tcase_add_test(tests, a_load_by_an_index_passes_over_those_that_have_changed);
    tcase_add_test(tests, what_was_read_before_a_later_save_is_not_used);
    tcase_add_test(tests, every_request_is_answered_whatever_happens);
    tcase_add_test(tests, an_answer_may_use_the_store);
    tcase_add_loop_test(tests, loads_saves_and_play_in_any_order_match_a_model, 1, BY_ENGINE(9, 3));
    tcase_add_test(tests, any_allocation_of_a_batch_may_fail);
    Suite *suite = suite_create("loading");
    suite_add_tcase(suite, tests);
    return suite;
}
