/* The convergence simulator: plays a random game on a schema, over links that misbehave, and checks
 * all that each client is sent; then another in a cluster, and checks its cells and ghosts too;
 * and a third, of calls between servers while cells die. Part of libentdef-sim. It prints nothing
 * and keeps no global. */
#ifndef ENTDEF_SIM_H
#define ENTDEF_SIM_H

#include <entdef/schema.h>

ENT_BEGIN_DECLS

#define ENT_SIM_MAX_LOSS_PERCENT 90
#define ENT_SIM_MAX_WORKERS 64

typedef enum ent_sim_simd {
    ENT_SIM_SIMD_BY_SEED,
    ENT_SIM_SIMD_ON, /* where the processor has it */
    ENT_SIM_SIMD_OFF
} ent_sim_simd;

/* Only the schemas are required. The same def gives the same report. */
typedef struct ent_sim_def {
    const ent_schema *schema;        /* such as `&arena_schema` */
    const ent_schema *client_schema; /* of the same version: `&arena_client_schema` */
    uint64_t seed;
    uint32_t loss_percent; /* of unreliable packets, each way; between processes, a quarter */
    uint32_t ticks;        /* of each game, apart from those spent settling: 120 */
    /* These two overrule what the seed picks, and must make no difference to `wire_digest`. */
    uint32_t worker_count;
    ent_sim_simd simd;
} ent_sim_def;

typedef enum ent_sim_verdict {
    ENT_SIM_PASSED,
    ENT_SIM_NOT_RUN,        /* the def is wrong, or the simulator ran out of memory */
    ENT_SIM_WRONG_VIEW,     /* who sees whom, at which level, or who owns what */
    ENT_SIM_LEAKED,         /* a client or a process was sent what it may not see */
    ENT_SIM_WRONG_VALUE,    /* a value is wrong, missing or out of date */
    ENT_SIM_WRONG_CALLBACK, /* one is missing or repeated */
    ENT_SIM_OVER_LIMIT,     /* a packet's size, or a tick's budget */
    ENT_SIM_REFUSED,        /* a valid packet or call failed, or a connection stopped */
    ENT_SIM_UNSETTLED,      /* changes stopped, and the link did not fall silent */
    ENT_SIM_WRONG_MEMORY,   /* some was kept, or was returned with the wrong size */
    ENT_SIM_WRONG_BODY,     /* where a base, a cell or a ghost is, or who may write it */
    ENT_SIM_WRONG_CALL,     /* one is missing, repeated, changed or out of order */
    ENT_SIM_WRONG_SEARCH,   /* it differs from a scan */
    ENT_SIM_WRONG_TIME      /* a tick, a sample, or what comes with `last_call` */
} ent_sim_verdict;

/* How much a run did. */
typedef struct ent_sim_counts {
    uint64_t ticks, packets, bytes;
    uint64_t dropped_packets; /* by the links, both ways */
    uint64_t stale_packets;   /* that a client refused as late or repeated */
    uint64_t fragments;
    uint64_t values; /* that arrived somewhere and were checked */
    uint64_t clients, bridged_clients;
    uint64_t arrivals, ghosts; /* cells that began in a process, and ghosts that did */
    uint64_t most_in_view;
    uint64_t longest_settling_ticks;
    uint64_t calls; /* that ran somewhere and were checked */
    uint64_t searches;
    uint64_t replies, samples, changes; /* the last are those that a watcher was told of */
    uint64_t returned_calls, deaths;    /* the last are of cells' processes */
    uint64_t reloads;
} ent_sim_counts;

/* The first fault. Whatever does not apply to it is zero or empty, and long text is cut short. */
typedef struct ent_sim_report {
    ent_sim_verdict verdict;
    const char *problem; /* in words; a literal, never NULL */
    uint64_t seed, tick;
    uint16_t process;     /* in the cluster's game; the base's is 1 */
    uint32_t client;      /* counts from one, in order of joining */
    char connection[160]; /* that client's settings, in words */
    ent_id entity;
    const ent_entity_type *entity_type;
    char property[256]; /* and the place in it, such as "Bag.items[3].count"; or a method */
    char expected[128], found[128];
    ent_sim_counts counts;
    uint64_t wire_digest; /* of every byte that a server sent, and to whom */
} ent_sim_report;

/* Runs one seed, fills in all of `report`, and returns its verdict. */
ENT_API ent_sim_verdict ent_simulate(const ent_sim_def *def, ent_sim_report *report);

ENT_END_DECLS

#endif
