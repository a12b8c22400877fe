/* Both results change by less than time does, so what is drawn never runs backwards. */
#include "clock.h"

#define FIRST_DELAY 2.0
#define DELAY_MARGIN 0.25
#define WAIT_DECAY 0.002 /* of the longest wait, in each tick */
#define OFFSET_SLEW 0.05 /* the most that these change in a tick */
#define DELAY_RISE 0.5
#define DELAY_FALL 0.02

enum {
    MEAN_SAMPLES = 32,
    IDLE_TICKS = 8,     /* a longer gap between bundles means that nothing changed */
    RESTART_TICKS = 30, /* an error that is not worth correcting slowly */
    LATE_SAMPLES = 8    /* so late in a row, and it was no passing stall */
};

static double approach(double number, double goal, double most_fall, double most_rise)
{
    return goal < number - most_fall   ? number - most_fall
           : goal > number + most_rise ? number + most_rise
                                       : goal;
}

static void take_sample(ent_clock *clock, uint64_t tick, double now)
{
    double offset = (double)tick - now, error = offset - clock->mean_offset;
    clock->late_count = error < -RESTART_TICKS ? clock->late_count + 1 : 0;
    if (!clock->tick || error > (float)RESTART_TICKS || clock->late_count >= LATE_SAMPLES) {
        *clock = (ent_clock){tick, now, offset, FIRST_DELAY, offset, FIRST_DELAY, 1, 0};
        return;
    }
    double wait = now + clock->mean_offset - (double)clock->tick;
    if (!clock->late_count) {
        if (tick - clock->tick <= IDLE_TICKS && wait > clock->longest_wait)
            clock->longest_wait = wait;
        clock->sample_count += clock->sample_count < MEAN_SAMPLES;
        clock->mean_offset += error / clock->sample_count;
    }
    clock->tick = tick;
}

ent_replica_time ent_clock_read(ent_clock *clock, uint64_t newest_tick, double now)
{
    if (newest_tick != clock->tick)
        take_sample(clock, newest_tick, now);
    if (!clock->tick)
        return (ent_replica_time){0};
    double elapsed = now > clock->now ? now - clock->now : 0;
    clock->now = now;
    clock->longest_wait = 1 + (clock->longest_wait - 1) / (1 + WAIT_DECAY * elapsed);
    clock->offset =
        approach(clock->offset, clock->mean_offset, OFFSET_SLEW * elapsed, OFFSET_SLEW * elapsed);
    clock->delay = approach(clock->delay, clock->longest_wait + DELAY_MARGIN, DELAY_FALL * elapsed,
                            DELAY_RISE * elapsed);
    return (ent_replica_time){now + clock->offset, clock->delay};
}
