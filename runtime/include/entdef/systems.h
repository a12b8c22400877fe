/* Queries over the entities that have a component, and systems that run on them in stages.
 * Link libentdef-systems, which needs libc alone. */
#ifndef ENTDEF_SYSTEMS_H
#define ENTDEF_SYSTEMS_H

#include <entdef/world.h>

ENT_BEGIN_DECLS

/* ---- Queries ---- */

typedef struct ent_query ent_query;

/* `world` and `component` are required. */
typedef struct ent_query_def {
    ent_world *world;
    ent_world *blocks;              /* ent_scene_blocks, to see a scene's blocks too */
    const ent_component *component; /* its children count */
    /* Only instances that are new, or that differ from what this query last saw. The query keeps a
     * copy of each to tell. */
    bool only_changed;
    ent_allocator allocator;
} ent_query_def;

/* NULL when out of memory, or when something required is missing. */
ENT_API ent_query *ent_query_create(const ent_query_def *def);
/* Call it before its worlds are destroyed. NULL is allowed. */
ENT_API void ent_query_destroy(ent_query *query);

/* Gives the instances in live entities, ghosts too, those of one entity together. The array holds
 * until the next look or tick. It clears no mark, and after a failure no change has been missed. */
ENT_API ent_status ent_query_look(ent_query *query, const ent_part **parts, size_t *count);

/* An entity that has left a query's world or its blocks. */
typedef struct ent_removal {
    ent_world *world;
    ent_id id;
} ent_removal;

/* For `only_changed`: the entities that an earlier look gave, and that the latest found gone. One
 * whose id came back is in that look's parts too. The array holds until the next look. */
ENT_API const ent_removal *ent_query_removals(const ent_query *query, size_t *count);

/* ---- Systems ---- */

#define ENT_MAX_SYSTEM_COMPONENTS 16 /* in `reads`, and in `writes` */

typedef enum ent_system_mode {
    /* On the calling thread, with nothing beside it. It may do anything but tick. */
    ENT_SYSTEM_ALONE,
    /* On a worker, beside others of its stage. It reads only `component`, `reads`, `writes` and
     * entities' own fields. It writes only `writes`, by accessors or <entdef/edit.h> but for
     * ent_set_all. It does nothing else to a world: no creating, destroying, calls or timers. */
    ENT_SYSTEM_SHARED,
    /* As SHARED, but `update` may be called on several workers at once, each with a share of the
     * parts. Of `writes`, a call touches only what is in the entities of its share. */
    ENT_SYSTEM_SPLIT
} ent_system_mode;

typedef struct ent_system_def {
    uint32_t stage; /* lower stages run first */
    ent_system_mode mode;
    const ent_component *component; /* these two as in a query; with NULL there are no parts */
    bool only_changed;
    /* Either may be NULL. `update` is called on every run, even with no parts. */
    ent_status (*init)(void *context);
    ent_status (*update)(void *context, const ent_part *parts, size_t count);
    /* Is given any ent_query_removals before `update`, on the calling thread. It may be NULL, and
     * must not change a world. */
    void (*on_removals)(void *context, const ent_removal *removals, size_t count);
    void *context;
    const ent_component *reads[ENT_MAX_SYSTEM_COMPONENTS];
    const ent_component *writes[ENT_MAX_SYSTEM_COMPONENTS];
} ent_system_def;

typedef struct ent_schedule ent_schedule;

/* Only `world` is required. */
typedef struct ent_schedule_def {
    ent_world *world;
    ent_world *blocks;
    ent_workers workers;
    ent_allocator allocator;
} ent_schedule_def;

/* NULL when out of memory, or when the world is missing. */
ENT_API ent_schedule *ent_schedule_create(const ent_schedule_def *def);
/* Call it before its worlds are destroyed. NULL is allowed. */
ENT_API void ent_schedule_destroy(ent_schedule *schedule);

/* Systems of one stage that could disturb each other run in the order that they were added.
 * `def` is copied. ENT_ERR_ARGUMENT for an unknown mode, or `only_changed` with no component. */
ENT_API ent_status ent_schedule_add(ent_schedule *schedule, const ent_system_def *def);

/* Calls each `init` that has not yet succeeded, on this thread, and then each `update`, stage by
 * stage. The result does not depend on the workers. It starts nothing more after a failure, and
 * returns the first. Inside a run, this and ent_schedule_add give ENT_ERR_STATE. */
ENT_API ent_status ent_schedule_run(ent_schedule *schedule);

ENT_END_DECLS

#endif
