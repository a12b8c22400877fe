/* One client, built from `entdef gen --client`. It keeps a replica until the server writes the list
 * to compare it with on its standard input, or closes that. */
#include "bot.h"
#include "common.h"
#include "compare.h"
#include "draw.h"
#include "skirmish.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

struct client {
    struct client_settings settings;
    char name[24];
    ENetHost *host;
    ent_enet_link link;
    ent_replica *replica;
    struct bot bot;
    uint64_t dice;
    struct traffic traffic;
};

static ent_status handle(struct client *client, const ENetEvent *event)
{
    if (event->type != ENET_EVENT_TYPE_RECEIVE)
        return event->type == ENET_EVENT_TYPE_CONNECT ? ENT_OK : ENT_ERR_IO;
    ent_status status = ENT_OK;
    if (is_lost(event->packet, client->settings.loss_percent, &client->dice)) {
        client->traffic.lost_packets++;
    } else if (ent_enet_carries(&client->link, event)) {
        client->traffic.packets++;
        client->traffic.bytes += event->packet->dataLength;
        status = ent_enet_replica_receive(client->replica, event->packet);
    }
    enet_packet_destroy(event->packet);
    return status;
}

/* Waits a little for packets, applies all that have come, and answers them. */
static ent_status exchange(struct client *client)
{
    ENetEvent event;
    ent_status status = ENT_OK;
    int result = enet_host_service(client->host, &event, 10);
    if (result <= 0)
        return result == 0 || errno == EINTR ? ENT_OK : ENT_ERR_IO;
    do
        status = handle(client, &event);
    while (!status && enet_host_service(client->host, &event, 0) > 0);
    if (!status)
        status = bot_think(&client->bot);
    ent_status sent = ent_enet_replica_send(&client->link, client->replica);
    enet_host_flush(client->host);
    return status ? status : sent;
}

static ent_status connect_to_server(struct client *client)
{
    ENetAddress own = loopback(0), server = loopback(client->settings.port);
    if (enet_initialize() != 0 ||
        (client->host = enet_host_create(&own, 1, CHANNEL_COUNT, 0, 0)) == NULL)
        return ENT_ERR_IO;
    client->link =
        link_to(enet_host_connect(client->host, &server, CHANNEL_COUNT, client->settings.seat));
    client->replica = ent_replica_create(&(ent_replica_def){.schema = &skirmish_client_schema});
    return client->link.peer && client->replica ? bot_start(&client->bot, client->replica)
                                                : ENT_ERR_MEMORY;
}

static ent_status play(struct client *client)
{
    struct screen screen = {.rings = client->settings.rings};
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    ent_status status = connect_to_server(client);
    while (!status && poll(&input, 1, 0) <= 0) {
        status = exchange(client);
        if (client->settings.draws)
            draw(&screen, client->replica, client->traffic, enet_time_get());
    }
    return status;
}

int main(void)
{
    struct client client = {0};
    if (isatty(STDIN_FILENO) ||
        read(STDIN_FILENO, &client.settings, sizeof client.settings) != sizeof client.settings) {
        fputs("skirmish-client is started by skirmish-server\n", stderr);
        return 2;
    }
    snprintf(client.name, sizeof client.name, "client %u", (unsigned)client.settings.seat + 1);
    client.dice = (uint64_t)client.settings.seed * MAX_CLIENTS + client.settings.seat;

    ent_status status = play(&client);
    if (status)
        fprintf(stderr, "%s: %s\n", client.name,
                client.replica && ent_replica_status(client.replica)
                    ? ent_replica_error(client.replica)
                    : ent_status_text(status));
    bool matches = !status && compare_check(stdin, client.replica, client.name, stderr) == 0;

    ent_replica_destroy(client.replica);
    enet_host_destroy(client.host);
    enet_deinitialize();
    return matches ? EXIT_SUCCESS : EXIT_FAILURE;
}
