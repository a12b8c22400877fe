/* The server's end of the network: an ENet host, and a witness for each client. */
#ifndef SKIRMISH_SERVER_H
#define SKIRMISH_SERVER_H

#include "common.h"

#include <stdio.h>

enum {
    VIEW_RADIUS = 60,
    VIEW_HYSTERESIS = 5
};

/* A place for one client, which gives the seat's index when it connects. */
struct seat {
    ent_id player;
    ent_enet_link link;
    ent_witness *witness; /* NULL until the client has connected */
    uint64_t tick_bytes;  /* what the last tick built for it */
};

/* The caller fills in all but `host`, and the seats' players. */
struct server {
    ent_world *world;
    ENetHost *host;
    FILE *capture; /* of the first seat's packets; or NULL */
    struct seat seats[MAX_CLIENTS];
    uint32_t seat_count;
    uint32_t timeout_ticks;
    uint32_t loss_percent;
    uint64_t dice;
};

/* These three return false, having said why, when the demo cannot go on. */
bool server_open(struct server *server);
/* Handles what arrives in the next `milliseconds`. */
bool server_listen(struct server *server, uint32_t milliseconds);
/* Ends the world's tick, and sends each client its packets. */
bool server_tick(struct server *server);
void server_close(struct server *server);

bool server_is_full(const struct server *server);
/* Whether the last tick had nothing to send, and all that was sent has been acknowledged. */
bool server_is_at_rest(const struct server *server);

#endif
