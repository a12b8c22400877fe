/* Lua's values as data, and data as Lua's values. */
#include "lua_binding.h"

#include <inttypes.h>
#include <stdio.h>

ENT_STATIC_ASSERT(sizeof(lua_Integer) == 8);

/* Stack slots for one step into a value, in either direction. */
enum {
    STEP_ROOM = 8
};

static lua_State *state_of(const ent_run *run)
{
    return ((const ent_lua_run *)run)->lua;
}

int ent_lua_raise(const ent_lua_run *self)
{
    if (self->run.fault == ENT_FAULT_RAISED)
        return lua_error(self->lua);
    return luaL_error(self->lua, "%s", self->run.message);
}

/* ---- From Lua ---- */

static void take_number(lua_State *lua, ent_datum *datum)
{
    if (!lua_isinteger(lua, datum->index)) {
        datum->form = ENT_FORM_FLOAT;
        datum->real = lua_tonumber(lua, datum->index);
        return;
    }
    lua_Integer integer = lua_tointeger(lua, datum->index);
    datum->form = ENT_FORM_INTEGER;
    datum->bits = (uint64_t)integer;
    datum->is_negative = integer < 0;
}

void ent_lua_take(lua_State *lua, int index, ent_datum *datum)
{
    int type = lua_type(lua, index);
    *datum = (ent_datum){.form = ENT_FORM_OTHER, .index = index};
    datum->type_name = lua_typename(lua, type);
    if (type == LUA_TSTRING) {
        datum->form = ENT_FORM_TEXT;
        datum->text.chars = lua_tolstring(lua, index, &datum->text.size);
    } else if (type == LUA_TNUMBER) {
        take_number(lua, datum);
    } else if (type == LUA_TBOOLEAN) {
        datum->form = ENT_FORM_BOOL;
        datum->bits = lua_toboolean(lua, index) != 0;
    } else if (type == LUA_TLIGHTUSERDATA && !lua_touserdata(lua, index)) {
        datum->form = ENT_FORM_NONE;
        datum->type_name = "none";
    } else if (type == LUA_TUSERDATA) {
        datum->proxy = ent_lua_to_proxy(lua, index);
        datum->form = datum->proxy ? ENT_FORM_PROXY : ENT_FORM_OTHER;
    } else if (type == LUA_TTABLE || type == LUA_TFUNCTION) {
        datum->form = type == LUA_TTABLE ? ENT_FORM_TABLE : ENT_FORM_FUNCTION;
    } else if (type == LUA_TNIL || type == LUA_TNONE) {
        datum->form = ENT_FORM_NIL;
    }
}

/* Visits the key and the value on top of the stack, and pops the value. */
static bool visit_top(ent_run *run, ent_visitor *visit, void *context)
{
    lua_State *lua = state_of(run);
    int top = lua_gettop(lua);
    ent_datum key, value;
    ent_lua_take(lua, top - 1, &key);
    ent_lua_take(lua, top, &value);
    bool goes_on = visit(run, context, &key, &value);
    lua_settop(lua, top - 1);
    return goes_on;
}

static bool each_item(ent_run *run, int table, ent_visitor *visit, void *context)
{
    lua_State *lua = state_of(run);
    lua_Integer count = 0;
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1))
        count++;
    for (lua_Integer i = 1; i <= count; i++, lua_pop(lua, 1)) {
        lua_pushinteger(lua, i);
        if (lua_rawgeti(lua, table, i) == LUA_TNIL)
            return ent_script_fail(run, nullptr, ENT_FAULT_TYPE, "%s", "");
        if (!visit_top(run, visit, context))
            return false;
    }
    return true;
}

static bool each(ent_run *run, const ent_datum *table, ent_datum_form shape, ent_visitor *visit,
                 void *context)
{
    lua_State *lua = state_of(run);
    int top = lua_gettop(lua);
    if (!lua_checkstack(lua, STEP_ROOM))
        return ent_script_refused(run, nullptr, ENT_ERR_MEMORY);
    bool is_whole = true;
    if (shape == ENT_FORM_SEQUENCE)
        is_whole = each_item(run, table->index, visit, context);
    else
        for (lua_pushnil(lua); is_whole && lua_next(lua, table->index);)
            is_whole = visit_top(run, visit, context);
    lua_settop(lua, top);
    return is_whole;
}

/* ---- To Lua ---- */

/* A u64 that Lua's integers would make negative is its digits. */
static void push_integer(lua_State *lua, const ent_datum *datum)
{
    char digits[24];
    if (datum->is_negative || datum->bits <= INT64_MAX) {
        lua_pushinteger(lua, (lua_Integer)datum->bits);
        return;
    }
    snprintf(digits, sizeof digits, "%" PRIu64, datum->bits);
    lua_pushstring(lua, digits);
}

static void *give(ent_run *run, const ent_datum *datum)
{
    lua_State *lua = state_of(run);
    switch (datum->form) {
    case ENT_FORM_NIL:
        lua_pushnil(lua);
        break;
    case ENT_FORM_NONE:
        lua_pushlightuserdata(lua, nullptr);
        break;
    case ENT_FORM_BOOL:
        lua_pushboolean(lua, datum->bits != 0);
        break;
    case ENT_FORM_INTEGER:
        push_integer(lua, datum);
        break;
    case ENT_FORM_FLOAT:
        lua_pushnumber(lua, datum->real);
        break;
    case ENT_FORM_TEXT:
    case ENT_FORM_BYTES:
        lua_pushlstring(lua, datum->text.chars, datum->text.size);
        break;
    case ENT_FORM_PROXY:
        ent_lua_push_proxy((const ent_lua_run *)run, datum->proxy);
        break;
    case ENT_FORM_SEQUENCE:
    case ENT_FORM_MAPPING:
        luaL_checkstack(lua, STEP_ROOM, nullptr);
        lua_newtable(lua);
        break;
    default:
        lua_pushvalue(lua, datum->index);
    }
    return lua;
}

static bool put(ent_run *run, void *container, void *key, void *item)
{
    (void)container, (void)item;
    lua_State *lua = state_of(run);
    if (key)
        lua_rawset(lua, -3);
    else
        lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    return true;
}

/* Only a fault drops anything, and raising it clears the stack. */
static void drop(ent_run *run, void *object)
{
    (void)run, (void)object;
}

static void *finish_vector(ent_run *run, void *lanes, uint32_t count)
{
    lua_State *lua = state_of(run);
    if (count > 4)
        return lanes;
    lua_createtable(lua, 0, (int)count);
    for (uint32_t i = 0; i < count; i++) {
        lua_pushlstring(lua, &"xyzw"[i], 1);
        lua_rawgeti(lua, -3, i + 1);
        lua_rawset(lua, -3);
    }
    lua_remove(lua, -2);
    return lanes;
}

/* Takes a binding and a datum. */
static int give_protected(lua_State *lua)
{
    ent_lua_run self;
    ent_run *run = ent_lua_begin(&self, lua, 1);
    return ent_script_give(run, lua_touserdata(lua, 2)) ? 1 : ent_lua_raise(&self);
}

static void *protect(ent_run *run, const ent_datum *datum)
{
    lua_State *lua = state_of(run);
    lua_pushcfunction(lua, give_protected);
    lua_pushvalue(lua, ((const ent_lua_run *)run)->binding);
    lua_pushlightuserdata(lua, (void *)datum);
    run->fault = ENT_FAULT_RAISED;
    return lua_pcall(lua, 2, 1, 0) == LUA_OK ? lua : nullptr;
}

static uint32_t keep(ent_run *run, const ent_datum *function, uint32_t number)
{
    lua_State *lua = state_of(run);
    lua_getiuservalue(lua, ((const ent_lua_run *)run)->binding, ENT_LUA_FUNCTIONS);
    number = number ? number : (uint32_t)lua_rawlen(lua, -1) + 1;
    lua_pushvalue(lua, function->index);
    lua_rawseti(lua, -2, number);
    lua_pop(lua, 1);
    return number;
}

const ent_language *ent_lua_language()
{
    static const ent_language language = {
        .first_index = 1,
        .is_loose = true,
        .each = each,
        .give = give,
        .put = put,
        .drop = drop,
        .finish_vector = finish_vector,
        .protect = protect,
        .keep = keep,
        .invoke = ent_lua_invoke,
        .release = ent_lua_release,
    };
    return &language;
}
