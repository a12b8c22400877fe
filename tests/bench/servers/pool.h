/* Threads that stay alive between ticks, as a game's would. */
#ifndef BENCH_POOL_H
#define BENCH_POOL_H

#include <entdef/world.h>

/* The calling thread is one of the `count`. */
ent_workers pool_create(uint32_t count);
void pool_destroy(ent_workers workers);

#endif
