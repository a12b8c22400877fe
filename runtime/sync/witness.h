/* The inside of a witness.
 *
 * Each entity in view is a pair, with the set of properties that this client is still owed. Out of
 * detail range, over budget, lost on the way and newly in view all come to that one set. A pair
 * that is owed nothing it may see is settled: it holds a band of distances, and a tick only
 * copies news to it. Any other pair is reviewed every tick. */
#ifndef ENT_WITNESS_H
#define ENT_WITNESS_H

#include <entdef/capture.h>

#include "outbox.h"
#include "sync.h"

enum {
    ENT_PAGE_PAIRS = 64
};

/* The pairs of 64 aliases in a row. Where there is none, the seat is zero. */
typedef struct ent_page {
    union {
        uint64_t taken; /* by a pair, or by one whose leaving the client may not have heard of */
        struct ent_page *next_spare;
    };
    uint64_t paired;
    uint64_t leaving; /* yet to be sent */
    /* News that the level withholds may be missing from the pending set. It is clear for most far
     * pairs, which are owed all of that anyway. */
    uint64_t withholding;
    ent_pair pairs[ENT_PAGE_PAIRS];
    /* The first 64 aliasIDs. Unless the pair is waiting, bits that its level allows mean nothing,
     * which lets a copy of news add to it without knowing the level's mask. */
    uint64_t pending[ENT_PAGE_PAIRS];
} ent_page;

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
    ENT_SENT_MOVES = 16   /* the mask is of a page's pairs, each sent some of its `move_bits` */
};

/* One word of what an unacknowledged bundle says about one pair. Its alias is not used again
 * until the bundle has a fate. */
typedef struct ent_sent {
    uint64_t mask;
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

/* A message too large for a packet: a record, or with no alias the schema. */
typedef struct ent_transfer {
    ent_id id;
    uint64_t tick;
    uint64_t *mask; /* the properties in it, which go nowhere else until it has arrived */
    uint32_t words;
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

/* What a cluster keeps beside a witness, whose view may move between processes. */
typedef struct ent_relay {
    /* Stands in for ent_witness_take. */
    bool (*take)(struct ent_relay *relay, ent_packet *packet);
    /* Sees each packet from the client first. False leaves it to the witness. */
    bool (*intercept)(struct ent_relay *relay, const uint8_t *bytes, size_t size,
                      ent_status *status);
    /* Whether an earlier view already passed the posted letter on. Workers call it. */
    bool (*has_had)(struct ent_relay *relay, const ent_letter *letter);
    void (*destroy)(struct ent_relay *relay);
    bool is_stand_in; /* the witness is a cell's, and its client is connected to the base */
} ent_relay;

/* What every tick reads comes first. */
struct ent_witness {
    ent_recorder recorder;
    ent_relay *relay;
    ent_sync *sync;
    ent_outbox outbox;
    ent_status status;
    ent_phase phase;
    ENT_ARRAY(ent_page *) pages;
    ent_u32_array fringe;  /* the seats, once each, that could come within the radius next */
    float fringe_travel;   /* how much closer anything can have come since it was made */
    uint32_t fringe_limit; /* past this many, it is made afresh */
    ent_eye eye;           /* as of the last tick; x is NaN when it has no place */
    uint32_t space;
    uint32_t owned_slot;
    uint32_t owned_seat, owned_alias; /* as of the last tick */
    uint32_t waiting_count, leaving_count;
    bool has_viewpoint;
    bool is_view_away;  /* it takes the client's calls, and another process builds the view */
    bool needs_refresh; /* every pair is to be reviewed, and the grid searched afresh */
    bool is_released;
    uint64_t heard_tick; /* when the client last owed no answer, or gave one */
    ent_witness_def def;
    ENT_ARRAY(ent_override) overrides; /* in slot order */
    ENT_ARRAY(ent_pair_rest) rests;    /* by alias */
    ent_flights flights;
    ent_transfers transfers;
    ent_witness_calls calls;
    ent_heap heap;
    ent_viewpoint viewpoint;
    ent_buffer kept_packets;
    uint32_t index; /* in ent_sync.witnesses */
    uint8_t client_version;
    bool needs_schema;
};

/* One witness's part of a tick. */
typedef struct ent_build {
    ent_sync *sync;
    ent_worker *worker;
    ent_witness *witness;
    const ent_witness *next; /* whose pairs to load while it looks */
    ent_findings_array *room;
    ent_findings *findings; /* NULL until it has looked; then one for each page */
    uint64_t tick;
    /* Every bundle from this many ticks ago or more has been acknowledged or found lost. */
    uint32_t unsure_ticks;
    uint32_t record_limit; /* a larger record goes as a transfer */
    uint16_t number_before;
    bool is_full; /* the budget is spent */
} ent_build;

static inline float ent_square_of(float distance)
{
    return distance * distance;
}

static inline ent_viewpoint ent_witness_viewpoint(const ent_witness *witness, uint32_t owned_seat)
{
    const ent_beacon *beacon = &witness->sync->beacons.items[owned_seat];
    return witness->has_viewpoint
               ? witness->viewpoint
               : (ent_viewpoint){witness->sync->subjects[owned_seat].space, beacon->x, beacon->z};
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

/* The next packet that this witness has built itself. */
static inline bool ent_witness_take(ent_witness *witness, ent_packet *packet)
{
    if (ent_outbox_is_empty(&witness->outbox))
        return false;
    *packet = ent_outbox_take(&witness->outbox);
    witness->sync->sending_count -= ent_outbox_is_empty(&witness->outbox);
    return true;
}

/* Forgets all that the client has been told or is owed, but for a schema on its way. */
void ent_witness_forget_view(ent_witness *witness);
/* Frees what a witness that is stopped or destroyed holds. Neither is for workers. */
void ent_witness_release(ent_witness *witness);
/* ent_witness_set_owned, whoever has the entity's base. */
ent_status ent_witness_own(ent_witness *witness, ent_entity *entity);

/* capture.c: frames a packet for the recorder, which must be set. */
void ent_capture_packet(const ent_witness *witness, ent_packet packet, bool is_from_client);

/* page.c */

bool ent_page_add(ent_witness *witness, ent_worker *worker);
void ent_page_remove_last(ent_witness *witness, ent_worker *worker);
/* At the end of a tick: a stock that ran out gets a margin, and a trim takes most of any excess. */
void ent_page_restock(ent_worker *worker, bool is_trimming);
void ent_page_stock_limit(ent_worker *worker, uint32_t most);

static inline ent_page *ent_page_of(const ent_witness *witness, uint32_t alias)
{
    return witness->pages.items[alias / ENT_PAGE_PAIRS];
}

static inline uint64_t ent_alias_bit(uint32_t alias)
{
    return (uint64_t)1 << (alias % ENT_PAGE_PAIRS);
}

/* pair.c */

static inline ent_pair *ent_pair_of(const ent_witness *witness, uint32_t alias)
{
    return &ent_page_of(witness, alias)->pairs[alias % ENT_PAGE_PAIRS];
}

/* These two take any number. */

static inline bool ent_alias_is_taken(const ent_witness *witness, uint32_t alias)
{
    return alias / ENT_PAGE_PAIRS < witness->pages.count &&
           ent_page_of(witness, alias)->taken & ent_alias_bit(alias);
}

static inline bool ent_alias_is_paired(const ent_witness *witness, uint32_t alias)
{
    return ent_alias_is_taken(witness, alias) && ent_pair_of(witness, alias)->seat;
}

static inline const ent_shape *ent_pair_shape(const ent_witness *witness, const ent_pair *pair)
{
    return witness->sync->subjects[pair->seat].shape;
}

static inline uint32_t ent_pair_row(const ent_pair *pair)
{
    return pair->flags & ENT_PAIR_OWNED ? ENT_OWNER_ROW : ENT_LEVEL_ROWS + (uint32_t)pair->level;
}

/* The allow-mask: all that this pair may be sent now. */
static inline const uint64_t *ent_pair_allowed(const ent_pair *pair, const ent_shape *shape)
{
    return ent_shape_row(shape, ent_pair_row(pair));
}

static inline uint64_t *ent_pair_baselines(const ent_witness *witness, uint32_t alias)
{
    return witness->rests.items[alias].words;
}

static inline uint64_t *ent_pair_pending(const ent_witness *witness, uint32_t alias,
                                         const ent_shape *shape, uint32_t word)
{
    return word ? ent_pair_baselines(witness, alias) + shape->history_count + word - 1
                : &ent_page_of(witness, alias)->pending[alias % ENT_PAGE_PAIRS];
}

static inline void ent_pair_clear(ent_pair *pair, uint32_t flags)
{
    pair->flags = (uint8_t)(pair->flags & ~flags);
}

/* Unsettles the pair, and makes this its tick. */
static inline void ent_pair_stamp(ent_pair *pair, uint64_t tick)
{
    pair->flags |= ENT_PAIR_UNSETTLED;
    pair->mark = tick & ENT_MAX_MARK;
}

/* Since its tick. It wraps, and so errs on the side of whole positions. */
static inline uint32_t ent_pair_age(const ent_pair *pair, uint64_t tick)
{
    return pair->flags & ENT_PAIR_UNSETTLED ? ((uint32_t)tick - pair->mark) & ENT_MAX_MARK
                                            : UINT32_MAX;
}

/* The alias of the slot's pair, or ENT_NO_ALIAS. It searches the whole view. */
uint32_t ent_pair_find(const ent_witness *witness, uint32_t slot);
/* Gives the seat the lowest free alias, none being below `*alias`, and owes it everything. */
bool ent_pair_add(ent_build *build, uint32_t seat, uint32_t *alias);
/* Owes the client its leaving, if it may know of it. */
void ent_pair_remove(ent_build *build, uint32_t alias);
void ent_pair_free_rest(ent_witness *witness, uint32_t alias);
/* Has a pair reviewed until it is settled again, with its pending set exact. */
void ent_pair_wait(ent_witness *witness, uint32_t alias, uint64_t tick);
void ent_pair_owe_enter(ent_witness *witness, uint32_t alias);
void ent_pair_owe_leave(ent_witness *witness, uint32_t alias);
/* The client has the composite values in that word of a mask, as they were at `tick`. */
void ent_pair_confirm(ent_witness *witness, uint32_t alias, uint32_t word, uint64_t mask,
                      uint64_t tick);

/* fringe.c */

/* Moves the eye. Puts in the worker's `found`, once each, the seats that have no pair and have come
 * within the radius. */
bool ent_fringe_search(ent_build *build);
/* For an entity that has left the view, and could come back. */
bool ent_fringe_add(ent_witness *witness, uint32_t seat);
/* Removes from the worker's `found` the seats that have a pair or are in the fringe. */
void ent_fringe_keep_unknown(ent_build *build);

/* view.c */

/* Adds a pair for each entity that has come into view, and fills the findings. */
void ent_view_look(ent_build *build);
/* Decides whether the pair stays and at what level, and adds this tick's changes to what it is
 * owed. False if it has gone. */
bool ent_view_review(ent_build *build, uint32_t alias, ent_review *review);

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
/* Opens one, when none is, if it could hold that much. */
void ent_bundle_open_if_room(ent_build *build, size_t size);
void ent_bundle_close(ent_build *build);
/* While some fate is open: sends an empty bundle, unless this tick has sent another. */
void ent_bundle_probe(ent_build *build);

/* record.c */

/* Sends a reviewed pair what it is owed, or leaves it waiting. */
void ent_record_send(ent_build *build, const ent_review *review);
void ent_record_review_and_send(ent_build *build, uint32_t alias);
void ent_record_send_leaves(ent_build *build);

/* load.c: a tick mostly waits on memory, so each of these starts loading what a later step reads.
 */

/* For the next three of `count`, each a step further from its turn. A scan loads the pairs. */
void ent_load_witnesses(ent_witness *const *next, size_t count);
/* For pairs that have news or are due, once it has looked; and later, for their entities. */
void ent_load_findings(const ent_build *build, const ent_page *page, const ent_findings *found);
void ent_load_entities(const ent_build *build);

/* copy.c */

/* Sends their news to those of a page's pairs that have nothing else, and clears their bits. Their
 * rows count from `first_row`. */
void ent_copy_news(ent_build *build, uint32_t number, ent_findings *found, uint32_t first_row);
/* Owes the same pairs what their levels withheld of it. */
void ent_copy_withheld(const ent_build *build, uint32_t number, uint64_t shared);
/* The most bytes that copying all that the findings list can take. */
uint64_t ent_copy_size(const ent_build *build);

/* build.c */

/* Builds for each in turn. There is at least one. */
void ent_build_all(ent_worker *worker, ent_witness *const *witnesses, size_t count);
size_t ent_witness_bytes(const ent_witness *witness);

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
void ent_transfer_restrict(ent_witness *witness, uint32_t alias, const uint64_t *allowed);
const ent_transfer *ent_transfer_of_alias(const ent_witness *witness, uint32_t alias);
/* Whether a transfer could arrive late and undo an enter: one about the same entity under an
 * earlier alias, or one that gives the client another entity to own. */
bool ent_transfer_may_undo(const ent_witness *witness, ent_id id, bool is_owned);
/* The client has assembled the oldest `count`. */
ent_status ent_transfer_arrived(ent_witness *witness, uint32_t count);
void ent_transfers_fini(ent_witness *witness);

#endif
