/* Works out from distances and keys alone what each observer must, may and must not hold. */
#include "checker.h"

#include "support.h"

#include <math.h>
#include <stdlib.h>

/* In metres. Nearer than this to a boundary, rounding decides the side. */
#define MARGIN 0.001f

void sightings_add(sightings *self, sighting seen)
{
    self->items = reserve(self->items, &self->capacity, self->count + 1, sizeof *self->items);
    self->items[self->count++] = seen;
}

checker checker_create(const scene *source)
{
    ent_world *defaults =
        present(ent_world_create(&(ent_world_def){.schema = source->def.roles.schema}));
    for (uint32_t i = 0; i < source->roles.count; i++)
        present(ent_entity_create(defaults, source->roles.items[i].type));
    return (checker){cast_create(source, (ent_world_def){}),
                     defaults,
                     allocate(source->slot_count, sizeof(point)),
                     NO_SLOT,
                     allocate(source->slot_count, sizeof(uint64_t)),
                     allocate(source->roles.count, sizeof(const ent_property **))};
}

void checker_destroy(checker *self)
{
    for (uint32_t i = 0; i < self->truth.scene->roles.count; i++)
        free(self->mappings[i]);
    cast_destroy(&self->truth);
    ent_world_destroy(self->defaults);
    free(self->places);
    free(self->calls);
    free(self->mappings);
}

uint64_t call_digest(ent_id entity, const ent_method *method, const void *arguments)
{
    rng digest = {entity};
    for (uint32_t i = 0; i < method->arguments->member_count; i++) {
        const ent_member *argument = &method->arguments->members[i];
        const uint8_t *bytes = (const uint8_t *)arguments + argument->offset;
        for (uint32_t at = 0; at < argument->type->size; at++)
            digest.state = rng_next(&digest) ^ bytes[at];
    }
    return rng_next(&digest);
}

static void follow_request(checker *self, const operation *request)
{
    const member *subject = &self->truth.members[request->slot];
    if (request->kind == OP_HIDE) {
        self->hidden_slot = request->slot;
    } else if (request->kind == OP_UNHIDE) {
        self->hidden_slot = NO_SLOT;
    } else if (request->kind == OP_CALL) {
        const ent_method *method = &subject->role->type->layout->methods[subject->role->method];
        const void *arguments =
            value_make(&self->truth.room, method->arguments, request->seed, nullptr);
        self->calls[request->slot] += call_digest(subject->entity->id, method, arguments);
    }
}

void checker_follow(checker *self, const scene_tick *tick)
{
    cast_apply_all(&self->truth, tick);
    require_ok(ent_world_tick(self->truth.world), "tick");
    for (size_t i = 0; i < tick->writes.count; i++)
        self->places[tick->writes.items[i].slot] = tick->writes.items[i].at;
    memset(self->calls, 0, self->truth.scene->slot_count * sizeof *self->calls);
    for (size_t i = 0; i < tick->requests.count; i++)
        follow_request(self, &tick->requests.items[i]);
}

uint64_t checker_calls_due(const checker *self, const sightings *view)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < view->count; i++) {
        const member *source = cast_find(&self->truth, view->items[i].id);
        sum += source ? self->calls[source - self->truth.members] : 0;
    }
    return sum;
}

/* A client with an older schema lacks some. */
static const ent_property *const *mapping_of(checker *self, const role *part,
                                             const ent_layout *client)
{
    const ent_property ***mapping = &self->mappings[part - self->truth.scene->roles.items];
    uint32_t count = part->type->layout->property_count;
    if (!*mapping) {
        *mapping = allocate(count, sizeof(const ent_property *));
        for (uint32_t bit = 0; bit < count; bit++)
            (*mapping)[bit] = ent_layout_find_property(client, role_property(part, bit)->name);
    }
    return *mapping;
}

static double key_of(const ent_entity *entity, ent_key_field key)
{
    const ent_property *property = &entity->type->layout->properties[key.bit];
    return value_number(property->type, ent_get(entity, property), 0);
}

/* Whether the owner of `owned` is in the group of the entity's key with that number. */
static bool is_in_group(const checker *self, uint32_t owned, const ent_entity *entity,
                        uint32_t number)
{
    const ent_entity *viewer = self->truth.members[owned].entity;
    ent_key_field key = entity->type->layout->keys[number - 1];
    double group = key_of(entity, key);
    if (self->truth.scene->def.roles.schema->key_kinds[key.kind].is_ref)
        return group == (double)viewer->id;
    const ent_layout *layout = viewer->type->layout;
    for (uint32_t i = 0; i < layout->key_count && group != 0; i++) {
        if (layout->keys[i].kind == key.kind && key_of(viewer, layout->keys[i]) == group)
            return true;
    }
    return false;
}

static const char *value_fault(checker *self, uint32_t owned, const member *source,
                               const sighting *seen)
{
    const ent_entity_type *type = source->role->type;
    const ent_property *const *mapping = mapping_of(self, source->role, seen->values->type->layout);
    const uint64_t *due = seen->is_owned ? ent_layout_mask(type->layout, ENT_AUDIENCE_OWNER)
                                         : type->levels[seen->level].mask;
    ent_id untouched = 1 + (ent_id)(source->role - self->truth.scene->roles.items);
    for (uint32_t bit = 0; bit < type->layout->property_count; bit++) {
        const ent_property *property = &type->layout->properties[bit];
        const ent_entity *truth = source->entity;
        if (property->group && !seen->is_owned && !is_in_group(self, owned, truth, property->group))
            truth = ent_world_find(self->defaults, untouched);
        if (ent_mask_has(due, bit) && mapping[bit] &&
            !value_matches(property->type, ent_get(truth, property),
                           ent_get(seen->values, mapping[bit])))
            return property->name;
    }
    return nullptr;
}

/* The distance is the world's. */
static bool is_level_right(const ent_entity_type *type, int level, float distance)
{
    if (level < 0 || level >= type->level_count)
        return false;
    const ent_level *held = &type->levels[level];
    bool is_last = level == type->level_count - 1;
    return (is_last || distance <= held->radius + held->hysteresis + MARGIN) &&
           (!level || distance > held[-1].radius - MARGIN);
}

/* The distance in the scene from which the observer sees the slot; negative if from none. */
static float reach_of(const checker *self, uint32_t owned, uint32_t slot)
{
    const ent_entity *entity = self->truth.members[slot].entity;
    const ent_visibility *rules = &entity->type->visibility;
    if (slot == owned)
        return INFINITY;
    if (slot == self->hidden_slot ||
        (rules->group && !is_in_group(self, owned, entity, rules->group)))
        return -1;
    if (rules->shown_to && is_in_group(self, owned, entity, rules->shown_to))
        return INFINITY;
    if (rules->hidden &&
        *(const bool *)ent_get(entity, &entity->type->layout->properties[rules->hidden - 1]))
        return -1;
    return rules->is_global  ? INFINITY
           : rules->view > 0 ? rules->view / self->truth.scene->scale
                             : VIEW_RADIUS;
}

static bool must_see(const checker *self, uint32_t owned, uint32_t slot)
{
    float radius = reach_of(self, owned, slot) - MARGIN;
    return radius > 0 &&
           point_distance2(self->places[owned], self->places[slot]) <= radius * radius;
}

static const char *sighting_fault(checker *self, uint32_t owned, const member *source,
                                  const sighting *seen)
{
    uint32_t slot = (uint32_t)(source - self->truth.members);
    float distance = sqrtf(point_distance2(self->places[owned], self->places[slot]));
    if (seen->is_owned != (slot == owned))
        return "the owned entity";
    float reach = reach_of(self, owned, slot);
    if (reach < 0)
        return "a hidden entity";
    if (distance > reach + HYSTERESIS + MARGIN)
        return "an entity that is out of range";
    if (strcmp(seen->values->type->name, source->role->type->name) != 0)
        return "an entity's type";
    if (!seen->is_owned &&
        !is_level_right(source->role->type, seen->level, distance * self->truth.scene->scale))
        return "a detail level";
    return value_fault(self, owned, source, seen);
}

const char *checker_view_fault(checker *self, uint32_t observer, const sightings *view)
{
    uint32_t owned = scene_owned(self->truth.scene, observer), missing = 0;
    for (uint32_t slot = 0; slot < self->truth.scene->def.entity_count; slot++)
        missing += must_see(self, owned, slot);
    for (const sighting *seen = view->items; seen < view->items + view->count; seen++) {
        const member *source = cast_find(&self->truth, seen->id);
        if (!source)
            return "an entity that is not in the scene";
        const char *fault = sighting_fault(self, owned, source, seen);
        if (fault)
            return fault;
        missing -= must_see(self, owned, (uint32_t)(source - self->truth.members));
    }
    return missing ? "the number of entities in range" : nullptr;
}
