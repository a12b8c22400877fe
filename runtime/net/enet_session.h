/* What an ENet host and its clients agree on. */
#ifndef ENT_ENET_SESSION_H
#define ENT_ENET_SESSION_H

#include <entdef/enet.h>

enum {
    ENT_ENET_CHANNELS = 2,
    /* A disconnection's data is this plus a status. ENet gives zero for a peer that is silent. */
    ENT_ENET_FAREWELL = 1
};

static inline ent_enet_link ent_enet_link_to(ENetPeer *peer, uint32_t max_queued_bytes)
{
    return (ent_enet_link){peer, 0, 1, max_queued_bytes};
}

static inline ent_status ent_enet_reason(const ENetEvent *event)
{
    if (!event->data)
        return ENT_ERR_TIMEOUT;
    return event->data - ENT_ENET_FAREWELL <= ENT_ERR_ELSEWHERE
               ? (ent_status)(event->data - ENT_ENET_FAREWELL)
               : ENT_ERR_PEER;
}

/* enet.c. Gives the next event until `end_ms` by ENet's clock, and after that up to `*most` of
 * those that have come. So a flood cannot put off a tick. */
bool ent_enet_next_event(ENetHost *host, ENetEvent *event, uint32_t end_ms, uint32_t *most);

#endif
