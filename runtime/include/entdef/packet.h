/* What a witness and a replica hand to the transport. */
#ifndef ENTDEF_PACKET_H
#define ENTDEF_PACKET_H

#include <entdef/base.h>

ENT_BEGIN_DECLS

/* The version of the format in runtime/core/protocol/README.md. */
#define ENT_WIRE_VERSION 2

typedef enum ent_lane {
    ENT_LANE_RELIABLE,  /* must arrive once, and in order */
    ENT_LANE_UNRELIABLE /* may be lost, repeated, delayed or reordered */
} ent_lane;

/* One message. The transport keeps its boundaries: on TCP, put its size in front. */
typedef struct ent_packet {
    const uint8_t *bytes;
    size_t size;
    ent_lane lane;
} ent_packet;

ENT_END_DECLS

#endif
