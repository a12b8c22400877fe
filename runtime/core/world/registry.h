/* The game's hooks and handlers, by the entity type or component that each was added for. */
#ifndef ENT_REGISTRY_H
#define ENT_REGISTRY_H

#include <entdef/call.h>
#include <entdef/lifecycle.h>

#include "base/table.h"

typedef enum ent_occasion {
    ENT_ON_CREATE,
    ENT_ON_DESTROY,
    ENT_ON_LEAVE_SPACE,
    ENT_ON_ENTER_SPACE,
    ENT_ON_TIMER,
    ENT_ON_CALL_RETURNED,
    /* A cluster's. */
    ENT_ON_ARRIVE,
    ENT_ON_DEPART,
    ENT_ON_GHOST_CREATE,
    ENT_ON_GHOST_DESTROY,
    ENT_ON_STAY,
    ENT_ON_CELL_GONE
} ent_occasion;

/* Hears those of a cluster, for a script. C has them in its ent_cluster_def. */
typedef void ent_cluster_hook(void *context, ent_entity *entity, ent_occasion occasion,
                              ent_status why);

typedef struct ent_registration {
    union {
        ent_hooks hooks;
        ent_handler handler;
    };
    ent_cluster_hook *on_cluster; /* beside `hooks` */
    uint32_t earlier, later;      /* of the same subject; these count from one, and zero is none */
    bool is_removed;
} ent_registration;

typedef struct ent_registry {
    ENT_ARRAY(ent_registration) list;
    ent_table latest; /* by the subject's address */
} ent_registry;

void ent_registry_fini(ent_registry *registry, ent_heap *heap);

ent_status ent_world_add_cluster_hook(ent_world *world, const ent_entity_type *type,
                                      ent_cluster_hook *hook, void *context);
/* Removes the newest hooks, or else the newest handler, with that context. One may be running. */
void ent_world_unregister(ent_world *world, const void *context);

/* Runs every hook that the entity's type has or inherits. `timer` is for ENT_ON_TIMER. */
void ent_run_hooks(ent_entity *entity, ent_occasion occasion, const ent_timer *timer);
void ent_run_cluster_hooks(ent_entity *entity, ent_occasion occasion, ent_status why);
/* For the sender's type. Returns whether there was a hook to hear it. */
bool ent_run_return_hooks(ent_world *world, const ent_returned_call *call, ent_side side);
/* Offers a call to the handlers until one takes it. The caller fills in all but `context` and
 * `part`, with `index` as in the layout. False if none does. */
bool ent_run_handlers(ent_call *call);

#endif
