/* One witness's part of a tick, in order: the handshake, the view, the owned entity, then
 * everything else. If the budget may not cover it all, that is leaves and then the rest by
 * priority. */
#include "core/sort.h"
#include "witness.h"

enum {
    MAX_LEAVE_BYTES = 5,
    /* How many times more often the nearest entity is served than one at the edge of the view. */
    NEAR_ADVANTAGE = 8
};

static void send_welcome(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_outbox *outbox = &witness->outbox;
    bool is_same_version = witness->client_version == ENT_WIRE_VERSION;
    uint8_t welcome[] = {ENT_MESSAGE_WELCOME, ENT_WIRE_VERSION,
                         (uint8_t)((witness->def.unreliable ? ENT_WELCOME_UNRELIABLE : 0) |
                                   (witness->needs_schema ? ENT_WELCOME_SCHEMA_FOLLOWS : 0))};
    const ent_buffer *description = &build->sync->description;
    ent_buffer *bytes = &witness->transfers.bytes;
    if (!ent_outbox_open(outbox, &build->worker->heap, ENT_LANE_RELIABLE, 0) ||
        (witness->needs_schema && !ENT_RESERVE(&witness->heap, bytes, description->count + 1u))) {
        ent_witness_fail(witness, ENT_ERR_MEMORY);
        return;
    }
    ent_outbox_append(outbox, welcome, sizeof welcome);
    ent_outbox_close(outbox);
    witness->phase = witness->needs_schema ? ENT_PHASE_DESCRIBING : ENT_PHASE_PLAYING;
    if (!is_same_version) {
        ent_witness_fail(witness, ENT_ERR_VERSION);
    } else if (witness->needs_schema) {
        bytes->items[0] = ENT_MESSAGE_SCHEMA;
        memcpy(bytes->items + 1, description->items, description->count);
        bytes->count = description->count + 1;
        ent_transfer_start(build, (ent_transfer){.alias = ENT_NO_ALIAS}, NULL);
    }
}

/* Whether the budget covers everything, even if each update is as large as it can be. */
static bool covers_all(const ent_build *build)
{
    const ent_witness *witness = build->witness;
    if (!witness->def.budget_bytes)
        return true;
    uint64_t most = (uint64_t)witness->leaving_count * MAX_LEAVE_BYTES;
    for (uint32_t number = 0; number < witness->pages.count && most < witness->outbox.budget;
         number++) {
        const ent_pair *pairs = witness->pages.items[number]->pairs;
        for (uint64_t due = build->findings[number].due; due; due &= due - 1)
            most += (uint64_t)MAX_LEAVE_BYTES +
                    ent_pair_shape(witness, &pairs[ent_lowest_bit(due)])->largest_update;
    }
    if (most < witness->outbox.budget)
        most += ent_copy_size(build);
    uint64_t used = ent_outbox_open_size(&witness->outbox);
    /* Any two bundles in a row hold more than one's worth. */
    uint64_t bundles = 2 * most / (witness->def.max_packet_bytes - ENT_BUNDLE_OVERHEAD) + 2;
    return used + most + bundles * ENT_BUNDLE_OVERHEAD <= witness->outbox.budget;
}

/* Priority grows without limit as a pair waits, so none waits for ever. Sorts highest first. */
static uint64_t priority_key(const ent_build *build, const ent_review *review)
{
    const ent_pair *pair = ent_pair_of(build->witness, review->alias);
    uint32_t waited = pair->flags & ENT_PAIR_WAITING ? ent_pair_age(pair, build->tick) : 0;
    float priority =
        ((float)waited + 1) / ((float)review->rank + (float)ENT_MAX_RANK / (NEAR_ADVANTAGE - 1));
    uint32_t bits;
    memcpy(&bits, &priority, sizeof bits);
    return (uint64_t)(~bits >> 15 & 0xffff) << 32;
}

static void review(ent_build *build, uint32_t number, uint64_t indexes)
{
    ent_worker *worker = build->worker;
    for (; indexes && !build->witness->status; indexes &= indexes - 1) {
        ent_review *next = &worker->reviews.items[worker->reviews.count];
        worker->reviews.count +=
            ent_view_review(build, number * ENT_PAGE_PAIRS + ent_lowest_bit(indexes), next);
    }
}

static void send_by_priority(ent_build *build)
{
    ent_worker *worker = build->worker;
    const ent_review *reviews = worker->reviews.items;
    for (uint32_t i = 0; i < build->witness->pages.count; i++)
        review(build, i, build->findings[i].moved | build->findings[i].shared);
    uint32_t count = worker->reviews.count;
    if (!ENT_RESERVE(&worker->heap, &worker->keys, count) ||
        !ENT_RESERVE(&worker->heap, &worker->sorted, count)) {
        ent_witness_fail(build->witness, ENT_ERR_MEMORY);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        worker->keys.items[i] = priority_key(build, &reviews[i]) | i;
    ent_sort(worker->keys.items, worker->sorted.items, count);
    for (uint32_t i = 0; i < count; i++)
        ent_record_send(build, &reviews[(uint32_t)worker->keys.items[i]]);
}

static void scan_page(ent_build *build, uint32_t number)
{
    const ent_witness *witness = build->witness;
    const ent_page *page = witness->pages.items[number];
    ent_findings *found = &build->findings[number];
    build->sync->scanner.probe(&witness->eye, page->pairs, ent_highest_bit(page->paired | 1) + 1,
                               build->sync->beacons.items, found);
    found->due = witness->needs_refresh ? page->paired : found->due & page->paired;
    found->moved &= page->paired & ~found->due;
    found->shared &= page->paired & ~found->due;
    /* In a crowd nearly all are due, and loading them all at once would only push others out. */
    if (found->due && !build->was_behind)
        ent_load_due_pairs(build, number);
}

static bool scan(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    ent_heap *heap = &worker->heap;
    uint32_t count = witness->pages.count;
    if (!ENT_RESERVE(heap, &worker->findings, count) ||
        !ENT_RESERVE(heap, &worker->reviews, (size_t)count * ENT_PAGE_PAIRS) ||
        !ENT_RESERVE(heap, &worker->record, build->record_limit))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    build->findings = worker->findings.items;
    for (uint32_t number = 0; number < count; number++)
        scan_page(build, number);
    witness->needs_refresh = false;
    return true;
}

/* With no budget, a move of its own is copied with the rest. */
static void send_owned(ent_build *build)
{
    uint32_t alias = build->witness->owned_alias;
    ent_findings *found = &build->findings[alias / ENT_PAGE_PAIRS];
    uint64_t bit = ent_alias_bit(alias), move_bit = build->witness->def.budget_bytes ? bit : 0;
    ent_findings own = {found->due & bit, found->moved & move_bit, found->shared & bit};
    *found =
        (ent_findings){found->due ^ own.due, found->moved ^ own.moved, found->shared ^ own.shared};
    if (own.due) {
        ent_record_review_and_send(build, alias);
    } else if (own.moved | own.shared) {
        ent_copy_news(build, alias / ENT_PAGE_PAIRS, own, ENT_OWNER_ROW);
    }
}

static void copy_news(ent_build *build)
{
    for (uint32_t number = 0; number < build->witness->pages.count; number++) {
        ent_findings found = build->findings[number];
        ent_load_page(build->next, number);
        ent_copy_withheld(build, number, found.shared);
        ent_copy_news(build, number, found, ENT_LEVEL_ROWS);
        if (found.due && !build->was_behind)
            ent_load_due_entities(build, number);
    }
}

static void send_state(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    if (witness->owned_alias != ENT_NO_ALIAS)
        send_owned(build);
    /* When the order cannot matter, copying goes first, while what reviews read is loaded. */
    bool is_unordered = !witness->transfers.list.count && covers_all(build);
    if (is_unordered)
        copy_news(build);
    worker->reviews.count = 0;
    for (uint32_t number = 0; number < witness->pages.count; number++)
        review(build, number, build->findings[number].due);
    if (witness->status)
        return;
    if (witness->leaving_count)
        ent_record_send_leaves(build);
    if (is_unordered) {
        for (uint32_t i = 0; i < worker->reviews.count; i++)
            ent_record_send(build, &worker->reviews.items[i]);
        return;
    }
    /* A transfer and the other entities take turns at having the budget first. */
    if (build->tick % 2)
        ent_transfer_continue(build);
    send_by_priority(build);
}

static ent_build begin(ent_witness *witness, ent_worker *worker, const ent_witness *next)
{
    const ent_flights *flights = &witness->flights;
    ent_build build = {witness->sync,
                       worker,
                       witness,
                       next,
                       .tick = witness->sync->tick,
                       .unsure_ticks = 1,
                       .number_before = (uint16_t)flights->last_number};
    if (flights->sent.count) {
        const ent_flight *oldest = flights->bundles.items;
        while (!oldest->sent_count)
            oldest++;
        build.unsure_ticks += (uint32_t)(build.tick - oldest->tick);
    }
    if (build.unsure_ticks > worker->most_unsure_ticks)
        worker->most_unsure_ticks = build.unsure_ticks;
    build.record_limit = ent_record_limit(witness);
    ent_outbox_begin(&witness->outbox, &worker->packets, witness->def.budget_bytes);
    build.is_full = !witness->outbox.budget;
    build.was_behind = witness->waiting_count > 0;
    witness->waiting_count = 0;
    return build;
}

static bool has_timed_out(ent_witness *witness)
{
    uint32_t unsent = witness->transfers.bytes.count > 0;
    bool is_owed_answer = witness->phase == ENT_PHASE_SILENT || witness->flights.sent.count ||
                          witness->transfers.list.count > unsent;
    if (!is_owed_answer)
        witness->heard_tick = witness->sync->tick;
    return witness->sync->tick - witness->heard_tick > witness->def.timeout_ticks;
}

void ent_witness_build(ent_witness *witness, ent_worker *worker, const ent_witness *next)
{
    if (witness->status || (has_timed_out(witness) && !ent_witness_fail(witness, ENT_ERR_TIMEOUT)))
        return;
    ent_build build = begin(witness, worker, next);
    if (witness->phase == ENT_PHASE_GREETED)
        send_welcome(&build);
    if (witness->phase == ENT_PHASE_DESCRIBING)
        ent_transfer_continue(&build);
    bool is_playing = witness->phase == ENT_PHASE_PLAYING && !witness->status &&
                      !witness->is_view_away && ent_view_admit(&build) && scan(&build);
    bool has_calls = build.sync->post.letters.count || witness->calls.outgoing.count;
    if (has_calls)
        ent_calls_collect(&build);
    if (!is_playing)
        return;
    send_state(&build);
    ent_bundle_close(&build);
    if (witness->transfers.list.count)
        ent_transfer_continue(&build);
    if (has_calls)
        ent_calls_send(&build);
    if (witness->flights.sent.count && !witness->status)
        ent_bundle_probe(&build);
    while (witness->pages.count && !witness->pages.items[witness->pages.count - 1]->taken)
        ent_page_remove_last(witness, worker);
}
