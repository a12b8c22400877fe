/* Starts and stops the counting of traffic, and sums the workers' counters. */
#include "sync.h"

static void set_counting(ent_sync *sync, bool is_on)
{
    for (uint32_t i = 0; i < sync->worker_count; i++)
        sync->workers[i].sender.traffic.is_on = is_on;
}

ent_status ent_world_count_traffic(ent_world *world, bool on)
{
    ent_sync *sync = ent_sync_of(world);
    const ent_schema *schema = world->def.schema;
    if (!sync)
        return schema->is_client ? ENT_ERR_ARGUMENT : ENT_ERR_MEMORY;
    set_counting(sync, false);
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
        ent_traffic *traffic = &worker->sender.traffic;
        if (!ENT_RESERVE(&worker->heap, &traffic->counters, total + 1))
            return ENT_ERR_MEMORY;
        traffic->starts = sync->traffic_at.items;
        memset(traffic->counters.items, 0, total * sizeof(uint64_t));
    }
    sync->traffic_at.count = schema->type_count;
    set_counting(sync, true);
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
    uint64_t bits = 0;
    for (uint32_t i = 0; i < sync->worker_count; i++)
        bits += sync->workers[i].sender.traffic.counters.items[at];
    return bits / 8;
}
