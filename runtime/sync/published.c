/* Decides what of a tick's writes clients are to hear: volatile values that have moved far enough
 * or come to rest, composite values that really differ, and everything else that was marked. */
#include "core/quantize.h"
#include "sync.h"

/* A float holds this many steps exactly enough for a client to count them again. */
#define MAX_NEAR_STEPS (1 << 21)

static bool count_steps(const ent_type *type, const float *position, int32_t steps[3])
{
    int64_t x = 0, y = 0, z = 0;
    bool is_countable = ent_to_steps(position[0], type->step, &x) &&
                        ent_to_steps(position[type->count - 1], type->step, &z) &&
                        (type->count == 2 || ent_to_steps(position[1], type->step, &y));
    uint64_t spread = (uint64_t)(x + MAX_NEAR_STEPS) | (uint64_t)(y + MAX_NEAR_STEPS) |
                      (uint64_t)(z + MAX_NEAR_STEPS);
    steps[0] = (int32_t)x;
    steps[1] = (int32_t)y;
    steps[2] = (int32_t)z;
    return is_countable && spread < 2 * (uint64_t)MAX_NEAR_STEPS;
}

static uint32_t steps_between(const int32_t a[3], const int32_t b[3])
{
    uint32_t most = 0;
    for (uint32_t lane = 0; lane < 3; lane++) {
        uint32_t apart = (uint32_t)(a[lane] > b[lane] ? a[lane] - b[lane] : b[lane] - a[lane]);
        most = apart > most ? apart : most;
    }
    return most;
}

/* Two windows overlap, so that when the older has run out the newer already reaches far back. */
static void follow_position(const ent_shape *shape, ent_published *published,
                            const ent_entity *entity, uint64_t tick)
{
    const ent_shape_field *field = &shape->fields[shape->headed.aliases[0]];
    int32_t steps[3];
    bool had_steps = published->has_steps;
    published->has_steps =
        count_steps(field->field.type, ent_client_value(entity, published, field), steps);
    uint32_t moved = had_steps && published->has_steps ? steps_between(published->steps, steps)
                                                       : ENT_NEAR_STEPS + 1;
    if (steps[1] != published->steps[1])
        published->height_tick = tick;
    memcpy(published->steps, steps, sizeof steps);

    if (published->next_travelled + moved > ENT_NEAR_STEPS) {
        published->next_near_since = tick - 1;
        published->next_travelled = 0;
    }
    published->travelled += moved;
    published->next_travelled += moved;
    if (moved > ENT_NEAR_STEPS) {
        published->near_since = published->next_near_since = tick;
        published->travelled = published->next_travelled = 0;
    } else if (published->travelled > ENT_NEAR_STEPS) {
        published->near_since = published->next_near_since;
        published->travelled = published->next_travelled;
    }
    if (published->next_near_since == published->near_since &&
        published->travelled > ENT_NEAR_STEPS / 2) {
        published->next_near_since = tick;
        published->next_travelled = 0;
    }
}

ent_published *ent_published_create(ent_sync *sync, const ent_shape *shape,
                                    const ent_entity *entity)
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
    for (ent_bits it = ent_bits_of(shape->composite, shape->words); ent_bits_next(&it);) {
        const ent_shape_field *field = &shape->fields[it.bit];
        ent_history_init(ent_history_of(shape, published, field), &sync->heap, field->field.type,
                         ent_at(entity, field->field.at));
    }
    if (shape->has_near_form)
        follow_position(shape, published, entity, sync->tick);
    return published;
}

void ent_published_destroy(ent_sync *sync, const ent_shape *shape, ent_published *published)
{
    for (ent_bits it = ent_bits_of(shape->composite, shape->words); ent_bits_next(&it);) {
        const ent_shape_field *field = &shape->fields[it.bit];
        ent_history_fini(ent_history_of(shape, published, field), &sync->heap, field->field.type);
    }
    ent_heap_give(&sync->heap, published, shape->published_bytes);
}

/* A value that is not a number has always moved far enough. */
static bool is_within(const ent_type *type, const void *a, const void *b, double threshold)
{
    double sum = 0;
    for (uint32_t lane = 0; lane < ent_type_lanes(type); lane++) {
        double apart = type->scalar == ENT_KIND_F32
                           ? ((const float *)a)[lane] - ((const float *)b)[lane]
                           : ent_lane_load(type, a, lane) - ent_lane_load(type, b, lane);
        sum += apart * apart;
    }
    return sum < threshold * threshold;
}

/* Returns whether anything is held back. */
static bool filter_volatiles(const ent_shape *shape, ent_published *published,
                             const ent_entity *entity, bool has_jumped)
{
    uint64_t *changed = published->masks, *held = published->masks + shape->words, any = 0;
    for (uint32_t i = 0; i < shape->words; i++) {
        uint64_t written = changed[i] & shape->volatiles[i], rest = written | held[i];
        changed[i] &= ~written;
        for (held[i] = 0; rest; rest &= rest - 1) {
            uint64_t bit = rest & (0 - rest);
            const ent_shape_field *field = &shape->fields[i * 64 + ent_lowest_bit(rest)];
            void *last = ent_at(published, field->published_at);
            const void *value = ent_at(entity, field->field.at);
            if (written & bit && !has_jumped &&
                is_within(field->field.type, last, value, field->threshold)) {
                held[i] |= bit;
            } else if (memcmp(last, value, field->field.size) != 0) {
                memcpy(last, value, field->field.size);
                changed[i] |= bit;
            }
        }
        any |= held[i];
    }
    return any != 0;
}

bool ent_published_update(ent_sync *sync, const ent_subject *subject, const ent_entity *entity,
                          bool has_jumped)
{
    const ent_shape *shape = subject->shape;
    ent_published *published = subject->published;
    uint64_t *changed = published->masks;
    published->changed_tick = sync->tick;
    ent_dirty_aliases(entity, shape->visible_bits, changed, shape->words);
    for (uint32_t i = 0; i < shape->words; i++) {
        for (uint64_t rest = changed[i] & shape->composite[i]; rest; rest &= rest - 1) {
            uint32_t alias = i * 64 + ent_lowest_bit(rest);
            const ent_shape_field *field = &shape->fields[alias];
            if (!ent_history_update(ent_history_of(shape, published, field), &sync->heap,
                                    field->field.type, ent_at(entity, field->field.at), sync->tick))
                ent_mask_remove(changed, alias);
        }
    }
    bool is_restless = filter_volatiles(shape, published, entity, has_jumped);
    if (shape->has_near_form && ent_mask_has(changed, shape->headed.aliases[0]))
        follow_position(shape, published, entity, sync->tick);
    return is_restless;
}
