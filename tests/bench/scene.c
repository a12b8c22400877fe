/* Makes the tick workloads' operations, and checks views against the state that they lead to. */
#include "scene.h"

#include "bench.h"

#include <math.h>
#include <stdlib.h>

#define PI 3.14159265f
#define STRIDE 0.5f
/* Observers near an edge see fewer, which brings the mean to 100. */
#define ENTITIES_PER_VIEW 105

enum {
    MAX_TURN_STEPS = 8
};

scene_def scene_open_field(uint32_t entity_count)
{
    float side = VIEW_RADIUS * sqrtf(PI * (float)entity_count / ENTITIES_PER_VIEW);
    return (scene_def){entity_count, entity_count / 10, side};
}

scene_def scene_crowd(uint32_t observer_count)
{
    return (scene_def){observer_count, observer_count, VIEW_RADIUS * 0.7f};
}

scene *scene_create(scene_def def)
{
    scene *self = allocate(1, sizeof *self);
    self->def = def;
    self->random = (rng){BENCH_SEED};
    self->units = allocate(def.entity_count, sizeof *self->units);
    for (unit *next = self->units; next < self->units + def.entity_count; next++) {
        unit_randomize(next, &self->random);
        next->pose.x = rng_fraction(&self->random) * def.side;
        next->pose.z = rng_fraction(&self->random) * def.side;
        next->pose.yaw = (float)rng_below(&self->random, STEPS_PER_TURN) / STEPS_PER_TURN;
    }
    for (scene_tick *tick = self->ticks; tick < self->ticks + ROUND_TICKS; tick++) {
        tick->move_count = def.entity_count / 2;
        tick->write_count = unit_write_count(def.entity_count);
        tick->moves = allocate(tick->move_count, sizeof *tick->moves);
        tick->writes = allocate(tick->write_count, sizeof *tick->writes);
    }
    return self;
}

void scene_destroy(scene *self)
{
    for (size_t i = 0; i < ROUND_TICKS; i++) {
        free(self->ticks[i].moves);
        free(self->ticks[i].writes);
    }
    free(self->units);
    free(self);
}

/* Turns a little and steps ahead, so that paths are long and views change. At an edge it turns
 * about. */
static unit_pose walk(unit_pose from, float side, rng *random)
{
    uint32_t turn = 1 + rng_below(random, MAX_TURN_STEPS);
    uint32_t heading = (uint32_t)(from.yaw * STEPS_PER_TURN);
    heading += rng_below(random, 2) ? turn : STEPS_PER_TURN - turn;
    for (;; heading += STEPS_PER_TURN / 2 + 1) {
        float yaw = (float)(heading % STEPS_PER_TURN) / STEPS_PER_TURN;
        unit_pose to = {from.x + STRIDE * sinf(2 * PI * yaw), from.y,
                        from.z + STRIDE * cosf(2 * PI * yaw), yaw};
        if (to.x >= 0 && to.x < side && to.z >= 0 && to.z < side && yaw != from.yaw)
            return to;
    }
}

void scene_make_round(scene *self)
{
    uint32_t count = self->def.entity_count;
    for (scene_tick *tick = self->ticks; tick < self->ticks + ROUND_TICKS; tick++) {
        scene_move *move = tick->moves;
        for (uint32_t entity = 0, wanted = tick->move_count; entity < count; entity++) {
            if (!rng_pick(&self->random, &wanted, count - entity))
                continue;
            unit_pose *pose = &self->units[entity].pose;
            *pose = walk(*pose, self->def.side, &self->random);
            *move++ = (scene_move){entity, *pose};
        }
        unit_make_writes(self->units, count, &self->random, tick->writes);
    }
}

static bool is_close(float a, float b, float step)
{
    return fabsf(a - b) <= step * 0.51f;
}

static const char *sighting_fault(const unit *truth, const unit_pose *eye, const sighting *seen)
{
    const unit_pose *pose = &seen->values.pose;
    float distance2 = scene_distance2(eye, &truth->pose), step = 1.0f / STEPS_PER_METRE;
    if (distance2 > (VIEW_RADIUS + HYSTERESIS) * (VIEW_RADIUS + HYSTERESIS))
        return "an entity that is out of range";
    if (seen->level != LEVEL_OWNER && seen->level != scene_level_at(seen->level, distance2))
        return "a detail level";
    if (!is_close(pose->x, truth->pose.x, step) || !is_close(pose->y, truth->pose.y, step) ||
        !is_close(pose->z, truth->pose.z, step))
        return "a position";
    if (!is_close(pose->yaw, truth->pose.yaw, 1.0f / STEPS_PER_TURN))
        return "a yaw";
    return unit_difference(&seen->values, truth, unit_level_mask(seen->level));
}

const char *scene_view_fault(const scene *self, uint32_t observer, const sighting *view,
                             size_t count)
{
    uint32_t owned = scene_owned(&self->def, observer);
    const unit_pose *eye = &self->units[owned].pose;
    size_t in_range = 0, seen_in_range = 0;
    for (const sighting *seen = view; seen < view + count; seen++) {
        if (seen->entity >= self->def.entity_count)
            return "an entity that is not in the scene";
        if ((seen->entity == owned) != (seen->level == LEVEL_OWNER))
            return "the owned entity";
        const unit *truth = &self->units[seen->entity];
        const char *fault = sighting_fault(truth, eye, seen);
        if (fault)
            return fault;
        seen_in_range += scene_distance2(eye, &truth->pose) <= VIEW_RADIUS * VIEW_RADIUS;
    }
    for (uint32_t i = 0; i < self->def.entity_count; i++)
        in_range += scene_distance2(eye, &self->units[i].pose) <= VIEW_RADIUS * VIEW_RADIUS;
    return in_range == seen_in_range ? NULL : "the number of entities in range";
}
