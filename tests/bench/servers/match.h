/* One server playing one scene, round after round.
 *
 * A timed match has no clients, which would take the server's caches. A rehearsal plays the same
 * rounds with clients and checks their views, and the two must send the same bytes. The timed match
 * hears the rehearsal's acknowledgements. */
#ifndef BENCH_MATCH_H
#define BENCH_MATCH_H

#include "server.h"
#include "support.h"

typedef struct match_def {
    const char *name;
    const server_kind *kind;
    scene_def scene;
    server_def server;
    uint32_t early_rounds; /* before the one with which every contender warms up */
    bool times_clients;    /* and not the server */
} match_def;

typedef struct match {
    match_def def;
    scene *scene;
    void *server;
    tape replies;
    uint64_t digest; /* of every packet so far */

    /* Of the last tick. */
    parcels sent;
    size_t sent_bytes;

    /* Of the last round's timed ticks: the means, and the longest one's processor time. */
    elapsed time;
    double bytes, worst;
} match;

/* The replies may be empty on a reliable stream. Their bytes stay the caller's to free. */
match *match_create(const match_def *def, tape replies);
void match_destroy(match *self);
elapsed match_play_tick(match *self, const scene_tick *tick);
void match_play_round(match *self);
/* Fails unless the match has sent what the rehearsal did. */
void match_compare(const match *self, uint64_t digest);

#endif
