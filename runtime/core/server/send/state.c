/* Sends the owned entity, then leaves, then the deltas, and last whatever is behind. If the budget
 * may not cover the deltas, they fall behind too, and all goes by priority. */
#include "state.h"

#include "copy.h"
#include "record.h"

/* Of a page's entries that have a delta, those whose class sees nothing of it are left current. */
static void hold_back(const ent_sender *sender, uint32_t number, uint64_t entries)
{
    ent_view_page *page = sender->view->pages.items[number];
    const ent_scan_masks *found = &sender->found[number];
    const ent_sync_hot *hots = sender->table->hots.items;
    entries &= page->present & ~page->behind;
    uint64_t changed = found->moved & entries;
    for (uint64_t rest = found->shared & entries; rest; rest &= rest - 1) {
        uint32_t nth = ent_lowest_bit(rest);
        const ent_delta *delta = ent_delta_of(hots[page->scan.indexes[nth]].delta);
        bool is_seen = ent_delta_span_for(delta, ent_page_class(page, nth), 1).size != 0;
        changed |= (uint64_t)is_seen << nth;
    }
    ent_page_fall_behind(page, changed, sender->tick - 1);
}

/* With no budget, a delta of its own is copied with the rest. */
static void send_owned(ent_sender *sender)
{
    uint32_t alias = sender->view->owned_alias, number = alias / ENT_PAGE_ENTRIES;
    const ent_view_page *page = ent_page_of(sender->view, alias);
    uint64_t bit = ent_alias_bit(alias);
    if (sender->def->budget_bytes)
        hold_back(sender, number, bit);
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

uint32_t ent_send_state(ent_sender *sender, ent_priority *priority)
{
    const ent_view *view = sender->view;
    if (view->owned_alias != ENT_NO_ALIAS)
        send_owned(sender);
    if (view->leaving_count)
        ent_record_send_leaves(sender);
    bool is_tight =
        priority->was_full || sender->is_full || sender->large->size || sender->traffic.is_on;
    if (is_tight || !ent_copy_deltas(sender)) {
        for (uint32_t number = 0; number < view->pages.count; number++)
            hold_back(sender, number, UINT64_MAX);
    }
    /* A large message and the other entities take turns at having the budget first. */
    if (sender->large->size && sender->tick % 2)
        ent_large_continue(sender);
    if (!sender->is_full && !*sender->status && is_any_behind(view))
        ent_send_behind(sender, priority);
    uint32_t waiting_count = count_behind(view);
    priority->was_full = sender->is_full;
    ent_bundle_close(sender);
    if (sender->large->size)
        ent_large_continue(sender);
    return waiting_count;
}
