/* The packets that carry calls; docs/wire-format.md specifies them. */
#include "call_wire.h"

enum {
    MAX_FRAGMENT_HEAD = 24,
    KEPT_FRAGMENT_BYTES = 65536
};

size_t ent_call_record_size(const ent_queued_call *letter)
{
    return (size_t)ent_varint_size(letter->id) + ent_varint_size(letter->type) +
           ent_varint_size(letter->method) + ent_varint_size(letter->size) + letter->size;
}

static void write_head(ent_writer *out, const ent_queued_call *letter)
{
    ent_write_varint(out, letter->id);
    ent_write_varint(out, letter->type);
    ent_write_varint(out, letter->method);
    ent_write_varint(out, letter->size);
}

void ent_write_calls_head(ent_writer *out, uint16_t *number)
{
    ent_write_byte(out, number ? ENT_MESSAGE_NUMBERED_CALLS : ENT_MESSAGE_CALLS);
    if (number)
        ent_write_uint(out, ++*number, 2);
}

void ent_write_call(ent_writer *out, const ent_queued_call *letter, const uint8_t *arguments)
{
    write_head(out, letter);
    ent_write_bytes(out, arguments, letter->size);
}

static bool write_fragment(ent_writer *out, ent_queued_call *letter)
{
    if (ent_writer_room(out) <= MAX_FRAGMENT_HEAD)
        return false;
    ent_write_byte(out, letter->sent_bytes ? ENT_MESSAGE_CALL_FRAGMENT
                                           : ENT_MESSAGE_FIRST_CALL_FRAGMENT);
    if (!letter->sent_bytes)
        write_head(out, letter);
    size_t room = ent_writer_room(out) - ent_varint_size(ent_writer_room(out));
    uint32_t left = letter->size - letter->sent_bytes, size = left < room ? left : (uint32_t)room;
    ent_write_varint(out, size);
    ent_write_bytes(out, ent_call_arguments(letter) + letter->sent_bytes, size);
    letter->sent_bytes += size;
    letter->flags |= size == left ? ENT_CALL_SENT : 0;
    return true;
}

/* Moves on to the lane's next letter that may go now, and returns it; or NULL. */
static ent_queued_call *peek(ent_call_packer *packer)
{
    for (ent_queued_call *at; (at = packer->next);
         packer->next = ent_call_queue_next(packer->queue, at)) {
        bool is_unreliable = at->flags & ENT_CALL_UNRELIABLE_LANE,
             is_ready = at->flags & ENT_CALL_READY;
        if (at->flags & (ENT_CALL_SENT | ENT_CALL_DONE) ||
            is_unreliable != (packer->number != NULL))
            continue;
        if (is_ready || !is_unreliable)
            return is_ready ? at : NULL;
    }
    return NULL;
}

static bool fits(const ent_call_packer *packer, const ent_queued_call *letter, size_t room)
{
    size_t size = ent_call_record_size(letter);
    return size < room && !letter->sent_bytes && (packer->number || size <= packer->record_limit);
}

bool ent_pack_calls(ent_call_packer *packer, ent_writer *out)
{
    ent_queued_call *letter = peek(packer);
    size_t head_size = packer->number ? 3 : 1;
    if (!letter || ent_writer_room(out) < head_size)
        return false;
    if (!packer->number && !fits(packer, letter, SIZE_MAX))
        return write_fragment(out, letter);
    if (!fits(packer, letter, ent_writer_room(out) - head_size))
        return false;
    ent_write_calls_head(out, packer->number);
    for (; letter && fits(packer, letter, ent_writer_room(out)); letter = peek(packer)) {
        ent_write_call(out, letter, ent_call_arguments(letter));
        letter->flags |= ENT_CALL_SENT;
    }
    ent_write_byte(out, ENT_CALLS_END);
    return true;
}

/* An id of zero is the end mark, and also what a failure gives. */
static ent_queued_call read_head(ent_reader *in)
{
    ent_queued_call letter = {.id = ent_read_varint(in)};
    if (!letter.id)
        return letter;
    letter.type = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    letter.method = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    letter.size = ent_read_at_most(in, ENT_MAX_VALUE_BYTES);
    return letter;
}

static ent_reader arguments_of(const ent_reader *packet, const uint8_t *bytes, size_t size)
{
    ent_reader in = ent_reader_of(bytes, size);
    in.max_value_bytes = packet->max_value_bytes;
    return in;
}

static ent_status visit(const ent_call_sink *sink, ent_reader in, uint16_t flags, bool is_checked)
{
    ent_status outcome = ENT_OK;
    for (ent_queued_call letter; (letter = read_head(&in)).id;) {
        const uint8_t *bytes = ent_read_bytes(&in, letter.size);
        if (in.status)
            return in.status;
        letter.flags = flags;
        ent_status status = (is_checked ? sink->take : sink->check)(
            sink->context, &letter, arguments_of(&in, bytes, letter.size));
        if (status && status != ENT_ERR_STALE)
            return status;
        outcome = status ? status : outcome;
    }
    if (in.status || ent_reader_left(&in))
        return in.status ? in.status : ENT_ERR_MALFORMED;
    return outcome;
}

static ent_status read_numbered(ent_call_receiver *receiver, const ent_call_sink *sink,
                                ent_reader *in)
{
    uint16_t number = (uint16_t)ent_read_uint(in, 2);
    if (in->status || (uint16_t)(number - receiver->newest - 1) >= INT16_MAX)
        return in->status ? in->status : ENT_ERR_STALE;
    ent_status status = visit(sink, *in, ENT_CALL_UNRELIABLE_LANE, false);
    if (status)
        return status;
    receiver->newest = number;
    return visit(sink, *in, ENT_CALL_UNRELIABLE_LANE, true);
}

/* Memory grows with the bytes that arrive, whatever size the first fragment claims. */
static ent_status read_fragment(ent_call_receiver *receiver, const ent_call_sink *sink,
                                ent_reader *in, bool is_first)
{
    ent_buffer *fragments = &receiver->fragments;
    ent_queued_call letter = is_first ? read_head(in) : receiver->unfinished;
    uint32_t had = is_first || !letter.id ? 0 : fragments->count;
    uint32_t size = ent_read_count(in, letter.size - had);
    const uint8_t *bytes = ent_read_bytes(in, size);
    if (in->status || !size || ent_reader_left(in))
        return in->status ? in->status : ENT_ERR_MALFORMED;
    if (letter.size > sink->max_bytes)
        return ENT_ERR_LIMIT;
    if (size < letter.size) {
        if (!ENT_RESERVE(sink->heap, fragments, (size_t)had + size))
            return ENT_ERR_MEMORY;
        memcpy(fragments->items + had, bytes, size);
        bytes = fragments->items;
    }
    if (had + size < letter.size) {
        fragments->count = had + size;
        receiver->unfinished = letter;
        return ENT_OK;
    }
    ent_reader arguments = arguments_of(in, bytes, letter.size);
    ent_status status = sink->check(sink->context, &letter, arguments);
    if (status)
        return status;
    receiver->unfinished = (ent_queued_call){0};
    fragments->count = 0;
    status = sink->take(sink->context, &letter, arguments);
    ENT_SHRINK(sink->heap, fragments, KEPT_FRAGMENT_BYTES);
    return status;
}

ent_status ent_receive_calls(ent_call_receiver *receiver, const ent_call_sink *sink, uint32_t kind,
                             ent_reader *in)
{
    if (kind == ENT_MESSAGE_NUMBERED_CALLS)
        return read_numbered(receiver, sink, in);
    if (kind != ENT_MESSAGE_CALLS)
        return read_fragment(receiver, sink, in, kind == ENT_MESSAGE_FIRST_CALL_FRAGMENT);
    ent_status status = visit(sink, *in, 0, false);
    return status ? status : visit(sink, *in, 0, true);
}
