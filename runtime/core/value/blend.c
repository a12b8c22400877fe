/* Along a line, round a circle, or over the sphere of rotations. */
#include "blend.h"

#include "quantize.h"

enum {
    SERIES_TERMS = 24 /* each is less than half of the one before */
};

static double dot(const float *a, const float *b)
{
    return (double)a[0] * b[0] + (double)a[1] * b[1] + (double)a[2] * b[2] + (double)a[3] * b[3];
}

static bool is_rotation(const float *parts)
{
    return ent_magnitude(dot(parts, parts) - 1) < 0.25;
}

/* sin(share * angle) / sin(angle), as a power series in the cosine less one. */
static double arc_weight(double cosine, double share)
{
    double term = share, sum = share;
    for (int n = 1; n < SERIES_TERMS && ent_magnitude(term) > 1e-9; n++) {
        term *= (share * share - n * n) / (n * (2 * n + 1)) * (cosine - 1);
        sum += term;
    }
    return sum;
}

/* A quaternion and its negative are one rotation, and the nearer of them is the short way. */
static void blend_rotation(float *parts, const float *from, const float *to, double share)
{
    double cosine = dot(from, to), size = ent_magnitude(cosine) < 1 ? ent_magnitude(cosine) : 1;
    double first = arc_weight(size, 1 - share);
    double second = ent_with_sign(arc_weight(size, share), cosine);
    for (int i = 0; i < 4; i++)
        parts[i] = (float)(first * from[i] + second * to[i]);
}

static double blend_lane(const ent_type *type, double from, double to, double share)
{
    double number = from + ent_lane_way(type, from, to) * share;
    number = ent_kind_is_integer(type->scalar) ? (double)(int64_t)ent_nudge(number) : number;
    if (!(type->flags & ENT_TYPE_ANGLE))
        return number;
    double min = ent_number_as_double(type, type->min), max = ent_number_as_double(type, type->max);
    return number < min ? number + (max - min) : number > max ? number - (max - min) : number;
}

/* A double must hold an integer exactly, or it could be rounded past its range. */
static bool may_blend(const ent_type *type, const void *value)
{
    return ent_kind_is_integer(type->scalar) ? ent_magnitude(ent_lane_load(type, value, 0)) < 0x1p52
                                             : ent_value_is_finite(type, value);
}

void ent_value_blend(const ent_type *type, void *value, const void *from, const void *to,
                     double share)
{
    if (share <= 0 || memcmp(from, to, type->size) == 0 || !may_blend(type, from) ||
        !may_blend(type, to)) {
        memcpy(value, from, type->size);
    } else if (ent_type_is_quat(type) && is_rotation(from) && is_rotation(to)) {
        blend_rotation(value, from, to, share);
    } else {
        for (uint32_t lane = 0; lane < ent_type_lanes(type); lane++)
            ent_lane_store(type, value, lane,
                           blend_lane(type, ent_lane_load(type, from, lane),
                                      ent_lane_load(type, to, lane), share));
    }
}
