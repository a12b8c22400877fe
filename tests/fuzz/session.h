/* A server with one client, played by a script in which some packets are the fuzzer's.
 *
 * A script is a byte of session_options and then steps. A step is a byte, a session_step; a tick
 * has one more, which seeds what happens in it; a packet has two bytes of size, and then the
 * packet. */
#ifndef SESSION_H
#define SESSION_H

#include "fuzz.h"

typedef enum session_options {
    SESSION_UNRELIABLE = 1,
    SESSION_OLDER_CLIENT = 2,
    SESSION_SMALL_PACKETS = 4,
    SESSION_BUDGET = 8,
    SESSION_OWNS_PILOT = 16,
    SESSION_OPTIONS_COUNT = 32
} session_options;

typedef enum session_step {
    STEP_TO_CLIENT,
    STEP_TO_SERVER,
    STEP_TICK,            /* the real packets go both ways */
    STEP_TICK_UNANSWERED, /* the client's are lost */
    STEP_TICK_UNHEARD,    /* the server's are lost too */
    STEP_COUNT
} session_step;

/* What a target's scripts are about. */
typedef struct session_plan {
    bool starts_cold; /* before the greeting; otherwise the client has a view */
    bool makes_calls;
    bool has_packets[2]; /* the fuzzer's, by STEP_TO_CLIENT and STEP_TO_SERVER */
} session_plan;

/* Returns whether every packet was accepted, or was merely stale. */
bool session_run(arena *memory, session_plan plan, fuzz_bytes script);

/* Adds scripts of honest sessions, in which the real packets stand as the fuzzer's. */
void session_add_seeds(fuzz_seeds *seeds, session_plan plan);

/* What ent_witness_record writes of an honest session. */
fuzz_bytes session_capture(arena *memory, session_options options);

#endif
