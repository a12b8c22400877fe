/* Reloads prefabs in the middle of play. Each file is the schema with one default changed, so it
 * also takes back what the file before it changed. Each adds one prefab, of the first actor's type.
 */
#include "simulation.h"

#include <entdef/prefabs.h>

#include <stdlib.h>
#include <string.h>

#define ADDED_NAME "Added_by_the_simulator"

/* With `type` NULL, nothing changes. */
typedef struct change {
    const ent_entity_type *type, *follower;
    const ent_property *property;
    const void *value;
} change;

static uint64_t digest_of(const ent_property *property, const void *value)
{
    return ent_sim_digest((sim_value){property->type, value}, false).hash;
}

/* NULL if the limits on a schema leave no room for the added prefab. */
static const ent_entity_type *parent_of_added(const simulation *sim)
{
    uint32_t depth = 0;
    for (const ent_entity_type *above = sim->actors->info->type; above; above = above->parent)
        depth++;
    bool has_room = depth < ENT_MAX_DEPTH && sim->def.schema->type_count < ENT_MAX_ENTITY_TYPES;
    return has_room ? sim->actors->info->type : nullptr;
}

static ent_status load_schema(simulation *sim, ent_world *world, const ent_schema *schema,
                              const ent_entity_type *follower)
{
    size_t size;
    ent_status status = ent_schema_write_prefabs(schema, &(ent_allocator){}, nullptr, 0, &size);
    void *file = status == ENT_ERR_FULL ? ent_sim_allocate(sim, size, 1) : nullptr;
    status = file ? ent_schema_write_prefabs(schema, &(ent_allocator){}, file, size, &size)
                  : ENT_ERR_MEMORY;
    if (!status)
        status = ent_world_reload(
            world, &(ent_reload_def){ent_bytes_of(file, size), &follower, follower != nullptr},
            nullptr);
    free(file);
    return status;
}

/* Gives a copy of the type an image of its own, which the caller frees. */
static void *apply(simulation *sim, ent_entity_type *type, change made)
{
    bool is_base = made.property->at < 0;
    const void **image = is_base ? &type->base_defaults : &type->block_defaults;
    uint32_t size = is_base ? type->layout->base_size : type->layout->block_size;
    void *copy = ent_sim_allocate(sim, size, 1);
    if (copy) {
        *image = memcpy(copy, *image, size);
        memcpy((void *)ent_entity_type_default(type, made.property), made.value,
               made.property->type->size);
    }
    return copy;
}

static bool reload(simulation *sim, ent_world *world, change made)
{
    ent_schema schema = *sim->def.schema;
    const ent_entity_type **types =
        ent_sim_allocate(sim, schema.type_count + (size_t)1, sizeof(void *));
    const ent_entity_type *parent = parent_of_added(sim);
    if (!types)
        return false;
    schema.types = memcpy(types, schema.types, schema.type_count * sizeof(void *));
    ent_entity_type added, changed;
    if (parent) {
        added = *parent;
        added.name = ADDED_NAME;
        added.parent = parent;
        types[schema.type_count++] = &added;
    }
    void *image = nullptr;
    if (made.type) {
        changed = *made.type;
        types[changed.index] = &changed;
        image = apply(sim, &changed, made);
    }
    ent_status status = load_schema(sim, world, &schema, made.follower);
    free(image);
    free(types);
    return ent_sim_expect_ok(sim, (sim_place){}, "a valid file of prefabs was refused", status);
}

/* ---- Entities that follow ---- */

static uint64_t next_default(const simulation *sim, change made, const ent_entity_type *type,
                             const ent_property *property)
{
    if (type == made.type && property == made.property)
        return digest_of(property, made.value);
    return digest_of(property,
                     ent_entity_type_default(sim->def.schema->types[type->index], property));
}

/* What each field of each entity must hold afterwards, in order. */
static uint64_t *foresee(simulation *sim, change made)
{
    size_t count = 0;
    for (uint32_t i = 0; i < sim->actor_count; i++)
        count += sim->actors[i].info->type->layout->property_count;
    uint64_t *expected = ent_sim_allocate(sim, count, sizeof *expected), *next = expected;
    for (uint32_t i = 0; i < sim->actor_count && expected; i++) {
        const ent_entity *entity = sim->actors[i].entity;
        for (uint32_t bit = 0; entity && bit < entity->type->layout->property_count; bit++) {
            const ent_property *property = &entity->type->layout->properties[bit];
            const void *before = ent_world_default(sim->world, entity->type, property);
            uint64_t held = digest_of(property, ent_get(entity, property));
            bool follows = ent_entity_type_is(entity->type, made.follower) &&
                           held == digest_of(property, before);
            *next++ = follows ? next_default(sim, made, entity->type, property) : held;
        }
    }
    return expected;
}

static void check_entities(simulation *sim, const uint64_t *expected)
{
    for (sim_actor *actor = sim->actors; actor < sim->actors + sim->actor_count; actor++) {
        const ent_layout *layout = actor->info->type->layout;
        for (uint32_t bit = 0; actor->entity && bit < layout->property_count; bit++) {
            const ent_property *property = &layout->properties[bit];
            if (digest_of(property, ent_get(actor->entity, property)) != *expected++)
                ent_sim_fail(sim, ENT_SIM_WRONG_VALUE,
                             (sim_place){.actor = actor, .property = property},
                             "a field has not followed a reload as it should");
            ent_sim_record(sim, actor, property);
        }
    }
}

void ent_sim_reload(simulation *sim)
{
    ent_random *random = &sim->reload_random;
    if (sim_is_cluster(sim) || sim->scenario.is_crowded || !ent_random_chance(random, 3))
        return;
    const sim_actor *model = &sim->actors[ent_random_below(random, sim->actor_count)];
    const ent_entity_type *type = model->info->type;
    if (!model->entity || !type->layout->property_count)
        return;
    change made = {type, type->parent && ent_random_chance(random, 50) ? type->parent : type,
                   nullptr, nullptr};
    made.property =
        &type->layout->properties[ent_random_below(random, type->layout->property_count)];
    if (made.property->flags & (ENT_PROPERTY_POSITION | ENT_PROPERTY_LAST_CALL))
        return;
    /* The new default is what one entity holds by now, which has its maps in order. */
    made.value = ent_get(model->entity, made.property);
    uint64_t *expected = foresee(sim, made);
    if (expected && reload(sim, sim->world, made))
        check_entities(sim, expected);
    sim->report->counts.reloads++;
    free(expected);
}

/* ---- New entities ---- */

const char *ent_sim_type_name(const simulation *sim, const sim_actor *actor)
{
    bool is_added = sim_index(sim, actor) % 2 && actor->info->type == parent_of_added(sim);
    return is_added ? ADDED_NAME : actor->info->type->name;
}

/* In a cluster only the base gets a file, so each cell must learn the name from another process. */
const ent_entity_type *ent_sim_type_in(simulation *sim, const sim_actor *actor, ent_world *world)
{
    if (ent_sim_type_name(sim, actor) == actor->info->type->name ||
        (!ent_world_find_type(world, ADDED_NAME) && !reload(sim, world, (change){})))
        return actor->info->type;
    return ent_world_find_type(world, ADDED_NAME);
}

void ent_sim_check_defaults(simulation *sim, const sim_actor *actor)
{
    const ent_entity *entity = actor->entity;
    for (uint32_t bit = 0; bit < entity->type->layout->property_count; bit++) {
        const ent_property *property = &entity->type->layout->properties[bit];
        if (digest_of(property, ent_get(entity, property)) !=
            digest_of(property, ent_world_default(sim->world, entity->type, property)))
            ent_sim_fail(sim, ENT_SIM_WRONG_VALUE,
                         (sim_place){.actor = actor, .property = property},
                         "a new entity lacks its type's default");
    }
}
