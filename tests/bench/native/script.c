/* The script workload: `entity.Health.hp = value` for every entity, in a script's own loop. Every
 * write changes the value, and is the entity's first of the tick. */
#include <entdef/python.h>

#include <entdef/lua.h>

#include "access.h"
#include "bench.h"
#include "fighters.h"

#include <lauxlib.h>
#include <lualib.h>

static const unsigned char script_writes_lua[] = {
#embed "script_writes.lua" suffix(, 0)
};
static const unsigned char script_writes_py[] = {
#embed "script_writes.py" suffix(, 0)
};

constexpr int SWEEPS = 10; /* in a round */

typedef struct scripts {
    ent_world *world;
    lua_State *lua;    /* with its contenders' table at the bottom of the stack */
    PyObject *globals; /* of Python's */
    int value;
} scripts;

typedef struct writer {
    scripts *all;
    const char *name;
    long (*call)(const scripts *all, const char *function, const char *name);
} writer;

static long call_python(const scripts *all, const char *function, const char *name)
{
    PyObject *result =
        PyObject_CallFunction(PyDict_GetItemString(all->globals, function), "si", name, all->value);
    if (!result) {
        PyErr_Print();
        die("%s failed", name);
    }
    long count = result == Py_None ? 0 : PyLong_AsLong(result);
    Py_DECREF(result);
    return count;
}

static long call_lua(const scripts *all, const char *function, const char *name)
{
    lua_getfield(all->lua, 1, function);
    lua_pushstring(all->lua, name);
    lua_pushinteger(all->lua, all->value);
    if (lua_pcall(all->lua, 2, 1, 0) != LUA_OK)
        die("%s", lua_tostring(all->lua, -1));
    long count = (long)lua_tointeger(all->lua, -1);
    lua_pop(all->lua, 1);
    return count;
}

static double time_writes(void *state)
{
    const writer *self = state;
    scripts *all = self->all;
    elapsed time = {};
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        all->value = sweep + 500;
        elapsed start = stopwatch_start();
        self->call(all, "write", self->name);
        stopwatch_stop(start, &time);
        size_t noted;
        ent_world_changes(all->world, &noted);
        noted += (size_t)self->call(all, "settle", self->name);
        if (noted != BENCH_ENTITY_COUNT || ent_world_tick(all->world) != ENT_OK)
            die("%s noted %zu entities as changed", self->name, noted);
    }
    return time.cpu / SWEEPS / BENCH_ENTITY_COUNT;
}

static void on_error(void *context, const ent_script_error *error)
{
    (void)context;
    die("%s", error->message);
}

static void start_python(scripts *self, const ent_script_def *def)
{
    cpython_start();
    self->globals = PyModule_GetDict(PyImport_AddModule("__main__"));
    if (ent_python_open(def) != ENT_OK || PyRun_SimpleString((const char *)script_writes_py) != 0)
        die("the Python contenders did not start");
}

static void start_lua(scripts *self, const ent_script_def *def)
{
    self->lua = present(luaL_newstate());
    luaL_openlibs(self->lua);
    if (ent_lua_open(self->lua, def) != ENT_OK ||
        luaL_dostring(self->lua, (const char *)script_writes_lua))
        die("the Lua contenders did not start");
}

void run_script(const bench *self)
{
    scripts all = {.world =
                       present(ent_world_create(&(ent_world_def){.schema = &fighters_schema}))};
    for (size_t i = 0; i < BENCH_ENTITY_COUNT; i++)
        present(fighters_fighter_create(all.world));
    ent_world_tick(all.world);
    ent_script_def def = {.world = all.world, .on_error = on_error};
    start_python(&all, &def);
    start_lua(&all, &def);
    writer writers[] = {{&all, "python", call_python},
                        {&all, "setattr", call_python},
                        {&all, "property", call_python},
                        {&all, "lua", call_lua},
                        {&all, "newindex", call_lua}};
    contender contenders[COUNT_OF(writers)];
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        contenders[i] = (contender){writers[i].name, time_writes, &writers[i]};
    bench_interleave(self, contenders, COUNT_OF(contenders));
    ent_world_destroy(all.world);
    lua_close(all.lua);
    Py_Finalize();
}
