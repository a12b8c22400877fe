/* Which numbers of a type go in its moves. */
#include "motion.h"

static bool is_counted(const ent_entity_type *type, uint32_t bit)
{
    const ent_property *property = &type->layout->properties[bit];
    const uint64_t *farthest = type->levels[type->level_count - 1].mask;
    return property->type->scalar == ENT_KIND_F32 && property->type->step >= 1e-20 &&
           property->type->step <= 1e20 && !property->group && farthest &&
           ent_mask_has(farthest, bit);
}

static uint32_t bit_of(const ent_layout *layout, uint32_t alias)
{
    uint32_t bit = 0;
    while (layout->properties[bit].alias != alias)
        bit++;
    return bit;
}

/* A position that is no part of a move would leave few ticks in which one serves. */
ent_motion_form ent_motion_form_of(const ent_entity_type *type)
{
    ent_header_aliases header = ent_header_aliases_of(type->layout);
    ent_motion_form form = {0};
    for (uint32_t which = 0; which < ENT_HEADER_FIELDS; which++) {
        if (header.aliases[which] == ENT_NO_ALIAS)
            continue;
        uint32_t bit = bit_of(type->layout, header.aliases[which]);
        const ent_type *value = type->layout->properties[bit].type;
        if (!is_counted(type, bit) || form.lane_count + ent_type_lanes(value) > ENT_MOTION_LANES) {
            if (!which)
                break;
            continue;
        }
        ent_quantizer steps = ent_quantizer_of(value);
        bool wraps = steps.size && steps.width < ENT_MAX_MODULUS;
        for (uint32_t lane = 0; lane < steps.lanes; lane++)
            form.moduli.lanes[form.lane_count++] = (int16_t)(wraps ? steps.width + 1 : 0);
        form.header_fields |= 1u << which;
    }
    return form;
}

void ent_track_start(ent_track *track, const int32_t *steps, uint32_t tick)
{
    *track = (ent_track){.tick = tick, .moved = 1, .rows = {ent_motion_row_of(steps)}};
    memcpy(track->steps, steps, sizeof track->steps);
}
