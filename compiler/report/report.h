/* The report: what each entity holds, who sees it and what it costs, for people who read no C. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "model/cost.h"
#include "support/buffer.h"

#include <stdio.h>

#define REPORT_MAX_RANKED 10

/* What one field took in a capture. */
typedef struct report_series {
    const char *entity, *field;
    uint64_t count, bits;
    const uint64_t *period_bits;
} report_series;

/* A capture's ticks, in periods of one length, though the last may be cut short. */
typedef struct report_traffic {
    const char *name;
    uint64_t first_tick, tick_count, period_ticks;
    size_t period_count;
    report_series all;         /* every byte from the server */
    VEC(report_series) fields; /* the dearest first */
} report_traffic;

typedef struct report {
    arena *memory;
    const model *schema;
    cost_table costs;
    /* The fields that can cost a client most, dearest first. A component's field is here once,
     * as the first entity that holds it has it. */
    const model_property *ranked[REPORT_MAX_RANKED];
    size_t ranked_count;
    const report_traffic *traffic; /* or NULL */
} report;

report report_of(arena *memory, const model *schema);

/* A method in words, as both forms of the report show it. */
typedef struct report_method {
    const char *arguments; /* "to: vec3, run: bool" */
    const char *side;
    const char *callers;
    const char *delivery;
} report_method;

report_method report_method_of(arena *memory, const model_method *method);

/* Tables for a terminal. The caller checks `out` for a failed write. */
void report_print(const report *facts, FILE *out);

/* One HTML page that loads nothing else. */
void report_render_page(const report *facts, const char *title, buffer *page);

#endif
