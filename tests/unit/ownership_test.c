/* Clients that own several entities, and calls by those who only see one. */
#include "call_rig.h"

static const char schema[] =
    "@entity Hero { at: vec3 @all_clients @position, hp: u8 @all_clients, gold: u32 @own_client,\n"
    "  team: u8 @cell_public, mana: u8 @all_clients @group(team),\n"
    "  @method tell(n: u32) @client, @method order(n: u32) @cell @exposed }\n"
    "@entity Door @hidden(is_secret) { at: vec3 @all_clients @position, hp: u8 @all_clients,\n"
    "  is_secret: bool @cell_public,\n"
    "  @method open(n: u32, word: str) @cell @exposed(viewers), @method lock(n: u32) @cell "
    "@exposed }";

static const ent_witness_def usual = {.radius = 50};

static ent_entity *add_pet(rig *game, client *peer, float x)
{
    ent_entity *pet = rig_create_at(game, "Hero", x, 0);
    ck_assert_ok(ent_witness_add_owned(peer->witness, pet));
    return pet;
}

START_TEST(each_owned_entity_has_its_private_fields_and_its_calls)
{
    rig *game = rig_start(schema);
    client *peer = join_as_hero(game, (ent_witness_def){.radius = 50, .unreliable = _i}, nullptr);
    ent_entity *hero = ent_witness_owned(peer->witness), *pet = add_pet(game, peer, 900);
    ent_entity *by_pet = rig_create_at(game, "Hero", 901, 0),
               *ally = rig_create_at(game, "Hero", 1, 0);
    ear *server = ear_on_server(game), *own = ear_on_client(peer);
    set_number(pet, "gold", 7);
    set_number(pet, "team", 2);
    set_number(ally, "team", 2);
    set_number(ally, "mana", 3);
    ck_assert_ok(CALL(pet, "tell", 1));
    rig_play(game, 3);
    ear_expect(own, "tell(1)");
    ck_assert(number_of(client_copy(peer, pet), "gold") == 7 && !client_copy(peer, by_pet));
    ck_assert(number_of(client_copy(peer, ally), "mana") == 3);
    ck_assert(ent_replica_owns(peer->replica, client_copy(peer, pet)));
    ck_assert_ptr_eq(ent_replica_owned(peer->replica), client_copy(peer, hero));
    ck_assert_ok(CALL(client_copy(peer, pet), "order", 2));
    rig_play(game, 2);
    ear_expect(server, "order(2)");

    move_to(pet, 2, 0);
    ck_assert_ok(ent_witness_remove_owned(peer->witness, pet));
    ck_assert_status(ent_witness_remove_owned(peer->witness, pet), ENT_ERR_NOT_FOUND);
    rig_play(game, 3);
    ck_assert(number_of(client_copy(peer, pet), "gold") == 0);
    ck_assert(number_of(client_copy(peer, ally), "mana") == 0);
    ck_assert_status(CALL(client_copy(peer, pet), "order", 3), ENT_ERR_STATE);
    rig_stop(game);
}
END_TEST

START_TEST(the_view_is_from_the_chosen_one_and_then_from_the_oldest)
{
    rig *game = rig_start(schema);
    client *peer = join_as_hero(game, (ent_witness_def){.radius = 50, .unreliable = true}, nullptr);
    ent_entity *hero = ent_witness_owned(peer->witness), *pet = add_pet(game, peer, 10);
    ent_entity *cart = add_pet(game, peer, 900), *by_hero = rig_create_at(game, "Door", 1, 0);
    rig_play(game, 3);
    ck_assert_status(ent_witness_look_from(peer->witness, by_hero), ENT_ERR_NOT_FOUND);
    ck_assert_ok(ent_witness_look_from(peer->witness, cart));
    rig_build(game); /* which is lost */
    rig_play(game, 3);
    ck_assert_ptr_eq(ent_replica_owned(peer->replica), client_copy(peer, cart));
    ck_assert(!client_copy(peer, by_hero));
    ck_assert_ok(ent_entity_destroy(cart));
    ck_assert_ptr_eq(ent_witness_owned(peer->witness), hero);
    rig_play(game, 3);
    int enters = peer->enters;
    ck_assert_ok(ent_entity_destroy(hero));
    rig_play(game, 3);
    ck_assert_ptr_eq(ent_replica_owned(peer->replica), client_copy(peer, pet));
    ck_assert(client_copy(peer, by_hero) && peer->enters == enters);
    rig_stop(game);
}
END_TEST

START_TEST(an_army_under_a_budget_starves_nobody_and_set_owned_replaces_it)
{
    rig *game = rig_start(schema);
    client *peer =
        join_as_hero(game, (ent_witness_def){.radius = 50, .budget_bytes = 200}, nullptr);
    ent_entity *army[201], *door = rig_create_at(game, "Door", 49, 0);
    for (int i = 0; i < 200; i++)
        add_pet(game, peer, (float)(100 * i));
    ck_assert_uint_eq(ent_witness_list_owned(peer->witness, army, COUNT_OF(army)), 201);
    set_number(door, "hp", 1);
    for (int tick = 0; tick < 300; tick++) {
        for (int i = 1; i <= 200; i++)
            move_to(army[i], (float)(100 * i), (float)tick);
        rig_play(game, 1);
    }
    ck_assert(client_copy(peer, door) && client_copy(peer, army[200]));
    ck_assert_ok(ent_witness_set_owned(peer->witness, army[200]));
    ck_assert_uint_eq(ent_witness_list_owned(peer->witness, nullptr, 0), 1);
    rig_play(game, 20);
    ck_assert_uint_eq(ent_world_entity_count(ent_replica_world(peer->replica)), 1);
    rig_stop(game);
}
END_TEST

START_TEST(an_owner_hears_an_entity_that_it_gained_and_lost_in_one_tick)
{
    rig *game = rig_start(schema);
    client *peer = join_as_hero(game, usual, nullptr);
    ear *own = ear_on_client(peer);
    ent_entity *brief = rig_create(game, "Hero"), *next = rig_create(game, "Hero");
    ck_assert_ok(ent_witness_set_owned(peer->witness, brief));
    ck_assert_ok(CALL(brief, "tell", 1));
    ck_assert_ok(ent_entity_destroy(brief));
    ck_assert_ok(ent_witness_set_owned(peer->witness, next));
    rig_play(game, 2);
    ear_expect(own, "tell(1)");
    ck_assert_ptr_eq(ent_replica_owned(peer->replica), client_copy(peer, next));
    rig_stop(game);
}
END_TEST

static void keep_caller(ear *self, const ent_call *call)
{
    (void)self;
    ent_entity_set_user(call->entity, ent_world_find(call->entity->world, call->caller));
}

START_TEST(a_viewer_may_call_within_its_rate_and_the_handler_learns_who)
{
    rig *game = rig_start(schema);
    client *peer =
        join_as_hero(game, (ent_witness_def){.radius = 50, .calls_per_tick = 2}, nullptr);
    ent_entity *door = rig_create_at(game, "Door", 10, 0);
    ear *server = ear_on_server(game);
    server->then = keep_caller;
    rig_play(game, 1);
    ck_assert_status(CALL(client_copy(peer, door), "lock", 0), ENT_ERR_STATE);
    for (uint32_t n = 1; n <= 3; n++)
        ck_assert_ok(call_with(client_copy(peer, door), "open", ENT_REACH_ONE, n, "sesame"));
    ck_assert_ok(client_speak(peer));
    rig_play(game, 1);
    ck_assert(server->calls.items[0].witness == peer->witness &&
              server->calls.items[0].text_size == 6);
    ck_assert_ptr_eq(ent_entity_user(door), ent_witness_owned(peer->witness));
    ear_expect(server, "open(1) open(2)");
    ent_witness_destroy(peer->witness);
    ck_assert_ok(ent_world_tick(game->world));
    ear_expect(server, "open(3)");
    rig_stop(game);
}
END_TEST

START_TEST(a_client_that_no_longer_sees_the_entity_does_not_get_through)
{
    rig *game = rig_start(schema);
    client *peer =
        join_as_hero(game, (ent_witness_def){.radius = 50, .calls_per_tick = 1}, nullptr);
    ent_entity *door = rig_create_at(game, "Door", 10, 0);
    ear *server = ear_on_server(game);
    rig_play(game, 1);
    const ent_entity *copy = client_copy(peer, door);
    ck_assert_ok(call_with(copy, "open", ENT_REACH_ONE, 1, ""));
    ck_assert_ok(call_with(copy, "open", ENT_REACH_ONE, 2, ""));
    ck_assert_ok(client_speak(peer));
    if (_i)
        set_number(door, "is_secret", 1);
    else
        move_to(door, 60, 0);
    rig_build(game);
    ck_assert_ok(call_with(copy, "open", ENT_REACH_ONE, 3, ""));
    ck_assert_status(client_speak(peer), ENT_ERR_STALE);
    rig_play(game, 3);
    ear_expect(server, "open(1)");
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("ownership");
    tcase_add_loop_test(tests, each_owned_entity_has_its_private_fields_and_its_calls, 0, 2);
    tcase_add_test(tests, the_view_is_from_the_chosen_one_and_then_from_the_oldest);
    tcase_add_test(tests, an_army_under_a_budget_starves_nobody_and_set_owned_replaces_it);
    tcase_add_test(tests, an_owner_hears_an_entity_that_it_gained_and_lost_in_one_tick);
    tcase_add_test(tests, a_viewer_may_call_within_its_rate_and_the_handler_learns_who);
    tcase_add_loop_test(tests, a_client_that_no_longer_sees_the_entity_does_not_get_through, 0, 2);
    Suite *suite = suite_create("ownership");
    suite_add_tcase(suite, tests);
    return suite;
}
