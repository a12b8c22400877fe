/* Plays a capture into a replica, which loses nothing. */
#include "replica.h"

#include "evolve/description.h"
#include "protocol/capture.h"

ent_status ent_playback_deliver(ent_replica *replica, ent_packet packet)
{
    for (ent_packet answer; ent_replica_next_packet(replica, &answer);)
        continue;
    ent_status status = ent_replica_receive(replica, packet.bytes, packet.size);
    return status == ENT_ERR_STALE ? ENT_OK : status;
}

/* Reads the next frame, and leaves the playback before it. */
static ent_status peek(ent_playback *playback, ent_reader *in, ent_capture_frame *frame)
{
    *in = ent_reader_of(playback->at, (size_t)(playback->end - playback->at));
    bool is_over = !ent_reader_left(in);
    ent_status status = is_over ? ENT_OK : ent_capture_read_frame(in, frame);
    playback->tick = is_over || status ? UINT64_MAX : frame->tick;
    if (playback->tick == UINT64_MAX)
        playback->at = playback->end;
    return status;
}

ent_status ent_playback_open(ent_playback *playback, ent_replica *replica, const void *bytes,
                             size_t size)
{
    const ent_schema *schema = replica->def.schema;
    ent_reader in = ent_reader_of(bytes, size);
    ent_capture_frame frame;
    uint64_t fingerprint = 0;
    *playback = (ent_playback){replica, in.end, in.end, UINT64_MAX};
    if (replica->phase != ENT_REPLICA_NEW)
        return ENT_ERR_STATE;
    ent_status status = ent_capture_read_header(&in, &fingerprint);
    if (status)
        return status;
    if (fingerprint != schema->fingerprint &&
        fingerprint != ent_version_1_fingerprint(schema, &replica->def.allocator))
        return ENT_ERR_INCOMPATIBLE;
    replica->is_playback = true;
    playback->at = in.at;
    return peek(playback, &in, &frame);
}

ent_status ent_playback_advance(ent_playback *playback, uint64_t tick)
{
    ent_reader in;
    ent_capture_frame frame;
    ent_status status;
    while (!(status = peek(playback, &in, &frame)) && playback->at < playback->end &&
           playback->tick <= tick) {
        playback->at = in.at;
        if (!frame.is_from_client &&
            (status = ent_playback_deliver(playback->replica, frame.packet))) {
            *playback = (ent_playback){playback->replica, in.end, in.end, UINT64_MAX};
            break;
        }
    }
    return status;
}
