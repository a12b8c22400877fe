/* A quat with no default is the identity, wherever a default is made. */
#include "call_rig.h"

static const char schema[] =
    "@struct Bone { length: f32, turn: quat }\n"
    "@variant Aim { fixed: quat, free: quat }\n"
    "@component Wide { turn: quat @range(-1, 1) }\n"
    "@component Narrow(Wide) { turn @range(-0.5, 0.5) }\n"
    "@component Free(Narrow) { turn @range(false) }\n"
    "@entity Doll {\n"
    "  Wide, Narrow, Free, turn: quat, colour: vec4, bone: Bone, aim: Aim\n"
    "  pair: array<quat, 2>, path: list<quat>, named: map<u8, quat>\n"
    "  spare: optional<quat>\n"
    "}";

static void assert_turn(const void *value, float w)
{
    const ent_quat *turn = value;
    ck_assert(turn->x == 0 && turn->y == 0 && turn->z == 0);
    ck_assert_float_eq(turn->w, w);
}

START_TEST(a_new_entity_has_it_unless_a_range_leaves_it_out)
{
    rig *game = rig_start(schema);
    ent_entity *doll = rig_create(game, "Doll");
    assert_turn(value_of(doll, "turn"), 1);
    assert_turn(value_of(doll, "colour"), 0);
    assert_turn(value_of(doll, "Wide.turn"), 1);
    assert_turn(value_of(doll, "Narrow.turn"), 0);
    assert_turn(value_of(doll, "Free.turn"), 1);
    assert_turn(ent_edit_member(ent_edit_named(doll, "bone"), 1).value, 1);
    assert_turn(ent_edit_item(ent_edit_named(doll, "pair"), 1).value, 1);
    assert_turn(ent_edit_member(ent_edit_named(doll, "aim"), 0).value, 1);
    rig_stop(game);
}
END_TEST

START_TEST(an_edit_that_gives_no_value_makes_it)
{
    rig *game = rig_start(schema);
    ent_entity *doll = rig_create(game, "Doll");
    ck_assert_ok(ent_list_push(ent_edit_named(doll, "path"), nullptr));
    assert_turn(ent_edit_item(ent_edit_named(doll, "path"), 0).value, 1);
    ck_assert_ok(ent_map_put(ent_edit_named(doll, "named"), &(uint8_t){3}, nullptr));
    assert_turn(ent_edit_key(ent_edit_named(doll, "named"), &(uint8_t){3}).value, 1);
    ck_assert_ok(ent_set_arm(ent_edit_named(doll, "aim"), 1, nullptr));
    assert_turn(ent_edit_member(ent_edit_named(doll, "aim"), 1).value, 1);
    ck_assert_ok(ent_set_arm(ent_edit_named(doll, "spare"), 1, nullptr));
    assert_turn(ent_edit_item(ent_edit_named(doll, "spare"), 0).value, 1);
    rig_stop(game);
}
END_TEST

static void assert_new_arguments(ear *self, const ent_call *call)
{
    (void)self;
    const ent_member *arguments = call->method->arguments->members;
    assert_turn(ent_at(call->arguments, arguments[1].offset), 1);
    assert_turn(ent_at(call->arguments, arguments[2].offset), 0);
}

START_TEST(it_stands_for_what_the_other_schema_lacks)
{
    rig *game =
        rig_start("@entity Hero { hp: u8, pair: array<quat, 1> @all_clients\n"
                  "  @method tell(n: u32) @client\n"
                  "  @method order(n: u32, a: quat, b: quat @range(0, 0.5)) @cell @exposed }");
    client *peer = join_as_hero(
        game, (ent_witness_def){},
        "@entity Hero { hp: u8 @all_clients, pair: array<quat, 2> @all_clients, turn: quat "
        "@all_clients\n"
        "  @method tell(n: u32, a: quat, b: vec4) @client, @method order(n: u32) @cell @exposed }");
    ear *server = ear_on_server(game), *screen = ear_on_client(peer);
    server->then = screen->then = assert_new_arguments;
    const ent_entity *mine = ent_replica_owned(peer->replica);
    assert_turn(value_of(mine, "turn"), 1);
    assert_turn((const ent_quat *)value_of(mine, "pair") + 1, 1);
    ck_assert_ok(CALL(mine, "order", 1));
    ck_assert_ok(CALL(ent_witness_owned(peer->witness), "tell", 2));
    rig_play(game, 3);
    ear_expect(server, "order(1)");
    ear_expect(screen, "tell(2)");
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("quat");
    tcase_add_test(tests, a_new_entity_has_it_unless_a_range_leaves_it_out);
    tcase_add_test(tests, an_edit_that_gives_no_value_makes_it);
    tcase_add_test(tests, it_stands_for_what_the_other_schema_lacks);
    Suite *suite = suite_create("quat");
    suite_add_tcase(suite, tests);
    return suite;
}
