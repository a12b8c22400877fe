/* The innermost loops of a tick: copying deltas to the entries that are current. Each copy has a
 * fixed size and no branch on what changed. An entry that a delta does not suit falls behind, and
 * gets a record of its own. */
#include "copy.h"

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

/* These two copy to `entries` until the bundle is full, and return those that are left. */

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

ENT_INLINE uint64_t copy_shared(run *self, uint64_t entries, bool checks_age)
{
    for (; entries; entries &= entries - 1) {
        size_t nth = ent_lowest_bit(entries), alias = self->first + nth;
        const ent_delta *delta = ent_delta_of(hot_word(self, nth));
        uint32_t class_number = ent_page_class(self->page, nth);
        ent_delta_span span = checks_age
                                  ? ent_delta_span_for(delta, class_number, self->position_age)
                                  : delta->spans[class_number];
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
        self->at += size;
    }
    return entries;
}

typedef struct page_work {
    uint32_t number;
    uint64_t moved, shared;
} page_work;

/* Fills the open bundle, and leaves in `work` what it could not copy. Returns the room that the
 * next record wants. */
ENT_INLINE uint32_t copy_some(ent_sender *sender, page_work *work, bool is_short,
                              bool is_unreliable)
{
    ent_view_page *page = sender->view->pages.items[work->number];
    uint8_t *start = ent_outbox_at(sender->outbox);
    run self = {.at = start,
                .end = start + ent_outbox_room(sender->outbox),
                .hots = sender->table->hots.items,
                .page = page,
                .first = (size_t)work->number * ENT_PAGE_ENTRIES,
                .position_age = is_unreliable ? sender->unacked.position_age : 1,
                .record_limit = sender->record_limit,
                .is_short = is_short};
    uint64_t copied = work->moved | work->shared;
    ENT_ASSERT(ent_outbox_has_slack(sender->outbox) && !(copied & (page->behind | ~page->present)));
    work->moved = copy_moves(&self, work->moved, is_unreliable);
    if (!work->moved)
        work->shared = copy_shared(&self, work->shared, is_unreliable);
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

static bool copy_all(ent_sender *sender)
{
    const ent_view *view = sender->view;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        ent_view_page *page = view->pages.items[number];
        const ent_scan_masks *found = &sender->found[number];
        uint64_t tentative = (found->moved | found->shared) & page->present & page->unconfirmed;
        if (tentative)
            ent_page_fall_behind(page, tentative, sender->tick - 1);
        uint64_t current = page->present & ~page->behind;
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
    sender->is_full = false;
    return false;
}
