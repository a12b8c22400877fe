/* A replica is a client's copy of what its witness sees. It belongs to one thread at a time. */
#ifndef ENTDEF_REPLICA_H
#define ENTDEF_REPLICA_H

#include <entdef/packet.h>
#include <entdef/world.h>

ENT_BEGIN_DECLS

typedef struct ent_replica ent_replica;

/* Runs once the whole bundle has been applied. It must not receive into the replica or destroy it.
 */
typedef void ent_replica_callback(void *context, ent_entity *entity);

/* Only `schema` is required, and it is a client's, such as `&arena_client_schema`. */
typedef struct ent_replica_def {
    const ent_schema *schema;
    ent_allocator allocator;
    /* An entity that gains or loses this client as its owner leaves, and enters again. */
    ent_replica_callback *on_enter;
    ent_replica_callback *on_leave;  /* the entity is still readable, and is freed afterwards */
    ent_replica_callback *on_change; /* ent_is_dirty tells which values arrived, or were reset */
    ent_replica_callback *on_level;  /* its detail level changed */
    void *context;
    uint32_t max_value_bytes;         /* the largest value to accept: ENT_MAX_VALUE_BYTES */
    uint32_t max_packet_bytes;        /* for calls, within a witness's limits: 1200 */
    uint32_t max_outgoing_call_bytes; /* the most that calls waiting to be sent may take: 64 KiB */
    ent_replica_callback *on_space;   /* it stayed in view, and its ent_entity_space changed */
} ent_replica_def;

/* NULL when out of memory, when the schema is not a client's, or for a bad packet size. */
ENT_API ent_replica *ent_replica_create(const ent_replica_def *def);
/* Runs no callback, but whoever awaits a reply hears ENT_ERR_PEER. NULL is allowed. */
ENT_API void ent_replica_destroy(ent_replica *replica);

/* Applies one packet from the server, from either lane, wholly or not at all. ENT_ERR_STALE is
 * normal on the unreliable lane, and anything that fails there is sent again, unless
 * ent_replica_status says that it has stopped. After a failure on the reliable lane the replica has
 * missed something for good, so disconnect. */
ENT_API ent_status ent_replica_receive(ent_replica *replica, const void *bytes, size_t size);
/* Takes the next packet to send: the greeting first, later acknowledgements and calls. Its bytes
 * hold until the next call. Call it until it returns false, after each batch of received packets or
 * calls. */
ENT_API bool ent_replica_next_packet(ent_replica *replica, ent_packet *packet);

/* ENT_OK, or why the replica has stopped for good; and the reason in words, which for
 * ENT_ERR_INCOMPATIBLE names the field. The words also say why a call returned that. */
ENT_API ent_status ent_replica_status(const ent_replica *replica);
ENT_API const char *ent_replica_error(const ent_replica *replica);

/* The entities, for ent_world_find and ent_world_next. The replica alone changes them. */
ENT_API const ent_world *ent_replica_world(const ent_replica *replica);
/* The owned entity that this client looks from, or NULL. */
ENT_API ent_entity *ent_replica_owned(const ent_replica *replica);
/* Whether it owns the entity, as that one or as another. */
ENT_API bool ent_replica_owns(const ent_replica *replica, const ent_entity *entity);
/* An index into the entity type's `levels`. Values of nearer levels may be out of date. */
ENT_API int ent_replica_level(const ent_replica *replica, const ent_entity *entity);
/* Whether the property's value has come from the server. If not, it is only the default. */
ENT_API bool ent_replica_holds(const ent_replica *replica, const ent_entity *entity,
                               uint32_t alias);
/* Whether it holds it and still gets its changes, which it does not beyond the property's level. */
ENT_API bool ent_replica_is_current(const ent_replica *replica, const ent_entity *entity,
                                    uint32_t alias);

/* ---- Exact changes ---- */

typedef enum ent_change_kind {
    ENT_VALUE_CHANGED, /* of a field that is no list, map or array */
    ENT_ITEM_INSERTED,
    ENT_ITEM_REMOVED,
    ENT_ITEM_CHANGED
} ent_change_kind;

/* A container's changes, made in their order to what it held, give what it holds now. */
typedef struct ent_change {
    ent_entity *entity;
    const ent_property *property;
    ent_change_kind kind;
    uint32_t item; /* its index; a map's entries are in the order of their keys */
    /* The field or the item, with text as its characters and bytes as an ent_bytes. `old` is NULL
     * for what is inserted, and `now` for what is removed. They hold until the function returns. */
    const void *old, *now;
    void *context;  /* the watcher's */
    ent_part part;  /* for a component's watcher */
    uint32_t index; /* of the field, from the watcher's `first` */
} ent_change;

/* Watches `count` fields, from aliasID `first`, of an entity type and its children; or, counting
 * within it, of a component and its children. `table` is NULL to watch them all, or has a function
 * pointer for each, and then those that are NULL are not watched. */
typedef struct ent_watcher {
    const ent_entity_type *type;
    const ent_component *component;
    uint32_t first, count;
    void (*run)(const void *table, const ent_change *change);
    const void *table; /* must outlive the replica */
    void *context;
} ent_watcher;

/* Adds a copy. It runs just before `on_change`, for values that differ, and not as an entity
 * enters. The replica keeps a second copy of what is watched. ENT_ERR_STATE in a callback. After
 * ENT_ERR_MEMORY the replica has stopped. */
ENT_API ent_status ent_replica_add_watcher(ent_replica *replica, const ent_watcher *watcher);

/* For an owned entity with a @predicted field: the number of the last call that this client has
 * made to its cell. The field `last_call` is that of the last that its predicted values follow
 * from. */
ENT_API uint32_t ent_replica_last_call(const ent_replica *replica, const ent_entity *entity);

/* ---- Time. Ticks are the server's: see docs/time.md. ---- */

/* The ent_world_tick_count after the tick that built the newest bundle; zero before the first. */
ENT_API uint64_t ent_replica_tick(const ent_replica *replica);
/* The same of the newest that had news of the entity. What came in it is as of that tick. */
ENT_API uint64_t ent_replica_entity_tick(const ent_replica *replica, const ent_entity *entity);

typedef struct ent_replica_time {
    double tick;  /* the server's, whose bundle is due about now */
    double delay; /* in ticks: at `tick - delay` there is nearly always a newer bundle */
} ent_replica_time;

/* Call it in each frame, after receiving, with any clock that runs evenly. Both results are zero
 * until a bundle has come. */
ENT_API ent_replica_time ent_replica_clock(ent_replica *replica, double seconds,
                                           double ticks_per_second);
/* Gives a @volatile or @position property as it was at a moment between ticks, laid out as its type
 * says. ENT_ERR_NOT_FOUND for any other. Past either end of the last 32 changes it stays still. */
ENT_API ent_status ent_replica_sample(const ent_replica *replica, const ent_entity *entity,
                                      uint32_t alias, double tick, void *value);

ENT_END_DECLS

#endif
