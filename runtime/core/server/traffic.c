/* Counters of bytes by entity type and property. Each worker has its own, summed when read. */
#include "witness.h"

static void count_value(ent_build *build, const ent_update *update, uint32_t alias,
                        uint64_t *counters)
{
    ent_value_sharer *sharer = &build->worker->sharer;
    if (ent_sharer_encode(sharer, update, alias))
        counters[alias] += sharer->scratch.count;
}

void ent_traffic_count(ent_build *build, const ent_update *update, uint32_t size)
{
    const ent_sync_type *type = update->type;
    uint32_t first = build->sync->traffic_at.items[update->source->entity->type->index];
    uint64_t *counters = build->worker->traffic.items + first;
    *counters++ += size;
    for (uint32_t i = 0; i < update->listed_count; i++)
        count_value(build, update, update->listed[i], counters);
    for (uint32_t rest = update->header_fields; rest; rest &= rest - 1) {
        uint32_t alias = ent_field_alias(type, type->header_fields[ent_lowest_bit(rest)]);
        if (rest & ENT_HEADER_POSITION && update->is_near)
            counters[alias] += ent_positions_form(&update->source->positions);
        else
            count_value(build, update, alias, counters);
    }
}

ent_status ent_world_count_traffic(ent_world *world, bool on)
{
    ent_sync *sync = ent_sync_of(world);
    const ent_schema *schema = world->def.schema;
    if (!sync)
        return schema->is_client ? ENT_ERR_ARGUMENT : ENT_ERR_MEMORY;
    sync->is_counting = false;
    if (!on)
        return ENT_OK;
    sync->traffic_at.count = 0;
    if (!ENT_RESERVE(&sync->heap, &sync->traffic_at, schema->type_count))
        return ENT_ERR_MEMORY;
    uint32_t total = 0;
    for (uint32_t i = 0; i < schema->type_count; i++) {
        sync->traffic_at.items[i] = total;
        total += 1 + schema->types[i]->layout->property_count;
    }
    for (ent_worker *worker = sync->workers; worker < sync->workers + sync->worker_count;
         worker++) {
        if (!ENT_RESERVE(&worker->heap, &worker->traffic, total + 1))
            return ENT_ERR_MEMORY;
        memset(worker->traffic.items, 0, total * sizeof(uint64_t));
    }
    sync->traffic_at.count = schema->type_count;
    sync->is_counting = true;
    return ENT_OK;
}

uint64_t ent_world_traffic(const ent_world *world, const ent_entity_type *type,
                           const ent_property *property)
{
    const ent_sync *sync = (const ent_sync *)world->sync;
    if (!sync || type->index >= sync->traffic_at.count ||
        (property && property->alias >= type->layout->property_count))
        return 0;
    uint32_t at = sync->traffic_at.items[type->index] + (property ? 1u + property->alias : 0);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < sync->worker_count; i++)
        bytes += sync->workers[i].traffic.items[at];
    return bytes;
}
