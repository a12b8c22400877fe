/* A scene's entities in a world of entdef's, and the writes to them. */
#ifndef BENCH_CAST_H
#define BENCH_CAST_H

#include "scene.h"
#include "value.h"

typedef struct member {
    ent_entity *entity; /* NULL until it is spawned */
    const role *role;
} member;

typedef struct cast {
    const scene *scene;
    ent_world *world;
    member *members; /* by slot */
    scratch room;
    ent_id next_id; /* for the next spawn, where several worlds share a scene; or zero */
} cast;

/* The scene gives the world its schema, and must outlive the cast. */
cast cast_create(const scene *source, ent_world_def def);
void cast_destroy(cast *self);

void cast_apply(cast *self, const operation *write);
/* Applies a tick's writes, and leaves its requests and the tick itself to the caller. */
void cast_apply_all(cast *self, const scene_tick *tick);

/* The member that has that id now, or NULL. */
const member *cast_find(const cast *self, ent_id id);

/* The seed of the value that a spawn gives to the property with that bit. */
static inline uint64_t spawn_seed(const operation *spawn, uint32_t bit)
{
    return (uint64_t)spawn->seed << 32 | bit;
}

/* The key of the buff that an edit adds, changes or removes; and the slot of the bag that one
 * writes. */
static inline uint16_t edited_buff(const operation *edit)
{
    return (uint16_t)(edit->seed % BUFF_KEYS);
}

static inline uint32_t edited_bag_slot(const operation *edit)
{
    return edit->seed % BAG_SLOTS;
}

#endif
