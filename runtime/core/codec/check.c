/* Builds checks from types, and runs them. */
#include "check.h"

bool ent_type_has_interval(const ent_type *type)
{
    for (uint32_t i = 1; i < type->member_count; i++) {
        if (type->members[i].value.u != type->members[0].value.u + i)
            return false;
    }
    return type->kind != ENT_KIND_STR;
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

ent_interval ent_interval_of(const ent_type *type)
{
    ent_interval interval = {.mask = ent_low_bytes(ent_type_lane_size(type))};
    uint64_t highest = interval.mask;
    if (type->kind == ENT_KIND_BOOL) {
        highest = 1;
    } else if (type->kind == ENT_KIND_ENUM) {
        interval.lowest = type->members[0].value.u;
        highest = type->members[type->member_count - 1].value.u;
    } else if (type->flags & ENT_TYPE_RANGED && ent_kind_is_float(type->scalar)) {
        interval.sign = interval.mask / 2 + 1;
        interval.lowest = ordered_bits(type, type->min.f, -0.0, interval.sign);
        highest = ordered_bits(type, type->max.f, 0.0, interval.sign);
    } else if (type->flags & ENT_TYPE_RANGED) {
        interval.lowest = type->min.u;
        highest = type->max.u;
    }
    interval.width = (highest - interval.lowest) & interval.mask;
    return interval;
}

uint32_t ent_check_count(const ent_type *type)
{
    bool is_limited = type->kind == ENT_KIND_BOOL || type->kind == ENT_KIND_STR ||
                      type->kind == ENT_KIND_ENUM || type->flags & ENT_TYPE_RANGED;
    return is_limited ? ent_type_lanes(type) : 0;
}

ent_check ent_check_of(const ent_type *type, uint32_t lane, uint32_t offset)
{
    if (!ent_type_has_interval(type))
        return (ent_check){type, offset,
                           .text_bound = type->kind == ENT_KIND_STR ? type->count : 0};
    return (ent_check){NULL, offset + lane * ent_type_lane_size(type), 0, ent_interval_of(type)};
}

/* Not zero if a byte of `here` is not ASCII, or is zero while the same byte of `next` is not. */
static uint64_t padding_faults(uint64_t here, uint64_t next)
{
    const uint64_t low_seven = ~ENT_TOP_BITS;
    return (here | ((next + low_seven) & ~(here + low_seven))) & ENT_TOP_BITS;
}

ENT_INLINE bool is_padded_ascii(const uint8_t *bytes, uint32_t bound)
{
    if (bound < 8) {
        uint64_t all = ent_load_short(bytes, bound);
        return !(padding_faults(all, all >> 8) | bytes[bound]);
    }
    const uint8_t *last = bytes + bound - 8;
    uint64_t faults = padding_faults(ent_load_le(last, 8), ent_load_le(last + 1, 8)) | bytes[bound];
    for (; bytes < last; bytes += 8)
        faults |= padding_faults(ent_load_le(bytes, 8), ent_load_le(bytes + 1, 8));
    return !faults;
}

/* For text that is not all ASCII, and for an enum with gaps. */
static bool copy_is_valid(const ent_type *type, const uint8_t *bytes)
{
    if (type->kind != ENT_KIND_STR)
        return ent_scalar_is_valid(type, bytes);
    uint32_t length = type->count;
    if (bytes[length])
        return false;
    while (length && !bytes[length - 1])
        length--;
    return ent_text_is_valid(bytes, length);
}

ENT_NOINLINE static bool any_checks_pass(const ent_check *check, const ent_check *last,
                                         const uint8_t *bytes, const uint8_t *end)
{
    for (; check < last; check++) {
        const uint8_t *value = bytes + check->offset;
        if (check->type ? !copy_is_valid(check->type, value)
                        : !ent_interval_has(&check->interval, ent_peek(value, end)))
            return false;
    }
    return true;
}

/* The usual checks call nothing, so they need no registers saved. */
bool ent_checks_pass(const ent_checks *checks, const uint8_t *bytes, const uint8_t *end)
{
    const ent_check *last = checks->items + checks->count;
    for (const ent_check *check = checks->items; check < last; check++) {
        const uint8_t *value = bytes + check->offset;
        bool passes = check->text_bound
                          ? is_padded_ascii(value, check->text_bound)
                          : !check->type && end - value >= 8 &&
                                ent_interval_has(&check->interval, ent_load_le(value, 8));
        if (ENT_UNLIKELY(!passes))
            return any_checks_pass(check, last, bytes, end);
    }
    return true;
}
