/* Decides the fate of each packet, and holds it until it is due. */
#include "link.h"

#include <stdlib.h>

enum {
    LATE_TICKS = 4,
    MAX_RETRANSMISSIONS = 4
};

/* The bytes come last, so that a sanitizer sees a read past their end. */
static bool hold(sim_link *link, const sim_packet *sent, uint64_t due_tick)
{
    size_t note_bytes = sent->sent_value_count * sizeof(sim_sent_value);
    sim_packet *copy = malloc(sizeof *copy + note_bytes + sent->packet.size);
    if (!copy)
        return false;
    *copy = *sent;
    copy->sent_values = note_bytes ? memcpy(copy + 1, sent->sent_values, note_bytes) : nullptr;
    copy->packet.bytes =
        memcpy((char *)(copy + 1) + note_bytes, sent->packet.bytes, sent->packet.size);
    copy->due_tick = due_tick;
    copy->next = nullptr;
    *(link->last ? &link->last->next : &link->first) = copy;
    link->last = copy;
    return true;
}

static uint32_t any_delay(sim_link *link)
{
    uint32_t delay = link->quality.latency_ticks;
    if (ent_random_chance(&link->random, link->quality.straggler_percent))
        return delay + 1 + ent_random_below(&link->random, SIM_STRAGGLER_TICKS);
    if (ent_random_chance(&link->random, link->quality.late_percent))
        return delay + 1 + ent_random_below(&link->random, LATE_TICKS);
    return delay;
}

/* A loss costs a round trip, and holds back all that follows. */
static bool send_reliably(sim_link *link, const sim_packet *sent, uint64_t tick)
{
    uint64_t due_tick = tick + any_delay(link);
    for (uint32_t i = 0;
         i < MAX_RETRANSMISSIONS && ent_random_chance(&link->random, link->quality.loss_percent);
         i++)
        due_tick += 2 * link->quality.latency_ticks + 1;
    if (due_tick > link->reliable_due_tick)
        link->reliable_due_tick = due_tick;
    return hold(link, sent, link->reliable_due_tick);
}

bool ent_sim_link_send(sim_link *link, const sim_packet *sent, uint64_t tick)
{
    if (sent->packet.lane == ENT_LANE_RELIABLE)
        return send_reliably(link, sent, tick);
    if (!ent_random_chance(&link->random, link->quality.burst_percent))
        link->is_losing = ent_random_chance(&link->random, link->quality.loss_percent);
    if (link->is_losing) {
        link->dropped_count++;
        return true;
    }
    if (ent_random_chance(&link->random, link->quality.repeat_percent) &&
        !hold(link, sent, tick + any_delay(link)))
        return false;
    return hold(link, sent, tick + any_delay(link));
}

void ent_sim_link_deliver(sim_link *link, uint64_t tick,
                          void (*receive)(void *context, const sim_packet *sent), void *context)
{
    link->last = nullptr;
    for (sim_packet **place = &link->first; *place;) {
        sim_packet *sent = *place;
        if (sent->due_tick > tick) {
            link->last = sent;
            place = &sent->next;
            continue;
        }
        *place = sent->next;
        if (receive)
            receive(context, sent);
        free(sent);
    }
}

void ent_sim_link_fini(sim_link *link)
{
    ent_sim_link_deliver(link, UINT64_MAX, nullptr, nullptr);
}
