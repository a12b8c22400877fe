/* What a contender in the tick workloads provides: a server, and the clients that check it. */
#ifndef BENCH_SERVER_H
#define BENCH_SERVER_H

#include "scene/checker.h"

typedef struct parcel {
    uint32_t observer;
    ent_packet packet;
} parcel;

/* One tick's packets, in the order of their observers. */
typedef struct parcels {
    parcel *items;
    size_t count, capacity;
} parcels;

void parcels_add(parcels *self, uint32_t observer, ent_packet packet);

/* Packets that are kept until the tick at which they arrive, which never goes down. */
typedef struct tape {
    uint8_t *bytes;
    size_t size, capacity, played;
} tape;

void tape_record(tape *self, uint64_t tick, uint32_t observer, ent_packet packet);
/* Takes the next packet that has arrived by that tick. It holds until the next is recorded. */
bool tape_play(tape *self, uint64_t tick, parcel *next);
/* Drops what has been played. */
void tape_discard(tape *self);

/* The zero value is the usual server. The baseline has no other. */
typedef struct server_def {
    uint32_t worker_count;
    uint32_t budget_bytes;
    float radius;
    bool is_lossy;
    uint16_t process;
} server_def;

typedef struct server_kind {
    /* It hears its clients from `replies`. It owns neither that nor the scene. */
    void *(*create)(const scene *start, const server_def *def, tape *replies);
    void (*destroy)(void *server);
    void (*apply)(void *server, const scene_tick *tick);
    /* The timed part: from applied writes, through replies and requests, to packets in hand. */
    void (*tick)(void *server, const scene_tick *tick, parcels *out);

    /* A client is made for each observer that is checked. */
    void *(*connect)(const scene *source);
    void (*disconnect)(void *client);
    void (*receive)(void *client, ent_packet packet);
    bool (*reply)(void *client, ent_packet *packet);
    void (*look)(void *client, sightings *view);
    /* The sum of call_digest over the calls that have arrived. */
    uint64_t (*calls_heard)(void *client);
} server_kind;

extern const server_kind entdef_server;
extern const server_kind baseline_server;

/* A new replica, and its greeting, which holds until it is asked for another packet. */
ent_replica *replica_create(const ent_schema *schema, ent_packet *greeting);
/* A witness that has been greeted. It may own nothing. */
ent_witness *witness_create(ent_world *world, const ent_witness_def *def, ent_entity *owned,
                            ent_packet greeting);

/* The parts of an entdef server, for one that is a cluster's base. The last two make its tick. */
cast *entdef_server_cast(void *state);
void entdef_server_step(void *state, const scene_tick *tick);
void entdef_server_collect(void *state, parcels *out);

/* Of an entdef server. The first two are counted in its allocator. */
typedef struct server_usage {
    size_t allocations, bytes;
    size_t witness_bytes, witnesses, pairs;
} server_usage;

server_usage entdef_server_usage(const void *state);

#endif
