/* Sends one entry that is behind what it is owed, as an enter, an update or a large message, and
 * notes what went. */
#include "server/witness.h"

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
ENT_INLINE outcome add(ent_build *build, uint32_t kind, uint32_t alias, ent_body body)
{
    ent_outbox *outbox = &build->witness->outbox;
    uint8_t head[2 * ENT_MAX_RECORD_HEAD_BYTES];
    uint32_t size = (uint32_t)(put_head(head, kind, alias, body.size) - head) + body.size;
    if (ENT_UNLIKELY(!body.bytes || size > build->record_limit))
        return TOO_LARGE;
    if (ENT_UNLIKELY(size > ent_outbox_room(outbox)) && !ent_bundle_open_next(build, size))
        return NO_ROOM;
    uint8_t *at = ent_outbox_at(outbox);
    outbox->bytes->count += size;
    build->record_size = size;
    ent_copy_pieces(put_head(at, kind, alias, body.size), body.bytes, body.size);
    return SENT;
}

ENT_INLINE ent_sent_record record_of(uint32_t alias, uint32_t wait, ent_sent_kind kind)
{
    return (ent_sent_record){alias, wait, kind, 0};
}

ENT_INLINE outcome add_update(ent_build *build, const ent_view_page *page, ent_body body,
                              ent_sent_record record)
{
    if (ENT_UNLIKELY(!body.size))
        return body.bytes ? SENT : TOO_LARGE;
    /* Its enter may have been lost, and then the client needs a size to skip it by. */
    outcome result = ENT_UNLIKELY(page->unconfirmed & ent_alias_bit(record.alias))
                         ? add(build, ENT_RECORD_TENTATIVE, record.alias, body)
                         : add(build, UPDATE, record.alias, body);
    if (result == SENT)
        ent_build_note(build, record);
    return result;
}

bool ent_record_try(ent_build *build, uint32_t alias, const ent_update *update,
                    ent_sent_record record, bool *is_too_large)
{
    *is_too_large = false;
    if (ent_update_is_empty(update))
        return true;
    ent_writer out = ent_catch_up_room(&build->worker->catch_ups, build->record_limit);
    ent_write_update(&out, update);
    ent_body body = {out.status ? NULL : out.start, (uint32_t)ent_writer_size(&out)};
    outcome result = add_update(build, ent_page_of(&build->witness->view, alias), body, record);
    if (result == SENT && build->sync->is_counting)
        ent_traffic_count(build, update, build->record_size);
    *is_too_large = result == TOO_LARGE;
    return result == SENT;
}

static void count_catch_up(ent_build *build, const ent_catch_up *wanted)
{
    ent_update update =
        ent_catch_up_update(&build->sync->table, wanted, build->worker->catch_ups.listed.items);
    ent_traffic_count(build, &update, build->record_size);
}

/* ---- Enters ---- */

static void note_enter(ent_view_page *page, uint32_t alias, uint8_t flags)
{
    uint8_t class_number = (uint8_t)ent_page_class(page, alias % ENT_PAGE_ENTRIES);
    ent_view_entry *entry = &page->entries[alias % ENT_PAGE_ENTRIES];
    *entry = (ent_view_entry){0, class_number, class_number, flags, entry->listed};
    page->unconfirmed |= ent_alias_bit(alias);
}

static void send_large_enter(ent_build *build, uint32_t alias, const ent_catch_up *wanted)
{
    ent_witness *witness = build->witness;
    ent_view_page *page = ent_page_of(&witness->view, alias);
    if (!ent_large_take_turn(build, alias,
                             (uint32_t)build->tick - page->since[alias % ENT_PAGE_ENTRIES]))
        return;
    ent_update update = ent_catch_up_update(&build->sync->table, wanted, NULL);
    if (!ent_large_start_record(build, alias, &update))
        return;
    uint8_t told = ent_entry_of(&witness->view, alias)->flags & ENT_ENTRY_TOLD;
    note_enter(page, alias, told | ENT_ENTRY_LARGE_ENTER);
    page->since[alias % ENT_PAGE_ENTRIES] = (uint32_t)build->tick;
    ent_build_hurry_large(build);
    if (!(ent_entry_of(&witness->view, alias)->flags & ENT_ENTRY_LARGE_ENTER))
        ent_page_catch_up(page, alias);
}

/* An entity enters at its last level, unless the client may have it already. */
static ent_catch_up enter_of(const ent_sync_table *table, const ent_view_page *page, uint32_t nth)
{
    uint32_t index = page->scan.indexes[nth], class_number = ent_page_class(page, nth);
    const ent_sync_type *type = ent_sync_type_of(table, &table->entities[index]);
    bool has_level =
        class_number != ENT_OWNER_CLASS &&
        (page->entries[nth].flags & ENT_ENTRY_TOLD || class_number != ent_farthest_class(type));
    return (ent_catch_up){index,
                          ENT_NEVER_SENT,
                          (uint8_t)class_number,
                          (uint8_t)type->classes[class_number].header_fields,
                          false,
                          has_level};
}

static void send_enter(ent_build *build, uint32_t alias, const ent_catch_up *wanted,
                       ent_catch_up_place place)
{
    ent_witness *witness = build->witness;
    const ent_sync_table *table = &build->sync->table;
    ent_view_page *page = ent_page_of(&witness->view, alias);
    bool is_owned = wanted->class_number == ENT_OWNER_CLASS;
    if (witness->large.list.count &&
        ent_large_may_undo(&witness->large, table->entities[wanted->index].entity->id, is_owned))
        return;
    ent_body body =
        ent_catch_up_body(&build->worker->catch_ups, table, wanted, place, build->record_limit);
    outcome result = add(build, is_owned ? ENT_RECORD_ENTER_OWNED : ENT_RECORD_ENTER, alias, body);
    if (result == TOO_LARGE)
        send_large_enter(build, alias, wanted);
    if (result != SENT)
        return;
    if (build->sync->is_counting)
        count_catch_up(build, wanted);
    note_enter(page, alias, ENT_ENTRY_TOLD);
    ent_page_catch_up(page, alias);
    ent_build_note(build, record_of(alias, 0, ENT_SENT_ENTER));
}

/* ---- Updates. Each is planned a few turns before it is sent, which gives time to load it. ---- */

enum {
    PLANNED_AHEAD = 6,
    LOADED_AHEAD = 4,
    PLAN_COUNT = 8
};

typedef enum plan_kind {
    PLAN_DELTA,
    PLAN_CATCH_UP,
    PLAN_ENTER,
    PLAN_IRREGULAR,
    PLAN_NOTHING
} plan_kind;

typedef struct plan {
    plan_kind kind;
    uint32_t alias, wait;
    ent_catch_up wanted;
    ent_view_page *page;
    ent_catch_up_place place;
    ent_body body;
    uint8_t move[ENT_COPY_BYTES];
} plan;

/* This tick's delta, if it suits the client. */
ENT_INLINE bool find_delta(plan *self, uint64_t word, uint32_t class_number, uint32_t position_age)
{
    if (word & ENT_HOT_MOVE) {
        ent_store_le(self->move, ent_move_bytes(word) >> 8, 8);
        self->body = (ent_body){self->move, (uint32_t)ent_move_record_size(word) - 1};
        return (word & ENT_MOVE_AGE_BITS) >= ent_move_age_bits(position_age);
    }
    if (!(word & ENT_HOT_SHARED))
        return false;
    const ent_delta *delta = ent_delta_of(word);
    ent_delta_span span = ent_delta_span_for(delta, class_number, position_age);
    self->body = (ent_body){(const uint8_t *)delta + span.at, span.size};
    return span.size != ENT_NO_SPAN;
}

ENT_INLINE void plan_catch_up(const ent_build *build, plan *self, ent_catch_up wanted)
{
    self->wanted = wanted;
    self->place = ent_catch_up_place_of(&build->worker->catch_ups, &wanted);
    ENT_PREFETCH(self->place.slot);
}

/* Starts loading the body if it is remembered, or else the values that it is made of. */
ENT_INLINE void prefetch_body(const ent_build *build, const plan *self)
{
    if (self->kind != PLAN_CATCH_UP && self->kind != PLAN_ENTER)
        return;
    const ent_sync_table *table = &build->sync->table;
    const ent_catch_ups *known = &build->worker->catch_ups;
    const ent_sync_entity *source = &table->entities[self->wanted.index];
    if (ent_catch_up_is_known(known, self->place))
        ENT_PREFETCH(known->bodies.items + self->place.slot->at);
    else
        ent_prefetch_values(ent_sync_type_of(table, source), source, self->wanted.wait != 0);
}

static plan_kind plan_irregular(const ent_build *build, const ent_view_page *page, plan *self)
{
    const ent_sync_table *table = &build->sync->table;
    uint32_t nth = self->alias % ENT_PAGE_ENTRIES, flags = page->entries[nth].flags;
    if (flags & ENT_ENTRY_LARGE_ENTER)
        return PLAN_NOTHING;
    if (flags & ENT_ENTRY_ENTER_DUE) {
        plan_catch_up(build, self, enter_of(table, page, nth));
        return PLAN_ENTER;
    }
    const ent_sync_entity *source = &table->entities[page->scan.indexes[nth]];
    ent_prefetch_values(ent_sync_type_of(table, source), source, true);
    return PLAN_IRREGULAR;
}

ENT_INLINE plan_kind make_plan(const ent_build *build, plan *self)
{
    const ent_sync_table *table = &build->sync->table;
    const ent_view_page *page = self->page = ent_page_of(&build->witness->view, self->alias);
    uint32_t nth = self->alias % ENT_PAGE_ENTRIES;
    ENT_ASSERT(page->behind & page->present & ent_alias_bit(self->alias));
    if (ENT_UNLIKELY(page->irregular & ent_alias_bit(self->alias)))
        return plan_irregular(build, page, self);
    uint32_t index = page->scan.indexes[nth], class_number = ent_page_class(page, nth);
    uint32_t wait = self->wait = (uint32_t)build->tick - page->since[nth];
    uint32_t position_age = ent_build_position_age(build, page, self->alias, wait);
    if (wait == 1 && !build->sync->is_counting &&
        find_delta(self, table->hots.items[index].delta, class_number, position_age))
        return PLAN_DELTA;
    plan_catch_up(build, self, ent_catch_up_since(table, index, class_number, wait, position_age));
    return PLAN_CATCH_UP;
}

/* For an entry that has been sent all of its class up to its tick. False if it is too large. */
ENT_INLINE bool send_regular(ent_build *build, const plan *self)
{
    ent_body body = self->body;
    if (self->kind == PLAN_CATCH_UP)
        body = ent_catch_up_body(&build->worker->catch_ups, &build->sync->table, &self->wanted,
                                 self->place, build->record_limit);
    outcome result =
        add_update(build, self->page, body, record_of(self->alias, self->wait, ENT_SENT_VALUES));
    if (result != SENT)
        return result == NO_ROOM;
    self->page->behind ^= ent_alias_bit(self->alias);
    if (ENT_UNLIKELY(build->sync->is_counting) && body.size)
        count_catch_up(build, &self->wanted);
    return true;
}

ENT_INLINE void send(ent_build *build, const plan *self)
{
    if (self->kind <= PLAN_CATCH_UP && send_regular(build, self))
        return;
    if (self->kind == PLAN_ENTER)
        send_enter(build, self->alias, &self->wanted, self->place);
    else if (self->kind != PLAN_NOTHING)
        ent_irregular_send(build, self->alias);
    if (!build->is_full)
        ent_large_settle_claim(&build->witness->large, self->alias, build->tick);
}

ENT_INLINE void prefetch_source(const ent_build *build, uint64_t key)
{
    ENT_PREFETCH(
        &build->sync->table.entities[ent_entry_index(&build->witness->view, (uint32_t)key)]);
}

uint32_t ent_record_send_each(ent_build *build, const uint64_t *keys, uint32_t count)
{
    plan plans[PLAN_COUNT];
    uint32_t lead = count < PLANNED_AHEAD ? count : PLANNED_AHEAD, turn = 0;
    for (; turn < count + lead && !build->is_full; turn++) {
        if (turn + PLANNED_AHEAD < count)
            prefetch_source(build, keys[turn + PLANNED_AHEAD]);
        if (turn < count) {
            plan *next = &plans[turn % PLAN_COUNT];
            next->alias = (uint32_t)keys[turn];
            next->kind = make_plan(build, next);
        }
        if (turn - (PLANNED_AHEAD - LOADED_AHEAD) < count)
            prefetch_body(build, &plans[(turn - (PLANNED_AHEAD - LOADED_AHEAD)) % PLAN_COUNT]);
        if (turn >= lead)
            send(build, &plans[(turn - lead) % PLAN_COUNT]);
    }
    return turn > lead ? turn - lead : 0;
}

/* ---- Leaves ---- */

static void send_leave(ent_build *build, uint32_t alias)
{
    ent_witness *witness = build->witness;
    static const uint8_t nothing[ENT_COPY_BYTES];
    /* A large message or a call still on its way would arrive after the leave. */
    if (ent_large_of_alias(&witness->large, alias) || ent_calls_hold(&witness->calls, alias) ||
        add(build, ENT_RECORD_LEAVE, alias, (ent_body){nothing, 0}) != SENT)
        return;
    ent_page_of(&witness->view, alias)->leaving &= ~ent_alias_bit(alias);
    witness->view.leaving_count--;
    ent_build_note(build, record_of(alias, 0, ENT_SENT_LEAVE));
}

void ent_record_send_leaves(ent_build *build)
{
    const ent_view *view = &build->witness->view;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        for (uint64_t rest = view->pages.items[number]->leaving; rest && !build->is_full;
             rest &= rest - 1)
            send_leave(build, number * ENT_PAGE_ENTRIES + ent_lowest_bit(rest));
    }
}
