/* Writes an update: its first byte, the level, the set of properties and their values. */
#include "update.h"

ENT_INLINE void write_value(ent_writer *out, const ent_update *update, uint32_t alias)
{
    const ent_shape_field *field = &update->shape->fields[alias];
    const void *value = ent_client_value(update->entity, update->published, field);
    if (field->field.move != ENT_MOVE_VALUE || !ent_type_is_composite(field->field.type)) {
        ent_write_field(out, &field->field, value, true);
        return;
    }
    const ent_history *history =
        update->published ? ent_history_of(update->shape, update->published, field) : NULL;
    uint64_t since = update->baselines ? update->baselines[field->history] : update->since;
    ent_write_patch(out, history, field->field.type, value, since);
}

void ent_write_update_value(ent_writer *out, const ent_update *update, uint32_t alias)
{
    write_value(out, update, alias);
}

static bool is_sent(const ent_update *update, uint32_t alias)
{
    return alias != ENT_NO_ALIAS && ent_mask_has(update->mask, alias);
}

static uint32_t position_form(const ent_update *update)
{
    const ent_published *published = update->published;
    if (!is_sent(update, update->shape->headed.aliases[0]))
        return ENT_POSITION_ABSENT;
    if (!update->is_near || !published || !published->has_steps)
        return ENT_POSITION_WHOLE;
    return published->height_tick > published->near_since ? ENT_POSITION_NEAR
                                                          : ENT_POSITION_NEAR_FLAT;
}

static void write_near_position(ent_writer *out, const ent_published *published, uint32_t form)
{
    ent_write_byte(out, (uint8_t)published->steps[0]);
    if (form == ENT_POSITION_NEAR)
        ent_write_byte(out, (uint8_t)published->steps[1]);
    ent_write_byte(out, (uint8_t)published->steps[2]);
}

ENT_INLINE void write_counted(ent_writer *out, const ent_update *update, uint32_t alias,
                              uint32_t position)
{
    const uint8_t *start = out->at;
    if (position >= ENT_POSITION_NEAR_FLAT)
        write_near_position(out, update->published, position);
    else
        write_value(out, update, alias);
    if (ENT_UNLIKELY(update->traffic))
        update->traffic[alias] += (uint64_t)(out->at - start);
}

ENT_INLINE void write_update(ent_writer *out, const ent_update *update, uint32_t words)
{
    const ent_shape *shape = update->shape;
    const uint16_t *headed = shape->headed.aliases;
    uint64_t listed[ENT_MAX_MASK_WORDS];
    listed[0] = update->mask[0] & shape->listed[0];
    for (uint32_t i = 1; i < words; i++)
        listed[i] = update->mask[i] & shape->listed[i];

    uint32_t form = ent_set_form(listed, words, shape->count), position = position_form(update);
    uint32_t count = form < ENT_UPDATE_COUNT_FOLLOWS ? form
                     : form == ENT_SET_BITMAP        ? ENT_UPDATE_BITMAP
                                                     : ENT_UPDATE_COUNT_FOLLOWS;
    uint32_t volatiles = is_sent(update, headed[1]) + 2u * is_sent(update, headed[2]);
    bool has_level = update->level != ENT_SAME_LEVEL;
    ent_write_byte(out, position | volatiles << ENT_UPDATE_VOLATILE_SHIFT |
                            (has_level ? ENT_UPDATE_LEVEL : 0) | count << ENT_UPDATE_COUNT_SHIFT);
    if (has_level)
        ent_write_byte(out, (uint32_t)update->level);
    if (count == ENT_UPDATE_COUNT_FOLLOWS)
        ent_write_byte(out, form);
    ent_write_set(out, listed, words, shape->count, form);

    for (ent_bits it = ent_bits_of(listed, words); ent_bits_next(&it);)
        write_counted(out, update, it.bit, ENT_POSITION_ABSENT);
    if (position)
        write_counted(out, update, headed[0], position);
    for (; volatiles; volatiles &= volatiles - 1)
        write_counted(out, update, headed[volatiles & 1 ? 1 : 2], ENT_POSITION_ABSENT);
}

void ent_write_update(ent_writer *out, const ent_update *update)
{
    if (update->shape->words == 1)
        write_update(out, update, 1);
    else
        write_update(out, update, update->shape->words);
}
