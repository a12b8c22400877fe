/* Builds a layout's plan. */
#include "plan.h"

#include "core/cpu.h"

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
        return !quantized                            ? ENT_MOVE_BYTES
               : type->size >= 8 && type->size <= 16 ? ENT_MOVE_TEXT
                                                     : ENT_MOVE_VALUE;
    if (!ENT_LITTLE_ENDIAN || type->kind == ENT_KIND_REF || type->kind > ENT_KIND_VECTOR ||
        has_gaps(type))
        return ENT_MOVE_VALUE;
    return type->kind == ENT_KIND_VECTOR ? ENT_MOVE_BYTES : ENT_MOVE_WORD;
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
            type, {*checks, 0, 0}, property->at, .bit = (uint16_t)bit, .move = (uint8_t)move};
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
    if (move <= ENT_MOVE_BYTES)
        ent_checks_add(&field->checks, type, field->size);
    *checks = field->checks.items + field->checks.count;
    field->size += type->size;
}

/* Finds the size and the checks of an audience's whole message, if it is a copy of memory. */
static void find_fixed(ent_plan *plan, ent_audience audience, ent_check **next_check)
{
    ent_fields runs = plan->runs[audience];
    for (uint32_t i = 0; i < runs.count; i++) {
        if (runs.items[i].move > ENT_MOVE_BYTES)
            return;
    }
    ent_checks checks = {*next_check, 0, 0};
    const uint64_t *mask = ent_layout_mask(plan->layout, audience);
    for (ent_bits it = ent_bits_of(mask, plan->layout->mask_words); ent_bits_next(&it);) {
        const ent_type *type = plan->layout->properties[it.bit].type;
        ent_checks_add(&checks, type, plan->fixed_sizes[audience]);
        plan->fixed_sizes[audience] += type->size;
    }
    plan->fixed_checks[audience] = checks;
    *next_check += checks.count;
}

static void find_fixed_bits(ent_plan *plan)
{
    int32_t end = ENT_BLOCK_AT + (int32_t)ent_round8(plan->layout->block_size);
    for (uint32_t bit = 0; bit < plan->by_bit.count && bit < 64; bit++) {
        ent_field *field = &plan->by_bit.items[bit];
        field->is_in_window =
            field->size <= ENT_FIELD_WINDOW && field->at + ENT_FIELD_WINDOW <= end;
        plan->fixed_bits |= (uint64_t)(field->move <= ENT_MOVE_BYTES) << bit;
        plan->checked_bits |= (uint64_t)(field->checks.count != 0) << bit;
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
        check_count += (2 * uses - 2) * ent_check_count(layout->properties[bit].type);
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
        find_fixed(plan, audience, &checks);
    }
    find_fixed_bits(plan);
    plan->has_avx2 = ent_cpu_has_avx2();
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
