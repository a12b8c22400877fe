/* Captures: one connection's packets as bytes, for the caller to keep and `entdef dump` to show.
 * docs/captures.md gives the format. */
#ifndef ENTDEF_CAPTURE_H
#define ENTDEF_CAPTURE_H

#include <entdef/codec.h>
#include <entdef/replica.h>
#include <entdef/witness.h>

ENT_BEGIN_DECLS

#define ENT_CAPTURE_VERSION 1

/* ---- Recording ---- */

/* The capture is all that `write` is given, in order. It must not call the witness. */
typedef struct ent_recorder {
    void (*write)(void *context, const void *bytes, size_t size);
    void *context;
} ent_recorder;

/* Writes a header now, and then each packet that the witness hands out or receives. With no `write`
 * it stops. A bundle means nothing without those before it, so starting is ENT_ERR_STATE once the
 * witness has built a packet. */
ENT_API ent_status ent_witness_record(ent_witness *witness, ent_recorder recorder);

/* ---- Reading ---- */

typedef struct ent_capture_frame {
    uint64_t tick;     /* how many ticks had ended */
    ent_packet packet; /* it points into the capture; the lane of a client's is not known */
    bool is_from_client;
} ent_capture_frame;

/* Gives the fingerprint of the server's schema. ENT_ERR_MALFORMED if the bytes are no capture, and
 * ENT_ERR_VERSION if they are of another version of it or of the wire format. */
ENT_API ent_status ent_capture_read_header(ent_reader *in, uint64_t *fingerprint);
/* The capture ends when the reader is at its end. */
ENT_API ent_status ent_capture_read_frame(ent_reader *in, ent_capture_frame *frame);

/* What a packet's first byte says that it is, such as "bundle". Never NULL. */
ENT_API const char *ent_packet_name(const ent_packet *packet);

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
 * while a bundle is read, when the entity does not yet hold the value. If the bundle is good,
 * `on_record` then runs for each record that names an entity, in the same order. */
typedef struct ent_tracer {
    void (*on_value)(void *context, const ent_entity *entity, const ent_property *property,
                     uint32_t bytes);
    void (*on_record)(void *context, const ent_traced_record *record);
    void *context;
} ent_tracer;

/* Keeps `tracer`, which needs both callbacks. NULL stops. */
ENT_API void ent_replica_trace(ent_replica *replica, const ent_tracer *tracer);

ENT_END_DECLS

#endif
