/* Where a watched entity has lately been, in quantized steps. That decides whether the low byte of
 * each coordinate is enough to tell a client where it is now. */
#ifndef ENT_POSITION_HISTORY_H
#define ENT_POSITION_HISTORY_H

#include "protocol/protocol.h"
#include "value/quantize.h"

#include <stdlib.h>

enum {
    ENT_LONG_AGO_TICKS = 1024,
    ENT_NO_STEPS = 1 << 30 /* for a position that has too many: far from all that can be counted */
};

/* Two windows of time overlap, so that when the older has run out the newer already reaches far
 * back. Every position since a window's start is within ENT_NEAR_STEPS of the last one. */
typedef struct ent_position_history {
    int32_t steps[3];
    uint16_t since[2];    /* the low bits of the tick at which each starts, the older first */
    uint8_t travelled[2]; /* steps */
    bool has_height[2];   /* the middle coordinate changed */
} ent_position_history;

/* A near position is right for a client that holds one from up to this many ticks ago. The
 * number wraps, and so errs on the side of whole positions. */
static inline uint32_t ent_positions_age(const ent_position_history *history, uint64_t tick)
{
    return (uint16_t)(tick - history->since[0]);
}

/* The number of a near form is also its size. */
static inline uint32_t ent_positions_form(const ent_position_history *history)
{
    return ENT_POSITION_NEAR_FLAT + history->has_height[0];
}

ENT_INLINE uint32_t ent_positions_near_bytes(const ent_position_history *history)
{
    uint32_t x = (uint8_t)history->steps[0], y = (uint8_t)history->steps[1];
    uint32_t z = (uint8_t)history->steps[2];
    return x | (history->has_height[0] ? y | z << 8 : z) << 8;
}

ENT_INLINE void ent_positions_open(ent_position_history *history, uint32_t window, uint32_t since,
                                   uint32_t moved, bool has_height)
{
    history->since[window] = (uint16_t)since;
    history->travelled[window] = (uint8_t)moved;
    history->has_height[window] = has_height;
}

/* Returns the most steps that a coordinate has moved. `steps` has the position's lanes, or is NULL
 * if they are too many to count. */
ENT_INLINE uint32_t ent_positions_step(ent_position_history *history, const ent_type *type,
                                       const int32_t *steps)
{
    if (ENT_UNLIKELY(!steps)) {
        history->steps[0] = ENT_NO_STEPS;
        return ENT_NO_STEPS;
    }
    int32_t x = steps[0], y = type->count == 3 ? steps[1] : 0, z = steps[type->count - 1];
    int across = abs(x - history->steps[0]), along = abs(z - history->steps[2]);
    int up = abs(y - history->steps[1]), flat = across > along ? across : along;
    history->steps[0] = x;
    history->steps[1] = y;
    history->steps[2] = z;
    return (uint32_t)(flat > up ? flat : up);
}

/* For an entity that no client holds, so that no earlier position matters. */
static inline void ent_positions_start(ent_position_history *history, const ent_type *type,
                                       const int32_t *steps, uint32_t tick)
{
    ent_positions_step(history, type, steps);
    ent_positions_open(history, 0, tick - ENT_LONG_AGO_TICKS, 0, false);
    ent_positions_open(history, 1, tick - ENT_LONG_AGO_TICKS, 0, false);
}

/* Takes the position that `tick` publishes. Without `looks_back`, only the last one matters. */
ENT_INLINE void ent_positions_follow(ent_position_history *history, const ent_type *type,
                                     const int32_t *steps, uint32_t tick, bool looks_back)
{
    int32_t height = history->steps[1];
    uint32_t moved = ent_positions_step(history, type, steps);
    bool has_height = height != history->steps[1];
    if (ENT_UNLIKELY(moved > ENT_NEAR_STEPS)) {
        ent_positions_open(history, 0, tick, 0, false);
        ent_positions_open(history, 1, tick, 0, false);
        return;
    }
    if (!looks_back || history->travelled[1] + moved > ENT_NEAR_STEPS)
        ent_positions_open(history, 1, tick - 1, moved, has_height);
    else
        ent_positions_open(history, 1, history->since[1], history->travelled[1] + moved,
                           history->has_height[1] | has_height);
    if (!looks_back || history->travelled[0] + moved > ENT_NEAR_STEPS)
        ent_positions_open(history, 0, history->since[1], history->travelled[1],
                           history->has_height[1]);
    else
        ent_positions_open(history, 0, history->since[0], history->travelled[0] + moved,
                           history->has_height[0] | has_height);
    if (looks_back && history->since[1] == history->since[0] &&
        history->travelled[0] > ENT_NEAR_STEPS / 2)
        ent_positions_open(history, 1, tick, 0, false);
}

#endif
