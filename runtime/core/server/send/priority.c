/* The order in which entries that are behind are served when the budget may not cover them all.
 *
 * An entry's priority is the ticks that it has waited, times a weight that falls with distance. It
 * grows without limit, so none waits for ever. A key has the priority's logarithm above the alias.
 */
#include "server/witness.h"

#include "base/sort.h"

enum {
    /* How many times more often the nearest entity is served than one at the edge of the view. */
    NEAR_ADVANTAGE = 8,
    RANK_BIAS = ENT_MAX_RANK / (NEAR_ADVANTAGE - 1),
    /* The bits of a float are near its logarithm. An order has 256 values in a doubling, and a
     * step is 8 of those. */
    DROPPED_BITS = 15,
    STEP_BITS = 3,
    STEP_COUNT = 128,
    FEW_KEYS = 16,
    CUTOFF_MARGIN = 8 /* a part of it */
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

ENT_INLINE uint64_t behind_of(const ent_build *build, uint32_t number)
{
    uint64_t behind = build->witness->view.pages.items[number]->behind;
    bool has_served = build->served_alias / ENT_PAGE_ENTRIES == number;
    return has_served ? behind & ~ent_alias_bit(build->served_alias) : behind;
}

static uint32_t list_behind(const ent_build *build, uint64_t *keys)
{
    uint32_t count = 0;
    for (uint32_t number = 0; number < build->witness->view.pages.count; number++) {
        for (uint64_t rest = behind_of(build, number); rest; rest &= rest - 1)
            keys[count++] = number * ENT_PAGE_ENTRIES + ent_lowest_bit(rest);
    }
    return count;
}

/* Lists from `first` the aliases whose rank is within `cutoff` for each tick of their wait, and
 * returns how many. The others go backwards from `*last`, which it leaves just before them. */
static uint32_t split_behind(const ent_build *build, uint32_t cutoff, uint64_t *first,
                             uint64_t **last)
{
    const ent_view *view = &build->witness->view;
    uint32_t now = (uint32_t)build->tick;
    uint64_t *soon = first, *later = *last;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const uint32_t *since = view->pages.items[number]->since,
                       *ranks = build->found[number].ranks;
        for (uint64_t rest = behind_of(build, number); rest; rest &= rest - 1) {
            size_t nth = ent_lowest_bit(rest);
            size_t is_soon = ranks[nth] + RANK_BIAS <= (uint64_t)(now - since[nth]) * cutoff;
            *soon = *later = (size_t)number * ENT_PAGE_ENTRIES + nth;
            soon += is_soon;
            later -= !is_soon;
        }
    }
    *last = later;
    return (uint32_t)(soon - first);
}

ENT_INLINE uint32_t wait_of(const ent_build *build, uint32_t alias)
{
    return (uint32_t)build->tick -
           ent_page_of(&build->witness->view, alias)->since[alias % ENT_PAGE_ENTRIES];
}

ENT_INLINE uint32_t rank_of(const ent_build *build, uint32_t alias)
{
    return build->found[alias / ENT_PAGE_ENTRIES].ranks[alias % ENT_PAGE_ENTRIES];
}

/* Puts each alias below its order, and returns the lowest. */
static uint32_t add_orders(const ent_build *build, uint64_t *restrict keys, uint32_t count)
{
    uint32_t lowest = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t alias = (uint32_t)keys[i],
                 order = order_of(wait_of(build, alias), rank_of(build, alias));
        lowest = order < lowest ? order : lowest;
        keys[i] = (uint64_t)order << 32 | alias;
    }
    return lowest;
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

/* If the budget runs out, the next tick's cutoff is a little past the entry at which it did. */
static void send_sorted(ent_build *build, const uint64_t *keys, uint32_t count)
{
    uint32_t tried = ent_record_send_each(build, keys, count);
    if (!tried || !build->is_full)
        return;
    uint32_t alias = (uint32_t)keys[tried - 1], wait = wait_of(build, alias);
    uint32_t reached = (rank_of(build, alias) + RANK_BIAS) / (wait ? wait : 1);
    build->witness->priority_cutoff = reached + reached / CUTOFF_MARGIN + 1;
}

static void send_in_order(ent_build *build, uint64_t *keys, uint64_t *scratch, uint32_t count)
{
    uint32_t least = add_orders(build, keys, count);
    uint32_t first_count = count > FEW_KEYS ? sort_first(keys, scratch, count, least) : 0;
    if (first_count) {
        send_sorted(build, scratch, first_count);
        count = build->is_full ? 0 : count - first_count;
        memcpy(keys, scratch + first_count, count * sizeof *keys);
    }
    ent_sort(keys, scratch, count);
    send_sorted(build, keys, count);
}

/* The budget mostly runs out near the priority at which it last did, so what is well below that is
 * only put in order if its turn comes. */
static void send_by_priority(ent_build *build, uint64_t *keys, uint64_t *scratch, size_t most)
{
    ent_witness *witness = build->witness;
    uint64_t *last = keys + most - 1;
    uint32_t count =
        split_behind(build, witness->was_full ? witness->priority_cutoff : UINT32_MAX, keys, &last);
    send_in_order(build, keys, scratch, count);
    count = (uint32_t)(keys + most - 1 - last);
    if (count && !build->is_full)
        send_in_order(build, last + 1, scratch, count);
}

void ent_send_behind(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_viewer *viewer = &build->worker->viewer;
    size_t most = (size_t)witness->view.pages.count * ENT_PAGE_ENTRIES + 1;
    if (!ENT_RESERVE(viewer->heap, &viewer->keys, most) ||
        !ENT_RESERVE(viewer->heap, &viewer->sorted, most))
        ent_witness_fail(witness, ENT_ERR_MEMORY);
    else if (witness->def.budget_bytes || witness->was_full)
        send_by_priority(build, viewer->keys.items, viewer->sorted.items, most);
    else
        ent_record_send_each(build, viewer->keys.items, list_behind(build, viewer->keys.items));
}
