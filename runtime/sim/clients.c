/* A client's connection: joining, leaving, and the packets of each tick with their limits. */
#include "calls.h"

#include <stdlib.h>

enum {
    REPLIES = 9 /* the first byte of their packets */
};

static void send_over(sim_client *client, sim_link *link, const sim_packet *sent)
{
    if (!ent_sim_link_send(link, sent, client->sim->tick))
        ent_sim_out_of_memory(client->sim);
}

static void answer(sim_client *client)
{
    sim_packet sent = {};
    while (ent_replica_next_packet(client->tap.replica, &sent.packet))
        continue;
    while (ent_replica_next_packet(client->real.replica, &sent.packet))
        send_over(client, &client->up, &sent);
}

void ent_sim_join(simulation *sim, sim_client *client)
{
    ent_sim_counts *counts = &sim->report->counts;
    *client = (sim_client){.sim = sim, .number = (uint32_t)++counts->clients};
    ent_sim_choose_connection(client);
    counts->bridged_clients += client->is_adapted;
    client->witness =
        ent_witness_create(sim_is_cluster(sim) ? sim->processes->world : sim->world, &client->def);
    client->entries = ent_sim_allocate(sim, sim->actor_limit, sizeof *client->entries);
    ent_sim_receiver_init(&client->tap, client);
    ent_sim_receiver_init(&client->real, client);
    if (!client->witness || !client->tap.replica || !client->real.replica)
        ent_sim_fail(sim, ENT_SIM_REFUSED, (sim_place){.client = client},
                     "a witness or a replica could not be created");
    if (sim_has_failed(sim))
        return;
    sim_view unseen = {.level = ENT_LEVEL_UNSEEN};
    for (uint32_t i = 0; i < sim->actor_limit; i++)
        client->entries[i] =
            (sim_view_entry){unseen, unseen, .shown = SIM_NOT_GIVEN, .listed = SIM_NOT_GIVEN};
    answer(client);
    ent_sim_give_viewpoint(client);
}

void ent_sim_leave(sim_client *client)
{
    if (!client->number)
        return;
    client->sim->report->counts.dropped_packets +=
        client->down.dropped_count + client->up.dropped_count;
    client->is_leaving = true;
    ent_witness_destroy(client->witness);
    while (client->owned_count)
        ent_sim_disown(client->all_owned[0]);
    ent_sim_receiver_fini(&client->tap);
    ent_sim_receiver_fini(&client->real);
    ent_sim_link_fini(&client->down);
    ent_sim_link_fini(&client->up);
    free(client->entries);
    *client = (sim_client){};
}

/* Packets may be taken long after they were built, so keep what was allowed at the time. */
static void note_build(sim_client *client, uint64_t built_count)
{
    simulation *sim = client->sim;
    if (client->taken_count < client->built_count)
        ent_sim_fail_count(sim, ENT_SIM_OVER_LIMIT, (sim_place){.client = client},
                           "packets were built while others lay untaken", 0,
                           built_count - client->built_count);
    client->built_count = built_count;
    client->built_tick = sim->tick;
    client->built_budget = client->def.budget_bytes;
    client->built_bytes = 0;
    for (uint32_t i = 0; i < sim->actor_count; i++)
        client->entries[i].built = client->entries[i].now;
}

static void check_limits(sim_client *client, const ent_packet *packet)
{
    simulation *sim = client->sim;
    sim_place place = {.client = client};
    client->built_bytes += packet->size;
    if (packet->size > client->def.max_packet_bytes)
        ent_sim_fail_count(sim, ENT_SIM_OVER_LIMIT, place, "a packet is too large",
                           client->def.max_packet_bytes, packet->size);
    if (client->built_budget && client->built_bytes > client->built_budget)
        ent_sim_fail_count(sim, ENT_SIM_OVER_LIMIT, place, "a tick went over its budget",
                           client->built_budget, client->built_bytes);
    if (!client->def.unreliable && packet->lane != ENT_LANE_RELIABLE)
        ent_sim_fail(sim, ENT_SIM_OVER_LIMIT, place, "a stream was given an unreliable packet");
}

/* A stalled caller takes a packet or two, or none. */
static void take_packets(sim_client *client)
{
    simulation *sim = client->sim;
    sim_packet sent = {};
    while (!sim_has_failed(sim) && (!client->stall_ticks || ent_random_chance(&sim->random, 30)) &&
           ent_witness_next_packet(client->witness, &sent.packet)) {
        sent.serial = ++client->taken_count;
        sent.built_tick = client->built_tick;
        ent_sim_count_packet(sim, &sent.packet, client->number);
        sim->report->counts.fragments += ent_sim_is_fragment(&sent.packet);
        check_limits(client, &sent.packet);
        sim->sent_value_count = 0;
        if (sent.packet.bytes[0] != REPLIES) /* the tap has asked for none */
            ent_sim_receive(&client->tap, &sent);
        sent.sent_values = sim->sent_values;
        sent.sent_value_count = (uint32_t)sim->sent_value_count;
        send_over(client, &client->down, &sent);
    }
    if (client->stall_ticks)
        client->stall_ticks--;
    else if (sim_is_cluster(sim))
        ent_sim_note_drained(client, false);
    else if (client->taken_count != client->built_count)
        ent_sim_fail_count(sim, ENT_SIM_REFUSED, (sim_place){.client = client},
                           "the witness gave another number of packets than it built",
                           client->built_count, client->taken_count);
}

static void reach_client(void *context, const sim_packet *sent)
{
    sim_client *client = context;
    ent_sim_receive(&client->real, sent);
}

static void reach_server(void *context, const sim_packet *sent)
{
    sim_client *client = context;
    if (!client->welcome_number)
        client->welcome_number = ent_witness_get_stats(client->witness).packets + 1;
    ent_status status = ent_witness_receive(client->witness, sent->packet.bytes, sent->packet.size);
    /* A call may be late, or for an entity that has changed hands. */
    if (status != ENT_ERR_STALE || !client->sim->call_count)
        ent_sim_expect_ok(client->sim, (sim_place){.client = client},
                          "the witness refused its client's packet", status);
}

/* Returns whether the witness has packets. */
static bool judge_build(sim_client *client)
{
    ent_witness_stats stats = ent_witness_get_stats(client->witness);
    /* The view opens with the welcome; or, if the schema must follow it, once that has arrived. */
    bool is_welcomed = client->welcome_number && stats.packets >= client->welcome_number;
    client->is_playing |= is_welcomed && (!client->is_adapted || stats.in_view || !stats.in_flight);
    ent_sim_look(client);
    ent_sim_calls_follow_view(client);

    bool was_blocked = client->taken_count < client->built_count;
    bool has_built = stats.packets != client->built_count;
    client->is_prompt = !client->def.unreliable && !client->def.budget_bytes && !was_blocked &&
                        !client->stall_ticks && !stats.waiting;
    if (has_built)
        note_build(client, stats.packets);
    return was_blocked || has_built;
}

bool ent_sim_carry(sim_client *client)
{
    simulation *sim = client->sim;
    ent_sim_expect_ok(sim, (sim_place){.client = client}, "the witness stopped",
                      ent_witness_status(client->witness));
    if (sim_is_cluster(sim))
        client->built_tick = sim->tick;
    bool is_busy =
        sim_is_cluster(sim) ? client->stall_ticks || client->must_restate : judge_build(client);
    uint64_t taken_count = client->taken_count;
    take_packets(client);
    ent_witness_stats stats = ent_witness_get_stats(client->witness);
    if (!sim_is_cluster(sim) && client->taken_count == client->built_count && !stats.waiting)
        ent_sim_end_partings(client);
    is_busy |= client->taken_count != taken_count || client->down.first || client->up.first;
    ent_sim_link_deliver(&client->down, sim->tick, reach_client, client);
    answer(client);
    ent_sim_link_deliver(&client->up, sim->tick, reach_server, client);
    return is_busy;
}
