/* Writes the usual scene for a contender in another language: a line of JSON that describes it,
 * then the units, then each tick's moves and writes, as they lie in memory. */
#include "bench.h"
#include "scene.h"

#include <stdio.h>

static void write_description(const scene *start, uint32_t tick_count)
{
    printf("{\"entities\": %u, \"observers\": %u, \"side\": %.9g, \"ticks\": %u, ",
           start->def.entity_count, start->def.observer_count, start->def.side, tick_count);
    printf("\"moves\": %u, \"writes\": %u, ", start->ticks->move_count, start->ticks->write_count);
    printf("\"unitSize\": %zu, \"poseOffset\": %zu, \"moveSize\": %zu, \"writeSize\": %zu, ",
           sizeof(unit), offsetof(unit, pose), sizeof(scene_move), sizeof(unit_write));
    printf("\"radii\": [%.9g, %.9g, %.9g], \"hysteresis\": %.9g, \"fields\": [", NEAR_RADIUS,
           MEDIUM_RADIUS, VIEW_RADIUS, HYSTERESIS);
    for (uint32_t bit = 0; bit < UNIT_PROPERTY_COUNT; bit++) {
        const unit_field *field = &unit_fields[bit];
        int level = LEVEL_FAR;
        while (level >= LEVEL_NEAR && !(unit_level_mask((unit_level)level) >> bit & 1))
            level--;
        printf("%s{\"name\": \"%s\", \"kind\": \"%s\", \"offset\": %u, \"level\": %d}",
               bit ? ", " : "", field->name, field->kind, field->offset,
               level < LEVEL_NEAR ? LEVEL_OWNER : level);
    }
    puts("]}");
}

void run_export(const bench *self)
{
    scene *world = scene_create(scene_open_field(BENCH_ENTITY_COUNT));
    write_description(world, self->rounds * ROUND_TICKS);
    fwrite(world->units, sizeof(unit), world->def.entity_count, stdout);
    for (uint32_t round = 0; round < self->rounds; round++) {
        scene_make_round(world);
        for (const scene_tick *tick = world->ticks; tick < world->ticks + ROUND_TICKS; tick++) {
            fwrite(tick->moves, sizeof *tick->moves, tick->move_count, stdout);
            fwrite(tick->writes, sizeof *tick->writes, tick->write_count, stdout);
        }
    }
    scene_destroy(world);
}
