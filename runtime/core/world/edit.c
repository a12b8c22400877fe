/* Cursors and checked writes. A new value is built aside, and swapped in only when it is whole.
 * Each write notes what it touched in the property's history. */
#include <entdef/edit.h>

#include "value/history.h"
#include "value/map.h"
#include "value_limit.h"

/* The steps change a cursor in place: copying one just after a part was written stalls the
 * processor. */
ENT_INLINE void fail(ent_cursor *at, ent_status status)
{
    at->value = NULL;
    if (!at->status)
        at->status = status;
}

#define KIND(name) (1u << ENT_KIND_##name)

/* Why the cursor cannot be used as one of `kinds`, or ENT_OK. */
ENT_INLINE ent_status check(const ent_cursor *at, uint32_t kinds)
{
    if (at->status)
        return at->status;
    return at->type && kinds >> at->type->kind & 1 ? ENT_OK : ENT_ERR_ARGUMENT;
}

ENT_INLINE ent_status check_write(const ent_cursor *at, uint32_t kinds)
{
    ent_status status = check(at, kinds);
    return status || ent_is_writable(at->entity, at->bit) ? status : ENT_ERR_READ_ONLY;
}

static ent_heap *heap_of(const ent_cursor *at)
{
    return &at->entity->world->values;
}

ent_cursor ent_edit(ent_entity *entity, uint32_t bit)
{
    if (!entity || bit >= entity->type->layout->property_count)
        return (ent_cursor){.entity = entity, .bit = bit, .status = ENT_ERR_NOT_FOUND};
    const ent_property *property = &entity->type->layout->properties[bit];
    return (ent_cursor){entity, property->type, ent_get(entity, property),
                        bit,    ENT_OK,         ENT_PATH_START};
}

ent_cursor ent_edit_named(ent_entity *entity, const char *name)
{
    if (!entity)
        return ent_edit(NULL, 0);
    const ent_layout *layout = entity->type->layout;
    const ent_property *property = ent_layout_find_property(layout, name);
    return ent_edit(entity, property ? (uint32_t)(property - layout->properties) : UINT32_MAX);
}

/* In a map, the child is the entry's value. */
ENT_INLINE void step_to_child(ent_cursor *at, const ent_children *children, size_t index)
{
    if (index >= children->count) {
        fail(at, ENT_ERR_NOT_FOUND);
        return;
    }
    uint32_t nth = (uint32_t)index;
    at->path = ent_path_step(at->path, nth, children->count);
    at->value = ent_child(children, nth);
    if (at->type->kind == ENT_KIND_MAP) {
        at->value = ent_at(at->value, ent_map_value(at->type)->offset);
        at->type = ent_map_value(at->type)->type;
    } else {
        at->type = ent_child_type(children, nth);
    }
}

ENT_INLINE void step_to_item(ent_cursor *at, size_t index)
{
    ent_children children = ent_children_of(at->type, at->value);
    step_to_child(at, &children, index);
}

ENT_INLINE ent_cursor copy_of(const ent_cursor *at)
{
    return (ent_cursor){at->entity, at->type, at->value, at->bit, at->status, at->path};
}

ent_cursor ent_edit_member(ent_cursor at, uint32_t index)
{
    ent_status status = check(&at, KIND(STRUCT) | KIND(VARIANT));
    if (status) {
        fail(&at, status);
        return at;
    }
    ent_children children = ent_children_of(at.type, at.value);
    if (at.type->kind == ENT_KIND_VARIANT)
        index = index != children.arm;
    step_to_child(&at, &children, index);
    return copy_of(&at);
}

ent_cursor ent_edit_item(ent_cursor at, size_t index)
{
    ent_status status = check(&at, KIND(ARRAY) | KIND(LIST) | KIND(MAP) | KIND(OPTIONAL));
    if (status)
        fail(&at, status);
    else
        step_to_item(&at, index);
    return copy_of(&at);
}

static bool search(const ent_type *type, const void *map, const void *key, uint32_t *index)
{
    if (ent_map_key_type(type)->kind != ENT_KIND_STR)
        return ent_map_search(type, map, ent_entry_key(type, key), index);
    const ent_slot *text = key;
    ent_key wanted = {.text = {.data = text->items, .size = text->items ? text->count : 0}};
    return ent_map_search(type, map, wanted, index);
}

const void *ent_map_find(const ent_type *type, const void *map, const void *key)
{
    uint32_t index;
    if (!map || !search(type, map, key, &index))
        return NULL;
    return ent_slot_item(type, map, index) + ent_map_value(type)->offset;
}

ent_cursor ent_edit_key(ent_cursor at, const void *key)
{
    uint32_t index;
    ent_status status = key ? check(&at, KIND(MAP)) : ENT_ERR_ARGUMENT;
    if (status || !search(at.type, at.value, key, &index))
        fail(&at, status ? status : ENT_ERR_NOT_FOUND);
    else
        step_to_item(&at, index);
    return copy_of(&at);
}

/* Marks the property, and gives the stamp of the cursor's place. NULL if it needs none. */
ENT_INLINE ent_stamp *note(const ent_cursor *at, ent_stamper *stamper)
{
    ent_mark_dirty(at->entity, at->bit);
    ent_note_if_saved(at->entity, at->bit);
    return ent_history_is_kept(at->entity, at->bit) ? ent_history_open_at(at, stamper) : NULL;
}

ENT_INLINE void note_replaced(const ent_cursor *at)
{
    ent_stamper stamper;
    ent_stamp *stamp = note(at, &stamper);
    if (stamp)
        ent_stamp_replace(&stamper, stamp);
}

/* Exchanges the cursor's value with `next`, if they differ. */
static void swap_in(const ent_cursor *at, void *next)
{
    if (ent_value_equal(at->type, at->value, next))
        return;
    ent_stamper stamper;
    ent_stamp *stamp = note(at, &stamper);
    if (stamp)
        ent_stamp_difference(&stamper, stamp, at->type, at->value, next);
    ent_swap_bytes(next, (void *)at->value, at->type->size);
}

/* Whether the cursor's property has room for `next` in place of the cursor's value. `reserved` is
 * what other writes are about to add to it. */
static bool has_room_for(const ent_cursor *at, const void *next, uint64_t reserved)
{
    return !ent_type_is_pooled(at->type) || !ent_cursor_is_limited(at) ||
           ent_limit_admit(at, ent_value_pooled_bytes(at->type, next) + reserved,
                           ent_value_pooled_bytes(at->type, at->value));
}

typedef ent_status builder(ent_heap *heap, const ent_type *type, void *value, const void *source);

static ent_status replace(const ent_cursor *at, builder *build, const void *source, bool is_saved)
{
    ent_temporary next;
    ent_status status = ent_temporary_init(&next, heap_of(at), at->type);
    if (!status)
        status = build(heap_of(at), at->type, next.value, source);
    if (!status && !is_saved && !has_room_for(at, next.value, 0))
        status = ENT_ERR_FULL;
    if (!status)
        swap_in(at, next.value);
    ent_temporary_fini(&next, heap_of(at));
    return status;
}

static ent_status set_with(const ent_cursor *at, builder *build, const void *source)
{
    return replace(at, build, source, false);
}

/* Scalars, text and bytes are checked where they are, so nothing is built aside. */
static ent_status set_scalar(const ent_cursor *at, const void *value)
{
    uint32_t size = at->type->size;
    ENT_ALIGN8 uint8_t clamped[sizeof(ent_vec4)];
    if (!(at->type->flags & ENT_TYPE_PLAIN) && !ent_scalar_is_valid(at->type, value)) {
        if (!(at->type->flags & ENT_TYPE_CLAMPED) ||
            !ent_scalar_admit(at->type, memcpy(clamped, value, size)))
            return ENT_ERR_RANGE;
        value = clamped;
    }
    if (size <= sizeof(uint64_t)) {
        uint64_t bits = ent_scalar_load(value, size);
        if (bits == ent_scalar_load(at->value, size))
            return ENT_OK;
        ent_scalar_store((void *)at->value, bits, size);
    } else {
        if (memcmp(at->value, value, size) == 0)
            return ENT_OK;
        memmove((void *)at->value, value, size);
    }
    note_replaced(at);
    return ENT_OK;
}

static ent_status set_string(const ent_cursor *at, ent_bytes content)
{
    ent_bytes had = ent_string_view(at->type, at->value);
    if (had.size == content.size &&
        (!had.size || (content.data && memcmp(had.data, content.data, had.size) == 0)))
        return ENT_OK;
    if (!at->type->count && content.size <= ENT_MAX_VALUE_BYTES && ent_cursor_is_limited(at) &&
        !ent_limit_admit(at, content.size, had.size))
        return ENT_ERR_FULL;
    ent_status status = ent_string_build(heap_of(at), at->type, (void *)at->value, content);
    if (!status)
        note_replaced(at);
    return status;
}

static ent_status set_value(const ent_cursor *at, const void *value)
{
    if (ent_type_is_composite(at->type))
        return set_with(at, ent_value_clone, value);
    if (ent_type_is_string(at->type))
        return set_string(at, ent_string_view(at->type, value));
    return set_scalar(at, value);
}

ent_status ent_set(ent_cursor at, const void *value)
{
    ent_status status = check_write(&at, value ? UINT32_MAX : 0);
    return status ? status : set_value(&at, value);
}

ent_status ent_set_saved(ent_cursor at, const void *value)
{
    if (check_write(&at, UINT32_MAX) || !ent_cursor_is_limited(&at))
        return ent_set(at, value);
    ent_limit_forget(at.entity);
    return replace(&at, ent_value_clone, value, true);
}

/* Writes to parts may be to the same property, so each counts those before it. */
static bool has_room_for_all(const ent_write *writes, size_t count, const uint8_t *next)
{
    uint64_t reserved = 0;
    for (size_t i = 0; i < count; next += ent_round8(writes[i++].at.type->size)) {
        const ent_cursor *at = &writes[i].at;
        if (!ent_cursor_is_limited(at))
            continue;
        bool is_part = at->type != ent_edit(at->entity, at->bit).type;
        bool has_room = has_room_for(at, next, is_part ? reserved : 0);
        ent_limit_forget(at->entity);
        if (!has_room)
            return false;
        reserved += is_part ? ent_value_pooled_bytes(at->type, next) : 0;
    }
    return true;
}

ent_status ent_set_all(const ent_write *writes, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        ent_status status = check_write(&writes[i].at, writes[i].value ? UINT32_MAX : 0);
        if (status || size > SIZE_MAX - ENT_MAX_BLOCK_BYTES)
            return status ? status : ENT_ERR_MEMORY;
        size += ent_round8(writes[i].at.type->size);
    }
    uint8_t *room = count ? ent_heap_take(heap_of(&writes[0].at), size) : NULL;
    if (!room)
        return count ? ENT_ERR_MEMORY : ENT_OK;

    ent_status status = ENT_OK;
    uint8_t *next = memset(room, 0, size);
    for (size_t i = 0; i < count && !status; next += ent_round8(writes[i++].at.type->size))
        status = ent_value_clone(heap_of(&writes[i].at), writes[i].at.type, next, writes[i].value);
    if (!status && !has_room_for_all(writes, count, room))
        status = ENT_ERR_FULL;
    next = room;
    for (size_t i = 0; i < count; next += ent_round8(writes[i++].at.type->size)) {
        const ent_cursor *at = &writes[i].at;
        if (!status)
            swap_in(at, next);
        ent_value_free(heap_of(at), at->type, next);
    }
    ent_heap_give(heap_of(&writes[0].at), room, size);
    return status;
}

ent_status ent_set_text(ent_cursor at, const char *text)
{
    ent_status status = check_write(&at, KIND(STR));
    return status ? status : set_string(&at, ent_bytes_of(text, text ? strlen(text) : 0));
}

ent_status ent_set_bytes(ent_cursor at, const void *data, size_t size)
{
    ent_status status = check_write(&at, KIND(BYTES));
    return status ? status : set_string(&at, ent_bytes_of(data, size));
}

ent_status ent_set_items(ent_cursor at, const void *items, size_t count)
{
    ent_status status = check_write(&at, KIND(ARRAY) | KIND(LIST) | KIND(MAP));
    if (status)
        return status;
    if (at.type->kind == ENT_KIND_ARRAY)
        return count == at.type->count ? ent_set(at, items) : ENT_ERR_RANGE;
    if (count > ent_type_bound(at.type))
        return ENT_ERR_FULL;
    return set_value(&at, &(ent_list){.items = items, .count = (uint32_t)count});
}

typedef struct arm_choice {
    uint32_t arm;
    const void *value;
} arm_choice;

static ent_status build_arm(ent_heap *heap, const ent_type *type, void *value, const void *source)
{
    const arm_choice *choice = source;
    ent_status status = ent_value_shape(heap, type, value, choice->arm);
    ent_children held = ent_children_of(type, value);
    if (status || !held.count)
        return status;
    return ent_value_build(heap, held.item, held.memory, choice->value);
}

ent_status ent_set_arm(ent_cursor at, uint32_t arm, const void *value)
{
    ent_status status = check_write(&at, KIND(VARIANT) | KIND(OPTIONAL));
    return status ? status : set_with(&at, build_arm, &(arm_choice){arm, value});
}

/* For an item that has just come into a list or map, or is about to go. */
static void note_item(const ent_cursor *at, uint32_t index, bool is_new)
{
    ent_stamper stamper;
    ent_stamp *stamp = note(at, &stamper);
    if (!stamp)
        return;
    ent_children items = ent_children_of(at->type, at->value);
    if (at->type->kind == ENT_KIND_MAP)
        ent_stamp_replace(&stamper, ent_stamp_child(&stamper, stamp, at->type, &items, index));
    else if (is_new)
        ent_stamp_insert(&stamper, stamp, index, 1, items.count);
    else
        ent_stamp_remove(&stamper, stamp, index, 1, items.count - 1);
}

/* Moves `item`, if it was built, into a list or map. */
static ent_status insert(const ent_cursor *at, uint32_t index, ent_temporary *item,
                         ent_status built)
{
    ent_slot *slot = (ent_slot *)at->value;
    ent_status status = built;
    if (!status && ent_cursor_is_limited(at) &&
        !ent_limit_admit(at, item->type->size + ent_value_pooled_bytes(item->type, item->value), 0))
        status = ENT_ERR_FULL;
    if (!status)
        status = ent_slot_open(heap_of(at), at->type, slot, index, 1);
    if (!status) {
        ent_temporary_swap(item, ent_slot_item(at->type, slot, index));
        note_item(at, index, true);
    }
    ent_temporary_fini(item, heap_of(at));
    return status;
}

static ent_status insert_item(const ent_cursor *at, size_t index, const void *item)
{
    ent_temporary next;
    if (index > ((const ent_slot *)at->value)->count)
        return ENT_ERR_NOT_FOUND;
    if (ent_temporary_init(&next, heap_of(at), at->type->item))
        return ENT_ERR_MEMORY;
    ent_status status = ent_value_build(heap_of(at), next.type, next.value, item);
    return insert(at, (uint32_t)index, &next, status);
}

ent_status ent_list_insert(ent_cursor at, size_t index, const void *item)
{
    ent_status status = check_write(&at, KIND(LIST));
    return status ? status : insert_item(&at, index, item);
}

ent_status ent_list_push(ent_cursor at, const void *item)
{
    ent_status status = check_write(&at, KIND(LIST));
    return status ? status : insert_item(&at, ((const ent_slot *)at.value)->count, item);
}

static ent_status set_argument(const ent_cursor *at, const void *argument)
{
    if (!argument)
        return set_with(at, ent_value_build, NULL);
    if (!ent_type_is_string(at->type))
        return set_value(at, argument);
    const ent_slot *view = argument;
    return set_string(at, (ent_bytes){.data = view->items, .size = view->count});
}

ent_status ent_map_put(ent_cursor at, const void *key, const void *value)
{
    uint32_t index;
    ent_temporary entry;
    ent_status status = check_write(&at, key ? KIND(MAP) : 0);
    if (status)
        return status;
    if (search(at.type, at.value, key, &index)) {
        step_to_item(&at, index);
        return set_argument(&at, value);
    }
    ent_heap *heap = heap_of(&at);
    if (ent_temporary_init(&entry, heap, at.type->item))
        return ENT_ERR_MEMORY;
    const ent_member *member = ent_map_value(at.type);
    status = ent_value_build(heap, ent_map_key_type(at.type), entry.value, key);
    if (!status)
        status = ent_value_build(heap, member->type, entry.value + member->offset, value);
    return insert(&at, index, &entry, status);
}

static ent_status remove_at(const ent_cursor *at, size_t index)
{
    ent_slot *slot = (ent_slot *)at->value;
    if (index >= slot->count)
        return ENT_ERR_NOT_FOUND;
    note_item(at, (uint32_t)index, false);
    ent_slot_close(heap_of(at), at->type, slot, (uint32_t)index, 1);
    return ENT_OK;
}

ent_status ent_list_remove(ent_cursor at, size_t index)
{
    ent_status status = check_write(&at, KIND(LIST));
    return status ? status : remove_at(&at, index);
}

ent_status ent_map_remove(ent_cursor at, const void *key)
{
    uint32_t index;
    ent_status status = check_write(&at, key ? KIND(MAP) : 0);
    if (status)
        return status;
    return search(at.type, at.value, key, &index) ? remove_at(&at, index) : ENT_ERR_NOT_FOUND;
}
