/* The two loops that run over every nearby entity of every witness. Each has a portable version and
 * an AVX2 one, which do the same arithmetic and give the same lists. */
#ifndef ENT_SCAN_H
#define ENT_SCAN_H

#include "core/bits.h"

enum {
    ENT_LANES = 8,
    ENT_MAX_RANK = 65535
};

/* Eight places of the grid. An unused lane's x is NaN. */
typedef struct ent_places {
    float x[ENT_LANES], z[ENT_LANES];
    uint32_t slots[ENT_LANES];
} ent_places;

/* What every witness that sees an entity reads of it, each tick. x is NaN when it has no place. */
typedef struct ent_beacon {
    float x, z;
    /* Zero; or the address of its ent_news; or, with the low bit set, a call to look closer. */
    ENT_ALIGN8 uint64_t news;
} ent_beacon;

/* One entity in a view. Nothing about it needs deciding while the rank of its distance stays from
 * `low` to `high`; so with `low` above `high`, it is looked at every tick. */
typedef struct ent_probe {
    uint32_t slot;
    uint16_t low, high;
} ent_probe;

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

/* NaN ranks as the farthest. */
static inline uint32_t ent_rank(const ent_eye *eye, float distance2)
{
    float scaled = distance2 * eye->scale;
    return scaled < (float)ENT_MAX_RANK ? (uint32_t)scaled : ENT_MAX_RANK;
}

/* Indexes of probes. Each list needs room for all of them and ENT_LANES more. */
typedef struct ent_findings {
    uint32_t *changed; /* those that only have news to copy */
    uint32_t *due;     /* those that need a decision */
    uint32_t changed_count, due_count;
} ent_findings;

typedef struct ent_scanner {
    /* Appends the slots whose squared distance is above `inner2` and at most `outer2`, as sort
     * keys. Returns the new end. */
    uint64_t *(*ring)(const ent_eye *eye, float inner2, float outer2, const ent_places *places,
                      uint32_t count, uint64_t *found);
    void (*probe)(const ent_eye *eye, const ent_probe *probes, uint32_t count,
                  const ent_beacon *beacons, ent_findings *findings);
} ent_scanner;

/* The fastest that this processor runs, or with `no_simd` the portable one. */
ent_scanner ent_scanner_choose(bool no_simd);

#endif
