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

enum {
    SPARE_SEATS = 32
};

/* Returns how far the eye moved, or NaN. */
static float move_eye(ent_witness *witness)
{
    ent_viewpoint from = ent_witness_viewpoint(witness, witness->owned_seat);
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

/* A scan reads past the end, so seats must follow. */
static bool append(ent_witness *witness, const uint32_t *seats, uint32_t count)
{
    ent_u32_array *fringe = &witness->fringe;
    uint32_t total = fringe->count + count;
    if (total + ENT_LANES > fringe->capacity &&
        !ENT_RESERVE(&witness->heap, fringe, total + SPARE_SEATS))
        return false;
    for (uint32_t i = 0; i < count; i++)
        fringe->items[fringe->count + i] = seats[i];
    memset(fringe->items + total, 0, ENT_LANES * sizeof *seats);
    fringe->count = total;
    return true;
}

bool ent_fringe_add(ent_witness *witness, uint32_t seat)
{
    return append(witness, &seat, 1) || ent_witness_fail(witness, ENT_ERR_MEMORY);
}

void ent_fringe_keep_unknown(ent_build *build)
{
    const ent_witness *witness = build->witness;
    ent_u32_array *found = &build->worker->found;
    uint8_t *marks = build->worker->marks.items;
    uint32_t *seats = found->items, count = found->count, kept = 0;
    for (uint32_t i = 0; i < count; i++)
        marks[seats[i]] = true;
    for (uint32_t number = 0; count && number < witness->pages.count; number++) {
        const ent_pair *pairs = witness->pages.items[number]->pairs;
        for (uint32_t i = 0; i < ENT_PAGE_PAIRS; i++)
            marks[pairs[i].seat] = false;
    }
    for (uint32_t i = 0; count && i < witness->fringe.count; i++)
        marks[witness->fringe.items[i]] = false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t seat = seats[kept] = seats[i];
        kept += marks[seat];
        marks[seat] = false;
    }
    found->count = kept;
}

/* Moves the seats within `radius` to the end of the list, and returns how many stay before them. */
static uint32_t split(const ent_build *build, uint32_t *seats, uint32_t count, float radius)
{
    const ent_sync *sync = build->sync;
    for (uint32_t end = count, first; end; end = first) {
        first = (end - 1) / 64 * 64;
        uint64_t hits = sync->scanner.within(&build->witness->eye, radius * radius, seats + first,
                                             end - first, sync->beacons.items);
        for (hits &= UINT64_MAX >> (first + 64 - end); hits;) {
            uint32_t bit = ent_highest_bit(hits), seat = seats[first + bit];
            hits ^= (uint64_t)1 << bit;
            seats[first + bit] = seats[--count];
            seats[count] = seat;
        }
    }
    return count;
}

/* Adds to the fringe what lies beyond `known_radius`, or anywhere in a group that had a jump. What
 * is within the radius already stays in `found`. */
static bool search_grid(ent_build *build, float known_radius)
{
    ent_witness *witness = build->witness;
    const ent_sync *sync = build->sync;
    ent_heap *heap = &build->worker->heap;
    ent_u32_array *found = &build->worker->found;
    const ent_eye eye = witness->eye;
    float reach = witness->def.radius * (1 + MARGIN);
    ent_grid_query query = {eye, witness->space, (reach + sync->slack) * (1 + ROUNDING),
                            known_radius - sync->slack * (1 + ROUNDING), build->tick};
    if (!ent_grid_find(&sync->grid, &sync->scanner, &query, heap, found))
        return false;
    ent_fringe_keep_unknown(build);
    uint32_t *seats = found->items, arrived = 0;
    for (uint32_t i = 0; i < found->count; i++) {
        const ent_beacon *beacon = &sync->beacons.items[seats[i]];
        float distance2 = ent_distance2(&eye, beacon->x, beacon->z);
        if (distance2 <= ent_square_of(witness->def.radius))
            seats[arrived++] = seats[i];
        else if (distance2 <= reach * reach && !append(witness, &seats[i], 1))
            return false;
    }
    found->count = arrived;
    return true;
}

/* Moves those within the radius from the fringe to `found`. One that has gone to another space
 * since it was listed is dropped by its first review. */
static bool take_arrivals(ent_build *build)
{
    ent_u32_array *fringe = &build->witness->fringe, *found = &build->worker->found;
    uint32_t staying = split(build, fringe->items, fringe->count, build->witness->def.radius);
    if (!ENT_RESERVE_MORE(&build->worker->heap, found, fringe->count - staying))
        return false;
    while (fringe->count > staying)
        found->items[found->count++] = fringe->items[--fringe->count];
    return true;
}

bool ent_fringe_search(ent_build *build)
{
    ent_witness *witness = build->witness;
    float radius = witness->def.radius, step = move_eye(witness) + build->sync->largest_step;
    build->worker->found.count = 0;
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
    bool has_room = search_grid(build, known_radius);
    witness->fringe_limit = 2 * witness->fringe.count + SPARE_SEATS;
    return has_room;
}
