/* Keeps the counts and logs of baseline.h, for a page's 64 entries at once. */
#include "baseline.h"

/* Nothing changed in the ticks that a witness slept through. */
bool ent_baselines_open(ent_view *view, uint64_t tick)
{
    if (!ENT_RESERVE(view->heap, &view->baselines, view->pages.count))
        return false;
    while (view->baselines.count < view->pages.count)
        view->baselines.items[view->baselines.count++] = (ent_baseline_log){0};
    view->baselines.count = view->pages.count;
    uint64_t last = view->baselines_tick;
    for (uint64_t slept = last + 1; slept < tick && slept <= last + ENT_TRACK_ROWS; slept++) {
        for (uint32_t number = 0; number < view->pages.count; number++) {
            ent_baseline_log *log = &view->baselines.items[number];
            log->right[slept % ENT_TRACK_ROWS] = log->right[last % ENT_TRACK_ROWS];
            log->coded[slept % ENT_TRACK_ROWS] = 0;
        }
    }
    return true;
}

void ent_baselines_log(ent_view *view, uint64_t tick, const ent_scan_masks *found)
{
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const ent_view_page *page = view->pages.items[number];
        ent_baseline_log *log = &view->baselines.items[number];
        log->right[tick % ENT_TRACK_ROWS] = page->present & ~page->behind;
        log->coded[tick % ENT_TRACK_ROWS] = found[number].coded;
    }
    view->baselines_tick = tick;
}

/* A later move says where the entity is, whatever came before it. */
void ent_baselines_lose(ent_view *view, uint32_t number, uint64_t entries, uint64_t tick)
{
    uint64_t last = view->baselines_tick;
    if (number >= view->baselines.count || tick > last)
        return;
    ent_baseline_log *log = &view->baselines.items[number];
    for (uint64_t at = last - tick < ENT_TRACK_ROWS ? tick : last - ENT_TRACK_ROWS + 1; at <= last;
         at++) {
        entries &= at == tick ? UINT64_MAX : ~log->coded[at % ENT_TRACK_ROWS];
        log->right[at % ENT_TRACK_ROWS] &= ~entries;
    }
}

void ent_baselines_forget(ent_view *view, uint32_t alias)
{
    uint32_t number = alias / ENT_PAGE_ENTRIES;
    uint64_t *rows = ent_page_of(view, alias)->row_counts, others = ~ent_alias_bit(alias);
    for (uint32_t bit = 0; bit < ENT_ROW_COUNT_BITS; bit++)
        rows[bit] &= others;
    for (uint32_t at = 0; number < view->baselines.count && at < ENT_TRACK_ROWS; at++)
        view->baselines.items[number].right[at] &= others;
}

static uint64_t find_new_rows(const ent_sync_table *table, const ent_view_page *page,
                              uint64_t entries)
{
    const uint64_t *words = table->moves[ENT_STREAM_LAG].items;
    uint64_t found = 0;
    for (; entries; entries &= entries - 1) {
        uint32_t nth = ent_lowest_bit(entries);
        found |= (uint64_t)((words[page->scan.indexes[nth]] & ENT_MOVE_WORD_NEW_ROW) != 0) << nth;
    }
    return found;
}

/* An entry that has caught up has one row. A count that is too low only delays its first move. */
void ent_baselines_count(ent_view *view, const ent_sync_table *table, const ent_scan_masks *found)
{
    for (uint32_t number = 0; number < view->pages.count; number++) {
        ent_view_page *page = view->pages.items[number];
        uint64_t *rows = page->row_counts, current = page->present & ~page->behind;
        uint64_t some = (rows[0] | rows[1] | rows[2]) & current, carry = current & ~some;
        uint64_t changed = found[number].moved | found[number].shared;
        if (table->lags & 1 << ENT_STREAM_LAG)
            carry |= find_new_rows(table, page, changed & some & ~(rows[0] & rows[2]));
        for (uint32_t bit = 0; bit < ENT_ROW_COUNT_BITS; bit++) {
            uint64_t had = rows[bit] & current;
            rows[bit] = had ^ carry;
            carry &= had;
        }
    }
}
