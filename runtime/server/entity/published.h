/* What an entity keeps while some view holds it, in one block:
 *
 *     a stamp for each aliasID | the bits of the values held back | the copies of those values
 *
 * The stamps say what a client is owed, given only the tick up to which it has been sent
 * everything. The rest is there if the type has a @volatile threshold: clients get the copy, which
 * follows the value once that has moved far enough or has come to rest. */
#ifndef ENT_PUBLISHED_H
#define ENT_PUBLISHED_H

#include "sync_table.h"

/* These count the views that hold an entity. False when out of memory; it is counted even so. */
bool ent_published_watch(ent_sync_table *table, uint32_t index);
void ent_published_unwatch(ent_sync_table *table, uint32_t index);

/* Takes out of `changed`, a dirty mask, the volatile values that are held back, and adds those that
 * no longer are. Returns whether any is. */
bool ent_published_filter(const ent_sync_type *type, const ent_sync_entity *source,
                          uint64_t *changed, bool has_changed_space);

/* The value that clients get. */
ENT_INLINE const void *ent_published_value(const ent_sync_entity *source,
                                           const ent_sync_field *field)
{
    if (ENT_UNLIKELY(field->published_at) && source->published)
        return ent_at(source->published, field->published_at);
    return ent_at(source->entity, field->field.at);
}

/* Whether the stamp is of one of the `ticks` ticks that end with `now`. */
ENT_INLINE bool ent_changed_within(ent_tick_stamp stamp, uint64_t now, uint32_t ticks)
{
    return (ent_tick_stamp)(now - stamp) < ticks;
}

#endif
