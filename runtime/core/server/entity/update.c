/* Chooses and writes an update: its first byte, the level, the set of properties and their values.
 */
#include "update.h"

#include "value/patch.h"

ENT_INLINE void select_listed(ent_update *update, const ent_visibility_class *visible,
                              uint16_t *room, const uint32_t *waits)
{
    const ent_tick_stamp *stamps = update->source->published;
    const uint16_t *listed = visible->listed, *which = visible->stamps;
    const uint64_t now = update->tick;
    const uint32_t wait = update->wait;
    uint32_t count = 0;
    for (uint32_t i = 0, total = visible->listed_count; i < total; i++) {
        uint32_t alias = room[count] = listed[i];
        count += ent_changed_within(stamps[which[i]], now, waits ? waits[alias] : wait);
    }
    update->listed = room;
    update->listed_count = count;
}

void ent_update_select_listed(ent_update *update, const ent_visibility_class *visible,
                              uint16_t *room)
{
    if (update->waits) {
        select_listed(update, visible, room, update->waits);
    } else if (update->wait == ENT_NEVER_SENT) {
        update->listed = visible->listed;
        update->listed_count = visible->listed_count;
        update->whole = visible->whole.fields.count ? visible : NULL;
    } else if (update->ignores_rates ||
               ent_changed_within(update->source->listed_stamp, update->tick, update->wait)) {
        select_listed(update, visible, room, NULL);
    }
}

void ent_update_select(ent_update *update, const ent_visibility_class *visible, uint16_t *room)
{
    const ent_sync_type *type = update->type;
    ent_update_select_listed(update, visible, room);
    for (uint32_t rest = visible->header_fields; rest; rest &= rest - 1) {
        uint32_t which = ent_lowest_bit(rest);
        uint32_t alias = ent_field_alias(type, type->header_fields[which]);
        ent_tick_stamp stamp = update->ignores_rates && type->fields[alias].rate
                                   ? update->source->published[alias]
                                   : update->source->header_stamps[which];
        update->header_fields |=
            (uint32_t)ent_changed_within(stamp, update->tick, ent_update_wait(update, alias))
            << which;
    }
}

bool ent_update_lists_timed(const ent_update *update)
{
    for (uint32_t i = 0; i < update->listed_count; i++) {
        if (update->type->fields[update->listed[i]].timed)
            return true;
    }
    return false;
}

ent_field_timing ent_timing_add_listed(const ent_update *update, ent_field_timing timing)
{
    for (uint32_t i = 0; i < update->listed_count; i++) {
        const ent_sync_field *field = &update->type->fields[update->listed[i]];
        if (field->timed)
            ent_timing_add(
                &timing,
                ent_field_timing_of(update, field, update->source->published[field->stamp]),
                update->header_fields & ENT_HEADER_POSITION);
    }
    return timing;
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

static uint8_t *put_predicted(ent_writer *out, uint8_t *at, const ent_entity *entity,
                              const ent_field *last_call, uint64_t tick, uint32_t wait)
{
    uint32_t since_teleport = (uint32_t)tick - ent_teleport_tick(entity);
    const ent_layout *layout = entity->type->layout;
    const ent_field *exact = ent_entity_plan(entity)->by_bit.items;
    at = ent_put_field(out, at, last_call, ent_at(entity, last_call->at), true);
    out->at = at;
    ent_write_varint(out, wait != ENT_NEVER_SENT && since_teleport < wait
                              ? ent_timing_ticks(since_teleport + 1)
                              : 0);
    at = out->at;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        if (layout->properties[bit].flags & ENT_PROPERTY_PREDICTED)
            at = ent_put_field(out, at, &exact[bit], ent_at(entity, exact[bit].at), false);
    }
    return at;
}

uint8_t *ent_put_long_value(ent_writer *out, uint8_t *at, const ent_sync_entity *source,
                            const ent_sync_field *field, uint64_t tick, uint32_t wait,
                            bool ignores_rates)
{
    const ent_entity *entity = source->entity;
    if (field->is_last_call)
        return put_predicted(out, at, entity, &field->field, tick, wait);
    out->at = at;
    if (!field->is_patched) {
        ent_write_byte(out, ENT_PATCH_WHOLE);
        return ent_put_field(out, out->at, &field->field, ent_at(entity, field->field.at), true);
    }
    if (wait == ENT_NEVER_SENT || field->rate) {
        ent_write_patch(out, entity, field->field.bit,
                        ent_patch_base(field, tick, wait, ignores_rates), true);
        return out->at;
    }
    const ent_last_patch *last = ent_last_patch_of(source, field);
    if (!last->size || ent_changed_within(last->previous, tick, wait))
        ent_write_patch(out, entity, field->field.bit, tick - wait, true);
    else if (ent_writer_room(out) >= sizeof last->bytes)
        out->at = (uint8_t *)memcpy(at, last->bytes, sizeof last->bytes) + last->size;
    else
        ent_write_bytes(out, last->bytes, last->size);
    return out->at;
}

void ent_write_update_value(ent_writer *out, const ent_update *update, uint32_t alias)
{
    out->at =
        ent_put_listed_value(out, out->at, update, update->source, update->type->fields, alias);
}

uint8_t *ent_put_entity_space(uint8_t *at, uint32_t space)
{
    uint8_t bytes[16] = {ENT_LEVEL_SPACE_FOLLOWS};
    size_t size = (size_t)(ent_put_varint(bytes + 1, space) - bytes);
    return (uint8_t *)memcpy(at, bytes, size) + size;
}

uint8_t *ent_put_long_set(uint8_t *at, const uint16_t *listed, uint32_t count, uint32_t total,
                          uint32_t form)
{
    if (form != ENT_SET_BITMAP) {
        uint32_t id_size = ent_set_id_size(total);
        if (form >= ENT_UPDATE_COUNT_FOLLOWS)
            *at++ = (uint8_t)form;
        for (uint32_t i = 0; i < count; i++, at += id_size)
            ent_store_le(at, listed[i], id_size);
        return at;
    }
    /* Neighbours share a byte, which is gathered in a register. */
    memset(at, 0, ent_set_size(total, form));
    for (uint32_t i = 0, byte = 0, last = 0; i < count; last = listed[i++] / 8u) {
        byte = (listed[i] / 8u == last ? byte : 0) | 1u << listed[i] % 8;
        at[listed[i] / 8] = (uint8_t)byte;
    }
    return at + ent_set_size(total, form);
}

void ent_write_update_start(ent_writer *out, const ent_update *update,
                            const ent_header_values *values)
{
    ent_put_update_start(out, update, values->first_byte);
}

void ent_write_update(ent_writer *out, const ent_update *update)
{
    uint8_t spare[ENT_HEADER_ROOM_BYTES];
    uint64_t word;
    ent_timing timing;
    if (!ent_write_listed(out, update, ent_header_code(update)))
        return;
    bool has_room = ent_writer_room(out) >= sizeof spare;
    uint32_t size = ent_put_header_values(has_room ? out->at : spare, update, &word, &timing);
    if (has_room)
        out->at += size;
    else
        ent_write_bytes(out, spare, size);
}
