/* The skirmish for browsers: web-server BOTS PREFABS
 *
 * One world has two hosts. People come over WebSocket, and bots over ENet, from this same process.
 * It prints what the page must know as JSON. It reloads the file PREFABS whenever something comes
 * on its standard input, and ends when that closes. */
#include "bot.h"
#include "game.h"

#include <entdef/websocket.h>

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TICK_MS = 50,
    VIEW_RADIUS = 60,
    MONSTER_COUNT = 90,
    PACK_SIZE = 15,
    MOST_BOTS = 10,
    MOST_PREFAB_BYTES = 16 << 20
};

struct server {
    struct game game;
    ent_id players[MAX_CLIENTS]; /* by seat; one that has gone leaves its seat free */
    ent_host *people, *robots;
    struct bot bots[MOST_BOTS];
    ent_enet_client *connections[MOST_BOTS];
    size_t bot_count;
    const char *prefabs_path;
};

/* The token is the player's name. The setter refuses one that is too long, or is not text. */
static ent_status log_in(const ent_login *login)
{
    struct server *server = login->context;
    uint32_t seat = 0;
    while (seat < MAX_CLIENTS && ent_world_find(login->world, server->players[seat]))
        seat++;
    if (seat == MAX_CLIENTS)
        return ENT_ERR_FULL;
    skirmish_player *player = game_add_player(&server->game, "Stranger");
    server->players[seat] = skirmish_player_id(player);
    server->game.orders[seat] = (struct orders){};
    game_seat_player(&server->game, player, seat + 1);
    ent_status status = login->token.size
                            ? skirmish_player_set_name(player, (const char *)login->token.data)
                            : ENT_OK;
    if (status || (status = game_hand_over(player, login->witness)))
        skirmish_player_destroy(player);
    return status;
}

static void start_bot(struct server *server, size_t index)
{
    static const char *const names[MOST_BOTS] = {"Alder", "Birch", "Cedar", "Elm",   "Fir",
                                                 "Hazel", "Larch", "Maple", "Rowan", "Yew"};
    ent_replica *replica =
        ent_replica_create(&(ent_replica_def){.schema = &skirmish_client_schema});
    must(replica ? bot_start(&server->bots[index], replica) : ENT_ERR_MEMORY);
    must(ent_enet_connect(replica, "127.0.0.1", ent_host_port(server->robots),
                          ent_bytes_of(names[index], strlen(names[index])),
                          &server->connections[index]));
}

static void tick(struct server *server, uint32_t wait_ms)
{
    ent_host_receive(server->robots, wait_ms);
    ent_host_receive(server->people, 0);
    game_step(&server->game);
    must(ent_world_tick(server->game.world));
    ent_host_send(server->people);
    ent_host_send(server->robots);
    for (size_t i = 0; i < server->bot_count; i++) {
        if (bot_think(&server->bots[i]) == ENT_OK)
            ent_enet_update(server->connections[i], 0);
    }
}

/* Monsters follow their prefabs, and players keep what they have. */
static bool reload(struct server *server, ent_reload_report *report)
{
    const ent_entity_type *following = &skirmish_monster_entity_type;
    FILE *file = fopen(server->prefabs_path, "rb");
    char *bytes = file ? malloc(MOST_PREFAB_BYTES) : nullptr;
    size_t size = bytes ? fread(bytes, 1, MOST_PREFAB_BYTES, file) : 0;
    ent_status status = ent_world_reload(
        server->game.world, &(ent_reload_def){ent_bytes_of(bytes, size), &following, 1}, report);
    if (status)
        fprintf(stderr, "Not reloaded: %s.\n", report->message);
    free(bytes);
    if (file)
        fclose(file);
    return !status;
}

/* A new kind of monster comes as a pack, so that its designer sees it at once. */
static void reload_in_play(struct server *server)
{
    ent_world *world = server->game.world;
    const ent_entity_type *type;
    ent_reload_report report;
    if (!reload(server, &report))
        return;
    for (size_t i = skirmish_schema.type_count; (type = ent_world_type_at(world, i)); i++) {
        bool is_new = ent_entity_type_is(type, &skirmish_monster_entity_type) &&
                      report.new_prefabs && !ent_world_next(world, type, nullptr);
        for (int count = 0; is_new && count < PACK_SIZE && ent_world_entity_count(world) < 1000;
             count++)
            game_add_monster(&server->game, type);
    }
    fprintf(stderr, "Reloaded. New prefabs: %u. Changed defaults: %u. Fields that followed: %u.\n",
            report.new_prefabs, report.changed_defaults, report.followed_fields);
}

/* False once the input has closed. */
static bool read_input(struct server *server)
{
    char ignored[256];
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) == 0)
        return true;
    if (read(STDIN_FILENO, ignored, sizeof ignored) <= 0)
        return false;
    reload_in_play(server);
    return true;
}

/* A tick that is late is not made up for. */
static void serve(struct server *server)
{
    uint32_t due_ms = enet_time_get();
    while (read_input(server)) {
        uint32_t wait_ms = (due_ms += TICK_MS) - enet_time_get();
        due_ms = wait_ms <= TICK_MS ? due_ms : enet_time_get();
        tick(server, wait_ms <= TICK_MS ? wait_ms : 0);
    }
}

int main(int argc, char **argv)
{
    struct server server = {.bot_count = argc == 3 ? strtoul(argv[1], nullptr, 10) : SIZE_MAX};
    if (server.bot_count > MOST_BOTS) {
        fputs("usage: web-server BOTS PREFABS\n`./run demo web` starts it all.\n", stderr);
        return 2;
    }
    game_init(&server.game, 1, (ent_allocator){});
    server.prefabs_path = argv[2];
    reload(&server, &(ent_reload_report){});
    game_add_monsters(&server.game, MONSTER_COUNT);
    ent_host_def def = {server.game.world, .on_login = log_in, .context = &server,
                        .witness = {.radius = VIEW_RADIUS, .hysteresis = 5}};
    must(ent_websocket_listen(&def, &server.people));
    must(ent_enet_listen(&def, &server.robots));
    for (size_t i = 0; i < server.bot_count; i++)
        start_bot(&server, i);

    /* A client's tables hold no radius. */
    const ent_level *levels = skirmish_player_entity_type.levels;
    printf("{\"port\": %u, \"ticksPerSecond\": %d, \"rings\": [%g, %g, %d]}\n",
           ent_host_port(server.people), 1000 / TICK_MS, levels[0].radius, levels[1].radius,
           VIEW_RADIUS);
    fflush(stdout);
    serve(&server);

    ent_host_destroy(server.people);
    ent_host_destroy(server.robots);
    for (size_t i = 0; i < server.bot_count; i++) {
        ent_enet_disconnect(server.connections[i]);
        ent_replica_destroy(server.bots[i].replica);
    }
    game_fini(&server.game);
    return 0;
}
