/* A change is told as it is made to the copy. A patch says where to look, so a container costs what
 * changed. Only one that comes whole is compared throughout. */
#include "watchers.h"

#include "value/map.h"

/* ---- Who watches what ---- */

/* Where the watcher's fields start in the type, for its `nth` part there; or UINT32_MAX. */
static uint32_t start_in(const ent_watcher *watcher, const ent_entity_type *type, uint32_t *nth)
{
    const ent_layout *layout = type->layout;
    if (watcher->type)
        return !(*nth)++ && ent_entity_type_is(type, watcher->type) ? watcher->first : UINT32_MAX;
    while (*nth < layout->instance_count) {
        const ent_instance *instance = &layout->instances[(*nth)++];
        if (ent_component_is(instance->component, watcher->component))
            return instance->first_bit + watcher->first;
    }
    return UINT32_MAX;
}

static bool wants(const ent_watcher *watcher, uint32_t index)
{
    void (*function)(void) = NULL;
    if (index >= watcher->count || !watcher->table)
        return index < watcher->count;
    memcpy(&function, (const char *)watcher->table + index * sizeof function, sizeof function);
    return function != NULL;
}

static const uint64_t *mask_of(const ent_watchers *watchers, const ent_entity *entity)
{
    return watchers->masks.count ? watchers->masks.items[entity->type->index] : NULL;
}

static uint8_t *copy_of(const ent_watchers *watchers, const ent_entity *entity,
                        const ent_property *property)
{
    return watchers->copies.items[entity->slot] + property->at - ENT_BLOCK_AT;
}

static size_t copy_bytes(const ent_entity *entity)
{
    return ent_round8(entity->type->layout->block_size);
}

void ent_watchers_forget(ent_watchers *watchers, const ent_entity *entity)
{
    const ent_layout *layout = entity->type->layout;
    ent_heap *heap = &watchers->shown->values;
    if (entity->slot >= watchers->copies.count || !watchers->copies.items[entity->slot])
        return;
    for (ent_bits it = ent_bits_of(mask_of(watchers, entity), layout->mask_words);
         ent_bits_next(&it);)
        ent_value_free(heap, layout->properties[it.bit].type,
                       copy_of(watchers, entity, &layout->properties[it.bit]));
    ent_heap_give(heap, watchers->copies.items[entity->slot], copy_bytes(entity));
    watchers->copies.items[entity->slot] = NULL;
}

/* Replaces a value of the copy. */
static ent_status renew(ent_heap *heap, const ent_type *type, void *copy, const void *value)
{
    ent_value_free(heap, type, copy);
    return ent_value_clone(heap, type, memset(copy, 0, type->size), value);
}

ent_status ent_watchers_admit(ent_watchers *watchers, const ent_entity *entity)
{
    const ent_layout *layout = entity->type->layout;
    ent_heap *heap = &watchers->shown->values;
    ent_status status = ENT_OK;
    if (!mask_of(watchers, entity))
        return ENT_OK;
    if (!ENT_RESERVE(heap, &watchers->copies, entity->slot + 1u))
        return ENT_ERR_MEMORY;
    while (watchers->copies.count <= entity->slot)
        watchers->copies.items[watchers->copies.count++] = NULL;
    uint8_t **block = &watchers->copies.items[entity->slot];
    if (!*block && (*block = ent_heap_take(heap, copy_bytes(entity))))
        memset(*block, 0, copy_bytes(entity));
    for (ent_bits it = ent_bits_of(mask_of(watchers, entity), layout->mask_words);
         *block && !status && ent_bits_next(&it);) {
        const ent_property *property = &layout->properties[it.bit];
        status = renew(heap, property->type, copy_of(watchers, entity, property),
                       ent_get(entity, property));
    }
    return *block ? status : ENT_ERR_MEMORY;
}

static bool add_to_mask(ent_watchers *watchers, const ent_watcher *watcher,
                        const ent_entity_type *type)
{
    uint64_t **mask = &watchers->masks.items[type->index];
    for (uint32_t nth = 0, start; (start = start_in(watcher, type, &nth)) != UINT32_MAX;) {
        for (uint32_t index = 0; index < watcher->count; index++) {
            if (!wants(watcher, index))
                continue;
            if (!*mask && !(*mask = ent_heap_alloc(&watchers->shown->values,
                                                   type->layout->mask_words * sizeof **mask)))
                return false;
            ent_mask_add(*mask, start + index);
        }
    }
    return true;
}

static bool is_sound(const ent_world *world, const ent_watcher *watcher)
{
    if (!watcher->run || !watcher->type == !watcher->component ||
        (watcher->type && !ent_world_has_type(world, watcher->type)))
        return false;
    uint32_t total =
        watcher->type ? watcher->type->layout->property_count : watcher->component->property_count;
    return watcher->first <= total && watcher->count <= total - watcher->first;
}

ent_status ent_watchers_add(ent_watchers *watchers, const ent_watcher *watcher)
{
    ent_world *world = watchers->shown;
    const ent_schema *schema = world->def.schema;
    if (!is_sound(world, watcher))
        return ENT_ERR_ARGUMENT;
    if (!ENT_RESERVE_MORE(&world->values, &watchers->list, 1) ||
        !ENT_RESERVE(&world->values, &watchers->masks, schema->type_count))
        return ENT_ERR_MEMORY;
    while (watchers->masks.count < schema->type_count)
        watchers->masks.items[watchers->masks.count++] = NULL;
    for (uint32_t i = 0; i < schema->type_count; i++) {
        if (!add_to_mask(watchers, watcher, schema->types[i]))
            return ENT_ERR_MEMORY;
    }
    for (ent_entity *entity = NULL; (entity = ent_world_next(world, NULL, entity));) {
        if (ent_watchers_admit(watchers, entity))
            return ENT_ERR_MEMORY;
    }
    watchers->list.items[watchers->list.count++] = *watcher;
    return ENT_OK;
}

void ent_watchers_fini(ent_watchers *watchers)
{
    ent_world *world = watchers->shown;
    if (!world)
        return;
    for (uint32_t slot = 0; slot < watchers->copies.count; slot++) {
        if (watchers->copies.items[slot])
            ent_watchers_forget(watchers, world->slots.items[slot].entity);
    }
    for (uint32_t i = 0; i < watchers->masks.count; i++) {
        if (watchers->masks.items[i])
            ent_heap_free(&world->values, watchers->masks.items[i],
                          world->def.schema->types[i]->layout->mask_words * sizeof(uint64_t));
    }
    ENT_RELEASE(&world->values, &watchers->list);
    ENT_RELEASE(&world->values, &watchers->masks);
    ENT_RELEASE(&world->values, &watchers->copies);
}

/* ---- Telling ---- */

/* One property of one entity, while its copy is brought up to date. */
typedef struct telling {
    ent_watchers *watchers;
    ent_entity *entity;
    const ent_property *property;
    const ent_type *type;
    void *copy;
    const void *value;
    ent_status status;
} telling;

static const void *as_given(const ent_type *type, const void *value, ent_bytes *room)
{
    if (!value || !ent_type_is_string(type))
        return value;
    *room = ent_string_view(type, value);
    return type->kind == ENT_KIND_STR ? (const void *)room->data : room;
}

static void tell(const telling *self, ent_change_kind kind, uint32_t item, const void *old,
                 const void *now)
{
    const ent_type *type = kind == ENT_VALUE_CHANGED ? self->type : self->type->item;
    const ent_entity_type *owner = self->entity->type;
    ent_bytes had, has;
    ent_change change = {self->entity,
                         self->property,
                         kind,
                         item,
                         as_given(type, old, &had),
                         .now = as_given(type, now, &has)};
    for (uint32_t i = 0; i < self->watchers->list.count; i++) {
        const ent_watcher *watcher = &self->watchers->list.items[i];
        for (uint32_t nth = 0, start; (start = start_in(watcher, owner, &nth)) != UINT32_MAX;) {
            change.index = self->property->alias - start;
            change.context = watcher->context;
            if (!wants(watcher, change.index))
                continue;
            change.part = watcher->type
                              ? (ent_part){0}
                              : ent_part_of(self->entity, &owner->layout->instances[nth - 1]);
            watcher->run(watcher->table, &change);
        }
    }
}

static uint32_t count_of(const telling *self, const void *container)
{
    return ent_children_of(self->type, container).count;
}

static uint8_t *item_of(const telling *self, const void *container, uint32_t index)
{
    ent_children children = ent_children_of(self->type, container);
    return ent_child(&children, index);
}

static void refresh(telling *self, ent_change_kind kind, uint32_t index)
{
    bool is_whole = kind == ENT_VALUE_CHANGED;
    const ent_type *type = is_whole ? self->type : self->type->item;
    void *old = is_whole ? self->copy : item_of(self, self->copy, index);
    const void *now = is_whole ? self->value : item_of(self, self->value, index);
    if (self->status || ent_value_equal(type, old, now))
        return;
    tell(self, kind, index, old, now);
    self->status = renew(&self->watchers->shown->values, type, old, now);
}

static void insert(telling *self, uint32_t index, uint32_t count)
{
    ent_heap *heap = &self->watchers->shown->values;
    ent_type unbounded = *self->type; /* the removal that makes room may come later */
    unbounded.count = 0;
    if (!self->status && count)
        self->status = ent_slot_open(heap, &unbounded, self->copy, index, count);
    for (; count && !self->status; count--, index++) {
        const void *now = item_of(self, self->value, index);
        self->status =
            ent_value_clone(heap, self->type->item, item_of(self, self->copy, index), now);
        tell(self, ENT_ITEM_INSERTED, index, NULL, now);
    }
}

static void remove_items(telling *self, uint32_t index, uint32_t count)
{
    if (self->status || !count)
        return;
    for (uint32_t i = 0; i < count; i++)
        tell(self, ENT_ITEM_REMOVED, index, item_of(self, self->copy, index + i), NULL);
    ent_slot_close(&self->watchers->shown->values, self->type, self->copy, index, count);
}

/* How the key of the copy's entry compares with that of the map's, where an end is the greatest. */
static int compare_keys(const telling *self, uint32_t index)
{
    bool had = index < count_of(self, self->copy), has = index < count_of(self, self->value);
    if (!had || !has)
        return has - had;
    return ent_key_compare(ent_entry_key(self->type, item_of(self, self->copy, index)),
                           ent_entry_key(self->type, item_of(self, self->value, index)));
}

static void compare_maps(telling *self)
{
    for (uint32_t index = 0; !self->status && (index < count_of(self, self->copy) ||
                                               index < count_of(self, self->value));) {
        int order = compare_keys(self, index);
        if (order < 0)
            remove_items(self, index, 1);
        else if (order > 0)
            insert(self, index++, 1);
        else
            refresh(self, ENT_ITEM_CHANGED, index++);
    }
}

/* What the two end with alike stays, and of the rest the last items are inserted or removed. */
static void compare_sequences(telling *self)
{
    uint32_t had = count_of(self, self->copy), has = count_of(self, self->value), same = 0;
    while (same < had && same < has &&
           ent_value_equal(self->type->item, item_of(self, self->copy, same),
                           item_of(self, self->value, same)))
        same++;
    while (had > same && has > same &&
           ent_value_equal(self->type->item, item_of(self, self->copy, had - 1),
                           item_of(self, self->value, has - 1))) {
        had--;
        has--;
    }
    for (; same < had && same < has; same++)
        refresh(self, ENT_ITEM_CHANGED, same);
    remove_items(self, same, had - same);
    insert(self, same, has - same);
}

static void follow_steps(telling *self, const ent_patches *patches, uint32_t first)
{
    bool is_map = self->type->kind == ENT_KIND_MAP;
    for (uint32_t i = first + 1; i < patches->steps.items[first].end && !self->status;
         i = ent_step_after(patches, i)) {
        const ent_step *step = &patches->steps.items[i];
        if (step->kind == ENT_STEP_ERASE || step->kind == ENT_STEP_REMOVE)
            remove_items(self, step->index, is_map ? 1 : step->count);
        else if (step->kind == ENT_STEP_INSERT || (is_map && compare_keys(self, step->index)))
            insert(self, step->index, is_map ? 1 : step->count);
        else
            refresh(self, ENT_ITEM_CHANGED, step->index);
    }
}

/* Whether no step of a map's patch moves the entry of an earlier one. One may, if the patch was
 * converted from a schema whose keys have another order. */
static bool ascends(const ent_patches *patches, uint32_t first)
{
    uint32_t least = 0;
    for (uint32_t i = first + 1; i < patches->steps.items[first].end;
         i = ent_step_after(patches, i)) {
        const ent_step *step = &patches->steps.items[i];
        if (step->index < least)
            return false;
        least = step->index + (step->kind != ENT_STEP_ERASE);
    }
    return true;
}

/* The first step of the property's patch, if that leaves some of it as it was; or ENT_NO_STEP. */
static uint32_t find_steps(ent_watchers *watchers, const ent_patches *patches,
                           const ent_entity *entity, uint32_t alias)
{
    for (uint32_t i = 0; i < patches->list.count; i++, watchers->next_patch++) {
        const ent_patch *patch = &patches->list.items[watchers->next_patch %= patches->list.count];
        if (patch->entity == entity && patch->bit == alias && patch->step != ENT_NO_STEP)
            return patches->steps.items[patch->step].kind == ENT_STEP_INSIDE ? patch->step
                                                                             : ENT_NO_STEP;
    }
    return ENT_NO_STEP;
}

ent_status ent_watchers_tell(ent_watchers *watchers, ent_entity *entity, const ent_patches *patches,
                             const uint64_t *held)
{
    const ent_layout *layout = entity->type->layout;
    const uint64_t *mask = mask_of(watchers, entity);
    telling self = {watchers, entity, .status = ENT_OK};
    if (!mask)
        return ENT_OK;
    for (ent_bits it = ent_bits_of(mask, layout->mask_words); ent_bits_next(&it);) {
        if (!ent_is_dirty(entity, it.bit))
            continue;
        self.property = &layout->properties[it.bit];
        self.type = self.property->type;
        self.copy = copy_of(watchers, entity, self.property);
        self.value = ent_get(entity, self.property);
        uint32_t first = ENT_NO_STEP;
        if (self.type->kind < ENT_KIND_ARRAY || self.type->kind > ENT_KIND_MAP)
            refresh(&self, ENT_VALUE_CHANGED, 0);
        else if (ent_mask_has(held, it.bit) &&
                 (first = find_steps(watchers, patches, entity, it.bit)) != ENT_NO_STEP &&
                 (self.type->kind != ENT_KIND_MAP || ascends(patches, first)))
            follow_steps(&self, patches, first);
        else if (self.type->kind == ENT_KIND_MAP)
            compare_maps(&self);
        else
            compare_sequences(&self);
    }
    return self.status;
}
