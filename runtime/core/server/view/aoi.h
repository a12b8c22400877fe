/* A view's area of interest: what comes within its radius. */
#ifndef ENT_AOI_H
#define ENT_AOI_H

#include "base/heap.h"
#include "space/scan.h"

typedef struct ent_aoi {
    ent_aoi_center center; /* as of the last tick; x is NaN when it has no place */
    uint32_t space;
    float radius, hysteresis;
    float step; /* how much closer anything has come in this tick, unless it jumped; or NaN */
    ent_u32_array candidates; /* the indexes that could come within the radius next */
    float travel;             /* how much closer anything can have come since they were listed */
    uint32_t candidate_limit; /* past this many, they are listed afresh */
} ent_aoi;

struct ent_view;
struct ent_viewer;

/* Moves the center. To the viewer's `found` it adds what may have come within the radius, and then
 * keeps only what has. Those may repeat, or have an entry already, unless `*are_new` is set. */
bool ent_aoi_search(struct ent_view *view, struct ent_viewer *viewer, bool *are_new);
/* For an entity that has left the view, and could come back. */
bool ent_aoi_add_candidate(struct ent_view *view, uint32_t index);
/* How far from the center a change can matter to the view. */
float ent_aoi_reach(const ent_aoi *aoi);

/* Squared; or negative, when the grid is off. */
static inline float ent_aoi_leave_distance2(const ent_aoi *aoi)
{
    return aoi->radius > 0 ? ent_square_of(aoi->radius + aoi->hysteresis) : -1;
}

#endif
