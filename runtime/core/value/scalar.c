/* Reading and checking numbers, enums and text, whatever their width. */
#include "base/words.h"
#include "value.h"

double ent_lane_load(const ent_type *type, const void *value, uint32_t lane)
{
    if (type->scalar == ENT_KIND_F32)
        return ((const float *)value)[lane];
    if (type->scalar == ENT_KIND_F64)
        return *(const double *)value;
    ent_number number = ent_integer_load(type, value);
    return ent_kind_is_signed(type->scalar) ? (double)number.i : (double)number.u;
}

void ent_lane_store(const ent_type *type, void *value, uint32_t lane, double number)
{
    if (type->scalar == ENT_KIND_F32)
        ((float *)value)[lane] = (float)number;
    else if (type->scalar == ENT_KIND_F64)
        *(double *)value = number;
    else
        ent_scalar_store(value, (uint64_t)(int64_t)number, type->size);
}

/* Values mostly count up by one, or at least ascend; only others need the last loop. */
const ent_member *ent_enum_member(const ent_type *type, ent_number value)
{
    const ent_member *members = type->members;
    uint64_t first = members[0].value.u, past_first = value.u - first;
    if (past_first < type->member_count && members[past_first].value.u == value.u)
        return &members[past_first];
    uint32_t low = 0;
    for (uint32_t high = type->member_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(members[middle].value.u - first <= past_first ? &low : &high) = middle;
    }
    if (members[low].value.u == value.u)
        return &members[low];
    for (uint32_t i = 0; i < type->member_count; i++) {
        if (members[i].value.u == value.u)
            return &members[i];
    }
    return NULL;
}

bool ent_scalar_is_valid(const ent_type *type, const void *value)
{
    if (type->kind == ENT_KIND_BOOL)
        return *(const uint8_t *)value <= 1;
    if (type->kind == ENT_KIND_ENUM)
        return ent_enum_member(type, ent_integer_load(type, value)) != NULL;
    if (!(type->flags & ENT_TYPE_RANGED))
        return true;
    if (ent_kind_is_integer(type->kind))
        return ent_integer_load(type, value).u - type->min.u <= type->max.u - type->min.u;
    for (uint32_t lane = 0; lane < ent_type_lanes(type); lane++) {
        double number = ent_lane_load(type, value, lane);
        if (!(number >= type->min.f && number <= type->max.f))
            return false;
    }
    return true;
}

bool ent_scalar_admit(const ent_type *type, void *value)
{
    if (type->flags & ENT_TYPE_CLAMPED && ent_kind_is_integer(type->kind)) {
        ent_number number = ent_integer_load(type, value);
        bool is_signed = ent_kind_is_signed(type->kind);
        if (is_signed ? number.i < type->min.i : number.u < type->min.u)
            ent_scalar_store(value, type->min.u, type->size);
        else if (is_signed ? number.i > type->max.i : number.u > type->max.u)
            ent_scalar_store(value, type->max.u, type->size);
    } else if (type->flags & ENT_TYPE_CLAMPED) {
        for (uint32_t lane = 0; lane < ent_type_lanes(type); lane++) {
            double number = ent_lane_load(type, value, lane);
            if (number < type->min.f || number > type->max.f)
                ent_lane_store(type, value, lane, number < type->min.f ? type->min.f : type->max.f);
        }
    }
    return ent_scalar_is_valid(type, value);
}
