/* A client's event loop. */
#include "connection.h"

enum {
    WAIT_MS = 10
};

ent_status connection_open(struct connection *connection, const ent_schema *schema, uint16_t port,
                           uint32_t ticket)
{
    ENetAddress server = loopback(port);
    if ((connection->host = open_host(1)) == nullptr)
        return ENT_ERR_IO;
    connection->link = link_to(enet_host_connect(connection->host, &server, CHANNEL_COUNT, ticket));
    connection->replica = ent_replica_create(&(ent_replica_def){.schema = schema});
    if (!connection->link.peer || !connection->replica)
        return ENT_ERR_MEMORY;
    be_patient_with(connection->link.peer);
    return ENT_OK;
}

static ent_status handle(struct connection *connection, const ENetEvent *event)
{
    if (event->type == ENET_EVENT_TYPE_CONNECT)
        return ENT_OK;
    if (event->type == ENET_EVENT_TYPE_DISCONNECT) {
        connection->is_closed = true;
        connection->farewell = event->data;
        return ENT_ERR_IO;
    }
    ent_status status = ENT_OK;
    if (is_lost(event->packet, connection->loss_percent, &connection->dice)) {
        connection->traffic.lost_packets++;
    } else if (ent_enet_carries(&connection->link, event)) {
        connection->traffic.packets++;
        connection->traffic.bytes += event->packet->dataLength;
        status = ent_enet_replica_receive(connection->replica, event->packet);
    }
    enet_packet_destroy(event->packet);
    return status;
}

ent_status connection_receive(struct connection *connection)
{
    ENetEvent event;
    ent_status status = ENT_OK;
    int result = service(connection->host, &event, WAIT_MS);
    if (result <= 0)
        return result == 0 ? ENT_OK : ENT_ERR_IO;
    do
        status = handle(connection, &event);
    while (!status && enet_host_service(connection->host, &event, 0) > 0);
    return status;
}

ent_status connection_send(struct connection *connection)
{
    if (connection->link.peer->state != ENET_PEER_STATE_CONNECTED)
        return ENT_OK;
    ent_status status = ent_enet_replica_send(&connection->link, connection->replica);
    enet_host_flush(connection->host);
    return status;
}

const char *connection_explain(const struct connection *connection, ent_status status)
{
    if (connection->replica && ent_replica_status(connection->replica))
        return ent_replica_error(connection->replica);
    return ent_status_text(status);
}

void connection_close(struct connection *connection)
{
    ent_replica_destroy(connection->replica);
    close_host(connection->host);
}
