/* A run of one workload: its options, its rounds, and the samples that it prints for bench.py. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "summary.h"
#include "support.h"

constexpr int BENCH_SEED = 1;
constexpr int BENCH_ENTITY_COUNT = 10000;

typedef struct bench {
    const char *workload;
    const char *only;           /* the contenders to run, with commas between them; or NULL */
    summary *summary;           /* takes the samples, in place of standard output; or NULL */
    const char *schema_library; /* for the tick case called schema, or NULL */
    uint32_t rounds;
    uint32_t ticks;    /* that are timed in a round of a tick case; zero is the usual number */
    bool is_unchecked; /* leave out the checks that would crowd a profile */
    bool is_paced;     /* take turns with another process */
} bench;

bool bench_wants(const bench *self, const char *name);
/* Prints the line "WORKLOAD.NAME VALUE". */
void bench_report(const bench *self, const char *name, double value);
/* The same for "WORKLOAD.NAME_SUFFIX". */
void bench_report_as(const bench *self, const char *name, const char *suffix, double value);

typedef struct contender {
    const char *name;
    double (*run)(void *state); /* plays one round, and returns its seconds for one operation */
    void *state;
} contender;

/* Each round runs every wanted contender once, starting with another, and reports its time under
 * its name. A round that is not reported comes first, to warm up. */
void bench_interleave(const bench *self, const contender *contenders, size_t count);

void run_access(const bench *self);
void run_delta(const bench *self);
void run_snapshot(const bench *self);
void run_tick(const bench *self);
void run_edit(const bench *self);
void run_near(const bench *self);
void run_message(const bench *self);
void run_stalls(const bench *self);
void run_bytes(const bench *self);
void run_rocks(const bench *self);
void run_memory(const bench *self);
void run_store(const bench *self);
void run_postgres(const bench *self);
void run_cluster(const bench *self);
void run_script(const bench *self);
void run_loops(const bench *self);
void run_load(const bench *self);
/* Writes the scene of one case to standard output, for a contender in another language. */
void run_export(const bench *self);
/* The same for what its observers are sent. */
void run_packets(const bench *self);

#endif
