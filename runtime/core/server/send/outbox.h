/* The packets that a tick has built for one client. It alone enforces the packet size and budget.
 *
 * They lie in a buffer of their worker's, after those of the witness before. Any that are left
 * untaken move to the witness's own before the next tick. A packet that many clients get alike
 * stays where it is, and the buffer holds its address. */
#ifndef ENT_OUTBOX_H
#define ENT_OUTBOX_H

#include "base/heap.h"
#include "base/invariant.h"
#include "protocol/protocol.h"

enum {
    ENT_BUNDLE_OVERHEAD = 5 + ENT_MAX_TICK_BYTES, /* at most: kind, number, end mark and tick */
    ENT_OUTBOX_SLACK = 64,                        /* bytes past the room that may be scribbled on */
    ENT_FRAME_BYTES = 3,                          /* before each packet: its size, and its lane */
    ENT_FRAME_ELSEWHERE =
        2, /* in place of a lane: a reliable packet, of which this is the address */
    ENT_UNLIMITED_BUDGET = 1 << 28
};

typedef struct ent_outbox {
    ent_buffer *bytes;
    uint32_t first, end;  /* of the packets that are closed, and not yet taken */
    uint32_t first_frame; /* a copy, so that taking the only packet waits on no load */
    uint32_t open_at;     /* where the open packet's own bytes start; zero when none is open */
    uint32_t open_end;    /* and the most that `bytes->count` may reach in it */
    uint32_t budget;      /* left in this tick, for packets other than the open one */
    uint32_t max_packet_bytes;
    uint64_t total_bytes, total_packets;
} ent_outbox;

static inline bool ent_outbox_is_empty(const ent_outbox *outbox)
{
    return outbox->first == outbox->end;
}

/* Starts a tick. While earlier packets are untaken, there is no room for any more. */
static inline void ent_outbox_begin(ent_outbox *outbox, ent_buffer *bytes, uint32_t budget_bytes)
{
    outbox->budget = 0;
    if (!ent_outbox_is_empty(outbox))
        return;
    outbox->bytes = bytes;
    outbox->first = outbox->end = bytes->count;
    outbox->budget =
        budget_bytes && budget_bytes < ENT_UNLIMITED_BUDGET ? budget_bytes : ENT_UNLIMITED_BUDGET;
}

static inline uint32_t ent_outbox_open_size(const ent_outbox *outbox)
{
    return outbox->open_at ? outbox->bytes->count - outbox->open_at : 0;
}

static inline uint32_t ent_outbox_room(const ent_outbox *outbox)
{
    return outbox->open_at ? outbox->open_end - outbox->bytes->count : 0;
}

/* The largest packet that can be opened once the open one, with `trailer` bytes more, is closed. */
static inline uint32_t ent_outbox_next_size(const ent_outbox *outbox, uint32_t trailer)
{
    uint32_t left = outbox->budget - (outbox->open_at ? ent_outbox_open_size(outbox) + trailer : 0);
    return left < outbox->max_packet_bytes ? left : outbox->max_packet_bytes;
}

/* Opens a packet that keeps `trailer` bytes of its size in hand. `heap` is the worker's. False when
 * out of memory. */
static inline bool ent_outbox_open(ent_outbox *outbox, ent_heap *heap, ent_lane lane,
                                   uint32_t trailer)
{
    ENT_ASSERT(!outbox->open_at);
    ent_buffer *bytes = outbox->bytes;
    uint32_t size = ent_outbox_next_size(outbox, 0);
    if (!ENT_RESERVE_MORE(heap, bytes, ENT_FRAME_BYTES + size + ENT_OUTBOX_SLACK))
        return false;
    outbox->open_at = bytes->count += ENT_FRAME_BYTES;
    outbox->open_end = outbox->open_at + size - trailer;
    bytes->items[outbox->open_at - 1] = (uint8_t)lane;
    return true;
}

/* For assertions: a packet is open, and what is copied in whole pieces may pass its end. */
static inline bool ent_outbox_has_slack(const ent_outbox *outbox)
{
    return outbox->open_at && outbox->bytes->count <= outbox->open_end &&
           outbox->open_end + ENT_OUTBOX_SLACK <= outbox->bytes->capacity;
}

/* Where the open packet's next byte goes. */
static inline uint8_t *ent_outbox_at(const ent_outbox *outbox)
{
    return outbox->bytes->items + outbox->bytes->count;
}

/* The open packet must have room, in what it kept in hand if need be. */
static inline void ent_outbox_append(ent_outbox *outbox, const void *bytes, size_t size)
{
    ENT_ASSERT(outbox->open_at && ent_outbox_open_size(outbox) + size <= outbox->max_packet_bytes);
    uint8_t *at = ent_outbox_at(outbox);
    outbox->bytes->count += (uint32_t)size;
    memcpy(at, bytes, size);
}

/* Takes the open packet back. */
static inline void ent_outbox_cancel(ent_outbox *outbox)
{
    outbox->bytes->count = outbox->open_at - ENT_FRAME_BYTES;
    outbox->open_at = 0;
}

/* Ends the frame of a packet of that size. */
static inline void ent_outbox_close_as(ent_outbox *outbox, uint32_t size)
{
    ENT_ASSERT(size && size <= outbox->budget && size <= outbox->max_packet_bytes);
    uint8_t *frame = outbox->bytes->items + outbox->open_at - ENT_FRAME_BYTES;
    if (ent_outbox_is_empty(outbox))
        outbox->first_frame = size | (uint32_t)frame[2] << 16;
    outbox->open_at = 0;
    outbox->end = outbox->bytes->count;
    outbox->budget -= size;
    outbox->total_bytes += size;
    outbox->total_packets++;
    ent_store_le(frame, size, 2);
}

static inline void ent_outbox_close(ent_outbox *outbox)
{
    ent_outbox_close_as(outbox, outbox->bytes->count - outbox->open_at);
}

/* Adds a reliable packet whose bytes outlast its being taken by a tick. None may be open, and the
 * budget must have room. False when out of memory. */
bool ent_outbox_add_elsewhere(ent_outbox *outbox, ent_heap *heap, const uint8_t *bytes,
                              uint32_t size);

/* It must not be empty. */
static inline ent_packet ent_outbox_take(ent_outbox *outbox)
{
    ENT_ASSERT(!ent_outbox_is_empty(outbox));
    const uint8_t *held = outbox->bytes->items + outbox->first + ENT_FRAME_BYTES;
    uint32_t size = outbox->first_frame & UINT16_MAX, lane = outbox->first_frame >> 16;
    ent_packet packet = {held, size, (ent_lane)(lane & ENT_LANE_UNRELIABLE)};
    if (ENT_UNLIKELY(lane == ENT_FRAME_ELSEWHERE))
        memcpy(&packet.bytes, held, size = sizeof packet.bytes);
    outbox->first += ENT_FRAME_BYTES + size;
    if (!ent_outbox_is_empty(outbox))
        outbox->first_frame = (uint32_t)ent_load_le(held + size, ENT_FRAME_BYTES);
    return packet;
}

/* Moves untaken packets to `kept`. When out of memory it drops them, and returns false. */
bool ent_outbox_keep(ent_outbox *outbox, ent_buffer *kept, ent_heap *heap);

#endif
