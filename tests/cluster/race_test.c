/* Two things that are each allowed, at the one moment when they meet. */
#include "mesh.h"

#include "world/entity.h"

START_TEST(an_entity_that_was_owned_in_an_earlier_view_loses_its_owners_values)
{
    mesh *net = mesh_start();
    ent_id first = mesh_hero(net, WEST), second = mesh_hero(net, EAST);
    /* Each record has a packet to itself, so the new owned entity enters before the old one. */
    ent_witness_def def = {.radius = 50, .max_packet_bytes = ENT_MIN_PACKET_BYTES};
    player *peer = mesh_connect(net, first, def, nullptr);
    mesh_play(net, 1);
    ent_set_items(ent_edit_named(mesh_find(net, WEST, first), "bag"), (uint32_t[20]){}, 20);
    set_number(mesh_find(net, WEST, first), "gold", 5);
    mesh_ghosts(mesh_find(net, WEST, first), EAST, 0);
    mesh_play(net, 5);
    ck_assert_double_eq(number_of(player_copy(peer, first), "gold"), 5);
    ck_assert_ok(ent_witness_set_owned(peer->witness, mesh_find(net, BASE, second)));
    mesh_play(net, 5);
    ck_assert_double_eq(number_of(player_copy(peer, first), "gold"), 1000);
    ck_assert(peer->enters == 3 && peer->leaves == 1);
    mesh_stop(net);
}
END_TEST

START_TEST(a_cell_that_is_destroyed_just_after_its_recall_takes_its_base_along)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    mesh_take_story(net);
    ck_assert_ok(ent_entity_destroy_cell(mesh_find(net, BASE, id)));
    mesh_play(net, 1);
    ck_assert_ok(ent_entity_destroy(mesh_find(net, WEST, id)));
    mesh_play(net, 2);
    mesh_expect(net, "w:destroy b:destroy");
    mesh_stop(net);
}
END_TEST

static void recall_ghost(void *context, ent_entity *entity)
{
    if (((node *)context)->process == BASE)
        ck_assert_ok(ent_entity_destroy_cell(entity));
}

START_TEST(a_recall_in_the_moment_of_leaving_the_base_loses_no_call)
{
    mesh *net = mesh_create(1);
    net->def.on_ghost_create = recall_ghost;
    mesh_boot(net, BASE);
    mesh_boot(net, WEST);
    ent_entity *hero = mesh_find(net, BASE, mesh_hero(net, BASE));
    ck_assert_ok(ent_entity_migrate(hero, WEST));
    ck_assert_ok(call_one(hero, "poke", 1));
    mesh_play(net, 4);
    mesh_expect(net, "b:create b:depart w:arrive w:poke(1) w:destroy b:unghost b:gone(ok)");
    mesh_stop(net);
}
END_TEST

START_TEST(rewinding_ends_the_cells_and_ghosts_of_what_it_removes)
{
    mesh *net = mesh_start();
    ent_world *base = net->nodes[BASE].world;
    ent_savepoint point = ent_world_savepoint(base);
    mesh_hero(net, WEST);
    ck_assert_ok(mesh_ghosts(mesh_find(net, BASE, mesh_hero(net, BASE)), EAST, 0));
    ent_world_rewind(base, point);
    ent_id id = mesh_hero(net, BASE);
    ck_assert_uint_eq(ent_entity_process(mesh_find(net, BASE, id), ENT_SIDE_CELL), BASE);
    mesh_play(net, 3);
    ck_assert_uint_eq(mesh_writer(net, id), BASE);
    ck_assert_uint_eq(ent_world_entity_count(net->nodes[WEST].world), 0);
    ck_assert_uint_eq(ent_world_entity_count(net->nodes[EAST].world), 0);
    mesh_stop(net);
}
END_TEST

START_TEST(a_client_that_reads_nothing_while_it_migrates_is_stopped)
{
    static const uint32_t items[50000];
    mesh *net = mesh_start();
    net->is_quiet = net->expects_failures = true;
    ent_id id = mesh_hero(net, WEST);
    player *peer = mesh_connect(net, id, (ent_witness_def){}, nullptr);
    mesh_play(net, 5);
    ck_assert_ok(ent_set_items(ent_edit_named(mesh_find(net, WEST, id), "bag"), items, 50000));
    for (int round = 0; round < 60; round++) {
        /* One that reads is sent as much, and stays. */
        peer->is_deaf = round >= 30;
        ck_assert(round > 30 || !ent_witness_status(peer->witness));
        ent_entity *cell = mesh_find(net, mesh_writer(net, id), id);
        ck_assert_ok(ent_entity_migrate(cell, round % 2 ? WEST : EAST));
        mesh_play(net, 2);
    }
    ck_assert_status(ent_witness_status(peer->witness), ENT_ERR_LIMIT);
    mesh_stop(net);
}
END_TEST

START_TEST(a_client_cannot_fill_a_link_while_its_cell_is_held_up)
{
    mesh *net = mesh_start();
    net->is_quiet = net->expects_failures = true;
    ent_id id = mesh_hero(net, WEST);
    player *peer = mesh_connect(net, id, (ent_witness_def){.calls_per_tick = 1500}, nullptr);
    mesh_play(net, 5);
    net->is_held[WEST][EAST] = true;
    ck_assert_ok(ent_entity_migrate(mesh_find(net, WEST, id), EAST));
    for (int tick = 0; tick < 25; tick++) {
        ck_assert(tick > 15 || !ent_witness_status(peer->witness));
        for (int i = 0; i < 1500; i++)
            call_one(ent_replica_owned(peer->replica), "order", 1);
        mesh_play(net, 1);
    }
    ck_assert_status(ent_witness_status(peer->witness), ENT_ERR_LIMIT);
    net->is_held[WEST][EAST] = false;
    mesh_play(net, 3);
    ck_assert_uint_eq(mesh_writer(net, id), EAST);
    mesh_stop(net);
}
END_TEST

START_TEST(a_cell_that_wakes_to_a_ghost_of_its_successor_ends)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 2);
    net->nodes[WEST].is_paused = net->is_cut[BASE][WEST] = true;
    mesh_play(net, 2 * TIMEOUT_TICKS + 3);
    ck_assert_ok(ent_entity_create_cell(mesh_find(net, BASE, id), EAST));
    mesh_play(net, 1);
    mesh_take_story(net);
    net->nodes[WEST].is_paused = false;
    ck_assert_ok(mesh_ghosts(mesh_find(net, EAST, id), WEST, 0));
    mesh_play(net, 3);
    mesh_expect(net, "w:destroy w:ghost");
    ck_assert_uint_eq(mesh_writer(net, id), EAST);
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("race");
    TCase *tests = tcase_create("race");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, an_entity_that_was_owned_in_an_earlier_view_loses_its_owners_values);
    tcase_add_test(tests, a_cell_that_is_destroyed_just_after_its_recall_takes_its_base_along);
    tcase_add_test(tests, a_recall_in_the_moment_of_leaving_the_base_loses_no_call);
    tcase_add_test(tests, rewinding_ends_the_cells_and_ghosts_of_what_it_removes);
    tcase_add_test(tests, a_client_that_reads_nothing_while_it_migrates_is_stopped);
    tcase_add_test(tests, a_client_cannot_fill_a_link_while_its_cell_is_held_up);
    tcase_add_test(tests, a_cell_that_wakes_to_a_ghost_of_its_successor_ends);
    suite_add_tcase(suite, tests);
    return suite;
}
