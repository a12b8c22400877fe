/* Sizes, alignments and offsets of values: the one rule that the compiler and the runtime share.
 * It gives what a C compiler gives for the generated structs, on every target. */
#include <entdef/schema.h>

#include "tables.h"

typedef struct extent {
    uint64_t size;
    uint32_t align;
    uint32_t flags;
} extent;

static const extent pooled_slot = {sizeof(ent_list), 8, ENT_TYPE_POOLED};

static uint64_t round_up(uint64_t size, uint32_t align)
{
    return (size + align - 1) / align * align;
}

static extent extent_of(const ent_type *type)
{
    return (extent){type->size, type->align, type->flags & ENT_TYPE_POOLED};
}

static extent scalar_extent(uint8_t kind)
{
    static const uint8_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
    return (extent){sizes[kind], sizes[kind], 0};
}

/* Puts `part` after what `whole` holds, and returns its offset. */
static uint32_t append(extent *whole, extent part)
{
    uint64_t offset = round_up(whole->size, part.align);
    whole->size = offset + part.size;
    whole->align = part.align > whole->align ? part.align : whole->align;
    whole->flags |= part.flags;
    return (uint32_t)offset;
}

static extent variant_extent(ent_member *arms, uint32_t count)
{
    extent whole = {2, 2, 0};
    extent widest = {0, 1, 0};
    for (uint32_t i = 0; i < count; i++) {
        if (!arms[i].type)
            continue;
        extent arm = extent_of(arms[i].type);
        widest.size = arm.size > widest.size ? arm.size : widest.size;
        widest.align = arm.align > widest.align ? arm.align : widest.align;
        widest.flags |= arm.flags;
    }
    uint32_t offset = append(&whole, widest);
    for (uint32_t i = 0; i < count; i++)
        arms[i].offset = offset;
    return whole;
}

static extent measure(const ent_type *type, ent_member *members)
{
    extent whole = {0, 1, 0};
    uint64_t count = type->count;
    switch (type->kind) {
    case ENT_KIND_REF:
        return scalar_extent(ENT_KIND_U64);
    case ENT_KIND_VECTOR:
        return (extent){count * 4, 4, 0};
    case ENT_KIND_STR:
        return count ? (extent){count + 1, 1, 0} : pooled_slot;
    case ENT_KIND_BYTES:
        return count ? (extent){count + 4, 4, 0} : pooled_slot;
    case ENT_KIND_ARRAY:
        whole = extent_of(type->item);
        whole.size *= count;
        return whole;
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
        return pooled_slot;
    case ENT_KIND_OPTIONAL:
        whole.size = 1;
        append(&whole, extent_of(type->item));
        return whole;
    case ENT_KIND_STRUCT:
        for (uint32_t i = 0; i < type->member_count; i++)
            members[i].offset = append(&whole, extent_of(members[i].type));
        return whole;
    case ENT_KIND_VARIANT:
        return variant_extent(members, type->member_count);
    default:
        return scalar_extent(type->scalar);
    }
}

ent_status ent_type_lay_out(ent_type *type, ent_member *members)
{
    bool is_vector = type->kind == ENT_KIND_VECTOR;
    bool is_number = type->kind >= ENT_KIND_I8 && type->kind <= ENT_KIND_F64;
    if (type->kind != ENT_KIND_ENUM)
        type->scalar = is_vector ? ENT_KIND_F32 : is_number ? type->kind : 0;

    extent whole = measure(type, members);
    whole.size = round_up(whole.size, whole.align);
    if (whole.size > ENT_MAX_BLOCK_BYTES)
        return ENT_ERR_LIMIT;

    whole.flags |= type->flags & (ENT_TYPE_RANGED | ENT_TYPE_ANGLE | ENT_TYPE_CLAMPED);
    if ((is_number || is_vector) && !whole.flags && type->step == 0)
        whole.flags = ENT_TYPE_PLAIN;
    type->size = (uint32_t)whole.size;
    type->align = (uint8_t)whole.align;
    type->flags = (uint8_t)whole.flags;
    return ENT_OK;
}
