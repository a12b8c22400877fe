/* Which entries' clients have what a move is forecast from.
 *
 * On a stream that is the entity's last few moves, and each page counts how many an entry has had
 * in a row. With loss it is where the entity was in two earlier ticks, and a log for each page says
 * which entries' clients were right about it in each of the last ticks. */
#ifndef ENT_BASELINE_H
#define ENT_BASELINE_H

#include "server/entity/movement.h"
#include "view.h"

ENT_STATIC_ASSERT((int)ENT_PAGE_ENTRIES == (int)ENT_MOVES_PAGE_ALIASES);

/* For a view with loss, before its state is sent. False when out of memory. */
bool ent_baselines_open(ent_view *view, uint64_t tick);

/* The entries of a page that may be sent a move, if they are current. With loss, every bundle from
 * as long ago as the lag must have had its fate. */
ENT_INLINE uint64_t ent_baselines_of(const ent_view *view, uint32_t number, uint64_t tick,
                                     uint32_t lag)
{
    const uint64_t *rows = view->pages.items[number]->row_counts;
    ENT_STATIC_ASSERT(ENT_FORECAST_SPAN + 1 == (1 | 4));
    if (lag == ENT_STREAM_LAG)
        return rows[0] & rows[2];
    const uint64_t *right = view->baselines.items[number].right;
    tick -= ent_lag_ticks(lag);
    return right[tick % ENT_TRACK_ROWS] & right[(tick - ENT_FORECAST_SPAN) % ENT_TRACK_ROWS];
}

/* One of these two follows each tick's state. */
void ent_baselines_count(ent_view *view, const ent_sync_table *table, const ent_scan_masks *found);
void ent_baselines_log(ent_view *view, uint64_t tick, const ent_scan_masks *found);

/* What was sent in that tick to some entries of a page has been lost. */
void ent_baselines_lose(ent_view *view, uint32_t number, uint64_t entries, uint64_t tick);
/* The entry's client starts again from an enter. */
void ent_baselines_forget(ent_view *view, uint32_t alias);

#endif
