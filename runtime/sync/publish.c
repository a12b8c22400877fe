/* The first stage of a tick: each changed entity takes its new place, and its news is encoded. */
#include "core/sort.h"
#include "sync.h"

#include <float.h>
#include <math.h>

enum {
    STRIDE = 10, /* changes, between two steps of loading ahead */
    /* Seats are ordered this many times more coarsely than witnesses. Within a region they keep
     * the order of creation, which is often that of changes too. */
    SEAT_COARSENESS = 8
};

static void set_news(ent_sync *sync, ent_worker *worker, uint32_t seat, uint64_t news)
{
    sync->beacons.items[seat].news = news;
    worker->announced.items[worker->announced.count++] = seat;
}

ENT_INLINE void announce(ent_sync *sync, ent_worker *worker, uint32_t seat,
                         const ent_entity *entity, bool has_jumped)
{
    ent_subject *subject = &sync->subjects[seat];
    if (subject->watchers)
        set_news(sync, worker, seat,
                 ent_news_make(sync, worker, subject, entity, has_jumped) |
                     (has_jumped ? ENT_NEWS_LOOK_CLOSER : 0));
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

ENT_INLINE void anchor(const ent_sync *sync, ent_subject *subject, const ent_beacon *place)
{
    subject->drift = 0;
    ent_grid_move(&sync->grid, subject->place, place->x, place->z);
}

ENT_INLINE bool is_in_square(const ent_sync *sync, const ent_subject *subject,
                             const ent_beacon *place)
{
    return subject->place && ent_grid_group(&sync->grid, subject->place)->key ==
                                 ent_grid_key_at(&sync->grid, subject->space, place->x, place->z);
}

/* The usual change, which touches nothing that workers share: a short move within one square. */
ENT_INLINE bool publish_alone(ent_sync *sync, ent_worker *worker, const ent_entity *entity)
{
    uint32_t seat = sync->seats.items[entity->slot];
    ent_subject *subject = &sync->subjects[seat];
    ent_beacon *beacon = &sync->beacons.items[seat];
    const ent_shape *shape = subject->shape;
    if (!shape || entity->state == ENT_STATE_DESTROYED || entity->is_changed == ENT_CHANGED_SPACE)
        return false;
    if (shape->position) {
        ent_beacon now = position_of(shape, entity);
        float step = ent_step_length(now.x - beacon->x, now.z - beacon->z);
        if (!(step <= sync->jump_distance) || !subject->place)
            return false;
        subject->drift = (subject->drift + step) * (1 + FLT_EPSILON); /* rounded up */
        if (subject->drift > sync->slack) {
            if (!is_in_square(sync, subject, &now))
                return false;
            anchor(sync, subject, &now);
        }
        worker->largest_step = step > worker->largest_step ? step : worker->largest_step;
        beacon->x = now.x;
        beacon->z = now.z;
    }
    announce(sync, worker, seat, entity, false);
    return true;
}

/* Each of these is found through the one before, so they are loaded at staggered distances. */
ENT_INLINE void look_ahead(const ent_sync *sync, ent_entity *const *next)
{
    const uint32_t *seats = sync->seats.items;
    const ptrdiff_t stride = STRIDE;
    ent_entity_load(next[4 * stride]);
    ENT_PREFETCH_FAR(&seats[next[3 * stride]->slot]);
    uint32_t seat = seats[next[2 * stride]->slot];
    ENT_PREFETCH_FAR(&sync->subjects[seat]);
    ENT_PREFETCH_FAR(&sync->beacons.items[seat]);
    const ent_subject *subject = &sync->subjects[seats[next[stride]->slot]];
    if (subject->published)
        ENT_PREFETCH_FAR(subject->published);
    if (subject->drift > sync->slack - sync->largest_step && subject->place)
        ent_grid_load(&sync->grid, subject->place);
}

static void publish_share(void *context, uint32_t index)
{
    ent_sync *sync = context;
    ent_worker *worker = &sync->workers[index];
    size_t count;
    ent_entity *const *changes = ent_world_changes(sync->world, &count);
    size_t end = ent_share(sync, index + 1, count);
    for (size_t i = ent_share(sync, index, count); i < end; i++) {
        if (end - i > (size_t)4 * STRIDE)
            look_ahead(sync, changes + i);
        if (!publish_alone(sync, worker, changes[i]))
            worker->postponed.items[worker->postponed.count++] = (uint32_t)i;
    }
}

static void leave_grid(ent_sync *sync, ent_subject *subject)
{
    if (!subject->place)
        return;
    uint32_t moved = ent_grid_remove(&sync->grid, subject->place);
    if (moved)
        sync->subjects[moved].place = subject->place;
    subject->place = 0;
}

static bool relocate(ent_sync *sync, uint32_t seat, const ent_entity *entity)
{
    ent_subject *subject = &sync->subjects[seat];
    ent_beacon *beacon = &sync->beacons.items[seat];
    ent_beacon now = locate(subject->shape, entity);
    uint32_t space = ent_entity_slot(entity)->space;
    float step = ent_step_length(now.x - beacon->x, now.z - beacon->z);
    bool is_jump = !subject->place || space != subject->space || !(step <= sync->jump_distance);
    *beacon = now;
    subject->space = space;
    if (isnan(now.x) || !subject->shape->is_seen_by_others) {
        leave_grid(sync, subject);
        return true;
    }
    if (!is_in_square(sync, subject, &now)) {
        uint64_t key = ent_grid_key_at(&sync->grid, space, now.x, now.z);
        leave_grid(sync, subject);
        subject->place = ent_grid_add(&sync->grid, key, seat);
        if (!subject->place)
            return false;
    }
    anchor(sync, subject, &now);
    if (is_jump)
        sync->jump_tick = ent_grid_group(&sync->grid, subject->place)->jump_tick = sync->tick;
    else if (step > sync->largest_step)
        sync->largest_step = step;
    return true;
}

static const ent_shape *shape_of(ent_sync *sync, const ent_entity *entity)
{
    ent_shape **shape = &sync->shapes[entity->type->index];
    if (!*shape)
        *shape = ent_shape_create(&sync->heap, entity->type, ent_entity_plan(entity));
    return *shape;
}

static bool needs_seat(const ent_sync *sync, const ent_entity *entity)
{
    return !sync->seats.items[entity->slot] && entity->state != ENT_STATE_DESTROYED;
}

/* Whoever this leaves out, for want of memory, is seated in turn. */
static void seat_in_order(ent_sync *sync, ent_entity *const *changes)
{
    ent_worker *first = sync->workers;
    ent_keys *keys = &first->keys;
    keys->count = 0;
    for (const ent_worker *worker = first; worker < first + sync->worker_count; worker++) {
        for (uint32_t i = 0; i < worker->postponed.count; i++) {
            const ent_entity *entity = changes[worker->postponed.items[i]];
            const ent_shape *shape = needs_seat(sync, entity) ? shape_of(sync, entity) : NULL;
            if (!shape || !ENT_RESERVE_MORE(&first->heap, keys, 1))
                continue;
            ent_beacon at = locate(shape, entity);
            keys->items[keys->count++] =
                ent_grid_order(&sync->grid, ent_entity_slot(entity)->space, at.x / SEAT_COARSENESS,
                               at.z / SEAT_COARSENESS) |
                entity->slot;
        }
    }
    if (!ENT_RESERVE(&first->heap, &first->sorted, keys->count))
        return;
    ent_sort(keys->items, first->sorted.items, keys->count);
    for (uint32_t i = 0; i < keys->count; i++)
        ent_seat_take(sync, (uint32_t)keys->items[i]);
}

static bool publish_in_turn(ent_sync *sync, ent_worker *worker, const ent_entity *entity)
{
    uint32_t seat = needs_seat(sync, entity) ? ent_seat_take(sync, entity->slot)
                                             : sync->seats.items[entity->slot];
    ent_subject *subject = &sync->subjects[seat];
    if (entity->state == ENT_STATE_DESTROYED) {
        leave_grid(sync, subject);
        sync->beacons.items[seat].x = NAN;
        set_news(sync, worker, seat, seat ? ENT_NEWS_LOOK_CLOSER : 0);
        return true;
    }
    if (!(subject->shape = shape_of(sync, entity)))
        return false;
    bool has_jumped = subject->space != ent_entity_slot(entity)->space;
    bool is_placed = relocate(sync, seat, entity);
    announce(sync, worker, seat, entity, has_jumped);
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
            !ENT_RESERVE(&worker->heap, &worker->announced, share) ||
            !ENT_RESERVE(&worker->heap, &worker->marks, sync->world->slots.count))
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
    seat_in_order(sync, changes);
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
