/* Estimates the server's tick from when bundles come, and how far behind it a client should draw.
 */
#ifndef ENT_CLOCK_H
#define ENT_CLOCK_H

#include <entdef/replica.h>

/* Every time here is in ticks. An offset is the server's tick less the caller's clock. */
typedef struct ent_clock {
    uint64_t tick; /* the newest that it has been told of, or zero */
    double now;
    double mean_offset;
    double longest_wait;   /* of late, that a frame would have run past the newest bundle */
    double offset, delay;  /* as last reported. They follow those two slowly */
    uint32_t sample_count; /* since it started */
    uint32_t late_count;   /* of the last samples, those that were far too late */
} ent_clock;

ent_replica_time ent_clock_read(ent_clock *clock, uint64_t newest_tick, double now);

#endif
