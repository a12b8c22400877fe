/* A cluster's processes, and the links between them. */
#include "../calls.h"

#include <stdlib.h>

enum {
    /* Far more than a link that works needs, so only what waits for it on purpose does. */
    TIMEOUT_TICKS = 1000,
    MOST_TIGHT_BACKLOG_BYTES = 4000, /* so that links fall behind */
    LOSS_DIVISOR = 4                 /* servers lose fewer packets than clients do */
};

static void on_link_lost(void *context, uint16_t process, ent_status why)
{
    const sim_process *at = context;
    (void)process;
    ent_sim_expect_ok(at->sim, (sim_place){.process = at->number},
                      "a link between processes was given up", why);
}

void ent_sim_start_process(sim_process *at, ent_world_def world_def, ent_cluster_def def)
{
    simulation *sim = at->sim;
    world_def.process = at->number;
    def.world = at->world = ent_world_create(&world_def);
    def.context = at;
    if (ent_random_chance(&sim->random, 30))
        def.backlog_bytes = 1 + ent_random_below(&sim->random, MOST_TIGHT_BACKLOG_BYTES);
    if (!at->world || !(at->cluster = ent_cluster_create(&def)))
        ent_sim_fail(sim, ENT_SIM_REFUSED, (sim_place){.process = at->number},
                     "a cluster could not be created");
}

void ent_sim_link_processes(simulation *sim)
{
    for (uint16_t number = SIM_BASE; number <= sim->scenario.process_count; number++) {
        sim_process *at = &sim->processes[number - SIM_BASE];
        *at = (sim_process){.sim = sim, .number = number};
        at->packet = ent_sim_allocate(sim, sim->scenario.cluster_packet_bytes, 1);
        for (uint32_t to = 0; to < sim->scenario.process_count; to++) {
            ent_sim_choose_link_quality(sim, &at->links[to], ent_sim_choose_latency(sim));
            at->links[to].quality.loss_percent /= LOSS_DIVISOR;
        }
    }
}

void ent_sim_start_processes(simulation *sim, const ent_world_def *world_def)
{
    ent_sim_link_processes(sim);
    for (uint32_t i = 0; i < sim->scenario.process_count && !sim_has_failed(sim); i++) {
        sim_process *at = &sim->processes[i];
        ent_cluster_def def = ent_sim_cluster_hooks();
        def.started_us = 1 + ent_random_below(&sim->random, UINT32_MAX);
        def.timeout_ticks = TIMEOUT_TICKS;
        def.on_link_lost = on_link_lost;
        ent_sim_start_process(at, *world_def, def);
        if (!sim_has_failed(sim) &&
            ent_sim_expect_ok(sim, (sim_place){.process = at->number}, "hooks could not be added",
                              ent_sim_listen(at)))
            ent_sim_handle_server_calls(sim, at->world);
    }
}

void ent_sim_stop_processes(simulation *sim)
{
    for (uint32_t i = 0; i < sim->scenario.process_count; i++) {
        sim_process *at = &sim->processes[i];
        ent_world_destroy(at->world);
        free(at->packet);
        for (sim_link *link = at->links; link < at->links + SIM_MAX_PROCESSES; link++) {
            sim->report->counts.dropped_packets += link->dropped_count;
            ent_sim_link_fini(link);
        }
    }
}

static void send_packets(sim_process *from)
{
    simulation *sim = from->sim;
    sim_place place = {.process = from->number};
    size_t most = sim->scenario.cluster_packet_bytes, size;
    for (uint16_t to; !sim_has_failed(sim) &&
                      (size = ent_cluster_next_packet(from->cluster, from->packet, most, &to));) {
        sim_packet sent = {.packet = {from->packet, size, ENT_LANE_UNRELIABLE}};
        ent_sim_count_packet(sim, &sent.packet, (uint64_t)to << 32);
        if (size > most)
            ent_sim_fail_count(sim, ENT_SIM_OVER_LIMIT, place, "a packet is too large", most, size);
        else if (to < SIM_BASE || to > sim->scenario.process_count)
            ent_sim_fail(sim, ENT_SIM_WRONG_BODY, place, "a packet is for an unknown process");
        else if (!ent_sim_link_send(&from->links[to - SIM_BASE], &sent, sim->tick))
            ent_sim_out_of_memory(sim);
    }
}

void ent_sim_tick_processes(simulation *sim)
{
    sim->hooked_processes = 0;
    for (uint32_t i = 0; i < sim->scenario.process_count && !sim_has_failed(sim); i++) {
        sim_process *at = &sim->processes[i];
        ent_sim_advance_timers(at);
        ent_sim_expect_ok(sim, (sim_place){.process = at->number}, "the tick failed",
                          ent_world_tick(at->world));
        send_packets(at);
    }
}

static void receive(void *context, const sim_packet *sent)
{
    const sim_process *at = context;
    if (!sim_has_failed(at->sim))
        ent_sim_expect_ok(at->sim, (sim_place){.process = at->number},
                          "a process refused another's packet",
                          ent_cluster_receive(at->cluster, sent->packet.bytes, sent->packet.size));
}

bool ent_sim_is_heard(const sim_process *at)
{
    return !ent_cluster_get_stats(at->cluster).queued_bytes;
}

bool ent_sim_exchange(simulation *sim)
{
    uint32_t count = sim->scenario.process_count, first = ent_random_below(&sim->random, count);
    bool is_busy = false;
    for (uint32_t i = 0; i < count; i++)
        is_busy |= !ent_sim_is_heard(&sim->processes[i]);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t to = (first + i) % count;
        for (uint32_t from = 0; from < count; from++)
            ent_sim_link_deliver(&sim->processes[from].links[to], sim->tick, receive,
                                 &sim->processes[to]);
        send_packets(&sim->processes[to]);
    }
    sim->busy_tick = is_busy ? sim->tick : sim->busy_tick;
    bool is_unfinished = ent_sim_audit_places(sim, false);
    /* A ghost whose end was overtaken by its beginning waits for a source until the timeout. */
    return is_busy || (is_unfinished && sim->tick <= sim->busy_tick + TIMEOUT_TICKS);
}

/* At worst a round trip moves one packet. */
uint64_t ent_sim_cluster_settling_limit(const simulation *sim)
{
    uint64_t packets = 64 + sim->actor_count;
    for (uint32_t i = 0; i < sim->scenario.process_count; i++)
        packets += 2 * ent_cluster_get_stats(sim->processes[i].cluster).queued_bytes /
                   sim->scenario.cluster_packet_bytes;
    return 2 * (uint64_t)TIMEOUT_TICKS + packets * SIM_STRAGGLER_TICKS;
}
