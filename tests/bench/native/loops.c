/* The loops workload: what a game's own code pays to go over the entities of one type, over a query
 * after one spawn, and over a list or a map from a script. Each runs beside a plain array of the
 * same things, or the language's own container, and must give the same sum. */
#include <entdef/python.h>

#include <entdef/lua.h>
#include <entdef/systems.h>

#include "access.h"
#include "bench.h"
#include "fighters.h"
#include "game.h"
#include "random.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

constexpr int SWEEPS = 20;       /* in a round */
constexpr int ITEM_COUNT = 1000; /* as in the scripts */

/* ---- Entities ---- */

typedef struct crowd {
    ent_world *world;
    ent_query *query;
    ent_entity *wolves[BENCH_ENTITY_COUNT];
    size_t wolf_count;
    uint64_t wolf_sum; /* of their ids */
} crowd;

static void fill_crowd(crowd *self)
{
    self->world = present(ent_world_create(&(ent_world_def){.schema = &game_schema}));
    rng random = {BENCH_SEED};
    for (size_t i = 0; i < BENCH_ENTITY_COUNT; i++) {
        const ent_entity_type *type = game_schema.types[rng_below(&random, game_schema.type_count)];
        ent_entity *entity = present(ent_entity_create(self->world, type));
        if (!game_wolf_from(entity))
            continue;
        self->wolves[self->wolf_count++] = entity;
        self->wolf_sum += entity->id;
    }
    self->query = present(ent_query_create(
        &(ent_query_def){.world = self->world, .component = &game_health_component}));
}

static uint64_t sum_by_type(const crowd *self)
{
    uint64_t sum = 0;
    for (game_wolf *wolf = nullptr; (wolf = game_wolf_next(self->world, wolf)) != nullptr;)
        sum += game_wolf_id(wolf);
    return sum;
}

static uint64_t sum_by_array(const crowd *self)
{
    uint64_t sum = 0;
    keep(self);
    for (size_t i = 0; i < self->wolf_count; i++)
        sum += self->wolves[i]->id;
    return sum;
}

static double time_wolves(const crowd *self, uint64_t (*sum)(const crowd *self))
{
    elapsed time = {}, start = stopwatch_start();
    for (int sweep = 0; sweep < 10 * SWEEPS; sweep++) {
        if (sum(self) != self->wolf_sum)
            die("a loop over the wolves missed some");
    }
    stopwatch_stop(start, &time);
    return time.cpu / (10 * SWEEPS) / (double)self->wolf_count;
}

static double time_type(void *state)
{
    return time_wolves(state, sum_by_type);
}

static double time_array(void *state)
{
    return time_wolves(state, sum_by_array);
}

/* A look, and a loop that reads the entity of every part. One entity is spawned before it, or none.
 */
static double time_query(const crowd *self, bool spawns)
{
    elapsed time = {};
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        const ent_part *parts;
        size_t count, alive = 0;
        require_ok(ent_world_tick(self->world), "tick");
        require_ok(ent_query_look(self->query, &parts, &count), "look");
        ent_entity *spawned =
            spawns ? present(ent_entity_create(self->world, &game_boar_entity_type)) : nullptr;
        elapsed start = stopwatch_start();
        require_ok(ent_query_look(self->query, &parts, &count), "look");
        for (size_t i = 0; i < count; i++)
            alive += parts[i].entity->id != 0;
        stopwatch_stop(start, &time);
        if (alive != (size_t)BENCH_ENTITY_COUNT + spawns)
            die("a query gave %zu parts", alive);
        ent_entity_destroy(spawned);
    }
    return time.cpu / SWEEPS;
}

static double time_query_after_spawn(void *state)
{
    return time_query(state, true);
}

static double time_still_query(void *state)
{
    return time_query(state, false);
}

/* ---- Scripts: each function adds up the numbers from 1 to ITEM_COUNT ---- */

static const char lua_source[] =
    "own = {numbers = {}, items = {}, counts = {}}\n"
    "for n = 1, 1000 do own.numbers[n], own.items[n], own.counts[7 * n] = n, {count = n}, n end\n"
    "entdef = require('fighters').create('Hoard', own)\n"
    "function list(it) local s = 0 for _, n in ipairs(it.numbers) do s = s + n end return s end\n"
    "function structs(it)\n"
    "  local s = 0 for _, item in ipairs(it.items) do s = s + item.count end return s\n"
    "end\n"
    "function map(it) local s = 0 for _, n in pairs(it.counts) do s = s + n end return s end\n";

static const char python_source[] =
    "import fighters, types\n"
    "each = range(1, 1001)\n"
    "own = types.SimpleNamespace(numbers=[*each], counts={7 * n: n for n in each},\n"
    "                            items=[types.SimpleNamespace(count=n) for n in each])\n"
    "entdef = fighters.create('Hoard', vars(own), items=[vars(item) for item in own.items])\n"
    "def list(it):\n  s = 0\n  for n in it.numbers: s += n\n  return s\n"
    "def structs(it):\n  s = 0\n  for item in it.items: s += item.count\n  return s\n"
    "def map(it):\n  s = 0\n  for _, n in it.counts.items(): s += n\n  return s\n";

typedef struct script_loop {
    lua_State *lua; /* NULL for Python */
    const char *function, *holder;
    char name[32];
} script_loop;

static long call_lua(const script_loop *self)
{
    lua_getglobal(self->lua, self->function);
    lua_getglobal(self->lua, self->holder);
    if (lua_pcall(self->lua, 1, 1, 0) != LUA_OK)
        die("%s", lua_tostring(self->lua, -1));
    long sum = (long)lua_tointeger(self->lua, -1);
    lua_pop(self->lua, 1);
    return sum;
}

static long call_python(const script_loop *self)
{
    PyObject *globals = PyModule_GetDict(PyImport_AddModule("__main__"));
    PyObject *result = PyObject_CallOneArg(PyDict_GetItemString(globals, self->function),
                                           PyDict_GetItemString(globals, self->holder));
    if (!result) {
        PyErr_Print();
        die("%s failed", self->name);
    }
    long sum = PyLong_AsLong(result);
    Py_DECREF(result);
    return sum;
}

static double time_script(void *state)
{
    const script_loop *self = state;
    elapsed time = {}, start = stopwatch_start();
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        long sum = self->lua ? call_lua(self) : call_python(self);
        if (sum != ITEM_COUNT * (ITEM_COUNT + 1) / 2)
            die("%s gave %ld", self->name, sum);
    }
    stopwatch_stop(start, &time);
    return time.cpu / SWEEPS / ITEM_COUNT;
}

static void on_error(void *context, const ent_script_error *error)
{
    (void)context;
    die("%s", error->message);
}

static lua_State *start_scripts(ent_world *world)
{
    ent_script_def def = {.world = world, .on_error = on_error};
    lua_State *lua = present(luaL_newstate());
    luaL_openlibs(lua);
    cpython_start();
    if (ent_lua_open(lua, &def) != ENT_OK || luaL_dostring(lua, lua_source) ||
        ent_python_open(&def) != ENT_OK || PyRun_SimpleString(python_source) != 0)
        die("the scripts did not start");
    return lua;
}

static void run_scripts(const bench *self)
{
    static const char *const functions[] = {"list", "structs", "map"};
    ent_world *world = present(ent_world_create(&(ent_world_def){.schema = &fighters_schema}));
    lua_State *lua = start_scripts(world);
    script_loop loops[4 * COUNT_OF(functions)];
    contender contenders[COUNT_OF(loops)];
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        bool is_lua = i & 1, is_own = i & 2;
        script_loop *loop = &loops[i];
        *loop =
            (script_loop){is_lua ? lua : nullptr, functions[i / 4], is_own ? "own" : "entdef", ""};
        snprintf(loop->name, sizeof loop->name, "%s_%s%s", is_lua ? "lua" : "python",
                 loop->function, is_own ? "_own" : "");
        contenders[i] = (contender){loop->name, time_script, loop};
    }
    bench_interleave(self, contenders, COUNT_OF(contenders));
    ent_world_destroy(world);
    lua_close(lua);
    Py_Finalize();
}

void run_loops(const bench *self)
{
    crowd *all = allocate(1, sizeof *all);
    fill_crowd(all);
    const contender contenders[] = {{"type", time_type, all},
                                    {"array", time_array, all},
                                    {"query_spawn", time_query_after_spawn, all},
                                    {"query_still", time_still_query, all}};
    bench_interleave(self, contenders, COUNT_OF(contenders));
    ent_query_destroy(all->query);
    ent_world_destroy(all->world);
    free(all);
    run_scripts(self);
}
