/* One witness's part of a tick, in order: the handshake, the view, the owned entity, leaves, then
 * everything else, and last its calls. If the budget may not cover it all, the rest goes by
 * priority. */
#include "witness.h"

enum {
    DROWSY_TICKS = 4 /* in which a witness has had nothing to do, before it may sleep */
};

static void send_welcome(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_outbox *outbox = &witness->outbox;
    const ent_buffer *description = &build->sync->description;
    uint8_t welcome[] = {ENT_MESSAGE_WELCOME, ENT_WIRE_VERSION,
                         (uint8_t)((witness->def.unreliable ? ENT_WELCOME_UNRELIABLE : 0) |
                                   (witness->needs_schema ? ENT_WELCOME_SCHEMA_FOLLOWS : 0))};
    if (!ent_outbox_open(outbox, &build->worker->heap, ENT_LANE_RELIABLE, 0)) {
        ent_witness_fail(witness, ENT_ERR_MEMORY);
        return;
    }
    ent_outbox_append(outbox, welcome, sizeof welcome);
    ent_outbox_close(outbox);
    witness->phase = witness->needs_schema ? ENT_PHASE_DESCRIBING : ENT_PHASE_PLAYING;
    if (witness->client_version != ENT_WIRE_VERSION)
        ent_witness_fail(witness, ENT_ERR_VERSION);
    else if (witness->needs_schema)
        ent_large_start_schema(build, ent_bytes_of(description->items, description->count));
}

/* Of a page's entries that have a delta, those whose class sees nothing of it are left current. */
static void hold_back(const ent_build *build, uint32_t number, uint64_t entries)
{
    ent_view_page *page = build->witness->view.pages.items[number];
    const ent_scan_masks *found = &build->found[number];
    const ent_sync_hot *hots = build->sync->table.hots.items;
    entries &= page->present & ~page->behind;
    uint64_t changed = found->moved & entries;
    for (uint64_t rest = found->shared & entries; rest; rest &= rest - 1) {
        uint32_t nth = ent_lowest_bit(rest);
        const ent_delta *delta = ent_delta_of(hots[page->scan.indexes[nth]].delta);
        bool is_seen = ent_delta_span_for(delta, ent_page_class(page, nth), 1).size != 0;
        changed |= (uint64_t)is_seen << nth;
    }
    ent_page_fall_behind(page, changed, build->tick - 1);
}

/* With no budget, a delta of its own is copied with the rest. */
static void send_owned(ent_build *build)
{
    const ent_witness *witness = build->witness;
    uint32_t alias = witness->view.owned_alias, number = alias / ENT_PAGE_ENTRIES;
    const ent_view_page *page = ent_page_of(&witness->view, alias);
    uint64_t bit = ent_alias_bit(alias);
    if (witness->def.budget_bytes)
        hold_back(build, number, bit);
    if (!(page->behind & bit) || build->is_full)
        return;
    build->found[number].moved &= ~bit;
    build->found[number].shared &= ~bit;
    build->served_alias = alias;
    ent_record_send_each(build, &(uint64_t){alias}, 1);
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

static void send_state(ent_build *build)
{
    ent_witness *witness = build->witness;
    const ent_view *view = &witness->view;
    if (view->owned_alias != ENT_NO_ALIAS)
        send_owned(build);
    if (view->leaving_count)
        ent_record_send_leaves(build);
    bool is_tight =
        witness->was_full || build->is_full || witness->large.size || build->sync->is_counting;
    if (is_tight || !ent_copy_deltas(build)) {
        for (uint32_t number = 0; number < view->pages.count; number++)
            hold_back(build, number, UINT64_MAX);
    }
    /* A large message and the other entities take turns at having the budget first. */
    if (witness->large.size && build->tick % 2)
        ent_large_continue(build);
    witness->waiting_count = 0;
    if (is_any_behind(view)) {
        if (!build->is_full && !witness->status)
            ent_send_behind(build);
        witness->waiting_count = count_behind(view);
    }
    witness->was_full = build->is_full;
    ent_bundle_close(build);
    if (witness->large.size)
        ent_large_continue(build);
}

static bool has_timed_out(ent_witness *witness, uint64_t tick)
{
    const ent_witness_calls *calls = &witness->calls;
    bool is_owed_answer = witness->phase == ENT_PHASE_SILENT ||
                          ent_sent_awaits_answer(&witness->sent) ||
                          witness->large.list.count > (witness->large.size != 0);
    if (!is_owed_answer)
        witness->heard_tick = tick;
    return tick - witness->heard_tick > witness->def.timeout_ticks ||
           (calls->unacked.count &&
            (uint32_t)tick - calls->unacked.items[0].tick > witness->def.timeout_ticks);
}

static void scan(ent_build *build)
{
    ent_witness *witness = build->witness;
    if (witness->phase != ENT_PHASE_PLAYING || witness->status || witness->is_view_away)
        return;
    ent_status status =
        ent_view_scan(&witness->view, &build->worker->viewer, build->scan, &build->next->view);
    if (status) {
        ent_witness_fail(witness, status);
        return;
    }
    build->found = build->scan->items;
    ent_prefetch_found(build);
}

static void begin(ent_build *build, ent_witness *witness, const ent_witness *next)
{
    build->next = next;
    build->witness = witness;
    build->found = NULL;
    if (witness->sent.answered_count)
        ent_sent_settle(&witness->sent, &witness->view, build->tick);
    if (!witness->status && has_timed_out(witness, build->tick))
        ent_witness_fail(witness, ENT_ERR_TIMEOUT);
    scan(build);
}

static void shake_hands(ent_build *build)
{
    if (build->witness->phase == ENT_PHASE_GREETED)
        send_welcome(build);
    if (build->witness->phase == ENT_PHASE_DESCRIBING)
        ent_large_continue(build);
    scan(build);
}

/* Calls are found while the entities that are about to leave still have their entries. */
static bool update_view(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    worker->call_sorter.calls.count = 0;
    if ((build->sync->calls.entries.count && !ent_call_outbox_find(build)) ||
        (build->found && !ent_view_review(&witness->view, &worker->viewer, build->found)) ||
        !ent_catch_ups_reserve(&worker->catch_ups, build->record_limit))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    if (build->found && witness->large.size)
        ent_large_restrict(build);
    return true;
}

static void send_all(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_view *view = &witness->view;
    ent_worker *worker = build->worker;
    ent_outbox_begin(&witness->outbox, &worker->packets, witness->def.budget_bytes);
    build->unacked = ent_sent_unacked(&witness->sent, build->tick);
    build->record_limit = ent_record_limit(witness);
    build->served_alias = ENT_NO_ALIAS;
    build->number_before = (uint16_t)witness->sent.last_number;
    build->is_full = !witness->outbox.budget;
    if (witness->phase != ENT_PHASE_PLAYING)
        shake_hands(build);
    if (witness->status || !update_view(build))
        return;
    bool has_calls = worker->call_sorter.calls.count || witness->calls.outgoing.count;
    if (has_calls)
        ent_calls_prepare(build);
    if (!build->found || witness->status)
        return;
    send_state(build);
    if (has_calls && !witness->status)
        ent_calls_send(build);
    if (ent_sent_awaits_answer(&witness->sent) && !witness->status)
        ent_bundle_probe(build);
    while (view->pages.count && !view->pages.items[view->pages.count - 1]->taken)
        ent_page_remove_last(view, &worker->viewer.stock);
}

/* Whether, with no packets, it would have nothing to do in a tick in which nothing changed. */
static bool is_quiet(const ent_witness *witness)
{
    if (witness->large.parts.count || witness->status)
        return !witness->large.parts.count && witness->is_released;
    return witness->phase == ENT_PHASE_PLAYING && !witness->waiting_count &&
           !witness->view.leaving_count && !ent_sent_awaits_answer(&witness->sent) &&
           !witness->large.list.count && !witness->calls.outgoing.count &&
           !witness->calls.unacked.count;
}

static void note_quiet(ent_worker *worker, ent_witness *witness)
{
    if (!is_quiet(witness))
        witness->quiet_ticks = 0;
    else if (witness->quiet_ticks < DROWSY_TICKS)
        witness->quiet_ticks++;
    else if (ENT_RESERVE_MORE(&worker->heap, &worker->drowsy, 1))
        worker->drowsy.items[worker->drowsy.count++] = witness;
}

static void finish(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    if (witness->large.parts.count)
        ent_large_keep_values(&witness->large, &worker->sharer,
                              ent_outbox_is_empty(&witness->outbox));
    if (!witness->status)
        send_all(build);
    worker->witness_bytes += ent_witness_bytes(witness);
    worker->viewer.stock.used_count += witness->view.pages.count;
    worker->has_stopped_witness |= witness->status && !witness->is_released;
    if (ent_outbox_is_empty(&witness->outbox)) {
        note_quiet(worker, witness);
    } else {
        worker->sending_count++;
        witness->quiet_ticks = 0;
    }
}

/* Each scans before the one ahead of it sends, which gives time to load what it has found. */
void ent_build_all(ent_worker *worker, ent_witness *const *witnesses, size_t count)
{
    ent_sync *sync = witnesses[0]->sync;
    ent_build builds[] = {{sync, worker, .scan = &worker->scans[0], .tick = sync->table.tick},
                          {sync, worker, .scan = &worker->scans[1], .tick = sync->table.tick}};
    begin(&builds[0], witnesses[0], witnesses[0]);
    for (size_t i = 1; i < count; i++) {
        ent_build *next = &builds[i % 2];
        ent_prefetch_witnesses(witnesses + i + 1, count - i - 1);
        begin(next, witnesses[i], witnesses[i + (i + 1 < count)]);
        finish(&builds[(i - 1) % 2]);
        if (next->found && !next->witness->was_full)
            ent_prefetch_entities(next);
    }
    finish(&builds[(count - 1) % 2]);
}
