/* Sends one entry that is behind what it is owed, as an enter, an update or a large message, and
 * notes what went. */
#include "record.h"

#include "parting.h"

typedef enum outcome {
    SENT, /* or there was nothing to say */
    NO_ROOM,
    TOO_LARGE
} outcome;

enum {
    UPDATE = ENT_RECORD_WIDE_ALIAS /* beside the kinds of record that have a code */
};

ENT_INLINE uint8_t *put_head(uint8_t *at, uint32_t kind, uint32_t alias, uint32_t body_size)
{
    if (kind == UPDATE)
        return ent_put_alias(at, alias);
    at = ent_put_record_head(at, kind, alias);
    return kind == ENT_RECORD_TENTATIVE ? ent_put_varint(at, body_size) : at;
}

/* Appends a record to the open bundle, or to a new one. */
ENT_INLINE outcome add(ent_sender *sender, uint32_t kind, uint32_t alias, ent_body body)
{
    ent_outbox *outbox = sender->outbox;
    uint8_t head[2 * ENT_MAX_RECORD_HEAD_BYTES];
    uint32_t size = (uint32_t)(put_head(head, kind, alias, body.size) - head) + body.size;
    if (ENT_UNLIKELY(!body.bytes || size > sender->record_limit))
        return TOO_LARGE;
    if (ENT_UNLIKELY(size > ent_outbox_room(outbox)) && !ent_bundle_open_next(sender, size))
        return NO_ROOM;
    ENT_ASSERT(ent_outbox_has_slack(outbox));
    uint8_t *at = ent_outbox_at(outbox);
    outbox->bytes->count += size;
    sender->record_size = size;
    ent_copy_pieces(put_head(at, kind, alias, body.size), body.bytes, body.size);
    return SENT;
}

ENT_INLINE ent_sent_record record_of(uint32_t alias, uint32_t wait, ent_sent_kind kind)
{
    return (ent_sent_record){alias, wait, kind, 0};
}

ENT_INLINE outcome add_update(ent_sender *sender, const ent_view_page *page, ent_body body,
                              ent_sent_record record)
{
    if (ENT_UNLIKELY(!body.size))
        return body.bytes ? SENT : TOO_LARGE;
    /* Its enter may have been lost, and then the client needs a size to skip it by. */
    outcome result = ENT_UNLIKELY(page->unconfirmed & ent_alias_bit(record.alias))
                         ? add(sender, ENT_RECORD_TENTATIVE, record.alias, body)
                         : add(sender, UPDATE, record.alias, body);
    if (result == SENT)
        ent_sender_note(sender, record);
    return result;
}

bool ent_record_try(ent_sender *sender, uint32_t alias, const ent_update *update,
                    ent_sent_record record, bool *is_too_large)
{
    *is_too_large = false;
    if (ent_update_is_empty(update))
        return true;
    ent_writer out = ent_catch_up_room(&sender->catch_ups, sender->record_limit);
    ent_write_update(&out, update);
    ent_body body = {out.status ? NULL : out.start, (uint32_t)ent_writer_size(&out)};
    outcome result = add_update(sender, ent_page_of(sender->view, alias), body, record);
    if (result == SENT && sender->traffic.is_on)
        ent_traffic_count(&sender->traffic, &sender->sharer, update, sender->record_size);
    *is_too_large = result == TOO_LARGE;
    return result == SENT;
}

static void count_catch_up(ent_sender *sender, ent_catch_up wanted)
{
    ent_update update = ent_catch_up_update(sender->table, wanted, sender->catch_ups.listed.items);
    ent_traffic_count(&sender->traffic, &sender->sharer, &update, sender->record_size);
}

/* ---- Enters ---- */

static void note_enter(ent_view_page *page, uint32_t alias, uint8_t flags)
{
    uint8_t class_number = (uint8_t)ent_page_class(page, alias % ENT_PAGE_ENTRIES);
    ent_view_entry *entry = &page->entries[alias % ENT_PAGE_ENTRIES];
    flags |= entry->flags & ENT_ENTRY_NOT_MAIN;
    *entry = (ent_view_entry){0, class_number, class_number, flags, entry->listed};
    page->unconfirmed |= ent_alias_bit(alias);
}

static void send_large_enter(ent_sender *sender, uint32_t alias, ent_catch_up wanted)
{
    ent_view_page *page = ent_page_of(sender->view, alias);
    if (!ent_large_take_turn(sender, alias,
                             (uint32_t)sender->tick - page->since[alias % ENT_PAGE_ENTRIES]))
        return;
    ent_update update = ent_catch_up_update(sender->table, wanted, NULL);
    if (!ent_large_start_record(sender, alias, &update))
        return;
    uint8_t told = ent_entry_of(sender->view, alias)->flags & ENT_ENTRY_TOLD;
    note_enter(page, alias, told | ENT_ENTRY_LARGE_ENTER);
    page->since[alias % ENT_PAGE_ENTRIES] = (uint32_t)sender->tick;
    ent_large_hurry(sender);
    if (!(ent_entry_of(sender->view, alias)->flags & ENT_ENTRY_LARGE_ENTER))
        ent_page_catch_up(page, alias);
}

/* An entity enters at its last level, unless the client may have it already. */
static ent_catch_up enter_of(const ent_sync_table *table, const ent_view_page *page, uint32_t nth)
{
    uint32_t index = page->scan.indexes[nth], class_number = ent_page_class(page, nth);
    const ent_sync_type *type = ent_sync_type_of(table, &table->entities[index]);
    uint32_t flags = page->entries[nth].flags;
    bool has_level = flags & ENT_ENTRY_TOLD || class_number != ent_farthest_class(type);
    if (class_number == ENT_OWNER_CLASS)
        has_level = flags & ENT_ENTRY_NOT_MAIN;
    return ent_catch_up_enter(type, index, class_number, has_level);
}

static void send_enter(ent_sender *sender, uint32_t alias, ent_catch_up wanted,
                       ent_catch_up_slot *slot)
{
    const ent_sync_table *table = sender->table;
    ent_view_page *page = ent_page_of(sender->view, alias);
    bool is_owned = ent_page_class(page, alias % ENT_PAGE_ENTRIES) == ENT_OWNER_CLASS;
    if (sender->view->partings.count && ent_partings_block(sender, alias))
        return;
    if (sender->large->list.count &&
        ent_large_may_undo(sender->large, table->entities[ent_catch_up_index(wanted)].entity->id,
                           ent_alias_is_main(sender->view, alias)))
        return;
    if (sender->view->leaving_count && sender->calls->unacked.count)
        ent_calls_hold_successor(sender, alias);
    ent_body body =
        ent_catch_up_body(&sender->catch_ups, table, wanted, slot, sender->record_limit);
    outcome result = add(sender, is_owned ? ENT_RECORD_ENTER_OWNED : ENT_RECORD_ENTER, alias, body);
    if (result == TOO_LARGE)
        send_large_enter(sender, alias, wanted);
    if (result != SENT)
        return;
    if (sender->traffic.is_on)
        count_catch_up(sender, wanted);
    note_enter(page, alias, ENT_ENTRY_TOLD);
    ent_page_catch_up(page, alias);
    ent_sender_note(sender, record_of(alias, 0, ENT_SENT_ENTER));
}

/* ---- Updates. A batch is planned before any of it is sent, which gives time to load it. ---- */

enum {
    BATCH_SIZE = 32
};

typedef enum plan_kind {
    PLAN_UPDATE,    /* the entry has been sent all of its class up to its tick */
    PLAN_TENTATIVE, /* likewise, but its enter may have been lost */
    PLAN_ENTER,
    PLAN_IRREGULAR,
    PLAN_NOTHING
} plan_kind;

typedef struct plan {
    ent_view_page *page;
    ent_catch_up_slot *slot; /* NULL where this tick's delta serves as the body */
    union {
        ent_catch_up wanted;
        const uint8_t *delta;
    };
    uint32_t delta_size;
    uint32_t alias, wait;
    plan_kind kind;
    uint8_t move[ENT_COPY_BYTES]; /* a delta that lay in the hot word */
} plan;

/* This tick's delta, if it suits the client. */
ENT_INLINE bool plan_delta(plan *self, uint64_t word, uint32_t class_number, uint32_t position_age)
{
    self->slot = NULL;
    if (word & ENT_HOT_MOVE) {
        ent_store_le(self->move, ent_move_bytes(word) >> 8, 8);
        self->delta = self->move;
        self->delta_size = (uint32_t)ent_move_record_size(word) - 1;
        return (word & ENT_MOVE_AGE_BITS) >= ent_move_age_bits(position_age);
    }
    if (!(word & ENT_HOT_SHARED))
        return false;
    const ent_delta *delta = ent_delta_of(word);
    ent_delta_span span = ent_delta_span_for(delta, class_number, position_age);
    self->delta = (const uint8_t *)delta + span.at;
    self->delta_size = span.size;
    return span.size != ENT_NO_SPAN;
}

ENT_INLINE void plan_catch_up(const ent_catch_ups *known, plan *self, ent_catch_up wanted)
{
    self->wanted = wanted;
    self->slot = ent_catch_up_slot_of(known, wanted);
    ENT_PREFETCH(self->slot);
}

static plan_kind plan_irregular(const ent_sender *sender, plan *self)
{
    const ent_sync_table *table = sender->table;
    uint32_t nth = self->alias % ENT_PAGE_ENTRIES, flags = self->page->entries[nth].flags;
    self->slot = NULL;
    if (flags & ENT_ENTRY_LARGE_ENTER)
        return PLAN_NOTHING;
    if (flags & ENT_ENTRY_ENTER_DUE) {
        plan_catch_up(&sender->catch_ups, self, enter_of(table, self->page, nth));
        return PLAN_ENTER;
    }
    const ent_sync_entity *source = &table->entities[self->page->scan.indexes[nth]];
    ent_prefetch_values(ent_sync_type_of(table, source), source, true);
    return PLAN_IRREGULAR;
}

static void plan_each(const ent_sender *sender, plan *restrict plans, const uint64_t *keys,
                      uint32_t count)
{
    const ent_sync_table *table = sender->table;
    const ent_view *view = sender->view;
    const ent_catch_ups *known = &sender->catch_ups;
    const uint32_t delta_wait = sender->traffic.is_on ? UINT32_MAX : 1;
    for (plan *self = plans; self < plans + count; self++) {
        self->alias = (uint32_t)*keys++;
        self->page = ent_page_of(view, self->alias);
        ENT_PREFETCH(&table->entities[self->page->scan.indexes[self->alias % ENT_PAGE_ENTRIES]]);
    }
    for (plan *self = plans; self < plans + count; self++) {
        const ent_view_page *page = self->page;
        uint32_t nth = self->alias % ENT_PAGE_ENTRIES;
        uint32_t wait = self->wait = (uint32_t)sender->tick - page->since[nth];
        ENT_ASSERT((page->behind & page->present) >> nth & 1);
        if (ENT_UNLIKELY(page->irregular >> nth & 1 || wait > ENT_SENT_MAX_WAIT)) {
            self->kind = plan_irregular(sender, self);
            continue;
        }
        uint32_t index = page->scan.indexes[nth], class_number = ent_page_class(page, nth);
        uint32_t position_age = ent_sender_position_age(sender, page, self->alias, wait);
        self->kind = page->unconfirmed >> nth & 1 ? PLAN_TENTATIVE : PLAN_UPDATE;
        if (wait != delta_wait ||
            !plan_delta(self, table->hots.items[index].delta, class_number, position_age))
            plan_catch_up(known, self,
                          ent_catch_up_since(table, index, class_number, wait, position_age));
    }
}

/* Starts loading the bodies that are remembered, and what the others are to be made of. */
static void prefetch_each(const ent_sender *sender, const plan *plans, uint32_t count)
{
    const ent_sync_table *table = sender->table;
    const ent_catch_ups *known = &sender->catch_ups;
    ent_catch_up unknown[BATCH_SIZE], enters[BATCH_SIZE];
    uint32_t unknown_count = 0, enter_count = 0;
    for (const plan *self = plans; self < plans + count; self++) {
        if (!self->slot)
            continue;
        ENT_PREFETCH(known->bodies.items + self->slot->at);
        unknown[unknown_count] = self->wanted;
        unknown_count += self->slot->wanted != self->wanted;
    }
    for (uint32_t i = 0; i < unknown_count; i++) {
        uint32_t index = ent_catch_up_index(unknown[i]), wait = ent_catch_up_wait(unknown[i]);
        const ent_sync_entity *source = &table->entities[index];
        const ent_sync_type *type = ent_sync_type_of(table, source);
        ent_prefetch_values(type, source, wait);
        if (wait != ENT_CATCH_UP_ENTER ||
            !type->classes[ent_catch_up_class(unknown[i])].storage_count)
            continue;
        ENT_PREFETCH(&table->world->histories.slots.items[table->slots.items[index]]);
        enters[enter_count++] = unknown[i];
    }
    for (uint32_t i = 0; i < enter_count; i++)
        ent_prefetch_storage(table, ent_catch_up_index(enters[i]), ent_catch_up_class(enters[i]));
}

ENT_INLINE ent_body body_of(const ent_sender *sender, ent_catch_ups *known, const plan *self)
{
    if (!self->slot)
        return (ent_body){self->delta, self->delta_size};
    return ent_catch_up_body(known, sender->table, self->wanted, self->slot, sender->record_limit);
}

/* False if it is too large. */
static bool send_regular(ent_sender *sender, const plan *self)
{
    ent_body body = body_of(sender, &sender->catch_ups, self);
    outcome result =
        add_update(sender, self->page, body, record_of(self->alias, self->wait, ENT_SENT_VALUES));
    if (result != SENT)
        return result == NO_ROOM;
    self->page->behind ^= ent_alias_bit(self->alias);
    if (sender->traffic.is_on && body.size)
        count_catch_up(sender, self->wanted);
    return true;
}

static void send(ent_sender *sender, const plan *self)
{
    if (self->kind <= PLAN_TENTATIVE && send_regular(sender, self))
        return;
    if (self->kind == PLAN_ENTER)
        send_enter(sender, self->alias, self->wanted, self->slot);
    else if (self->kind != PLAN_NOTHING)
        ent_irregular_send(sender, self->alias);
    if (!sender->is_full)
        ent_large_settle_claim(sender->large, self->alias, sender->tick);
}

/* Does what `send` would, for a run of plain updates that fit in the open bundle, with the bundle
 * held in registers. Returns the first plan that it has left. */
static const plan *send_run(ent_sender *sender, const plan *self, const plan *end)
{
    ent_catch_ups *known = &sender->catch_ups;
    uint32_t room = ent_outbox_room(sender->outbox);
    uint8_t *start = ent_outbox_at(sender->outbox), *at = start;
    const uint8_t *limit = start + (room < sender->record_limit ? room : sender->record_limit);
    uint32_t words[BATCH_SIZE], count = 0;
    ENT_ASSERT(ent_outbox_has_slack(sender->outbox) && end - self <= BATCH_SIZE);
    for (; self < end && self->kind == PLAN_UPDATE; self++) {
        ent_body body = body_of(sender, known, self);
        uint8_t *update = ent_put_any_alias(at, self->alias);
        if (ENT_UNLIKELY(!body.bytes || (ptrdiff_t)body.size > limit - update))
            break;
        self->page->behind ^= ent_alias_bit(self->alias);
        if (!body.size)
            continue;
        ent_copy_pieces(update, body.bytes, body.size);
        at = update + body.size;
        words[count++] = ent_sent_word(record_of(self->alias, self->wait, ENT_SENT_VALUES));
    }
    sender->outbox->bytes->count += (uint32_t)(at - start);
    if (sender->def->unreliable && !ent_sent_note_values(sender->sent, sender->heap, words, count))
        sender->is_full = !ent_sender_fail(sender, ENT_ERR_MEMORY);
    return self;
}

uint32_t ent_record_send_each(ent_sender *sender, const uint64_t *keys, uint32_t count)
{
    plan plans[BATCH_SIZE];
    uint32_t tried = 0;
    while (tried < count && !sender->is_full) {
        uint32_t size = count - tried < BATCH_SIZE ? count - tried : BATCH_SIZE;
        const plan *next = plans, *end = plans + size;
        plan_each(sender, plans, keys + tried, size);
        prefetch_each(sender, plans, size);
        while (next < end && !sender->is_full) {
            send(sender, next++);
            if (next < end && next->kind == PLAN_UPDATE && sender->outbox->open_at &&
                !sender->is_full && !sender->traffic.is_on)
                next = send_run(sender, next, end);
        }
        tried += (uint32_t)(next - plans);
    }
    return tried;
}

/* ---- Leaves ---- */

static void send_leave(ent_sender *sender, uint32_t alias)
{
    static const uint8_t nothing[ENT_COPY_BYTES];
    /* A large message or a call still on its way would arrive after the leave. */
    if (ent_large_of_alias(sender->large, alias) || ent_calls_hold(sender->calls, alias) ||
        add(sender, ENT_RECORD_LEAVE, alias, (ent_body){nothing, 0}) != SENT)
        return;
    ent_page_of(sender->view, alias)->leaving &= ~ent_alias_bit(alias);
    sender->view->leaving_count--;
    ent_sender_note(sender, record_of(alias, 0, ENT_SENT_LEAVE));
}

void ent_record_send_leaves(ent_sender *sender)
{
    const ent_view *view = sender->view;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        for (uint64_t rest = view->pages.items[number]->leaving; rest && !sender->is_full;
             rest &= rest - 1)
            send_leave(sender, number * ENT_PAGE_ENTRIES + ent_lowest_bit(rest));
    }
}
