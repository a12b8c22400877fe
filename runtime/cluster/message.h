/* What processes say to each other about an entity, and the means to write and read it.
 *
 * Every message starts with its kind, the entity's id and an epoch. The base gives each placement
 * of a cell a larger epoch than the last, and a message of any other is from the past. */
#ifndef ENT_MESSAGE_H
#define ENT_MESSAGE_H

#include "world/call_queue.h"

typedef enum ent_note {
    /* From the base to the cell. */
    ENT_NOTE_BASE_STATE, /* changes to the base's fields that the owner sees */
    ENT_NOTE_CELL_CALL,
    ENT_NOTE_RECALL,
    /* To the base. */
    ENT_NOTE_CALL,       /* for any side, from any process; it has no epoch */
    ENT_NOTE_CELL_STATE, /* space, and changes to the cell's persistent fields */
    ENT_NOTE_GONE,       /* an ent_ending, the view's baggage */
    /* A migration, in its order. Each has the attempt's ticket first. A cell is created in the same
     * way, with the base for its source, which needs no commit. */
    ENT_NOTE_OFFER,    /* source to target: all that the cell is */
    ENT_NOTE_READY,    /* target to base, which from now holds the cell's calls */
    ENT_NOTE_PREPARED, /* base to source, behind every call that it did send there */
    ENT_NOTE_COMMIT,   /* source to base: the target, the view's baggage, unhandled calls */
    ENT_NOTE_ACTIVATE, /* base to target, in a new epoch: the base's fields, a view, calls */
    ENT_NOTE_STAY,     /* source to base, in place of a commit */
    ENT_NOTE_CANCEL,   /* to the source or the target */
    /* From the cell to a ghost. */
    ENT_NOTE_GHOST, /* its identity, space and ghosted fields */
    ENT_NOTE_GHOST_STATE,
    ENT_NOTE_GHOST_CALL,
    ENT_NOTE_GHOST_PASSED, /* the cell has left, and is to speak from elsewhere */
    ENT_NOTE_GHOST_END,
    /* From a gate to its stand-in, and back. The view's number takes the epoch's place, except in
     * the first. */
    ENT_NOTE_VIEW,
    ENT_NOTE_VIEW_START, /* the client has finished its handshake */
    ENT_NOTE_VIEW_ANSWER,
    ENT_NOTE_VIEW_TAKEN, /* so many bytes have gone on to the client */
    ENT_NOTE_VIEW_END,
    ENT_NOTE_VIEW_PACKET,
    ENT_NOTE_VIEW_STOPPED,
    ENT_NOTE_COUNT
} ent_note;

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

/* A buffer that grows as it is written, and keeps its first failure. */
typedef struct ent_scribe {
    ent_heap *heap;
    ent_buffer bytes;
    ent_status status;
} ent_scribe;

void ent_scribe_clear(ent_scribe *out);
void ent_scribe_fini(ent_scribe *out);
/* A writer with at least that much room, or with a failure; and keeping what it wrote. */
ent_writer ent_scribe_open(ent_scribe *out, size_t room);
void ent_scribe_keep(ent_scribe *out, const ent_writer *written);

void ent_put_number(ent_scribe *out, uint64_t number);
void ent_put_float(ent_scribe *out, float number);
void ent_put_raw(ent_scribe *out, const void *bytes, size_t size);
/* Behind their size. */
void ent_put_sized(ent_scribe *out, const void *bytes, size_t size);
/* Its type, method, flags, `owner` and arguments. */
void ent_put_letter(ent_scribe *out, const ent_queued_call *letter, const uint8_t *arguments);

/* Whether all was read, and well. */
static inline bool ent_read_end(ent_reader *in)
{
    return ent_require(in, !ent_reader_left(in), ENT_ERR_MALFORMED);
}

float ent_read_float(ent_reader *in);
/* Never zero, unless it fails. */
uint16_t ent_read_process(ent_reader *in);
ent_reader ent_read_sized(ent_reader *in);
/* Returns the arguments, unchecked; or NULL. */
const uint8_t *ent_read_letter(ent_reader *in, ent_id id, ent_queued_call *letter);

#endif
