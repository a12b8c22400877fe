/* A scene on a base and two cells, which are processes that talk over NATS.
 *
 * The map is split down the middle. Players have their bases on the base, and other entities are
 * made where they stand. Every process follows the whole scene, and carries out the writes to the
 * cells that it has. A tick ends when no message is left on its way, so that no write meets a cell
 * in mid-migration. */
#ifndef BENCH_SPREAD_H
#define BENCH_SPREAD_H

#include "server.h"

typedef enum spread_part {
    SPREAD_BASE = 1, /* these three are the processes' numbers */
    SPREAD_WEST,
    SPREAD_EAST,
    SPREAD_NATS,
    SPREAD_END
} spread_part;

/* What its ticks have cost so far. */
typedef struct spread_costs {
    double seconds[SPREAD_END]; /* of processor time, in every thread */
    uint64_t bytes, migrations;
} spread_costs;

/* Its def has the base's `process`. There is one at a time, and it must be made before this process
 * has a second thread. The variables ENTDEF_BENCH_NATS and ENTDEF_BENCH_NATS_PID give the server's
 * URL and its process. */
server_kind spread_server();
spread_costs spread_costs_so_far();

#endif
