/* A rate is one more reason to be behind, so what waits for it is merged as under a budget. */
#include "pace.h"

#include "priority.h"

void ent_hold_back(const ent_sender *sender, uint32_t number, uint64_t entries)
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

/* The deltas lack what a field's @rate holds back from others, and a move may hold what only they
 * see. Then the owner gets its own update. */
static void pace_owned(const ent_sender *sender, ent_view_page *page, uint64_t bit,
                       const ent_sync_type *type)
{
    if (!type->is_owner_apart)
        return;
    ent_page_fall_behind(page, bit, sender->tick - 1);
    page->irregular |= bit;
}

static void pace_entry(const ent_sender *sender, uint32_t number, uint32_t nth)
{
    ent_view_page *page = sender->view->pages.items[number];
    ent_scan_masks *found = &sender->found[number];
    const ent_sync_entity *source = &sender->table->entities[page->scan.indexes[nth]];
    const ent_sync_type *type = ent_sync_type_of(sender->table, source);
    uint32_t class_number = ent_page_class(page, nth), rate = type->classes[class_number].rate;
    uint64_t bit = ent_alias_bit(nth);
    if (class_number == ENT_OWNER_CLASS) {
        pace_owned(sender, page, bit, type);
        found->ranks[nth] = 0;
    }
    if (type->priority > 0)
        found->ranks[nth] = ent_weighted_rank(found->ranks[nth], type->priority);
    if (!rate || source->life != ENT_LIFE_ALIVE || page->irregular & bit)
        return;
    ent_hold_back(sender, number, bit);
    if (page->behind & bit && (uint32_t)sender->tick - page->since[nth] < rate)
        found->resting |= bit;
}

void ent_pace(const ent_sender *sender)
{
    const ent_view *view = sender->view;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const ent_view_page *page = view->pages.items[number];
        const ent_scan_masks *found = &sender->found[number];
        uint64_t with_news = page->behind | found->moved | found->shared;
        for (uint64_t rest = page->paced & page->present & with_news; rest; rest &= rest - 1)
            pace_entry(sender, number, ent_lowest_bit(rest));
    }
}
