/* The format of a capture: a header, and a frame for each packet. */
#ifndef ENT_CAPTURE_H
#define ENT_CAPTURE_H

#include <entdef/capture.h>
#include <entdef/codec.h>

/* Captures are stored data, so they are read from earlier versions than a server may speak. */
static inline bool ent_capture_can_read(uint32_t wire_version)
{
    return wire_version >= 1 && wire_version <= ENT_WIRE_VERSION;
}

typedef struct ent_capture_frame {
    uint64_t tick;     /* how many ticks had ended */
    ent_packet packet; /* it points into the capture; the lane of a client's is not known */
    bool is_from_client;
} ent_capture_frame;

void ent_capture_write_header(const ent_recorder *recorder, uint64_t fingerprint);
void ent_capture_write_frame(const ent_recorder *recorder, const ent_capture_frame *frame);

/* Gives the fingerprint of the server's schema. ENT_ERR_MALFORMED if the bytes are no capture, and
 * ENT_ERR_VERSION if they are of another version of it, or of a later wire format. */
ent_status ent_capture_read_header(ent_reader *in, uint64_t *fingerprint);
/* The capture ends when the reader is at its end. */
ent_status ent_capture_read_frame(ent_reader *in, ent_capture_frame *frame);

/* What a packet's first byte says that it is, such as "bundle". Never NULL. */
const char *ent_packet_name(const ent_packet *packet);

#endif
