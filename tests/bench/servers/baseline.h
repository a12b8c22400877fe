/* The baseline's wire format, and the client that reads it.
 *
 * A bundle is a row of records: a u32 entity, a byte of flags, and what the flags announce. */
#ifndef BENCH_BASELINE_H
#define BENCH_BASELINE_H

#include "scene/unit_entdef.h"
#include "server.h"

#define STEPS_PER_METRE 16

enum {
    RECORD_LEVEL = 3,   /* the bits that hold the level */
    RECORD_ENTER = 4,   /* a baseline_pose follows */
    RECORD_MOVE = 8,    /* likewise */
    RECORD_VALUES = 16, /* then a u32 mask, and the values of its bits */
    RECORD_LEAVE = 32
};

/* In steps. */
typedef struct [[gnu::packed]] baseline_pose {
    int32_t x, y, z;
    uint8_t yaw;
} baseline_pose;

void *baseline_connect(const scene *source);
void baseline_disconnect(void *state);
void baseline_receive(void *state, ent_packet packet);
bool baseline_reply(void *state, ent_packet *packet);
void baseline_look(void *state, sightings *view);

#endif
