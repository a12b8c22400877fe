/* Random values for the plain entity, and comparing two of them. */
#include "unit.h"

#include <string.h>

#define FIELD(bit, name, kind) [bit] = {#name, #kind, offsetof(unit, name), sizeof((unit){}.name)},
const unit_field unit_fields[UNIT_PROPERTY_COUNT] = {UNIT_PROPERTIES(FIELD)};

static unit_value random_value(const unit_field *field, rng *random)
{
    unit_value value = {.text = {}};
    if (field->kind[0] == 't') {
        for (size_t i = 0; i < UNIT_TEXT_SIZE; i++)
            value.text[i] = (char)('a' + rng_below(random, 26));
    } else if (field->kind[0] == 'f') {
        value.f32 = rng_fraction(random) * 1000;
    } else {
        value.u64 = rng_next(random) >> 11; /* 53 bits, which a JavaScript number holds exactly */
    }
    return value;
}

void unit_apply(unit *self, const unit_write *write)
{
    const unit_field *field = &unit_fields[write->bit];
    memcpy((char *)self + field->offset, &write->value, field->size);
}

void unit_randomize(unit *self, rng *random)
{
    for (uint32_t bit = 0; bit < UNIT_PROPERTY_COUNT; bit++)
        unit_apply(self, &(unit_write){0, bit, random_value(&unit_fields[bit], random)});
}

const char *unit_difference(const unit *a, const unit *b, uint32_t mask)
{
    for (; mask; mask &= mask - 1) {
        const unit_field *field = &unit_fields[__builtin_ctz(mask)];
        if (memcmp((const char *)a + field->offset, (const char *)b + field->offset, field->size) !=
            0)
            return field->name;
    }
    return nullptr;
}

static unit_value new_value(const unit *self, const unit_field *field, rng *random)
{
    unit_value value;
    do
        value = random_value(field, random);
    while (memcmp((const char *)self + field->offset, &value, field->size) == 0);
    return value;
}

void unit_make_writes(unit *units, uint32_t entity_count, rng *random, unit_write *writes)
{
    uint32_t wanted = unit_write_count(entity_count) / UNIT_WRITES_AT_ONCE;
    for (uint32_t entity = 0; entity < entity_count; entity++) {
        if (!rng_pick(random, &wanted, entity_count - entity))
            continue;
        for (uint32_t written = 0, count = 0; count < UNIT_WRITES_AT_ONCE;) {
            uint32_t bit = rng_below(random, UNIT_PROPERTY_COUNT);
            if (written >> bit & 1)
                continue;
            *writes =
                (unit_write){entity, bit, new_value(&units[entity], &unit_fields[bit], random)};
            unit_apply(&units[entity], writes++);
            written |= 1u << bit;
            count++;
        }
    }
}
