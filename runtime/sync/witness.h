/* The inside of a witness.
 *
 * Each entity in view is a pair, with the set of properties that this client is still owed. Out of
 * detail range, over budget, lost on the way and newly in view all come to that one set. A pair
 * that is owed nothing it may see is settled: its probe holds a band of distances, and a tick only
 * copies news to it. Any other pair is reviewed every tick. */
#ifndef ENT_WITNESS_H
#define ENT_WITNESS_H

#include <entdef/capture.h>

#include "outbox.h"
#include "sync.h"

/* ent_pair.flags */
enum {
    ENT_PAIR_OWNED = 1,
    ENT_PAIR_ENTER_DUE = 2,   /* the client has yet to be sent its creation, or must be again */
    ENT_PAIR_UNCONFIRMED = 4, /* it was sent, and not yet acknowledged */
    ENT_PAIR_TOLD = 8,        /* the client may know its alias, so must hear of it leaving */
    ENT_PAIR_LEVEL_DUE = 16,
    ENT_PAIR_WAITING = 32,  /* it has been owed something since `tick` */
    ENT_PAIR_TRANSFER = 64, /* some of it is travelling on the reliable lane */
    ENT_PAIR_GONE = 128     /* it has left, and is removed at the end of this tick */
};

typedef struct ent_pair {
    /* The first 64 aliasIDs. Unless it is waiting, bits that its level allows mean nothing, which
     * lets a copy of news add to it without knowing the level's mask. */
    uint64_t pending;
    uint32_t tick; /* when it began to wait; or else, when it was last sent a whole position */
    uint16_t alias;
    uint8_t level;
    uint8_t flags;
} ent_pair;

/* The rest of a pair whose type has composite properties or more than 64. */
typedef struct ent_pair_rest {
    /* For each history, the tick that the client is known to have; then more pending words. */
    uint64_t *words;
    uint32_t size_bytes;
} ent_pair_rest;

/* ent_override.flags */
enum {
    ENT_OVERRIDE_SHOWN = 1,
    ENT_OVERRIDE_HIDDEN = 2,
    ENT_OVERRIDE_LISTED = 4
};

typedef struct ent_override {
    uint64_t generation; /* the slot may have passed to another entity, even of the same id */
    uint32_t slot;
    int8_t shown_level, listed_level;
    uint8_t flags;
} ent_override;

/* ent_sent.kind */
enum {
    ENT_SENT_VALUES = 0,
    ENT_SENT_LEVEL = 1,
    ENT_SENT_ENTER = 2,
    ENT_SENT_LEAVE = 4,
    ENT_SENT_HISTORY = 8, /* once acknowledged, it moves a baseline */
    ENT_SENT_MOVE = 16    /* in place of a mask: some of the shape's `move_bits` */
};

/* One word of what an unacknowledged bundle says about one pair. */
typedef struct ent_sent {
    uint64_t mask;
    uint32_t slot;
    uint16_t alias;
    uint8_t word;
    uint8_t kind;
} ent_sent;

typedef struct ent_flight {
    uint64_t tick;
    uint32_t sent_count; /* zero for a probe */
    uint8_t kinds;       /* of all its ent_sent */
} ent_flight;

/* Numbered bundles that are neither acknowledged nor known to be lost, oldest first. */
typedef struct ent_flights {
    ENT_ARRAY(ent_flight) bundles;
    ENT_ARRAY(ent_sent) sent;
    uint64_t last_number; /* of the newest bundle; they count from one */
    uint64_t lost_count;
} ent_flights;

/* A message too large for a packet: a record, or with slot zero the schema. */
typedef struct ent_transfer {
    ent_id id;
    uint64_t tick;
    uint64_t *mask; /* the properties in it, which go nowhere else until it has arrived */
    uint32_t words;
    uint32_t slot;
    uint16_t alias;
    bool is_enter, is_owned;
} ent_transfer;

typedef struct ent_transfers {
    ENT_ARRAY(ent_transfer) list; /* oldest first */
    ent_buffer bytes;             /* of the newest, while some are unsent */
    uint32_t sent_bytes;
    uint16_t number_before; /* of the last bundle before the newest one's tick */
    uint64_t
        contested_tick; /* when an entity that is not the owned one last had to wait its turn */
} ent_transfers;

typedef enum ent_phase {
    ENT_PHASE_SILENT,  /* awaiting the client's greeting */
    ENT_PHASE_GREETED, /* the next tick answers it */
    ENT_PHASE_DESCRIBING,
    ENT_PHASE_PLAYING
} ent_phase;

/* What a cluster keeps beside a witness whose view has moved between processes. */
typedef struct ent_relay {
    /* Stands in for ent_outbox_take. */
    bool (*take)(struct ent_relay *relay, ent_packet *packet);
    /* Sees each packet from the client first. False leaves it to the witness. */
    bool (*intercept)(struct ent_relay *relay, const uint8_t *bytes, size_t size,
                      ent_status *status);
    /* Whether an earlier view already passed the posted letter on. Workers call it. */
    bool (*has_had)(const struct ent_relay *relay, const ent_letter *letter);
    void (*destroy)(struct ent_relay *relay);
    bool is_stand_in; /* the witness is a cell's, and its client is connected to the base */
} ent_relay;

struct ent_witness {
    ent_sync *sync;
    ent_witness_def def;
    ent_status status;
    ent_phase phase;
    uint32_t owned_slot;
    bool has_viewpoint;
    bool is_view_away;  /* it takes the client's calls, and another process builds the view */
    bool needs_refresh; /* every pair is to be reviewed, and the grid searched afresh */
    ent_viewpoint viewpoint;
    ent_eye eye; /* as of the last tick; x is NaN when it has no place */
    uint32_t space;
    ENT_ARRAY(ent_probe) probes; /* in slot order, beside `pairs` */
    ENT_ARRAY(ent_pair) pairs;
    ent_u32_array fringe;  /* slots of the entities that could come within the radius next */
    uint32_t fringe_limit; /* past this many, it is made afresh */
    float fringe_travel;   /* how much closer anything can have come since it was made */
    ent_outbox outbox;
    ENT_ARRAY(ent_override) overrides; /* in slot order */
    ENT_ARRAY(uint16_t) leaving;       /* aliases whose leaving is yet to be sent */
    ENT_ARRAY(uint64_t) used_aliases;
    ENT_ARRAY(ent_pair_rest) rests; /* by alias */
    ent_flights flights;
    ent_transfers transfers;
    ent_witness_calls calls;
    uint64_t heard_tick; /* when the client last owed no answer, or gave one */
    uint8_t client_version;
    bool needs_schema;
    bool is_released;
    uint32_t waiting_count;
    uint32_t index; /* in ent_sync.witnesses */
    ent_recorder recorder;
    ent_relay *relay;
    ent_heap heap; /* last, since a tick seldom reads most of it */
};

/* One witness's part of a tick. */
typedef struct ent_build {
    ent_sync *sync;
    ent_worker *worker;
    ent_witness *witness;
    uint64_t tick;
    /* Every bundle from this many ticks ago or more has been acknowledged or found lost. */
    uint32_t unsure_ticks;
    uint32_t record_limit; /* a larger record goes as a transfer */
    uint16_t number_before;
    uint32_t gone_count;
    bool is_full;    /* the budget is spent */
    bool was_behind; /* the last tick left something waiting */
} ent_build;

static inline float ent_square_of(float distance)
{
    return distance * distance;
}

/* Squared; or negative, when the grid is off. */
static inline float ent_leave_distance2(const ent_witness *witness)
{
    return witness->def.radius > 0 ? ent_square_of(witness->def.radius + witness->def.hysteresis)
                                   : -1;
}

/* A larger record goes as a transfer. It is half the budget, so that the owned entity always leaves
 * room for one more. */
static inline uint32_t ent_record_limit(const ent_witness *witness)
{
    uint32_t size = witness->def.max_packet_bytes, half = witness->def.budget_bytes / 2;
    return (half && half < size ? half : size) - ENT_BUNDLE_OVERHEAD;
}

/* Stops the witness for good. Returns false, so that a failing step can end with it. */
static inline bool ent_witness_fail(ent_witness *witness, ent_status status)
{
    witness->status = witness->status ? witness->status : status;
    return false;
}

/* Forgets all that the client has been told or is owed, but for a schema on its way. */
void ent_witness_forget_view(ent_witness *witness);
/* Frees what a witness that is stopped or destroyed holds. Neither is for workers. */
void ent_witness_release(ent_witness *witness);
/* ent_witness_set_owned, whoever has the entity's base. */
ent_status ent_witness_own(ent_witness *witness, ent_entity *entity);
void ent_sync_unwatch(ent_sync *sync, uint32_t slot);

/* capture.c: frames a packet for the recorder, which must be set. */
void ent_capture_packet(const ent_witness *witness, ent_packet packet, bool is_from_client);

/* pair.c */

static inline const ent_subject *ent_pair_subject(const ent_witness *witness, uint32_t index)
{
    return &witness->sync->subjects.items[ent_probe_slot(witness->probes.items[index])];
}

/* The allow-mask: all that this pair may be sent now. */
static inline const uint64_t *ent_pair_allowed(const ent_pair *pair, const ent_shape *shape)
{
    return pair->flags & ENT_PAIR_OWNED ? shape->owner : ent_shape_level(shape, pair->level);
}

static inline uint64_t *ent_pair_baselines(const ent_witness *witness, const ent_pair *pair)
{
    return witness->rests.items[pair->alias].words;
}

static inline uint64_t *ent_pair_pending(const ent_witness *witness, ent_pair *pair,
                                         const ent_shape *shape, uint32_t word)
{
    return word ? ent_pair_baselines(witness, pair) + shape->history_count + word - 1
                : &pair->pending;
}

static inline void ent_probe_unsettle(ent_probe *probe)
{
    probe->band = ENT_EMPTY_BAND;
}

/* Whether there is a pair for the slot; `index` is where it is, or would go. */
bool ent_pair_find(const ent_witness *witness, uint32_t slot, uint32_t *index);
/* The same, for the pair that had this alias when something was sent. */
bool ent_pair_find_sent(const ent_witness *witness, uint32_t slot, uint16_t alias, uint32_t *index);
/* Gives a new pair its alias, and owes it everything. */
bool ent_pair_init(ent_witness *witness, ent_pair *pair, const ent_shape *shape, bool is_owned);
/* Queues its leaving if the client may know of it. */
bool ent_pair_fini(ent_witness *witness, const ent_pair *pair);
void ent_pair_free_rest(ent_witness *witness, uint16_t alias);
/* Has a pair reviewed until it is settled again, with its pending set exact. */
void ent_pair_wait(ent_witness *witness, uint32_t index, uint64_t tick);
void ent_pair_owe_enter(ent_witness *witness, ent_pair *pair, const ent_shape *shape);
/* The client has the composite values in that word of a mask, as they were at `tick`. */
void ent_pair_confirm(ent_witness *witness, const ent_pair *pair, const ent_shape *shape,
                      uint32_t word, uint64_t mask, uint64_t tick);

/* fringe.c */

/* Moves the eye. Puts in the worker's keys every slot that has come within the radius, and some
 * that were within it already. */
bool ent_fringe_search(ent_build *build);
/* For an entity that has left the view, and could come back. */
bool ent_fringe_add(ent_witness *witness, uint32_t slot);

/* view.c */

/* Adds a pair for each entity that has come into view. */
bool ent_view_admit(ent_build *build);
/* Decides whether the pair stays and at what level, and adds this tick's changes to what it is
 * owed. False if it has gone. */
bool ent_view_review(ent_build *build, uint32_t index, ent_review *review);
void ent_view_remove_gone(ent_build *build);

/* override.c */

/* The level to which the caller has pinned an entity, ENT_LEVEL_UNSEEN if hidden, or else this. */
enum {
    ENT_NOT_OVERRIDDEN = -3
};
int ent_override_level(const ent_witness *witness, const ent_entity *entity);
void ent_override_prune(ent_witness *witness);

/* bundle.c */

/* Appends a record to the open bundle, or to a new one. False when the budget has no room for it.
 */
bool ent_bundle_add(ent_build *build, const uint8_t *head, size_t head_size, const uint8_t *body,
                    size_t body_size);
bool ent_bundle_make_room(ent_build *build, size_t size);
void ent_bundle_close(ent_build *build);
/* Sends an empty bundle, if an answer to it would settle the fate of earlier ones. */
void ent_bundle_probe(ent_build *build);

/* record.c */

/* Sends a reviewed pair what it is owed, or leaves it waiting. */
void ent_record_send(ent_build *build, const ent_review *review);
void ent_record_review_and_send(ent_build *build, uint32_t index);
void ent_record_send_leaves(ent_build *build);

/* load.c: a tick mostly waits on memory, so each of these starts loading what a later step reads.
 */

/* For the next witness, at three points in the work on this one. `next` may be NULL. */
void ent_load_view(const ent_witness *next);
void ent_load_outbox(const ent_witness *next);
void ent_load_owned(const ent_witness *next);
/* For the pairs that are due: first what finds their entities, and later those. */
void ent_load_due_pairs(const ent_build *build);
void ent_load_due_entities(const ent_build *build);

/* copy.c */

/* Copy news to the pairs that the findings say have nothing else. */
void ent_copy_moves(ent_build *build);
void ent_copy_shared(ent_build *build);
/* The most bytes that doing so can take. */
uint64_t ent_copy_size(const ent_build *build);
/* Copies a move to one pair. False if it must go the long way. */
bool ent_copy_move(ent_build *build, uint32_t index);

/* build.c */

/* `next`, which may be NULL, is the witness to start loading meanwhile. */
void ent_witness_build(ent_witness *witness, ent_worker *worker, const ent_witness *next);

/* flight.c */

/* Notes something about the open bundle. */
bool ent_flight_note(ent_witness *witness, ent_sent sent);
/* What follows from the fate of something sent at `tick`. A stream has every fate at once. */
void ent_sent_arrived(ent_witness *witness, const ent_sent *sent, uint64_t tick);
ent_status ent_flight_read_ack(ent_witness *witness, ent_reader *in);

/* transfer.c */

bool ent_transfer_may_start(ent_build *build, bool is_owned);
/* Starts sending `transfers.bytes`, and takes a copy of the mask. */
bool ent_transfer_start(ent_build *build, ent_transfer transfer, const uint64_t *mask);
/* Sends as much of it as the budget allows. */
void ent_transfer_continue(ent_build *build);
/* Abandons the pair's transfer if some is unsent and `allowed`, which may be NULL, does not cover
 * it. */
void ent_transfer_restrict(ent_witness *witness, ent_pair *pair, const ent_shape *shape,
                           const uint64_t *allowed);
const ent_transfer *ent_transfer_of_alias(const ent_witness *witness, uint16_t alias);
/* Whether a transfer could arrive late and undo an enter: one about the same entity under an
 * earlier alias, or one that gives the client another entity to own. */
bool ent_transfer_may_undo(const ent_witness *witness, ent_id id, bool is_owned);
/* The client has assembled the oldest `count`. */
ent_status ent_transfer_arrived(ent_witness *witness, uint32_t count);
void ent_transfers_fini(ent_witness *witness);

#endif
