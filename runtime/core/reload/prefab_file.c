/* Writes a file of prefabs. */
#include "prefab_file.h"

#include "base/growing_writer.h"
#include "base/table.h"
#include "evolve/description.h"
#include "value/value_codec.h"

#include <entdef/prefabs.h>

static uint64_t hash_float(uint64_t hash, float number)
{
    return ent_hash_step(hash, (ent_number){.f = number}.u);
}

static uint64_t hash_key(uint64_t hash, const ent_layout *layout, uint16_t key)
{
    return ent_hash_step(hash, key ? 1u + layout->keys[key - 1].bit : 0);
}

uint64_t ent_rules_fingerprint(const ent_entity_type *type)
{
    const ent_visibility *rules = &type->visibility;
    uint64_t hash = ent_hash_step(ENT_HASH_START, 2u * rules->hidden + rules->is_global);
    hash = hash_key(hash_key(hash, type->layout, rules->group), type->layout, rules->shown_to);
    hash = hash_float(hash_float(hash, rules->view), rules->priority);
    for (const ent_level *level = type->levels; level < type->levels + type->level_count; level++) {
        hash = ent_hash_step(hash, ent_fnv1a(level->name, strlen(level->name)) + level->rate);
        hash = hash_float(hash_float(hash, level->radius), level->hysteresis);
        for (uint32_t i = 0; i < type->layout->mask_words; i++)
            hash = ent_hash_step(hash, level->mask[i]);
    }
    return hash;
}

static void put_name(ent_growing_writer *out, const char *name)
{
    ent_append_sized(out, name, strlen(name));
}

static void put_members(ent_growing_writer *out, const ent_layout *layout)
{
    ent_append_varint(out, ent_member_count(layout));
    for (uint32_t i = 0; i < ent_member_count(layout) && !out->status; i++) {
        uint64_t hash = ent_member_fingerprint(layout, i, out->heap);
        put_name(out, ent_member_name(layout, i));
        ent_append_uint(out, hash, ENT_PREFAB_HASH_BYTES);
        out->status = hash ? out->status : ENT_ERR_MEMORY;
    }
}

/* `parent` is NULL unless the type is its prefab. */
static void put_defaults(ent_growing_writer *out, const ent_entity_type *type,
                         const ent_entity_type *parent)
{
    for (uint32_t bit = 0; bit < type->layout->property_count; bit++) {
        const ent_property *property = &type->layout->properties[bit];
        const void *value = ent_entity_type_default(type, property);
        if (parent &&
            ent_value_equal(property->type, value, ent_entity_type_default(parent, property)))
            continue;
        ent_append_varint(out, bit + 1);
        for (ent_writer attempt = {0}; ent_append_attempt(out, &attempt);)
            ent_write_value(&attempt, property->type, value, false);
    }
    ent_append_varint(out, 0);
}

ent_status ent_schema_write_prefabs(const ent_schema *schema, const ent_allocator *allocator,
                                    void *bytes, size_t capacity, size_t *size)
{
    ent_heap heap;
    ent_heap_init(&heap, allocator);
    ent_growing_writer out = {&heap, .status = schema->is_client ? ENT_ERR_ARGUMENT : ENT_OK};
    ent_append_bytes(&out, ENT_PREFAB_FILE_MARK, strlen(ENT_PREFAB_FILE_MARK));
    ent_append_uint(&out, ENT_PREFAB_FILE_FORM, 1);
    ent_append_varint(&out, schema->type_count);
    for (uint32_t i = 0; i < schema->type_count && !out.status; i++) {
        const ent_entity_type *type = schema->types[i];
        bool is_prefab = ent_type_is_prefab(type);
        put_name(&out, type->name);
        ent_append_varint(&out, type->parent ? type->parent->index + 1u : 0);
        ent_append_uint(&out, ent_rules_fingerprint(type), ENT_PREFAB_HASH_BYTES);
        ent_append_uint(&out, is_prefab, 1);
        if (!is_prefab)
            put_members(&out, type->layout);
        put_defaults(&out, type, is_prefab ? schema->types[type->parent->index] : NULL);
    }
    ent_append_uint(&out, ent_fnv1a(out.bytes.items, out.bytes.count), ENT_PREFAB_HASH_BYTES);
    *size = out.status ? 0 : out.bytes.count;
    if (*size && *size <= capacity)
        memcpy(bytes, out.bytes.items, *size);
    ENT_RELEASE(&heap, &out.bytes);
    ent_heap_fini(&heap);
    return *size > capacity ? ENT_ERR_FULL : out.status;
}
