/* Stamps an entity's changes, and encodes them once for each class of client. */
#include "delta.h"

enum {
    /* Room for an entity's spans. An update that does not fit is too large for most packets. */
    DELTA_BYTES = 8192,
    DELTA_ALIGNMENT = ENT_HOT_FLAGS + 1,
    PREFETCH_BYTES = 512 /* ahead, in the arena */
};

ENT_STATIC_ASSERT(ENT_TIMING_REACH == 2 * (ENT_MOVE_AGE_BITS >> ENT_MOVE_AGE_SHIFT) + 1);

#define FOUR_TIMES(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__

/* With no memory for a delta, this one has each client encode for itself. */
static _Alignas(DELTA_ALIGNMENT) const ent_delta unshared = {
    UINT32_MAX, 0, {FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES({0, ENT_NO_SPAN}))))}};

uint64_t ent_delta_empty(void)
{
    static _Alignas(DELTA_ALIGNMENT) const ent_delta empty = {.near_age = UINT32_MAX};
    return (uintptr_t)&empty | ENT_HOT_SHARED;
}

/* Returns how many aliasIDs it has put in `listed`. */
ENT_INLINE uint32_t list_changes(const ent_sync_type *type, const ent_sync_entity *source,
                                 const uint64_t *changed, uint16_t *listed)
{
    const uint64_t *bits = type->listed_bits[source->is_owned];
    uint32_t count = 0;
    for (uint32_t word = 0; word < type->mask_words; word++) {
        for (uint64_t rest = changed[word] & bits[word]; rest; rest &= rest - 1)
            listed[count++] = type->alias_of_bit[word * 64 + ent_lowest_bit(rest)];
    }
    return count;
}

/* Returns the classes that see other listed properties of the update than the class before. */
ENT_INLINE uint32_t stamp_listed(ent_sync_entity *source, const ent_update *all)
{
    ent_tick_stamp now = (ent_tick_stamp)all->tick, *stamps = source->published;
    uint32_t gap = (ent_tick_stamp)(now - source->listed_stamp);
    uint32_t differs = 0;
    uint32_t earlier = gap < ENT_LISTED_TICKS ? (uint32_t)source->listed_ticks << gap : 0;
    source->listed_ticks = (earlier | 1) & ((1u << ENT_LISTED_TICKS) - 1);
    source->listed_stamp = now;
    for (uint32_t i = 0; i < all->listed_count; i++) {
        uint32_t alias = all->listed[i];
        const ent_sync_field *field = &all->type->fields[alias];
        if (ENT_UNLIKELY(field->last_patch_at))
            ent_update_keep_patch(source, field, stamps[alias], all->tick);
        stamps[field->stamp] = now;
        differs |= field->classes ^ field->classes << 1;
    }
    return differs;
}

ENT_INLINE uint32_t stamp_header_field(const ent_sync_type *type, ent_sync_entity *source,
                                       const uint64_t *changed, ent_tick_stamp now, uint32_t which)
{
    const ent_dirty_place *place = &type->header_places[which];
    if (!(changed[place->word] & place->bit))
        return 0;
    source->header_stamps[which] = now;
    return 1u << which;
}

static uint32_t near_age_of(const ent_update *all)
{
    uint32_t age =
        all->is_near ? ent_positions_age(&all->source->positions, all->tick) : UINT32_MAX;
    bool is_timed = all->header_fields || all->type->has_listed_timed;
    return is_timed && age > ENT_TIMING_REACH ? ENT_TIMING_REACH : age;
}

/* Keeps in `room` those of `all` that the class may see. */
ENT_INLINE uint32_t keep_visible(const ent_update *all, uint32_t class_number, uint16_t *room)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < all->listed_count; i++) {
        room[count] = all->listed[i];
        count += all->type->fields[all->listed[i]].classes >> class_number & 1;
    }
    return count;
}

ENT_INLINE ent_delta_span write_span(ent_writer *out, const ent_update *update,
                                     const ent_update *all, const ent_header_values *all_values)
{
    uint8_t *start = out->at;
    if (ent_update_is_empty(update))
        return (ent_delta_span){0, 0};
    if (update->header_fields == all->header_fields && !all->type->has_listed_timed) {
        ent_write_update_with(out, update, all_values);
    } else {
        ent_update copy = *update; /* lets the original stay in registers */
        ent_write_update(out, &copy);
    }
    if (!out->status)
        return (ent_delta_span){(uint16_t)(start - out->start), (uint16_t)(out->at - start)};
    out->status = ENT_OK;
    out->at = start;
    return (ent_delta_span){0, ENT_NO_SPAN};
}

/* For the classes in no group. One that sees the same as the one before it has the same span. */
ENT_INLINE void write_spans(ent_writer *out, ent_delta *delta, const ent_update *all,
                            uint32_t differs, const ent_header_values *values)
{
    uint16_t room[ENT_MAX_PROPERTIES];
    const ent_sync_type *type = all->type;
    const uint32_t first = !all->source->is_owned, count = ENT_NEAREST_CLASS + type->level_count;
    ent_update update = {type,
                         all->source,
                         room,
                         .tick = all->tick,
                         .wait = 1,
                         .level = ENT_SAME_LEVEL,
                         .is_near = all->is_near};
    uint32_t rest = differs | 1u << first | 1u << count;
    if (all->header_fields & ~type->common_header_fields[!first])
        rest = UINT32_MAX;
    rest &= UINT32_MAX << first;
    for (uint32_t number = first; number < count;) {
        update.listed_count = keep_visible(all, number, room);
        update.header_fields = all->header_fields & type->classes[number].header_fields;
        ent_delta_span span = write_span(out, &update, all, values);
        rest &= rest - 1;
        for (uint32_t next = ent_lowest_bit(rest); number < next; number++)
            delta->spans[number] = span;
    }
}

static uint32_t groups_of(const ent_update *all)
{
    uint32_t groups = 0;
    for (uint32_t i = 0; i < all->listed_count; i++)
        groups |= all->type->fields[all->listed[i]].groups;
    for (uint32_t rest = all->header_fields; rest; rest &= rest - 1)
        groups |= all->type->header_fields[ent_lowest_bit(rest)]->groups;
    return groups;
}

/* Levels nest, so one that sees as many changes as the one before sees the same. */
static void write_group_spans(ent_writer *out, ent_delta *delta, const ent_update *all,
                              uint32_t groups, const ent_header_values *values)
{
    uint16_t room[ENT_MAX_PROPERTIES];
    ent_update update = *all;
    ent_delta_span span = {0};
    update.listed = room;
    for (uint32_t level = 0; level < all->type->level_count; level++) {
        uint32_t number = ent_class_of(all->type, level, groups), count = 0;
        const ent_visibility_class *visible = &all->type->classes[number];
        uint32_t header_fields = all->header_fields & visible->header_fields;
        for (uint32_t i = 0; i < all->listed_count; i++) {
            room[count] = all->listed[i];
            count += ent_mask_has(visible->mask, all->listed[i]);
        }
        if (!level || count != update.listed_count || header_fields != update.header_fields) {
            update.listed_count = count;
            update.header_fields = header_fields;
            span = write_span(out, &update, all, values);
        }
        delta->spans[number] = span;
    }
}

/* A group in which nothing has changed makes no difference. */
ENT_NOINLINE static void write_all_group_spans(ent_writer *out, ent_delta *delta, ent_update all,
                                               const ent_header_values *values)
{
    uint32_t changed = groups_of(&all);
    for (uint32_t groups = 1; groups < 1u << all.type->group_count; groups++) {
        if (!(groups & ~changed)) {
            write_group_spans(out, delta, &all, groups, values);
            continue;
        }
        for (uint32_t level = 0; level < all.type->level_count; level++)
            delta->spans[ent_class_of(all.type, level, groups)] =
                delta->spans[ent_class_of(all.type, level, groups & changed)];
    }
}

ENT_INLINE uint64_t share(ent_arena *arena, ent_sync_entity *source, const ent_update *all,
                          const ent_header_values *values)
{
    uint32_t differs = all->listed_count ? stamp_listed(source, all) : 0;
    if (!ent_arena_reserve(arena, DELTA_ALIGNMENT + DELTA_BYTES + ENT_COPY_BYTES))
        return (uintptr_t)&unshared | ENT_HOT_SHARED;
    arena->at += (0 - (uintptr_t)arena->at) % DELTA_ALIGNMENT;
    ent_delta *delta = (void *)arena->at;
    ent_writer out = ent_writer_of(delta, DELTA_BYTES);
    ENT_PREFETCH(arena->at + PREFETCH_BYTES);
    out.at = (uint8_t *)&delta->spans[all->type->class_count];
    delta->near_age = near_age_of(all);
    delta->motion_size = values->size;
    write_spans(&out, delta, all, differs, values);
    if (all->type->group_count)
        write_all_group_spans(&out, delta, *all, values);
    arena->at += ent_round8(ent_writer_size(&out));
    return (uintptr_t)delta | ENT_HOT_SHARED;
}

ENT_INLINE uint64_t move_word(const ent_update *all, const ent_header_values *values)
{
    uint32_t age_bits = (near_age_of(all) - 1) / 2 << ENT_MOVE_AGE_SHIFT;
    return values->word << 16 | age_bits | values->first_byte << 8 |
           (2 + values->size) << ENT_MOVE_SIZE_SHIFT | ENT_HOT_MOVE;
}

/* Whether a move can say all that the end of the update does. */
ENT_INLINE bool may_be_move(const ent_update *all, const ent_timing *timing)
{
    const ent_sync_type *type = all->type;
    if (all->header_fields & ~type->motion.header_fields || (timing->age && type->has_field_rates))
        return false;
    if (!type->has_listed_timed)
        return true;
    ent_update copy = *all;
    return !ent_update_lists_timed(&copy);
}

uint64_t ent_delta_make(const ent_sync_table *table, ent_arena *arena, ent_move_jobs *jobs,
                        const ent_sync_type *type, ent_sync_entity *source, const uint64_t *changed)
{
    uint16_t listed[ENT_MAX_PROPERTIES];
    ent_tick_stamp now = (ent_tick_stamp)table->tick;
    ent_update all = {
        type, source, listed, .tick = table->tick, .wait = 1, .level = ENT_SAME_LEVEL};
    all.listed_count = list_changes(type, source, changed, listed);
    all.header_fields = stamp_header_field(type, source, changed, now, 0) |
                        stamp_header_field(type, source, changed, now, 1) |
                        stamp_header_field(type, source, changed, now, 2);
    if (ent_update_is_empty(&all))
        return 0;
    ent_move_job *job = &jobs->items[jobs->count];
    bool has_move = all.header_fields & type->motion.header_fields;
    bool has_near = type->has_near_form && all.header_fields & ENT_HEADER_POSITION;
    if (has_move || has_near)
        job->is_counted = ent_movement_count(
            type, source, has_move ? type->motion.header_fields : ENT_HEADER_POSITION, job->steps);
    if (has_near) {
        ent_positions_follow(&source->positions, type->header_fields[0]->field.type,
                             job->is_counted ? job->steps : NULL, (uint32_t)table->tick,
                             table->lagging_count > 0);
        all.is_near = ent_may_send_near(type, source, table->tick, 1);
    }
    ent_movement_pack_rotations(type, source, all.header_fields);
    ent_header_values values;
    ent_encode_header_values(&values, &all);
    if (has_move) {
        job->source = source;
        job->rest = values.timing.rest;
        job->may_be_coded = may_be_move(&all, &values.timing);
        ent_track_prefetch(table, type, source);
        if (++jobs->count == ENT_MOVE_JOBS)
            ent_move_jobs_run(jobs, table);
    }
    if (all.listed_count || values.size > ENT_MOVE_VALUE_BYTES ||
        all.header_fields & ~type->common_header_fields[source->is_owned])
        return share(arena, source, &all, &values);
    return move_word(&all, &values);
}
