/* Keeps a second copy of what a client holds, from nothing but its watchers' changes. */
#include "simulation.h"

#include <stdlib.h>

static bool has_items(const ent_type *type)
{
    return type->kind == ENT_KIND_ARRAY || type->kind == ENT_KIND_LIST ||
           type->kind == ENT_KIND_MAP;
}

static uint32_t count_of(sim_value value)
{
    return has_items(value.type) ? ent_sim_part_count(value) : 1;
}

static uint64_t hash_at(sim_value value, uint32_t index)
{
    return ent_sim_digest(has_items(value.type) ? ent_sim_part(value, index) : value, false).hash;
}

/* Of `old` or `now`. */
static uint64_t hash_of_given(const ent_type *type, const void *given)
{
    static const ent_type bytes = {.kind = ENT_KIND_BYTES};
    ent_bytes text =
        type->kind == ENT_KIND_STR ? ent_bytes_of(given, strlen(given)) : (ent_bytes){};
    return ent_sim_digest((sim_value){sim_is_string(type) ? &bytes : type,
                                      type->kind == ENT_KIND_STR ? &text : given},
                          false)
        .hash;
}

static void insert(simulation *sim, sim_shadow *shadow, size_t index, uint64_t hash)
{
    uint64_t *hashes =
        ent_sim_grow(sim, shadow->hashes, shadow->count, &shadow->capacity, sizeof *hashes);
    if (!hashes)
        return;
    memmove(hashes + index + 1, hashes + index, (shadow->count++ - index) * sizeof *hashes);
    (shadow->hashes = hashes)[index] = hash;
}

static const char *fault_in(const ent_change *change, const sim_shadow *shadow,
                            const ent_type *type)
{
    bool inserts = change->kind == ENT_ITEM_INSERTED;
    if (has_items(change->property->type) == (change->kind == ENT_VALUE_CHANGED) ||
        !change->old != inserts || !change->now != (change->kind == ENT_ITEM_REMOVED))
        return "a change is of the wrong kind";
    if (change->item >= shadow->count + inserts)
        return "a change names an item that is not there";
    if (change->old && hash_of_given(type, change->old) != shadow->hashes[change->item])
        return "a change's old value is not the one that was held";
    if (change->old && change->now &&
        hash_of_given(type, change->now) == shadow->hashes[change->item])
        return "a watcher ran for a value that is as it was";
    return nullptr;
}

static void on_change(const void *table, const ent_change *change)
{
    const sim_receiver *receiver = change->context;
    simulation *sim = receiver->client->sim;
    (void)table;
    if (sim_has_failed(sim))
        return;
    const sim_actor *actor = &sim->actors[change->entity->id - sim->scenario.first_id];
    sim_shadow *shadows = receiver->copies[sim_index(sim, actor)].shadows;
    sim_shadow *shadow = shadows ? &shadows[change->property->alias] : nullptr;
    const ent_type *type = change->property->type;
    type = has_items(type) ? type->item : type;
    const char *fault = shadow ? fault_in(change, shadow, type)
                               : "a watcher ran for an entity that has not entered";
    if (fault) {
        ent_sim_fail(sim, ENT_SIM_WRONG_CALLBACK,
                     (sim_place){receiver->client, actor, .property = change->property}, fault);
        return;
    }
    if (change->old)
        memmove(shadow->hashes + change->item, shadow->hashes + change->item + 1,
                (--shadow->count - change->item) * sizeof *shadow->hashes);
    if (change->now)
        insert(sim, shadow, change->item, hash_of_given(type, change->now));
    sim->report->counts.changes++;
}

void ent_sim_watch(sim_receiver *receiver)
{
    simulation *sim = receiver->client->sim;
    for (uint32_t i = 0; i < sim->def.client_schema->type_count; i++) {
        const ent_entity_type *type = sim->def.client_schema->types[i];
        uint32_t first = type->parent ? type->parent->layout->property_count : 0;
        ent_watcher watcher = {type,      nullptr, first,   type->layout->property_count - first,
                               on_change, nullptr, receiver};
        if (watcher.count)
            ent_sim_expect_ok(sim, (sim_place){.client = receiver->client},
                              "a watcher could not be added",
                              ent_replica_add_watcher(receiver->replica, &watcher));
    }
}

void ent_sim_cast_shadows(simulation *sim, sim_copy *copy)
{
    uint32_t count = copy->entity->type->layout->property_count;
    copy->shadows = ent_sim_allocate(sim, count, sizeof *copy->shadows);
    for (uint32_t alias = 0; copy->shadows && alias < count; alias++) {
        sim_value value = sim_held_value(copy->entity, alias);
        for (uint32_t i = 0; i < count_of(value) && !sim_has_failed(sim); i++)
            insert(sim, &copy->shadows[alias], i, hash_at(value, i));
    }
}

void ent_sim_audit_shadows(const sim_receiver *receiver, const sim_actor *actor)
{
    simulation *sim = receiver->client->sim;
    const sim_copy *copy = &receiver->copies[sim_index(sim, actor)];
    for (uint32_t alias = 0; copy->shadows && alias < actor->info->visible_count; alias++) {
        if (!ent_is_dirty(copy->entity, alias))
            continue;
        const sim_shadow *shadow = &copy->shadows[alias];
        sim_value value = sim_held_value(copy->entity, alias);
        uint32_t same = 0;
        while (same < shadow->count && same < count_of(value) &&
               shadow->hashes[same] == hash_at(value, same))
            same++;
        if (same != shadow->count || same != count_of(value))
            ent_sim_fail(
                sim, ENT_SIM_WRONG_CALLBACK,
                (sim_place){receiver->client, actor, .property = actor->info->visible[alias]},
                "a watcher's changes do not lead to the value that is held");
    }
}

void ent_sim_free_shadows(sim_copy *copy, const sim_actor *actor)
{
    for (uint32_t alias = 0; copy->shadows && alias < actor->info->visible_count; alias++)
        free(copy->shadows[alias].hashes);
    free(copy->shadows);
}
