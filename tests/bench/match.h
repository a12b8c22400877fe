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
} match_def;

typedef struct match {
    match_def def;
    scene *scene;
    void *server;
    tape replies;
    parcels sent;
    uint64_t digest; /* of every packet so far */

    /* For one timed tick of the last round. */
    elapsed time;
    double bytes;
} match;

typedef struct rehearsal {
    uint64_t digest;
    tape replies;
} rehearsal;

/* Fails if a client's view is wrong. Past 1,000 observers, that many of them have a client. */
rehearsal match_rehearse(const match_def *def, uint32_t rounds);

/* Takes over the replies, which may be empty on a reliable stream. */
match *match_create(const match_def *def, tape replies);
void match_destroy(match *self);
void match_play_round(match *self);
/* Fails unless the match has sent what the rehearsal did. */
void match_compare(const match *self, uint64_t digest);

#endif
