/* The memory workload: what entdef holds in the usual tick, and how often it allocates. */
#include "bench.h"
#include "servers/cases.h"

enum {
    WARM_ROUNDS = 6
};

/* Returns the usage after all the rounds, with the allocations of those past the warm ones. */
static server_usage play(const bench *self, float radius)
{
    match_def def = case_named("plain");
    def.server.radius = radius;
    match *game = match_create(&def, (tape){});
    for (uint32_t i = 0; i < WARM_ROUNDS; i++)
        match_play_round(game);
    size_t warm_allocations = entdef_server_usage(game->server).allocations;
    for (uint32_t i = 0; i < self->rounds; i++)
        match_play_round(game);
    server_usage usage = entdef_server_usage(game->server);
    usage.allocations -= warm_allocations;
    match_destroy(game);
    return usage;
}

void run_memory(const bench *self)
{
    server_usage usual = play(self, VIEW_RADIUS);
    server_usage wide = play(self, VIEW_RADIUS * 1.41421f); /* twice the pairs */
    bench_report(self, "per_entity",
                 (double)(usual.bytes - usual.witness_bytes) / BENCH_ENTITY_COUNT);
    bench_report(self, "per_pair", (double)usual.witness_bytes / (double)usual.pairs);
    bench_report(self, "per_added_pair",
                 ((double)wide.bytes - (double)usual.bytes) / (double)(wide.pairs - usual.pairs));
    bench_report(self, "in_view", (double)usual.pairs / (double)usual.witnesses);
    bench_report(self, "allocations", (double)usual.allocations / (self->rounds * ROUND_TICKS));
}
