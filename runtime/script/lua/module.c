/* A world's Lua module, and every way in from the host. Each of those works inside lua_pcall, so no
 * error jumps through the runtime. Callbacks run on the state's main thread. */
#include <entdef/lua.h>

#include "lua_binding.h"

/* Stack slots to start a protected call with. */
enum {
    ENTRY_ROOM = 6
};

/* The stack needs room for one more. */
static lua_State *main_thread(lua_State *lua)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    lua_State *thread = lua_tothread(lua, -1);
    lua_pop(lua, 1);
    return thread;
}

/* ---- The module's functions: the upvalues are the binding and an ent_script_function ---- */

static int apply(lua_State *lua)
{
    ent_lua_run self;
    ent_run *run = ent_lua_begin(&self, lua, lua_upvalueindex(1));
    ent_datum arguments[ENT_SCRIPT_MAX_ARGUMENTS];
    int count = lua_gettop(lua);
    for (int i = 0; i < count && i < ENT_SCRIPT_MAX_ARGUMENTS; i++)
        ent_lua_take(lua, i + 1, &arguments[i]);
    const ent_script_function *function = lua_touserdata(lua, lua_upvalueindex(2));
    return ent_script_apply(run, function, arguments, (size_t)count) ? 1 : ent_lua_raise(&self);
}

/* The upvalues are what `all` gave, and how many are done. */
static int next_alive(lua_State *lua)
{
    lua_Integer done = lua_tointeger(lua, lua_upvalueindex(2));
    while (lua_rawgeti(lua, lua_upvalueindex(1), ++done) != LUA_TNIL &&
           !ent_proxy_find(lua_touserdata(lua, -1)))
        lua_pop(lua, 1);
    lua_pushinteger(lua, done);
    lua_replace(lua, lua_upvalueindex(2));
    return 1;
}

static int each(lua_State *lua)
{
    apply(lua);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_alive, 2);
    return 1;
}

static void add_function(lua_State *lua, int binding, const char *name, lua_CFunction body,
                         const ent_script_function *function)
{
    lua_pushvalue(lua, binding);
    lua_pushlightuserdata(lua, (void *)function);
    lua_pushcclosure(lua, body, 2);
    lua_setfield(lua, -2, name);
}

static void push_module(lua_State *lua, int binding)
{
    lua_newtable(lua);
    for (const ent_script_function *function = ent_script_functions(); function->name; function++) {
        add_function(lua, binding, function->name, apply, function);
        if (strcmp(function->name, "all") == 0)
            add_function(lua, binding, "each", each, function);
    }
    lua_pushlightuserdata(lua, nullptr);
    lua_setfield(lua, -2, "none");
}

/* ---- Opening and closing ---- */

static int collect(lua_State *lua)
{
    ent_script *script = lua_touserdata(lua, 1);
    ent_script_close(script);
    ent_script_fini(script);
    return 0;
}

static ent_script *push_binding(lua_State *lua)
{
    ent_allocator allocator;
    allocator.resize = lua_getallocf(lua, &allocator.context);
    ent_script *script = lua_newuserdatauv(lua, sizeof *script, ENT_LUA_USER_VALUES);
    ent_script_init(script, ent_lua_language(), main_thread(lua), allocator);
    int binding = lua_gettop(lua);
    lua_newtable(lua);
    lua_pushcfunction(lua, collect);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, binding);

    ent_lua_push_metatable(lua, binding);
    lua_setiuservalue(lua, binding, ENT_LUA_METATABLE);
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushliteral(lua, "v");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
    lua_setiuservalue(lua, binding, ENT_LUA_ENTITIES);
    lua_newtable(lua);
    lua_setiuservalue(lua, binding, ENT_LUA_FUNCTIONS);
    push_module(lua, binding);
    lua_setiuservalue(lua, binding, ENT_LUA_MODULE);
    return script;
}

typedef struct opening {
    const ent_script_def *def;
    const char *name;
    ent_script *script; /* once it is open */
} opening;

static int open_protected(lua_State *lua)
{
    enum {
        LOADED = 2,
        BINDING
    };
    opening *self = lua_touserdata(lua, 1);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(lua, LOADED, self->name) != LUA_TNIL)
        return 0;
    lua_pop(lua, 1);
    ent_script *script = push_binding(lua);
    lua_pushstring(lua, self->name);
    lua_setiuservalue(lua, BINDING, ENT_LUA_NAME);
    lua_pushvalue(lua, BINDING);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, script);
    ent_script_open(self->script = script, self->def);
    lua_getiuservalue(lua, BINDING, ENT_LUA_MODULE);
    lua_setfield(lua, LOADED, self->name);
    return 0;
}

ent_status ent_lua_open(lua_State *lua, const ent_script_def *def)
{
    opening self = {def, nullptr, nullptr};
    if (!lua || !lua_checkstack(lua, ENTRY_ROOM))
        return lua ? ENT_ERR_MEMORY : ENT_ERR_ARGUMENT;
    ent_status status = ent_script_vet(def, ent_lua_language(), main_thread(lua), &self.name);
    if (status)
        return status;
    lua_pushcfunction(lua, open_protected);
    lua_pushlightuserdata(lua, &self);
    if (lua_pcall(lua, 1, 0, 0) == LUA_OK)
        return self.script ? ENT_OK : ENT_ERR_DUPLICATE;
    lua_pop(lua, 1);
    ent_script_close(self.script);
    return ENT_ERR_MEMORY;
}

static int release_protected(lua_State *lua)
{
    enum {
        BINDING = 2,
        LOADED,
        NAME
    };
    lua_rawgetp(lua, LUA_REGISTRYINDEX, lua_touserdata(lua, 1));
    lua_pushnil(lua);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, lua_touserdata(lua, 1));
    lua_pushnil(lua);
    lua_setiuservalue(lua, BINDING, ENT_LUA_FUNCTIONS);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_getiuservalue(lua, BINDING, ENT_LUA_NAME);
    lua_pushvalue(lua, NAME);
    lua_rawget(lua, LOADED);
    lua_getiuservalue(lua, BINDING, ENT_LUA_MODULE);
    if (lua_rawequal(lua, -1, -2)) {
        lua_settop(lua, NAME);
        lua_pushnil(lua);
        lua_rawset(lua, LOADED);
    }
    return 0;
}

/* If even this fails, the closed binding stays until the state closes. */
void ent_lua_release(ent_script *script)
{
    lua_State *lua = script->interpreter;
    if (!lua_checkstack(lua, ENTRY_ROOM))
        return;
    lua_pushcfunction(lua, release_protected);
    lua_pushlightuserdata(lua, script);
    if (lua_pcall(lua, 1, 0, 0) != LUA_OK)
        lua_pop(lua, 1);
}

void ent_lua_close(lua_State *lua, ent_world *world)
{
    if (lua && lua_checkstack(lua, 1))
        ent_script_close(ent_script_of(world, ent_lua_language(), main_thread(lua)));
}

/* ---- Entities ---- */

ent_status ent_lua_push_entity(lua_State *lua, const ent_entity *entity)
{
    if (!lua_checkstack(lua, ENTRY_ROOM))
        return ENT_ERR_MEMORY;
    if (!entity) {
        lua_pushnil(lua);
        return ENT_OK;
    }
    ent_script *script = ent_script_of(entity->world, ent_lua_language(), main_thread(lua));
    if (!script)
        return ENT_ERR_NOT_FOUND;
    ent_lua_run self;
    ent_datum datum = {.form = ENT_FORM_REF, .ref = {entity->id, entity->type}};
    lua_rawgetp(lua, LUA_REGISTRYINDEX, script);
    bool is_pushed = script->language->protect(ent_lua_begin(&self, lua, lua_gettop(lua)), &datum);
    lua_remove(lua, -2);
    if (!is_pushed)
        lua_pop(lua, 1);
    return is_pushed ? ENT_OK : ENT_ERR_MEMORY;
}

ent_entity *ent_lua_to_entity(lua_State *lua, int index)
{
    const ent_proxy *proxy = lua_checkstack(lua, 2) ? ent_lua_to_proxy(lua, index) : nullptr;
    return proxy && proxy->role == ENT_PROXY_ENTITY ? ent_proxy_find(proxy) : nullptr;
}

/* ---- Callbacks ---- */

static int add_traceback(lua_State *lua)
{
    luaL_traceback(lua, lua, luaL_tolstring(lua, 1, nullptr), 1);
    return 1;
}

/* Takes a binding and an invocation. */
static int invoke_protected(lua_State *lua)
{
    ent_lua_run self;
    ent_run *run = ent_lua_begin(&self, lua, 1);
    const ent_invocation *invocation = lua_touserdata(lua, 2);
    luaL_checkstack(lua, (int)invocation->argument_count + LUA_MINSTACK, nullptr);
    lua_getiuservalue(lua, 1, ENT_LUA_FUNCTIONS);
    lua_rawgeti(lua, -1, invocation->function);
    for (uint32_t i = 0; i < invocation->argument_count; i++) {
        if (!ent_script_argument(run, invocation, i))
            return ent_lua_raise(&self);
    }
    lua_call(lua, (int)invocation->argument_count, 1);
    return 1;
}

bool ent_lua_invoke(ent_script *script, const ent_invocation *invocation)
{
    lua_State *lua = script->interpreter;
    int top = lua_gettop(lua);
    if (!lua_checkstack(lua, ENTRY_ROOM)) {
        ent_script_report(invocation, "there is no room on Lua's stack");
        return false;
    }
    lua_rawgetp(lua, LUA_REGISTRYINDEX, script); /* keeps it, should the script close it */
    lua_pushcfunction(lua, add_traceback);
    lua_pushcfunction(lua, invoke_protected);
    lua_pushvalue(lua, top + 1);
    lua_pushlightuserdata(lua, (void *)invocation);
    ent_handling outer = script->handling;
    script->handling = (ent_handling){invocation->call, invocation->witness};
    bool has_failed = lua_pcall(lua, 2, 1, top + 2) != LUA_OK;
    script->handling = outer;
    bool declines = !has_failed && lua_isboolean(lua, -1) && !lua_toboolean(lua, -1);
    if (has_failed)
        ent_script_report(invocation, lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1)
                                                                       : "an error with no text");
    lua_settop(lua, top);
    return declines;
}
