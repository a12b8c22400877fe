/* Writes an update: its first byte, the level, the set of properties and their values. */
#include "update.h"

ENT_NOINLINE static uint8_t *put_any_value(ent_writer *out, uint8_t *at, const ent_update *update,
                                           uint32_t alias)
{
    const ent_shape_field *field = &update->shape->fields[alias];
    const void *value = ent_client_value(update->entity, update->published, field);
    if (!ent_type_is_composite(field->field.type))
        return ent_put_any_field(out, at, &field->field, value);
    uint64_t since = update->baselines ? update->baselines[field->history] : update->since;
    out->at = at;
    ent_write_patch(out, update->entity, field->field.bit, since, true);
    return out->at;
}

void ent_write_update_value(ent_writer *out, const ent_update *update, uint32_t alias)
{
    put_any_value(out, out->at, update, alias);
}

ENT_INLINE uint8_t *put_value(ent_writer *out, uint8_t *at, const ent_update *update,
                              uint32_t alias, uint64_t *traffic)
{
    const ent_shape_field *field = &update->shape->fields[alias];
    const void *value = ent_client_value(update->entity, update->published, field);
    uint8_t *end = ent_type_is_composite(field->field.type)
                       ? put_any_value(out, at, update, alias)
                       : ent_put_field(out, at, &field->field, value, true);
    if (traffic)
        traffic[alias] += (uint64_t)(end - at);
    return end;
}

ENT_INLINE uint8_t *put_position(ent_writer *out, uint8_t *at, const ent_update *update,
                                 uint32_t form, uint64_t *traffic)
{
    uint32_t alias = update->shape->headed.aliases[0];
    if (form == ENT_POSITION_WHOLE)
        return put_value(out, at, update, alias, traffic);
    out->at = at;
    ent_write_uint(out, ent_trail_near_bytes(update->near), form);
    if (traffic)
        traffic[alias] += form;
    return out->at;
}

ENT_INLINE bool is_sent(const ent_update *update, uint32_t which, uint32_t words)
{
    const ent_shape *shape = update->shape;
    if (words == 1)
        return update->mask[0] & shape->headed_bits[which];
    uint32_t alias = shape->headed.aliases[which];
    return alias != ENT_NO_ALIAS && ent_mask_has(update->mask, alias);
}

ENT_INLINE uint32_t position_form(const ent_update *update)
{
    bool is_near = update->near && update->near->steps[0] != ENT_NO_STEPS;
    return is_near ? ent_trail_form(update->near) : ENT_POSITION_WHOLE;
}

ENT_INLINE void write_update(ent_writer *out, const ent_update *update, uint64_t *listed,
                             uint32_t words, uint64_t *traffic)
{
    const ent_shape *shape = update->shape;
    listed[0] = update->mask[0] & shape->listed[0];
    for (uint32_t i = 1; i < words; i++)
        listed[i] = update->mask[i] & shape->listed[i];
    uint32_t position = is_sent(update, 0, words) ? position_form(update) : ENT_POSITION_ABSENT;
    uint32_t volatiles = is_sent(update, 1, words) + 2u * is_sent(update, 2, words);
    uint32_t form = ent_mask_any(listed, words) ? ent_set_form(listed, words, shape->count) : 0;
    uint32_t count = form < ENT_UPDATE_COUNT_FOLLOWS ? form
                     : form == ENT_SET_BITMAP        ? ENT_UPDATE_BITMAP
                                                     : ENT_UPDATE_COUNT_FOLLOWS;
    bool has_level = update->level != ENT_SAME_LEVEL, has_count = count == ENT_UPDATE_COUNT_FOLLOWS;

    uint8_t *at =
        ent_write_space(out, 1u + has_level + has_count + ent_set_size(shape->count, form));
    if (!at)
        return;
    *at++ = (uint8_t)(position | volatiles << ENT_UPDATE_VOLATILE_SHIFT |
                      (has_level ? ENT_UPDATE_LEVEL : 0) | count << ENT_UPDATE_COUNT_SHIFT);
    if (has_level)
        *at++ = (uint8_t)update->level;
    if (has_count)
        *at++ = (uint8_t)form;
    if (form) {
        at = ent_put_set(at, listed, words, shape->count, form);
        for (ent_bits it = ent_bits_of(listed, words); ent_bits_next(&it);)
            at = put_value(out, at, update, it.bit, traffic);
    }
    if (position)
        at = put_position(out, at, update, position, traffic);
    if (volatiles & 1)
        at = put_value(out, at, update, shape->headed.aliases[1], traffic);
    if (volatiles & 2)
        at = put_value(out, at, update, shape->headed.aliases[2], traffic);
    out->at = at;
}

ENT_NOINLINE static void write_any_update(ent_writer *out, const ent_update *update)
{
    uint64_t listed[ENT_MAX_MASK_WORDS];
    write_update(out, update, listed, update->shape->words, update->traffic);
}

void ent_write_update(ent_writer *out, const ent_update *update)
{
    uint64_t listed;
    if (update->shape->words == 1 && !update->traffic)
        write_update(out, update, &listed, 1, NULL);
    else
        write_any_update(out, update);
}
