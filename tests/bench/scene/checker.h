/* Compares what a client holds with the scene's true state. */
#ifndef BENCH_CHECKER_H
#define BENCH_CHECKER_H

#include "cast.h"

#define NO_SLOT UINT32_MAX

/* One entity as a client holds it. Its properties are matched to the true ones by name. */
typedef struct sighting {
    ent_id id;
    bool is_owned;
    int level;
    const ent_entity *values;
} sighting;

typedef struct sightings {
    sighting *items;
    size_t count, capacity;
} sightings;

void sightings_add(sightings *self, sighting seen);

typedef struct checker {
    cast truth;          /* a world of its own, which has no witness */
    ent_world *defaults; /* with one untouched entity of each role, in order */
    point *places;
    uint32_t hidden_slot;
    uint64_t *calls;                /* for each slot, a digest of this tick's */
    const ent_property ***mappings; /* for each role and bit, the client's property */
} checker;

checker checker_create(const scene *source);
void checker_destroy(checker *self);
/* Brings the truth to the end of that tick. */
void checker_follow(checker *self, const scene_tick *tick);

/* What is wrong with an observer's view, or NULL. */
const char *checker_view_fault(checker *self, uint32_t observer, const sightings *view);
/* The sum of call_digest over this tick's calls to the entities in that view. */
uint64_t checker_calls_due(const checker *self, const sightings *view);

/* Of a call whose arguments are all of a fixed size. */
uint64_t call_digest(ent_id entity, const ent_method *method, const void *arguments);

#endif
