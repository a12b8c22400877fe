/* One direction of a connection. The unreliable lane loses, repeats, delays and reorders; the
 * reliable lane only delays, and keeps its order. */
#ifndef ENT_SIM_LINK_H
#define ENT_SIM_LINK_H

#include <entdef/packet.h>
#include <entdef/random.h>

/* No unreliable packet is later than its link's latency plus this. */
#define SIM_STRAGGLER_TICKS 40

/* One value that the tap read from a packet. */
typedef struct sim_sent_value {
    uint64_t hash;
    uint64_t start[2]; /* its first bytes, for a report */
    uint32_t actor, alias;
} sim_sent_value;

/* A packet, and what the simulator knows of it. */
typedef struct sim_packet {
    ent_packet packet;
    uint64_t serial; /* counts a witness's packets from one */
    const sim_sent_value *sent_values;
    uint32_t sent_value_count;
    uint64_t built_tick, due_tick;
    struct sim_packet *next;
} sim_packet;

typedef struct sim_link_quality {
    uint32_t loss_percent;
    uint32_t burst_percent; /* that share the fate of the packet before */
    uint32_t repeat_percent, late_percent, straggler_percent;
    uint32_t latency_ticks;
} sim_link_quality;

typedef struct sim_link {
    ent_random random;
    sim_link_quality quality;
    sim_packet *first, *last; /* in the order of sending */
    uint64_t reliable_due_tick;
    uint64_t dropped_count;
    bool is_losing;
} sim_link;

/* Copies the packet, with its bytes and values. False when out of memory. */
bool ent_sim_link_send(sim_link *link, const sim_packet *sent, uint64_t tick);
/* Calls `receive` for each packet that is due, and frees it. */
void ent_sim_link_deliver(sim_link *link, uint64_t tick,
                          void (*receive)(void *context, const sim_packet *sent), void *context);
void ent_sim_link_fini(sim_link *link);

#endif
