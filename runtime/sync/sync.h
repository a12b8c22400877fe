/* What a world keeps for all its witnesses. A tick has three stages:
 *
 *   publish  for each changed entity: move it in the grid, and encode its news once for each level
 *   build    for each witness: update its view, then copy news or encode what it is owed
 *   settle   count who is watched, and forget the news
 *
 * The first two are split among the caller's workers. A worker writes only to its own scratch
 * space and to the entities or witnesses that it was given, so the bytes cannot depend on how many
 * there are.
 *
 * What a tick reads of an entity is found by its seat, which it takes in its first tick. Those that
 * come together are seated region by region, so what one witness reads lies close together, and
 * apart from what stands idle elsewhere. Seat zero is nobody's. */
#ifndef ENT_SYNC_H
#define ENT_SYNC_H

#include <entdef/witness.h>

#include "calls.h"
#include "core/arena.h"
#include "core/world.h"
#include "grid.h"
#include "update.h"

/* An update in the bytes of its ent_news. */
typedef struct ent_cut {
    uint16_t at, size;
} ent_cut;

enum {
    ENT_CUT_NEAR,
    ENT_CUT_WHOLE,
    ENT_NOT_CUT = UINT16_MAX, /* a size: each receiver encodes for itself */
    ENT_COPY_BYTES = 32       /* this much can always be read at a cut */
};

/* One tick's changes to one entity, for clients who have all that came before. */
typedef struct ent_news {
    uint64_t changed;  /* the first 64 aliasIDs */
    uint32_t near_age; /* of its trail */
    ent_cut cuts[][2]; /* by row, then ENT_CUT_* */
} ent_news;

/* A beacon's, which must have ENT_NEWS_SHARED. */
static inline const ent_news *ent_news_of(uint64_t news)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (const ent_news *)(uintptr_t)(news & ~(uint64_t)7);
}

/* Of its record, with a short alias. */
static inline uint32_t ent_move_size(uint64_t news)
{
    return (uint32_t)(uint8_t)news >> ENT_NEWS_SIZE_SHIFT;
}

/* Kept for each slot of the world. */
typedef struct ent_tenant {
    ent_witness *owner;
    uint64_t generation; /* how many entities have had the slot before */
} ent_tenant;

/* Kept for each seat, in one cache line. */
typedef struct ent_subject {
    ENT_POINTER(const ent_shape, shape);   /* NULL until it has been placed */
    ENT_POINTER(ent_published, published); /* while it is watched, if its shape has any */
    uint64_t changed; /* the first 64 aliasIDs, in a tick in which its beacon has news */
    ent_trail trail;  /* while it is watched */
    float drift;      /* no less than its distance from where the grid has it */
    uint32_t place;
    uint32_t space;
    uint32_t watchers : 31; /* as of the last tick's end */
    uint32_t is_owned : 1;
} ent_subject;

typedef ENT_ARRAY(uint64_t) ent_keys;
typedef ENT_ARRAY(ent_findings) ent_findings_array;

/* What a review of one pair found. */
typedef struct ent_review {
    uint32_t alias;
    uint32_t rank;
    uint32_t band;   /* in which it may settle */
    bool is_current; /* it had all that came before this tick, at the same level */
    bool is_placed;  /* it had the last position, whatever else it lacks */
    bool is_overdue; /* it was waiting already, for values that it may still see */
} ent_review;

typedef struct ent_watch {
    ent_witness *witness;
    uint32_t seat;
} ent_watch;

/* Pages for views. One that is taken from a worker may go back to another. */
typedef struct ent_page_stock {
    struct ent_page *spare;
    uint32_t spare_count;
    uint32_t used_count; /* by its witnesses, in the last tick */
    bool has_run_out;
} ent_page_stock;

typedef struct ent_worker {
    ent_heap heap;
    ent_arena news;
    ent_u32_array postponed;    /* changes that touch what workers share, by index */
    ent_u32_array restless;     /* slots that hold a volatile value back */
    ent_u32_array announced;    /* seats whose beacons have news */
    uint32_t most_unsure_ticks; /* of its witnesses */
    bool has_stopped_witness;
    size_t witness_bytes;
    float largest_step; /* of the entities that moved without a jump */
    ENT_ARRAY(ent_watch) gained;
    ent_u32_array lost;
    ent_u32_array found;
    ent_buffer marks; /* scratch, a byte for each seat */
    ent_keys keys, sorted;
    ent_findings_array findings[2]; /* for the witness that is sending, and for the next */
    ENT_ARRAY(ent_review) reviews;
    ent_buffer record;
    ent_buffer packets;                            /* of all its witnesses, until the next tick */
    uint32_t packets_peak, gained_peak, lost_peak; /* since those arrays last could shrink */
    uint32_t sending_count;                        /* witnesses with packets */
    ent_page_stock stock;
    ENT_ARRAY(uint64_t) traffic; /* for each type, its total and then each aliasID's */
    uint8_t apart[64];           /* from the next worker's cache lines */
} ent_worker;

typedef struct ent_sync {
    ent_sync_hooks hooks;
    ent_world *world;
    uint64_t tick;
    ent_shape **shapes; /* by type index, made on first use */
    ENT_ARRAY(ent_tenant) tenants;
    ent_u32_array seats;              /* by slot */
    ent_u32_array slots;              /* by seat; for a free one, the next that is */
    ENT_ARRAY(ent_entity *) entities; /* by seat */
    uint32_t free_seat;
    ENT_ARRAY(ent_beacon) beacons;
    ent_subject *subjects; /* aligned, within `subject_memory` */
    ent_buffer subject_memory;
    ent_grid grid;
    float jump_distance; /* a move longer than this has its group searched afresh */
    float slack;         /* how far an entity may stray before the grid is told */
    float largest_step;
    uint64_t jump_tick;         /* the last in which any group had a jump */
    uint32_t most_unsure_ticks; /* that any witness can have in this tick */
    ent_scanner scanner;
    ENT_ARRAY(ent_witness *) witnesses; /* neighbours in space are mostly neighbours here */
    uint32_t unreliable_count;
    uint32_t sending_count; /* witnesses with packets that have not been taken */
    ent_worker *workers;
    uint32_t worker_count;
    ent_u32_array traffic_at; /* by type index; empty until traffic has been counted */
    bool is_counting;
    bool missed_entities;   /* the last tick ran out of memory before it had placed them all */
    ent_buffer description; /* made for the first client that needs it */
    ent_post post;
    size_t witness_peak_bytes;
    ent_heap heap;
} ent_sync;

/* The world's, made on first use; or NULL. */
ent_sync *ent_sync_of(ent_world *world);

/* seat.c */

/* Makes the tables long enough for the world's slots. */
bool ent_sync_cover_slots(ent_sync *sync);
void ent_seats_fini(ent_sync *sync);
/* Cannot fail, once the slot is covered. */
uint32_t ent_seat_take(ent_sync *sync, uint32_t slot);
/* For a slot whose entity has been destroyed, and has no owner. */
void ent_seat_vacate(ent_sync *sync, uint32_t slot);
void ent_sync_set_owner(ent_sync *sync, uint32_t slot, ent_witness *owner);

static inline ent_entity *ent_sync_entity(const ent_sync *sync, uint32_t slot)
{
    return sync->world->slots.items[slot].entity;
}

static inline ent_entity *ent_seat_entity(const ent_sync *sync, uint32_t seat)
{
    return sync->entities.items[seat];
}

/* ent_entity_prefetch, for use further ahead. */
ENT_INLINE void ent_entity_load(const ent_entity *entity)
{
    ENT_PREFETCH_FAR(ent_at(entity, -8));
    ENT_PREFETCH_FAR(ent_at(entity, 56));
    ENT_PREFETCH_FAR(ent_at(entity, 120));
    ENT_PREFETCH_FAR(ent_at(entity, 175));
}

/* Runs task(sync, worker index) for every worker. */
void ent_sync_run(ent_sync *sync, void (*task)(void *sync, uint32_t index));

/* The first of a worker's share of `count` things. */
static inline size_t ent_share(const ent_sync *sync, uint32_t worker, size_t count)
{
    return (size_t)((uint64_t)count * worker / sync->worker_count);
}

/* The publish stage. ENT_ERR_MEMORY leaves some entities out of the grid until it runs again. */
bool ent_publish_reserve(ent_sync *sync);
ent_status ent_publish(ent_sync *sync);

/* published.c */

/* Count its watchers, and keep what it needs while it has any. False when out of memory. */
bool ent_subject_watch(ent_sync *sync, uint32_t seat);
void ent_subject_unwatch(ent_sync *sync, uint32_t seat);
/* Takes the entity's dirty mask into the first mask of `published`, less what did not really change
 * or is held back. Histories use the shared heap, so workers must not pass an entity that changed
 * one. Returns whether a volatile value is held back. */
bool ent_published_update(const ent_subject *subject, const ent_entity *entity, bool has_jumped);

/* What changed, in a tick in which its beacon has news. */
static inline const uint64_t *ent_subject_changes(const ent_subject *subject)
{
    return subject->published ? subject->published : &subject->changed;
}

/* Adds the position that clients get to the trail. Only lost packets make older ones matter. */
ENT_INLINE void ent_subject_follow(const ent_sync *sync, ent_subject *subject,
                                   const ent_entity *entity)
{
    const ent_shape_field *field = subject->shape->headed_fields[0];
    ent_trail_follow(&subject->trail, field->field.type,
                     ent_client_value(entity, subject->published, field), (uint32_t)sync->tick,
                     sync->unreliable_count > 0);
}

/* news.c: finds and encodes a watched entity's changes, and returns the value for its beacon. */
uint64_t ent_news_make(ent_sync *sync, ent_worker *worker, ent_subject *subject,
                       const ent_entity *entity, bool has_jumped);

#endif
