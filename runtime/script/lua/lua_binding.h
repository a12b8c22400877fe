/* The Lua binding's own parts. A binding is a userdata that holds an ent_script. The registry keeps
 * it while it is open; after that each proxy does, through the upvalues in its metatable.
 *
 * Reading a script's value uses raw access alone, so it runs no code and raises no error. */
#ifndef ENT_LUA_BINDING_H
#define ENT_LUA_BINDING_H

#include "script/quick.h"

#include <lauxlib.h>
#include <lua.h>

/* A binding's user values. */
enum {
    ENT_LUA_METATABLE = 1, /* of its proxies */
    ENT_LUA_ENTITIES,      /* by id and weak, so that an entity can be a table's key */
    ENT_LUA_FUNCTIONS,
    ENT_LUA_NAME,
    ENT_LUA_MODULE,
    ENT_LUA_USER_VALUES = ENT_LUA_MODULE
};

typedef struct ent_lua_run {
    ent_run run; /* first */
    lua_State *lua;
    int binding; /* its index in the stack */
} ent_lua_run;

/* For a caller that knows the binding's script. */
static inline ent_run *ent_lua_begin_with(ent_lua_run *self, lua_State *lua, int binding,
                                          ent_script *script)
{
    self->run.script = script;
    self->lua = lua;
    self->binding = binding;
    return &self->run;
}

static inline ent_run *ent_lua_begin(ent_lua_run *self, lua_State *lua, int binding)
{
    return ent_lua_begin_with(self, lua, binding, lua_touserdata(lua, binding));
}

/* values.c */
const ent_language *ent_lua_language();
/* `index` is absolute. The stack needs room for two more. */
void ent_lua_take(lua_State *lua, int index, ent_datum *datum);
/* Raises the run's fault. */
int ent_lua_raise(const ent_lua_run *self);

/* ent_script_give, with no call of its own for the usual numbers and text. */
ENT_INLINE void ent_lua_give(ent_lua_run *self, const ent_datum *datum)
{
    if (datum->form == ENT_FORM_INTEGER && (datum->is_negative || datum->bits <= INT64_MAX))
        lua_pushinteger(self->lua, (lua_Integer)datum->bits);
    else if (datum->form == ENT_FORM_FLOAT)
        lua_pushnumber(self->lua, datum->real);
    else if (datum->form == ENT_FORM_TEXT)
        lua_pushlstring(self->lua, datum->text.chars, datum->text.size);
    else
        ent_script_give(&self->run, datum);
}

/* proxies.c */
void ent_lua_push_metatable(lua_State *lua, int binding);
/* The proxy at that index, of any binding; or NULL. The stack needs room for two more. */
const ent_proxy *ent_lua_to_proxy(lua_State *lua, int index);
/* For one with no parent. */
void ent_lua_push_proxy(const ent_lua_run *self, const ent_proxy *proxy);

/* module.c */
bool ent_lua_invoke(ent_script *script, const ent_invocation *invocation);
void ent_lua_release(ent_script *script);

#endif
