/* Chooses and writes an update: its first byte, the level, the set of properties and their values.
 */
#include "update.h"

#include "value/patch.h"

enum {
    SHORT_COPY_BYTES = 32
};

ENT_INLINE void select_listed(ent_update *update, const ent_visibility_class *class, uint16_t *room,
                              const uint32_t *waits)
{
    const ent_tick_stamp *stamps = update->source->published;
    const uint16_t *end = class->listed + class->listed_count;
    const uint64_t now = update->tick;
    const uint32_t wait = update->wait;
    uint32_t count = 0;
    for (const uint16_t *alias = class->listed; alias < end; alias++) {
        room[count] = *alias;
        count += ent_changed_within(stamps[*alias], now, waits ? waits[*alias] : wait);
    }
    update->listed = room;
    update->listed_count = count;
}

void ent_update_select_listed(ent_update *update, const ent_visibility_class *class, uint16_t *room)
{
    if (update->waits) {
        select_listed(update, class, room, update->waits);
    } else if (update->wait == ENT_NEVER_SENT) {
        update->listed = class->listed;
        update->listed_count = class->listed_count;
        update->whole = class->whole.fields.count ? &class->whole : NULL;
    } else if (ent_changed_within(update->source->listed_stamp, update->tick, update->wait)) {
        select_listed(update, class, room, NULL);
    }
}

void ent_update_select(ent_update *update, const ent_visibility_class *class, uint16_t *room)
{
    const ent_sync_type *type = update->type;
    ent_update_select_listed(update, class, room);
    for (uint32_t rest = class->header_fields; rest; rest &= rest - 1) {
        uint32_t which = ent_lowest_bit(rest);
        uint32_t wait = ent_update_wait(update, ent_field_alias(type, type->header_fields[which]));
        update->header_fields |=
            (uint32_t)ent_changed_within(update->source->header_stamps[which], update->tick, wait)
            << which;
    }
}

void ent_update_keep_patch(const ent_sync_entity *source, const ent_sync_field *field,
                           ent_tick_stamp previous, uint64_t tick)
{
    ent_last_patch *last = ent_last_patch_of(source, field);
    ent_writer out = ent_writer_of(last->bytes, sizeof last->bytes);
    ent_write_patch(&out, source->entity, field->field.bit, tick - 1, true);
    last->previous = previous;
    last->size = out.status ? 0 : (uint8_t)ent_writer_size(&out);
}

ENT_NOINLINE static uint8_t *put_patch(ent_writer *out, uint8_t *at, const ent_update *update,
                                       uint32_t alias)
{
    const ent_sync_field *field = &update->type->fields[alias];
    const ent_entity *entity = update->source->entity;
    uint32_t wait = ent_update_wait(update, alias);
    out->at = at;
    if (!field->last_patch_at) {
        ent_write_byte(out, ENT_PATCH_WHOLE);
        return ent_put_field(out, out->at, &field->field, ent_at(entity, field->field.at), true);
    }
    if (wait == ENT_NEVER_SENT) {
        ent_write_patch(out, entity, field->field.bit, 0, true);
        return out->at;
    }
    const ent_last_patch *last = ent_last_patch_of(update->source, field);
    if (!last->size || ent_changed_within(last->previous, update->tick, wait))
        ent_write_patch(out, entity, field->field.bit, update->tick - wait, true);
    else if (ent_writer_room(out) >= sizeof last->bytes)
        out->at = (uint8_t *)memcpy(at, last->bytes, sizeof last->bytes) + last->size;
    else
        ent_write_bytes(out, last->bytes, last->size);
    return out->at;
}

ENT_INLINE uint8_t *put_value(ent_writer *out, uint8_t *at, const ent_update *update,
                              const ent_sync_entity *source, const ent_sync_field *field,
                              uint32_t alias)
{
    if (field->is_composite)
        return put_patch(out, at, update, alias);
    return ent_put_field(out, at, &field->field, ent_published_value(source, field), true);
}

void ent_write_update_value(ent_writer *out, const ent_update *update, uint32_t alias)
{
    out->at = put_value(out, out->at, update, update->source, &update->type->fields[alias], alias);
}

ENT_INLINE void put_set(uint8_t *at, const uint16_t *listed, uint32_t count, uint32_t total,
                        uint32_t form)
{
    if (form == ENT_SET_BITMAP) {
        memset(at, 0, ent_set_size(total, form));
        for (uint32_t i = 0; i < count; i++)
            at[listed[i] / 8] |= (uint8_t)(1 << listed[i] % 8);
    } else if (ent_set_id_size(total) == 1) {
        for (uint32_t i = 0; i < count; i++)
            at[i] = (uint8_t)listed[i];
    } else {
        for (size_t i = 0; i < count; i++)
            ent_store_le(at + 2 * i, listed[i], 2);
    }
}

/* Returns where the values go, or NULL. */
ENT_INLINE uint8_t *put_start(ent_writer *out, const ent_update *update, uint32_t first_byte)
{
    uint32_t total = update->type->field_count, count = update->listed_count;
    uint32_t form = ent_set_form_of(count, total), code = form;
    if (form >= ENT_UPDATE_COUNT_FOLLOWS)
        code = form == ENT_SET_BITMAP ? ENT_UPDATE_BITMAP : ENT_UPDATE_COUNT_FOLLOWS;
    bool has_level = update->level != ENT_SAME_LEVEL, has_count = code == ENT_UPDATE_COUNT_FOLLOWS;
    uint32_t set_size = ent_set_size(total, form);
    uint8_t *at = ent_write_space(out, 1u + has_level + has_count + set_size);
    if (!at)
        return NULL;
    *at++ =
        (uint8_t)(first_byte | (has_level ? ENT_UPDATE_LEVEL : 0) | code << ENT_UPDATE_COUNT_SHIFT);
    if (has_level)
        *at++ = (uint8_t)update->level;
    if (has_count)
        *at++ = (uint8_t)form;
    put_set(at, update->listed, count, total, form);
    return at + set_size;
}

void ent_write_update_start(ent_writer *out, const ent_update *update,
                            const ent_header_values *values)
{
    put_start(out, update, values->first_byte);
}

void ent_write_update_with(ent_writer *out, const ent_update *update,
                           const ent_header_values *values)
{
    const ent_sync_field *fields = update->type->fields;
    const ent_sync_entity *source = update->source;
    const uint16_t *alias = update->listed, *end = alias + update->listed_count;
    uint8_t *at = put_start(out, update, values->first_byte);
    if (!at)
        return;
    if (update->whole) {
        at = ent_put_runs(out, at, &update->whole->fields, (const uint8_t *)source->entity);
    } else {
        for (; alias < end; alias++)
            at = put_value(out, at, update, source, &fields[*alias], *alias);
    }
    out->at = at;
    if (values->size <= SHORT_COPY_BYTES && ent_writer_room(out) >= SHORT_COPY_BYTES)
        out->at = (uint8_t *)memcpy(at, values->bytes, SHORT_COPY_BYTES) + values->size;
    else
        ent_write_bytes(out, values->bytes, values->size);
}
