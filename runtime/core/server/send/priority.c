/* The order in which entries that are behind are served when the budget may not cover them all.
 *
 * An entry's priority is the ticks that it has waited, times a weight that falls with distance. It
 * grows without limit, so none waits for ever. Its order is the priority's logarithm, negated: the
 * lower, the sooner. A key has the order above the alias. */
#include "priority.h"

#include "base/sort.h"
#include "record.h"

enum {
    /* How many times more often the nearest entity is served than one at the edge of the view. */
    NEAR_ADVANTAGE = 8,
    RANK_BIAS = ENT_MAX_RANK / (NEAR_ADVANTAGE - 1),
    /* The bits of a float are near its logarithm. An order has 256 values in a doubling, and a
     * step is 8 of those. */
    DROPPED_BITS = 15,
    STEP_BITS = 3,
    STEP_COUNT = 64,
    FEW_KEYS = 16,
    CUTOFF_MARGIN = 32,
    HALF_PAGE = ENT_PAGE_ENTRIES / 2
};

ENT_INLINE uint32_t logarithm(uint32_t number)
{
    float exact = (float)(int32_t)(number & INT32_MAX);
    uint32_t bits;
    memcpy(&bits, &exact, sizeof bits);
    return bits;
}

/* It may wrap, until the bias is added to it. */
uint32_t ent_weighted_rank(uint32_t rank, float weight)
{
    return (uint32_t)((float)(rank + RANK_BIAS) / weight) + 1 - RANK_BIAS;
}

#define FOUR_BITS(n) 1u << (n), 2u << (n), 4u << (n), 8u << (n)

/* Works out the orders of half a page, and returns a mask of those that are below `cutoff`. It has
 * no branch and no varying shift, so that a compiler makes vector instructions of it. */
static uint32_t find_orders(const uint32_t *since, const uint32_t *ranks, uint32_t now,
                            int32_t cutoff, int32_t *restrict orders)
{
    static const uint32_t bits[HALF_PAGE] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),
                                             FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20),
                                             FOUR_BITS(24), FOUR_BITS(28)};
    uint32_t below = 0;
    for (uint32_t i = 0; i < HALF_PAGE; i++) {
        uint32_t ratio = logarithm(ranks[i] + RANK_BIAS) + INT32_MAX - logarithm(now - since[i]);
        orders[i] = (int32_t)(ratio >> DROPPED_BITS);
        below |= bits[i] & (0 - (uint32_t)(orders[i] < cutoff));
    }
    return below;
}

typedef struct key_list {
    uint64_t *keys;
    uint32_t count;
    uint32_t least; /* of their orders */
} key_list;

/* Lists the entries in `waiting`, a mask for each page, whose order is below `cutoff`. It takes
 * them out of those masks. */
static key_list list_below(const ent_sender *sender, uint64_t *waiting, int32_t cutoff,
                           uint64_t *restrict keys)
{
    const ent_view *view = sender->view;
    uint32_t now = (uint32_t)sender->tick, least = UINT32_MAX, count = 0;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const uint32_t *since = view->pages.items[number]->since;
        int32_t orders[ENT_PAGE_ENTRIES];
        uint64_t below = 0;
        for (uint32_t first = 0; first < ENT_PAGE_ENTRIES; first += HALF_PAGE) {
            if ((uint32_t)(waiting[number] >> first))
                below |= (uint64_t)find_orders(since + first, sender->found[number].ranks + first,
                                               now, cutoff, orders + first)
                         << first;
        }
        for (uint64_t rest = waiting[number] & below; rest; rest &= rest - 1) {
            uint32_t nth = ent_lowest_bit(rest), order = (uint32_t)orders[nth];
            least = order < least ? order : least;
            keys[count++] = (uint64_t)order << 32 | (number * ENT_PAGE_ENTRIES + nth);
        }
        waiting[number] &= ~below;
    }
    return (key_list){keys, count, least};
}

ENT_INLINE uint32_t step_of(uint64_t key, uint32_t least)
{
    uint32_t step = ((uint32_t)(key >> 32) - least) >> STEP_BITS;
    return step < STEP_COUNT ? step : STEP_COUNT;
}

/* Sorts to within a step those that are near the first in priority, and returns how many. The rest
 * follow them. If many are in the first step, as when a crowd comes into view, it sorts none. */
static uint32_t sort_first(key_list list, uint64_t *sorted)
{
    uint32_t starts[STEP_COUNT + 1] = {0};
    for (uint32_t i = 0; i < list.count; i++)
        starts[step_of(list.keys[i], list.least)]++;
    if (starts[0] > FEW_KEYS)
        return 0;
    for (uint32_t step = 0, total = 0; step <= STEP_COUNT; step++) {
        total += starts[step];
        starts[step] = total - starts[step];
    }
    for (uint32_t i = 0; i < list.count; i++)
        sorted[starts[step_of(list.keys[i], list.least)]++] = list.keys[i];
    return starts[STEP_COUNT - 1];
}

/* If the budget runs out, the next tick's cutoff is a little past the entry at which it did. */
static void send_sorted(ent_sender *sender, ent_priority *priority, const uint64_t *keys,
                        uint32_t count)
{
    uint32_t tried = ent_record_send_each(sender, keys, count);
    if (tried && sender->is_full)
        priority->cutoff = (int32_t)(keys[tried - 1] >> 32) + CUTOFF_MARGIN;
}

static void send_in_order(ent_sender *sender, ent_priority *priority, key_list list,
                          uint64_t *scratch)
{
    uint32_t first_count = list.count > FEW_KEYS ? sort_first(list, scratch) : 0;
    if (first_count) {
        send_sorted(sender, priority, scratch, first_count);
        list.count = sender->is_full ? 0 : list.count - first_count;
        memcpy(list.keys, scratch + first_count, list.count * sizeof *list.keys);
    }
    ent_sort(list.keys, scratch, list.count);
    send_sorted(sender, priority, list.keys, list.count);
}

static void send_in_any_order(ent_sender *sender, const uint64_t *waiting, uint64_t *keys)
{
    uint32_t count = 0;
    for (uint32_t number = 0; number < sender->view->pages.count; number++) {
        for (uint64_t rest = waiting[number]; rest; rest &= rest - 1)
            keys[count++] = number * ENT_PAGE_ENTRIES + ent_lowest_bit(rest);
    }
    ent_record_send_each(sender, keys, count);
}

void ent_send_behind(ent_sender *sender, ent_priority *priority)
{
    size_t page_count = sender->view->pages.count, most = page_count * ENT_PAGE_ENTRIES;
    if (!ENT_RESERVE(sender->scratch_heap, &sender->keys, most + page_count) ||
        !ENT_RESERVE(sender->scratch_heap, &sender->sorted, most)) {
        ent_sender_fail(sender, ENT_ERR_MEMORY);
        return;
    }
    uint64_t *keys = sender->keys.items, *waiting = keys + most, *scratch = sender->sorted.items;
    for (uint32_t number = 0; number < page_count; number++)
        waiting[number] =
            sender->view->pages.items[number]->behind & ~sender->found[number].resting;
    if (sender->served_alias != ENT_NO_ALIAS)
        waiting[sender->served_alias / ENT_PAGE_ENTRIES] &= ~ent_alias_bit(sender->served_alias);
    if (!sender->def->budget_bytes && !priority->was_full) {
        send_in_any_order(sender, waiting, keys);
        return;
    }
    /* The budget mostly runs out near the priority at which it last did, so what is well below that
     * is only put in order if its turn comes. */
    if (priority->was_full)
        send_in_order(sender, priority, list_below(sender, waiting, priority->cutoff, keys),
                      scratch);
    if (!sender->is_full)
        send_in_order(sender, priority, list_below(sender, waiting, INT32_MAX, keys), scratch);
}
