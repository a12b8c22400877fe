/* Sessions, acknowledgements and resends. Every packet says how far its sender has got, so the one
 * that goes each tick shows up any gap, and no timer is needed to find a loss. */
#include "link.h"

#include "base/invariant.h"

enum {
    WINDOW_BYTES = 4 << 20, /* sent and unacknowledged */
    REWIND_TICKS = 3,       /* before the same gap is filled again */
    KEPT_BYTES = 65536
};

void ent_link_reset(ent_link *link, ent_heap *heap, uint64_t session)
{
    ENT_RELEASE(heap, &link->out);
    ENT_RELEASE(heap, &link->in);
    *link = (ent_link){.process = link->process, .session = session, .rewound_to = UINT64_MAX};
}

void ent_link_want(ent_link *link, uint64_t tick)
{
    if (link->is_wanted)
        return;
    link->is_wanted = link->owes_packet = true;
    link->answered_tick = tick;
}

static void fail(ent_link *link, ent_status status)
{
    link->failure = link->failure ? link->failure : status;
}

void ent_link_write(ent_link *link, ent_heap *heap, const ent_buffer *message, size_t most_queued)
{
    size_t size = 4 + (size_t)message->count;
    ent_buffer_close_gap(&link->out, &link->out_head);
    if (ent_link_queued(link) + size > most_queued)
        fail(link, ENT_ERR_LIMIT);
    else if (!ENT_RESERVE_MORE(heap, &link->out, size))
        fail(link, ENT_ERR_MEMORY);
    if (link->failure)
        return;
    ent_store_le(link->out.items + link->out.count, message->count, 4);
    memcpy(link->out.items + link->out.count + 4, message->items, message->count);
    link->out.count += (uint32_t)size;
}

void ent_link_trim(ent_link *link, ent_heap *heap)
{
    ent_buffer_close_gap(&link->out, &link->out_head);
    ENT_SHRINK(heap, &link->out, (size_t)link->out.count + KEPT_BYTES);
    ENT_SHRINK(heap, &link->in, (size_t)link->in.count + KEPT_BYTES);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

bool ent_link_pack(ent_link *link, ent_link_head head, ent_writer *out, uint64_t *resent)
{
    ENT_ASSERT(link->acknowledged <= link->sent && link->sent <= link->most_sent);
    ENT_ASSERT(link->most_sent - link->acknowledged <= ent_link_queued(link));
    size_t in_flight = (size_t)(link->sent - link->acknowledged), size = 0;
    if (link->is_confirmed)
        size = least(least(ent_link_queued(link), WINDOW_BYTES) - in_flight,
                     ent_writer_room(out) - ENT_LINK_HEAD_BYTES);
    if (link->failure || (!size && !link->owes_packet))
        return false;
    ent_write_byte(out, ENT_LINK_VERSION);
    ent_write_byte(out, link->has_gap);
    ent_write_uint(out, head.from, 2);
    ent_write_uint(out, link->process, 2);
    const uint64_t numbers[] = {head.fingerprint, link->session, link->peer_session, link->received,
                                link->sent};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        ent_write_uint(out, numbers[i], 8);
    ENT_ASSERT(ent_writer_size(out) == ENT_LINK_HEAD_BYTES);
    if (size)
        ent_write_bytes(out, link->out.items + link->out_head + in_flight, size);
    *resent += least((size_t)(link->most_sent - link->sent), size);
    link->sent += size;
    link->most_sent = link->sent > link->most_sent ? link->sent : link->most_sent;
    link->owes_packet = link->has_gap = false;
    return true;
}

ent_status ent_link_read_head(ent_reader *in, ent_link_head *head)
{
    if (ent_read_byte(in) != ENT_LINK_VERSION)
        return in->status ? in->status : ENT_ERR_VERSION;
    head->wants_resend = ent_read_at_most(in, 1);
    head->from = (uint16_t)ent_read_uint(in, 2);
    head->to = (uint16_t)ent_read_uint(in, 2);
    head->fingerprint = ent_read_uint(in, 8);
    head->session = ent_read_uint(in, 8);
    head->peer_session = ent_read_uint(in, 8);
    head->received = ent_read_uint(in, 8);
    head->offset = ent_read_uint(in, 8);
    if (!head->from || head->from == head->to || !head->session)
        ent_read_fail(in, ENT_ERR_MALFORMED);
    return in->status;
}

bool ent_link_is_superseded(const ent_link *link, const ent_link_head *head)
{
    return link->is_confirmed && head->session > link->peer_session;
}

/* Whether the packet is between the two present sessions. Until this one is confirmed no byte has
 * gone either way, so the peer's may still be exchanged for a later one. */
static bool shake_hands(ent_link *link, const ent_link_head *head, uint64_t tick)
{
    if (head->session < link->peer_session)
        return false;
    bool is_for_us = head->peer_session == link->session;
    if (is_for_us || !head->peer_session)
        link->peer_session = head->session;
    link->owes_packet |= !is_for_us || !link->is_confirmed;
    if (is_for_us) {
        link->is_confirmed = link->is_wanted = true;
        link->answered_tick = tick;
    }
    return is_for_us;
}

static void read_acknowledgement(ent_link *link, const ent_link_head *head, uint64_t tick)
{
    if (head->received > link->most_sent)
        fail(link, ENT_ERR_MALFORMED);
    if (link->failure || head->received < link->acknowledged)
        return;
    link->out_head += (uint32_t)(head->received - link->acknowledged);
    link->acknowledged = head->received;
    bool is_news = link->rewound_to != head->received || tick - link->rewound_tick >= REWIND_TICKS;
    if (head->wants_resend && is_news) {
        link->rewound_to = link->sent = head->received;
        link->rewound_tick = tick;
    }
    link->sent = link->sent > head->received ? link->sent : head->received;
}

void ent_link_read(ent_link *link, ent_heap *heap, const ent_link_head *head, ent_reader *in,
                   uint64_t tick)
{
    if (link->failure || !shake_hands(link, head, tick))
        return;
    read_acknowledgement(link, head, tick);
    size_t size = ent_reader_left(in);
    link->owes_packet |= size > 0;
    link->has_gap |= head->offset > link->received;
    if (link->failure || head->offset > link->received || link->received - head->offset >= size)
        return;
    size_t known = (size_t)(link->received - head->offset), fresh = size - known;
    if (!ENT_RESERVE_MORE(heap, &link->in, fresh)) {
        fail(link, ENT_ERR_MEMORY);
        return;
    }
    memcpy(link->in.items + link->in.count, in->at + known, fresh);
    link->in.count += (uint32_t)fresh;
    link->received += fresh;
}
