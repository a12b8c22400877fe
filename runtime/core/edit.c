/* Cursors and checked writes. A new value is built aside, and swapped in only when it is whole.
 * Each write notes what it touched in the property's history. */
#include <entdef/edit.h>

#include "map.h"
#include "value/history.h"
#include "world.h"

static ent_cursor failed(ent_cursor at, ent_status status)
{
    at.value = NULL;
    at.status = at.status ? at.status : status;
    return at;
}

static ent_cursor moved(ent_cursor at, const ent_type *type, const void *value)
{
    at.type = type;
    at.value = value;
    return at;
}

#define KIND(name) (1u << ENT_KIND_##name)

/* Why the cursor cannot be used as one of `kinds`, or ENT_OK. */
static ent_status check(ent_cursor at, uint32_t kinds)
{
    if (at.status)
        return at.status;
    return at.type && kinds >> at.type->kind & 1 ? ENT_OK : ENT_ERR_ARGUMENT;
}

static ent_status check_write(ent_cursor at, uint32_t kinds)
{
    ent_status status = check(at, kinds);
    return status || ent_is_writable(at.entity, at.bit) ? status : ENT_ERR_READ_ONLY;
}

static ent_heap *heap_of(ent_cursor at)
{
    return &at.entity->world->values;
}

ent_cursor ent_edit(ent_entity *entity, uint32_t bit)
{
    ent_cursor at = {.entity = entity, .bit = bit, .path = ENT_PATH_START};
    if (!entity || bit >= entity->type->layout->property_count)
        return failed(at, ENT_ERR_NOT_FOUND);
    const ent_property *property = &entity->type->layout->properties[bit];
    return moved(at, property->type, ent_get(entity, property));
}

ent_cursor ent_edit_named(ent_entity *entity, const char *name)
{
    if (!entity)
        return ent_edit(NULL, 0);
    const ent_layout *layout = entity->type->layout;
    const ent_property *property = ent_layout_find_property(layout, name);
    return ent_edit(entity, property ? (uint32_t)(property - layout->properties) : UINT32_MAX);
}

static ent_cursor child_of(ent_cursor at, const ent_children *children, size_t index)
{
    if (index >= children->count)
        return failed(at, ENT_ERR_NOT_FOUND);
    uint32_t nth = (uint32_t)index;
    at.path = ent_path_step(at.path, nth, children->count);
    return moved(at, ent_child_type(children, nth), ent_child(children, nth));
}

ent_cursor ent_edit_member(ent_cursor at, uint32_t index)
{
    ent_status status = check(at, KIND(STRUCT) | KIND(VARIANT));
    if (status)
        return failed(at, status);
    ent_children children = ent_children_of(at.type, at.value);
    if (at.type->kind == ENT_KIND_VARIANT)
        index = index != children.arm;
    return child_of(at, &children, index);
}

ent_cursor ent_edit_item(ent_cursor at, size_t index)
{
    ent_status status = check(at, KIND(ARRAY) | KIND(LIST) | KIND(MAP) | KIND(OPTIONAL));
    if (status)
        return failed(at, status);
    ent_children children = ent_children_of(at.type, at.value);
    ent_cursor item = child_of(at, &children, index);
    if (item.status || at.type->kind != ENT_KIND_MAP)
        return item;
    const ent_member *member = ent_map_value(at.type);
    return moved(item, member->type, ent_at(item.value, member->offset));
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
    ent_status status = key ? check(at, KIND(MAP)) : ENT_ERR_ARGUMENT;
    if (status || !search(at.type, at.value, key, &index))
        return failed(at, status ? status : ENT_ERR_NOT_FOUND);
    return ent_edit_item(at, index);
}

/* Builds a value from an argument: NULL for the default, or a view for any text or bytes. */
static ent_status build_argument(ent_heap *heap, const ent_type *type, void *value,
                                 const void *argument)
{
    if (!argument)
        return ent_value_init(heap, type, value);
    if (type->kind != ENT_KIND_STR && type->kind != ENT_KIND_BYTES)
        return ent_value_clone(heap, type, value, argument);
    const ent_slot *view = argument;
    return ent_string_build(heap, type, value, ent_bytes_of(view->items, view->count));
}

/* Exchanges the cursor's value with `next`, if they differ. */
static void swap_in(ent_cursor at, void *next)
{
    if (ent_value_equal(at.type, at.value, next))
        return;
    ent_stamper stamper;
    ent_stamp_difference(&stamper, ent_history_open_at(&at, &stamper), at.type, at.value, next);
    ent_swap_bytes(next, (void *)at.value, at.type->size);
    ent_mark_dirty(at.entity, at.bit);
}

/* Swaps `next` in if it was built, then frees whichever value is left over. */
static ent_status replace(ent_cursor at, ent_temporary *next, ent_status built)
{
    if (!built)
        swap_in(at, next->value);
    ent_temporary_fini(next, heap_of(at));
    return built;
}

typedef ent_status builder(ent_heap *heap, const ent_type *type, void *value, const void *source);

static ent_status set_with(ent_cursor at, uint32_t kinds, builder *build, const void *source)
{
    ent_temporary next;
    ent_status status = check_write(at, kinds);
    if (status || (status = ent_temporary_init(&next, heap_of(at), at.type)))
        return status;
    return replace(at, &next, build(heap_of(at), at.type, next.value, source));
}

ent_status ent_set(ent_cursor at, const void *value)
{
    return set_with(at, value ? UINT32_MAX : 0, ent_value_clone, value);
}

ent_status ent_set_all(const ent_write *writes, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        ent_status status = check_write(writes[i].at, writes[i].value ? UINT32_MAX : 0);
        if (status || size > SIZE_MAX - ENT_MAX_BLOCK_BYTES)
            return status ? status : ENT_ERR_MEMORY;
        size += ent_round8(writes[i].at.type->size);
    }
    uint8_t *room = count ? ent_heap_take(heap_of(writes[0].at), size) : NULL;
    if (!room)
        return count ? ENT_ERR_MEMORY : ENT_OK;

    ent_status status = ENT_OK;
    uint8_t *next = memset(room, 0, size);
    for (size_t i = 0; i < count && !status; next += ent_round8(writes[i++].at.type->size))
        status = ent_value_clone(heap_of(writes[i].at), writes[i].at.type, next, writes[i].value);
    next = room;
    for (size_t i = 0; i < count; next += ent_round8(writes[i++].at.type->size)) {
        ent_cursor at = writes[i].at;
        if (!status)
            swap_in(at, next);
        ent_value_free(heap_of(at), at.type, next);
    }
    ent_heap_give(heap_of(writes[0].at), room, size);
    return status;
}

ent_status ent_set_text(ent_cursor at, const char *text)
{
    ent_text view = ent_text_of(text);
    return set_with(at, KIND(STR), build_argument, &view);
}

ent_status ent_set_bytes(ent_cursor at, const void *data, size_t size)
{
    ent_bytes view = ent_bytes_of(data, size);
    return set_with(at, KIND(BYTES), build_argument, &view);
}

ent_status ent_set_items(ent_cursor at, const void *items, size_t count)
{
    ent_status status = check_write(at, KIND(ARRAY) | KIND(LIST) | KIND(MAP));
    if (status)
        return status;
    if (at.type->kind == ENT_KIND_ARRAY)
        return count == at.type->count ? ent_set(at, items) : ENT_ERR_RANGE;
    if (count > ent_type_bound(at.type))
        return ENT_ERR_FULL;
    return ent_set(at, &(ent_list){.items = items, .count = (uint32_t)count});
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
    return build_argument(heap, held.item, held.memory, choice->value);
}

ent_status ent_set_arm(ent_cursor at, uint32_t arm, const void *value)
{
    return set_with(at, KIND(VARIANT) | KIND(OPTIONAL), build_arm, &(arm_choice){arm, value});
}

/* For an item that has just come into a list or map, or is about to go. */
static void note_item(ent_cursor at, uint32_t index, bool is_new)
{
    ent_stamper stamper;
    ent_stamp *stamp = ent_history_open_at(&at, &stamper);
    ent_mark_dirty(at.entity, at.bit);
    if (!stamp)
        return;
    ent_children items = ent_children_of(at.type, at.value);
    if (at.type->kind == ENT_KIND_MAP)
        ent_stamp_replace(&stamper, ent_stamp_child(&stamper, stamp, at.type, &items, index));
    else if (is_new)
        ent_stamp_insert(&stamper, stamp, index, 1, items.count);
    else
        ent_stamp_remove(&stamper, stamp, index, 1, items.count - 1);
}

/* Moves `item`, if it was built, into a list or map. */
static ent_status insert(ent_cursor at, uint32_t index, ent_temporary *item, ent_status built)
{
    ent_slot *slot = (ent_slot *)at.value;
    ent_status status = built ? built : ent_slot_open(heap_of(at), at.type, slot, index, 1);
    if (!status) {
        ent_temporary_swap(item, ent_slot_item(at.type, slot, index));
        note_item(at, index, true);
    }
    ent_temporary_fini(item, heap_of(at));
    return status;
}

ent_status ent_list_insert(ent_cursor at, size_t index, const void *item)
{
    ent_temporary next;
    ent_status status = check_write(at, KIND(LIST));
    if (status || index > ((const ent_slot *)at.value)->count)
        return status ? status : ENT_ERR_NOT_FOUND;
    if (ent_temporary_init(&next, heap_of(at), at.type->item))
        return ENT_ERR_MEMORY;
    status = build_argument(heap_of(at), next.type, next.value, item);
    return insert(at, (uint32_t)index, &next, status);
}

ent_status ent_list_push(ent_cursor at, const void *item)
{
    ent_status status = check_write(at, KIND(LIST));
    return status ? status : ent_list_insert(at, ((const ent_slot *)at.value)->count, item);
}

ent_status ent_map_put(ent_cursor at, const void *key, const void *value)
{
    uint32_t index;
    ent_temporary entry;
    ent_status status = check_write(at, key ? KIND(MAP) : 0);
    if (status)
        return status;
    if (search(at.type, at.value, key, &index))
        return set_with(ent_edit_item(at, index), UINT32_MAX, build_argument, value);
    if (ent_temporary_init(&entry, heap_of(at), at.type->item))
        return ENT_ERR_MEMORY;
    const ent_member *member = ent_map_value(at.type);
    status = build_argument(heap_of(at), ent_map_key_type(at.type), entry.value, key);
    if (!status)
        status = build_argument(heap_of(at), member->type, entry.value + member->offset, value);
    return insert(at, index, &entry, status);
}

static ent_status remove_at(ent_cursor at, size_t index)
{
    ent_slot *slot = (ent_slot *)at.value;
    if (index >= slot->count)
        return ENT_ERR_NOT_FOUND;
    note_item(at, (uint32_t)index, false);
    ent_slot_close(heap_of(at), at.type, slot, (uint32_t)index, 1);
    return ENT_OK;
}

ent_status ent_list_remove(ent_cursor at, size_t index)
{
    ent_status status = check_write(at, KIND(LIST));
    return status ? status : remove_at(at, index);
}

ent_status ent_map_remove(ent_cursor at, const void *key)
{
    uint32_t index;
    ent_status status = check_write(at, key ? KIND(MAP) : 0);
    if (status)
        return status;
    return search(at.type, at.value, key, &index) ? remove_at(at, index) : ENT_ERR_NOT_FOUND;
}
