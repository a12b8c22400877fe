/* The last values of each entity's position and volatile fields, with their ticks, so that a game
 * can read them at any moment. */
#ifndef ENT_SAMPLES_H
#define ENT_SAMPLES_H

#include "holdings.h"

/* The properties of one of the client's types that are sampled. */
typedef struct ent_sampled_type ent_sampled_type;

/* For one entity that the game is shown. */
typedef struct ent_sample_ring {
    uint64_t tick; /* of the last bundle that had news of it */
    const ent_sampled_type *type;
    uint8_t *rows;
    uint32_t size_bytes;
    uint8_t capacity, count, newest;
} ent_sample_ring;

typedef struct ent_samples {
    ent_world *shown;
    ent_sampled_type **types;         /* by index, each made on first use */
    ENT_ARRAY(ent_sample_ring) rings; /* by slot */
} ent_samples;

void ent_samples_fini(ent_samples *samples);
/* Follows the view's events, after the holdings have. `adapter` may be NULL. */
ent_status ent_samples_follow(ent_samples *samples, const ent_view_state *view,
                              const ent_holdings *holdings, const ent_schema_adapter *adapter);
/* False unless the property is sampled. */
bool ent_samples_read(const ent_samples *samples, const ent_entity *shown, uint32_t alias,
                      double tick, void *value);

static inline uint64_t ent_samples_tick(const ent_samples *samples, const ent_entity *shown)
{
    return shown->slot < samples->rings.count ? samples->rings.items[shown->slot].tick : 0;
}

#endif
