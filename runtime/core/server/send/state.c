/* Sends the main entity, then leaves, then the deltas, and last whatever is behind. If the budget
 * may not cover the deltas, they fall behind too, and all goes by priority. */
#include "state.h"

#include "copy.h"
#include "moves.h"
#include "pace.h"
#include "record.h"
#include "server/view/baseline.h"

/* With no budget, a delta of its own is copied with the rest. */
static void send_main(ent_sender *sender)
{
    uint32_t alias = sender->view->main_alias, number = alias / ENT_PAGE_ENTRIES;
    const ent_view_page *page = ent_page_of(sender->view, alias);
    uint64_t bit = ent_alias_bit(alias);
    if (sender->def->budget_bytes)
        ent_hold_back(sender, number, bit);
    if (!(page->behind & bit) || sender->is_full)
        return;
    sender->found[number].moved &= ~bit;
    sender->found[number].shared &= ~bit;
    sender->served_alias = alias;
    ent_record_send_each(sender, &(uint64_t){alias}, 1);
}

static uint32_t count_behind(const ent_view *view)
{
    uint32_t count = 0;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        if (view->pages.items[number]->behind)
            count += ent_bit_count(view->pages.items[number]->behind);
    }
    return count;
}

static bool is_any_behind(const ent_view *view)
{
    uint64_t any = 0;
    for (uint32_t number = 0; number < view->pages.count; number++)
        any |= view->pages.items[number]->behind;
    return any != 0;
}

static bool open_baselines(ent_sender *sender)
{
    ent_moves_choose_lag(sender);
    return !sender->def->unreliable || ent_baselines_open(sender->view, sender->tick) ||
           ent_sender_fail(sender, ENT_ERR_MEMORY);
}

static void close_baselines(const ent_sender *sender)
{
    if (sender->def->unreliable)
        ent_baselines_log(sender->view, sender->tick, sender->found);
    else
        ent_baselines_count(sender->view, sender->table, sender->found);
}

uint32_t ent_send_state(ent_sender *sender, ent_priority *priority)
{
    const ent_view *view = sender->view;
    sender->lag = ENT_LAG_COUNT;
    if (sender->table->has_moves && !open_baselines(sender))
        return 0;
    if (view->has_paced)
        ent_pace(sender);
    if (view->main_alias != ENT_NO_ALIAS)
        send_main(sender);
    if (view->leaving_count)
        ent_record_send_leaves(sender);
    bool is_tight =
        priority->was_full || sender->is_full || sender->large->size || sender->traffic.is_on;
    if (is_tight || !ent_copy_deltas(sender)) {
        ent_copy_moves(sender);
        for (uint32_t number = 0; number < view->pages.count; number++)
            ent_hold_back(sender, number, ~sender->found[number].coded);
    }
    /* A large message and the other entities take turns at having the budget first. */
    if (sender->large->size && sender->tick % 2)
        ent_large_continue(sender);
    if (!sender->is_full && !*sender->status && is_any_behind(view))
        ent_send_behind(sender, priority);
    uint32_t waiting_count = count_behind(view);
    if (sender->table->has_moves)
        close_baselines(sender);
    priority->was_full = sender->is_full;
    ent_bundle_close(sender);
    if (sender->large->size)
        ent_large_continue(sender);
    return waiting_count;
}
