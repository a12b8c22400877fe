/* The world of the tick workloads: its true state, the operations that change it, and the check
 * of a client's view against it. One definition always gives the same operations. */
#ifndef BENCH_SCENE_H
#define BENCH_SCENE_H

#include "unit.h"

/* In metres. The levels are those of units.def. */
#define VIEW_RADIUS 100.0f
#define NEAR_RADIUS 33.3333f
#define MEDIUM_RADIUS 66.6667f
#define HYSTERESIS 5.0f
#define STEPS_PER_METRE 16
#define STEPS_PER_TURN 256

enum {
    /* A round starts with ticks that are not timed, which bring the contender's data back into the
     * caches. */
    ROUND_LEAD_TICKS = 2,
    ROUND_TIMED_TICKS = 16,
    ROUND_TICKS = ROUND_LEAD_TICKS + ROUND_TIMED_TICKS
};

typedef struct scene_def {
    uint32_t entity_count;
    uint32_t observer_count; /* divides the entity count */
    float side;              /* of the square that they stay in */
} scene_def;

/* That many entities, a tenth of them observers who see about 100 each. */
scene_def scene_open_field(uint32_t entity_count);
/* That many observers, who all see each other. */
scene_def scene_crowd(uint32_t observer_count);

typedef struct scene_move {
    uint32_t entity;
    unit_pose pose;
} scene_move;

/* The zero value is a tick in which nothing happens. */
typedef struct scene_tick {
    scene_move *moves;
    unit_write *writes;
    uint32_t move_count, write_count;
} scene_tick;

typedef struct scene {
    scene_def def;
    rng random;
    unit *units; /* as they are after the last tick made */
    scene_tick ticks[ROUND_TICKS];
} scene;

scene *scene_create(scene_def def);
void scene_destroy(scene *self);
/* Fills `ticks` with the next round. */
void scene_make_round(scene *self);

/* The entity that an observer owns, and looks from. */
static inline uint32_t scene_owned(const scene_def *def, uint32_t observer)
{
    return observer * (def->entity_count / def->observer_count);
}

static inline float scene_distance2(const unit_pose *a, const unit_pose *b)
{
    return (a->x - b->x) * (a->x - b->x) + (a->z - b->z) * (a->z - b->z);
}

/* The level of an entity in view, which was at `level` before. */
static inline unit_level scene_level_at(unit_level level, float distance2)
{
    float near = NEAR_RADIUS + (level <= LEVEL_NEAR ? HYSTERESIS : 0);
    float medium = MEDIUM_RADIUS + (level <= LEVEL_MEDIUM ? HYSTERESIS : 0);
    return (unit_level)((distance2 > near * near) + (distance2 > medium * medium));
}

/* One entity as a client holds it. */
typedef struct sighting {
    uint32_t entity;
    unit_level level;
    unit values;
} sighting;

/* What is wrong with an observer's view, or NULL. */
const char *scene_view_fault(const scene *self, uint32_t observer, const sighting *view,
                             size_t count);

#endif
