/* The quantized wire form of numbers and vectors. */
#include "quantize.h"

#include <math.h>

static void find_span(ent_quantizer *quantizer)
{
    int64_t lowest, highest;
    if (!ent_to_steps(quantizer->min, quantizer->step, &lowest) ||
        !ent_to_steps(quantizer->max, quantizer->step, &highest) || highest - lowest > UINT32_MAX)
        return;
    quantizer->lowest = lowest;
    quantizer->width = (uint32_t)(highest - lowest);
    quantizer->size = (uint8_t)(ent_highest_bit(quantizer->width | 1) / 8 + 1);
}

ent_quantizer ent_quantizer_of(const ent_type *type)
{
    ent_quantizer quantizer = {type->step, -INFINITY, INFINITY,
                               .lanes = (uint8_t)ent_type_lanes(type)};
    if (type->flags & ENT_TYPE_RANGED) {
        quantizer.min = ent_number_as_double(type, type->min);
        quantizer.max = ent_number_as_double(type, type->max);
        find_span(&quantizer);
    } else if (ent_kind_is_integer(type->scalar)) {
        double count = (double)((uint64_t)1 << (type->size * 8));
        quantizer.min = ent_kind_is_signed(type->scalar) ? -count / 2 : 0;
        quantizer.max = quantizer.min + count - 1;
    }
    return quantizer;
}

void ent_write_quantized(ent_writer *out, const ent_type *type, const void *value)
{
    ent_quantizer quantizer = ent_quantizer_of(type);
    uint32_t lane_size = ent_type_lane_size(type);
    for (uint32_t lane = 0; lane < quantizer.lanes; lane++) {
        int64_t steps = quantizer.lowest;
        bool is_countable = ent_to_steps(ent_lane_load(type, value, lane), type->step, &steps);
        if (quantizer.size) {
            ent_write_uint(out, (uint64_t)(steps - quantizer.lowest), quantizer.size);
        } else if (is_countable) {
            ent_write_varint(out, ent_steps_to_code(steps));
        } else {
            const uint8_t *exact = (const uint8_t *)value + (size_t)lane * lane_size;
            ent_write_byte(out, ENT_EXACT_FOLLOWS);
            ent_write_uint(out, ent_scalar_load(exact, lane_size), lane_size);
        }
    }
}

void ent_read_quantized(ent_reader *in, const ent_type *type, void *value)
{
    ent_quantizer quantizer = ent_quantizer_of(type);
    uint32_t lane_size = ent_type_lane_size(type);
    for (uint32_t lane = 0; lane < quantizer.lanes; lane++) {
        uint64_t code = quantizer.size ? ent_read_uint(in, quantizer.size) : ent_read_varint(in);
        if (quantizer.size) {
            if (code > quantizer.width)
                ent_read_fail(in, ENT_ERR_MALFORMED);
            ent_lane_store(type, value, lane,
                           ent_from_steps(&quantizer, quantizer.lowest + (int64_t)code));
        } else if (code != ENT_EXACT_FOLLOWS) {
            ent_lane_store(type, value, lane, ent_from_steps(&quantizer, ent_code_to_steps(code)));
        } else {
            uint8_t *exact = (uint8_t *)value + (size_t)lane * lane_size;
            ent_scalar_store(exact, ent_read_uint(in, lane_size), lane_size);
        }
    }
}
