/* The states of an entity, the hooks that hear it pass between them, and its timers.
 *
 * A transition that an entity's state does not allow returns ENT_ERR_STATE and changes nothing, as
 * does any in a replica's world or in a listener, or on a ghost. */
#ifndef ENTDEF_LIFECYCLE_H
#define ENTDEF_LIFECYCLE_H

#include <entdef/world.h>

ENT_BEGIN_DECLS

typedef enum ent_state {
    ENT_STATE_DESTROYED,
    ENT_STATE_CREATING,
    ENT_STATE_ACTIVE,
    ENT_STATE_TELEPORTING,
    ENT_STATE_MIGRATING,
    ENT_STATE_DESTROYING
} ent_state;

/* ENT_STATE_DESTROYED for NULL, which is what a stale id finds. */
ENT_API ent_state ent_entity_state(const ent_entity *entity);

/* ent_entity_create in two steps, to set values before the hooks see them. An entity that is still
 * Creating when the tick comes is activated then. */
ENT_API ent_entity *ent_entity_prepare(ent_world *world, const ent_entity_type *type);
ENT_API ent_status ent_entity_activate(ent_entity *entity);

/* Moves an Active entity to a space and, unless `position` is NULL, to a place in it; a vec2 takes
 * x and z. ENT_ERR_RANGE for a place outside its range; ENT_ERR_ARGUMENT if it has no @position. */
ENT_API ent_status ent_entity_teleport(ent_entity *entity, uint32_t space,
                                       const ent_vec3 *position);

/* A timer is plain data, so it can be saved or moved with its entity. */
typedef struct ent_timer {
    uint32_t tag;          /* yours; an entity has at most one timer with each */
    uint32_t ticks;        /* until it fires: 1 is in the next ent_world_tick */
    uint32_t period_ticks; /* between later firings; zero fires once */
    uint64_t data;         /* yours */
} ent_timer;

/* Replaces any timer with that tag. ENT_ERR_RANGE when `ticks` is zero. */
ENT_API ent_status ent_timer_start(ent_entity *entity, ent_timer timer);
/* ENT_ERR_NOT_FOUND when there is none. */
ENT_API ent_status ent_timer_stop(ent_entity *entity, uint32_t tag);
/* The ticks until it fires, or zero when there is none. */
ENT_API uint32_t ent_timer_ticks_left(const ent_entity *entity, uint32_t tag);
/* Returns how many timers the entity has, and copies up to `capacity` of them, oldest first. */
ENT_API size_t ent_entity_timers(const ent_entity *entity, ent_timer *timers, size_t capacity);

/* A hook may do anything but tick, deliver or destroy the world. */
typedef void ent_hook(void *context, ent_entity *entity);

/* A reliable base or cell call that has come back. It holds until the hook returns. */
typedef struct ent_returned_call {
    ent_entity *sender; /* whose body made the call; NULL if it had none, or that has gone */
    ent_id sender_id;   /* or zero */
    ent_id id;          /* that was called */
    const ent_entity_type *type; /* that it was called as */
    const ent_method *method;
    const void *arguments; /* laid out as `method->arguments`; NULL when there are none */
    /* It has not run, and never will, after any of these but the last:
     *
     *   ENT_ERR_NOT_FOUND  the entity has gone, or is of another type
     *   ENT_ERR_FULL       a server had no room for the call; or ENT_ERR_MEMORY
     *   ENT_ERR_LIMIT      three cells were lost while they had it, and its writes with them
     *   ENT_ERR_IO         a link was lost before the call had been sent
     *   ENT_ERR_PEER       a link was lost after that, so it may have run */
    ent_status why;
} ent_returned_call;

/* Any of them may be NULL. A parent type's hooks run before its child's, and in on_destroy after.
 */
typedef struct ent_hooks {
    const ent_entity_type *type; /* and its children; NULL for every entity */
    ent_hook *on_create;
    ent_hook *on_destroy;     /* it can still be read, written and found, and call its clients */
    ent_hook *on_leave_space; /* before a teleport moves it */
    ent_hook *on_enter_space; /* and after */
    void (*on_timer)(void *context, ent_entity *entity, uint32_t tag, uint64_t data);
    void *context;
    /* For the sender's type. With no sender, only hooks for every entity hear of it. */
    void (*on_call_returned)(void *context, const ent_returned_call *call);
} ent_hooks;

/* Adds a copy, which lasts as long as the world. Destroying a world runs no hook. */
ENT_API ent_status ent_world_add_hooks(ent_world *world, const ent_hooks *hooks);

ENT_END_DECLS

#endif
