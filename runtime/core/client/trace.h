/* What `entdef dump` is made of: reading a capture, and hearing where a replica's bytes go. */
#ifndef ENT_TRACE_H
#define ENT_TRACE_H

#include <entdef/capture.h>
#include <entdef/codec.h>
#include <entdef/replica.h>

/* ---- Reading ---- */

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

/* Gives the fingerprint of the server's schema. ENT_ERR_MALFORMED if the bytes are no capture, and
 * ENT_ERR_VERSION if they are of another version of it, or of a later wire format. */
ent_status ent_capture_read_header(ent_reader *in, uint64_t *fingerprint);
/* The capture ends when the reader is at its end. */
ent_status ent_capture_read_frame(ent_reader *in, ent_capture_frame *frame);

/* What a packet's first byte says that it is, such as "bundle". Never NULL. */
const char *ent_packet_name(const ent_packet *packet);

/* ---- Tracing ---- */

typedef enum ent_record_kind {
    ENT_TRACE_UPDATE,
    ENT_TRACE_ENTER,
    ENT_TRACE_ENTER_OWNED,
    ENT_TRACE_LEAVE
} ent_record_kind;

typedef struct ent_traced_record {
    const ent_entity *entity;
    ent_record_kind kind;
    uint32_t bytes;
    int level;
    bool is_new_level;
} ent_traced_record;

/* Hears where a replica's bytes go. Entities are as the server's schema has them. `on_value` runs
 * while a bundle is read, and must not look at the entity's values. If the bundle is good,
 * `on_record` then runs for each record that names an entity, in the same order. */
typedef struct ent_tracer {
    void (*on_value)(void *context, const ent_entity *entity, const ent_property *property,
                     uint32_t bytes);
    void (*on_record)(void *context, const ent_traced_record *record);
    void *context;
} ent_tracer;

/* Keeps `tracer`, which needs both callbacks, and must come before the first bundle. NULL stops. A
 * replica with a tracer takes the welcome of any version that a capture may have. */
void ent_replica_trace(ent_replica *replica, const ent_tracer *tracer);

#endif
