/* When a run grows or shrinks, the narrower ones after it must shift. One that shifts by whole
 * entities moves only that many, from one of its ends to the other. */
#include "part_list.h"

#include "base/invariant.h"

void ent_part_list_fini(ent_part_list *list, ent_heap *heap)
{
    ENT_RELEASE(heap, &list->parts);
    ENT_RELEASE(heap, &list->runs);
}

/* Where that width's run is, or where it would go. */
static uint32_t run_index(const ent_part_list *list, uint32_t width)
{
    uint32_t index = 0;
    while (index < list->runs.count && list->runs.items[index].width > width)
        index++;
    return index;
}

static ent_part_run *run_of(const ent_part_list *list, uint32_t width)
{
    uint32_t index = run_index(list, width);
    ENT_ASSERT(index < list->runs.count && list->runs.items[index].width == width);
    return &list->runs.items[index];
}

bool ent_part_list_allow(ent_part_list *list, ent_heap *heap, uint32_t width)
{
    uint32_t index = run_index(list, width);
    if (index < list->runs.count && list->runs.items[index].width == width)
        return true;
    if (!ENT_RESERVE_MORE(heap, &list->runs, 1))
        return false;
    ent_part_run *run = &list->runs.items[index];
    memmove(run + 1, run, (list->runs.count++ - index) * sizeof *run);
    *run = (ent_part_run){.width = width};
    return true;
}

/* Moves `count` parts to where none of them is. */
static void move_entities(ent_part_list *list, const ent_part_run *run, uint32_t to, uint32_t from,
                          uint32_t count)
{
    ent_part *parts = list->parts.items;
    memcpy(parts + to, parts + from, count * sizeof *parts);
    for (uint32_t at = to; at < to + count; at += run->width)
        list->on_move(list->context, parts[at].entity, at - run->drift);
}

void ent_part_list_remove(ent_part_list *list, uint32_t width, uint32_t place)
{
    ent_part_run *run = run_of(list, width);
    uint32_t gap = place + run->drift;
    ENT_ASSERT(gap - run->first < run->count);
    run->count -= width;
    if (gap != run->first + run->count)
        move_entities(list, run, gap, run->first + run->count, width);
}

void ent_part_list_expect(ent_part_list *list, uint32_t width)
{
    run_of(list, width)->expected += width;
}

static void shift(ent_part_list *list, ent_part_run *run)
{
    uint32_t from = run->first, to = run->next_first;
    uint32_t distance = to < from ? from - to : to - from;
    if (distance >= run->count || distance % run->width) {
        if (run->count)
            memmove(list->parts.items + to, list->parts.items + from,
                    run->count * sizeof(ent_part));
        run->drift += to - from;
    } else if (to < from) {
        move_entities(list, run, to, to + run->count, distance);
    } else {
        move_entities(list, run, from + run->count, from, distance);
    }
    run->first = to;
}

bool ent_part_list_arrange(ent_part_list *list, ent_heap *heap)
{
    ent_part_run *runs = list->runs.items;
    size_t total = 0;
    for (uint32_t i = 0; i < list->runs.count; i++) {
        runs[i].next_first = (uint32_t)total;
        total += (size_t)runs[i].count + runs[i].expected;
        runs[i].expected = 0;
    }
    if (!ENT_RESERVE(heap, &list->parts, total))
        return false;
    /* In this order, no run lands on one that has yet to move. */
    for (uint32_t i = 0; i < list->runs.count; i++) {
        if (runs[i].next_first < runs[i].first)
            shift(list, &runs[i]);
    }
    for (uint32_t i = list->runs.count; i--;) {
        if (runs[i].next_first > runs[i].first)
            shift(list, &runs[i]);
    }
    list->parts.count = (uint32_t)total;
    return true;
}

ent_part *ent_part_list_add(ent_part_list *list, uint32_t width, uint32_t *place)
{
    ent_part_run *run = run_of(list, width);
    uint32_t at = run->first + run->count;
    ENT_ASSERT(at + width <= list->parts.count);
    run->count += width;
    *place = at - run->drift;
    return &list->parts.items[at];
}
