/* Sessions, acknowledgements and repairs. No timer is needed to find a loss.
 *
 * Every packet says how far its sender has got, so the one that goes each tick shows up any gap.
 * The receiver keeps what comes out of order, and asks for its gaps once a tick. It asks for one
 * again only when the sender's echo shows that the repair, or the request, has been lost. */
#include "link.h"

#include "base/invariant.h"

enum {
    WINDOW_BYTES = 8 << 20,       /* sent and unacknowledged */
    ACK_BYTES = WINDOW_BYTES / 4, /* between acknowledgements, within a batch */
    SIZE_BYTES = 4,
    GAP_BYTES = 8,
    KEPT_BYTES = 65536
};

void ent_link_reset(ent_link *link, ent_heap *heap, uint64_t session)
{
    ENT_RELEASE(heap, &link->out.bytes);
    ENT_RELEASE(heap, &link->out.repairs);
    ENT_RELEASE(heap, &link->in.bytes);
    ENT_RELEASE(heap, &link->in.gaps);
    ENT_RELEASE(heap, &link->debtors);
    ENT_RELEASE(heap, &link->offers);
    *link = (ent_link){.process = link->process, .session = session, .in.round = 1};
}

void ent_link_want(ent_link *link, uint64_t tick)
{
    if (link->is_wanted)
        return;
    link->is_wanted = link->owes_packet = true;
    link->answered_tick = tick;
}

void ent_link_end_tick(ent_link *link)
{
    link->owes_packet |= link->is_wanted;
    link->in.received_by_tick = link->in.received;
    link->in.round += 1u + (link->in.round == UINT32_MAX);
    link->in.owes_gaps = link->in.gaps.count > 0;
}

void ent_link_trim(ent_link *link, ent_heap *heap)
{
    ent_buffer_close_gap(&link->out.bytes, &link->out.head);
    ent_buffer_close_gap(&link->in.bytes, &link->in.head);
    ENT_SHRINK(heap, &link->out.bytes, (size_t)link->out.bytes.count + KEPT_BYTES);
    ENT_SHRINK(heap, &link->in.bytes, (size_t)link->in.bytes.count + KEPT_BYTES);
}

static bool require(ent_link *link, bool holds, ent_status otherwise)
{
    link->failure = link->failure || holds ? link->failure : otherwise;
    return !link->failure;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static bool is_after(uint32_t round, uint32_t other)
{
    return round - other - 1 < INT32_MAX;
}

/* ---- Batches ---- */

/* There is always room for the seal. */
void ent_link_write(ent_link *link, ent_heap *heap, const ent_buffer *message)
{
    ent_buffer *bytes = &link->out.bytes;
    size_t size = SIZE_BYTES + (size_t)message->count;
    ent_buffer_close_gap(bytes, &link->out.head);
    if (!require(link, ENT_RESERVE_MORE(heap, bytes, size + SIZE_BYTES), ENT_ERR_MEMORY))
        return;
    ent_store_le(bytes->items + bytes->count, message->count, SIZE_BYTES);
    memcpy(bytes->items + bytes->count + SIZE_BYTES, message->items, message->count);
    bytes->count += (uint32_t)size;
    link->spent_bytes += size;
}

void ent_link_seal(ent_link *link)
{
    ent_buffer *bytes = &link->out.bytes;
    if (link->failure || link->out.sealed == ent_link_written(link))
        return;
    ENT_ASSERT(bytes->capacity - bytes->count >= SIZE_BYTES);
    ent_store_le(bytes->items + bytes->count, 0, SIZE_BYTES);
    bytes->count += SIZE_BYTES;
    link->out.sealed = ent_link_written(link);
}

/* Moves `*scanned` to just past the next seal, if there is one before `end`. `bytes` is at `first`.
 */
static bool find_seal(const uint8_t *bytes, uint64_t first, uint64_t *scanned, uint64_t end)
{
    while (*scanned + SIZE_BYTES <= end) {
        uint64_t size = ent_load_le(bytes + (*scanned - first), SIZE_BYTES);
        *scanned += SIZE_BYTES + size;
        if (!size)
            return true;
    }
    return false;
}

bool ent_link_take_batch(ent_link *link, ent_reader *batch)
{
    ent_link_in *in = &link->in;
    if (link->failure || in->scanned >= in->received ||
        !find_seal(in->bytes.items + in->head, in->first, &in->scanned, in->received))
        return false;
    *batch = ent_reader_of(in->bytes.items + in->head, (size_t)(in->scanned - in->first));
    in->head += (uint32_t)(in->scanned - in->first);
    in->first = in->scanned;
    return link->owes_packet = true;
}

bool ent_link_next_message(ent_reader *batches, ent_reader *message)
{
    while (ent_reader_left(batches)) {
        size_t size = (size_t)ent_read_uint(batches, SIZE_BYTES);
        ENT_ASSERT(!batches->status && size <= ent_reader_left(batches));
        *message = ent_reader_of(batches->at, size);
        batches->at += size;
        if (size)
            return true;
    }
    return false;
}

ent_reader ent_link_unconfirmed(const ent_link *link, bool was_sent)
{
    const ent_link_out *self = &link->out;
    if (self->head == self->bytes.count)
        return (ent_reader){};
    const uint8_t *bytes = self->bytes.items + self->head;
    uint64_t border = self->first;
    for (uint64_t at = border; find_seal(bytes, self->first, &at, self->sent);)
        border = at;
    size_t sent = (size_t)(border - self->first);
    return was_sent ? ent_reader_of(bytes, sent)
                    : ent_reader_of(bytes + sent, self->bytes.count - self->head - sent);
}

/* ---- Sending ---- */

/* They take half of the packet at most. Returns how many it has put. */
static uint8_t put_gaps(ent_link_in *in, ent_writer *out)
{
    uint64_t most = least(ent_writer_room(out) / 2 / GAP_BYTES, UINT8_MAX);
    uint8_t count = 0;
    for (ent_gap *gap = in->gaps.items; gap < in->gaps.items + in->gaps.count; gap++) {
        if (gap->asked_round && is_after(gap->asked_round, in->peer_echo))
            continue;
        if (count == most)
            return count;
        count++;
        gap->asked_round = in->round;
        ent_write_uint(out, gap->from - in->received, 4);
        ent_write_uint(out, gap->to - gap->from, 4);
    }
    in->owes_gaps = false;
    return count;
}

/* The next repair, or else what is new and may go. */
static ent_gap next_part(ent_link_out *self)
{
    for (; self->next_repair < self->repairs.count; self->next_repair++) {
        ent_gap *repair = &self->repairs.items[self->next_repair];
        repair->from = repair->from > self->acknowledged ? repair->from : self->acknowledged;
        if (repair->from < repair->to)
            return *repair;
    }
    self->repairs.count = self->next_repair = 0;
    self->echo = self->heard_round;
    return (ent_gap){self->sent, .to = least(self->sealed, self->acknowledged + WINDOW_BYTES)};
}

bool ent_link_pack(ent_link *link, ent_link_head head, ent_writer *out, uint64_t *resent)
{
    ent_link_out *self = &link->out;
    ENT_ASSERT(self->first <= self->acknowledged && self->acknowledged <= self->sent);
    ent_gap part = link->is_confirmed ? next_part(self) : (ent_gap){};
    if (link->failure || (part.from == part.to && !link->owes_packet && !link->in.owes_gaps))
        return false;
    ent_write_byte(out, ENT_LINK_VERSION);
    uint8_t *gap_count = ent_write_space(out, 1);
    ent_write_uint(out, head.from, 2);
    ent_write_uint(out, link->process, 2);
    const uint64_t numbers[] = {head.fingerprint, link->session, link->peer_session,
                                link->in.received, part.from};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        ent_write_uint(out, numbers[i], 8);
    ent_write_uint(out, link->in.round, 4);
    ent_write_uint(out, self->echo, 4);
    ENT_ASSERT(ent_writer_size(out) == ENT_LINK_HEAD_BYTES);
    if (gap_count)
        *gap_count = link->in.owes_gaps ? put_gaps(&link->in, out) : 0;

    size_t size = (size_t)least(part.to - part.from, ent_writer_room(out));
    if (size)
        ent_write_bytes(out, self->bytes.items + self->head + (part.from - self->first), size);
    if (part.from < self->sent) {
        self->repairs.items[self->next_repair].from += size;
        *resent += size;
    } else {
        self->sent += size;
    }
    link->owes_packet = false;
    return true;
}

/* ---- Receiving ---- */

ent_status ent_link_read_head(ent_reader *in, ent_link_head *head)
{
    if (ent_read_byte(in) != ENT_LINK_VERSION)
        return in->status ? in->status : ENT_ERR_VERSION;
    head->gap_count = (uint8_t)ent_read_byte(in);
    head->from = (uint16_t)ent_read_uint(in, 2);
    head->to = (uint16_t)ent_read_uint(in, 2);
    head->fingerprint = ent_read_uint(in, 8);
    head->session = ent_read_uint(in, 8);
    head->peer_session = ent_read_uint(in, 8);
    head->received = ent_read_uint(in, 8);
    head->offset = ent_read_uint(in, 8);
    head->round = (uint32_t)ent_read_uint(in, 4);
    head->echo = (uint32_t)ent_read_uint(in, 4);
    if (ent_reader_left(in) < (size_t)head->gap_count * GAP_BYTES)
        ent_read_fail(in, ENT_ERR_TRUNCATED);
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

static void acknowledge(ent_link_out *self, uint64_t received)
{
    if (received <= self->acknowledged)
        return;
    self->acknowledged = received;
    while (find_seal(self->bytes.items + self->head, self->first, &self->scanned, received)) {
        self->head += (uint32_t)(self->scanned - self->first);
        self->first = self->scanned;
    }
}

/* One that there is no memory for counts as lost, and so is asked for again. */
static void read_gaps(ent_link *link, ent_heap *heap, const ent_link_head *head, ent_reader *in)
{
    ent_link_out *self = &link->out;
    for (uint32_t i = 0; i < head->gap_count; i++) {
        ent_gap gap = {.from = head->received + ent_read_uint(in, 4)};
        gap.to = gap.from + ent_read_uint(in, 4);
        if (require(link, gap.to <= self->sent, ENT_ERR_MALFORMED) &&
            ENT_RESERVE_MORE(heap, &self->repairs, 1))
            self->repairs.items[self->repairs.count++] = gap;
    }
    if (is_after(head->round, self->heard_round))
        self->heard_round = head->round;
}

/* The first that ends after `offset`, or their count. */
static uint32_t gap_after(const ent_gaps *gaps, uint64_t offset)
{
    uint32_t low = 0, high = gaps->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (gaps->items[middle].to <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* There must be room for one more gap. */
static void fill_gaps(ent_link_in *self, uint64_t from, uint64_t to, const uint8_t *bytes)
{
    ent_gaps *gaps = &self->gaps;
    for (uint32_t i = gap_after(gaps, from); i < gaps->count && gaps->items[i].from < to;) {
        ent_gap before = gaps->items[i], after = before;
        before.to = from > before.from ? from : before.from;
        after.from = least(to, after.to);
        memcpy(self->bytes.items + self->head + (before.to - self->first),
               bytes + (before.to - from), (size_t)(after.from - before.to));
        uint32_t left = (uint32_t)(before.from < before.to) + (after.from < after.to);
        memmove(gaps->items + i + left, gaps->items + i + 1, (gaps->count - i - 1) * sizeof before);
        gaps->count += left - 1;
        if (before.from < before.to)
            gaps->items[i++] = before;
        if (after.from < after.to)
            gaps->items[i++] = after;
    }
}

static void read_stream(ent_link *link, ent_heap *heap, uint64_t offset, const ent_reader *in)
{
    ent_link_in *self = &link->in;
    ent_buffer_close_gap(&self->bytes, &self->head);
    uint64_t known = self->first + (self->bytes.count - self->head);
    uint64_t end = offset + ent_reader_left(in), more = end > known ? end - known : 0;
    if (!require(link, offset <= end && end <= self->received + WINDOW_BYTES, ENT_ERR_MALFORMED) ||
        !require(link,
                 ENT_RESERVE_MORE(heap, &self->bytes, (size_t)more) &&
                     ENT_RESERVE_MORE(heap, &self->gaps, 2),
                 ENT_ERR_MEMORY))
        return;
    self->bytes.count += (uint32_t)more;
    if (more)
        self->gaps.items[self->gaps.count++] = (ent_gap){known, .to = end};
    if (offset < end)
        fill_gaps(self, offset, end, in->at);
    self->received = self->gaps.count ? self->gaps.items->from : known + more;
}

void ent_link_read(ent_link *link, ent_heap *heap, const ent_link_head *head, ent_reader *in,
                   uint64_t tick, size_t most_bytes)
{
    if (link->failure || !shake_hands(link, head, tick) ||
        !require(link, head->received <= link->out.sent, ENT_ERR_MALFORMED))
        return;
    acknowledge(&link->out, head->received);
    read_gaps(link, heap, head, in);
    if (is_after(head->echo, link->in.peer_echo))
        link->in.peer_echo = head->echo;
    if (link->failure || link->in.received - link->in.received_by_tick >= most_bytes)
        return;
    uint64_t before = link->in.received;
    read_stream(link, heap, head->offset, in);
    link->owes_packet |= link->in.received / ACK_BYTES > before / ACK_BYTES;
}
