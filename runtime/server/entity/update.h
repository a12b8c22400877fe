/* The one encoder of an entity's update. A creation, a tick's changes, a catch-up and a resend
 * differ only in the properties that they choose. */
#ifndef ENT_UPDATE_H
#define ENT_UPDATE_H

#include "published.h"

/* A wait is how many ticks of changes a client lacks. This one is of a value that it never had. */
#define ENT_NEVER_SENT UINT32_MAX

enum {
    ENT_SAME_LEVEL = -1,
    /* For three quantized vec4s, and for what an encoder scribbles past them. */
    ENT_HEADER_ROOM_BYTES = 192
};

/* The end of an update, which is the same for most clients, and what its first byte says of it. */
typedef struct ent_header_values {
    uint32_t first_byte;
    uint32_t size;
    uint8_t bytes[ENT_HEADER_ROOM_BYTES];
} ent_header_values;

typedef struct ent_update {
    const ent_sync_type *type;
    const ent_sync_entity *source;
    const uint16_t *listed; /* ascending aliasIDs */
    const ent_runs *whole;  /* if it has some, they are the same properties, each whole */
    uint32_t listed_count;
    uint32_t header_fields;
    uint64_t tick;
    const uint32_t *waits; /* by aliasID; or NULL, if `wait` holds for all */
    uint32_t wait;
    int level;    /* to announce, or ENT_SAME_LEVEL */
    bool is_near; /* the client holds a position from within the entity's position history */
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
    return !update->listed_count && !update->header_fields && update->level == ENT_SAME_LEVEL;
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
void ent_update_select(ent_update *update, const ent_visibility_class *class, uint16_t *room);
void ent_update_select_listed(ent_update *update, const ent_visibility_class *class,
                              uint16_t *room);

/* Keeps the patch for this tick's change to a patched field, whose stamp was `previous`. */
void ent_update_keep_patch(const ent_sync_entity *source, const ent_sync_field *field,
                           ent_tick_stamp previous, uint64_t tick);

ENT_INLINE void ent_encode_header_values(ent_header_values *values, const ent_update *update)
{
    const ent_sync_field *const *fields = update->type->header_fields;
    const ent_sync_entity *source = update->source;
    ent_writer out = ent_writer_of(values->bytes, sizeof values->bytes);
    uint32_t wanted = update->header_fields;
    uint8_t *at = values->bytes;
    values->first_byte = wanted >> 1 << ENT_UPDATE_VOLATILE_SHIFT | (wanted & ENT_HEADER_POSITION);
    if (wanted & ENT_HEADER_POSITION && update->is_near) {
        uint32_t form = ent_positions_form(&source->positions);
        ent_store_le(at, ent_positions_near_bytes(&source->positions), 8);
        at += form;
        values->first_byte += form - ENT_POSITION_WHOLE;
        wanted ^= ENT_HEADER_POSITION;
    }
    for (; wanted; wanted &= wanted - 1) {
        const ent_sync_field *field = fields[ent_lowest_bit(wanted)];
        at = ent_put_field(&out, at, &field->field, ent_published_value(source, field), true);
    }
    ENT_ASSERT(!out.status);
    values->size = (uint32_t)(at - values->bytes);
}

/* `values` are those of the update's header fields. */
void ent_write_update_with(ent_writer *out, const ent_update *update,
                           const ent_header_values *values);

static inline void ent_write_update(ent_writer *out, const ent_update *update)
{
    ent_header_values values;
    ent_encode_header_values(&values, update);
    ent_write_update_with(out, update, &values);
}

/* An update in parts: this, then each listed value, then the bytes of `values`. */
void ent_write_update_start(ent_writer *out, const ent_update *update,
                            const ent_header_values *values);
/* Any one property, with a position whole. */
void ent_write_update_value(ent_writer *out, const ent_update *update, uint32_t alias);

#endif
