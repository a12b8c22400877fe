/* Reads, rounds and digests values. None of it may come from the runtime, which it is to check. */
#include "values.h"

#include <math.h>
#include <string.h>

/* With this many steps or more, a number is sent as it is. */
#define UNCOUNTABLE_STEPS 0x1p52

uint32_t ent_sim_arm(sim_value value)
{
    if (value.type->kind == ENT_KIND_OPTIONAL)
        return *(const bool *)value.at;
    return value.type->kind == ENT_KIND_VARIANT ? *(const uint16_t *)value.at : 0;
}

uint32_t ent_sim_part_count(sim_value value)
{
    switch (value.type->kind) {
    case ENT_KIND_ARRAY:
        return value.type->count;
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
        return ((const ent_list *)value.at)->count;
    case ENT_KIND_OPTIONAL:
        return ent_sim_arm(value);
    case ENT_KIND_STRUCT:
        return value.type->member_count;
    case ENT_KIND_VARIANT:
        return value.type->members[ent_sim_arm(value)].type != nullptr;
    default:
        return 0;
    }
}

sim_value ent_sim_part(sim_value value, uint32_t index)
{
    const ent_type *type = value.type;
    const char *start = value.at;
    if (type->kind == ENT_KIND_STRUCT || type->kind == ENT_KIND_VARIANT) {
        const ent_member *member = &type->members[index + ent_sim_arm(value)];
        return (sim_value){member->type, start + member->offset};
    }
    if (type->kind == ENT_KIND_OPTIONAL)
        start += type->item->align;
    else if (type->kind != ENT_KIND_ARRAY)
        start = ((const ent_list *)value.at)->items;
    return (sim_value){type->item, start + (size_t)index * type->item->size};
}

ent_bytes ent_sim_string(sim_value value)
{
    ent_bytes content;
    if (!value.type->count)
        memcpy(&content, value.at, sizeof content);
    else if (value.type->kind == ENT_KIND_STR)
        content = ent_bytes_of(value.at, strlen(value.at));
    else
        content = ent_bytes_of((const uint32_t *)value.at + 1, *(const uint32_t *)value.at);
    return content;
}

uint64_t ent_sim_integer(sim_value value)
{
    bool is_signed = sim_is_signed(value.type);
    if (value.type->size == 1)
        return is_signed ? (uint64_t)(*(const int8_t *)value.at) : *(const uint8_t *)value.at;
    if (value.type->size == 2)
        return is_signed ? (uint64_t)(*(const int16_t *)value.at) : *(const uint16_t *)value.at;
    if (value.type->size == 4)
        return is_signed ? (uint64_t)(*(const int32_t *)value.at) : *(const uint32_t *)value.at;
    return *(const uint64_t *)value.at;
}

void ent_sim_store_integer(const ent_type *type, void *at, uint64_t bits)
{
    if (type->size == 1)
        *(uint8_t *)at = (uint8_t)bits;
    else if (type->size == 2)
        *(uint16_t *)at = (uint16_t)bits;
    else if (type->size == 4)
        *(uint32_t *)at = (uint32_t)bits;
    else
        *(uint64_t *)at = bits;
}

void ent_sim_integer_range(const ent_type *type, uint64_t *least, uint64_t *greatest)
{
    uint64_t top = UINT64_MAX >> (64 - 8 * type->size);
    bool is_ranged = type->flags & ENT_TYPE_RANGED;
    *greatest = is_ranged ? type->max.u : top >> sim_is_signed(type);
    *least = is_ranged ? type->min.u : *greatest - top;
}

static double integer_as_double(const ent_type *type, uint64_t bits)
{
    return sim_is_signed(type) ? (double)(int64_t)bits : (double)bits;
}

double ent_sim_lane(sim_value value, uint32_t lane)
{
    if (!sim_is_float(value.type))
        return integer_as_double(value.type, ent_sim_integer(value));
    return value.type->scalar == ENT_KIND_F64 ? *(const double *)value.at
                                              : ((const float *)value.at)[lane];
}

static uint64_t nearest_integer(const ent_type *type, double number)
{
    uint64_t least, greatest;
    ent_sim_integer_range(type, &least, &greatest);
    if (number <= integer_as_double(type, least))
        return least;
    if (number >= integer_as_double(type, greatest))
        return greatest;
    return number < 0 ? (uint64_t)llround(number) : (uint64_t)round(number);
}

void ent_sim_store_lane(const ent_type *type, void *at, uint32_t lane, double number)
{
    if (!sim_is_float(type)) {
        ent_sim_store_integer(type, at, nearest_integer(type, number));
        return;
    }
    if (type->flags & ENT_TYPE_RANGED && !(number >= type->min.f))
        number = type->min.f;
    if (type->flags & ENT_TYPE_RANGED && number > type->max.f)
        number = type->max.f;
    if (type->scalar == ENT_KIND_F64)
        *(double *)at = number;
    else
        ((float *)at)[lane] = (float)number;
}

sim_value ent_sim_round(sim_value value, sim_number *room)
{
    const ent_type *type = value.type;
    if (type->step <= 0)
        return value;
    memcpy(room, value.at, type->size);
    for (uint32_t lane = 0; lane < sim_lane_count(type); lane++) {
        double steps = ent_sim_lane(value, lane) / type->step;
        /* No steps at all is zero, never minus zero. */
        if (fabs(steps) < UNCOUNTABLE_STEPS)
            ent_sim_store_lane(type, room, lane, fabs(steps) < 0.5 ? 0 : round(steps) * type->step);
    }
    return (sim_value){type, room};
}

static void digest_word(sim_digest *digest, uint64_t word)
{
    digest->hash = sim_mix(digest->hash + word + 1);
}

static uint32_t little_endian(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

void ent_sim_digest_bytes(sim_digest *digest, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint64_t word;
    digest->bytes += size + 1;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word)
        digest_word(digest, (uint64_t)little_endian(next + 4) << 32 | little_endian(next));
    for (word = size; size; size--)
        word = word << 8 | *next++;
    digest_word(digest, word);
}

/* Random maps pick their keys by digest, and payments their amounts, so a number's must not depend
 * on the byte order. */
static void digest_number(sim_digest *digest, sim_value value)
{
    static const ent_type narrow = {ENT_KIND_U32, ENT_KIND_U32, .size = 4};
    static const ent_type wide = {ENT_KIND_U64, ENT_KIND_U64, .size = 8};
    uint32_t size = value.type->size / sim_lane_count(value.type);
    uint8_t bytes[sizeof(sim_number)];
    for (uint32_t at = 0; at < value.type->size; at += size) {
        sim_number lane;
        memcpy(&lane, (const uint8_t *)value.at + at, size);
        const ent_type *type = !sim_is_float(value.type) ? value.type : size == 4 ? &narrow : &wide;
        uint64_t bits = ent_sim_integer((sim_value){type, &lane});
        for (uint32_t i = 0; i < size; i++)
            bytes[at + i] = (uint8_t)(bits >> 8 * i);
    }
    ent_sim_digest_bytes(digest, bytes, value.type->size);
}

static void digest_value(sim_digest *digest, sim_value value, bool rounds)
{
    if (sim_is_string(value.type)) {
        ent_bytes content = ent_sim_string(value);
        ent_sim_digest_bytes(digest, content.data, content.size);
    } else if (!sim_has_parts(value.type)) {
        sim_number room;
        digest_number(digest, rounds ? ent_sim_round(value, &room) : value);
    } else {
        uint32_t count = ent_sim_part_count(value);
        digest_word(digest, (uint64_t)ent_sim_arm(value) << 32 | count);
        digest->bytes++;
        for (uint32_t i = 0; i < count; i++)
            digest_value(digest, ent_sim_part(value, i), rounds);
    }
}

sim_digest ent_sim_digest(sim_value value, bool rounds)
{
    sim_digest digest = {};
    digest_value(&digest, value, rounds);
    return digest;
}
