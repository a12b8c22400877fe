/* Decides the fate of each packet, and holds it until it is due. */
#include "link.h"

#include <stdlib.h>

enum {
    LATE_TICKS = 4,
    MAX_RETRANSMISSIONS = 4
};

/* The bytes come last, so that a sanitizer sees a read past their end. */
static bool hold(sim_link *link, const sim_parcel *parcel, uint64_t due_tick)
{
    size_t note_bytes = parcel->note_count * sizeof(sim_note);
    sim_parcel *copy = malloc(sizeof *copy + note_bytes + parcel->packet.size);
    if (!copy)
        return false;
    *copy = *parcel;
    copy->notes = note_bytes ? memcpy(copy + 1, parcel->notes, note_bytes) : NULL;
    copy->packet.bytes =
        memcpy((char *)(copy + 1) + note_bytes, parcel->packet.bytes, parcel->packet.size);
    copy->due_tick = due_tick;
    copy->next = NULL;
    *(link->last ? &link->last->next : &link->first) = copy;
    link->last = copy;
    return true;
}

static uint32_t any_delay(sim_link *link)
{
    uint32_t delay = link->weather.latency_ticks;
    if (ent_random_chance(&link->random, link->weather.straggler_percent))
        return delay + 1 + ent_random_below(&link->random, SIM_STRAGGLER_TICKS);
    if (ent_random_chance(&link->random, link->weather.late_percent))
        return delay + 1 + ent_random_below(&link->random, LATE_TICKS);
    return delay;
}

/* A loss costs a round trip, and holds back all that follows. */
static bool send_reliably(sim_link *link, const sim_parcel *parcel, uint64_t tick)
{
    uint64_t due_tick = tick + any_delay(link);
    for (uint32_t i = 0;
         i < MAX_RETRANSMISSIONS && ent_random_chance(&link->random, link->weather.loss_percent);
         i++)
        due_tick += 2 * link->weather.latency_ticks + 1;
    if (due_tick > link->reliable_due_tick)
        link->reliable_due_tick = due_tick;
    return hold(link, parcel, link->reliable_due_tick);
}

bool ent_sim_link_send(sim_link *link, const sim_parcel *parcel, uint64_t tick)
{
    if (parcel->packet.lane == ENT_LANE_RELIABLE)
        return send_reliably(link, parcel, tick);
    if (!ent_random_chance(&link->random, link->weather.burst_percent))
        link->is_losing = ent_random_chance(&link->random, link->weather.loss_percent);
    if (link->is_losing) {
        link->dropped_count++;
        return true;
    }
    if (ent_random_chance(&link->random, link->weather.repeat_percent) &&
        !hold(link, parcel, tick + any_delay(link)))
        return false;
    return hold(link, parcel, tick + any_delay(link));
}

void ent_sim_link_deliver(sim_link *link, uint64_t tick,
                          void (*receive)(void *context, const sim_parcel *parcel), void *context)
{
    link->last = NULL;
    for (sim_parcel **place = &link->first; *place;) {
        sim_parcel *parcel = *place;
        if (parcel->due_tick > tick) {
            link->last = parcel;
            place = &parcel->next;
            continue;
        }
        *place = parcel->next;
        if (receive)
            receive(context, parcel);
        free(parcel);
    }
}

void ent_sim_link_fini(sim_link *link)
{
    ent_sim_link_deliver(link, UINT64_MAX, NULL, NULL);
}
