/* Moves as strings of bits. Both ends keep an entity's last positions and rotations as steps, and
 * forecast the next from them in the same way. A move is what the forecast missed.
 *
 * On a stream the forecast comes of the last moves. With loss it comes of where the entity was some
 * ticks ago, the lag, since only that is known to have arrived. */
#ifndef ENT_MOTION_H
#define ENT_MOTION_H

#include "protocol.h"
#include "value/quantize.h"

enum {
    ENT_MOTION_LANES = 8,
    ENT_TRACK_ROWS = 16,
    ENT_FORECAST_SPAN = 4, /* the moves, or the ticks, over which a speed is measured */
    ENT_STREAM_LAG = 0,    /* among the numbers of the lags */
    ENT_LAG_COUNT = 4,
    ENT_MAX_MOVE_BITS = 56,
    /* A float holds this many steps exactly enough for a client to count them again. A client
     * counts twice as many, so that rounding never has it give up first. */
    ENT_MAX_COUNTED_STEPS = 1 << 21,
    ENT_MAX_MODULUS = 8192
};

/* In ticks. */
static inline uint32_t ent_lag_ticks(uint32_t lag)
{
    return 0x0b070401u >> 8 * lag & 0xff;
}

/* The low bits of each lane's steps. */
typedef struct ent_motion_row {
    int16_t lanes[ENT_MOTION_LANES];
} ent_motion_row;

/* The numbers that a type's moves hold: those of its header fields that are quantized floats, and
 * that every other client sees. */
typedef struct ent_motion_form {
    ent_motion_row moduli; /* how many values a lane has, if that is few; or zero */
    uint32_t header_fields;
    uint32_t lane_count;
} ent_motion_form;

ent_motion_form ent_motion_form_of(const ent_entity_type *type);

/* Where an entity has been. What a stream needs comes first. */
typedef struct ent_track {
    uint32_t tick;  /* the low bits of the last in which its steps changed */
    uint32_t moved; /* bit n: they did n ticks before that */
    int32_t steps[ENT_MOTION_LANES];
    ent_motion_row ways[ENT_FORECAST_SPAN + 1]; /* of its last moves, the newest first */
    uint32_t newest;
    ent_motion_row rows[ENT_TRACK_ROWS]; /* where it was after each, if lags are in use */
} ent_track;

void ent_track_start(ent_track *track, const int32_t *steps, uint32_t tick);

ENT_INLINE const ent_motion_row *ent_track_row(const ent_track *track, uint32_t newer_count)
{
    return &track->rows[(track->newest - newer_count) % ENT_TRACK_ROWS];
}

/* How many moves are from the `ticks` ticks that end with `now`. */
ENT_INLINE uint32_t ent_track_count_within(const ent_track *track, uint32_t now, uint32_t ticks)
{
    uint32_t age = now - track->tick;
    return age < ticks ? ent_bit_count(track->moved & ((1u << (ticks - age)) - 1)) : 0;
}

/* The loops over every lane have no branch, so they become a few vector instructions. */
ENT_INLINE ent_motion_row ent_motion_row_of(const int32_t *steps)
{
    ent_motion_row row;
    for (uint32_t lane = 0; lane < ENT_MOTION_LANES; lane++)
        row.lanes[lane] = (int16_t)steps[lane];
    return row;
}

/* The shorter way round. */
ENT_INLINE ent_motion_row ent_motion_way(const ent_motion_form *form, ent_motion_row from,
                                         ent_motion_row to)
{
    ent_motion_row way;
    for (uint32_t lane = 0; lane < ENT_MOTION_LANES; lane++) {
        int16_t modulus = form->moduli.lanes[lane], half = (int16_t)(modulus >> 1);
        int16_t apart = (int16_t)(to.lanes[lane] - from.lanes[lane]);
        way.lanes[lane] =
            (int16_t)(apart + (-(apart < (int16_t)-half) & modulus) - (-(apart > half) & modulus));
    }
    return way;
}

/* Returns whether the steps are news. Any that come late are taken to be as new as the newest. */
ENT_INLINE bool ent_track_follow(ent_track *track, const ent_motion_form *form,
                                 const int32_t *steps, uint32_t tick, bool keeps_rows)
{
    uint32_t age = tick - track->tick;
    ent_motion_row row = ent_motion_row_of(steps), last = ent_motion_row_of(track->steps);
    memcpy(track->steps, steps, sizeof track->steps);
    if (memcmp(&row, &last, sizeof row) == 0)
        return false;
    if (age - 1 < UINT32_MAX - UINT16_MAX) {
        track->moved = (age < 32 ? track->moved << age : 0) | 1;
        track->tick = tick;
        if (keeps_rows)
            track->newest++;
    }
    ent_motion_row *ways = track->ways, a = ways[0], b = ways[1], c = ways[2], d = ways[3];
    ways[0] = ent_motion_way(form, last, row);
    ways[1] = a;
    ways[2] = b;
    ways[3] = c;
    ways[4] = d;
    if (keeps_rows)
        track->rows[track->newest % ENT_TRACK_ROWS] = row;
    return true;
}

/* Counts a field's steps into `steps`. False if some lane has `most` or more. */
ENT_INLINE bool ent_count_steps(int32_t *steps, const ent_quantizer *quantizer, const float *value,
                                double most)
{
    bool is_counted = true;
    for (uint32_t lane = 0; lane < quantizer->lanes; lane++) {
        double exact = value[lane] / quantizer->step;
        bool fits = ent_magnitude(exact) < most;
        steps[lane] = (int32_t)ent_nudge(fits ? exact : 0);
        is_counted &= fits;
    }
    return is_counted;
}

/* ---- Forecasts ---- */

typedef struct ent_forecast {
    ent_motion_row steps;
    ent_motion_row signs;  /* -1 where the forecast was rounded up, so that less is likelier */
    ent_motion_row orders; /* how many low bits of a miss go as they are */
} ent_forecast;

/* `way` is for the span, and this goes on along it for that many moves or ticks. */
ENT_INLINE void ent_forecast_along(ent_forecast *forecast, ent_motion_row from, ent_motion_row way,
                                   int16_t count)
{
    for (uint32_t lane = 0; lane < ENT_MOTION_LANES; lane++) {
        int16_t quarters = (int16_t)(way.lanes[lane] * count + 2);
        forecast->steps.lanes[lane] = (int16_t)(from.lanes[lane] + (quarters >> 2));
        forecast->signs.lanes[lane] = (int16_t)((quarters >> 1 & 1) - 1);
    }
}

ENT_INLINE uint16_t ent_lane_bend(int16_t way, int16_t next)
{
    return (uint16_t)((way > next ? way : next) - (way < next ? way : next));
}

/* From the last four moves before it. How much three differed says how large a miss to expect. */
ENT_INLINE ent_forecast ent_forecast_on_stream(ent_motion_row from, const ent_motion_row *ways)
{
    const ent_motion_row a = ways[0], b = ways[1], c = ways[2], d = ways[3];
    ent_forecast forecast;
    ent_motion_row way;
    for (uint32_t i = 0; i < ENT_MOTION_LANES; i++) {
        int16_t bend = (int16_t)(ent_lane_bend(a.lanes[i], b.lanes[i]) +
                                 ent_lane_bend(b.lanes[i], c.lanes[i]));
        way.lanes[i] = (int16_t)(a.lanes[i] + b.lanes[i] + c.lanes[i] + d.lanes[i]);
        forecast.orders.lanes[i] =
            (int16_t)((bend > 3) + (bend > 7) + (bend > 15) + (bend > 31) + (bend > 63));
    }
    ent_forecast_along(&forecast, from, way, 1);
    return forecast;
}

/* The rows that a forecast at a lag is made of. */
typedef struct ent_lag_rows {
    uint32_t base, older;
} ent_lag_rows;

/* For the move of tick `now`, whether or not the track has that yet. */
ENT_INLINE ent_lag_rows ent_lag_rows_of(const ent_track *track, uint32_t now, uint32_t lag)
{
    return (ent_lag_rows){
        ent_track_count_within(track, now, ent_lag_ticks(lag)),
        ent_track_count_within(track, now, ent_lag_ticks(lag) + ENT_FORECAST_SPAN)};
}

ENT_INLINE ent_forecast ent_forecast_at_lag(const ent_motion_form *form, const ent_track *track,
                                            ent_lag_rows rows, uint32_t lag)
{
    ent_forecast forecast = {0};
    ent_motion_row from = *ent_track_row(track, rows.base);
    ent_forecast_along(&forecast, from,
                       ent_motion_way(form, *ent_track_row(track, rows.older), from),
                       (int16_t)ent_lag_ticks(lag));
    return forecast;
}

/* Each lane's miss as a rank: 0 for none, then 1 and -1, or -1 and 1, and so on. */
ENT_INLINE ent_motion_row ent_forecast_ranks(const ent_motion_form *form,
                                             const ent_forecast *forecast, ent_motion_row row)
{
    ent_motion_row ranks = ent_motion_way(form, forecast->steps, row);
    for (uint32_t lane = 0; lane < ENT_MOTION_LANES; lane++) {
        int16_t flip = (int16_t)~forecast->signs.lanes[lane];
        int16_t miss = (int16_t)((ranks.lanes[lane] ^ flip) - flip);
        ranks.lanes[lane] = (int16_t)(miss * 2 ^ miss >> 15);
    }
    return ranks;
}

/* The low bits of the steps that a rank means. They may be a modulus out. */
ENT_INLINE int16_t ent_forecast_steps(const ent_forecast *forecast, uint32_t lane, uint32_t rank)
{
    int32_t flip = ~forecast->signs.lanes[lane];
    int32_t miss = (int32_t)(rank >> 1) ^ -(int32_t)(rank & 1);
    return (int16_t)(forecast->steps.lanes[lane] + ((miss ^ flip) - flip));
}

/* ---- Codes, lowest bit first. Zeros and a one give a number below four. Four zeros or more and a
 * one give the highest bit of a larger number, and its other bits follow. ---- */

typedef struct ent_code {
    uint64_t bits; /* of no use if there are more than 64 */
    uint32_t size;
} ent_code;

/* Which of the two forms a number takes is as good as random, so neither of these branches. */
ENT_INLINE void ent_code_append(ent_code *code, uint32_t number, uint32_t order)
{
    uint32_t high = number >> order, is_large = 0 - (uint32_t)(high > 3);
    uint32_t top = ent_highest_bit(high | 1) & is_large, plain = order + top;
    uint32_t zeros = high + ((top + 2 - high) & is_large);
    uint64_t tail = (uint64_t)(number & ((1u << plain) - 1)) << 1 | 1;
    code->bits |= tail << (code->size + zeros) % 64;
    code->size += zeros + 1 + plain;
}

/* Takes a number from `bits`, after the `size` that are read. If it has more than 16 bits, only
 * its low ones are of use. */
ENT_INLINE uint32_t ent_code_take(ent_code *code, uint32_t order)
{
    uint64_t bits = code->bits >> code->size % 64;
    uint32_t zeros = ent_lowest_bit(bits | 1u << 18), is_large = 0 - (uint32_t)(zeros > 3);
    uint32_t top = (zeros - 2) & is_large, plain = order + top;
    uint32_t high = zeros + (((1u << top) - zeros) & is_large);
    code->size += zeros + 1 + plain;
    return high << order | ((uint32_t)(bits >> zeros >> 1) & ((1u << plain) - 1));
}

/* Whether a move starts with how long ago the entity's rest ended. Otherwise that is one tick. */
static inline bool ent_move_tells_rest(uint32_t lag, bool is_held_back)
{
    return lag != ENT_STREAM_LAG || is_held_back;
}

#endif
