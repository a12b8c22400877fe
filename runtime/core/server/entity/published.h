/* What an entity keeps while some view holds it, in one block:
 *
 *     a stamp for each aliasID, and for each rate | last patches |
 *     the bits of values held back | their copies | its movement
 *
 * The stamps say what a client is owed, given only the tick up to which it has been sent
 * everything. Most clients that are owed a container lack just its last change, and the patch for
 * that is kept. The rest is there if the type has a @volatile threshold or a @rate. With a
 * threshold, clients get the copy, which follows the value once that has moved far enough or has
 * come to rest. With a rate, the owner goes by the first stamp, which is of the last write, and
 * others by the second, which is of the last release. */
#ifndef ENT_PUBLISHED_H
#define ENT_PUBLISHED_H

#include "sync_table.h"

typedef struct ent_last_patch {
    ent_tick_stamp previous; /* of the change before */
    uint8_t size;            /* zero if it did not fit */
    uint8_t bytes[ENT_LAST_PATCH_ROOM - 3];
} ent_last_patch;

static inline ent_last_patch *ent_last_patch_of(const ent_sync_entity *source,
                                                const ent_sync_field *field)
{
    return ent_at(source->published, field->last_patch_at);
}

/* These count the views that hold an entity. False when out of memory; it is counted even so. */
bool ent_published_watch(ent_sync_table *table, uint32_t index);
void ent_published_unwatch(ent_sync_table *table, uint32_t index);

/* Takes out of `changed`, a dirty mask, the values that are held back, and adds those that no
 * longer are. Returns whether any is. */
bool ent_published_filter(const ent_sync_type *type, const ent_sync_entity *source,
                          uint64_t *changed, ent_tick_stamp now, bool releases_all);

/* A client that `ignores_rates` is the owner. */
ENT_INLINE bool ent_is_sent_as_copy(const ent_sync_field *field, bool ignores_rates)
{
    return field->published_at && !(ignores_rates && field->rate);
}

/* The value that clients get. */
ENT_INLINE const void *ent_published_value(const ent_sync_entity *source,
                                           const ent_sync_field *field, bool ignores_rates)
{
    if (ENT_UNLIKELY(ent_is_sent_as_copy(field, ignores_rates)) && source->published)
        return ent_at(source->published, field->published_at);
    return ent_at(source->entity, field->field.at);
}

enum {
    ENT_PREFETCHED_SPAN_BYTES = 6 * ENT_LINE_BYTES /* of a longer span, only the start is loaded */
};

ENT_INLINE void ent_prefetch_span(const void *memory, ent_span span)
{
    const uint32_t most = ENT_PREFETCHED_SPAN_BYTES;
    const char *first = ent_at(memory, span.at),
               *last = first + (span.size < most ? span.size : most);
    for (; first < last; first += ENT_LINE_BYTES)
        ENT_PREFETCH(first);
    ENT_PREFETCH(last - 1);
}

ENT_INLINE void ent_prefetch_header_values(const ent_sync_type *type, const ent_entity *entity)
{
    ENT_PREFETCH(ent_at(entity, type->header_span.at));
    ENT_PREFETCH(ent_at(entity, type->header_span.at + (int64_t)type->header_span.size - 1));
}

/* Starts loading what an update for other clients reads. */
ENT_INLINE void ent_prefetch_values(const ent_sync_type *type, const ent_sync_entity *source,
                                    bool has_listed)
{
    ent_prefetch_header_values(type, source->entity);
    if (type->holds_back && source->published)
        ENT_PREFETCH(ent_at(source->published, type->held_at));
    if (type->timed_count && source->published) {
        ENT_PREFETCH(ent_at(source->published, type->rotations_at));
        ENT_PREFETCH(ent_at(source->published, type->track_at - 1));
    }
    if (!has_listed)
        return;
    ENT_PREFETCH(source->entity);
    ent_prefetch_span(source->entity, type->listed_span);
    if (source->published)
        ent_prefetch_span(source->published, type->stamp_span);
}

/* Once those have come: starts loading the text and the containers that an enter reads. */
ENT_INLINE void ent_prefetch_storage(const ent_sync_table *table, uint32_t index,
                                     uint32_t class_number)
{
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    const ent_visibility_class *visible = &type->classes[class_number];
    for (uint32_t i = 0; i < visible->storage_count; i++)
        ENT_PREFETCH(((const ent_slot *)ent_at(source->entity, visible->storage_at[i]))->items);
    if (type->has_patches)
        ENT_PREFETCH(table->world->histories.slots.items[table->slots.items[index]].table);
}

/* Whether the stamp is of one of the `ticks` ticks that end with `now`. */
ENT_INLINE bool ent_changed_within(ent_tick_stamp stamp, uint64_t now, uint32_t ticks)
{
    return (ent_tick_stamp)(now - stamp) < ticks;
}

#endif
