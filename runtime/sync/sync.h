/* What a world keeps for all its witnesses. A tick has three stages:
 *
 *   publish  for each changed entity: move it in the grid, and encode its news once for each level
 *   build    for each witness: update its view, then copy news or encode what it is owed
 *   settle   count who is watched, and forget the news
 *
 * The first two are split among the caller's workers. A worker writes only to its own scratch
 * space and to the entities or witnesses that it was given, so the bytes cannot depend on how many
 * there are. */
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

/* One tick's changes to one entity, for other clients who have all that came before. */
typedef struct ent_news {
    uint64_t changed;  /* the first 64 aliasIDs */
    uint32_t near_age; /* ticks since `near_since` */
    ent_cut cuts[][2]; /* by level, then ENT_CUT_* */
} ent_news;

/* The beacon must have ENT_NEWS_SHARED. */
static inline const ent_news *ent_beacon_news(const ent_beacon *beacon)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (const ent_news *)(uintptr_t)(beacon->news & ~(uint64_t)7);
}

static inline uint32_t ent_move_size(uint64_t news)
{
    return (uint32_t)news >> ENT_NEWS_SIZE_SHIFT & 15;
}

/* Kept beside each slot of the world. */
typedef struct ent_subject {
    const ent_shape *shape; /* NULL until the entity's first tick, and for a type no client sees */
    ent_published *published; /* NULL while nobody watches */
    ent_witness *owner;
    ent_grid_place place;
    float anchor_x, anchor_z; /* where the grid has it, which is within `slack` of where it is */
    uint32_t space;
    uint32_t watchers;   /* as of the last tick's end */
    uint64_t generation; /* how many entities have had the slot before */
} ent_subject;

/* What a review of one pair found. */
typedef struct ent_review {
    uint32_t index;
    uint32_t rank;
    uint32_t band;   /* in which it may settle */
    bool is_current; /* it had all that came before this tick, at the same level */
    bool is_placed;  /* it had the last position, whatever else it lacks */
} ent_review;

typedef struct ent_watch {
    ent_witness *witness;
    uint32_t slot;
} ent_watch;

typedef struct ent_worker {
    ent_heap heap;
    ent_arena news;
    ent_u32_array postponed;    /* changes that touch what workers share, by index */
    ent_u32_array restless;     /* slots that hold a volatile value back */
    ent_u32_array announced;    /* slots whose beacons have news */
    uint32_t most_unsure_ticks; /* of its witnesses */
    bool has_stopped_witness;
    size_t witness_bytes;
    float largest_step; /* of the entities that moved without a jump */
    ENT_ARRAY(ent_watch) gained;
    ent_u32_array lost;
    ent_keys keys, sorted;
    ENT_ARRAY(ent_findings) findings;
    ENT_ARRAY(ent_review) reviews;
    ent_buffer record;
    ENT_ARRAY(uint64_t) traffic; /* for each type, its total and then each aliasID's */
    uint8_t apart[64];           /* from the next worker's cache lines */
} ent_worker;

typedef struct ent_sync {
    ent_sync_hooks hooks;
    ent_world *world;
    uint64_t tick;
    ent_shape **shapes; /* by type index, made on first use */
    ENT_ARRAY(ent_beacon) beacons;
    ENT_ARRAY(ent_subject) subjects;
    ent_grid grid;
    float jump_distance; /* a move longer than this has its square searched afresh */
    float slack;         /* how far an entity may stray before the grid is told */
    float largest_step;
    uint64_t jump_tick;         /* the last in which any square had a jump */
    uint32_t most_unsure_ticks; /* that any witness can have in this tick */
    ent_scanner scanner;
    ENT_ARRAY(ent_witness *) witnesses; /* neighbours in space are mostly neighbours here */
    uint32_t unreliable_count;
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
/* Makes the tables as long as the world's slots. */
bool ent_sync_cover_slots(ent_sync *sync);

static inline ent_entity *ent_sync_entity(const ent_sync *sync, uint32_t slot)
{
    return sync->world->slots.items[slot].entity;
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

/* What is kept of an entity while it is watched. */
ent_published *ent_published_create(ent_sync *sync, const ent_shape *shape,
                                    const ent_entity *entity);
void ent_published_destroy(ent_sync *sync, const ent_shape *shape, ent_published *published);
/* Takes the entity's dirty mask into `published->masks`, less what did not really change or is
 * held back. Histories use the shared heap, so workers must not pass an entity that changed one.
 * Returns whether a volatile value is held back. */
bool ent_published_update(ent_sync *sync, const ent_subject *subject, const ent_entity *entity,
                          bool has_jumped);

/* Encodes what that found, and returns the value for the entity's beacon. */
uint64_t ent_news_encode(const ent_sync *sync, ent_worker *worker, const ent_subject *subject,
                         const ent_entity *entity);

#endif
