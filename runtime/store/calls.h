/* A store's public functions, for the modules that find it in a world and do not link it. */
#ifndef ENT_STORE_CALLS_H
#define ENT_STORE_CALLS_H

#include <entdef/store.h>

#include "world/world.h"

typedef struct ent_store_calls {
    const char *(*message)(const ent_store *store);
    ent_status (*add)(ent_store *store, ent_entity *entity);
    ent_status (*remove)(ent_store *store, ent_id id);
    ent_status (*list)(ent_store *store, const ent_entity_type *type, ent_store_ids *ids);
    ent_status (*find)(ent_store *store, const ent_entity_type *type, const char *field,
                       const void *key, ent_store_ids *ids);
    ent_status (*request)(ent_store *store, const ent_load_request *request);
    /* These two have no public form. One answers a request at once, and runs no `on_done`. */
    void (*load)(ent_store *store, const ent_load_request *request, ent_load_result *result);
    /* The other sees to it that those of the requests that it picks do not run. */
    void (*silence)(ent_store *store, bool (*picks)(const ent_load_request *, const void *),
                    const void *context);
} ent_store_calls;

/* NULL if it has none. */
static inline ent_store *ent_world_store(const ent_world *world)
{
    return (ent_store *)world->store;
}

#endif
