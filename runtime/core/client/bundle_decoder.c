/* Most records are a move of a few bytes, so all that one needs is inline in the loop over records.
 * As in codec/decoder.h, a function that takes `at` reads there and returns the next place. */
#include "bundle_decoder.h"

#include "move_decoder.h"

#include "codec/decoder.h"

enum {
    HEAD_BITS = ENT_UPDATE_LEVEL - 1, /* of an update's first byte, for the header fields */
    MOST_SPAN_BYTES = 64
};

ent_status ent_bundle_decoder_init(ent_bundle_decoder *decoder, ent_world *world,
                                   ent_schema_adapter *adapter, const ent_tracer *tracer)
{
    size_t size = world->def.schema->type_count * sizeof *decoder->plans;
    *decoder = (ent_bundle_decoder){.view.world = world,
                                    .plans = ent_heap_alloc(&world->entities, size),
                                    .tracer = tracer,
                                    .adapter = adapter,
                                    .patches.heap = &world->values,
                                    .holdings = ent_holdings_for(adapter ? adapter->local : world)};
    return decoder->plans ? ENT_OK : ENT_ERR_MEMORY;
}

void ent_bundle_decoder_fini(ent_bundle_decoder *decoder)
{
    ent_world *world = decoder->view.world;
    if (!world)
        return;
    ent_heap_free(&world->entities, decoder->plans,
                  world->def.schema->type_count * sizeof *decoder->plans);
    ent_patches_fini(&decoder->patches);
    ent_holdings_fini(&decoder->holdings);
    ENT_RELEASE(&world->entities, &decoder->tracks);
    ent_view_state_fini(&decoder->view);
    *decoder = (ent_bundle_decoder){0};
}

static const uint8_t *fail(ent_reader *in, ent_status status)
{
    ent_read_fail(in, status);
    return in->end;
}

/* ---- Plans ---- */

static bool allows_head(const ent_update_plan *plan, uint32_t head)
{
    uint32_t form = head & ENT_UPDATE_POSITION, volatiles = head >> ENT_UPDATE_VOLATILE_SHIFT;
    if ((form && !plan->header_fields[0]) || (volatiles & 1 && !plan->header_fields[1]) ||
        (volatiles & 2 && !plan->header_fields[2]))
        return false;
    if (form < ENT_POSITION_NEAR_FLAT)
        return true;
    const ent_type *position = plan->header_fields[0]->type;
    return position->step > 0 && (position->count == 3 || form == ENT_POSITION_NEAR_FLAT);
}

static ent_span header_span_of(const ent_update_plan *plan)
{
    const ent_field *position = plan->header_fields[0];
    if (!position)
        return (ent_span){0};
    int32_t start = position->at, end = start;
    for (uint32_t i = 0; i < ENT_HEADER_FIELDS && plan->header_fields[i]; i++) {
        const ent_field *field = plan->header_fields[i];
        if (field->is_redirected != position->is_redirected)
            return (ent_span){0};
        if (field->at < start)
            start = field->at;
        if (field->at + (int32_t)field->size > end)
            end = field->at + (int32_t)field->size;
    }
    start -= start % 8;
    uint32_t size = (uint32_t)ent_round8((size_t)(end - start));
    return (ent_span){start, size <= MOST_SPAN_BYTES ? size : 0};
}

static bool prepare_plan(ent_bundle_decoder *decoder, const ent_entity *held)
{
    ent_update_plan *plan = &decoder->plans[held->type->index];
    if (plan->heads)
        return true;
    plan->fields = ent_entity_plan(held)->by_alias;
    /* A tracer reads the held entities, so no value may pass them by. */
    if (decoder->adapter && !decoder->tracer &&
        !ent_adapter_redirect(decoder->adapter, held->type, &plan->fields))
        return false;
    ent_header_aliases header = ent_header_aliases_of(held->type->layout);
    for (uint32_t i = 0; i < ENT_HEADER_FIELDS; i++) {
        uint32_t alias = header.aliases[i];
        if (alias == ENT_NO_ALIAS)
            continue;
        plan->header_fields[i] = &plan->fields.items[alias];
        if (!decoder->is_version_1)
            plan->rotations[i] = ent_rotation_form_of(plan->header_fields[i]->type);
        plan->header_words[i] = (uint8_t)(alias / 64);
        plan->header_bits[i] = (uint64_t)1 << alias % 64;
    }
    plan->header_span = header_span_of(plan);
    plan->last_call = (uint16_t)ent_layout_last_call_bit(held->type->layout);
    if (!decoder->is_version_1)
        plan->motion = ent_motion_form_of(held->type);
    for (uint32_t bit = 0; bit < held->type->layout->property_count; bit++) {
        const ent_property *property = &held->type->layout->properties[bit];
        plan->has_groups |= property->group != 0;
        plan->has_listed_timed |= ent_property_is_timed(property) && bit != header.aliases[0] &&
                                  bit != header.aliases[1] && bit != header.aliases[2];
    }
    for (uint32_t head = 0; head <= HEAD_BITS; head++)
        plan->heads |= (uint16_t)(allows_head(plan, head) << head);
    return true;
}

/* ---- Values ---- */

ENT_NOINLINE void ent_trace_value(const ent_tracer *tracer, const ent_entity *entity,
                                  const ent_field *field, uint32_t bits)
{
    tracer->on_value(tracer->context, entity, &entity->type->layout->properties[field->bit], bits);
}

/* A small flat value comes whole, except in a capture of wire version 1. */
ENT_NOINLINE static const uint8_t *read_composite(ent_bundle_decoder *decoder, ent_reader *in,
                                                  const uint8_t *at, const ent_field *field,
                                                  ent_entity *entity)
{
    if (!ent_type_is_patched(field->type) && at < in->end && *at == ENT_PATCH_WHOLE) {
        ent_mark_dirty(entity, field->bit);
        return ent_stage_field(&entity->world->stage, in, at + 1, field, entity);
    }
    if (field->is_redirected)
        return fail(in, at < in->end ? ENT_ERR_MALFORMED : ENT_ERR_TRUNCATED);
    in->at = at;
    if (ent_read_patch(&decoder->patches, in, entity, field->bit, true))
        ent_mark_dirty(entity, field->bit);
    return in->at;
}

/* `is_safe` says that the field has been saved, or is in a draft, which a failure throws away. */
ENT_INLINE const uint8_t *read_value(ent_bundle_decoder *decoder, ent_reader *in, const uint8_t *at,
                                     const ent_event *event, const ent_field *field, bool is_safe)
{
    ent_entity *entity = ent_holder_of(event, field);
    ent_stage *stage = &entity->world->stage;
    const uint8_t *next;
    if (ENT_UNLIKELY(field->is_composite)) {
        next = read_composite(decoder, in, at, field, entity);
    } else {
        ent_mark_dirty(entity, field->bit);
        if (is_safe)
            next = ent_take_field(stage, in, at, field, ent_at(entity, field->at));
        else
            next = ent_stage_field(stage, in, at, field, entity);
    }
    if (ENT_UNLIKELY(decoder->tracer))
        ent_trace_value(decoder->tracer, entity, field, 8 * (uint32_t)(next - at));
    return next;
}

/* Makes it the coordinate nearest to the present one that has the given low byte. */
ENT_INLINE bool move_near(const ent_quantizer *quantizer, float *coordinate, uint8_t low_byte)
{
    int64_t steps;
    if (ENT_UNLIKELY(!ent_to_steps(*coordinate, quantizer->step, &steps)))
        return false;
    steps += (int64_t)((low_byte - (uint64_t)steps + 128) & 0xff) - 128;
    *coordinate = (float)ent_from_steps(quantizer, steps);
    return true;
}

/* `form` is also how many bytes it takes. */
ENT_INLINE const uint8_t *read_near_position(const ent_bundle_decoder *decoder, ent_reader *in,
                                             const uint8_t *at, const ent_event *event,
                                             const ent_field *field, uint32_t form, bool is_safe)
{
    ent_entity *entity = ent_holder_of(event, field);
    const ent_quantizer *steps = &field->steps;
    float *place = ent_at(entity, field->at);
    if (ENT_UNLIKELY(in->end - at < (ptrdiff_t)form))
        return fail(in, ENT_ERR_TRUNCATED);
    if (!is_safe && !ent_stage_save(&entity->world->stage, in, (uint8_t *)place, field->size))
        return in->end;
    if (!move_near(steps, &place[0], at[0]) ||
        !move_near(steps, &place[steps->lanes - 1], at[form - 1]) ||
        (form == ENT_POSITION_NEAR && !move_near(steps, &place[1], at[1])))
        return fail(in, ENT_ERR_MALFORMED);
    ent_mark_dirty(entity, field->bit);
    if (ENT_UNLIKELY(decoder->tracer))
        ent_trace_value(decoder->tracer, entity, field, 8 * form);
    return at + form;
}

static const uint8_t *read_rotation(ent_bundle_decoder *decoder, ent_reader *in, const uint8_t *at,
                                    const ent_event *event, const ent_field *field,
                                    const ent_rotation_form *form)
{
    ent_entity *entity = ent_holder_of(event, field);
    float *parts = ent_at(entity, field->at);
    if (at < in->end && *at == ENT_ROTATION_ESCAPE)
        return read_value(decoder, in, at + 1, event, field, false);
    if (in->end - at < (ptrdiff_t)form->size)
        return fail(in, ENT_ERR_TRUNCATED);
    if (!ent_stage_save(&entity->world->stage, in, (uint8_t *)parts, field->size))
        return in->end;
    if (!ent_rotation_unpack(form, &field->steps, ent_peek(at, at + form->size), parts))
        return fail(in, ENT_ERR_MALFORMED);
    ent_mark_dirty(entity, field->bit);
    if (ENT_UNLIKELY(decoder->tracer))
        ent_trace_value(decoder->tracer, entity, field, 8 * form->size);
    return at + form->size;
}

/* They are exact, so they go to the held entity, and an adapter converts them from there. */
static const uint8_t *read_predicted(ent_bundle_decoder *decoder, ent_reader *in, const uint8_t *at,
                                     ent_event *event)
{
    ent_entity *held = event->twins.held;
    const ent_layout *layout = held->type->layout;
    in->at = at;
    event->timing.teleport = (uint16_t)ent_read_at_most(in, ENT_MAX_TIMING_TICKS);
    at = in->at;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_field *field = &ent_entity_plan(held)->by_bit.items[bit];
        if (!(layout->properties[bit].flags & ENT_PROPERTY_PREDICTED))
            continue;
        const uint8_t *start = at;
        at = ent_stage_field(&held->world->stage, in, at, field, held);
        ent_mark_dirty(held, bit);
        if (ENT_UNLIKELY(decoder->tracer))
            ent_trace_value(decoder->tracer, held, field, 8 * (uint32_t)(at - start));
    }
    return at;
}

/* ---- Updates ---- */

static void read_level(ent_reader *in, ent_event *event, const ent_update_plan *plan)
{
    uint32_t byte = ent_read_byte(in);
    if (byte == ENT_LEVEL_SPACE_FOLLOWS) {
        event->kinds |= ENT_EVENT_SPACE;
        event->space = ent_read_at_most(in, UINT32_MAX);
        byte = ent_read_byte(in);
    }
    uint32_t most_above = plan->has_groups ? UINT8_MAX : ENT_LEVEL_NOT_MAIN | ENT_LEVEL_BITS;
    ent_require(
        in, (byte & ENT_LEVEL_BITS) < event->twins.held->type->level_count && byte <= most_above,
        ENT_ERR_MALFORMED);
    event->kinds |= ENT_EVENT_CLASS;
    event->level_byte = (uint8_t)byte;
    event->has_groups = plan->has_groups;
}

static bool lists_header_fields(const ent_update_plan *plan, const uint64_t *listed)
{
    const uint8_t *words = plan->header_words;
    const uint64_t *bits = plan->header_bits;
    return (listed[words[0]] & bits[0]) | (listed[words[1]] & bits[1]) |
           (listed[words[2]] & bits[2]);
}

/* The level, the set and its values. */
ENT_NOINLINE static const uint8_t *read_listed(ent_bundle_decoder *decoder, ent_reader *in,
                                               const uint8_t *at, ent_event *event,
                                               const ent_update_plan *plan, uint32_t first)
{
    in->at = at;
    if (first & ENT_UPDATE_LEVEL)
        read_level(in, event, plan);
    uint32_t form = first >> ENT_UPDATE_COUNT_SHIFT;
    if (!form)
        return in->at;
    if (form == ENT_UPDATE_COUNT_FOLLOWS)
        form = ent_read_byte(in);
    else if (form == ENT_UPDATE_BITMAP)
        form = ENT_SET_BITMAP;

    uint64_t listed[ENT_MAX_MASK_WORDS];
    uint32_t words = ent_mask_words(plan->fields.count);
    ent_read_set(in, listed, words, plan->fields.count, form);
    if (lists_header_fields(plan, listed))
        return fail(in, ENT_ERR_MALFORMED);
    at = in->at;
    bool is_draft = event->kinds & ENT_EVENT_ENTER;
    for (ent_bits it = ent_bits_of(listed, words); ent_bits_next(&it);) {
        at = read_value(decoder, in, at, event, &plan->fields.items[it.bit], is_draft);
        if (ENT_UNLIKELY(it.bit == plan->last_call))
            at = read_predicted(decoder, in, at, event);
        if (ENT_UNLIKELY(plan->has_listed_timed))
            event->is_timed |=
                ent_property_is_timed(&event->twins.held->type->layout->properties[it.bit]);
    }
    return at;
}

/* The position and the two volatile values. They mostly come together, so they are saved as one. */
ENT_INLINE const uint8_t *read_header_fields(ent_bundle_decoder *decoder, ent_reader *in,
                                             const uint8_t *at, const ent_event *event,
                                             const ent_update_plan *plan, uint32_t first)
{
    ent_span span = plan->header_span;
    bool is_safe = span.size != 0;
    if (is_safe) {
        ent_entity *entity = ent_holder_of(event, plan->header_fields[0]);
        if (!ent_stage_save_words(&entity->world->stage, in, ent_at(entity, span.at), span.size))
            return in->end;
    }
    uint32_t position = first & ENT_UPDATE_POSITION;
    if (position >= ENT_POSITION_NEAR_FLAT)
        at = read_near_position(decoder, in, at, event, plan->header_fields[0], position, is_safe);
    else if (position)
        at = read_value(decoder, in, at, event, plan->header_fields[0], is_safe);
    for (uint32_t which = 1; which < ENT_HEADER_FIELDS; which++) {
        const ent_field *field = plan->header_fields[which];
        if (!(first >> ENT_UPDATE_VOLATILE_SHIFT & which))
            continue;
        at = plan->rotations[which].size
                 ? read_rotation(decoder, in, at, event, field, &plan->rotations[which])
                 : read_value(decoder, in, at, event, field, is_safe);
    }
    return at;
}

ENT_INLINE const uint8_t *read_update(ent_bundle_decoder *decoder, ent_reader *in,
                                      const uint8_t *at, ent_event *event, uint32_t type)
{
    const ent_update_plan *plan = &decoder->plans[type];
    if (ENT_UNLIKELY(at == in->end))
        return fail(in, ENT_ERR_TRUNCATED);
    uint32_t first = *at++;
    if (ENT_UNLIKELY(!(plan->heads >> (first & HEAD_BITS) & 1)))
        return fail(in, ENT_ERR_MALFORMED);
    event->kinds |= first & ~(uint32_t)ENT_UPDATE_LEVEL ? ENT_EVENT_CHANGE : 0;
    if (first > HEAD_BITS)
        at = read_listed(decoder, in, at, event, plan, first);
    if (first & HEAD_BITS)
        at = read_header_fields(decoder, in, at, event, plan, first);
    event->is_timed = (event->is_timed || first & HEAD_BITS) && !decoder->is_version_1;
    if (!event->is_timed || in->status)
        return at;
    in->at = at;
    event->timing = ent_read_timing(in);
    return in->at;
}

/* For the rarer records, which share one copy of it. */
ENT_NOINLINE static void read_update_of(ent_bundle_decoder *decoder, ent_reader *in,
                                        ent_event *event)
{
    in->at = read_update(decoder, in, in->at, event, event->twins.held->type->index);
}

/* ---- Records ---- */

/* An enter says all that there is to say, so what it leaves out is the default. */
static void read_enter_update(ent_bundle_decoder *decoder, ent_reader *in, ent_event *event,
                              bool is_owned)
{
    const ent_entity_type *type = event->twins.held->type;
    event->kinds |= ENT_EVENT_CLASS | ENT_EVENT_SPACE;
    event->is_enter = true;
    event->level_byte = is_owned ? 0 : (uint8_t)(type->level_count - 1);
    event->has_groups = decoder->plans[type->index].has_groups;
    read_update_of(decoder, in, event);
}

/* Takes up an entity that an earlier view left, unless this bundle has already. */
static bool claim(ent_bundle_decoder *decoder, ent_reader *in, ent_event *event, ent_entity *held,
                  bool is_owned)
{
    ent_view_slot had = *ent_view_slot_of(&decoder->view, held);
    if (had.alias != ENT_NO_ALIAS || held->is_changed || had.is_owned != is_owned)
        return false;
    ent_mark_entity(held);
    ent_patches_forget(&decoder->patches, in, held);
    event->twins = (ent_twins){held, had.shown};
    event->kinds = ENT_EVENT_CLAIM;
    read_enter_update(decoder, in, event, is_owned);
    return true;
}

/* False when out of memory. */
static bool draft(ent_bundle_decoder *decoder, const ent_entity_type *type, ent_id id,
                  ent_twins *twins)
{
    twins->held = twins->shown = ent_entity_draft(decoder->view.world, type, id);
    if (!twins->held || !ent_view_state_reserve_slots(&decoder->view) ||
        !prepare_plan(decoder, twins->held) ||
        (decoder->plans[type->index].motion.lane_count &&
         !ENT_RESERVE(&decoder->view.world->entities, &decoder->tracks, twins->held->slot + 1u)) ||
        (decoder->adapter && !ent_adapter_draft(decoder->adapter, twins)) ||
        (twins->shown && !ent_holdings_reserve(&decoder->holdings, twins->shown)))
        return false;
    *ent_view_slot_of(&decoder->view, twins->held) = (ent_view_slot){.shown = twins->shown};
    return true;
}

static void read_enter(ent_bundle_decoder *decoder, ent_reader *in, ent_event *event, bool is_owned)
{
    const ent_world *world = decoder->view.world;
    ent_id id = ent_read_varint(in);
    uint64_t index = ent_read_varint(in);
    if (!ent_require(in, id && index < world->def.schema->type_count, ENT_ERR_MALFORMED))
        return;
    const ent_entity_type *type = world->def.schema->types[index];
    ent_entity *held = event->twins.held;
    if (held) {
        /* The acknowledgement was lost, so the server has said it again. */
        ent_patches_forget(&decoder->patches, in, held);
        if (ent_require(in, held->id == id && held->type == type, ENT_ERR_MALFORMED))
            read_enter_update(decoder, in, event, is_owned);
        return;
    }
    held = ent_world_find(world, id);
    if (held && held->type == type && claim(decoder, in, event, held, is_owned))
        return;
    event->kinds = is_owned ? ENT_EVENT_ENTER | ENT_EVENT_OWNED : ENT_EVENT_ENTER;
    if (draft(decoder, type, id, &event->twins))
        read_enter_update(decoder, in, event, is_owned);
    else
        ent_read_fail(in, ENT_ERR_MEMORY);
}

static void read_tentative(ent_bundle_decoder *decoder, ent_reader *in, ent_event *event)
{
    uint32_t size = ent_read_count(in, UINT32_MAX);
    size_t after = ent_reader_left(in) - size;
    if (event->twins.held)
        read_update_of(decoder, in, event);
    else
        ent_read_bytes(in, size);
    ent_require(in, ent_reader_left(in) == after, ENT_ERR_MALFORMED);
}

/* A record that has its alias after its code. Returns its event, or NULL. */
ENT_NOINLINE static ent_event *read_coded(ent_bundle_decoder *decoder, ent_reader *in,
                                          uint32_t code)
{
    ent_require(in, code <= ENT_RECORD_TENTATIVE, ENT_ERR_MALFORMED);
    uint64_t alias = ent_read_varint(in);
    ent_event *event = in->status ? NULL : ent_view_state_begin_event(&decoder->view, in, alias);
    if (!event)
        return NULL;
    if (code == ENT_RECORD_TENTATIVE)
        read_tentative(decoder, in, event);
    else if (code != ENT_RECORD_LEAVE)
        read_enter(decoder, in, event, code == ENT_RECORD_ENTER_OWNED);
    else if (event->twins.held)
        event->kinds = ENT_EVENT_LEAVE;
    return event;
}

/* Reads up to the end mark, or to a failure. */
static void read_records(ent_bundle_decoder *decoder, ent_reader *in)
{
    ent_view_state *view = &decoder->view;
    for (const uint8_t *at = in->at; at < in->end;) {
        const uint8_t *start = at;
        uint32_t alias = *at++, code = ENT_RECORD_WIDE_ALIAS;
        if (alias == ENT_RECORD_ESCAPE) {
            in->at = at;
            code = ent_read_at_most(in, UINT16_MAX);
            at = in->at;
        }
        if (code == ENT_RECORD_END)
            return;
        ent_event *event = NULL;
        if (code == ENT_RECORD_MOVES) {
            ent_read_moves(decoder, in);
            at = in->at;
        } else if (code < ENT_RECORD_WIDE_ALIAS) {
            event = read_coded(decoder, in, code);
            at = in->at;
        } else {
            alias += code - ENT_RECORD_WIDE_ALIAS;
            event = ent_view_state_begin_event(view, in, alias);
            if (event && event->twins.held)
                at = read_update(decoder, in, at, event, view->aliases.items[alias].type);
            else
                at = fail(in, ENT_ERR_MALFORMED);
        }
        if (event)
            event->bits =
                8 * (uint64_t)(at - start) < UINT32_MAX ? 8 * (uint32_t)(at - start) : UINT32_MAX;
    }
    ent_read_fail(in, ENT_ERR_TRUNCATED);
}

ent_status ent_read_bundle(ent_bundle_decoder *decoder, ent_reader *in)
{
    ent_stage *stage = &decoder->view.world->stage;
    ent_view_state_begin_bundle(&decoder->view);
    decoder->view.tick = decoder->is_version_1 ? 0 : ent_read_varint(in);
    if (ent_require(in, decoder->view.tick <= ENT_MAX_TICK, ENT_ERR_MALFORMED))
        read_records(decoder, in);
    if (ent_read_end(in)) {
        ent_stage_commit(stage);
        ent_patches_commit(&decoder->patches);
        return ENT_OK;
    }
    ent_stage_discard(stage);
    if (decoder->adapter)
        ent_stage_discard(&decoder->adapter->local->stage);
    return in->status;
}

static ent_traced_kind traced_kind(uint32_t kinds)
{
    if (kinds & ENT_EVENT_LEAVE)
        return ENT_TRACE_LEAVE;
    if (kinds & ENT_EVENT_OWNED)
        return ENT_TRACE_ENTER_OWNED;
    return kinds & ENT_EVENT_ENTER ? ENT_TRACE_ENTER : ENT_TRACE_UPDATE;
}

void ent_trace_records(const ent_bundle_decoder *decoder)
{
    for (uint32_t i = 0; i < decoder->view.events.count; i++) {
        const ent_event *event = &decoder->view.events.items[i];
        const ent_entity *held = event->twins.held;
        if (!held)
            continue;
        ent_traced_record record = {held, traced_kind(event->kinds), event->bits,
                                    ent_view_slot_of(&decoder->view, held)->level,
                                    (event->kinds & ENT_EVENT_LEVEL) != 0};
        decoder->tracer->on_record(decoder->tracer->context, &record);
    }
}
