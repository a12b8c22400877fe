/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef BENCH_RANDOM_H
#define BENCH_RANDOM_H

#include <stdint.h>

typedef struct rng {
    uint64_t state;
} rng;

static inline uint64_t rng_next(rng *self)
{
    uint64_t bits = self->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint32_t rng_below(rng *self, uint32_t limit)
{
    return (uint32_t)((rng_next(self) >> 32) * limit >> 32);
}

/* From zero up to, but not including, one. */
static inline float rng_fraction(rng *self)
{
    return (float)(rng_next(self) >> 40) / 16777216.0f;
}

/* Asked once for each of a row of items, with how many are left, it picks exactly `*wanted`. */
static inline bool rng_pick(rng *self, uint32_t *wanted, uint32_t left)
{
    bool is_picked = rng_below(self, left) < *wanted;
    *wanted -= is_picked;
    return is_picked;
}

#endif
