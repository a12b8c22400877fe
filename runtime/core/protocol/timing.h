/* What an update that has a position or a volatile value says of when that came to be. */
#ifndef ENT_TIMING_H
#define ENT_TIMING_H

#include "protocol.h"

/* The numbers count ticks back from that of the bundle. */
typedef struct ent_timing {
    uint16_t rest;     /* the values were at rest until then; or zero */
    uint16_t age;      /* they have been as they are since then */
    uint16_t teleport; /* the last tick before one; or zero */
    bool is_held_back; /* the type's moves wait for a threshold or a rate */
} ent_timing;

/* It is a byte, and then as varints the numbers that do not fit in that. */
enum {
    ENT_TIMING_REST = 15,
    ENT_TIMING_HELD_BACK = 16,
    ENT_TIMING_AGE_SHIFT = 5,
    ENT_TIMING_AGE = 3,
    ENT_TIMING_TELEPORT = 128,
    ENT_MAX_TIMING_BYTES = 8,
    ENT_MAX_TIMING_TICKS = (1 << 14) - 1 /* it stands for any more */
};

static inline uint16_t ent_timing_ticks(uint32_t ticks)
{
    return (uint16_t)(ticks < ENT_MAX_TIMING_TICKS ? ticks : ENT_MAX_TIMING_TICKS);
}

ENT_INLINE void ent_timing_append(uint64_t *word, uint32_t *size, uint32_t ticks)
{
    *word |= (uint64_t)(ticks < 128 ? ticks : (ticks & 127) | 128 | ticks >> 7 << 8) << 8 * *size;
    *size += ticks < 128 ? 1 : 2;
}

/* Gives its bytes in a word, and returns how many they are. */
ENT_INLINE uint32_t ent_timing_pack(ent_timing timing, uint64_t *word)
{
    uint32_t size = 1, rest = timing.rest < ENT_TIMING_REST ? timing.rest : ENT_TIMING_REST;
    uint32_t age = timing.age < ENT_TIMING_AGE ? timing.age : ENT_TIMING_AGE;
    *word = rest | age << ENT_TIMING_AGE_SHIFT | (timing.is_held_back ? ENT_TIMING_HELD_BACK : 0) |
            (timing.teleport ? ENT_TIMING_TELEPORT : 0);
    if (ENT_UNLIKELY(rest == ENT_TIMING_REST))
        ent_timing_append(word, &size, timing.rest);
    if (ENT_UNLIKELY(age == ENT_TIMING_AGE))
        ent_timing_append(word, &size, timing.age);
    if (ENT_UNLIKELY(timing.teleport))
        ent_timing_append(word, &size, timing.teleport);
    return size;
}

static inline ent_timing ent_read_timing(ent_reader *in)
{
    uint32_t byte = ent_read_byte(in);
    ent_timing timing = {byte & ENT_TIMING_REST, byte >> ENT_TIMING_AGE_SHIFT & ENT_TIMING_AGE, 0,
                         byte & ENT_TIMING_HELD_BACK};
    if (timing.rest == ENT_TIMING_REST)
        timing.rest = (uint16_t)ent_read_at_most(in, ENT_MAX_TIMING_TICKS);
    if (timing.age == ENT_TIMING_AGE)
        timing.age = (uint16_t)ent_read_at_most(in, ENT_MAX_TIMING_TICKS);
    if (byte & ENT_TIMING_TELEPORT)
        timing.teleport = (uint16_t)ent_read_at_most(in, ENT_MAX_TIMING_TICKS);
    return timing;
}

/* Whether an update that has the property has a timing. */
static inline bool ent_property_is_timed(const ent_property *property)
{
    return property->alias != ENT_NO_ALIAS &&
           property->flags & (ENT_PROPERTY_POSITION | ENT_PROPERTY_VOLATILE);
}

#endif
