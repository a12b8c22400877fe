/* One server of the bazaar: a base, one side's cells, or all of them. It reads its role, and
 * ticks until it is told to stop. */
#include "broker.h"
#include "clock.h"
#include "console.h"
#include "door.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BASE = 1,
    WEST,
    EAST,
    OTHER_BASE
};

enum {
    MAX_TIMEOUT_TICKS = 1000000
};

static const char usage[] =
    "usage: bazaar-server base|other|west|east|all TIMEOUT_TICKS\n"
    "BAZAAR_NATS has the URL of a NATS server, and BAZAAR_DATABASE a libpq\n"
    "connection string. `./run demo cluster` starts it all.\n";

struct server {
    struct game game;
    struct broker broker;
    struct door door; /* with no host, unless this is a base */
    struct console console;
    uint64_t due_us;
};

static volatile sig_atomic_t is_told_to_stop;

static void ask_to_stop(int number)
{
    is_told_to_stop = number;
}

static bool read_role(struct game *game, const char *role, const char *timeout)
{
    static const struct {
        const char *name;
        uint16_t process, west, east;
    } roles[] = {{"base", BASE, WEST, EAST},
                 {"other", OTHER_BASE, WEST, EAST},
                 {"west", WEST, WEST, EAST},
                 {"east", EAST, WEST, EAST},
                 {"all", BASE, BASE, BASE}};
    char *end;
    unsigned long ticks = strtoul(timeout, &end, 10);
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        if (strcmp(role, roles[i].name) == 0)
            *game = (struct game){.process = roles[i].process,
                                  .cells = {roles[i].west, roles[i].east},
                                  .timeout_ticks = (uint32_t)ticks};
    }
    return game->process && !*end && ticks > 0 && ticks <= MAX_TIMEOUT_TICKS;
}

/* Addresses may hold passwords, which would show in a list of processes if they were arguments.
 * Given an empty one, libnats and libpq would each pick a server of their own. */
static const char *address_in(const char *variable)
{
    const char *address = getenv(variable);
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strspn stays within the text */
    if (address && address[strspn(address, " \t\r\n")])
        return address;
    fprintf(stderr, "bazaar: %s is not set\n%s", variable, usage);
    exit(2);
}

/* A tick that is late is not made up for. Timeouts count ticks, and a burst of them after a stall
 * would give up on peers that had no time to answer. */
static bool tick(struct server *server)
{
    if (server->door.host)
        door_receive(&server->door);
    game_update(&server->game);
    /* A tick that runs out of memory loses no change, and a witness that it stopped says so. One
     * that cannot reach the database does nothing. */
    if (ent_world_tick(server->game.world) == ENT_ERR_STATE) {
        fputs("bazaar: the other base has taken this one's traders\n", stderr);
        return false;
    }
    if (server->door.host)
        door_send(&server->door);

    uint64_t now_us = clock_us(CLOCK_MONOTONIC),
             next_us = server->due_us + TICK_MS * UINT64_C(1000);
    server->due_us = next_us > now_us ? next_us : now_us;
    return broker_serve(&server->broker, 0) && console_serve(&server->console) &&
           broker_serve(&server->broker, server->due_us);
}

/* A base stops once it has every cell's last values. A cell's process has nothing to save. */
static bool run(struct server *server)
{
    bool is_well = true;
    while (is_well && !is_told_to_stop)
        is_well = tick(server);
    if (!server->door.host)
        return is_well;
    door_shut(&server->door);
    while (is_well && ent_world_entity_count(server->game.world))
        is_well = tick(server);
    return is_well;
}

int main(int argc, char **argv)
{
    struct server server = {};
    struct game *game = &server.game;
    if (argc != 3 || !read_role(game, argv[1], argv[2])) {
        fputs(usage, stderr);
        return 2;
    }
    const char *url = game->cells[0] != game->cells[1] ? address_in("BAZAAR_NATS") : nullptr;
    const char *database = game->process == BASE || game->process == OTHER_BASE
                               ? address_in("BAZAAR_DATABASE")
                               : nullptr;
    struct sigaction stop = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, nullptr);
    sigaction(SIGINT, &stop, nullptr);

    game_init(game);
    bool is_well = (!database || door_open(&server.door, game, database)) &&
                   (!url || broker_open(&server.broker, game->cluster, url));
    if (is_well) {
        console_open(&server.console, game, server.door.saves.storage,
                     database ? server.door.host->address.port : 0);
        is_well = run(&server);
    }
    bool is_saved = !database || door_close(&server.door);
    broker_close(&server.broker);
    ent_world_destroy(game->world);
    return is_well && is_saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
