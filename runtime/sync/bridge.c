/* Matches two schemas by name, and carries each bundle's changes from one to the other. */
#include "bridge.h"

#include "core/convert.h"
#include "core/convert_patch.h"
#include "core/description.h"

#include <stdio.h>

static ent_status match_properties(ent_bridge *bridge, const ent_layout *remote,
                                   ent_crossing *crossing, char *error, size_t error_size)
{
    const ent_layout *local = crossing->type->layout;
    uint64_t taken[ENT_MAX_MASK_WORDS] = {0};
    crossing->properties = ent_arena_alloc(&bridge->arena, remote->property_count * sizeof(void *));
    if (!crossing->properties)
        return ENT_ERR_MEMORY;
    for (uint32_t i = 0; i < remote->property_count; i++) {
        const ent_property *match =
            ent_match_property(&bridge->names, remote, &remote->properties[i], local);
        if (!match || ent_mask_has(taken, match->alias))
            continue;
        ent_mismatch mismatch =
            ent_type_mismatch(&bridge->names, remote->properties[i].type, match->type);
        if (mismatch.losses & ENT_LOSS_REFUSED) {
            snprintf(error, error_size, "%s.%s%s: the server's type has changed: %s",
                     crossing->type->name, match->name, mismatch.path, mismatch.reason);
            return ENT_ERR_INCOMPATIBLE;
        }
        ent_mask_add(taken, match->alias);
        crossing->properties[i] = match;
    }
    return ENT_OK;
}

/* An entity is shown as the match of its type, or else as its parent is, which has come before. */
static ent_status match_type(ent_bridge *bridge, const ent_entity_type *remote, char *error,
                             size_t error_size)
{
    ent_crossing *crossing = &bridge->crossings[remote->index];
    const ent_entity_type *match =
        ent_match_entity_type(&bridge->names, bridge->remote, remote, bridge->local->def.schema);
    if (remote->parent)
        *crossing = bridge->crossings[remote->parent->index];
    bool is_as_parent = remote->parent && crossing->type &&
                        remote->layout == remote->parent->layout &&
                        (!match || match->layout == crossing->type->layout);
    crossing->type = match ? match : crossing->type;
    if (!crossing->type || is_as_parent)
        return ENT_OK;
    ent_status status = match_properties(bridge, remote->layout, crossing, error, error_size);
    return status ? status
                  : ent_bridge_check_methods(&bridge->names, remote->layout, crossing->type, error,
                                             error_size);
}

ent_status ent_bridge_init(ent_bridge *bridge, ent_world *local, ent_reader *description,
                           char *error, size_t error_size)
{
    *bridge = (ent_bridge){
        .arena = {.heap = &local->entities}, .names = {.heap = &local->entities}, .local = local};
    const ent_schema *remote = bridge->remote = ent_read_description(description, &bridge->arena);
    if (!remote)
        return description->status;
    bridge->crossings = ent_arena_alloc(&bridge->arena, remote->type_count * sizeof(ent_crossing));
    ent_status status = bridge->crossings ? ENT_OK : ENT_ERR_MEMORY;
    for (uint32_t i = 0; i < remote->type_count && !status; i++)
        status = match_type(bridge, remote->types[i], error, error_size);
    return status;
}

void ent_bridge_fini(ent_bridge *bridge)
{
    ent_names_clear(&bridge->names);
    ent_arena_clear(&bridge->arena);
}

/* A mirrored entity's user pointer is its local twin, or NULL. */
static ent_status stage_event(ent_bridge *bridge, const ent_event *event)
{
    ent_entity *remote = event->entity;
    const ent_crossing *crossing = &bridge->crossings[remote->type->index];
    const ent_layout *layout = remote->type->layout;
    ent_stage *stage = &bridge->local->stage;
    if (!crossing->type)
        return ENT_OK;
    if (event->kinds & ENT_EVENT_ENTER)
        ent_entity_set_user(remote, ent_entity_draft(bridge->local, crossing->type, remote->id));
    ent_entity *local = ent_entity_user(remote);
    if (!local)
        return ENT_ERR_MEMORY;

    ent_reader outcome = {0};
    for (uint32_t i = 0; i < layout->property_count && !outcome.status; i++) {
        const ent_property *from = &layout->properties[i], *to = crossing->properties[i];
        if (!to || !ent_is_dirty(remote, i))
            continue;
        void *value = ent_stage_value(stage, &outcome, to->type, ent_at(local, to->at));
        if (value)
            outcome.status = ent_value_convert(&bridge->names, stage->heap, to->type, value,
                                               from->type, ent_get(remote, from));
        ent_mark_dirty(local, to->alias);
    }
    return outcome.status;
}

static ent_entity *twin_of(const ent_entity *remote)
{
    return remote ? ent_entity_user(remote) : NULL;
}

/* Takes the property out of the remote entity's marks, so that it is not also converted whole. An
 * entity that has just entered has no twin yet. */
static ent_status stage_patch(ent_bridge *bridge, ent_patches *to, const ent_patches *from,
                              const ent_patch *patch)
{
    ent_entity *remote = patch->entity, *local = twin_of(remote);
    if (!local || patch->bit == ENT_EVERY_BIT || !ent_is_dirty(remote, patch->bit))
        return ENT_OK;
    const ent_property *property = bridge->crossings[remote->type->index].properties[patch->bit];
    if (!property)
        return ENT_OK;
    ent_mask_remove(ent_dirty_word(remote, patch->bit / 64), patch->bit % 64);
    ent_mark_dirty(local, property->alias);
    return ent_patch_convert(&bridge->names, to, local, property->alias, from, patch);
}

static void commit(ent_event *event)
{
    event->entity = twin_of(event->entity);
    event->displaced = twin_of(event->displaced);
    if (event->displaced)
        ent_entity_retire(event->displaced);
    if (!event->entity)
        event->kinds = 0;
    else if (event->kinds & ENT_EVENT_LEAVE)
        ent_entity_retire(event->entity);
    else if (event->kinds & ENT_EVENT_ENTER)
        ent_entity_admit(event->entity);
    else if (!event->entity->is_changed)
        event->kinds &= (uint8_t)~ENT_EVENT_CHANGE;
}

ent_status ent_bridge_cross(ent_bridge *bridge, ent_mirror *mirror, ent_patches *patches)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < mirror->patches.list.count && !status; i++)
        status = stage_patch(bridge, patches, &mirror->patches, &mirror->patches.list.items[i]);
    for (uint32_t i = 0; i < mirror->events.count && !status; i++) {
        if (mirror->events.items[i].kinds & (ENT_EVENT_ENTER | ENT_EVENT_CHANGE))
            status = stage_event(bridge, &mirror->events.items[i]);
    }
    if (status) {
        ent_stage_discard(&bridge->local->stage);
        return status;
    }
    ent_stage_commit(&bridge->local->stage);
    ent_patches_commit(patches);
    for (uint32_t i = 0; i < mirror->events.count; i++)
        commit(&mirror->events.items[i]);
    return ENT_OK;
}

int ent_bridge_level(const ent_entity_type *remote, uint32_t level, const ent_entity_type *local)
{
    for (; level + 1 < remote->level_count; level++) {
        for (int i = 0; i < local->level_count; i++) {
            if (strcmp(local->levels[i].name, remote->levels[level].name) == 0)
                return i;
        }
    }
    return local->level_count - 1;
}
