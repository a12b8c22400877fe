/* A client's end of the network: an ENet host with one peer, and the replica that it feeds. */
#ifndef COMMON_CONNECTION_H
#define COMMON_CONNECTION_H

#include "net.h"

/* What a client has received so far. */
struct traffic {
    uint64_t bytes, packets, lost_packets;
};

/* The caller may set `loss_percent` and `dice`, and leaves the rest zero. */
struct connection {
    uint32_t loss_percent;
    uint64_t dice;
    ENetHost *host;
    ent_enet_link link;
    ent_replica *replica;
    struct traffic traffic;
    bool is_closed;
    uint32_t farewell; /* the number that the server closed it with */
};

/* Starts connecting to that port of 127.0.0.1. The server gets `ticket` in its connect event. */
ent_status connection_open(struct connection *connection, const ent_schema *schema, uint16_t port,
                           uint32_t ticket);
/* Waits a little for packets, and applies all that have come. ENT_ERR_IO when it closes. */
ent_status connection_receive(struct connection *connection);
/* Sends answers and calls. They wait while it is not connected. */
ent_status connection_send(struct connection *connection);
/* A failure of one of those, in words. */
const char *connection_explain(const struct connection *connection, ent_status status);
void connection_close(struct connection *connection);

#endif
