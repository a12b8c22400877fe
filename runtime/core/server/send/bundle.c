/* Opens and closes bundles, and numbers those that go on the unreliable lane. */
#include "server/witness.h"

static const uint8_t end_mark[] = {ENT_RECORD_ESCAPE, ENT_RECORD_END};

static uint32_t head_size(const ent_witness *witness)
{
    return witness->def.unreliable ? 3 : 1;
}

/* Without `is_new`, it repeats the number of the last bundle. */
static bool open_bundle(ent_build *build, bool is_new)
{
    ent_witness *witness = build->witness;
    ent_sent_packets *sent = &witness->sent;
    ent_lane lane = witness->def.unreliable ? ENT_LANE_UNRELIABLE : ENT_LANE_RELIABLE;
    uint64_t head = ENT_MESSAGE_BUNDLE;
    if (lane == ENT_LANE_UNRELIABLE) {
        if (!ENT_RESERVE_MORE(&witness->heap, &sent->packets, 1))
            return ent_witness_fail(witness, ENT_ERR_MEMORY);
        if (is_new)
            sent->packets.items[sent->packets.count++] =
                (ent_sent_packet){.tick = (uint32_t)build->tick};
        sent->last_number += is_new;
        head = ENT_MESSAGE_NUMBERED_BUNDLE | sent->last_number << 8;
    }
    if (!ent_outbox_open(&witness->outbox, &build->worker->heap, lane, sizeof end_mark))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    ent_store_le(ent_outbox_at(&witness->outbox), head, 8);
    witness->outbox.bytes->count += head_size(witness);
    return true;
}

static void end_bundle(ent_outbox *outbox)
{
    ent_outbox_append(outbox, end_mark, sizeof end_mark);
    ent_outbox_close(outbox);
}

void ent_bundle_close(ent_build *build)
{
    ent_witness *witness = build->witness;
    if (!witness->outbox.open_at || witness->status)
        return;
    if (ent_outbox_open_size(&witness->outbox) > head_size(witness)) {
        end_bundle(&witness->outbox);
        return;
    }
    ent_outbox_cancel(&witness->outbox);
    witness->sent.packets.count -= witness->def.unreliable;
    witness->sent.last_number -= witness->def.unreliable;
}

static bool fits_new_bundle(const ent_witness *witness, size_t size)
{
    return ent_outbox_next_size(&witness->outbox, sizeof end_mark) >=
           head_size(witness) + size + sizeof end_mark;
}

/* The last place in the window is kept for a probe. */
bool ent_bundle_open_next(ent_build *build, size_t size)
{
    ent_witness *witness = build->witness;
    if (!build->is_full && !witness->status && fits_new_bundle(witness, size) &&
        witness->sent.packets.count < ENT_WINDOW - 1) {
        ent_bundle_close(build);
        if (open_bundle(build, true))
            return true;
    }
    build->is_full = true;
    return false;
}

/* A client drops what is older than the newest bundle it has applied. So its answer to any later
 * bundle decides the fate of all before, and no timer is needed to find a loss. */
void ent_bundle_probe(ent_build *build)
{
    ent_witness *witness = build->witness;
    const ent_sent_packets *sent = &witness->sent;
    if ((uint16_t)sent->last_number != build->number_before || !fits_new_bundle(witness, 0))
        return;
    if (open_bundle(build, sent->packets.items[sent->packets.count - 1].word_count > 0))
        end_bundle(&witness->outbox);
}
