/* A client's view, when its entity's cell is in another process than its connection.
 *
 * The game's witness, at the base, becomes a client proxy: it keeps the handshake and the client's
 * calls, and passes packets to and from a remote witness, which the cluster makes beside the cell.
 * Whenever the cell moves, the next witness builds the view afresh and the client is told so. What
 * the game set, and the calls that the client is still owed, travel as a view handoff. */
#ifndef ENT_VIEW_LINK_H
#define ENT_VIEW_LINK_H

#include "cluster/cluster.h"
#include "protocol/protocol.h"
#include "server/handoff.h"

/* The last call to all that a client has had from one life of one entity. */
typedef struct ent_delivery {
    uint64_t key;
    uint32_t number, tick;
    bool is_for_owner; /* it came as one of owner_calls.h */
    bool is_settled;   /* the client proxy has been told of it, or need not be */
} ent_delivery;

/* What a client proxy and a remote witness both start with. */
typedef struct ent_view_link {
    ent_relay relay; /* first, for the witness */
    ent_cluster *cluster;
    ent_witness *witness;
    uint32_t index; /* in ent_cluster.view_links */
    uint32_t size;  /* of the struct that it starts */

    ent_id id;           /* of the owned entity */
    uint64_t view;       /* the number that the two ends share; zero while there is no other */
    uint16_t process;    /* of the other */
    uint64_t view_count; /* the client's views that have ended */
    uint16_t lineage;    /* of those, the ones that left no handoff, and so no deliveries */

    uint64_t complete_by; /* zero once the client has been told that a new view is complete */
    ENT_ARRAY(ent_delivery) deliveries; /* in the witness's heap, since workers add to it */
    ent_table delivery_by_key;
    bool has_unsettled_deliveries;
    ent_growing_writer seen; /* that part of the last handoff, for a view that moves on at once */
} ent_view_link;

static inline uint64_t ent_delivery_key(ent_id id, uint64_t life)
{
    return id ^ (uint16_t)life * 0x9e3779b97f4a7c15u;
}

/* Whether a client's packet of that kind is for the witness that builds its view. */
static inline bool ent_message_is_answer(uint8_t kind)
{
    return kind == ENT_MESSAGE_ACK || kind == ENT_MESSAGE_ASSEMBLED ||
           kind == ENT_MESSAGE_CALL_ACK || kind == ENT_MESSAGE_TICK_ECHO;
}

/* A zeroed struct of that size, which starts with its link. `relay` needs no `has_had`. NULL when
 * out of memory. */
void *ent_view_link_create(ent_cluster *cluster, ent_witness *witness, ent_relay relay,
                           uint32_t size);
/* Leaves the witness without it, and tells nobody. */
void ent_view_link_free(ent_view_link *link);
/* ent_cluster_begin, for a message to the other end. */
ent_growing_writer *ent_view_link_begin(const ent_view_link *link, ent_message_kind kind);
/* Notes that the client has had that call, and all before it. Returns the last that it had until
 * now, or `unknown` if there is none on record. Without memory, the witness stops. */
uint32_t ent_view_link_note(ent_view_link *link, ent_delivery delivery, uint32_t unknown);
/* Reading one notes it. */
void ent_view_link_put_delivery(ent_growing_writer *out, const ent_view_link *link,
                                const ent_delivery *delivery);
void ent_view_link_read_delivery(ent_reader *in, ent_view_link *link);
/* Once, when a new view is complete, gives the packet that tells the client so. */
bool ent_view_link_completes(ent_view_link *link, ent_packet *packet);
/* After a tick's bundles are built. */
void ent_view_links_relay(ent_cluster *cluster);
/* For the replies that wait. A fence follows the changes that this tick has sent to the view's
 * process. */
void ent_view_links_send_fences(ent_cluster *cluster);
void ent_view_links_lose(ent_cluster *cluster, uint16_t process);

#endif
