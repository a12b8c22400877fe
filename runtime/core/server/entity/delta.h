/* One tick's changes to one entity, encoded once for all clients who have what came before.
 *
 * A short update that every client gets alike, as most moves are, lies in the entity's hot word:
 *
 *     bits 0-3 ENT_HOT_* | 4-7 one more than its size | 8-11 its first byte | 12-15 its near age,
 * halved | the rest of its bytes
 *
 * Any other has an ent_delta, with a span of bytes for each visibility class. */
#ifndef ENT_DELTA_H
#define ENT_DELTA_H

#include "base/arena.h"
#include "update.h"

enum {
    ENT_MOVE_SIZE_SHIFT = 4,
    ENT_MOVE_AGE_SHIFT = 12,
    ENT_MOVE_AGE_BITS = 15 << ENT_MOVE_AGE_SHIFT,
    ENT_MOVE_VALUE_BYTES = 6,
    ENT_NO_SPAN = UINT16_MAX /* a size: the update is too large to share */
};

typedef struct ent_delta_span {
    uint16_t at, size; /* in bytes from the ent_delta */
} ent_delta_span;

/* The updates' bytes start after the last span that the type has. */
typedef struct ent_delta {
    uint32_t near_age;    /* it is for clients whose position is at most this many ticks old */
    uint32_t motion_size; /* of the end of each span, which a move may stand in for */
    ent_delta_span spans[ENT_MAX_CLASSES];
} ent_delta;

/* For a hot word with ENT_HOT_SHARED. */
static inline const ent_delta *ent_delta_of(uint64_t word)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (const ent_delta *)(uintptr_t)(word & ~(uint64_t)ENT_HOT_FLAGS);
}

/* For a client whose position is at most `age` ticks old, which is at least one. */
ENT_INLINE ent_delta_span ent_delta_span_for(const ent_delta *delta, uint32_t class_number,
                                             uint32_t age)
{
    ENT_ASSERT(age && delta->near_age);
    return ENT_UNLIKELY(delta->near_age < age) ? (ent_delta_span){0, ENT_NO_SPAN}
                                               : delta->spans[class_number];
}

/* These are for a hot word with ENT_HOT_MOVE. */

/* Of its record, with an alias of one byte. */
static inline size_t ent_move_record_size(uint64_t word)
{
    return word >> ENT_MOVE_SIZE_SHIFT & 15;
}

/* The update's bytes, after one that is zero. */
static inline uint64_t ent_move_bytes(uint64_t word)
{
    return word & ~(uint64_t)(ENT_MOVE_AGE_BITS | UINT8_MAX);
}

/* The least that `word & ENT_MOVE_AGE_BITS` must be, for a client whose position is that old. */
static inline uint32_t ent_move_age_bits(uint32_t age)
{
    return (age < UINT8_MAX ? age / 2 : UINT8_MAX) << ENT_MOVE_AGE_SHIFT;
}

/* A hot word that says that the entity has changed, and has nothing for any class. */
uint64_t ent_delta_empty(void);
/* Stamps and encodes the changes of an entity that some view holds, given as a dirty mask. Returns
 * its hot word, which holds until the arena is cleared. Its moves are made when the jobs are run.
 */
uint64_t ent_delta_make(const ent_sync_table *table, ent_arena *arena, ent_move_jobs *jobs,
                        const ent_sync_type *type, ent_sync_entity *source,
                        const uint64_t *changed);

#endif
