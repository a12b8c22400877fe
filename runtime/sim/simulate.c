/* The course of a run: rounds of play, each followed by calm in which every client must catch up.
 * Also the report, and the allocator and workers that the runtime is given. */
#include "calls.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_TICKS = 120,
    SILENT_TICKS = 8, /* in a row, after which nothing more is expected */
    AUDIT_PERCENT = 4,
    PROMPT_AUDIT_PERCENT = 25
};

static void describe_connection(const sim_client *client, char *text, size_t size)
{
    const ent_witness_def *def = &client->def;
    snprintf(text, size, "%s%s, packets of %" PRIu32 ", budget %" PRIu32 ", radius %g + %g",
             def->unreliable ? "unreliable" : "stream", client->is_adapted ? ", bridged" : "",
             def->max_packet_bytes, def->budget_bytes, def->radius, def->hysteresis);
}

bool ent_sim_fail(simulation *sim, ent_sim_verdict verdict, sim_place place, const char *problem)
{
    ent_sim_report *report = sim->report;
    if (sim_has_failed(sim))
        return false;
    report->verdict = verdict;
    report->problem = problem;
    report->tick = sim->tick;
    if (sim_is_cluster(sim))
        report->process = place.process ? place.process : SIM_BASE;
    if (place.client) {
        report->client = place.client->number;
        describe_connection(place.client, report->connection, sizeof report->connection);
    }
    if (place.actor) {
        report->entity = sim->scenario.first_id + sim_index(sim, place.actor);
        report->entity_type = place.actor->info->type;
    }
    if (place.property)
        snprintf(report->property, sizeof report->property, "%s", place.property->name);
    return true;
}

void ent_sim_fail_text(simulation *sim, ent_sim_verdict verdict, sim_place place,
                       const char *problem, const char *expected, const char *found)
{
    if (!ent_sim_fail(sim, verdict, place, problem))
        return;
    snprintf(sim->report->expected, sizeof sim->report->expected, "%s", expected);
    snprintf(sim->report->found, sizeof sim->report->found, "%s", found);
}

void ent_sim_fail_count(simulation *sim, ent_sim_verdict verdict, sim_place place,
                        const char *problem, uint64_t expected, uint64_t found)
{
    if (!ent_sim_fail(sim, verdict, place, problem))
        return;
    snprintf(sim->report->expected, sizeof sim->report->expected, "%" PRIu64, expected);
    snprintf(sim->report->found, sizeof sim->report->found, "%" PRIu64, found);
}

bool ent_sim_expect_ok(simulation *sim, sim_place place, const char *problem, ent_status status)
{
    if (status == ENT_ERR_MEMORY) /* the simulator refuses no allocation on purpose */
        ent_sim_out_of_memory(sim);
    else if (status)
        ent_sim_fail_text(sim, ENT_SIM_REFUSED, place, problem, ent_status_text(ENT_OK),
                          ent_status_text(status));
    return !status;
}

void ent_sim_out_of_memory(simulation *sim)
{
    ent_sim_fail(sim, ENT_SIM_NOT_RUN, (sim_place){}, "the simulator ran out of memory");
}

void ent_sim_count_packet(simulation *sim, const ent_packet *packet, uint64_t receiver)
{
    sim->report->counts.packets++;
    sim->report->counts.bytes += packet->size;
    sim->wire.hash += receiver << 1 | packet->lane;
    ent_sim_digest_bytes(&sim->wire, packet->bytes, packet->size);
}

void *ent_sim_allocate(simulation *sim, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        ent_sim_out_of_memory(sim);
    return memory;
}

void *ent_sim_grow(simulation *sim, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    void *longer = realloc(items, (2 * count + 64) * size);
    if (longer)
        *capacity = 2 * count + 64;
    else
        ent_sim_out_of_memory(sim);
    return longer;
}

/* Keeps each block's size before it, to check the one that the runtime states. */
static void *resize(void *context, void *memory, size_t old_size, size_t new_size)
{
    simulation *sim = context;
    uint64_t *block = memory ? (uint64_t *)memory - 1 : nullptr;
    size_t had = block ? (size_t)*block : 0;
    if (had != old_size)
        ent_sim_fail_count(sim, ENT_SIM_WRONG_MEMORY, (sim_place){},
                           "the allocator was told the wrong size of a block", had, old_size);
    if (!new_size) {
        free(block);
        sim->held_bytes -= had;
        return nullptr;
    }
    uint64_t *moved = realloc(block, sizeof *block + new_size);
    if (!moved) {
        ent_sim_out_of_memory(sim);
        return nullptr;
    }
    *moved = new_size;
    sim->held_bytes += new_size - had;
    return moved + 1;
}

static void run_shuffled(void *context, void (*task)(void *argument, uint32_t index),
                         void *argument, uint32_t count)
{
    uint32_t left[ENT_SIM_MAX_WORKERS] = {};
    for (uint32_t i = 0; i < count; i++)
        left[i] = i;
    while (count) {
        uint32_t pick = ent_random_below(context, count);
        task(argument, left[pick]);
        left[pick] = left[--count];
    }
}

static ent_world_def set_scene(simulation *sim, bool is_cluster)
{
    const sim_scenario *scenario = &sim->scenario;
    sim->allocator = (ent_allocator){resize, sim};
    sim->other_version = *sim->def.client_schema;
    sim->other_version.fingerprint ^= 1;
    ent_sim_study_schema(sim);
    ent_sim_choose_scenario(sim, is_cluster);
    return (ent_world_def){
        .schema = sim->def.schema,
        .allocator = sim->allocator,
        .workers = {run_shuffled, &sim->pool_random, scenario->worker_count},
        .first_id = scenario->first_id,
        .grid_size = scenario->grid_size,
        .no_simd = scenario->no_simd,
    };
}

static void begin(simulation *sim, const ent_world_def *def)
{
    sim->world = ent_world_create(def);
    ent_sim_start_processes(sim, def);
    if (!sim->world)
        ent_sim_fail(sim, ENT_SIM_NOT_RUN, (sim_place){}, "no world can be made of the schema");
    else
        ent_sim_handle_server_calls(sim, sim->world);
    if (!sim_has_failed(sim))
        ent_sim_populate(sim);
}

static void end(simulation *sim)
{
    for (uint32_t i = 0; i < SIM_MAX_CLIENTS; i++) {
        /* Every other witness is left for the world to free. */
        if (i % 2)
            sim->clients[i].witness = nullptr;
        ent_sim_leave(&sim->clients[i]);
    }
    ent_world_destroy(sim->world);
    ent_sim_stop_processes(sim);
    if (sim->held_bytes)
        ent_sim_fail_count(sim, ENT_SIM_WRONG_MEMORY, (sim_place){},
                           "bytes were never returned to the allocator", 0, sim->held_bytes);
    for (uint32_t i = 0; i < sim->actor_count; i++)
        free(sim->actors[i].history);
    for (uint32_t i = 0; i < sim->def.schema->type_count && sim->type_infos; i++) {
        free(sim->type_infos[i].visible);
        free(sim->type_infos[i].kinds);
    }
    free(sim->actors);
    free(sim->type_infos);
    free(sim->history);
    free(sim->sent_values);
    free(sim->calls);
}

static void for_clients(simulation *sim, void (*run)(sim_client *client))
{
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        if (client->number && !sim_has_failed(sim))
            run(client);
    }
}

static bool tick_cluster(simulation *sim)
{
    for_clients(sim, ent_sim_keep_steering);
    ent_sim_tick_processes(sim);
    for_clients(sim, ent_sim_follow_tick);
    for_clients(sim, ent_sim_calls_follow_caller);
    bool is_calm = !sim->hooked_processes;
    for (uint32_t i = 0; i < sim->scenario.process_count; i++)
        is_calm &= ent_sim_is_heard(&sim->processes[i]);
    if (is_calm)
        for_clients(sim, ent_sim_note_calm);
    return ent_sim_exchange(sim);
}

/* Returns whether anything is still under way, and leaves in `busy` a client for which it is. */
static bool end_tick(simulation *sim, sim_place *busy)
{
    ent_sim_expect_ok(sim, (sim_place){}, "the tick failed", ent_world_tick(sim->world));
    ent_sim_note_spots(sim);
    bool is_cluster_busy = sim_is_cluster(sim) && tick_cluster(sim);
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        if (client->number && !sim_has_failed(sim) && ent_sim_carry(client))
            busy->client = client;
    }
    return is_cluster_busy || busy->client;
}

static void play_tick(simulation *sim)
{
    ent_sim_play(sim);
    end_tick(sim, &(sim_place){});
    const sim_actor *actor = sim_is_cluster(sim) ? ent_sim_any_actor(sim) : nullptr;
    if (actor && !sim_has_failed(sim))
        ent_sim_audit_actor(sim, actor, false);
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        if (!client->number || sim_has_failed(sim))
            continue;
        if (ent_random_chance(&sim->random, AUDIT_PERCENT))
            ent_sim_audit_callbacks(&client->real);
        if (client->is_prompt && ent_random_chance(&sim->random, PROMPT_AUDIT_PERCENT))
            ent_sim_audit_view(&client->tap, false);
    }
    sim->tick++;
}

/* Time to send the whole world afresh, many times over, with a round trip for each entity. */
static uint64_t settling_limit(const simulation *sim, const sim_client *client)
{
    double bytes = (double)sim->call_bytes, arriving = 1 - sim->def.loss_percent / 100.0;
    for (const sim_actor *actor = sim->actors; actor < sim->actors + sim->actor_count; actor++) {
        for (uint32_t alias = 0; alias < actor->info->visible_count; alias++)
            bytes += (double)sim->history[actor->history[alias]].digest.bytes;
    }
    for (uint32_t i = 0; i < sim->def.schema->type_count && client->is_adapted; i++)
        bytes += 512.0 * (1 + sim->type_infos[i].visible_count);
    double round_trip = 2.0 * client->down.quality.latency_ticks + SIM_STRAGGLER_TICKS;
    double budget = client->def.budget_bytes ? client->def.budget_bytes : 4096;
    return (uint64_t)(((16 + sim->actor_count) * round_trip + 16 * bytes / budget) /
                      (arriving * arriving));
}

static void audit_at_rest(sim_client *client)
{
    const ent_witness *viewer = ent_sim_viewer(client);
    if (!viewer) {
        ent_sim_fail(client->sim, ENT_SIM_WRONG_VIEW,
                     (sim_place){.client = client, .actor = client->main},
                     "no process builds the client's view");
        return;
    }
    if (sim_is_cluster(client->sim)) {
        client->is_playing = true;
        ent_sim_look(client);
        ent_sim_note_drained(client, true);
    }
    ent_witness_stats stats = ent_witness_get_stats(viewer);
    ent_sim_end_partings(client);
    ent_sim_audit_callbacks(&client->real);
    ent_sim_audit_callbacks(&client->tap);
    ent_sim_audit_view(&client->real, true);
    ent_sim_audit_view(&client->tap, true);
    if (stats.waiting || stats.in_flight || !client->is_playing)
        ent_sim_fail_count(client->sim, ENT_SIM_UNSETTLED, (sim_place){.client = client},
                           "the link is silent, yet the witness has things left to send", 0,
                           (uint64_t)stats.waiting + stats.in_flight);
}

/* The links lose as much as ever. */
static void settle(simulation *sim)
{
    uint64_t limit = 0, ticks = 0, *longest = &sim->report->counts.longest_settling_ticks;
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        uint64_t needed = client->number ? settling_limit(sim, client) : 0;
        limit = needed > limit ? needed : limit;
    }
    if (sim_is_cluster(sim))
        limit = 4 * limit + ent_sim_cluster_settling_limit(sim);
    limit += 4 * (uint64_t)sim->longest_wait;
    sim->is_settling = true;
    for (uint32_t silent = 0; silent < SILENT_TICKS + sim->longest_wait && !sim_has_failed(sim);
         sim->tick++) {
        sim_place busy = {};
        silent = end_tick(sim, &busy) ? 0 : silent + 1;
        if (++ticks > limit && !silent)
            ent_sim_fail_count(sim, ENT_SIM_UNSETTLED, busy,
                               "the link is still busy this many ticks after the last change",
                               limit, ticks);
    }
    *longest = ticks > *longest ? ticks : *longest;
    sim->is_settling = false;
    ent_sim_audit_places(sim, true);
    for (uint32_t i = 0; i < sim->actor_count && !sim_has_failed(sim); i++)
        ent_sim_audit_actor(sim, &sim->actors[i], true);
    for_clients(sim, audit_at_rest);
    ent_sim_audit_calls(sim);
}

static const char *fault_in(const ent_sim_def *def)
{
    if (!def->schema || !def->client_schema || def->schema->is_client ||
        !def->client_schema->is_client)
        return "it needs a server's schema and a client's";
    if (def->schema->tables_version != ENT_TABLES_VERSION ||
        def->client_schema->tables_version != ENT_TABLES_VERSION)
        return "the tables are of another version of entdef";
    if (def->schema->fingerprint != def->client_schema->fingerprint)
        return "the two schemas have different fingerprints";
    if (def->loss_percent > ENT_SIM_MAX_LOSS_PERCENT)
        return "loss_percent is above ENT_SIM_MAX_LOSS_PERCENT";
    return def->worker_count > ENT_SIM_MAX_WORKERS ? "worker_count is above ENT_SIM_MAX_WORKERS"
                                                   : nullptr;
}

typedef enum game {
    IN_ONE_PROCESS,
    IN_CLUSTER,
    OF_PAYMENTS,
    GAME_COUNT
} game;

static void play_rounds(simulation *sim, const ent_world_def *def, uint32_t left)
{
    begin(sim, def);
    for (uint32_t rounds = sim->scenario.round_count; rounds && !sim_has_failed(sim); rounds--) {
        for (uint32_t stop = left - left / rounds; left > stop && !sim_has_failed(sim); left--)
            play_tick(sim);
        if (!sim_has_failed(sim))
            settle(sim);
    }
}

static void play_game(const ent_sim_def *def, ent_sim_report *report, game kind)
{
    simulation sim = {*def,
                      report,
                      .random = {.state = sim_mix(kind ? ~def->seed : def->seed)},
                      .pool_random = {.state = def->seed},
                      .call_random = {.state = ~def->seed},
                      .search_random = {.state = sim_mix(def->seed) + 1},
                      .reload_random = {.state = sim_mix(def->seed) + 2},
                      .wire = {.hash = report->wire_digest}};
    ent_world_def world_def = set_scene(&sim, kind != IN_ONE_PROCESS);
    (kind == OF_PAYMENTS ? ent_sim_play_payments
                         : play_rounds)(&sim, &world_def, def->ticks ? def->ticks : DEFAULT_TICKS);
    end(&sim);
    report->counts.ticks += sim.tick;
    report->wire_digest = sim.wire.hash;
}

ent_sim_verdict ent_simulate(const ent_sim_def *def, ent_sim_report *report)
{
    *report = (ent_sim_report){.problem = "none", .seed = def->seed};
    if (fault_in(def))
        *report = (ent_sim_report){ENT_SIM_NOT_RUN, fault_in(def), .seed = def->seed};
    for (game kind = 0; kind < GAME_COUNT && report->verdict == ENT_SIM_PASSED; kind++)
        play_game(def, report, kind);
    return report->verdict;
}
