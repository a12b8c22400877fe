/* Values between two others. */
#ifndef ENT_BLEND_H
#define ENT_BLEND_H

#include "value.h"

/* How far one lane is from another: for an @angle, the shorter way round. */
static inline double ent_lane_way(const ent_type *type, double from, double to)
{
    double way = to - from;
    if (!(type->flags & ENT_TYPE_ANGLE))
        return way;
    double turn = ent_number_as_double(type, type->max) - ent_number_as_double(type, type->min);
    return way > turn / 2 ? way - turn : way < -turn / 2 ? way + turn : way;
}

/* Numbers, vec2 to vec4, and quat. */
static inline bool ent_type_may_blend(const ent_type *type)
{
    return ent_kind_is_integer(type->kind) || ent_kind_is_float(type->kind) ||
           (type->kind == ENT_KIND_VECTOR && type->count <= 4);
}

/* Gives the number or vector that is `share` of the way, from 0 to 1. A rotation turns at an even
 * rate. If either end is not finite, or is an integer of 2^52 or more, it gives the first. */
void ent_value_blend(const ent_type *type, void *value, const void *from, const void *to,
                     double share);

#endif
