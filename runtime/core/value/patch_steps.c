/* The list of checked steps, and their commit. A step owns its key, its value and its spare block.
 * The commit swaps those with what the entity had, so clearing frees the right ones either way. */
#include "patch.h"

enum {
    /* An array keeps room for a few times this many, however small the next message is. */
    KEPT_STEPS = 1024,
    KEPT_BYTES = 16384
};

ent_patch *ent_patches_add(ent_patches *patches, ent_entity *entity, uint32_t bit)
{
    if (!ENT_RESERVE_MORE(patches->heap, &patches->list, 1))
        return NULL;
    ent_patch *patch = &patches->list.items[patches->list.count++];
    *patch = (ent_patch){entity, bit, .step = ENT_NO_STEP};
    return patch;
}

ent_step *ent_patches_add_step(ent_patches *patches, ent_step_kind kind, uint32_t index)
{
    if (!ENT_RESERVE_MORE(patches->heap, &patches->steps, 1))
        return NULL;
    ent_step *step = &patches->steps.items[patches->steps.count++];
    *step = (ent_step){.kind = (uint8_t)kind, .index = index, .old_index = index};
    return step;
}

static ent_step *last_step(const ent_patches *patches)
{
    return &patches->steps.items[patches->steps.count - 1];
}

static void *take_memory(ent_patches *patches, const ent_type *type, uint32_t *at)
{
    uint32_t size = (uint32_t)ent_round8(type->size);
    if (!ENT_RESERVE_MORE(patches->heap, &patches->memory, size))
        return NULL;
    *at = patches->memory.count;
    patches->memory.count += size;
    return memset(patches->memory.items + *at, 0, size);
}

void *ent_patches_add_key(ent_patches *patches, const ent_type *type)
{
    ent_step *step = last_step(patches);
    void *key = take_memory(patches, type, &step->key_at);
    if (key)
        step->key_type = type;
    return key;
}

void *ent_patches_add_value(ent_patches *patches, const ent_type *type)
{
    ent_step *step = last_step(patches);
    void *value = take_memory(patches, type, &step->value_at);
    if (value) {
        step->kind = ENT_STEP_REPLACE;
        step->type = type;
    }
    return value;
}

static void *value_of(const ent_patches *patches, const ent_step *step)
{
    return patches->memory.items + step->value_at;
}

static void free_step(const ent_patches *patches, ent_step *step)
{
    if (step->key_type)
        ent_value_free(patches->heap, step->key_type, ent_step_key(patches, step));
    if (step->kind == ENT_STEP_REPLACE)
        ent_value_free(patches->heap, step->type, value_of(patches, step));
    if (step->spare.capacity)
        ent_slot_release(patches->heap, step->type, &step->spare);
}

void ent_patches_drop_step(ent_patches *patches)
{
    ent_step *step = last_step(patches);
    free_step(patches, step);
    if (step->key_type)
        patches->memory.count = step->key_at;
    patches->steps.count--;
}

ent_status ent_patches_end_step(ent_patches *patches, uint32_t step, const ent_type *type,
                                const void *current, uint32_t gained, uint32_t lost)
{
    ent_step *self = &patches->steps.items[step];
    self->type = type;
    self->end = patches->steps.count;
    if (self->end == step + 1)
        ent_patches_drop_step(patches);
    if (!gained)
        return ENT_OK;
    const ent_slot *slot = current;
    if ((uint64_t)slot->count + gained - lost > ent_type_bound(type))
        return ENT_ERR_FULL;
    return ent_slot_reserve(patches->heap, type, slot, gained, &self->spare) ? ENT_OK
                                                                             : ENT_ERR_MEMORY;
}

void ent_patches_clear(ent_patches *patches)
{
    if (!patches->list.count && !patches->steps.count)
        return;
    for (uint32_t i = 0; i < patches->steps.count; i++)
        free_step(patches, &patches->steps.items[i]);
    patches->list.count = patches->steps.count = patches->memory.count = 0;
    patches->forgotten = NULL;
    ENT_SHRINK(patches->heap, &patches->list, KEPT_STEPS);
    ENT_SHRINK(patches->heap, &patches->steps, KEPT_STEPS);
    ENT_SHRINK(patches->heap, &patches->memory, KEPT_BYTES);
}

void ent_patches_fini(ent_patches *patches)
{
    ent_patches_clear(patches);
    ENT_RELEASE(patches->heap, &patches->list);
    ENT_RELEASE(patches->heap, &patches->steps);
    ENT_RELEASE(patches->heap, &patches->pieces);
    ENT_RELEASE(patches->heap, &patches->memory);
}

/* ---- The commit ---- */

typedef struct committer {
    ent_patches *patches;
    ent_stamper stamper;
} committer;

static void apply(committer *self, uint32_t step, void *value, ent_stamp *stamp);

static void apply_to_entry(committer *self, uint32_t step, const ent_type *type, ent_slot *map,
                           ent_stamp *stamp)
{
    ent_step *entry = &self->patches->steps.items[step];
    void *key = ent_step_key(self->patches, entry);
    ent_key wanted = ent_entry_key(type, key);
    bool is_present = ent_map_search(type, map, wanted, &entry->index);
    ent_stamp *part = ent_stamp_entry(&self->stamper, stamp, type, wanted, map->count);
    if (entry->kind == ENT_STEP_ERASE) {
        ent_slot_close(self->patches->heap, type, map, entry->index, 1);
        ent_stamp_replace(&self->stamper, part);
        return;
    }
    if (!is_present) {
        ent_slot_widen(type, map, entry->index, 1);
        ent_swap_bytes(key, ent_slot_item(type, map, entry->index), entry->key_type->size);
    }
    apply(self, step, ent_slot_item(type, map, entry->index) + ent_map_value(type)->offset, part);
}

static void apply_to_part(committer *self, uint32_t step, const ent_type *type, void *value,
                          ent_stamp *stamp)
{
    const ent_step *part = &self->patches->steps.items[step];
    ent_slot *list = value;
    if (part->kind == ENT_STEP_INSERT) {
        ent_slot_widen(type, list, part->index, part->count);
        ent_stamp_insert(&self->stamper, stamp, part->index, part->count, list->count);
    } else if (part->kind == ENT_STEP_REMOVE) {
        ent_slot_close(self->patches->heap, type, list, part->index, part->count);
        ent_stamp_remove(&self->stamper, stamp, part->index, part->count, list->count);
    } else {
        ent_children children = ent_children_of(type, value);
        apply(self, step, ent_child(&children, part->index),
              ent_stamp_child(&self->stamper, stamp, type, &children, part->index));
    }
}

static void apply(committer *self, uint32_t step, void *value, ent_stamp *stamp)
{
    ent_patches *patches = self->patches;
    ent_step *whole = &patches->steps.items[step];
    const ent_type *type = whole->type;
    if (whole->kind == ENT_STEP_REPLACE) {
        ent_swap_bytes(value_of(patches, whole), value, type->size);
        ent_stamp_replace(&self->stamper, stamp);
        return;
    }
    ent_slot_adopt(patches->heap, type, value, &whole->spare);
    for (uint32_t i = step + 1; i < whole->end; i = ent_step_after(patches, i)) {
        if (type->kind == ENT_KIND_MAP)
            apply_to_entry(self, i, type, value, stamp);
        else
            apply_to_part(self, i, type, value, stamp);
    }
}

/* A whole value is compared with the one that it replaces, so that it goes on as a patch. */
static void apply_and_note(committer *self, const ent_patch *patch, void *value)
{
    const ent_step *step = &self->patches->steps.items[patch->step];
    const void *whole = step->kind == ENT_STEP_REPLACE ? value_of(self->patches, step) : NULL;
    if (whole && ent_value_equal(step->type, value, whole))
        return;
    ent_stamp *stamp = ent_history_open(patch->entity, patch->bit, &self->stamper);
    if (whole)
        ent_stamp_difference(&self->stamper, stamp, step->type, value, whole);
    apply(self, patch->step, value, whole ? NULL : stamp);
    ent_mark_dirty(patch->entity, patch->bit);
}

static void keep_version(const ent_patch *patch)
{
    ent_history *history = ent_history_find(patch->entity, patch->bit);
    history->held.has_version = true;
    history->held.version = patch->version;
    history->held.pooled_bytes = patch->pooled_bytes;
}

static void forget_versions(const ent_entity *entity)
{
    ent_histories *table = ent_history_slot_of(entity)->table;
    for (uint32_t i = 0; table && i < table->count; i++)
        table->items[i].held.has_version = false;
}

void ent_patches_commit(ent_patches *patches)
{
    committer self = {.patches = patches};
    for (uint32_t i = 0; i < patches->list.count; i++) {
        const ent_patch *patch = &patches->list.items[i];
        ent_entity *entity = patch->entity;
        if (patch->bit == ENT_EVERY_BIT)
            forget_versions(entity);
        if (patch->has_version)
            keep_version(patch);
        if (patch->step == ENT_NO_STEP)
            continue;
        void *value = ent_at(entity, entity->type->layout->properties[patch->bit].at);
        if (ent_history_store_of(entity)->is_replica)
            apply(&self, patch->step, value, NULL);
        else
            apply_and_note(&self, patch, value);
    }
}
