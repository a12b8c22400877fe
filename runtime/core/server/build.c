/* One witness's part of a tick, in order: the handshake, the view, its state and its calls. */
#include "build.h"

#include "prefetch.h"
#include "server/send/parting.h"
#include "server/send/state.h"

enum {
    DROWSY_TICKS = 4, /* in which a witness has had nothing to do, before it may sleep */
    HELLO_TICKS = 4   /* for which it waits for a hello, before it asks for one */
};

/* A witness whose turn it is, or is next. */
typedef struct turn {
    ent_worker *worker;
    ent_witness *witness;
    const ent_witness *next; /* whose entries to load while it scans */
    ent_scan_results *scan;
    ent_scan_masks *found; /* NULL until it has scanned */
} turn;

ent_sender *ent_sender_for(ent_worker *worker, ent_witness *witness)
{
    ent_sender *sender = &worker->sender;
    ENT_ASSERT(witness->sleep.awake_place);
    sender->def = &witness->def;
    sender->status = &witness->status;
    sender->view = &witness->view;
    sender->outbox = &witness->outbox;
    sender->sent = &witness->sent;
    sender->large = &witness->large;
    sender->calls = &witness->calls;
    sender->heap = &witness->heap;
    sender->record_limit = ent_record_limit(&witness->def);
    return sender;
}

static bool put_welcome(ent_witness *witness, ent_sender *sender, uint32_t flags)
{
    ent_outbox *outbox = &witness->outbox;
    uint8_t welcome[] = {ENT_MESSAGE_WELCOME, ENT_WIRE_VERSION, (uint8_t)flags};
    if (!ent_outbox_open(outbox, sender->scratch_heap, ENT_LANE_RELIABLE, 0))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    ent_outbox_append(outbox, welcome, sizeof welcome);
    ent_outbox_close(outbox);
    return true;
}

/* A witness that is made after login has missed the hello. One in a cell's process gets none. */
static bool should_ask_for_hello(const ent_witness *witness, uint64_t tick)
{
    uint64_t waited = tick - witness->answered_tick;
    return witness->phase == ENT_PHASE_SILENT && !witness->has_asked_for_hello &&
           !(witness->relay && witness->relay->is_remote) &&
           (waited > HELLO_TICKS || waited > witness->def.timeout_ticks / 2);
}

static void send_welcome(ent_witness *witness, ent_sender *sender)
{
    const ent_buffer *description = &witness->sync->description;
    uint32_t flags = (witness->def.unreliable ? ENT_WELCOME_UNRELIABLE : 0u) |
                     (witness->needs_schema ? ENT_WELCOME_SCHEMA_FOLLOWS : 0u);
    if (!put_welcome(witness, sender, flags))
        return;
    witness->phase = witness->needs_schema ? ENT_PHASE_DESCRIBING : ENT_PHASE_PLAYING;
    if (witness->client_version != ENT_WIRE_VERSION)
        ent_witness_fail(witness, ENT_ERR_VERSION);
    else if (witness->needs_schema)
        ent_large_start_schema(sender,
                               (ent_bytes){.data = description->items, .size = description->count});
}

/* While the caller is still taking one tick's packets, the client cannot have answered the last. */
static void note_taking(ent_witness *witness, uint64_t tick)
{
    uint32_t untaken_bytes = witness->outbox.end - witness->outbox.first;
    if (untaken_bytes != witness->untaken_bytes)
        witness->taken_tick = tick;
    witness->untaken_bytes = untaken_bytes;
}

static bool has_timed_out(ent_witness *witness, uint64_t tick)
{
    const ent_outgoing_calls *calls = &witness->calls;
    bool is_owed_answer = witness->phase == ENT_PHASE_SILENT ||
                          ent_sent_awaits_answer(&witness->sent) ||
                          witness->large.list.count > (witness->large.size != 0);
    if (!is_owed_answer)
        witness->answered_tick = tick;
    uint32_t most = witness->def.timeout_ticks;
    bool is_overdue =
        tick - witness->answered_tick > most ||
        (calls->unacked.count && (uint32_t)tick - calls->unacked.items[0].tick > most);
    return is_overdue && (witness->phase == ENT_PHASE_SILENT || tick - witness->taken_tick > most);
}

static void scan(turn *self)
{
    ent_witness *witness = self->witness;
    if (witness->phase != ENT_PHASE_PLAYING || witness->status || witness->is_view_away)
        return;
    ent_status status =
        ent_view_scan(&witness->view, &self->worker->viewer, self->scan, &self->next->view);
    if (status) {
        ent_witness_fail(witness, status);
        return;
    }
    self->found = self->scan->items;
    ent_prefetch_found(witness, self->found);
}

static void begin(turn *self, ent_witness *witness, const ent_witness *next)
{
    uint64_t tick = self->worker->sender.tick;
    self->next = next;
    self->witness = witness;
    self->found = NULL;
    if (witness->sent.answered_count) {
        ent_sent_settle(&witness->sent, &witness->view, &witness->sync->table);
        if (ent_sent_is_blocked(&witness->sent) &&
            witness->sent.blackout.ticks > witness->def.timeout_ticks)
            ent_witness_fail(witness, ENT_ERR_TIMEOUT);
    }
    if (!ent_outbox_is_empty(&witness->outbox))
        note_taking(witness, tick);
    if (!witness->status && has_timed_out(witness, tick))
        ent_witness_fail(witness, ENT_ERR_TIMEOUT);
    scan(self);
}

static void shake_hands(turn *self, ent_sender *sender)
{
    if (should_ask_for_hello(self->witness, sender->tick))
        self->witness->has_asked_for_hello =
            put_welcome(self->witness, sender, ENT_WELCOME_GREET_AGAIN);
    if (self->witness->phase == ENT_PHASE_GREETED && self->witness->outbox.budget)
        send_welcome(self->witness, sender);
    if (self->witness->phase == ENT_PHASE_DESCRIBING)
        ent_large_continue(sender);
    ent_witness_check_described(self->witness);
    scan(self);
}

/* Calls are found while the entities that are about to leave still have their entries. */
static bool update_view(ent_viewer *viewer, ent_sender *sender)
{
    sender->call_sorter.calls.count = 0;
    if ((sender->call_outbox->entries.count && !ent_call_outbox_find(sender)) ||
        (sender->found && !ent_view_review(sender->view, viewer, sender->found)) ||
        !ent_catch_ups_reserve(&sender->catch_ups, sender->record_limit))
        return ent_sender_fail(sender, ENT_ERR_MEMORY);
    if (sender->found && sender->large->size)
        ent_large_restrict(sender);
    return true;
}

/* A view that has come from another process may already have passed some calls on. */
static void drop_repeats(ent_sender *sender, ent_relay *relay)
{
    ent_u32_array *calls = &sender->call_sorter.calls;
    const ent_call_outbox *outbox = sender->call_outbox;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < calls->count; i++) {
        uint32_t number = calls->items[kept] = calls->items[i];
        const ent_outbox_call *found = ent_call_outbox_at(outbox, number);
        kept +=
            !found->broadcast.number || !relay->has_had(relay, found->call.id, found->broadcast);
    }
    calls->count = kept;
}

static void send_all(turn *self)
{
    ent_witness *witness = self->witness;
    ent_view *view = &witness->view;
    ent_sender *sender = ent_sender_for(self->worker, witness);
    ent_outbox_begin(&witness->outbox, ent_spool_buffer(&sender->packets),
                     witness->def.budget_bytes);
    sender->unacked = ent_sent_unacked(&witness->sent, sender->tick);
    sender->client_tick = (sender->tick + witness->tick_offset) & ENT_MAX_TICK;
    sender->served_alias = ENT_NO_ALIAS;
    sender->number_before = (uint16_t)witness->sent.last_number;
    sender->is_full = !witness->outbox.budget;
    if (witness->phase != ENT_PHASE_PLAYING)
        shake_hands(self, sender);
    sender->found = self->found;
    if (witness->status || !update_view(&self->worker->viewer, sender))
        return;
    if (sender->found && view->partings.count)
        ent_partings_prepare(sender, &self->worker->viewer);
    bool has_calls = sender->call_sorter.calls.count || witness->calls.queue.count;
    if (has_calls && witness->relay)
        drop_repeats(sender, witness->relay);
    bool has_replies = ent_has_replies(&witness->replies);
    if (has_replies)
        ent_replies_build(witness, sender, true);
    if (has_calls)
        ent_calls_prepare(sender);
    if (!sender->found || witness->status)
        return;
    witness->waiting_count = ent_send_state(sender, &witness->priority);
    if (has_calls && !witness->status)
        ent_calls_send(sender);
    if (view->partings.count && !witness->status)
        ent_partings_finish(sender, &self->worker->viewer);
    if (has_replies && !witness->status)
        ent_replies_build(witness, sender, false);
    if (ent_sent_awaits_answer(&witness->sent) && !witness->status)
        ent_bundle_probe(sender);
    ENT_ASSERT(witness->status || (!witness->outbox.open_at && ent_view_is_sound(view)));
    while (view->pages.count && !view->pages.items[view->pages.count - 1]->taken)
        ent_page_remove_last(view, &self->worker->viewer.stock);
}

/* Whether, with no packets, it would have nothing to do in a tick in which nothing changed. */
static bool is_quiet(const ent_witness *witness)
{
    if (witness->large.parts.count || witness->status)
        return !witness->large.parts.count && witness->is_released;
    return witness->phase == ENT_PHASE_PLAYING && !witness->waiting_count &&
           !witness->view.leaving_count && !witness->view.partings.count &&
           !ent_sent_awaits_answer(&witness->sent) && !witness->large.list.count &&
           !witness->calls.queue.count && !witness->calls.unacked.count &&
           !ent_has_replies(&witness->replies);
}

static void note_quiet(ent_worker *worker, ent_witness *witness)
{
    if (!is_quiet(witness))
        witness->sleep.quiet_ticks = 0;
    else if (witness->sleep.quiet_ticks < DROWSY_TICKS)
        witness->sleep.quiet_ticks++;
    else if (ENT_RESERVE_MORE(&worker->heap, &worker->drowsy, 1))
        worker->drowsy.items[worker->drowsy.count++] = witness;
}

static void finish(turn *self)
{
    ent_witness *witness = self->witness;
    ent_worker *worker = self->worker;
    if (witness->large.parts.count)
        ent_large_keep_values(&witness->large, &worker->sender.sharer,
                              ent_outbox_is_empty(&witness->outbox));
    if (!witness->status)
        send_all(self);
    worker->witness_bytes += ent_witness_bytes(witness);
    worker->viewer.stock.used_count += witness->view.pages.count;
    worker->has_stopped_witness |= witness->status && !witness->is_released;
    if (ent_outbox_is_empty(&witness->outbox)) {
        note_quiet(worker, witness);
    } else {
        worker->sending_count++;
        witness->sleep.quiet_ticks = 0;
    }
}

/* Each scans before the one ahead of it sends, which gives time to load what it has found. */
void ent_build_all(ent_worker *worker, ent_witness *const *witnesses, size_t count)
{
    turn turns[] = {{worker, .scan = &worker->scans[0]}, {worker, .scan = &worker->scans[1]}};
    worker->sender.tick = worker->sender.table->tick;
    begin(&turns[0], witnesses[0], witnesses[0]);
    for (size_t i = 1; i < count; i++) {
        turn *next = &turns[i % 2];
        ent_prefetch_witnesses(witnesses + i + 1, count - i - 1);
        begin(next, witnesses[i], witnesses[i + (i + 1 < count)]);
        finish(&turns[(i - 1) % 2]);
        if (next->found && !next->witness->priority.was_full)
            ent_prefetch_entities(next->witness);
    }
    finish(&turns[(count - 1) % 2]);
}
