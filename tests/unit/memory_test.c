/* Allocation: none in a steady tick, memory given back, and every failure survived. */
#include "rig.h"

static const char schema[] =
    "@levels Sight { near(radius=20, hysteresis=2) }\n"
    "@entity Unit @levels(Sight) {\n"
    "  at: vec3 @all_clients @position @volatile(0.1) @quantize(0.0625)\n"
    "  hp: i32 @all_clients @detail(near), story: str = 'once' @all_clients\n"
    "  notes: map<str, list<u8>> = {'a': [1]} @all_clients\n"
    "}";

/* Everything goes round in forty ticks: places, values, and who is alive. */
static void churn(rig *game, ent_entity **units, size_t count, int tick)
{
    for (size_t i = 0; i < count; i++) {
        int phase = (tick + (int)i) % 40;
        if (phase == 0) {
            ent_entity_destroy(units[i]);
            units[i] = rig_create(game, "Unit");
        }
        ent_text key = ent_text_of(phase % 4 < 2 ? "left" : "right");
        ent_cursor notes = ent_edit_named(units[i], "notes");
        move_to(units[i], (float)(phase * 7 - 140), (float)(i % 30));
        set_number(units[i], "hp", tick);
        set_text(units[i], "story", &"a story that changes length"[phase % 20]);
        if (phase % 2 ? ent_map_remove(notes, &key) == ENT_ERR_MEMORY
                      : ent_map_put(notes, &key, nullptr))
            ck_abort();
    }
}

START_TEST(a_steady_tick_allocates_nothing_on_either_side)
{
    rig *game = rig_start(schema);
    ent_entity *units[60];
    for (size_t i = 0; i < COUNT_OF(units); i++)
        units[i] = rig_create(game, "Unit");
    for (int i = 0; i < 2; i++)
        rig_join(game, (ent_witness_def){.radius = 60, .unreliable = i});
    size_t calls = 0;
    for (int tick = 0; tick < 1400; tick++) {
        calls = tick == 800 ? game->book.calls : calls;
        churn(game, units, COUNT_OF(units), tick);
        rig_play(game, 1);
    }
    ck_assert_int_gt(game->clients.items[0]->enters, 2000);
    ck_assert_uint_eq(game->book.calls, calls);
    rig_stop(game);
}
END_TEST

START_TEST(pools_shrink_after_a_crowd_and_remember_their_peak)
{
    rig *game = rig_start(schema);
    rig_join(game, (ent_witness_def){.radius = 60});
    for (int i = 0; i < 5000; i++)
        set_text(rig_create(game, "Unit"), "story", rig_text(game, 's', 200));
    rig_play(game, 2);
    ent_world_memory crowded = ent_world_memory_use(game->world);
    for (ent_entity *unit = nullptr; (unit = ent_world_next(game->world, nullptr, unit));)
        ent_entity_destroy(unit);
    rig_play(game, 1600);
    ent_world_memory empty = ent_world_memory_use(game->world);
    ck_assert_uint_lt(empty.values.bytes, crowded.values.bytes / 20);
    ck_assert_uint_lt(empty.witnesses.bytes, crowded.witnesses.bytes / 5);
    ck_assert_uint_lt(empty.sync.bytes, crowded.sync.bytes * 3 / 5);
    ck_assert_uint_lt(empty.entities.bytes, crowded.entities.bytes - (size_t)5000 * 80);
    ck_assert_uint_ge(empty.values.peak_bytes, (size_t)5000 * 200);
    ck_assert_uint_ge(empty.witnesses.peak_bytes, crowded.witnesses.bytes);
    rig_stop(game);
}
END_TEST

static void make_and_destroy(rig *game, size_t count)
{
    for (size_t i = 0; i < count; i++)
        set_text(rig_create(game, i % 2 ? "Unit" : "Large"), "story", "too long for 16 bytes");
    rig_play(game, 1);
    for (ent_entity *each = nullptr; (each = ent_world_next(game->world, nullptr, each));)
        ent_entity_destroy(each);
    rig_play(game, 1);
}

static const char crowd_schema[] = "@entity Unit { story: str }\n"
                                   "@entity Large(Unit) { load: array<u8, 1000> }";

START_TEST(memory_goes_back_a_little_in_each_tick)
{
    const size_t count = 30000, step_blocks = 2048, step_bytes = 2 << 20;
    rig *game = rig_start(crowd_schema);
    make_and_destroy(game, count);
    ent_world_memory crowded = ent_world_memory_use(game->world), before = crowded;
    for (size_t tick = 0; tick < 512 + count / step_blocks; tick++) {
        rig_play(game, 1);
        ent_world_memory now = ent_world_memory_use(game->world);
        ck_assert_uint_le(before.values.bytes - now.values.bytes, step_blocks * 24);
        ck_assert_uint_le(before.entities.bytes - now.entities.bytes, step_bytes + step_bytes / 7);
        before = now;
    }
    ck_assert_uint_ge(crowded.values.bytes - before.values.bytes, count * 24 * 3 / 4);
    ck_assert_uint_ge(crowded.entities.bytes - before.entities.bytes, count / 2 * 1100);
    rig_stop(game);
}
END_TEST

START_TEST(what_a_crowd_needed_to_join_goes_back_a_little_in_each_tick)
{
    const size_t count = 400, mib = 1 << 20;
    rig *game = rig_start(schema);
    for (size_t i = 0; i < count; i++)
        set_text(rig_create(game, "Unit"), "story", rig_text(game, 's', 200));
    for (size_t i = 0; i < count; i++)
        rig_connect(game, (ent_witness_def){.radius = 60}, nullptr);
    rig_play(game, 1);
    for (size_t i = 0; i < count; i++)
        ent_witness_set_viewpoint(game->clients.items[i]->witness, &(ent_viewpoint){});
    rig_build(game);
    size_t crowded = ent_world_memory_use(game->world).sync.bytes, before = crowded;
    for (size_t tick = 0; tick < 128; tick++) {
        ck_assert_int_eq(ent_world_tick(game->world), ENT_OK);
        size_t now = ent_world_memory_use(game->world).sync.bytes;
        ck_assert_uint_le(before, now + 6 * mib);
        before = now;
    }
    ck_assert_uint_gt(crowded, 30 * mib);
    ck_assert_uint_lt(before, 3 * mib);
    rig_stop(game);
}
END_TEST

START_TEST(a_crowd_that_comes_back_during_a_trim_keeps_its_memory)
{
    rig *game = rig_start(crowd_schema);
    make_and_destroy(game, 30000);
    rig_play(game, 511);
    make_and_destroy(game, 30000);
    size_t held = ent_world_memory_use(game->world).values.bytes;
    rig_play(game, 256);
    ck_assert_uint_eq(ent_world_memory_use(game->world).values.bytes, held);
    rig_play(game, 1600);
    ck_assert_uint_lt(ent_world_memory_use(game->world).values.bytes, held / 50);
    rig_stop(game);
}
END_TEST

typedef struct session {
    ent_world *world;
    ent_witness *witness;
    ent_replica *replica;
    bool is_broken; /* something reported that the connection cannot go on */
} session;

static void exchange(session *game)
{
    ent_packet packet;
    while (ent_replica_next_packet(game->replica, &packet))
        game->is_broken |= ent_witness_receive(game->witness, packet.bytes, packet.size) != ENT_OK;
    ent_world_tick(game->world);
    while (ent_witness_next_packet(game->witness, &packet)) {
        ent_status status = ent_replica_receive(game->replica, packet.bytes, packet.size);
        if (!game->is_broken && status && status != ENT_ERR_MEMORY && status != ENT_ERR_STALE)
            ck_abort_msg("%s", ent_status_text(status));
        game->is_broken |= status && packet.lane == ENT_LANE_RELIABLE;
    }
    game->is_broken |= ent_witness_status(game->witness) || ent_replica_status(game->replica);
}

static void play_script(rig *tools, session *game)
{
    const ent_entity_type *type = ent_schema_find_type(tools->schema, "Unit");
    ent_witness_set_viewpoint(game->witness, &(ent_viewpoint){});
    for (int tick = 0; tick < 14; tick++) {
        ent_text key = ent_text_of(rig_text(tools, 'k', (size_t)tick));
        if (tick < 5)
            ent_witness_set_owned(game->witness, ent_entity_create(game->world, type));
        for (ent_entity *unit = nullptr;
             tick < 8 && (unit = ent_world_next(game->world, nullptr, unit));) {
            ent_set(ent_edit_named(unit, "at"),
                    &(ent_vec3){(float)(tick * (int)unit->id - 20), 0, 0});
            ent_map_put(ent_edit_named(unit, "notes"), &key, nullptr);
            ent_list_push(ent_edit_item(ent_edit_named(unit, "notes"), 0), nullptr);
            ent_set_text(ent_edit_named(unit, "story"), rig_text(tools, 's', (size_t)tick * 50));
        }
        exchange(game);
    }
}

static void expect_converged(rig *tools, const session *game)
{
    for (ent_entity *unit = nullptr; (unit = ent_world_next(game->world, nullptr, unit));) {
        ent_entity *copy = ent_world_find(ent_replica_world(game->replica), unit->id);
        if (!packets_equal(rig_snapshot(tools, unit, ENT_AUDIENCE_OWNER),
                           rig_snapshot(tools, copy, ENT_AUDIENCE_OWNER)))
            ck_abort_msg("entity %d is stale, and nothing said so", (int)unit->id);
    }
}

START_TEST(an_edit_in_a_tick_that_runs_out_of_memory_arrives_in_the_next)
{
    rig *game = rig_start(schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50, .unreliable = _i});
    ent_entity *unit = rig_create(game, "Unit");
    ent_cursor list = ent_edit_item(ent_edit_named(unit, "notes"), 0);
    for (int i = 0; i < 40; i++) {
        ck_assert_ok(ent_list_push(list, nullptr));
        rig_play(game, 1);
    }
    ck_assert_ok(ent_list_push(list, nullptr));
    for (int i = 0; i < 1000; i++)
        rig_create_at(game, "Unit", 9000, 0);
    game->book.fail_at = game->book.calls + 1;
    ck_assert_status(ent_world_tick(game->world), ENT_ERR_MEMORY);
    rig_play(game, 1);
    ck_assert(packets_equal(rig_snapshot(game, unit, ENT_AUDIENCE_OWNER),
                            rig_snapshot(game, client_copy(peer, unit), ENT_AUDIENCE_OWNER)));
    rig_stop(game);
}
END_TEST

START_TEST(each_allocation_fails_in_turn)
{
    rig *tools = rig_start(schema);
    const char *other =
        arena_format(&tools->memory, "%s\n@entity Extra { a: u8 @all_clients }", schema);
    const ent_schema *client_schema = rig_schema(tools, _i / 2 ? other : schema, true);
    ledger book = {.calls = 1};
    size_t survived = 0;
    for (size_t fail_at = 1; book.calls >= book.fail_at; fail_at++) {
        book = (ledger){.fail_at = fail_at};
        ent_allocator allocator = ledger_allocator(&book);
        session game = {.world = ent_world_create(
                            &(ent_world_def){.schema = tools->schema, .allocator = allocator})};
        ent_witness_def def = {.radius = 100, .max_packet_bytes = 300, .unreliable = _i % 2};
        game.witness = game.world ? ent_witness_create(game.world, &def) : nullptr;
        game.replica =
            ent_replica_create(&(ent_replica_def){.schema = client_schema, .allocator = allocator});
        if (game.witness && game.replica)
            play_script(tools, &game);
        if (game.witness && game.replica && !game.is_broken) {
            expect_converged(tools, &game);
            survived++;
        }
        ent_replica_destroy(game.replica);
        ent_world_destroy(game.world);
        ck_assert_uint_eq(book.bytes, 0);
    }
    ck_assert_uint_gt(survived, 50);
    rig_stop(tools);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("memory");
    tcase_add_test(tests, a_steady_tick_allocates_nothing_on_either_side);
    tcase_add_test(tests, pools_shrink_after_a_crowd_and_remember_their_peak);
    tcase_add_test(tests, memory_goes_back_a_little_in_each_tick);
    tcase_add_test(tests, what_a_crowd_needed_to_join_goes_back_a_little_in_each_tick);
    tcase_add_test(tests, a_crowd_that_comes_back_during_a_trim_keeps_its_memory);
    tcase_add_loop_test(tests, each_allocation_fails_in_turn, 0, 4);
    tcase_add_loop_test(tests, an_edit_in_a_tick_that_runs_out_of_memory_arrives_in_the_next, 0, 2);
    Suite *suite = suite_create("memory");
    suite_add_tcase(suite, tests);
    return suite;
}
