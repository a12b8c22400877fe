/* Works out conflicts from the schema, once, when a system is added. */
#include "access.h"

#include "value/history.h"

static bool is_written(const ent_system_def *def, const ent_component *component)
{
    for (uint32_t i = 0; i < ENT_MAX_SYSTEM_COMPONENTS; i++) {
        if (ent_component_is(component, def->writes[i]))
            return true;
    }
    return false;
}

static bool is_read(const ent_system_def *def, const ent_component *component)
{
    for (uint32_t i = 0; i < ENT_MAX_SYSTEM_COMPONENTS; i++) {
        if (ent_component_is(component, def->reads[i]))
            return true;
    }
    return ent_component_is(component, def->component);
}

typedef bool layout_test(const ent_layout *layout, const ent_system_def *a,
                         const ent_system_def *b);

static bool any_layout(const ent_schedule_def *worlds, layout_test *test, const ent_system_def *a,
                       const ent_system_def *b)
{
    const ent_world *const both[] = {worlds->world, worlds->blocks};
    for (size_t nth = 0; nth < 2 && both[nth]; nth++) {
        const ent_schema *schema = ent_world_schema(both[nth]);
        for (uint32_t i = 0; i < schema->type_count; i++) {
            const ent_entity_type *type = schema->types[i];
            bool is_prefab = type->parent && type->parent->layout == type->layout;
            if (!is_prefab && test(type->layout, a, b))
                return true;
        }
    }
    return false;
}

/* A checked write builds a large value in pooled storage, even one that holds none, and a
 * history is kept there too. */
static bool writes_pooled(const ent_layout *layout, const ent_system_def *def,
                          const ent_system_def *unused)
{
    (void)unused;
    for (uint32_t i = 0; i < layout->instance_count; i++) {
        const ent_instance *instance = &layout->instances[i];
        uint32_t count =
            is_written(def, instance->component) ? instance->component->property_count : 0;
        for (uint32_t nth = 0; nth < count; nth++) {
            const ent_type *type = layout->properties[instance->first_bit + nth].type;
            if (ent_type_is_pooled(type) || ent_type_is_patched(type) ||
                type->size > sizeof(((ent_temporary *)nullptr)->small))
                return true;
        }
    }
    return false;
}

/* One reads an instance that the other writes, or both write in the entity and so to its mask. */
static bool meet(const ent_layout *layout, const ent_system_def *a, const ent_system_def *b)
{
    bool a_marks = false, b_marks = false;
    for (uint32_t i = 0; i < layout->instance_count; i++) {
        const ent_component *component = layout->instances[i].component;
        bool a_writes = is_written(a, component), b_writes = is_written(b, component);
        if ((a_writes && is_read(b, component)) || (b_writes && is_read(a, component)))
            return true;
        a_marks |= a_writes;
        b_marks |= b_writes;
    }
    return a_marks && b_marks;
}

bool ent_system_uses_pool(const ent_schedule_def *worlds, const ent_system_def *def)
{
    return any_layout(worlds, writes_pooled, def, nullptr);
}

bool ent_systems_conflict(const ent_schedule_def *worlds, const ent_system_def *a,
                          const ent_system_def *b)
{
    return a->mode == ENT_SYSTEM_ALONE || b->mode == ENT_SYSTEM_ALONE ||
           any_layout(worlds, meet, a, b) ||
           (ent_system_uses_pool(worlds, a) && ent_system_uses_pool(worlds, b));
}
