/* The ENet adapter. A packet of the unreliable lane is sent unreliably, or not at all. */
#include "enet_session.h"

enum {
    /* Twice ENet's largest window, so that the queue does not run dry between ticks. */
    DEFAULT_QUEUED_BYTES = 2 * ENET_PROTOCOL_MAXIMUM_WINDOW_SIZE
};

uint32_t ent_enet_max_packet_bytes(const ENetPeer *peer)
{
    size_t headers = sizeof(ENetProtocolHeader) + sizeof(ENetProtocolSendFragment);
    size_t checksum = peer->host->checksum ? sizeof(enet_uint32) : 0;
    return peer->mtu - (uint32_t)(headers + checksum);
}

static size_t reliable_bytes_in(const ENetList *queue)
{
    size_t bytes = 0;
    for (const ENetListNode *node = enet_list_begin(queue); node != enet_list_end(queue);
         node = enet_list_next(node)) {
        const ENetOutgoingCommand *command = (const ENetOutgoingCommand *)node;
        if (command->command.header.command & ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE)
            bytes += command->fragmentLength;
    }
    return bytes;
}

/* ENet 1.3.18 keeps reliable data in a list of its own, at the place where 1.3.17 has one that
 * holds nothing reliable. The two share a soname, so that list is read whichever headers these are.
 */
size_t ent_enet_queued_bytes(const ENetPeer *peer)
{
#ifdef ENT_ENET_HAS_RELIABLE_QUEUE
    const ENetList *own_list = &peer->outgoingSendReliableCommands;
#else
    const ENetList *own_list = &peer->sentUnreliableCommands;
#endif
    return peer->reliableDataInTransit + reliable_bytes_in(&peer->outgoingCommands) +
           reliable_bytes_in(own_list);
}

bool ent_enet_carries(const ent_enet_link *link, const ENetEvent *event)
{
    return event->type == ENET_EVENT_TYPE_RECEIVE && event->peer == link->peer &&
           (event->channelID == link->reliable_channel ||
            event->channelID == link->unreliable_channel);
}

static ent_status check_link(const ent_enet_link *link)
{
    if (!link->peer || link->peer->state != ENET_PEER_STATE_CONNECTED)
        return ENT_ERR_STATE;
    size_t count = link->peer->channelCount;
    return link->reliable_channel < count && link->unreliable_channel < count ? ENT_OK
                                                                              : ENT_ERR_ARGUMENT;
}

/* Unsequenced, because bundles carry their own numbers. A sequenced packet would wait for a lost
 * reliable one on its channel, and ENet makes every 65,536th of them reliable. */
static ent_status send_packet(const ent_enet_link *link, const ent_packet *packet)
{
    bool is_reliable = packet->lane == ENT_LANE_RELIABLE;
    if (!is_reliable && packet->size > ent_enet_max_packet_bytes(link->peer))
        return ENT_ERR_TOO_LONG;
    enet_uint32 flags = is_reliable ? ENET_PACKET_FLAG_RELIABLE : ENET_PACKET_FLAG_UNSEQUENCED;
    uint8_t channel = is_reliable ? link->reliable_channel : link->unreliable_channel;
    ENetPacket *copy = enet_packet_create(packet->bytes, packet->size, flags);
    if (!copy)
        return ENT_ERR_MEMORY;
    if (enet_peer_send(link->peer, channel, copy) == 0)
        return ENT_OK;
    enet_packet_destroy(copy);
    /* The peer and the channel have been checked, and these are ENet's other two reasons. */
    return packet->size > link->peer->host->maximumPacketSize ? ENT_ERR_IO : ENT_ERR_MEMORY;
}

ent_status ent_enet_witness_send(const ent_enet_link *link, ent_witness *witness)
{
    ent_status status = check_link(link);
    if (status)
        return status;
    size_t limit = link->max_queued_bytes ? link->max_queued_bytes : DEFAULT_QUEUED_BYTES;
    size_t queued = ent_enet_queued_bytes(link->peer);
    ent_packet packet;
    while (!status && queued < limit && ent_witness_next_packet(witness, &packet)) {
        status = send_packet(link, &packet);
        queued += packet.lane == ENT_LANE_RELIABLE ? packet.size : 0;
    }
    return status ? status : ent_witness_status(witness);
}

ent_status ent_enet_witness_receive(ent_witness *witness, const ENetPacket *packet)
{
    ent_status status = ent_witness_receive(witness, packet->data, packet->dataLength);
    return status == ENT_ERR_STALE ? ENT_OK : status;
}

ent_status ent_enet_replica_send(const ent_enet_link *link, ent_replica *replica)
{
    ent_status status = check_link(link);
    ent_packet packet;
    while (!status && ent_replica_next_packet(replica, &packet))
        status = send_packet(link, &packet);
    return status ? status : ent_replica_status(replica);
}

ent_status ent_enet_replica_receive(ent_replica *replica, const ENetPacket *packet)
{
    ent_status status = ent_replica_receive(replica, packet->data, packet->dataLength);
    return status == ENT_ERR_STALE ? ENT_OK : status;
}

/* A failure is one datagram's, such as one that is too long, and anyone can cause that. */
bool ent_enet_next_event(ENetHost *host, ENetEvent *event, uint32_t end_ms, uint32_t *most)
{
    for (;;) {
        uint32_t left = end_ms - enet_time_get();
        left = left <= INT32_MAX ? left : 0;
        if (!left && !*most)
            return false;
        *most -= !left;
        /* ENet stops after 256 datagrams, even if none of them was an event. */
        uint32_t received = host->totalReceivedPackets;
        int result = enet_host_service(host, event, left);
        if (result > 0 || (result == 0 && host->totalReceivedPackets == received))
            return result > 0;
    }
}
