/* A table for someone who runs one workload by hand. */
#ifndef BENCH_SUMMARY_H
#define BENCH_SUMMARY_H

#include <stddef.h>

/* The zero value is empty. */
typedef struct summary {
    struct series *items;
    size_t count, capacity;
} summary;

void summary_add(summary *self, const char *name, double sample);
/* Prints each series' median and greatest sample, and frees them. */
void summary_print(summary *self);

#endif
