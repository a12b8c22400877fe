/* Sends one pair what it is owed, as an enter, an update or a transfer, and notes what went. */
#include "witness.h"

enum {
    MAX_HEAD_BYTES = 20,
    /* When an update is too large for a packet, values larger than this go as a transfer. */
    SMALL_VALUE_BYTES = 64
};

typedef struct record {
    ent_build *build;
    ent_pair *pair;
    uint32_t alias;
    const ent_subject *subject;
    ent_update update;
    uint64_t mask[ENT_MAX_MASK_WORDS];
    uint8_t head[MAX_HEAD_BYTES];
} record;

static size_t write_head(record *self, size_t body_size)
{
    const ent_pair *pair = self->pair;
    ent_writer out = ent_writer_of(self->head, sizeof self->head);
    if (pair->flags & (ENT_PAIR_ENTER_DUE | ENT_PAIR_UNCONFIRMED) ||
        self->alias >= ENT_RECORD_ESCAPE)
        ent_write_byte(&out, ENT_RECORD_ESCAPE);
    if (pair->flags & ENT_PAIR_ENTER_DUE) {
        ent_write_byte(&out,
                       pair->flags & ENT_PAIR_OWNED ? ENT_RECORD_ENTER_OWNED : ENT_RECORD_ENTER);
        ent_write_varint(&out, self->alias);
        ent_write_varint(&out, self->update.entity->id);
        ent_write_varint(&out, self->update.shape->type->alias);
    } else if (pair->flags & ENT_PAIR_UNCONFIRMED) {
        /* Its enter may have been lost, and then the client needs a size to skip it by. */
        ent_write_byte(&out, ENT_RECORD_TENTATIVE);
        ent_write_varint(&out, self->alias);
        ent_write_varint(&out, body_size);
    } else if (self->alias >= ENT_RECORD_ESCAPE) {
        ent_write_varint(&out, self->alias - (uint32_t)ENT_RECORD_ESCAPE + ENT_RECORD_WIDE_ALIAS);
    } else {
        ent_write_byte(&out, self->alias);
    }
    return ent_writer_size(&out);
}

static uint64_t *pending_of(const record *self, uint32_t word)
{
    return ent_pair_pending(self->build->witness, self->alias, self->update.shape, word);
}

/* A lost patch needs no resending if a later one arrived. Returns whether every composite value
 * that is left needs just this tick's changes, as news has them. */
static bool check_histories(record *self)
{
    const ent_update *update = &self->update;
    const ent_shape *shape = update->shape;
    bool needs_only_news = true;
    for (uint32_t i = 0; i < shape->words && update->published; i++) {
        for (uint64_t rest = self->mask[i] & shape->composite[i]; rest; rest &= rest - 1) {
            const ent_shape_field *field = &shape->fields[i * 64 + ent_lowest_bit(rest)];
            const ent_history *history = ent_history_find(update->entity, field->field.bit);
            uint64_t baseline = update->baselines[field->history], bit = rest & (0 - rest);
            needs_only_news &= baseline != 0;
            if (!history || !baseline)
                continue;
            uint64_t held = ent_history_version_at(history, baseline);
            needs_only_news &= held == ent_history_version_at(history, self->build->tick - 1);
            if (held == history->latest.number) {
                self->mask[i] &= ~bit;
                *pending_of(self, i) &= ~bit;
            }
        }
    }
    return needs_only_news;
}

static void count_traffic(record *self, size_t size)
{
    ent_worker *worker = self->build->worker;
    uint64_t *counters = worker->traffic.items +
                         self->build->sync->traffic_at.items[self->update.shape->type->index];
    counters[0] += size;
    self->update.traffic = counters + 1;
}

static void take_from_pending(record *self)
{
    const ent_shape *shape = self->update.shape;
    for (uint32_t i = 0; i < shape->words; i++)
        *pending_of(self, i) &= ~self->mask[i];
    bool is_enter = self->pair->flags & ENT_PAIR_ENTER_DUE;
    if (self->update.level != ENT_SAME_LEVEL || is_enter)
        ent_pair_clear(self->pair, ENT_PAIR_LEVEL_DUE | ENT_PAIR_ENTER_DUE);
    if (is_enter)
        self->pair->flags |= ENT_PAIR_UNCONFIRMED;
}

static void note_sent(record *self)
{
    ent_witness *witness = self->build->witness;
    const ent_shape *shape = self->update.shape;
    uint8_t flags = self->pair->flags;
    uint8_t kind = flags & ENT_PAIR_ENTER_DUE             ? ENT_SENT_ENTER
                   : self->update.level != ENT_SAME_LEVEL ? ENT_SENT_LEVEL
                                                          : ENT_SENT_VALUES;
    take_from_pending(self);
    self->pair->flags |= ENT_PAIR_TOLD;
    if (!witness->def.unreliable)
        ent_pair_clear(self->pair, ENT_PAIR_UNCONFIRMED);
    for (uint32_t i = 0; i < shape->words; i++) {
        if (!witness->def.unreliable) {
            if (shape->history_count)
                ent_pair_confirm(witness, self->alias, i, self->mask[i], self->build->tick);
            continue;
        }
        /* A tentative update may be acknowledged and yet skipped, so it proves nothing. */
        bool moves_baseline =
            self->mask[i] & shape->composite[i] && !(flags & ENT_PAIR_UNCONFIRMED);
        ent_sent sent = {self->mask[i], (uint16_t)self->alias, (uint8_t)i,
                         (uint8_t)((i ? 0 : kind) | (moves_baseline ? ENT_SENT_HISTORY : 0))};
        if (sent.mask || sent.kind)
            ent_flight_note(witness, sent);
    }
}

/* False if it is too large for any bundle. */
static bool send_bytes(record *self, const uint8_t *body, size_t size)
{
    ent_build *build = self->build;
    size_t head_size = write_head(self, size);
    if (head_size + size > build->record_limit)
        return false;
    if (!ent_bundle_add(build, self->head, head_size, body, size))
        return true;
    if (build->sync->is_counting) {
        ent_writer again = ent_writer_of(build->worker->record.items, build->record_limit);
        count_traffic(self, head_size + size);
        ent_write_update(&again, &self->update);
        self->update.traffic = NULL;
    }
    note_sent(self);
    return true;
}

static bool is_empty(const record *self)
{
    return !ent_mask_any(self->mask, self->update.shape->words) &&
           self->update.level == ENT_SAME_LEVEL && !(self->pair->flags & ENT_PAIR_ENTER_DUE);
}

static bool send_encoded(record *self)
{
    if (is_empty(self))
        return true;
    ent_writer out = ent_writer_of(self->build->worker->record.items, self->build->record_limit);
    ent_write_update(&out, &self->update);
    return !out.status && send_bytes(self, out.start, ent_writer_size(&out));
}

static bool encode_transfer(record *self, ent_buffer *bytes)
{
    ent_witness *witness = self->build->witness;
    size_t head_size = write_head(self, 0);
    for (size_t room = 4 * (size_t)self->build->record_limit + 64;;
         room = 2 * (size_t)bytes->capacity) {
        if (!ENT_RESERVE(&witness->heap, bytes, room))
            return ent_witness_fail(witness, ENT_ERR_MEMORY);
        ent_writer out = ent_writer_of(bytes->items, bytes->capacity);
        ent_write_byte(&out, ENT_MESSAGE_BUNDLE);
        ent_write_bytes(&out, self->head, head_size);
        ent_write_update(&out, &self->update);
        ent_write_byte(&out, ENT_RECORD_ESCAPE);
        ent_write_byte(&out, ENT_RECORD_END);
        if (!out.status) {
            bytes->count = (uint32_t)ent_writer_size(&out);
            return true;
        }
    }
}

static void send_transfer(record *self)
{
    ent_build *build = self->build;
    ent_buffer *bytes = &build->witness->transfers.bytes;
    ent_pair *pair = self->pair;
    bool is_enter = pair->flags & ENT_PAIR_ENTER_DUE;
    self->update.near = NULL;
    if (!is_enter)
        self->update.level = ENT_SAME_LEVEL;
    /* The reliable lane must not overtake the entity's creation. */
    if (pair->flags & (ENT_PAIR_UNCONFIRMED | ENT_PAIR_TRANSFER) ||
        !ent_transfer_may_start(build, pair->flags & ENT_PAIR_OWNED) ||
        !encode_transfer(self, bytes))
        return;
    if (build->sync->is_counting) {
        count_traffic(self, bytes->count);
        encode_transfer(self, bytes);
    }
    ent_transfer transfer = {.id = self->update.entity->id,
                             .tick = build->tick,
                             .words = self->update.shape->words,
                             .alias = (uint16_t)self->alias,
                             .is_enter = is_enter,
                             .is_owned = pair->flags & ENT_PAIR_OWNED};
    take_from_pending(self);
    pair->flags |= ENT_PAIR_TRANSFER;
    ent_transfer_start(build, transfer, self->mask);
}

/* Creation is sent whole. Otherwise the small values go at once, and only the large ones wait. */
static void send_oversized(record *self)
{
    uint32_t words = self->update.shape->words;
    uint64_t large[ENT_MAX_MASK_WORDS] = {0};
    if (self->pair->flags & ENT_PAIR_ENTER_DUE) {
        send_transfer(self);
        return;
    }
    memcpy(large, self->mask, words * sizeof *large);
    memset(self->mask, 0, sizeof self->mask);
    for (ent_bits it = ent_bits_of(large, words); ent_bits_next(&it);) {
        uint8_t room[SMALL_VALUE_BYTES];
        ent_writer out = ent_writer_of(room, sizeof room);
        ent_write_update_value(&out, &self->update, it.bit);
        if (!out.status) {
            ent_mask_remove(large, it.bit);
            ent_mask_add(self->mask, it.bit);
        }
    }
    if (!send_encoded(self)) {
        for (uint32_t i = 0; i < words; i++) {
            large[i] |= self->mask[i];
            self->mask[i] = 0;
        }
        send_encoded(self);
    }
    memcpy(self->mask, large, words * sizeof *large);
    if (ent_mask_any(large, words))
        send_transfer(self);
}

/* Fills in the mask. False when nothing may be sent until a transfer has arrived. */
static bool choose_properties(record *self)
{
    const ent_witness *witness = self->build->witness;
    const ent_pair *pair = self->pair;
    const uint64_t *allowed = ent_pair_allowed(pair, self->update.shape);
    const ent_transfer *transfer =
        pair->flags & ENT_PAIR_TRANSFER ? ent_transfer_of_alias(witness, self->alias) : NULL;
    for (uint32_t i = 0; i < self->update.shape->words; i++)
        self->mask[i] = *pending_of(self, i) & allowed[i] & ~(transfer ? transfer->mask[i] : 0);
    if (pair->flags & ENT_PAIR_ENTER_DUE)
        return !witness->transfers.list.count ||
               !ent_transfer_may_undo(witness, self->update.entity->id,
                                      pair->flags & ENT_PAIR_OWNED);
    return !transfer || !transfer->is_enter;
}

static void send_owed(record *self, const ent_review *review)
{
    const ent_build *build = self->build;
    const ent_pair *pair = self->pair;
    ent_update *update = &self->update;
    const ent_shape *shape = update->shape;
    const ent_trail *trail = &self->subject->trail;
    uint64_t beacon = ent_pair_beacon(build->sync->beacons.items, pair)->news;

    if (shape->history_count)
        update->baselines = ent_pair_baselines(build->witness, self->alias);
    if (!(pair->flags & ENT_PAIR_OWNED) && pair->flags & ENT_PAIR_LEVEL_DUE)
        update->level = pair->level;
    if (shape->has_near_form && review->is_placed &&
        ent_pair_age(pair, build->tick) >= build->unsure_ticks &&
        ent_trail_age(trail, build->tick) >= build->unsure_ticks)
        update->near = trail;
    bool needs_only_news = !shape->history_count || check_histories(self);

    if (beacon & ENT_NEWS_SHARED && needs_only_news && review->is_current) {
        const ent_news *news = ent_news_of(beacon);
        ent_cut cut = news->cuts[ent_pair_row(pair)][update->near ? ENT_CUT_NEAR : ENT_CUT_WHOLE];
        if (!cut.size ||
            (cut.size != ENT_NOT_CUT && send_bytes(self, (const uint8_t *)news + cut.at, cut.size)))
            return;
    }
    if (!send_encoded(self))
        send_oversized(self);
}

static bool is_settled(const record *self)
{
    const ent_shape *shape = self->update.shape;
    uint64_t owed =
        self->pair->flags & (ENT_PAIR_ENTER_DUE | ENT_PAIR_LEVEL_DUE | ENT_PAIR_TRANSFER);
    for (uint32_t i = 0; i < shape->words; i++)
        owed |= *pending_of(self, i) & ent_pair_allowed(self->pair, shape)[i];
    return !owed;
}

static void settle(const record *self, const ent_review *review)
{
    const ent_build *build = self->build;
    const ent_shape *shape = self->update.shape;
    ent_pair *pair = self->pair;
    if (!review->is_placed)
        ent_pair_stamp(pair, build->tick);
    ent_pair_clear(pair, ENT_PAIR_WAITING);
    /* Copied news may hold a near position, which is safe once the last whole one has a fate. */
    if (build->witness->def.unreliable && (pair->flags & ENT_PAIR_UNCONFIRMED ||
                                           ent_pair_age(pair, build->tick) < build->unsure_ticks))
        return;
    ent_pair_clear(pair, ENT_PAIR_UNSETTLED);
    pair->mark = review->band & ENT_MAX_MARK;
    ent_page *page = ent_page_of(build->witness, self->alias);
    uint64_t withheld = *ent_shape_row(shape, ENT_LEVEL_ROWS) & ~*ent_pair_allowed(pair, shape);
    page->withholding &= ~ent_alias_bit(self->alias);
    if (withheld & ~*pending_of(self, 0) && !(pair->flags & ENT_PAIR_OWNED))
        page->withholding |= ent_alias_bit(self->alias);
}

void ent_record_send(ent_build *build, const ent_review *review)
{
    ent_witness *witness = build->witness;
    ent_pair *pair = ent_pair_of(witness, review->alias);
    const ent_subject *subject = &build->sync->subjects[pair->seat];
    record self;
    self.build = build;
    self.mask[0] = 0;
    self.pair = pair;
    self.alias = review->alias;
    self.subject = subject;
    self.update = (ent_update){subject->shape, ent_seat_entity(build->sync, pair->seat),
                               subject->published, self.mask, .level = ENT_SAME_LEVEL};
    if (!build->is_full && choose_properties(&self))
        send_owed(&self, review);
    if (is_settled(&self)) {
        settle(&self, review);
        return;
    }
    if (!(pair->flags & ENT_PAIR_WAITING))
        ent_pair_stamp(pair, build->tick);
    pair->flags |= ENT_PAIR_WAITING;
    witness->waiting_count++;
}

void ent_record_review_and_send(ent_build *build, uint32_t alias)
{
    ent_review review;
    if (ent_view_review(build, alias, &review))
        ent_record_send(build, &review);
}

static void send_leave(ent_build *build, uint16_t alias)
{
    ent_witness *witness = build->witness;
    ent_sent sent = {.alias = alias, .kind = ENT_SENT_LEAVE};
    uint8_t head[MAX_HEAD_BYTES] = {ENT_RECORD_ESCAPE, ENT_RECORD_LEAVE};
    ent_writer out = {head, head + 2, head + sizeof head, ENT_OK};
    ent_write_varint(&out, alias);
    /* A transfer or a call still on its way would arrive after the leave. */
    if (ent_transfer_of_alias(witness, alias) || ent_calls_hold(&witness->calls, alias) ||
        !ent_bundle_add(build, head, ent_writer_size(&out), NULL, 0))
        return;
    ent_page_of(witness, alias)->leaving &= ~ent_alias_bit(alias);
    witness->leaving_count--;
    if (witness->def.unreliable)
        ent_flight_note(witness, sent);
    else
        ent_sent_arrived(witness, &sent, build->tick);
}

void ent_record_send_leaves(ent_build *build)
{
    ent_witness *witness = build->witness;
    for (uint32_t number = 0; number < witness->pages.count; number++) {
        for (uint64_t rest = witness->pages.items[number]->leaving; rest; rest &= rest - 1)
            send_leave(build, (uint16_t)(number * ENT_PAGE_PAIRS + ent_lowest_bit(rest)));
    }
    witness->waiting_count += witness->leaving_count;
}
