/* The demo from start to end: open a server, start its clients, play, come to rest, compare. */
#include "compare.h"
#include "game.h"
#include "launch.h"
#include "options.h"
#include "report.h"
#include "saves.h"
#include "server.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MONSTER_COUNT = 90,
    LIVE_TICK_MS = 50,
    PLAIN_TICK_MS = 4,
    PATIENCE_MS = 30000
};

struct demo {
    struct options options;
    bool is_live; /* the first client draws a map, and the server keeps quiet */
    uint32_t tick_ms;
    struct game game;
    struct saves saves;
    struct server server;
    struct child clients[MAX_CLIENTS];
};

/* These are blocked, here and in the clients, so that Ctrl-C ends things in order. */
static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

static void mask_stop_signals(int how)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++)
        sigaddset(&set, stop_signals[i]);
    sigprocmask(how, &set, nullptr);
}

static bool is_told_to_stop()
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++) {
        if (sigismember(&pending, stop_signals[i]))
            return true;
    }
    return false;
}

/* Serves the clients until the next tick is due. */
static bool wait_for_tick(struct demo *demo)
{
    for (uint32_t i = 0; i < demo->options.clients; i++) {
        if (!child_is_running(&demo->clients[i])) {
            fprintf(stderr, "skirmish: client %u ended early\n", (unsigned)i + 1);
            return false;
        }
    }
    return !is_told_to_stop() && server_listen(&demo->server, demo->tick_ms);
}

static bool tick(struct demo *demo)
{
    must(ent_world_count_traffic(demo->game.world, !demo->is_live));
    if (!wait_for_tick(demo) || !server_tick(&demo->server))
        return false;
    autosave_tick(&demo->saves.autosave, demo->game.world);
    if (!demo->is_live)
        report_tick(&demo->server);
    return true;
}

static bool repeat_until(struct demo *demo, bool (*step)(struct demo *),
                         bool (*is_done)(const struct server *), const char *goal)
{
    for (uint32_t waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += demo->tick_ms) {
        if (!step(demo))
            return false;
        if (is_done(&demo->server))
            return true;
    }
    fprintf(stderr, "skirmish: gave up waiting for %s\n", goal);
    return false;
}

/* A client's tables hold no radius, so the rings that it draws go with its settings. */
static bool start_clients(struct demo *demo, const char *server_path)
{
    const ent_level *levels = skirmish_player_entity_type.levels;
    for (uint32_t i = 0; i < demo->options.clients; i++) {
        struct child *client = &demo->clients[i];
        skirmish_player *player = saves_log_in(&demo->saves, &demo->game, i + 1);
        if (!player || !child_start(client, server_path))
            return false;
        demo->server.seats[i].player = skirmish_player_id(player);
        struct client_settings settings = {
            .port = demo->server.host->address.port,
            .draws = demo->is_live && i == 0,
            .seat = i,
            .loss_percent = demo->options.loss_percent,
            .seed = demo->options.seed,
            .rings = {levels[0].radius, levels[1].radius, VIEW_RADIUS}};
        fwrite(&settings, sizeof settings, 1, client->input);
        fflush(client->input);
    }
    return repeat_until(demo, wait_for_tick, server_is_full, "the clients to connect");
}

static bool play(struct demo *demo)
{
    if (!demo->is_live)
        report_heading(&demo->server);
    for (uint32_t i = 0; i < demo->options.ticks; i++) {
        game_step(&demo->game);
        if (!tick(demo))
            return false;
    }
    return repeat_until(demo, tick, server_is_at_rest, "the last acknowledgements");
}

static bool compare(struct demo *demo)
{
    if (demo->options.desync) {
        skirmish_player *first = skirmish_player_next(demo->game.world, nullptr);
        must(skirmish_player_set_name(first, "Unsent"));
    }
    size_t values = 0;
    unsigned count = demo->options.clients, wrong = 0;
    fflush(stdout);
    for (uint32_t i = 0; i < count; i++) {
        const struct seat *seat = &demo->server.seats[i];
        const ent_entity *player = ent_world_find(demo->game.world, seat->player);
        values += compare_list(demo->clients[i].input, player, seat->witness, VIEW_RADIUS,
                               VIEW_HYSTERESIS);
        wrong += !child_finish(&demo->clients[i]);
    }
    printf("The clients played through %llu calls.\n", (unsigned long long)demo->game.call_count);
    saves_report(&demo->saves, demo->game.world);
    report_totals(&demo->server);
    if (wrong)
        printf("FAILED: the server differs from %u of %u replicas.\n", wrong, count);
    else
        printf("Every replica matches the server: %zu values compared in %u client%s.\n", values,
               count, count == 1 ? "" : "s");
    return !wrong;
}

/* Both say why they fail. */
static bool open_capture(struct demo *demo)
{
    const char *path = demo->options.capture_path;
    if (!path || (demo->server.capture = fopen(path, "wb")))
        return true;
    perror(path);
    return false;
}

static bool close_capture(struct demo *demo)
{
    FILE *file = demo->server.capture;
    bool has_failed = file && ferror(file);
    if (!file || (fclose(file) == 0 && !has_failed))
        return true;
    fprintf(stderr, "skirmish: cannot write '%s'\n", demo->options.capture_path);
    return false;
}

int main(int argc, char **argv)
{
    const char *terminal = getenv("TERM");
    struct demo demo = {.options = options_parse(argc, argv),
                        .is_live =
                            isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0};
    demo.tick_ms = demo.is_live ? LIVE_TICK_MS : PLAIN_TICK_MS;
    game_init(&demo.game, demo.options.seed, (ent_allocator){});
    /* The value that --desync plants is not one to keep. */
    if (!saves_open(&demo.saves, demo.game.world,
                    demo.options.desync ? nullptr : demo.options.database)) {
        game_fini(&demo.game);
        return EXIT_FAILURE;
    }
    game_add_monsters(&demo.game, MONSTER_COUNT);
    demo.server = (struct server){.world = demo.game.world,
                                  .seat_count = demo.options.clients,
                                  .timeout_ticks = PATIENCE_MS / demo.tick_ms,
                                  .loss_percent = demo.options.loss_percent,
                                  .dice = ~(uint64_t)demo.options.seed};

    mask_stop_signals(SIG_BLOCK);
    bool matches = server_open(&demo.server) && open_capture(&demo) &&
                   start_clients(&demo, argv[0]) && play(&demo) && compare(&demo);

    for (uint32_t i = 0; i < demo.options.clients; i++)
        child_finish(&demo.clients[i]);
    server_close(&demo.server);
    bool is_saved = autosave_close(&demo.saves.autosave);
    bool is_recorded = close_capture(&demo);
    game_fini(&demo.game);
    bool is_written = fflush(stdout) == 0 && !ferror(stdout);
    mask_stop_signals(SIG_UNBLOCK); /* one that is pending ends the program here */
    if (!is_written)
        fputs("skirmish: cannot write to standard output\n", stderr);
    return matches && is_saved && is_recorded && is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}
