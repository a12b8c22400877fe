/* Building, copying, comparing and freeing values. */
#include "value.h"

#include "map.h"

#include <math.h>

static bool is_sequence(const ent_type *type)
{
    return type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_MAP;
}

uint32_t ent_type_bound(const ent_type *type)
{
    uint32_t item_size = type->item ? type->item->size : 1;
    if (type->count && (uint64_t)type->count * item_size <= ENT_MAX_VALUE_BYTES)
        return type->count;
    return ENT_MAX_VALUE_BYTES / item_size;
}

ent_bytes ent_string_view(const ent_type *type, const void *value)
{
    if (!type->count) {
        const ent_slot *slot = value;
        return (ent_bytes){.data = slot->items, .size = slot->count};
    }
    const uint8_t *bytes = value;
    if (type->kind == ENT_KIND_BYTES)
        return (ent_bytes){.data = bytes + 4, .size = *(const uint32_t *)value};
    const uint8_t *end = memchr(bytes, 0, type->size);
    return (ent_bytes){.data = bytes, .size = end ? (uint32_t)(end - bytes) : type->size};
}

static ent_status check_string(const ent_type *type, ent_bytes content)
{
    if (content.size > ent_type_bound(type))
        return ENT_ERR_TOO_LONG;
    if (content.size && !content.data)
        return ENT_ERR_ARGUMENT;
    if (type->kind == ENT_KIND_STR && !ent_text_is_valid(content.data, content.size))
        return ENT_ERR_TEXT;
    return ENT_OK;
}

static void store_bounded(const ent_type *type, uint8_t *value, ent_bytes content)
{
    uint32_t start = type->kind == ENT_KIND_BYTES ? 4 : 0, end = start + content.size;
    if (content.size)
        memmove(value + start, content.data, content.size);
    if (start)
        memcpy(value, &content.size, start);
    memset(value + end, 0, type->size - end);
}

/* It keeps its block if a new one would be of the same size. */
static ent_status store_pooled(ent_heap *heap, const ent_type *type, ent_slot *slot,
                               ent_bytes content)
{
    uint32_t capacity = content.size ? content.size + (type->kind == ENT_KIND_STR) : 0;
    bool keeps_block = capacity && slot->capacity &&
                       ent_heap_block_size(capacity) == ent_heap_block_size(slot->capacity);
    uint8_t *bytes = keeps_block ? slot->items : NULL;
    if (capacity && !keeps_block && !(bytes = ent_heap_take(heap, capacity)))
        return ENT_ERR_MEMORY;
    if (content.size)
        memmove(bytes, content.data, content.size);
    if (capacity > content.size)
        bytes[content.size] = 0;
    if (!keeps_block)
        ent_slot_release(heap, type, slot);
    slot->items = bytes ? bytes : (uint8_t *)"";
    slot->count = content.size;
    slot->capacity = capacity;
    return ENT_OK;
}

ent_status ent_string_build(ent_heap *heap, const ent_type *type, void *value, ent_bytes content)
{
    ent_status status = check_string(type, content);
    if (status)
        return status;
    if (!type->count)
        return store_pooled(heap, type, value, content);
    store_bounded(type, value, content);
    return ENT_OK;
}

ent_status ent_value_shape(ent_heap *heap, const ent_type *type, void *value, size_t count_or_arm)
{
    if (is_sequence(type))
        return ent_slot_open(heap, type, value, 0, count_or_arm);
    if (type->kind == ENT_KIND_ARRAY)
        return count_or_arm == type->count ? ENT_OK : ENT_ERR_RANGE;
    if (type->kind == ENT_KIND_STRUCT)
        return ENT_OK;
    bool is_variant = type->kind == ENT_KIND_VARIANT;
    if (count_or_arm >= (is_variant ? type->member_count : 2))
        return ENT_ERR_RANGE;
    ent_scalar_store(value, count_or_arm, is_variant ? 2 : 1);
    return ENT_OK;
}

ent_status ent_field_init(ent_heap *heap, const ent_type *type, const ent_member *field,
                          void *value)
{
    void *place = ent_at(value, field->offset);
    if (!type->defaults)
        return ent_value_init(heap, field->type, place);
    if (ent_type_is_pooled(field->type))
        return ent_value_clone(heap, field->type, place, ent_at(type->defaults, field->offset));
    memcpy(place, ent_at(type->defaults, field->offset), field->type->size);
    return ENT_OK;
}

ent_status ent_value_init(ent_heap *heap, const ent_type *type, void *value)
{
    ent_status status = ENT_OK;
    if (type->defaults) {
        for (uint32_t i = 0; i < type->member_count && !status; i++)
            status = ent_field_init(heap, type, &type->members[i], value);
        return status;
    }
    if (ent_type_is_string(type))
        return ent_string_build(heap, type, value, (ent_bytes){0});
    if (type->kind == ENT_KIND_ENUM)
        ent_scalar_store(value, type->members[0].value.u, type->size);
    if (ent_starts_as_identity(type))
        ent_lane_store(type, value, 3, 1);
    if (!ent_type_is_composite(type))
        return ENT_OK;

    ent_children children = ent_children_of(type, value);
    for (uint32_t i = 0; i < children.count && !status; i++)
        status = ent_value_init(heap, ent_child_type(&children, i), ent_child(&children, i));
    return status;
}

/* Values of one type, each `stride` bytes after the last. A struct is cloned a field at a time for
 * all of them, so that each field's type is looked at once. */
typedef struct run {
    uint8_t *to;
    const uint8_t *from;
    size_t count, stride;
} run;

enum {
    RUN_ITEMS = 64 /* few enough to stay in the cache from one field to the next */
};

static ent_status clone_run(ent_heap *heap, const ent_type *type, const run *values);

ENT_INLINE void copy_each(run values, size_t size)
{
    for (size_t i = 0; i < values.count; i++)
        memcpy(values.to + i * values.stride, values.from + i * values.stride, size);
}

ENT_INLINE ent_status clone_scalars(const ent_type *type, run values)
{
    for (size_t i = 0; !(type->flags & ENT_TYPE_PLAIN) && i < values.count; i++) {
        if (!ent_scalar_is_valid(type, values.from + i * values.stride))
            return ENT_ERR_RANGE;
    }
    if (type->size == 4)
        copy_each(values, 4);
    else if (type->size == 8)
        copy_each(values, 8);
    else if (type->size == 2)
        copy_each(values, 2);
    else if (type->size == 1)
        copy_each(values, 1);
    else
        copy_each(values, type->size);
    return ENT_OK;
}

/* Where the count is a constant 1, the loops over it go away. */
ENT_INLINE ent_status clone_structs(ent_heap *heap, const ent_type *type, run values)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < type->member_count && !status; i++) {
        const ent_member *member = &type->members[i];
        run fields = {values.to + member->offset, values.from + member->offset, values.count,
                      values.stride};
        if (member->type->kind <= ENT_KIND_VECTOR)
            status = clone_scalars(member->type, fields);
        else
            status = clone_run(heap, member->type,
                               &(run){fields.to, fields.from, fields.count, fields.stride});
    }
    return status;
}

static ent_status clone_items(ent_heap *heap, const ent_type *type, void *value, const void *source)
{
    ent_children from = ent_children_of(type, source);
    if (from.count && !from.memory)
        return ENT_ERR_ARGUMENT;
    bool has_arms = type->kind == ENT_KIND_VARIANT || type->kind == ENT_KIND_OPTIONAL;
    ent_status status = ent_value_shape(heap, type, value, has_arms ? from.arm : from.count);
    ent_children to = ent_children_of(type, value);
    if (status || !to.count || !to.item)
        return status;
    if (to.item->flags & ENT_TYPE_PLAIN) {
        memcpy(to.memory, from.memory, (size_t)to.count * to.item->size);
        return ENT_OK;
    }
    for (uint32_t i = 0; i < to.count && !status; i += RUN_ITEMS) {
        uint32_t count = to.count - i < RUN_ITEMS ? to.count - i : RUN_ITEMS;
        run items = {ent_child(&to, i), ent_child(&from, i), count, to.item->size};
        status = clone_run(heap, to.item, &items);
    }
    return !status && type->kind == ENT_KIND_MAP ? ent_map_sort(type, value) : status;
}

static ent_status clone_run(ent_heap *heap, const ent_type *type, const run *values)
{
    if (type->kind <= ENT_KIND_VECTOR)
        return clone_scalars(type, *values);
    if (type->kind == ENT_KIND_STRUCT)
        return clone_structs(heap, type, *values);
    ent_status status = ENT_OK;
    for (size_t i = 0; i < values->count && !status; i++) {
        uint8_t *to = values->to + i * values->stride;
        const uint8_t *from = values->from + i * values->stride;
        if (ent_type_is_string(type))
            status = ent_string_build(heap, type, to, ent_string_view(type, from));
        else
            status = clone_items(heap, type, to, from);
    }
    return status;
}

ent_status ent_value_clone(ent_heap *heap, const ent_type *type, void *value, const void *source)
{
    if (type->kind == ENT_KIND_STRUCT)
        return clone_structs(heap, type, (run){value, source, 1, 0});
    return clone_run(heap, type, &(run){value, source, 1, 0});
}

ent_status ent_value_build(ent_heap *heap, const ent_type *type, void *value, const void *argument)
{
    if (!argument)
        return ent_value_init(heap, type, value);
    if (!ent_type_is_string(type))
        return ent_value_clone(heap, type, value, argument);
    const ent_slot *view = argument;
    return ent_string_build(heap, type, value, ent_bytes_of(view->items, view->count));
}

void ent_value_free(ent_heap *heap, const ent_type *type, void *value)
{
    if (!ent_type_is_pooled(type))
        return;
    if (ent_type_is_composite(type)) {
        ent_children children = ent_children_of(type, value);
        bool owns_more = !children.item || ent_type_is_pooled(children.item);
        for (uint32_t i = 0; i < children.count && owns_more; i++) {
            if (ent_type_is_pooled(ent_child_type(&children, i)))
                ent_value_free(heap, ent_child_type(&children, i), ent_child(&children, i));
        }
    }
    if (ent_type_is_string(type) || is_sequence(type))
        ent_slot_release(heap, type, value);
}

bool ent_value_equal(const ent_type *type, const void *a, const void *b)
{
    if (type->kind < ENT_KIND_VECTOR)
        return ent_scalar_load(a, type->size) == ent_scalar_load(b, type->size);
    if (!ent_type_is_pooled(type))
        return memcmp(a, b, type->size) == 0;
    if (ent_type_is_string(type)) {
        const ent_slot *left = a, *right = b;
        return left->count == right->count &&
               (!left->count || memcmp(left->items, right->items, left->count) == 0);
    }
    ent_children left = ent_children_of(type, a), right = ent_children_of(type, b);
    if (left.count != right.count || left.arm != right.arm)
        return false;
    if (left.count && left.item && !ent_type_is_pooled(left.item))
        return memcmp(left.memory, right.memory, (size_t)left.count * left.item->size) == 0;
    for (uint32_t i = 0; i < left.count; i++) {
        if (!ent_value_equal(ent_child_type(&left, i), ent_child(&left, i), ent_child(&right, i)))
            return false;
    }
    return true;
}

bool ent_value_is_finite(const ent_type *type, const void *value)
{
    if (!ent_type_is_composite(type)) {
        bool has_floats = type->kind == ENT_KIND_VECTOR || ent_kind_is_float(type->kind);
        for (uint32_t lane = 0; has_floats && lane < ent_type_lanes(type); lane++) {
            if (!isfinite(ent_lane_load(type, value, lane)))
                return false;
        }
        return true;
    }
    ent_children children = ent_children_of(type, value);
    if (children.item && ent_kind_is_integer(children.item->kind))
        return true;
    for (uint32_t i = 0; i < children.count; i++) {
        if (!ent_value_is_finite(ent_child_type(&children, i), ent_child(&children, i)))
            return false;
    }
    return true;
}

uint64_t ent_value_pooled_bytes(const ent_type *type, const void *value)
{
    if (!ent_type_is_pooled(type))
        return 0;
    if (!ent_type_is_composite(type))
        return ((const ent_slot *)value)->count;
    ent_children children = ent_children_of(type, value);
    uint64_t bytes = 0;
    if (is_sequence(type))
        bytes = (uint64_t)children.count * type->item->size;
    if (children.item && !ent_type_is_pooled(children.item))
        return bytes;
    for (uint32_t i = 0; i < children.count; i++)
        bytes += ent_value_pooled_bytes(ent_child_type(&children, i), ent_child(&children, i));
    return bytes;
}

ent_status ent_temporary_init(ent_temporary *temporary, ent_heap *heap, const ent_type *type)
{
    bool is_small = type->size <= sizeof temporary->small;
    temporary->type = type;
    temporary->value = is_small ? (uint8_t *)temporary->small : ent_heap_take(heap, type->size);
    if (!temporary->value)
        return ENT_ERR_MEMORY;
    memset(temporary->value, 0, type->size);
    return ENT_OK;
}

void ent_temporary_swap(ent_temporary *temporary, void *value)
{
    ent_swap_bytes(temporary->value, value, temporary->type->size);
}

void ent_temporary_fini(ent_temporary *temporary, ent_heap *heap)
{
    if (!temporary->value)
        return;
    ent_value_free(heap, temporary->type, temporary->value);
    if (temporary->value != (uint8_t *)temporary->small)
        ent_heap_give(heap, temporary->value, temporary->type->size);
}
