/* Calls to clients, under loss, budgets, changes of view and a failing allocator. */
#include "call_rig.h"

#include <math.h>
#include <stdio.h>

/* The loop tests take a stream at 0, and the unreliable lane at 1. */
static ent_witness_def def_for(int lane)
{
    return (ent_witness_def){.radius = 50, .unreliable = lane};
}

/* Another fingerprint, and other aliases, for the same Hero. */
static const char *bridged_schema(rig *game)
{
    return arena_format(&game->memory, "@entity X { a: u8 @own_client }\n%s", call_schema);
}

START_TEST(a_call_reaches_the_owner_or_all_who_see_and_finds_its_ticks_state)
{
    rig *game = rig_start(call_schema);
    client *owner = join_as_hero(game, def_for(_i), nullptr), *near = rig_join(game, def_for(_i));
    client *far = rig_join(game, def_for(_i));
    ear *own = ear_on_client(owner), *close = ear_on_client(near), *distant = ear_on_client(far);
    ent_entity *hero = ent_witness_owned(owner->witness), *other = rig_create(game, "Knight");
    ent_witness_set_viewpoint(far->witness, &(ent_viewpoint){.x = 500});
    rig_play(game, 1);
    ck_assert_ok(CALL_ALL(other, "tell", 1));
    ck_assert_ok(call_with(hero, "tell", ENT_REACH_ONE, 2, "secret"));
    ck_assert_ok(CALL_ALL(hero, "tell", 3));
    ck_assert_ok(CALL_ALL(other, "glint", 4));
    set_number(hero, "hp", 7);
    rig_play(game, 1);
    ck_assert_double_eq(close->calls.items[1].hp, 7);
    ck_assert(!client_was_sent(near, "secret") && far->tick_bytes == 0);
    ear_expect(own, "tell(1) tell(2) tell(3) glint(4)");
    ear_expect(close, "tell(1) tell(3) glint(4)");
    ear_expect(distant, "");
    ent_packet last = near->packets.items[near->packets.count - 1];
    ck_assert_int_eq(last.lane, _i ? ENT_LANE_UNRELIABLE : ENT_LANE_RELIABLE);
    if (_i)
        ck_assert_status(receive_exactly(near->replica, last.bytes, last.size), ENT_ERR_STALE);
    for (size_t size = 0; size < near->packets.items[1].size; size++)
        ck_assert_status(receive_exactly(near->replica, near->packets.items[1].bytes, size),
                         ENT_ERR_TRUNCATED);
    rig_play(game, 1);
    ear_expect(close, "");
    ck_assert_uint_eq(near->tick_bytes, 0);
    rig_stop(game);
}
END_TEST

START_TEST(a_call_waits_for_the_handshake_and_for_a_lost_or_large_creation)
{
    rig *game = rig_start(call_schema);
    ent_witness_def def = {.unreliable = true, .budget_bytes = 200};
    client *peer = rig_connect(game, def, _i ? bridged_schema(game) : nullptr);
    ear *screen = ear_on_client(peer);
    ent_entity *hero = rig_create(game, "Hero");
    set_text(hero, "story", rig_text(game, 's', _i ? 2000 : 0));
    ck_assert_ok(ent_witness_set_owned(peer->witness, hero));
    ck_assert_ok(CALL(hero, "tell", 1));
    for (int i = 0; i < 10; i++) {
        rig_build(game);
        client_deliver_reliable(peer);
    }
    ck_assert_ok(CALL(hero, "tell", 2));
    ear_expect(screen, "");
    rig_play(game, 40);
    ear_expect(screen, "tell(1) tell(2)");
    rig_stop(game);
}
END_TEST

static void last_words(void *context, ent_entity *entity)
{
    (void)context;
    ck_assert_ok(CALL_ALL(entity, "tell", 9));
    ck_assert_ok(CALL(entity, "tell", 10));
}

START_TEST(a_dying_entitys_calls_arrive_before_it_leaves)
{
    rig *game = rig_start(call_schema);
    client *owner = join_as_hero(game, def_for(_i), nullptr), *near = rig_join(game, def_for(_i));
    ear *own = ear_on_client(owner), *close = ear_on_client(near);
    ck_assert_ok(ent_world_add_hooks(game->world, &(ent_hooks){.on_destroy = last_words}));
    rig_play(game, 1);
    ck_assert_ok(ent_entity_destroy(ent_witness_owned(owner->witness)));
    rig_play(game, 1);
    ear_expect(own, "tell(9) tell(10)");
    ear_expect(close, "tell(9)");
    /* On the unreliable lane, the leave waits for word that the call has arrived. */
    ck_assert_int_eq(near->leaves, !_i);
    rig_play(game, 1);
    ck_assert(near->leaves == 1 && owner->leaves == 1);
    rig_stop(game);
}
END_TEST

START_TEST(a_short_lived_entitys_call_does_not_overtake_its_creation)
{
    rig *game = rig_start(call_schema);
    client *peer = rig_join(game, def_for(1));
    ear *screen = ear_on_client(peer);
    ent_entity *shell = rig_create(game, "Hero");
    rig_build(game);
    ent_packet creation = peer->packets.items[0];
    ck_assert_ok(CALL_ALL(shell, "tell", 1));
    ent_entity_destroy(shell);
    for (int i = 0; i < 3; i++) {
        rig_build(game);
        client_deliver_reliable(peer);
    }
    ck_assert_ok(receive_exactly(peer->replica, creation.bytes, creation.size));
    rig_play(game, 4);
    ear_expect(screen, "tell(1)");
    ck_assert_int_eq(peer->leaves, 1);
    rig_stop(game);
}
END_TEST

START_TEST(a_call_is_not_sent_once_the_client_may_not_have_it)
{
    rig *game = rig_start(call_schema);
    client *peer =
        join_as_hero(game, (ent_witness_def){.radius = 50, .budget_bytes = 200}, nullptr);
    ear *screen = ear_on_client(peer);
    ent_entity *hero = ent_witness_owned(peer->witness);
    ent_entity *walker = rig_create(game, "Hero"), *spy = rig_create(game, "Hero");
    rig_play(game, 1);
    ck_assert_ok(call_with(walker, "tell", ENT_REACH_ALL, 1, rig_text(game, 'w', 3000)));
    ck_assert_ok(call_with(hero, "tell", ENT_REACH_ONE, 2, rig_text(game, 'w', 300)));
    ck_assert_ok(call_with(hero, "tell", ENT_REACH_ALL, 3, rig_text(game, 'p', 300)));
    rig_play(game, 2);
    ck_assert(client_was_sent(peer, "wwww"));

    move_to(walker, 900, 0);
    ent_witness_set_viewpoint(peer->witness, &(ent_viewpoint){});
    ck_assert_ok(ent_witness_set_owned(peer->witness, nullptr));
    ck_assert_ok(ent_witness_hide(peer->witness, spy));
    ck_assert_ok(call_with(spy, "tell", ENT_REACH_ALL, 4, "wwww"));
    ent_entity_destroy(spy);
    for (int i = 0; i < 10; i++) {
        rig_play(game, 1);
        ck_assert(!client_was_sent(peer, "wwww"));
    }
    ck_assert_uint_eq(screen->calls.items[0].text_size, 300);
    ear_expect(screen, "tell(3)");
    ck_assert_uint_eq(ent_world_entity_count(ent_replica_world(peer->replica)), 1);
    rig_stop(game);
}
END_TEST

START_TEST(calls_and_state_share_the_smallest_budget)
{
    enum {
        CROWD = 40,
        TICKS = 150
    };
    rig *game = rig_start(call_schema);
    ent_witness_def def = {50, .max_packet_bytes = 64, .budget_bytes = 128, .unreliable = _i};
    client *peer = join_as_hero(game, def, nullptr);
    ear *screen = ear_on_client(peer);
    ent_entity *hero = ent_witness_owned(peer->witness), *crowd[CROWD];
    for (int i = 0; i < CROWD; i++)
        crowd[i] = rig_create(game, "Hero");
    for (uint32_t tick = 1; tick <= TICKS; tick++) {
        for (int i = 0; i < CROWD; i++)
            set_number(crowd[i], "hp", 1000 + tick);
        set_text(hero, "story", rig_text(game, (char)('a' + tick % 26), 45));
        ck_assert_ok(
            call_with(hero, "tell", ENT_REACH_ONE, tick, rig_text(game, 't', tick % 2 ? 200 : 9)));
        rig_play(game, 1);
        ck_assert_uint_le(peer->tick_bytes, 128);
        for (size_t i = 0; i < peer->packets.count; i++)
            ck_assert_uint_le(peer->packets.items[i].size, 64);
    }
    ck_assert_uint_ge(screen->calls.count, TICKS / 5);
    for (size_t i = 0; i < screen->calls.count; i++)
        ck_assert_uint_eq(screen->calls.items[i].n, i + 1);
    for (int i = 0; i < CROWD; i++)
        ck_assert_double_gt(number_of(client_copy(peer, crowd[i]), "hp"), 1000 + TICKS - 30);
    rig_stop(game);
}
END_TEST

START_TEST(a_full_queue_refuses_the_owners_calls_and_a_silent_client_times_out)
{
    rig *game = rig_start(call_schema);
    ent_witness_def def = {.unreliable = true, .max_outgoing_call_bytes = 400, .timeout_ticks = 9};
    client *peer = join_as_hero(game, def, nullptr);
    ent_entity *hero = ent_witness_owned(peer->witness);
    for (uint32_t n = 0; n < 10; n++)
        ck_assert_ok(CALL(hero, "tell", n));
    ck_assert_status(CALL(hero, "tell", 10), ENT_ERR_FULL);
    rig_build(game);
    ck_assert_status(CALL(hero, "tell", 10), ENT_ERR_FULL);
    ck_assert_ok(CALL_ALL(hero, "glint", 10));
    rig_build(game);
    ck_assert_ok(ent_witness_status(peer->witness));
    ck_assert_ok(CALL_ALL(hero, "tell", 10));
    for (int i = 0; i < 10; i++)
        rig_build(game);
    ck_assert_status(ent_witness_status(peer->witness), ENT_ERR_TIMEOUT);
    rig_stop(game);
}
END_TEST

/* The loop takes each lane, each kind of burst, and a budget or none. */
START_TEST(a_burst_of_calls_to_all_stops_no_healthy_viewer)
{
    rig *game = rig_start(call_schema);
    ent_witness_def def = {50, .unreliable = _i & 1, .budget_bytes = _i & 4 ? 8000 : 0};
    client *peer = rig_join(game, def);
    ear *screen = ear_on_client(peer);
    ent_entity *crier = rig_create(game, "Hero");
    uint32_t count = _i & 2 ? 1 : 30000;
    bool is_accepted = true;
    for (uint32_t n = 0; n < count; n++)
        is_accepted &= !call_with(crier, "tell", ENT_REACH_ALL, n,
                                  _i & 2 ? rig_text(game, 'b', 1500000) : nullptr);
    for (int tick = 0; tick < 500 && screen->calls.count < count; tick++) {
        is_accepted &= !CALL_ALL(crier, "tell", count++);
        rig_play(game, 1);
    }
    ck_assert(is_accepted);
    ck_assert_ok(ent_witness_status(peer->witness));
    ck_assert_uint_eq(screen->calls.count, count);
    uint32_t in_order = 0;
    while (in_order < count && screen->calls.items[in_order].n == in_order)
        in_order++;
    ck_assert_uint_eq(in_order, count);
    rig_stop(game);
}
END_TEST

START_TEST(a_client_that_does_not_gain_on_its_calls_is_stopped)
{
    rig *game = rig_start(call_schema);
    client *slow =
        rig_join(game, (ent_witness_def){50, .budget_bytes = 200, .max_outgoing_call_bytes = 1000});
    client *fast = rig_join(game, (ent_witness_def){50, .max_outgoing_call_bytes = 1000});
    ent_entity *crier = rig_create(game, "Hero");
    int ticks = 0;
    for (; ticks < 100 && !ent_witness_status(slow->witness); ticks++) {
        ck_assert_ok(call_with(crier, "tell", ENT_REACH_ALL, 1, rig_text(game, 's', 1500)));
        rig_play(game, 1);
    }
    ck_assert_status(ent_witness_status(slow->witness), ENT_ERR_LIMIT);
    ck_assert_int_eq(ticks, 33);
    ck_assert_ok(ent_witness_status(fast->witness));
    rig_stop(game);
}
END_TEST

/* The loop takes each lane, and own calls that are small or need fragments. */
START_TEST(a_clients_own_calls_do_not_wait_behind_a_crowd)
{
    enum {
        CROWD = 5000,
        CALLS = 20
    };
    rig *game = rig_start(call_schema);
    ent_witness_def def = {50, .budget_bytes = 1200, .unreliable = _i & 1};
    client *peer = join_as_hero(game, def, nullptr);
    ear *screen = ear_on_client(peer);
    ent_entity *hero = ent_witness_owned(peer->witness), *last = nullptr;
    for (int i = 0; i < CROWD; i++)
        last = rig_create_at(game, "Hero", 40.0f * (float)i / (float)CROWD, 0);
    for (uint32_t n = 0; n < CALLS; n++) {
        ck_assert_ok(CALL_ALL(last, "tell", 100 + n));
        ck_assert_ok(
            call_with(hero, "tell", ENT_REACH_ONE, n, rig_text(game, 'o', _i & 2 ? 700 : 0)));
        rig_play(game, 4);
        ck_assert_uint_eq(screen->calls.count, n + 1);
        ck_assert_uint_eq(screen->calls.items[n].n, n);
    }
    for (int tick = 0; tick < 500 && screen->calls.count < (size_t)2 * CALLS; tick++)
        rig_play(game, 1);
    ck_assert_uint_eq(screen->calls.count, (size_t)2 * CALLS);
    for (uint32_t n = 0; n < CALLS; n++)
        ck_assert_uint_eq(screen->calls.items[CALLS + n].n, 100 + n);
    rig_stop(game);
}
END_TEST

START_TEST(an_own_call_never_breaks_into_another_that_is_partly_sent)
{
    rig *game = rig_start(call_schema);
    client *peer =
        join_as_hero(game, (ent_witness_def){50, .budget_bytes = 300, .unreliable = _i}, nullptr);
    ear *screen = ear_on_client(peer);
    ent_entity *hero = ent_witness_owned(peer->witness), *other = rig_create(game, "Hero");
    rig_play(game, 2);
    ck_assert_ok(call_with(other, "tell", ENT_REACH_ALL, 1, rig_text(game, 'a', 3000)));
    rig_play(game, 2);
    ck_assert_ok(CALL(hero, "tell", 2));
    ck_assert_ok(call_with(hero, "tell", ENT_REACH_ONE, 3, rig_text(game, 'b', 2000)));
    ck_assert_ok(CALL(hero, "tell", 4));
    rig_play(game, 40);
    ck_assert(screen->calls.items[1].text_size == 3000 && screen->calls.items[2].text_size == 2000);
    ear_expect(screen, "tell(2) tell(1) tell(3) tell(4)");
    rig_stop(game);
}
END_TEST

START_TEST(a_damaged_packet_runs_all_of_its_calls_or_none)
{
    static const uint8_t flips[] = {0x01, 0x02, 0x80, 0xff};
    rig *game = rig_start(call_schema);
    client *peer = join_as_hero(game, def_for(0), _i ? bridged_schema(game) : nullptr);
    ear *screen = ear_on_client(peer);
    for (uint32_t n = 0; n < 2; n++)
        ck_assert_ok(call_with(ent_witness_owned(peer->witness), "tell", ENT_REACH_ONE, n, "hi"));
    rig_build(game);
    ent_packet packet = peer->packets.items[0];
    uint8_t *bytes = (uint8_t *)arena_copy(&game->memory, packet.bytes, packet.size);
    size_t refused = 0;
    for (size_t i = 0; i < packet.size * COUNT_OF(flips); i++) {
        bytes[i / COUNT_OF(flips)] ^= flips[i % COUNT_OF(flips)];
        screen->calls.count = 0;
        ent_status status = receive_exactly(peer->replica, bytes, packet.size);
        ck_assert(!status || !screen->calls.count);
        refused += status != ENT_OK;
        bytes[i / COUNT_OF(flips)] ^= flips[i % COUNT_OF(flips)];
    }
    ck_assert_uint_gt(refused, packet.size);
    screen->calls.count = 0;
    client_deliver(peer);
    ear_expect(screen, "tell(0) tell(1)");
    rig_stop(game);
}
END_TEST

/* Each argument's default holds one 1.5, and that is where the packet is changed. */
static const char *const float_holders[] = {
    "f32 = 1.5",
    "f64 = 1.5",
    "vec3 = (0, 0, 1.5)",
    "quat = (0, 0, 0, 1.5)",
    "array<f32, 2> = [0, 1.5]",
    "list<list<vec2>> = [[], [(0, 1.5)]]",
    "map<u8, f32> = {1: 1.5}",
    "optional<f32> = 1.5",
    "Aim = at(1.5)",
};

START_TEST(a_clients_nan_or_infinity_is_refused_at_any_depth)
{
    static const char *const f32_tops[] = {"\xc0\x7f", "\x80\x7f", "\x80\xff"};
    static const char *const f64_tops[] = {"\xf8\x7f", "\xf0\x7f", "\xf0\xff"};
    char schema[400];
    snprintf(schema, sizeof schema,
             "@variant Aim { none, at: f32 } @struct Plan { part: %s }\n"
             "@entity Hero { at: vec3 @position @all_clients, hp: u8 @all_clients,\n"
             "  @method order(n: u32, plan: Plan) @cell @exposed }",
             float_holders[_i]);
    rig *game = rig_start(schema);
    client *peer = join_as_hero(game, (ent_witness_def){}, nullptr);
    ear *server = ear_on_server(game);
    ck_assert_ok(ent_entity_call(ent_replica_owned(peer->replica), 0, ENT_REACH_ONE, nullptr));
    ent_packet sound;
    ck_assert(ent_replica_next_packet(peer->replica, &sound));
    uint8_t *bytes = (uint8_t *)arena_copy(&game->memory, sound.bytes, sound.size);
    ck_assert_uint_eq(bytes[sound.size - 2], 0x3f);
    for (size_t i = 0; i < COUNT_OF(f32_tops); i++) {
        memcpy(bytes + sound.size - 3, _i == 1 ? f64_tops[i] : f32_tops[i], 2);
        ck_assert_status(ent_witness_receive(peer->witness, bytes, sound.size), ENT_ERR_MALFORMED);
    }
    ck_assert_ok(ent_witness_receive(peer->witness, sound.bytes, sound.size));
    rig_play(game, 1);
    ear_expect(server, "order(0)");
    rig_stop(game);
}
END_TEST

START_TEST(a_client_is_told_at_once_of_its_nan_and_the_server_may_pass_one)
{
    const char *schema = "@entity Hero { at: vec3 @position @all_clients, hp: u8 @all_clients,\n"
                         "  @method order(n: u32, x: f64, path: list<vec2>) @cell @exposed,\n"
                         "  @method tell(n: u32, x: f64) @client }";
    rig *game = rig_start(schema);
    const char *other =
        arena_format(&game->memory, "%s @entity New { a: u8 @all_clients }", schema);
    client *peer = join_as_hero(game, (ent_witness_def){}, _i ? other : nullptr);
    ear *server = ear_on_server(game), *screen = ear_on_client(peer);
    ent_entity *own = ent_replica_owned(peer->replica), *hero = ent_witness_owned(peer->witness);
    uint32_t order = ent_layout_find_method(own->type->layout, "order", ENT_SIDE_CELL);
    ent_vec2 points[] = {{0, 0}, {1, -INFINITY}};
    ent_bytes path = ent_bytes_of(points, COUNT_OF(points));
    const void *shallow[] = {nullptr, &(double){NAN}, nullptr}, *deep[] = {nullptr, nullptr, &path};
    ck_assert_status(ent_entity_call(own, order, ENT_REACH_ONE, shallow), ENT_ERR_RANGE);
    ck_assert_status(ent_entity_call(own, order, ENT_REACH_ONE, deep), ENT_ERR_RANGE);
    rig_play(game, 2);
    ear_expect(server, "");

    const ent_layout *layout = hero->type->layout;
    ck_assert_ok(ent_entity_call(hero, ent_layout_find_method(layout, "order", ENT_SIDE_CELL),
                                 ENT_REACH_ONE, deep));
    ck_assert_ok(ent_entity_call(hero, ent_layout_find_method(layout, "tell", ENT_SIDE_CLIENT),
                                 ENT_REACH_ONE, shallow));
    rig_play(game, 2);
    ear_expect(server, "order(0)");
    ear_expect(screen, "tell(0)");
    rig_stop(game);
}
END_TEST

/* ---- A link that loses, delays and reorders ---- */

typedef struct parcel {
    ent_packet packet;
    uint32_t due;
} parcel;

typedef struct wire {
    VEC(parcel) parcels;
    uint32_t last_reliable;
} wire;

static uint32_t roll(uint32_t *state, uint32_t sides)
{
    *state = *state * 1664525 + 1013904223;
    return (*state >> 10) % sides;
}

static void send_over(rig *game, wire *link, ent_packet packet, uint32_t now, uint32_t *dice)
{
    bool is_reliable = packet.lane == ENT_LANE_RELIABLE;
    parcel sent = {packet, now + roll(dice, is_reliable ? 7 : 3)};
    sent.packet.bytes = (const uint8_t *)arena_copy(&game->memory, packet.bytes, packet.size);
    if (is_reliable)
        sent.due = link->last_reliable =
            sent.due > link->last_reliable ? sent.due : link->last_reliable;
    if (is_reliable || roll(dice, 4))
        VEC_PUSH(&game->memory, link->parcels, sent);
}

static void arrive(wire *link, uint32_t now, client *peer, bool is_to_client)
{
    size_t kept = 0;
    for (size_t i = 0; i < link->parcels.count; i++) {
        ent_packet packet = link->parcels.items[i].packet;
        ent_status status = ENT_OK;
        if (link->parcels.items[i].due > now)
            link->parcels.items[kept++] = link->parcels.items[i];
        else if (is_to_client)
            status = receive_exactly(peer->replica, packet.bytes, packet.size);
        else
            status = ent_witness_receive(peer->witness, packet.bytes, packet.size);
        if (status && status != ENT_ERR_STALE)
            ck_abort_msg("%s", ent_status_text(status));
    }
    link->parcels.count = kept;
}

/* Entities are born, speak and die. Every call of one that the client ever had must arrive. */
START_TEST(a_bad_link_loses_and_reorders_no_reliable_call)
{
    enum {
        PLACES = 6,
        MOST_CALLS = 1000
    };
    rig *game = rig_start(call_schema);
    client *peer =
        rig_join(game, (ent_witness_def){50, .max_packet_bytes = 100,
                                         .budget_bytes = _i % 2 ? 400 : 0, .unreliable = true});
    ear *screen = ear_on_client(peer);
    ent_entity *places[PLACES] = {};
    ent_id callers[MOST_CALLS];
    bool was_had[MOST_CALLS] = {};
    wire down = {}, up = {};
    uint32_t dice = (uint32_t)_i, count = 0;
    for (uint32_t now = 0; now < 500; now++) {
        for (int step = 0; step < 2 && now < 300; step++) {
            ent_entity **place = &places[roll(&dice, PLACES)];
            if (!*place) {
                *place = rig_create(game, "Hero");
                set_text(*place, "story", rig_text(game, 's', roll(&dice, 5) ? 0 : 300));
            }
            callers[count] = (*place)->id;
            call_with(*place, "tell", ENT_REACH_ALL, count++,
                      rig_text(game, 't', roll(&dice, 9) ? 0 : 250));
            if (!roll(&dice, 5) && !ent_entity_destroy(*place))
                *place = nullptr;
        }
        rig_build(game);
        for (size_t i = 0; i < peer->packets.count; i++)
            send_over(game, &down, peer->packets.items[i], now, &dice);
        arrive(&down, now, peer, true);
        const ent_world *copy = ent_replica_world(peer->replica);
        for (const ent_entity *had = nullptr; (had = ent_world_next(copy, nullptr, had));)
            was_had[had->id] = true;
        for (ent_packet packet; ent_replica_next_packet(peer->replica, &packet);)
            send_over(game, &up, packet, now, &dice);
        arrive(&up, now, peer, false);
    }
    size_t next = 0;
    for (uint32_t n = 0; n < count; n++) {
        if (next < screen->calls.count && screen->calls.items[next].n == n)
            next++;
        else if (was_had[callers[n]])
            ck_abort_msg("call %u is missing", n);
    }
    ck_assert(next == screen->calls.count && next > count / 2);
    ck_assert_uint_eq(ent_world_entity_count(ent_replica_world(peer->replica)),
                      ent_world_entity_count(game->world));
    rig_stop(game);
}
END_TEST

/* ---- Memory ---- */

/* One tick with a call of every kind. Returns whether everything succeeded. */
static bool play_calls(rig *game, client *peer, const char *text)
{
    ent_entity *hero = ent_witness_owned(peer->witness), *mine = ent_replica_owned(peer->replica);
    int faults = call_with(hero, "tell", ENT_REACH_ALL, 1, text) != ENT_OK;
    faults += CALL(hero, "glint", 2) != ENT_OK;
    faults += CALL(hero, "audit", 3) != ENT_OK;
    faults += call_with(mine, "order", ENT_REACH_ONE, 4, text) != ENT_OK;
    faults += CALL(mine, "steer", 5) != ENT_OK;
    faults += ent_timer_start(hero, (ent_timer){.ticks = 1}) != ENT_OK;
    faults += client_speak(peer) != ENT_OK;
    faults += ent_world_tick(game->world) != ENT_OK;
    for (ent_packet packet; ent_witness_next_packet(peer->witness, &packet);)
        faults += ent_replica_receive(peer->replica, packet.bytes, packet.size) != ENT_OK;
    return !faults && client_speak(peer) == ENT_OK;
}

START_TEST(the_steady_state_allocates_nothing)
{
    rig *game = rig_start(call_schema);
    client *peer = join_as_hero(game, def_for(1), _i ? bridged_schema(game) : nullptr);
    ear *server = ear_on_server(game), *screen = ear_on_client(peer);
    const char *text = rig_text(game, 't', 1500);
    size_t calls = 0;
    bool is_well = true;
    for (int tick = 0; tick < 600; tick++) {
        calls = tick == 10 ? game->book.calls : calls;
        is_well &= play_calls(game, peer, text);
    }
    ck_assert(is_well && server->calls.count == 1800 && screen->calls.count == 1200);
    ck_assert_uint_eq(game->book.calls, calls);
    rig_stop(game);
}
END_TEST

START_TEST(each_allocation_may_fail)
{
    bool was_reached = true;
    size_t nth = 0;
    while (was_reached) {
        rig *game = rig_start(call_schema);
        client *peer = join_as_hero(game, def_for(1), _i ? bridged_schema(game) : nullptr);
        ear *server = ear_on_server(game), *screen = ear_on_client(peer);
        game->book.fail_at = game->book.calls + ++nth;
        bool is_well = play_calls(game, peer, rig_text(game, 't', 1500));
        was_reached = game->book.calls >= game->book.fail_at;
        /* No call goes missing unless a status says so. */
        ck_assert(!is_well || (server->calls.count == 3 && screen->calls.count == 2));
        ck_assert(is_well || was_reached);
        play_calls(game, peer, "");
        rig_stop(game);
    }
    ck_assert_uint_gt(nth, 15);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("client calls");
    tcase_add_loop_test(tests, a_call_reaches_the_owner_or_all_who_see_and_finds_its_ticks_state, 0,
                        2);
    tcase_add_loop_test(tests, a_call_waits_for_the_handshake_and_for_a_lost_or_large_creation, 0,
                        2);
    tcase_add_loop_test(tests, a_dying_entitys_calls_arrive_before_it_leaves, 0, 2);
    tcase_add_test(tests, a_short_lived_entitys_call_does_not_overtake_its_creation);
    tcase_add_test(tests, a_call_is_not_sent_once_the_client_may_not_have_it);
    tcase_add_loop_test(tests, calls_and_state_share_the_smallest_budget, 0, 2);
    tcase_add_test(tests, a_full_queue_refuses_the_owners_calls_and_a_silent_client_times_out);
    tcase_add_loop_test(tests, a_burst_of_calls_to_all_stops_no_healthy_viewer, 0, 8);
    tcase_add_test(tests, a_client_that_does_not_gain_on_its_calls_is_stopped);
    tcase_add_loop_test(tests, a_clients_own_calls_do_not_wait_behind_a_crowd, 0, 4);
    tcase_add_loop_test(tests, an_own_call_never_breaks_into_another_that_is_partly_sent, 0, 2);
    tcase_add_loop_test(tests, a_damaged_packet_runs_all_of_its_calls_or_none, 0, 2);
    tcase_add_loop_test(tests, a_clients_nan_or_infinity_is_refused_at_any_depth, 0,
                        COUNT_OF(float_holders));
    tcase_add_loop_test(tests, a_client_is_told_at_once_of_its_nan_and_the_server_may_pass_one, 0,
                        2);
    tcase_add_loop_test(tests, a_bad_link_loses_and_reorders_no_reliable_call, 0, 20);
    tcase_add_loop_test(tests, the_steady_state_allocates_nothing, 0, 2);
    tcase_add_loop_test(tests, each_allocation_may_fail, 0, 2);
    Suite *suite = suite_create("client calls");
    suite_add_tcase(suite, tests);
    return suite;
}
