/* What the server tells a client. */
#ifndef SKIRMISH_COMMON_H
#define SKIRMISH_COMMON_H

#include "net.h"

enum {
    MAX_CLIENTS = 12,
    RING_COUNT = 3
};

/* The first thing that a client reads from its standard input. */
struct client_settings {
    uint16_t port;
    bool draws;
    uint32_t seat, loss_percent, seed;
    float rings[RING_COUNT]; /* the radii of the two detail levels, and of the view */
};

#endif
