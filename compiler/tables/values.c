/* The tables of value types, and default values laid out as the runtime holds them. */
#include "tables/tables.h"

#include "value/value.h"

#include <entdef/prefabs.h>

#include <string.h>

/* ---- Values ---- */

static void store_items(tables *all, const model_value *value, char *place)
{
    size_t stride = value->type->item->rt.size;
    for (uint32_t i = 0; i < value->count; i++)
        tables_store_value(all, model_value_item(value, i), place + i * stride);
}

/* Many entities may share one default, so its items are laid out once. */
static const void *pooled_items(tables *all, const model_value *value)
{
    uintptr_t key = (uintptr_t)value;
    char *items = map_get_bytes(&all->pooled, &key, sizeof key);
    if (!items && value->count) {
        items = arena_alloc(all->memory, value->count, value->type->item->rt.size);
        store_items(all, value, items);
        map_add_bytes(&all->pooled, &key, sizeof key, items);
    }
    return items;
}

static void store_text(const model_value *value, void *place)
{
    const char *chars = value->count ? value->bytes : "";
    if (value->type->rt.count) {
        memcpy(place, chars, value->count);
    } else {
        ((ent_text *)place)->chars = chars;
        ((ent_text *)place)->size = value->count;
    }
}

static void store_bytes(const model_value *value, void *place)
{
    if (!value->count)
        return;
    if (value->type->rt.count) {
        *(uint32_t *)place = value->count;
        memcpy((uint32_t *)place + 1, value->bytes, value->count);
    } else {
        ((ent_bytes *)place)->data = (const uint8_t *)value->bytes;
        ((ent_bytes *)place)->size = value->count;
    }
}

void tables_store_value(tables *all, const model_value *value, void *place)
{
    const ent_type *type = &value->type->rt;
    char *bytes = place;
    if (value->is_zero)
        return;
    switch (type->kind) {
    case ENT_KIND_F32:
        *(float *)place = (float)value->number.f;
        break;
    case ENT_KIND_F64:
        *(double *)place = value->number.f;
        break;
    case ENT_KIND_VECTOR:
        memcpy(place, value->lanes, type->size);
        break;
    case ENT_KIND_STR:
        store_text(value, place);
        break;
    case ENT_KIND_BYTES:
        store_bytes(value, place);
        break;
    case ENT_KIND_ARRAY:
        store_items(all, value, place);
        break;
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
        ((ent_list *)place)->items = pooled_items(all, value);
        ((ent_list *)place)->count = value->count;
        break;
    case ENT_KIND_OPTIONAL:
        *(bool *)place = value->count != 0;
        store_items(all, value, bytes + type->item->align);
        break;
    case ENT_KIND_STRUCT:
        for (uint32_t i = 0; i < type->member_count; i++)
            tables_store_value(all, model_value_item(value, i), bytes + type->members[i].offset);
        break;
    case ENT_KIND_VARIANT:
        *(uint16_t *)place = (uint16_t)value->index;
        if (type->members[value->index].type)
            tables_store_value(all, model_value_item(value, 0),
                               bytes + type->members[value->index].offset);
        break;
    default:
        ent_scalar_store(place, value->number.u, type->size);
    }
}

const void *tables_lay_out_value(arena *memory, const model_value *value)
{
    void *place = arena_alloc(memory, 1, value->type->rt.size);
    tables_store_value(&(tables){.memory = memory, .pooled.memory = memory}, value, place);
    return place;
}

/* ---- Types ---- */

static const ent_member *lower_members(tables *all, const model_type *type)
{
    ent_member *members = ARENA_ARRAY(all->memory, ent_member, type->rt.member_count);
    for (uint32_t i = 0; i < type->rt.member_count; i++) {
        members[i] = type->rt.members[i];
        members[i].was = tables_former_names(all, type->members[i].was);
        if (members[i].type)
            members[i].type = tables_lower_type(all, model_type_of(members[i].type));
    }
    return members;
}

static const char *target_name(const tables *all, const model_entity *target)
{
    while (target && !tables_layout_of(all, target))
        target = target->parent;
    return target ? target->name : nullptr;
}

static const ent_type *lower(tables *all, const model_type *type, bool is_map_entry)
{
    if (all->type_by_index[type->index])
        return &all->type_by_index[type->index]->rt;
    tables_type *made = ARENA_NEW(all->memory, tables_type);
    made->rt = type->rt;
    made->source = type;
    if (type->rt.item)
        made->rt.item = lower(all, model_type_of(type->rt.item), type->rt.kind == ENT_KIND_MAP);
    if (type->rt.member_count)
        made->rt.members = lower_members(all, type);
    if (type->rt.kind == ENT_KIND_REF)
        made->rt.name = target_name(all, type->target);
    if (type->rt.kind == ENT_KIND_STRUCT && !is_map_entry) {
        void *image = arena_alloc(all->memory, 1, type->rt.size);
        tables_store_value(all, type->initial, image);
        made->rt.defaults = image;
    }
    made->index = (uint32_t)all->types.count;
    VEC_PUSH(all->memory, all->types, made);
    all->type_by_index[type->index] = made;
    return &made->rt;
}

const ent_type *tables_lower_type(tables *all, const model_type *type)
{
    return lower(all, type, false);
}

buffer tables_prefab_file(arena *memory, const model *schema)
{
    const ent_schema *server = &tables_build(memory, schema, "", false)->schema;
    buffer file = {.memory = memory};
    size_t size = (size_t)1 << 16;
    for (ent_status status = ENT_ERR_FULL; status;) {
        if (status != ENT_ERR_FULL)
            arena_exhausted();
        buffer_reserve(&file, size + 1);
        status = ent_schema_write_prefabs(server, &(ent_allocator){}, file.bytes, size, &size);
    }
    file.size = size;
    file.bytes[size] = '\0';
    return file;
}
