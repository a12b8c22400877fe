/* Builds a layout's plan. */
#include "plan.h"

static ent_move move_of(const ent_type *type)
{
    if (ENT_LITTLE_ENDIAN && type->flags & ENT_TYPE_PLAIN)
        return type->kind == ENT_KIND_VECTOR ? ENT_MOVE_BYTES : ENT_MOVE_WORD;
    bool is_short_text = type->kind == ENT_KIND_STR && type->count && type->count < 128;
    return is_short_text ? ENT_MOVE_TEXT : ENT_MOVE_VALUE;
}

static void append_joined(ent_fields *runs, const ent_field *field)
{
    ent_field *last = runs->count ? &runs->items[runs->count - 1] : NULL;
    if (last && last->move <= ENT_MOVE_BYTES && field->move <= ENT_MOVE_BYTES &&
        last->at + (int32_t)last->size == field->at) {
        last->move = ENT_MOVE_BYTES;
        last->size += field->size;
    } else {
        runs->items[runs->count++] = *field;
    }
}

ent_status ent_plan_init(ent_plan *plan, ent_heap *heap, const ent_layout *layout)
{
    size_t total = 2 * (size_t)layout->property_count;
    for (uint32_t i = 0; i < ENT_AUDIENCE_COUNT * layout->mask_words; i++)
        total += ent_bit_count(layout->audiences[i]);
    ent_field *fields = ent_heap_alloc(heap, total * sizeof *fields);
    if (!fields)
        return ENT_ERR_MEMORY;
    *plan = (ent_plan){.layout = layout,
                       .by_bit = {fields, layout->property_count},
                       .by_alias = {fields + layout->property_count, 0},
                       .allocated_bytes = total * sizeof *fields};

    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        const ent_type *type = property->type;
        fields[bit] =
            (ent_field){type, property->at, type->size, (uint16_t)bit, (uint16_t)move_of(type)};
        if (property->alias != ENT_NO_ALIAS)
            plan->by_alias.items[plan->by_alias.count++] = fields[bit];
    }
    ent_field *next = plan->by_alias.items + plan->by_alias.count;
    for (ent_audience audience = 0; audience < ENT_AUDIENCE_COUNT; audience++) {
        ent_fields *runs = &plan->runs[audience];
        runs->items = next;
        const uint64_t *mask = ent_layout_mask(layout, audience);
        for (ent_bits it = ent_bits_of(mask, layout->mask_words); ent_bits_next(&it);)
            append_joined(runs, &fields[it.bit]);
        next += runs->count;
    }
    return ENT_OK;
}

void ent_plan_fini(ent_plan *plan, ent_heap *heap)
{
    ent_heap_free(heap, plan->by_bit.items, plan->allocated_bytes);
}
