/* Clients whose schema is not the server's. */
#include "rig.h"

static const char older[] = "@enum Team: u8 { red, blue }\n"
                            "@struct Item { id: u16, old: u8 = 3 }\n"
                            "@levels Sight { near(radius=10) }\n"
                            "@component Health @all_clients { hp_max: i32 = 1, armour: u8 = 4 }\n"
                            "@entity Mob @levels(Sight) {\n"
                            "  Health, at: vec3 @all_clients @position @quantize(0.5)\n"
                            "  team: Team @all_clients, items: list<Item, 9> @all_clients\n"
                            "  ranks: map<Team, u8> @all_clients\n"
                            "}\n"
                            "@entity Relic { age: u8 @all_clients }";

static const char newer[] = "@enum Team: i16 { green = -4 @fallback(red), navy @was(blue), red }\n"
                            "@struct Item { note: str = 'new', code: u16 @was(id) }\n"
                            "@levels Sight { touching(radius=2), near(radius=10) }\n"
                            "@component Vitals @all_clients @was(Health) { rage: f64 = 2.5, "
                            "max_hp: i32 = 2 @was(hp_max) }\n"
                            "@entity Portal { to: u32 @all_clients }\n"
                            "@entity Monster @was(Mob) @levels(Sight) {\n"
                            "  items: list<Item, 9> @all_clients, team: Team @all_clients\n"
                            "  at: vec3 @all_clients @position @quantize(0.25), Vitals\n"
                            "  ranks: map<Team, u8> @all_clients\n"
                            "}\n"
                            "@entity Boss(Monster) { crown: u8 @all_clients }";

static client *connect_to(rig *game, const char *schema, bool is_unreliable)
{
    ent_witness_def def = {
        .radius = 50, .max_packet_bytes = 100, .budget_bytes = 200, .unreliable = is_unreliable};
    client *peer = rig_connect(game, def, schema);
    ent_witness_set_viewpoint(peer->witness, &(ent_viewpoint){});
    return peer;
}

static ent_cursor item_field(ent_entity *entity, uint32_t member)
{
    return ent_edit_member(ent_edit_item(ent_edit_named(entity, "items"), 0), member);
}

START_TEST(equal_fingerprints_send_no_schema)
{
    rig *game = rig_start(older);
    char *server_edit = arena_format(&game->memory, "%s\n@entity Ghost { secret: u8 }", older);
    client *peer = connect_to(game, server_edit, false);
    rig_play(game, 1);
    ck_assert_uint_eq(peer->tick_bytes, 3);
    rig_stop(game);
}
END_TEST

START_TEST(a_client_one_schema_older)
{
    rig *game = rig_start(newer);
    client *peer = connect_to(game, older, _i), *current = connect_to(game, newer, _i);
    ent_entity *boss = rig_create_at(game, "Boss", 1.25f, 0), *portal = rig_create(game, "Portal");
    ck_assert_ok(ent_witness_show(peer->witness, portal, 0));
    ck_assert_ok(ent_witness_show(current->witness, portal, 0));
    ck_assert_ok(ent_list_push(ent_edit_named(boss, "items"), nullptr));
    for (int team = -4; team <= -2; team++)
        ck_assert_ok(ent_map_put(ent_edit_named(boss, "ranks"), &(int16_t){(int16_t)team},
                                 &(uint8_t){(uint8_t)(team + 10)}));
    rig_play(game, 40);
    set_number(boss, "Vitals.max_hp", 900);
    set_number(boss, "team", -3);
    ck_assert_ok(write_number(item_field(boss, 1), 42));
    move_to(boss, 1.75f, 0);
    rig_play(game, 1);

    ent_entity *mob = client_copy(peer, boss);
    ck_assert_uint_eq(peer->tick_bytes, current->tick_bytes);
    ck_assert_str_eq(mob->type->name, "Mob");
    ck_assert_double_eq(number_of(mob, "Health.hp_max"), 900);
    ck_assert_double_eq(number_of(mob, "Health.armour"), 4);
    ck_assert_double_eq(number_of(mob, "team"), 1);
    ck_assert_int_eq(*(const uint16_t *)item_field(mob, 0).value, 42);
    ck_assert_int_eq(*(const uint8_t *)item_field(mob, 1).value, 3);
    ck_assert_float_eq(((const ent_vec3 *)value_of(mob, "at"))->x, 1.75f);
    const ent_list *ranks = value_of(mob, "ranks");
    ck_assert_int_eq(ranks->count, 2);
    ck_assert_mem_eq(ranks->items, "\0\10\1\7", 4);
    ck_assert_str_eq(mob->type->levels[ent_replica_level(peer->replica, mob)].name, "near");
    ck_assert_ptr_null(client_copy(peer, portal));

    set_number(boss, "crown", 1);
    rig_play(game, 1);
    ent_entity_destroy(boss);
    ent_entity_destroy(portal);
    rig_play(game, 1);
    ck_assert(peer->enters == 1 && peer->changes == 1 && peer->leaves == 1);
    rig_stop(game);
}
END_TEST

START_TEST(a_client_one_schema_newer)
{
    rig *game = rig_start(older);
    client *peer = connect_to(game, newer, _i);
    ent_entity *mob = rig_create(game, "Mob");
    ck_assert_ok(ent_witness_set_owned(peer->witness, mob));
    ck_assert_ok(ent_list_push(ent_edit_named(mob, "items"), nullptr));
    ck_assert_ok(write_number(item_field(mob, 0), 42));
    rig_play(game, 10);

    ent_entity *monster = ent_replica_owned(peer->replica);
    ck_assert_str_eq(monster->type->name, "Monster");
    ck_assert_double_eq(number_of(monster, "Vitals.max_hp"), 1);
    ck_assert_double_eq(number_of(monster, "Vitals.rage"), 2.5);
    ck_assert_double_eq(number_of(monster, "team"), -2);
    ck_assert_str_eq(((const ent_text *)item_field(monster, 0).value)->chars, "new");
    ck_assert_int_eq(*(const uint16_t *)item_field(monster, 1).value, 42);
    rig_stop(game);
}
END_TEST

static const struct {
    const char *server, *client, *error;
} changes[] = {
    {"i16 = -7", "i64", nullptr},
    {"u32 = 7", "f64", nullptr},
    {"u8 = 7", "optional<i16>", nullptr},
    {"array<str<2>, 1> = ['ab']", "list<str>", nullptr},
    {"u8 = 200", "u8 @range(0, 100)", nullptr},
    {"i64", "i32", "Box.held: the server's type has changed: i64 does not fit i32"},
    {"i8", "u64", "Box.held: the server's type has changed: i8 does not fit u64"},
    {"i32", "f32", "Box.held: the server's type has changed: i32 does not fit f32"},
    {"str", "u8", "Box.held: the server's type has changed: str does not fit u8"},
    {"list<str<9>>", "list<str<8>>",
     "Box.held[]: the server's type has changed: a length of 9 does not fit 8"},
};

static const char *box_of(rig *game, const char *type)
{
    return arena_format(&game->memory, "@entity Box { held: %s @all_clients }", type);
}

START_TEST(a_changed_type_is_widened_or_refused_by_name)
{
    static const char *const widened[] = {"f9 ff ff ff ff ff ff ff", "00 00 00 00 00 00 1c 40",
                                          "01 07 00", "01 02 61 62", "c8"};
    rig *names = rig_start("");
    rig *game = rig_start(box_of(names, changes[_i].server));
    client *peer = rig_connect(game, (ent_witness_def){}, box_of(names, changes[_i].client));
    ck_assert_ok(ent_witness_set_owned(peer->witness, rig_create(game, "Box")));
    rig_build(game);
    ent_status status = ENT_OK;
    for (size_t i = 0; i < peer->packets.count; i++)
        status = receive_exactly(peer->replica, peer->packets.items[i].bytes,
                                 peer->packets.items[i].size);

    ck_assert_status(status, changes[_i].error ? ENT_ERR_INCOMPATIBLE : ENT_OK);
    if (changes[_i].error) {
        ent_packet refusal;
        ck_assert_str_eq(ent_replica_error(peer->replica), changes[_i].error);
        ck_assert(ent_replica_next_packet(peer->replica, &refusal));
        ent_witness_receive(peer->witness, refusal.bytes, refusal.size);
        ck_assert_status(ent_witness_status(peer->witness), ENT_ERR_INCOMPATIBLE);
    } else {
        ent_packet held = rig_snapshot(game, ent_replica_owned(peer->replica), ENT_AUDIENCE_OWNER);
        ck_assert_str_eq(rig_hex(game, held), widened[(size_t)_i % COUNT_OF(widened)]);
    }
    rig_stop(game);
    rig_stop(names);
}
END_TEST

START_TEST(the_schema_that_is_sent_names_nothing_server_only)
{
    rig *game =
        rig_start("@enum Vault { jackpot }\n"
                  "@entity Overseer { loot: Vault }\n"
                  "@entity Box(Overseer) { shown: ref<Overseer> @all_clients, hidden: u8 @base\n"
                  "  @method cheat() @cell }");
    client *peer = rig_connect(game, (ent_witness_def){}, older);
    rig_play(game, 1);
    ck_assert(client_was_sent(peer, "shown"));
    const char *secrets[] = {"jackpot", "Vault", "Overseer", "loot", "hidden", "cheat"};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        ck_assert_msg(!client_was_sent(peer, secrets[i]), "%s was sent", secrets[i]);
    rig_stop(game);
}
END_TEST

/* With more than ENT_MAX_SEARCHED_NAMES fields, the names are indexed. */
static const char *padded_box(rig *game, const char *field, int padding)
{
    const char *text = field;
    for (int i = 0; i < padding; i++)
        text = arena_format(&game->memory, "pad%d: u8 @all_clients, %s", i, text);
    return arena_format(&game->memory, "@entity Box { %s @all_clients }", text);
}

START_TEST(a_former_name_matches_without_being_sent)
{
    static const char *const fields[][3] = {
        {"shown: u8 = 7 @was(other, secret)", "secret: u8", "secret"},
        {"shown: u8 = 7", "later: u8 @was(other, shown)", "later"},
        {"shown: u8 = 7 @was(secret)", "later: u8 @was(secret)", "later"},
    };
    const char *const *row = fields[_i / 2];
    rig *names = rig_start("");
    rig *game = rig_start(padded_box(names, row[0], _i % 2 * 40));
    client *peer = rig_connect(game, (ent_witness_def){}, padded_box(names, row[1], _i % 2 * 40));
    ck_assert_ok(ent_witness_set_owned(peer->witness, rig_create(game, "Box")));
    rig_play(game, 1);
    ck_assert(client_was_sent(peer, "shown") && !client_was_sent(peer, "secret"));
    rig_play(game, 2);
    ck_assert_double_eq(number_of(ent_replica_owned(peer->replica), row[2]), 7);
    rig_stop(game);
    rig_stop(names);
}
END_TEST

START_TEST(a_prefab_adds_only_its_name_to_the_schema_that_is_sent)
{
    size_t sent[2];
    for (int has_prefabs = 0; has_prefabs < 2; has_prefabs++) {
        arena memory = {};
        rig *game = rig_start(arena_format(
            &memory, "%s %s", newer,
            has_prefabs ? "@entity A(Monster) { team = red } @entity B(A) { secret: u8 }" : ""));
        client *peer = rig_connect(game, (ent_witness_def){}, older);
        rig_play(game, 1);
        sent[has_prefabs] = peer->tick_bytes;
        ent_entity *mob = rig_create(game, has_prefabs ? "B" : "Monster");
        set_number(mob, "Vitals.max_hp", 77);
        ck_assert_ok(ent_witness_show(peer->witness, mob, 0));
        rig_play(game, 2);
        ck_assert(number_of(client_copy(peer, mob), "Health.hp_max") == 77);
        rig_stop(game);
        arena_fini(&memory);
    }
    /* The name, no former one, the parent, two levels, and two marks of a prefab. */
    ck_assert_uint_eq(sent[1] - sent[0], 2 * (2 + 1 + 1 + sizeof "-touching-near" + 2));
}
END_TEST

START_TEST(another_wire_version_and_silence_are_reported)
{
    rig *game = rig_start(older);
    ent_witness *earlier = ent_witness_create(game->world, nullptr);
    ent_witness *silent = ent_witness_create(game->world, &(ent_witness_def){.timeout_ticks = 3});
    ck_assert_ok(ent_witness_receive(earlier, "\x10\x01 anything", 11));
    client *peer = rig_connect(game, (ent_witness_def){}, nullptr);
    ck_assert_status(ent_replica_receive(peer->replica, "\x05\x01", 2), ENT_ERR_VERSION);
    ck_assert_str_eq(ent_replica_error(peer->replica),
                     "the server speaks wire format 1, and this client 2");
    for (int tick = 0; tick < 4; tick++)
        rig_build(game);
    ent_packet welcome;
    ck_assert(ent_witness_next_packet(earlier, &welcome) && welcome.bytes[1] == ENT_WIRE_VERSION);
    ck_assert_status(ent_witness_status(earlier), ENT_ERR_VERSION);
    ck_assert_status(ent_witness_status(silent), ENT_ERR_TIMEOUT);
    rig_stop(game);
}
END_TEST

static const char guild[] = "@entity Guild { motto: str @own_client }";

/* Its replica has greeted another witness, which is gone. */
static client *connect_late(rig *game, const char *schema_text)
{
    client *peer = rig_connect(game, (ent_witness_def){}, schema_text);
    ent_witness_destroy(peer->witness);
    peer->witness = ent_witness_create(game->world, nullptr);
    ck_assert_ok(ent_witness_set_owned(peer->witness, rig_create(game, "Guild")));
    return peer;
}

START_TEST(a_witness_that_has_missed_the_greeting_asks_for_it)
{
    rig *game = rig_start(guild);
    client *peer = connect_late(game, _i ? "@entity Guild { rank: u8 @own_client }" : nullptr);
    rig_play(game, 4);
    ck_assert_uint_eq(ent_witness_get_stats(peer->witness).packets, 0);
    rig_play(game, 3);
    ck_assert_ptr_nonnull(ent_replica_owned(peer->replica));
    rig_stop(game);
}
END_TEST

/* The request is on its way, or has not been taken, when the first greeting comes after all. */
START_TEST(a_greeting_may_cross_the_request_for_one)
{
    rig *game = rig_start(guild);
    client *peer = connect_late(game, nullptr);
    ent_replica *twin =
        ent_replica_create(&(ent_replica_def){.schema = rig_schema(game, guild, true)});
    ent_packet hello;
    ck_assert(ent_replica_next_packet(twin, &hello));
    for (int tick = 0; tick < 4; tick++)
        rig_build(game);
    if (_i)
        ck_assert_ok(ent_world_tick(game->world));
    else
        rig_build(game);
    ck_assert_ok(ent_witness_receive(peer->witness, hello.bytes, hello.size));
    client_deliver(peer);
    rig_play(game, 2);
    ck_assert_ptr_nonnull(ent_replica_owned(peer->replica));
    ck_assert_status(ent_witness_receive(peer->witness, hello.bytes, hello.size),
                     ENT_ERR_MALFORMED);
    ent_replica_destroy(twin);
    rig_stop(game);
}
END_TEST

/* Each pair takes the same room, so only the names say whether a value may be copied as it is. */
static const struct {
    const char *server, *client, *field, *expected;
} lookalikes[] = {
    {"@enum E: u8 { a, b, c }", "@enum E: u8 { a, c, b }", "E = c", "01"},
    {"@enum E: u8 { a, b, c @fallback(b) }", "@enum E: u8 { a, b }", "E = c", "01"},
    {"@enum E: u8 { a, b }", "@enum E: u8 { a, b, c }", "E = b", "01"},
    {"@enum E: u8 { a, b }", "@enum E: u8 { b, a }", "array<E, 2> = [b, a]", "00 01"},
    {"@struct S { x: u8, y: u8 }", "@struct S { y: u8, x: u8 }", "S = S(x=1, y=2)", "02 01"},
    {"@struct S { x: u8 = 1, y: u8 = 2 }", "@struct S { x: u8, z: u8 = 9 }", "S", "01 09"},
    {"@struct S { x: u16 = 1, y: u8 = 2 }", "@struct S { x: u16, y: u8, z: u8 = 9 }", "S",
     "01 00 02 09"},
    {"@struct S { x: u8 = 1, y: u32 = 2 }", "@struct S { x: u8, y: u32 }", "S", "01 02 00 00 00"},
};

START_TEST(a_value_is_converted_unless_it_lies_alike_in_both_schemas)
{
    rig *names = rig_start("");
    const char *field = lookalikes[_i].field;
    rig *game = rig_start(arena_format(
        &names->memory, "%s\n@entity Box { gone: u64 @all_clients, held: %s @all_clients }",
        lookalikes[_i].server, field));
    const char *client_text =
        arena_format(&names->memory, "%s\n@entity Box { held: %.*s @all_clients }",
                     lookalikes[_i].client, (int)strcspn(field, "="), field);
    client *peer = rig_connect(game, (ent_witness_def){}, client_text);
    ent_entity *box = rig_create(game, "Box");
    ck_assert_ok(ent_witness_set_owned(peer->witness, box));
    rig_play(game, 3);
    ent_packet shown = rig_snapshot(game, client_copy(peer, box), ENT_AUDIENCE_OWNER);
    ck_assert_str_eq(rig_hex(game, shown), lookalikes[_i].expected);
    rig_stop(game);
    rig_stop(names);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("handshake");
    tcase_add_test(tests, equal_fingerprints_send_no_schema);
    tcase_add_loop_test(tests, a_client_one_schema_older, 0, 2);
    tcase_add_loop_test(tests, a_client_one_schema_newer, 0, 2);
    tcase_add_loop_test(tests, a_changed_type_is_widened_or_refused_by_name, 0,
                        (int)COUNT_OF(changes));
    tcase_add_loop_test(tests, a_value_is_converted_unless_it_lies_alike_in_both_schemas, 0,
                        (int)COUNT_OF(lookalikes));
    tcase_add_test(tests, the_schema_that_is_sent_names_nothing_server_only);
    tcase_add_loop_test(tests, a_former_name_matches_without_being_sent, 0, 6);
    tcase_add_test(tests, a_prefab_adds_only_its_name_to_the_schema_that_is_sent);
    tcase_add_test(tests, another_wire_version_and_silence_are_reported);
    tcase_add_loop_test(tests, a_witness_that_has_missed_the_greeting_asks_for_it, 0, 2);
    tcase_add_loop_test(tests, a_greeting_may_cross_the_request_for_one, 0, 2);
    Suite *suite = suite_create("handshake");
    suite_add_tcase(suite, tests);
    return suite;
}
