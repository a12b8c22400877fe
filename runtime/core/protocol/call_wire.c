/* The packets that carry calls; runtime/core/protocol/README.md specifies them. */
#include "call_wire.h"

enum {
    MAX_FRAGMENT_HEAD = 24,
    KEPT_FRAGMENT_BYTES = 65536
};

static const ent_status reply_statuses[] = {ENT_OK,       ENT_ERR_NOT_FOUND, ENT_ERR_TIMEOUT,
                                            ENT_ERR_FULL, ENT_ERR_MEMORY,    ENT_ERR_PEER};
enum {
    LAST_REPLY_CODE = sizeof reply_statuses / sizeof *reply_statuses - 1
};

uint32_t ent_reply_code_of(ent_status status)
{
    uint32_t code = 0;
    while (code < LAST_REPLY_CODE && reply_statuses[code] != status)
        code++;
    return code;
}

ent_status ent_reply_status_of(uint64_t code)
{
    return reply_statuses[code < LAST_REPLY_CODE ? code : LAST_REPLY_CODE];
}

size_t ent_call_record_size(const ent_queued_call *call)
{
    return (size_t)ent_varint_size(call->id) + ent_varint_size(call->type) +
           ent_varint_size(call->method) + ent_varint_size(call->size) + call->size;
}

static void write_head(ent_writer *out, const ent_queued_call *call)
{
    ent_write_varint(out, call->id);
    ent_write_varint(out, call->type);
    ent_write_varint(out, call->method);
    ent_write_varint(out, call->size);
}

void ent_write_calls_head(ent_writer *out, uint16_t *number)
{
    ent_write_byte(out, number ? ENT_MESSAGE_NUMBERED_CALLS : ENT_MESSAGE_CALLS);
    if (number)
        ent_write_uint(out, ++*number, 2);
}

void ent_write_call(ent_writer *out, const ent_queued_call *call, const uint8_t *arguments)
{
    write_head(out, call);
    ent_write_bytes(out, arguments, call->size);
}

static bool write_fragment(ent_writer *out, ent_outgoing_call *outgoing)
{
    const ent_queued_call *call = &outgoing->call;
    uint32_t sent = outgoing->sent_bytes;
    if (ent_writer_room(out) <= MAX_FRAGMENT_HEAD)
        return false;
    ent_write_byte(out, sent ? ENT_MESSAGE_CALL_FRAGMENT : ENT_MESSAGE_FIRST_CALL_FRAGMENT);
    if (!sent)
        write_head(out, call);
    size_t room = ent_writer_room(out) - ent_varint_size(ent_writer_room(out));
    uint32_t left = call->size - sent, size = left < room ? left : (uint32_t)room;
    ent_write_varint(out, size);
    ent_write_bytes(out, ent_call_arguments(call) + sent, size);
    outgoing->sent_bytes += size;
    if (size == left)
        outgoing->stage = ENT_CALL_SENT;
    return true;
}

/* Moves on to the lane's next call that may go now, and returns it; or NULL. */
static ent_outgoing_call *peek(ent_call_packer *packer)
{
    for (ent_outgoing_call *at; (at = packer->next);
         packer->next = ent_call_queue_next(packer->queue, at)) {
        bool is_unreliable = at->call.flags & ENT_CALL_UNRELIABLE_LANE;
        if (at->stage >= ENT_CALL_SENT || is_unreliable != (packer->number != NULL) ||
            (packer->is_own_only && !at->is_own))
            continue;
        if (at->stage == ENT_CALL_READY)
            return at;
        if (!is_unreliable)
            break;
    }
    return NULL;
}

static bool fits(const ent_call_packer *packer, const ent_outgoing_call *next, size_t room)
{
    size_t size = ent_call_record_size(&next->call);
    return size < room && !next->sent_bytes && (packer->number || size <= packer->record_limit);
}

static bool pack_fragment(ent_call_packer *packer, ent_outgoing_call *next, ent_writer *out)
{
    if ((packer->has_unfinished && !next->sent_bytes) || !write_fragment(out, next))
        return false;
    packer->has_unfinished = next->stage != ENT_CALL_SENT;
    return true;
}

bool ent_pack_calls(ent_call_packer *packer, ent_writer *out)
{
    ent_outgoing_call *next = peek(packer);
    size_t head_size = packer->number ? 3 : 1;
    if (!next || ent_writer_room(out) < head_size)
        return false;
    if (!packer->number && !fits(packer, next, SIZE_MAX))
        return pack_fragment(packer, next, out);
    if (!fits(packer, next, ent_writer_room(out) - head_size))
        return false;
    ent_write_calls_head(out, packer->number);
    for (; next && fits(packer, next, ent_writer_room(out)); next = peek(packer)) {
        ent_write_call(out, &next->call, ent_call_arguments(&next->call));
        next->stage = ENT_CALL_SENT;
    }
    ent_write_byte(out, ENT_CALLS_END);
    ENT_ASSERT(!out->status);
    return true;
}

/* An id of zero is the end mark, and also what a failure gives. */
static ent_queued_call read_head(ent_reader *in)
{
    ent_queued_call call = {.id = ent_read_varint(in)};
    if (!call.id)
        return call;
    call.type = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    call.method = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    call.size = ent_read_at_most(in, ENT_MAX_VALUE_BYTES) & ENT_CALL_SIZE_MASK;
    return call;
}

static ent_reader arguments_of(const ent_reader *packet, const uint8_t *bytes, size_t size)
{
    ent_reader in = ent_reader_of(bytes, size);
    in.max_value_bytes = packet->max_value_bytes;
    return in;
}

static ent_status visit(const ent_call_sink *sink, ent_reader in, bool is_numbered, bool is_checked)
{
    ent_status outcome = ENT_OK;
    for (ent_queued_call call; (call = read_head(&in)).id;) {
        const uint8_t *bytes = ent_read_bytes(&in, call.size);
        if (in.status)
            return in.status;
        call.flags = is_numbered ? ENT_CALL_UNRELIABLE_LANE : 0;
        ent_status status = (is_checked ? sink->take : sink->check)(
            sink->context, &call, arguments_of(&in, bytes, call.size));
        if (status && status != ENT_ERR_STALE)
            return status;
        outcome = status ? status : outcome;
    }
    return ent_read_end(&in) ? outcome : in.status;
}

static ent_status read_numbered(ent_call_receiver *receiver, const ent_call_sink *sink,
                                ent_reader *in)
{
    uint16_t number = (uint16_t)ent_read_uint(in, 2);
    if (!ent_require(in, (uint16_t)(number - receiver->newest - 1) < INT16_MAX, ENT_ERR_STALE))
        return in->status;
    ent_status status = visit(sink, *in, true, false);
    if (status)
        return status;
    receiver->newest = number;
    return visit(sink, *in, true, true);
}

/* Memory grows with the bytes that arrive, whatever size the first fragment claims. */
static ent_status read_fragment(ent_call_receiver *receiver, const ent_call_sink *sink,
                                ent_reader *in, bool is_first)
{
    ent_buffer *fragments = &receiver->fragments;
    ent_queued_call call = is_first ? read_head(in) : receiver->unfinished;
    uint32_t had = is_first || !call.id ? 0 : fragments->count;
    uint32_t size = ent_read_count(in, call.size - had);
    const uint8_t *bytes = ent_read_bytes(in, size);
    if (!ent_read_end(in) || !ent_require(in, size > 0, ENT_ERR_MALFORMED))
        return in->status;
    if (call.size > sink->max_bytes)
        return ENT_ERR_LIMIT;
    if (size < call.size) {
        if (!ENT_RESERVE(sink->heap, fragments, (size_t)had + size))
            return ENT_ERR_MEMORY;
        memcpy(fragments->items + had, bytes, size);
        bytes = fragments->items;
    }
    if (had + size < call.size) {
        fragments->count = had + size;
        receiver->unfinished = call;
        return ENT_OK;
    }
    ent_reader arguments = arguments_of(in, bytes, call.size);
    ent_status status = sink->check(sink->context, &call, arguments);
    if (status)
        return status;
    receiver->unfinished = (ent_queued_call){0};
    fragments->count = 0;
    status = sink->take(sink->context, &call, arguments);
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
    ent_status status = visit(sink, *in, false, false);
    return status ? status : visit(sink, *in, false, true);
}
