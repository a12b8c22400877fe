/* Proxies as userdata, and their metamethods. A value's user values keep its parent and its key,
 * and an entity's keep its parts. Scripts cannot get the metatable, so a first argument is a proxy.
 */
#include "lua_binding.h"

#define BINDING lua_upvalueindex(1)

/* Its address is a key in every proxy's metatable. */
static const char proxy_mark;

const ent_proxy *ent_lua_to_proxy(lua_State *lua, int index)
{
    const void *memory = lua_touserdata(lua, index);
    if (lua_type(lua, index) != LUA_TUSERDATA || !lua_getmetatable(lua, index))
        return nullptr;
    bool is_proxy = lua_rawgetp(lua, -1, &proxy_mark) != LUA_TNIL;
    lua_pop(lua, 2);
    return is_proxy ? memory : nullptr;
}

static void push_new(const ent_lua_run *self, const ent_proxy *proxy, int user_values)
{
    *(ent_proxy *)lua_newuserdatauv(self->lua, sizeof *proxy, user_values) = *proxy;
    lua_getiuservalue(self->lua, self->binding, ENT_LUA_METATABLE);
    lua_setmetatable(self->lua, -2);
}

/* The entity's userdata is kept unless its id has come back as an unrelated type. */
static bool renew(ent_proxy *kept, const ent_proxy *proxy)
{
    if (!kept->entity_type || ent_entity_type_is(proxy->entity_type, kept->entity_type))
        kept->entity_type = proxy->entity_type;
    return !proxy->entity_type || ent_entity_type_is(kept->entity_type, proxy->entity_type);
}

void ent_lua_push_proxy(const ent_lua_run *self, const ent_proxy *proxy)
{
    lua_State *lua = self->lua;
    if (proxy->role != ENT_PROXY_ENTITY) {
        push_new(self, proxy, 0);
        return;
    }
    lua_getiuservalue(lua, self->binding, ENT_LUA_ENTITIES);
    if (lua_rawgeti(lua, -1, (lua_Integer)proxy->id) == LUA_TNIL ||
        !renew(lua_touserdata(lua, -1), proxy)) {
        lua_pop(lua, 1);
        push_new(self, proxy,
                 proxy->entity_type ? (int)proxy->entity_type->layout->instance_count : 0);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, (lua_Integer)proxy->id);
    }
    lua_remove(lua, -2);
}

static int user_value_of(const ent_proxy *entity, const ent_instance *part)
{
    return (int)(part - entity->entity_type->layout->instances) + 1;
}

/* `key` is where the key is in the stack once the child has been pushed. */
static void push_child(const ent_lua_run *self, const ent_proxy *child, int holder, int key)
{
    lua_State *lua = self->lua;
    if (child->role == ENT_PROXY_PART) {
        int nth = user_value_of(child, child->instance);
        if (lua_getiuservalue(lua, holder, nth) == LUA_TUSERDATA)
            return;
        lua_pop(lua, 1);
        push_new(self, child, 0);
        lua_pushvalue(lua, -1);
        lua_setiuservalue(lua, holder, nth);
        return;
    }
    push_new(self, child, (child->parent != nullptr) + (child->key != nullptr));
    if (child->parent) {
        lua_pushvalue(lua, holder);
        lua_setiuservalue(lua, -2, 1);
    }
    if (child->key) {
        lua_pushvalue(lua, key);
        lua_setiuservalue(lua, -2, 2);
    }
}

/* Pushes what is under a key. As in a table, an item or an entry that is not there is nil. */
static bool push_value(lua_State *lua, int holder, int key_index)
{
    ent_lua_run self;
    ent_run *run = ent_lua_begin(&self, lua, BINDING);
    ent_datum key, value;
    ent_lua_take(lua, key_index, &key);
    ent_proxy child;
    ent_finding found = ent_script_get(run, lua_touserdata(lua, holder), &key, &child, &value);
    if (found == ENT_FOUND_FAULT)
        ent_lua_raise(&self);
    else if (found == ENT_FOUND_NOTHING)
        lua_pushnil(lua);
    else if (value.form == ENT_FORM_PROXY)
        push_child(&self, &child, holder, key_index);
    else
        ent_script_give(run, &value);
    return found == ENT_FOUND_VALUE;
}

/* The same for a step from `proxy`, which is at `holder`. A text key must be on top of the stack.
 */
ENT_INLINE bool push_inside(ent_lua_run *self, const ent_proxy *proxy, int holder,
                            const ent_script_step *step)
{
    ent_datum value;
    ent_finding found = ent_proxy_read(&self->run, proxy, step, &value);
    if (found == ENT_FOUND_FAULT) {
        ent_lua_raise(self);
    } else if (found == ENT_FOUND_NOTHING) {
        lua_pushnil(self->lua);
    } else if (value.form == ENT_FORM_HELD) {
        ent_proxy child = ent_proxy_inside(proxy, step, value.held.type);
        if (child.key)
            child.key = lua_tostring(self->lua, -1);
        push_child(self, &child, holder, -2);
    } else {
        ent_lua_give(self, &value);
    }
    return found == ENT_FOUND_VALUE;
}

/* ---- Metamethods ---- */

/* Of the key that a metamethod was given. */
ENT_INLINE uint32_t quick_index(lua_State *lua, const ent_proxy *proxy)
{
    size_t size;
    if (lua_type(lua, 2) != LUA_TSTRING)
        return ENT_NO_NAME;
    const char *chars = lua_tolstring(lua, 2, &size);
    return ent_quick_index(proxy, chars, size);
}

ENT_INLINE bool quick_step(lua_State *lua, const ent_proxy *proxy, ent_script_step *step)
{
    size_t size;
    if (lua_isinteger(lua, 2))
        return ent_quick_integer_step(proxy, lua_tointeger(lua, 2), step);
    if (lua_type(lua, 2) != LUA_TSTRING)
        return false;
    const char *chars = lua_tolstring(lua, 2, &size);
    return ent_quick_name_step(proxy, chars, size, step);
}

static void get_from_value(ent_lua_run *self, const ent_proxy *proxy)
{
    ent_script_step step;
    if (quick_step(self->lua, proxy, &step))
        push_inside(self, proxy, 1, &step);
    else
        push_value(self->lua, 1, 2);
}

static void get_from_entity(ent_lua_run *self, const ent_proxy *proxy)
{
    lua_State *lua = self->lua;
    uint32_t index = quick_index(lua, proxy);
    const ent_instance *part = ent_quick_part(proxy, index);
    ent_datum value;
    if (part && lua_getiuservalue(lua, 1, user_value_of(proxy, part)) == LUA_TUSERDATA)
        return;
    if (!ent_quick_get(proxy, index, &value)) {
        push_value(lua, 1, 2);
    } else if (value.form == ENT_FORM_HELD) {
        ent_proxy property = ent_quick_proxy(proxy, index, value.held.type);
        push_new(self, &property, 0);
    } else {
        ent_lua_give(self, &value);
    }
}

static int get(lua_State *lua)
{
    const ent_proxy *proxy = lua_touserdata(lua, 1);
    ent_lua_run self;
    ent_lua_begin_with(&self, lua, BINDING, proxy->script);
    if (proxy->role == ENT_PROXY_VALUE)
        get_from_value(&self, proxy);
    else
        get_from_entity(&self, proxy);
    return 1;
}

static int set(lua_State *lua)
{
    const ent_proxy *proxy = lua_touserdata(lua, 1);
    if (lua_isinteger(lua, 3) &&
        ent_quick_set_integer(proxy, quick_index(lua, proxy), lua_tointeger(lua, 3)))
        return 0;
    ent_lua_run self;
    ent_run *run = ent_lua_begin(&self, lua, BINDING);
    ent_datum key, value;
    ent_lua_take(lua, 2, &key);
    ent_lua_take(lua, 3, &value);
    return ent_script_set(run, proxy, &key, &value) ? 0 : ent_lua_raise(&self);
}

static int length(lua_State *lua)
{
    const ent_proxy *proxy = lua_touserdata(lua, 1);
    ent_lua_run self;
    uint32_t count;
    if (!ent_script_length(ent_lua_begin_with(&self, lua, BINDING, proxy->script), proxy, &count))
        return ent_lua_raise(&self);
    lua_pushinteger(lua, count);
    return 1;
}

/* Upvalues after the binding: the proxy, its names when the loop began, and how many are done. */
static int next_name(lua_State *lua)
{
    lua_Integer done = lua_tointeger(lua, lua_upvalueindex(4)) + 1;
    lua_settop(lua, 0);
    if (lua_rawgeti(lua, lua_upvalueindex(3), done) == LUA_TNIL)
        return 1;
    lua_pushinteger(lua, done);
    lua_replace(lua, lua_upvalueindex(4));
    push_value(lua, lua_upvalueindex(2), 1);
    return 2;
}

/* Upvalues after the binding: the proxy, and an ent_loop. */
static int next_item(lua_State *lua)
{
    const ent_proxy *proxy = lua_touserdata(lua, lua_upvalueindex(2));
    ent_loop *loop = lua_touserdata(lua, lua_upvalueindex(3));
    ent_lua_run self;
    ent_run *run = ent_lua_begin_with(&self, lua, BINDING, proxy->script);
    for (; loop->done < loop->count; ent_loop_miss(loop)) {
        ent_script_step step;
        ent_datum key;
        if (!ent_loop_next(run, proxy, loop, &step, &key))
            return ent_lua_raise(&self);
        ent_lua_give(&self, &key);
        if (push_inside(&self, proxy, lua_upvalueindex(2), &step))
            return 2;
        lua_pop(lua, 2);
    }
    lua_pushnil(lua);
    return 1;
}

/* Making room for the loop can run a finalizer, which can add to a map. */
static bool push_loop(ent_lua_run *self, const ent_proxy *proxy)
{
    size_t needed = ent_loop_start(&self->run, proxy, nullptr, 0);
    while (needed) {
        size_t room = needed;
        needed = ent_loop_start(&self->run, proxy, lua_newuserdatauv(self->lua, room, 0), room);
        if (needed && needed <= room)
            return true;
        lua_pop(self->lua, 1);
    }
    return false;
}

static int pairs(lua_State *lua)
{
    const ent_proxy *proxy = lua_touserdata(lua, 1);
    ent_lua_run self;
    ent_run *run = ent_lua_begin(&self, lua, BINDING);
    lua_pushvalue(lua, BINDING);
    lua_pushvalue(lua, 1);
    if (proxy->script->def.world && ent_proxy_has_items(proxy)) {
        if (!push_loop(&self, proxy))
            return ent_lua_raise(&self);
        lua_pushcclosure(lua, next_item, 3);
        return 1;
    }
    if (!ent_script_keys(run, proxy))
        return ent_lua_raise(&self);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_name, 4);
    return 1;
}

/* A call with a colon passes the methods themselves first, which no argument can be. */
static int call(lua_State *lua)
{
    ent_lua_run self;
    const ent_proxy *first = ent_lua_to_proxy(lua, 2);
    int at = first && first->role == ENT_PROXY_CALLS ? 3 : 2;
    size_t count = (size_t)lua_gettop(lua) + 1 - (size_t)at;
    ent_datum few[8];
    ent_datum *arguments = count <= 8 ? few : lua_newuserdatauv(lua, count * sizeof *few, 0);
    for (size_t i = 0; i < count; i++)
        ent_lua_take(lua, at++, &arguments[i]);
    ent_run *run = ent_lua_begin(&self, lua, BINDING);
    return ent_script_call(run, lua_touserdata(lua, 1), arguments, count) ? 0
                                                                          : ent_lua_raise(&self);
}

static int equal(lua_State *lua)
{
    const ent_proxy *a = ent_lua_to_proxy(lua, 1), *b = ent_lua_to_proxy(lua, 2);
    lua_pushboolean(lua, a && b && ent_proxy_equal(a, b));
    return 1;
}

static int to_string(lua_State *lua)
{
    char chars[256];
    ent_script_describe(lua_touserdata(lua, 1), chars, sizeof chars);
    lua_pushstring(lua, chars);
    return 1;
}

void ent_lua_push_metatable(lua_State *lua, int binding)
{
    static const luaL_Reg metamethods[] = {
        {"__index", get}, {"__newindex", set}, {"__len", length},         {"__pairs", pairs},
        {"__call", call}, {"__eq", equal},     {"__tostring", to_string}, {nullptr, nullptr}};
    lua_newtable(lua);
    lua_pushvalue(lua, binding);
    luaL_setfuncs(lua, metamethods, 1);
    lua_pushliteral(lua, "entdef.proxy");
    lua_setfield(lua, -2, "__name");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_pushboolean(lua, true);
    lua_rawsetp(lua, -2, &proxy_mark);
}
