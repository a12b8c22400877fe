/* Building, copying, comparing and freeing values. */
#include "value.h"

#include "map.h"

static bool is_string(const ent_type *type)
{
    return type->kind == ENT_KIND_STR || type->kind == ENT_KIND_BYTES;
}

static bool is_sequence(const ent_type *type)
{
    return type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_MAP;
}

uint32_t ent_type_bound(const ent_type *type)
{
    uint32_t most = ENT_MAX_VALUE_BYTES / (type->item ? type->item->size : 1);
    return type->count && type->count < most ? type->count : most;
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

ent_children ent_children_of(const ent_type *type, const void *value)
{
    ent_children children = {.memory = (uint8_t *)value, .item = type->item};
    switch (type->kind) {
    case ENT_KIND_ARRAY:
        children.count = type->count;
        break;
    case ENT_KIND_STRUCT:
        children.members = type->members;
        children.count = type->member_count;
        break;
    case ENT_KIND_OPTIONAL:
        children.count = children.arm = *children.memory;
        children.memory += type->item->align;
        break;
    case ENT_KIND_VARIANT:
        children.arm = *(const uint16_t *)value;
        if (children.arm < type->member_count) {
            children.item = type->members[children.arm].type;
            children.memory += type->members[children.arm].offset;
            children.count = children.item != NULL;
        }
        break;
    default:
        children.memory = ((const ent_slot *)value)->items;
        children.count = ((const ent_slot *)value)->count;
    }
    return children;
}

ent_status ent_string_build(ent_heap *heap, const ent_type *type, void *value, ent_bytes content)
{
    bool is_text = type->kind == ENT_KIND_STR;
    if (content.size > ent_type_bound(type))
        return ENT_ERR_TOO_LONG;
    if (content.size && !content.data)
        return ENT_ERR_ARGUMENT;
    if (is_text && !ent_text_is_valid(content.data, content.size))
        return ENT_ERR_TEXT;

    uint8_t *bytes = value;
    if (!type->count) {
        ent_slot *slot = value;
        uint32_t capacity = content.size ? content.size + is_text : 0;
        bytes = capacity ? ent_heap_take(heap, capacity) : (uint8_t *)"";
        if (!bytes)
            return ENT_ERR_MEMORY;
        if (capacity)
            bytes[capacity - 1] = 0;
        slot->items = bytes;
        slot->count = content.size;
        slot->capacity = capacity;
    } else if (!is_text) {
        *(uint32_t *)value = content.size;
        bytes += 4;
    }
    if (content.size)
        memcpy(bytes, content.data, content.size);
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
    if (is_string(type))
        return ent_string_build(heap, type, value, (ent_bytes){0});
    if (type->kind == ENT_KIND_ENUM)
        ent_scalar_store(value, type->members[0].value.u, type->size);
    if (!ent_type_is_composite(type))
        return ENT_OK;

    ent_children children = ent_children_of(type, value);
    for (uint32_t i = 0; i < children.count && !status; i++)
        status = ent_value_init(heap, ent_child_type(&children, i), ent_child(&children, i));
    return status;
}

static ent_status clone_composite(ent_heap *heap, const ent_type *type, void *value,
                                  const void *source)
{
    ent_children from = ent_children_of(type, source);
    if (from.count && !from.memory)
        return ENT_ERR_ARGUMENT;
    bool has_arms = type->kind == ENT_KIND_VARIANT || type->kind == ENT_KIND_OPTIONAL;
    ent_status status = ent_value_shape(heap, type, value, has_arms ? from.arm : from.count);
    if (status || !from.count)
        return status;

    ent_children to = ent_children_of(type, value);
    if (to.item && to.item->flags & ENT_TYPE_PLAIN) {
        memcpy(to.memory, from.memory, (size_t)to.count * to.item->size);
        return ENT_OK;
    }
    for (uint32_t i = 0; i < to.count && !status; i++)
        status =
            ent_value_clone(heap, ent_child_type(&to, i), ent_child(&to, i), ent_child(&from, i));
    return !status && type->kind == ENT_KIND_MAP ? ent_map_sort(type, value) : status;
}

ent_status ent_value_clone(ent_heap *heap, const ent_type *type, void *value, const void *source)
{
    if (is_string(type))
        return ent_string_build(heap, type, value, ent_string_view(type, source));
    if (ent_type_is_composite(type))
        return clone_composite(heap, type, value, source);
    if (!ent_scalar_is_valid(type, source))
        return ENT_ERR_RANGE;
    memcpy(value, source, type->size);
    return ENT_OK;
}

void ent_value_free(ent_heap *heap, const ent_type *type, void *value)
{
    if (!ent_type_is_pooled(type))
        return;
    if (ent_type_is_composite(type)) {
        ent_children children = ent_children_of(type, value);
        bool owns_more = !children.item || ent_type_is_pooled(children.item);
        for (uint32_t i = 0; i < children.count && owns_more; i++)
            ent_value_free(heap, ent_child_type(&children, i), ent_child(&children, i));
    }
    if (is_string(type) || is_sequence(type))
        ent_slot_release(heap, type, value);
}

bool ent_value_equal(const ent_type *type, const void *a, const void *b)
{
    if (!ent_type_is_pooled(type))
        return memcmp(a, b, type->size) == 0;
    if (is_string(type)) {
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
