/* A base in one process and its cell in another: making it, calling it, saving it and ending it. */
#include "mesh.h"

START_TEST(a_cell_starts_from_the_bases_values_and_each_body_has_one_writer)
{
    mesh *net = mesh_start();
    ent_entity *base = ent_entity_create(net->nodes[BASE].world, net->rig->schema->types[0]);
    set_text(base, "plan", "flank");
    set_text(base, "password", "swordfish");
    move_to(base, 3, 4);
    ent_entity_set_space(base, 7);
    ck_assert_ok(ent_timer_start(base, (ent_timer){1, 3, 0, 11}));
    ck_assert_ok(ent_entity_create_cell(base, WEST));
    ck_assert_status(ent_entity_create_cell(base, EAST), ENT_ERR_STATE);
    mesh_play(net, 3);
    mesh_expect(net, "b:create w:create b:timer(11)");

    ent_entity *cell = mesh_find(net, WEST, base->id);
    ck_assert_str_eq(text_of(cell, "plan"), "flank");
    ck_assert_str_eq(text_of(cell, "password"), "");
    ck_assert_uint_eq(ent_entity_space(cell), 7);
    ck_assert_uint_eq(ent_entity_space(base), ENT_NO_SPACE);
    ck_assert_uint_eq(ent_entity_process(base, ENT_SIDE_CELL), WEST);
    ck_assert_uint_eq(ent_entity_process(cell, ENT_SIDE_BASE), BASE);
    ck_assert_status(write_number(ent_edit_named(base, "hp"), 1), ENT_ERR_READ_ONLY);
    ck_assert_status(ent_set_text(ent_edit_named(cell, "password"), "x"), ENT_ERR_READ_ONLY);
    ck_assert_status(ent_entity_teleport(base, 1, nullptr), ENT_ERR_STATE);
    ck_assert_status(ent_entity_migrate(base, EAST), ENT_ERR_READ_ONLY);
    ck_assert_status(ent_entity_destroy_cell(cell), ENT_ERR_READ_ONLY);

    set_number(cell, "gold", 5);
    set_text(cell, "plan", "retreat");
    mesh_play(net, 1);
    ck_assert_double_eq(number_of(base, "gold"), 5);
    ck_assert_str_eq(text_of(base, "plan"), "flank");
    mesh_stop(net);
}
END_TEST

static void look_for_password(mesh *net, flying *packet)
{
    for (size_t at = 0; at + 9 <= packet->size; at++)
        *(int *)net->user += !memcmp(packet->bytes + at, "swordfish", 9);
}

START_TEST(what_only_the_base_may_see_never_leaves_it)
{
    mesh *net = mesh_start();
    int sightings = 0;
    net->user = &sightings;
    net->on_packet = look_for_password;
    ent_entity *base = ent_entity_create(net->nodes[BASE].world, net->rig->schema->types[0]);
    set_text(base, "password", "swordfish");
    ck_assert_ok(mesh_ghosts(base, EAST, 0));
    ck_assert_ok(ent_entity_migrate(base, WEST));
    mesh_play(net, 2);
    set_text(base, "password", "swordfish2");
    ck_assert_ok(ent_entity_migrate(mesh_find(net, WEST, base->id), EAST));
    mesh_play(net, 2);
    ck_assert_int_eq(sightings, 0);
    set_text(mesh_find(net, EAST, base->id), "plan", "swordfish");
    ck_assert_ok(ent_entity_migrate(mesh_find(net, EAST, base->id), WEST));
    mesh_play(net, 2);
    ck_assert_int_eq(sightings, 1);
    mesh_stop(net);
}
END_TEST

static uint16_t always_base(void *context, ent_id id)
{
    return context && id ? BASE : 0;
}

START_TEST(a_call_finds_its_body_from_any_process)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    ck_assert_ok(call_one(mesh_find(net, BASE, id), "poke", 1));
    mesh_play(net, 2);
    ck_assert_ok(call_one(mesh_find(net, WEST, id), "audit", 2));
    ck_assert_ok(call_id(net->nodes[EAST].world, id, "poke", 3));
    ck_assert_ok(call_id(net->nodes[EAST].world, id, "audit", 4));
    ck_assert_ok(call_id(net->nodes[EAST].world, id + 1, "audit", 5));
    mesh_play(net, 2);
    mesh_expect(
        net,
        "b:create w:create w:poke(1) b:audit(2) b:audit(4) w:poke(3) e:returned(audit,5,gone)");
    ck_assert_uint_eq(ent_cluster_get_stats(net->nodes[BASE].cluster).dropped_calls, 1);

    /* An id that another process made, as one loaded from a save is. */
    ent_entity *loaded;
    ck_assert_ok(
        ent_entity_restore(net->nodes[BASE].world, net->rig->schema->types[0], 9, &loaded));
    net->def.find_base = always_base;
    mesh_kill(net, NORTH);
    mesh_boot(net, NORTH);
    ck_assert_ok(call_id(net->nodes[EAST].world, 9, "audit", 6));
    ck_assert_ok(call_id(net->nodes[NORTH].world, 9, "audit", 7));
    mesh_play(net, 2);
    mesh_expect(net, "b:create b:audit(7) e:returned(audit,6,gone)");
    mesh_stop(net);
}
END_TEST

static uint64_t bytes_for_calls(mesh *net, ent_entity *cell, double gold)
{
    const ent_cluster *west = net->nodes[WEST].cluster;
    uint64_t before = ent_cluster_get_stats(west).bytes;
    set_number(cell, "gold", gold);
    for (int i = 0; i < 500; i++)
        ck_assert_ok(call_one(cell, "audit", 1));
    mesh_play(net, 2);
    return ent_cluster_get_stats(west).bytes - before;
}

START_TEST(a_write_is_not_sent_again_for_each_call_that_follows_it)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    net->is_quiet = true;
    mesh_play(net, 3);
    ent_entity *cell = mesh_find(net, WEST, id);
    uint64_t unchanged = bytes_for_calls(net, cell, 1000);
    ck_assert_uint_lt(bytes_for_calls(net, cell, 5), unchanged + 100);
    mesh_stop(net);
}
END_TEST

static bool expect_gold(const void *table, const ent_call *call)
{
    (void)table;
    ck_assert_double_eq(number_of(call->entity, "gold"), *(const uint32_t *)call->arguments);
    return false;
}

/* The cell's process does not tick, so only the calls can bring the values. */
START_TEST(each_call_finds_what_was_written_before_it)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    ck_assert_ok(ent_world_add_handler(net->nodes[BASE].world, &(ent_handler){.run = expect_gold}));
    mesh_play(net, 3);
    net->nodes[WEST].is_stalled = true;
    ent_entity *cell = mesh_find(net, WEST, id);
    for (uint32_t n = 1; n <= 2; n++) {
        set_number(cell, "gold", n);
        ck_assert_ok(call_one(cell, "audit", n));
        ck_assert_ok(ent_world_deliver(cell->world));
        mesh_play(net, 2);
    }
    mesh_expect(net, "b:create w:create b:audit(1) b:audit(2)");
    mesh_stop(net);
}
END_TEST

static void note_gold(void *gold, ent_entity *entity)
{
    *(double *)gold = number_of(entity, "gold");
}

static void spend_and_report(void *context, ent_entity *cell)
{
    set_number(cell, "gold", 42);
    ck_assert_ok(call_one(cell, "audit", context != nullptr));
}

START_TEST(destroying_a_base_waits_for_its_cells_last_values_and_calls)
{
    mesh *net = mesh_start();
    double gold = 0;
    ent_world_add_hooks(net->nodes[BASE].world,
                        &(ent_hooks){.on_destroy = note_gold, .context = &gold});
    ent_world_add_hooks(net->nodes[WEST].world, &(ent_hooks){.on_destroy = spend_and_report});
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, _i);
    ent_entity *base = mesh_find(net, BASE, id);
    ck_assert_ok(call_one(base, "poke", 1));
    ck_assert_ok(ent_entity_destroy(base));
    ck_assert_int_eq(ent_entity_state(base), ENT_STATE_DESTROYING);
    ck_assert_status(ent_entity_destroy(base), ENT_ERR_STATE);
    mesh_play(net, 3);
    mesh_expect(net, "b:create w:create w:poke(1) w:destroy b:audit(0) b:destroy");
    ck_assert_double_eq(gold, 42);
    ck_assert(!mesh_find(net, BASE, id) && !mesh_find(net, WEST, id));
    mesh_stop(net);
}
END_TEST

START_TEST(destroying_a_cell_destroys_the_entity_unless_the_base_asked_for_it)
{
    mesh *net = mesh_start();
    ent_id doomed = mesh_hero(net, WEST), kept = mesh_hero(net, WEST);
    mesh_play(net, 1);
    mesh_take_story(net);
    ck_assert_ok(ent_entity_destroy(mesh_find(net, WEST, doomed)));
    mesh_play(net, 2);
    mesh_expect(net, "w:destroy b:destroy");

    ent_entity *base = mesh_find(net, BASE, kept);
    ent_entity_teleport(mesh_find(net, WEST, kept), 5, &(ent_vec3){1, 2, 3});
    ck_assert_ok(ent_entity_destroy_cell(base));
    ck_assert_status(ent_entity_destroy_cell(base), ENT_ERR_STATE);
    ck_assert_ok(call_one(base, "poke", 1));
    mesh_play(net, 4);
    mesh_expect(net, "w:leave w:enter w:destroy b:gone(ok) b:poke(1)");
    ck_assert_uint_eq(ent_entity_space(base), 5);
    ck_assert_float_eq(((const ent_vec3 *)value_of(base, "at"))->z, 3);
    ck_assert_ok(ent_entity_create_cell(base, EAST));
    mesh_play(net, 1);
    ck_assert_uint_eq(mesh_writer(net, kept), EAST);
    mesh_stop(net);
}
END_TEST

START_TEST(a_cell_is_refused_where_its_id_is_taken)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    ent_entity *twin;
    ck_assert_ok(ent_entity_restore(net->nodes[WEST].world, net->rig->schema->types[0], id, &twin));
    mesh_play(net, 2);
    mesh_expect(net, "b:create w:create b:gone(peer)");
    ck_assert(ent_has_body(twin, ENT_SIDE_BASE));
    mesh_stop(net);
}
END_TEST

START_TEST(the_same_code_runs_in_one_process)
{
    rig *game = rig_start(mesh_schema);
    ent_entity *hero = rig_create(game, "Hero");
    ck_assert_ok(ent_entity_create_cell(hero, 0));
    ck_assert_ok(ent_entity_set_ghosts(hero, (uint16_t[]){0}, 1));
    ck_assert_ok(ent_entity_migrate(hero, 0));
    ck_assert_ok(ent_entity_teleport_across(hero, 0, 4, nullptr));
    ck_assert_uint_eq(ent_entity_space(hero), 4);
    ck_assert_status(ent_entity_migrate(hero, WEST), ENT_ERR_ARGUMENT);
    ck_assert_status(ent_entity_migrate(nullptr, WEST), ENT_ERR_STATE);
    ck_assert_status(ent_entity_cancel_migration(hero), ENT_ERR_STATE);
    ck_assert_ptr_null(ent_cluster_create(&(ent_cluster_def){game->world, .started_us = 1}));
    rig_stop(game);

    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, BASE);
    ck_assert_ok(ent_entity_destroy_cell(mesh_find(net, BASE, id)));
    mesh_play(net, 1);
    mesh_expect(net, "b:create b:gone(ok)");
    ck_assert_uint_eq(ent_cluster_get_stats(net->nodes[BASE].cluster).bytes, 0);
    mesh_stop(net);
}
END_TEST

START_TEST(a_dead_base_takes_its_cells_and_their_ghosts_along)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    mesh_ghosts(mesh_find(net, WEST, id), EAST, 0);
    mesh_play(net, 1);
    mesh_take_story(net);
    mesh_kill(net, BASE);
    if (_i) {
        mesh_boot(net, BASE);
        mesh_play(net, 2);
        mesh_expect(net, "w:destroy w:lost(b,peer) e:unghost");
    } else {
        mesh_play(net, TIMEOUT_TICKS);
        mesh_expect(net, "");
        mesh_play(net, 2);
        mesh_expect(net, "w:destroy w:lost(b,timeout) e:unghost");
    }
    ck_assert(!mesh_find(net, WEST, id) && !mesh_find(net, EAST, id));
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("bodies");
    TCase *tests = tcase_create("bodies");
    tcase_add_test(tests, a_cell_starts_from_the_bases_values_and_each_body_has_one_writer);
    tcase_add_test(tests, what_only_the_base_may_see_never_leaves_it);
    tcase_add_test(tests, a_call_finds_its_body_from_any_process);
    tcase_add_test(tests, a_write_is_not_sent_again_for_each_call_that_follows_it);
    tcase_add_test(tests, each_call_finds_what_was_written_before_it);
    tcase_add_loop_test(tests, destroying_a_base_waits_for_its_cells_last_values_and_calls, 0, 2);
    tcase_add_test(tests, destroying_a_cell_destroys_the_entity_unless_the_base_asked_for_it);
    tcase_add_test(tests, a_cell_is_refused_where_its_id_is_taken);
    tcase_add_test(tests, the_same_code_runs_in_one_process);
    tcase_add_loop_test(tests, a_dead_base_takes_its_cells_and_their_ghosts_along, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
