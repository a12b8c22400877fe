/* One client, built from `entdef gen --client`. It walks its trader from side to side and pays
 * those whom it sees. Nothing here knows of cells or processes.
 *
 * demo.py gives it orders on standard input, and it ends when that closes:
 *
 *     stop      makes no more calls, and says "stopped" once the server has them all
 *     compare   reads a list as compare.h has it, and says how many differences there are
 *     leave     logs out
 */
#include "bazaar.h"
#include "compare.h"
#include "connection.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ACT_MS = 50,
    SHORTEST_WALK = 4, /* past the border */
    /* As in the schema, whose constants a client is not given. */
    STREET_END = 34,
    MAX_PAYMENT = 20
};

struct bot {
    struct connection connection;
    char name[32];
    uint64_t dice;
    uint32_t acted_ms;
    int32_t goal;
    bool is_stopping, owes_answer;
};

/* A call is lost if its cell's process dies, so it is made until it shows. */
static ent_status walk(struct bot *bot, const bazaar_client_trader *self)
{
    float x = bazaar_client_trader_get_body_position(self).x;
    if (!bot->goal || x == (float)bot->goal) {
        int32_t metres = SHORTEST_WALK + (int32_t)roll(&bot->dice, STREET_END - SHORTEST_WALK + 1);
        bot->goal = x < 0 || (x == 0 && metres % 2) ? metres : -metres;
    }
    return bazaar_client_trader_get_goal(self) == bot->goal
               ? ENT_OK
               : bazaar_client_trader_call_cell_walk_to(self, bot->goal);
}

/* The server ignores a payment to oneself, or to one who is out of reach. */
static ent_status pay(struct bot *bot, const bazaar_client_trader *self)
{
    const ent_world *world = ent_replica_world(bot->connection.replica);
    const ent_entity *payee = ent_world_next(world, nullptr, nullptr);
    for (uint32_t i = roll(&bot->dice, (uint32_t)ent_world_entity_count(world)); i > 0; i--)
        payee = ent_world_next(world, nullptr, payee);
    return bazaar_client_trader_call_cell_pay(self, payee->id, 1 + roll(&bot->dice, MAX_PAYMENT));
}

static ent_status act(struct bot *bot)
{
    const bazaar_client_trader *self =
        bazaar_client_trader_from(ent_replica_owned(bot->connection.replica));
    if (!self || bot->is_stopping || enet_time_get() - bot->acted_ms < ACT_MS)
        return ENT_OK;
    bot->acted_ms = enet_time_get();
    ent_status status = walk(bot, self);
    return status ? status : pay(bot, self);
}

/* False once standard input has closed, or it has left. */
static bool obey(struct bot *bot)
{
    char order[16] = "";
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0 &&
        !fgets(order, sizeof order, stdin))
        return false;
    ENetPeer *peer = bot->connection.link.peer;
    bot->is_stopping |= *order != '\0';
    if (strcmp(order, "compare\n") == 0)
        printf("%d\n", compare_check(stdin, bot->connection.replica, bot->name, stderr));
    if (strcmp(order, "leave\n") == 0)
        enet_peer_disconnect_later(peer, 0);
    if (peer->state ==
        ENET_PEER_STATE_DISCONNECTED) /* it was still connecting, so no event comes */
        return false;
    bot->owes_answer |= strcmp(order, "stop\n") == 0;
    if (bot->owes_answer && !ent_enet_queued_bytes(peer)) {
        bot->owes_answer = false;
        puts("stopped");
    }
    return fflush(stdout) == 0;
}

static ent_status play(struct bot *bot)
{
    ent_status status = ENT_OK;
    while (!status && obey(bot)) {
        status = connection_receive(&bot->connection);
        status = status ? status : act(bot);
        ent_status sent = connection_send(&bot->connection);
        status = status ? status : sent;
    }
    return bot->connection.is_closed ? (ent_status)bot->connection.farewell : status;
}

int main(int argc, char **argv)
{
    unsigned long port = argc == 3 ? strtoul(argv[1], nullptr, 10) : 0;
    if (port == 0 || port > UINT16_MAX) {
        fputs("usage: bazaar-bot PORT ACCOUNT\n`./run demo cluster` starts it all.\n", stderr);
        return 2;
    }
    uint32_t account = (uint32_t)strtoul(argv[2], nullptr, 10);
    struct bot bot = {.dice = account};
    snprintf(bot.name, sizeof bot.name, "bot %u", (unsigned)account);

    ent_status status =
        connection_open(&bot.connection, &bazaar_client_schema, (uint16_t)port, account);
    status = status ? status : play(&bot);
    if (status)
        fprintf(stderr, "%s: %s\n", bot.name, connection_explain(&bot.connection, status));
    connection_close(&bot.connection);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
