/* The loops that run over every nearby entity of every witness. Each has a portable version and an
 * AVX2 one, which do the same arithmetic and give the same bits. */
#ifndef ENT_SCAN_H
#define ENT_SCAN_H

#include "core/bits.h"

enum {
    ENT_LANES = 8,
    ENT_PLACES = 32,
    ENT_RANK_BITS = 12,
    ENT_MAX_RANK = (1 << ENT_RANK_BITS) - 1,
    ENT_EMPTY_BAND = ENT_MAX_RANK,
    ENT_MAX_SEAT = (1 << 28) - 1,
    ENT_MAX_MARK = (1 << 2 * ENT_RANK_BITS) - 1
};

typedef struct ent_places {
    float x[ENT_PLACES], z[ENT_PLACES];
} ent_places;

/* What every witness that sees an entity reads of it, each tick. x is NaN when it has no place. */
typedef struct ent_beacon {
    float x, z;
    ENT_ALIGN8 uint64_t news; /* zero when nothing changed; the low bits are ENT_NEWS_* */
} ent_beacon;

enum {
    ENT_NEWS_LOOK_CLOSER = 1, /* every pair is to be reviewed */
    /* A move, the same for every client. Its update is in the upper seven bytes. */
    ENT_NEWS_MOVE = 2,
    ENT_NEWS_SHARED = 4,    /* the rest is the address of an ent_news */
    ENT_NEWS_SIZE_SHIFT = 4 /* four bits: the size of a move's record, with a short alias */
};

/* ent_pair.flags */
enum {
    ENT_PAIR_OWNED = 1,
    ENT_PAIR_ENTER_DUE = 2,   /* the client has yet to be sent its creation, or must be again */
    ENT_PAIR_UNCONFIRMED = 4, /* it was sent, and not yet acknowledged */
    ENT_PAIR_TOLD = 8,        /* the client may know its alias, so must hear of it leaving */
    ENT_PAIR_LEVEL_DUE = 16,
    ENT_PAIR_WAITING = 32,   /* it is owed something that it may see */
    ENT_PAIR_TRANSFER = 64,  /* some of it is travelling on the reliable lane */
    ENT_PAIR_UNSETTLED = 128 /* it is due every tick */
};

/* One entity in a view, with all that copying news to it needs. */
typedef struct ent_pair {
    uint32_t level : 4, seat : 28;
    /* Settled, this is its band: nothing about it needs deciding while the rank of its distance
     * stays from the low 12 bits to the high 12. Unsettled, it is a tick: when it began to wait, or
     * else when it was last sent a whole position. */
    uint32_t mark : 24, flags : 8;
} ent_pair;

static inline const ent_beacon *ent_pair_beacon(const ent_beacon *beacons, const ent_pair *pair)
{
    return &beacons[pair->seat];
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

/* No shorter than the straight line, and at most a twelfth longer. NaN if either is. */
static inline float ent_step_length(float dx, float dz)
{
    float across = ent_float_magnitude(dx), along = ent_float_magnitude(dz);
    return 0.586f * (across > along ? across : along) + 0.415f * (across + along);
}

/* NaN ranks as the farthest. */
static inline uint32_t ent_rank(const ent_eye *eye, float distance2)
{
    float scaled = distance2 * eye->scale;
    return scaled < (float)ENT_MAX_RANK ? (uint32_t)scaled : ENT_MAX_RANK;
}

/* What a scan found of 64 pairs, a bit for each. */
typedef struct ent_findings {
    uint64_t due;    /* needs a decision */
    uint64_t moved;  /* has a move to copy */
    uint64_t shared; /* has other news to copy */
} ent_findings;

/* Each takes up to 64 things, and reads on to a multiple of ENT_LANES: bits past `count` mean
 * nothing. */
typedef struct ent_scanner {
    /* The places whose squared distance is above `inner2` and at most `outer2`. */
    uint32_t (*ring)(const ent_eye *eye, float inner2, float outer2, const ent_places *places);
    /* The seats whose squared distance is at most `radius2`. */
    uint64_t (*within)(const ent_eye *eye, float radius2, const uint32_t *seats, uint32_t count,
                       const ent_beacon *beacons);
    /* Meanwhile it starts loading as many pairs from `ahead`. */
    void (*probe)(const ent_eye *eye, const ent_pair *pairs, uint32_t count,
                  const ent_beacon *beacons, ent_findings *found, const ent_pair *ahead);
} ent_scanner;

/* The fastest that this processor runs, or with `no_simd` the portable one. */
ent_scanner ent_scanner_choose(bool no_simd);

#endif
