/* From the lowest, the bits are the largest part's correction, index and sign, and the others. */
#include "rotation.h"

enum {
    MOST_CORRECTION = 3,
    INDEX_SHIFT = 3,
    SIGN_SHIFT = 5,
    HEAD_BITS = 6
};

ent_rotation_form ent_rotation_form_of(const ent_type *type)
{
    if (!ent_type_is_quat(type) || !(type->step >= 1e-5 && type->step <= 0.25))
        return (ent_rotation_form){0};
    int64_t unit = (int64_t)ent_nudge(1 / type->step);
    /* None but the largest part can be more than the square root of a half. */
    uint32_t part_bits = ent_highest_bit((uint64_t)(unit * 71 / 100 + 1)) + 2;
    return (ent_rotation_form){(int64_t)ent_nudge(1 / type->step / type->step), part_bits,
                               (HEAD_BITS + 3 * part_bits + 7) / 8};
}

bool ent_rotation_pack(const ent_rotation_form *form, double step, const float *parts,
                       uint64_t *word)
{
    const int64_t middle = (int64_t)1 << (form->part_bits - 1);
    int64_t steps[4], largest = 0, left = form->unit2;
    uint64_t index = 0, others = 0, beyond = 0;
    for (uint32_t i = 0; i < 4; i++) {
        double exact = parts[i] / step;
        if (ENT_UNLIKELY(!(ent_magnitude(exact) < 4.0 * (double)middle)))
            return false;
        steps[i] = (int64_t)ent_nudge(exact);
        int64_t size = steps[i] < 0 ? -steps[i] : steps[i];
        index = size > largest ? i : index;
        largest = size > largest ? size : largest;
    }
    for (uint32_t i = 0; i < 3; i++) {
        int64_t part = steps[i + (i >= index)];
        left -= part * part;
        beyond |= (uint64_t)(part + middle) >> form->part_bits;
        others |= (uint64_t)(part + middle) << i * form->part_bits;
    }
    /* This counts up to the root of what is left, from as far below as a correction reaches. */
    uint64_t correction = 0;
    for (int64_t root = largest - MOST_CORRECTION; root <= largest + MOST_CORRECTION + 1; root++)
        correction += root * root <= left;
    *word = --correction | index << INDEX_SHIFT | (uint64_t)(steps[index] < 0) << SIGN_SHIFT |
            others << HEAD_BITS;
    return !beyond && largest >= MOST_CORRECTION && correction < ENT_ROTATION_ESCAPE;
}

static int64_t whole_root(int64_t square)
{
    int64_t root = 0;
    for (int64_t bit = (int64_t)1 << ent_highest_bit((uint64_t)square | 1) / 2; bit; bit >>= 1)
        root += (root + bit) * (root + bit) <= square ? bit : 0;
    return root;
}

bool ent_rotation_unpack(const ent_rotation_form *form, const ent_quantizer *steps, uint64_t word,
                         float *parts)
{
    const int64_t middle = (int64_t)1 << (form->part_bits - 1);
    uint32_t index = word >> INDEX_SHIFT & 3, correction = word & ENT_ROTATION_ESCAPE;
    int64_t left = form->unit2;
    uint64_t others = word >> HEAD_BITS;
    for (uint32_t i = 0; i < 3; i++, others >>= form->part_bits) {
        int64_t part = (int64_t)(others & (uint64_t)(2 * middle - 1)) - middle;
        left -= part * part;
        parts[i + (i >= index)] = (float)ent_from_steps(steps, part);
    }
    if (others || left < 0 || correction == ENT_ROTATION_ESCAPE)
        return false;
    int64_t largest = whole_root(left) + MOST_CORRECTION - correction;
    parts[index] = (float)ent_from_steps(steps, word >> SIGN_SHIFT & 1 ? -largest : largest);
    return true;
}
