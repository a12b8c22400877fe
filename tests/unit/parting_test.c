/* What clients are told of an entity that is destroyed: its creation, its last values, its calls.
 */
#include "call_rig.h"

/* The loop tests take a stream at 0, and the unreliable lane at 1. */
static ent_witness_def def_for(int lane)
{
    return (ent_witness_def){.radius = 50, .unreliable = lane};
}

/* A tick whose unreliable packets are all lost. */
static void lose_tick(rig *game, client *peer)
{
    rig_build(game);
    client_deliver_reliable(peer);
}

START_TEST(an_entity_that_lives_for_less_than_a_tick_is_seen_if_it_calls)
{
    rig *game = rig_start(call_schema);
    client *near = rig_join(game, def_for(_i)), *far = rig_join(game, def_for(_i));
    ear *close = ear_on_client(near), *distant = ear_on_client(far);
    ent_witness_set_viewpoint(far->witness, &(ent_viewpoint){.x = 500});
    ent_entity *blast = rig_create(game, "Hero"), *mute = rig_create(game, "Hero");
    set_number(blast, "hp", 3);
    ck_assert_ok(CALL_ALL(blast, "tell", 1));
    ck_assert_ok(ent_entity_destroy(blast));
    ck_assert_ok(ent_entity_destroy(mute));
    rig_play(game, 6);
    ck_assert_double_eq(close->calls.items[0].hp, 3);
    ear_expect(close, "tell(1)");
    ear_expect(distant, "");
    ck_assert(near->enters == 1 && near->leaves == 1 && far->enters == 0);
    rig_stop(game);
}
END_TEST

START_TEST(a_lost_creation_is_sent_again_after_the_destruction)
{
    rig *game = rig_start(call_schema);
    client *peer = rig_join(game, def_for(1));
    ear *screen = ear_on_client(peer);
    ent_entity *shell = rig_create(game, "Hero");
    lose_tick(game, peer);
    if (_i)
        ck_assert_ok(CALL_ALL(shell, "tell", 1));
    ck_assert_ok(ent_entity_destroy(shell));
    lose_tick(game, peer);
    ck_assert_uint_eq(ent_witness_get_stats(peer->witness).in_view, 0);
    rig_play(game, 10);
    ear_expect(screen, _i ? "tell(1)" : "");
    ck_assert(peer->enters == 1 && peer->leaves == 1);
    ck_assert_uint_eq(ent_witness_get_stats(peer->witness).waiting, 0);
    rig_stop(game);
}
END_TEST

START_TEST(the_last_writes_arrive_before_the_leave)
{
    rig *game = rig_start(call_schema);
    client *peer = rig_join(game, def_for(_i));
    ent_entity *wolf = rig_create(game, "Hero");
    ent_id id = wolf->id;
    set_number(wolf, "hp", 100);
    rig_play(game, 2);
    const ent_entity *copy = ent_world_find(ent_replica_world(peer->replica), id);
    set_number(wolf, "hp", 0);
    ck_assert_ok(ent_entity_destroy(wolf));
    lose_tick(game, peer);
    ck_assert_int_eq(peer->leaves, !_i);
    for (int tick = 0; tick < 10 && !peer->changes; tick++)
        rig_play(game, 1);
    ck_assert_int_eq(peer->changes, 1);
    if (_i)
        ck_assert_double_eq(number_of(copy, "hp"), 0);
    rig_play(game, 3);
    ck_assert_int_eq(peer->leaves, 1);
    rig_stop(game);
}
END_TEST

START_TEST(a_hidden_entitys_last_tick_stays_hidden)
{
    rig *game = rig_start(call_schema);
    client *peer = rig_join(game, def_for(_i));
    ear *screen = ear_on_client(peer);
    ent_entity *spy = rig_create(game, "Hero");
    rig_play(game, 2);
    ck_assert_ok(ent_witness_hide(peer->witness, spy));
    set_number(spy, "hp", 7);
    ck_assert_ok(CALL_ALL(spy, "tell", 1));
    ck_assert_ok(ent_entity_destroy(spy));
    rig_play(game, 5);
    ear_expect(screen, "");
    ck_assert(peer->changes == 0 && peer->leaves == 1);
    rig_stop(game);
}
END_TEST

START_TEST(an_owner_that_respawns_at_once_hears_of_its_death_first)
{
    rig *game = rig_start(call_schema);
    client *owner = join_as_hero(game, def_for(_i), nullptr);
    ear *screen = ear_on_client(owner);
    ent_entity *old = ent_witness_owned(owner->witness), *next = rig_create(game, "Hero");
    set_number(old, "hp", 1);
    set_number(next, "hp", 90);
    ck_assert_ok(CALL_ALL(next, "tell", 1));
    ck_assert_ok(CALL(old, "tell", 2));
    ck_assert_ok(ent_entity_destroy(old));
    ck_assert_ok(ent_witness_set_owned(owner->witness, next));
    rig_play(game, 12);
    ck_assert(screen->calls.count == 2 && screen->calls.items[0].hp == 1);
    ear_expect(screen, "tell(2) tell(1)");
    ck_assert_uint_eq(ent_replica_owned(owner->replica)->id, next->id);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("parting");
    tcase_add_loop_test(tests, an_entity_that_lives_for_less_than_a_tick_is_seen_if_it_calls, 0, 2);
    tcase_add_loop_test(tests, a_lost_creation_is_sent_again_after_the_destruction, 0, 2);
    tcase_add_loop_test(tests, the_last_writes_arrive_before_the_leave, 0, 2);
    tcase_add_loop_test(tests, a_hidden_entitys_last_tick_stays_hidden, 0, 2);
    tcase_add_loop_test(tests, an_owner_that_respawns_at_once_hears_of_its_death_first, 0, 2);
    Suite *suite = suite_create("parting");
    suite_add_tcase(suite, tests);
    return suite;
}
