/* A world of variants.def and clients on streams, for workloads that need no scene. */
#ifndef BENCH_PARTY_H
#define BENCH_PARTY_H

#include "server.h"

typedef struct party {
    ent_world *world;
    ent_entity *hoard; /* at the origin, where every client looks from */
    ent_witness **witnesses;
    ent_replica **replicas;
    uint32_t count;
    parcels sent;
    size_t sent_bytes; /* in the last tick */
} party;

party party_create(uint32_t client_count);
void party_destroy(party *self);

/* The server's part of a tick, and then the clients'. */
void party_serve(party *self);
void party_deliver(party *self);
/* Plays ticks until one sends nothing. */
void party_settle(party *self);

/* The name of a property of the hoard that a client has wrong, or NULL. */
const char *party_fault(const party *self);
/* Fails if there is one. */
void party_check(const party *self);

#endif
