/* Faults that seeds have found, each cut down to its cause. */
#include "field_schema.h"
#include "rig.h"

START_TEST(an_owned_entity_that_comes_late_in_fragments_does_not_displace_the_next)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, (ent_witness_def){.unreliable = true});
    ent_entity *first = rig_create(game, "Unit"), *second = rig_create(game, "Unit");
    set_text(first, "story", rig_text(game, 's', 5000));
    ck_assert_ok(ent_witness_set_owned(peer->witness, first));
    rig_build(game);
    VEC(ent_packet) delayed = {};
    for (size_t i = 0; i < peer->packets.count; i++)
        VEC_PUSH(&game->memory, delayed, peer->packets.items[i]);
    ck_assert_uint_gt(delayed.count, 1);

    ck_assert_ok(ent_witness_set_owned(peer->witness, second));
    rig_play(game, 2);
    for (size_t i = 0; i < delayed.count; i++)
        ck_assert_ok(
            ent_replica_receive(peer->replica, delayed.items[i].bytes, delayed.items[i].size));
    rig_play(game, 4);
    ck_assert_ptr_null(client_copy(peer, first));
    ck_assert_ptr_nonnull(ent_replica_owned(peer->replica));
    ck_assert_uint_eq(ent_replica_owned(peer->replica)->id, second->id);
    rig_stop(game);
}
END_TEST

START_TEST(an_override_ends_with_its_entity_though_the_id_returns_to_the_same_slot)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50});
    ent_entity *thief = rig_create(game, "Unit");
    const ent_entity was = *thief;
    ck_assert_ok(ent_witness_hide(peer->witness, thief));
    rig_play(game, 1);
    ent_entity_destroy(thief);
    rig_play(game, 1);
    ck_assert_ok(ent_entity_restore(game->world, was.type, was.id, &thief));
    ck_assert_uint_eq(thief->slot, was.slot);
    rig_play(game, 1);
    ck_assert_ptr_nonnull(client_copy(peer, thief));
    rig_stop(game);
}
END_TEST

/* Delivers the last tick's packets, and loses the answers. */
static void deliver_unanswered(client *peer)
{
    for (size_t i = 0; i < peer->packets.count; i++)
        ck_assert_ok(receive_exactly(peer->replica, peer->packets.items[i].bytes,
                                     peer->packets.items[i].size));
    for (ent_packet answer; ent_replica_next_packet(peer->replica, &answer);)
        continue;
}

START_TEST(a_step_after_a_repeated_enter_that_is_lost_does_not_count_from_the_first)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50, .unreliable = true});
    ent_entity *unit = rig_create_at(game, "Unit", 1, 0);
    for (int tick = 0; tick < 100; tick++) {
        set_number(unit, "hp", tick);
        rig_build(game);
        deliver_unanswered(peer);
    }
    set_number(unit, "hp", 100);
    rig_play(game, 1);
    move_to(unit, 40, 0);
    rig_build(game);
    ck_assert_msg(client_was_sent(peer, "\xff\x01"), "the enter was not repeated");
    move_to(unit, 41, 0);
    rig_build(game);
    deliver_unanswered(peer);
    ck_assert_float_eq(((const ent_vec3 *)value_of(client_copy(peer, unit), "at"))->x, 41);
    rig_stop(game);
}
END_TEST

START_TEST(a_step_does_not_count_from_a_position_whose_large_message_was_abandoned)
{
    rig *game = rig_start("@levels Sight { near(radius=10, hysteresis=0) }\n"
                          "@entity Unit @levels(Sight) {\n"
                          "  at: vec3 @all_clients @position @volatile(0.5) @quantize(0.0625)\n"
                          "  a: str @all_clients @detail(near), b: str @all_clients @detail(near)\n"
                          "  c: str @all_clients @detail(near) }");
    client *peer =
        rig_join(game, (ent_witness_def){.radius = 50, .budget_bytes = 128, .unreliable = true});
    ent_entity *unit = rig_create_at(game, "Unit", -9, 0);
    rig_play(game, 4);
    set_text(unit, "a", rig_text(game, 'a', 50));
    set_text(unit, "b", rig_text(game, 'b', 50));
    set_text(unit, "c", rig_text(game, 'c', 1000));
    move_to(unit, 9, 0);
    rig_play(game, 3);
    move_to(unit, 11, 0);
    rig_build(game);
    move_to(unit, 12, 0);
    rig_build(game);
    deliver_unanswered(peer);
    ck_assert_float_eq(((const ent_vec3 *)value_of(client_copy(peer, unit), "at"))->x, 12);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("found");
    tcase_add_test(tests, an_owned_entity_that_comes_late_in_fragments_does_not_displace_the_next);
    tcase_add_test(tests, an_override_ends_with_its_entity_though_the_id_returns_to_the_same_slot);
    tcase_add_test(tests, a_step_after_a_repeated_enter_that_is_lost_does_not_count_from_the_first);
    tcase_add_test(tests, a_step_does_not_count_from_a_position_whose_large_message_was_abandoned);
    Suite *suite = suite_create("found");
    suite_add_tcase(suite, tests);
    return suite;
}
