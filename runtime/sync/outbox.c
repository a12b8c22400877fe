/* Packets lie end to end in one buffer, each after two bytes of size and one of lane. */
#include "outbox.h"

enum {
    FRAME_BYTES = 3,
    UNLIMITED_BUDGET = 1 << 28
};

void ent_outbox_begin(ent_outbox *outbox, uint32_t budget_bytes)
{
    if (outbox->taken < outbox->bytes.count) {
        outbox->budget = 0;
        return;
    }
    outbox->bytes.count = outbox->taken = 0;
    outbox->budget =
        budget_bytes && budget_bytes < UNLIMITED_BUDGET ? budget_bytes : UNLIMITED_BUDGET;
}

uint32_t ent_outbox_next_size(const ent_outbox *outbox, uint32_t trailer)
{
    uint32_t open = outbox->open_at ? outbox->bytes.count - outbox->open_at + trailer : 0;
    uint32_t left = outbox->budget - open;
    return left < outbox->max_packet_bytes ? left : outbox->max_packet_bytes;
}

bool ent_outbox_open(ent_outbox *outbox, ent_heap *heap, ent_lane lane, uint32_t trailer)
{
    if (!ENT_RESERVE_MORE(heap, &outbox->bytes, FRAME_BYTES + ENT_OUTBOX_SLACK))
        return false;
    uint32_t size = ent_outbox_next_size(outbox, 0);
    outbox->open_at = outbox->bytes.count += FRAME_BYTES;
    outbox->open_end = outbox->open_at + size - trailer;
    outbox->bytes.items[outbox->open_at - 1] = (uint8_t)lane;
    return true;
}

bool ent_outbox_append(ent_outbox *outbox, ent_heap *heap, const void *bytes, size_t size)
{
    if (!ENT_RESERVE_MORE(heap, &outbox->bytes, size + ENT_OUTBOX_SLACK))
        return false;
    memcpy(outbox->bytes.items + outbox->bytes.count, bytes, size);
    outbox->bytes.count += (uint32_t)size;
    return true;
}

void ent_outbox_close(ent_outbox *outbox)
{
    uint32_t size = outbox->bytes.count - outbox->open_at;
    ent_store_le(outbox->bytes.items + outbox->open_at - FRAME_BYTES, size, 2);
    outbox->open_at = 0;
    if (outbox->bytes.count > outbox->peak_bytes)
        outbox->peak_bytes = outbox->bytes.count;
    outbox->budget -= size;
    outbox->total_bytes += size;
    outbox->total_packets++;
}

void ent_outbox_trim(ent_outbox *outbox, ent_heap *heap)
{
    if (!outbox->open_at)
        ENT_SHRINK(heap, &outbox->bytes, outbox->peak_bytes + ENT_OUTBOX_SLACK);
    outbox->peak_bytes = outbox->bytes.count;
}

bool ent_outbox_take(ent_outbox *outbox, ent_packet *packet)
{
    /* A packet is still open only if memory ran out in the middle of it. */
    uint32_t end = outbox->open_at ? outbox->open_at - FRAME_BYTES : outbox->bytes.count;
    if (outbox->taken >= end)
        return false;
    const uint8_t *frame = outbox->bytes.items + outbox->taken;
    *packet = (ent_packet){frame + FRAME_BYTES, (size_t)ent_load_le(frame, 2), (ent_lane)frame[2]};
    outbox->taken += FRAME_BYTES + (uint32_t)packet->size;
    return true;
}
