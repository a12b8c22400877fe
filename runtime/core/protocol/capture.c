/* The capture format, written and read. */
#include "capture.h"

#include "protocol.h"

static const char magic[] = {'E', 'N', 'T', 'C', 'A', 'P'};

/* A frame starts with the ent_lane of a server's packet, or with this. */
enum {
    FROM_CLIENT = 2
};

void ent_capture_write_header(const ent_recorder *recorder, uint64_t fingerprint)
{
    uint8_t header[sizeof magic + 2 + 8];
    memcpy(header, magic, sizeof magic);
    header[sizeof magic] = ENT_CAPTURE_VERSION;
    header[sizeof magic + 1] = ENT_WIRE_VERSION;
    ent_store_le(header + sizeof magic + 2, fingerprint, 8);
    recorder->write(recorder->context, header, sizeof header);
}

void ent_capture_write_frame(const ent_recorder *recorder, const ent_capture_frame *frame)
{
    uint8_t head[1 + 2 * ENT_MAX_VARINT_BYTES];
    ent_writer out = ent_writer_of(head, sizeof head);
    ent_write_byte(&out, frame->is_from_client ? FROM_CLIENT : (uint32_t)frame->packet.lane);
    ent_write_varint(&out, frame->tick);
    ent_write_varint(&out, frame->packet.size);
    recorder->write(recorder->context, head, ent_writer_size(&out));
    recorder->write(recorder->context, frame->packet.bytes, frame->packet.size);
}

ent_status ent_capture_read_header(ent_reader *in, uint64_t *fingerprint)
{
    const uint8_t *start = ent_read_bytes(in, sizeof magic);
    if (in->status || memcmp(start, magic, sizeof magic) != 0)
        return ENT_ERR_MALFORMED;
    uint32_t capture_version = ent_read_byte(in), wire_version = ent_read_byte(in);
    if (!in->status &&
        (capture_version != ENT_CAPTURE_VERSION || !ent_capture_can_read(wire_version)))
        return ENT_ERR_VERSION;
    *fingerprint = ent_read_uint(in, 8);
    return in->status;
}

ent_status ent_capture_read_frame(ent_reader *in, ent_capture_frame *frame)
{
    uint32_t kind = ent_read_byte(in);
    uint64_t tick = ent_read_varint(in), size = ent_read_varint(in);
    if (!in->status && (kind > FROM_CLIENT || !size))
        ent_read_fail(in, ENT_ERR_MALFORMED);
    if (!in->status && size > ent_reader_left(in))
        ent_read_fail(in, ENT_ERR_TRUNCATED);
    if (in->status)
        return in->status;
    ent_lane lane = kind == ENT_LANE_UNRELIABLE ? ENT_LANE_UNRELIABLE : ENT_LANE_RELIABLE;
    *frame = (ent_capture_frame){
        tick, {ent_read_bytes(in, (size_t)size), (size_t)size, lane}, kind == FROM_CLIENT};
    return ENT_OK;
}

const char *ent_packet_name(const ent_packet *packet)
{
    static const char *const names[] = {
        [ENT_MESSAGE_BUNDLE] = "bundle",
        [ENT_MESSAGE_NUMBERED_BUNDLE] = "numbered bundle",
        [ENT_MESSAGE_FIRST_FRAGMENT] = "first fragment",
        [ENT_MESSAGE_FRAGMENT] = "fragment",
        [ENT_MESSAGE_WELCOME] = "welcome",
        [ENT_MESSAGE_NEW_VIEW] = "new view",
        [ENT_MESSAGE_VIEW_COMPLETE] = "view complete",
        [ENT_MESSAGE_NEW_VIEW_ACK] = "new view heard",
        [ENT_MESSAGE_TICK_ECHO] = "echo",
        [ENT_MESSAGE_REPLIES] = "replies",
        [ENT_MESSAGE_HELLO] = "hello",
        [ENT_MESSAGE_ACK] = "acknowledgement",
        [ENT_MESSAGE_ASSEMBLED] = "assembled",
        [ENT_MESSAGE_REFUSAL] = "refusal",
        [ENT_MESSAGE_CALL_ACK] = "heard",
        [ENT_MESSAGE_CALLS] = "calls",
        [ENT_MESSAGE_NUMBERED_CALLS] = "numbered calls",
        [ENT_MESSAGE_FIRST_CALL_FRAGMENT] = "first call fragment",
        [ENT_MESSAGE_CALL_FRAGMENT] = "call fragment",
    };
    size_t kind = packet->size ? packet->bytes[0] : 0;
    return kind < sizeof names / sizeof *names && names[kind] ? names[kind] : "unknown";
}
