/* A client that is connected to the base, while its view is built wherever its cell is. */
#include "mesh.h"

#include <math.h>

static const char older_schema[] = "@entity Hero {\n"
                                   "  hp: u32 @all_clients,\n"
                                   "  at: vec3 @position @all_clients,\n"
                                   "  @method tell(n: u32) @client,\n"
                                   "}\n";

static ent_witness_def eyes(bool is_unreliable)
{
    return (ent_witness_def){.radius = 50, .unreliable = is_unreliable};
}

static void migrate(mesh *net, ent_id id, uint16_t process)
{
    ck_assert_ok(ent_entity_migrate(mesh_find(net, mesh_writer(net, id), id), process));
    mesh_play(net, 5);
}

START_TEST(the_owner_sees_one_entity_made_of_both_bodies)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    player *peer = mesh_connect(net, id, eyes(_i), nullptr);
    ent_entity *base = mesh_find(net, BASE, id);
    ck_assert_ok(call_one(base, "note", 1));
    mesh_play(net, 6);
    mesh_expect(net, "b:create w:create c:note(1)");

    ent_entity *cell = mesh_find(net, WEST, id), *own = ent_replica_owned(peer->replica);
    ent_text letter = ent_text_of("hello");
    ent_map_put(ent_edit_named(base, "mail"), &(uint16_t){1}, &letter);
    set_number(cell, "gold", 5);
    ck_assert_ok(call_one(own, "order", 2));
    ck_assert_ok(call_one(own, "buy", 3));
    mesh_play(net, 3);
    mesh_expect(net, "b:buy(3) w:order(2)");
    ck_assert(same_values(base, own, ENT_PROPERTY_OWNER));
    ck_assert(same_values(cell, own, ENT_PROPERTY_OWNER));
    mesh_stop(net);
}
END_TEST

START_TEST(the_base_asks_for_a_greeting_that_it_has_missed)
{
    mesh *net = mesh_start();
    player *peer = mesh_connect(net, mesh_hero(net, WEST), eyes(_i), nullptr);
    ck_assert(ent_replica_next_packet(peer->replica, &(ent_packet){}));
    mesh_play(net, 15);
    ck_assert_ptr_nonnull(ent_replica_owned(peer->replica));
    mesh_stop(net);
}
END_TEST

START_TEST(a_client_that_is_given_two_packets_a_tick_is_not_timed_out)
{
    const char *schema = "@entity Hero { at: vec3 @position @all_clients, tiles: str @own_client }";
    mesh *net = mesh_start_on(schema);
    ent_id id = mesh_hero(net, WEST);
    player *peer = mesh_connect(net, id, eyes(true), schema);
    mesh_play(net, 10);
    set_text(mesh_find(net, WEST, id), "tiles", rig_text(net->rig, 't', 2 << 20));
    peer->is_deaf = true;
    for (int tick = 0; tick < 1000; tick++) {
        mesh_play(net, 1);
        ent_packet packet;
        for (int i = 0; i < 2 && ent_witness_next_packet(peer->witness, &packet); i++)
            REQUIRE(!ent_replica_receive(peer->replica, packet.bytes, packet.size));
    }
    ck_assert_ok(ent_witness_status(peer->witness));
    ck_assert_uint_eq(strlen(text_of(ent_replica_owned(peer->replica), "tiles")), 2 << 20);
    mesh_stop(net);
}
END_TEST

START_TEST(only_a_server_may_send_a_cell_an_infinity)
{
    const char *schema = "@entity Hero { at: vec3 @position @all_clients,\n"
                         "  @method order(n: u32, x: f32) @cell @exposed }";
    mesh *net = mesh_start_on(schema);
    ent_id id = mesh_hero(net, WEST);
    player *peer = mesh_connect(net, id, eyes(false), schema);
    mesh_play(net, 6);
    mesh_take_story(net);
    ck_assert_ok(ent_entity_call(ent_replica_owned(peer->replica), 0, ENT_REACH_ONE, nullptr));
    ent_packet packet;
    ck_assert(ent_replica_next_packet(peer->replica, &packet));
    char *bytes = arena_copy(&net->rig->memory, packet.bytes, packet.size);
    bytes[packet.size - 3] = (char)0x80;
    bytes[packet.size - 2] = 0x7f;
    ck_assert_status(ent_witness_receive(peer->witness, bytes, packet.size), ENT_ERR_MALFORMED);
    const void *arguments[] = {&(uint32_t){7}, &(float){INFINITY}};
    ck_assert_ok(ent_entity_call(mesh_find(net, BASE, id), 0, ENT_REACH_ONE, arguments));
    mesh_play(net, 3);
    mesh_expect(net, "w:order(7)");
    mesh_stop(net);
}
END_TEST

START_TEST(a_migration_changes_only_what_differs_between_the_two_views)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST), shared = mesh_hero(net, WEST);
    ent_id western = mesh_hero(net, WEST), eastern = mesh_hero(net, EAST);
    player *peer = mesh_connect(net, id, eyes(_i % 2), _i / 2 ? older_schema : nullptr);
    mesh_play(net, 1);
    mesh_ghosts(mesh_find(net, WEST, shared), EAST, 0);
    mesh_play(net, 8);
    const ent_entity *own = ent_replica_owned(peer->replica), *kept = player_copy(peer, shared);
    ck_assert_int_eq(peer->enters, 3);

    set_number(mesh_find(net, WEST, shared), "hp", 9);
    migrate(net, id, EAST);
    ck_assert(own == ent_replica_owned(peer->replica) && kept == player_copy(peer, shared));
    ck_assert_double_eq(number_of(kept, "hp"), 9);
    ck_assert(player_copy(peer, eastern) && !player_copy(peer, western));
    ck_assert(peer->enters == 4 && peer->leaves == 1);

    migrate(net, id, BASE);
    ck_assert(own == ent_replica_owned(peer->replica));
    ck_assert_uint_eq(ent_world_entity_count(ent_replica_world(peer->replica)), 1);
    mesh_stop(net);
}
END_TEST

START_TEST(the_view_is_steered_at_the_cell_and_keeps_its_settings)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST), thief = mesh_hero(net, EAST), far = mesh_hero(net, EAST);
    player *peer = mesh_connect(net, id, eyes(false), nullptr);
    mesh_play(net, 1);
    move_to(mesh_find(net, EAST, far), 70, 0);
    mesh_ghosts(mesh_find(net, EAST, thief), WEST, 0);
    mesh_play(net, 1);
    ent_witness *view = ent_entity_witness(mesh_find(net, WEST, id));
    ck_assert_status(ent_witness_set_radius(peer->witness, 80, 0), ENT_ERR_READ_ONLY);
    ck_assert_status(ent_witness_hide(peer->witness, mesh_find(net, BASE, thief)),
                     ENT_ERR_READ_ONLY);
    ck_assert_status(ent_witness_set_owned(view, nullptr), ENT_ERR_READ_ONLY);
    ck_assert_ok(ent_witness_set_radius(view, 80, 0));
    ck_assert_ok(ent_witness_hide(view, mesh_find(net, WEST, thief)));
    mesh_play(net, 4);
    migrate(net, id, EAST);
    ck_assert(player_copy(peer, far) && peer->enters == 2);

    /* Destroying it is how a cell's code disconnects a client. */
    ent_witness_destroy(ent_entity_witness(mesh_find(net, EAST, id)));
    net->expects_failures = true;
    mesh_play(net, 2);
    ck_assert_status(ent_witness_status(peer->witness), ENT_ERR_PEER);
    mesh_stop(net);
}
END_TEST

START_TEST(owning_another_entity_moves_the_view_and_hides_the_first_ones_secrets)
{
    mesh *net = mesh_start();
    ent_id first = mesh_hero(net, WEST), second = mesh_hero(net, EAST);
    player *peer = mesh_connect(net, first, eyes(_i), nullptr);
    mesh_play(net, 1);
    set_number(mesh_find(net, WEST, first), "gold", 5);
    mesh_ghosts(mesh_find(net, WEST, first), EAST, 0);
    mesh_play(net, 5);
    ck_assert_double_eq(number_of(player_copy(peer, first), "gold"), 5);
    ck_assert_ok(ent_witness_set_owned(peer->witness, mesh_find(net, BASE, second)));
    mesh_play(net, 5);
    ck_assert_uint_eq(ent_replica_owned(peer->replica)->id, second);
    ck_assert_double_eq(number_of(player_copy(peer, first), "gold"), 1000);
    ck_assert_ptr_null(ent_entity_witness(mesh_find(net, WEST, first)));

    /* The bases in its own process have no place, so it does not see them. */
    ck_assert_ok(ent_witness_set_owned(peer->witness, nullptr));
    mesh_play(net, 3);
    ck_assert_ok(ent_witness_set_viewpoint(peer->witness, &(ent_viewpoint){}));
    mesh_play(net, 3);
    ck_assert_uint_eq(ent_world_entity_count(ent_replica_world(peer->replica)), 0);
    ck_assert_ptr_null(ent_entity_witness(mesh_find(net, EAST, second)));
    mesh_stop(net);
}
END_TEST

START_TEST(a_client_outlives_its_cells_process)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    player *peer = mesh_connect(net, id, eyes(_i), nullptr);
    mesh_play(net, 5);
    mesh_kill(net, WEST);
    mesh_boot(net, WEST);
    mesh_play(net, 3);
    ck_assert_ok(ent_entity_create_cell(mesh_find(net, BASE, id), EAST));
    mesh_play(net, 1);
    set_number(mesh_find(net, EAST, id), "hp", 3);
    mesh_play(net, 4);
    ck_assert_double_eq(number_of(ent_replica_owned(peer->replica), "hp"), 3);
    ck_assert(peer->enters == 1 && peer->leaves == 0);
    mesh_stop(net);
}
END_TEST

/* A call to `id`, as runtime/core/protocol/README.md has it, with a four-byte argument. */
static ent_status forge(player *peer, ent_id id, uint8_t method, uint32_t n)
{
    uint8_t bytes[24] = {32}, *at = bytes + 1;
    for (; id >= 0x80; id >>= 7)
        *at++ = (uint8_t)(id | 0x80);
    const uint8_t rest[] = {
        (uint8_t)id,        0, method, 4, (uint8_t)n, (uint8_t)(n >> 8), (uint8_t)(n >> 16),
        (uint8_t)(n >> 24), 0};
    memcpy(at, rest, sizeof rest);
    return ent_witness_receive(peer->witness, bytes, (size_t)(at - bytes) + sizeof rest);
}

START_TEST(what_a_client_may_not_call_never_leaves_the_base)
{
    enum {
        ORDER = 1,
        TELL = 3
    };
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST), other = mesh_hero(net, WEST);
    ent_witness_def def = eyes(true);
    def.calls_per_tick = 2;
    player *peer = mesh_connect(net, id, def, nullptr);
    mesh_play(net, 5);
    mesh_take_story(net);
    ck_assert_status(forge(peer, other, ORDER, 1), ENT_ERR_STALE);
    ck_assert_status(forge(peer, id, TELL, 2), ENT_ERR_MALFORMED);
    ck_assert_status(forge(peer, id, 99, 3), ENT_ERR_MALFORMED);
    ck_assert_status(forge(peer, id, ORDER, 1000000), ENT_ERR_MALFORMED);
    for (uint32_t n = 4; n < 7; n++)
        ck_assert_ok(forge(peer, id, ORDER, n));
    mesh_play(net, 2);
    mesh_expect(net, "w:order(4) w:order(5)");

    /* Nor can it fill the link to the cell with answers, or break it with bad ones. */
    ck_assert_status(ent_witness_receive(peer->witness, (uint8_t[1000]){20}, 1000),
                     ENT_ERR_MALFORMED);
    ent_status status = ENT_OK;
    for (int i = 0; i < 100000 && !status; i++)
        status = ent_witness_receive(peer->witness, (uint8_t[]){20, 200, 200, 200}, 4);
    ck_assert_status(status, ENT_ERR_LIMIT);
    ck_assert_uint_lt(ent_cluster_get_stats(net->nodes[BASE].cluster).queued_bytes, 65536);
    net->expects_failures = true;
    mesh_play(net, 3);
    mesh_expect(net, "w:order(6)");
    ck_assert_ptr_null(ent_entity_witness(mesh_find(net, WEST, id)));
    mesh_stop(net);
}
END_TEST

START_TEST(a_client_that_reads_nothing_costs_bounded_memory_and_then_catches_up)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    player *peer = mesh_connect(net, id, eyes(false), nullptr);
    mesh_play(net, 5);
    ent_entity *cell = mesh_find(net, WEST, id);
    uint32_t items[2000];
    size_t before = net->rig->book.bytes;
    peer->is_deaf = true;
    for (uint32_t round = 0; round < 300; round++) {
        for (uint32_t i = 0; i < 2000; i++)
            items[i] = round + i;
        ent_set_items(ent_edit_named(cell, "bag"), items, 2000);
        mesh_play(net, 1);
    }
    ck_assert_uint_lt(net->rig->book.bytes - before, 1500000);
    peer->is_deaf = false;
    mesh_play(net, 6);
    ck_assert(same_values(cell, ent_replica_owned(peer->replica), ENT_PROPERTY_OWNER));
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("view");
    TCase *tests = tcase_create("view");
    tcase_add_loop_test(tests, the_owner_sees_one_entity_made_of_both_bodies, 0, 2);
    tcase_add_loop_test(tests, a_migration_changes_only_what_differs_between_the_two_views, 0, 4);
    tcase_add_test(tests, only_a_server_may_send_a_cell_an_infinity);
    tcase_add_loop_test(tests, the_base_asks_for_a_greeting_that_it_has_missed, 0, 2);
    tcase_add_test(tests, a_client_that_is_given_two_packets_a_tick_is_not_timed_out);
    tcase_add_test(tests, the_view_is_steered_at_the_cell_and_keeps_its_settings);
    tcase_add_loop_test(
        tests, owning_another_entity_moves_the_view_and_hides_the_first_ones_secrets, 0, 2);
    tcase_add_loop_test(tests, a_client_outlives_its_cells_process, 0, 2);
    tcase_add_test(tests, what_a_client_may_not_call_never_leaves_the_base);
    tcase_add_test(tests, a_client_that_reads_nothing_costs_bounded_memory_and_then_catches_up);
    suite_add_tcase(suite, tests);
    return suite;
}
