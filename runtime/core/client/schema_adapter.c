/* Matches two schemas by name, and carries each bundle's changes from one to the other. */
#include "schema_adapter.h"

#include "evolve/convert.h"
#include "evolve/convert_patch.h"
#include "evolve/description.h"

#include <stdio.h>

static ent_status match_properties(ent_schema_adapter *adapter, const ent_layout *remote,
                                   ent_type_mapping *mapping, char *error, size_t error_size)
{
    const ent_layout *local = mapping->type->layout;
    uint64_t taken[ENT_MAX_MASK_WORDS] = {0};
    mapping->layout = ent_arena_alloc(&adapter->arena, sizeof *mapping->layout +
                                                           remote->property_count * sizeof(void *));
    if (!mapping->layout)
        return ENT_ERR_MEMORY;
    for (uint32_t i = 0; i < remote->property_count; i++) {
        const ent_property *match =
            ent_match_property(&adapter->names, remote, &remote->properties[i], local);
        if (!match || ent_mask_has(taken, match->alias))
            continue;
        ent_mismatch mismatch =
            ent_sent_mismatch(&adapter->names, remote->properties[i].type, match->type);
        if (mismatch.losses & ENT_LOSS_REFUSED) {
            snprintf(error, error_size, "%s.%s%s: the server's type has changed: %s",
                     mapping->type->name, match->name, mismatch.path, mismatch.reason);
            return ENT_ERR_INCOMPATIBLE;
        }
        ent_mask_add(taken, match->alias);
        mapping->layout->properties[i] = match;
    }
    return ENT_OK;
}

/* An entity is shown as the match of its type, or else as its parent is, which has come before. */
static ent_status match_type(ent_schema_adapter *adapter, const ent_entity_type *remote,
                             char *error, size_t error_size)
{
    ent_type_mapping *mapping = &adapter->mappings[remote->index];
    const ent_entity_type *match =
        ent_match_entity_type(&adapter->names, adapter->remote, remote, adapter->local->def.schema);
    if (remote->parent)
        *mapping = adapter->mappings[remote->parent->index];
    bool is_as_parent = remote->parent && mapping->type &&
                        remote->layout == remote->parent->layout &&
                        (!match || match->layout == mapping->type->layout);
    mapping->type = match ? match : mapping->type;
    if (!mapping->type || is_as_parent)
        return ENT_OK;
    ent_status status = match_properties(adapter, remote->layout, mapping, error, error_size);
    return status ? status
                  : ent_adapter_check_methods(&adapter->names, remote->layout, mapping->type, error,
                                              error_size);
}

ent_status ent_adapter_init(ent_schema_adapter *adapter, ent_world *local, ent_reader *description,
                            char *error, size_t error_size)
{
    *adapter = (ent_schema_adapter){.arena = {.heap = &local->entities},
                                    .names = {.heap = &local->entities},
                                    .local = local,
                                    .patches.heap = &local->values};
    const ent_schema *remote = adapter->remote = ent_read_description(description, &adapter->arena);
    if (!remote)
        return description->status;
    adapter->mappings =
        ent_arena_alloc(&adapter->arena, remote->type_count * sizeof(ent_type_mapping));
    ent_status status = adapter->mappings ? ENT_OK : ENT_ERR_MEMORY;
    for (uint32_t i = 0; i < remote->type_count && !status; i++)
        status = match_type(adapter, remote->types[i], error, error_size);
    return status;
}

void ent_adapter_fini(ent_schema_adapter *adapter)
{
    if (!adapter->local)
        return;
    ent_patches_fini(&adapter->patches);
    ent_names_clear(&adapter->names);
    ent_arena_clear(&adapter->arena);
}

/* ---- Values that need no conversion ---- */

static bool lies_alike(ent_names *names, const ent_type *from, const ent_type *to);

static bool members_lie_alike(ent_names *names, const ent_type *from, const ent_type *to)
{
    for (uint32_t i = 0; i < from->member_count; i++) {
        const ent_member *had = &from->members[i], *has = ent_match_member(names, from, had, to);
        if (!has || has->value.u != had->value.u || has->offset != had->offset ||
            (had->type && !lies_alike(names, had->type, has->type)))
            return false;
    }
    return from->kind == ENT_KIND_ENUM || from->member_count == to->member_count;
}

/* Whether converting any value of a type that is not patched would only copy it. Such a type is
 * small, and so is this walk, except through variants, which are left out. */
static bool lies_alike(ent_names *names, const ent_type *from, const ent_type *to)
{
    if (from->kind != to->kind || from->size != to->size || from->count != to->count ||
        from->kind == ENT_KIND_VARIANT)
        return false;
    if (from->item)
        return lies_alike(names, from->item, to->item);
    return members_lie_alike(names, from, to);
}

bool ent_adapter_redirect(ent_schema_adapter *adapter, const ent_entity_type *remote,
                          ent_fields *fields)
{
    ent_layout_mapping *mapping = adapter->mappings[remote->index].layout;
    if (!mapping || !fields->count)
        return true;
    if (!mapping->fields) {
        ent_field *copies = ent_arena_alloc(&adapter->arena, fields->count * sizeof *copies);
        if (!copies)
            return false;
        mapping->fields = memcpy(copies, fields->items, fields->count * sizeof *copies);
        for (uint32_t i = 0; i < fields->count; i++) {
            const ent_property *to = mapping->properties[i];
            if (!to || ent_type_is_patched(copies[i].type) ||
                !lies_alike(&adapter->names, copies[i].type, to->type))
                continue;
            copies[i].is_redirected = true;
            copies[i].at = to->at;
            copies[i].bit = to->alias;
        }
    }
    fields->items = mapping->fields;
    return true;
}

bool ent_adapter_draft(ent_schema_adapter *adapter, ent_twins *twins)
{
    const ent_entity_type *type = adapter->mappings[twins->held->type->index].type;
    twins->shown = type ? ent_entity_draft(adapter->local, type, twins->held->id) : NULL;
    return !type || twins->shown;
}

/* ---- The others ---- */

static const ent_property *match_of(const ent_schema_adapter *adapter, const ent_entity *held,
                                    uint32_t bit)
{
    return adapter->mappings[held->type->index].layout->properties[bit];
}

static ent_status convert_property(ent_schema_adapter *adapter, ent_twins twins, uint32_t bit)
{
    const ent_property *from = &twins.held->type->layout->properties[bit];
    const ent_property *to = match_of(adapter, twins.held, bit);
    if (!to)
        return ENT_OK;
    ent_stage *stage = &adapter->local->stage;
    ent_reader outcome = {0};
    void *value = ent_stage_value(stage, &outcome, to->type, ent_at(twins.shown, to->at));
    if (!value)
        return outcome.status;
    ent_mark_dirty(twins.shown, to->alias);
    return ent_value_convert(&adapter->names, stage->heap, to->type, value, from->type,
                             ent_get(twins.held, from));
}

static ent_status convert_dirty(ent_schema_adapter *adapter, ent_twins twins)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; twins.shown && i < twins.held->type->layout->mask_words; i++) {
        for (uint64_t rest = *ent_dirty_word(twins.held, i); rest && !status; rest &= rest - 1)
            status = convert_property(adapter, twins, i * 64 + ent_lowest_bit(rest));
    }
    return status;
}

/* Takes the property out of the held entity's marks, so that it is not also converted whole. A
 * draft, which is not alive yet, has all its properties converted whole. */
static ent_status convert_patch(ent_schema_adapter *adapter, ent_entity *shown,
                                const ent_patches *from, const ent_patch *patch)
{
    ent_entity *held = patch->entity;
    if (!ent_entity_is_alive(shown) || patch->bit == ENT_EVERY_BIT ||
        !ent_is_dirty(held, patch->bit))
        return ENT_OK;
    const ent_property *to = match_of(adapter, held, patch->bit);
    if (!to)
        return ENT_OK;
    ent_mask_remove(ent_dirty_word(held, patch->bit / 64), patch->bit % 64);
    ent_mark_dirty(shown, to->alias);
    return ent_patch_convert(&adapter->names, &adapter->patches, shown, to->alias, from, patch);
}

ent_status ent_adapter_convert(ent_schema_adapter *adapter, const ent_view_state *view,
                               const ent_patches *patches)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < patches->list.count && !status; i++) {
        const ent_patch *patch = &patches->list.items[i];
        status =
            convert_patch(adapter, ent_view_slot_of(view, patch->entity)->shown, patches, patch);
    }
    size_t count;
    ent_entity *const *changes = ent_world_changes(view->world, &count);
    for (size_t i = 0; i < count && !status; i++)
        status = convert_dirty(adapter,
                               (ent_twins){changes[i], ent_view_slot_of(view, changes[i])->shown});
    if (status) {
        ent_stage_discard(&adapter->local->stage);
        return status;
    }
    ent_stage_commit(&adapter->local->stage);
    ent_patches_commit(&adapter->patches);
    return ENT_OK;
}

int ent_adapter_level(const ent_entity_type *remote, uint32_t level, const ent_entity_type *local)
{
    for (; level + 1 < remote->level_count; level++) {
        for (int i = 0; i < local->level_count; i++) {
            if (strcmp(local->levels[i].name, remote->levels[level].name) == 0)
                return i;
        }
    }
    return local->level_count - 1;
}
