/* Builds a layout's plan. */
#include "plan.h"

static bool has_gaps(const ent_type *type)
{
    for (uint32_t i = 1; i < type->member_count; i++) {
        if (type->members[i].value.u != type->members[0].value.u + i)
            return true;
    }
    return false;
}

static ent_move move_of(const ent_type *type, bool quantized)
{
    if (quantized && type->step > 0)
        return type->kind == ENT_KIND_F32 && ent_step_span_of(type).size ? ENT_MOVE_STEPS
                                                                         : ENT_MOVE_VALUE;
    if (type->kind == ENT_KIND_STR && type->count && type->count <= ENT_PADDED_TEXT_BOUND)
        return !quantized ? ENT_MOVE_BYTES : type->size >= 8 ? ENT_MOVE_TEXT : ENT_MOVE_VALUE;
    if (!ENT_LITTLE_ENDIAN || type->kind == ENT_KIND_REF || type->kind > ENT_KIND_VECTOR ||
        has_gaps(type))
        return ENT_MOVE_VALUE;
    return type->kind == ENT_KIND_VECTOR ? ENT_MOVE_BYTES : ENT_MOVE_WORD;
}

/* How many checks a field needs if it is its own wire form. */
static uint32_t check_count_of(const ent_type *type)
{
    bool is_limited = type->kind == ENT_KIND_BOOL || type->kind == ENT_KIND_STR ||
                      type->kind == ENT_KIND_ENUM || type->flags & ENT_TYPE_RANGED;
    return is_limited ? ent_type_lanes(type) : 0;
}

/* Both zeros are within a range that ends at either, so `zero` says which to take. */
static uint64_t ordered_bits(const ent_type *type, double limit, double zero, uint64_t sign)
{
    union {
        float narrow;
        double wide;
    } held;
    ent_lane_store(type, &held, 0, limit == 0 ? zero : limit);
    uint64_t bits = ent_scalar_load(&held, ent_type_lane_size(type));
    return bits & sign ? bits ^ (sign - 1) : bits;
}

static ent_check check_of(const ent_type *type, uint32_t offset)
{
    if (type->kind == ENT_KIND_STR)
        return (ent_check){.offset = offset, .text_size = type->size};
    ent_check check = {.mask = UINT64_MAX >> (64 - 8 * ent_type_lane_size(type)), .offset = offset};
    uint64_t highest = 1;
    if (type->kind == ENT_KIND_ENUM) {
        check.lowest = type->members[0].value.u;
        highest = type->members[type->member_count - 1].value.u;
    } else if (ent_kind_is_float(type->scalar)) {
        check.sign = check.mask / 2 + 1;
        check.lowest = ordered_bits(type, type->min.f, -0.0, check.sign);
        highest = ordered_bits(type, type->max.f, 0.0, check.sign);
    } else if (type->kind != ENT_KIND_BOOL) {
        check.lowest = type->min.u;
        highest = type->max.u;
    }
    check.width = (highest - check.lowest) & check.mask;
    return check;
}

/* Appends a property, or with `may_join` adds it to the field before if both are plain bytes. */
static void append(ent_fields *fields, ent_check **checks, const ent_layout *layout, uint32_t bit,
                   bool quantized, bool may_join)
{
    const ent_property *property = &layout->properties[bit];
    const ent_type *type = property->type;
    ent_move move = move_of(type, quantized);
    ent_field *field = &fields->items[fields->count];
    if (may_join && fields->count && move <= ENT_MOVE_BYTES && field[-1].move <= ENT_MOVE_BYTES &&
        field[-1].at + (int32_t)field[-1].size == property->at) {
        (--field)->move = ENT_MOVE_BYTES;
    } else {
        *field = (ent_field){
            type, *checks, *checks, property->at, .bit = (uint16_t)bit, .move = (uint8_t)move};
        fields->count++;
    }
    if (move == ENT_MOVE_STEPS) {
        field->lowest_step = ent_step_span_of(type).lowest;
        field->steps_size = (uint8_t)ent_step_span_of(type).size;
    } else if (field->move == ENT_MOVE_WORD) {
        field->skew = (uint32_t)property->at % 8;
        field->shift = (uint8_t)(field->skew * 8);
        field->word_mask = UINT64_MAX >> (64 - type->size * 8) << field->shift;
    }
    for (uint32_t lane = 0; move <= ENT_MOVE_BYTES && lane < check_count_of(type); lane++) {
        *(*checks)++ = check_of(type, field->size + lane * ent_type_lane_size(type));
        field->checks_end++;
    }
    field->size += type->size;
}

static void find_fixed(ent_plan *plan)
{
    for (ent_audience audience = 0; audience < ENT_AUDIENCE_COUNT; audience++) {
        ent_fields runs = plan->runs[audience];
        uint32_t size = 0, i = 0;
        for (; i < runs.count && runs.items[i].move <= ENT_MOVE_BYTES; i++)
            size += runs.items[i].size;
        plan->fixed_sizes[audience] = i == runs.count ? size : 0;
    }
    for (uint32_t bit = 0; bit < plan->by_bit.count && bit < 64; bit++) {
        const ent_field *field = &plan->by_bit.items[bit];
        plan->fixed_bits |= (uint64_t)(field->move <= ENT_MOVE_BYTES) << bit;
    }
}

ent_status ent_plan_init(ent_plan *plan, ent_heap *heap, const ent_layout *layout)
{
    size_t field_count = 0, check_count = 0;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        size_t uses = 2;
        for (ent_audience audience = 0; audience < ENT_AUDIENCE_COUNT; audience++)
            uses += ent_mask_has(ent_layout_mask(layout, audience), bit);
        field_count += uses;
        check_count += uses * check_count_of(layout->properties[bit].type);
    }
    size_t checks_at = ent_round8(field_count * sizeof(ent_field));
    *plan = (ent_plan){layout, .allocated_bytes = checks_at + check_count * sizeof(ent_check)};
    plan->by_bit.items = ent_heap_alloc(heap, plan->allocated_bytes);
    if (!plan->by_bit.items)
        return ENT_ERR_MEMORY;
    ent_check *checks = ent_at(plan->by_bit.items, (ptrdiff_t)checks_at);

    plan->by_alias.items = plan->by_bit.items + layout->property_count;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        append(&plan->by_bit, &checks, layout, bit, false, false);
        if (layout->properties[bit].alias != ENT_NO_ALIAS)
            append(&plan->by_alias, &checks, layout, bit, true, false);
    }
    ent_field *next = plan->by_alias.items + plan->by_alias.count;
    for (ent_audience audience = 0; audience < ENT_AUDIENCE_COUNT; audience++) {
        ent_fields *runs = &plan->runs[audience];
        runs->items = next;
        const uint64_t *mask = ent_layout_mask(layout, audience);
        for (ent_bits it = ent_bits_of(mask, layout->mask_words); ent_bits_next(&it);)
            append(runs, &checks, layout, it.bit, ent_audience_is_client(audience), true);
        next += runs->count;
    }
    find_fixed(plan);
    return ENT_OK;
}

void ent_plan_fini(ent_plan *plan, ent_heap *heap)
{
    ent_heap_free(heap, plan->by_bit.items, plan->allocated_bytes);
}

uint8_t *ent_put_any_field(ent_writer *out, uint8_t *at, const ent_field *field, const void *value,
                           bool quantized)
{
    out->at = at;
    if (field->move <= ENT_MOVE_BYTES)
        ent_write_bytes(out, value, field->size);
    else
        ent_write_value(out, field->type, value, quantized);
    return out->at;
}

bool ent_padded_text_is_valid(const uint8_t *bytes, uint32_t size)
{
    uint32_t length = size;
    while (length && !bytes[length - 1])
        length--;
    return length < size && ent_text_is_valid(bytes, length);
}
