/* The world plays, loads and searches while another thread writes. */
#include "vault.h"

#include <pthread.h>

enum {
    ACCOUNTS = 300,
    SAVES = 40
};

static const char schema[] = "@entity Account { number: u32 @persistent @unique,"
                             "  gold: u32 @persistent, history: list<str> @persistent }";

static void *write_save(void *save)
{
    ent_save_write(save);
    return NULL;
}

static void play_tick(vault *db, ent_random *random, uint32_t *gold)
{
    for (int i = 0; i < 10; i++) {
        uint32_t number = ent_random_below(random, ACCOUNTS);
        ent_entity *account;
        REQUIRE(!ent_storage_load_by(db->store, vault_type(db, "Account"), "number", &number,
                                     &account));
        REQUIRE(number_of(account, "gold") == gold[number]);
        set_number(account, "gold", ++gold[number]);
        REQUIRE(!ent_random_edit(random, ent_edit_named(account, "history")));
        if (ent_random_chance(random, 50))
            ent_entity_destroy(account);
    }
    rig_play(db->game, 1);
}

START_TEST(the_tick_goes_on_during_a_write)
{
    uint32_t gold[ACCOUNTS] = {0};
    ent_random random = {.state = 1};
    vault *db = vault_start(NULL);
    db->game = rig_start(schema);
    ent_storage_def def = {db->game->world, .location = db->path, .lock_wait_ms = 100000};
    ck_assert_ptr_nonnull(db->store = ent_storage_open(&def, NULL));
    for (int number = 0; number < ACCOUNTS; number++)
        set_number(vault_add(db, "Account"), "number", number);
    for (int round = 0; round < SAVES; round++) {
        ent_save *save;
        pthread_t writer;
        /* A lock holds some of the writes up, so that ticks are sure to pass during those. */
        void *lock = round % 4 ? NULL : vault_lock(db);
        ck_assert_ok(ent_storage_capture(db->store, &save));
        ck_assert_int_eq(pthread_create(&writer, NULL, write_save, save), 0);
        for (int tick = 0; tick < 5; tick++)
            play_tick(db, &random, gold);
        ck_assert(!lock || !ent_save_is_written(save));
        vault_unlock(lock);
        while (!ent_save_is_written(save))
            play_tick(db, &random, gold);
        ck_assert_ok(ent_storage_finish(db->store, save));
        ck_assert_int_eq(pthread_join(writer, NULL), 0);
    }
    vault_open(db, NULL);
    for (ent_id id = 1; id <= ACCOUNTS; id++)
        REQUIRE(number_of(vault_load(db, id), "gold") == gold[id - 1]);
    vault_stop(db);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("threads");
    tcase_add_test(tests, the_tick_goes_on_during_a_write);
    Suite *suite = suite_create("threads");
    suite_add_tcase(suite, tests);
    return suite;
}
