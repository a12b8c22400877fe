/* What the schema says of who sees what: groups, stealth, ranges, rates and priorities. */
#include "call_rig.h"

#include <stdio.h>

static const char schema[] =
    "@levels Sight { near(radius=10), far(radius=40) }\n"
    "@entity Hero @levels(Sight) @hidden(stealthed) @shown_to(party) {\n"
    "  at: vec3 @all_clients @position @quantize(0.25),\n"
    "  team: u32 @all_clients, party: u64 @cell_public, stealthed: bool @cell_public_and_own,\n"
    "  mana: u16 = 5 @all_clients @group(team), aim: f32 @all_clients @volatile @group(team),\n"
    "  plans: list<u32> @all_clients @group(team) @detail(near),\n"
    "  diary: str @all_clients @group(party), gold: u32 @own_client, hp: u8 @all_clients,\n"
    "  @method shout(n: u32) @client\n"
    "}\n"
    "@entity Chest { at: vec3 @all_clients @position, opener: ref @cell_public,\n"
    "  gold: u32 @all_clients @group(opener) }\n"
    "@entity Ward @group(team) { at: vec3 @all_clients @position, team: u8 @cell_public }\n"
    "@entity Boss @view(400) @priority(8) { at: vec3 @all_clients @position }\n"
    "@entity Coin @view(5) { at: vec3 @all_clients @position }\n"
    "@entity Rat { at: vec3 @all_clients @position }\n"
    "@entity Match @global { score: u32 @all_clients @rate(10), log: list<u32> @all_clients "
    "@rate(4) }";

static const ent_witness_def usual = {.radius = 50, .hysteresis = 5};

static client *join_team(rig *game, uint32_t team, bool is_unreliable, const char *client_schema)
{
    ent_witness_def def = usual;
    def.unreliable = is_unreliable;
    client *peer = join_as_hero(game, def, client_schema);
    set_number(ent_witness_owned(peer->witness), "team", team);
    return peer;
}

static ent_entity *hero_of(const client *peer)
{
    return ent_witness_owned(peer->witness);
}

static uint32_t alias_of(const ent_entity *copy, const char *name)
{
    return ent_layout_find_property(copy->type->layout, name)->alias;
}

static bool holds(const client *peer, const ent_entity *entity, const char *name)
{
    const ent_entity *copy = client_copy(peer, entity);
    return ent_replica_holds(peer->replica, copy, alias_of(copy, name));
}

static bool is_current(const client *peer, const ent_entity *entity, const char *name)
{
    const ent_entity *copy = client_copy(peer, entity);
    return ent_replica_is_current(peer->replica, copy, alias_of(copy, name));
}

static double seen(const client *peer, const ent_entity *entity, const char *name)
{
    return number_of(client_copy(peer, entity), name);
}

static void push(ent_entity *entity, const char *name, uint32_t number)
{
    ck_assert_ok(ent_list_push(ent_edit_named(entity, name), &number));
}

static uint32_t count_of(const ent_entity *entity, const char *name)
{
    return ((const ent_list *)value_of(entity, name))->count;
}

START_TEST(a_grouped_field_goes_to_the_group_alone_even_as_a_move)
{
    rig *game = rig_start(schema);
    client *ann = join_team(game, 1, _i, nullptr), *ally = join_team(game, 1, _i, nullptr);
    client *foe = join_team(game, 2, _i, nullptr), *nobody = join_team(game, 0, _i, nullptr);
    ent_entity *loner = rig_create_at(game, "Hero", 0, 0);
    set_number(loner, "mana", 9);
    rig_play(game, 3);
    for (int step = 1; step < 4; step++) {
        move_to(hero_of(ann), (float)step, 0);
        set_number(hero_of(ann), "aim", step);
        rig_play(game, 1);
        ck_assert(seen(ally, hero_of(ann), "aim") == step &&
                  seen(ann, hero_of(ann), "aim") == step);
        ck_assert(seen(foe, hero_of(ann), "aim") == 0 && !holds(foe, hero_of(ann), "aim"));
    }
    set_number(hero_of(ann), "mana", 70);
    rig_play(game, 1);
    ck_assert(seen(ally, hero_of(ann), "mana") == 70 && seen(foe, hero_of(ann), "mana") == 5);
    ck_assert_msg(!holds(nobody, loner, "mana"), "zero is no group");
    rig_stop(game);
}
END_TEST

/* The last case has a client whose schema lacks the groups, and has another default. */
START_TEST(a_client_that_leaves_a_group_has_its_fields_reset_and_hears_of_it)
{
    const char *older =
        "@entity Hero { at: vec3 @all_clients @position, plans: list<u64> @all_clients,"
        " mana: u16 = 6 @all_clients }";
    rig *game = rig_start(schema);
    client *ann = join_team(game, 1, false, nullptr);
    client *bob = join_team(game, 1, _i % 2, _i == 4 ? older : nullptr);
    ent_entity *hero = hero_of(ann), *changer = _i < 2 ? hero : hero_of(bob);
    set_number(hero, "mana", 70);
    push(hero, "plans", 1);
    rig_play(game, 3);
    ck_assert(is_current(bob, hero, "mana") && count_of(client_copy(bob, hero), "plans") == 1);
    int changes = bob->changes, enters = bob->enters;
    set_number(changer, "team", 2);
    rig_play(game, 1);
    ck_assert(bob->changes > changes && bob->enters == enters);
    ck_assert(seen(bob, hero, "mana") == (_i == 4 ? 6 : 5) && !holds(bob, hero, "mana"));
    ck_assert_uint_eq(count_of(client_copy(bob, hero), "plans"), 0);
    push(hero, "plans", 2);
    set_number(changer, "team", 1);
    rig_play(game, 1);
    ck_assert(seen(bob, hero, "mana") == 70 && count_of(client_copy(bob, hero), "plans") == 2);
    rig_stop(game);
}
END_TEST

START_TEST(a_lost_change_of_group_is_made_up_for)
{
    rig *game = rig_start(schema);
    client *bob = join_team(game, 1, true, nullptr);
    ent_entity *hero = rig_create_at(game, "Hero", 0, 0);
    push(hero, "plans", 1);
    for (uint32_t round = 0; round < 4; round++) {
        rig_play(game, 3);
        set_number(hero, "team", round % 2 ? 2 : 1);
        rig_build(game);
        push(hero, "plans", round);
        rig_play(game, 3);
        ck_assert_uint_eq(count_of(client_copy(bob, hero), "plans"), round % 2 ? 0 : round + 2);
    }
    rig_stop(game);
}
END_TEST

START_TEST(a_large_value_that_arrives_after_its_group_was_left_is_reset_too)
{
    rig *game = rig_start(schema);
    client *bob = join_team(game, 1, true, nullptr);
    ent_entity *hero = rig_create_at(game, "Hero", 0, 0);
    set_number(hero, "party", 3);
    set_number(hero_of(bob), "party", 3);
    rig_play(game, 3);
    set_text(hero, "diary", rig_text(game, 'd', 5000));
    rig_build(game);
    ent_packet late[8];
    size_t count = 0;
    for (size_t i = 0; i < bob->packets.count; i++) {
        if (bob->packets.items[i].lane == ENT_LANE_RELIABLE)
            late[count++] = bob->packets.items[i];
    }
    set_number(hero, "party", 4);
    rig_play(game, 3);
    for (size_t i = 0; i < count; i++)
        ck_assert_ok(ent_replica_receive(bob->replica, late[i].bytes, late[i].size));
    ck_assert(holds(bob, hero, "diary"));
    rig_play(game, 3);
    ck_assert_str_eq(text_of(client_copy(bob, hero), "diary"), "");
    rig_stop(game);
}
END_TEST

START_TEST(a_ref_key_names_the_owner_and_the_server_can_add_a_spectator)
{
    rig *game = rig_start(schema);
    client *ann = join_team(game, 1, false, nullptr), *spectator = rig_join(game, usual);
    ent_entity *chest = rig_create_at(game, "Chest", 0, 0),
               *ward = rig_create_at(game, "Ward", 0, 0);
    set_number(chest, "gold", 12);
    set_number(ward, "team", 1);
    ck_assert_ok(ent_set(ent_edit_named(chest, "opener"), &hero_of(ann)->id));
    rig_play(game, 1);
    ck_assert(seen(ann, chest, "gold") == 12 && client_copy(ann, ward));
    ck_assert(!holds(spectator, chest, "gold") && !client_copy(spectator, ward));
    ck_assert_ok(ent_witness_join_group(spectator->witness, "opener", hero_of(ann)->id));
    ck_assert_ok(ent_witness_join_group(spectator->witness, "team", 1));
    ck_assert_status(ent_witness_join_group(spectator->witness, "hp", 1), ENT_ERR_NOT_FOUND);
    ck_assert_status(ent_witness_join_group(spectator->witness, "team", 0), ENT_ERR_RANGE);
    rig_play(game, 1);
    ck_assert(seen(spectator, chest, "gold") == 12 && client_copy(spectator, ward));
    ck_assert_ok(ent_witness_leave_group(spectator->witness, "team", 1));
    rig_play(game, 1);
    ck_assert(holds(spectator, chest, "gold") && !client_copy(spectator, ward));
    rig_stop(game);
}
END_TEST

START_TEST(a_hidden_hero_is_seen_by_its_party_alone_however_it_is_found)
{
    rig *game = rig_start(schema);
    client *ann = join_team(game, 1, false, nullptr), *mate = join_team(game, 2, false, nullptr);
    client *foe = rig_join(game, _i ? (ent_witness_def){} : usual);
    ent_entity *hero = hero_of(ann);
    ear *heard_by_foe = ear_on_client(foe);
    if (_i == 1)
        ck_assert_ok(ent_witness_show(foe->witness, hero, 0));
    if (_i == 2)
        ck_assert_ok(ent_witness_set_view(foe->witness, &(ent_sight){hero, 0}, 1));
    set_number(hero, "party", 9);
    set_number(hero_of(mate), "party", 9);
    move_to(hero_of(mate), 5000, 0);
    rig_play(game, 12);
    ck_assert(client_copy(foe, hero) && client_copy(mate, hero));
    set_number(hero, "stealthed", 1);
    ck_assert_ok(CALL_ALL(hero, "shout", 1));
    rig_play(game, 12);
    ck_assert(!client_copy(foe, hero) && client_copy(mate, hero) && client_copy(ann, hero));
    ear_expect(heard_by_foe, "");
    set_number(hero, "stealthed", 0);
    set_number(hero, "party", 0);
    rig_play(game, 1);
    ck_assert(client_copy(foe, hero) && !client_copy(mate, hero));
    rig_stop(game);
}
END_TEST

START_TEST(a_client_learns_the_space_of_what_it_sees_even_under_loss)
{
    rig *game = rig_start(schema);
    client *ann = join_team(game, 1, true, nullptr);
    ent_entity *mate = rig_create_at(game, "Hero", 0, 0);
    set_number(mate, "party", 9);
    set_number(hero_of(ann), "party", 9);
    ck_assert_ok(ent_entity_set_space(mate, 70000));
    rig_play(game, 3);
    ck_assert_uint_eq(ent_entity_space(client_copy(ann, mate)), 70000);
    ck_assert_ok(ent_entity_set_space(mate, 0));
    ck_assert_ok(ent_entity_set_space(hero_of(ann), 3));
    rig_build(game);
    rig_play(game, 3);
    ck_assert_uint_eq(ent_entity_space(client_copy(ann, mate)), 0);
    ck_assert_uint_eq(ent_entity_space(ent_replica_owned(ann->replica)), 3);
    rig_stop(game);
}
END_TEST

START_TEST(a_client_knows_which_fields_it_holds_and_which_are_current)
{
    rig *game = rig_start(schema);
    client *ann = join_team(game, 1, false, nullptr);
    ent_entity *ally = rig_create_at(game, "Hero", 30, 0);
    set_number(ally, "team", 1);
    rig_play(game, 1);
    ck_assert(!holds(ann, ally, "gold") && is_current(ann, hero_of(ann), "gold"));
    ck_assert(is_current(ann, ally, "hp") && !holds(ann, ally, "plans"));
    move_to(ally, 5, 0);
    rig_play(game, 1);
    ck_assert(is_current(ann, ally, "plans"));
    move_to(ally, 30, 0);
    rig_play(game, 1);
    ck_assert(holds(ann, ally, "plans") && !is_current(ann, ally, "plans"));
    ck_assert(!ent_replica_holds(ann->replica, client_copy(ann, ally), 99));
    rig_stop(game);
}
END_TEST

/* The witness has long been asleep when each walks up. */
START_TEST(an_entity_is_seen_from_its_own_radius)
{
    const char *type = _i ? "Boss" : "Coin";
    const int radius = _i ? 400 : 5;
    rig *game = rig_start(schema);
    client *peer = rig_join(game, usual);
    ent_entity *entity = rig_create_at(game, type, (float)radius + 40, 0);
    rig_play(game, 12);
    for (int beyond = 39; beyond >= 0; beyond--) {
        ck_assert(!client_copy(peer, entity));
        move_to(entity, (float)(radius + beyond), 0);
        rig_play(game, 8);
    }
    for (int beyond = 1; beyond <= 6; beyond++) {
        ck_assert(client_copy(peer, entity));
        move_to(entity, (float)(radius + beyond), 0);
        rig_play(game, 8);
    }
    ck_assert(!client_copy(peer, entity));
    rig_stop(game);
}
END_TEST

START_TEST(a_global_entity_is_seen_by_every_client_in_its_space)
{
    rig *game = rig_start(schema);
    client *ann = join_team(game, 1, false, nullptr), *unplaced = rig_connect(game, usual, nullptr);
    rig_play(game, 12);
    ent_entity *match = rig_create(game, "Match");
    rig_play(game, 1);
    ck_assert(client_copy(ann, match) && !client_copy(unplaced, match));
    ck_assert_ok(ent_entity_set_space(hero_of(ann), 1));
    rig_play(game, 12);
    ck_assert(!client_copy(ann, match));
    ck_assert_ok(ent_entity_set_space(match, 1));
    rig_play(game, 1);
    ck_assert(client_copy(ann, match));
    rig_stop(game);
}
END_TEST

START_TEST(a_field_with_a_rate_goes_that_often_to_others_and_at_once_to_its_owner)
{
    rig *game = rig_start(schema);
    client *ann = join_team(game, 1, _i, nullptr), *host = join_team(game, 1, _i, nullptr);
    ent_entity *match = rig_create(game, "Match");
    ck_assert_ok(ent_witness_add_owned(host->witness, match));
    rig_play(game, 12);
    uint32_t updates = 0;
    for (uint32_t score = 1; score <= 35; score++) {
        double had = seen(ann, match, "score");
        set_number(match, "score", score);
        push(match, "log", score);
        rig_play(game, 1);
        updates += seen(ann, match, "score") != had;
        ck_assert(seen(ann, match, "score") == score - (score - 1) % 10);
        ck_assert_uint_eq(count_of(client_copy(ann, match), "log"), score - (score - 1) % 4);
        ck_assert(seen(host, match, "score") == score);
        ck_assert_uint_eq(count_of(client_copy(host, match), "log"), score);
    }
    rig_play(game, 10);
    ck_assert(updates == 4 && seen(ann, match, "score") == 35);
    ck_assert_uint_eq(count_of(client_copy(ann, match), "log"), 35);
    rig_stop(game);
}
END_TEST

START_TEST(a_level_with_a_rate_slows_those_who_see_from_it_and_beyond)
{
    rig *game = rig_start(
        "@levels Sight { near(radius=10), far(radius=20) @rate(5) }\n"
        "@entity Rat @levels(Sight) { at: vec3 @all_clients @position, hp: u8 @all_clients }");
    client *peer = rig_join(game, usual);
    ent_entity *rats[3];
    int updates[3] = {};
    for (int i = 0; i < 3; i++)
        rats[i] = rig_create_at(game, "Rat", (float)(5 + 10 * i), 0);
    rig_play(game, 1);
    for (int hp = 1; hp <= 22; hp++) {
        for (int i = 0; i < 3; i++)
            set_number(rats[i], "hp", hp);
        rig_play(game, 1);
        for (int i = 0; i < 3; i++)
            updates[i] += seen(peer, rats[i], "hp") == hp;
    }
    rig_play(game, 3);
    ck_assert(updates[0] == 22 && updates[1] == 4 && updates[2] == 4);
    ck_assert(seen(peer, rats[1], "hp") == 22 && seen(peer, rats[2], "hp") == 22);
    rig_stop(game);
}
END_TEST

START_TEST(priority_is_a_weight_under_a_budget)
{
    rig *game = rig_start(schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50, .budget_bytes = 128});
    ent_entity *crowd[200];
    int updates[2] = {};
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        crowd[i] = rig_create_at(game, i ? "Rat" : "Boss", 20, 0);
    rig_play(game, 60);
    for (int tick = 1; tick <= 400; tick++) {
        float z = (float)tick / 400;
        for (size_t i = 0; i < COUNT_OF(crowd); i++)
            move_to(crowd[i], 20, z);
        rig_play(game, 1);
        for (int i = 0; i < 2; i++)
            updates[i] += ((const ent_vec3 *)value_of(client_copy(peer, crowd[i]), "at"))->z == z;
    }
    ck_assert_msg(updates[1] > 10 && updates[0] > 5 * updates[1] && updates[0] < 11 * updates[1],
                  "%d and %d", updates[0], updates[1]);
    rig_stop(game);
}
END_TEST

START_TEST(distance_is_measured_in_the_plane_of_the_position)
{
    static const struct {
        const char *plane;
        bool sees[3];
    } cases[] = {
        {"xz", {false, true, false}}, {"xy", {false, false, true}}, {"xyz", {false, false, false}}};
    char text[96];
    snprintf(text, sizeof text, "@entity Hero { at: vec3 @all_clients @position(%s) }",
             cases[_i].plane);
    rig *game = rig_start(text);
    client *peer = join_as_hero(game, usual, nullptr);
    ent_entity *other = rig_create(game, "Hero");
    for (int axis = 0; axis < 3; axis++) {
        for (int step = 0; step <= 120; step++) {
            float at[3] = {};
            at[axis] = (float)(step <= 60 ? step : 120 - step);
            ck_assert_ok(ent_set(ent_edit_named(other, "at"), at));
            rig_play(game, 1);
            bool is_near = step <= 55 || step >= 70;
            ck_assert_int_eq(client_copy(peer, other) != nullptr, is_near || cases[_i].sees[axis]);
        }
    }
    rig_stop(game);
}
END_TEST

START_TEST(the_last_of_the_most_levels_gets_its_changes)
{
    char text[600] = "@levels L {";
    for (int i = 1; i <= ENT_MAX_LEVELS; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), " l%d(radius=%d),", i, i);
    snprintf(text + strlen(text), sizeof text - strlen(text),
             "} @entity Rat @levels(L) { at: vec3 @all_clients @position, hp: u8 @all_clients }");
    rig *game = rig_start(text);
    client *peer = rig_join(game, usual);
    ent_entity *rat = rig_create_at(game, "Rat", 30, 0);
    rig_play(game, 1);
    set_number(rat, "hp", 3);
    rig_play(game, 1);
    ck_assert(seen(peer, rat, "hp") == 3);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("visibility");
    tcase_add_loop_test(tests, a_grouped_field_goes_to_the_group_alone_even_as_a_move, 0, 2);
    tcase_add_loop_test(tests, a_client_that_leaves_a_group_has_its_fields_reset_and_hears_of_it, 0,
                        5);
    tcase_add_test(tests, a_lost_change_of_group_is_made_up_for);
    tcase_add_test(tests, a_large_value_that_arrives_after_its_group_was_left_is_reset_too);
    tcase_add_test(tests, a_ref_key_names_the_owner_and_the_server_can_add_a_spectator);
    tcase_add_loop_test(tests, a_hidden_hero_is_seen_by_its_party_alone_however_it_is_found, 0, 3);
    tcase_add_test(tests, a_client_learns_the_space_of_what_it_sees_even_under_loss);
    tcase_add_test(tests, a_client_knows_which_fields_it_holds_and_which_are_current);
    tcase_add_loop_test(tests, an_entity_is_seen_from_its_own_radius, 0, 2);
    tcase_add_test(tests, a_global_entity_is_seen_by_every_client_in_its_space);
    tcase_add_loop_test(
        tests, a_field_with_a_rate_goes_that_often_to_others_and_at_once_to_its_owner, 0, 2);
    tcase_add_test(tests, a_level_with_a_rate_slows_those_who_see_from_it_and_beyond);
    tcase_add_test(tests, priority_is_a_weight_under_a_budget);
    tcase_add_loop_test(tests, distance_is_measured_in_the_plane_of_the_position, 0, 3);
    tcase_add_test(tests, the_last_of_the_most_levels_gets_its_changes);
    Suite *suite = suite_create("visibility");
    suite_add_tcase(suite, tests);
    return suite;
}
