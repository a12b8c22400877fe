/* Cost follows visible change. This program's copy of the runtime calls a counter in every basic
 * block, which measures work exactly and the same on every run. */
#include "field_schema.h"
#include "mesh.h"

enum {
    WARM_TICKS = 4,
    STILL_TICKS = 1280, /* witnesses have been trimmed by then, and their turns start again */
    EXTRA_WITNESSES = 20,
    FIELDS = 60
};

static uint64_t blocks_run;

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses the name. */
void __sanitizer_cov_trace_pc();
void __sanitizer_cov_trace_pc()
{
    blocks_run++;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Ticks, takes every packet, and returns the work of the tick alone. */
static uint64_t work_of_tick(rig *game)
{
    uint64_t before = blocks_run;
    ck_assert_ok(ent_world_tick(game->world));
    uint64_t work = blocks_run - before;
    for (size_t i = 0; i < game->clients.count; i++) {
        ent_packet packet;
        ck_assert(ent_witness_next_packet(game->clients.items[i]->witness, &packet));
        ck_assert(!ent_witness_next_packet(game->clients.items[i]->witness, &packet));
    }
    ck_assert_uint_gt(work, 0);
    return work;
}

static uint64_t work_beside_idle(int idle_count)
{
    rig *game = rig_start(field_schema);
    rig_join(game, (ent_witness_def){.radius = 50});
    ent_entity *walker = rig_create_at(game, "Unit", 1, 1);
    for (int i = 0; i < idle_count; i++)
        rig_create_at(game, "Unit", 1000 + 50 * (float)i, 1000);
    rig_play(game, WARM_TICKS);
    move_to(walker, 2, 2);
    uint64_t work = work_of_tick(game);
    rig_stop(game);
    return work;
}

START_TEST(idle_unseen_entities_cost_nothing)
{
    uint64_t few = work_beside_idle(200);
    ck_assert_uint_le(work_beside_idle(5000), few + few / 10);
}
END_TEST

/* The work of a tick among witnesses that see nothing change, and one that sees a move if asked. */
static uint64_t work_beside_still(int witness_count, bool has_move)
{
    rig *game = rig_start(field_schema);
    ent_entity *walker = nullptr;
    for (int i = 0; i < witness_count; i++) {
        client *peer = rig_connect(game, (ent_witness_def){.radius = 50}, nullptr);
        ent_entity *hero = rig_create_at(game, "Unit", 1000 * (float)i, 0);
        ck_assert_ok(ent_witness_set_owned(peer->witness, hero));
        walker = walker ? walker : hero;
    }
    rig_play(game, STILL_TICKS);
    if (has_move)
        move_to(walker, 2, 2);
    uint64_t before = blocks_run;
    ck_assert_ok(ent_world_tick(game->world));
    uint64_t work = blocks_run - before;
    ent_packet packet;
    ck_assert(ent_witness_next_packet(game->clients.items[0]->witness, &packet) == has_move);
    rig_stop(game);
    return work;
}

START_TEST(a_witness_that_sees_no_change_costs_nothing)
{
    uint64_t few = work_beside_still(10, _i);
    ck_assert_uint_gt(few, 0);
    ck_assert_uint_le(work_beside_still(200, _i), few + few / 5);
}
END_TEST

static uint64_t work_of_change(int witness_count, int changed_count)
{
    arena memory = {};
    const char *text = "@entity Panel { at: vec3 @position @all_clients\n";
    for (int i = 0; i < FIELDS; i++)
        text = arena_format(&memory, "%s p%d: f32 @all_clients @quantize(0.5)\n", text, i);
    rig *game = rig_start(arena_format(&memory, "%s}", text));
    ent_entity *panel = rig_create(game, "Panel");
    for (int i = 0; i < witness_count; i++)
        rig_join(game, (ent_witness_def){.radius = 50});
    while (ent_world_tick_count(game->world) < EXTRA_WITNESSES + WARM_TICKS)
        rig_play(game, 1);
    for (int i = 0; i < changed_count; i++)
        set_number(panel, arena_format(&memory, "p%d", i), 100);
    uint64_t work = work_of_tick(game);
    rig_stop(game);
    arena_fini(&memory);
    return work;
}

static uint64_t work_of_one_more_witness(int changed_count)
{
    return (work_of_change(1 + EXTRA_WITNESSES, changed_count) - work_of_change(1, changed_count)) /
           EXTRA_WITNESSES;
}

START_TEST(a_change_is_encoded_once_and_copied_to_each_witness)
{
    uint64_t encoding = work_of_change(1, FIELDS) - work_of_change(1, FIELDS / 2);
    ck_assert_uint_ge(encoding, FIELDS / 2);
    ck_assert_uint_le(work_of_one_more_witness(FIELDS),
                      work_of_one_more_witness(FIELDS / 2) + encoding / 10);
}
END_TEST

/* Each moves with a call that waits in the target's world, and then ends. */
static uint64_t work_of_crowd(int count)
{
    mesh *net = mesh_start();
    net->is_quiet = true;
    for (int i = 0; i < count; i++)
        mesh_hero(net, WEST);
    mesh_play(net, 2);
    uint64_t before = blocks_run;
    for (ent_entity *cell = nullptr;
         (cell = ent_world_next(net->nodes[WEST].world, nullptr, cell));) {
        ck_assert_ok(ent_entity_migrate(cell, EAST));
        ck_assert_ok(call_one(cell, "poke", 1));
    }
    mesh_play(net, 2);
    for (ent_entity *cell = nullptr;
         (cell = ent_world_next(net->nodes[EAST].world, nullptr, cell));) {
        ck_assert_ok(ent_entity_destroy(cell));
        count--;
    }
    mesh_play(net, 2);
    uint64_t work = blocks_run - before;
    ck_assert_int_eq(count, 0);
    mesh_stop(net);
    return work;
}

START_TEST(a_crowd_migrates_at_a_cost_in_proportion_to_its_size)
{
    ck_assert_uint_le(work_of_crowd(1000), 12 * work_of_crowd(100));
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("work");
    tcase_add_test(tests, idle_unseen_entities_cost_nothing);
    tcase_add_loop_test(tests, a_witness_that_sees_no_change_costs_nothing, 0, 2);
    tcase_add_test(tests, a_change_is_encoded_once_and_copied_to_each_witness);
    tcase_add_test(tests, a_crowd_migrates_at_a_cost_in_proportion_to_its_size);
    Suite *suite = suite_create("work");
    suite_add_tcase(suite, tests);
    return suite;
}
