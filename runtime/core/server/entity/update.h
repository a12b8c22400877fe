/* The one encoder of an entity's update. A creation, a tick's changes, a catch-up and a resend
 * differ only in the properties that they choose. */
#ifndef ENT_UPDATE_H
#define ENT_UPDATE_H

#include "movement.h"

/* A wait is how many ticks of changes a client lacks. This one is of a value that it never had. */
#define ENT_NEVER_SENT UINT32_MAX

enum {
    ENT_SAME_LEVEL = -1,
    ENT_WITH_SPACE = 256, /* added to a level byte: the entity's space is to be told too */
    ENT_COPY_BYTES = 32,  /* updates are copied in pieces of this size, so may be read past */
    /* For three quantized vec4s, and for what an encoder scribbles past them. */
    ENT_HEADER_ROOM_BYTES = 192
};

/* The end of an update, which is the same for most clients, and what its first byte says of it. */
typedef struct ent_header_values {
    uint32_t first_byte;
    uint32_t size;
    /* The bytes again, if they fit. Loading what several stores have just written would stall. */
    uint64_t word;
    ent_timing timing;
    uint8_t bytes[ENT_HEADER_ROOM_BYTES];
} ent_header_values;

typedef struct ent_update {
    const ent_sync_type *type;
    const ent_sync_entity *source;
    const uint16_t *listed;            /* ascending aliasIDs */
    const ent_visibility_class *whole; /* or NULL: those are all of its, and go as its runs */
    uint32_t listed_count;
    uint32_t header_fields;
    uint64_t tick;
    const uint32_t *waits; /* by aliasID; or NULL, if `wait` holds for all */
    uint32_t wait;
    int level;          /* the byte to announce, or ENT_SAME_LEVEL */
    bool is_near;       /* the client holds a position from within the entity's position history */
    bool ignores_rates; /* it is for the owner */
    bool is_late;       /* the client's values may be older than ENT_TIMING_REACH */
} ent_update;

/* An update with no properties yet. */
ENT_INLINE ent_update ent_update_of(const ent_sync_table *table, uint32_t index, uint32_t wait)
{
    const ent_sync_entity *source = &table->entities[index];
    return (ent_update){ent_sync_type_of(table, source), source, .tick = table->tick, .wait = wait,
                        .level = ENT_SAME_LEVEL};
}

static inline uint32_t ent_update_wait(const ent_update *update, uint32_t alias)
{
    return update->waits ? update->waits[alias] : update->wait;
}

static inline bool ent_update_is_empty(const ent_update *update)
{
    return !(update->listed_count | update->header_fields) && update->level == ENT_SAME_LEVEL;
}

/* Whether a near position is right for a client who holds one from up to `age` ticks ago. */
ENT_INLINE bool ent_may_send_near(const ent_sync_type *type, const ent_sync_entity *source,
                                  uint64_t tick, uint32_t age)
{
    return type->has_near_form & (ent_positions_age(&source->positions, tick) >= age) &
           (source->positions.steps[0] != ENT_NO_STEPS);
}

/* Chooses the properties of the class that have changed within their waits, or just the listed
 * ones. `room` takes their aliasIDs, and is as long as the type has fields. */
void ent_update_select(ent_update *update, const ent_visibility_class *visible, uint16_t *room);
void ent_update_select_listed(ent_update *update, const ent_visibility_class *visible,
                              uint16_t *room);

/* Keeps the patch for this tick's change to a patched field, whose stamp was `previous`. */
void ent_update_keep_patch(const ent_sync_entity *source, const ent_sync_field *field,
                           ent_tick_stamp previous, uint64_t tick);

ENT_INLINE bool ent_update_has_near(const ent_update *update)
{
    return update->header_fields & ENT_HEADER_POSITION && update->is_near;
}

/* What an update's first byte says of its header fields. */
ENT_INLINE uint32_t ent_header_code(const ent_update *update)
{
    uint32_t position = ent_update_has_near(update) ? ent_positions_form(&update->source->positions)
                                                    : update->header_fields & ENT_HEADER_POSITION;
    return update->header_fields >> 1 << ENT_UPDATE_VOLATILE_SHIFT | position;
}

/* A timing as it is worked out, a field at a time. */
typedef struct ent_field_timing {
    uint32_t rest, age;
} ent_field_timing;

/* `released` is the stamp of the copy that clients get, if the field has one. */
ENT_INLINE ent_field_timing ent_field_timing_of(const ent_update *update,
                                                const ent_sync_field *field,
                                                ent_tick_stamp released)
{
    ent_field_ticks ticks = ent_movement_of(update->type, update->source)->fields[field->timed - 1];
    uint32_t now = (uint32_t)update->tick, copy_age = (ent_tick_stamp)(now - released);
    ent_field_timing timing = {now - ticks.rested, now - ticks.written};
    if (ENT_UNLIKELY(ent_is_sent_as_copy(field, update->ignores_rates)) && copy_age > timing.age)
        timing.age = copy_age;
    return timing;
}

/* The rest is the position's, if that is there, and otherwise the one that ended first. */
ENT_INLINE void ent_timing_add(ent_field_timing *all, ent_field_timing more, bool has_position)
{
    bool is_earlier = (more.rest > all->rest) & !(has_position & (all->rest != 0));
    all->rest = is_earlier ? more.rest : all->rest;
    all->age = more.age < all->age ? more.age : all->age;
}

bool ent_update_lists_timed(const ent_update *update);
/* With the listed ones. */
ent_field_timing ent_timing_add_listed(const ent_update *update, ent_field_timing timing);

ENT_INLINE bool ent_update_is_timed(const ent_update *update)
{
    if (update->header_fields || !update->type->has_listed_timed)
        return update->header_fields != 0;
    ent_update copy = *update; /* lets the original stay in registers */
    return ent_update_lists_timed(&copy);
}

/* An enter is as of its tick, and may be the first that a client hears after another view. */
ENT_INLINE ent_timing ent_update_timing(const ent_update *update)
{
    const ent_sync_type *type = update->type;
    const ent_sync_entity *source = update->source;
    ent_timing timing = {.is_held_back = type->holds_back_motion};
    ent_field_timing all = {0, UINT32_MAX};
    uint32_t reach = update->is_late ? UINT32_MAX : ENT_TIMING_REACH;
    uint32_t teleport_tick = ENT_UNLIKELY(!source->published)
                                 ? ent_teleport_tick(source->entity)
                                 : ent_movement_of(type, source)->teleport_tick;
    bool is_enter = update->wait == ENT_NEVER_SENT;
    if (source->published && !is_enter) {
        for (uint32_t rest = update->header_fields; rest; rest &= rest - 1) {
            uint32_t which = ent_lowest_bit(rest);
            ent_timing_add(&all,
                           ent_field_timing_of(update, type->header_fields[which],
                                               source->header_stamps[which]),
                           update->header_fields & ENT_HEADER_POSITION);
        }
        if (ENT_UNLIKELY(type->has_listed_timed)) {
            ent_update copy = *update;
            all = ent_timing_add_listed(&copy, all);
        }
    }
    uint32_t teleport = (uint32_t)update->tick - teleport_tick + 1;
    timing.rest = all.rest <= reach ? ent_timing_ticks(all.rest) : 0;
    timing.age = is_enter ? 0 : ent_timing_ticks(all.age);
    if (ENT_UNLIKELY(teleport_tick) && teleport <= (is_enter ? ENT_WINDOW : reach))
        timing.teleport = ent_timing_ticks(teleport);
    return timing;
}

/* Writes a header field that is not near. It returns what ent_put_motion does. */
ENT_INLINE uint32_t ent_put_header_value(uint8_t *at, uint8_t *end, const ent_update *update,
                                         uint32_t which, uint64_t *word)
{
    const ent_sync_field *field = update->type->header_fields[which];
    const ent_sync_entity *source = update->source;
    uint32_t packed_size = update->type->rotations[which].size;
    if (packed_size) {
        bool is_kept = source->published && !(update->ignores_rates && field->rate);
        *word = is_kept ? ent_load_le(ent_packed_rotation_of(update->type, source, which), 8)
                        : ent_pack_rotation(update->type, source, which, update->ignores_rates);
        ENT_ASSERT(*word == ent_pack_rotation(update->type, source, which, update->ignores_rates));
        ent_store_le(at, *word, 8);
        if (*word != ENT_ROTATION_ESCAPE)
            return packed_size;
    }
    const void *value = ent_published_value(source, field, update->ignores_rates);
    if (!packed_size)
        return ent_put_motion(at, end, &field->field, value, word);
    uint32_t size = ent_put_motion(at + 1, end, &field->field, value, word);
    *word = *word << 8 | ENT_ROTATION_ESCAPE;
    return size + 1;
}

/* Writes the values of the header fields and the timing where there are ENT_HEADER_ROOM_BYTES, and
 * returns their size. It also gives them in `*word`, if they fit. */
ENT_INLINE uint32_t ent_put_header_values(uint8_t *first, const ent_update *update, uint64_t *word,
                                          ent_timing *timing)
{
    const ent_sync_entity *source = update->source;
    uint32_t wanted = update->header_fields, size = 0;
    uint64_t bits;
    *word = 0;
    if (!ent_update_is_timed(update))
        return 0;
    if (ent_update_has_near(update)) {
        *word = ent_positions_near_bytes(&source->positions);
        size = ent_positions_form(&source->positions);
        ent_store_le(first, *word, 8);
        wanted ^= ENT_HEADER_POSITION;
    }
    for (; wanted; wanted &= wanted - 1) {
        uint32_t added = ent_put_header_value(first + size, first + ENT_HEADER_ROOM_BYTES, update,
                                              ent_lowest_bit(wanted), &bits);
        *word |= bits << 8 * size % 64;
        size += added;
    }
    uint32_t added = ent_timing_pack(*timing = ent_update_timing(update), &bits);
    ent_store_le(first + size, bits, 8);
    *word |= bits << 8 * size % 64;
    return size + added;
}

ENT_INLINE void ent_encode_header_values(ent_header_values *values, const ent_update *update)
{
    uint64_t word;
    ent_timing timing = {0};
    values->first_byte = ent_header_code(update);
    values->size = ent_put_header_values(values->bytes, update, &word, &timing);
    values->word = word;
    values->timing = timing;
}

/* The tick from which a patch must start, or zero for the whole value. A client that is up to date
 * may still lack what a rate was holding back then. */
static inline uint64_t ent_patch_base(const ent_sync_field *field, uint64_t tick, uint32_t wait,
                                      bool ignores_rates)
{
    uint64_t back = (uint64_t)wait + (field->rate && !ignores_rates ? field->rate - 1u : 0);
    return wait == ENT_NEVER_SENT || back > tick ? 0 : tick - back;
}

/* These take an update's parts, so that the whole can stay in registers. */
uint8_t *ent_put_long_value(ent_writer *out, uint8_t *at, const ent_sync_entity *source,
                            const ent_sync_field *field, uint64_t tick, uint32_t wait,
                            bool ignores_rates);
uint8_t *ent_put_entity_space(uint8_t *at, uint32_t space);
/* A set that is not just a few bytes, one for each aliasID; with its length, if that follows. */
uint8_t *ent_put_long_set(uint8_t *at, const uint16_t *listed, uint32_t count, uint32_t total,
                          uint32_t form);

ENT_INLINE uint8_t *ent_put_listed_value(ent_writer *out, uint8_t *at, const ent_update *update,
                                         const ent_sync_entity *source,
                                         const ent_sync_field *fields, uint32_t alias)
{
    const ent_sync_field *field = &fields[alias];
    if (field->is_long)
        return ent_put_long_value(out, at, source, field, update->tick,
                                  ent_update_wait(update, alias), update->ignores_rates);
    return ent_put_field(out, at, &field->field,
                         ent_published_value(source, field, update->ignores_rates), true);
}

/* Returns where the values go, or NULL. */
ENT_INLINE uint8_t *ent_put_update_start(ent_writer *out, const ent_update *update,
                                         uint32_t first_byte)
{
    const uint16_t *listed = update->listed;
    uint32_t total = update->type->field_count, count = update->listed_count;
    uint32_t form = count, code = count, set_size = count;
    bool is_short = count <= update->type->short_set_count;
    if (ENT_UNLIKELY(!is_short)) {
        code = form = ent_set_form_of(count, total);
        if (form >= ENT_UPDATE_COUNT_FOLLOWS)
            code = form == ENT_SET_BITMAP ? ENT_UPDATE_BITMAP : ENT_UPDATE_COUNT_FOLLOWS;
        set_size = ent_set_size(total, form) + (code == ENT_UPDATE_COUNT_FOLLOWS);
    }
    int level = update->level;
    bool has_level = level != ENT_SAME_LEVEL;
    uint32_t space_size = level >= ENT_WITH_SPACE ? 1 + ent_varint_size(update->source->space) : 0;
    uint8_t *at = ent_write_space(out, 1u + space_size + has_level + set_size);
    if (!at)
        return NULL;
    *at++ =
        (uint8_t)(first_byte | (has_level ? ENT_UPDATE_LEVEL : 0) | code << ENT_UPDATE_COUNT_SHIFT);
    if (ENT_UNLIKELY(space_size))
        at = ent_put_entity_space(at, update->source->space);
    if (has_level)
        *at++ = (uint8_t)level;
    if (ENT_UNLIKELY(!is_short) && form == ENT_SET_BITMAP && update->whole) {
        ent_copy(at, update->whole->bitmap, set_size);
        return at + set_size;
    }
    if (ENT_UNLIKELY(!is_short))
        return ent_put_long_set(at, listed, count, total, form);
    for (uint32_t i = 0; i < count; i++)
        at[i] = (uint8_t)listed[i];
    return at + count;
}

/* All but the values of its header fields. False if there is no room. */
ENT_INLINE bool ent_write_listed(ent_writer *out, const ent_update *update, uint32_t first_byte)
{
    const ent_sync_field *fields = update->type->fields;
    const ent_sync_entity *source = update->source;
    const ent_visibility_class *whole = update->whole;
    const uint16_t *alias = update->listed;
    uint8_t *at = ent_put_update_start(out, update, first_byte);
    if (!at)
        return false;
    if (whole) {
        at = ent_put_runs(out, at, &whole->whole.fields, (const uint8_t *)source->entity);
    } else {
        for (uint32_t left = update->listed_count; left; left--)
            at = ent_put_listed_value(out, at, update, source, fields, *alias++);
    }
    out->at = at;
    return true;
}

/* `values` are those of the update's header fields. */
ENT_INLINE void ent_write_update_with(ent_writer *out, const ent_update *update,
                                      const ent_header_values *values)
{
    if (!ent_write_listed(out, update, values->first_byte))
        return;
    if (values->size > ENT_COPY_BYTES || ent_writer_room(out) < ENT_COPY_BYTES) {
        ent_write_bytes(out, values->bytes, values->size);
        return;
    }
    if (values->size <= sizeof values->word)
        ent_store_le(out->at, values->word, sizeof values->word);
    else
        memcpy(out->at, values->bytes, ENT_COPY_BYTES);
    out->at += values->size;
}

void ent_write_update(ent_writer *out, const ent_update *update);

/* An update in parts: this, then each listed value, then the bytes of `values`. */
void ent_write_update_start(ent_writer *out, const ent_update *update,
                            const ent_header_values *values);
/* Any one property, with a position whole. */
void ent_write_update_value(ent_writer *out, const ent_update *update, uint32_t alias);

#endif
