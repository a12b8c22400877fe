/* Checks wire bytes that are a copy of memory against their types, without decoding them. */
#ifndef ENT_CHECK_H
#define ENT_CHECK_H

#include "base/words.h"
#include "value/value.h"

/* The valid bits of a scalar, as one interval, where a float's are first put in numeric order. */
typedef struct ent_interval {
    uint64_t mask; /* of its bytes */
    uint64_t sign; /* a float's sign bit, or zero */
    uint64_t lowest, width;
} ent_interval;

/* A check of one lane, or of one text that is padded with zeros. */
typedef struct ent_check {
    const ent_type *type; /* NULL where the interval says it all */
    uint32_t offset;
    uint32_t text_bound; /* zero unless it is text */
    ent_interval interval;
} ent_check;

typedef struct ent_checks {
    const ent_check *items;
    uint32_t count;
} ent_checks;

/* Whether the valid bits of a lane are one interval. They are, except for an enum with gaps. */
bool ent_type_has_interval(const ent_type *type);
ent_interval ent_interval_of(const ent_type *type);

/* How many checks a scalar, a vector or a padded text needs. */
uint32_t ent_check_count(const ent_type *type);
/* One of those, for a value at `offset`. */
ent_check ent_check_of(const ent_type *type, uint32_t lane, uint32_t offset);

/* Ignores the bits above the scalar's own. */
ENT_INLINE bool ent_interval_has(const ent_interval *interval, uint64_t bits)
{
    if (ENT_UNLIKELY(bits & interval->sign))
        bits ^= interval->sign - 1;
    return ((bits - interval->lowest) & interval->mask) <= interval->width;
}

/* Whether the bytes hold only what their types allow. Reads nothing from `end` on. */
bool ent_checks_pass(const ent_checks *checks, const uint8_t *bytes, const uint8_t *end);

#endif
