/* Shares a record out among its properties. */
#include "traffic.h"

static void count_value(ent_value_sharer *sharer, const ent_update *update, uint32_t alias,
                        uint64_t *counters)
{
    if (ent_sharer_encode(sharer, update, alias))
        counters[alias] += sharer->scratch.bytes.count;
}

void ent_traffic_count(ent_traffic *traffic, ent_value_sharer *sharer, const ent_update *update,
                       uint32_t size)
{
    const ent_sync_type *type = update->type;
    uint32_t first = traffic->starts[update->source->entity->type->index];
    uint64_t *counters = traffic->counters.items + first;
    *counters++ += size;
    for (uint32_t i = 0; i < update->listed_count; i++)
        count_value(sharer, update, update->listed[i], counters);
    for (uint32_t rest = update->header_fields; rest; rest &= rest - 1) {
        uint32_t alias = ent_field_alias(type, type->header_fields[ent_lowest_bit(rest)]);
        if (rest & ENT_HEADER_POSITION && update->is_near)
            counters[alias] += ent_positions_form(&update->source->positions);
        else
            count_value(sharer, update, alias, counters);
    }
}
