/* Ghosts: what they hold, what they refuse, and what they cost. */
#include "mesh.h"

static ent_id haunt(mesh *net)
{
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    ent_entity *real = mesh_find(net, WEST, id);
    set_number(real, "mood", 3);
    set_number(real, "gold", 7);
    set_text(real, "plan", "flank");
    ck_assert_ok(mesh_ghosts(real, EAST, WEST));
    mesh_play(net, 1);
    mesh_expect(net, "b:create w:create e:ghost");
    return id;
}

START_TEST(a_ghost_has_only_the_ghosted_fields_and_follows_each_tick)
{
    mesh *net = mesh_start();
    ent_id id = haunt(net);
    ent_entity *real = mesh_find(net, WEST, id), *ghost = mesh_find(net, EAST, id);
    ck_assert(ent_entity_is_ghost(ghost) && !ent_entity_is_ghost(real));
    ck_assert_uint_eq(ent_entity_process(ghost, ENT_SIDE_CELL), WEST);
    ck_assert_double_eq(number_of(ghost, "mood"), 3);
    ck_assert_double_eq(number_of(ghost, "gold"), 1000);
    ck_assert_str_eq(text_of(ghost, "plan"), "none");

    move_to(real, 1.0f / 3, 2);
    ent_entity_set_space(real, 9);
    mesh_play(net, 1);
    ck_assert(same_values(real, ghost, ENT_PROPERTY_GHOSTS));
    ck_assert_uint_eq(ent_entity_space(ghost), 9);

    ck_assert_ok(mesh_ghosts(real, NORTH, 0));
    mesh_play(net, 1);
    mesh_expect(net, "e:unghost n:ghost");
    ck_assert_ptr_null(mesh_find(net, EAST, id));
    ent_entity_destroy(real);
    mesh_play(net, 2);
    mesh_expect(net, "w:destroy n:unghost b:destroy");
    mesh_stop(net);
}
END_TEST

static ent_status note_dirty_bits(void *bits, ent_entity *const *changes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *(uint64_t *)bits |= *ent_dirty_word(changes[i], 0);
    return ENT_OK;
}

START_TEST(a_ghost_marks_only_the_values_that_differ)
{
    mesh *net = mesh_start();
    ent_id id = haunt(net);
    ent_entity *real = mesh_find(net, WEST, id), *ghost = mesh_find(net, EAST, id);
    uint64_t dirty = 0;
    ent_listener listener = {.on_tick = note_dirty_bits, .context = &dirty};
    ent_world_listen(ghost->world, &listener);
    const ent_layout *layout = real->type->layout;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        if (layout->properties[bit].flags & ENT_PROPERTY_GHOSTS)
            ent_mark(real, bit);
    }
    set_number(real, "mood", 4);
    mesh_play(net, 2);
    ck_assert_uint_eq(dirty, (uint64_t)1 << ent_edit_named(real, "mood").bit);
    ent_world_unlisten(ghost->world, &listener);
    mesh_stop(net);
}
END_TEST

START_TEST(a_ghost_refuses_every_write_and_passes_calls_on)
{
    mesh *net = mesh_start();
    ent_id id = haunt(net);
    ent_entity *ghost = mesh_find(net, EAST, id);
    ent_packet before = rig_snapshot(net->rig, ghost, ENT_AUDIENCE_ALL);
    ent_packet other = rig_snapshot(net->rig, mesh_find(net, WEST, id), ENT_AUDIENCE_ALL);
    ent_reader in = ent_reader_of(other.bytes, other.size);
    ent_cursor bag = ent_edit_named(ghost, "bag"), hp = ent_edit_named(ghost, "hp");
    ent_witness *witness = ent_witness_create(ghost->world, nullptr);
    const ent_status refusals[] = {
        write_number(hp, 1),
        ent_set_all(&(ent_write){hp, &(uint16_t){1}}, 1),
        ent_list_push(bag, nullptr),
        ent_list_remove(bag, 0),
        ent_set_items(bag, &(uint32_t){1}, 1),
        ent_map_put(ent_edit_named(ghost, "mail"), &(uint16_t){1}, nullptr),
        ent_set_text(ent_edit_named(ghost, "password"), "x"),
        ent_decode(ghost, ENT_AUDIENCE_ALL, &in),
        ent_entity_set_space(ghost, 1),
        ent_entity_migrate(ghost, NORTH),
        mesh_ghosts(ghost, NORTH, 0),
        ent_witness_set_owned(witness, ghost),
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        ck_assert_status(refusals[i], ENT_ERR_READ_ONLY);
    ck_assert_status(ent_entity_destroy(ghost), ENT_ERR_STATE);
    ck_assert_status(ent_entity_teleport(ghost, 1, nullptr), ENT_ERR_STATE);
    ck_assert_status(ent_timer_start(ghost, (ent_timer){1, 1, 0, 0}), ENT_ERR_STATE);
    ck_assert(packets_equal(before, rig_snapshot(net->rig, ghost, ENT_AUDIENCE_ALL)));

    ck_assert_ok(call_one(ghost, "poke", 1));
    ck_assert_ok(call_one(ghost, "audit", 2));
    mesh_play(net, 2);
    mesh_expect(net, "b:audit(2) w:poke(1)");
    mesh_stop(net);
}
END_TEST

START_TEST(clients_across_the_border_see_it_and_hear_its_last_call)
{
    mesh *net = mesh_start();
    ent_id id = haunt(net);
    player *viewer =
        mesh_connect(net, mesh_hero(net, EAST), (ent_witness_def){.radius = 9}, nullptr);
    mesh_play(net, 5);
    mesh_take_story(net);
    ent_entity *real = mesh_find(net, WEST, id);
    ck_assert(same_values(real, player_copy(viewer, id), ENT_PROPERTY_OTHERS));
    ck_assert_ok(call_all(mesh_find(net, BASE, id), "shout", 1));
    mesh_play(net, 3);
    ck_assert_ok(call_all(real, "shout", 2));
    ent_entity_destroy(real);
    mesh_play(net, 3);
    mesh_expect(net, "c:shout(1) w:destroy e:unghost b:destroy c:shout(2)");
    ck_assert_ptr_null(player_copy(viewer, id));
    mesh_stop(net);
}
END_TEST

START_TEST(a_ghost_that_lives_for_less_than_a_tick_is_heard_across_the_border)
{
    mesh *net = mesh_start();
    player *viewer =
        mesh_connect(net, mesh_hero(net, EAST), (ent_witness_def){.radius = 9}, nullptr);
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 5);
    mesh_take_story(net);
    ent_entity *real = mesh_find(net, WEST, id);
    ck_assert_ok(mesh_ghosts(real, EAST, WEST));
    ck_assert_ok(call_all(real, "shout", 1));
    ent_entity_destroy(real);
    mesh_play(net, 5);
    ck_assert_ptr_nonnull(strstr(mesh_take_story(net), "c:shout(1)"));
    ck_assert_ptr_null(player_copy(viewer, id));
    mesh_stop(net);
}
END_TEST

static uint64_t bytes_of_tick(mesh *net)
{
    uint64_t before = ent_cluster_get_stats(net->nodes[WEST].cluster).bytes;
    mesh_play(net, 1);
    return ent_cluster_get_stats(net->nodes[WEST].cluster).bytes - before;
}

START_TEST(a_container_sends_what_changed_and_a_steady_tick_allocates_nothing)
{
    mesh *net = mesh_start();
    ent_id id = haunt(net);
    ent_entity *real = mesh_find(net, WEST, id);
    ent_cursor bag = ent_edit_named(real, "bag");
    for (uint32_t i = 0; i < 500; i++)
        ent_list_push(bag, &i);
    ck_assert_uint_gt(bytes_of_tick(net), 4000);
    uint64_t idle = bytes_of_tick(net);
    set_text(real, "plan", "wait");
    ck_assert_uint_eq(bytes_of_tick(net), idle);

    size_t allocations = 0;
    for (uint32_t i = 1; i < 100; i++) {
        allocations = i == 50 ? net->rig->book.calls : allocations;
        ent_set(ent_edit_item(bag, 250), &i);
        move_to(real, (float)i, 0);
        ck_assert_uint_lt(bytes_of_tick(net) - idle, 100);
    }
    ck_assert_uint_eq(net->rig->book.calls, allocations);
    ck_assert(same_values(real, mesh_find(net, EAST, id), ENT_PROPERTY_GHOSTS));
    ck_assert(same_values(real, mesh_find(net, BASE, id), ENT_PROPERTY_PERSISTENT));
    mesh_stop(net);
}
END_TEST

/* The base has a ghost too, so it hears of the bag twice. Each call flushes what came before it. */
START_TEST(inserts_and_removals_reach_each_copy_once_and_its_viewers_as_patches)
{
    mesh *net = mesh_start();
    ent_id id = haunt(net);
    ent_entity *real = mesh_find(net, WEST, id), *ghost = mesh_find(net, EAST, id);
    ent_cursor bag = ent_edit_named(real, "bag");
    ck_assert_ok(mesh_ghosts(real, EAST, BASE));
    for (uint32_t i = 0; i < 500; i++)
        ck_assert_ok(ent_list_push(bag, &i));
    ent_id viewer_id = mesh_hero(net, EAST);
    player *viewer = mesh_connect(net, viewer_id, (ent_witness_def){.radius = 50}, nullptr);
    player_ignore_calls(viewer);
    mesh_play(net, 20);
    for (uint32_t i = 0; i < 30; i++) {
        uint64_t relayed = ent_cluster_get_stats(net->nodes[EAST].cluster).bytes;
        ck_assert_ok(ent_list_insert(bag, i, &i));
        ck_assert_ok(call_all(real, "shout", i));
        ck_assert_ok(ent_list_remove(bag, 3 * (size_t)i + 1));
        ck_assert_ok(call_all(real, "shout", i));
        if (i % 10 == 9) {
            ((uint32_t *)((const ent_list *)bag.value)->items)[400]++;
            ent_mark(real, bag.bit);
        }
        uint64_t sent = bytes_of_tick(net);
        mesh_play(net, 3);
        ck_assert(sent < 700 || i % 10 == 9);
        ck_assert_uint_lt(ent_cluster_get_stats(net->nodes[EAST].cluster).bytes - relayed, 700);
        ck_assert(same_values(real, ghost, ENT_PROPERTY_GHOSTS));
        ck_assert(same_values(real, mesh_find(net, BASE, id), ENT_PROPERTY_PERSISTENT));
        ck_assert(same_values(real, player_copy(viewer, id), ENT_PROPERTY_OTHERS));
    }
    mesh_stop(net);
}
END_TEST

START_TEST(a_full_list_that_loses_its_last_item_and_gains_a_first_reaches_a_ghosts_viewer)
{
    mesh *net = mesh_start();
    ent_id id = haunt(net);
    ent_entity *real = mesh_find(net, WEST, id);
    ent_cursor belt = ent_edit_named(real, "belt");
    uint32_t count = 0;
    while (ent_list_push(belt, &count) == ENT_OK)
        count++;
    player *viewer =
        mesh_connect(net, mesh_hero(net, EAST), (ent_witness_def){.radius = 50}, nullptr);
    mesh_play(net, 20);
    ck_assert_ok(ent_list_remove(belt, count - 1));
    ck_assert_ok(ent_list_insert(belt, 0, &count));
    mesh_play(net, 4);
    ck_assert(same_values(real, player_copy(viewer, id), ENT_PROPERTY_OTHERS));
    mesh_stop(net);
}
END_TEST

START_TEST(a_late_word_from_the_last_source_cannot_undo_the_new_ones)
{
    mesh *net = mesh_start();
    ent_id id = haunt(net);
    net->is_held[WEST][EAST] = true;
    set_number(mesh_find(net, WEST, id), "hp", 1);
    ent_entity_migrate(mesh_find(net, WEST, id), NORTH);
    mesh_play(net, 1);
    set_number(mesh_find(net, NORTH, id), "hp", 2);
    if (_i)
        mesh_ghosts(mesh_find(net, NORTH, id), 0, 0);
    mesh_play(net, 1);
    net->is_held[WEST][EAST] = false;
    mesh_play(net, 2 * TIMEOUT_TICKS);
    const ent_entity *ghost = mesh_find(net, EAST, id);
    ck_assert(_i ? !ghost : number_of(ghost, "hp") == 2);
    mesh_stop(net);
}
END_TEST

START_TEST(a_ghost_that_nobody_takes_over_goes)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    net->is_held[WEST][EAST] = true;
    mesh_ghosts(mesh_find(net, WEST, id), EAST, 0);
    ent_entity_migrate(mesh_find(net, WEST, id), NORTH);
    mesh_play(net, 1);
    mesh_ghosts(mesh_find(net, NORTH, id), 0, 0);
    mesh_play(net, 1);
    net->is_held[WEST][EAST] = false;
    mesh_play(net, 2);
    ck_assert(ent_entity_is_ghost(mesh_find(net, EAST, id)));
    mesh_play(net, TIMEOUT_TICKS);
    ck_assert_ptr_null(mesh_find(net, EAST, id));
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("ghost");
    TCase *tests = tcase_create("ghost");
    tcase_add_test(tests, a_ghost_has_only_the_ghosted_fields_and_follows_each_tick);
    tcase_add_test(tests, a_ghost_marks_only_the_values_that_differ);
    tcase_add_test(tests, a_ghost_refuses_every_write_and_passes_calls_on);
    tcase_add_test(tests, clients_across_the_border_see_it_and_hear_its_last_call);
    tcase_add_test(tests, a_ghost_that_lives_for_less_than_a_tick_is_heard_across_the_border);
    tcase_add_test(tests, a_container_sends_what_changed_and_a_steady_tick_allocates_nothing);
    tcase_add_test(tests, inserts_and_removals_reach_each_copy_once_and_its_viewers_as_patches);
    tcase_add_test(tests,
                   a_full_list_that_loses_its_last_item_and_gains_a_first_reaches_a_ghosts_viewer);
    tcase_add_loop_test(tests, a_late_word_from_the_last_source_cannot_undo_the_new_ones, 0, 2);
    tcase_add_test(tests, a_ghost_that_nobody_takes_over_goes);
    suite_add_tcase(suite, tests);
    return suite;
}
