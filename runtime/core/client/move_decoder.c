/* A move gives every lane of its entity. Only the fields in which some lane differs arrive. */
#include "move_decoder.h"

/* Bits from `start` on. */
typedef struct bit_reader {
    ent_reader *in;
    const uint8_t *start;
    size_t count;
    uint32_t lag;
} bit_reader;

/* The entity may have had an update in this bundle, with no header field. */
static ent_event *event_for(ent_view_state *view, ent_reader *in, uint32_t alias)
{
    if (alias >= view->aliases.count || !view->aliases.items[alias].twins.held)
        return NULL;
    const ent_alias_entry *entry = &view->aliases.items[alias];
    if (entry->bundle != view->bundle)
        return ent_view_state_begin_event(view, in, alias);
    ent_event *event = &view->events.items[entry->event];
    return event->kinds <= ENT_EVENT_CHANGE && !event->is_timed ? event : NULL;
}

ENT_INLINE int32_t whole_steps(const ent_quantizer *quantizer, int32_t held, int16_t low_bits,
                               int32_t modulus)
{
    int32_t steps = held + (int16_t)(low_bits - (int16_t)held);
    if (!modulus || (uint64_t)(steps - quantizer->lowest) < (uint64_t)modulus)
        return steps;
    return (int32_t)(quantizer->lowest +
                     ((steps - quantizer->lowest) % modulus + modulus) % modulus);
}

static void read_move(ent_bundle_decoder *decoder, bit_reader *bits, ent_event *event,
                      const ent_update_plan *plan)
{
    ent_reader *in = bits->in;
    const ent_held_track *held = &decoder->tracks.items[event->twins.held->slot];
    const ent_track *track = &held->track;
    ent_forecast forecast =
        bits->lag == ENT_STREAM_LAG
            ? ent_forecast_on_stream(ent_motion_row_of(track->steps), track->ways)
            : ent_forecast_at_lag(&plan->motion, track,
                                  ent_lag_rows_of(track, (uint32_t)decoder->view.tick, bits->lag),
                                  bits->lag);
    ent_code code = {ent_peek(bits->start + bits->count / 8, in->end) >> bits->count % 8, 0};
    uint32_t rest =
        ent_move_tells_rest(bits->lag, held->is_held_back) ? ent_code_take(&code, 0) : 1;
    event->timing = (ent_timing){ent_timing_ticks(rest), .is_held_back = held->is_held_back};
    event->is_timed = true;
    event->kinds |= ENT_EVENT_CHANGE;
    for (uint32_t fields = plan->motion.header_fields, lane = 0; fields; fields &= fields - 1) {
        const ent_field *field = plan->header_fields[ent_lowest_bit(fields)];
        ent_entity *entity = ent_holder_of(event, field);
        float *value = ent_at(entity, field->at);
        uint32_t size_before = code.size;
        bool differs = false;
        if (!ent_stage_save(&entity->world->stage, in, (uint8_t *)value, field->size))
            return;
        for (uint32_t i = 0; i < field->steps.lanes; i++, lane++) {
            uint32_t rank = ent_code_take(&code, (uint32_t)forecast.orders.lanes[lane]);
            int32_t steps = whole_steps(&field->steps, track->steps[lane],
                                        ent_forecast_steps(&forecast, lane, rank),
                                        plan->motion.moduli.lanes[lane]);
            differs |= steps != track->steps[lane];
            value[i] = (float)ent_from_steps(&field->steps, steps);
        }
        if (differs)
            ent_mark_dirty(entity, field->bit);
        if (ENT_UNLIKELY(decoder->tracer))
            ent_trace_value(decoder->tracer, entity, field, code.size - size_before);
    }
    event->bits += code.size + 1;
    bits->count += code.size;
    size_t left = (size_t)(in->end - bits->start) * 8;
    if (code.size > ENT_MAX_MOVE_BITS || bits->count > left)
        ent_read_fail(in, left - (bits->count - code.size) < ENT_MAX_MOVE_BITS ? ENT_ERR_TRUNCATED
                                                                               : ENT_ERR_MALFORMED);
}

static uint64_t read_bitmap(ent_reader *in, bool is_sparse)
{
    uint64_t bitmap = 0;
    for (uint32_t rest = is_sparse ? ent_read_byte(in) : UINT8_MAX; rest; rest &= rest - 1)
        bitmap |= (uint64_t)ent_read_byte(in) << 8 * ent_lowest_bit(rest);
    return bitmap;
}

static void load_ahead(const ent_bundle_decoder *decoder, uint32_t first, uint64_t entries)
{
    const ent_view_state *view = &decoder->view;
    size_t size =
        decoder->is_lossy ? sizeof(ent_held_track) : offsetof(ent_held_track, track.newest);
    for (; entries && first + ent_lowest_bit(entries) < view->aliases.count;
         entries &= entries - 1) {
        const ent_alias_entry *entry = &view->aliases.items[first + ent_lowest_bit(entries)];
        if (!entry->twins.held || entry->slot >= decoder->tracks.capacity)
            continue;
        ent_prefetch(&decoder->tracks.items[entry->slot], size);
        ENT_PREFETCH(ent_dirty_word(entry->twins.held, 0));
        ENT_PREFETCH(ent_at(entry->twins.held, decoder->plans[entry->type].header_span.at));
    }
}

void ent_read_moves(ent_bundle_decoder *decoder, ent_reader *in)
{
    ent_view_state *view = &decoder->view;
    uint32_t head = ent_read_at_most(in, UINT16_MAX);
    uint32_t first = (head >> ENT_MOVES_PAGE_SHIFT) * ENT_MOVES_PAGE_ALIASES;
    uint64_t entries = read_bitmap(in, head & ENT_MOVES_SPARSE);
    bit_reader bits = {in, in->at, 0, head & ENT_MOVES_LAG};
    if (ent_require(in, decoder->is_lossy == (bits.lag != ENT_STREAM_LAG), ENT_ERR_MALFORMED))
        load_ahead(decoder, first, entries);
    for (; entries && !in->status; entries &= entries - 1) {
        uint32_t alias = first + ent_lowest_bit(entries);
        ent_event *event = event_for(view, in, alias);
        const ent_update_plan *plan =
            event ? &decoder->plans[view->aliases.items[alias].type] : NULL;
        if (plan && plan->motion.lane_count)
            read_move(decoder, &bits, event, plan);
        else
            ent_read_fail(in, ENT_ERR_MALFORMED);
    }
    const uint8_t *bytes = in->status ? NULL : ent_read_bytes(in, (bits.count + 7) / 8);
    if (bytes && bits.count % 8)
        ent_require(in, !(bytes[bits.count / 8] >> bits.count % 8), ENT_ERR_MALFORMED);
}

void ent_tracks_follow(ent_bundle_decoder *decoder)
{
    const ent_view_state *view = &decoder->view;
    for (const ent_event *event = view->events.items;
         decoder->tracks.capacity && event < view->events.items + view->events.count; event++) {
        if (!event->is_timed && !event->is_enter)
            continue;
        const ent_update_plan *plan = &decoder->plans[event->twins.held->type->index];
        int32_t steps[ENT_MOTION_LANES] = {0}, *next = steps;
        if (!plan->motion.lane_count)
            continue;
        for (uint32_t rest = plan->motion.header_fields; rest; rest &= rest - 1) {
            const ent_field *field = plan->header_fields[ent_lowest_bit(rest)];
            ent_count_steps(next, &field->steps, ent_at(ent_holder_of(event, field), field->at),
                            2.0 * (double)ENT_MAX_COUNTED_STEPS);
            next += field->steps.lanes;
        }
        ent_held_track *held = &decoder->tracks.items[event->twins.held->slot];
        held->is_held_back = event->timing.is_held_back;
        if (event->is_enter)
            ent_track_start(&held->track, steps, (uint32_t)view->tick);
        else
            ent_track_follow(&held->track, &plan->motion, steps, (uint32_t)view->tick,
                             decoder->is_lossy);
    }
}
