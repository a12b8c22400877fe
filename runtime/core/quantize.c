/* The quantized wire form of numbers and vectors. */
#include "quantize.h"

/* In the varint form, zero says that the lane's own bytes follow. */
enum {
    EXACT_FOLLOWS = 0
};

static double to_double(const ent_type *type, ent_number number)
{
    if (ent_kind_is_float(type->scalar))
        return number.f;
    return ent_kind_is_signed(type->scalar) ? (double)number.i : (double)number.u;
}

static double clamp(double number, double min, double max)
{
    return number < min ? min : number > max ? max : number;
}

void ent_store_steps(const ent_type *type, void *value, uint32_t lane, int64_t steps)
{
    double number = (double)steps * type->step;
    if (type->flags & ENT_TYPE_RANGED) {
        number = clamp(number, to_double(type, type->min), to_double(type, type->max));
    } else if (ent_kind_is_integer(type->scalar)) {
        double count = (double)((uint64_t)1 << (type->size * 8));
        double min = ent_kind_is_signed(type->scalar) ? -count / 2 : 0;
        number = clamp(number, min, min + count - 1);
    }
    ent_lane_store(type, value, lane, number);
}

ent_step_span ent_step_span_of(const ent_type *type)
{
    int64_t lowest, highest;
    if (!(type->flags & ENT_TYPE_RANGED) ||
        !ent_to_steps(to_double(type, type->min), type->step, &lowest) ||
        !ent_to_steps(to_double(type, type->max), type->step, &highest) ||
        highest - lowest > UINT32_MAX)
        return (ent_step_span){0};
    uint32_t width = (uint32_t)(highest - lowest);
    return (ent_step_span){lowest, width,
                           1u + (width > 0xff) + (width > 0xffff) + (width > 0xffffff)};
}

void ent_write_quantized(ent_writer *out, const ent_type *type, const void *value)
{
    ent_step_span span = ent_step_span_of(type);
    uint32_t lane_size = ent_type_lane_size(type);
    for (uint32_t lane = 0; lane < ent_type_lanes(type); lane++) {
        int64_t steps = span.lowest;
        bool is_countable = ent_to_steps(ent_lane_load(type, value, lane), type->step, &steps);
        if (span.size) {
            ent_write_uint(out, (uint64_t)(steps - span.lowest), span.size);
        } else if (is_countable) {
            ent_write_varint(out, (uint64_t)(steps < 0 ? -2 * steps : 2 * steps + 1));
        } else {
            const uint8_t *exact = (const uint8_t *)value + (size_t)lane * lane_size;
            ent_write_byte(out, EXACT_FOLLOWS);
            ent_write_uint(out, ent_scalar_load(exact, lane_size), lane_size);
        }
    }
}

void ent_read_quantized(ent_reader *in, const ent_type *type, void *value)
{
    ent_step_span span = ent_step_span_of(type);
    uint32_t lane_size = ent_type_lane_size(type);
    for (uint32_t lane = 0; lane < ent_type_lanes(type); lane++) {
        uint64_t code = span.size ? ent_read_uint(in, span.size) : ent_read_varint(in);
        if (span.size) {
            if (code > span.width)
                ent_read_fail(in, ENT_ERR_MALFORMED);
            ent_store_steps(type, value, lane, span.lowest + (int64_t)code);
        } else if (code != EXACT_FOLLOWS) {
            int64_t magnitude = (int64_t)(code / 2);
            ent_store_steps(type, value, lane, code & 1 ? magnitude : -magnitude);
        } else {
            uint8_t *exact = (uint8_t *)value + (size_t)lane * lane_size;
            ent_scalar_store(exact, ent_read_uint(in, lane_size), lane_size);
        }
    }
}
