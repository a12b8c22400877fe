/* Encodes one entity's changes once, for all the clients that have what came before. */
#include "sync.h"

enum {
    /* Room for an entity's cuts. An update that does not fit is too large for most packets. */
    NEWS_BYTES = 8192,
    MAX_BRIEF_COUNT = ENT_UPDATE_COUNT_FOLLOWS - 1
};

/* The entity whose news is being made. */
typedef struct source {
    const ent_subject *subject;
    const ent_shape *shape;
    const ent_entity *entity;
} source;

/* ---- Any change, through the general encoder ---- */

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
ENT_NOINLINE static uint8_t *cut_any(const ent_sync *sync, const ent_subject *subject,
                                     const ent_entity *entity, ent_news *news, uint8_t *at)
{
    const ent_shape *shape = subject->shape;
    uint64_t mask[ENT_MAX_MASK_WORDS];
    ent_update update = {
        shape, entity, subject->published, mask, .since = sync->tick - 1, .level = ENT_SAME_LEVEL};
    ent_writer out = {(uint8_t *)news, at, (uint8_t *)news + NEWS_BYTES, ENT_OK};
    ent_cut near = {0, 0}, whole = near;
    memset(mask, 0, shape->words * sizeof *mask);
    news->cuts[ENT_OWNER_ROW][ENT_CUT_NEAR] = news->cuts[ENT_OWNER_ROW][ENT_CUT_WHOLE] =
        (ent_cut){0, ENT_NOT_CUT};
    for (uint32_t row = ENT_LEVEL_ROWS; row <= shape->type->level_count; row++) {
        uint64_t differs = 0, any = 0;
        for (uint32_t i = 0; i < shape->words; i++) {
            uint64_t seen = ent_subject_changes(subject)[i] & ent_shape_row(shape, row)[i];
            differs |= seen ^ mask[i];
            any |= mask[i] = seen;
        }
        if (differs) {
            update.near = shape->has_near_form && news->near_age ? &subject->trail : NULL;
            near = whole = any ? cut(&out, &update) : (ent_cut){0, 0};
            if (update.near && ent_mask_has(mask, shape->headed.aliases[0])) {
                update.near = NULL;
                whole = sync->unreliable_count ? cut(&out, &update) : (ent_cut){0, ENT_NOT_CUT};
            }
        }
        news->cuts[row][ENT_CUT_NEAR] = near;
        news->cuts[row][ENT_CUT_WHOLE] = whole;
    }
    return out.at;
}

/* ---- A move and a few brief values: the same bytes, with each value encoded only once ---- */

/* One encoded value, and room to scribble past it. */
typedef struct piece {
    uint8_t bytes[ENT_BRIEF_BYTES + ENT_FIELD_SLACK];
    uint8_t alias, size;
} piece;

/* The end of an update, and what its first byte says of that. */
typedef struct move {
    uint64_t bytes;
    uint32_t size, head;
} move;

ENT_INLINE void encode_piece(piece *made, const source *from, uint32_t alias)
{
    const ent_shape_field *field = &from->shape->fields[alias];
    ent_writer out = ent_writer_of(made->bytes, sizeof made->bytes);
    uint8_t *end =
        ent_put_field(&out, made->bytes, &field->field,
                      ent_client_value(from->entity, from->subject->published, field), true);
    made->alias = (uint8_t)alias;
    made->size = (uint8_t)(end - made->bytes);
}

ENT_INLINE void add_volatile(move *made, const source *from, uint64_t moved, uint32_t which)
{
    if (!(moved & from->shape->headed_bits[which]))
        return;
    piece value;
    encode_piece(&value, from, from->shape->headed.aliases[which]);
    uint64_t bytes = ent_load_le(value.bytes, 8) & (((uint64_t)1 << 8 * value.size) - 1);
    made->bytes |= bytes << 8 * made->size;
    made->size += value.size;
    made->head |= which << ENT_UPDATE_VOLATILE_SHIFT;
}

ENT_INLINE move encode_move(const source *from, uint64_t moved)
{
    const ent_trail *trail = &from->subject->trail;
    move made = {0};
    if (moved & from->shape->headed_bits[0])
        made = (move){ent_trail_near_bytes(trail), ent_trail_form(trail), ent_trail_form(trail)};
    add_volatile(&made, from, moved, 1);
    add_volatile(&made, from, moved, 2);
    return made;
}

/* Every piece is stored, and only those in the mask are kept, so no branch depends on the mask. */
ENT_INLINE uint8_t *put_brief(uint8_t *start, const ent_shape *shape, const piece *pieces,
                              const piece *end, uint64_t mask, move tail)
{
    uint8_t *at = start + 1;
    for (const piece *next = pieces; next < end; next++) {
        *at = next->alias;
        at += mask >> next->alias & 1;
    }
    uint32_t count = (uint32_t)(at - start - 1),
             bitmap = ent_set_size(shape->count, ENT_SET_BITMAP);
    if (count > bitmap) {
        ent_store_le(start + 1, mask, 8);
        at = start + 1 + bitmap;
        count = ENT_UPDATE_BITMAP;
    }
    *start = (uint8_t)(tail.head | count << ENT_UPDATE_COUNT_SHIFT);
    for (const piece *next = pieces; next < end; next++) {
        memcpy(at, next->bytes, ENT_BRIEF_BYTES);
        at += next->size & (0 - (mask >> next->alias & 1));
    }
    ent_store_le(at, tail.bytes, 8);
    return tail.head | count ? at + tail.size : start;
}

/* NULL if there are too many values. */
ENT_INLINE uint8_t *cut_brief(const source *from, uint64_t listed, move tail, ent_news *news,
                              uint8_t *at)
{
    const ent_shape *shape = from->shape;
    piece pieces[MAX_BRIEF_COUNT], *end = pieces;
    for (uint64_t rest = listed; rest; rest &= rest - 1) {
        if (end == pieces + MAX_BRIEF_COUNT)
            return NULL;
        encode_piece(end++, from, ent_lowest_bit(rest));
    }
    uint16_t unless_whole = tail.head & ENT_UPDATE_POSITION ? ENT_NOT_CUT : 0;
    for (uint32_t row = !from->subject->is_owned, last = shape->type->level_count; row <= last;
         row++) {
        uint8_t *next = put_brief(at, shape, pieces, end, listed & shape->rows[row], tail);
        ent_cut made = {(uint16_t)(at - (uint8_t *)news), (uint16_t)(next - at)};
        news->cuts[row][ENT_CUT_NEAR] = made;
        news->cuts[row][ENT_CUT_WHOLE] = (ent_cut){made.at, made.size | unless_whole};
        at = next;
    }
    return at;
}

/* ---- Choosing between them ---- */

/* `tail` is NULL unless the changes are a move and the brief values in `listed`. */
ENT_NOINLINE static uint64_t share(const ent_sync *sync, ent_worker *worker, const source *from,
                                   uint64_t listed, const move *tail)
{
    if (!ent_arena_reserve(&worker->news, NEWS_BYTES + ENT_COPY_BYTES))
        return ENT_NEWS_LOOK_CLOSER;
    ent_news *news = (void *)worker->news.at;
    ENT_PREFETCH(worker->news.at + 512);
    news->changed = from->subject->changed;
    news->near_age = tail ? UINT32_MAX : ent_trail_age(&from->subject->trail, sync->tick);
    uint8_t *start = (uint8_t *)news->cuts[ENT_LEVEL_ROWS + from->shape->type->level_count];
    uint8_t *end = tail ? cut_brief(from, listed, *tail, news, start) : NULL;
    if (!end)
        end = cut_any(sync, from->subject, from->entity, news, start);
    worker->news.at += ent_round8((size_t)(end - worker->news.at));
    return (uintptr_t)news | ENT_NEWS_SHARED;
}

/* Only a review keeps count of composite values, and of aliasIDs past the first word. */
static uint64_t share_any(const ent_sync *sync, ent_worker *worker, const source *from)
{
    const ent_shape *shape = from->shape;
    const uint64_t *changed = ent_subject_changes(from->subject);
    const uint64_t *nearest = ent_shape_row(shape, ENT_LEVEL_ROWS);
    uint64_t any = 0, unusual = 0;
    for (uint32_t i = 0; i < shape->words; i++) {
        any |= changed[i] & (nearest[i] | (from->subject->is_owned ? shape->rows[i] : 0));
        unusual |= changed[i] & nearest[i] & (i ? UINT64_MAX : shape->composite[0]);
    }
    return any ? share(sync, worker, from, 0, NULL) | (unusual ? ENT_NEWS_LOOK_CLOSER : 0) : 0;
}

ENT_INLINE void find_changes(ent_sync *sync, ent_worker *worker, ent_subject *subject,
                             const ent_entity *entity, bool has_jumped)
{
    const ent_shape *shape = subject->shape;
    if (subject->published) {
        if (ent_published_update(sync, subject, entity, has_jumped))
            worker->restless.items[worker->restless.count++] = entity->slot;
        subject->changed = subject->published[0];
    } else if (shape->is_bit_alias) {
        subject->changed = *ent_dirty_word(entity, 0) & shape->visible_bits[0];
    } else {
        ent_dirty_aliases(entity, shape->visible_bits, &subject->changed, 1);
    }
    if (shape->has_near_form &&
        ent_mask_has(ent_subject_changes(subject), shape->headed.aliases[0]))
        ent_subject_follow(sync, subject, entity);
}

uint64_t ent_news_make(ent_sync *sync, ent_worker *worker, ent_subject *subject,
                       const ent_entity *entity, bool has_jumped)
{
    const ent_shape *shape = subject->shape;
    const source from = {subject, shape, entity};
    find_changes(sync, worker, subject, entity, has_jumped);
    uint64_t seen = subject->changed & shape->rows[ENT_LEVEL_ROWS];
    uint64_t own = subject->is_owned ? subject->changed & shape->rows[ENT_OWNER_ROW] : seen;
    uint64_t moved = seen & shape->move_bits, listed = (seen | own) ^ moved;
    if (shape->words > 1 || listed & ~shape->brief_bits || moved & ~own ||
        (moved & shape->headed_bits[0] &&
         ent_trail_age(&subject->trail, sync->tick) < sync->most_unsure_ticks))
        return share_any(sync, worker, &from);
    move tail = encode_move(&from, moved);
    if (listed || tail.size > sizeof(uint64_t) - 2)
        return share(sync, worker, &from, listed, &tail);
    return moved ? tail.bytes << 16 | tail.head << 8 | (tail.size + 2) << ENT_NEWS_SIZE_SHIFT |
                       ENT_NEWS_MOVE
                 : 0;
}
