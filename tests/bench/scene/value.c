/* Reads and writes values from what schema.h says of how they lie in memory. */
#include "value.h"

#include "support.h"

#include <math.h>
#include <stdlib.h>

enum {
    SCRATCH_BYTES = 16 << 20,
    TEXT_SIZE = 12,
    ITEM_COUNT = 4,
    FULL_DEPTH = 3, /* lists that lie in more lists than this have one item */
    MAX_REF = 10000,
    MAX_TRIES = 16
};

typedef struct maker {
    scratch *room;
    rng random;
    uint32_t depth;
} maker;

scratch scratch_create()
{
    return (scratch){allocate(SCRATCH_BYTES, 1), 0};
}

void scratch_destroy(scratch *self)
{
    free(self->bytes);
}

static void *take(scratch *self, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > SCRATCH_BYTES - self->used)
        die("a value of the schema is too large to make");
    self->used += size;
    return memset(self->bytes + self->used - size, 0, size);
}

static bool is_float(const ent_type *type)
{
    return type->scalar == ENT_KIND_F32 || type->scalar == ENT_KIND_F64;
}

static bool is_signed(const ent_type *type)
{
    return type->scalar >= ENT_KIND_I8 && type->scalar <= ENT_KIND_I64;
}

static uint32_t lane_count(const ent_type *type)
{
    return type->kind == ENT_KIND_VECTOR ? type->count : 1;
}

/* Where the low `size` bytes of a 64-bit integer lie. */
static char *low_bytes(uint64_t *bits, size_t size)
{
    return (char *)bits + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof *bits - size : 0);
}

static void store_integer(const ent_type *type, void *value, uint64_t bits)
{
    memcpy(value, low_bytes(&bits, type->size), type->size);
}

double value_number(const ent_type *type, const void *value, uint32_t lane)
{
    if (type->scalar == ENT_KIND_F32)
        return ((const float *)value)[lane];
    if (type->scalar == ENT_KIND_F64)
        return *(const double *)value;
    uint64_t bits = 0, sign = (uint64_t)1 << (8 * type->size - 1);
    memcpy(low_bytes(&bits, type->size), value, type->size);
    return is_signed(type) ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
}

void value_limits(const ent_type *type, double *least, double *greatest)
{
    bool is_ranged = type->flags & ENT_TYPE_RANGED;
    if (is_float(type)) {
        *least = is_ranged ? type->min.f : -INFINITY;
        *greatest = is_ranged ? type->max.f : INFINITY;
    } else if (is_signed(type)) {
        double half = ldexp(1, 8 * (int)type->size - 1);
        *least = is_ranged ? (double)type->min.i : -half;
        *greatest = is_ranged ? (double)type->max.i : half - 1;
    } else {
        *least = is_ranged ? (double)type->min.u : 0;
        *greatest = is_ranged ? (double)type->max.u : ldexp(1, 8 * (int)type->size) - 1;
    }
}

void value_store_number(const ent_type *type, void *value, uint32_t lane, double number)
{
    double least, greatest;
    value_limits(type, &least, &greatest);
    number = fmin(fmax(number, least), greatest);
    if (type->scalar == ENT_KIND_F32)
        ((float *)value)[lane] = (float)number;
    else if (type->scalar == ENT_KIND_F64)
        *(double *)value = number;
    else
        store_integer(type, value, number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number);
}

ent_bytes value_content(const ent_type *type, const void *value)
{
    if (type->kind == ENT_KIND_STR) {
        const char *chars = type->count ? value : ((const ent_text *)value)->chars;
        return ent_bytes_of(chars, strlen(chars));
    }
    if (type->count)
        return ent_bytes_of((const uint32_t *)value + 1, *(const uint32_t *)value);
    return *(const ent_bytes *)value;
}

ent_list value_items(const ent_type *type, const void *value)
{
    if (type->kind == ENT_KIND_ARRAY)
        return (ent_list){.items = value, .count = type->count};
    return *(const ent_list *)value;
}

static void fill(maker *self, const ent_type *type, char *value);

static void fill_integer(maker *self, const ent_type *type, void *value)
{
    uint64_t bits = rng_next(&self->random) >> 11; /* 53 bits, which JavaScript holds exactly */
    uint64_t span = type->max.u - type->min.u + 1;
    if (type->flags & ENT_TYPE_RANGED && span)
        bits = type->min.u + bits % span;
    store_integer(type, value, bits);
}

static void fill_floats(maker *self, const ent_type *type, void *value)
{
    double least, greatest;
    value_limits(type, &least, &greatest);
    if (!isfinite(greatest - least)) {
        least = 0;
        greatest = 1000;
    }
    for (uint32_t lane = 0; lane < lane_count(type); lane++)
        value_store_number(type, value, lane,
                           least + rng_fraction(&self->random) * (greatest - least));
}

static uint32_t within_bound(const ent_type *type, uint32_t count)
{
    return type->count && type->count < count ? type->count : count;
}

static void fill_string(maker *self, const ent_type *type, char *value)
{
    uint32_t size = within_bound(type, TEXT_SIZE);
    char *chars = value;
    if (!type->count) {
        chars = take(self->room, size + 1);
        memcpy(value, &(ent_text){.chars = chars, .size = size}, sizeof(ent_text));
    } else if (type->kind == ENT_KIND_BYTES) {
        memcpy(value, &size, sizeof size);
        chars += sizeof size;
    }
    for (uint32_t i = 0; i < size; i++)
        chars[i] = (char)('a' + rng_below(&self->random, 26));
}

/* A map's entry starts with its key. */
static bool has_key(const ent_type *map, ent_list entries, const void *key)
{
    for (uint32_t i = 0; i < entries.count; i++) {
        if (value_matches(map->item->members[0].type, value_item(map, entries, i), key))
            return true;
    }
    return false;
}

static void fill_list(maker *self, const ent_type *type, void *value)
{
    uint32_t wanted = within_bound(type, ++self->depth > FULL_DEPTH ? 1 : ITEM_COUNT);
    char *items = take(self->room, (size_t)wanted * type->item->size);
    ent_list list = {.items = items};
    for (uint32_t i = 0; i < wanted; i++) {
        char *item = items + (size_t)list.count * type->item->size;
        fill(self, type->item, item);
        list.count += type->kind == ENT_KIND_LIST || !has_key(type, list, item);
    }
    memcpy(value, &list, sizeof list);
    self->depth--;
}

static void fill_variant(maker *self, const ent_type *type, char *value)
{
    uint16_t arm = (uint16_t)rng_below(&self->random, type->member_count);
    memset(value, 0, type->size);
    memcpy(value, &arm, sizeof arm);
    if (type->members[arm].type)
        fill(self, type->members[arm].type, value + type->members[arm].offset);
}

static void fill_parts(maker *self, const ent_type *type, char *value)
{
    if (type->kind == ENT_KIND_ARRAY) {
        for (size_t i = 0; i < type->count; i++)
            fill(self, type->item, value + i * type->item->size);
    } else if (type->kind == ENT_KIND_STRUCT) {
        for (uint32_t i = 0; i < type->member_count; i++)
            fill(self, type->members[i].type, value + type->members[i].offset);
    } else if (type->kind == ENT_KIND_OPTIONAL) {
        *value = true;
        fill(self, type->item, value + type->item->align);
    } else if (type->kind == ENT_KIND_VARIANT) {
        fill_variant(self, type, value);
    } else {
        fill_list(self, type, value);
    }
}

static void fill(maker *self, const ent_type *type, char *value)
{
    rng *random = &self->random;
    if (type->kind >= ENT_KIND_ARRAY)
        fill_parts(self, type, value);
    else if (type->kind == ENT_KIND_STR || type->kind == ENT_KIND_BYTES)
        fill_string(self, type, value);
    else if (type->kind == ENT_KIND_BOOL)
        store_integer(type, value, rng_below(random, 2));
    else if (type->kind == ENT_KIND_REF)
        store_integer(type, value, 1 + rng_below(random, MAX_REF));
    else if (type->kind == ENT_KIND_ENUM)
        store_integer(type, value, type->members[rng_below(random, type->member_count)].value.u);
    else if (is_float(type))
        fill_floats(self, type, value);
    else
        fill_integer(self, type, value);
}

void *value_make(scratch *room, const ent_type *type, uint64_t seed, const void *old)
{
    maker self = {room, {seed}, 0};
    for (int tries = 1;; tries++) {
        room->used = 0;
        char *value = take(room, type->size);
        fill(&self, type, value);
        if (!old || tries == MAX_TRIES || !value_matches(type, old, value))
            return value;
    }
}

static bool numbers_match(const ent_type *type, const void *truth, const void *seen)
{
    if (type->step <= 0)
        return memcmp(truth, seen, type->size) == 0;
    for (uint32_t lane = 0; lane < lane_count(type); lane++) {
        double number = value_number(type, truth, lane);
        double allowed = type->step * 0.5 + fabs(number) * 0x1p-22; /* and a float's own error */
        if (!(fabs(number - value_number(type, seen, lane)) <= allowed))
            return false;
    }
    return true;
}

static bool strings_match(ent_bytes a, ent_bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static bool items_match(const ent_type *type, ent_list truth, ent_list seen)
{
    for (uint32_t i = 0; i < truth.count && i < seen.count; i++) {
        if (!value_matches(type->item, value_item(type, truth, i), value_item(type, seen, i)))
            return false;
    }
    return truth.count == seen.count;
}

static bool member_matches(const ent_member *member, const char *truth, const char *seen)
{
    return !member->type ||
           value_matches(member->type, truth + member->offset, seen + member->offset);
}

bool value_matches(const ent_type *type, const void *truth, const void *seen)
{
    const char *a = truth, *b = seen;
    switch (type->kind) {
    case ENT_KIND_STR:
    case ENT_KIND_BYTES:
        return strings_match(value_content(type, truth), value_content(type, seen));
    case ENT_KIND_ARRAY:
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
        return items_match(type, value_items(type, truth), value_items(type, seen));
    case ENT_KIND_OPTIONAL:
        return *a == *b &&
               (!*a || value_matches(type->item, a + type->item->align, b + type->item->align));
    case ENT_KIND_STRUCT:
        for (uint32_t i = 0; i < type->member_count; i++) {
            if (!member_matches(&type->members[i], a, b))
                return false;
        }
        return true;
    case ENT_KIND_VARIANT:
        return memcmp(a, b, sizeof(uint16_t)) == 0 &&
               member_matches(&type->members[*(const uint16_t *)truth], a, b);
    default:
        return numbers_match(type, truth, seen);
    }
}
