/* Opens, fills and closes bundles, and numbers those that go on the unreliable lane. */
#include "witness.h"

static const uint8_t end_mark[] = {ENT_RECORD_ESCAPE, ENT_RECORD_END};

static uint32_t head_size(const ent_witness *witness)
{
    return witness->def.unreliable ? 3 : 1;
}

/* Without `is_new`, it repeats the number of the last bundle. */
static bool open_bundle(ent_build *build, bool is_new)
{
    ent_witness *witness = build->witness;
    ent_flights *flights = &witness->flights;
    uint8_t head[3] = {ENT_MESSAGE_BUNDLE};
    ent_lane lane = witness->def.unreliable ? ENT_LANE_UNRELIABLE : ENT_LANE_RELIABLE;
    if (lane == ENT_LANE_UNRELIABLE) {
        if (!ENT_RESERVE_MORE(&witness->heap, &flights->bundles, 1))
            return ent_witness_fail(witness, ENT_ERR_MEMORY);
        if (is_new)
            flights->bundles.items[flights->bundles.count++] = (ent_flight){.tick = build->tick};
        flights->last_number += is_new;
        head[0] = ENT_MESSAGE_NUMBERED_BUNDLE;
        ent_store_le(head + 1, flights->last_number, 2);
    }
    if (!ent_outbox_open(&witness->outbox, &build->worker->heap, lane, sizeof end_mark))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    ent_outbox_append(&witness->outbox, head, sizeof head);
    witness->outbox.bytes->count -= (uint32_t)sizeof head - head_size(witness);
    return true;
}

void ent_bundle_close(ent_build *build)
{
    ent_witness *witness = build->witness;
    if (!witness->outbox.open_at || witness->status)
        return;
    ent_outbox_append(&witness->outbox, end_mark, sizeof end_mark);
    ent_outbox_close(&witness->outbox);
}

static bool fits_new_bundle(const ent_witness *witness, size_t size)
{
    return ent_outbox_next_size(&witness->outbox, sizeof end_mark) >=
           head_size(witness) + size + sizeof end_mark;
}

/* The last place in the window is kept for a probe. */
static bool may_open(const ent_witness *witness, size_t size)
{
    return fits_new_bundle(witness, size) && witness->flights.bundles.count < ENT_WINDOW - 1;
}

void ent_bundle_open_if_room(ent_build *build, size_t size)
{
    if (!build->is_full && !build->witness->status && may_open(build->witness, size))
        open_bundle(build, true);
}

static bool make_room(ent_build *build, size_t size)
{
    ent_witness *witness = build->witness;
    if (build->is_full || witness->status)
        return false;
    if (size <= ent_outbox_room(&witness->outbox))
        return true;
    build->is_full = !may_open(witness, size);
    if (build->is_full)
        return false;
    ent_bundle_close(build);
    return !witness->status && open_bundle(build, true);
}

bool ent_bundle_add(ent_build *build, const uint8_t *head, size_t head_size, const uint8_t *body,
                    size_t body_size)
{
    if (!make_room(build, head_size + body_size))
        return false;
    ent_outbox_append(&build->witness->outbox, head, head_size);
    if (body_size)
        ent_outbox_append(&build->witness->outbox, body, body_size);
    return true;
}

/* A client drops what is older than the newest bundle it has applied. So its answer to any later
 * bundle decides the fate of all before, and no timer is needed to find a loss. */
void ent_bundle_probe(ent_build *build)
{
    ent_witness *witness = build->witness;
    const ent_flights *flights = &witness->flights;
    if ((uint16_t)flights->last_number != build->number_before || !fits_new_bundle(witness, 0))
        return;
    if (open_bundle(build, flights->bundles.items[flights->bundles.count - 1].sent_count > 0))
        ent_bundle_close(build);
}
