/* When a watched entity's position and volatile values began to change and last did, and the moves
 * that tell of them. It is a part of the entity's published block. */
#ifndef ENT_MOVEMENT_H
#define ENT_MOVEMENT_H

#include "published.h"

enum {
    /* An update that clients share tells of rests and teleports up to this many ticks back, so it
     * suits those whose values are no older. */
    ENT_TIMING_REACH = 31
};

/* The ticks here are the low bits of the world's. */
typedef struct ent_field_ticks {
    uint32_t written;
    uint32_t rested; /* the last in which it was not written, before that */
} ent_field_ticks;

typedef struct ent_movement {
    uint32_t teleport_tick; /* or zero */
    /* How many of its last places have no jump between them and now; and of those, how many its
     * track has rows for. */
    uint16_t sound_count, row_count;
    ent_field_ticks fields[];
} ent_movement;

static inline ent_movement *ent_movement_of(const ent_sync_type *type,
                                            const ent_sync_entity *source)
{
    return ent_at(source->published, type->movement_at);
}

ENT_STATIC_ASSERT(ENT_HEADER_FIELDS == 3);

/* A rotation is packed once, when it is published, for all the updates that will hold it. The words
 * lie before the movement, and one that cannot be packed is ENT_ROTATION_ESCAPE. */
ENT_INLINE uint8_t *ent_packed_rotation_of(const ent_sync_type *type, const ent_sync_entity *source,
                                           uint32_t which)
{
    uint32_t earlier = type->rotation_fields & ((1u << which) - 1);
    return ent_at(source->published, type->rotations_at + 8 * ((earlier & 1) + (earlier >> 1)));
}

ENT_INLINE uint64_t ent_pack_rotation(const ent_sync_type *type, const ent_sync_entity *source,
                                      uint32_t which, bool ignores_rates)
{
    const ent_sync_field *field = type->header_fields[which];
    uint64_t word;
    return ent_rotation_pack(&type->rotations[which], field->field.steps.step,
                             ent_published_value(source, field, ignores_rates), &word)
               ? word
               : ENT_ROTATION_ESCAPE;
}

ENT_INLINE void ent_movement_pack_rotations(const ent_sync_type *type,
                                            const ent_sync_entity *source, uint32_t header_fields)
{
    for (uint32_t rest = header_fields & type->rotation_fields; rest; rest &= rest - 1) {
        uint32_t which = ent_lowest_bit(rest);
        ent_store_le(ent_packed_rotation_of(type, source, which),
                     ent_pack_rotation(type, source, which, false), 8);
    }
}

/* For a type that has moves. */
static inline ent_track *ent_track_of(const ent_sync_type *type, const ent_sync_entity *source)
{
    return ent_at(source->published, type->track_at);
}

/* For a type that has moves. */
ENT_INLINE void ent_track_prefetch(const ent_sync_table *table, const ent_sync_type *type,
                                   const ent_sync_entity *source)
{
    if (table->lags & ~(1u << ENT_STREAM_LAG))
        ent_prefetch(ent_track_of(type, source), sizeof(ent_track));
    else
        ent_prefetch(ent_track_of(type, source), offsetof(ent_track, newest));
}

void ent_movement_start(const ent_sync_table *table, const ent_sync_entity *source);
/* Before its changes of this tick are published. */
void ent_movement_teleport(const ent_sync_table *table, const ent_sync_entity *source);

/* `written` is its dirty mask, with what is held back. */
ENT_INLINE void ent_movement_note_writes(const ent_sync_type *type, const ent_sync_entity *source,
                                         const uint64_t *written, uint32_t now)
{
    ent_field_ticks *ticks = ent_movement_of(type, source)->fields;
    for (uint32_t nth = 0; nth < type->timed_count; nth++, ticks++) {
        uint32_t bit = type->timed_bits[nth], pause = now - 1 - ticks->written;
        uint32_t is_written = 0 - (uint32_t)ent_mask_has(written, bit);
        ticks->rested += (now - 1 - ticks->rested) & is_written & (0 - (uint32_t)(pause != 0));
        ticks->written += (pause + 1) & is_written;
    }
}

/* The table has a word for each lag and each entity that has changed in this tick:
 *
 *     bits 0-5 the size of its move, or zero for none | 6 its track has a new row | 8-63 the move
 */
enum {
    ENT_MOVE_WORD_SIZE = 63,
    ENT_MOVE_WORD_NEW_ROW = 64,
    ENT_MOVE_WORD_SHIFT = 8
};

/* Changes to the fields that moves hold, which wait to be followed and coded. Doing some at a time
 * lets their tracks be loaded, and their steps reach memory before vector instructions read them.
 */
typedef struct ent_move_job {
    int32_t steps[ENT_MOTION_LANES];
    const ent_sync_entity *source;
    uint16_t rest;
    bool is_counted;
    bool may_be_coded; /* otherwise an update must tell of this tick's changes */
} ent_move_job;

enum {
    ENT_MOVE_JOBS = 32
};

typedef struct ent_move_jobs {
    uint32_t count;
    ent_move_job items[ENT_MOVE_JOBS];
} ent_move_jobs;

/* Counts the steps of some header fields, as clients get them. False if there are too many. */
ENT_INLINE bool ent_movement_count(const ent_sync_type *type, const ent_sync_entity *source,
                                   uint32_t header_fields, int32_t *steps)
{
    bool is_counted = true;
    memset(steps, 0, ENT_MOTION_LANES * sizeof *steps);
    for (; header_fields; header_fields &= header_fields - 1) {
        const ent_sync_field *field = type->header_fields[ent_lowest_bit(header_fields)];
        is_counted &=
            ent_count_steps(steps, &field->field.steps, ent_published_value(source, field, false),
                            ENT_MAX_COUNTED_STEPS);
        steps += field->field.steps.lanes;
    }
    return is_counted;
}

void ent_move_jobs_run(ent_move_jobs *jobs, const ent_sync_table *table);
/* Adds to `sizes`, by header field, the bits that each takes in this tick's move. */
void ent_movement_measure(const ent_sync_table *table, const ent_sync_entity *source, uint32_t lag,
                          uint32_t *sizes);

/* The low bits of the tick in which it last teleported, or zero. Unlike the rest, this is known of
 * an entity that is not watched. */
uint32_t ent_teleport_tick(const ent_entity *entity);

#endif
