/* A world of duel.def, and one client at the end of a link that delays and loses packets. */
#ifndef TESTS_TIME_LINK_H
#define TESTS_TIME_LINK_H

#include "duel.h"
#include "rig.h"

typedef struct delayed {
    ent_packet packet;
    uint64_t due;
    bool is_up;
} delayed;

typedef struct duel {
    arena memory;
    ent_world *world;
    ent_witness *witness;
    ent_replica *replica;
    duel_runner *own, *rival;
    uint32_t delay_ticks, loss_percent; /* each way */
    uint64_t random;
    VEC(delayed) packets;
} duel;

/* The client has both runners. Its state is unreliable if there is loss. */
duel *duel_start(uint32_t delay_ticks, uint32_t loss_percent);
void duel_stop(duel *self);
/* Ticks, and moves the packets that are due, that many times. */
void duel_play(duel *self, int ticks);
duel_client_runner *duel_copy(const duel *self, const duel_runner *runner);

#endif
