/* The innermost loops of a tick: copying news to the pairs that are up to date. Each copy has a
 * fixed size and no branch on what changed. Whatever does not fit goes the long way, which gives
 * the same bytes and opens a new bundle. */
#include "witness.h"

enum {
    MAX_ALIAS_BYTES = 4,
    SHORT_PAGES = ENT_RECORD_ESCAPE / ENT_PAGE_PAIRS /* whose aliases all take one byte */
};

/* The open bundle and one page, held in registers while records are copied. */
typedef struct run {
    uint8_t *at, *limit;
    const ent_beacon *beacons;
    ent_page *page;
    uint32_t first; /* the page's first alias */
    bool is_short;
} run;

/* Returns where the update goes. */
ENT_INLINE uint8_t *put_alias(const run *self, uint32_t index)
{
    uint32_t alias = self->first + index;
    if (self->is_short || alias < ENT_RECORD_ESCAPE) {
        *self->at = (uint8_t)alias;
        return self->at + 1;
    }
    *self->at = ENT_RECORD_ESCAPE;
    ent_writer out = {self->at, self->at + 1, self->at + MAX_ALIAS_BYTES, ENT_OK};
    ent_write_varint(&out, alias - ENT_RECORD_ESCAPE + ENT_RECORD_WIDE_ALIAS);
    return out.at;
}

ENT_INLINE uint64_t news_of(const run *self, uint32_t index)
{
    return ent_pair_beacon(self->beacons, &self->page->pairs[index])->news;
}

/* These two copy to the pairs in `indexes`, and return those that are left. */

ENT_INLINE uint64_t copy_moves(run *self, uint64_t indexes)
{
    for (; indexes && self->at < self->limit; indexes &= indexes - 1) {
        uint32_t index = ent_lowest_bit(indexes);
        uint64_t news = news_of(self, index);
        uint8_t *update = self->at + 1;
        if (self->is_short) {
            ent_store_le(self->at, news, 8);
            put_alias(self, index);
        } else {
            ent_store_le(update = put_alias(self, index), news >> 8, 8);
        }
        self->at = update + ent_move_size(news) - 1;
    }
    return indexes;
}

ENT_INLINE ent_cut cut_for(const ent_news *news, uint32_t row, uint32_t unsure_ticks,
                           bool is_unreliable)
{
    bool is_far = is_unreliable && news->near_age < unsure_ticks;
    return news->cuts[row][is_far ? ENT_CUT_WHOLE : ENT_CUT_NEAR];
}

static uint32_t cut_size(const ent_build *build, const ent_pair *pair)
{
    const ent_news *news = ent_news_of(ent_pair_beacon(build->sync->beacons.items, pair)->news);
    return cut_for(news, ent_pair_row(pair), build->unsure_ticks, build->witness->def.unreliable)
        .size;
}

ENT_INLINE uint64_t copy_shared(const ent_build *build, run *self, uint64_t indexes,
                                uint32_t first_row, ent_sent **sent)
{
    uint32_t unsure_ticks = build->unsure_ticks;
    for (; indexes && self->at < self->limit; indexes &= indexes - 1) {
        uint32_t index = ent_lowest_bit(indexes), level = self->page->pairs[index].level;
        const ent_news *news = ent_news_of(news_of(self, index));
        ent_cut cut = cut_for(news, first_row + level, unsure_ticks, sent);
        if (ENT_UNLIKELY(cut.size > ENT_COPY_BYTES))
            break;
        uint8_t *update = put_alias(self, index);
        memcpy(update, (const uint8_t *)news + cut.at, ENT_COPY_BYTES);
        self->at += cut.size + ((size_t)(update - self->at) & (0 - (size_t)(cut.size != 0)));
        if (sent) {
            **sent = (ent_sent){news->changed, (uint16_t)(self->first + index), 0, ENT_SENT_VALUES};
            *sent += cut.size != 0;
        }
    }
    return indexes;
}

/* Leaves in `found` what it could not copy. */
ENT_INLINE void copy_page(ent_build *build, uint32_t number, ent_findings *found,
                          uint32_t first_row, bool is_short, bool is_unreliable)
{
    ent_witness *witness = build->witness;
    ent_buffer *bytes = &build->worker->packets;
    ent_flights *flights = &witness->flights;
    uint32_t room = ent_outbox_room(&witness->outbox), most = MAX_ALIAS_BYTES + ENT_COPY_BYTES;
    if (room < most ||
        (is_unreliable && !ENT_RESERVE_MORE(&witness->heap, &flights->sent, ENT_PAGE_PAIRS + 1)))
        return;
    uint8_t *start = bytes->items + bytes->count;
    run self = {start,
                start + room - most + 1,
                build->sync->beacons.items,
                witness->pages.items[number],
                number * ENT_PAGE_PAIRS,
                is_short};
    uint64_t moved = found->moved;
    moved ^= found->moved = copy_moves(&self, moved);
    if (is_unreliable) {
        ent_sent *first = flights->sent.items + flights->sent.count, *sent = first;
        *sent = (ent_sent){moved, (uint16_t)self.first, 0, ENT_SENT_MOVES};
        sent += moved != 0;
        found->shared = copy_shared(build, &self, found->shared, first_row, &sent);
        flights->sent.count += (uint32_t)(sent - first);
        flights->bundles.items[flights->bundles.count - 1].sent_count += (uint32_t)(sent - first);
    } else {
        found->shared = copy_shared(build, &self, found->shared, first_row, NULL);
    }
    bytes->count += (uint32_t)(self.at - start);
}

/* Whether the first of them has any bytes, so that a bundle opened for it is not left empty. */
static bool starts_with_bytes(const ent_build *build, uint32_t number, const ent_findings *found)
{
    if (found->moved)
        return true;
    const ent_pair *pair =
        &build->witness->pages.items[number]->pairs[ent_lowest_bit(found->shared)];
    uint32_t size = cut_size(build, pair);
    return size && size <= ENT_COPY_BYTES;
}

static void copy_some(ent_build *build, uint32_t number, ent_findings *found, uint32_t first_row)
{
    if (!build->witness->outbox.open_at && starts_with_bytes(build, number, found))
        ent_bundle_open_if_room(build, MAX_ALIAS_BYTES + ENT_COPY_BYTES);
    if (build->is_full || build->witness->status || build->sync->is_counting)
        return;
    if (build->witness->def.unreliable)
        copy_page(build, number, found, first_row, false, true);
    else if (number < SHORT_PAGES)
        copy_page(build, number, found, first_row, true, false);
    else
        copy_page(build, number, found, first_row, false, false);
}

void ent_copy_news(ent_build *build, uint32_t number, ent_findings *found, uint32_t first_row)
{
    while (found->moved | found->shared) {
        copy_some(build, number, found, first_row);
        uint64_t *left = found->moved ? &found->moved : &found->shared;
        if (!*left)
            return;
        ent_record_review_and_send(build, number * ENT_PAGE_PAIRS + ent_lowest_bit(*left));
        *left &= *left - 1;
    }
}

void ent_copy_withheld(const ent_build *build, uint32_t number, uint64_t shared)
{
    const ent_beacon *beacons = build->sync->beacons.items;
    ent_page *page = build->witness->pages.items[number];
    for (shared &= page->withholding; shared; shared &= shared - 1) {
        uint32_t index = ent_lowest_bit(shared);
        page->pending[index] |=
            ent_news_of(ent_pair_beacon(beacons, &page->pairs[index])->news)->changed;
    }
}

uint64_t ent_copy_size(const ent_build *build)
{
    const ent_witness *witness = build->witness;
    uint64_t most = 0;
    for (uint32_t number = 0; number < witness->pages.count; number++) {
        ent_findings found = build->findings[number];
        most += (uint64_t)ent_bit_count(found.moved) * (MAX_ALIAS_BYTES + sizeof(uint64_t) - 1);
        const ent_pair *pairs = witness->pages.items[number]->pairs;
        for (; found.shared; found.shared &= found.shared - 1)
            most += MAX_ALIAS_BYTES + cut_size(build, &pairs[ent_lowest_bit(found.shared)]);
    }
    return most;
}
