/* What the demos' servers and clients share: channels, dice, and ENet on a lossy loopback. */
#ifndef COMMON_NET_H
#define COMMON_NET_H

#include <entdef/enet.h>

#include <errno.h>

enum {
    CHANNEL_RELIABLE,
    CHANNEL_UNRELIABLE,
    CHANNEL_COUNT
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

/* On a free port. NULL on failure; otherwise it is to be given to close_host. */
static inline ENetHost *open_host(size_t peer_count)
{
    ENetAddress address = loopback(0);
    return enet_initialize() ? nullptr
                             : enet_host_create(&address, peer_count, CHANNEL_COUNT, 0, 0);
}

static inline void close_host(ENetHost *host)
{
    enet_host_destroy(host);
    enet_deinitialize();
}

/* ENet may give a peer up after five seconds, for which a busy machine can stall a process. */
static inline void be_patient_with(ENetPeer *peer)
{
    enet_peer_timeout(peer, 0, ENET_PEER_TIMEOUT_MAXIMUM, 0);
}

/* A witness's budget limits what is sent, so ENet's throttle need not drop any of it. */
static inline void stop_throttling(ENetPeer *peer)
{
    enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL,
                                 ENET_PEER_PACKET_THROTTLE_ACCELERATION, 0);
}

/* enet_host_service, failing only when the socket has. ENet also returns -1 after a signal, and
 * 1.3.17 does, with errno untouched, for any datagram that is too long for its buffer. */
static inline int service(ENetHost *host, ENetEvent *event, uint32_t milliseconds)
{
    errno = 0;
    int result = enet_host_service(host, event, milliseconds);
    return result < 0 && (errno == 0 || errno == EINTR || errno == EWOULDBLOCK) ? 0 : result;
}

/* A number from zero to `sides` - 1. The same seed in `dice` gives the same rolls. */
static inline uint32_t roll(uint64_t *dice, uint32_t sides)
{
    *dice = *dice * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*dice >> 32) * sides >> 32);
}

/* Loopback loses nothing, so an end may throw away some of the unreliable packets that it gets. */
static inline bool is_lost(const ENetPacket *packet, uint32_t percent, uint64_t *dice)
{
    return !(packet->flags & ENET_PACKET_FLAG_RELIABLE) && roll(dice, 100) < percent;
}

#endif
