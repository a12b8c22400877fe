/* What every part of the benchmark needs: failing, memory and clocks. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <entdef/base.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Not 1, with which a sanitizer ends a program. */
#define EXIT_CHECK_FAILED 3

/* Prints the message, and exits with that status. */
[[noreturn, gnu::format(printf, 1, 2)]] void die(const char *format, ...);

/* Ends the program unless the status is ENT_OK. */
void require_ok(ent_status status, const char *action);

/* These fail when memory has run out. `allocate` zeroes. */
[[gnu::returns_nonnull]] void *present(void *memory);
[[gnu::returns_nonnull]] void *allocate(size_t count, size_t size);
/* Returns `items`, or a larger copy, with room for `count` of them. */
void *reserve(void *items, size_t *capacity, size_t count, size_t size);

/* Seconds: of this thread's processor time, and on the wall. */
typedef struct elapsed {
    double cpu, wall;
} elapsed;

/* Adds the time between a start and a stop to `total`, less what reading the clock costs. */
elapsed stopwatch_start();
void stopwatch_stop(elapsed start, elapsed *total);

/* The compiler must assume that the memory is read and written here. */
static inline void keep(const void *memory)
{
    __asm__ volatile("" : : "r"(memory) : "memory");
}

#endif
