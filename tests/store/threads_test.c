/* The world plays, loads and searches while another thread writes. It does without the rig, so that
 * little has to be built again for ThreadSanitizer. */
#include "bank.h"
#include "check_main.h"
#include "engine.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    ACCOUNTS = 300,
    SAVES = 40
};

typedef struct game {
    ent_world *world;
    ent_store *store;
    uint32_t turn;
    uint32_t gold[ACCOUNTS];
} game;

static void start(game *self, const char *location)
{
    ent_store_error error;
    self->world = ent_world_create(&(ent_world_def){.schema = &bank_schema});
    self->store = ent_store_open(
        &(ent_store_def){self->world, location, engine_backend(), .lock_wait_ms = 100000}, &error);
    ck_assert_msg(self->store, "%s", error.message);
}

static void stop(game *self)
{
    REQUIRE(!ent_store_close(self->store));
    ent_world_destroy(self->world);
}

static bank_account *load(game *self, uint32_t number)
{
    ent_entity *entity;
    REQUIRE(!ent_store_load_by(self->store, &bank_account_entity_type, "number", &number, &entity));
    bank_account *account = bank_account_from(entity);
    REQUIRE(bank_account_get_gold(account) == self->gold[number]);
    return account;
}

static void play_tick(game *self)
{
    for (int i = 0; i < 10; i++) {
        uint32_t random = ++self->turn * UINT32_C(2654435761) >> 8, number = random % ACCOUNTS;
        bank_account *account = load(self, number);
        bank_account_set_gold(account, ++self->gold[number]);
        REQUIRE(!bank_account_push_history(account, "paid"));
        if (random >> 20 & 1)
            ent_entity_destroy(bank_account_entity(account));
    }
    REQUIRE(!ent_world_tick(self->world));
}

static void *write_save(void *save)
{
    ent_save_write(save);
    return nullptr;
}

static void save_while_playing(game *self, void *lock)
{
    ent_save *save;
    pthread_t writer;
    REQUIRE(!ent_store_capture(self->store, &save));
    REQUIRE(!pthread_create(&writer, nullptr, write_save, save));
    for (int tick = 0; tick < 5; tick++)
        play_tick(self);
    REQUIRE(!lock || !ent_save_is_written(save));
    engine_unlock(lock);
    while (!ent_save_is_written(save))
        play_tick(self);
    /* Before the join, so that ent_save_is_written alone orders the two threads. */
    REQUIRE(!ent_store_finish(self->store, save));
    REQUIRE(!pthread_join(writer, nullptr));
}

START_TEST(the_tick_goes_on_during_a_write)
{
    game self = {};
    char *location = engine_create();
    start(&self, location);
    for (uint32_t number = 0; number < ACCOUNTS; number++) {
        bank_account *account = bank_account_create(self.world);
        bank_account_set_number(account, number);
        REQUIRE(!ent_store_add(self.store, bank_account_entity(account)));
    }
    for (int round = 0; round < SAVES; round++) {
        play_tick(&self);
        /* A lock holds some of the writes up, so that ticks are sure to pass during those. */
        save_while_playing(&self, round % 4 ? nullptr : engine_lock(location));
    }
    stop(&self);
    start(&self, location);
    for (uint32_t number = 0; number < ACCOUNTS; number++)
        load(&self, number);
    stop(&self);
    engine_destroy(location);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("threads");
    tcase_add_test(tests, the_tick_goes_on_during_a_write);
    Suite *suite = suite_create("threads");
    suite_add_tcase(suite, tests);
    return suite;
}
