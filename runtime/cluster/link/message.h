/* What processes say to each other about an entity, and the means to write and read it.
 *
 * Every message starts with its kind, the entity's id and an epoch. The base gives each placement
 * of a cell a larger epoch than the last, and a message of any other is from the past. */
#ifndef ENT_MESSAGE_H
#define ENT_MESSAGE_H

#include "base/growing_writer.h"

typedef enum ent_message_kind {
    /* From the base to the cell. */
    ENT_CLUSTER_BASE_STATE, /* changes to the base's fields that the owner sees */
    ENT_CLUSTER_CELL_CALL,
    ENT_CLUSTER_RECALL,
    ENT_CLUSTER_OWNER, /* where its owner's view is */
    /* To the base. */
    ENT_CLUSTER_CALL,       /* for any side, from any process; the epoch is an ent_addressing */
    ENT_CLUSTER_KEEP,       /* a copy of a call that waits for the cell where it was made */
    ENT_CLUSTER_RAN,        /* a call that the base keeps. Its number takes the epoch's place */
    ENT_CLUSTER_CELL_STATE, /* space, and changes to the cell's persistent fields */
    ENT_CLUSTER_GONE,       /* an ent_ending, the view handoff */
    /* A migration, in its order. Each has the migration's id first. A cell is created in the same
     * way, with the base for its source, which needs no commit. */
    ENT_CLUSTER_OFFER,    /* source to target: all that the cell is */
    ENT_CLUSTER_READY,    /* target to base, which from now holds the cell's calls */
    ENT_CLUSTER_PREPARED, /* base to source, behind every call that it did send there */
    ENT_CLUSTER_COMMIT,   /* source to base: the target, the view handoff, unhandled calls */
    ENT_CLUSTER_ACTIVATE, /* base to target, in a new epoch: base fields, owner, view, calls */
    ENT_CLUSTER_STAY,     /* source to base, in place of a commit */
    ENT_CLUSTER_CANCEL,   /* to the source or the target */
    /* From the cell to a ghost. */
    ENT_CLUSTER_GHOST, /* its identity, space and ghosted fields; perhaps the owner's too */
    ENT_CLUSTER_GHOST_STATE,
    ENT_CLUSTER_GHOST_CALL,
    ENT_CLUSTER_GHOST_PASSED, /* the cell has left, and is to speak from elsewhere */
    ENT_CLUSTER_GHOST_END,
    ENT_CLUSTER_OWNER_CALL,
    /* From a client proxy to its remote witness, and back. The view's number takes the epoch's
     * place, except in the first. */
    ENT_CLUSTER_VIEW,
    ENT_CLUSTER_VIEW_START, /* the client has finished its handshake */
    ENT_CLUSTER_VIEW_ANSWER,
    ENT_CLUSTER_VIEW_TAKEN, /* so many bytes have gone on to the client */
    ENT_CLUSTER_VIEW_OWNED, /* the list of the client's entities */
    ENT_CLUSTER_VIEW_CALL,  /* the client's, to an entity that it may see */
    ENT_CLUSTER_VIEW_END,
    ENT_CLUSTER_VIEW_RECALL, /* an end that is answered with the view handoff, */
    ENT_CLUSTER_VIEW_RETURN, /* in this */
    ENT_CLUSTER_VIEW_PACKET,
    ENT_CLUSTER_VIEW_STOPPED,
    ENT_CLUSTER_VIEW_DELIVERED, /* calls that the packets after it pass on */
    ENT_CLUSTER_VIEW_HIDDEN,    /* the game has hidden an entity, or no longer does */
    ENT_CLUSTER_VIEW_FENCE,     /* a reply waits for the client to have the state of now, */
    ENT_CLUSTER_VIEW_FENCED,    /* and it has */

    ENT_CLUSTER_ANSWER, /* to a call, from any process. Its ticket takes the epoch's place */

    /* Between any two, to find a base. A search's number takes the epoch's place. */
    ENT_CLUSTER_BASES, /* the processes that share the sender's database */
    ENT_CLUSTER_WHERE,
    ENT_CLUSTER_WHEREABOUTS, /* whether the sender has the base; unasked, when it no longer has */
    ENT_CLUSTER_KIND_COUNT
} ent_message_kind;

/* Why a call has gone to that process. */
typedef enum ent_addressing {
    ENT_ADDRESS_KNOWN,
    ENT_ADDRESS_GUESSED,     /* from the id, so a base that knows of others passes it on */
    ENT_ADDRESS_SENDERS_BASE /* which passes it on, now that it has the sender's writes */
} ent_addressing;

/* How a cell ended. */
typedef enum ent_ending {
    ENT_ENDING_DESTROYED, /* by the game, so the base goes too */
    ENT_ENDING_RECALLED,
    ENT_ENDING_REFUSED /* it could not be made, or had been given up before it arrived */
} ent_ending;

/* One that has arrived. A handler leaves its failure in `in`, and reads all of it or none. */
typedef struct ent_message {
    uint16_t from;
    ent_id id;
    uint64_t epoch;
    ent_reader in;
} ent_message;

void ent_append_float(ent_growing_writer *out, float number);

float ent_read_float(ent_reader *in);
/* Never zero, unless it fails. */
uint16_t ent_read_process(ent_reader *in);
ent_reader ent_read_sized(ent_reader *in);

#endif
