/* The NATS adapter, on a real server: three processes' worlds, each with its own connection.
 * with_nats.py runs it. A wait that never ends fails by Check's timeout. */
#include <entdef/nats.h>

#include "mesh.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    HERO_COUNT = 6,
    /* A step takes a millisecond at least, so a link survives a long stall of the machine. */
    PATIENT_TICKS = 30000
};

/* The numbers of the calls that go one way, for one hero. */
typedef struct series {
    uint32_t made, heard;
} series;

static mesh *game;
static natsConnection *connections[PROCESS_END];
static ent_nats *adapters[PROCESS_END];
static ent_id heroes[HERO_COUNT];
static series orders[HERO_COUNT], audits[HERO_COUNT];
static int lost_links, lost_cells;

static void tell_server(const char *order)
{
    char answer;
    REQUIRE(write(STDIN_FILENO, order, strlen(order)) > 0 && read(STDIN_FILENO, &answer, 1) == 1);
}

static void ignore_connection(natsConnection *connection, void *context)
{
    (void)connection;
    (void)context;
}

static void ignore_error(natsConnection *connection, natsSubscription *subscription,
                         natsStatus status, void *context)
{
    (void)subscription;
    (void)status;
    ignore_connection(connection, context);
}

/* It returns at once if the server is down, and connects later. */
static natsConnection *connect_to_server(int max_pending)
{
    const char *url = getenv("ENTDEF_TEST_NATS");
    natsOptions *options = nullptr;
    natsConnection *connection = nullptr;
    REQUIRE(url && *url);
    REQUIRE(!natsOptions_Create(&options) && !natsOptions_SetURL(options, url) &&
            !natsOptions_SetSendAsap(options, true) && !natsOptions_SetTimeout(options, 60000) &&
            !natsOptions_SetMaxReconnect(options, -1) &&
            !natsOptions_SetReconnectWait(options, 10) &&
            !natsOptions_SetReconnectJitter(options, 10, 10) &&
            !natsOptions_SetMaxPendingMsgs(options, max_pending) &&
            !natsOptions_SetErrorHandler(options, ignore_error, nullptr) &&
            !natsOptions_SetRetryOnFailedConnect(options, true, ignore_connection, nullptr));
    natsStatus status = natsConnection_Connect(&connection, options);
    REQUIRE(status == NATS_OK || status == NATS_NOT_YET_CONNECTED);
    natsOptions_Destroy(options);
    return connection;
}

/* ---- The game ---- */

static bool hear(const void *table, const ent_call *call)
{
    (void)table;
    series *all = call->method->side == ENT_SIDE_BASE ? audits : orders;
    series *one = &all[call->entity->id - heroes[0]];
    REQUIRE(*(const uint32_t *)call->arguments == ++one->heard);
    return true;
}

static void count_lost_link(void *context, uint16_t process, ent_status why)
{
    REQUIRE(context && process && why);
    lost_links++;
}

static void count_lost_cell(void *context, ent_entity *entity, ent_status why)
{
    REQUIRE(context && entity && why == ENT_ERR_TIMEOUT);
    lost_cells++;
}

static ent_nats_def def_for(uint16_t process, const char *prefix)
{
    return (ent_nats_def){game->nodes[process].cluster, connections[process], prefix};
}

static void boot(int max_pending)
{
    game = mesh_create(1);
    game->is_quiet = true;
    game->def = (ent_cluster_def){.timeout_ticks = PATIENT_TICKS,
                                  .on_cell_gone = count_lost_cell,
                                  .on_link_lost = count_lost_link};
    for (uint16_t process = BASE; process <= (uint16_t)EAST; process++) {
        mesh_boot(game, process);
        ck_assert_ok(
            ent_world_add_handler(game->nodes[process].world, &(ent_handler){.run = hear}));
        connections[process] = connect_to_server(max_pending);
        ent_nats_def def = def_for(process, "test.game");
        ck_assert_ok(ent_nats_create(&def, &adapters[process]));
    }
}

static void tick_all()
{
    for (uint16_t process = BASE; process <= (uint16_t)EAST; process++)
        REQUIRE(!ent_world_tick(game->nodes[process].world) && !ent_nats_send(adapters[process]));
}

static void receive_all(uint32_t wait_ms)
{
    for (uint16_t process = BASE; process <= (uint16_t)EAST; process++)
        REQUIRE(!ent_nats_receive(adapters[process], wait_ms));
}

static void step()
{
    tick_all();
    nats_Sleep(1);
    receive_all(0);
}

static ent_cluster_stats total()
{
    ent_cluster_stats sum = {};
    for (uint16_t process = BASE; process <= (uint16_t)EAST; process++) {
        ent_cluster_stats stats = ent_cluster_get_stats(game->nodes[process].cluster);
        sum.bytes += stats.bytes;
        sum.resent_bytes += stats.resent_bytes;
        sum.queued_bytes += stats.queued_bytes;
        sum.arrivals += stats.arrivals;
        sum.dropped_calls += stats.dropped_calls;
    }
    return sum;
}

static ent_entity *cell_of(int hero)
{
    uint16_t writer = mesh_writer(game, heroes[hero]);
    return writer ? mesh_find(game, writer, heroes[hero]) : nullptr;
}

static bool is_at_rest()
{
    for (int i = 0; i < HERO_COUNT; i++) {
        if (!cell_of(i) || orders[i].heard != orders[i].made || audits[i].heard != audits[i].made)
            return false;
    }
    return !total().queued_bytes;
}

static void come_to_rest()
{
    do
        step();
    while (!is_at_rest());
}

static void create_cells()
{
    for (int i = 0; i < HERO_COUNT; i++)
        ck_assert_ok(ent_entity_create_cell(mesh_find(game, BASE, heroes[i]), i % 2 ? WEST : EAST));
}

static void add_heroes()
{
    ent_world *world = game->nodes[BASE].world;
    for (int i = 0; i < HERO_COUNT; i++)
        heroes[i] = ent_entity_create(world, ent_world_schema(world)->types[0])->id;
    create_cells();
}

static void start(const char *order)
{
    tell_server(order);
    boot(65536);
    add_heroes();
    come_to_rest();
}

static void stop()
{
    for (uint16_t process = BASE; process <= (uint16_t)EAST; process++) {
        ent_nats_destroy(adapters[process]);
        natsConnection_Destroy(connections[process]);
    }
    mesh_stop(game);
    ck_assert_int_eq(nats_CloseAndWait(0), NATS_OK);
}

static void cross(ent_entity *cell)
{
    REQUIRE(!ent_entity_migrate(cell, ent_entity_process(cell, ENT_SIDE_CELL) ^ WEST ^ EAST));
}

/* Every base calls its cell; every cell that can calls its base, and sets out for the other side.
 */
static void stir()
{
    for (int i = 0; i < HERO_COUNT; i++) {
        REQUIRE(!call_one(mesh_find(game, BASE, heroes[i]), "order", ++orders[i].made));
        ent_entity *cell = cell_of(i);
        if (cell) {
            REQUIRE(!call_one(cell, "audit", ++audits[i].made));
            cross(cell);
        }
    }
}

static void play(uint64_t migrations)
{
    for (uint64_t goal = total().arrivals + migrations; total().arrivals < goal; step())
        stir();
}

static void expect_nothing_lost()
{
    come_to_rest();
    ck_assert_int_eq(lost_links + lost_cells, 0);
    ck_assert_uint_eq(total().dropped_calls, 0);
}

/* Gives each cell a text that only it has, and which travels with it. */
static const char *load_cells(size_t size)
{
    char *text = (char *)rig_text(game->rig, ' ', size);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)('a' + mesh_roll(game, 26));
    for (int i = 0; i < HERO_COUNT; i++)
        set_text(cell_of(i), "plan", text);
    return text;
}

static void expect_load(const char *text)
{
    expect_nothing_lost();
    for (int i = 0; i < HERO_COUNT; i++)
        REQUIRE(strcmp(text_of(cell_of(i), "plan"), text) == 0);
}

/* ---- Tests ---- */

START_TEST(a_migration_needs_no_tick_after_its_offer)
{
    start("start");
    play(HERO_COUNT); /* so that every link is open */
    come_to_rest();
    uint16_t source = mesh_writer(game, heroes[0]);
    cross(cell_of(0));
    tick_all();
    while (!cell_of(0))
        receive_all(1);
    ck_assert_uint_ne(mesh_writer(game, heroes[0]), source);
    ck_assert_uint_eq(total().dropped_calls, 0);
}
END_TEST

START_TEST(receiving_waits_for_a_packet_and_no_longer)
{
    start("start");
    uint64_t before = total().bytes;
    ck_assert_ok(call_one(mesh_find(game, BASE, heroes[1]), "order", ++orders[1].made));
    tick_all();
    ck_assert_uint_gt(total().bytes, before);
    ck_assert_ok(ent_nats_receive(adapters[WEST], UINT32_MAX));

    ent_nats *lonely;
    ent_nats_def def = def_for(WEST, "nobody.speaks");
    ck_assert_ok(ent_nats_create(&def, &lonely));
    int64_t start_ms = nats_Now();
    ck_assert_ok(ent_nats_receive(lonely, 50));
    ck_assert_int_ge(nats_Now() - start_ms, 45);
    ent_nats_destroy(lonely);
    expect_nothing_lost();
}
END_TEST

START_TEST(a_cell_may_be_far_larger_than_max_payload)
{
    start(_i ? "start max_payload: 128" : "start max_payload: 4096");
    const char *text = load_cells(20000);
    uint64_t resent = total().resent_bytes;
    play(2 * (uint64_t)HERO_COUNT);
    expect_load(text);
    ck_assert_uint_eq(total().resent_bytes, resent);
}
END_TEST

START_TEST(a_server_may_come_back_with_a_smaller_max_payload)
{
    start("start");
    const char *text = load_cells(20000);
    play(HERO_COUNT);
    tell_server("start max_payload: 1000");
    play(3 * (uint64_t)HERO_COUNT);
    expect_load(text);
}
END_TEST

START_TEST(a_restart_loses_repeats_and_reorders_nothing)
{
    start("start");
    for (int round = 0; round < 3; round++) {
        play(20);
        uint64_t resent = total().resent_bytes;
        stir();
        tick_all();
        receive_all((uint32_t)round); /* to catch the migrations at different steps */
        tell_server(_i ? "kill" : "stop");
        for (int i = 0; i < 20; i++, step())
            stir();
        ck_assert_uint_gt(total().queued_bytes, 0);
        tell_server("start");
        play(20);
        ck_assert_uint_gt(total().resent_bytes, resent);
    }
    expect_nothing_lost();
}
END_TEST

START_TEST(an_outage_past_the_timeout_gives_the_bases_their_cells_back)
{
    start("start");
    set_number(cell_of(0), "gold", 7);
    come_to_rest();
    tell_server("kill");
    set_number(cell_of(0), "gold", 8);
    while (lost_cells < HERO_COUNT) {
        tick_all();
        receive_all(0);
    }
    ck_assert_int_eq(lost_links, 4);
    ck_assert_uint_eq(ent_world_entity_count(game->nodes[WEST].world), 0);
    ck_assert_uint_eq(ent_world_entity_count(game->nodes[EAST].world), 0);

    lost_links = lost_cells = 0;
    tell_server("start");
    create_cells();
    come_to_rest();
    play(20);
    expect_nothing_lost();
    ck_assert_double_eq(number_of(cell_of(0), "gold"), 7);
}
END_TEST

/* Each link has a whole window to send, which is more than the sockets hold. */
START_TEST(a_stalled_server_holds_up_no_tick)
{
    start("start");
    tell_server("stall");
    const char *text = rig_text(game->rig, 'x', 2 << 20);
    for (int i = 0; i < HERO_COUNT; i++) {
        ent_entity *base = mesh_find(game, BASE, heroes[i]);
        ent_text letter = ent_text_of(text);
        ck_assert_ok(ent_map_put(ent_edit_named(base, "mail"), &(uint16_t){1}, &letter));
    }
    for (int i = 0; i < 200; i++)
        step();
    ck_assert_uint_gt(total().queued_bytes, 12 << 20);
    tell_server("resume");
    expect_nothing_lost();
    for (int i = 0; i < HERO_COUNT; i++)
        REQUIRE(same_values(mesh_find(game, BASE, heroes[i]), cell_of(i), ENT_PROPERTY_OWNER));
}
END_TEST

START_TEST(what_a_slow_consumer_drops_is_sent_again)
{
    tell_server("start max_payload: 512");
    boot(8);
    add_heroes();
    come_to_rest();
    const char *text = load_cells(5000);
    while (!total().resent_bytes || total().arrivals < HERO_COUNT)
        play(1);
    expect_load(text);
}
END_TEST

START_TEST(the_server_may_start_last)
{
    tell_server("stop");
    boot(65536);
    add_heroes();
    for (int i = 0; i < 10; i++)
        step();
    tell_server("start");
    play(HERO_COUNT);
    expect_nothing_lost();
}
END_TEST

START_TEST(a_stray_message_is_reported_and_harms_nothing)
{
    start("start");
    static const char *const strays[] = {"hello", ""};
    static const ent_status reasons[] = {ENT_ERR_VERSION, ENT_ERR_TRUNCATED};
    ck_assert_int_eq(natsConnection_PublishString(connections[BASE], "test.game.2", strays[_i]), 0);
    ent_status status;
    while (!(status = ent_nats_receive(adapters[WEST], 10)))
        ;
    ck_assert_status(status, reasons[_i]);
    play(HERO_COUNT);
    expect_nothing_lost();
}
END_TEST

START_TEST(a_max_payload_that_holds_no_packet_is_reported_until_it_grows)
{
    tell_server("start max_payload: 127");
    boot(65536);
    add_heroes();
    ck_assert_status(ent_nats_send(adapters[BASE]), ENT_ERR_LIMIT);
    tell_server("start");
    for (uint16_t process = BASE; process <= (uint16_t)EAST; process++) {
        ent_cluster_connect(game->nodes[process].cluster, process == BASE ? WEST : BASE);
        while (ent_nats_receive(adapters[process], 1))
            REQUIRE(!ent_world_tick(game->nodes[process].world));
    }
    expect_nothing_lost();
}
END_TEST

START_TEST(a_closed_connection_is_an_error)
{
    start("start");
    natsConnection_Close(connections[WEST]);
    ck_assert_status(ent_nats_send(adapters[WEST]), ENT_ERR_IO);
    ck_assert_status(ent_nats_receive(adapters[WEST], UINT32_MAX), ENT_ERR_IO);
    ent_nats *none;
    ent_nats_def def = def_for(WEST, "test");
    ck_assert_status(ent_nats_create(&def, &none), ENT_ERR_IO);
    ck_assert_ptr_null(none);
}
END_TEST

static void receive_in_hook(void *context, ent_entity *entity)
{
    REQUIRE(entity);
    *(ent_status *)context = ent_nats_receive(adapters[BASE], UINT32_MAX);
}

START_TEST(misuse_is_refused)
{
    start("start");
    static const char *const bad[] = {nullptr, "",    ".",   "a.",     ".a",    "a..b",
                                      "a b",   "a.*", "a.>", "a\r\nb", "a\x7f", "caf\xc3\xa9"};
    ent_nats *nats;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        ent_nats_def def = def_for(BASE, bad[i]);
        ck_assert_status(ent_nats_create(&def, &nats), ENT_ERR_ARGUMENT);
    }
    ck_assert_status(ent_nats_create(&(ent_nats_def){.prefix = "a"}, &nats), ENT_ERR_ARGUMENT);
    ent_nats_def def = def_for(BASE, rig_text(game->rig, 'p', ENT_NATS_MAX_PREFIX_BYTES + 1));
    ck_assert_status(ent_nats_create(&def, &nats), ENT_ERR_TOO_LONG);
    def.prefix++;
    ck_assert_ok(ent_nats_create(&def, &nats));
    ent_nats_destroy(nats);
    ent_nats_destroy(nullptr);

    ent_status status = ENT_OK;
    ent_world *world = game->nodes[BASE].world;
    ent_world_add_hooks(world, &(ent_hooks){.on_create = receive_in_hook, .context = &status});
    ent_entity_create(world, ent_world_schema(world)->types[0]);
    ck_assert_status(status, ENT_ERR_STATE);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("nats");
    TCase *tests = tcase_create("nats");
    tcase_add_checked_fixture(tests, nullptr, stop);
    tcase_add_test(tests, a_migration_needs_no_tick_after_its_offer);
    tcase_add_test(tests, receiving_waits_for_a_packet_and_no_longer);
    tcase_add_loop_test(tests, a_cell_may_be_far_larger_than_max_payload, 0, 2);
    tcase_add_test(tests, a_server_may_come_back_with_a_smaller_max_payload);
    tcase_add_loop_test(tests, a_restart_loses_repeats_and_reorders_nothing, 0, 2);
    tcase_add_test(tests, an_outage_past_the_timeout_gives_the_bases_their_cells_back);
    tcase_add_test(tests, a_stalled_server_holds_up_no_tick);
    tcase_add_test(tests, what_a_slow_consumer_drops_is_sent_again);
    tcase_add_test(tests, the_server_may_start_last);
    tcase_add_loop_test(tests, a_stray_message_is_reported_and_harms_nothing, 0, 2);
    tcase_add_test(tests, a_max_payload_that_holds_no_packet_is_reported_until_it_grows);
    tcase_add_test(tests, a_closed_connection_is_an_error);
    tcase_add_test(tests, misuse_is_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
