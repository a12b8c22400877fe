/* Packet sizes, budgets, priority, and values larger than a packet. */
#include "field_schema.h"
#include "rig.h"

static void play_within(rig *game, client *peer, size_t packet_bytes, size_t budget_bytes)
{
    rig_play(game, 1);
    ck_assert_uint_le(peer->tick_bytes, budget_bytes);
    for (size_t i = 0; i < peer->packets.count; i++)
        ck_assert_uint_le(peer->packets.items[i].size, packet_bytes);
}

START_TEST(a_thousand_entities_in_view_at_1200_bytes_a_tick)
{
    enum {
        COUNT = 1000,
        TICKS = 200
    };
    rig *game = rig_start(field_schema);
    client *peer =
        rig_join(game, (ent_witness_def){.radius = 100, .budget_bytes = 1200, .unreliable = _i});
    ent_entity *units[COUNT];
    int updates[COUNT] = {}, stalest = 0;
    for (int i = COUNT; i-- > 0;)
        units[i] = rig_create_at(game, "Unit", (float)i / 10, 0);
    ent_entity *hero = rig_create_at(game, "Unit", 90, 0);
    ck_assert_ok(ent_witness_set_owned(peer->witness, hero));
    play_within(game, peer, 1200, 1200);
    ck_assert(client_copy(peer, units[0]) && !client_copy(peer, units[100]));

    for (int tick = 1; tick <= TICKS; tick++) {
        for (ent_entity *unit = nullptr; (unit = ent_world_next(game->world, nullptr, unit));)
            set_number(unit, "hp", tick);
        play_within(game, peer, 1200, 1200);
        ck_assert_uint_ge(peer->tick_bytes, 1150);
        ck_assert_double_eq(number_of(client_copy(peer, hero), "hp"), tick);
        for (int i = 0; i < COUNT && tick > TICKS / 2; i++) {
            int age = tick - (int)number_of(client_copy(peer, units[i]), "hp");
            updates[i] += age == 0;
            stalest = age > stalest ? age : stalest;
        }
    }
    ck_assert_int_le(stalest, 25);
    ck_assert_int_ge(updates[0], (intmax_t)4 * updates[COUNT - 1]);
    for (int tick = 0; tick < 9; tick++)
        play_within(game, peer, 1200, 1200);
    for (int i = 0; i < COUNT; i++)
        ck_assert_double_eq(number_of(client_copy(peer, units[i]), "hp"), TICKS);
    ck_assert_uint_eq(ent_witness_get_stats(peer->witness).waiting, 0);
    rig_stop(game);
}
END_TEST

START_TEST(a_value_bigger_than_a_packet_arrives_while_small_ones_keep_flowing)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(
        game, (ent_witness_def){
                  .radius = 50, .max_packet_bytes = 64, .budget_bytes = 300, .unreliable = _i});
    ent_entity *unit = rig_create(game, "Unit");
    rig_play(game, 2);
    const char *saga = rig_text(game, 's', 10000);
    set_text(unit, "story", saga);
    for (int tick = 1; tick <= 60; tick++) {
        set_number(unit, "hp", tick);
        play_within(game, peer, 64, 300);
        ck_assert_double_ge(number_of(client_copy(peer, unit), "hp"), tick == 1 ? 1 : tick - 1);
    }
    ck_assert_str_eq(text_of(client_copy(peer, unit), "story"), saga);
    rig_stop(game);
}
END_TEST

START_TEST(a_large_value_is_held_once_for_all_its_clients_and_then_let_go)
{
    enum {
        CLIENTS = 30,
        SIZE = 200000
    };
    rig *game = rig_start(field_schema);
    ent_entity *unit = rig_create(game, "Unit");
    for (int i = 0; i < CLIENTS; i++)
        rig_join(game, (ent_witness_def){.radius = 50,
                                         .budget_bytes = 20000 + 1000 * (uint32_t)i,
                                         .unreliable = _i});
    rig_play(game, 4);
    const char *saga = rig_text(game, 's', SIZE);
    set_text(unit, "story", saga);
    ent_world_memory before = ent_world_memory_use(game->world), now;
    size_t idle = before.sync.bytes + before.witnesses.bytes;
    for (int tick = 0; tick < 20; tick++) {
        rig_play(game, 1);
        now = ent_world_memory_use(game->world);
        ck_assert_uint_le(now.sync.bytes + now.witnesses.bytes, idle + (size_t)CLIENTS / 5 * SIZE);
    }
    for (int i = 0; i < CLIENTS; i++)
        ck_assert_str_eq(text_of(client_copy(game->clients.items[i], unit), "story"), saga);
    rig_play(game, 1100);
    now = ent_world_memory_use(game->world);
    ck_assert_uint_le(now.sync.bytes + now.witnesses.bytes, idle + SIZE);
    rig_stop(game);
}
END_TEST

START_TEST(a_creation_bigger_than_a_packet_shows_whole_or_not_at_all)
{
    rig *game = rig_start(field_schema);
    client *peer =
        rig_join(game, (ent_witness_def){.radius = 50, .budget_bytes = 1200, .unreliable = _i});
    ent_entity *unit = rig_create(game, "Unit");
    const char *saga = rig_text(game, 's', 10000);
    set_text(unit, "story", saga);
    int ticks = 0;
    for (; !client_copy(peer, unit) && ticks < 20; ticks++) {
        set_number(unit, "hp", ticks);
        play_within(game, peer, 1200, 1200);
    }
    ck_assert_int_eq(ticks, 9);
    ck_assert_str_eq(text_of(client_copy(peer, unit), "story"), saga);
    rig_play(game, 1);
    ck_assert_double_eq(number_of(client_copy(peer, unit), "hp"), 8);
    rig_stop(game);
}
END_TEST

START_TEST(a_large_value_stops_in_mid_transfer_when_it_may_no_longer_be_seen)
{
    rig *game = rig_start(field_schema);
    client *peer =
        rig_join(game, (ent_witness_def){.radius = 50, .budget_bytes = 500, .unreliable = _i});
    ent_entity *unit = rig_create(game, "Unit");
    rig_play(game, 2);
    const char *title = rig_text(game, 't', 5000);
    set_text(unit, "title", title);
    rig_play(game, 2);
    ck_assert(client_was_sent(peer, "tttt"));
    move_to(unit, 40, 0);
    for (int tick = 0; tick < 20; tick++) {
        rig_play(game, 1);
        ck_assert(!client_was_sent(peer, "tttt"));
    }
    move_to(unit, 0, 0);
    rig_play(game, 15);
    ck_assert_str_eq(text_of(client_copy(peer, unit), "title"), title);
    rig_stop(game);
}
END_TEST

START_TEST(a_busy_owner_does_not_starve_the_large_values_of_others)
{
    rig *game = rig_start(field_schema);
    client *peer =
        rig_join(game, (ent_witness_def){.radius = 50, .budget_bytes = 400, .unreliable = _i});
    ent_entity *hero = rig_create(game, "Unit"), *bard = rig_create_at(game, "Unit", 45, 0);
    ck_assert_ok(ent_witness_set_owned(peer->witness, hero));
    set_text(bard, "story", rig_text(game, 's', 900));
    for (int tick = 0; tick < 30; tick++) {
        set_text(hero, "diary", rig_text(game, (char)('A' + tick), 900));
        play_within(game, peer, 400, 400);
    }
    ck_assert_uint_eq(strlen(text_of(client_copy(peer, bard), "story")), 900);
    ck_assert_int_ge(text_of(client_copy(peer, hero), "diary")[0], 'A' + 20);
    rig_stop(game);
}
END_TEST

START_TEST(large_values_that_keep_changing_take_turns)
{
    rig *game = rig_start(field_schema);
    client *peer =
        rig_join(game, (ent_witness_def){.radius = 50, .budget_bytes = 400, .unreliable = _i});
    ent_entity *units[] = {rig_create(game, "Unit"), rig_create_at(game, "Unit", 1, 0),
                           rig_create_at(game, "Unit", 2, 0), rig_create_at(game, "Unit", 49, 0)};
    ck_assert_ok(ent_witness_set_owned(peer->witness, units[0]));
    rig_play(game, 4);
    for (int tick = 0; tick < 80; tick++) {
        for (size_t i = 0; i < COUNT_OF(units); i++)
            set_text(units[i], "story", rig_text(game, (char)('!' + tick), 900));
        play_within(game, peer, 400, 400);
    }
    for (size_t i = 0; i < COUNT_OF(units); i++)
        ck_assert_int_ge(text_of(client_copy(peer, units[i]), "story")[0], '!' + (i ? 50 : 65));
    rig_stop(game);
}
END_TEST

/* With a budget and one busy entity, and then with none and 70; each on both lanes. */
START_TEST(large_values_that_change_each_tick_let_a_newcomer_in)
{
    uint32_t budget = _i / 2 ? 0 : 2400;
    rig *game = rig_start(field_schema);
    client *peer = rig_join(
        game, (ent_witness_def){.radius = 50, .budget_bytes = budget, .unreliable = _i % 2});
    ent_entity *busy[70], *newcomer = nullptr;
    size_t count = budget ? 1 : COUNT_OF(busy);
    for (size_t i = 0; i < count; i++)
        busy[i] = rig_create(game, "Unit");
    for (int tick = 0; tick < 20; tick++) {
        for (size_t i = 0; i < count; i++)
            set_text(busy[i], "story", rig_text(game, (char)('A' + tick), 3000));
        if (tick == 10) {
            newcomer = rig_create_at(game, "Unit", 49, 0);
            set_text(newcomer, "story", rig_text(game, 'n', 1500));
        }
        rig_play(game, 1);
    }
    ck_assert_ptr_nonnull(client_copy(peer, newcomer));
    ck_assert_uint_eq(strlen(text_of(client_copy(peer, newcomer), "story")), 1500);
    for (size_t i = 0; i < count; i++)
        ck_assert_int_ge(text_of(client_copy(peer, busy[i]), "story")[0], 'A' + 14);
    rig_stop(game);
}
END_TEST

/* The caller takes 2,400 bytes a tick; then 24,000 at every tenth; and then stops taking any. */
START_TEST(a_client_is_not_timed_out_while_its_packets_are_being_taken)
{
    rig *game = rig_start("@entity Map { tiles: str @own_client, @method ping() @client }");
    client *peer = rig_join(game, (ent_witness_def){.unreliable = true});
    ent_entity *level = rig_create(game, "Map");
    ck_assert_ok(ent_witness_set_owned(peer->witness, level));
    rig_play(game, 3);
    set_text(level, "tiles", rig_text(game, 't', 2 << 20));
    ck_assert_ok(ent_entity_call(level, 0, ENT_REACH_ONE, nullptr));
    size_t period = _i == 1 ? 10 : 1;
    for (size_t tick = 1; tick <= 1000; tick++) {
        ck_assert_ok(ent_world_tick(game->world));
        size_t room = tick % period || (_i == 2 && tick > 300) ? 0 : 2400 * period;
        for (ent_packet packet; room >= 1200 && ent_witness_next_packet(peer->witness, &packet);) {
            ck_assert_ok(ent_replica_receive(peer->replica, packet.bytes, packet.size));
            room -= packet.size;
        }
        client_answer(peer);
        ck_assert(tick > 900 || !ent_witness_status(peer->witness));
    }
    ck_assert_status(ent_witness_status(peer->witness), _i == 2 ? ENT_ERR_TIMEOUT : ENT_OK);
    ck_assert_uint_eq(strlen(text_of(client_copy(peer, level), "tiles")), _i == 2 ? 0 : 2 << 20);
    rig_stop(game);
}
END_TEST

START_TEST(a_new_owner_gets_the_present_value_while_the_last_is_stalled_on_an_old_one)
{
    const ent_witness_def def = {.radius = 50, .budget_bytes = 2000};
    rig *game = rig_start(field_schema);
    client *stalled = rig_join(game, def), *next = rig_join(game, def);
    ent_entity *hero = rig_create(game, "Unit");
    set_text(hero, "diary", rig_text(game, 'a', 30000));
    rig_play(game, 2);
    ck_assert_ok(ent_witness_set_owned(stalled->witness, hero));
    rig_play(game, 2);
    ck_assert_ok(ent_witness_set_owned(stalled->witness, nullptr));
    set_text(hero, "diary", rig_text(game, 'b', 30000));
    rig_play(game, 1);
    ck_assert_ok(ent_witness_set_owned(next->witness, hero));
    rig_play(game, 30);
    ck_assert_int_eq(text_of(client_copy(next, hero), "diary")[0], 'b');
    rig_stop(game);
}
END_TEST

START_TEST(untaken_packets_hold_later_ones_back)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50});
    ent_entity *unit = rig_create(game, "Unit");
    for (int tick = 0; tick < 100; tick++) {
        set_number(unit, "hp", tick);
        ck_assert_ok(ent_world_tick(game->world));
    }
    rig_play(game, 1);
    ck_assert_uint_eq(peer->packets.count, 1);
    rig_play(game, 1);
    ck_assert_double_eq(number_of(client_copy(peer, unit), "hp"), 99);
    rig_stop(game);
}
END_TEST

/* One client is sent shared news. The other is a tick behind, so its update is encoded afresh. */
/* A stream's bundle, after its tick. */
static const char *records_of(rig *game, ent_packet packet)
{
    size_t head = packet.bytes[1] < 128 ? 2 : 3;
    return rig_hex(game, (ent_packet){packet.bytes + head, packet.size - head, packet.lane});
}

START_TEST(a_change_is_the_same_bytes_whether_shared_or_caught_up)
{
    static const char *const names[] = {"yaw", "a", "b", "c", "d", "e", "f", "g"};
    rig *game = rig_start("@levels Sight { near(radius=10) }\n"
                          "@entity Unit @levels(Sight) {\n"
                          "  at: vec3 @position @all_clients, beat: u8 @all_clients\n"
                          "  yaw: f32 @all_clients @range(0, 1000) @quantize(0.5)\n"
                          "  a: u8 @all_clients, b: i64 @all_clients, c: u16 @all_clients\n"
                          "  d: f32 @all_clients @quantize(0.25), e: u32 @own_client\n"
                          "  f: f64 @all_clients @detail(near), g: i16 @all_clients @detail(near)\n"
                          "}");
    ent_entity *unit = rig_create_at(game, "Unit", _i ? 20 : 1, 0);
    client *prompt = rig_join(game, (ent_witness_def){.radius = 50});
    client *late = rig_join(game, (ent_witness_def){.radius = 50});
    rig_play(game, 1);
    for (unsigned mask = 1; mask < 256; mask++) {
        ent_packet packet;
        set_number(unit, "beat", mask);
        ck_assert_ok(ent_world_tick(game->world));
        ck_assert(ent_witness_next_packet(prompt->witness, &packet));
        const char *beat = rig_hex(game, packet);
        for (unsigned bit = 0; bit < COUNT_OF(names); bit++) {
            if (mask >> bit & 1)
                set_number(unit, names[bit], mask);
        }
        ck_assert_ok(ent_world_tick(game->world));
        bool is_seen = ent_witness_next_packet(prompt->witness, &packet);
        const char *shared = is_seen ? records_of(game, packet) : "";
        ck_assert(is_seen == ((mask & (_i ? 0x1f : 0xdf)) != 0));
        ck_assert(ent_witness_next_packet(late->witness, &packet));
        ck_assert_str_eq(rig_hex(game, packet), beat);
        ck_assert_ok(ent_world_tick(game->world));
        is_seen = ent_witness_next_packet(late->witness, &packet);
        ck_assert_str_eq(is_seen ? records_of(game, packet) : "", shared);
    }
    rig_stop(game);
}
END_TEST

START_TEST(limits_are_refused_at_once)
{
    rig *game = rig_start(field_schema);
    const ent_witness_def refused[] = {{.radius = -1},
                                       {.hysteresis = 1e30f},
                                       {.max_packet_bytes = 63},
                                       {.max_packet_bytes = 65536},
                                       {.budget_bytes = 127}};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ck_assert_ptr_null(ent_witness_create(game->world, &refused[i]));
    client *peer = rig_join(game, (ent_witness_def){.radius = 50});
    ck_assert_status(ent_witness_set_budget(peer->witness, 5), ENT_ERR_RANGE);
    for (int i = 0; i < ENT_MAX_IN_VIEW; i++)
        rig_create(game, "Unit");
    rig_play(game, 1);
    ck_assert_int_eq(peer->enters, ENT_MAX_IN_VIEW);
    rig_create(game, "Unit");
    rig_build(game);
    ck_assert_status(ent_witness_status(peer->witness), ENT_ERR_LIMIT);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("budget");
    tcase_add_loop_test(tests, a_thousand_entities_in_view_at_1200_bytes_a_tick, 0, 2);
    tcase_add_loop_test(tests, a_value_bigger_than_a_packet_arrives_while_small_ones_keep_flowing,
                        0, 2);
    tcase_add_loop_test(tests, a_creation_bigger_than_a_packet_shows_whole_or_not_at_all, 0, 2);
    tcase_add_loop_test(tests, a_large_value_stops_in_mid_transfer_when_it_may_no_longer_be_seen, 0,
                        2);
    tcase_add_loop_test(tests, a_busy_owner_does_not_starve_the_large_values_of_others, 0, 2);
    tcase_add_test(tests, untaken_packets_hold_later_ones_back);
    tcase_add_loop_test(tests, a_change_is_the_same_bytes_whether_shared_or_caught_up, 0, 2);
    tcase_add_loop_test(tests, a_large_value_is_held_once_for_all_its_clients_and_then_let_go, 0,
                        2);
    tcase_add_test(tests, limits_are_refused_at_once);
    tcase_add_loop_test(tests, large_values_that_keep_changing_take_turns, 0, 2);
    tcase_add_test(tests,
                   a_new_owner_gets_the_present_value_while_the_last_is_stalled_on_an_old_one);
    tcase_add_loop_test(tests, large_values_that_change_each_tick_let_a_newcomer_in, 0, 4);
    tcase_add_loop_test(tests, a_client_is_not_timed_out_while_its_packets_are_being_taken, 0, 3);
    Suite *suite = suite_create("budget");
    suite_add_tcase(suite, tests);
    return suite;
}
