/* The first stage of a tick: each changed entity takes its new place, and its news is encoded. */
#include "sync.h"

#include <math.h>

static void set_news(ent_sync *sync, ent_worker *worker, uint32_t slot, uint64_t news)
{
    sync->beacons.items[slot].news = news;
    worker->announced.items[worker->announced.count++] = slot;
}

ENT_INLINE void announce(ent_sync *sync, ent_worker *worker, const ent_subject *subject,
                         const ent_entity *entity, bool has_jumped)
{
    if (!subject->published)
        return;
    if (ent_published_update(sync, subject, entity, has_jumped))
        worker->restless.items[worker->restless.count++] = entity->slot;
    uint64_t news = ent_news_encode(sync, worker, subject, entity);
    set_news(sync, worker, entity->slot, news | (has_jumped ? ENT_NEWS_LOOK_CLOSER : 0));
}

ENT_INLINE ent_beacon position_of(const ent_shape *shape, const ent_entity *entity)
{
    return (ent_beacon){*(const float *)ent_at(entity, shape->x_at),
                        *(const float *)ent_at(entity, shape->z_at), 0};
}

/* A position that is not finite is no place at all. */
static ent_beacon locate(const ent_shape *shape, const ent_entity *entity)
{
    ent_beacon place = shape->position ? position_of(shape, entity) : (ent_beacon){NAN, 0, 0};
    return isfinite(place.x) && isfinite(place.z) ? place : (ent_beacon){NAN, 0, 0};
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

static void anchor(const ent_sync *sync, ent_subject *subject, const ent_beacon *place)
{
    subject->anchor_x = place->x;
    subject->anchor_z = place->z;
    ent_grid_move(&sync->grid, subject->place, place->x, place->z);
}

static bool is_in_square(const ent_sync *sync, const ent_subject *subject, const ent_beacon *place)
{
    return subject->place.square &&
           ent_grid_square(&sync->grid, subject->place)->key ==
               ent_grid_key_at(&sync->grid, subject->space, place->x, place->z);
}

/* The usual change, which touches nothing that workers share: a short move within one square. */
ENT_INLINE bool publish_alone(ent_sync *sync, ent_worker *worker, const ent_entity *entity)
{
    ent_subject *subject = &sync->subjects.items[entity->slot];
    ent_beacon *beacon = &sync->beacons.items[entity->slot];
    const ent_shape *shape = subject->shape;
    if (!shape || entity->state == ENT_STATE_DESTROYED || entity->is_changed == ENT_CHANGED_SPACE ||
        changes_history(subject, entity))
        return false;
    if (shape->position) {
        ent_beacon now = position_of(shape, entity);
        float step = ent_step_length(now.x - beacon->x, now.z - beacon->z);
        if (!(step <= sync->jump_distance) || !subject->place.square)
            return false;
        if (ent_step_length(now.x - subject->anchor_x, now.z - subject->anchor_z) > sync->slack) {
            if (!is_in_square(sync, subject, &now))
                return false;
            anchor(sync, subject, &now);
        }
        worker->largest_step = step > worker->largest_step ? step : worker->largest_step;
        *beacon = now;
    }
    announce(sync, worker, subject, entity, false);
    return true;
}

/* Each of these is found through the one before, so they are loaded at staggered distances. */
ENT_INLINE void look_ahead(const ent_sync *sync, ent_entity *const *next)
{
    ent_entity_prefetch(next[ENT_LOOK_AHEAD]);
    uint32_t slot = next[ENT_LOOK_AHEAD / 2]->slot;
    ENT_PREFETCH(&sync->subjects.items[slot]);
    ENT_PREFETCH(&sync->beacons.items[slot]);
    const ent_published *published = sync->subjects.items[next[ENT_LOOK_AHEAD / 4]->slot].published;
    if (published)
        ent_prefetch(published, 128);
}

static void publish_share(void *context, uint32_t index)
{
    ent_sync *sync = context;
    ent_worker *worker = &sync->workers[index];
    size_t count;
    ent_entity *const *changes = ent_world_changes(sync->world, &count);
    size_t end = ent_share(sync, index + 1, count);
    for (size_t i = ent_share(sync, index, count); i < end; i++) {
        if (i + ENT_LOOK_AHEAD < end)
            look_ahead(sync, changes + i);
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
    float step = ent_step_length(now.x - beacon->x, now.z - beacon->z);
    bool is_jump =
        !subject->place.square || space != subject->space || !(step <= sync->jump_distance);
    *beacon = now;
    subject->space = space;
    if (isnan(now.x) || !subject->shape->is_seen_by_others) {
        leave_grid(sync, subject);
        return true;
    }
    if (!is_in_square(sync, subject, &now)) {
        uint64_t key = ent_grid_key_at(&sync->grid, space, now.x, now.z);
        leave_grid(sync, subject);
        subject->place = ent_grid_add(&sync->grid, key, entity->slot);
        if (!subject->place.square)
            return false;
    }
    anchor(sync, subject, &now);
    if (is_jump)
        sync->jump_tick = ent_grid_square(&sync->grid, subject->place)->jump_tick = sync->tick;
    else if (step > sync->largest_step)
        sync->largest_step = step;
    return true;
}

static bool publish_in_turn(ent_sync *sync, ent_worker *worker, const ent_entity *entity)
{
    ent_subject *subject = &sync->subjects.items[entity->slot];
    if (entity->state == ENT_STATE_DESTROYED) {
        leave_grid(sync, subject);
        sync->beacons.items[entity->slot].x = NAN;
        set_news(sync, worker, entity->slot, ENT_NEWS_LOOK_CLOSER);
        return true;
    }
    ent_shape **shape = &sync->shapes[entity->type->index];
    if (!*shape && !(*shape = ent_shape_create(&sync->heap, entity->type, ent_entity_plan(entity))))
        return false;
    subject->shape = *shape;
    bool has_jumped = subject->space != ent_entity_slot(entity)->space;
    bool is_placed = relocate(sync, subject, entity);
    announce(sync, worker, subject, entity, has_jumped);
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
            !ENT_RESERVE(&worker->heap, &worker->restless, share) ||
            !ENT_RESERVE(&worker->heap, &worker->announced, share))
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
    }
    return status;
}
