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
    if (!ent_outbox_open(outbox, &witness->heap, ENT_LANE_RELIABLE, 0) ||
        !ent_outbox_append(outbox, &witness->heap, welcome, sizeof welcome) ||
        (witness->needs_schema && !ENT_RESERVE(&witness->heap, bytes, description->count + 1u))) {
        ent_witness_fail(witness, ENT_ERR_MEMORY);
        return;
    }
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
    const ent_worker *worker = build->worker;
    if (!witness->def.budget_bytes)
        return true;
    uint64_t most = (uint64_t)witness->leaving.count * MAX_LEAVE_BYTES;
    for (uint32_t word = 0; word < worker->findings.count && most < witness->outbox.budget;
         word++) {
        for (uint64_t due = worker->findings.items[word].due; due; due &= due - 1) {
            const ent_subject *subject = ent_pair_subject(witness, word * 64 + ent_lowest_bit(due));
            most += (uint64_t)MAX_LEAVE_BYTES + subject->shape->largest_update;
        }
    }
    if (most < witness->outbox.budget)
        most += ent_copy_size(build);
    uint64_t used =
        witness->outbox.open_at ? witness->outbox.bytes.count - witness->outbox.open_at : 0;
    /* Any two bundles in a row hold more than one's worth. */
    uint64_t bundles = 2 * most / (witness->def.max_packet_bytes - ENT_BUNDLE_OVERHEAD) + 2;
    return used + most + bundles * ENT_BUNDLE_OVERHEAD <= witness->outbox.budget;
}

/* Priority grows without limit as a pair waits, so none waits for ever. Sorts highest first. */
static uint64_t priority_key(const ent_build *build, const ent_review *review)
{
    const ent_pair *pair = &build->witness->pairs.items[review->index];
    uint32_t waited = pair->flags & ENT_PAIR_WAITING ? (uint32_t)build->tick - pair->tick : 0;
    float priority =
        ((float)waited + 1) / ((float)review->rank + (float)ENT_MAX_RANK / (NEAR_ADVANTAGE - 1));
    uint32_t bits;
    memcpy(&bits, &priority, sizeof bits);
    return (uint64_t)(~bits >> 15 & 0xffff) << 32;
}

static void review(ent_build *build, uint32_t word, uint64_t indexes)
{
    ent_worker *worker = build->worker;
    for (; indexes; indexes &= indexes - 1) {
        ent_review *next = &worker->reviews.items[worker->reviews.count];
        worker->reviews.count += ent_view_review(build, word * 64 + ent_lowest_bit(indexes), next);
    }
}

static void send_by_priority(ent_build *build)
{
    ent_worker *worker = build->worker;
    const ent_review *reviews = worker->reviews.items;
    for (uint32_t i = 0; i < worker->findings.count; i++)
        review(build, i, worker->findings.items[i].moved | worker->findings.items[i].shared);
    uint32_t count = worker->reviews.count;
    for (uint32_t i = 0; i < count; i++)
        worker->keys.items[i] = priority_key(build, &reviews[i]) | i;
    ent_sort(worker->keys.items, worker->sorted.items, count);
    for (uint32_t i = 0; i < count; i++)
        ent_record_send(build, &reviews[(uint32_t)worker->keys.items[i]]);
}

static bool scan(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    ent_heap *heap = &worker->heap;
    uint32_t count = witness->probes.count,
             padded = (count + ENT_LANES - 1) / ENT_LANES * ENT_LANES;
    if (!ENT_RESERVE(&witness->heap, &witness->probes, count + ENT_LANES) ||
        !ENT_RESERVE(heap, &worker->findings, count / 64 + 1) ||
        !ENT_RESERVE(heap, &worker->reviews, count) || !ENT_RESERVE(heap, &worker->keys, count) ||
        !ENT_RESERVE(heap, &worker->sorted, count) ||
        !ENT_RESERVE(heap, &worker->record, build->record_limit))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    /* Slot zero has no entity, and so never any news. */
    for (uint32_t i = 0; i < ENT_LANES; i++)
        witness->probes.items[count + i] = (ent_probe){0, ent_band(0, ENT_MAX_RANK)};
    worker->findings.count = (count + 63) / 64;
    build->sync->scanner.probe(&witness->eye, witness->probes.items, padded,
                               build->sync->beacons.items, worker->findings.items);
    return true;
}

/* News is for other clients. Of all that it can be, only a move may suit the owner too. Returns the
 * pair's bit in its finding, to be left out of what follows. */
static uint64_t send_owned(ent_build *build, uint32_t index)
{
    ent_findings *found = &build->worker->findings.items[index / 64];
    uint64_t bit = (uint64_t)1 << (index % 64);
    uint64_t news = build->sync->beacons.items[build->witness->owned_slot].news;
    if (found->due & bit ||
        (news && !(found->moved & bit && news & ENT_NEWS_FOR_OWNER && ent_copy_move(build, index))))
        ent_record_review_and_send(build, index);
    found->moved &= ~bit;
    found->shared &= ~bit;
    return bit;
}

static void review_due(ent_build *build, uint32_t owned, uint64_t owned_bit)
{
    const ent_worker *worker = build->worker;
    for (uint32_t i = 0; i < worker->findings.count && !build->witness->status; i++)
        review(build, i, worker->findings.items[i].due & ~(i == owned / 64 ? owned_bit : 0));
}

static void send_state(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    uint32_t owned = 0;
    ent_load_due_pairs(build);
    uint64_t owned_bit =
        ent_pair_find(witness, witness->owned_slot, &owned) ? send_owned(build, owned) : 0;
    /* When the order cannot matter, copying goes first, while what reviews read is loaded. */
    bool is_unordered = !witness->transfers.list.count && covers_all(build);
    if (is_unordered) {
        ent_copy_moves(build);
        ent_load_due_entities(build);
        ent_copy_shared(build);
    }
    worker->reviews.count = 0;
    review_due(build, owned, owned_bit);
    if (witness->status)
        return;
    if (witness->leaving.count)
        ent_record_send_leaves(build);
    /* A transfer and the other entities take turns at having the budget first. */
    if (build->tick % 2)
        ent_transfer_continue(build);
    if (!is_unordered) {
        send_by_priority(build);
        return;
    }
    for (uint32_t i = 0; i < worker->reviews.count; i++)
        ent_record_send(build, &worker->reviews.items[i]);
}

static ent_build begin(ent_witness *witness, ent_worker *worker)
{
    const ent_flights *flights = &witness->flights;
    ent_build build = {witness->sync,     worker,
                       witness,           witness->sync->tick,
                       .unsure_ticks = 1, .number_before = (uint16_t)flights->last_number};
    if (flights->sent.count) {
        const ent_flight *oldest = flights->bundles.items;
        while (!oldest->sent_count)
            oldest++;
        build.unsure_ticks += (uint32_t)(build.tick - oldest->tick);
    }
    if (build.unsure_ticks > worker->most_unsure_ticks)
        worker->most_unsure_ticks = build.unsure_ticks;
    build.record_limit = ent_record_limit(witness);
    ent_outbox_begin(&witness->outbox, witness->def.budget_bytes);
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
    ent_build build = begin(witness, worker);
    ent_load_view(next);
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
    ent_load_outbox(next);
    send_state(&build);
    ent_load_owned(next);
    ent_bundle_close(&build);
    ent_transfer_continue(&build);
    if (has_calls)
        ent_calls_send(&build);
    if (!witness->status)
        ent_bundle_probe(&build);
    ent_view_remove_gone(&build);
}
