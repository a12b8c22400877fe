/* One worker's counters of bits, by entity type and property. */
#ifndef ENT_TRAFFIC_H
#define ENT_TRAFFIC_H

#include "server/entity/shared_value.h"

typedef struct ent_traffic {
    bool is_on;
    const uint32_t *starts;       /* in `counters`, by type index */
    ENT_ARRAY(uint64_t) counters; /* for each type, its total and then each aliasID's */
} ent_traffic;

/* Counts a record of that size. It measures the values in the sharer's scratch space. */
void ent_traffic_count(ent_traffic *traffic, ent_value_sharer *sharer, const ent_update *update,
                       uint32_t size);

/* For this tick's move, with its bit in the bitmap. */
void ent_traffic_count_move(ent_traffic *traffic, const ent_sync_table *table, uint32_t index,
                            uint32_t lag);

#endif
