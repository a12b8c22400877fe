/* Encodes one entity's changes once, for all the clients that have what came before. The usual
 * change, a move and a few brief values, has a short way to the bytes that update.c would give. */
#include "sync.h"

enum {
    /* Room for an entity's cuts. An update that does not fit is too large for most packets. */
    NEWS_BYTES = 8192,
    MAX_BRIEF_COUNT = ENT_UPDATE_COUNT_FOLLOWS - 1
};

/* NULL when out of memory. `out` is for its cuts. */
ENT_INLINE ent_news *begin_news(ent_worker *worker, const ent_subject *subject, ent_writer *out)
{
    if (!ent_arena_reserve(&worker->news, NEWS_BYTES + ENT_COPY_BYTES))
        return NULL;
    ent_news *news = (void *)worker->news.at;
    ENT_PREFETCH(worker->news.at + 512);
    news->changed = subject->changed;
    *out = ent_writer_of(news, NEWS_BYTES);
    out->at = (uint8_t *)news->cuts[ENT_LEVEL_ROWS + subject->shape->type->level_count];
    return news;
}

/* Returns the value for the beacon. */
ENT_INLINE uint64_t end_news(ent_worker *worker, const ent_news *news, const uint8_t *end)
{
    worker->news.at += ent_round8((size_t)(end - worker->news.at));
    return (uintptr_t)news | ENT_NEWS_SHARED;
}

/* ---- Any change ---- */

static ent_cut cut(ent_writer *out, const ent_update *update)
{
    ent_writer attempt = *out;
    ent_write_update(&attempt, update);
    if (attempt.status)
        return (ent_cut){0, ENT_NOT_CUT};
    ent_cut made = {(uint16_t)ent_writer_size(out), (uint16_t)(attempt.at - out->at)};
    out->at = attempt.at;
    return made;
}

/* Levels nest, so going outwards each one sees what the last did, or less. */
static void cut_levels(const ent_sync *sync, const ent_subject *subject, const ent_entity *entity,
                       ent_news *news, ent_writer *out)
{
    const ent_shape *shape = subject->shape;
    uint64_t mask[ENT_MAX_MASK_WORDS];
    ent_update update = {
        shape, entity, subject->published, mask, .since = sync->tick - 1, .level = ENT_SAME_LEVEL};
    ent_cut near = {0, 0}, whole = near;
    memset(mask, 0, shape->words * sizeof *mask);
    for (uint32_t row = ENT_LEVEL_ROWS; row <= shape->type->level_count; row++) {
        uint64_t differs = 0, any = 0;
        for (uint32_t i = 0; i < shape->words; i++) {
            uint64_t seen = ent_subject_changes(subject)[i] & ent_shape_row(shape, row)[i];
            differs |= seen ^ mask[i];
            any |= mask[i] = seen;
        }
        if (differs) {
            update.near = shape->has_near_form && news->near_age ? &subject->trail : NULL;
            near = whole = any ? cut(out, &update) : (ent_cut){0, 0};
            if (update.near && ent_mask_has(mask, shape->headed.aliases[0])) {
                update.near = NULL;
                whole = sync->unreliable_count ? cut(out, &update) : (ent_cut){0, ENT_NOT_CUT};
            }
        }
        news->cuts[row][ENT_CUT_NEAR] = near;
        news->cuts[row][ENT_CUT_WHOLE] = whole;
    }
}

/* The owner encodes for itself. Only a review keeps count of composite values, and of aliasIDs past
 * the first word. */
ENT_NOINLINE static uint64_t share_any(const ent_sync *sync, ent_worker *worker,
                                       const ent_subject *subject, const ent_entity *entity)
{
    const ent_shape *shape = subject->shape;
    const uint64_t *changed = ent_subject_changes(subject);
    const uint64_t *nearest = ent_shape_row(shape, ENT_LEVEL_ROWS);
    uint64_t any = 0, unusual = 0;
    for (uint32_t i = 0; i < shape->words; i++) {
        any |= changed[i] & (nearest[i] | (subject->is_owned ? shape->rows[i] : 0));
        unusual |= changed[i] & nearest[i] & (i ? UINT64_MAX : shape->composite[0]);
    }
    ent_writer out;
    ent_news *news = any ? begin_news(worker, subject, &out) : NULL;
    if (!news)
        return any ? ENT_NEWS_LOOK_CLOSER : 0;
    news->near_age = ent_trail_age(&subject->trail, sync->tick);
    news->cuts[ENT_OWNER_ROW][ENT_CUT_NEAR] = (ent_cut){0, ENT_NOT_CUT};
    news->cuts[ENT_OWNER_ROW][ENT_CUT_WHOLE] = (ent_cut){0, ENT_NOT_CUT};
    cut_levels(sync, subject, entity, news, &out);
    return end_news(worker, news, out.at) | (unusual ? ENT_NEWS_LOOK_CLOSER : 0);
}

/* ---- A move, and brief values ---- */

/* The end of an update, and what its first byte says of that. */
typedef struct move {
    uint64_t bytes;
    uint32_t size, head;
} move;

ENT_INLINE uint64_t steps_of(const ent_field *field, const float *value)
{
    int64_t steps = field->steps.lowest;
    ent_to_steps(*value, field->steps.step, &steps);
    return (uint64_t)(steps - field->steps.lowest);
}

ENT_INLINE void add_volatile(move *made, const ent_subject *subject, const ent_entity *entity,
                             uint32_t which)
{
    const ent_shape_field *headed = subject->shape->headed_fields[which];
    const ent_field *field = &headed->field;
    const void *value = ent_client_value(entity, subject->published, headed);
    bool is_steps = field->move == ENT_MOVE_STEPS;
    uint64_t bytes = is_steps ? steps_of(field, value) : ent_scalar_load(value, field->size);
    made->bytes |= bytes << 8 * made->size;
    made->size += is_steps ? field->steps.size : field->size;
    made->head |= which << ENT_UPDATE_VOLATILE_SHIFT;
}

ENT_INLINE move encode_move(const ent_subject *subject, const ent_entity *entity, uint64_t moved)
{
    const uint64_t *bits = subject->shape->headed_bits;
    const ent_trail *trail = &subject->trail;
    move made = {0};
    if (moved & bits[0])
        made = (move){ent_trail_near_bytes(trail), ent_trail_form(trail), ent_trail_form(trail)};
    if (moved & bits[1])
        add_volatile(&made, subject, entity, 1);
    if (moved & bits[2])
        add_volatile(&made, subject, entity, 2);
    return made;
}

/* Returns the update's end. It is empty if it would say nothing. */
ENT_INLINE uint8_t *put_brief(ent_writer *out, uint8_t *start, const ent_shape *shape,
                              const ent_entity *entity, uint64_t listed, move tail)
{
    const ent_shape_field *fields = shape->fields;
    uint32_t bitmap = ent_set_size(shape->count, ENT_SET_BITMAP);
    uint8_t *at = start + 1;
    for (uint64_t rest = listed; rest; rest &= rest - 1)
        *at++ = (uint8_t)ent_lowest_bit(rest);
    uint32_t count = (uint32_t)(at - start - 1);
    if (count > bitmap) {
        ent_store_le(start + 1, listed, 8);
        at = start + 1 + bitmap;
        count = ENT_UPDATE_BITMAP;
    }
    *start = (uint8_t)(tail.head | count << ENT_UPDATE_COUNT_SHIFT);
    for (uint64_t rest = listed; rest; rest &= rest - 1) {
        const ent_field *field = &fields[ent_lowest_bit(rest)].field;
        at = ent_put_field(out, at, field, ent_at(entity, field->at), true);
    }
    ent_store_le(at, tail.bytes, 8);
    return tail.head | count ? at + tail.size : start;
}

ENT_NOINLINE static uint64_t share_brief(ent_worker *worker, const ent_subject *subject,
                                         const ent_entity *entity, uint64_t listed, move tail)
{
    const ent_shape *shape = subject->shape;
    ent_writer out;
    ent_news *news = begin_news(worker, subject, &out);
    if (!news)
        return ENT_NEWS_LOOK_CLOSER;
    news->near_age = UINT32_MAX;
    uint8_t *at = out.at;
    uint16_t unless_whole = tail.head & ENT_UPDATE_POSITION ? ENT_NOT_CUT : 0;
    uint64_t last_mask = ~listed;
    ent_cut made = {0};
    for (uint32_t row = !subject->is_owned, last = shape->type->level_count; row <= last; row++) {
        uint64_t mask = listed & shape->rows[row];
        if (mask != last_mask) {
            uint8_t *start = at;
            at = put_brief(&out, start, shape, entity, last_mask = mask, tail);
            made = (ent_cut){(uint16_t)(start - (uint8_t *)news), (uint16_t)(at - start)};
        }
        news->cuts[row][ENT_CUT_NEAR] = made;
        news->cuts[row][ENT_CUT_WHOLE] = (ent_cut){made.at, made.size | unless_whole};
    }
    return end_news(worker, news, at);
}

/* ---- Choosing between them ---- */

ENT_NOINLINE static void find_any_changes(ent_worker *worker, ent_subject *subject,
                                          const ent_entity *entity, bool has_jumped)
{
    if (!subject->published) {
        ent_dirty_aliases(entity, subject->shape->visible_bits, &subject->changed, 1);
        return;
    }
    if (ent_published_update(subject, entity, has_jumped))
        worker->restless.items[worker->restless.count++] = entity->slot;
    subject->changed = subject->published[0];
}

uint64_t ent_news_make(ent_sync *sync, ent_worker *worker, ent_subject *subject,
                       const ent_entity *entity, bool has_jumped)
{
    const ent_shape *shape = subject->shape;
    if (shape->is_bit_alias && !subject->published)
        subject->changed = *ent_dirty_word(entity, 0) & shape->visible_bits[0];
    else
        find_any_changes(worker, subject, entity, has_jumped);
    uint64_t changed = subject->changed;
    if (shape->has_near_form &&
        (shape->words == 1 ? changed & shape->headed_bits[0]
                           : ent_mask_has(ent_subject_changes(subject), shape->headed.aliases[0])))
        ent_subject_follow(sync, subject, entity);

    uint64_t seen = changed & shape->rows[ENT_LEVEL_ROWS];
    uint64_t own = changed & shape->rows[!subject->is_owned];
    uint64_t moved = seen & shape->move_bits, listed = (seen | own) ^ moved;
    if (shape->words > 1 || (listed & ~shape->brief_bits) | (moved & ~own) ||
        (moved & shape->headed_bits[0] &&
         ent_trail_age(&subject->trail, sync->tick) < sync->most_unsure_ticks))
        return share_any(sync, worker, subject, entity);
    move tail = encode_move(subject, entity, moved);
    if (listed || tail.size > sizeof(uint64_t) - 2)
        return ent_bit_count(listed) > MAX_BRIEF_COUNT
                   ? share_any(sync, worker, subject, entity)
                   : share_brief(worker, subject, entity, listed, tail);
    return moved ? tail.bytes << 16 | tail.head << 8 | (tail.size + 2) << ENT_NEWS_SIZE_SHIFT |
                       ENT_NEWS_MOVE
                 : 0;
}
