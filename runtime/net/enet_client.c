/* A replica's connection to a host on ENet. */
#include "enet_session.h"

#include "protocol/protocol.h"

#include <stdlib.h>

enum {
    MOST_EVENTS = 4096, /* in one update, beyond its wait */
    FAREWELL_MS = 500
};

struct ent_enet_client {
    ent_replica *replica;
    ENetHost *enet;
    ent_enet_link link;
    ENetPacket *login; /* until it has been sent */
    ent_status status;
};

static void destroy(ent_enet_client *client)
{
    if (client->login)
        enet_packet_destroy(client->login);
    if (client->enet)
        enet_host_destroy(client->enet);
    enet_deinitialize();
    free(client);
}

static ent_status start(ent_enet_client *client, const char *name, uint16_t port, ent_bytes token)
{
    ENetAddress address = {.port = port};
    if (enet_address_set_host(&address, name))
        return ENT_ERR_NOT_FOUND;
    if (!(client->enet = enet_host_create(nullptr, 1, ENT_ENET_CHANNELS, 0, 0)))
        return ENT_ERR_IO;
    client->link =
        ent_enet_link_to(enet_host_connect(client->enet, &address, ENT_ENET_CHANNELS, 0), 0);
    client->login = enet_packet_create(nullptr, token.size + 1u, ENET_PACKET_FLAG_RELIABLE);
    if (!client->link.peer || !client->login)
        return ENT_ERR_MEMORY;
    client->login->data[0] = ENT_MESSAGE_LOGIN;
    if (token.size)
        memcpy(client->login->data + 1, token.data, token.size);
    return ENT_OK;
}

ent_status ent_enet_connect(ent_replica *replica, const char *address, uint16_t port,
                            ent_bytes token, ent_enet_client **client)
{
    *client = nullptr;
    if (!replica || !address || token.size > ENT_MAX_TOKEN_BYTES)
        return replica && address ? ENT_ERR_TOO_LONG : ENT_ERR_ARGUMENT;
    ent_enet_client *made = calloc(1, sizeof *made);
    if (!made)
        return ENT_ERR_MEMORY;
    if (enet_initialize()) {
        free(made);
        return ENT_ERR_IO;
    }
    made->replica = replica;
    ent_status status = start(made, address, port, token);
    if (status)
        destroy(made);
    *client = status ? nullptr : made;
    return status;
}

static ent_status handle(ent_enet_client *client, const ENetEvent *event)
{
    if (event->type == ENET_EVENT_TYPE_DISCONNECT)
        return ent_enet_reason(event) ? ent_enet_reason(event) : ENT_ERR_PEER;
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        if (enet_peer_send(event->peer, client->link.reliable_channel, client->login))
            return ENT_ERR_MEMORY;
        client->login = nullptr;
        return ENT_OK;
    }
    ent_status status = ent_enet_replica_receive(client->replica, event->packet);
    enet_packet_destroy(event->packet);
    return status;
}

/* After a failed receive too, since a refusal may be owed. */
static void send_all(ent_enet_client *client)
{
    ent_status status = client->link.peer->state == ENET_PEER_STATE_CONNECTED && !client->login
                            ? ent_enet_replica_send(&client->link, client->replica)
                            : ENT_OK;
    client->status = client->status ? client->status : status;
}

ent_status ent_enet_update(ent_enet_client *client, uint32_t wait_ms)
{
    uint32_t end_ms = enet_time_get() + wait_ms, most = MOST_EVENTS;
    send_all(client);
    for (ENetEvent event;
         !client->status && ent_enet_next_event(client->enet, &event, end_ms, &most);) {
        client->status = handle(client, &event);
        send_all(client);
    }
    enet_host_flush(client->enet);
    return client->status;
}

void ent_enet_disconnect(ent_enet_client *client)
{
    if (!client)
        return;
    uint32_t end_ms = enet_time_get() + FAREWELL_MS, most = 0;
    ENetPeer *peer = client->link.peer;
    send_all(client);
    enet_peer_disconnect_later(peer, ENT_ENET_FAREWELL + client->status);
    for (ENetEvent event; peer->state != ENET_PEER_STATE_DISCONNECTED &&
                          ent_enet_next_event(client->enet, &event, end_ms, &most);) {
        if (event.type == ENET_EVENT_TYPE_RECEIVE)
            enet_packet_destroy(event.packet);
    }
    destroy(client);
}
