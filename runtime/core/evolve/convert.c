/* Converts values between the types of two schemas. */
#include "convert.h"

#include "value/map.h"

static ent_status convert_enum(ent_names *names, const ent_type *to, void *value,
                               const ent_type *from, const void *source)
{
    const ent_member *had = ent_enum_member(from, ent_integer_load(from, source));
    const ent_member *has = ent_match_or_fall_back(names, from, &had, to);
    if (!has)
        return ENT_ERR_INCOMPATIBLE;
    ent_scalar_store(value, has->value.u, to->size);
    return ENT_OK;
}

bool ent_key_falls_back(ent_names *names, const ent_type *to, const ent_type *from, const void *key)
{
    if (!from->fallbacks || to->kind != ENT_KIND_ENUM)
        return false;
    const ent_member *had = ent_enum_member(from, ent_integer_load(from, key));
    return !had || !ent_match_member(names, from, had, to);
}

/* Replaces a value that has been built already. */
static ent_status overwrite(ent_names *names, ent_heap *heap, const ent_type *to, void *value,
                            const ent_type *from, const void *source)
{
    ent_value_free(heap, to, value);
    memset(value, 0, to->size);
    return ent_value_convert(names, heap, to, value, from, source);
}

static ent_status convert_struct(ent_names *names, ent_heap *heap, const ent_type *to,
                                 uint8_t *value, const ent_type *from, const uint8_t *source)
{
    ent_status status = ent_value_init(heap, to, value);
    for (uint32_t i = 0; i < from->member_count && !status; i++) {
        const ent_member *had = &from->members[i], *has = ent_match_member(names, from, had, to);
        if (has)
            status = overwrite(names, heap, has->type, value + has->offset, had->type,
                               source + had->offset);
    }
    return status;
}

static ent_status insert_entry(ent_names *names, ent_heap *heap, const ent_type *to, ent_slot *map,
                               uint32_t index, const ent_type *from, const uint8_t *entry)
{
    ent_status status = ent_slot_open(heap, to, map, index, 1);
    if (status)
        return status;
    uint8_t *made = ent_slot_item(to, map, index);
    const ent_member *had = ent_map_value(from), *has = ent_map_value(to);
    status =
        ent_value_convert(names, heap, ent_map_key_type(to), made, ent_map_key_type(from), entry);
    if (status)
        return status;
    return ent_value_convert(names, heap, has->type, made + has->offset, had->type,
                             entry + had->offset);
}

/* An entry takes its key's fallback only where that is free, so the other entries go first. */
static ent_status convert_map(ent_names *names, ent_heap *heap, const ent_type *to, ent_slot *map,
                              const ent_type *from, const ent_slot *source)
{
    const ent_type *from_key = ent_map_key_type(from), *to_key = ent_map_key_type(to);
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < source->count && !status; i++) {
        const uint8_t *entry = ent_slot_item(from, source, i);
        if (!ent_key_falls_back(names, to_key, from_key, entry))
            status = insert_entry(names, heap, to, map, map->count, from, entry);
    }
    if (!status)
        status = ent_map_sort(to, map);
    for (uint32_t i = 0; from_key->fallbacks && i < source->count && !status; i++) {
        const uint8_t *entry = ent_slot_item(from, source, i);
        uint64_t key = 0;
        uint32_t index;
        if (!ent_key_falls_back(names, to_key, from_key, entry))
            continue;
        status = convert_enum(names, to_key, &key, from_key, entry);
        if (!status && !ent_map_search(to, map, ent_entry_key(to, &key), &index))
            status = insert_entry(names, heap, to, map, index, from, entry);
    }
    return status;
}

/* Of two types in one schema. In a peer's, only those with members are shared by address. */
static bool is_same_type(const ent_type *a, const ent_type *b)
{
    if (a == b)
        return true;
    if (!a || !b || a->members || a->kind != b->kind || a->count != b->count ||
        ent_type_is_quat(a) != ent_type_is_quat(b))
        return false;
    if (a->kind == ENT_KIND_MAP)
        return is_same_type(ent_map_key_type(a), ent_map_key_type(b)) &&
               is_same_type(ent_map_value(a)->type, ent_map_value(b)->type);
    return is_same_type(a->item, b->item);
}

/* Arrays, lists, optionals and variants: what the source lacks takes its default. */
static ent_status convert_items(ent_names *names, ent_heap *heap, const ent_type *to, void *value,
                                const ent_type *from, const void *source)
{
    ent_children had = ent_children_of(from, source);
    size_t shape = to->kind == ENT_KIND_ARRAY ? to->count : had.count;
    if (to->kind == ENT_KIND_VARIANT) {
        const ent_member *given = &from->members[had.arm], *matched = given;
        const ent_member *arm = ent_match_or_fall_back(names, from, &matched, to);
        if (!arm)
            return ENT_ERR_INCOMPATIBLE;
        shape = (size_t)(arm - to->members);
        if (!is_same_type(given->type, matched->type))
            had.count = 0;
    }
    ent_status status = ent_value_shape(heap, to, value, shape);
    ent_children has = ent_children_of(to, value);
    for (uint32_t i = 0; i < has.count && !status; i++) {
        status = i < had.count ? ent_value_convert(names, heap, has.item, ent_child(&has, i),
                                                   had.item, ent_child(&had, i))
                               : ent_value_init(heap, has.item, ent_child(&has, i));
    }
    return status;
}

ent_status ent_value_convert(ent_names *names, ent_heap *heap, const ent_type *to, void *value,
                             const ent_type *from, const void *source)
{
    if (ent_becomes_optional(from, to)) {
        ent_value_shape(heap, to, value, 1);
        value = ent_children_of(to, value).memory;
        to = to->item;
    }
    if (ent_leaves_optional(from, to)) {
        source = ent_children_of(from, source).memory;
        from = from->item;
    }
    if (!ent_kinds_fit(from, to) && !ent_kinds_fit(to, from))
        return ENT_ERR_INCOMPATIBLE;
    if (to->kind == ENT_KIND_STRUCT)
        return convert_struct(names, heap, to, value, from, source);
    if (to->kind == ENT_KIND_MAP)
        return convert_map(names, heap, to, value, from, source);
    if (ent_type_is_composite(to))
        return convert_items(names, heap, to, value, from, source);
    if (to->kind == ENT_KIND_STR || to->kind == ENT_KIND_BYTES)
        return ent_string_build(heap, to, value, ent_string_view(from, source));
    if (to->kind == ENT_KIND_ENUM)
        return convert_enum(names, to, value, from, source);

    if (to->kind == from->kind) {
        memcpy(value, source, to->size);
    } else if (ent_kind_is_float(to->kind) || ent_kind_is_float(from->kind)) {
        ent_lane_store(to, value, 0, ent_lane_load(from, source, 0));
    } else {
        ent_scalar_store(value, ent_integer_load(from, source).u, to->size);
    }
    return ENT_OK;
}
