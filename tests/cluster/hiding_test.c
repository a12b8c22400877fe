/* What the game has hidden stays hidden, wherever the entity and the view go. And no id comes
 * twice.
 */
#include "mesh.h"

typedef enum event {
    VIEWER_VISITS,
    PROCESS_RESTARTS,
    HIDDEN_ONE_TELEPORTS,
    GHOST_COMES_AGAIN,
    VIEW_COMES_HOME,
    EVENT_COUNT
} event;

static void restore(void *context, ent_entity *hero, ent_status why)
{
    REQUIRE(context && why && !ent_entity_create_cell(hero, WEST));
}

static void visit(mesh *net, ent_id id, uint16_t process)
{
    ck_assert_ok(ent_entity_teleport_across(mesh_find(net, WEST, id), process, 0, nullptr));
    mesh_play(net, 5);
    ck_assert_ok(ent_entity_teleport_across(mesh_find(net, process, id), WEST, 0, nullptr));
}

static void cause(mesh *net, event what, ent_id viewer, ent_id spy)
{
    if (what == PROCESS_RESTARTS) {
        mesh_kill(net, WEST);
        mesh_boot(net, WEST);
    } else if (what == GHOST_COMES_AGAIN) {
        ck_assert_ok(mesh_ghosts(mesh_find(net, EAST, spy), 0, 0));
        mesh_play(net, 5);
        ck_assert_ok(mesh_ghosts(mesh_find(net, EAST, spy), WEST, 0));
    } else {
        ck_assert_ok(what == VIEW_COMES_HOME ? mesh_ghosts(mesh_find(net, WEST, spy), BASE, 0)
                                             : ENT_OK);
        visit(net, what == HIDDEN_ONE_TELEPORTS ? spy : viewer,
              what == VIEW_COMES_HOME ? BASE : EAST);
    }
    mesh_play(net, 10);
}

START_TEST(a_hide_lasts_until_it_is_undone)
{
    mesh *net = mesh_create(1);
    net->def.on_cell_gone = restore;
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        mesh_boot(net, process);
    ent_id viewer = mesh_hero(net, WEST),
           spy = mesh_hero(net, _i == GHOST_COMES_AGAIN ? EAST : WEST);
    player *peer = mesh_connect(net, viewer, (ent_witness_def){.radius = 9}, nullptr);
    mesh_play(net, 2);
    ck_assert_ok(mesh_ghosts(mesh_find(net, mesh_writer(net, spy), spy), WEST, 0));
    mesh_play(net, 5);
    for (int is_hidden = 1; is_hidden >= 0; is_hidden--) {
        ck_assert_ok((is_hidden ? ent_witness_hide : ent_witness_reset)(
            ent_entity_witness(mesh_find(net, WEST, viewer)), mesh_find(net, WEST, spy)));
        mesh_play(net, 3);
        int enters = peer->enters;
        cause(net, (event)_i, viewer, spy);
        ck_assert_ptr_nonnull(mesh_find(net, WEST, spy));
        ck_assert_int_eq(!player_copy(peer, spy), is_hidden);
        ck_assert(!is_hidden || peer->enters == enters);
    }
    mesh_stop(net);
}
END_TEST

static ent_id first_id_of_run(const rig *game, uint64_t started_us, ent_id first_id)
{
    ent_world *world =
        ent_world_create(&(ent_world_def){game->schema, .first_id = first_id, .process = WEST});
    ck_assert_ptr_nonnull(ent_cluster_create(&(ent_cluster_def){world, .started_us = started_us}));
    ent_id id = ent_entity_create(world, game->schema->types[0])->id;
    ent_world_destroy(world);
    return id;
}

START_TEST(a_process_that_restarts_gives_new_ids)
{
    const uint64_t second = 1000000, year = second * 3600 * 24 * 365, in_2027 = 57 * year;
    rig *game = rig_start(mesh_schema);
    ent_id first = first_id_of_run(game, in_2027, 0);
    ck_assert_uint_eq(first >> 48, WEST);
    ck_assert_uint_eq(first_id_of_run(game, in_2027 + second, 0), first + 250000);
    ck_assert_uint_eq(first_id_of_run(game, in_2027 + 34 * year, 0), first + 34 * year / 4);
    ck_assert_uint_eq(first_id_of_run(game, in_2027, 5), (ent_id)WEST << 48 | 5);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("hiding");
    TCase *tests = tcase_create("hiding");
    tcase_add_loop_test(tests, a_hide_lasts_until_it_is_undone, 0, EVENT_COUNT);
    tcase_add_test(tests, a_process_that_restarts_gives_new_ids);
    suite_add_tcase(suite, tests);
    return suite;
}
