/* The table of cases. Each row says how the case differs from plain. */
#include "cases.h"

#include "bench.h"
#include "game.h"
#include "units.h"
#include "units_older.h"
#include "variants.h"

enum {
    IDLE_BUDGET_BYTES = 1200, /* reached only in the first ticks, while views fill */
    CROWD_SIZE = 500,
    CROWD_BUDGET_BYTES = 1200,
    CROWD_EARLY_ROUNDS = 4, /* a budget spreads creation out */
    GAME_BUDGET_BYTES = 2400,
    GAME_OPENING_ROUNDS = 2,
    JOIN_TICK = GAME_OPENING_ROUNDS * ROUND_TICKS + ROUND_LEAD_TICKS,
    STILL_COUNT = 20000,
    LARGE_COUNT = 10 * BENCH_ENTITY_COUNT
};

#define VARIANT(name)                                                                 \
    .roles.schema = &variants_schema, .roles.client_schema = &variants_client_schema, \
    .roles.type = name
#define CROWD \
    .scene = {.entity_count = CROWD_SIZE, .is_crowd = true}, .early_rounds = CROWD_EARLY_ROUNDS
#define GAME(count)                                                                        \
    .scene.roles = {&game_schema, &game_client_schema, .unwritten = "Record.",             \
                    .edits_containers = true, .writes_composites = true},                  \
    .scene.entity_count = count, .scene.opening_ticks = GAME_OPENING_ROUNDS * ROUND_TICKS, \
    .scene.has_towns = true, .scene.has_churn = true, .early_rounds = GAME_OPENING_ROUNDS
#define GAME_NETWORK .budget_bytes = GAME_BUDGET_BYTES, .is_lossy = true

static const match_def cases[] = {
    {.name = "plain"},
    {"baseline", .kind = &baseline_server},
    {"idle", .scene.idle_per_entity = 9},
    {"wide", .scene = {VARIANT("Wide"), .roles.unwritten = "Spare."}},
    {"composite", .scene = {VARIANT("Composite"), .roles.writes_composites = true}},
    {"containers", .scene = {VARIANT("Containers"), .roles.edits_containers = true}},
    {"churn", .scene.has_churn = true},
    {"lossy", .server.is_lossy = true},
    {"idle_budget", .server.budget_bytes = IDLE_BUDGET_BYTES},
    {"own_view", .scene.lists_views = true},
    {"hide", .scene.hides = true},
    {"calls", .scene = {VARIANT("Caller"), .calls_per_tick = 2000}},
    {"one_call", .scene = {VARIANT("Caller"), .calls_per_tick = 1}},
    {"groups", .scene = {VARIANT("Teammate"), .roles.team = "Teamed.team"}},
    {"crowd_free", CROWD},
    {"crowd_budget", CROWD, .server.budget_bytes = CROWD_BUDGET_BYTES},
    {"game", GAME(BENCH_ENTITY_COUNT), .server = {GAME_NETWORK}},
    {"game_stream", GAME(BENCH_ENTITY_COUNT)},
    {"plain_10x", .scene.entity_count = LARGE_COUNT},
    {"plain_10x_two", .scene.entity_count = LARGE_COUNT, .server.worker_count = 2},
    {"game_10x", GAME(LARGE_COUNT), .server = {GAME_NETWORK, .worker_count = 2}},
    {"join", GAME(BENCH_ENTITY_COUNT), .scene.join_tick = JOIN_TICK, .server = {GAME_NETWORK}},
    {"join_stream", GAME(BENCH_ENTITY_COUNT), .scene.join_tick = JOIN_TICK},
    {"still", .scene = {.entity_count = STILL_COUNT, .is_still = true}},
    {"nearly_still", .scene = {.entity_count = STILL_COUNT, .is_still = true, .mover_count = 5}},
    {"apply", .times_clients = true},
    {"apply_older", .scene.roles.client_schema = &units_older_client_schema, .times_clients = true},
};

size_t case_count()
{
    return COUNT_OF(cases);
}

match_def case_at(size_t index)
{
    match_def def = cases[index];
    if (!def.kind)
        def.kind = &entdef_server;
    if (!def.scene.roles.schema)
        def.scene.roles.schema = &units_schema;
    if (!def.scene.roles.client_schema)
        def.scene.roles.client_schema = &units_client_schema;
    if (!def.scene.entity_count)
        def.scene.entity_count = BENCH_ENTITY_COUNT;
    if (!def.early_rounds)
        def.early_rounds = 1;
    return def;
}

match_def case_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (strcmp(cases[i].name, name) == 0)
            return case_at(i);
    }
    die("no case is called %s", name);
}
