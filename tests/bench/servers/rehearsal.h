/* A match with clients behind a simulated network. It fails when a client is wrong. */
#ifndef BENCH_REHEARSAL_H
#define BENCH_REHEARSAL_H

#include "match.h"

#include <stdio.h>
#include <sys/types.h>

typedef struct session session;

typedef struct rehearsal {
    uint64_t digest;
    tape replies;
} rehearsal;

/* On a stream, at most 1,000 observers have a client. That many are checked. */
session *session_create(const match_def *def);
void session_play_round(session *self);
/* The processor time that this thread has spent in the server's ticks. */
double session_server_time(const session *self);
/* The same as a round, on a stream that has had such a round. Returns the processor time that all
 * the clients took to apply one tick. */
double session_time_round(session *self);
/* Lets the clients catch up, checks them, and destroys the session. */
rehearsal session_finish(session *self);

/* A child process that does all that, and keeps the clients out of this one's heap and profile. */
typedef struct rehearser {
    const char *name;
    pid_t child;
    FILE *file;
} rehearser;

rehearser rehearser_start(const match_def *def, uint32_t rounds);
rehearsal rehearser_finish(rehearser self);

#endif
