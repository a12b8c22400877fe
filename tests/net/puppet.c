/* A client of the bazaar that sends whatever it is told to: puppet PORT ACCOUNT
 *
 * It logs in, and says its entity type's alias. Each line of its input is a packet in hex, for the
 * reliable lane. When the server closes the connection, it says why. */
#include "bazaar.h"
#include "connection.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

static bool send_line(ENetPeer *peer)
{
    static char line[1 << 16];
    if (!fgets(line, sizeof line, stdin))
        return false;
    ENetPacket *packet = enet_packet_create(nullptr, strlen(line) / 2, ENET_PACKET_FLAG_RELIABLE);
    for (size_t i = 0; i < packet->dataLength; i++)
        packet->data[i] = (uint8_t)strtoul((char[]){line[2 * i], line[2 * i + 1], 0}, nullptr, 16);
    if (enet_peer_send(peer, CHANNEL_RELIABLE, packet) != 0)
        enet_packet_destroy(packet);
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    setvbuf(stdin, nullptr, _IONBF, 0);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    struct connection connection = {};
    ent_status status =
        connection_open(&connection, &bazaar_client_schema, (uint16_t)strtoul(argv[1], nullptr, 10),
                        (uint32_t)strtoul(argv[2], nullptr, 10));
    for (bool has_spoken = false; !status;) {
        status = connection_receive(&connection);
        status = status ? status : connection_send(&connection);
        const ent_entity *self = ent_replica_owned(connection.replica);
        if (self && !has_spoken)
            printf("%u\n", (unsigned)self->type->alias);
        has_spoken |= self != nullptr;
        if (poll(&(struct pollfd){.events = POLLIN}, 1, 0) > 0 && !send_line(connection.link.peer))
            break;
    }
    if (connection.is_closed)
        printf("closed: %s\n", ent_status_text((ent_status)connection.farewell));
    connection_close(&connection);
    return 0;
}
