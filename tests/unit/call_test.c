/* Calls to a base or a cell: from the server, through a router, and from clients. */
#include "call_rig.h"

#include <stdlib.h>

static void echo(ear *self, const ent_call *call)
{
    ck_assert_status(ent_world_deliver(self->game->world), ENT_ERR_STATE);
    ck_assert_status(ent_world_tick(self->game->world), ENT_ERR_STATE);
    ck_assert_ok(CALL(call->entity, "audit", *(const uint32_t *)call->arguments + 10));
}

START_TEST(local_calls_come_later_and_in_order)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    ent_entity *a = rig_create(game, "Hero"), *b = rig_create(game, "Knight");
    ck_assert_ok(CALL(a, "audit", 1));
    ck_assert_ok(CALL(b, "order", 2));
    ck_assert_ok(ent_world_call(game->world, a->type, b->id, 0, ENT_REACH_ONE, nullptr));
    ear_expect(server, "");
    server->then = echo;
    ck_assert_ok(ent_world_deliver(game->world));
    ck_assert(server->calls.items[2].id == b->id && !server->calls.items[2].witness);
    ear_expect(server, "audit(1) order(2) audit(0)");
    server->then = nullptr;
    ent_entity_destroy(a);
    rig_play(game, 1);
    ear_expect(server, "audit(11) audit(12) audit(10)");
    rig_stop(game);
}
END_TEST

START_TEST(a_bad_call_says_why_and_queues_nothing)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    ent_entity *hero = rig_create(game, "Hero"), *rock = rig_create(game, "Rock");
    ck_assert_status(CALL(hero, "order", 100000), ENT_ERR_RANGE);
    ck_assert_status(call_with(hero, "order", ENT_REACH_ONE, 1, "\xff"), ENT_ERR_TEXT);
    ck_assert_status(CALL(hero, "missing", 1), ENT_ERR_NOT_FOUND);
    ck_assert_status(CALL_ALL(hero, "audit", 1), ENT_ERR_ARGUMENT);
    ck_assert_status(CALL(hero, "tell", 1), ENT_ERR_NOT_FOUND);
    ck_assert_ok(CALL_ALL(hero, "tell", 1));
    ck_assert_status(ent_entity_call(nullptr, 0, ENT_REACH_ONE, nullptr), ENT_ERR_NOT_FOUND);
    ck_assert_status(ent_world_call(game->world, hero->type, rock->id, 0, ENT_REACH_ONE, nullptr),
                     ENT_ERR_NOT_FOUND);
    ent_entity_destroy(hero);
    ck_assert_status(CALL(hero, "audit", 1), ENT_ERR_NOT_FOUND);
    rig_play(game, 1);
    ear_expect(server, "");

    ent_world *small = ent_world_create(&(ent_world_def){game->schema, .max_call_bytes = 100});
    hero = ent_entity_create(small, game->schema->types[0]);
    ck_assert_status(call_with(hero, "order", ENT_REACH_ONE, 1, rig_text(game, 'x', 100)),
                     ENT_ERR_LIMIT);
    ck_assert(CALL(hero, "audit", 1) == ENT_OK && CALL(hero, "audit", 2) == ENT_OK);
    ck_assert_status(CALL(hero, "audit", 3), ENT_ERR_FULL);
    ck_assert_ok(ent_world_tick(small));
    ck_assert_ok(CALL(hero, "audit", 3));
    ent_world_destroy(small);
    rig_stop(game);
}
END_TEST

START_TEST(a_call_runs_once_though_its_entity_is_restored)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    ent_entity *gone = rig_create(game, "Hero"), *back = rig_create(game, "Hero"), *restored;
    ck_assert(CALL(gone, "audit", 1) == ENT_OK && CALL(back, "audit", 2) == ENT_OK);
    ck_assert(ent_entity_destroy(gone) == ENT_OK && ent_entity_destroy(back) == ENT_OK);
    ck_assert_ok(ent_entity_restore(game->world, back->type, back->id, &restored));
    ck_assert_ok(CALL(back, "audit", 3));
    rig_play(game, 1);
    ear_expect(server, "audit(1) audit(2) audit(3)");
    rig_stop(game);
}
END_TEST

typedef struct mixed {
    ent_text text;
    ENT_ALIGN8 int64_t wide;
    ent_vec3 at;
    bool flag;
    ENT_ALIGN8 ent_id who;
    uint16_t left_out;
} mixed;

static bool compare_mixed(const void *table, const ent_call *call)
{
    const mixed *sent = table, *got = call->arguments;
    *(bool *)call->context = got->text.size == sent->text.size && got->wide == sent->wide &&
                             got->at.z == sent->at.z && got->flag && got->who == sent->who &&
                             !got->left_out;
    return true;
}

/* The text pushes the others across each size at which the buffer grows, and then past the limit.
 */
START_TEST(arguments_arrive_whole_at_every_size)
{
    rig *game = rig_start("@entity Unit { @method take(text: str, wide: i64, at: vec3, flag: bool, "
                          "who: ref, left_out: u16) @cell }");
    ent_world *world = ent_world_create(&(ent_world_def){game->schema, .max_call_bytes = 1 << 25});
    ent_entity *unit = ent_entity_create(world, game->schema->types[0]);
    mixed sent = {
        ent_text_of(rig_text(game, 'x', ENT_MAX_VALUE_BYTES)), -5, {1, 2, 3}, true, 300, 0};
    const void *arguments[] = {&sent.text, &sent.wide, &sent.at, &sent.flag, &sent.who, nullptr};
    bool is_same;
    ck_assert_ok(ent_world_add_handler(
        world, &(ent_handler){.run = compare_mixed, .table = &sent, .context = &is_same}));
    const uint32_t most = ENT_MAX_VALUE_BYTES - (4 + 8 + 12 + 1 + 2 + 2);
    for (uint32_t size = 0; size <= 1500; size++) {
        sent.text.size = size < 1500 ? size : most;
        is_same = false;
        if (ent_entity_call(unit, 0, ENT_REACH_ONE, arguments) || ent_world_deliver(world) ||
            !is_same)
            ck_abort_msg("the call with %u bytes of text went wrong", (unsigned)sent.text.size);
    }
    sent.text.size++;
    ck_assert_status(ent_entity_call(unit, 0, ENT_REACH_ONE, arguments), ENT_ERR_LIMIT);
    arguments[3] = &(uint8_t){2};
    ck_assert_status(ent_entity_call(unit, 0, ENT_REACH_ONE, arguments), ENT_ERR_RANGE);
    ent_world_destroy(world);
    rig_stop(game);
}
END_TEST

START_TEST(a_client_calls_its_own_entity_alone)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    client *peer = join_as_hero(
        game, (ent_witness_def){.radius = 9, .max_packet_bytes = 64, .unreliable = _i}, nullptr);
    ent_entity *other = rig_create(game, "Hero"), *mine = ent_replica_owned(peer->replica);
    rig_play(game, 1);
    ck_assert_status(CALL(client_copy(peer, other), "order", 1), ENT_ERR_STATE);
    ck_assert_status(CALL(mine, "tell", 1), ENT_ERR_ARGUMENT);
    ck_assert_status(CALL(mine, "order", 100000), ENT_ERR_RANGE);
    ck_assert_status(call_with(mine, "order", ENT_REACH_ONE, 1, rig_text(game, 'x', 70000)),
                     ENT_ERR_LIMIT);
    ck_assert_ok(CALL(mine, "order", 1));
    ck_assert_ok(call_with(mine, "order", ENT_REACH_ONE, 2, rig_text(game, 'x', 5000)));
    ck_assert_ok(CALL(mine, "order", 3));
    ck_assert_ok(CALL(mine, "steer", 4));
    int unreliable = 0;
    for (ent_packet packet; ent_replica_next_packet(peer->replica, &packet);) {
        ck_assert_uint_le(packet.size, 64);
        ck_assert_ok(ent_witness_receive(peer->witness, packet.bytes, packet.size));
        if (packet.lane == ENT_LANE_UNRELIABLE && ++unreliable)
            ck_assert_status(ent_witness_receive(peer->witness, packet.bytes, packet.size),
                             ENT_ERR_STALE);
    }
    ck_assert_int_eq(unreliable, _i);
    rig_play(game, 1);
    ck_assert_ptr_eq(server->calls.items[0].witness, peer->witness);
    ck_assert_uint_eq(server->calls.items[1].text_size, 5000);
    ear_expect(server, "order(1) order(2) order(3) steer(4)");
    rig_stop(game);
}
END_TEST

START_TEST(a_call_in_flight_does_not_outlive_ownership)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    client *peer = join_as_hero(game, (ent_witness_def){}, nullptr);
    ck_assert_ok(CALL(ent_replica_owned(peer->replica), "order", 1));
    ck_assert_ok(client_speak(peer));
    ck_assert_ok(CALL(ent_replica_owned(peer->replica), "order", 2));
    ck_assert_ok(ent_witness_set_owned(peer->witness, rig_create(game, "Hero")));
    ck_assert_status(client_speak(peer), ENT_ERR_STALE);
    rig_play(game, 1);
    ck_assert_ok(CALL(ent_replica_owned(peer->replica), "order", 3));
    rig_play(game, 2);
    ear_expect(server, "order(3)");
    rig_stop(game);
}
END_TEST

START_TEST(the_rate_holds_calls_back_and_a_flood_stops_only_its_sender)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    ent_witness_def def = {.calls_per_tick = 2, .max_incoming_call_bytes = 400};
    client *eager = join_as_hero(game, def, nullptr), *calm = join_as_hero(game, def, nullptr);
    for (uint32_t n = 1; n <= 5; n++)
        ck_assert_ok(CALL(ent_replica_owned(eager->replica), n == 4 ? "steer" : "order", n));
    ck_assert_status(client_speak(eager), ENT_ERR_STALE);
    ck_assert_ok(ent_world_deliver(game->world));
    rig_play(game, 1);
    ear_expect(server, "order(1) order(2)");
    rig_play(game, 1);
    ear_expect(server, "order(3) order(5)");

    for (uint32_t n = 0; n < 11; n++)
        ck_assert_ok(CALL(ent_replica_owned(eager->replica), "order", n));
    ck_assert_ok(CALL(ent_replica_owned(calm->replica), "order", 77));
    ck_assert_status(client_speak(eager), ENT_ERR_LIMIT);
    ck_assert_status(ent_witness_status(eager->witness), ENT_ERR_LIMIT);
    rig_play(game, 3);
    ear_expect(server, "order(77)");
    rig_stop(game);
}
END_TEST

static ent_status receive_cut(client *peer, ent_packet packet, size_t size)
{
    uint8_t *copy = malloc(size ? size : 1);
    ck_assert_ptr_nonnull(copy);
    ent_status status = ent_witness_receive(peer->witness, memcpy(copy, packet.bytes, size), size);
    free(copy);
    return status;
}

START_TEST(bad_packets_are_refused_whole)
{
    /* After a sound call to steer: another call, or an ending, that is not. */
    static const char *const endings[] = {
        "01 00 00 05 01 00 00 00 00 00",    /* a client method */
        "01 00 04 04 01 00 00 00 00",       /* no method */
        "01 01 03 04 01 00 00 00 00",       /* another type */
        "01 00 02 05 a0 86 01 00 00 00",    /* out of range */
        "01 00 02 06 01 00 00 00 01 ff 00", /* not UTF-8 */
        "01 00 03 05 01 00 00 00 00 00",    /* a byte too many */
        "00 00",
    };
    static const char *const others[] = {"23 01 00", "14 01", "14 00", "22 00 01 00",
                                         "21 01 00 01 00 02 05 01 00 00 00 00 00"};
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    client *peer = join_as_hero(game, (ent_witness_def){.unreliable = true}, nullptr);
    for (size_t i = 0; i < COUNT_OF(endings) + COUNT_OF(others); i++) {
        const char *hex =
            i < COUNT_OF(endings)
                ? arena_format(&game->memory, "20 01 00 03 04 07 00 00 00 %s", endings[i])
                : others[i - COUNT_OF(endings)];
        ent_packet packet = rig_unhex(game, hex);
        ck_assert_msg(receive_cut(peer, packet, packet.size) == ENT_ERR_MALFORMED, "%s", hex);
    }
    ent_packet sound = rig_unhex(game, "20 01 00 03 04 07 00 00 00 00");
    for (size_t size = 0; size < sound.size; size++)
        ck_assert_status(receive_cut(peer, sound, size), ENT_ERR_TRUNCATED);
    ent_packet stranger = rig_unhex(game, "20 02 00 03 04 07 00 00 00 00");
    rig_create(game, "Hero");
    ck_assert_status(receive_cut(peer, stranger, stranger.size), ENT_ERR_STALE);
    ck_assert_status(
        receive_cut(rig_connect(game, (ent_witness_def){}, nullptr), sound, sound.size),
        ENT_ERR_MALFORMED);
    rig_play(game, 1);
    ear_expect(server, "");
    ck_assert_ok(receive_cut(peer, sound, sound.size));
    rig_play(game, 1);
    ear_expect(server, "steer(7)");
    rig_stop(game);
}
END_TEST

static void kick(ear *self, const ent_call *call)
{
    if (*(const uint32_t *)call->arguments == 1) {
        ent_witness_destroy(call->witness);
        self->game->clients.items[0]->witness = nullptr;
    }
    bool is_ending = ent_entity_state(call->entity) == ENT_STATE_DESTROYING;
    ck_assert_status(ent_entity_destroy(call->entity), is_ending ? ENT_ERR_STATE : ENT_OK);
    ck_assert_str_eq(((const ent_text *)ent_at(call->arguments, 8))->chars, "bye");
}

START_TEST(a_handler_may_destroy_its_entity_and_its_witness)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    client *peers[2];
    for (int i = 0; i < 2; i++)
        peers[i] = join_as_hero(game, (ent_witness_def){}, nullptr);
    for (uint32_t n = 1; n <= 4; n++) {
        client *peer = peers[n > 2];
        ck_assert_ok(call_with(ent_replica_owned(peer->replica), "order", ENT_REACH_ONE, n, "bye"));
        ck_assert_ok(client_speak(peer));
    }
    server->then = kick;
    rig_play(game, 2);
    ear_expect(server, "order(1) order(2) order(3) order(4)");
    rig_stop(game);
}
END_TEST

static void call_again(ear *self, const ent_call *call)
{
    (void)self;
    if (ent_entity_state(call->entity) == ENT_STATE_DESTROYING)
        ck_assert_status(CALL(call->entity, "audit", 99), ENT_ERR_NOT_FOUND);
}

static void count_hook(void *context, ent_entity *entity)
{
    set_number(entity, "hp", (double)((const ear *)context)->calls.count);
}

START_TEST(the_calls_that_wait_for_an_entity_run_before_it_ends)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    ent_entity *a = rig_create(game, "Hero"), *b = rig_create(game, "Hero");
    ck_assert_ok(ent_world_add_hooks(game->world,
                                     &(ent_hooks){.on_destroy = count_hook, .context = server}));
    server->then = call_again;
    ck_assert_ok(CALL(a, "audit", 1));
    ck_assert_ok(ent_world_deliver(game->world));
    for (uint32_t n = 2; n <= 7; n++)
        ck_assert_ok(call_with(n % 2 ? b : a, n > 5 ? "audit" : "order", ENT_REACH_ONE, n,
                               rig_text(game, 't', 40 * (size_t)n)));
    ck_assert_ok(ent_entity_destroy(a));
    ck_assert_double_eq(number_of(a, "hp"), 4);
    ear_expect(server, "audit(1) order(2) order(4) audit(6)");
    rig_play(game, 1);
    ear_expect(server, "order(3) order(5) audit(7)");
    ck_assert_ok(ent_entity_destroy(b));
    rig_play(game, 1);
    ear_expect(server, "");
    rig_stop(game);
}
END_TEST

/* Each call with an even number destroys the other of two entities. */
static void duel(ear *self, const ent_call *call)
{
    if (*(const uint32_t *)call->arguments % 2 == 0)
        ent_entity_destroy(ent_world_find(self->game->world, 3 - call->entity->id));
}

START_TEST(a_handler_that_destroys_an_entity_loses_none_of_its_calls)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    ent_entity *a = rig_create(game, "Hero"), *b = rig_create(game, "Hero");
    ent_entity *const targets[] = {b, a, b, a, b, a};
    static const uint32_t numbers[] = {1, 2, 3, 5, 4, 7};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        ck_assert_ok(CALL(targets[i], "audit", numbers[i]));
    server->then = duel;
    rig_play(game, 2);
    ear_expect(server, "audit(1) audit(2) audit(3) audit(4) audit(5) audit(7)");
    ck_assert_uint_eq(ent_world_entity_count(game->world), 0);
    rig_stop(game);
}
END_TEST

START_TEST(an_entity_that_was_never_activated_is_created_for_its_calls)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    ck_assert_ok(
        ent_world_add_hooks(game->world, &(ent_hooks){.on_create = count_hook, .context = server}));
    ent_entity *called = ent_entity_prepare(game->world, game->schema->types[0]);
    ent_entity *unknown = ent_entity_prepare(game->world, game->schema->types[0]);
    ck_assert_ok(CALL(called, "audit", 1));
    ck_assert(ent_entity_destroy(unknown) == ENT_OK && ent_entity_destroy(called) == ENT_OK);
    ck_assert(number_of(unknown, "hp") == 100 && server->calls.items[0].hp == 0);
    rig_play(game, 1);
    ear_expect(server, "audit(1)");
    rig_stop(game);
}
END_TEST

/* The loop ends the witness, the entity, or both. */
START_TEST(a_clients_last_calls_outlive_its_witness_and_its_entity)
{
    rig *game = rig_start(call_schema);
    ear *server = ear_on_server(game);
    client *peer = join_as_hero(game, (ent_witness_def){.calls_per_tick = 2}, nullptr);
    ent_entity *hero = ent_witness_owned(peer->witness);
    for (uint32_t n = 1; n <= 3; n++)
        ck_assert_ok(CALL(ent_replica_owned(peer->replica), "order", n));
    ck_assert_ok(client_speak(peer));
    if (_i & 1) {
        ent_witness_destroy(peer->witness);
        peer->witness = nullptr;
    }
    if (_i & 2)
        ck_assert_ok(ent_entity_destroy(hero));
    rig_play(game, 1);
    for (size_t i = 0; i < server->calls.count; i++)
        ck_assert_ptr_eq(server->calls.items[i].witness, peer->witness);
    ear_expect(server, "order(1) order(2) order(3)");
    rig_stop(game);
}
END_TEST

static const char new_server[] =
    "@enum Mood { calm, wild }\n"
    "@entity Hero { hp: u16 @all_clients,\n"
    "  @method fresh(n: u32) @client,\n"
    "  @method command(extra: u8, n: u64 @range(0, 50)) @cell @exposed @was(order),\n"
    "  @method inform(extra: str, n: u16) @client @was(tell),\n"
    "  @method sulk(mood: Mood) @cell @exposed,\n"
    "  @method steer(n: u32) @cell }\n";
static const char old_client[] = "@enum Mood { sad, wild, calm }\n"
                                 "@entity Hero { hp: u16 @all_clients,\n"
                                 "  @method tell(n: u32, text: str) @client,\n"
                                 "  @method order(n: u32, text: str) @cell @exposed,\n"
                                 "  @method sulk(mood: Mood) @cell @exposed,\n"
                                 "  @method steer(n: u32) @cell @exposed }\n";

static bool read_last(const void *table, const ent_call *call)
{
    (void)table;
    const ent_member *last =
        &call->method->arguments->members[call->method->arguments->member_count - 1];
    *(uint64_t *)call->context = 0;
    memcpy(call->context, ent_at(call->arguments, last->offset), last->type->size);
    return true;
}

START_TEST(calls_cross_to_another_schema_by_name)
{
    rig *game = rig_start(new_server);
    uint64_t last = 0;
    ck_assert_ok(
        ent_world_add_handler(game->world, &(ent_handler){.run = read_last, .context = &last}));
    client *peer = join_as_hero(game, (ent_witness_def){.unreliable = _i}, old_client);
    ear *screen = ear_on_client(peer);
    ent_entity *hero = ent_witness_owned(peer->witness), *mine = ent_replica_owned(peer->replica);
    ck_assert_ok(CALL(hero, "fresh", 1));
    ck_assert_ok(
        ent_entity_call(hero, 2, ENT_REACH_ONE, (const void *[]){nullptr, &(uint16_t){700}}));
    ck_assert_ok(call_with(mine, "order", ENT_REACH_ONE, 42, "skipped"));
    rig_play(game, 2);
    ear_expect(screen, "tell(700)");
    ck_assert_uint_eq(last, 42);
    ck_assert_ok(CALL(mine, "sulk", 2));
    rig_play(game, 2);
    ck_assert_uint_eq(last, 0);

    ck_assert_status(CALL(mine, "order", 51), ENT_ERR_INCOMPATIBLE);
    ck_assert_str_eq(
        ent_replica_error(peer->replica),
        "Hero.order.n: the server cannot take this call: the value is outside the range");
    ck_assert_status(CALL(mine, "sulk", 0), ENT_ERR_INCOMPATIBLE);
    ck_assert_str_eq(ent_replica_error(peer->replica),
                     "Hero.sulk.mood: the server cannot take this call: sad is unknown");
    ck_assert_status(CALL(mine, "steer", 1), ENT_ERR_INCOMPATIBLE);
    ck_assert_str_eq(ent_replica_error(peer->replica),
                     "Hero.steer: the server cannot take this call: it exposes no such method");
    ck_assert_ok(ent_replica_status(peer->replica));
    rig_stop(game);
}
END_TEST

START_TEST(arguments_that_cannot_cross_refuse_the_client_by_name)
{
    static const char *const cases[][2] = {
        {"@method tell(n: u16) @client",
         "Hero.tell.n: the server's method has changed: u32 does not fit u16"},
        {"@method order(n: u64) @cell @exposed",
         "Hero.order.n: the server's method has changed: u64 does not fit u32"}};
    rig *game = rig_start(call_schema);
    client *peer = rig_connect(game, (ent_witness_def){},
                               arena_format(&game->memory, "@entity Hero { %s }", cases[_i][0]));
    rig_build(game);
    for (size_t i = 0; i < peer->packets.count; i++)
        receive_exactly(peer->replica, peer->packets.items[i].bytes, peer->packets.items[i].size);
    ck_assert_str_eq(ent_replica_error(peer->replica), cases[_i][1]);
    ck_assert_status(client_speak(peer), ENT_ERR_INCOMPATIBLE);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("call");
    tcase_add_test(tests, local_calls_come_later_and_in_order);
    tcase_add_test(tests, a_bad_call_says_why_and_queues_nothing);
    tcase_add_test(tests, a_call_runs_once_though_its_entity_is_restored);
    tcase_add_test(tests, arguments_arrive_whole_at_every_size);
    tcase_add_loop_test(tests, a_client_calls_its_own_entity_alone, 0, 2);
    tcase_add_test(tests, a_call_in_flight_does_not_outlive_ownership);
    tcase_add_test(tests, the_rate_holds_calls_back_and_a_flood_stops_only_its_sender);
    tcase_add_test(tests, bad_packets_are_refused_whole);
    tcase_add_test(tests, a_handler_may_destroy_its_entity_and_its_witness);
    tcase_add_test(tests, the_calls_that_wait_for_an_entity_run_before_it_ends);
    tcase_add_test(tests, a_handler_that_destroys_an_entity_loses_none_of_its_calls);
    tcase_add_test(tests, an_entity_that_was_never_activated_is_created_for_its_calls);
    tcase_add_loop_test(tests, a_clients_last_calls_outlive_its_witness_and_its_entity, 1, 4);
    tcase_add_loop_test(tests, calls_cross_to_another_schema_by_name, 0, 2);
    tcase_add_loop_test(tests, arguments_that_cannot_cross_refuse_the_client_by_name, 0, 2);
    Suite *suite = suite_create("call");
    suite_add_tcase(suite, tests);
    return suite;
}
