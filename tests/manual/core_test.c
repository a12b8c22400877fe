/* Runs the manual's samples that need only the runtime. Each test gives one the names that it
 * takes for granted, and checks what the page says of it. */
#include "hello.h"
#include "manual.h"
#include "task_threads.h"

#include "calls-1.inc"
#include "calls-2.inc"
#include "calls-4.inc"
#include "captures-1.inc"
#include "lifecycle-1.inc"

#include <assert.h>

static ent_replica *client;
static int entered;

static void send_to_client(ent_lane lane, const void *bytes, size_t size)
{
    ck_assert_int_le(lane, ENT_LANE_UNRELIABLE);
    ck_assert_ok(ent_replica_receive(client, bytes, size));
}

START_TEST(the_readme)
{
    client = ent_replica_create(&(ent_replica_def){.schema = &hello_client_schema});
    ent_packet first;
    ck_assert(ent_replica_next_packet(client, &first));
    const uint8_t *greeting = first.bytes;
    size_t greeting_size = first.size;
#include "README-1.inc"
    ck_assert_int_eq(hello_client_hero_get_hp(hello_client_hero_from(ent_replica_owned(client))),
                     75);
    ent_replica_destroy(client);
    ent_world_destroy(world);
}
END_TEST

START_TEST(generated_code)
{
#include "generated-code-1.inc"
    ck_assert_int_eq(hp, 75);
#include "generated-code-2.inc"
    ck_assert_uint_eq(*skirmish_player_find_kills(hero, "Wolf"), 1);
#include "generated-code-3.inc"
    ck_assert_int_eq(stacks->items[0].count, 5);
    ent_entity *entity = skirmish_player_entity(hero);
#include "generated-code-4.inc"
    ck_assert_int_eq(skirmish_player_get_main_hand_power(hero), 20);
    ck_assert_int_eq(skirmish_player_get_health_hp(hero), 100);

    skirmish_player_set_name(hero, "Ada");
    connection link = connect_owner(entity);
    exchange(world, link);
    entity = ent_replica_owned(link.replica);
#include "generated-code-5.inc"
    ck_assert_str_eq(take_printed(), "3\n1\nAda\n");
    ent_replica_destroy(link.replica);
    ent_world_destroy(world);
}
END_TEST

START_TEST(the_c_api)
{
    {
#include "runtime-1.inc"
        ck_assert_uint_eq(id, 1);
    }
    uint32_t threads = 0, *pool = &threads;
    void (*run)(void *, void (*)(void *, uint32_t), void *, uint32_t) = run_on_threads;
#include "runtime-4.inc"
    ent_world *world = ent_world_create(&def);
    ent_entity *entity = ent_entity_create(world, &skirmish_player_entity_type);
    {
#include "runtime-2.inc"
        ck_assert(value == 100 && status == ENT_OK && strstr(take_printed(), "Health.hp\n"));
    }
    ent_entity *source = ent_entity_create(world, &skirmish_pickup_entity_type);
    ent_entity *target = ent_entity_create(world, &skirmish_pickup_entity_type);
    skirmish_pickup_set_body_yaw(skirmish_pickup_from(source), 2);
#include "runtime-3.inc"
    ck_assert_ok(status);
    ck_assert_float_eq(skirmish_pickup_get_body_yaw(skirmish_pickup_from(target)), 2);
    ent_world_destroy(world);
}
END_TEST

static void spawn(void *context, ent_entity *entity)
{
    entered += !context && entity;
}

static uint8_t sent[1200];
static size_t sent_size;

static void send(ent_lane lane, const void *bytes, size_t size)
{
    if (lane == ENT_LANE_RELIABLE)
        memcpy(sent, bytes, sent_size = size);
}

START_TEST(witness_and_replica)
{
    ent_replica_callback *despawn = nullptr, *redraw = nullptr;
    const uint8_t *bytes = sent;
    size_t size = 0;
#include "sync-2.inc"
    ent_world *world = start_world();
    skirmish_player *hero = skirmish_player_create(world);
    void (*disconnect)(void) = abort;
    size = sent_size;
#include "sync-1.inc"
    ck_assert_ok(ent_replica_receive(replica, sent, sent_size));
    for (int i = 0; i < 3; i++)
        exchange(world, (connection){witness, replica});
    ck_assert_int_eq(entered, 1);
    ent_replica_destroy(replica);
    ent_world_destroy(world);
}
END_TEST

START_TEST(calls_and_captures)
{
    ent_world *world = start_world();
    ent_entity *hero = ent_entity_create(world, &skirmish_player_entity_type);
    connection link = connect_owner(hero);
    FILE *capture = tmpfile();
    ck_assert_ptr_nonnull(capture);
    ck_assert_ok(record(link.witness, capture));
    ck_assert_ok(start_server(world));
    ck_assert_ok(start_client(link.replica));
    exchange(world, link);
    ck_assert_ok(attack(link.replica, hero->id));
    ck_assert_ok(reward(hero, 3));
    exchange(world, link);
    ck_assert_str_eq(take_printed(), "unhandled: reward\n-12, 100 left\n");
    ck_assert_int_gt(ftell(capture), 50);
    ent_replica_destroy(link.replica);
    ent_world_destroy(world);
    fclose(capture);
}
END_TEST

START_TEST(hooks_and_timers)
{
    ent_world *world = start_world();
    uint32_t lifetime = 2;
    ck_assert_ok(start_pickups(world, &lifetime));
    skirmish_pickup_create(world);
    for (size_t left = 2; left--;) {
        ent_world_tick(world);
        ck_assert_uint_eq(ent_world_entity_count(world), left);
    }
    ent_world_destroy(world);
}
END_TEST

static ent_entity *chased;

static void chase(ent_entity *entity)
{
    chased = entity;
}

START_TEST(searching_by_place)
{
    ent_world *world = start_world();
    ent_entity *hero = skirmish_player_entity(skirmish_player_create(world));
    ent_entity *wolf = nullptr;
    for (int x = 45; x > 0; x -= 20) {
        wolf = ent_entity_create(world, &skirmish_wolf_entity_type);
        ck_assert_ok(skirmish_monster_set_body_position(skirmish_monster_from(wolf),
                                                        (ent_vec3){(float)x, 0, 0}));
    }
#include "visibility-1.inc"
    ck_assert_uint_eq(search.count, 2);
    ck_assert_ptr_eq(chased, wolf);
    ent_world_destroy(world);
}
END_TEST

START_TEST(reloading)
{
    ent_entity_type added = skirmish_monster_entity_type;
    const ent_entity_type *types[32] = {};
    ent_schema newer = skirmish_schema;
    added.name = "Boar";
    added.parent = &skirmish_monster_entity_type;
    newer.types = memcpy(types, newer.types, newer.type_count * sizeof(void *));
    types[newer.type_count++] = &added;
    uint8_t bytes[8192];
    size_t size;
    ck_assert_ok(ent_schema_write_prefabs(&newer, &(ent_allocator){}, bytes, sizeof bytes, &size));
    ent_bytes file = ent_bytes_of(bytes, size);
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &skirmish_schema});
#include "prefabs-1.inc"
    ck_assert(report.new_prefabs == 1 && skirmish_monster_from(entity));
    ent_world_destroy(world);
}
END_TEST

void add_core_tests(TCase *tests)
{
    tcase_add_test(tests, the_readme);
    tcase_add_test(tests, generated_code);
    tcase_add_test(tests, the_c_api);
    tcase_add_test(tests, witness_and_replica);
    tcase_add_test(tests, calls_and_captures);
    tcase_add_test(tests, hooks_and_timers);
    tcase_add_test(tests, searching_by_place);
    tcase_add_test(tests, reloading);
}
