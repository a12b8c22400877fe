/* A world for Lua 5.4 scripts. Link libentdef-lua. None of these functions raises a Lua error. */
#ifndef ENTDEF_LUA_H
#define ENTDEF_LUA_H

#include <entdef/script.h>

ENT_BEGIN_DECLS

struct lua_State;

/* Puts the world's module where `require` finds it. The world and the state may then be destroyed
 * in either order. What the module needs comes from the state's allocator.
 * ENT_ERR_DUPLICATE when the state has this world already, or has loaded a module of that name. */
ENT_API ent_status ent_lua_open(struct lua_State *lua, const ent_script_def *def);

/* Removes the module with its handlers and hooks, as destroying the world does. Whatever scripts
 * have kept of it raises an error from then on. It does nothing if the world is not open here. */
ENT_API void ent_lua_close(struct lua_State *lua, ent_world *world);

/* Pushes the entity, or nil for NULL. After a failure it has pushed nothing: ENT_ERR_NOT_FOUND
 * means that the entity's world is not open in this state. */
ENT_API ent_status ent_lua_push_entity(struct lua_State *lua, const ent_entity *entity);

/* The entity at that index of the stack; NULL for one that is gone, and for any other value. */
ENT_API ent_entity *ent_lua_to_entity(struct lua_State *lua, int index);

ENT_END_DECLS

#endif
