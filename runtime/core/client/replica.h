/* The inside of a replica. */
#ifndef ENT_REPLICA_H
#define ENT_REPLICA_H

#include <entdef/replica.h>

#include "bundle_decoder.h"
#include "clock.h"
#include "protocol/call_wire.h"
#include "samples.h"
#include "watchers.h"

typedef enum ent_replica_phase {
    ENT_REPLICA_NEW,
    ENT_REPLICA_GREETING,
    ENT_REPLICA_AWAITING_SCHEMA,
    ENT_REPLICA_PLAYING
} ent_replica_phase;

typedef struct ent_replica_calls {
    ent_call_queue outgoing;
    ent_buffer packet;             /* the last that the caller was handed */
    ent_growing_writer translated; /* the last arguments that crossed to the server's schema */
    ent_call_receiver receiver;
    ent_buffer replies; /* the start of one whose end is yet to come */
    uint32_t owed_acks;
    uint16_t number;
} ent_replica_calls;

struct ent_replica {
    ent_replica_def def;
    ent_status status;
    ent_replica_phase phase;
    bool is_unreliable, is_receiving;
    /* Entities that have left, and the marks of changes, stay until the next packet. */
    bool keeps_news, has_news;
    bool is_playback;   /* its packets are from a capture */
    ent_world *world;   /* in the client's schema: the one that the caller sees */
    ent_world *foreign; /* in the server's, if that differs */
    ent_bundle_decoder decoder;
    ent_schema_adapter adapter;
    ent_replica_calls calls;
    ent_samples samples;
    ent_watchers watchers;
    ent_clock clock;
    uint64_t tick, echoed_tick;

    uint16_t newest;                   /* no bundle up to this number can be applied any more */
    uint64_t applied[ENT_WINDOW / 64]; /* by number, modulo the window */
    uint32_t unreported;               /* numbers passed since the last acknowledgement */
    bool owes_ack, owes_refusal, owes_hello_again;
    uint32_t owed_assembled, owed_new_views;

    ent_buffer fragments;
    uint32_t message_size; /* that they are to add up to; zero between messages */
    uint16_t number_before;

    uint8_t packet[8 + ENT_WINDOW / 8];
    char error[1024];
};

/* The twin, in the server's schema, of an entity that the game is shown; NULL unless it is live. */
static inline const ent_entity *ent_replica_held(const ent_replica *replica,
                                                 const ent_entity *shown)
{
    if (!ent_entity_is_alive(shown) || shown->world != replica->world)
        return NULL;
    return replica->foreign ? ent_world_find(replica->foreign, shown->id) : shown;
}

/* Stops it for good, and returns `status`. */
ent_status ent_replica_stop(ent_replica *replica, ent_status status);

/* replica_calls.c */

/* The call transport of the replica's world. */
ent_status ent_replica_send(void *context, ent_entity *entity, ent_queued_call call,
                            ent_broadcast_id broadcast, const uint8_t *arguments);
bool ent_replica_pack_calls(ent_replica *replica, ent_packet *packet);
ent_status ent_replica_read_calls(ent_replica *replica, uint32_t kind, ent_reader *in);
ent_status ent_replica_read_replies(ent_replica *replica, ent_reader *in);
void ent_replica_calls_fini(ent_replica *replica);

#endif
