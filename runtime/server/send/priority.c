/* The order in which entries that are behind are served when the budget may not cover them all.
 *
 * An entry's priority is the ticks that it has waited, times a weight that falls with distance. It
 * grows without limit, so none waits for ever. A key has the priority's logarithm above the alias.
 */
#include "server/witness.h"

#include "core/sort.h"

enum {
    /* How many times more often the nearest entity is served than one at the edge of the view. */
    NEAR_ADVANTAGE = 8,
    RANK_BIAS = ENT_MAX_RANK / (NEAR_ADVANTAGE - 1),
    /* The bits of a float are near its logarithm. An order has 256 values in a doubling, and a
     * step is 8 of those. */
    DROPPED_BITS = 15,
    STEP_BITS = 3,
    STEP_COUNT = 128,
    FEW_KEYS = 16
};

ENT_INLINE uint32_t logarithm(int32_t number)
{
    float exact = (float)number;
    uint32_t bits;
    memcpy(&bits, &exact, sizeof bits);
    return bits;
}

/* The lower, the sooner. */
ENT_INLINE uint32_t order_of(uint32_t wait, uint32_t rank)
{
    return (logarithm((int32_t)rank + RANK_BIAS) + INT32_MAX -
            logarithm((int32_t)(wait & INT32_MAX))) >>
           DROPPED_BITS;
}

/* Lists the aliases that are behind, each below its order if `least` is given for the lowest. */
ENT_INLINE uint32_t list_behind(const ent_build *build, uint64_t *keys, uint32_t *least)
{
    const ent_view *view = &build->witness->view;
    uint32_t count = 0, now = (uint32_t)build->tick, lowest = UINT32_MAX;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const ent_view_page *page = view->pages.items[number];
        const uint32_t *ranks = build->found[number].ranks;
        uint64_t rest = page->behind;
        if (build->served_alias / ENT_PAGE_ENTRIES == number)
            rest &= ~ent_alias_bit(build->served_alias);
        for (; rest; rest &= rest - 1) {
            uint32_t nth = ent_lowest_bit(rest);
            uint32_t order = least ? order_of(now - page->since[nth], ranks[nth]) : 0;
            lowest = order < lowest ? order : lowest;
            keys[count++] = (uint64_t)order << 32 | (number * ENT_PAGE_ENTRIES + nth);
        }
    }
    if (least)
        *least = lowest;
    return count;
}

ENT_INLINE uint32_t step_of(uint64_t key, uint32_t least)
{
    uint32_t step = ((uint32_t)(key >> 32) - least) >> STEP_BITS;
    return step < STEP_COUNT ? step : STEP_COUNT;
}

/* Sorts to within a step those that are near the first in priority, and returns how many. The rest
 * follow them. If many are in the first step, as when a crowd comes into view, it sorts none. */
static uint32_t sort_first(const uint64_t *keys, uint64_t *sorted, uint32_t count, uint32_t least)
{
    uint32_t starts[STEP_COUNT + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[step_of(keys[i], least)]++;
    if (starts[0] > FEW_KEYS)
        return 0;
    for (uint32_t step = 0, total = 0; step <= STEP_COUNT; step++) {
        total += starts[step];
        starts[step] = total - starts[step];
    }
    for (uint32_t i = 0; i < count; i++)
        sorted[starts[step_of(keys[i], least)]++] = keys[i];
    return starts[STEP_COUNT - 1];
}

static void send_by_priority(ent_build *build, uint64_t *keys, uint64_t *scratch)
{
    uint32_t least, count = list_behind(build, keys, &least);
    uint32_t first_count = count > FEW_KEYS ? sort_first(keys, scratch, count, least) : 0;
    if (first_count) {
        ent_record_send_each(build, scratch, first_count);
        count = build->is_full ? 0 : count - first_count;
        memcpy(keys, scratch + first_count, count * sizeof *keys);
    }
    ent_sort(keys, scratch, count);
    ent_record_send_each(build, keys, count);
}

void ent_send_behind(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_viewer *viewer = &build->worker->viewer;
    size_t most = (size_t)witness->view.pages.count * ENT_PAGE_ENTRIES;
    if (!ENT_RESERVE(viewer->heap, &viewer->keys, most) ||
        !ENT_RESERVE(viewer->heap, &viewer->sorted, most))
        ent_witness_fail(witness, ENT_ERR_MEMORY);
    else if (witness->def.budget_bytes || witness->was_full)
        send_by_priority(build, viewer->keys.items, viewer->sorted.items);
    else
        ent_record_send_each(build, viewer->keys.items,
                             list_behind(build, viewer->keys.items, NULL));
}
