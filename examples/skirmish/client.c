/* One client, built from `entdef gen --client`. It keeps a replica until the server writes the list
 * to compare it with on its standard input, or closes that. */
#include "bot.h"
#include "common.h"
#include "compare.h"
#include "draw.h"
#include "skirmish.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

struct client {
    struct client_settings settings;
    char name[24];
    struct connection connection;
    struct bot bot;
};

/* The bot acts on what is new. */
static ent_status exchange(struct client *client)
{
    struct connection *connection = &client->connection;
    uint64_t packets = connection->traffic.packets;
    ent_status status = connection_receive(connection);
    if (!status && connection->traffic.packets != packets)
        status = bot_think(&client->bot);
    ent_status sent = connection_send(connection);
    return status ? status : sent;
}

static ent_status play(struct client *client)
{
    struct connection *connection = &client->connection;
    struct screen screen = {.rings = client->settings.rings};
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    ent_status status = connection_open(connection, &skirmish_client_schema, client->settings.port,
                                        client->settings.seat);
    if (!status)
        status = bot_start(&client->bot, connection->replica);
    while (!status && poll(&input, 1, 0) <= 0) {
        status = exchange(client);
        if (client->settings.draws)
            draw(&screen, connection->replica, connection->traffic, enet_time_get());
    }
    return status;
}

int main()
{
    struct client client = {};
    if (isatty(STDIN_FILENO) ||
        read(STDIN_FILENO, &client.settings, sizeof client.settings) != sizeof client.settings) {
        fputs("skirmish-client is started by skirmish-server\n", stderr);
        return 2;
    }
    snprintf(client.name, sizeof client.name, "client %u", (unsigned)client.settings.seat + 1);
    struct connection *connection = &client.connection;
    connection->loss_percent = client.settings.loss_percent;
    connection->dice = (uint64_t)client.settings.seed * MAX_CLIENTS + client.settings.seat;

    ent_status status = play(&client);
    if (status)
        fprintf(stderr, "%s: %s\n", client.name, connection_explain(connection, status));
    bool matches = !status && compare_check(stdin, connection->replica, client.name, stderr) == 0;
    connection_close(connection);
    return matches ? EXIT_SUCCESS : EXIT_FAILURE;
}
