/* The game on a cluster, beside the game in one process. Both have their clients, which are checked
 * and are not timed. */
#include "bench.h"
#include "servers/cases.h"
#include "servers/rehearsal.h"
#include "servers/spread.h"

#include <stdlib.h>

typedef struct entrant {
    const bench *bench;
    session *session;
    uint32_t rounds_played;
} entrant;

static double play_single(void *state)
{
    const entrant *self = state;
    double before = session_server_time(self->session);
    session_play_round(self->session);
    return (session_server_time(self->session) - before) / ROUND_TICKS;
}

/* The time of the game's own three processes. The NATS server's is reported beside it. */
static double play_spread(void *state)
{
    static const char *const names[] = {nullptr, "base", "west", "east", "nats"};
    entrant *self = state;
    spread_costs before = spread_costs_so_far();
    session_play_round(self->session);
    spread_costs after = spread_costs_so_far();
    double total = 0, carrier = 0;
    for (int part = SPREAD_BASE; part < SPREAD_END; part++) {
        double seconds = (after.seconds[part] - before.seconds[part]) / ROUND_TICKS;
        if (self->rounds_played)
            bench_report(self->bench, names[part], seconds);
        if (part == SPREAD_NATS)
            carrier = seconds;
        else
            total += seconds;
    }
    if (self->rounds_played++) {
        bench_report(self->bench, "with_nats", total + carrier);
        bench_report(self->bench, "bytes", (double)(after.bytes - before.bytes) / ROUND_TICKS);
        bench_report(self->bench, "migrations",
                     (double)(after.migrations - before.migrations) / ROUND_TICKS);
    }
    return total;
}

static session *open_game(const match_def *def)
{
    session *opened = session_create(def);
    for (uint32_t i = 0; i < def->early_rounds; i++)
        session_play_round(opened);
    return opened;
}

void run_cluster(const bench *self)
{
    server_kind spread_kind = spread_server();
    match_def game = case_named("game"), spread_game = game;
    spread_game.kind = &spread_kind;
    spread_game.server.process = SPREAD_BASE;
    entrant spread = {self, .session = open_game(&spread_game)};
    entrant single = {self, .session = open_game(&game)};
    const contender contenders[] = {{"single", play_single, &single},
                                    {"spread", play_spread, &spread}};
    bench_interleave(self, contenders, COUNT_OF(contenders));
    free(session_finish(single.session).replies.bytes);
    free(session_finish(spread.session).replies.bytes);
}
