/* A migration from west to east, stopped at each of its steps. */
#include "mesh.h"

/* Who speaks to whom in it, in order. */
static const uint16_t hops[][2] = {
    {WEST, EAST}, {EAST, BASE}, {BASE, WEST}, {WEST, BASE}, {BASE, EAST}};
enum {
    OFFER,
    READY,
    PREPARED,
    COMMIT,
    ACTIVATE,
    HOPS
};

static void hold(mesh *net, int hop, bool is_held)
{
    net->is_held[hops[hop][0]][hops[hop][1]] = is_held;
}

/* A hero in the west, with every link open and its cell's fields changed. */
static ent_entity *settle(mesh *net)
{
    ent_id id = mesh_hero(net, WEST);
    ent_cluster_connect(net->nodes[EAST].cluster, BASE);
    ent_cluster_connect(net->nodes[EAST].cluster, WEST);
    mesh_play(net, 1);
    ent_entity *cell = mesh_find(net, WEST, id);
    set_number(cell, "gold", 7);
    set_text(cell, "plan", "flank");
    mesh_play(net, 1);
    mesh_take_story(net);
    return cell;
}

static ent_id start_and_hold(mesh *net, int hop)
{
    ent_entity *cell = settle(net);
    hold(net, hop, true);
    ck_assert_ok(ent_entity_migrate(cell, EAST));
    mesh_play(net, 1);
    return cell->id;
}

START_TEST(a_cell_arrives_with_its_fields_and_timers_and_leaves_a_ghost)
{
    mesh *net = mesh_start();
    ent_entity *cell = settle(net);
    ent_timer_start(cell, (ent_timer){1, 2, 3, 11});
    ent_entity_set_space(cell, 4);
    hold(net, READY, true);
    ck_assert_ok(ent_entity_migrate(cell, EAST));
    ck_assert_int_eq(ent_entity_state(cell), ENT_STATE_MIGRATING);
    ck_assert_status(write_number(ent_edit_named(cell, "hp"), 1), ENT_ERR_READ_ONLY);
    ck_assert_status(ent_entity_migrate(cell, NORTH), ENT_ERR_STATE);
    ck_assert_status(ent_entity_destroy(cell), ENT_ERR_STATE);
    ck_assert_status(ent_timer_stop(cell, 1), ENT_ERR_STATE);
    mesh_play(net, 9);
    ent_entity *arrival = mesh_find(net, EAST, cell->id);
    ck_assert_int_eq(ent_entity_state(arrival), ENT_STATE_MIGRATING);
    ck_assert_status(write_number(ent_edit_named(arrival, "hp"), 1), ENT_ERR_READ_ONLY);
    ck_assert_status(ent_entity_cancel_migration(arrival), ENT_ERR_STATE);
    mesh_expect(net, "");

    hold(net, READY, false);
    mesh_play(net, 2);
    mesh_expect(net, "w:depart w:ghost e:arrive");
    mesh_play(net, 4);
    mesh_expect(net, "e:timer(11) e:timer(11)");
    ck_assert_str_eq(text_of(arrival, "plan"), "flank");
    ck_assert_uint_eq(ent_entity_space(arrival), 4);
    ck_assert(ent_entity_is_ghost(cell));
    ck_assert_str_eq(text_of(cell, "plan"), "none");
    ck_assert_uint_eq(ent_entity_timers(cell, nullptr, 0), 0);
    mesh_stop(net);
}
END_TEST

START_TEST(a_teleport_lands_in_its_place_and_leaves_no_ghost)
{
    mesh *net = mesh_start();
    ent_entity *cell = settle(net);
    ent_id id = cell->id;
    mesh_ghosts(cell, NORTH, 0);
    mesh_play(net, 1);
    ck_assert_ok(ent_entity_teleport_across(cell, EAST, 8, &(ent_vec3){1, 2, 3}));
    mesh_play(net, 2);
    mesh_expect(net, "n:ghost w:leave w:depart n:unghost e:arrive e:enter");
    ck_assert(!mesh_find(net, WEST, id) && !mesh_find(net, NORTH, id));
    ck_assert_uint_eq(ent_entity_space(mesh_find(net, EAST, id)), 8);
    ck_assert_float_eq(((const ent_vec3 *)value_of(mesh_find(net, BASE, id), "at"))->y, 2);
    mesh_stop(net);
}
END_TEST

/* The tens of its argument say where a call came from. */
static void poke_from_all(mesh *net, ent_id id, uint32_t n)
{
    for (uint32_t process = BASE; process < PROCESS_END; process++)
        ck_assert_ok(call_id(net->nodes[process].world, id, "poke", 10 * process + n));
}

static void expect_pokes(const char *story, char process)
{
    for (int tens = BASE; tens < PROCESS_END; tens++) {
        char first[] = {process, ':', 'p', 'o', 'k', 'e', '(', (char)('0' + tens), '1', '\0'};
        const char *at = strstr(story, first);
        ck_assert_msg(at && !strstr(at + 1, first), "%s in %s", first, story);
        first[8] = '2';
        ck_assert_msg((at = strstr(at, first)) && !strstr(at + 1, first), "%s in %s", first, story);
    }
}

START_TEST(the_source_may_keep_it_only_before_the_commit_and_calls_follow_either_way)
{
    mesh *net = mesh_start();
    ent_id id = start_and_hold(net, _i);
    poke_from_all(net, id, 1);
    mesh_play(net, 2);
    ck_assert_uint_eq(mesh_writer(net, id), 0);
    poke_from_all(net, id, 2);
    ck_assert_status(ent_entity_cancel_migration(mesh_find(net, WEST, id)),
                     _i < COMMIT ? ENT_OK : ENT_ERR_STATE);
    hold(net, _i, false);
    mesh_play(net, 3);
    ck_assert_uint_eq(mesh_writer(net, id), _i < COMMIT ? WEST : EAST);
    ck_assert((mesh_find(net, EAST, id) == nullptr) == (_i < COMMIT));
    expect_pokes(mesh_take_story(net), _i < COMMIT ? 'w' : 'e');
    mesh_stop(net);
}
END_TEST

START_TEST(a_target_that_never_answers_leaves_it_where_it_was)
{
    mesh *net = mesh_start();
    ent_entity *cell = settle(net);
    ent_timer_start(cell, (ent_timer){1, 2, 0, 11});
    ck_assert_ok(ent_entity_migrate(cell, 99));
    ck_assert_ok(call_one(cell, "poke", 1));
    mesh_play(net, TIMEOUT_TICKS + 3);
    mesh_expect(net, "w:stay(timeout) w:poke(1) w:timer(11) w:lost(?,timeout)");
    set_number(cell, "hp", 1);
    mesh_stop(net);
}
END_TEST

static void recreate(void *context, ent_entity *base, ent_status why)
{
    ++*(int *)((node *)context)->mesh->user;
    ck_assert_status(why, ENT_ERR_TIMEOUT);
    ck_assert_ok(ent_entity_create_cell(base, NORTH));
}

static mesh *start_restoring(int *restored)
{
    mesh *net = mesh_create(1);
    net->user = restored;
    net->def.on_cell_gone = recreate;
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        mesh_boot(net, process);
    return net;
}

/* What the dead process had already sent is lost with it. */
START_TEST(a_cell_killed_at_any_step_leaves_one_writer_with_the_saved_values)
{
    int restored = 0, hop = _i / 2;
    uint16_t victim = _i % 2 ? EAST : WEST;
    mesh *net = start_restoring(&restored);
    ent_id id = start_and_hold(net, hop);
    mesh_kill(net, victim);
    hold(net, hop, hops[hop][0] == victim);
    for (int i = 0; i < 4 * TIMEOUT_TICKS; i++) {
        mesh_play(net, 1);
        mesh_writer(net, id);
    }
    uint16_t expected =
        victim == WEST ? (hop < ACTIVATE ? NORTH : EAST) : (hop < PREPARED ? WEST : NORTH);
    ck_assert_uint_eq(mesh_writer(net, id), expected);
    ck_assert_int_eq(restored, expected == NORTH);
    ck_assert_double_eq(number_of(mesh_find(net, expected, id), "gold"), 7);
    ck_assert(victim == EAST || expected == EAST || !mesh_find(net, EAST, id));
    ck_assert(victim == WEST || expected == WEST || !mesh_find(net, WEST, id));
    mesh_stop(net);
}
END_TEST

/* A stopped process counts no ticks, so it wakes believing that it still has the cell. */
START_TEST(the_base_rejects_a_cell_that_it_has_replaced)
{
    int restored = 0;
    mesh *net = start_restoring(&restored);
    ent_entity *cell = settle(net);
    ent_id id = cell->id;
    net->nodes[WEST].is_paused = true;
    mesh_play(net, 3 * TIMEOUT_TICKS);
    ck_assert_int_eq(restored, 1);

    set_number(cell, "gold", 999);
    call_one(cell, "audit", 1);
    ck_assert_ok(ent_entity_migrate(cell, EAST));
    mesh_take_story(net);
    net->nodes[WEST].is_paused = false;
    mesh_play(net, 3 * TIMEOUT_TICKS);
    ck_assert_uint_eq(mesh_writer(net, id), NORTH);
    ck_assert_double_eq(number_of(mesh_find(net, BASE, id), "gold"), 7);
    const char *story = mesh_take_story(net);
    ck_assert_msg(strstr(story, "w:destroy") && !strstr(story, "audit"), "%s", story);
    ck_assert(!mesh_find(net, WEST, id) && !mesh_find(net, EAST, id));
    mesh_stop(net);
}
END_TEST

/* The first target's answer comes an epoch late. */
START_TEST(an_answer_to_an_old_attempt_moves_nothing)
{
    mesh *net = mesh_start();
    ent_id id = start_and_hold(net, READY);
    net->is_held[WEST][EAST] = true;
    ck_assert_ok(ent_entity_cancel_migration(mesh_find(net, WEST, id)));
    ck_assert_ok(ent_entity_migrate(mesh_find(net, WEST, id), NORTH));
    mesh_play(net, 2);
    hold(net, READY, false);
    mesh_play(net, 2);
    ck_assert_ptr_null(mesh_find(net, EAST, id));
    ck_assert_uint_eq(mesh_writer(net, id), NORTH);
    mesh_expect(net, "w:depart w:ghost n:arrive");
    mesh_stop(net);
}
END_TEST

START_TEST(a_base_destroyed_at_any_step_leaves_nothing_behind)
{
    mesh *net = mesh_start();
    ent_id id = start_and_hold(net, _i);
    ck_assert_ok(ent_entity_destroy(mesh_find(net, BASE, id)));
    mesh_play(net, 1);
    hold(net, _i, false);
    mesh_play(net, 4);
    ck_assert_ptr_nonnull(strstr(mesh_take_story(net), "b:destroy"));
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        ck_assert_ptr_null(mesh_find(net, process, id));
    mesh_stop(net);
}
END_TEST

/* What the dead base had sent may still arrive. Nothing waits for a timeout. */
START_TEST(nor_does_a_base_that_restarts_at_any_step)
{
    int hop = _i / 2;
    mesh *net = mesh_start();
    ent_entity *cell = settle(net);
    ent_id id = cell->id;
    ck_assert_ok(mesh_ghosts(cell, EAST, NORTH));
    hold(net, hop, true);
    ck_assert_ok(ent_entity_migrate(cell, EAST));
    mesh_play(net, 1);
    mesh_kill(net, BASE);
    mesh_boot(net, BASE);
    mesh_play(net, _i % 2 ? 3 : 0);
    hold(net, hop, false);
    mesh_play(net, 4);
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        ck_assert_ptr_null(mesh_find(net, process, id));
    mesh_stop(net);
}
END_TEST

static void destroy_it(void *context, ent_entity *entity)
{
    ((node *)context)->mesh->user = entity;
    ck_assert_ok(ent_entity_destroy(entity));
}

START_TEST(a_cell_may_be_destroyed_as_it_arrives)
{
    mesh *net = mesh_start();
    net->def.on_arrive = destroy_it;
    mesh_kill(net, EAST);
    mesh_boot(net, EAST);
    ent_entity *cell = settle(net);
    ent_id id = cell->id;
    ck_assert_ok(_i ? ent_entity_teleport_across(cell, EAST, 1, nullptr)
                    : ent_entity_migrate(cell, EAST));
    mesh_play(net, 4);
    ck_assert_ptr_nonnull(net->user);
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        ck_assert_ptr_null(mesh_find(net, process, id));
    mesh_stop(net);
}
END_TEST

START_TEST(an_added_prefab_keeps_its_name_where_its_file_has_not_come)
{
    mesh *net = mesh_start();
    const char *first =
        arena_format(&net->rig->memory, "%s@entity Elf(Hero) { hp = 60 }", mesh_schema);
    const char *second = arena_format(
        &net->rig->memory, "%s@entity Elf(Hero) { hp = 80, password = 'x' }", mesh_schema);
    ent_world *base = net->nodes[BASE].world;
    ck_assert_ok(rig_reload(net->rig, base, first, nullptr, nullptr));
    ent_entity *elf = ent_entity_create(base, ent_world_find_type(base, "Elf"));
    ent_id id = elf->id;
    player *owner = mesh_connect(net, id, (ent_witness_def){.radius = 50}, nullptr);
    ck_assert_ok(ent_entity_migrate(elf, WEST));
    mesh_play(net, 8);
    ck_assert_ok(ent_entity_migrate(mesh_find(net, WEST, id), EAST));
    mesh_play(net, 8);
    ck_assert_uint_eq(mesh_writer(net, id), EAST);
    ck_assert_str_eq(mesh_find(net, EAST, id)->type->name, "Elf");
    ck_assert_double_eq(number_of(player_copy(owner, id), "hp"), 60);

    /* Each field follows where its body is. */
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        ck_assert_ok(rig_reload(net->rig, net->nodes[process].world, first, nullptr, nullptr));
    for (uint16_t process = BASE; process < PROCESS_END; process++) {
        ent_reload_report report;
        ck_assert_ok(rig_reload(net->rig, net->nodes[process].world, second, "Hero", &report));
        ck_assert_uint_eq(report.followed_fields, process == BASE || process == EAST);
    }
    mesh_play(net, 5);
    ck_assert_double_eq(number_of(player_copy(owner, id), "hp"), 80);
    ck_assert_str_eq(text_of(elf, "password"), "x");
    mesh_take_story(net);
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("migration");
    TCase *tests = tcase_create("migration");
    tcase_add_test(tests, an_added_prefab_keeps_its_name_where_its_file_has_not_come);
    tcase_add_test(tests, a_cell_arrives_with_its_fields_and_timers_and_leaves_a_ghost);
    tcase_add_test(tests, a_teleport_lands_in_its_place_and_leaves_no_ghost);
    tcase_add_loop_test(
        tests, the_source_may_keep_it_only_before_the_commit_and_calls_follow_either_way, 0, HOPS);
    tcase_add_test(tests, a_target_that_never_answers_leaves_it_where_it_was);
    tcase_add_loop_test(tests, a_cell_killed_at_any_step_leaves_one_writer_with_the_saved_values, 0,
                        2 * HOPS);
    tcase_add_test(tests, the_base_rejects_a_cell_that_it_has_replaced);
    tcase_add_test(tests, an_answer_to_an_old_attempt_moves_nothing);
    tcase_add_loop_test(tests, a_base_destroyed_at_any_step_leaves_nothing_behind, 0, HOPS);
    tcase_add_loop_test(tests, nor_does_a_base_that_restarts_at_any_step, 0, 2 * HOPS);
    tcase_add_loop_test(tests, a_cell_may_be_destroyed_as_it_arrives, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
