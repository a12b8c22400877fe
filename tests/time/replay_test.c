/* A capture that starts in the middle of a game, played into a replica. */
#include "link.h"
#include "support/buffer.h"

#include <entdef/capture.h>

static void keep(void *context, const void *bytes, size_t size)
{
    buffer_add_bytes(context, bytes, size);
}

static void walk(duel *game, int ticks)
{
    while (ticks--) {
        float x = (float)(ent_world_tick_count(game->world) + 1);
        ck_assert_ok(duel_runner_set_at(game->rival, (ent_vec3){x, 0, 0}));
        ck_assert_ok(duel_runner_push_bag(game->own, &(duel_slot){1, 1}));
        duel_play(game, 1);
    }
}

START_TEST(a_replay_shows_each_tick_as_it_was)
{
    duel *game = duel_start(2, _i ? 20 : 0);
    buffer capture = {.memory = &game->memory};
    ck_assert_ok(duel_runner_set_health_title(game->rival, "Sir"));
    walk(game, 50);
    ck_assert_ok(ent_witness_record(game->witness, (ent_recorder){keep, &capture}));
    walk(game, 100);
    uint64_t last = ent_world_tick_count(game->world);
    duel_play(game, 40);
    ck_assert_double_eq(duel_client_runner_get_at(duel_copy(game, game->rival)).x, (double)last);

    ent_replica *replica = ent_replica_create(&(ent_replica_def){.schema = &duel_client_schema});
    const ent_world *world = ent_replica_world(replica);
    ent_playback playback;
    ck_assert_status(ent_playback_open(&playback, replica, capture.bytes + 1, capture.size - 1),
                     ENT_ERR_MALFORMED);
    ck_assert_ok(ent_playback_open(&playback, replica, capture.bytes, capture.size));
    for (uint64_t tick = last - 80; tick <= last; tick++) {
        ck_assert_ok(ent_playback_advance(&playback, tick));
        const duel_client_runner *rival =
            duel_client_runner_find(world, duel_runner_id(game->rival));
        ck_assert_ptr_nonnull(rival);
        ck_assert_str_eq(duel_client_runner_get_health_title(rival), "Sir");
        ck_assert_double_eq(duel_client_runner_sample_at(rival, replica, (double)tick - 0.5).x,
                            (double)tick - 0.5);
    }
    ck_assert_ok(ent_playback_advance(&playback, UINT64_MAX));
    ck_assert_uint_eq(playback.tick, UINT64_MAX);
    ck_assert_uint_eq(
        duel_client_runner_get_bag(duel_client_runner_find(world, duel_runner_id(game->own)))
            ->count,
        150);
    ent_replica_destroy(replica);
    duel_stop(game);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("replay");
    TCase *tests = tcase_create("replay");
    tcase_add_loop_test(tests, a_replay_shows_each_tick_as_it_was, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
