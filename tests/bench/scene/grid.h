/* A game's own spatial index, which is never timed. */
#ifndef BENCH_GRID_H
#define BENCH_GRID_H

#include "scene.h"

/* Lists what each observer sees now, square by square. What was in view `before`, which may be
 * zeroed, stays until it is past the hysteresis. */
void grid_list_views(const scene *world, const view_lists *before, view_lists *views);

#endif
