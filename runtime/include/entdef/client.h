/* A client for any schema, with a flat interface for other languages. Link libentdef-client.
 *
 * It is a replica that loads its schema from bytes, and that queues events in place of running
 * callbacks. Every struct here lies in memory alike on every target, with 8 bytes for a pointer. A
 * value lies as its type says in schema.h, and a field where the generated code says. */
#ifndef ENTDEF_CLIENT_H
#define ENTDEF_CLIENT_H

#include <entdef/replica.h>

ENT_BEGIN_DECLS

typedef struct ent_client ent_client;

/* `schema` is what `entdef gen --client --binary` writes, and need not outlive the call.
 * `max_packet_bytes` is as in ent_replica_def. NULL when out of memory, for a bad packet size, or
 * for bytes that are not a schema from this version of entdef. */
ENT_API ent_client *ent_client_create(const void *schema, size_t size, uint32_t max_packet_bytes);
/* NULL is allowed. */
ENT_API void ent_client_destroy(ent_client *client);
/* For the functions of replica.h that only ask, and for ent_replica_world. */
ENT_API const ent_replica *ent_client_replica(const ent_client *client);

/* Cleared memory for a packet, arguments or a key, which holds until the end of the next
 * ent_client_receive, ent_client_call or ent_client_find_value. NULL when out of memory. */
ENT_API void *ent_client_scratch(ent_client *client, size_t size);

/* ---- Packets ---- */

/* As ent_replica_receive, but a late bundle is ENT_OK. It replaces the events with this packet's,
 * which a failure may have too. */
ENT_API ent_status ent_client_receive(ent_client *client, const void *bytes, size_t size);

typedef struct ent_client_packet {
    ENT_POINTER(const uint8_t, bytes);
    uint32_t size;
    uint32_t lane; /* ent_lane */
} ent_client_packet;

/* As ent_replica_next_packet; NULL when there is none. */
ENT_API const ent_client_packet *ent_client_next_packet(ent_client *client);

/* ---- Events ---- */

typedef enum ent_client_event_kind {
    /* The first four are those of ent_change_kind, for a field that is watched. */
    ENT_CLIENT_VALUE_CHANGED,
    ENT_CLIENT_ITEM_INSERTED,
    ENT_CLIENT_ITEM_REMOVED,
    ENT_CLIENT_ITEM_CHANGED,
    ENT_CLIENT_ENTER,
    ENT_CLIENT_LEAVE,
    ENT_CLIENT_CHANGE, /* these three come only after ent_client_listen */
    ENT_CLIENT_LEVEL,
    ENT_CLIENT_SPACE,
    ENT_CLIENT_CALL,
    ENT_CLIENT_REPLY
} ent_client_event_kind;

/* They come in the order in which a replica runs its callbacks. An event, all that it points to,
 * and an entity that has left hold until the next ent_client_receive. */
typedef struct ent_client_event {
    uint32_t kind;   /* ent_client_event_kind */
    uint32_t type;   /* the index of the entity's type */
    uint32_t slot;   /* a small number that no other entity has meanwhile */
    uint32_t index;  /* the field's aliasID, the method's index, or a reply's tag */
    uint32_t item;   /* the item's index */
    uint32_t status; /* of a reply: ent_status */
    ENT_POINTER(const ent_entity, entity); /* NULL for a reply */
    ENT_POINTER(const void, old);          /* the field or the item; or NULL */
    ENT_POINTER(const void, now);          /* that, the struct of arguments, or a reply; or NULL */
} ent_client_event;

ENT_API uint32_t ent_client_event_count(const ent_client *client);
ENT_API const ent_client_event *ent_client_events(const ent_client *client);

/* Asks for events of that kind from now on. */
ENT_API void ent_client_listen(ent_client *client, ent_client_event_kind kind);
/* Asks for the exact changes to a field, in every type that has inherited it from the same one. */
ENT_API ent_status ent_client_watch(ent_client *client, uint32_t type, uint32_t alias);
/* Whether that field's value came in the last packet. */
ENT_API bool ent_client_is_dirty(const ent_entity *entity, uint32_t alias);

/* The value of that key in a field that is a map, or NULL. A key of text is an ent_text. */
ENT_API const void *ent_client_find_value(ent_client *client, const ent_entity *entity,
                                          uint32_t alias, const void *key);

/* ---- Calls and time ---- */

/* As ent_entity_call, with `arguments` laid out as the method's struct of them. With a `tag` other
 * than zero it is as ent_entity_ask, and the reply's event has that tag. */
ENT_API ent_status ent_client_call(ent_client *client, const ent_entity *entity, uint32_t method,
                                   const void *arguments, uint32_t tag);

/* As ent_replica_clock and ent_replica_sample. Each result holds until the next of its kind, and a
 * sample is NULL if there is none. */
ENT_API const ent_replica_time *ent_client_clock(ent_client *client, double seconds,
                                                 double ticks_per_second);
ENT_API const void *ent_client_sample(ent_client *client, const ent_entity *entity, uint32_t alias,
                                      double tick);

ENT_END_DECLS

#endif
