/* The loops that run over every nearby entity of every view. Each has a portable version and an
 * AVX2 one, which do the same arithmetic and give the same bits. */
#ifndef ENT_SCAN_H
#define ENT_SCAN_H

#include "base/bits.h"

enum {
    ENT_LANES = 8,
    ENT_PLACES = 32,
    ENT_PAGE_ENTRIES = 64,
    ENT_RANK_BITS = 12,
    ENT_MAX_RANK = (1 << ENT_RANK_BITS) - 1,
    ENT_BAND_BITS = 2 * ENT_RANK_BITS,
    ENT_EMPTY_BAND = ENT_MAX_RANK,
    ENT_WHOLE_BAND = ENT_MAX_RANK << ENT_RANK_BITS
};

typedef struct ent_places {
    float x[ENT_PLACES], z[ENT_PLACES];
} ent_places;

/* What every view that holds an entity reads of it, each tick. x is NaN when it has no place. */
typedef struct ent_sync_hot {
    float x, z;
    ENT_ALIGN8 uint64_t delta; /* zero when nothing happened; the low bits are ENT_HOT_* */
} ent_sync_hot;

enum {
    ENT_HOT_REVIEW = 1, /* every view must decide afresh whether it stays */
    ENT_HOT_MOVE = 2,   /* the rest is an update that is the same for every client */
    ENT_HOT_SHARED = 4, /* the rest is the address of an ent_delta */
    ENT_HOT_CALLS = 8,  /* it has calls to clients */
    ENT_HOT_FLAGS = 15
};

/* 64 entities of one view. Where there is none, the index is zero. */
typedef struct ent_scan_entries {
    uint32_t indexes[ENT_PAGE_ENTRIES];
    /* Nothing about an entity needs deciding while the rank of its distance stays from the low 12
     * bits of this to the next 12. The scan ignores the top byte. */
    uint32_t bands[ENT_PAGE_ENTRIES];
} ent_scan_entries;

static inline uint32_t ent_band(uint32_t low, uint32_t high)
{
    return low | high << ENT_RANK_BITS;
}

/* The middle of an area of interest. */
typedef struct ent_aoi_center {
    float x, z;
    float scale; /* from a squared distance to a rank */
    float y;     /* its height, or NaN */
} ent_aoi_center;

static inline float ent_square_of(float distance)
{
    return distance * distance;
}

static inline float ent_distance2(const ent_aoi_center *center, float x, float z)
{
    float dx = x - center->x, dz = z - center->z;
    float across = dx * dx, along = dz * dz;
    return across + along;
}

/* What a height adds to that: nothing, unless both ends have one. */
static inline float ent_height2(const ent_aoi_center *center, float y)
{
    float up = ent_square_of(y - center->y);
    return up > 0 ? up : 0;
}

/* For the entity with that sync index. `heights` is NULL where no entity has one. */
static inline float ent_hot_distance2(const ent_aoi_center *center, const ent_sync_hot *hots,
                                      const float *heights, uint32_t index)
{
    float flat = ent_distance2(center, hots[index].x, hots[index].z);
    return heights ? flat + ent_height2(center, heights[index]) : flat;
}

/* No shorter than the straight line, and at most a twelfth longer. NaN if either is. */
static inline float ent_step_length(float dx, float dz)
{
    float across = ent_float_magnitude(dx), along = ent_float_magnitude(dz);
    return 0.586f * (across > along ? across : along) + 0.415f * (across + along);
}

/* NaN ranks as the farthest. */
static inline uint32_t ent_rank(const ent_aoi_center *center, float distance2)
{
    float scaled = distance2 * center->scale;
    return scaled < (float)ENT_MAX_RANK ? (uint32_t)scaled : ENT_MAX_RANK;
}

/* What a scan found of 64 entries, with a bit for each in the masks. */
typedef struct ent_scan_masks {
    uint64_t due;     /* has left its band, or has ENT_HOT_REVIEW */
    uint64_t moved;   /* has ENT_HOT_MOVE */
    uint64_t shared;  /* has ENT_HOT_SHARED */
    uint64_t called;  /* has ENT_HOT_CALLS */
    uint64_t resting; /* not the scan's: a rate says that it is not to be sent in this tick */
    uint64_t coded;   /* nor this: it has been sent a move, as a string of bits */
    uint32_t ranks[ENT_PAGE_ENTRIES];
} ent_scan_masks;

/* Each takes up to 64 things, and reads on to a multiple of ENT_LANES: bits past `count` mean
 * nothing. */
typedef struct ent_scanner {
    /* The places whose squared horizontal distance is above `inner2` and at most `outer2`. */
    uint32_t (*ring)(const ent_aoi_center *center, float inner2, float outer2,
                     const ent_places *places);
    /* The entities whose squared distance is at most `radius2`. */
    uint64_t (*within)(const ent_aoi_center *center, float radius2, const uint32_t *indexes,
                       uint32_t count, const ent_sync_hot *hots, const float *heights);
    /* Meanwhile it starts loading as many entries from `ahead`. */
    void (*probe)(const ent_aoi_center *center, const ent_scan_entries *entries, uint32_t count,
                  const ent_sync_hot *hots, const float *heights, ent_scan_masks *found,
                  const ent_scan_entries *ahead);
} ent_scanner;

/* The fastest that this processor runs, or with `no_simd` the portable one. */
ent_scanner ent_scanner_choose(bool no_simd);

#endif
