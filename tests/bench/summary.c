/* Gathers samples by name, and prints their medians. */
#include "summary.h"

#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct series {
    char *name;
    double *samples;
    size_t count, capacity;
} series;

static series *find(const summary *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++) {
        if (strcmp(self->items[i].name, name) == 0)
            return &self->items[i];
    }
    return nullptr;
}

void summary_add(summary *self, const char *name, double sample)
{
    series *row = find(self, name);
    if (!row) {
        self->items = reserve(self->items, &self->capacity, self->count + 1, sizeof *self->items);
        row = &self->items[self->count++];
        *row = (series){.name = present(strdup(name))};
    }
    row->samples = reserve(row->samples, &row->capacity, row->count + 1, sizeof *row->samples);
    row->samples[row->count++] = sample;
}

static int by_value(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const series *)a)->name, ((const series *)b)->name);
}

void summary_print(summary *self)
{
    if (!self->count)
        return;
    qsort(self->items, self->count, sizeof *self->items, by_name);
    printf("%-28s %12s %12s\n", "seconds, or bytes", "median", "greatest");
    for (series *row = self->items; row < self->items + self->count; row++) {
        qsort(row->samples, row->count, sizeof *row->samples, by_value);
        printf("%-28s %12.6g %12.6g\n", row->name, row->samples[row->count / 2],
               row->samples[row->count - 1]);
        free(row->name);
        free(row->samples);
    }
    free(self->items);
}
