/* What the server and the client share: their channels, their dice, and a lossy loopback. */
#ifndef SKIRMISH_COMMON_H
#define SKIRMISH_COMMON_H

#include <entdef/enet.h>

enum {
    CHANNEL_RELIABLE,
    CHANNEL_UNRELIABLE,
    CHANNEL_COUNT
};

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

static inline ent_enet_link link_to(ENetPeer *peer)
{
    return (ent_enet_link){.peer = peer,
                           .reliable_channel = CHANNEL_RELIABLE,
                           .unreliable_channel = CHANNEL_UNRELIABLE};
}

/* Port zero binds to any that is free. */
static inline ENetAddress loopback(uint16_t port)
{
    return (ENetAddress){ENET_HOST_TO_NET_32(INADDR_LOOPBACK), port};
}

/* A number from zero to `sides` - 1. The same seed in `dice` gives the same rolls. */
static inline uint32_t roll(uint64_t *dice, uint32_t sides)
{
    *dice = *dice * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*dice >> 32) * sides >> 32);
}

/* Loopback loses nothing, so each end throws away some of the unreliable packets that it gets. */
static inline bool is_lost(const ENetPacket *packet, uint32_t percent, uint64_t *dice)
{
    return !(packet->flags & ENET_PACKET_FLAG_RELIABLE) && roll(dice, 100) < percent;
}

#endif
