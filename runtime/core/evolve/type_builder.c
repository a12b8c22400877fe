/* The rules that every type keeps, wherever it was read from. */
#include "type_builder.h"

#include "value/tables.h"
#include "value/value.h"

bool ent_builder_require(ent_type_builder *builder, bool condition)
{
    if (!condition && !*builder->status)
        *builder->status = ENT_ERR_MALFORMED;
    return !*builder->status;
}

void *ent_builder_alloc(ent_type_builder *builder, size_t count, size_t size)
{
    if (*builder->status)
        return NULL;
    if (builder->max_bytes && builder->arena->bytes + (uint64_t)count * size > builder->max_bytes) {
        *builder->status = ENT_ERR_LIMIT;
        return NULL;
    }
    void *memory = ent_arena_alloc(builder->arena, count * size);
    if (!memory)
        *builder->status = ENT_ERR_MEMORY;
    return memory;
}

static bool is_well_formed(const ent_type *type)
{
    switch (type->kind) {
    case ENT_KIND_VECTOR:
        return type->count >= 2 && type->count <= 16;
    case ENT_KIND_ARRAY:
        return type->item && type->count;
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
    case ENT_KIND_OPTIONAL:
        return type->item != NULL;
    case ENT_KIND_ENUM:
        return type->member_count && ent_kind_is_integer(type->scalar);
    case ENT_KIND_VARIANT:
        return type->member_count && type->member_count <= UINT16_MAX + 1;
    case ENT_KIND_STRUCT:
        for (uint32_t i = 0; i < type->member_count; i++) {
            if (!type->members[i].type)
                return false;
        }
        return type->member_count > 0;
    default:
        return type->kind < ENT_KIND_VARIANT;
    }
}

static void rise_above(ent_built_type *whole, const ent_type *part)
{
    const ent_built_type *built = (const ent_built_type *)part;
    if (built && built->height >= whole->height)
        whole->height = built->height + 1;
}

ent_type *ent_build_type(ent_type_builder *builder, ent_type draft, ent_member *members)
{
    ent_built_type *built =
        ent_builder_alloc(builder, 1, sizeof *built + builder->extra_type_bytes);
    if (!built)
        return NULL;
    built->type = draft;
    built->type.members = members;
    rise_above(built, draft.item);
    for (uint32_t i = 0; i < draft.member_count; i++)
        rise_above(built, members[i].type);
    bool is_valid = built->height <= ENT_MAX_DEPTH && is_well_formed(&built->type) &&
                    ent_type_lay_out(&built->type, members) == ENT_OK;
    return ent_builder_require(builder, is_valid) ? &built->type : NULL;
}

const ent_type *ent_build_map_entry(ent_type_builder *builder, const ent_type *key,
                                    const ent_type *value)
{
    bool is_key =
        key && key->step == 0 &&
        (ent_kind_is_integer(key->kind) || key->kind == ENT_KIND_ENUM || key->kind == ENT_KIND_STR);
    ent_builder_require(builder, is_key);
    ent_member *members = ent_builder_alloc(builder, 2, sizeof *members);
    if (!members)
        return NULL;
    members[0] = (ent_member){.name = "key", .type = key};
    members[1] = (ent_member){.name = "value", .type = value};
    return ent_build_type(builder, (ent_type){.kind = ENT_KIND_STRUCT, .member_count = 2}, members);
}
