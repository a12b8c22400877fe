/* The unreliable lane: lost, late and repeated packets. */
#include "field_schema.h"
#include "rig.h"

static const ent_witness_def lossy = {.radius = 50, .unreliable = true};

static ent_status receive(client *peer, ent_packet packet)
{
    return receive_exactly(peer->replica, packet.bytes, packet.size);
}

START_TEST(the_first_packet_is_lost)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    ent_entity *unit = rig_create_at(game, "Unit", 1, 0);
    rig_build(game);
    set_number(unit, "hp", 5);
    rig_play(game, 1);
    ck_assert_ptr_null(client_copy(peer, unit));
    rig_play(game, 1);
    ck_assert_double_eq(number_of(client_copy(peer, unit), "hp"), 5);
    ck_assert_int_eq(ent_replica_level(peer->replica, client_copy(peer, unit)), 0);
    ck_assert_int_eq(peer->enters, 1);
    rig_play(game, 1);
    ck_assert_uint_eq(peer->tick_bytes, 0);
    rig_stop(game);
}
END_TEST

START_TEST(the_last_packet_is_lost_and_the_resend_is_the_latest_value)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    ent_entity *unit = rig_create(game, "Unit");
    rig_play(game, 1);
    set_text(unit, "story", "first draft");
    rig_build(game);
    set_text(unit, "story", "final text");
    rig_build(game);
    for (int i = 0; i < 2; i++) {
        rig_play(game, 1);
        ck_assert(!client_was_sent(peer, "draft"));
    }
    ck_assert_str_eq(text_of(client_copy(peer, unit), "story"), "final text");
    ck_assert_uint_eq(ent_witness_get_stats(peer->witness).lost_packets, 2);
    rig_stop(game);
}
END_TEST

START_TEST(a_lost_value_is_not_resent_once_it_is_out_of_range)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    ent_entity *unit = rig_create(game, "Unit");
    rig_play(game, 1);
    set_text(unit, "title", "duke");
    rig_build(game);
    move_to(unit, 40, 0);
    for (int i = 0; i < 4; i++) {
        rig_play(game, 1);
        ck_assert(!client_was_sent(peer, "duke"));
    }
    move_to(unit, 0, 0);
    rig_play(game, 1);
    ck_assert_str_eq(text_of(client_copy(peer, unit), "title"), "duke");
    rig_stop(game);
}
END_TEST

START_TEST(a_stale_packet_arrives_after_its_alias_was_reused)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    ent_entity *old = rig_create(game, "Unit");
    rig_play(game, 1);
    set_number(old, "hp", 1);
    rig_build(game);
    ent_packet late = peer->packets.items[0];
    ent_entity_destroy(old);
    rig_play(game, 3); /* to learn of the loss, to mend it, and to leave */
    ent_entity *heir = rig_create(game, "Unit");
    rig_play(game, 1);
    set_number(heir, "hp", 2);
    rig_play(game, 1);
    ck_assert_msg(peer->packets.items[0].bytes[4] == late.bytes[4], "the alias was not reused");

    ck_assert_status(receive(peer, late), ENT_ERR_STALE);
    ck_assert_double_eq(number_of(client_copy(peer, heir), "hp"), 2);
    rig_stop(game);
}
END_TEST

START_TEST(an_alias_is_not_reused_until_its_leave_is_acknowledged)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    ent_entity *old = rig_create(game, "Unit");
    rig_play(game, 1);
    ent_entity_destroy(old);
    rig_build(game);
    ent_entity *heir = rig_create(game, "Unit");
    rig_play(game, 3);
    ck_assert_ptr_nonnull(client_copy(peer, heir));
    ck_assert(peer->enters == 2 && peer->leaves == 1);
    rig_stop(game);
}
END_TEST

START_TEST(an_entity_returns_while_its_leave_is_lost)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    ent_entity *unit = rig_create(game, "Unit");
    rig_play(game, 1);
    move_to(unit, 500, 0);
    rig_build(game);
    move_to(unit, 2, 0);
    rig_play(game, 4);
    ck_assert_float_eq(((const ent_vec3 *)value_of(client_copy(peer, unit), "at"))->x, 2);
    ck_assert(peer->enters == 2 && peer->leaves == 1);
    rig_stop(game);
}
END_TEST

START_TEST(a_stale_packet_is_not_acknowledged)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    ent_entity *unit = rig_create(game, "Unit");
    rig_play(game, 1);
    set_number(unit, "hp", 1);
    rig_build(game);
    ent_packet overtaken = peer->packets.items[0];
    set_number(unit, "mana", 2);
    rig_build(game);
    ck_assert_ok(receive(peer, peer->packets.items[0]));
    ck_assert_status(receive(peer, peer->packets.items[0]), ENT_ERR_STALE);
    ck_assert_status(receive(peer, overtaken), ENT_ERR_STALE);
    client_answer(peer);
    rig_play(game, 1);
    ck_assert_double_eq(number_of(client_copy(peer, unit), "hp"), 1);
    rig_stop(game);
}
END_TEST

/* Low bytes are short, but would be misread by a client that has missed 128 steps. */
START_TEST(a_walker_is_placed_right_after_any_run_of_losses)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    ent_entity *unit = rig_create_at(game, "Unit", -40, 0);
    ck_assert_ok(ent_witness_show(peer->witness, unit, 0));
    for (int tick = 0; tick < 70; tick++) {
        move_to(unit, (float)(tick - 40), 0);
        rig_build(game);
        if (tick >= 10 && tick < 10 + _i)
            continue;
        client_deliver(peer);
        ck_assert_float_eq(((const ent_vec3 *)value_of(client_copy(peer, unit), "at"))->x,
                           (float)(tick - 40));
    }
    ck_assert_uint_eq(peer->tick_bytes, 6 + 6); /* the bundle, and a record of one move */
    rig_stop(game);
}
END_TEST

START_TEST(the_packet_that_brought_a_nearer_level_is_lost)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50, .unreliable = true});
    ent_entity *unit = rig_create_at(game, "Unit", 40, 0);
    rig_play(game, 3);
    set_number(unit, "mana", 7);
    rig_play(game, 3);
    move_to(unit, 5, 0);
    rig_build(game);
    set_number(unit, "hp", 8);
    rig_play(game, 4);
    ent_entity *copy = client_copy(peer, unit);
    ck_assert_double_eq(number_of(copy, "mana"), 7);
    ck_assert_double_eq(number_of(copy, "hp"), 8);
    ck_assert_int_eq(ent_replica_level(peer->replica, copy), 0);
    rig_stop(game);
}
END_TEST

/* The tick of a change is kept in 16 bits. */
START_TEST(a_change_is_still_owed_after_any_wait_out_of_range)
{
    static const int waits[] = {UINT16_MAX - 1, UINT16_MAX, UINT16_MAX + 1, UINT16_MAX + 100};
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50, .unreliable = true});
    ent_entity *unit = rig_create_at(game, "Unit", 5, 0);
    rig_play(game, 3);
    move_to(unit, 40, 0);
    rig_play(game, 3);
    set_number(unit, "mana", 7);
    rig_play(game, waits[_i]);
    move_to(unit, 5, 0);
    rig_play(game, 1);
    ck_assert_double_eq(number_of(client_copy(peer, unit), "mana"), 7);
    rig_stop(game);
}
END_TEST

START_TEST(sequence_numbers_wrap)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    ent_entity *unit = rig_create(game, "Unit");
    ent_packet before_wrap = {};
    for (int tick = 1; tick <= 65536 + 50; tick++) {
        set_number(unit, tick == 65534 ? "mana" : "hp", tick);
        rig_build(game);
        if (tick == 65535)
            before_wrap = peer->packets.items[0];
        if (tick < 65533 || tick > 65538)
            client_deliver(peer);
    }
    ck_assert_mem_eq(before_wrap.bytes + 1, "\xff\xff", 2);
    ck_assert_status(receive(peer, before_wrap), ENT_ERR_STALE);
    ck_assert_double_eq(number_of(client_copy(peer, unit), "hp"), 65536 + 50);
    ck_assert_double_eq(number_of(client_copy(peer, unit), "mana"), 65534);
    ck_assert_uint_eq(ent_witness_get_stats(peer->witness).lost_packets, 6);
    rig_stop(game);
}
END_TEST

START_TEST(sequence_numbers_wrap_during_one_large_message)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50, .unreliable = true});
    ent_entity *unit = rig_create(game, "Unit"), *bard = rig_create(game, "Unit");
    rig_play(game, 3);
    set_text(bard, "story", rig_text(game, 's', 2000));
    rig_build(game);
    ent_packet last = peer->packets.items[--peer->packets.count];
    ck_assert_int_eq(last.lane, ENT_LANE_RELIABLE);
    client_deliver(peer);
    for (int tick = 1; tick <= 65000; tick++) {
        set_number(unit, "hp", tick);
        rig_play(game, 1);
    }
    ck_assert_ok(receive(peer, last));
    set_number(unit, "hp", 0);
    rig_play(game, 1);
    ck_assert_uint_eq(strlen(text_of(client_copy(peer, bard), "story")), 2000);
    ck_assert_double_eq(number_of(client_copy(peer, unit), "hp"), 0);
    rig_stop(game);
}
END_TEST

static void change_all(rig *game, int tick)
{
    for (ent_entity *unit = nullptr; (unit = ent_world_next(game->world, nullptr, unit));)
        set_number(unit, "hp", tick);
}

START_TEST(a_client_that_stops_acknowledging_costs_bounded_memory_and_is_reported)
{
    rig *game = rig_start(field_schema);
    client *peer =
        rig_join(game, (ent_witness_def){.radius = 50, .unreliable = true, .timeout_ticks = 3000});
    for (int i = 0; i < 20; i++)
        rig_create(game, "Unit");
    rig_play(game, 2);
    size_t held = 0;
    for (int tick = 0; tick < 2900; tick++) {
        change_all(game, tick);
        rig_build(game);
        held = tick == 1100 ? game->book.bytes : held;
    }
    size_t own = ent_world_memory_use(game->world).witnesses.bytes;
    ck_assert_uint_le(game->book.bytes, held);
    ck_assert_uint_le(peer->tick_bytes, 7); /* an empty bundle, with two bytes of tick */
    ck_assert_ok(ent_witness_status(peer->witness));

    if (_i == 0) {
        rig_play(game, 2);
        ck_assert_double_eq(number_of(ent_world_find(ent_replica_world(peer->replica), 20), "hp"),
                            2899);
    }
    for (int tick = 0; tick < 110; tick++)
        rig_build(game);
    ck_assert_status(ent_witness_status(peer->witness), _i ? ENT_ERR_TIMEOUT : ENT_OK);
    size_t left = ent_world_memory_use(game->world).witnesses.bytes;
    ck_assert(_i == 0 || (left < own / 10 && peer->tick_bytes == 0));
    rig_stop(game);
}
END_TEST

/* An acknowledgement of the tick's last bundle, with an empty bitmap. An empty bundle keeps the
 * replica's numbers in step. */
static void say_nothing_arrived(const client *peer)
{
    const uint8_t *last = peer->packets.items[peer->packets.count - 1].bytes;
    ck_assert_ok(
        ent_replica_receive(peer->replica, (uint8_t[]){2, last[1], last[2], 1, 255, 0}, 6));
    ck_assert_ok(ent_witness_receive(peer->witness, (uint8_t[]){17, last[1], last[2], 0}, 4));
}

START_TEST(a_client_to_which_nothing_arrives_is_sent_little_and_then_timed_out)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    for (int i = 0; i < 1000; i++)
        set_text(rig_create(game, "Unit"), "story", rig_text(game, 's', 160));
    int ticks = 0;
    for (rig_build(game); !ent_witness_status(peer->witness) && ticks < (_i ? 500 : 700); ticks++) {
        ck_assert(ticks < 8 ? peer->tick_bytes > 190000 : peer->tick_bytes <= 3600);
        say_nothing_arrived(peer);
        rig_build(game);
    }
    ck_assert_int_eq(ticks, _i ? 500 : 601);
    if (_i) {
        client_deliver(peer);
        rig_play(game, 1);
        ck_assert_int_eq(peer->enters, 1000);
    }
    ck_assert_status(ent_witness_status(peer->witness), _i ? ENT_OK : ENT_ERR_TIMEOUT);
    rig_stop(game);
}
END_TEST

START_TEST(a_link_that_passes_only_probes_is_timed_out)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    rig_create(game, "Unit");
    for (int tick = 0; tick < 610; tick++) {
        rig_build(game);
        if (peer->tick_bytes == 5)
            client_deliver(peer);
        ck_assert(tick >= 600 || !ent_witness_status(peer->witness));
    }
    ck_assert_status(ent_witness_status(peer->witness), ENT_ERR_TIMEOUT);
    rig_stop(game);
}
END_TEST

START_TEST(a_large_value_does_not_overtake_creation_nor_an_old_packet_overtake_it)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, lossy);
    ent_entity *unit = rig_create(game, "Unit");
    rig_build(game);
    const char *saga = rig_text(game, 's', 5000);
    set_text(unit, "story", saga);
    rig_build(game);
    ck_assert(!client_was_sent(peer, "ssss"));
    rig_play(game, 4);
    ck_assert_str_eq(text_of(client_copy(peer, unit), "story"), saga);

    set_text(unit, "story", "short");
    rig_build(game);
    ent_packet late = peer->packets.items[0];
    set_text(unit, "story", saga + 1);
    rig_build(game);
    client_deliver_reliable(peer);
    ck_assert_status(receive(peer, late), ENT_ERR_STALE);
    ck_assert_str_eq(text_of(client_copy(peer, unit), "story"), saga + 1);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("loss");
    tcase_add_test(tests, the_first_packet_is_lost);
    tcase_add_test(tests, the_last_packet_is_lost_and_the_resend_is_the_latest_value);
    tcase_add_test(tests, a_lost_value_is_not_resent_once_it_is_out_of_range);
    tcase_add_test(tests, a_stale_packet_arrives_after_its_alias_was_reused);
    tcase_add_test(tests, an_alias_is_not_reused_until_its_leave_is_acknowledged);
    tcase_add_test(tests, an_entity_returns_while_its_leave_is_lost);
    tcase_add_test(tests, a_stale_packet_is_not_acknowledged);
    tcase_add_loop_test(tests, a_walker_is_placed_right_after_any_run_of_losses, 0, 40);
    tcase_add_test(tests, sequence_numbers_wrap);
    tcase_add_loop_test(
        tests, a_client_that_stops_acknowledging_costs_bounded_memory_and_is_reported, 0, 2);
    tcase_add_test(tests, a_large_value_does_not_overtake_creation_nor_an_old_packet_overtake_it);
    tcase_add_test(tests, the_packet_that_brought_a_nearer_level_is_lost);
    tcase_add_loop_test(tests, a_change_is_still_owed_after_any_wait_out_of_range, 0, 4);
    tcase_add_test(tests, sequence_numbers_wrap_during_one_large_message);
    tcase_add_loop_test(tests, a_client_to_which_nothing_arrives_is_sent_little_and_then_timed_out,
                        0, 2);
    tcase_add_test(tests, a_link_that_passes_only_probes_is_timed_out);
    Suite *suite = suite_create("loss");
    suite_add_tcase(suite, tests);
    return suite;
}
