/* A witness is the server's side of one client: what it sees, what it has been told, and the
 * packets that tell it the rest. Changes made here take effect at the next tick.
 *
 * In a cluster the view is built where the owned entity's cell is, so steer it through the
 * ent_entity_witness of that process. Elsewhere, those functions return ENT_ERR_READ_ONLY. */
#ifndef ENTDEF_WITNESS_H
#define ENTDEF_WITNESS_H

#include <entdef/packet.h>
#include <entdef/world.h>

ENT_BEGIN_DECLS

#define ENT_MIN_PACKET_BYTES 64
#define ENT_MAX_PACKET_BYTES 65535
#define ENT_MIN_BUDGET_BYTES 128
#define ENT_MAX_IN_VIEW 65535

typedef struct ent_witness ent_witness;

/* The zero value sees only what it owns or is shown, on a reliable stream, with no budget. */
typedef struct ent_witness_def {
    float radius;     /* an entity enters the view at this distance; zero turns the grid off */
    float hysteresis; /* and leaves beyond the radius plus this */
    uint32_t max_packet_bytes; /* 1200 */
    uint32_t budget_bytes;     /* the most that one tick sends; zero is no limit */
    uint32_t timeout_ticks;    /* how long the client may leave it waiting for an answer: 600 */
    bool unreliable;           /* send state on ENT_LANE_UNRELIABLE, to be acknowledged */
    void *user;
    uint32_t calls_per_tick;          /* the most of the client's that one tick delivers: 16 */
    uint32_t max_incoming_call_bytes; /* the most that the rest may take while they wait: 128 KiB */
    uint32_t max_outgoing_call_bytes; /* and that calls to the client may: 1 MiB */
} ent_witness_def;

/* NULL when out of memory, when a number is negative or past its limit above, or when the world
 * has a client's schema. It sends no state until it has received the replica's greeting, and asks
 * for that once if none has come in four ticks. */
ENT_API ent_witness *ent_witness_create(ent_world *world, const ent_witness_def *def);
/* NULL is allowed. The reliable calls that it has received still run, at the next delivery. */
ENT_API void ent_witness_destroy(ent_witness *witness);
ENT_API void *ent_witness_user(const ent_witness *witness);
/* A number by which scripts name it. No other witness of its world ever has it, and it is not zero.
 * Finding one takes time in proportion to the witnesses, and gives NULL once it has gone. */
ENT_API uint64_t ent_witness_id(const ent_witness *witness);
ENT_API ent_witness *ent_world_find_witness(const ent_world *world, uint64_t id);

/* ENT_OK, or why the witness has stopped for good, in which case disconnect the client:
 * ENT_ERR_TIMEOUT, ENT_ERR_VERSION, ENT_ERR_INCOMPATIBLE, ENT_ERR_LIMIT, ENT_ERR_MEMORY; or
 * ENT_ERR_PEER, when the process of its cell has destroyed its view. */
ENT_API ent_status ent_witness_status(const ent_witness *witness);

/* Takes the next packet to send. Its bytes hold until the next tick. While packets are left
 * untaken, ticks build no more and changes wait, so a full socket costs no memory. */
ENT_API bool ent_witness_next_packet(ent_witness *witness, ent_packet *packet);
/* Reads one packet from the client, on either lane. A bad one returns why and changes nothing.
 * ENT_ERR_STALE is normal: a call in it was dropped, as late or for an entity that is not owned. */
ENT_API ent_status ent_witness_receive(ent_witness *witness, const void *bytes, size_t size);

/* Makes the client the owner of `entity`, in place of all others, or of nothing if that is NULL.
 * The witness looks from the entity's position, unless it has been given a viewpoint.
 * ENT_ERR_STATE for an entity that is being destroyed. */
ENT_API ent_status ent_witness_set_owned(ent_witness *witness, ent_entity *entity);
/* Makes it the owner of one more. An entity has one owner, so any other client loses it. */
ENT_API ent_status ent_witness_add_owned(ent_witness *witness, ent_entity *entity);
/* These two return ENT_ERR_NOT_FOUND unless the client owns the entity. */
ENT_API ent_status ent_witness_remove_owned(ent_witness *witness, ent_entity *entity);
ENT_API ent_status ent_witness_look_from(ent_witness *witness, ent_entity *entity);
/* The owned entity that it looks from, or NULL. When that one goes, the oldest takes its place. */
ENT_API ent_entity *ent_witness_owned(const ent_witness *witness);
/* Returns how many it owns, and copies up to `capacity` of them, oldest first. */
ENT_API size_t ent_witness_list_owned(const ent_witness *witness, ent_entity **entities,
                                      size_t capacity);
/* The witness that owns the entity, or NULL. */
ENT_API ent_witness *ent_entity_witness(const ent_entity *entity);

/* Puts the client in a group besides those of its own entities' keys, as for a spectator; and takes
 * it out again. `key` is the last name of the keys, such as "team". For a ref, `value` is an id,
 * and the client gets what that entity's owner would. ENT_ERR_NOT_FOUND when no attribute of the
 * schema names such a key, and ENT_ERR_RANGE for a value of zero. */
ENT_API ent_status ent_witness_join_group(ent_witness *witness, const char *key, uint64_t value);
ENT_API ent_status ent_witness_leave_group(ent_witness *witness, const char *key, uint64_t value);

typedef struct ent_viewpoint {
    uint32_t space;
    float x, z; /* the y of a vec2, or of a @position(xy), goes in `z` */
    float y;    /* the height, for entities with a @position(xyz) */
} ent_viewpoint;

/* Looks from there, as a spectator does. NULL goes back to the owned entity. */
ENT_API ent_status ent_witness_set_viewpoint(ent_witness *witness, const ent_viewpoint *viewpoint);
ENT_API ent_status ent_witness_set_radius(ent_witness *witness, float radius, float hysteresis);
ENT_API ent_status ent_witness_set_budget(ent_witness *witness, uint32_t budget_bytes);

/* A level is an index into the entity type's `levels`, or one of these. A number past the last
 * level means the last. */
enum {
    ENT_LEVEL_BY_DISTANCE = -1, /* the last level, when there is no distance to measure */
    ENT_LEVEL_UNSEEN = -2
};

/* Keeps the entity in view wherever it is, or out of view, until ent_witness_reset or its
 * destruction; a hide outlasts that for a type that can be saved. Neither affects an entity that
 * the client owns. Showing or listing an entity does not get past its @group or @hidden. */
ENT_API ent_status ent_witness_show(ent_witness *witness, ent_entity *entity, int level);
ENT_API ent_status ent_witness_hide(ent_witness *witness, ent_entity *entity);
ENT_API ent_status ent_witness_reset(ent_witness *witness, ent_entity *entity);

typedef struct ent_sight {
    ent_entity *entity;
    int level;
} ent_sight;

/* For a caller with its own spatial index: replaces the list of entities in view, which adds to
 * what the radius finds. ent_witness_show and ent_witness_hide overrule it. */
ENT_API ent_status ent_witness_set_view(ent_witness *witness, const ent_sight *sights,
                                        size_t count);

/* The entity's level at the last tick, or ENT_LEVEL_UNSEEN. An owned entity's is zero. It takes
 * time in proportion to the view. */
ENT_API int ent_witness_level(const ent_witness *witness, const ent_entity *entity);

typedef struct ent_witness_stats {
    uint64_t bytes, packets; /* built so far */
    uint64_t lost_packets;   /* of those, the ones whose content had to be sent again */
    uint32_t in_view;
    uint32_t waiting;   /* entities with news that the last tick could not send */
    uint32_t in_flight; /* packets and large values not yet acknowledged */
    /* The ticks that end between a bundle's being built and the client's answer, smoothed. It is
     * zero until the client has had bundles for 16 ticks. */
    float round_trip;
} ent_witness_stats;

ENT_API ent_witness_stats ent_witness_get_stats(const ent_witness *witness);
/* The world's tick for one that the client names, as for ent_entity_past. They differ only in a
 * cluster, where a client's ticks follow those of the process that it is connected to. With NULL it
 * gives `client_tick`. */
ENT_API double ent_witness_world_tick(const ent_witness *witness, double client_tick);

/* Counts the bytes that all witnesses send, by entity type and property. It is off at first,
 * because a tick that counts takes several times as long. Turning it on starts from zero. */
ENT_API ent_status ent_world_count_traffic(ent_world *world, bool on);
/* Bytes of that property's values; or, with `property` NULL, of the type's whole records. */
ENT_API uint64_t ent_world_traffic(const ent_world *world, const ent_entity_type *type,
                                   const ent_property *property);

ENT_END_DECLS

#endif
