/* The packets that a tick has built for one client. It alone enforces the packet size and budget.
 */
#ifndef ENT_OUTBOX_H
#define ENT_OUTBOX_H

#include "core/heap.h"
#include "protocol.h"

enum {
    ENT_BUNDLE_OVERHEAD = 5, /* at most: its kind, its number and its end mark */
    ENT_OUTBOX_SLACK = 48    /* bytes past the room that may be scribbled on */
};

typedef struct ent_outbox {
    ent_buffer bytes;  /* each packet follows its size and lane */
    uint32_t taken;    /* bytes that the caller has been handed */
    uint32_t open_at;  /* where the open packet's own bytes start; zero when none is open */
    uint32_t open_end; /* and the most that `bytes.count` may reach in it */
    uint32_t budget;   /* left in this tick, for packets other than the open one */
    uint32_t max_packet_bytes;
    uint32_t peak_bytes; /* of `bytes`, since the last trim */
    uint64_t total_bytes, total_packets;
} ent_outbox;

/* Starts a tick. While earlier packets are untaken, there is no room for any more. */
void ent_outbox_begin(ent_outbox *outbox, uint32_t budget_bytes);

/* The largest packet that can be opened once the open one, with `trailer` bytes more, is closed. */
uint32_t ent_outbox_next_size(const ent_outbox *outbox, uint32_t trailer);
/* Opens a packet that keeps `trailer` bytes of its size in hand. False when out of memory. */
bool ent_outbox_open(ent_outbox *outbox, ent_heap *heap, ent_lane lane, uint32_t trailer);
/* Appends to the open packet, which must have room. False when out of memory. */
bool ent_outbox_append(ent_outbox *outbox, ent_heap *heap, const void *bytes, size_t size);
void ent_outbox_close(ent_outbox *outbox);

static inline uint32_t ent_outbox_room(const ent_outbox *outbox)
{
    return outbox->open_at ? outbox->open_end - outbox->bytes.count : 0;
}

/* Gives back room that no tick has needed since the last call. */
void ent_outbox_trim(ent_outbox *outbox, ent_heap *heap);

bool ent_outbox_take(ent_outbox *outbox, ent_packet *packet);

#endif
