/* The timed workloads that replicate a world: tick, scale and crowd. */
#include "bench.h"
#include "match.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_ENTRANTS = 5,
    CROWD_SIZE = 500,
    CROWD_BUDGET_BYTES = 1200,
    /* Rounds before the one with which every workload warms up. A budget spreads creation out. */
    EARLY_ROUNDS = 1,
    CROWD_EARLY_ROUNDS = 4
};

typedef struct entrant {
    const bench *bench;
    match *match;
    uint64_t digest;
    uint32_t rounds_played;
} entrant;

typedef struct copier {
    char *from, *to;
    size_t size;
} copier;

static void report_as(const entrant *self, const char *suffix, double value)
{
    char name[64];
    snprintf(name, sizeof name, "%s_%s", self->match->def.name, suffix);
    bench_report(self->bench, name, value);
}

static double play(void *state)
{
    entrant *self = state;
    match_play_round(self->match);
    if (self->rounds_played++) {
        report_as(self, "wall", self->match->time.wall);
        report_as(self, "bytes", self->match->bytes);
    }
    return self->match->time.cpu;
}

static double copy(void *state)
{
    copier *self = state;
    elapsed time = {0};
    memcpy(self->to, self->from, self->size);
    elapsed start = stopwatch_start();
    for (size_t i = 0; i < ROUND_TIMED_TICKS; i++)
        keep(memcpy(self->to, self->from, self->size));
    stopwatch_stop(start, &time);
    return time.cpu / ROUND_TIMED_TICKS;
}

/* `twin`, if there is one, differs only in its workers, and so must send the same bytes. */
static entrant enter(const bench *self, const match_def *def, uint32_t early_rounds,
                     const entrant *twin)
{
    rehearsal checked = {.digest = twin ? twin->digest : 0};
    if (!twin && (!self->is_unchecked || def->server.is_lossy))
        checked = match_rehearse(def, early_rounds + 1 + self->rounds);
    match *game = match_create(def, checked.replies);
    for (uint32_t i = 0; i < early_rounds; i++)
        match_play_round(game);
    return (entrant){self, game, checked.digest, 0};
}

static void compete(const bench *self, const match_def *defs, size_t count, uint32_t early_rounds,
                    const contender *extra)
{
    entrant entrants[MAX_ENTRANTS];
    contender contenders[MAX_ENTRANTS + 1] = {0};
    size_t entered = 0;
    for (const match_def *def = defs; def < defs + count; def++) {
        if (!bench_wants(self, def->name))
            continue;
        const entrant *twin =
            entered && def->server.worker_count > 1 ? &entrants[entered - 1] : NULL;
        entrants[entered] = enter(self, def, early_rounds, twin);
        contenders[entered] = (contender){def->name, play, &entrants[entered]};
        entered++;
    }
    if (extra)
        contenders[entered] = *extra;
    bench_interleave(self, contenders, entered + (extra != NULL));
    for (size_t i = 0; i < entered; i++) {
        if (!self->is_unchecked)
            match_compare(entrants[i].match, entrants[i].digest);
        match_destroy(entrants[i].match);
    }
}

/* Two buffers the size of a tick's output. */
static copier copier_for(const match_def *def)
{
    match *game = match_create(def, (tape){0});
    match_play_round(game);
    size_t size = (size_t)game->bytes;
    match_destroy(game);
    return (copier){memset(allocate(size, 1), 1, size), allocate(size, 1), size};
}

void run_tick(const bench *self)
{
    scene_def field = scene_open_field(BENCH_ENTITY_COUNT);
    const match_def defs[] = {
        {"entdef", &entdef_server, field, {0}},
        {"baseline", &baseline_server, field, {0}},
        {"idle", &entdef_server, field, {.idle_per_entity = 9}},
        {"lossy", &entdef_server, field, {.is_lossy = true}},
    };
    copier output = bench_wants(self, "memcpy") ? copier_for(&defs[0]) : (copier){0};
    compete(self, defs, COUNT_OF(defs), EARLY_ROUNDS, &(contender){"memcpy", copy, &output});
    free(output.from);
    free(output.to);
}

void run_scale(const bench *self)
{
    scene_def large = scene_open_field(10 * BENCH_ENTITY_COUNT);
    const match_def defs[] = {
        {"usual", &entdef_server, scene_open_field(BENCH_ENTITY_COUNT), {0}},
        {"one_worker", &entdef_server, large, {0}},
        {"two_workers", &entdef_server, large, {.worker_count = 2}},
    };
    compete(self, defs, COUNT_OF(defs), 0, NULL);
}

void run_crowd(const bench *self)
{
    const match_def def = {
        "entdef", &entdef_server, scene_crowd(CROWD_SIZE), {.budget_bytes = CROWD_BUDGET_BYTES}};
    compete(self, &def, 1, CROWD_EARLY_ROUNDS, NULL);
}
