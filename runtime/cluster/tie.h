/* A client's view, when its entity's cell is in another process than its connection.
 *
 * The game's witness, at the base, becomes a gate: it keeps the handshake and the client's calls,
 * and passes packets to and from a stand-in, a witness that the cluster makes beside the cell.
 * Whenever the cell moves, the next witness builds the view afresh and the client is told so. What
 * the game set, and the calls that the client is still owed, travel as baggage. */
#ifndef ENT_TIE_H
#define ENT_TIE_H

#include "cluster.h"
#include "server/witness.h"

typedef struct ent_parcel {
    struct ent_parcel *next;
    uint64_t view; /* that sent it, or zero for the gate's own */
    uint32_t size;
    ent_lane lane;
    uint8_t bytes[];
} ent_parcel;

/* The last call to all that a client has had from one life of one entity. */
typedef struct ent_heard {
    uint64_t key;
    uint32_t number, tick;
} ent_heard;

/* Kept beside a gate or a stand-in. */
typedef struct ent_tie {
    ent_relay relay; /* first, for the witness */
    ent_cluster *cluster;
    ent_witness *witness;
    uint32_t index; /* in ent_cluster.ties */

    ent_id id;        /* of the owned entity */
    uint64_t view;    /* the number that gate and stand-in share; zero while there is no other */
    uint16_t process; /* of the other */
    uint64_t window_bytes; /* sent and not yet taken; at a gate, taken and not yet reported */

    /* Of the witness that builds a new view. */
    uint64_t complete_by;       /* zero once the client has been told that it is complete */
    ENT_ARRAY(ent_heard) heard; /* in the witness's heap, since workers add to it */
    ent_table heard_by_key;

    /* Of a gate. */
    uint64_t epoch;        /* of the cell, and */
    uint32_t owner_epoch;  /* of the witness, when the view went away */
    bool is_started;       /* the view has been told that the client is ready */
    bool is_between_views; /* the client has been told of a new one, which is yet to begin */
    uint16_t bundle_number, call_number; /* the last that went to the client */
    uint32_t unacked_views;
    uint32_t answer_count; /* in this tick */
    ent_scribe baggage;
    ent_parcel *parcels, *untaken, **parcels_end;
    uint64_t untaken_bytes, overdue_bytes; /* and of those, the ones from views that have ended */
} ent_tie;

static inline ent_tie *ent_tie_of(const ent_witness *witness)
{
    return witness ? (ent_tie *)witness->relay : NULL;
}

static inline uint64_t ent_heard_key(ent_id id, uint64_t life)
{
    return id ^ (uint16_t)life * 0x9e3779b97f4a7c15u;
}

/* Whether a client's packet of that kind is for the witness that builds its view. */
static inline bool ent_is_answer(uint8_t kind)
{
    return kind == ENT_MESSAGE_ACK || kind == ENT_MESSAGE_ASSEMBLED || kind == ENT_MESSAGE_CALL_ACK;
}

/* tie.c */

/* `relay` needs no `has_had`. NULL when out of memory. */
ent_tie *ent_tie_create(ent_cluster *cluster, ent_witness *witness, ent_relay relay);
/* Leaves the witness without it, and tells nobody. */
void ent_tie_free(ent_tie *tie);
/* Notes that the client has had that call, and all before it. Returns the last that it had until
 * now, or `unknown` if there is none on record. Without memory, the witness stops. */
uint32_t ent_tie_hear(ent_tie *tie, ent_heard heard, uint32_t unknown);
/* Has the witness build from the next tick on, with numbers that follow these. */
void ent_tie_start_view(ent_tie *tie, uint16_t bundle_number, uint16_t call_number, bool is_new);
/* Whether the time has come, once, to tell the client that the view is complete. */
bool ent_tie_completes_view(ent_tie *tie);
/* After a tick's bundles are built. */
void ent_ties_relay(ent_cluster *cluster);
void ent_ties_lose(ent_cluster *cluster, uint16_t process);

/* baggage.c */

void ent_baggage_pack(ent_cluster *cluster, const ent_witness *witness, ent_scribe *out);
/* Only the calls, which come last in it. */
void ent_baggage_add_calls(const ent_witness *witness, ent_scribe *out);
void ent_baggage_unpack(ent_tie *tie, ent_reader *in);

/* gate.c */

/* Puts the view of the witness, which may be NULL, where its entity's cell is. Returns the tie of
 * one that is now to be given a stand-in, which the caller asks for with ent_put_view. */
ent_tie *ent_gate_move(ent_cluster *cluster, ent_witness *witness);
/* `gate` may be NULL. */
void ent_put_view(ent_scribe *out, ent_tie *gate);
/* The two together, in a message of their own. */
void ent_gate_follow(ent_cluster *cluster, ent_witness *witness);
/* Reads what ent_stand_in_leave wrote, for the gate's next move. */
void ent_gate_take_back(ent_cluster *cluster, ent_message *message);
/* Its stand-in is no more. */
void ent_gate_part(ent_tie *gate);
void ent_gate_relay(ent_tie *gate);
ent_note_handler ent_on_view_packet, ent_on_view_stopped;

/* stand_in.c */

/* Reads what ent_put_view wrote. */
void ent_stand_in_read(ent_cluster *cluster, ent_message *message, ent_resident *resident);
/* Sends the last packets of the resident's stand-in, if it has one; and then, into a message that
 * is begun after that, writes its baggage and destroys it. */
void ent_stand_in_drain(ent_resident *resident);
void ent_stand_in_leave(ent_cluster *cluster, ent_resident *resident);
void ent_stand_in_relay(ent_tie *tie);
/* Destroys it, and tells nobody. NULL is allowed. */
void ent_stand_in_dismiss(ent_tie *tie);
ent_note_handler ent_on_view, ent_on_view_start, ent_on_view_answer, ent_on_view_taken,
    ent_on_view_end;

#endif
