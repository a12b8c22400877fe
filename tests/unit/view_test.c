/* Who sees whom, at what level, and what they are told. */
#include "field_schema.h"
#include "rig.h"

#include <math.h>

static const ent_witness_def usual = {.radius = 50, .hysteresis = 5};

static ent_vec3 place_of(const client *peer, const ent_entity *entity)
{
    return *(const ent_vec3 *)value_of(client_copy(peer, entity), "at");
}

START_TEST(an_entity_enters_at_the_radius_and_leaves_past_the_hysteresis)
{
    static const struct {
        float x;
        int level;
    } walk[] = {{50.1f, ENT_LEVEL_UNSEEN},
                {50, 2},
                {55, 2},
                {55.1f, ENT_LEVEL_UNSEEN},
                {51, ENT_LEVEL_UNSEEN},
                {30.1f, 2},
                {30, 1},
                {32, 1},
                {32.1f, 2},
                {10, 0},
                {12, 0},
                {12.1f, 1},
                {10.1f, 1},
                {-3, 0},
                {31, 1}};
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, usual);
    ent_entity *unit = rig_create(game, "Unit");
    for (size_t i = 0; i < COUNT_OF(walk); i++) {
        move_to(unit, walk[i].x, 0);
        rig_play(game, 1);
        ent_entity *copy = client_copy(peer, unit);
        ck_assert_int_eq(ent_witness_level(peer->witness, unit), walk[i].level);
        ck_assert_int_eq(copy ? ent_replica_level(peer->replica, copy) : ENT_LEVEL_UNSEEN,
                         walk[i].level);
    }
    ck_assert(peer->enters == 2 && peer->leaves == 1 && peer->levels == 6);
    rig_stop(game);
}
END_TEST

START_TEST(a_near_only_field_changed_while_far_away_arrives_on_approach)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50, .unreliable = _i});
    ent_entity *unit = rig_create_at(game, "Unit", 5, 0);
    rig_play(game, 1);
    move_to(unit, 40, 0);
    rig_play(game, 2);
    set_number(unit, "mana", 7);
    rig_play(game, 1);
    ck_assert_uint_eq(peer->tick_bytes, 0);
    ck_assert_double_eq(number_of(client_copy(peer, unit), "mana"), 50);

    move_to(unit, 5, 0);
    rig_play(game, 1);
    ck_assert_double_eq(number_of(client_copy(peer, unit), "mana"), 7);
    ck_assert_msg(!client_was_sent(peer, "squire"), "what did not change was sent again");
    rig_stop(game);
}
END_TEST

START_TEST(a_late_joiner_gets_present_values_and_needs_no_defaults)
{
    rig *game = rig_start(field_schema);
    ent_entity *unit = rig_create_at(game, "Unit", 3, 4);
    set_number(unit, "hp", 12);
    rig_play(game, 5);
    char *other_defaults = arena_copy(&game->memory, field_schema, sizeof field_schema);
    strstr(other_defaults, "= 50")[2] = '9';
    client *late = rig_connect(game, usual, other_defaults);
    ent_witness_set_viewpoint(late->witness, &(ent_viewpoint){});
    rig_play(game, 1);
    ck_assert_double_eq(number_of(client_copy(late, unit), "hp"), 12);
    ck_assert_double_eq(number_of(client_copy(late, unit), "mana"), 50);
    ck_assert_float_eq(place_of(late, unit).z, 4);
    rig_stop(game);
}
END_TEST

START_TEST(each_client_gets_its_own_audience_and_no_more)
{
    rig *game = rig_start(field_schema);
    client *owner = rig_join(game, usual), *other = rig_join(game, usual);
    ent_entity *unit = rig_create(game, "Unit"), *spy = rig_create(game, "Spy");
    ck_assert_ok(ent_witness_set_owned(owner->witness, unit));
    ck_assert_ok(ent_witness_show(other->witness, spy, 0));
    for (int round = 1; round <= 2; round++) {
        set_text(unit, "diary", round == 1 ? "secret one" : "secret two");
        set_text(unit, "plan", round == 1 ? "ambush one" : "ambush two");
        set_number(unit, "gold", round);
        set_number(unit, "emote", round);
        rig_play(game, 1);
        ck_assert(client_was_sent(owner, "secret") && !client_was_sent(other, "secret"));
        ck_assert(!client_was_sent(owner, "ambush") && !client_was_sent(other, "ambush"));
        ck_assert_double_eq(number_of(client_copy(owner, unit), "gold"), round);
        ck_assert_double_eq(number_of(client_copy(other, unit), "gold"), 0);
        ck_assert_double_eq(number_of(client_copy(owner, unit), "emote"), 0);
        ck_assert_double_eq(number_of(client_copy(other, unit), "emote"), round);
    }
    ck_assert_ptr_null(client_copy(other, spy));
    rig_stop(game);
}
END_TEST

START_TEST(a_change_of_owner_moves_the_owner_only_fields)
{
    rig *game = rig_start(field_schema);
    ent_witness_def def = {.radius = 50, .unreliable = _i};
    client *first = rig_join(game, def), *second = rig_join(game, def);
    ent_entity *unit = rig_create(game, "Unit");
    set_text(unit, "diary", "secret one");
    ck_assert_ok(ent_witness_set_owned(first->witness, unit));
    rig_play(game, 2);
    ck_assert_ptr_eq(ent_replica_owned(first->replica), client_copy(first, unit));

    set_text(unit, "diary", "secret two");
    ck_assert_ok(ent_witness_set_owned(second->witness, unit));
    rig_play(game, 1);
    ck_assert(!client_was_sent(first, "secret"));
    ck_assert(!ent_witness_owned(first->witness) && !ent_replica_owned(first->replica));
    ck_assert_str_eq(text_of(client_copy(first, unit), "diary"), "blank");
    ck_assert_str_eq(text_of(ent_replica_owned(second->replica), "diary"), "secret two");
    ck_assert(first->enters == 2 && first->leaves == 1 && second->enters == 2 &&
              second->leaves == 1);

    ent_entity_destroy(unit);
    rig_play(game, 1);
    ent_entity *heir = rig_create(game, "Unit");
    rig_play(game, 1);
    ck_assert(client_copy(second, heir) && !ent_replica_owned(second->replica));
    rig_stop(game);
}
END_TEST

START_TEST(the_caller_can_show_hide_and_list)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, usual);
    ent_entity *thief = rig_create(game, "Unit"), *guild = rig_create(game, "Guild");
    ent_entity *friend = rig_create_at(game, "Unit", 9000, 0);
    ck_assert_ok(ent_witness_hide(peer->witness, thief));
    ck_assert_ok(ent_witness_show(peer->witness, friend, 1));
    ent_sight sights[] = {{guild, ENT_LEVEL_BY_DISTANCE}, {thief, 0}};
    ck_assert_ok(ent_witness_set_view(peer->witness, sights, 2));
    set_number(friend, "rank", 3);
    set_number(friend, "mana", 3);
    rig_play(game, 1);
    ck_assert(!client_copy(peer, thief) && client_copy(peer, guild));
    ck_assert_double_eq(number_of(client_copy(peer, friend), "rank"), 3);
    ck_assert_double_eq(number_of(client_copy(peer, friend), "mana"), 50);

    ck_assert_ok(ent_witness_reset(peer->witness, thief));
    ck_assert_ok(ent_witness_reset(peer->witness, friend));
    ck_assert_ok(ent_witness_set_view(peer->witness, nullptr, 0));
    rig_play(game, 1);
    ck_assert(client_copy(peer, thief) && !client_copy(peer, guild) && !client_copy(peer, friend));
    rig_stop(game);
}
END_TEST

START_TEST(an_override_does_not_pass_to_the_next_entity_in_its_slot)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, usual);
    ent_entity *thief = rig_create(game, "Unit");
    ck_assert_ok(ent_witness_hide(peer->witness, thief));
    rig_play(game, 1);
    ent_entity_destroy(thief);
    rig_play(game, 1);
    ent_entity *heir = rig_create(game, "Unit");
    rig_play(game, 1);
    ck_assert_ptr_nonnull(client_copy(peer, heir));
    rig_stop(game);
}
END_TEST

START_TEST(spaces_are_apart_and_a_view_follows_an_unseen_entity)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_connect(game, usual, nullptr);
    ent_entity *camera = rig_create(game, "Camera"), *unit = rig_create(game, "Unit");
    ck_assert_ok(ent_witness_set_owned(peer->witness, camera));
    ent_entity *movers[] = {unit, camera, unit, camera};
    rig_play(game, 1);
    for (uint32_t i = 0; i < COUNT_OF(movers); i++) {
        ent_entity_set_space(movers[i], i < 2 ? 4000000000u : 0);
        rig_play(game, 1);
        ck_assert_uint_eq(ent_world_entity_count(ent_replica_world(peer->replica)), i % 2);
    }
    rig_stop(game);
}
END_TEST

START_TEST(a_volatile_value_goes_past_its_threshold_and_once_more_at_rest)
{
    static const float sent[] = {0, 0, 0, 0.5f, 0.5f, 0.5f};
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, usual);
    ent_entity *unit = rig_create(game, "Unit");
    rig_play(game, 1);
    for (int i = 0; i < 6; i++) {
        move_to(unit, 0.125f * (float)(i + 1), 0);
        rig_play(game, 1);
        ck_assert_float_eq(place_of(peer, unit).x, sent[i]);
    }
    rig_play(game, 1);
    ck_assert_float_eq(place_of(peer, unit).x, 0.75f);
    rig_play(game, 1);
    ck_assert(peer->tick_bytes == 0 && peer->changes == 2);
    rig_stop(game);
}
END_TEST

START_TEST(teleports_and_far_off_coordinates_are_right)
{
    static const float stops[] = {1,       8.9375f, 16.9375f, 32.9375f, -131072, -131073, -131071,
                                  8388608, 1e9f,    -3e38f,   INFINITY, 2,       3};
    rig *game = rig_start(field_schema);
    client *peer = rig_connect(game, (ent_witness_def){.radius = 50, .unreliable = _i}, nullptr);
    ent_entity *hero = rig_create(game, "Unit"), *pet = rig_create(game, "Unit");
    ent_entity *post = rig_create(game, "Unit");
    ck_assert_ok(ent_witness_set_owned(peer->witness, hero));
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        move_to(hero, stops[i], 0);
        move_to(pet, stops[i], 1);
        rig_play(game, 1);
        ck_assert_float_eq(place_of(peer, hero).x, stops[i]);
        ck_assert(isinf(stops[i]) ? !client_copy(peer, pet) : place_of(peer, pet).x == stops[i]);
        ck_assert_int_eq(client_copy(peer, post) != nullptr, stops[i] > 0 && stops[i] < 50);
    }
    rig_stop(game);
}
END_TEST

START_TEST(an_alias_takes_one_byte_for_the_first_255_in_view)
{
    rig *game = rig_start(field_schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50, .max_packet_bytes = 65535});
    ent_entity *units[400];
    size_t bytes[3];
    for (size_t count = 0, step = 0; step < 3; step++) {
        for (; count < (step == 0 ? 255 : step == 1 ? 256 : 400); count++)
            units[count] = rig_create(game, "Unit");
        rig_play(game, 1);
        for (size_t i = 0; i < count; i++)
            set_number(units[i], "hp", (double)(i * 3 + step + 1000));
        rig_play(game, 1);
        bytes[step] = peer->tick_bytes;
    }
    ck_assert_uint_eq(bytes[0], 4 + 255 * 7);
    ck_assert_uint_eq(bytes[1], bytes[0] + 8);
    for (size_t i = 0; i < 400; i++)
        ck_assert_double_eq(number_of(client_copy(peer, units[i]), "hp"), (double)(i * 3 + 1002));
    rig_stop(game);
}
END_TEST

START_TEST(traffic_is_counted_by_type_and_property)
{
    rig *game = rig_start(field_schema);
    client *peers[] = {rig_join(game, usual), rig_join(game, usual)};
    ent_entity *unit = rig_create(game, "Unit");
    rig_play(game, 1);
    ck_assert_ok(ent_world_count_traffic(game->world, true));
    set_number(unit, "hp", 1);
    set_text(unit, "story", "ten bytes!");
    rig_play(game, 1);
    const ent_layout *layout = unit->type->layout;
    ck_assert_uint_eq(
        ent_world_traffic(game->world, unit->type, ent_layout_find_property(layout, "hp")), 8);
    ck_assert_uint_eq(
        ent_world_traffic(game->world, unit->type, ent_layout_find_property(layout, "story")), 22);
    ck_assert_uint_eq(
        ent_world_traffic(game->world, unit->type, ent_layout_find_property(layout, "plan")), 0);
    ck_assert_uint_eq(ent_world_traffic(game->world, unit->type, nullptr),
                      2 * (peers[0]->tick_bytes - 4));
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("view");
    tcase_add_test(tests, an_entity_enters_at_the_radius_and_leaves_past_the_hysteresis);
    tcase_add_loop_test(tests, a_near_only_field_changed_while_far_away_arrives_on_approach, 0, 2);
    tcase_add_test(tests, a_late_joiner_gets_present_values_and_needs_no_defaults);
    tcase_add_test(tests, each_client_gets_its_own_audience_and_no_more);
    tcase_add_loop_test(tests, a_change_of_owner_moves_the_owner_only_fields, 0, 2);
    tcase_add_test(tests, the_caller_can_show_hide_and_list);
    tcase_add_test(tests, an_override_does_not_pass_to_the_next_entity_in_its_slot);
    tcase_add_test(tests, spaces_are_apart_and_a_view_follows_an_unseen_entity);
    tcase_add_test(tests, a_volatile_value_goes_past_its_threshold_and_once_more_at_rest);
    tcase_add_loop_test(tests, teleports_and_far_off_coordinates_are_right, 0, 2);
    tcase_add_test(tests, an_alias_takes_one_byte_for_the_first_255_in_view);
    tcase_add_test(tests, traffic_is_counted_by_type_and_property);
    Suite *suite = suite_create("view");
    suite_add_tcase(suite, tests);
    return suite;
}
