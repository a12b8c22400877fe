/* Decides what of a tick's writes clients are to hear: volatile values that have moved far enough
 * or come to rest, composite values that really differ, and everything else that was marked. */
#include "sync.h"

#include <float.h>

static ent_published *create(ent_sync *sync, const ent_shape *shape, ent_entity *entity)
{
    ent_published *published = ent_heap_take(&sync->heap, shape->published_bytes);
    if (!published)
        return NULL;
    memset(published, 0, shape->published_bytes);
    for (ent_bits it = ent_bits_of(shape->volatiles, shape->words); ent_bits_next(&it);) {
        const ent_shape_field *field = &shape->fields[it.bit];
        memcpy(ent_at(published, field->published_at), ent_at(entity, field->field.at),
               field->field.size);
    }
    if (shape->history_count)
        ent_history_start(entity);
    return published;
}

static void destroy(ent_sync *sync, const ent_shape *shape, ent_published *published,
                    ent_entity *entity)
{
    if (shape->history_count)
        ent_history_stop(entity);
    ent_heap_give(&sync->heap, published, shape->published_bytes);
}

bool ent_subject_watch(ent_sync *sync, uint32_t seat)
{
    ent_subject *subject = &sync->subjects[seat];
    const ent_shape *shape = subject->shape;
    if (!subject->watchers++) {
        subject->trail.steps[0] = ENT_NO_STEPS;
        if (shape->has_near_form)
            ent_subject_follow(sync, subject, ent_seat_entity(sync, seat));
    }
    if (shape->published_bytes && !subject->published)
        subject->published = create(sync, shape, ent_seat_entity(sync, seat));
    return subject->published || !shape->published_bytes;
}

void ent_subject_unwatch(ent_sync *sync, uint32_t seat)
{
    ent_subject *subject = &sync->subjects[seat];
    subject->watchers = (subject->watchers - 1u) & INT32_MAX;
    if (!subject->watchers && subject->published) {
        destroy(sync, subject->shape, subject->published, ent_seat_entity(sync, seat));
        subject->published = NULL;
    }
}

/* The squared distance between two values. */
ENT_INLINE float distance2_of(const ent_field *field, const void *a, const void *b)
{
    if (field->type->scalar != ENT_KIND_F32) {
        double apart = ent_lane_load(field->type, a, 0) - ent_lane_load(field->type, b, 0);
        return apart * apart < FLT_MAX ? (float)(apart * apart) : FLT_MAX;
    }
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

/* Returns the word's changes, and sets what it holds back. NaN has always moved far enough. */
ENT_INLINE uint64_t filter_volatiles(const ent_shape *shape, ent_published *published,
                                     const ent_entity *entity, uint32_t word, uint64_t dirty,
                                     uint64_t *held, bool has_jumped)
{
    uint64_t written = dirty & shape->volatiles[word], changed = dirty ^ written, holding = 0;
    for (uint64_t rest = written | *held; rest; rest &= rest - 1) {
        uint64_t bit = rest & (0 - rest);
        const ent_shape_field *field = &shape->fields[word * 64 + ent_lowest_bit(rest)];
        uint8_t *last = ent_at(published, field->published_at);
        const uint8_t *value = ent_at(entity, field->field.at);
        if (written & bit && !has_jumped &&
            distance2_of(&field->field, last, value) < field->threshold2)
            holding |= bit;
        else if (copy_value(last, value, field->field.size))
            changed |= bit;
    }
    *held = holding;
    return changed;
}

ENT_INLINE bool update(const ent_subject *subject, const ent_entity *entity, bool has_jumped,
                       uint32_t words)
{
    const ent_shape *shape = subject->shape;
    ent_published *published = subject->published;
    uint64_t *changed = published, *held = changed + words, any_held = 0;
    if (!shape->is_bit_alias)
        ent_dirty_aliases(entity, shape->visible_bits, changed, words);
    for (uint32_t i = 0; i < words; i++) {
        uint64_t dirty =
            shape->is_bit_alias ? *ent_dirty_word(entity, i) & shape->visible_bits[i] : changed[i];
        changed[i] = filter_volatiles(shape, published, entity, i, dirty, &held[i], has_jumped);
        any_held |= held[i];
    }
    return any_held != 0;
}

bool ent_published_update(const ent_subject *subject, const ent_entity *entity, bool has_jumped)
{
    if (subject->shape->words == 1)
        return update(subject, entity, has_jumped, 1);
    return update(subject, entity, has_jumped, subject->shape->words);
}
