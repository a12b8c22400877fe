/* An added prefab is known by its name and its built type. It never moves, and goes with its world.
 */
#include "added.h"

enum {
    IS_ADDED = 1 << 16 /* beside a type's index: a name follows */
};

/* ---- Defaults ---- */

static size_t defaults_bytes(const ent_layout *layout)
{
    return ent_round8(sizeof(ent_defaults)) + ent_round8(layout->block_size) + layout->base_size;
}

ent_defaults *ent_defaults_create(ent_world *world, const ent_entity_type *built)
{
    ent_defaults *made = ent_heap_alloc(&world->entities, defaults_bytes(built->layout));
    if (!made)
        return NULL;
    uint8_t *block = (uint8_t *)made + ent_round8(sizeof *made);
    made->images = *built;
    made->images.block_defaults = block;
    made->images.base_defaults = block + ent_round8(built->layout->block_size);
    return made;
}

void ent_defaults_destroy(ent_world *world, ent_defaults *defaults)
{
    if (!defaults)
        return;
    const ent_layout *layout = defaults->images.layout;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (ent_type_is_pooled(property->type))
            ent_value_free(&world->values, property->type,
                           (void *)ent_entity_type_default(&defaults->images, property));
    }
    ent_storage_plan_fini(&defaults->storage, &world->entities);
    ent_heap_free(&world->entities, defaults, defaults_bytes(layout));
}

/* ---- Prefabs ---- */

static void destroy_prefabs(ent_world *world)
{
    ent_prefabs *prefabs = world->prefabs;
    ent_heap *heap = &world->entities;
    uint32_t built_count = prefabs->built ? world->def.schema->type_count : 0;
    for (uint32_t i = 0; i < built_count; i++)
        ent_defaults_destroy(world, prefabs->built[i]);
    ent_heap_free(heap, prefabs->built, built_count * sizeof(ent_defaults *));
    for (uint32_t i = 0; i < prefabs->added.count; i++) {
        ent_added_prefab *prefab = prefabs->added.items[i];
        ent_defaults_destroy(world, prefab->defaults);
        ent_heap_free(heap, prefab, sizeof *prefab + strlen(prefab->label) + 1);
    }
    ENT_RELEASE(heap, &prefabs->added);
    ENT_RELEASE(heap, &prefabs->listed);
    ent_table_fini(&prefabs->by_name, heap);
    ent_table_fini(&prefabs->by_address, heap);
    ent_heap_free(heap, prefabs, sizeof *prefabs);
    world->prefabs = NULL;
}

bool ent_world_need_prefabs(ent_world *world)
{
    if (!world->prefabs && (world->prefabs = ent_heap_alloc(&world->entities, sizeof(ent_prefabs))))
        world->prefabs->destroy = destroy_prefabs;
    return world->prefabs != NULL;
}

static ent_added_prefab *first_of_hash(const ent_prefabs *prefabs, ent_bytes name)
{
    uint32_t place =
        prefabs ? ent_table_get(&prefabs->by_name, ent_fnv1a(name.data, name.size)) : 0;
    return place ? prefabs->added.items[place - 1] : NULL;
}

ent_added_prefab *ent_world_added_prefab(const ent_world *world, const ent_entity_type *built,
                                         ent_bytes name)
{
    ent_added_prefab *each = first_of_hash(world->prefabs, name);
    while (each && !((built ? each->type.index == built->index : each->is_listed) &&
                     strlen(each->type.name) == name.size &&
                     memcmp(each->type.name, name.data, name.size) == 0))
        each = each->next_of_hash;
    return each;
}

bool ent_is_type_name(ent_bytes name)
{
    for (uint32_t i = 0; i < name.size; i++) {
        uint8_t letter = name.data[i] | ('a' - 'A');
        bool is_digit = name.data[i] >= '0' && name.data[i] <= '9';
        if (!(letter >= 'a' && letter <= 'z') && name.data[i] != '_' && !(i && is_digit))
            return false;
    }
    return name.size && name.size <= ENT_MAX_TYPE_NAME_BYTES;
}

ent_status ent_world_adopt_prefab(ent_world *world, const ent_entity_type *built, ent_bytes name,
                                  ent_added_prefab **prefab)
{
    if ((*prefab = ent_world_added_prefab(world, built, name)))
        return ENT_OK;
    if (!ent_is_type_name(name))
        return ENT_ERR_MALFORMED;
    if (!ent_world_need_prefabs(world))
        return ENT_ERR_MEMORY;
    ent_prefabs *prefabs = world->prefabs;
    ent_heap *heap = &world->entities;
    size_t total = prefabs->added.count + (size_t)1, built_size = strlen(built->name);
    if (total > ENT_MAX_ENTITY_TYPES)
        return ENT_ERR_LIMIT;
    ent_added_prefab *made = NULL;
    if (!ENT_RESERVE(heap, &prefabs->added, total) ||
        !ent_table_reserve(&prefabs->by_name, heap, total) ||
        !ent_table_reserve(&prefabs->by_address, heap, total) ||
        !(made = ent_heap_alloc(heap, sizeof *made + built_size + name.size + 2)))
        return ENT_ERR_MEMORY;
    memcpy(made->label, built->name, built_size);
    made->label[built_size] = ENT_LABEL_MARK;
    made->type = *built;
    made->type.name = memcpy(made->label + built_size + 1, name.data, name.size);
    made->type.was = NULL;
    made->type.parent = built;
    made->type.id = 0;
    made->next_of_hash = first_of_hash(prefabs, name);
    prefabs->added.items[prefabs->added.count++] = *prefab = made;
    ent_table_put(&prefabs->by_name, ent_fnv1a(name.data, name.size), prefabs->added.count);
    ent_table_put(&prefabs->by_address, (uintptr_t)made, prefabs->added.count);
    return ENT_OK;
}

const ent_entity_type *ent_world_find_type(const ent_world *world, const char *name)
{
    ent_added_prefab *added = ent_world_added_prefab(world, NULL, ent_bytes_of(name, strlen(name)));
    return added ? &added->type : ent_schema_find_type(world->def.schema, name);
}

const ent_entity_type *ent_world_type_at(const ent_world *world, size_t nth)
{
    const ent_schema *schema = world->def.schema;
    if (nth < schema->type_count)
        return schema->types[nth];
    nth -= schema->type_count;
    return world->prefabs && nth < world->prefabs->listed.count ? world->prefabs->listed.items[nth]
                                                                : NULL;
}

/* ---- Between processes ---- */

void ent_append_entity_type(ent_growing_writer *out, const ent_entity *entity)
{
    const ent_entity_type *type = entity->type;
    bool is_added = ent_as_added_prefab(entity->world, type);
    ent_append_varint(out, type->index + (is_added ? (uint32_t)IS_ADDED : 0));
    if (is_added)
        ent_append_sized(out, type->name, strlen(type->name));
}

const ent_entity_type *ent_read_entity_type(ent_reader *in, ent_world *world)
{
    const ent_schema *schema = world->def.schema;
    uint32_t number = ent_read_at_most(in, 2 * IS_ADDED - 1), index = number % IS_ADDED;
    uint32_t size = number < IS_ADDED ? 0 : ent_read_count(in, ENT_MAX_TYPE_NAME_BYTES);
    const uint8_t *name = ent_read_bytes(in, size);
    if (in->status || !ent_require(in, index < schema->type_count, ENT_ERR_MALFORMED))
        return NULL;
    if (number < IS_ADDED)
        return schema->types[index];
    ent_added_prefab *prefab;
    ent_status status =
        ent_world_adopt_prefab(world, schema->types[index], ent_bytes_of(name, size), &prefab);
    return ent_require(in, !status, status) ? &prefab->type : NULL;
}
