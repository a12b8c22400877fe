/* Checks wire bytes that are a copy of memory against their types, without decoding them. */
#ifndef ENT_CHECK_H
#define ENT_CHECK_H

#include "core/bits.h"

enum {
    /* One check of text covers this many bytes, and reads one more. */
    ENT_TEXT_WINDOW = 32,
    /* Exact audiences send text up to this bound as it lies in memory, padded with zeros. */
    ENT_PADDED_TEXT_BOUND = ENT_TEXT_WINDOW - 1
};

/* The valid bits of a scalar, as one interval, where a float's are first put in numeric order. */
typedef struct ent_scalar_check {
    uint64_t mask; /* of its bytes */
    uint64_t sign; /* a float's sign bit, or zero */
    uint64_t lowest, width;
} ent_scalar_check;

/* All the padded texts that lie within one window, as masks that pass them if they are ASCII. */
typedef struct ent_text_check {
    uint8_t forbidden[ENT_TEXT_WINDOW]; /* a character's top bit, and all of a text's last byte */
    uint8_t continues[ENT_TEXT_WINDOW]; /* the bytes that, if zero, must have a zero after them */
} ent_text_check;

typedef struct ent_check {
    uint32_t offset;
    uint32_t size; /* of a scalar */
    union {
        ent_scalar_check scalar;
        ent_text_check text;
    };
} ent_check;

/* Those of scalars come first. */
typedef struct ent_checks {
    ent_check *items;
    uint32_t scalar_count, count;
} ent_checks;

/* The most checks that a value of the type needs. */
uint32_t ent_check_count(const ent_type *type);
/* Adds them for a value at `offset`, which is after all earlier ones. `items` must have room. */
void ent_checks_add(ent_checks *checks, const ent_type *type, uint32_t offset);

/* Whether the bytes hold only what their types allow. Reads nothing beyond them. */
bool ent_checks_pass(ent_checks checks, const uint8_t *bytes);

ENT_INLINE bool ent_scalar_passes(const ent_scalar_check *check, uint64_t bits)
{
    bits ^= bits & check->sign ? check->sign - 1 : 0;
    return ((bits - check->lowest) & check->mask) <= check->width;
}

#if defined(__GNUC__) && defined(__clang__)

ENT_INLINE bool ent_texts_are_ascii(const ent_text_check *check, const uint8_t *text)
{
    typedef uint8_t window __attribute__((vector_size(ENT_TEXT_WINDOW), aligned(1), may_alias));
    typedef uint64_t words __attribute__((vector_size(ENT_TEXT_WINDOW)));
    window here = *(const window *)text, next = *(const window *)(text + 1);
    words faults = (words)((here & *(const window *)check->forbidden) |
                           (next & *(const window *)check->continues & (window)(here == 0)));
    return !(faults[0] | faults[1] | faults[2] | faults[3]);
}

#else

/* gcc makes a few vector instructions of these loops, and clang of the vectors above; neither
 * does well with the other's. */
ENT_INLINE bool ent_texts_are_ascii(const ent_text_check *check, const uint8_t *text)
{
    uint8_t faults[ENT_TEXT_WINDOW], folded[ENT_TEXT_WINDOW / 2];
    for (int i = 0; i < ENT_TEXT_WINDOW; i++) {
        uint8_t if_zero = text[i] ? 0 : 255;
        faults[i] = (text[i] & check->forbidden[i]) | (text[i + 1] & check->continues[i] & if_zero);
    }
    for (int i = 0; i < ENT_TEXT_WINDOW / 2; i++)
        folded[i] = faults[i] | faults[i + ENT_TEXT_WINDOW / 2];
    return !(ent_load_le(folded, 8) | ent_load_le(folded + 8, 8));
}

#endif

/* As ent_checks_pass, and sooner. It reads up to 8 bytes past a scalar, and ENT_TEXT_WINDOW past a
 * text. */
ENT_INLINE bool ent_checks_pass_with_slack(ent_checks checks, const uint8_t *bytes)
{
    const ent_check *texts = checks.items + checks.scalar_count, *end = checks.items + checks.count;
    for (const ent_check *check = checks.items; check < texts; check++) {
        if (ENT_UNLIKELY(!ent_scalar_passes(&check->scalar, ent_load_le(bytes + check->offset, 8))))
            return false;
    }
    for (const ent_check *check = texts; check < end; check++) {
        if (ENT_UNLIKELY(!ent_texts_are_ascii(&check->text, bytes + check->offset)))
            return ent_checks_pass(checks, bytes);
    }
    return true;
}

#endif
