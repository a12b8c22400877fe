/* A witness's packets, on their way into a capture. */
#ifndef ENT_RECORDING_H
#define ENT_RECORDING_H

#include "protocol/capture.h"

typedef enum ent_recording_phase {
    ENT_RECORDING_ON,
    ENT_RECORDING_AWAITS_DRAIN, /* the packets that were built before it began are not in it */
    ENT_RECORDING_AWAITS_RELAY  /* likewise, until a relay says */
} ent_recording_phase;

typedef struct ent_recording {
    ent_recorder recorder;
    ent_recording_phase phase;
    /* A message or a call may have begun before the capture did. */
    bool skips_fragments, skips_call_fragments;
} ent_recording;

/* For a witness that has a recorder. */
void ent_record_packet(ent_witness *witness, ent_packet packet, bool is_from_client);

#endif
