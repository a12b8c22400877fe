/* Calls to methods, by reflection. Generated code has typed functions on top of these.
 *
 * A call copies and checks its arguments, and never runs a handler before it returns. */
#ifndef ENTDEF_CALL_H
#define ENTDEF_CALL_H

#include <entdef/replica.h>
#include <entdef/witness.h>

ENT_BEGIN_DECLS

/* Who gets a call. */
typedef enum ent_reach {
    ENT_REACH_ONE, /* the base, the cell, or the client that owns the entity */
    ENT_REACH_ALL  /* for a client method: every client that sees the entity, its owner too */
} ent_reach;

/* The index in `layout->methods` of the method with that full name and side, or ENT_NO_METHOD.
 * A method has the same index in every child type. */
#define ENT_NO_METHOD UINT32_MAX
ENT_API uint32_t ent_layout_find_method(const ent_layout *layout, const char *name, ent_side side);

/* Calls a method of the entity with that id, which is a `type` or a child of it. `arguments` has a
 * pointer to each one's value, with text as an ent_text and bytes as an ent_bytes, bounded or not;
 * a NULL stands for the type's default. An argument fails as a write does. Besides:
 *
 *   ENT_ERR_NOT_FOUND     no such entity, outside a cluster; no such method; or no owner to call
 *   ENT_ERR_FULL          the queue has no room now
 *   ENT_ERR_LIMIT         the call is larger than the whole queue
 *   ENT_ERR_STATE         in a listener; or on a client, an entity that it may not call
 *   ENT_ERR_INCOMPATIBLE  on a client, the server's schema has no way to say it */
ENT_API ent_status ent_world_call(ent_world *world, const ent_entity_type *type, ent_id id,
                                  uint32_t method, ent_reach reach, const void *const *arguments);
/* The same for a handle, which may be a replica's, or NULL. */
ENT_API ent_status ent_entity_call(const ent_entity *entity, uint32_t method, ent_reach reach,
                                   const void *const *arguments);

/* A call's sender is the body whose handler, hook or reply function makes it. A call comes back to
 * its sender if it cannot be delivered, and is kept or lost together with its sender's writes.
 * This names another, or with NULL none, until that function returns or else the tick ends. */
ENT_API void ent_world_set_sender(ent_world *world, const ent_entity *entity, ent_side side);

/* ---- Replies ---- */

/* What a caller hears. It holds until its function returns. */
typedef struct ent_reply {
    /* ENT_OK, or why there is no value:
     *
     *   ENT_ERR_NOT_FOUND  the entity has gone, may not be called any more, or has no handler
     *   ENT_ERR_PEER       the connection, the entity's process or the caller's world has gone
     *   ENT_ERR_TIMEOUT    nothing answered in the server's `reply_ticks`
     *   ENT_ERR_FULL       a server had no room for the call; or ENT_ERR_MEMORY */
    ent_status status;
    const void *value; /* laid out as `method->reply`, so the value is at its start; or NULL */
    ent_id id;
    const ent_method *method;
    void *context;
    void (*function)(void); /* the asker's, as `context` is */
} ent_reply;

typedef struct ent_asker {
    void (*run)(const ent_reply *reply);
    void *context;
    void (*function)(void); /* for `run` to convert back, and call */
} ent_asker;

/* These call a method that has a reply. After ENT_OK, and only then, `asker.run` runs exactly once:
 * in ent_world_deliver as a handler does, or on a client in ent_replica_receive. They fail as a
 * call does, and with ENT_ERR_ARGUMENT if the method has no reply. */
ENT_API ent_status ent_world_ask(ent_world *world, const ent_entity_type *type, ent_id id,
                                 uint32_t method, const void *const *arguments, ent_asker asker);
ENT_API ent_status ent_entity_ask(const ent_entity *entity, uint32_t method,
                                  const void *const *arguments, ent_asker asker);
/* Answers the call that had that ticket, from its handler or at any later time, in any process that
 * has the entity. `value` is given as an argument is. ENT_ERR_STATE if the caller is in this world
 * and waits no more, and ENT_ERR_ARGUMENT if it asked for something else. */
ENT_API ent_status ent_entity_answer(const ent_entity *entity, uint32_t method, uint64_t ticket,
                                     const void *value);

/* ---- Handlers ---- */

/* Runs the handlers of the calls that wait: clients' first, then the world's own. Those that the
 * latter make wait for the next time. Every tick starts with this. After ENT_ERR_MEMORY the rest
 * still wait. ENT_ERR_STATE inside a handler, hook or listener. */
ENT_API ent_status ent_world_deliver(ent_world *world);

/* What a handler is given. It holds until the handler returns. */
typedef struct ent_call {
    ent_entity *entity;
    const ent_method *method;
    const void *arguments; /* laid out as `method->arguments`; NULL when there are none */
    ent_witness *witness;  /* of the client that called, if it is in this world; or NULL */
    void *context;         /* the handler's */
    ent_part part;         /* the component that has the method, if one does */
    uint32_t index;        /* of the method: in the component for its handler, else in the layout */
    bool is_from_client;
    /* For @exposed(viewers), the entity that the calling client looks from, or zero if it owns
     * none. For any other call from a client, the entity that is called. Otherwise zero. */
    ent_id caller;
    uint64_t ticket; /* for ent_entity_answer; zero if the caller wants no reply */
} ent_call;

/* Handles methods of an entity type and its children; or of a component and its children, in any
 * entity; or, with both NULL, of everything. `run` returns false to pass a call on. The entity's
 * type is asked first, then its ancestors, the component and its ancestors, and last the rest;
 * among equals, the latest. A handler may do anything but tick, deliver or destroy the world. */
typedef struct ent_handler {
    const ent_entity_type *type;
    const ent_component *component;
    bool (*run)(const void *table, const ent_call *call);
    const void *table; /* must outlive the world */
    void *context;
} ent_handler;

/* These add a copy, which lasts as long as the world or the replica. A replica's handlers run
 * inside ent_replica_receive, under the rules of its callbacks. */
ENT_API ent_status ent_world_add_handler(ent_world *world, const ent_handler *handler);
ENT_API ent_status ent_replica_add_handler(ent_replica *replica, const ent_handler *handler);

ENT_END_DECLS

#endif
