/* Watches an allocator through a long run, in ten stretches. */
#ifndef FAULTS_GAUGE_H
#define FAULTS_GAUGE_H

#include "rig.h"

enum {
    GAUGE_STRETCHES = 10
};

/* Start with `ticks` set, and the rest zero. */
typedef struct gauge {
    uint64_t ticks;
    uint64_t byte_sums[GAUGE_STRETCHES];
    size_t calls[GAUGE_STRETCHES]; /* by the end of each */
} gauge;

/* ENTDEF_SOAK_TICKS if that is set, or else `usual`. */
uint64_t gauge_ticks(uint64_t usual);
/* Call it once for each tick, from zero. */
void gauge_read(gauge *self, uint64_t tick, const ledger *book);
/* Prints the stretches. Fails if the last three hold, on average, over `slack_bytes` more than the
 * three that follow the first three, in which tables and pools reach their size. */
void gauge_expect_flat(const gauge *self, size_t slack_bytes);

#endif
