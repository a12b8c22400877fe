/* What piles up while a process stalls or a cell is held up has a bound, and passing it is told. */
#include "mesh.h"

#include "world/registry.h"

enum {
    QUEUED_BYTES = 40000,
    CALL_BYTES = 40, /* in a queue, with no envelope */
    ROOM_CALLS = QUEUED_BYTES / 4 / CALL_BYTES,
    ROOM_POKES = QUEUED_BYTES / 4 / 56 + 1,
    SLACK_BYTES = 8 * QUEUED_BYTES /* for all four processes */
};

static uint32_t heard;

/* None is missing before one that is heard. */
static bool hear_in_order(const void *table, const ent_call *call)
{
    (void)table;
    REQUIRE(*(const uint32_t *)call->arguments == ++heard);
    return true;
}

static const ent_handler counter = {.run = hear_in_order};

static mesh *start()
{
    mesh *net = mesh_start_limited(1, QUEUED_BYTES);
    heard = 0;
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        ck_assert_ok(ent_world_add_handler(net->nodes[process].world, &counter));
    return net;
}

static uint64_t dropped_in(const mesh *net, uint16_t process)
{
    return ent_cluster_get_stats(net->nodes[process].cluster).dropped_calls;
}

/* The source holds them while the target is silent, and the base while the source is. */
START_TEST(calls_that_wait_for_a_cell_are_bounded_and_the_rest_come_back)
{
    mesh *net = start();
    uint16_t holder = _i ? BASE : WEST;
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    for (uint32_t round = 0; round < 2; round++) { /* the room is free again */
        uint32_t made = heard = 0;
        net->is_held[_i ? BASE : WEST][_i ? WEST : EAST] = true;
        ck_assert_ok(ent_entity_migrate(mesh_find(net, WEST, id), EAST));
        mesh_play(net, 2);
        while (made < ROOM_POKES)
            ck_assert_ok(call_one(mesh_find(net, holder, id), "poke", ++made));
        ck_assert_ok(call_one(mesh_find(net, holder, id), "steer", 0));
        ck_assert_ok(call_one(mesh_find(net, holder, id), "poke", 999));
        mesh_take_story(net);
        mesh_play(net, 2);
        mesh_expect(net, _i ? "b:returned(poke,999,full)" : "w:returned(poke,999,full)");
        ck_assert_uint_eq(dropped_in(net, holder), 2 * round + 2);

        memset(net->is_held, 0, sizeof net->is_held);
        mesh_play(net, 3);
        ck_assert_uint_eq(heard, ROOM_POKES);
        ck_assert_ok(ent_entity_migrate(mesh_find(net, EAST, id), WEST));
        mesh_play(net, 2);
    }
    mesh_stop(net);
}
END_TEST

START_TEST(with_no_hook_to_hear_of_that_the_tick_says_so)
{
    mesh *net = start();
    node *base = &net->nodes[BASE];
    ent_id id = mesh_hero(net, BASE);
    ent_world_unregister(base->world, base);
    net->is_held[BASE][EAST] = net->expects_failures = true;
    ck_assert_ok(ent_entity_migrate(mesh_find(net, BASE, id), EAST));
    for (uint32_t made = 0; made <= ROOM_POKES; made++)
        ck_assert_ok(call_one(mesh_find(net, BASE, id), "poke", made));
    mesh_play(net, 3);
    ck_assert(net->failures == 1 && net->last_failure == ENT_ERR_LIMIT);
    mesh_stop(net);
}
END_TEST

START_TEST(a_client_is_stopped_only_for_a_call_that_it_misses)
{
    mesh *net = start();
    ent_id id = mesh_hero(net, BASE);
    ent_entity *hero = mesh_find(net, BASE, id);
    player *peer = mesh_connect(net, id, (ent_witness_def){}, nullptr);
    mesh_play(net, 4);
    net->is_held[BASE][EAST] = true;
    ck_assert_ok(ent_entity_migrate(hero, EAST));
    for (uint32_t n = 1; n <= ROOM_POKES; n++)
        ck_assert_ok(call_one(hero, "poke", n));
    ck_assert_ok(call_one(ent_replica_owned(peer->replica), "order", 0));
    mesh_play(net, 3);
    ck_assert_ok(ent_witness_status(peer->witness));
    ck_assert_ok(call_one(hero, "tell", 0));
    ck_assert_ok(ent_world_tick(hero->world));
    ck_assert_status(ent_witness_status(peer->witness), ENT_ERR_LIMIT);
    mesh_stop(net);
}
END_TEST

START_TEST(a_clients_room_follows_the_links_so_that_it_cannot_break_one)
{
    mesh *net = start();
    ent_id id = mesh_hero(net, WEST);
    player *peer = mesh_connect(net, id, (ent_witness_def){.calls_per_tick = 1000}, nullptr);
    mesh_play(net, 5);
    net->is_held[WEST][EAST] = true;
    ck_assert_ok(ent_entity_migrate(mesh_find(net, WEST, id), EAST));
    for (uint32_t n = 1; n <= 1000; n++)
        ck_assert_ok(call_one(ent_replica_owned(peer->replica), "order", n));
    net->expects_failures = true;
    mesh_play(net, 4);
    ck_assert_status(ent_witness_status(peer->witness), ENT_ERR_LIMIT);
    net->is_held[WEST][EAST] = false;
    mesh_play(net, 3);
    ck_assert_uint_eq(mesh_writer(net, id), EAST);
    ck_assert_uint_eq(heard, QUEUED_BYTES / 64 / CALL_BYTES + 1);
    mesh_stop(net);
}
END_TEST

/* Whether it is the link that is full, or the base's room for copies. */
START_TEST(a_process_that_takes_nothing_has_calls_to_it_refused_and_loses_none)
{
    mesh *net = start();
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    mesh_take_story(net);
    size_t before = net->rig->book.bytes;
    uint32_t made = 0, refused = 0;
    net->nodes[WEST].is_stalled = true;
    net->is_cut[BASE][WEST] = _i;
    for (int tick = 0; tick < TIMEOUT_TICKS - 5; tick++) {
        for (int i = 0; i < 40; i++) {
            ent_status status = call_one(mesh_find(net, BASE, id), "poke", made + 1);
            ck_assert(!status || status == ENT_ERR_FULL);
            ++*(status ? &refused : &made);
        }
        mesh_play(net, 1);
    }
    ck_assert_uint_lt(net->rig->book.bytes - before, SLACK_BYTES);
    ck_assert_uint_gt(refused, 500);
    net->nodes[WEST].is_stalled = net->is_cut[BASE][WEST] = false;
    mesh_play(net, 6);
    uint32_t returned = 0;
    for (const char *at = net->story; (at = strstr(at, "b:returned(poke")); at++)
        returned++;
    ck_assert(!strstr(net->story, "lost"));
    ck_assert_uint_eq(heard + returned, made);
    mesh_stop(net);
}
END_TEST

static void shout(mesh *net, ent_id id, uint32_t *made, uint32_t count)
{
    while (count--)
        ck_assert_ok(call_all(mesh_find(net, mesh_writer(net, id), id), "shout", ++*made));
    mesh_play(net, 1);
}

START_TEST(the_calls_to_all_that_are_kept_are_bounded)
{
    mesh *net = start();
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    size_t before = net->rig->book.bytes;
    uint32_t made = 0;
    for (int tick = 0; tick < TIMEOUT_TICKS; tick++)
        shout(net, id, &made, 1000);
    ck_assert_uint_lt(net->rig->book.bytes - before, SLACK_BYTES);
    ck_assert_ok(ent_entity_migrate(mesh_find(net, WEST, id), EAST));
    mesh_play(net, 2);
    ck_assert_uint_eq(mesh_writer(net, id), EAST);
    mesh_stop(net);
}
END_TEST

/* A client in the north watches a ghost, which falls behind by what fits in the log, or one more.
 */
static player *fall_behind(mesh *net, ent_id *crier, uint32_t count)
{
    *crier = mesh_hero(net, WEST);
    player *peer =
        mesh_connect(net, mesh_hero(net, NORTH), (ent_witness_def){.radius = 9}, nullptr);
    ck_assert_ok(ent_replica_add_handler(peer->replica, &counter));
    mesh_play(net, 1);
    ck_assert_ok(mesh_ghosts(mesh_find(net, WEST, *crier), NORTH, EAST));
    mesh_play(net, 5);
    uint32_t made = 0;
    shout(net, *crier, &made, 2 * ROOM_CALLS);
    mesh_play(net, 3);
    net->is_held[WEST][NORTH] = true;
    shout(net, *crier, &made, count);
    net->expects_failures = count > ROOM_CALLS;
    return peer;
}

START_TEST(a_client_that_moves_has_every_call_to_all_or_is_stopped)
{
    mesh *net = start();
    ent_id crier;
    player *peer = fall_behind(net, &crier, ROOM_CALLS + (uint32_t)_i);
    ck_assert_ok(ent_entity_migrate(mesh_find(net, NORTH, peer->id), EAST));
    mesh_play(net, 8);
    ck_assert_status(ent_witness_status(peer->witness), _i ? ENT_ERR_LIMIT : ENT_OK);
    ck_assert_uint_eq(heard, (uint64_t)(_i ? 2 : 3) * ROOM_CALLS);
    mesh_stop(net);
}
END_TEST

START_TEST(a_ghost_whose_cell_moves_has_them_too_or_its_tick_says_so)
{
    mesh *net = start();
    ent_id crier;
    player *peer = fall_behind(net, &crier, ROOM_CALLS + (uint32_t)_i);
    if (_i)
        player_ignore_calls(peer);
    ck_assert_ok(ent_entity_migrate(mesh_find(net, WEST, crier), EAST));
    mesh_play(net, 8);
    ck_assert_status(net->last_failure, _i ? ENT_ERR_LIMIT : ENT_OK);
    ck_assert_uint_eq(heard, (uint64_t)(_i ? 2 : 3) * ROOM_CALLS);
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("limits");
    TCase *tests = tcase_create("limits");
    tcase_add_loop_test(tests, calls_that_wait_for_a_cell_are_bounded_and_the_rest_come_back, 0, 2);
    tcase_add_test(tests, with_no_hook_to_hear_of_that_the_tick_says_so);
    tcase_add_test(tests, a_client_is_stopped_only_for_a_call_that_it_misses);
    tcase_add_test(tests, a_clients_room_follows_the_links_so_that_it_cannot_break_one);
    tcase_add_loop_test(tests, a_process_that_takes_nothing_has_calls_to_it_refused_and_loses_none,
                        0, 2);
    tcase_add_test(tests, the_calls_to_all_that_are_kept_are_bounded);
    tcase_add_loop_test(tests, a_client_that_moves_has_every_call_to_all_or_is_stopped, 0, 2);
    tcase_add_loop_test(tests, a_ghost_whose_cell_moves_has_them_too_or_its_tick_says_so, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
