/* Heroes log in, roam a cluster on a bad network, and log out, for a long time: memory stays flat.
 * Every hero has a new id, so a table that forgets none would grow. */
#include "gauge.h"
#include "mesh.h"

#include <stdio.h>

enum {
    SEATS = 4,
    VISIT_TICKS = 64,
    PERIOD_TICKS = 256
};

static uint16_t roll_cell(mesh *net)
{
    return (uint16_t)(WEST + mesh_roll(net, PROCESS_END - WEST));
}

static void log_in(player *peer, const ent_schema *schema)
{
    mesh *net = peer->mesh;
    peer->id = mesh_hero(net, roll_cell(net));
    peer->witness = ent_witness_create(
        net->nodes[BASE].world, &(ent_witness_def){.radius = 50, .unreliable = mesh_roll(net, 2)});
    peer->replica = ent_replica_create(
        &(ent_replica_def){.schema = schema, .allocator = ledger_allocator(&net->rig->book)});
    REQUIRE(!ent_witness_set_owned(peer->witness, mesh_find(net, BASE, peer->id)));
}

/* The hero may be anywhere, or on its way. Its client goes first or last. */
static void log_out(player *peer)
{
    ent_entity *base = mesh_find(peer->mesh, BASE, peer->id);
    REQUIRE(!ent_witness_status(peer->witness));
    if (mesh_roll(peer->mesh, 2))
        REQUIRE(!ent_entity_destroy(base));
    player_hang_up(peer);
    ent_entity_destroy(base);
}

static void roam(const player *peer)
{
    mesh *net = peer->mesh;
    uint16_t writer = mesh_writer(net, peer->id);
    ent_entity *own = ent_replica_owned(peer->replica);
    uint32_t roll = mesh_roll(net, 16);
    if (own)
        REQUIRE(!call_one(own, roll & 1 ? "order" : "steer", roll));
    if (!writer)
        return;
    ent_entity *hero = mesh_find(net, writer, peer->id);
    move_to(hero, (float)mesh_roll(net, 60), 0);
    REQUIRE(!call_all(hero, "shout", roll) && !call_one(hero, "audit", roll));
    if (roll < 3)
        REQUIRE(!ent_list_push(ent_edit_named(hero, "bag"), &roll) &&
                !ent_timer_start(hero, (ent_timer){1, 2, 9, 0}));
    else if (roll < 6)
        REQUIRE(!mesh_ghosts(hero, roll_cell(net), roll_cell(net)));
    else if (roll < 10)
        ent_entity_migrate(hero, roll_cell(net));
    else if (roll == 10)
        ent_entity_teleport_across(hero, roll_cell(net), mesh_roll(net, 2) * (uint32_t)net->tick,
                                   nullptr);
}

/* The dice repeat, since a buffer that grows for a new record in luck is no leak. */
static void replay_dice(mesh *net, size_t player_index)
{
    net->random = (net->tick % PERIOD_TICKS * (SEATS + 1) + player_index) * 0x9e3779b97f4a7c15u;
    net->random ^= net->random >> 29;
}

START_TEST(heroes_come_migrate_and_go)
{
    gauge meter = {.ticks = gauge_ticks(10240)};
    mesh *net = mesh_start();
    const ent_schema *schema = rig_schema(net->rig, mesh_schema, true);
    net->is_quiet = true;
    net->most_delay_ticks = 1;
    net->loss_percent = net->repeat_percent = 5;
    for (int i = 0; i < SEATS; i++)
        mesh_connect(net, mesh_hero(net, WEST), (ent_witness_def){}, nullptr);
    for (uint64_t tick = 0; tick < meter.ticks; tick++) {
        for (size_t i = 0; i < SEATS; i++) {
            replay_dice(net, i);
            player *peer = net->players.items[i];
            roam(peer);
            if ((tick + i * 13) % VISIT_TICKS == 0) {
                log_out(peer);
                log_in(peer, schema);
            }
        }
        replay_dice(net, SEATS);
        mesh_play(net, 1);
        gauge_read(&meter, tick, &net->rig->book);
    }
    uint64_t arrivals = 0;
    for (uint16_t process = WEST; process < PROCESS_END; process++)
        arrivals += ent_cluster_get_stats(net->nodes[process].cluster).arrivals;
    printf("# %u migrations\n", (unsigned)arrivals);
    ck_assert_uint_gt(arrivals, meter.ticks / 10);
    mesh_stop(net);
    gauge_expect_flat(&meter, 4096);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("soak");
    tcase_set_timeout(tests, 600);
    tcase_add_test(tests, heroes_come_migrate_and_go);
    Suite *suite = suite_create("cluster soak");
    suite_add_tcase(suite, tests);
    return suite;
}
