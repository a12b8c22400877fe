/* Shares a record out among its properties. */
#include "traffic.h"

#include <limits.h>

static void count_value(ent_value_sharer *sharer, const ent_update *update, uint32_t alias,
                        uint64_t *counters)
{
    if (ent_sharer_encode(sharer, update, alias))
        counters[alias] += (uint64_t)CHAR_BIT * sharer->scratch.bytes.count;
}

void ent_traffic_count(ent_traffic *traffic, ent_value_sharer *sharer, const ent_update *update,
                       uint32_t size)
{
    const ent_sync_type *type = update->type;
    uint32_t first = traffic->starts[update->source->entity->type->index];
    uint64_t *counters = traffic->counters.items + first;
    *counters++ += (uint64_t)CHAR_BIT * size;
    for (uint32_t i = 0; i < update->listed_count; i++)
        count_value(sharer, update, update->listed[i], counters);
    for (uint32_t rest = update->header_fields; rest; rest &= rest - 1) {
        uint32_t alias = ent_field_alias(type, type->header_fields[ent_lowest_bit(rest)]);
        uint8_t room[ENT_HEADER_ROOM_BYTES];
        uint64_t word;
        if (rest & ENT_HEADER_POSITION && update->is_near)
            counters[alias] += (uint64_t)CHAR_BIT * ent_positions_form(&update->source->positions);
        else
            counters[alias] +=
                (uint64_t)CHAR_BIT *
                ent_put_header_value(room, room + sizeof room, update, ent_lowest_bit(rest), &word);
    }
}

void ent_traffic_count_move(ent_traffic *traffic, const ent_sync_table *table, uint32_t index,
                            uint32_t lag)
{
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    uint64_t *counters = traffic->counters.items + traffic->starts[source->entity->type->index];
    uint32_t sizes[ENT_HEADER_FIELDS] = {0};
    *counters++ += (table->moves[lag].items[index] & ENT_MOVE_WORD_SIZE) + 1;
    ent_movement_measure(table, source, lag, sizes);
    for (uint32_t rest = type->motion.header_fields; rest; rest &= rest - 1)
        counters[ent_field_alias(type, type->header_fields[ent_lowest_bit(rest)])] +=
            sizes[ent_lowest_bit(rest)];
}
