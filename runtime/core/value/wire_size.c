/* The fewest and the most bytes that values and entities take on the wire. */
#include "quantize.h"
#include "tables.h"

typedef struct size_range {
    uint64_t min, max;
} size_range;

/* Types share their parts, so a walk that remembered nothing could take exponential time. */
enum {
    MEMO_SIZE = 256
};

typedef struct sizer {
    bool quantized;
    const ent_type *known[MEMO_SIZE];
    size_range sizes[MEMO_SIZE];
} sizer;

static uint64_t add(uint64_t a, uint64_t b)
{
    return a > ENT_UNBOUNDED - b ? ENT_UNBOUNDED : a + b;
}

static uint64_t multiply(uint64_t size, uint32_t count)
{
    return !count || size > ENT_UNBOUNDED / count ? ENT_UNBOUNDED : size * count;
}

static size_range measure(sizer *state, const ent_type *type);

static size_range measure_number(const sizer *state, const ent_type *type)
{
    if (!state->quantized || type->step <= 0)
        return (size_range){type->size, type->size};
    uint64_t lanes = ent_type_lanes(type), fixed = ent_quantizer_of(type).size;
    if (fixed)
        return (size_range){lanes * fixed, lanes * fixed};
    uint64_t widest = ent_kind_is_integer(type->scalar) ? type->size + 1
                      : type->size == 8 && lanes == 1   ? 9
                                                        : 8;
    return (size_range){lanes, lanes * widest};
}

static size_range measure_members(sizer *state, const ent_type *type)
{
    bool is_variant = type->kind == ENT_KIND_VARIANT;
    size_range whole = {is_variant ? ENT_UNBOUNDED : 0, 0};
    for (uint32_t i = 0; i < type->member_count; i++) {
        const ent_type *member = type->members[i].type;
        size_range part = member ? measure(state, member) : (size_range){0, 0};
        if (is_variant) {
            part = (size_range){part.min + ent_varint_size(i), add(part.max, ent_varint_size(i))};
            whole.min = part.min < whole.min ? part.min : whole.min;
            whole.max = part.max > whole.max ? part.max : whole.max;
        } else {
            whole = (size_range){whole.min + part.min, add(whole.max, part.max)};
        }
    }
    return whole;
}

static size_range measure(sizer *state, const ent_type *type)
{
    if (type->kind <= ENT_KIND_VECTOR && type->kind != ENT_KIND_REF)
        return measure_number(state, type);
    uint32_t place = ent_hash64((uintptr_t)type) % MEMO_SIZE;
    size_range item = type->item ? measure(state, type->item) : (size_range){1, 1};
    switch (type->kind) {
    case ENT_KIND_REF:
        return (size_range){1, ENT_MAX_VARINT_BYTES};
    case ENT_KIND_STR:
    case ENT_KIND_BYTES:
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
        return (size_range){1, add(ent_varint_size(type->count), multiply(item.max, type->count))};
    case ENT_KIND_ARRAY:
        return (size_range){item.min * type->count, multiply(item.max, type->count)};
    case ENT_KIND_OPTIONAL:
        return (size_range){1, add(1, item.max)};
    default:
        if (state->known[place] != type) {
            state->sizes[place] = measure_members(state, type);
            state->known[place] = type;
        }
        return state->sizes[place];
    }
}

uint64_t ent_type_min_wire_size(const ent_type *type, bool quantized)
{
    sizer state = {.quantized = quantized};
    return measure(&state, type).min;
}

uint64_t ent_type_max_wire_size(const ent_type *type, bool quantized)
{
    sizer state = {.quantized = quantized};
    return measure(&state, type).max;
}

uint64_t ent_layout_max_wire_size(const ent_layout *layout, ent_audience audience)
{
    sizer state = {.quantized = ent_audience_is_client(audience)};
    uint64_t size = 0;
    uint32_t numbered = 0;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        numbered += !state.quantized || property->alias != ENT_NO_ALIAS;
        if (ent_mask_has(ent_layout_mask(layout, audience), bit))
            size = add(size, measure(&state, property->type).max);
    }
    return add(size, !ent_set_is_bare(audience, numbered) + ent_set_size(numbered, ENT_SET_BITMAP));
}
