/* A live map of what one client sees, on standard output. */
#ifndef SKIRMISH_DRAW_H
#define SKIRMISH_DRAW_H

#include "common.h"
#include "connection.h"

/* Set `rings`, and leave the rest zero. */
struct screen {
    const float *rings; /* RING_COUNT radii, nearest first */
    bool has_started;
    uint32_t frame_ms, meter_ms; /* when the last frame was drawn, and the last rate was taken */
    uint64_t meter_bytes;
    double bytes_per_second;
};

/* Draws a frame if one is due. Each frame leaves the terminal in its usual state, with the cursor
 * below the map, so there is nothing to restore at exit. */
void draw(struct screen *screen, const ent_replica *replica, struct traffic traffic,
          uint32_t now_ms);

#endif
