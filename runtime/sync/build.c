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

ENT_INLINE void review(ent_build *build, uint32_t number, uint64_t indexes)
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
    for (uint32_t i = 0; i < count; i++) {
        const ent_review *next = &reviews[(uint32_t)worker->keys.items[i]];
        if (build->is_full && next->is_overdue)
            build->witness->waiting_count++;
        else
            ent_record_send(build, next);
    }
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
        ent_copy_news(build, alias / ENT_PAGE_PAIRS, &own, ENT_OWNER_ROW);
    }
}

static void copy_news(ent_build *build)
{
    for (uint32_t number = 0; number < build->witness->pages.count; number++) {
        ent_copy_withheld(build, number, build->findings[number].shared);
        ent_copy_news(build, number, &build->findings[number], ENT_LEVEL_ROWS);
    }
}

static void send_state(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    if (!ENT_RESERVE(&worker->heap, &worker->reviews,
                     (size_t)witness->pages.count * ENT_PAGE_PAIRS) ||
        !ENT_RESERVE(&worker->heap, &worker->record, build->record_limit)) {
        ent_witness_fail(witness, ENT_ERR_MEMORY);
        return;
    }
    if (witness->owned_alias != ENT_NO_ALIAS)
        send_owned(build);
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

static uint32_t count_unsure_ticks(const ent_build *build)
{
    const ent_flights *flights = &build->witness->flights;
    if (!flights->sent.count)
        return 1;
    const ent_flight *oldest = flights->bundles.items;
    while (!oldest->sent_count)
        oldest++;
    return 1 + (uint32_t)(build->tick - oldest->tick);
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

static void look(ent_build *build)
{
    const ent_witness *witness = build->witness;
    if (witness->phase == ENT_PHASE_PLAYING && !witness->status && !witness->is_view_away)
        ent_view_look(build);
}

static void begin(ent_build *build, ent_witness *witness, const ent_witness *next)
{
    build->next = next;
    build->witness = witness;
    build->findings = NULL;
    if (!witness->status && has_timed_out(witness))
        ent_witness_fail(witness, ENT_ERR_TIMEOUT);
    look(build);
}

static void send_all(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    ent_outbox_begin(&witness->outbox, &worker->packets, witness->def.budget_bytes);
    build->unsure_ticks = count_unsure_ticks(build);
    build->record_limit = ent_record_limit(witness);
    build->number_before = (uint16_t)witness->flights.last_number;
    build->is_full = !witness->outbox.budget;
    witness->waiting_count = 0;
    if (build->unsure_ticks > worker->most_unsure_ticks)
        worker->most_unsure_ticks = build->unsure_ticks;
    if (witness->phase != ENT_PHASE_PLAYING) {
        if (witness->phase == ENT_PHASE_GREETED)
            send_welcome(build);
        if (witness->phase == ENT_PHASE_DESCRIBING)
            ent_transfer_continue(build);
        look(build);
    }
    bool has_calls = build->sync->post.letters.count || witness->calls.outgoing.count;
    if (has_calls)
        ent_calls_collect(build);
    if (!build->findings)
        return;
    send_state(build);
    ent_bundle_close(build);
    if (witness->transfers.list.count)
        ent_transfer_continue(build);
    if (has_calls)
        ent_calls_send(build);
    if (witness->flights.sent.count && !witness->status)
        ent_bundle_probe(build);
    while (witness->pages.count && !witness->pages.items[witness->pages.count - 1]->taken)
        ent_page_remove_last(witness, worker);
}

size_t ent_witness_bytes(const ent_witness *witness)
{
    return sizeof *witness + witness->heap.use.bytes + witness->pages.count * sizeof(ent_page);
}

static void finish(ent_build *build)
{
    const ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    if (!witness->status)
        send_all(build);
    worker->witness_bytes += ent_witness_bytes(witness);
    worker->stock.used_count += witness->pages.count;
    worker->sending_count += !ent_outbox_is_empty(&witness->outbox);
    worker->has_stopped_witness |= witness->status && !witness->is_released;
}

/* Each looks before the one ahead of it sends, which gives time to load what it has found. */
void ent_build_all(ent_worker *worker, ent_witness *const *witnesses, size_t count)
{
    ent_sync *sync = witnesses[0]->sync;
    ent_build builds[] = {{sync, worker, .room = &worker->findings[0], .tick = sync->tick},
                          {sync, worker, .room = &worker->findings[1], .tick = sync->tick}};
    begin(&builds[0], witnesses[0], witnesses[0]);
    for (size_t i = 1; i < count; i++) {
        ent_build *next = &builds[i % 2];
        ent_load_witnesses(witnesses + i + 1, count - i - 1);
        begin(next, witnesses[i], witnesses[i + (i + 1 < count)]);
        finish(&builds[(i - 1) % 2]);
        if (next->findings && !next->witness->waiting_count)
            ent_load_entities(next);
    }
    finish(&builds[(count - 1) % 2]);
}
