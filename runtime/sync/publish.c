/* The first stage of a tick: each changed entity takes its new place, and its news is encoded. */
#include "sync.h"

#include <math.h>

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

/* The value for the entity's beacon. */
static uint64_t encode_news(const ent_sync *sync, ent_worker *worker, const ent_subject *subject,
                            const ent_entity *entity)
{
    const ent_shape *shape = subject->shape;
    const ent_published *published = subject->published;
    uint64_t seen = published->masks[0] & shape->levels[0];
    uint64_t unusual = seen & shape->composite[0];
    for (uint32_t i = 1; i < shape->words; i++)
        unusual |= published->masks[i] & shape->levels[i];
    if (!seen && !unusual)
        return 0;
    if (!ent_arena_reserve(&worker->news, NEWS_BYTES + ENT_COPY_BYTES))
        return ENT_LOOK_CLOSER;

    ent_news *news = (void *)worker->news.at;
    uint64_t age = sync->tick - published->near_since;
    news->changed = seen;
    news->near_age = age < UINT32_MAX ? (uint32_t)age : UINT32_MAX;
    ent_writer out = ent_writer_of(news, NEWS_BYTES);
    out.at = (uint8_t *)news->cuts[shape->type->level_count];
    if (shape->words == 1)
        cut_levels(sync, subject, entity, news, &out, 1);
    else
        cut_levels(sync, subject, entity, news, &out, shape->words);
    worker->news.at += ent_round8(ent_writer_size(&out));
    return (uintptr_t)news | (unusual ? ENT_LOOK_CLOSER : 0);
}

static void announce(ent_sync *sync, ent_worker *worker, const ent_entity *entity, bool has_jumped)
{
    const ent_subject *subject = &sync->subjects.items[entity->slot];
    if (!subject->published)
        return;
    if (ent_published_update(sync, subject, entity, has_jumped))
        worker->restless.items[worker->restless.count++] = entity->slot;
    sync->beacons.items[entity->slot].news =
        encode_news(sync, worker, subject, entity) | (has_jumped ? ENT_LOOK_CLOSER : 0);
}

/* A position that is not finite is no place at all. */
static ent_beacon locate(const ent_shape *shape, const ent_entity *entity)
{
    if (!shape->position)
        return (ent_beacon){NAN, 0, 0};
    const float *lanes = ent_get(entity, shape->position);
    float x = lanes[0], z = lanes[shape->position->type->count - 1];
    return isfinite(x) && isfinite(z) ? (ent_beacon){x, z, 0} : (ent_beacon){NAN, 0, 0};
}

/* No shorter than the straight line, and NaN if either end is no place. */
static float step_between(const ent_beacon *a, const ent_beacon *b)
{
    float dx = a->x - b->x, dz = a->z - b->z;
    return (dx < 0 ? -dx : dx) + (dz < 0 ? -dz : dz);
}

static bool changes_history(const ent_subject *subject, const ent_entity *entity)
{
    const ent_shape *shape = subject->shape;
    if (!shape->history_count || !subject->published)
        return false;
    for (ent_bits it = ent_bits_of(shape->composite, shape->words); ent_bits_next(&it);) {
        if (ent_is_dirty(entity, shape->fields[it.bit].field.bit))
            return true;
    }
    return false;
}

/* The usual change, which touches nothing that workers share: a short move within one square. */
static bool publish_alone(ent_sync *sync, ent_worker *worker, const ent_entity *entity)
{
    const ent_subject *subject = &sync->subjects.items[entity->slot];
    ent_beacon *beacon = &sync->beacons.items[entity->slot];
    const ent_shape *shape = subject->shape;
    if (!shape || entity->state == ENT_STATE_DESTROYED ||
        subject->space != ent_entity_slot(entity)->space || changes_history(subject, entity))
        return false;
    if (shape->position) {
        ent_beacon now = locate(shape, entity);
        float step = step_between(beacon, &now);
        if (!(step <= sync->jump_distance) || !subject->place.square ||
            ent_grid_square(&sync->grid, subject->place)->key !=
                ent_grid_key_at(&sync->grid, subject->space, now.x, now.z))
            return false;
        worker->largest_step = step > worker->largest_step ? step : worker->largest_step;
        ent_grid_move(&sync->grid, subject->place, now.x, now.z);
        *beacon = now;
    }
    announce(sync, worker, entity, false);
    return true;
}

static void publish_share(void *context, uint32_t index)
{
    ent_sync *sync = context;
    ent_worker *worker = &sync->workers[index];
    size_t count;
    ent_entity *const *changes = ent_world_changes(sync->world, &count);
    for (size_t i = ent_share(sync, index, count), end = ent_share(sync, index + 1, count); i < end;
         i++) {
        if (!publish_alone(sync, worker, changes[i]))
            worker->postponed.items[worker->postponed.count++] = (uint32_t)i;
    }
}

static void leave_grid(ent_sync *sync, ent_subject *subject)
{
    if (!subject->place.square)
        return;
    uint32_t moved = ent_grid_remove(&sync->grid, subject->place);
    if (moved)
        sync->subjects.items[moved].place = subject->place;
    subject->place = (ent_grid_place){0};
}

static bool relocate(ent_sync *sync, ent_subject *subject, const ent_entity *entity)
{
    ent_beacon *beacon = &sync->beacons.items[entity->slot];
    ent_beacon now = locate(subject->shape, entity);
    uint32_t space = ent_entity_slot(entity)->space;
    float step = step_between(beacon, &now);
    bool is_jump =
        !subject->place.square || space != subject->space || !(step <= sync->jump_distance);
    *beacon = now;
    subject->space = space;
    if (isnan(now.x) || !subject->shape->is_seen_by_others) {
        leave_grid(sync, subject);
        return true;
    }
    uint64_t key = ent_grid_key_at(&sync->grid, space, now.x, now.z);
    if (!subject->place.square || ent_grid_square(&sync->grid, subject->place)->key != key) {
        leave_grid(sync, subject);
        subject->place = ent_grid_add(&sync->grid, key, entity->slot);
        if (!subject->place.square)
            return false;
    }
    ent_grid_move(&sync->grid, subject->place, now.x, now.z);
    if (is_jump)
        ent_grid_square(&sync->grid, subject->place)->jump_tick = sync->tick;
    else if (step > sync->largest_step)
        sync->largest_step = step;
    return true;
}

static bool publish_in_turn(ent_sync *sync, ent_worker *worker, const ent_entity *entity)
{
    ent_subject *subject = &sync->subjects.items[entity->slot];
    if (entity->state == ENT_STATE_DESTROYED) {
        leave_grid(sync, subject);
        sync->beacons.items[entity->slot] = (ent_beacon){NAN, 0, ENT_LOOK_CLOSER};
        return true;
    }
    ent_shape **shape = &sync->shapes[entity->type->index];
    if (!*shape && !(*shape = ent_shape_create(&sync->heap, entity->type, ent_entity_plan(entity))))
        return false;
    subject->shape = *shape;
    bool has_jumped = subject->space != ent_entity_slot(entity)->space;
    bool is_placed = relocate(sync, subject, entity);
    announce(sync, worker, entity, has_jumped);
    return is_placed;
}

/* An entity that held a value back is looked at again, to send it if it has come to rest. */
bool ent_publish_reserve(ent_sync *sync)
{
    for (ent_worker *worker = sync->workers; worker < sync->workers + sync->worker_count;
         worker++) {
        for (uint32_t i = 0; i < worker->restless.count; i++) {
            ent_entity *entity = ent_sync_entity(sync, worker->restless.items[i]);
            if (entity)
                ent_mark_entity(entity);
        }
        worker->restless.count = 0;
    }
    size_t count;
    ent_world_changes(sync->world, &count);
    for (ent_worker *worker = sync->workers; worker < sync->workers + sync->worker_count;
         worker++) {
        size_t share = count / sync->worker_count + 1;
        if (!ENT_RESERVE(&worker->heap, &worker->postponed, share) ||
            !ENT_RESERVE(&worker->heap, &worker->restless, share))
            return false;
    }
    return ent_sync_cover_slots(sync);
}

ent_status ent_publish(ent_sync *sync)
{
    ent_status status = ENT_OK;
    size_t count;
    ent_entity *const *changes = ent_world_changes(sync->world, &count);
    ent_sync_run(sync, publish_share);
    sync->largest_step = 0;
    for (ent_worker *worker = sync->workers; worker < sync->workers + sync->worker_count;
         worker++) {
        for (uint32_t i = 0; i < worker->postponed.count; i++) {
            if (!publish_in_turn(sync, worker, changes[worker->postponed.items[i]]))
                status = ENT_ERR_MEMORY;
        }
        if (worker->largest_step > sync->largest_step)
            sync->largest_step = worker->largest_step;
        worker->largest_step = 0;
        worker->postponed.count = 0;
    }
    return status;
}
