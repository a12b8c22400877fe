/* The short ways to a component, to a property, and from a script's key to a step. Each does the
 * usual case with no call, and otherwise does nothing, and leaves the case to the general way. */
#ifndef ENT_SCRIPT_QUICK_H
#define ENT_SCRIPT_QUICK_H

#include "reads.h"

/* An interpreter keeps one copy of each name in its code, so answers are cached by the text's
 * address, and checked against the text itself. */
ENT_INLINE ent_known_name *ent_script_name_slot(ent_script *script, const void *scope,
                                                const char *chars)
{
    uint64_t hash = ((uintptr_t)scope * 31u + (uintptr_t)chars) * 0x9e3779b97f4a7c15u;
    return &script->names[hash >> (64 - ENT_SCRIPT_NAME_BITS)];
}

/* What ent_script_look_up last gave for the name, or ENT_NO_NAME. */
ENT_INLINE uint32_t ent_script_recall(ent_script *script, const void *scope, const char *chars,
                                      size_t size)
{
    const ent_known_name *known = ent_script_name_slot(script, scope, chars);
    if (known->scope != scope || known->size != size)
        return ENT_NO_NAME;
    for (size_t i = 0; i < size; i++) {
        if (known->name[i] != chars[i])
            return ENT_NO_NAME;
    }
    return known->index;
}

/* The name's index in an entity or a part, as ENT_SCOPE_LAYOUT counts; or ENT_NO_NAME. */
ENT_INLINE uint32_t ent_quick_index(const ent_proxy *proxy, const char *chars, size_t size)
{
    if (proxy->role > ENT_PROXY_PART || !proxy->entity_type || !proxy->script->def.world)
        return ENT_NO_NAME;
    const void *scope =
        proxy->instance ? (const void *)proxy->instance : proxy->entity_type->layout;
    return ent_script_recall(proxy->script, scope, chars, size);
}

/* The instance with that index, or NULL. */
ENT_INLINE const ent_instance *ent_quick_part(const ent_proxy *proxy, uint32_t index)
{
    if (index == ENT_NO_NAME || index < proxy->entity_type->layout->property_count)
        return nullptr;
    const ent_layout *layout = proxy->entity_type->layout;
    return &layout->instances[index - layout->property_count];
}

ENT_INLINE const ent_property *ent_quick_property(const ent_proxy *proxy, uint32_t index)
{
    if (index == ENT_NO_NAME || index >= proxy->entity_type->layout->property_count)
        return nullptr;
    return &proxy->entity_type->layout->properties[index];
}

/* Reads a property. For a HELD, the script gets ent_quick_proxy. */
ENT_INLINE bool ent_quick_get(const ent_proxy *proxy, uint32_t index, ent_datum *result)
{
    const ent_property *property = ent_quick_property(proxy, index);
    if (!property)
        return false;
    const ent_entity *entity = ent_proxy_find(proxy);
    if (entity)
        ent_script_load_into(proxy->script, property->type, ent_get(entity, property), result);
    return entity != nullptr;
}

ENT_INLINE ent_proxy ent_quick_proxy(const ent_proxy *proxy, uint32_t index, const ent_type *type)
{
    ent_proxy property = ent_proxy_inside(proxy, &(ent_script_step){.index = index}, type);
    property.parent = nullptr;
    return property;
}

/* An integer type's least and greatest values. */
ENT_INLINE void ent_integer_limits(const ent_type *type, uint64_t *least, uint64_t *most)
{
    bool is_signed = ent_kind_is_signed(type->kind), is_ranged = type->flags & ENT_TYPE_RANGED;
    *most = is_ranged ? type->max.u : UINT64_MAX >> (64 - type->size * 8 + is_signed);
    *least = is_ranged ? type->min.u : is_signed ? ~*most : 0;
}

/* `bits` is an int64_t if `is_negative`. */
ENT_INLINE bool ent_integer_fits(const ent_type *type, uint64_t bits, bool is_negative)
{
    uint64_t least, most;
    ent_integer_limits(type, &least, &most);
    return is_negative == (ent_kind_is_signed(type->kind) && (int64_t)bits < 0) &&
           bits - least <= most - least;
}

/* The lane of a vector that has that name, or ENT_NO_NAME. */
ENT_INLINE uint32_t ent_lane_named(const ent_type *vector, const char *chars, size_t size)
{
    for (uint32_t lane = 0; size == 1 && vector->count <= 4 && lane < vector->count; lane++) {
        if (chars[0] == "xyzw"[lane])
            return lane;
    }
    return ENT_NO_NAME;
}

/* The step into a value that a field's, an arm's or a lane's name is. */
ENT_INLINE bool ent_quick_name_step(const ent_proxy *proxy, const char *chars, size_t size,
                                    ent_script_step *step)
{
    if (proxy->role != ENT_PROXY_VALUE || !proxy->script->def.world)
        return false;
    uint32_t index = ENT_NO_NAME;
    if (proxy->type->kind >= ENT_KIND_STRUCT)
        index = ent_script_recall(proxy->script, proxy->type, chars, size);
    else if (proxy->type->kind == ENT_KIND_VECTOR)
        index = ent_lane_named(proxy->type, chars, size);
    *step = (ent_script_step){.index = index};
    return index != ENT_NO_NAME;
}

/* The same for an index or an integer key. */
ENT_INLINE bool ent_quick_integer_step(const ent_proxy *proxy, int64_t key, ent_script_step *step)
{
    if (key < 0 || !proxy->script->def.world || !ent_proxy_has_items(proxy))
        return false;
    *step = (ent_script_step){.index = (uint64_t)key};
    if (proxy->type->kind != ENT_KIND_MAP) {
        step->index -= proxy->script->language->first_index;
        return true;
    }
    const ent_type *type = ent_map_key_type(proxy->type);
    return ent_kind_is_integer(type->kind) && ent_integer_fits(type, step->index, false);
}

/* Compares, stores and marks a scalar of `size` bytes, which are the low ones of `bits`. */
ENT_INLINE void ent_store_scalar(ent_entity *entity, uint32_t bit, void *field, uint64_t bits,
                                 uint32_t size)
{
    ent_note_if_saved(entity, bit);
    if (size == 4) {
        ent_set_floats(entity, bit, field, &(uint32_t){(uint32_t)bits}, 4);
    } else if ((ent_scalar_load(field, size) ^ bits) << (64 - size * 8)) {
        ent_scalar_store(field, bits, size);
        ent_mark_dirty(entity, bit);
    }
}

ENT_INLINE bool ent_quick_set_integer(const ent_proxy *proxy, uint32_t index, int64_t value)
{
    const ent_property *property = ent_quick_property(proxy, index);
    if (!property || !ent_kind_is_integer(property->type->kind) ||
        !ent_integer_fits(property->type, (uint64_t)value, value < 0))
        return false;
    ent_entity *entity = ent_proxy_find(proxy);
    if (!entity || !ent_is_writable(entity, index))
        return false;
    ent_store_scalar(entity, index, ent_at(entity, property->at), (uint64_t)value,
                     property->type->size);
    return true;
}

#endif
