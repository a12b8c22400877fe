/* All that a world knows of what is attached to it: replication, a cluster, and other modules. */
#ifndef ENT_EXTENSION_H
#define ENT_EXTENSION_H

#include "call.h"

/* Replication, which attaches itself with the first witness. The core knows only this much. */
typedef struct ent_sync_hooks {
    ent_status (*tick)(struct ent_sync_hooks *sync);
    void (*measure)(const struct ent_sync_hooks *sync, ent_world_memory *memory);
    void (*destroy)(struct ent_sync_hooks *sync);
    /* Whether it takes over a destroyed entity at the end of a tick, to release it later. */
    bool (*retains)(struct ent_sync_hooks *sync, ent_entity *entity);
} ent_sync_hooks;

/* Who sees to a call that has an envelope. */
typedef enum ent_call_taker {
    ENT_TAKER_WORLD,
    ENT_TAKER_CLUSTER, /* it has done so */
    ENT_TAKER_STORE    /* if that wants it, and otherwise the world */
} ent_call_taker;

/* A cluster, which attaches itself when it is made. */
typedef struct ent_cluster_hooks {
    /* Sees a call with an envelope as it is made, and may refuse it. `entity` may be NULL. */
    ent_status (*post)(struct ent_cluster_hooks *cluster, const ent_entity *entity,
                       const ent_pending_call *pending, uint8_t *arguments, ent_call_taker *taker);
    /* The call that the entity's base keeps under that number is about to run. */
    void (*settle)(struct ent_cluster_hooks *cluster, ent_id id, uint64_t number);
    /* Takes a call whose body is not in this world. It runs none of the game's code. */
    void (*route)(struct ent_cluster_hooks *cluster, const ent_pending_call *pending,
                  const uint8_t *arguments);
    /* Stands in for ent_send_out, for a call to clients from a cell that is here. */
    ent_status (*send_out)(struct ent_cluster_hooks *cluster, ent_entity *entity,
                           const ent_pending_call *pending, const uint8_t *arguments);
    /* That of a cell's owner, whose view may be in another process; or zero. */
    uint32_t (*owner_epoch_of)(const ent_entity *entity);
    /* That of a base's cell, wherever the cell is. */
    uint32_t (*space_of)(const ent_entity *entity);
    /* In a tick, after the calls. It may run the game's code. Fails if calls have been lost. */
    ent_status (*play)(struct ent_cluster_hooks *cluster);
    /* The entity is about to be freed by a rewind, so no tick will tell of it. */
    void (*forget)(struct ent_cluster_hooks *cluster, ent_entity *entity);
    void (*destroy)(struct ent_cluster_hooks *cluster);
} ent_cluster_hooks;

/* A store, which attaches itself when it is opened. */
typedef struct ent_store_hooks {
    /* Before a tick, which fails with it if another process may have this one's entities. */
    ent_status (*keep_lease)(struct ent_store_hooks *store);
    /* For a call to a @persistent method. The store wants it unless the entity, which may be NULL,
     * has its base here and is not saved. It gives the call to the world when that can run it, and
     * then hears that it has, with ENT_OK, or why not. */
    bool (*wants_call)(const struct ent_store_hooks *store, const ent_entity *entity);
    ent_status (*save_call)(struct ent_store_hooks *store, const ent_pending_call *pending,
                            const uint8_t *arguments);
    void (*settle_call)(struct ent_store_hooks *store, uint64_t number, ent_status why);
    const struct ent_store_calls *calls; /* for scripts, which do not link it */
    ENT_ARRAY(uint16_t) bases; /* the processes that had its database open when it last looked */
} ent_store_hooks;

/* Something that must know of writes before the tick ends, as a search must. */
typedef struct ent_reviewer {
    /* False when out of memory. It may be shown an entity that has not changed since last time. */
    bool (*look_at)(struct ent_reviewer *self, ent_entity *entity);
    void *context;
    bool is_listed; /* or else its next review starts from the first of the tick's changes */
    struct ent_reviewer *next;
} ent_reviewer;

/* Shows it each entity that has been written since its last review. False when out of memory. */
bool ent_world_review(ent_world *world, ent_reviewer *reviewer);
/* The world lets go of every reviewer. */
void ent_world_end_reviews(ent_world *world);

/* Something of a module's that may outlive the world, and must hear of its end. */
typedef struct ent_attachment {
    /* Called while the world is still whole. It must take the attachment off the list. */
    void (*detach)(struct ent_attachment *attachment);
    struct ent_attachment *next;
} ent_attachment;

#endif
