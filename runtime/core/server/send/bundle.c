/* Opens and closes bundles, and numbers those that go on the unreliable lane. */
#include "bundle.h"

#include "sender.h"

static const uint8_t end_mark[] = {ENT_RECORD_ESCAPE, ENT_RECORD_END};

static uint32_t size_before_tick(const ent_sender *sender)
{
    return sender->def->unreliable ? 3 : 1;
}

static uint32_t head_size(const ent_sender *sender)
{
    return size_before_tick(sender) + ent_varint_size(sender->client_tick);
}

/* Without `is_new`, it repeats the number of the last bundle. */
static bool open_bundle(ent_sender *sender, bool is_new)
{
    ent_sent_packets *sent = sender->sent;
    ent_lane lane = sender->def->unreliable ? ENT_LANE_UNRELIABLE : ENT_LANE_RELIABLE;
    uint64_t head = ENT_MESSAGE_BUNDLE;
    if (lane == ENT_LANE_UNRELIABLE) {
        if (!ENT_RESERVE_MORE(sender->heap, &sent->packets, 1))
            return ent_sender_fail(sender, ENT_ERR_MEMORY);
        if (is_new)
            sent->packets.items[sent->packets.count++] =
                (ent_sent_packet){.tick = (uint32_t)sender->tick};
        sent->last_number += is_new;
        head = ENT_MESSAGE_NUMBERED_BUNDLE | sent->last_number << 8;
    }
    if (!ent_outbox_open(sender->outbox, sender->scratch_heap, lane, sizeof end_mark))
        return ent_sender_fail(sender, ENT_ERR_MEMORY);
    ent_store_le(ent_outbox_at(sender->outbox), head, 8);
    ent_put_varint(ent_outbox_at(sender->outbox) + size_before_tick(sender), sender->client_tick);
    sender->outbox->bytes->count += head_size(sender);
    return true;
}

static void end_bundle(ent_outbox *outbox)
{
    ent_outbox_append(outbox, end_mark, sizeof end_mark);
    ent_outbox_close(outbox);
}

void ent_bundle_close(ent_sender *sender)
{
    if (!sender->outbox->open_at || *sender->status)
        return;
    if (ent_outbox_open_size(sender->outbox) > head_size(sender)) {
        end_bundle(sender->outbox);
        return;
    }
    ent_outbox_cancel(sender->outbox);
    sender->sent->packets.count -= sender->def->unreliable;
    sender->sent->last_number -= sender->def->unreliable;
}

static bool fits_new_bundle(const ent_sender *sender, size_t size)
{
    return ent_outbox_next_size(sender->outbox, sizeof end_mark) >=
           head_size(sender) + size + sizeof end_mark;
}

bool ent_bundle_open_next(ent_sender *sender, size_t size)
{
    if (!sender->is_full && !*sender->status && fits_new_bundle(sender, size) &&
        ent_sent_has_room(sender->sent)) {
        ent_bundle_close(sender);
        if (open_bundle(sender, true))
            return true;
    }
    sender->is_full = true;
    return false;
}

/* A client drops what is older than the newest bundle it has applied. So its answer to any later
 * bundle decides the fate of all before, and no timer is needed to find a loss. */
void ent_bundle_probe(ent_sender *sender)
{
    const ent_sent_packets *sent = sender->sent;
    if ((uint16_t)sent->last_number != sender->number_before || !fits_new_bundle(sender, 0))
        return;
    if (open_bundle(sender, sent->packets.items[sent->packets.count - 1].word_count > 0))
        end_bundle(sender->outbox);
}
