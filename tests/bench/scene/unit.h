/* The entity of units.def as a plain struct, and the writes that every contender replays. */
#ifndef BENCH_UNIT_H
#define BENCH_UNIT_H

#include "random.h"

#include <stddef.h>

enum {
    UNIT_PROPERTY_COUNT = 32,
    UNIT_TEXT_SIZE = 12,
    UNIT_WRITES_AT_ONCE = 3
};

/* X(bit, name, kind), in the order far, medium, near, owner. */
// clang-format off
#define UNIT_NUMBERS(X) \
    X(0, i0, i32) X(1, i1, i32) X(2, i2, i32) X(3, h0, u16) X(4, b0, u8) X(5, b1, u8) \
    X(6, f0, f32) \
    X(8, i3, i32) X(9, i4, i32) X(10, h1, u16) X(11, h2, u16) X(12, b2, u8) X(13, q0, u64) \
    X(14, i5, i32) X(15, i6, i32) X(16, h3, u16) X(17, b3, u8) X(18, f1, f32) \
    X(20, i7, i32) X(21, i8, i32) X(22, i9, i32) X(23, i10, i32) X(24, i11, i32) X(25, h4, u16) \
    X(26, h5, u16) X(27, b4, u8) X(28, b5, u8) X(29, f2, f32) X(30, f3, f32) X(31, q1, u64)
#define UNIT_TEXTS(X) X(7, s0, text) X(19, s1, text)
#define UNIT_PROPERTIES(X) UNIT_NUMBERS(X) UNIT_TEXTS(X)
// clang-format on

typedef enum unit_level {
    LEVEL_NEAR,
    LEVEL_MEDIUM,
    LEVEL_FAR,
    LEVEL_OWNER
} unit_level;

/* The properties that a client sees at that level. */
static inline uint32_t unit_level_mask(unit_level level)
{
    static const uint32_t masks[] = {0xfffff, 0x3fff, 0xff, 0xffffffff};
    return masks[level];
}

/* The level of an entity in view, which was at `level` before. The radii are those of units.def. */
static inline unit_level unit_level_at(unit_level level, float distance2)
{
    float near = 33.3333f + (level <= LEVEL_NEAR ? 5.0f : 0);
    float medium = 66.6667f + (level <= LEVEL_MEDIUM ? 5.0f : 0);
    return (unit_level)((distance2 > near * near) + (distance2 > medium * medium));
}

/* The yaw is in turns. */
typedef struct unit_pose {
    float x, y, z, yaw;
} unit_pose;

static inline float unit_distance2(const unit_pose *a, const unit_pose *b)
{
    return (a->x - b->x) * (a->x - b->x) + (a->z - b->z) * (a->z - b->z);
}

typedef struct unit {
    uint64_t q0, q1;
    int32_t i0, i1, i2, i3, i4, i5, i6, i7, i8, i9, i10, i11;
    float f0, f1, f2, f3;
    uint16_t h0, h1, h2, h3, h4, h5;
    uint8_t b0, b1, b2, b3, b4, b5;
    char s0[UNIT_TEXT_SIZE + 1], s1[UNIT_TEXT_SIZE + 1];
    unit_pose pose;
} unit;

typedef struct unit_field {
    const char *name, *kind;
    uint8_t offset, size; /* a text's size counts its NUL */
} unit_field;

extern const unit_field unit_fields[UNIT_PROPERTY_COUNT];

typedef union unit_value {
    int32_t i32;
    uint16_t u16;
    uint8_t u8;
    float f32;
    uint64_t u64;
    char text[16];
} unit_value;

typedef struct unit_write {
    uint32_t entity, bit;
    unit_value value;
} unit_write;

/* Gives all 32 properties random values. */
void unit_randomize(unit *self, rng *random);
void unit_apply(unit *self, const unit_write *write);
/* The name of a property in `mask` that differs, or NULL. */
const char *unit_difference(const unit *a, const unit *b, uint32_t mask);

/* How many writes a tick makes: a fifth of the entities change three properties. */
static inline uint32_t unit_write_count(uint32_t entity_count)
{
    return entity_count / 5 * UNIT_WRITES_AT_ONCE;
}

/* Makes one tick's writes, each of a new value, and applies them to `units`. */
void unit_make_writes(unit *units, uint32_t entity_count, rng *random, unit_write *writes);

#endif
