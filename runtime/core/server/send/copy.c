/* The innermost loops of a tick: copying deltas to the entries that are current. Each copy has a
 * fixed size and no branch on what changed. An entry that a delta does not suit falls behind, and
 * gets a record of its own. */
#include "copy.h"

#include "moves.h"
#include "server/view/baseline.h"

enum {
    SHORT_PAGES = ENT_RECORD_ESCAPE / ENT_PAGE_ENTRIES /* whose aliases all take one byte */
};

/* So an update of one piece is never too large for a bundle. */
ENT_STATIC_ASSERT(ENT_MAX_ALIAS_BYTES + ENT_COPY_BYTES + ENT_BUNDLE_OVERHEAD <=
                      ENT_MIN_PACKET_BYTES &&
                  ENT_MIN_PACKET_BYTES <= ENT_MIN_BUDGET_BYTES / 2);

/* The open bundle and one page, held in registers while records are copied. */
typedef struct run {
    uint8_t *at, *end;
    const ent_sync_hot *hots;
    const ent_view_page *page;
    uint64_t unsuited;
    size_t first; /* the page's first alias */
    uint32_t position_age;
    uint32_t record_limit;
    uint32_t wanted; /* the size of the record that did not fit */
    bool is_short;
} run;

ENT_INLINE uint64_t hot_word(const run *self, size_t nth)
{
    return self->hots[self->page->scan.indexes[nth]].delta;
}

/* These two copy to `entries` until the bundle is full, and return those that are left. An update
 * that `has_move` in the same bundle goes without its header fields. */

ENT_INLINE uint64_t copy_moves(run *self, uint64_t entries, bool checks_age)
{
    uint32_t least_age = ent_move_age_bits(self->position_age);
    for (; entries; entries &= entries - 1) {
        size_t nth = ent_lowest_bit(entries), alias = self->first + nth;
        uint64_t word = hot_word(self, nth);
        uint8_t *update = self->at + 1;
        if (checks_age && ENT_UNLIKELY((word & ENT_MOVE_AGE_BITS) < least_age)) {
            self->unsuited |= entries & (0 - entries);
            continue;
        }
        if (self->is_short)
            ent_store_le(self->at, ent_move_bytes(word) | alias, 8);
        else
            ent_store_le(update = ent_put_alias(self->at, (uint32_t)alias),
                         ent_move_bytes(word) >> 8, 8);
        uint8_t *next = update - 1 + ent_move_record_size(word);
        if (ENT_UNLIKELY(next > self->end)) {
            self->wanted = (uint32_t)(next - self->at);
            break;
        }
        self->at = next;
    }
    return entries;
}

ENT_INLINE uint64_t copy_shared(run *self, uint64_t entries, bool checks_age, bool has_move)
{
    for (; entries; entries &= entries - 1) {
        size_t nth = ent_lowest_bit(entries), alias = self->first + nth;
        const ent_delta *delta = ent_delta_of(hot_word(self, nth));
        uint32_t class_number = ent_page_class(self->page, nth);
        ent_delta_span span = checks_age
                                  ? ent_delta_span_for(delta, class_number, self->position_age)
                                  : delta->spans[class_number];
        if (has_move && span.size != ENT_NO_SPAN)
            span.size =
                span.size > delta->motion_size + 1 ? (uint16_t)(span.size - delta->motion_size) : 0;
        uint8_t *update = self->at + 1;
        if (self->is_short)
            *self->at = (uint8_t)alias;
        else
            update = ent_put_alias(self->at, (uint32_t)alias);
        size_t size = span.size + ((size_t)(update - self->at) & (0 - (size_t)(span.size != 0)));
        const uint8_t *bytes = (const uint8_t *)delta + span.at;
        if (ENT_UNLIKELY(span.size > ENT_COPY_BYTES || self->at + size > self->end)) {
            if (size > self->record_limit) {
                self->unsuited |= entries & (0 - entries);
                continue;
            }
            if (size > (size_t)(self->end - self->at)) {
                self->wanted = (uint32_t)size;
                break;
            }
            ent_copy_pieces(update, bytes, span.size);
        }
        memcpy(update, bytes, ENT_COPY_BYTES);
        if (has_move)
            *update = *bytes & (uint8_t)~(ENT_UPDATE_LEVEL - 1);
        self->at += size;
    }
    return entries;
}

typedef struct page_work {
    uint32_t number;
    uint64_t moved, shared;
} page_work;

ENT_INLINE run start_run(const ent_sender *sender, uint32_t number, uint32_t room, bool is_short)
{
    uint8_t *start = ent_outbox_at(sender->outbox);
    return (run){.at = start,
                 .end = start + room,
                 .hots = sender->table->hots.items,
                 .page = sender->view->pages.items[number],
                 .first = (size_t)number * ENT_PAGE_ENTRIES,
                 .position_age = sender->unacked.position_age,
                 .record_limit = sender->record_limit,
                 .is_short = is_short};
}

/* Fills the open bundle, and leaves in `work` what it could not copy. Returns the room that the
 * next record wants. */
ENT_INLINE uint32_t copy_some(ent_sender *sender, page_work *work, bool is_short,
                              bool is_unreliable)
{
    ent_view_page *page = sender->view->pages.items[work->number];
    run self = start_run(sender, work->number, ent_outbox_room(sender->outbox), is_short);
    const uint8_t *start = self.at;
    uint64_t copied = work->moved | work->shared;
    ENT_ASSERT(ent_outbox_has_slack(sender->outbox) && !(copied & (page->behind | ~page->present)));
    work->moved = copy_moves(&self, work->moved, is_unreliable);
    if (!work->moved)
        work->shared = copy_shared(&self, work->shared, is_unreliable, false);
    copied &= ~(work->moved | work->shared | self.unsuited);
    sender->outbox->bytes->count += (uint32_t)(self.at - start);
    if (self.unsuited)
        ent_page_fall_behind(page, self.unsuited, sender->tick - 1);
    if (is_unreliable && self.at != start)
        ent_sender_note(sender,
                        (ent_sent_record){(uint32_t)self.first, 1, ENT_SENT_DELTAS, copied});
    return self.wanted;
}

static bool copy_page(ent_sender *sender, page_work work)
{
    bool is_short = work.number < SHORT_PAGES;
    for (uint32_t wanted = 0; work.moved | work.shared;) {
        if ((wanted || !sender->outbox->open_at) && !ent_bundle_open_next(sender, wanted))
            return false;
        if (sender->def->unreliable)
            wanted = is_short ? copy_some(sender, &work, true, true)
                              : copy_some(sender, &work, false, true);
        else
            wanted = is_short ? copy_some(sender, &work, true, false)
                              : copy_some(sender, &work, false, false);
    }
    return true;
}

/* ---- Moves ---- */

static void count_traffic(ent_sender *sender, const ent_view_page *page, uint32_t number,
                          uint64_t entries)
{
    for (; entries; entries &= entries - 1) {
        uint32_t nth = ent_lowest_bit(entries), index = page->scan.indexes[nth];
        ent_traffic_count_move(&sender->traffic, sender->table, index, sender->lag);
        if (!(sender->found[number].shared >> nth & 1))
            continue;
        ent_update update = ent_update_of(sender->table, index, 1);
        ent_update_select_listed(&update, &update.type->classes[ent_page_class(page, nth)],
                                 sender->catch_ups.listed.items);
        uint8_t head[2 * ENT_MAX_RECORD_HEAD_BYTES];
        const ent_delta *delta = ent_delta_of(sender->table->hots.items[index].delta);
        size_t size = (size_t)(ent_put_alias(head, number * ENT_PAGE_ENTRIES + nth) - head) +
                      delta->spans[ent_page_class(page, nth)].size - delta->motion_size;
        if (update.listed_count)
            ent_traffic_count(&sender->traffic, &sender->sharer, &update, (uint32_t)size);
    }
}

/* Adds to the open bundle, in at most `room` bytes, moves for the first of `entries`, each with the
 * rest of its delta. Returns the entries that want more room. */
static uint64_t copy_coded_some(ent_sender *sender, uint32_t number, uint64_t entries,
                                uint32_t room)
{
    const ent_view_page *page = sender->view->pages.items[number];
    ent_scan_masks *found = &sender->found[number];
    ent_moves moves;
    uint64_t left = ent_moves_join(&moves, sender, page, entries, room);
    if (!moves.entries)
        return left;
    uint32_t size = ENT_MAX_MOVES_HEAD_BYTES + moves.size;
    run self = start_run(sender, number, room - size, number < SHORT_PAGES);
    const uint8_t *start = self.at;
    uint64_t crowded = copy_shared(&self, moves.entries & found->shared, false, true);
    sender->outbox->bytes->count += (uint32_t)(self.at - start);
    if (crowded | self.unsuited)
        ent_moves_join(&moves, sender, page, moves.entries & ~(crowded | self.unsuited), size);
    if (!moves.entries)
        return left | crowded;
    ent_moves_add(sender, number, &moves);
    found->coded |= moves.entries;
    if (sender->def->unreliable)
        ent_sender_note(sender,
                        (ent_sent_record){(uint32_t)self.first, 1, ENT_SENT_DELTAS, moves.entries});
    if (sender->traffic.is_on)
        count_traffic(sender, page, number, moves.entries);
    return left | crowded;
}

/* Sends moves to the entries of a page that can take them, and leaves `kept` bytes of the budget.
 * Those that it does not reach are still to be served. */
static void copy_coded(ent_sender *sender, uint32_t number, uint32_t kept)
{
    const ent_view_page *page = sender->view->pages.items[number];
    const ent_outbox *outbox = sender->outbox;
    ent_scan_masks *found = &sender->found[number];
    uint64_t entries = (found->moved | found->shared) & page->present & ~page->behind &
                       ent_baselines_of(sender->view, number, sender->tick, sender->lag);
    ENT_ASSERT(!(entries & page->unconfirmed));
    for (bool needs_bundle = !outbox->open_at; entries; needs_bundle = true) {
        uint32_t least = kept + ENT_MIN_PACKET_BYTES;
        if (needs_bundle && (outbox->budget - ent_outbox_open_size(outbox) < least ||
                             !ent_bundle_open_next(sender, 0)))
            return;
        uint32_t left = outbox->budget - ent_outbox_open_size(outbox),
                 room = ent_outbox_room(outbox);
        left = left > kept ? left - kept : 0;
        uint64_t crowded = copy_coded_some(sender, number, entries, left < room ? left : room);
        if (needs_bundle && crowded == entries)
            return;
        entries = crowded;
    }
}

/* They leave room for the largest record, so that what is behind does not starve. */
void ent_copy_moves(ent_sender *sender)
{
    for (uint32_t number = 0;
         number < sender->view->pages.count && sender->lag < ENT_LAG_COUNT && !sender->is_full;
         number++)
        copy_coded(sender, number, sender->def->budget_bytes / 2);
}

static bool copy_all(ent_sender *sender)
{
    const ent_view *view = sender->view;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        ent_view_page *page = view->pages.items[number];
        const ent_scan_masks *found = &sender->found[number];
        uint64_t tentative = (found->moved | found->shared) & page->present & page->unconfirmed;
        if (tentative)
            ent_page_fall_behind(page, tentative, sender->tick - 1);
        if (sender->lag < ENT_LAG_COUNT)
            copy_coded(sender, number, 0);
        uint64_t current = page->present & ~page->behind & ~found->coded;
        if (!copy_page(sender,
                       (page_work){number, found->moved & current, found->shared & current}))
            return false;
    }
    return true;
}

/* All that copying changes of what has been built. */
typedef struct savepoint {
    ent_outbox outbox;
    uint32_t byte_count, packet_count, word_count;
    uint64_t last_number;
    ent_sent_packet open_packet;
} savepoint;

static savepoint save(const ent_sender *sender)
{
    const ent_sent_packets *sent = sender->sent;
    savepoint point = {*sender->outbox,     sender->outbox->bytes->count,
                       sent->packets.count, sent->words.count - sent->first_word,
                       sent->last_number,   {0}};
    if (sender->outbox->open_at && sent->packets.count)
        point.open_packet = sent->packets.items[sent->packets.count - 1];
    return point;
}

static void restore(ent_sender *sender, const savepoint *point)
{
    ent_sent_packets *sent = sender->sent;
    *sender->outbox = point->outbox;
    sender->outbox->bytes->count = point->byte_count;
    sent->packets.count = point->packet_count;
    sent->words.count = sent->first_word + point->word_count;
    sent->last_number = point->last_number;
    if (sender->outbox->open_at && sent->packets.count)
        sent->packets.items[sent->packets.count - 1] = point->open_packet;
}

bool ent_copy_deltas(ent_sender *sender)
{
    savepoint point = save(sender);
    if (copy_all(sender))
        return true;
    restore(sender, &point);
    for (uint32_t number = 0; number < sender->view->pages.count; number++)
        sender->found[number].coded = 0;
    sender->is_full = false;
    return false;
}
