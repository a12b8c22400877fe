/* Builds checks from types, and runs them the plain way. */
#include "check.h"

#include "core/value.h"

uint32_t ent_check_count(const ent_type *type)
{
    bool is_limited = type->kind == ENT_KIND_BOOL || type->kind == ENT_KIND_STR ||
                      type->kind == ENT_KIND_ENUM || type->flags & ENT_TYPE_RANGED;
    return is_limited ? ent_type_lanes(type) : 0;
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

static ent_scalar_check scalar_check_of(const ent_type *type)
{
    ent_scalar_check check = {.mask = UINT64_MAX >> (64 - 8 * ent_type_lane_size(type))};
    uint64_t highest = 1;
    if (type->kind == ENT_KIND_ENUM) {
        check.lowest = type->members[0].value.u;
        highest = type->members[type->member_count - 1].value.u;
    } else if (ent_kind_is_float(type->scalar)) {
        check.sign = check.mask / 2 + 1;
        check.lowest = ordered_bits(type, type->min.f, -0.0, check.sign);
        highest = ordered_bits(type, type->max.f, 0.0, check.sign);
    } else if (type->kind != ENT_KIND_BOOL) {
        check.lowest = type->min.u;
        highest = type->max.u;
    }
    check.width = (highest - check.lowest) & check.mask;
    return check;
}

/* Joins the last window, if the text lies within it. */
static void add_text(ent_checks *checks, uint32_t bound, uint32_t offset)
{
    if (checks->count == checks->scalar_count ||
        offset + bound >= checks->items[checks->count - 1].offset + ENT_TEXT_WINDOW)
        checks->items[checks->count++] = (ent_check){offset, .text = {{0}, {0}}};
    ent_check *check = &checks->items[checks->count - 1];
    uint32_t start = offset - check->offset;
    memset(check->text.forbidden + start, 0x80, bound);
    memset(check->text.continues + start, 0xff, bound);
    check->text.forbidden[start + bound] = 0xff;
}

static void add_scalar(ent_checks *checks, const ent_type *type, uint32_t offset)
{
    ent_check *place = checks->items + checks->scalar_count;
    memmove(place + 1, place, (checks->count++ - checks->scalar_count++) * sizeof *place);
    *place = (ent_check){offset, ent_type_lane_size(type), .scalar = scalar_check_of(type)};
}

void ent_checks_add(ent_checks *checks, const ent_type *type, uint32_t offset)
{
    if (type->kind == ENT_KIND_STR) {
        add_text(checks, type->count, offset);
        return;
    }
    for (uint32_t lane = 0; lane < ent_check_count(type); lane++)
        add_scalar(checks, type, offset + lane * ent_type_lane_size(type));
}

/* UTF-8, then at least one zero, and nothing else. */
static bool is_padded_text(const uint8_t *bytes, uint32_t size)
{
    uint32_t length = size;
    while (length && !bytes[length - 1])
        length--;
    return length < size && ent_text_is_valid(bytes, length);
}

static bool texts_pass(const ent_text_check *check, const uint8_t *bytes)
{
    for (uint32_t start = 0, i = 0; i < ENT_TEXT_WINDOW; i++) {
        if (check->continues[i])
            continue;
        if (check->forbidden[i] && !is_padded_text(bytes + start, i + 1 - start))
            return false;
        start = i + 1;
    }
    return true;
}

bool ent_checks_pass(ent_checks checks, const uint8_t *bytes)
{
    for (uint32_t i = 0; i < checks.count; i++) {
        const ent_check *check = &checks.items[i];
        const uint8_t *value = bytes + check->offset;
        if (i < checks.scalar_count
                ? !ent_scalar_passes(&check->scalar, ent_load_le(value, check->size))
                : !texts_pass(&check->text, value))
            return false;
    }
    return true;
}
