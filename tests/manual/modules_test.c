/* Runs the manual's samples for the modules, as core_test.c does those for the runtime. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <entdef/cluster.h>
#include <entdef/json.h>
#include <entdef/lua.h>
#include <entdef/random.h>
#include <entdef/scene.h>
#include <entdef/sim.h>
#include <entdef/store.h>
#include <entdef/systems.h>

#include <lauxlib.h>
#include <lualib.h>
#include <unistd.h>

#include "dungeon.h"
#include "manual.h"

#include "calls-3.inc"
#include "cluster-1.inc"
#include "cluster-2.inc"
#include "cluster-3.inc"
#include "scripts-1.inc"

START_TEST(a_call_that_comes_back)
{
    ent_world *world = create_world(1);
    join(world, 1);
    ck_assert_ok(hear_returns(world));
    ent_world_set_sender(world, ent_entity_create(world, &skirmish_player_entity_type),
                         ENT_SIDE_BASE);
    ck_assert_ok(skirmish_player_send_base_reward(world, (ent_id)2 << 48 | 1, 3));
    for (int tick = 0; tick < 110; tick++)
        ck_assert_ok(ent_world_tick(world));
    ck_assert_str_eq(take_printed(), "reward never ran\n");
    ent_world_destroy(world);
}
END_TEST

START_TEST(json)
{
    ent_world *world = start_world();
    skirmish_player *hero = skirmish_player_create(world);
    ent_entity *other = ent_entity_create(world, &skirmish_player_entity_type);
    skirmish_player_set_name(hero, "Ada");
#include "json-1.inc"
    ck_assert_str_eq(skirmish_player_get_name(skirmish_player_from(other)), "Ada");
    ent_world_destroy(world);
}
END_TEST

START_TEST(scenes)
{
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &dungeon_schema});
    const char *text = "[{\"entity\": \"/guards/bram\", \"type\": \"guard\"},"
                       " {\"entity\": \"/hall\", \"type\": \"light\","
                       "  \"serialized\": {\"angle\": 30, \"spot\": 0}}]";
    size_t size = strlen(text);
#include "scenes-1.inc"
    ck_assert_str_eq(take_printed(), "");
    ck_assert_str_eq(dungeon_guard_get_name(bram), "Guard");
    ent_node *node = ent_scene_find(scene, "/hall");
#include "scenes-2.inc"
    ck_assert_ptr_null(ent_node_part(node, &dungeon_waypoint_component).entity);
#include "scenes-3.inc"
    ck_assert_int_eq(now->arm, DUNGEON_LIGHT_OFF);
    ent_scene_destroy(scene);
    ent_world_destroy(world);
}
END_TEST

static ent_status regenerate(void *context, const ent_part *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        skirmish_health_set_hp((skirmish_health){parts[i]}, 41);
    return context ? ENT_ERR_ARGUMENT : ENT_OK;
}

START_TEST(systems)
{
    ent_world *world = start_world();
    ent_workers workers = {};
    skirmish_wolf_create(world);
#include "systems-2.inc"
    ck_assert_uint_eq(ent_world_tick_count(world), 1);
#include "systems-1.inc"
    ck_assert_str_eq(take_printed(), "41\n");
    ent_query_destroy(hurt);
    ent_schedule_destroy(schedule);
    ent_world_destroy(world);
}
END_TEST

#undef fail /* Check's */
static ent_id fail(const char *message)
{
    ck_abort_msg("%s", message);
}

static ent_id play_as_ann(ent_world *world)
{
    ent_id (*log_line)(const char *) = fail;
#include "storage-1.inc"
    ent_id id = player->id;
    ent_world_destroy(world);
    return id;
}

#include "storage-2.inc"

static ent_id log_ann_in(ent_world *world)
{
    ent_store *store =
        ent_store_open(&(ent_store_def){.world = world, .location = "players.db"}, nullptr);
    ent_witness *client = ent_witness_create(world, &(ent_witness_def){});
    ck_assert(store && !ask_for_player(store, "ann", client) && !ent_store_load_requested(store));
    ent_id id = ent_witness_owned(client)->id;
    ck_assert(!ent_store_close(store));
    ent_world_destroy(world);
    return id;
}

START_TEST(storage)
{
    char folder[] = "manual-XXXXXX";
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    ent_id first = play_as_ann(start_world());
    ck_assert_uint_eq(play_as_ann(start_world()), first);
    ck_assert_uint_eq(log_ann_in(start_world()), first);
    ck_assert_int_eq(remove("players.db"), 0);
    remove("players.db-lock");
    ck_assert(chdir("..") == 0 && rmdir(folder) == 0);
}
END_TEST

START_TEST(simulator)
{
#include "simulator-1.inc"
    ck_assert_int_eq(report.verdict, ENT_SIM_PASSED);
    ent_world *world = start_world();
    ent_entity *hero = ent_entity_create(world, &skirmish_player_entity_type);
    uint64_t seed = 1;
#include "simulator-2.inc"
    ck_assert_uint_eq(ent_world_entity_count(world), 101);
    ent_world_destroy(world);
}
END_TEST

START_TEST(scripts)
{
    ent_world *world = start_world();
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    ck_assert_ok(open_to_lua(lua, world));
    ck_assert_int_eq(luaL_dostring(lua, "require('skirmish').create('Wolf')"), LUA_OK);
    ck_assert_uint_eq(ent_world_entity_count(world), 1);
    lua_close(lua);
    ent_world_destroy(world);
}
END_TEST

static ent_world *worlds[4];
static ent_cluster *clusters[4];

static void hand_over(uint16_t process, const void *bytes, size_t size)
{
    ck_assert_ok(ent_cluster_receive(clusters[process], bytes, size));
}

static void play()
{
    for (int hop = 0; hop < 20; hop++) {
        for (int process = 1; process < 4; process++) {
            ent_world_tick(worlds[process]);
            flush(clusters[process], hand_over);
        }
    }
}

START_TEST(cluster)
{
    for (uint16_t process = 1; process < 4; process++) {
        worlds[process] = create_world(process);
        clusters[process] = join(worlds[process], 1);
    }
    ent_entity *player = ent_entity_create(worlds[1], &skirmish_player_entity_type);
    log_in(player, ent_witness_create(worlds[1], nullptr));
    play();
    cross_border(ent_world_find(worlds[2], player->id), 0);
    play();
    ck_assert(ent_entity_is_ghost(ent_world_find(worlds[3], player->id)));
    cross_border(ent_world_find(worlds[2], player->id), 6);
    play();
    ck_assert_uint_eq(ent_entity_process(player, ENT_SIDE_CELL), 3);
    for (int process = 1; process < 4; process++)
        ent_world_destroy(worlds[process]);
}
END_TEST

void add_module_tests(TCase *tests)
{
    tcase_add_test(tests, a_call_that_comes_back);
    tcase_add_test(tests, json);
    tcase_add_test(tests, scenes);
    tcase_add_test(tests, systems);
    tcase_add_test(tests, storage);
    tcase_add_test(tests, simulator);
    tcase_add_test(tests, scripts);
    tcase_add_test(tests, cluster);
}
