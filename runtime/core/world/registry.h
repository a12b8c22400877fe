/* The game's hooks and handlers, by the entity type or component that each was added for. */
#ifndef ENT_REGISTRY_H
#define ENT_REGISTRY_H

#include <entdef/call.h>
#include <entdef/lifecycle.h>

#include "base/table.h"

typedef struct ent_registration {
    union {
        ent_hooks hooks;
        ent_handler handler;
    };
    uint32_t earlier, later; /* of the same subject; these count from one, and zero is none */
    bool is_removed;
} ent_registration;

typedef struct ent_registry {
    ENT_ARRAY(ent_registration) list;
    ent_table latest; /* by the subject's address */
} ent_registry;

void ent_registry_fini(ent_registry *registry, ent_heap *heap);

/* Removes the newest hooks, or else the newest handler, with that context. One may be running. */
void ent_world_unregister(ent_world *world, const void *context);

typedef enum ent_occasion {
    ENT_ON_CREATE,
    ENT_ON_DESTROY,
    ENT_ON_LEAVE_SPACE,
    ENT_ON_ENTER_SPACE,
    ENT_ON_TIMER
} ent_occasion;

/* Runs every hook that the entity's type has or inherits. `timer` is for ENT_ON_TIMER. */
void ent_run_hooks(ent_entity *entity, ent_occasion occasion, const ent_timer *timer);
/* For the sender's type, which may be NULL. Returns whether there was a hook to hear it. */
bool ent_run_return_hooks(ent_world *world, const ent_entity_type *type,
                          const ent_returned_call *call);
/* Offers a call to the handlers until one takes it. The caller fills in all but `context` and
 * `part`, with `index` as in the layout. False if none does. */
bool ent_run_handlers(ent_call *call);

#endif
