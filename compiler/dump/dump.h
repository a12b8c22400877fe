/* Shows a capture: replay.c plays it into a real replica, and a printer writes what that saw. */
#ifndef DUMP_DUMP_H
#define DUMP_DUMP_H

#include "client/trace.h"
#include "model/model.h"
#include "report/report.h"
#include "support/diagnostics.h"

#include <entdef/capture.h>

#define DUMP_MAX_BYTES ((size_t)1 << 30)

typedef struct dump_value {
    const char *name;
    const char *json; /* the whole value afterwards, even if only a patch was sent */
    uint32_t bits;
} dump_value;

/* A record of a bundle, or a call, which has no size of its own and holds its method as a value. */
typedef struct dump_record {
    const char *kind; /* "enter", "update", "leave" or "call" */
    const char *type;
    const char *level; /* where it enters or has moved to; "" for the last; or NULL */
    ent_id id;
    uint32_t bits;
    bool is_owned;
    VEC(dump_value) values;
} dump_record;

typedef struct dump_packet {
    ent_capture_frame frame;
    bool starts_tick;
    VEC(dump_record) records; /* those of a message in fragments come with the last */
} dump_packet;

typedef struct dump_sample {
    uint64_t tick, bits;
} dump_sample;

typedef VEC(dump_sample) dump_samples;

typedef struct dump_total {
    const char *type, *name;
    uint64_t count, bits;
    dump_samples samples;
} dump_total;

typedef struct dump_totals {
    VEC(dump_total *) properties; /* the most bytes first */
    uint64_t packets, ticks;
    uint64_t server_bytes, value_bits, client_bytes;
    dump_samples server_samples;
} dump_totals;

/* `totals` counts the packets before this one. `end` is called once, after a fault too. */
typedef struct dump_printer {
    void (*packet)(FILE *out, arena *memory, const dump_packet *packet, const dump_totals *totals);
    void (*end)(FILE *out, arena *memory, const dump_totals *totals);
    const char *start;
} dump_printer;

/* A move takes a part of a byte. */
static inline double dump_bytes(uint64_t bits)
{
    return (double)bits / 8;
}

extern const dump_printer dump_text, dump_json;

typedef struct dump_request {
    const model *schema;
    const char *path;            /* of the capture */
    const dump_printer *printer; /* or NULL, to have the totals with their samples */
    FILE *out;
    bool totals_only;
} dump_request;

/* Prints as much as can be read, and reports why if that is not all. */
dump_totals dump_replay(const dump_request *request, diagnostics *errors);

/* A capture as the report shows it. NULL after an error. */
const report_traffic *dump_traffic(const model *schema, const char *path, diagnostics *errors);

#endif
