/* The two loops that run over every nearby entity of every witness. Each has a portable version and
 * an AVX2 one, which do the same arithmetic and give the same lists. */
#ifndef ENT_SCAN_H
#define ENT_SCAN_H

#include "core/bits.h"

enum {
    ENT_LANES = 8,
    ENT_RANK_BITS = 12,
    ENT_MAX_RANK = (1 << ENT_RANK_BITS) - 1,
    ENT_EMPTY_BAND = ENT_MAX_RANK,
    /* The lowest bit of a band: news that the level withholds may be missing from the pending set.
     * It is clear for most far pairs, which are owed all of that anyway. */
    ENT_BAND_WITHHOLDS = 1,
    ENT_PROBE_LEVEL_SHIFT = 28,
    ENT_PROBE_ALIAS_SHIFT = 2 * ENT_RANK_BITS
};

/* Eight places of the grid. An unused lane's x is NaN. */
typedef struct ent_places {
    float x[ENT_LANES], z[ENT_LANES];
    uint32_t slots[ENT_LANES];
} ent_places;

/* What every witness that sees an entity reads of it, each tick. x is NaN when it has no place. */
typedef struct ent_beacon {
    float x, z;
    ENT_ALIGN8 uint64_t news; /* zero when nothing changed; the low bits are ENT_NEWS_* */
} ent_beacon;

enum {
    ENT_NEWS_LOOK_CLOSER = 1, /* every pair is to be reviewed */
    /* A move, the same at every level. Its update is in the upper seven bytes. */
    ENT_NEWS_MOVE = 2,
    ENT_NEWS_SHARED = 4,     /* the rest is the address of an ent_news */
    ENT_NEWS_SIZE_SHIFT = 3, /* four bits: the size of a move's update */
    ENT_NEWS_FOR_OWNER = 128 /* alone, that only the owner has news; or that a move is all it has */
};

/* One entity in a view, with all that copying news to it needs. Nothing about it needs deciding
 * while the rank of its distance stays within its band; with an empty band, it is due every tick.
 */
typedef struct ent_probe {
    uint32_t subject; /* the slot; and in the top four bits, the level */
    uint32_t band;    /* the lowest and highest rank, in 12 bits each; then the alias, up to 255 */
} ent_probe;

static inline uint32_t ent_probe_slot(ent_probe probe)
{
    return probe.subject & ((1u << ENT_PROBE_LEVEL_SHIFT) - 1);
}

/* The beacon's offset in bytes, for which the level is simply shifted out. */
static inline const ent_beacon *ent_probe_beacon(const ent_beacon *beacons, ent_probe probe)
{
    return (const ent_beacon *)(const void *)((const char *)beacons +
                                              (uint32_t)(probe.subject << 4));
}

static inline uint32_t ent_band(uint32_t low, uint32_t high)
{
    return low | high << ENT_RANK_BITS;
}

typedef struct ent_eye {
    float x, z;
    float scale; /* from a squared distance to a rank */
} ent_eye;

static inline float ent_distance2(const ent_eye *eye, float x, float z)
{
    float dx = x - eye->x, dz = z - eye->z;
    float across = dx * dx, along = dz * dz;
    return across + along;
}

/* No shorter than the straight line. */
static inline float ent_step_length(float dx, float dz)
{
    return (float)ent_magnitude(dx) + (float)ent_magnitude(dz);
}

/* NaN ranks as the farthest. */
static inline uint32_t ent_rank(const ent_eye *eye, float distance2)
{
    float scaled = distance2 * eye->scale;
    return scaled < (float)ENT_MAX_RANK ? (uint32_t)scaled : ENT_MAX_RANK;
}

/* What 64 probes found, a bit for each. No bit is in two of them. */
typedef struct ent_findings {
    uint64_t due;    /* needs a decision */
    uint64_t moved;  /* has only a move to copy */
    uint64_t shared; /* has only other news to copy */
} ent_findings;

typedef struct ent_scanner {
    /* Appends the slots whose squared distance is above `inner2` and at most `outer2`, as sort
     * keys. Returns the new end. */
    uint64_t *(*ring)(const ent_eye *eye, float inner2, float outer2, const ent_places *places,
                      uint32_t count, uint64_t *found);
    /* Fills a finding for every 64. `count` is a multiple of ENT_LANES. */
    void (*probe)(const ent_eye *eye, const ent_probe *probes, uint32_t count,
                  const ent_beacon *beacons, ent_findings *findings);
} ent_scanner;

/* The fastest that this processor runs, or with `no_simd` the portable one. */
ent_scanner ent_scanner_choose(bool no_simd);

#endif
