/* Where a watched entity has lately been, in quantized steps. That decides whether the low byte of
 * each coordinate is enough to tell a client where it is now. */
#ifndef ENT_TRAIL_H
#define ENT_TRAIL_H

#include "core/quantize.h"
#include "protocol.h"

#include <stdlib.h>

enum {
    /* A float holds this many steps exactly enough for a client to count them again. */
    ENT_MAX_NEAR_STEPS = 1 << 21,
    ENT_NO_STEPS = 1 << 30 /* for a position that has too many: far from all that can be counted */
};

/* Two windows of time overlap, so that when the older has run out the newer already reaches far
 * back. Every position since a window's start is within ENT_NEAR_STEPS of the last one. */
typedef struct ent_trail {
    int32_t steps[3];
    uint32_t since[2];    /* the tick at which each window starts, the older first */
    uint8_t travelled[2]; /* steps */
    bool has_height[2];   /* the middle coordinate changed */
} ent_trail;

/* A near position is right for a client that holds one from up to this many ticks ago. */
static inline uint32_t ent_trail_age(const ent_trail *trail, uint64_t tick)
{
    return (uint32_t)tick - trail->since[0];
}

/* The number of a near form is also its size. */
static inline uint32_t ent_trail_form(const ent_trail *trail)
{
    return ENT_POSITION_NEAR_FLAT + trail->has_height[0];
}

ENT_INLINE uint32_t ent_trail_near_bytes(const ent_trail *trail)
{
    uint32_t x = (uint8_t)trail->steps[0], y = (uint8_t)trail->steps[1];
    uint32_t z = (uint8_t)trail->steps[2];
    return x | (trail->has_height[0] ? y | z << 8 : z) << 8;
}

ENT_INLINE void ent_trail_open(ent_trail *trail, uint32_t window, uint32_t since, uint32_t moved,
                               bool has_height)
{
    trail->since[window] = since;
    trail->travelled[window] = (uint8_t)moved;
    trail->has_height[window] = has_height;
}

/* Returns the most steps that a coordinate has moved. */
ENT_INLINE uint32_t ent_trail_step(ent_trail *trail, const ent_type *type, const float *position)
{
    double step = type->step;
    float at[] = {position[0], position[type->count - 1], type->count == 3 ? position[1] : 0};
    float reach =
        ent_float_magnitude(at[0]) + ent_float_magnitude(at[1]) + ent_float_magnitude(at[2]);
    if (ENT_UNLIKELY(!(reach < step * ENT_MAX_NEAR_STEPS))) {
        trail->steps[0] = ENT_NO_STEPS;
        return ENT_NO_STEPS;
    }
    int32_t x = (int32_t)ent_nudge(at[0] / step), z = (int32_t)ent_nudge(at[1] / step);
    int32_t y = (int32_t)ent_nudge(at[2] / step);
    int across = abs(x - trail->steps[0]), along = abs(z - trail->steps[2]);
    int up = abs(y - trail->steps[1]), flat = across > along ? across : along;
    trail->steps[0] = x;
    trail->steps[1] = y;
    trail->steps[2] = z;
    return (uint32_t)(flat > up ? flat : up);
}

/* Takes the position that `tick` publishes. Without `looks_back`, only the last one matters. */
ENT_INLINE void ent_trail_follow(ent_trail *trail, const ent_type *type, const float *position,
                                 uint32_t tick, bool looks_back)
{
    int32_t height = trail->steps[1];
    uint32_t moved = ent_trail_step(trail, type, position);
    bool has_height = height != trail->steps[1];
    if (ENT_UNLIKELY(moved > ENT_NEAR_STEPS)) {
        ent_trail_open(trail, 0, tick, 0, false);
        ent_trail_open(trail, 1, tick, 0, false);
        return;
    }
    if (!looks_back || trail->travelled[1] + moved > ENT_NEAR_STEPS)
        ent_trail_open(trail, 1, tick - 1, moved, has_height);
    else
        ent_trail_open(trail, 1, trail->since[1], trail->travelled[1] + moved,
                       trail->has_height[1] | has_height);
    if (!looks_back || trail->travelled[0] + moved > ENT_NEAR_STEPS)
        ent_trail_open(trail, 0, trail->since[1], trail->travelled[1], trail->has_height[1]);
    else
        ent_trail_open(trail, 0, trail->since[0], trail->travelled[0] + moved,
                       trail->has_height[0] | has_height);
    if (looks_back && trail->since[1] == trail->since[0] &&
        trail->travelled[0] > ENT_NEAR_STEPS / 2)
        ent_trail_open(trail, 1, tick, 0, false);
}

#endif
