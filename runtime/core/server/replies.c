/* Decides when a reply may go, and cuts those that may into packets. */
#include "witness.h"

enum {
    MAX_ASKS = 4096,   /* that one client may have open */
    PATIENCE_TICKS = 8 /* for the entities that a reply is not about */
};

uint64_t ent_witness_ask(ent_witness *witness, const ent_queued_call *call, uint32_t number)
{
    if (witness->replies.ask_count >= MAX_ASKS) {
        ent_witness_reply(witness, (ent_waiting_reply){.number = number, .status = ENT_ERR_FULL},
                          NULL);
        return 0;
    }
    uint64_t ticket = ent_asks_add(witness->sync->table.world, (ent_ask){.id = call->id,
                                                                         .type = call->type,
                                                                         .method = call->method,
                                                                         .witness = witness,
                                                                         .client_number = number});
    if (!ticket)
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    witness->replies.ask_count++;
    /* The answer takes the same way to the view as the state that it reports. */
    ent_relay *relay = witness->relay;
    return ticket | (uint64_t)(witness->is_view_away && relay ? relay->view_process(relay) : 0)
                        << ENT_TICKET_VIA_SHIFT;
}

void ent_witness_reply(ent_witness *witness, ent_waiting_reply reply, const uint8_t *value)
{
    ent_client_replies *replies = &witness->replies;
    size_t held =
        ent_call_queue_bytes(&replies->waiting) + replies->ready.count - replies->ready_at;
    reply.tick = (uint32_t)witness->sync->table.world->tick_count + 1;
    reply.serial = reply.number ? ++replies->last_serial : reply.serial;
    ent_witness_wake(witness);
    /* One of any size may follow those that are within the limit. */
    if (held > witness->def.max_outgoing_call_bytes && reply.number)
        ent_witness_fail(witness, ENT_ERR_LIMIT);
    else if (!witness->status &&
             !ent_call_queue_push(&replies->waiting, &witness->heap, &reply, value))
        ent_witness_fail(witness, ENT_ERR_MEMORY);
}

void ent_witness_take_answer(const ent_ask *ask, const ent_answer *answer)
{
    ask->witness->replies.ask_count--;
    ent_witness_reply(
        ask->witness,
        (ent_waiting_reply){answer->call, ask->client_number, .status = answer->status},
        ent_call_arguments(&answer->call));
}

static bool is_of_witness(const ent_ask *ask, const void *witness)
{
    return ask->witness == witness;
}

void ent_replies_forget(ent_witness *witness)
{
    if (witness->replies.ask_count)
        ent_asks_forget(witness->sync->table.world, is_of_witness, witness);
    ent_call_queue_fini(&witness->replies.waiting, &witness->heap);
    ENT_RELEASE(&witness->heap, &witness->replies.ready);
    witness->replies = (ent_client_replies){0};
}

/* ---- Waiting ---- */

/* Whether the client has the entry, and has been sent all up to `age` ticks ago. */
static bool has_been_sent(const ent_sender *sender, uint32_t alias, uint32_t age)
{
    const ent_view_page *page = ent_page_of(sender->view, alias);
    uint32_t nth = alias % ENT_PAGE_ENTRIES;
    return !(page->unconfirmed & ent_alias_bit(alias)) &&
           !(page->entries[nth].flags &
             (ENT_ENTRY_ENTER_DUE | ENT_ENTRY_LARGE_ENTER | ENT_ENTRY_EXTRA)) &&
           (uint32_t)sender->tick - page->since[nth] <= age;
}

static bool awaits_owned(const ent_sender *sender)
{
    const ent_view *view = sender->view;
    for (uint32_t i = 0; i < view->owned_slots.count; i++) {
        if (sender->table->owners.items[view->owned_slots.items[i]].is_awaited)
            return true;
    }
    return false;
}

static bool has_state(const ent_sender *sender, ent_id called, uint32_t age)
{
    const ent_view *view = sender->view;
    const ent_unacked *unacked = &sender->unacked;
    uint32_t trip = sender->def->unreliable ? unacked->ticks : 0;
    if ((trip && (age < trip || age < unacked->position_age)) || awaits_owned(sender))
        return false;
    bool is_patient = age < PATIENCE_TICKS + trip;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const ent_view_page *page = view->pages.items[number];
        for (uint64_t rest = (page->behind | page->unconfirmed) & page->present; rest;
             rest &= rest - 1) {
            uint32_t alias = number * ENT_PAGE_ENTRIES + ent_lowest_bit(rest);
            if (!has_been_sent(sender, alias, age) &&
                (is_patient || ent_alias_is_owned(view, alias) ||
                 sender->table->entities[ent_entry_index(view, alias)].entity->id == called))
                return false;
        }
    }
    return !is_patient || !(view->leaving_count || view->partings.count);
}

/* No state holds a reply back for more than half the time that a client has to answer. */
static bool may_go(const ent_witness *witness, const ent_sender *sender,
                   const ent_waiting_reply *reply)
{
    uint32_t age = (uint32_t)sender->tick - reply->tick;
    if (age > witness->def.timeout_ticks / 2)
        return true;
    if (witness->is_view_away)
        return witness->replies.fenced_serial - reply->serial < INT32_MAX;
    return sender->found && has_state(sender, reply->call.id, age);
}

static void review(ent_witness *witness, const ent_sender *sender)
{
    ent_client_replies *replies = &witness->replies;
    for (const ent_waiting_reply *first;
         (first = ent_call_queue_next(&replies->waiting, NULL)) && may_go(witness, sender, first);
         ent_call_queue_pop(&replies->waiting)) {
        if (!first->number) {
            replies->fenced_serial = first->serial;
            continue;
        }
        ent_buffer_close_gap(&replies->ready, &replies->ready_at);
        ent_growing_writer out = {&witness->heap, replies->ready, .status = ENT_OK};
        ent_append_varint(&out, first->number);
        ent_append_varint(&out, ent_reply_code_of((ent_status)first->status));
        ent_append_sized(&out, ent_call_arguments(&first->call), first->call.size);
        replies->ready = out.bytes;
        if (out.status)
            ent_witness_fail(witness, ENT_ERR_MEMORY);
    }
}

/* ---- Sending ---- */

static void send(ent_witness *witness, ent_sender *sender, uint32_t kept)
{
    ent_client_replies *replies = &witness->replies;
    ent_outbox *outbox = sender->outbox;
    while (replies->ready.count && !witness->status && outbox->budget > kept + 1) {
        if (!ent_outbox_open(outbox, sender->scratch_heap, ENT_LANE_RELIABLE, 0)) {
            ent_witness_fail(witness, ENT_ERR_MEMORY);
            return;
        }
        ent_outbox_append(outbox, &(uint8_t){ENT_MESSAGE_REPLIES}, 1);
        uint32_t size = replies->ready.count - replies->ready_at, room = ent_outbox_room(outbox);
        room = outbox->budget - kept - 1 < room ? outbox->budget - kept - 1 : room;
        size = size < room ? size : room;
        ent_outbox_append(outbox, replies->ready.items + replies->ready_at, size);
        ent_outbox_close(outbox);
        if ((replies->ready_at += size) == replies->ready.count)
            replies->ready.count = replies->ready_at = 0;
    }
}

/* With loss, only the state of earlier ticks can be known to have arrived. On a stream this tick's
 * is, once it is sent. Replies that are left over have a quarter of the next budget first. */
void ent_replies_build(ent_witness *witness, ent_sender *sender, bool is_before_state)
{
    if (is_before_state == (witness->def.unreliable || !sender->found))
        review(witness, sender);
    bool shares = is_before_state && sender->found;
    send(witness, sender, shares ? sender->outbox->budget - sender->outbox->budget / 4 : 0);
}
