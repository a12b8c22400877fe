/* The time, which the runtime leaves to its caller. */
#ifndef BAZAAR_CLOCK_H
#define BAZAAR_CLOCK_H

#include <stdint.h>
#include <time.h>

/* CLOCK_REALTIME means the same in every process and every run; CLOCK_MONOTONIC never jumps. */
static inline uint64_t clock_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

#endif
