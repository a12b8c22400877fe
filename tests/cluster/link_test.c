/* The links between processes: gaps, large messages, limits, and packets that make no sense. */
#include "mesh.h"

enum {
    HEAD_BYTES = 54
};

START_TEST(an_outage_shorter_than_the_timeout_loses_nothing)
{
    mesh *net = mesh_start();
    ck_assert(!ent_cluster_connect(net->nodes[BASE].cluster, WEST));
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    ck_assert(ent_cluster_connect(net->nodes[BASE].cluster, WEST));
    net->loss_percent = 100;
    call_one(mesh_find(net, BASE, id), "poke", 1);
    mesh_play(net, TIMEOUT_TICKS - 2);
    net->loss_percent = 0;
    mesh_play(net, 4);
    mesh_expect(net, "b:create w:create w:poke(1)");
    ent_cluster_stats stats = ent_cluster_get_stats(net->nodes[BASE].cluster);
    ck_assert(stats.resent_bytes > 0 && stats.queued_bytes == 0);
    mesh_stop(net);
}
END_TEST

START_TEST(a_large_cell_crosses_in_the_smallest_packets)
{
    mesh *net = mesh_start();
    net->max_packet_bytes = ENT_CLUSTER_MIN_PACKET_BYTES;
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    const char *plan = rig_text(net->rig, 'x', 200000);
    set_text(mesh_find(net, WEST, id), "plan", plan);
    ent_entity_migrate(mesh_find(net, WEST, id), EAST);
    mesh_play(net, 2);
    ck_assert_uint_eq(mesh_writer(net, id), EAST);
    ck_assert(strcmp(text_of(mesh_find(net, EAST, id), "plan"), plan) == 0);
    mesh_stop(net);
}
END_TEST

START_TEST(a_cell_that_is_larger_than_the_limit_crosses_too)
{
    mesh *net = mesh_start_limited(1, 2000);
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    mesh_take_story(net);
    ent_entity *cell = mesh_find(net, WEST, id);
    set_text(cell, "plan", rig_text(net->rig, 'x', 3000));
    ent_entity_migrate(cell, EAST);
    mesh_play(net, 2);
    mesh_expect(net, "w:depart w:ghost e:arrive");
    mesh_stop(net);
}
END_TEST

START_TEST(another_schema_version_or_address_changes_nothing)
{
    mesh *net = mesh_start();
    /* A client could not tell this one from the mesh's. */
    char *text = arena_format(&net->rig->memory, "%s@entity Rock { size: u8 }\n", mesh_schema);
    const ent_schema *schema = rig_schema(net->rig, text, false);
    ck_assert_uint_eq(schema->fingerprint, net->rig->schema->fingerprint);
    ent_world *world = ent_world_create(&(ent_world_def){.schema = schema, .process = 9});
    ck_assert_ptr_null(ent_cluster_create(&(ent_cluster_def){.world = world}));
    ent_cluster *stranger = ent_cluster_create(&(ent_cluster_def){world, .started_us = 1});
    ck_assert_ptr_null(ent_cluster_create(&(ent_cluster_def){world, .started_us = 1}));
    ent_cluster_connect(stranger, BASE);
    uint8_t bytes[ENT_CLUSTER_MIN_PACKET_BYTES];
    uint16_t to = 0;
    ck_assert_uint_eq(ent_cluster_next_packet(stranger, bytes, sizeof bytes - 1, &to), 0);
    ck_assert_uint_eq(ent_cluster_next_packet(stranger, bytes, sizeof bytes, &to), HEAD_BYTES);
    ck_assert(to == BASE && ent_cluster_process(stranger) == 9);

    ent_cluster *base = net->nodes[BASE].cluster;
    ck_assert_status(ent_cluster_receive(base, bytes, HEAD_BYTES), ENT_ERR_INCOMPATIBLE);
    ck_assert_status(ent_cluster_receive(net->nodes[WEST].cluster, bytes, HEAD_BYTES),
                     ENT_ERR_MALFORMED);
    for (size_t size = 0; size < HEAD_BYTES; size++)
        ck_assert_status(ent_cluster_receive(base, bytes, size), ENT_ERR_TRUNCATED);
    bytes[0]++;
    ck_assert_status(ent_cluster_receive(base, bytes, HEAD_BYTES), ENT_ERR_VERSION);
    ck_assert(!ent_cluster_next_packet(base, bytes, sizeof bytes, &to));
    ent_world_destroy(world);
    mesh_stop(net);
}
END_TEST

static void damage(mesh *net, flying *packet)
{
    if (packet->size <= HEAD_BYTES || mesh_roll(net, 6))
        return;
    uint8_t *byte =
        packet->bytes + HEAD_BYTES + mesh_roll(net, (uint32_t)packet->size - HEAD_BYTES);
    *byte = (uint8_t)(mesh_roll(net, 2) ? mesh_roll(net, 28) : *byte ^ 1u << mesh_roll(net, 8));
    ++*(int *)net->user;
}

static void stir(mesh *net, ent_id id)
{
    uint16_t process = (uint16_t)(BASE + mesh_roll(net, 4)),
             to = (uint16_t)(BASE + mesh_roll(net, 4));
    ent_entity *hero = mesh_find(net, process, id);
    if (!hero)
        return;
    ent_list_push(ent_edit_named(hero, "bag"), nullptr);
    ent_timer_start(hero, (ent_timer){1, 500, 0, 0});
    call_all(hero, "shout", 1);
    call_one(hero, "poke", 1);
    mesh_ghosts(hero, to, NORTH);
    if (mesh_roll(net, 2))
        ent_entity_create_cell(hero, to);
    else
        ent_entity_migrate(hero, to);
}

/* Servers trust each other, so damage may do harm. It may not corrupt or leak memory. */
START_TEST(damaged_messages_are_survived)
{
    int damaged = 0;
    mesh *net = mesh_start_limited((uint64_t)_i, 100000);
    ent_id ids[] = {mesh_hero(net, WEST), mesh_hero(net, EAST), mesh_hero(net, BASE)};
    mesh_connect(net, ids[0], (ent_witness_def){.radius = 9, .unreliable = _i % 2}, nullptr);
    net->is_quiet = net->expects_failures = true;
    net->user = &damaged;
    net->on_packet = damage;
    for (int tick = 0; tick < 600; tick++) {
        for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
            stir(net, ids[i]);
        mesh_play(net, 1);
    }
    ck_assert_int_gt(damaged, 10);
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("link");
    TCase *tests = tcase_create("link");
    tcase_add_test(tests, an_outage_shorter_than_the_timeout_loses_nothing);
    tcase_add_test(tests, a_large_cell_crosses_in_the_smallest_packets);
    tcase_add_test(tests, a_cell_that_is_larger_than_the_limit_crosses_too);
    tcase_add_test(tests, another_schema_version_or_address_changes_nothing);
    tcase_add_loop_test(tests, damaged_messages_are_survived, 0, 16);
    suite_add_tcase(suite, tests);
    return suite;
}
