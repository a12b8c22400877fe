/* Sends a call straight from the call outbox, or queues it until the client has its entity. */
#include "call_sender.h"

#include "parting.h"
#include "record.h"

enum {
    /* A call waits this long for the state of its tick, and an unreliable one for anything. */
    PATIENCE_TICKS = 8,
    /* In one tick of so many, calls get only what the state leaves. */
    STATE_FIRST_TICKS = 3,
    /* A client with more than its limit waiting must have gained on it after this long. */
    CATCH_UP_TICKS = 32
};

/* ---- What a call holds back ---- */

static bool cover_alias(ent_sender *sender, uint32_t alias)
{
    ent_outgoing_calls *calls = sender->calls;
    if (!ENT_RESERVE(sender->heap, &calls->holds, alias + 1))
        return ent_sender_fail(sender, ENT_ERR_MEMORY);
    while (calls->holds.count <= alias)
        calls->holds.items[calls->holds.count++] = (ent_call_hold){0, calls->acked_count};
    return true;
}

static void detach(ent_sender *sender, ent_outgoing_call *queued)
{
    if (queued->alias == ENT_NO_ALIAS)
        return;
    ENT_ASSERT(sender->calls->holds.items[queued->alias].queued_count);
    sender->calls->holds.items[queued->alias].queued_count--;
    queued->alias = ENT_NO_ALIAS;
}

static void finish(ent_sender *sender, ent_outgoing_call *queued)
{
    detach(sender, queued);
    queued->stage = ENT_CALL_DONE;
}

static bool attach(ent_sender *sender, ent_outgoing_call *queued, uint32_t alias)
{
    if (!cover_alias(sender, alias))
        return false;
    detach(sender, queued);
    queued->alias = (uint16_t)alias;
    sender->calls->holds.items[alias].queued_count++;
    queued->stage = ENT_CALL_WAITING;
    return true;
}

/* For a reliable call while state is unreliable, which a leave could overtake. Its alias is
 * covered, and there is room to note a tick. */
static void await_answer(ent_outgoing_calls *calls, uint32_t alias, size_t bytes, uint64_t tick)
{
    ENT_ASSERT(alias < calls->holds.count);
    ent_unacked_calls *next = calls->unacked.items + calls->unacked.count;
    if (!calls->unacked.count || next[-1].tick != (uint32_t)tick) {
        ENT_ASSERT(calls->unacked.count < calls->unacked.capacity);
        *next++ = (ent_unacked_calls){(uint32_t)tick, 0, 0};
        calls->unacked.count++;
    }
    next[-1].count++;
    next[-1].bytes += (uint32_t)bytes;
    calls->unacked_bytes += bytes;
    calls->holds.items[alias].last_sent = ++calls->sent_count;
}

void ent_calls_hold_successor(ent_sender *sender, uint32_t alias)
{
    if (cover_alias(sender, alias))
        sender->calls->holds.items[alias].last_sent = sender->calls->sent_count;
}

ent_status ent_calls_read_ack(ent_outgoing_calls *calls, ent_reader *in)
{
    uint32_t count = ent_read_at_most(in, calls->sent_count - calls->acked_count), done = 0;
    if (!ent_read_end(in) || !ent_require(in, count > 0, ENT_ERR_MALFORMED))
        return in->status;
    calls->acked_count += count;
    for (; count && count >= calls->unacked.items[done].count; done++) {
        count -= calls->unacked.items[done].count;
        calls->unacked_bytes -= calls->unacked.items[done].bytes;
    }
    calls->unacked.count -= done;
    memmove(calls->unacked.items, calls->unacked.items + done,
            calls->unacked.count * sizeof(ent_unacked_calls));
    if (count)
        calls->unacked.items[0].count -= count;
    return ENT_OK;
}

/* ---- The queue ---- */

/* Unreliable calls get half the limit. A reliable one has been promised, so it always has room. */
static bool has_room_for(const ent_sender *sender, const ent_queued_call *call)
{
    return !(call->flags & ENT_CALL_DROPPABLE) ||
           !ent_call_fits(call, ent_calls_held_bytes(sender->calls),
                          sender->def->max_outgoing_call_bytes / 2);
}

static void enqueue(ent_sender *sender, ent_outgoing_call added, const uint8_t *arguments,
                    uint32_t alias)
{
    if (!has_room_for(sender, &added.call))
        return;
    added.alias = ENT_NO_ALIAS;
    if (added.call.flags & ENT_CALL_DROPPABLE && sender->def->unreliable &&
        ent_call_record_size(&added.call) <= sender->record_limit)
        added.call.flags |= ENT_CALL_UNRELIABLE_LANE;
    ent_outgoing_call *queued =
        ent_call_queue_push(&sender->calls->queue, sender->heap, &added, arguments);
    if (!queued) {
        ent_sender_fail(sender, ENT_ERR_MEMORY);
        return;
    }
    sender->calls->waiting_bytes += ent_call_bytes(&queued->call);
    if (alias != ENT_NO_ALIAS)
        attach(sender, queued, alias);
}

static uint32_t find_alias(const ent_sender *sender, uint32_t slot)
{
    return ent_entry_find(sender->view, ent_slot_index(sender->table, slot));
}

void ent_calls_take(ent_sender *sender, ent_queued_call call, uint32_t slot,
                    const uint8_t *arguments)
{
    uint32_t tick = (uint32_t)sender->table->world->tick_count;
    enqueue(sender, (ent_outgoing_call){call, .slot = slot, .tick = tick}, arguments,
            find_alias(sender, slot));
}

/* Moves to the queue what is left of this tick's calls. */
static void enqueue_found(ent_sender *sender)
{
    ent_call_sorter *sorter = &sender->call_sorter;
    const ent_call_outbox *outbox = sender->call_outbox;
    for (uint32_t i = 0; i < sorter->calls.count && !*sender->status; i++) {
        uint32_t number = sorter->calls.items[i];
        const ent_outbox_call *found = ent_call_outbox_at(outbox, number);
        ent_outgoing_call added = {found->call, .slot = found->slot,
                                   .tick = (uint32_t)sender->tick};
        enqueue(sender, added, ent_call_arguments(&found->call), sorter->aliases.items[number]);
    }
    sorter->calls.count = 0;
}

void ent_calls_forget(ent_outgoing_calls *calls, ent_heap *heap, uint32_t serial)
{
    ent_call_queue_fini(&calls->queue, heap);
    ENT_RELEASE(heap, &calls->holds);
    ENT_RELEASE(heap, &calls->unacked);
    calls->promised_bytes = calls->unacked_bytes = calls->waiting_bytes = calls->excess_bytes = 0;
    calls->acked_count = calls->sent_count;
    calls->serial = serial;
}

/* ---- Before the state ---- */

static const ent_queued_call *call_of(const ent_sender *sender, const ent_outbox_entry *entry)
{
    return ent_call_queue_at(&sender->call_outbox->queue, entry->place);
}

/* Whether all of this tick's calls are about entities that stay in view. */
static bool do_all_stay(const ent_sender *sender)
{
    const ent_view *view = sender->view;
    uint64_t gone = 0;
    if (!sender->found || view->lacks_owned)
        return false;
    for (uint32_t number = 0; number < view->pages.count; number++)
        gone |= sender->found[number].called & ~view->pages.items[number]->present;
    return !gone;
}

/* State goes first, so that a call finds it there; but not with the whole budget. */
static void reserve_budget(ent_sender *sender)
{
    ent_outgoing_calls *calls = sender->calls;
    const ent_u32_array *found = &sender->call_sorter.calls;
    const ent_call_outbox *outbox = sender->call_outbox;
    if (!sender->def->budget_bytes || sender->tick % STATE_FIRST_TICKS == 0)
        return;
    size_t wanted = found->count ? 2 * ENT_CALLS_OVERHEAD : 0, half = sender->outbox->budget / 2;
    for (uint32_t i = 0; i < found->count && wanted < half; i++) {
        const ent_outbox_entry *call = &outbox->entries.items[found->items[i]];
        wanted += call->wire_size ? call->wire_size : ent_call_bytes(call_of(sender, call));
    }
    for (const ent_outgoing_call *at = NULL;
         wanted < half && (at = ent_call_queue_next(&calls->queue, at));) {
        if (at->stage != ENT_CALL_DONE)
            wanted += ent_call_bytes(&at->call) - at->sent_bytes;
    }
    calls->reserved_bytes = (uint32_t)(wanted < half ? wanted : half);
    sender->outbox->budget -= calls->reserved_bytes;
}

void ent_calls_prepare(ent_sender *sender)
{
    if (sender->calls->queue.count || !do_all_stay(sender))
        enqueue_found(sender);
    if (sender->found)
        reserve_budget(sender);
}

/* ---- Straight from the call outbox ---- */

static bool may_go_straight(const ent_sender *sender, const ent_outbox_entry *call, uint32_t alias)
{
    const ent_view_page *page = ent_page_of(sender->view, alias);
    return call->wire_size && call->wire_size <= sender->record_limit &&
           !((page->behind | page->unconfirmed) & ent_alias_bit(alias));
}

static void close_packet(ent_outbox *outbox)
{
    if (!outbox->open_at)
        return;
    ent_outbox_append(outbox, &(uint8_t){ENT_CALLS_END}, 1);
    ent_outbox_close(outbox);
}

/* Makes room in a packet of calls. */
static bool make_room(ent_sender *sender, ent_lane lane, uint32_t size)
{
    ent_outbox *outbox = sender->outbox;
    if (ent_outbox_next_size(outbox, 1) < size + ENT_CALLS_OVERHEAD)
        return false;
    close_packet(outbox);
    if (!ent_outbox_open(outbox, sender->scratch_heap, lane, 1))
        return ent_sender_fail(sender, ENT_ERR_MEMORY);
    ent_writer out = ent_writer_of(ent_outbox_at(outbox), ENT_CALLS_OVERHEAD);
    ent_write_calls_head(&out, lane == ENT_LANE_UNRELIABLE ? &sender->calls->number : NULL);
    outbox->bytes->count += (uint32_t)ent_writer_size(&out);
    return true;
}

static bool send_one(ent_sender *sender, const ent_outbox_entry *entry, uint32_t alias,
                     ent_lane lane)
{
    ent_outbox *outbox = sender->outbox;
    const ent_buffer *wire = &sender->call_outbox->wire;
    bool awaits_answer = sender->def->unreliable && lane == ENT_LANE_RELIABLE;
    if (!may_go_straight(sender, entry, alias) || (awaits_answer && !cover_alias(sender, alias)) ||
        (entry->wire_size > ent_outbox_room(outbox) && !make_room(sender, lane, entry->wire_size)))
        return false;
    ENT_ASSERT(entry->wire_at + entry->wire_size + ENT_COPY_BYTES <= wire->capacity);
    ENT_ASSERT(entry->wire_size <= ent_outbox_room(outbox));
    uint8_t *at = ent_outbox_at(outbox);
    outbox->bytes->count += entry->wire_size;
    ent_copy_pieces(at, wire->items + entry->wire_at, entry->wire_size);
    if (awaits_answer)
        await_answer(sender->calls, alias, ent_call_bytes(call_of(sender, entry)), sender->tick);
    return true;
}

/* Sends the lane's calls up to the first that must wait, and leaves the rest in the sorter. */
static void send_straight(ent_sender *sender, ent_lane lane)
{
    ent_call_sorter *sorter = &sender->call_sorter;
    const ent_outbox_entry *entries = sender->call_outbox->entries.items;
    bool is_unreliable = sender->def->unreliable, is_stopped = false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sorter->calls.count; i++) {
        uint32_t number = sorter->calls.items[i];
        const ent_outbox_entry *call = &entries[number];
        if (!is_stopped && (call->is_droppable && is_unreliable) == (lane == ENT_LANE_UNRELIABLE)) {
            if (send_one(sender, call, sorter->aliases.items[number], lane))
                continue;
            is_stopped = true;
        }
        sorter->calls.items[kept++] = number;
    }
    sorter->calls.count = kept;
    close_packet(sender->outbox);
}

/* ---- From the queue ---- */

/* The alias of the entry that its entity has now, or ENT_NO_ALIAS. */
static uint32_t alias_of(const ent_sender *sender, const ent_outgoing_call *queued)
{
    bool is_same =
        ent_alias_is_present(sender->view, queued->alias) &&
        ent_entry_index(sender->view, queued->alias) == ent_slot_index(sender->table, queued->slot);
    return is_same ? queued->alias : find_alias(sender, queued->slot);
}

/* Whether the entry has yet to be sent the state of the call's tick. */
static bool awaits_state(const ent_sender *sender, const ent_outgoing_call *queued, uint32_t alias)
{
    const ent_view_page *page = ent_page_of(sender->view, alias);
    uint32_t age = (uint32_t)sender->tick - queued->tick, nth = alias % ENT_PAGE_ENTRIES;
    return age < PATIENCE_TICKS && !(queued->call.flags & ENT_CALL_DROPPABLE) &&
           page->behind & ent_alias_bit(alias) &&
           ((uint32_t)sender->tick - page->since[nth] > age ||
            page->entries[nth].flags & ENT_ENTRY_EXTRA);
}

/* False if the client may no longer be sent it. */
static bool follow_entity(ent_sender *sender, ent_outgoing_call *queued)
{
    const ent_entity *entity = ent_slot_entity(sender->table, queued->slot);
    if (!entity || entity->id != queued->call.id)
        return false;
    uint32_t alias = alias_of(sender, queued);
    bool is_owned = ent_view_owns(sender->view, sender->table, queued->slot, alias);
    if (!(queued->call.flags & ENT_CALL_TO_ALL) && !is_owned)
        return false;
    /* A tick that ran out of memory may have left the owned entity out. So may the end of its cell,
     * and then the call goes on with the view. */
    if (alias == ENT_NO_ALIAS)
        return queued->is_own = is_owned;
    /* The calls of an entity that waits for another to part must let that one's pass. */
    queued->is_own = is_owned && !ent_partings_block(sender, alias);
    if (attach(sender, queued, alias) && ent_alias_is_known(sender->view, alias) &&
        !awaits_state(sender, queued, alias))
        queued->stage = ENT_CALL_READY;
    return true;
}

static void review(ent_sender *sender, ent_outgoing_call *queued)
{
    bool is_late = queued->call.flags & ENT_CALL_DROPPABLE && !queued->sent_bytes &&
                   (uint32_t)sender->tick - queued->tick > PATIENCE_TICKS;
    if (is_late || !follow_entity(sender, queued))
        finish(sender, queued);
}

static void pack(ent_sender *sender, ent_call_packer *packer, ent_lane lane)
{
    ent_outbox *outbox = sender->outbox;
    packer->next = ent_call_queue_next(packer->queue, NULL);
    packer->number = lane == ENT_LANE_UNRELIABLE ? &sender->calls->number : NULL;
    while (!*sender->status && outbox->budget) {
        if (!ent_outbox_open(outbox, sender->scratch_heap, lane, 0)) {
            ent_sender_fail(sender, ENT_ERR_MEMORY);
            return;
        }
        ent_writer out = ent_writer_of(ent_outbox_at(outbox), ent_outbox_room(outbox));
        if (!ent_pack_calls(packer, &out)) {
            ent_outbox_cancel(outbox);
            return;
        }
        outbox->bytes->count += (uint32_t)ent_writer_size(&out);
        ent_outbox_close(outbox);
    }
}

/* The client answers with a count, so calls are counted in the order in which they were packed. */
static void finish_sent(ent_sender *sender)
{
    ent_outgoing_calls *calls = sender->calls;
    calls->waiting_bytes = 0;
    for (ent_outgoing_call *at = NULL; (at = ent_call_queue_next(&calls->queue, at));) {
        if (at->stage < ENT_CALL_SENT)
            calls->waiting_bytes += ent_call_bytes(&at->call) - at->sent_bytes;
        if (at->stage != ENT_CALL_SENT)
            continue;
        if (sender->def->unreliable && !(at->call.flags & ENT_CALL_UNRELIABLE_LANE))
            await_answer(calls, at->alias, ent_call_bytes(&at->call), sender->tick);
        finish(sender, at);
    }
}

/* Calls go in order, but the client's own pass any that an earlier tick has left waiting. */
static void empty_queue(ent_sender *sender)
{
    ent_call_queue *queue = &sender->calls->queue;
    ent_call_packer packer = {queue, .record_limit = sender->record_limit};
    bool is_blocked = false;
    for (ent_outgoing_call *at = NULL; (at = ent_call_queue_next(queue, at));) {
        ENT_ASSERT(at->stage != ENT_CALL_SENT);
        if (at->stage != ENT_CALL_DONE)
            review(sender, at);
        if (at->stage == ENT_CALL_DONE)
            continue;
        packer.has_unfinished |= at->sent_bytes > 0;
        packer.is_own_only |= at->is_own && is_blocked;
        is_blocked |= !at->is_own && at->tick != (uint32_t)sender->tick;
    }
    if (packer.is_own_only) {
        pack(sender, &packer, ENT_LANE_RELIABLE);
        finish_sent(sender);
        packer.is_own_only = false;
    }
    pack(sender, &packer, ENT_LANE_RELIABLE);
    pack(sender, &packer, ENT_LANE_UNRELIABLE);
    finish_sent(sender);
    for (const ent_outgoing_call *first;
         (first = ent_call_queue_next(queue, NULL)) && first->stage == ENT_CALL_DONE;)
        ent_call_queue_pop(queue);
}

/* A burst of any size is no fault of the client's. Failing to work it off is. */
static void stop_if_behind(ent_sender *sender)
{
    ent_outgoing_calls *calls = sender->calls;
    size_t most = sender->def->max_outgoing_call_bytes;
    size_t excess = calls->waiting_bytes > most ? calls->waiting_bytes - most : 0;
    if (excess && calls->excess_bytes) {
        if ((uint32_t)sender->tick - calls->excess_tick < CATCH_UP_TICKS)
            return;
        if (excess >= calls->excess_bytes)
            ent_sender_fail(sender, ENT_ERR_LIMIT);
    }
    calls->excess_bytes = excess;
    calls->excess_tick = (uint32_t)sender->tick;
}

void ent_calls_send(ent_sender *sender)
{
    ent_outgoing_calls *calls = sender->calls;
    const ent_u32_array *found = &sender->call_sorter.calls;
    sender->outbox->budget += calls->reserved_bytes;
    calls->reserved_bytes = 0;
    if (sender->def->unreliable && !ENT_RESERVE_MORE(sender->heap, &calls->unacked, 1))
        ent_sender_fail(sender, ENT_ERR_MEMORY);
    for (ent_lane lane = 0; lane <= sender->def->unreliable && found->count && !*sender->status;
         lane++)
        send_straight(sender, lane);
    enqueue_found(sender);
    if (!calls->queue.count || *sender->status)
        return;
    empty_queue(sender);
    stop_if_behind(sender);
    if (sender->view->leaving_count && !*sender->status) {
        ent_record_send_leaves(sender);
        ent_bundle_close(sender);
    }
}
