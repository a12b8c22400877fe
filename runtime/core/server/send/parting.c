/* Decides when the entry of a destroyed entity may leave, and what must wait for that. */
#include "parting.h"

#include "record.h"

enum {
    /* One that has had no turn in this long, and has no call, is stale news. */
    UNTOLD_TICKS = 32
};

static bool may_be_known(const ent_view *view, uint32_t alias)
{
    return ent_entry_of(view, alias)->flags & (ENT_ENTRY_TOLD | ENT_ENTRY_LARGE_ENTER);
}

static bool is_behind(const ent_view *view, uint32_t alias)
{
    return ent_page_of(view, alias)->behind & ent_alias_bit(alias);
}

/* Removes the entry, and moves the last parting to its place. */
static void release(ent_sender *sender, ent_viewer *viewer, ent_parting *parting)
{
    ent_view *view = sender->view;
    if (!ent_entry_remove(view, viewer, parting->alias))
        ent_sender_fail(sender, ENT_ERR_MEMORY);
    *parting = view->partings.items[--view->partings.count];
}

static uint32_t last_call_of(const ent_sender *sender, uint32_t alias)
{
    const ent_u32_array *latest = &sender->call_outbox->latest;
    uint32_t slot = sender->table->slots.items[ent_entry_index(sender->view, alias)];
    return slot < latest->count ? latest->items[slot] : 0;
}

void ent_partings_prepare(ent_sender *sender, ent_viewer *viewer)
{
    ent_view *view = sender->view;
    view->parting_ids = 0;
    for (uint32_t i = view->partings.count; i--;) {
        ent_parting *parting = &view->partings.items[i];
        uint32_t alias = parting->alias;
        view->parting_ids |= (uint64_t)1 << ent_id_bits(parting->id);
        const ent_scan_masks *found = &sender->found[alias / ENT_PAGE_ENTRIES];
        if (is_behind(view, alias) || (found->moved | found->shared) & ent_alias_bit(alias))
            parting->busy_tick = sender->tick;
        if (found->called & ent_alias_bit(alias)) {
            parting->last_call = last_call_of(sender, alias);
            continue;
        }
        bool has_arrived = sender->tick - parting->busy_tick >= sender->unacked.ticks;
        bool is_stale = sender->tick - parting->tick > UNTOLD_TICKS && !may_be_known(view, alias);
        if ((has_arrived || is_stale) && !ent_calls_hold(sender->calls, alias))
            release(sender, viewer, parting);
    }
}

/* On a stream, what has been sent is as good as there. */
void ent_partings_finish(ent_sender *sender, ent_viewer *viewer)
{
    ent_view *view = sender->view;
    if (sender->def->unreliable)
        return;
    for (uint32_t i = view->partings.count; i--;) {
        ent_parting *parting = &view->partings.items[i];
        if (!is_behind(view, parting->alias) && !ent_calls_hold(sender->calls, parting->alias))
            release(sender, viewer, parting);
    }
    if (view->leaving_count && !*sender->status) {
        ent_record_send_leaves(sender);
        ent_bundle_close(sender);
    }
}

/* Calls go in order, so of two that ended in one tick, that with the earlier calls is first. */
static bool is_earlier(const ent_parting *a, const ent_parting *b)
{
    return a->tick != b->tick ? a->tick < b->tick : a->last_call < b->last_call;
}

bool ent_partings_block(const ent_sender *sender, uint32_t alias)
{
    const ent_view *view = sender->view;
    const ent_parting *first = view->partings.items, *own = NULL;
    if (!view->partings.count || may_be_known(view, alias))
        return false;
    const ent_sync_entity *source = &sender->table->entities[ent_entry_index(view, alias)];
    bool is_main = ent_alias_is_main(view, alias);
    if (!is_main && source->life == ENT_LIFE_ALIVE && !(view->parting_ids >> source->id_bits & 1))
        return false;
    const ent_parting *end = first + view->partings.count;
    for (const ent_parting *at = first; at < end; at++)
        own = at->alias == alias ? at : own;
    for (const ent_parting *at = first; at < end; at++) {
        if ((at->id == source->entity->id || (is_main && ent_alias_is_main(view, at->alias))) &&
            (!own || may_be_known(view, at->alias) || is_earlier(at, own)))
            return true;
    }
    return false;
}
