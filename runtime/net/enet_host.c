/* A host on ENet. A guest has the index of its peer. */
#include "enet_session.h"
#include "host.h"

#include "base/invariant.h"

enum {
    EVENTS_PER_PEER = 32,
    /* Every client may send during one tick, and ENet's own buffers hold some 600 datagrams. */
    SOCKET_BYTES_PER_PEER = 4096
};

typedef struct enet_host {
    ent_host host;
    ENetHost *enet;
    bool is_initialized;
} enet_host;

static ENetHost *enet_of(const ent_host *host)
{
    return ((const enet_host *)host)->enet;
}

static ent_status start(ent_host *host)
{
    enet_host *self = (enet_host *)host;
    ENetAddress address = {.port = host->def.port};
    if (!(self->is_initialized = enet_initialize() == 0))
        return ENT_ERR_IO;
    if (enet_address_set_host_ip(&address, host->def.address))
        return ENT_ERR_ARGUMENT;
    if (!(self->enet = enet_host_create(&address, host->capacity, ENT_ENET_CHANNELS, 0, 0)))
        return ENT_ERR_IO;
    int socket_bytes = (int)host->capacity * SOCKET_BYTES_PER_PEER;
    enet_socket_set_option(self->enet->socket, ENET_SOCKOPT_RCVBUF, socket_bytes);
    enet_socket_set_option(self->enet->socket, ENET_SOCKOPT_SNDBUF, socket_bytes);
    self->enet->maximumPacketSize = ENT_MAX_PACKET_BYTES;
    self->enet->maximumWaitingData = 4 * (size_t)ENT_MAX_PACKET_BYTES;
    host->def.port = self->enet->address.port;
    return ENT_OK;
}

/* Nobody waits for an answer, so each is told once. */
static void fini(ent_host *host)
{
    ENetHost *enet = enet_of(host);
    if (enet)
        enet_host_flush(enet); /* the farewells that wait, which ENet would forget below */
    for (uint32_t i = 0; enet && i < host->capacity; i++) {
        if (host->guests[i].state)
            enet_peer_disconnect_now(&enet->peers[i], ENT_ENET_FAREWELL);
    }
    if (enet)
        enet_host_destroy(enet);
    if (((enet_host *)host)->is_initialized)
        enet_deinitialize();
}

/* A budget limits what is sent, so ENet's throttle then need not drop any of it. */
static void welcome(ent_host *host, uint32_t index, ENetPeer *peer)
{
    char address[48] = "";
    enet_address_get_host_ip(&peer->address, address, sizeof address);
    /* ENet ends some farewells with no event, so the last guest here may still be leaving. */
    ENT_ASSERT(host->guests[index].state != ENT_GUEST_PLAYING);
    ent_guest_arrive(host, index, address, ent_enet_max_packet_bytes(peer));
    if (host->def.witness.budget_bytes)
        enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL,
                                     ENET_PEER_PACKET_THROTTLE_ACCELERATION, 0);
}

static void receive(ent_host *host, uint32_t wait_ms)
{
    uint32_t end_ms = enet_time_get() + wait_ms, most = EVENTS_PER_PEER * host->capacity;
    for (ENetEvent event; ent_enet_next_event(enet_of(host), &event, end_ms, &most);) {
        uint32_t index = (uint32_t)(event.peer - enet_of(host)->peers);
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            welcome(host, index, event.peer);
        } else if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
            ent_guest_forget(host, index, ent_enet_reason(&event));
        } else {
            ent_guest_receive(host, index, event.packet->data, event.packet->dataLength);
            enet_packet_destroy(event.packet);
        }
    }
}

/* A peer that has just closed is not connected, and its event is yet to come. */
static ent_status send_to(ent_host *host, uint32_t index)
{
    ent_enet_link link = ent_enet_link_to(&enet_of(host)->peers[index], host->def.max_queued_bytes);
    return link.peer->state == ENET_PEER_STATE_CONNECTED
               ? ent_enet_witness_send(&link, host->guests[index].witness)
               : ENT_OK;
}

static void flush(ent_host *host)
{
    enet_host_flush(enet_of(host));
}

static void part(ent_host *host, uint32_t index, ent_status why)
{
    enet_peer_disconnect_later(&enet_of(host)->peers[index], ENT_ENET_FAREWELL + why);
}

static void cut(ent_host *host, uint32_t index)
{
    enet_peer_reset(&enet_of(host)->peers[index]);
}

ent_status ent_enet_listen(const ent_host_def *def, ent_host **host)
{
    static const ent_transport transport = {sizeof(enet_host), true,  start, fini, receive,
                                            send_to,           flush, part,  cut};
    return ent_host_create(def, &transport, host);
}
