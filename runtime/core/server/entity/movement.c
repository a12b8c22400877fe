/* Keeps an entity's track, and codes its moves once for each lag that some client is at. */
#include "movement.h"

enum {
    /* A track's worth of such moves can still be told by the low bits of their steps. */
    MOST_STEPS = INT16_MAX / ENT_TRACK_ROWS
};

static ent_slot_owner *slot_of(const ent_entity *entity)
{
    return &ent_sync_table_of(entity->world)->owners.items[entity->slot];
}

uint32_t ent_teleport_tick(const ent_entity *entity)
{
    return slot_of(entity)->teleport_tick;
}

void ent_movement_start(const ent_sync_table *table, const ent_sync_entity *source)
{
    const ent_sync_type *type = ent_sync_type_of(table, source);
    ent_movement *movement = ent_movement_of(type, source);
    uint32_t now = (uint32_t)table->tick;
    int32_t steps[ENT_MOTION_LANES];
    movement->teleport_tick = ent_teleport_tick(source->entity);
    for (uint32_t nth = 0; nth < type->timed_count; nth++)
        movement->fields[nth] = (ent_field_ticks){now, now - ENT_MAX_TIMING_TICKS};
    ent_movement_pack_rotations(type, source, type->rotation_fields);
    if (!type->motion.lane_count)
        return;
    movement->sound_count = movement->row_count =
        ent_movement_count(type, source, type->motion.header_fields, steps);
    ent_track_start(ent_track_of(type, source), steps, now);
}

void ent_movement_teleport(const ent_sync_table *table, const ent_sync_entity *source)
{
    const ent_sync_type *type = ent_sync_type_of(table, source);
    slot_of(source->entity)->teleport_tick = (uint32_t)table->tick;
    if (!source->published || !type->timed_count)
        return;
    ent_movement_of(type, source)->teleport_tick = (uint32_t)table->tick;
    ent_movement_of(type, source)->sound_count = 0;
}

ENT_INLINE bool is_near(const ent_motion_form *form, const int32_t *from, const int32_t *to)
{
    uint32_t is_far = 0;
    for (uint32_t lane = 0; lane < ENT_MOTION_LANES; lane++)
        is_far |= ((uint32_t)(to[lane] - from[lane] + MOST_STEPS) > 2 * MOST_STEPS) &
                  !form->moduli.lanes[lane];
    return !is_far;
}

/* A client that has had a row since the rest ended was told of it with that. */
ENT_INLINE uint32_t rest_to_tell(const ent_track *track, uint32_t now, uint32_t lag, uint32_t rest)
{
    uint32_t ticks = ent_lag_ticks(lag);
    bool is_told = rest > ticks && ent_track_count_within(track, now, rest) >
                                       ent_track_count_within(track, now, ticks);
    return is_told ? 0 : rest;
}

/* False if the track does not go back far enough. It has followed this tick's change. */
ENT_INLINE bool forecast_move(ent_forecast *forecast, ent_motion_row *ranks,
                              const ent_sync_type *type, const ent_sync_entity *source,
                              uint32_t now, uint32_t lag)
{
    const ent_movement *movement = ent_movement_of(type, source);
    const ent_track *track = ent_track_of(type, source);
    if (lag == ENT_STREAM_LAG) {
        bool is_new = track->tick == now;
        ent_motion_row none = {0};
        *forecast = ent_forecast_on_stream(none, track->ways + is_new);
        *ranks = ent_forecast_ranks(&type->motion, forecast, is_new ? track->ways[0] : none);
        return movement->sound_count > is_new + ENT_FORECAST_SPAN;
    }
    ent_lag_rows rows = ent_lag_rows_of(track, now, lag);
    *forecast = ent_forecast_at_lag(&type->motion, track, rows, lag);
    *ranks = ent_forecast_ranks(&type->motion, forecast, ent_motion_row_of(track->steps));
    return movement->row_count > rows.older;
}

ENT_INLINE uint64_t code_move(const ent_sync_type *type, const ent_sync_entity *source,
                              uint32_t now, uint32_t lag, uint32_t rest)
{
    ent_forecast forecast;
    ent_motion_row ranks;
    ent_code code = {0};
    if (!forecast_move(&forecast, &ranks, type, source, now, lag))
        return 0;
    if (ent_move_tells_rest(lag, type->holds_back_motion))
        ent_code_append(&code, rest_to_tell(ent_track_of(type, source), now, lag, rest), 0);
    for (uint32_t lane = 0; lane < type->motion.lane_count; lane++)
        ent_code_append(&code, (uint16_t)ranks.lanes[lane], (uint32_t)forecast.orders.lanes[lane]);
    return code.size <= ENT_MAX_MOVE_BITS ? code.bits << ENT_MOVE_WORD_SHIFT | code.size : 0;
}

static uint16_t at_most(uint32_t count, uint32_t most)
{
    return (uint16_t)(count < most ? count : most);
}

ENT_INLINE void run(const ent_sync_table *table, const ent_move_job *job)
{
    const ent_sync_entity *source = job->source;
    const ent_sync_type *type = ent_sync_type_of(table, source);
    ent_movement *movement = ent_movement_of(type, source);
    ent_track *track = ent_track_of(type, source);
    uint32_t now = (uint32_t)table->tick, lossy_lags = table->lags & ~(1u << ENT_STREAM_LAG);
    size_t index = (size_t)(source - table->entities);
    uint32_t sound_count =
        is_near(&type->motion, track->steps, job->steps) ? movement->sound_count : 0;
    bool is_new = ent_track_follow(track, &type->motion, job->steps, now, lossy_lags);
    movement->sound_count = at_most(sound_count + is_new, job->is_counted ? ENT_TRACK_ROWS : 0);
    movement->row_count =
        at_most(movement->row_count + (uint32_t)is_new, lossy_lags ? movement->sound_count : 0);

    if (table->lags & 1 << ENT_STREAM_LAG)
        table->moves[ENT_STREAM_LAG].items[index] =
            (job->may_be_coded ? code_move(type, source, now, ENT_STREAM_LAG, job->rest) : 0) |
            (is_new ? ENT_MOVE_WORD_NEW_ROW : 0);
    for (; lossy_lags && job->may_be_coded; lossy_lags &= lossy_lags - 1) {
        uint32_t lag = ent_lowest_bit(lossy_lags);
        table->moves[lag].items[index] = code_move(type, source, now, lag, job->rest);
    }
}

void ent_move_jobs_run(ent_move_jobs *jobs, const ent_sync_table *table)
{
    for (const ent_move_job *job = jobs->items; job < jobs->items + jobs->count; job++)
        run(table, job);
    jobs->count = 0;
}

void ent_movement_measure(const ent_sync_table *table, const ent_sync_entity *source, uint32_t lag,
                          uint32_t *sizes)
{
    const ent_sync_type *type = ent_sync_type_of(table, source);
    ent_forecast forecast;
    ent_motion_row ranks;
    forecast_move(&forecast, &ranks, type, source, (uint32_t)table->tick, lag);
    for (uint32_t rest = type->motion.header_fields, lane = 0; rest; rest &= rest - 1) {
        uint32_t which = ent_lowest_bit(rest);
        ent_code code = {0};
        for (uint32_t end = lane + type->header_fields[which]->field.steps.lanes; lane < end;
             lane++)
            ent_code_append(&code, (uint16_t)ranks.lanes[lane],
                            (uint32_t)forecast.orders.lanes[lane]);
        sizes[which] += code.size;
    }
}
