/* Encodes one entity's changes once, for all the clients that have what came before. */
#include "sync.h"

/* Room for an entity's cuts. An update that does not fit is too large for most packets anyway. */
enum {
    NEWS_BYTES = 8192
};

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
ENT_INLINE void cut_levels(const ent_sync *sync, const ent_subject *subject,
                           const ent_entity *entity, ent_news *news, ent_writer *out,
                           uint32_t words)
{
    const ent_shape *shape = subject->shape;
    const ent_published *published = subject->published;
    uint64_t mask[ENT_MAX_MASK_WORDS];
    ent_update update = {
        shape, entity, published, mask, .since = sync->tick - 1, .level = ENT_SAME_LEVEL};
    ent_cut near = {0, 0}, whole = near;
    mask[0] = 0;
    for (uint32_t i = 1; i < words; i++)
        mask[i] = 0;
    for (uint32_t level = 0; level < shape->type->level_count; level++) {
        uint64_t differs = 0, any = 0;
        for (uint32_t i = 0; i < words; i++) {
            uint64_t seen = published->masks[i] & ent_shape_level(shape, level)[i];
            differs |= seen ^ mask[i];
            any |= mask[i] = seen;
        }
        if (differs) {
            update.is_near = news->near_age > 0;
            near = whole = any ? cut(out, &update) : (ent_cut){0, 0};
            if (update.is_near && shape->has_near_form &&
                ent_mask_has(mask, shape->headed.aliases[0])) {
                update.is_near = false;
                whole = sync->unreliable_count ? cut(out, &update) : (ent_cut){0, ENT_NOT_CUT};
            }
        }
        news->cuts[level][ENT_CUT_NEAR] = near;
        news->cuts[level][ENT_CUT_WHOLE] = whole;
    }
}

static uint64_t encode_shared(const ent_sync *sync, ent_worker *worker, const ent_subject *subject,
                              const ent_entity *entity)
{
    const ent_shape *shape = subject->shape;
    if (!ent_arena_reserve(&worker->news, NEWS_BYTES + ENT_COPY_BYTES))
        return ENT_NEWS_LOOK_CLOSER;
    ent_news *news = (void *)worker->news.at;
    uint64_t age = sync->tick - subject->published->near_since;
    news->changed = subject->published->masks[0];
    news->near_age = age < UINT32_MAX ? (uint32_t)age : UINT32_MAX;
    ent_writer out = ent_writer_of(news, NEWS_BYTES);
    out.at = (uint8_t *)news->cuts[shape->type->level_count];
    ENT_PREFETCH(worker->news.at + 512);
    if (shape->words == 1)
        cut_levels(sync, subject, entity, news, &out, 1);
    else
        cut_levels(sync, subject, entity, news, &out, shape->words);
    worker->news.at += ent_round8(ent_writer_size(&out));
    return (uintptr_t)news | ENT_NEWS_SHARED;
}

uint64_t ent_news_encode(const ent_sync *sync, ent_worker *worker, const ent_subject *subject,
                         const ent_entity *entity)
{
    const ent_shape *shape = subject->shape;
    const ent_published *published = subject->published;
    const uint64_t *changed = published->masks;
    uint64_t seen = changed[0] & shape->levels[0];
    if (seen && !(seen & ~shape->move_bits) &&
        sync->tick - published->near_since >= sync->most_unsure_ticks) {
        uint8_t room[ENT_MOVE_ROOM];
        ent_store_le(room, 0, 8);
        uint32_t size = ent_write_move(room, shape, entity, published, seen);
        if (size < sizeof(uint64_t))
            return ent_load_le(room, 8) << 8 | size << ENT_NEWS_SIZE_SHIFT | ENT_NEWS_MOVE |
                   (seen == (changed[0] & shape->owner[0]) ? ENT_NEWS_FOR_OWNER : 0);
    }
    uint64_t unusual = seen & shape->composite[0];
    for (uint32_t i = 1; i < shape->words; i++)
        unusual |= changed[i] & shape->levels[i];
    if (!seen && !unusual)
        return ent_mask_any(changed, shape->words) ? ENT_NEWS_FOR_OWNER : 0;
    return encode_shared(sync, worker, subject, entity) | (unusual ? ENT_NEWS_LOOK_CLOSER : 0);
}
