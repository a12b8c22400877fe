/* Finds what comes within a witness's radius, exactly, without searching the grid at every tick.
 *
 * A search lists the fringe: all that is out of view and within a margin beyond the radius. Until
 * the eye and the fastest entity have together travelled that margin, nothing else can reach the
 * radius, unless it jumps. */
#include "witness.h"

#include <math.h>

#define MARGIN 0.1f /* of the radius */
#define ROUNDING 0.001f

/* The rank of the distance at which entities leave, or of this one when there is no radius. */
#define LEAVE_RANK (ENT_MAX_RANK - 1.5f)
#define RANKED_DISTANCE 256.0f

/* Returns how far the eye moved, or NaN. */
static float move_eye(ent_witness *witness)
{
    const ent_sync *sync = witness->sync;
    ent_viewpoint from = witness->viewpoint;
    if (!witness->has_viewpoint) {
        const ent_beacon *beacon = &sync->beacons.items[witness->owned_slot];
        from =
            (ent_viewpoint){sync->subjects.items[witness->owned_slot].space, beacon->x, beacon->z};
    }
    float step = ent_step_length(from.x - witness->eye.x, from.z - witness->eye.z);
    if (from.space != witness->space || !isnan(from.x) != !isnan(witness->eye.x))
        witness->needs_refresh = true;
    witness->space = from.space;
    witness->eye.x = from.x;
    witness->eye.z = from.z;
    if (witness->needs_refresh) {
        float reach2 = ent_leave_distance2(witness);
        bool is_usable = reach2 > 1e-20f && reach2 < 1e30f;
        witness->eye.scale = LEAVE_RANK / (is_usable ? reach2 : ent_square_of(RANKED_DISTANCE));
    }
    return step;
}

bool ent_fringe_add(ent_witness *witness, uint32_t slot)
{
    if (!ENT_RESERVE_MORE(&witness->heap, &witness->fringe, 1))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    witness->fringe.items[witness->fringe.count++] = slot;
    return true;
}

/* Adds to the fringe what lies beyond `known_radius`, or anywhere in a square that had a jump. */
static bool search_grid(ent_build *build, float known_radius)
{
    ent_witness *witness = build->witness;
    const ent_sync *sync = build->sync;
    ent_keys *found = &build->worker->keys;
    float reach = witness->def.radius * (1 + MARGIN);
    ent_grid_query query = {witness->eye, witness->space, (reach + sync->slack) * (1 + ROUNDING),
                            known_radius - sync->slack * (1 + ROUNDING), build->tick};
    if (!ent_grid_find(&sync->grid, &sync->scanner, &query, &build->worker->heap, found) ||
        !ENT_RESERVE_MORE(&witness->heap, &witness->fringe, found->count))
        return false;
    uint32_t count = witness->fringe.count;
    for (uint32_t i = 0; i < found->count; i++) {
        uint32_t slot = witness->fringe.items[count] = (uint32_t)(found->items[i] >> 32);
        const ent_beacon *beacon = &sync->beacons.items[slot];
        count += ent_distance2(&witness->eye, beacon->x, beacon->z) <= reach * reach;
    }
    witness->fringe.count = count;
    found->count = 0;
    return true;
}

/* Moves those within the radius from the fringe to the keys. One that has gone to another space
 * since it was listed is dropped by its first review. */
static bool take_arrivals(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_keys *keys = &build->worker->keys;
    const ent_beacon *beacons = build->sync->beacons.items;
    const ent_eye eye = witness->eye;
    const float radius2 = ent_square_of(witness->def.radius);
    uint32_t *slots = witness->fringe.items, count = witness->fringe.count;
    if (!ENT_RESERVE(&build->worker->heap, keys, count))
        return false;
    for (uint32_t i = count; i-- > 0;) {
        uint32_t slot = slots[i];
        if (ENT_UNLIKELY(ent_distance2(&eye, beacons[slot].x, beacons[slot].z) <= radius2)) {
            slots[i] = slots[--count];
            keys->items[keys->count++] = (uint64_t)slot << 32;
            ENT_PREFETCH(&build->sync->subjects.items[slot]);
        }
    }
    witness->fringe.count = count;
    return true;
}

bool ent_fringe_search(ent_build *build)
{
    ent_witness *witness = build->witness;
    float radius = witness->def.radius, step = move_eye(witness) + build->sync->largest_step;
    build->worker->keys.count = 0;
    if (radius <= 0 || isnan(witness->eye.x)) {
        witness->fringe.count = 0;
        return true;
    }
    witness->fringe_travel += step;
    if (!witness->needs_refresh && witness->fringe_travel <= radius * (MARGIN - ROUNDING) &&
        witness->fringe.count <= witness->fringe_limit)
        return (build->sync->jump_tick != build->tick || search_grid(build, INFINITY)) &&
               take_arrivals(build);

    /* All that was within the radius at the last tick is in view already. */
    float known_radius = witness->needs_refresh ? 0 : radius * (1 - ROUNDING) - step;
    witness->fringe.count = 0;
    witness->fringe_travel = 0;
    bool has_room = search_grid(build, known_radius) && take_arrivals(build);
    witness->fringe_limit = 2 * witness->fringe.count + 32;
    return has_room;
}
