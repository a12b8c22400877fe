/* The CPython contender of the access workload: a dict of properties for each entity. */
#ifndef BENCH_ACCESS_H
#define BENCH_ACCESS_H

#include "scene/unit.h"

typedef struct dicts dicts;

void cpython_start();

/* Starts the interpreter, so there is one at a time. */
dicts *dicts_create(const unit *units, size_t count);
void dicts_destroy(dicts *self);
/* Makes an int of each value, and stores it as that entity's i5. */
void dicts_set_all(dicts *self, const int32_t *values);
int32_t dicts_get(const dicts *self, size_t entity);

#endif
