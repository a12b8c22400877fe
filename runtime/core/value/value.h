/* Values in memory, driven by their ent_type.
 *
 * A value that the runtime holds is canonical: it is valid for its type, its padding and unused
 * bytes are zero, and its maps are sorted. So two values without pooled storage are equal exactly
 * when their bytes are. Zeroed memory owns nothing, so a half-built value can always be freed. */
#ifndef ENT_VALUE_H
#define ENT_VALUE_H

#include "base/bits.h"
#include "base/heap.h"
#include "base/invariant.h"
#include "base/utf8.h"

/* The runtime's view of ent_text, ent_bytes and every list. `capacity` is zero where it owns
 * nothing; for text it counts the NUL. For a list or map, only value/slot.c knows what it means. */
typedef struct ENT_MAY_ALIAS ent_slot {
    ENT_POINTER(uint8_t, items);
    uint32_t count;
    uint32_t capacity;
} ent_slot;

static inline bool ent_kind_is_signed(unsigned kind)
{
    return kind >= ENT_KIND_I8 && kind <= ENT_KIND_I64;
}

static inline bool ent_kind_is_integer(unsigned kind)
{
    return kind >= ENT_KIND_I8 && kind <= ENT_KIND_U64;
}

static inline bool ent_kind_is_float(unsigned kind)
{
    return kind == ENT_KIND_F32 || kind == ENT_KIND_F64;
}

static inline bool ent_type_is_pooled(const ent_type *type)
{
    return type->flags & ENT_TYPE_POOLED;
}

/* Text or bytes, bounded or not. */
static inline bool ent_type_is_string(const ent_type *type)
{
    return type->kind == ENT_KIND_STR || type->kind == ENT_KIND_BYTES;
}

/* Whether it is made of other values. */
static inline bool ent_type_is_composite(const ent_type *type)
{
    return type->kind >= ENT_KIND_ARRAY;
}

/* What an optional holds; any other type is itself. */
static inline const ent_type *ent_type_held(const ent_type *type)
{
    return type->kind == ENT_KIND_OPTIONAL ? type->item : type;
}

/* Whether `component` is `ancestor` or inherits from it. */
static inline bool ent_component_is(const ent_component *component, const ent_component *ancestor)
{
    while (component && component != ancestor)
        component = component->parent;
    return component != NULL;
}

/* The bit of its @position; or its `property_count`, if it has none. */
static inline uint32_t ent_layout_position_bit(const ent_layout *layout)
{
    uint32_t bit = 0;
    while (bit < layout->property_count && !(layout->properties[bit].flags & ENT_PROPERTY_POSITION))
        bit++;
    return bit;
}

/* The count of its properties, if it has no @predicted one. */
static inline uint32_t ent_layout_last_call_bit(const ent_layout *layout)
{
    uint32_t bit = layout->property_count;
    while (bit-- && !(layout->properties[bit].flags & ENT_PROPERTY_LAST_CALL))
        continue;
    return bit < layout->property_count ? bit : layout->property_count;
}

/* A vector has several lanes of kind `scalar`, and any other number has one. */
static inline uint32_t ent_type_lanes(const ent_type *type)
{
    return type->kind == ENT_KIND_VECTOR ? type->count : 1;
}

static inline uint32_t ent_type_lane_size(const ent_type *type)
{
    return type->kind == ENT_KIND_VECTOR ? 4 : type->size;
}

/* The bits of a scalar of 1, 2, 4 or 8 bytes, zero-extended. */
static inline uint64_t ent_scalar_load(const void *value, uint32_t size)
{
    uint16_t half;
    uint32_t word;
    uint64_t wide;
    switch (size) {
    case 1:
        return *(const uint8_t *)value;
    case 2:
        memcpy(&half, value, 2);
        return half;
    case 4:
        memcpy(&word, value, 4);
        return word;
    default:
        memcpy(&wide, value, 8);
        return wide;
    }
}

static inline void ent_scalar_store(void *value, uint64_t bits, uint32_t size)
{
    uint16_t half = (uint16_t)bits;
    uint32_t word = (uint32_t)bits;
    switch (size) {
    case 1:
        *(uint8_t *)value = (uint8_t)bits;
        break;
    case 2:
        memcpy(value, &half, 2);
        break;
    case 4:
        memcpy(value, &word, 4);
        break;
    default:
        memcpy(value, &bits, 8);
    }
}

/* An integer or enum, sign-extended if it is signed. */
static inline ent_number ent_integer_load(const ent_type *type, const void *value)
{
    uint32_t top_bit = (type->size * 8 - 1) % 64;
    uint64_t sign = ent_kind_is_signed(type->scalar) ? (uint64_t)1 << top_bit : 0;
    return (ent_number){.u = (ent_scalar_load(value, type->size) ^ sign) - sign};
}

static inline double ent_number_as_double(const ent_type *type, ent_number number)
{
    if (ent_kind_is_float(type->scalar))
        return number.f;
    return ent_kind_is_signed(type->scalar) ? (double)number.i : (double)number.u;
}

double ent_lane_load(const ent_type *type, const void *value, uint32_t lane);
/* `number` must fit the lane. */
void ent_lane_store(const ent_type *type, void *value, uint32_t lane, double number);

static inline bool ent_type_is_quat(const ent_type *type)
{
    return type->kind == ENT_KIND_VECTOR && type->name && strcmp(type->name, "quat") == 0;
}

/* Whether a value with no default is (0, 0, 0, 1). A quat whose range leaves that out is zero. */
static inline bool ent_starts_as_identity(const ent_type *type)
{
    bool is_ranged = type->flags & ENT_TYPE_RANGED;
    return ent_type_is_quat(type) && (!is_ranged || (type->min.f <= 0 && type->max.f >= 1));
}

/* The member that this one's @fallback names, or NULL. */
static inline const ent_member *ent_fallback_of(const ent_type *type, const ent_member *member)
{
    uint32_t number = type->fallbacks ? type->fallbacks[member - type->members] : 0;
    return number ? &type->members[number - 1] : NULL;
}

const ent_member *ent_enum_member(const ent_type *type, ent_number value);
/* Whether a bool, number, enum, ref or vector is one that its type allows. */
bool ent_scalar_is_valid(const ent_type *type, const void *value);
/* Brings a @clamp value into its range. Returns whether it is then valid, which NaN is not. */
bool ent_scalar_admit(const ent_type *type, void *value);

/* The content of text or bytes, bounded or not. */
ent_bytes ent_string_view(const ent_type *type, const void *value);

/* The values directly inside a composite one: members, items, entries, or the one that an optional
 * or a variant holds at present. */
typedef struct ent_children {
    uint8_t *memory;
    const ent_type *item;      /* of every child, unless it is a struct */
    const ent_member *members; /* a struct's */
    uint32_t count;
    uint32_t arm; /* of a variant; for an optional, whether it is present */
} ent_children;

static inline ent_children ent_children_of(const ent_type *type, const void *value)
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

static inline const ent_type *ent_child_type(const ent_children *children, uint32_t index)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): where there is a child, one is set */
    return children->item ? children->item : children->members[index].type;
}

static inline uint8_t *ent_child(const ent_children *children, uint32_t index)
{
    if (children->item)
        return children->memory + (size_t)index * children->item->size;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): likewise */
    return children->memory + children->members[index].offset;
}

/* These build a value in zeroed memory. After a failure it must still be freed. */
ent_status ent_value_init(ent_heap *heap, const ent_type *type, void *value);
/* The same for one field of the struct at `value`. Neither checks a default against its range: a
 * method's argument starts at zero, which may lie outside it. */
ent_status ent_field_init(ent_heap *heap, const ent_type *type, const ent_member *field,
                          void *value);
ent_status ent_value_clone(ent_heap *heap, const ent_type *type, void *value, const void *source);
/* From a caller's argument: NULL for the default, or a view for any text or bytes. */
ent_status ent_value_build(ent_heap *heap, const ent_type *type, void *value, const void *argument);
/* This one may also replace text or bytes in place, even by a part of itself. If it fails, the
 * value is as it was. */
ent_status ent_string_build(ent_heap *heap, const ent_type *type, void *value, ent_bytes content);
/* Gives a list, map or array `count` zeroed items, a variant its arm, or an optional its flag. */
ent_status ent_value_shape(ent_heap *heap, const ent_type *type, void *value, size_t count_or_arm);

/* Frees the pooled storage, and leaves the value's own bytes as they are. */
void ent_value_free(ent_heap *heap, const ent_type *type, void *value);
bool ent_value_equal(const ent_type *type, const void *a, const void *b);
/* Whether it holds no NaN and no infinity, at any depth. */
bool ent_value_is_finite(const ent_type *type, const void *value);
/* The bytes of all its text and items, which is what a decoder claims for it. */
uint64_t ent_value_pooled_bytes(const ent_type *type, const void *value);

/* The most items that a list or map may hold, or bytes that text or bytes may. */
uint32_t ent_type_bound(const ent_type *type);

/* Opens `count` zeroed items at `index` of a list or map, or frees and closes them. */
ent_status ent_slot_open(ent_heap *heap, const ent_type *type, ent_slot *slot, uint32_t index,
                         size_t count);
void ent_slot_close(ent_heap *heap, const ent_type *type, ent_slot *slot, uint32_t index,
                    uint32_t count);
/* ent_slot_open in three steps, of which only the first can fail, and it changes nothing. It gives
 * `spare` a larger block if `more` items would need one. The second moves the items there, and the
 * third opens some of that room. None of them looks at the type's bound. */
bool ent_slot_reserve(ent_heap *heap, const ent_type *type, const ent_slot *slot, size_t more,
                      ent_slot *spare);
void ent_slot_adopt(ent_heap *heap, const ent_type *type, ent_slot *slot, ent_slot *spare);
void ent_slot_widen(const ent_type *type, ent_slot *slot, uint32_t index, uint32_t count);
/* Frees the block of text, bytes, a list or a map, and nothing that its items hold. */
void ent_slot_release(ent_heap *heap, const ent_type *type, ent_slot *slot);

/* Zeroed room for one value while it is built and checked. */
typedef struct ent_temporary {
    const ent_type *type;
    uint8_t *value; /* NULL when out of memory */
    ENT_ALIGN8 uint64_t small[32];
} ent_temporary;

ent_status ent_temporary_init(ent_temporary *temporary, ent_heap *heap, const ent_type *type);
/* Exchanges it with `value`. */
void ent_temporary_swap(ent_temporary *temporary, void *value);
/* Frees the room, and the value that is in it. */
void ent_temporary_fini(ent_temporary *temporary, ent_heap *heap);

#endif
