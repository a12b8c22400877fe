/* What <entdef/lua.h> and <entdef/python.h> have in common: how a world is opened to scripts. */
#ifndef ENTDEF_SCRIPT_H
#define ENTDEF_SCRIPT_H

#include <entdef/world.h>

ENT_BEGIN_DECLS

/* An error that a script's handler, hook or timer did not catch. It holds for the one call. */
typedef struct ent_script_error {
    ent_entity *entity;   /* NULL for a reply or a load whose entity is not in this world */
    const char *occasion; /* such as "cell method Health.heal", "create hook" or "timer fade" */
    const char *message;  /* with the script's traceback */
} ent_script_error;

/* `world` and `on_error` are required. */
typedef struct ent_script_def {
    ent_world *world;
    const char *module; /* the name that scripts import; by default, the schema's */
    /* It has a handler's freedom. When it returns the tick goes on, and the call counts as taken.
     */
    void (*on_error)(void *context, const ent_script_error *error);
    void *context;
} ent_script_def;

ENT_END_DECLS

#endif
