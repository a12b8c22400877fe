/* Random values of any type. No expression draws twice, as C leaves the order open. */
#include <entdef/random.h>

#include "values.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    USUAL_BYTES = 256, /* of pooled storage, in a value that is not a large one */
    USUAL_ITEMS = 4,
    USUAL_CHARACTERS = 12,
    LARGE_PERCENT = 6
};

/* Comes before each piece of memory. The value's own piece heads the chain. */
typedef union piece {
    union piece *next;
    uint64_t alignment;
} piece;

typedef struct maker {
    ent_random *random;
    piece *first;
    size_t allowance; /* bytes of pooled storage left */
    bool wants_large; /* until a string or a container has been made so */
    bool has_failed;
} maker;

static void *take(maker *self, size_t size)
{
    piece *made = calloc(1, sizeof *made + size);
    self->has_failed |= !made;
    if (!made)
        return nullptr;
    made->next = self->first->next;
    self->first->next = made;
    return made + 1;
}

static uint64_t any_integer(ent_random *random, const ent_type *type)
{
    uint64_t least, greatest, bits = ent_random_next(random);
    ent_sim_integer_range(type, &least, &greatest);
    uint64_t span = greatest - least;
    switch (ent_random_below(random, 8)) {
    case 0:
        return least;
    case 1:
        return greatest;
    case 2:
    case 3:
        break;
    case 4: /* beside a power of two, where encodings change length */
        bits = ((uint64_t)1 << bits % 64) - (bits >> 63) - least;
        break;
    default:
        bits = bits % 16 - (sim_is_signed(type) ? 4 : 0) - least;
    }
    return least + (bits <= span ? bits : bits % (span + 1));
}

static double extreme_float(ent_random *random, const ent_type *type)
{
    static const double narrow[] = {0, FLT_TRUE_MIN, FLT_MIN, 16777216, 1e10, 1e19, FLT_MAX};
    static const double wide[] = {0, DBL_TRUE_MIN, 0x1p52, 0x1p53, 0x1p63, 1e300, DBL_MAX};
    const double *finite = type->scalar == ENT_KIND_F64 ? wide : narrow;
    uint32_t count = SIM_COUNT_OF(narrow);
    uint32_t pick = ent_random_below(random, count + (random->finite_only ? 0 : 2));
    double size = pick < count ? finite[pick] : pick == count ? INFINITY : NAN;
    return ent_random_chance(random, 50) ? -size : size;
}

static double any_float(ent_random *random, const ent_type *type)
{
    uint32_t pick = ent_random_below(random, 10);
    if (pick == 0)
        return extreme_float(random, type);
    double number = type->flags & ENT_TYPE_RANGED
                        ? ent_random_between(random, type->min.f, type->max.f)
                        : ent_random_between(random, -100, 100);
    if (pick == 1 && type->step > 0) /* halfway between two steps */
        return (floor(number / type->step) + 0.5) * type->step;
    return pick == 2 ? round(number) : number;
}

/* How many items or bytes to make, within the type's bound and what is left of the allowance. */
static uint32_t any_length(maker *self, const ent_type *type, uint32_t usual, size_t item_size)
{
    size_t most = (self->allowance + item_size - 1) / item_size;
    if (most > ENT_MAX_VALUE_BYTES / item_size)
        most = ENT_MAX_VALUE_BYTES / item_size;
    if (type->count && type->count < most)
        most = type->count;
    uint32_t length = ent_random_below(self->random, usual + 1);
    if (self->wants_large && most > usual && ent_random_chance(self->random, 70)) {
        self->wants_large = false;
        length = (uint32_t)most - ent_random_below(self->random, (uint32_t)most / 2);
    }
    if (type->count && ent_random_chance(self->random, 10))
        length = type->count;
    length = length < most ? length : (uint32_t)most;
    self->allowance -= length * item_size < self->allowance ? length * item_size : self->allowance;
    return length;
}

static void fill_text(ent_random *random, char *chars, uint32_t size)
{
    static const char *const awkward[] = {
        "\"", "\\", "'", "\n", "\x01", "\x7f", "%", "\xc3\xa9", "\xe8\x8b\xb1", "\xf0\x9f\x90\xba",
    };
    for (uint32_t at = 0; at < size;) {
        uint32_t pick = ent_random_below(random, 4 * SIM_COUNT_OF(awkward));
        if (pick >= SIM_COUNT_OF(awkward) || strlen(awkward[pick]) > size - at)
            chars[at++] = (char)('a' + pick % 26);
        else
            for (const char *next = awkward[pick]; *next; next++)
                chars[at++] = *next;
    }
}

static void make_string(maker *self, const ent_type *type, uint8_t *at)
{
    uint32_t size = any_length(self, type, USUAL_CHARACTERS, 1);
    uint8_t *content = at;
    if (!type->count) {
        if (!(content = take(self, size + 1u)))
            return;
        ent_bytes view = ent_bytes_of(content, size);
        memcpy(at, &view, sizeof view);
    } else if (type->kind == ENT_KIND_BYTES) {
        memcpy(at, &size, sizeof size);
        content += sizeof size;
    }
    if (type->kind == ENT_KIND_STR)
        fill_text(self->random, (char *)content, size);
    else
        for (uint32_t i = 0; i < size; i++)
            content[i] = (uint8_t)ent_random_next(self->random);
}

/* Keeps one entry for each hash of a key, which is at most one for each key. */
static void drop_repeated_keys(maker *self, const ent_type *type, ent_list *map)
{
    size_t buckets = (size_t)map->count * 16, size = type->item->size;
    bool *is_taken = take(self, buckets);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < map->count && !self->has_failed && is_taken; i++) {
        sim_value entry = ent_sim_part((sim_value){type, map}, i);
        bool *bucket = &is_taken[ent_sim_digest(ent_sim_part(entry, 0), false).hash % buckets];
        if (!*bucket)
            memmove((char *)map->items + size * kept++, entry.at, size);
        *bucket = true;
    }
    map->count = kept;
}

static void make(maker *self, const ent_type *type, void *at);

static void make_parts(maker *self, const ent_type *type, void *at)
{
    if (type->kind == ENT_KIND_OPTIONAL) {
        *(bool *)at = ent_random_chance(self->random, 70);
    } else if (type->kind == ENT_KIND_VARIANT) {
        *(uint16_t *)at = (uint16_t)ent_random_below(self->random, type->member_count);
    } else if (type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_MAP) {
        ent_list *list = at;
        uint32_t count = any_length(self, type, USUAL_ITEMS, type->item->size);
        list->items = take(self, (size_t)count * type->item->size);
        list->count = list->items ? count : 0;
    }
    sim_value value = {type, at};
    for (uint32_t i = 0, count = ent_sim_part_count(value); i < count; i++) {
        sim_value part = ent_sim_part(value, i);
        make(self, part.type, (void *)part.at);
    }
    if (type->kind == ENT_KIND_MAP)
        drop_repeated_keys(self, type, at);
}

/* `at` is zeroed. */
static void make(maker *self, const ent_type *type, void *at)
{
    ent_random *random = self->random;
    if (sim_has_parts(type))
        make_parts(self, type, at);
    else if (sim_is_string(type))
        make_string(self, type, at);
    else if (type->kind == ENT_KIND_BOOL)
        *(bool *)at = ent_random_chance(random, 50);
    else if (type->kind == ENT_KIND_ENUM)
        ent_sim_store_integer(type, at,
                              type->members[ent_random_below(random, type->member_count)].value.u);
    else if (!sim_is_float(type))
        ent_sim_store_integer(type, at, any_integer(random, type));
    else
        for (uint32_t lane = 0; lane < sim_lane_count(type); lane++)
            ent_sim_store_lane(type, at, lane, any_float(random, type));
}

void *ent_random_value(ent_random *random, const ent_type *type)
{
    maker self = {random, calloc(1, sizeof(piece) + type->size), .allowance = USUAL_BYTES};
    if (!self.first)
        return nullptr;
    self.wants_large = random->large_bytes && ent_random_chance(random, LARGE_PERCENT);
    if (self.wants_large)
        self.allowance = random->large_bytes;
    make(&self, type, self.first + 1);
    if (!self.has_failed)
        return self.first + 1;
    ent_random_value_free(self.first + 1);
    return nullptr;
}

void ent_random_value_free(void *value)
{
    for (piece *next, *at = value ? (piece *)value - 1 : nullptr; at; at = next) {
        next = at->next;
        free(at);
    }
}
