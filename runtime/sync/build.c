/* One witness's part of a tick, in order: the handshake, the view, leaves, the owned entity, then
 * everything else, by priority if the budget may not cover it all. */
#include "core/sort.h"
#include "witness.h"

enum {
    MAX_ALIAS_BYTES = 4,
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

static void review_and_send(ent_build *build, uint32_t index)
{
    ent_review review;
    if (ent_view_review(build, index, &review))
        ent_record_send(build, &review);
}

ENT_INLINE ent_cut cut_for(const ent_build *build, const ent_pair *pair, const ent_news *news,
                           bool is_unreliable)
{
    bool is_far = is_unreliable && (((uint32_t)build->tick - pair->tick < build->unsure_ticks) |
                                    (news->near_age < build->unsure_ticks));
    return news->cuts[pair->level][is_far ? ENT_CUT_WHOLE : ENT_CUT_NEAR];
}

/* Copies news into the open bundle until something does not fit, and returns where it stopped.
 * This is the innermost loop of a tick: a fixed-size copy, and no branch on what changed. */
ENT_INLINE const uint32_t *copy_run(const ent_build *shared, const uint32_t *next,
                                    const uint32_t *end, bool is_unreliable)
{
    const ent_build build = *shared;
    ent_witness *witness = build.witness;
    ent_buffer *bytes = &witness->outbox.bytes;
    const ent_beacon *beacons = build.sync->beacons.items;
    const ent_probe *probes = witness->probes.items;
    ent_pair *pairs = witness->pairs.items;
    ent_flights *flights = &witness->flights;
    ent_sent *sent = is_unreliable ? flights->sent.items + flights->sent.count : NULL;
    uint32_t room = ent_outbox_room(&witness->outbox);
    uint32_t spare = bytes->capacity - bytes->count - ENT_OUTBOX_SLACK;
    uint8_t *at = bytes->items + bytes->count, *limit = at + (room < spare ? room : spare);

    for (; next < end; next++) {
        ent_pair *pair = &pairs[*next];
        uint32_t slot = probes[*next].slot, alias = pair->alias;
        const ent_news *news = ent_beacon_news(&beacons[slot]);
        ent_cut cut = cut_for(&build, pair, news, is_unreliable);
        uint32_t code = alias - ENT_RECORD_ESCAPE + ENT_RECORD_WIDE_ALIAS, head = 1;
        if (ENT_UNLIKELY(cut.size > ENT_COPY_BYTES || limit - at < MAX_ALIAS_BYTES + cut.size))
            break;
        if (ENT_UNLIKELY(alias >= ENT_RECORD_ESCAPE)) {
            ent_writer out = {at, at + 1, at + MAX_ALIAS_BYTES, ENT_OK};
            ent_write_varint(&out, code);
            head = (uint32_t)ent_writer_size(&out);
            alias = ENT_RECORD_ESCAPE;
        }
        uint64_t changed = news->changed;
        pair->pending |= changed;
        if (is_unreliable) {
            *sent = (ent_sent){changed, slot, pair->alias, 0, ENT_SENT_VALUES};
            sent += cut.size != 0;
        }
        at[0] = (uint8_t)alias;
        memcpy(at + head, (const uint8_t *)news + cut.at, ENT_COPY_BYTES);
        at += (head + cut.size) & (0u - (cut.size != 0));
    }
    bytes->count = (uint32_t)(at - bytes->items);
    if (is_unreliable) {
        uint32_t added = (uint32_t)(sent - flights->sent.items) - flights->sent.count;
        flights->sent.count += added;
        flights->bundles.items[flights->bundles.count - 1].sent_count += added;
    }
    return next;
}

/* Whatever a run stops at goes the long way, which gives the same bytes and opens a new bundle. */
static void copy_news(ent_build *build)
{
    ent_witness *witness = build->witness;
    const ent_u32_array *changed = &build->worker->changed;
    const uint32_t *next = changed->items, *end = next + changed->count;
    while (next < end && !witness->status) {
        bool can_copy = witness->outbox.open_at && !build->is_full && !build->sync->is_counting;
        if (can_copy && !witness->def.unreliable)
            next = copy_run(build, next, end, false);
        else if (can_copy &&
                 ENT_RESERVE_MORE(&witness->heap, &witness->flights.sent, (size_t)(end - next)))
            next = copy_run(build, next, end, true);
        if (next < end)
            review_and_send(build, *next++);
    }
}

/* Whether the budget covers everything, even if each update is as large as it can be. */
static bool covers_all(const ent_build *build)
{
    const ent_witness *witness = build->witness;
    const ent_worker *worker = build->worker;
    if (!witness->def.budget_bytes)
        return true;
    uint64_t most = 0;
    for (uint32_t i = 0; i < worker->reviews.count; i++)
        most += ent_pair_subject(witness, worker->reviews.items[i].index)->shape->largest_update;
    for (uint32_t i = 0; i < worker->changed.count && most < witness->outbox.budget; i++) {
        uint32_t index = worker->changed.items[i];
        const ent_news *news =
            ent_beacon_news(&build->sync->beacons.items[witness->probes.items[index].slot]);
        most += MAX_ALIAS_BYTES +
                cut_for(build, &witness->pairs.items[index], news, witness->def.unreliable).size;
    }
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

static void send_by_priority(ent_build *build)
{
    ent_worker *worker = build->worker;
    ent_review *reviews = worker->reviews.items;
    for (uint32_t i = 0; i < worker->changed.count; i++)
        worker->reviews.count +=
            ent_view_review(build, worker->changed.items[i], &reviews[worker->reviews.count]);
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
    size_t room = (size_t)witness->pairs.count + ENT_LANES;
    if (!ENT_RESERVE(heap, &worker->changed, room) || !ENT_RESERVE(heap, &worker->due, room) ||
        !ENT_RESERVE(heap, &worker->reviews, room) || !ENT_RESERVE(heap, &worker->keys, room) ||
        !ENT_RESERVE(heap, &worker->sorted, room) ||
        !ENT_RESERVE(heap, &worker->record, build->record_limit))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    ent_findings findings = {worker->changed.items, worker->due.items, 0, 0};
    build->sync->scanner.probe(&witness->eye, witness->probes.items, witness->probes.count,
                               build->sync->beacons.items, &findings);
    worker->changed.count = findings.changed_count;
    worker->due.count = findings.due_count;
    return true;
}

static void send_state(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    ent_review owned = {.index = UINT32_MAX};
    worker->reviews.count = 0;
    for (uint32_t i = 0; i < worker->due.count; i++) {
        ent_review *review = &worker->reviews.items[worker->reviews.count];
        if (!ent_view_review(build, worker->due.items[i], review))
            continue;
        if (witness->pairs.items[review->index].flags & ENT_PAIR_OWNED)
            owned = *review;
        else
            worker->reviews.count++;
    }
    if (witness->status)
        return;

    if (owned.index != UINT32_MAX)
        ent_record_send(build, &owned);
    ent_record_send_leaves(build);
    /* A transfer and the other entities take turns at having the budget first. */
    if (build->tick % 2)
        ent_transfer_continue(build);
    if (covers_all(build)) {
        for (uint32_t i = 0; i < worker->reviews.count; i++)
            ent_record_send(build, &worker->reviews.items[i]);
        copy_news(build);
    } else {
        send_by_priority(build);
    }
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
    /* Half the budget, so that the owned entity always leaves room for one more. */
    uint32_t size = witness->def.max_packet_bytes, half = witness->def.budget_bytes / 2;
    build.record_limit = (half && half < size ? half : size) - ENT_BUNDLE_OVERHEAD;
    ent_outbox_begin(&witness->outbox, witness->def.budget_bytes);
    build.is_full = !witness->outbox.budget;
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

void ent_witness_build(ent_witness *witness, ent_worker *worker)
{
    if (witness->status || (has_timed_out(witness) && !ent_witness_fail(witness, ENT_ERR_TIMEOUT)))
        return;
    ent_build build = begin(witness, worker);
    if (witness->phase == ENT_PHASE_GREETED)
        send_welcome(&build);
    if (witness->phase == ENT_PHASE_DESCRIBING)
        ent_transfer_continue(&build);
    if (witness->phase != ENT_PHASE_PLAYING || witness->status || !ent_view_admit(&build) ||
        !scan(&build))
        return;
    send_state(&build);
    ent_bundle_close(&build);
    ent_transfer_continue(&build);
    if (!witness->status)
        ent_bundle_probe(&build);
    ent_view_remove_gone(&build);
}
