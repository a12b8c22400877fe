/* Starts and ends the watching of an entity, and decides when clients get what it holds back. */
#include "published.h"

#include "movement.h"
#include "value/blend.h"

#include "value/history.h"

#include <float.h>

static bool start(ent_sync_table *table, ent_sync_entity *source)
{
    const ent_sync_type *type = ent_sync_type_of(table, source);
    ent_tick_stamp *published = ent_heap_take(table->heap, type->published_bytes);
    ent_tick_stamp now = (ent_tick_stamp)table->tick;
    if (!published)
        return false;
    memset(published, 0, type->published_bytes);
    for (uint32_t nth = 0; nth < type->stamp_count; nth++)
        published[nth] = now;
    for (ent_bits it = ent_bits_of(type->held_back_bits, type->mask_words); ent_bits_next(&it);) {
        const ent_sync_field *field = &type->fields[type->alias_of_bit[it.bit]];
        if (field->published_at)
            memcpy(ent_at(published, field->published_at), ent_at(source->entity, field->field.at),
                   field->field.size);
    }
    source->published = published;
    source->listed_stamp = now;
    source->listed_ticks = 0;
    for (uint32_t i = 0; i < ENT_HEADER_FIELDS; i++)
        source->header_stamps[i] = now;
    int32_t steps[ENT_MOTION_LANES];
    if (type->has_near_form)
        ent_positions_start(&source->positions, type->header_fields[0]->field.type,
                            ent_movement_count(type, source, ENT_HEADER_POSITION, steps) ? steps
                                                                                         : NULL,
                            (uint32_t)table->tick);
    if (type->timed_count)
        ent_movement_start(table, source);
    if (type->has_patches)
        ent_history_start(source->entity);
    return true;
}

bool ent_published_watch(ent_sync_table *table, uint32_t index)
{
    ent_sync_entity *source = &table->entities[index];
    table->watchers.items[index]++;
    return source->published || start(table, source);
}

void ent_published_unwatch(ent_sync_table *table, uint32_t index)
{
    ent_sync_entity *source = &table->entities[index];
    ENT_ASSERT(table->watchers.items[index]);
    if (--table->watchers.items[index] || !source->published)
        return;
    const ent_sync_type *type = ent_sync_type_of(table, source);
    if (type->has_patches)
        ent_history_stop(source->entity);
    ent_heap_give(table->heap, source->published, type->published_bytes);
    source->published = NULL;
}

static float any_distance2(const ent_type *type, const void *a, const void *b)
{
    double sum = 0;
    for (uint32_t lane = 0; lane < ent_type_lanes(type); lane++) {
        double way = ent_lane_way(type, ent_lane_load(type, a, lane), ent_lane_load(type, b, lane));
        sum += way * way;
    }
    return sum < FLT_MAX ? (float)sum : FLT_MAX;
}

/* The squared distance between two values. */
ENT_INLINE float distance2_of(const ent_field *field, const void *a, const void *b)
{
    if (field->type->scalar != ENT_KIND_F32 || field->type->flags & ENT_TYPE_ANGLE)
        return any_distance2(field->type, a, b);
    float sum = 0;
    for (uint32_t lane = 0; lane < field->size / sizeof(float); lane++) {
        float apart = ((const float *)a)[lane] - ((const float *)b)[lane];
        sum += apart * apart;
    }
    return sum;
}

ENT_INLINE uint32_t copy_lane(uint8_t *last, const uint8_t *value, size_t lane)
{
    uint32_t had, has;
    memcpy(&had, last + 4 * lane, 4);
    memcpy(&has, value + 4 * lane, 4);
    memcpy(last + 4 * lane, &has, 4);
    return had ^ has;
}

/* Returns whether it differed. A float and a vec3 need no call. */
ENT_INLINE bool copy_value(uint8_t *last, const uint8_t *value, uint32_t size)
{
    if (size == sizeof(float))
        return copy_lane(last, value, 0);
    if (size == sizeof(ent_vec3))
        return copy_lane(last, value, 0) | copy_lane(last, value, 1) | copy_lane(last, value, 2);
    return memcmp(last, value, size) != 0 && memcpy(last, value, size);
}

typedef enum fate {
    HELD,
    RELEASED,
    UNCHANGED
} fate;

/* For a value that has been written or is held back. NaN has always moved far enough. */
ENT_INLINE fate follow_copy(const ent_sync_entity *source, const ent_sync_field *field,
                            bool may_hold)
{
    uint8_t *last = ent_at(source->published, field->published_at);
    const uint8_t *value = ent_at(source->entity, field->field.at);
    if (may_hold && distance2_of(&field->field, last, value) < field->threshold2)
        return HELD;
    return copy_value(last, value, field->field.size) ? RELEASED : UNCHANGED;
}

static fate follow_rate(const ent_sync_entity *source, uint32_t alias, const ent_sync_field *field,
                        ent_tick_stamp now, bool is_written, bool releases_all)
{
    ent_tick_stamp *stamps = source->published;
    if (is_written)
        stamps[alias] = now;
    if (!releases_all && ent_changed_within(stamps[field->stamp], now, field->rate))
        return HELD;
    fate result =
        field->published_at ? follow_copy(source, field, is_written && !releases_all) : RELEASED;
    if (result == RELEASED)
        stamps[field->stamp] = now;
    return result;
}

bool ent_published_filter(const ent_sync_type *type, const ent_sync_entity *source,
                          uint64_t *changed, ent_tick_stamp now, bool releases_all)
{
    uint64_t *held = ent_at(source->published, type->held_at), any_held = 0;
    for (uint32_t word = 0; word < type->mask_words; word++) {
        uint64_t written = changed[word] & type->held_back_bits[word], holding = 0;
        changed[word] ^= written;
        for (uint64_t rest = written | held[word]; rest; rest &= rest - 1) {
            uint64_t bit = rest & (0 - rest);
            uint32_t alias = type->alias_of_bit[word * 64 + ent_lowest_bit(rest)];
            const ent_sync_field *field = &type->fields[alias];
            fate result = field->rate
                              ? follow_rate(source, alias, field, now, written & bit, releases_all)
                              : follow_copy(source, field, written & bit && !releases_all);
            if (result == HELD)
                holding |= bit;
            else if (result == RELEASED)
                changed[word] |= bit;
        }
        any_held |= held[word] = holding;
    }
    return any_held != 0;
}
