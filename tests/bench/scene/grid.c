/* A grid of chained squares, which is built anew for each tick. */
#include "grid.h"

#include "support.h"

#include <stdlib.h>

#define REACH (VIEW_RADIUS + HYSTERESIS)

/* The chains hold a slot plus one, and end in zero. */
typedef struct grid {
    const scene *scene;
    uint32_t columns; /* with an empty square at each end */
    uint32_t *heads, *links;
    uint32_t *seen_by; /* the last observer, plus one, that had the slot in view */
} grid;

static uint32_t square_of(const grid *self, point at)
{
    return ((uint32_t)(at.z / REACH) + 1) * self->columns + (uint32_t)(at.x / REACH) + 1;
}

static void list_square(const grid *self, uint32_t square, uint32_t observer, view_lists *views)
{
    const actor *actors = self->scene->actors;
    point eye = actors[scene_owned(self->scene, observer)].at;
    uint32_t *end = &views->starts[observer + 1];
    for (uint32_t next = self->heads[square]; next; next = self->links[next - 1]) {
        float radius = self->seen_by[next - 1] == observer + 1 ? REACH : VIEW_RADIUS;
        if (point_distance2(eye, actors[next - 1].at) > radius * radius)
            continue;
        views->slots = reserve(views->slots, &views->capacity, *end + 1, sizeof *views->slots);
        views->slots[(*end)++] = next - 1;
    }
}

static void list_view(grid *self, uint32_t observer, const view_lists *before, view_lists *views)
{
    if (before->starts) {
        for (uint32_t i = before->starts[observer]; i < before->starts[observer + 1]; i++)
            self->seen_by[before->slots[i]] = observer + 1;
    }
    point eye = self->scene->actors[scene_owned(self->scene, observer)].at;
    uint32_t corner = square_of(self, eye) - self->columns - 1;
    views->starts[observer + 1] = views->starts[observer];
    for (uint32_t i = 0; i < 9; i++)
        list_square(self, corner + i / 3 * self->columns + i % 3, observer, views);
}

void grid_list_views(const scene *world, const view_lists *before, view_lists *views)
{
    uint32_t columns = (uint32_t)(world->side / REACH) + 3;
    grid self = {world, columns, allocate((size_t)columns * columns, sizeof(uint32_t)),
                 allocate(world->spawned, sizeof(uint32_t)),
                 allocate(world->spawned, sizeof(uint32_t))};
    for (uint32_t slot = 0; slot < world->spawned; slot++) {
        uint32_t *head = &self.heads[square_of(&self, world->actors[slot].at)];
        self.links[slot] = *head;
        *head = slot + 1;
    }
    if (!views->starts)
        views->starts = allocate(world->observer_count + 1, sizeof *views->starts);
    for (uint32_t observer = 0; observer < world->observer_count; observer++)
        list_view(&self, observer, before, views);
    free(self.heads);
    free(self.links);
    free(self.seen_by);
}
