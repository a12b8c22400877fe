/* Reads keys from the entities themselves, so what a client may see is exact at every tick. */
#include "owned.h"

static bool is_before(ent_membership a, ent_membership b)
{
    return a.value != b.value ? a.value < b.value : a.kind < b.kind;
}

static uint32_t place_of(const ent_memberships *set, ent_membership group)
{
    uint32_t low = 0, high = set->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (is_before(set->items[middle], group))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_at(const ent_memberships *set, uint32_t place, ent_membership group)
{
    return place < set->count && set->items[place].value == group.value &&
           set->items[place].kind == group.kind;
}

bool ent_memberships_add(ent_memberships *set, ent_heap *heap, ent_membership group)
{
    uint32_t place = place_of(set, group);
    if (!group.value || is_at(set, place, group))
        return true;
    if (!ENT_RESERVE_MORE(heap, set, 1))
        return false;
    memmove(set->items + place + 1, set->items + place, (set->count++ - place) * sizeof group);
    set->items[place] = group;
    return true;
}

void ent_memberships_remove(ent_memberships *set, ent_membership group)
{
    uint32_t place = place_of(set, group);
    if (is_at(set, place, group))
        memmove(set->items + place, set->items + place + 1, (--set->count - place) * sizeof group);
}

/* An entity's own refs name other clients. It is its id that names its owner. */
static bool add_groups_of(ent_memberships *set, ent_heap *heap, const ent_entity *owned)
{
    const ent_schema *schema = owned->world->def.schema;
    const ent_layout *layout = owned->type->layout;
    bool has_room = true;
    for (uint32_t nth = 0; nth < layout->key_count; nth++) {
        uint32_t kind = layout->keys[nth].kind;
        if (!schema->key_kinds[kind].is_ref)
            has_room &=
                ent_memberships_add(set, heap, (ent_membership){ent_key_value(owned, nth), kind});
    }
    for (uint32_t kind = 0; kind < schema->key_kind_count; kind++) {
        if (schema->key_kinds[kind].is_ref)
            has_room &= ent_memberships_add(set, heap, (ent_membership){owned->id, kind});
    }
    return has_room;
}

static bool are_same(const ent_memberships *a, const ent_memberships *b)
{
    for (uint32_t i = 0; i < a->count; i++) {
        if (!is_at(b, i, a->items[i]))
            return false;
    }
    return a->count == b->count;
}

static bool copy(ent_memberships *to, ent_heap *heap, const ent_memberships *from)
{
    if (!ENT_RESERVE(heap, to, from->count))
        return false;
    for (to->count = 0; to->count < from->count; to->count++)
        to->items[to->count] = from->items[to->count];
    return true;
}

bool ent_view_follow_groups(ent_view *view, ent_viewer *viewer)
{
    ent_view_groups *groups = &view->groups;
    ent_memberships *now = &viewer->memberships;
    groups->is_stale = false;
    if (!copy(now, viewer->heap, &groups->joined))
        return false;
    const ent_entity *owned;
    for (uint32_t cursor = 0; (owned = ent_owned_next(view, viewer->table, &cursor));) {
        if (!viewer->table->owners.items[owned->slot].is_awaited &&
            !add_groups_of(now, viewer->heap, owned))
            return false;
    }
    if (are_same(now, &groups->all))
        return true;
    view->needs_refresh = groups->have_changed = true;
    return copy(&groups->all, view->heap, now);
}

void ent_prefetch_keys(const ent_sync_table *table, uint32_t index)
{
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    if (!type || !type->has_rules || source->life == ENT_LIFE_ENDED)
        return;
    const ent_layout *layout = type->type->layout;
    ENT_PREFETCH(source->entity);
    for (uint32_t nth = 0; nth < layout->key_count; nth++)
        ENT_PREFETCH(ent_get(source->entity, &layout->properties[layout->keys[nth].bit]));
}

/* `key` counts the entity's keys from one. */
static bool is_member(const ent_view_groups *groups, const ent_entity *entity, uint32_t key)
{
    ent_membership group = {ent_key_value(entity, key - 1),
                            entity->type->layout->keys[key - 1].kind};
    return is_at(&groups->all, place_of(&groups->all, group), group);
}

bool ent_groups_are_shown(const ent_view_groups *groups, const ent_entity *entity)
{
    uint32_t key = entity->type->visibility.shown_to;
    return key && is_member(groups, entity, key);
}

bool ent_groups_bar(const ent_view_groups *groups, const ent_entity *entity)
{
    const ent_visibility *rules = &entity->type->visibility;
    if (rules->group && !is_member(groups, entity, rules->group))
        return true;
    if (!rules->hidden)
        return false;
    const bool *is_hidden = ent_get(entity, &entity->type->layout->properties[rules->hidden - 1]);
    return *is_hidden && !ent_groups_are_shown(groups, entity);
}

uint32_t ent_groups_of_fields(const ent_view_groups *groups, const ent_sync_type *type,
                              const ent_entity *entity)
{
    uint32_t bits = 0;
    for (uint32_t nth = 0; nth < type->group_count; nth++)
        bits |= (uint32_t)is_member(groups, entity, nth + 1) << nth;
    return bits;
}
