/* Calls to clients: who gets each, when it may go, and its share of the budget. */
#include "core/sort.h"
#include "witness.h"

enum {
    /* A call waits this long for the state of its tick, and an unreliable one for anything. */
    PATIENCE_TICKS = 8,
    /* In one tick of so many, calls get only what the state leaves. */
    STATE_FIRST_TICKS = 3
};

/* ---- The post ---- */

static ent_status promise(ent_witness *owner, const ent_letter *letter, size_t *promised)
{
    ent_witness_calls *calls = &owner->calls;
    uint64_t tick = owner->sync->tick;
    size_t earlier = calls->promised_tick == tick ? calls->promised_bytes : 0;
    size_t most = owner->def.max_outgoing_call_bytes;
    *promised = earlier + ent_letter_bytes(letter);
    return ent_letter_fits(letter, ent_queue_bytes(&calls->outgoing) + earlier,
                           letter->flags & ENT_LETTER_DROPPABLE ? most / 2 : most);
}

static bool cover(ent_u32_array *array, ent_heap *heap, uint32_t total)
{
    if (!ENT_RESERVE(heap, array, total))
        return false;
    while (array->count < total)
        array->items[array->count++] = 0;
    return true;
}

ent_status ent_post_add(void *context, ent_entity *entity, ent_letter letter,
                        const uint8_t *arguments)
{
    ent_sync *sync = context;
    ent_post *post = &sync->post;
    ent_witness *owner = NULL;
    size_t promised = 0;
    ent_status status = ENT_OK;
    if (!(letter.flags & ENT_LETTER_TO_ALL)) {
        owner = ent_entity_witness(entity);
        status = owner && !owner->status ? promise(owner, &letter, &promised) : ENT_ERR_NOT_FOUND;
    }
    if (!status)
        status = ent_letter_fits(&letter, ent_queue_bytes(&post->letters),
                                 sync->world->def.max_call_bytes);
    if (status)
        return status;
    if (!cover(&post->latest, &sync->heap, entity->slot + 1))
        return ENT_ERR_MEMORY;

    uint32_t place = post->letters.bytes.count;
    letter.slot = entity->slot;
    letter.earlier = post->latest.items[entity->slot];
    letter.owner = owner ? owner->calls.serial : letter.owner;
    if (!ent_queue_push(&post->letters, &sync->heap, &letter, arguments))
        return ENT_ERR_MEMORY;
    post->latest.items[entity->slot] = place + 1;
    if (owner) {
        owner->calls.promised_tick = sync->tick;
        owner->calls.promised_bytes = promised;
    }
    return ENT_OK;
}

void ent_post_clear(ent_sync *sync)
{
    ent_post *post = &sync->post;
    for (const ent_letter *first; (first = ent_queue_next(&post->letters, NULL));) {
        post->latest.items[first->slot] = 0;
        ent_queue_pop(&post->letters);
    }
    if (sync->tick % ENT_TRIM_TICKS)
        return;
    ent_queue_trim(&post->letters, &sync->heap);
    for (uint32_t i = 0; i < sync->witnesses.count; i++) {
        ent_witness *witness = sync->witnesses.items[i];
        ent_queue_trim(&witness->calls.outgoing, &witness->heap);
        ent_queue_trim(&witness->calls.incoming, &witness->heap);
    }
}

void ent_post_fini(ent_sync *sync)
{
    ent_queue_fini(&sync->post.letters, &sync->heap);
    ENT_RELEASE(&sync->heap, &sync->post.latest);
    ENT_RELEASE(&sync->heap, &sync->post.callers);
}

static const ent_letter *posted_at(const ent_post *post, uint32_t place)
{
    return (const void *)(post->letters.bytes.items + place - 1);
}

/* ---- A letter and its pair ---- */

static void detach(ent_witness *witness, ent_letter *letter)
{
    if (letter->alias != ENT_NO_ALIAS)
        witness->calls.holds.items[letter->alias]--;
    letter->alias = ENT_NO_ALIAS;
}

static void finish(ent_witness *witness, ent_letter *letter)
{
    detach(witness, letter);
    letter->flags |= ENT_LETTER_DONE;
}

static bool attach(ent_witness *witness, ent_letter *letter, uint32_t alias)
{
    if (!cover(&witness->calls.holds, &witness->heap, alias + 1))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    detach(witness, letter);
    letter->alias = (uint16_t)alias;
    witness->calls.holds.items[alias]++;
    letter->flags &= (uint16_t) ~(ENT_LETTER_KNOWN | ENT_LETTER_READY);
    if (!(ent_pair_of(witness, alias)->flags & (ENT_PAIR_ENTER_DUE | ENT_PAIR_UNCONFIRMED)))
        letter->flags |= ENT_LETTER_KNOWN;
    return true;
}

/* The alias of the pair that its entity has now, or ENT_NO_ALIAS. */
static uint32_t alias_of(const ent_witness *witness, const ent_letter *letter)
{
    bool is_same =
        ent_alias_is_paired(witness, letter->alias) &&
        ent_pair_of(witness, letter->alias)->seat == witness->sync->seats.items[letter->slot];
    return is_same ? letter->alias : ent_pair_find(witness, letter->slot);
}

/* ---- Collecting ---- */

static bool find_letters(ent_build *build, uint32_t slot, uint32_t alias)
{
    const ent_post *post = &build->sync->post;
    const ent_witness *witness = build->witness;
    ent_keys *keys = &build->worker->keys;
    uint32_t place = slot < post->latest.count ? post->latest.items[slot] : 0;
    for (; place; place = posted_at(post, place)->earlier) {
        const ent_letter *letter = posted_at(post, place);
        bool is_owners = slot == witness->owned_slot && letter->owner == witness->calls.serial;
        if (!(letter->flags & ENT_LETTER_TO_ALL ? alias != ENT_NO_ALIAS : is_owners))
            continue;
        if (!ENT_RESERVE_MORE(&build->worker->heap, keys, 1))
            return false;
        keys->items[keys->count++] = (uint64_t)place << 32 | alias;
    }
    return true;
}

/* Leaves in `keys` the places of the witness's letters, in the order of their calls, each above
 * its alias. */
static bool find_all_letters(ent_build *build)
{
    const ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    bool has_room = true;
    worker->keys.count = 0;
    for (uint32_t alias = 0; alias < witness->pages.count * ENT_PAGE_PAIRS && has_room; alias++) {
        uint32_t seat = ent_pair_of(witness, alias)->seat;
        has_room = find_letters(build, build->sync->slots.items[seat], alias);
    }
    if (has_room && ent_pair_find(witness, witness->owned_slot) == ENT_NO_ALIAS)
        has_room = find_letters(build, witness->owned_slot, ENT_NO_ALIAS);
    if (!has_room || !ENT_RESERVE(&worker->heap, &worker->sorted, worker->keys.count))
        return false;
    ent_sort(worker->keys.items, worker->sorted.items, worker->keys.count);
    return true;
}

/* Unreliable calls leave half the queue to those that may not be dropped. */
static void take_letter(ent_witness *witness, const ent_letter *posted, const uint8_t *arguments,
                        uint64_t tick, uint32_t alias)
{
    ent_queue *queue = &witness->calls.outgoing;
    bool is_droppable = posted->flags & ENT_LETTER_DROPPABLE;
    size_t most = witness->def.max_outgoing_call_bytes;
    if (ent_letter_fits(posted, ent_queue_bytes(queue), is_droppable ? most / 2 : most)) {
        if (!is_droppable)
            ent_witness_fail(witness, ENT_ERR_LIMIT);
        return;
    }
    ent_letter *letter = ent_queue_push(queue, &witness->heap, posted, arguments);
    if (!letter) {
        ent_witness_fail(witness, ENT_ERR_MEMORY);
        return;
    }
    letter->alias = ENT_NO_ALIAS;
    letter->tick = (uint32_t)tick;
    letter->sent_bytes = 0;
    if (is_droppable && witness->def.unreliable &&
        ent_call_record_size(letter) <= ent_record_limit(witness))
        letter->flags |= ENT_LETTER_LOOSE;
    if (alias != ENT_NO_ALIAS)
        attach(witness, letter, alias);
}

void ent_calls_take(ent_witness *witness, const ent_letter *posted, const uint8_t *arguments,
                    uint64_t tick)
{
    take_letter(witness, posted, arguments, tick, ent_pair_find(witness, posted->slot));
}

/* State goes first, so that a call finds it there; but not with the whole budget. */
static void reserve_budget(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_witness_calls *calls = &witness->calls;
    if (!witness->def.budget_bytes || build->tick % STATE_FIRST_TICKS == 0)
        return;
    size_t wanted = 0, half = witness->outbox.budget / 2;
    for (const ent_letter *at = NULL;
         wanted < half && (at = ent_queue_next(&calls->outgoing, at));) {
        if (!(at->flags & (ENT_LETTER_SENT | ENT_LETTER_DONE)))
            wanted += ent_letter_bytes(at) - at->sent_bytes;
    }
    calls->reserved_bytes = (uint32_t)(wanted < half ? wanted : half);
    witness->outbox.budget -= calls->reserved_bytes;
}

void ent_calls_collect(ent_build *build)
{
    ent_witness *witness = build->witness;
    const ent_post *post = &build->sync->post;
    const ent_keys *keys = &build->worker->keys;
    if (post->letters.count && !witness->status) {
        if (!find_all_letters(build))
            ent_witness_fail(witness, ENT_ERR_MEMORY);
        for (uint32_t i = 0; i < keys->count && !witness->status; i++) {
            const ent_letter *letter = posted_at(post, (uint32_t)(keys->items[i] >> 32));
            if (!witness->relay || !witness->relay->has_had(witness->relay, letter))
                take_letter(witness, letter, ent_letter_arguments(letter), build->tick,
                            (uint32_t)keys->items[i]);
        }
    }
    if (witness->phase == ENT_PHASE_PLAYING)
        reserve_budget(build);
}

/* ---- Sending ---- */

/* Whether the client may still be sent a call whose entity left its view in this tick: only if the
 * entity has been destroyed, and the client has been told of it. */
static bool outlives_entity(const ent_witness *witness, const ent_letter *letter,
                            const ent_entity *entity)
{
    return entity->state == ENT_STATE_DESTROYED && letter->alias != ENT_NO_ALIAS &&
           ent_alias_is_taken(witness, letter->alias) &&
           (letter->slot == witness->owned_slot ||
            ent_override_level(witness, entity) != ENT_LEVEL_UNSEEN);
}

/* False if the client may no longer be sent it. */
static bool follow_entity(ent_build *build, ent_letter *letter)
{
    ent_witness *witness = build->witness;
    const ent_entity *entity = ent_sync_entity(build->sync, letter->slot);
    if (!entity || entity->id != letter->id ||
        (!(letter->flags & ENT_LETTER_TO_ALL) && letter->slot != witness->owned_slot))
        return false;
    uint32_t alias = alias_of(witness, letter);
    /* A tick that ran out of memory may have left the owned entity out. */
    if (alias == ENT_NO_ALIAS && letter->slot == witness->owned_slot && ent_entity_is_alive(entity))
        return true;
    if (alias == ENT_NO_ALIAS) {
        letter->flags |= ENT_LETTER_ORPHAN;
        letter->tick = (uint32_t)build->tick;
        return outlives_entity(witness, letter, entity);
    }
    const ent_pair *pair = ent_pair_of(witness, alias);
    uint32_t age = (uint32_t)build->tick - letter->tick;
    bool awaits_state = pair->flags & ENT_PAIR_WAITING && ent_pair_age(pair, build->tick) >= age &&
                        age < PATIENCE_TICKS && !(letter->flags & ENT_LETTER_DROPPABLE);
    if (attach(witness, letter, alias) && letter->flags & ENT_LETTER_KNOWN && !awaits_state)
        letter->flags |= ENT_LETTER_READY;
    return true;
}

static void review(ent_build *build, ent_letter *letter)
{
    ent_witness *witness = build->witness;
    bool is_late = letter->flags & ENT_LETTER_DROPPABLE && !letter->sent_bytes &&
                   (uint32_t)build->tick - letter->tick > PATIENCE_TICKS;
    if (is_late || !(letter->flags & ENT_LETTER_ORPHAN || follow_entity(build, letter))) {
        finish(witness, letter);
        return;
    }
    /* Once every bundle that held its creation has met its fate, there is none left to overtake. */
    bool is_settled = (uint32_t)build->tick - letter->tick + 1 >= build->unsure_ticks;
    if (letter->flags & ENT_LETTER_ORPHAN && (letter->flags & ENT_LETTER_KNOWN || is_settled))
        letter->flags |= ENT_LETTER_READY;
}

static void send_lane(ent_build *build, ent_lane lane)
{
    ent_witness *witness = build->witness;
    ent_outbox *outbox = &witness->outbox;
    ent_queue *queue = &witness->calls.outgoing;
    ent_call_packer packer = {queue, ent_queue_next(queue, NULL), build->record_limit,
                              lane == ENT_LANE_UNRELIABLE ? &witness->calls.number : NULL};
    while (!witness->status) {
        ent_writer out =
            ent_writer_of(build->worker->record.items, ent_outbox_next_size(outbox, 0));
        if (!ent_pack_calls(&packer, &out))
            return;
        if (!ent_outbox_open(outbox, &build->worker->heap, lane, 0)) {
            ent_witness_fail(witness, ENT_ERR_MEMORY);
            return;
        }
        ent_outbox_append(outbox, out.start, ent_writer_size(&out));
        ent_outbox_close(outbox);
    }
}

/* Only where a leave could overtake it must a call wait for the client's word. */
static void note_sent(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_witness_calls *calls = &witness->calls;
    for (ent_letter *at = NULL; (at = ent_queue_next(&calls->outgoing, at));) {
        if (at->flags & ENT_LETTER_DONE || !(at->flags & ENT_LETTER_SENT))
            continue;
        if (!witness->def.unreliable || at->flags & ENT_LETTER_LOOSE) {
            finish(witness, at);
        } else if (at->flags & ENT_LETTER_READY) {
            at->flags &= (uint16_t)~ENT_LETTER_READY;
            at->tick = (uint32_t)build->tick;
            calls->unheard_count++;
        } else if ((uint32_t)build->tick - at->tick > witness->def.timeout_ticks) {
            ent_witness_fail(witness, ENT_ERR_TIMEOUT);
        }
    }
    ent_queue_pop_done(&calls->outgoing);
}

void ent_calls_send(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_witness_calls *calls = &witness->calls;
    witness->outbox.budget += calls->reserved_bytes;
    calls->reserved_bytes = 0;
    if (!calls->outgoing.count || witness->status)
        return;
    if (!ENT_RESERVE(&build->worker->heap, &build->worker->record, witness->def.max_packet_bytes))
        ent_witness_fail(witness, ENT_ERR_MEMORY);
    for (ent_letter *at = NULL; (at = ent_queue_next(&calls->outgoing, at));) {
        if (!(at->flags & (ENT_LETTER_SENT | ENT_LETTER_DONE)))
            review(build, at);
    }
    send_lane(build, ENT_LANE_RELIABLE);
    send_lane(build, ENT_LANE_UNRELIABLE);
    note_sent(build);
    if (witness->leaving_count && !witness->status) {
        witness->waiting_count -= witness->leaving_count;
        ent_record_send_leaves(build);
        ent_bundle_close(build);
    }
}

ent_status ent_calls_read_heard(ent_witness *witness, ent_reader *in)
{
    ent_witness_calls *calls = &witness->calls;
    uint32_t count = ent_read_at_most(in, calls->unheard_count);
    if (in->status || !count || ent_reader_left(in))
        return in->status ? in->status : ENT_ERR_MALFORMED;
    calls->unheard_count -= count;
    for (ent_letter *at = NULL; count && (at = ent_queue_next(&calls->outgoing, at));) {
        if (at->flags & ENT_LETTER_SENT && !(at->flags & ENT_LETTER_DONE)) {
            finish(witness, at);
            count--;
        }
    }
    ent_queue_pop_done(&calls->outgoing);
    return ENT_OK;
}

void ent_calls_forget_outgoing(ent_witness *witness)
{
    ent_witness_calls *calls = &witness->calls;
    ent_queue_fini(&calls->outgoing, &witness->heap);
    ENT_RELEASE(&witness->heap, &calls->holds);
    calls->promised_bytes = calls->unheard_count = 0;
    calls->serial = ++witness->sync->post.last_serial;
}
