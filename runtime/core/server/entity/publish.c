/* Moves changed entities in the grid, and has their deltas made. */
#include "publish.h"

#include "base/sort.h"

#include <float.h>
#include <math.h>

enum {
    BATCH_SIZE = 64,
    STRIDE = 12, /* changes, between two steps of loading ahead */
    /* Indexes are ordered this many times more coarsely than witnesses. Within a region they keep
     * the order of creation, which is often that of changes too. */
    INDEX_COARSENESS = 8,
    /* When more than this many entities are new, and they are a quarter of all, every view searches
     * the whole grid in place of a list of jumps. */
    MANY_NEWCOMERS = 1024
};

void ent_publisher_fini(ent_publisher *publisher)
{
    ENT_RELEASE(publisher->heap, &publisher->postponed);
    ENT_RELEASE(publisher->heap, &publisher->held_volatile);
    ENT_RELEASE(publisher->heap, &publisher->announced);
    ENT_RELEASE(publisher->heap, &publisher->newcomers);
    ENT_RELEASE(publisher->heap, &publisher->sorted);
}

void ent_publish_mark_held(const ent_sync_table *table, ent_publisher *publisher)
{
    for (uint32_t i = 0; i < publisher->held_volatile.count; i++) {
        ent_entity *entity = ent_slot_entity(table, publisher->held_volatile.items[i]);
        if (entity)
            ent_mark_entity(entity);
    }
    publisher->held_volatile.count = 0;
}

bool ent_publish_reserve(ent_publisher *publisher, size_t count)
{
    return ENT_RESERVE(publisher->heap, &publisher->postponed, count) &&
           ENT_RESERVE(publisher->heap, &publisher->held_volatile, count) &&
           ENT_RESERVE(publisher->heap, &publisher->announced, count);
}

ENT_INLINE void push(ent_u32_array *array, uint32_t item)
{
    ENT_ASSERT(array->count < array->capacity);
    array->items[array->count++] = item;
}

ENT_INLINE void set_hot_word(const ent_sync_table *table, ent_publisher *publisher, uint32_t index,
                             uint64_t word)
{
    table->hots.items[index].delta = word;
    push(&publisher->announced, index);
}

/* `is_abrupt` sends what is held back. `flags` are for its hot word. */
ENT_INLINE void announce(const ent_sync_table *table, ent_publisher *publisher, uint32_t index,
                         bool is_abrupt, uint64_t flags)
{
    ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    uint64_t changed[ENT_MAX_MASK_WORDS];
    if (!source->published)
        return;
    changed[0] = *ent_dirty_word(source->entity, 0);
    for (uint32_t word = 1; word < type->mask_words; word++)
        changed[word] = *ent_dirty_word(source->entity, word);
    for (uint32_t word = 0; ENT_UNLIKELY(type->last_call) && word < type->mask_words; word++) {
        if (changed[word] & type->predicted_bits[word])
            ent_mask_add(changed, type->last_call->field.bit);
    }
    ent_movement_note_writes(type, source, changed, (uint32_t)table->tick);
    for (uint32_t rest = table->lags; rest; rest &= rest - 1)
        table->moves[ent_lowest_bit(rest)].items[index] = 0;
    bool is_holding =
        type->holds_back &&
        ent_published_filter(type, source, changed, (ent_tick_stamp)table->tick, is_abrupt);
    if (is_holding)
        push(&publisher->held_volatile, source->entity->slot);
    uint64_t word =
        ent_delta_make(table, &publisher->deltas, &publisher->move_jobs, type, source, changed);
    if (ENT_UNLIKELY(!word) && type->has_field_rates && source->is_owned)
        word = ent_delta_empty();
    set_hot_word(table, publisher, index, word | flags);
}

ENT_INLINE ent_sync_hot position_of(const ent_sync_type *type, const ent_entity *entity)
{
    return (ent_sync_hot){*(const float *)ent_at(entity, type->x_at),
                          *(const float *)ent_at(entity, type->z_at), 0};
}

/* For a type that has one. */
static float height_of(const ent_sync_type *type, const ent_entity *entity)
{
    return ((const ent_vec3 *)ent_at(entity, type->x_at))->y;
}

static ent_sync_hot locate(const ent_sync_type *type, const ent_entity *entity)
{
    ent_viewpoint spot = ent_locate(type, entity);
    return (ent_sync_hot){spot.x, spot.z, 0};
}

/* No shorter than the way from where the table has it to `now`. */
ENT_INLINE float step_to(const ent_sync_table *table, const ent_sync_type *type, uint32_t index,
                         ent_sync_hot now)
{
    const ent_sync_hot *hot = &table->hots.items[index];
    float step = ent_step_length(now.x - hot->x, now.z - hot->z);
    if (ENT_UNLIKELY(type->has_height))
        step += ent_float_magnitude(height_of(type, table->entities[index].entity) -
                                    table->heights.items[index]);
    return step;
}

ENT_INLINE void move_to(const ent_sync_table *table, const ent_sync_type *type, uint32_t index,
                        ent_sync_hot now)
{
    table->hots.items[index].x = now.x;
    table->hots.items[index].z = now.z;
    if (ENT_UNLIKELY(type->has_height))
        table->heights.items[index] = height_of(type, table->entities[index].entity);
}

ENT_INLINE ent_grid *grid_of(const ent_sync_table *table, const ent_sync_entity *source)
{
    return ent_sync_type_of(table, source)->grid;
}

ENT_INLINE bool is_in_square(const ent_grid *grid, const ent_sync_entity *source,
                             const ent_sync_hot *place)
{
    return source->place && ent_grid_group(grid, source->place)->key ==
                                ent_grid_key_at(grid, source->space, place->x, place->z);
}

/* ---- A worker's share. It goes in batches, which are first sorted by the work that each entity
 * needs. So the branches in that work can be foreseen, and its memory is loaded in time. ---- */

/* The ends of three lists. */
typedef struct batch {
    uint32_t *headers, *listed; /* indexes, by whether a listed property has changed */
    uint32_t *drifted; /* positions in the changes, of those that the grid must be told of */
} batch;

ENT_INLINE bool has_listed_change(const ent_sync_type *type, const ent_sync_entity *source)
{
    const uint64_t *bits = type->listed_bits[source->is_owned];
    uint64_t any = *ent_dirty_word(source->entity, 0) & bits[0];
    for (uint32_t word = 1; word < type->mask_words; word++)
        any |= *ent_dirty_word(source->entity, word) & bits[word];
    return any != 0;
}

/* Adds the entity if `is_added`, without a branch. */
ENT_INLINE void add_to_batch(const ent_sync_table *table, batch *sorted, uint32_t index,
                             bool is_added)
{
    const ent_sync_entity *source = &table->entities[index];
    bool is_listed = has_listed_change(ent_sync_type_of(table, source), source);
    *sorted->headers = *sorted->listed = index;
    sorted->headers += is_added & !is_listed;
    sorted->listed += is_added & is_listed;
}

/* The usual move, which touches nothing that workers share: a short one. */
ENT_INLINE bool step_alone(const ent_sync_table *table, ent_publisher *publisher,
                           const ent_sync_type *type, uint32_t index, ent_sync_hot now)
{
    ent_sync_entity *source = &table->entities[index];
    float step = step_to(table, type, index, now);
    if (!(step <= table->jump_distance) || !source->place)
        return false;
    source->drift = (source->drift + step) * (1 + FLT_EPSILON); /* rounded up */
    publisher->largest_step = step > publisher->largest_step ? step : publisher->largest_step;
    move_to(table, type, index, now);
    return true;
}

/* False if it must be postponed. */
ENT_INLINE bool sort_change(const ent_sync_table *table, ent_publisher *publisher, batch *sorted,
                            const ent_entity *entity, uint32_t position)
{
    uint32_t index = table->indexes.items[entity->slot];
    ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    if (!type || entity->state == ENT_STATE_DESTROYED ||
        entity->is_changed & (ENT_CHANGED_SPACE | ENT_CHANGED_TELEPORT) ||
        ent_has_new_key(type, entity) || table->is_retrying)
        return false;
    if (type->has_position && !step_alone(table, publisher, type, index, position_of(type, entity)))
        return false;
    if (type->holds_back && source->published)
        ENT_PREFETCH(ent_at(source->published, type->held_at));
    if (type->timed_count && source->published)
        ent_prefetch(ent_movement_of(type, source),
                     sizeof(ent_movement) + 2 * sizeof(ent_field_ticks));
    bool has_drifted = source->drift > table->slack;
    add_to_batch(table, sorted, index, !has_drifted);
    *sorted->drifted = position;
    sorted->drifted += has_drifted;
    return true;
}

/* Each of these is found through the one before, so they are loaded at staggered distances. */
ENT_INLINE void look_ahead(const ent_sync_table *table, ent_entity *const *next)
{
    const uint32_t *indexes = table->indexes.items;
    const ptrdiff_t stride = STRIDE;
    ENT_PREFETCH(ent_dirty_word(next[2 * stride], 0));
    ENT_PREFETCH(&next[2 * stride]->state);
    ENT_PREFETCH(&indexes[next[stride]->slot]);
    const ent_entity *entity = next[0];
    const ent_sync_type *type = table->types[entity->type->index + 1];
    uint32_t index = indexes[entity->slot];
    ENT_PREFETCH(&table->entities[index]);
    ENT_PREFETCH(&table->hots.items[index]);
    if (type)
        ent_prefetch_header_values(type, entity);
}

static uint32_t index_of_change(const ent_sync_table *table, uint32_t position)
{
    return table->indexes.items[table->world->changed.items[position]->slot];
}

/* One that has left its square is postponed. */
ENT_INLINE void follow_drift(const ent_sync_table *table, ent_publisher *publisher, batch *sorted,
                             const uint32_t *positions)
{
    uint32_t count = (uint32_t)(sorted->drifted - positions);
    for (uint32_t i = 0; i < count; i++) {
        const ent_sync_entity *source = &table->entities[index_of_change(table, positions[i])];
        ent_grid_prefetch(grid_of(table, source), source->place);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = index_of_change(table, positions[i]);
        ent_sync_entity *source = &table->entities[index];
        const ent_sync_hot *hot = &table->hots.items[index];
        if (!is_in_square(grid_of(table, source), source, hot)) {
            push(&publisher->postponed, positions[i]);
            continue;
        }
        source->drift = 0;
        ent_grid_move(grid_of(table, source), source->place, hot->x, hot->z);
        add_to_batch(table, sorted, index, true);
    }
}

/* The changes that are still to be loaded for the next batch. */
typedef struct loader {
    ent_entity *const *next, *const *end;
} loader;

/* Meanwhile it loads for the next batch, and for those in this one that are `later`. */
ENT_INLINE void announce_each(const ent_sync_table *table, ent_publisher *publisher, loader *ahead,
                              const uint32_t *indexes, uint32_t count, const uint32_t *later,
                              uint32_t later_count)
{
    for (uint32_t i = 0; i < count || i < later_count; i++) {
        if (i < later_count) {
            const ent_sync_entity *source = &table->entities[later[i]];
            ent_prefetch_values(ent_sync_type_of(table, source), source, true);
        }
        if (i >= count)
            continue;
        if (ahead->next < ahead->end)
            look_ahead(table, ahead->next++);
        announce(table, publisher, indexes[i], false, 0);
    }
}

void ent_publish_share(ent_sync_table *table, ent_publisher *publisher, size_t first, size_t end)
{
    ent_entity *const *changes = table->world->changed.items;
    size_t load_end = end - first > (size_t)2 * STRIDE ? end - (size_t)2 * STRIDE : first;
    publisher->largest_step = 0;
    for (size_t i = first; i < end;) {
        uint32_t headers[BATCH_SIZE], listed[BATCH_SIZE], drifted[BATCH_SIZE];
        batch sorted = {headers, listed, drifted};
        for (size_t last = end - i > BATCH_SIZE ? i + BATCH_SIZE : end; i < last; i++) {
            if (!sort_change(table, publisher, &sorted, changes[i], (uint32_t)i))
                push(&publisher->postponed, (uint32_t)i);
        }
        follow_drift(table, publisher, &sorted, drifted);
        loader ahead = {changes + i,
                        changes + (i + BATCH_SIZE < load_end ? i + BATCH_SIZE : load_end)};
        uint32_t listed_count = (uint32_t)(sorted.listed - listed);
        announce_each(table, publisher, &ahead, headers, (uint32_t)(sorted.headers - headers),
                      listed, listed_count);
        announce_each(table, publisher, &ahead, listed, listed_count, NULL, 0);
        for (; ahead.next < ahead.end; ahead.next++)
            look_ahead(table, ahead.next);
    }
    ent_move_jobs_run(&publisher->move_jobs, table);
}

/* ---- On one thread ---- */

static bool needs_index(const ent_sync_table *table, const ent_entity *entity)
{
    return !table->indexes.items[entity->slot] && entity->state != ENT_STATE_DESTROYED;
}

/* Whoever this leaves out, for want of memory, gets an index in turn. */
void ent_publish_list_newcomers(ent_sync_table *table, ent_publisher *first,
                                const ent_publisher *publisher)
{
    ent_keys *keys = &first->newcomers;
    for (uint32_t i = 0; i < publisher->postponed.count; i++) {
        const ent_entity *entity = table->world->changed.items[publisher->postponed.items[i]];
        if (!needs_index(table, entity))
            continue;
        const ent_sync_type *type = ent_sync_table_type(table, entity);
        if (!type || !ENT_RESERVE_MORE(first->heap, keys, 1))
            continue;
        ent_sync_hot at = locate(type, entity);
        keys->items[keys->count++] =
            ent_grid_order(&table->grid, ent_entity_slot(entity)->space,
                           at.x / (float)INDEX_COARSENESS, at.z / (float)INDEX_COARSENESS) |
            entity->slot;
    }
}

void ent_publish_add_newcomers(ent_sync_table *table, ent_publisher *first)
{
    ent_keys *keys = &first->newcomers;
    if (ENT_RESERVE(first->heap, &first->sorted, keys->count))
        ent_sort(keys->items, first->sorted.items, keys->count);
    for (uint32_t i = 0; i < keys->count; i++)
        ent_sync_table_add(table, (uint32_t)keys->items[i]);
    ent_grid_clear(&table->jumps);
    ent_grid_clear(&table->ranged_jumps.grid);
    table->ranged_jumps.radius = 0;
    table->has_new_bars = false;
    table->has_unlisted_jumps =
        keys->count > MANY_NEWCOMERS && keys->count > table->slots.count / 4;
    table->largest_step = 0;
    keys->count = 0;
}

static void leave_grid(ent_sync_table *table, ent_sync_entity *source)
{
    if (!source->place)
        return;
    uint32_t moved = ent_grid_remove(grid_of(table, source), source->place);
    if (moved)
        table->entities[moved].place = source->place;
    source->place = 0;
}

static void list_jump(ent_sync_table *table, const ent_sync_type *type, uint32_t index)
{
    const ent_sync_hot *hot = &table->hots.items[index];
    ent_ranged_grid *ranged = &table->ranged_jumps;
    if (table->has_unlisted_jumps || type->grid == &table->unsearched)
        return;
    ranged->radius = type->view_radius > ranged->radius ? type->view_radius : ranged->radius;
    table->has_unlisted_jumps = !ent_grid_add(type->view_radius > 0 ? &ranged->grid : &table->jumps,
                                              table->entities[index].space, hot->x, hot->z, index);
}

/* One that `is_news` is found by the views around it, as if it had jumped there. */
static bool relocate(ent_sync_table *table, const ent_sync_type *type, uint32_t index, bool is_news)
{
    ent_sync_entity *source = &table->entities[index];
    ent_sync_hot now = locate(type, source->entity);
    float step = step_to(table, type, index, now);
    bool is_jump = is_news || !source->place || !(step <= table->jump_distance);
    move_to(table, type, index, now);
    source->space = ent_entity_slot(source->entity)->space;
    source->drift = 0;
    if (isnan(now.x)) {
        leave_grid(table, source);
        return true;
    }
    if (is_in_square(type->grid, source, &now)) {
        ent_grid_move(type->grid, source->place, now.x, now.z);
    } else {
        leave_grid(table, source);
        source->place = ent_grid_add(type->grid, source->space, now.x, now.z, index);
    }
    if (is_jump)
        list_jump(table, type, index);
    else if (step > table->largest_step)
        table->largest_step = step;
    return source->place != 0;
}

/* Puts it first in the lists that it belongs to, so that their views look at it again. */
static bool relist(ent_sync_table *table, uint32_t index)
{
    const ent_sync_entity *source = &table->entities[index];
    const ent_entity *entity = source->entity;
    const ent_visibility *rules = &entity->type->visibility;
    ent_always_seen_remove(&table->globals, index);
    ent_always_seen_remove(&table->shown, index);
    if (source->space == ENT_NO_SPACE)
        return true;
    if (rules->is_global &&
        !ent_always_seen_add(&table->globals, table->heap, index, source->space, table->tick))
        return false;
    uint64_t value = rules->shown_to ? ent_key_value(entity, rules->shown_to - 1u) : 0;
    if (!value)
        return true;
    uint64_t key = ent_group_key(entity->type->layout->keys[rules->shown_to - 1].kind, value);
    return ent_always_seen_add(&table->shown, table->heap, index, key, table->tick);
}

/* One that jumps in tick after tick is only fast. Nor has one moved that a cluster has taken out of
 * every space, or put back. */
static bool follow_jump(const ent_sync_table *table, const ent_sync_entity *source, float step)
{
    ent_slot_owner *slot = &table->owners.items[source->entity->slot];
    uint32_t space = ent_entity_slot(source->entity)->space;
    if (!source->place || space == ENT_NO_SPACE)
        return false;
    if (space != source->space || !(step > table->jump_distance))
        return space != source->space;
    bool was_jumping = (ent_tick_stamp)(table->tick - slot->jump_stamp) == 1;
    slot->jump_stamp = (ent_tick_stamp)table->tick;
    return !was_jumping;
}

static bool publish_in_turn(ent_sync_table *table, ent_publisher *publisher,
                            const ent_entity *entity, bool is_ending)
{
    uint32_t index = table->indexes.items[entity->slot];
    index = index ? index : ent_sync_table_add(table, entity->slot);
    ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_table_type(table, entity);
    if (!type)
        return false;
    const ent_visibility *rules = &entity->type->visibility;
    bool is_new = !source->type_number, has_new_key = ent_has_new_key(type, entity);
    bool has_new_bar = has_new_key && (rules->group || rules->hidden);
    bool has_changed_space = source->space != ent_entity_slot(entity)->space;
    source->type_number = (uint16_t)(entity->type->index + 1);
    table->has_new_bars |= has_new_bar;
    if (has_changed_space)
        table->owners.items[entity->slot].space_tick = (uint32_t)table->tick;
    float step = step_to(table, type, index, locate(type, entity));
    if (follow_jump(table, source, step) || entity->is_changed & ENT_CHANGED_TELEPORT)
        ent_movement_teleport(table, source);
    bool is_placed = relocate(table, type, index, has_changed_space || has_new_bar);
    if (type->may_be_unbounded &&
        (is_new || has_new_key || has_changed_space || table->is_retrying))
        is_placed &= relist(table, index);
    bool is_abrupt = has_changed_space || is_ending;
    announce(table, publisher, index, is_abrupt,
             is_abrupt || (has_new_key && type->has_rules) ? ENT_HOT_REVIEW : 0);
    if (is_ending) {
        /* In a cluster, one whose cell or ghost has ended is in no space, and has not jumped. */
        has_changed_space &= source->space != ENT_NO_SPACE;
        source->life = has_changed_space || step > table->jump_distance ? ENT_LIFE_ENDING_AFAR
                                                                        : ENT_LIFE_ENDING;
    }
    return is_placed;
}

/* Its last tick is published as any other, if some client may be told of it. */
static bool publish_destroyed(ent_sync_table *table, ent_publisher *publisher,
                              const ent_entity *entity, bool has_calls)
{
    uint32_t index = table->indexes.items[entity->slot];
    if (table->entities[index].life == ENT_LIFE_ENDED) /* the tick is being tried again */
        return true;
    if (has_calls || table->watchers.items[index])
        return publish_in_turn(table, publisher, entity, true);
    if (index)
        table->entities[index].life = ENT_LIFE_ENDED;
    return true;
}

void ent_publish_withdraw(ent_sync_table *table, uint32_t slot)
{
    uint32_t index = table->indexes.items[slot];
    leave_grid(table, &table->entities[index]);
    ent_always_seen_remove(&table->globals, index);
    ent_always_seen_remove(&table->shown, index);
}

bool ent_publish_postponed(ent_sync_table *table, ent_publisher *publisher,
                           const ent_u32_array *called)
{
    bool has_room = true;
    for (uint32_t i = 0; i < publisher->postponed.count; i++) {
        const ent_entity *entity = table->world->changed.items[publisher->postponed.items[i]];
        if (entity->state == ENT_STATE_DESTROYED)
            has_room &=
                publish_destroyed(table, publisher, entity,
                                  entity->slot < called->count && called->items[entity->slot]);
        else
            has_room &= publish_in_turn(table, publisher, entity, false);
    }
    ent_move_jobs_run(&publisher->move_jobs, table);
    if (publisher->largest_step > table->largest_step)
        table->largest_step = publisher->largest_step;
    return has_room;
}

void ent_publish_forget(const ent_sync_table *table, ent_publisher *publisher)
{
    for (uint32_t i = 0; i < publisher->announced.count; i++)
        table->hots.items[publisher->announced.items[i]].delta = 0;
    publisher->announced.count = 0;
    ent_arena_clear(&publisher->deltas);
}
