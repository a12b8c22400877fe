/* Runs each case of cases.lua in a new state, and tests the host's side of the Lua binding. */
#include <entdef/lua.h>

#include "host.h"
#include "mesh.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

static lua_State *lua;

static void *resize(void *context, void *memory, size_t old_size, size_t new_size)
{
    (void)context;
    if (new_size && (!memory || new_size > old_size) && !host_grants())
        return nullptr;
    host.blocks += (new_size != 0) - (memory != nullptr);
    if (new_size)
        return realloc(memory, new_size);
    free(memory);
    return nullptr;
}

void language_close()
{
    ent_lua_close(lua, host.rig->world);
}

ent_status language_open(const ent_script_def *def)
{
    return ent_lua_open(lua, def);
}

static int command(lua_State *caller)
{
    lua_pushstring(caller, host_command(luaL_checkstring(caller, 1), ent_lua_to_entity(caller, 2),
                                        (long)luaL_optinteger(caller, 3, 0)));
    return 1;
}

static void run(const char *code)
{
    if (luaL_dostring(lua, code))
        ck_abort_msg("%s", lua_tostring(lua, -1));
}

static ent_script_def start()
{
    host_start();
    lua = lua_newstate(resize, nullptr);
    luaL_openlibs(lua);
    lua_register(lua, "host", command);
    return host_def();
}

/* Odd cases end the world first, and even ones the state. */
static void stop(int order)
{
    ck_assert_int_eq(lua_gettop(lua), 0);
    if (order % 2)
        host_stop();
    lua_close(lua);
    if (host.rig)
        ent_entity_destroy(rig_create(host.rig, "Wolf"));
    host_stop();
    ck_assert_int_eq(host.blocks, 0);
}

START_TEST(lua_case)
{
    ent_script_def def = start();
    ck_assert_ok(ent_lua_open(lua, &def));
    lua_pushstring(lua, host_case(_i));
    lua_setglobal(lua, "case");
    run("assert(xpcall(dofile('cases.lua')[case], debug.traceback))");
    stop(_i);
}
END_TEST

START_TEST(a_bad_opening_is_refused)
{
    ent_script_def def = start(), other = def;
    other.on_error = nullptr;
    ck_assert_status(ent_lua_open(lua, &other), ENT_ERR_ARGUMENT);
    ck_assert_status(ent_lua_open(lua, nullptr), ENT_ERR_ARGUMENT);
    other = def;
    other.module = "string";
    ck_assert_status(ent_lua_open(lua, &other), ENT_ERR_DUPLICATE);
    other.module = nullptr;
    ck_assert_ok(ent_lua_open(lua, &other));
    run("assert(require('test').create and string.rep)");
    ck_assert_status(ent_lua_open(lua, &def), ENT_ERR_DUPLICATE);
    stop(0);
}
END_TEST

START_TEST(entities_pass_between_the_host_and_two_worlds)
{
    ent_script_def def = start(), second = def;
    second.world = ent_world_create(&(ent_world_def){.schema = host.rig->schema});
    second.module = "second";
    ent_entity *wolf = rig_create(host.rig, "Wolf");
    ck_assert_status(ent_lua_push_entity(lua, wolf), ENT_ERR_NOT_FOUND);
    ck_assert_ok(ent_lua_open(lua, &def));
    ck_assert_ok(ent_lua_open(lua, &second));
    ck_assert_ok(ent_lua_push_entity(lua, wolf));
    ck_assert_ptr_eq(ent_lua_to_entity(lua, -1), wolf);
    lua_setglobal(lua, "wolf");
    ck_assert_ok(ent_lua_push_entity(lua, nullptr));
    ck_assert(lua_isnil(lua, -1));
    lua_getglobal(lua, "io");
    lua_getfield(lua, -1, "stdout");
    for (int i = 1; i <= 4; i++)
        ck_assert_ptr_null(ent_lua_to_entity(lua, i));
    lua_settop(lua, 0);
    run("local second = require 'second'\n"
        "twin, sample = second.create('Wolf'), second.create('Sample')\n"
        "assert(second.id(twin) == 1 and twin ~= wolf)\n"
        "twin.at = {1, 2, 3}; wolf.at = twin.at; wolf.Health.hp = 7\n"
        "assert(select(2, pcall(second.destroy, wolf)):find('another world'))\n"
        "assert(select(2, pcall(function() sample.who = wolf end)):find('another world'))");
    ck_assert_double_eq(number_of(wolf, "Health.hp"), 7);
    ent_world_destroy(second.world);
    run("assert(select(2, pcall(function() wolf.at = twin.at end)):find('closed'))\n"
        "assert(wolf.at.z == 3 and not package.loaded.second)");
    stop(1);
}
END_TEST

START_TEST(a_script_reads_a_ghost_and_calls_its_real_entity)
{
    ent_script_def def = start();
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 5);
    ent_entity *real = mesh_find(net, WEST, id);
    set_number(real, "hp", 60);
    ck_assert_ok(mesh_ghosts(real, EAST, 0));
    mesh_play(net, 5);
    mesh_take_story(net);
    def.world = net->nodes[EAST].world;
    ck_assert_ok(ent_lua_open(lua, &def));
    run("game = require 'menagerie'; ghost = game.all('Hero')[1]\n"
        "assert(ghost.hp == 60 and not game.is_writable(ghost, 'hp'))\n"
        "assert(select(2, pcall(function() ghost.hp = 1 end)):find(': hp: read%-only'))\n"
        "assert(select(2, pcall(game.append, ghost.bag, 1)):find(': bag%[1%]: read%-only'))\n"
        "game.cell(ghost).poke(7)");
    mesh_play(net, 5);
    mesh_expect(net, "w:poke(7)");
    ck_assert_ok(mesh_ghosts(real, 0, 0));
    mesh_play(net, 5);
    run("assert(not game.is_alive(ghost))");
    mesh_stop(net);
    stop(0);
}
END_TEST

START_TEST(a_script_reloads_prefabs)
{
    ent_script_def def = start();
    rig *game = rig_start("@entity Wolf { hp: u8 = 4 }");
    ent_bytes good =
        rig_prefabs(game, "@entity Wolf { hp: u8 = 5 }\n@entity Winter(Wolf) { hp = 9 }");
    ent_bytes bad = rig_prefabs(game, "@entity Wolf { hp: u16 }");
    def.world = game->world;
    ck_assert_ok(ent_lua_open(lua, &def));
    lua_pushlstring(lua, (const char *)good.data, good.size);
    lua_setglobal(lua, "good");
    lua_pushlstring(lua, (const char *)bad.data, bad.size);
    lua_setglobal(lua, "bad");
    run("local game = require 'menagerie'; local wolf = game.create('Wolf')\n"
        "assert(select(2, pcall(game.reload, bad)):find('Wolf.hp has another type'))\n"
        "assert(not pcall(game.create, 'Winter') and not pcall(game.reload, good, {'Bat'}))\n"
        "assert(game.reload(good, {'Wolf'}) == 1 and wolf.hp == 5)\n"
        "local winter = game.create('Winter')\n"
        "assert(winter.hp == 9 and game.type_name(winter) == 'Winter' and game.is_a(winter, "
        "'Wolf'))\n"
        "assert(#game.all('Winter') == 1 and #game.all('Wolf') == 2)");
    rig_stop(game);
    stop(0);
}
END_TEST

START_TEST(a_script_places_cells_and_hears_of_them)
{
    ent_script_def def = start();
    mesh *net = mesh_start();
    def.world = net->nodes[BASE].world;
    ck_assert_ok(ent_lua_open(lua, &def));
    run("game = require 'menagerie'; heard = {}\n"
        "for _, what in ipairs{'arrive', 'depart', 'stay', 'ghost_create', 'cell_gone'} do\n"
        "  game.on('Hero', what, function(_, why) heard[#heard + 1] = what .. (why or '') end)\n"
        "end\n"
        "game.on_returned('Hero', 'cell', 'pay', function(sender, why, called, n)\n"
        "  assert(sender == hero and game.id(called) == 1 << 49)\n"
        "  heard[#heard + 1] = why .. n end)\n"
        "hero, other = game.create('Hero'), game.create('Hero')\n"
        "assert(game.process() == 1 and not game.connect(2) and not game.cancel_migration(hero))\n"
        "assert(select(2, pcall(game.migrate, hero, 0)):find('no process has the number zero'))\n"
        "game.set_sender(hero, 'base'); game.cell(game.ref(1 << 49, 'Hero')).pay(7)\n"
        "game.set_ghosts(hero, {3}); game.migrate(hero, 2); game.migrate(other, 9)");
    mesh_play(net, 5);
    ck_assert(ent_entity_is_ghost(ent_world_next(net->nodes[EAST].world, nullptr, nullptr)));
    run("assert(game.is_ghost(hero) and game.process(hero, 'cell') == 2 and game.connect(2))\n"
        "assert(game.has_body(hero, 'base') and not game.has_body(hero, 'cell'))\n"
        "game.destroy_cell(hero)");
    mesh_play(net, TIMEOUT_TICKS);
    run("game.teleport_across(hero, 3, 7, {1, 2, 3}); game.create_cell(other, 2)");
    mesh_play(net, 5);
    ck_assert_uint_eq(ent_entity_space(ent_world_next(net->nodes[EAST].world, nullptr, nullptr)),
                      7);
    ck_assert_uint_eq(ent_world_entity_count(net->nodes[WEST].world), 1);
    run("story = table.concat(heard, ' ')\n"
        "assert(story == 'depart ghost_create not_found7 cell_gone staytimeout depart', story)");
    mesh_stop(net);
    stop(0);
}
END_TEST

START_TEST(opening_survives_each_failed_allocation)
{
    ent_script_def def = start();
    ent_entity *wolf = rig_create(host.rig, "Wolf");
    long nth = 1;
    for (;; nth++) {
        host_command("fail", nullptr, -nth);
        ent_status status = ent_lua_open(lua, &def);
        status = status ? status : ent_lua_push_entity(lua, wolf);
        bool has_failed = *host_command("fail", nullptr, 0);
        ck_assert(!status || (status == ENT_ERR_MEMORY && has_failed));
        ck_assert_int_eq(lua_gettop(lua), !status);
        lua_settop(lua, 0);
        language_close();
        if (!has_failed)
            break;
    }
    ck_assert_int_gt(nth, 40);
    stop(0);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = host_suite("cases.lua", "function cases.", lua_case);
    TCase *cases = tcase_create("host");
    tcase_add_test(cases, a_bad_opening_is_refused);
    tcase_add_test(cases, entities_pass_between_the_host_and_two_worlds);
    tcase_add_test(cases, a_script_reads_a_ghost_and_calls_its_real_entity);
    tcase_add_test(cases, a_script_places_cells_and_hears_of_them);
    tcase_add_test(cases, a_script_reloads_prefabs);
    tcase_add_test(cases, opening_survives_each_failed_allocation);
    suite_add_tcase(suite, cases);
    return suite;
}
