/* The hunt, with its rules in Lua: hunt-lua rules.lua */
#include <entdef/lua.h>

#include "server.h"

#include <lauxlib.h>
#include <lualib.h>

int main(int argc, char **argv)
{
    server game;
    if (!server_start(&game, argc, argv))
        return 2;
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    ent_status status = ent_lua_open(lua, &game.scripts);
    if (status || luaL_dofile(lua, argv[1])) {
        fprintf(stderr, "%s\n",
                status ? ent_status_text(status) : luaL_tolstring(lua, -1, nullptr));
        game.has_failed = true;
    }
    int exit_status = server_finish(&game);
    lua_close(lua);
    return exit_status;
}
