/* The access workload: sweeps that read or write one i32 of every entity, through a table of
 * pointers. Every write changes the value, and is the entity's first of the tick. */
#include "access.h"

#include "bench.h"
#include "scene/unit_entdef.h"

#include <math.h>
#include <stdlib.h>

constexpr int COUNT = BENCH_ENTITY_COUNT;
constexpr int SWEEPS = 100; /* in a round; even, so that the two sets of values keep alternating */
constexpr int HAND_BIT = 9;
constexpr int LAYOUTS = 2;

/* The same properties at the same offsets, behind the least that tracks changes. */
typedef struct hand_entity {
    uint64_t dirty;
    bool is_changed;
    units_unit_cell cell;
} hand_entity;

typedef struct sweeps {
    int32_t values[2][COUNT]; /* between rounds, every contender holds the second set */
    uint32_t sum;             /* of that set */
    ent_world *world;
    units_unit *handles[COUNT];
    char *storage[LAYOUTS];
    size_t strides[LAYOUTS];
    hand_entity *pointers[COUNT], *changed[COUNT];
    size_t changed_count;
    dicts *dicts;
} sweeps;

/* A sweep is aligned, so that where the linker puts it does not decide the ratio. */
#define SWEEP [[gnu::noinline, gnu::aligned(64)]] static

SWEEP uint32_t read_entdef(const sweeps *self)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        sum += (uint32_t)units_unit_get_i5(self->handles[i]);
    return sum;
}

SWEEP uint32_t read_struct(const sweeps *self)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        sum += (uint32_t)self->pointers[i]->cell.i5;
    return sum;
}

static uint32_t read_cpython(const sweeps *self)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        sum += (uint32_t)dicts_get(self->dicts, i);
    return sum;
}

SWEEP void write_entdef(sweeps *self, const int32_t *values)
{
    for (size_t i = 0; i < COUNT; i++)
        units_unit_set_i5(self->handles[i], values[i]);
}

SWEEP void write_hand(sweeps *self, const int32_t *values)
{
    for (size_t i = 0; i < COUNT; i++) {
        hand_entity *entity = self->pointers[i];
        if (entity->cell.i5 == values[i])
            continue;
        entity->cell.i5 = values[i];
        entity->dirty |= (uint64_t)1 << HAND_BIT;
        if (!entity->is_changed) {
            entity->is_changed = true;
            self->changed[self->changed_count++] = entity;
        }
    }
}

static void write_cpython(sweeps *self, const int32_t *values)
{
    dicts_set_all(self->dicts, values);
}

static void end_entdef(sweeps *self)
{
    size_t count;
    ent_world_changes(self->world, &count);
    if (count != COUNT)
        die("entdef noted %zu entities as changed", count);
    require_ok(ent_world_tick(self->world), "tick");
}

static void end_hand(sweeps *self)
{
    if (self->changed_count != COUNT)
        die("the hand-written setter noted %zu entities as changed", self->changed_count);
    for (size_t i = 0; i < COUNT; i++) {
        self->changed[i]->dirty = 0;
        self->changed[i]->is_changed = false;
    }
    self->changed_count = 0;
}

typedef struct sweeper {
    sweeps *data;
    uint32_t (*read)(const sweeps *self);
    void (*write)(sweeps *self, const int32_t *values);
    void (*end_tick)(sweeps *self); /* not timed */
} sweeper;

static void check_sum(const sweeper *self, uint32_t sum)
{
    keep(self->data);
    if (self->read(self->data) != sum)
        die("a sweep read other values than were written");
}

static double time_reads(void *state)
{
    const sweeper *self = state;
    elapsed time = {};
    check_sum(self, self->data->sum);
    elapsed start = stopwatch_start();
    for (size_t i = 0; i < SWEEPS; i++)
        check_sum(self, self->data->sum);
    stopwatch_stop(start, &time);
    return time.cpu / SWEEPS / COUNT;
}

static double time_writes(void *state)
{
    const sweeper *self = state;
    elapsed lead = {}, time = {};
    for (size_t i = 0; i < 2 + SWEEPS; i++) {
        elapsed start = stopwatch_start();
        self->write(self->data, self->data->values[i % 2]);
        stopwatch_stop(start, i < 2 ? &lead : &time);
        if (self->end_tick)
            self->end_tick(self->data);
        if (i == 0)
            check_sum(self, self->data->sum + COUNT);
    }
    check_sum(self, self->data->sum);
    return time.cpu / SWEEPS / COUNT;
}

static void use_layout(sweeps *self, size_t layout)
{
    for (size_t i = 0; i < COUNT; i++)
        self->pointers[i] = (hand_entity *)(self->storage[layout] + i * self->strides[layout]);
}

/* The caches favour some strides, so the structs get the faster of their own and entdef's. */
static double in_best_layout(double (*time)(void *state), sweeper *self)
{
    double best = INFINITY;
    for (size_t layout = 0; layout < LAYOUTS; layout++) {
        use_layout(self->data, layout);
        best = fmin(best, time(self));
    }
    return best;
}

static double time_struct_reads(void *state)
{
    return in_best_layout(time_reads, state);
}

static double time_hand_writes(void *state)
{
    return in_best_layout(time_writes, state);
}

static void lay_out_structs(sweeps *self)
{
    size_t closest = SIZE_MAX;
    for (size_t i = 1; i < COUNT; i++) {
        size_t gap = (uintptr_t)self->handles[i] - (uintptr_t)self->handles[i - 1];
        closest = gap < closest ? gap : closest;
    }
    self->strides[0] = sizeof(hand_entity);
    self->strides[1] = closest;
    for (size_t layout = 0; layout < LAYOUTS; layout++) {
        self->storage[layout] = allocate(COUNT, self->strides[layout]);
        use_layout(self, layout);
        for (size_t i = 0; i < COUNT; i++)
            self->pointers[i]->cell = *units_unit_read_cell(self->handles[i]);
    }
}

static sweeps *create()
{
    sweeps *self = allocate(1, sizeof *self);
    unit *units = allocate(COUNT, sizeof *units);
    rng random = {BENCH_SEED};
    self->world = unit_world_create((ent_world_def){});
    for (size_t i = 0; i < COUNT; i++) {
        unit_randomize(&units[i], &random);
        units[i].i5 = self->values[1][i] = (int32_t)rng_below(&random, 1000000);
        self->values[0][i] = units[i].i5 + 1;
        self->sum += (uint32_t)units[i].i5;
        self->handles[i] = unit_spawn(self->world, &units[i]);
    }
    lay_out_structs(self);
    end_entdef(self);
    self->dicts = dicts_create(units, COUNT);
    free(units);
    return self;
}

void run_access(const bench *self)
{
    sweeps *data = create();
    sweeper entdef = {data, read_entdef, write_entdef, end_entdef};
    sweeper hand = {data, read_struct, write_hand, end_hand};
    sweeper cpython = {data, read_cpython, write_cpython, nullptr};
    const contender contenders[] = {
        {"get_entdef", time_reads, &entdef},    {"get_struct", time_struct_reads, &hand},
        {"set_entdef", time_writes, &entdef},   {"set_hand", time_hand_writes, &hand},
        {"set_cpython", time_writes, &cpython},
    };
    bench_interleave(self, contenders, COUNT_OF(contenders));
    dicts_destroy(data->dicts);
    ent_world_destroy(data->world);
    for (size_t layout = 0; layout < LAYOUTS; layout++)
        free(data->storage[layout]);
    free(data);
}
