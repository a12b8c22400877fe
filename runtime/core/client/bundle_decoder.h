/* Reads the records of bundles, in the schema that the server speaks. A bundle is applied wholly or
 * not at all. */
#ifndef ENT_BUNDLE_DECODER_H
#define ENT_BUNDLE_DECODER_H

#include "holdings.h"
#include "protocol/motion.h"
#include "protocol/rotation.h"
#include "trace.h"

/* How to read the updates of one entity type. It is filled in when the first of them enters. */
typedef struct ent_update_plan {
    const ent_field *header_fields[ENT_HEADER_FIELDS];
    /* The words that hold all of those, where they lie close together in one entity; or none. */
    ent_span header_span;
    uint16_t heads; /* a bit for each value that the low four bits of an update may have */
    uint8_t header_words[ENT_HEADER_FIELDS]; /* where each is in a set, which must not have it */
    uint64_t header_bits[ENT_HEADER_FIELDS];
    ent_fields fields; /* by aliasID */
    bool has_groups;
    uint16_t last_call;    /* its aliasID, or the count of the fields */
    bool has_listed_timed; /* some volatile value is no header field */
    ent_rotation_form rotations[ENT_HEADER_FIELDS];
    ent_motion_form motion;
} ent_update_plan;

typedef struct ent_held_track {
    bool is_held_back;
    ent_track track;
} ent_held_track;

typedef struct ent_bundle_decoder {
    ent_view_state view;
    ent_update_plan *plans;      /* by type */
    const ent_tracer *tracer;    /* or NULL */
    ent_schema_adapter *adapter; /* NULL while the schemas are the same */
    ent_patches patches;
    ent_holdings holdings;
    ENT_ARRAY(ent_held_track) tracks; /* by the held entity's slot, if its type has moves */
    bool is_lossy;
    bool is_version_1; /* as a capture may be: no ticks, timings, moves or short rotations */
} ent_bundle_decoder;

ENT_INLINE ent_entity *ent_holder_of(const ent_event *event, const ent_field *field)
{
    return field->is_redirected ? event->twins.shown : event->twins.held;
}

void ent_trace_value(const ent_tracer *tracer, const ent_entity *entity, const ent_field *field,
                     uint32_t bits);

/* `world` holds the entities in the server's schema, and must outlive the decoder. After a failure,
 * and when zeroed, the decoder may still be given to ent_bundle_decoder_fini. */
ent_status ent_bundle_decoder_init(ent_bundle_decoder *decoder, ent_world *world,
                                   ent_schema_adapter *adapter, const ent_tracer *tracer);
void ent_bundle_decoder_fini(ent_bundle_decoder *decoder);

/* Reads the tick, and records up to the end mark, which must end the bytes. If they are sound, the
 * held entities then have their values, and the view has events to commit. What went straight to an
 * adapter's entities waits in their stage. Either way, clear the patches and tick the world
 * afterwards: that frees what has left, and clears the marks. */
ent_status ent_read_bundle(ent_bundle_decoder *decoder, ent_reader *in);

/* Tells the tracer of the view's events, once they are committed. */
void ent_trace_records(const ent_bundle_decoder *decoder);

#endif
