/* What becomes of numbered bundles. An acknowledged one confirms creations and frees aliases; a
 * lost one puts its entries behind again, so that their latest values go. */
#include "sent_packet.h"

static void close_gap(ent_sent_packets *sent)
{
    sent->records.count -= sent->first_record;
    if (sent->first_record)
        memmove(sent->records.items, sent->records.items + sent->first_record,
                sent->records.count * sizeof(ent_sent_record));
    sent->first_record = 0;
}

/* Half the room is free afterwards, so that moving records costs a constant for each. */
bool ent_sent_grow(ent_sent_packets *sent, ent_heap *heap)
{
    close_gap(sent);
    return ENT_RESERVE(heap, &sent->records, 2 * (size_t)sent->records.count + 1);
}

static void lose_entry(ent_view *view, const ent_sent_record *record, uint32_t alias,
                       uint64_t sent_tick)
{
    ent_view_entry *entry = ent_entry_of(view, alias);
    if (record->kind & (ENT_SENT_ENTER | ENT_SENT_WHOLE)) {
        ent_entry_owe_enter(view, alias, sent_tick);
        return;
    }
    ent_entry_rewind(view, alias, sent_tick - record->wait, sent_tick);
    if (record->kind & ENT_SENT_LEVEL) {
        if (record->held_class > entry->held_class)
            entry->held_class = record->held_class;
        entry->best_class = entry->held_class;
        entry->flags |= ENT_ENTRY_LEVEL_DUE;
        ent_page_of(view, alias)->irregular |= ent_alias_bit(alias);
    }
}

static void lose(ent_view *view, const ent_sent_record *record, uint64_t sent_tick)
{
    uint32_t first = record->page * (uint32_t)ENT_PAGE_ENTRIES;
    uint64_t rest = record->entries;
    if (record->kind == ENT_SENT_LEAVE) {
        for (; rest; rest &= rest - 1)
            ent_entry_owe_leave(view, first + ent_lowest_bit(rest));
        return;
    }
    for (rest &= view->pages.items[record->page]->present; rest; rest &= rest - 1)
        lose_entry(view, record, first + ent_lowest_bit(rest), sent_tick);
}

/* Settles the oldest `count`, the newest of which is bit zero of the bitmap. */
static void settle(ent_sent_packets *sent, ent_view *view, uint32_t count, ent_bytes bitmap,
                   uint64_t tick)
{
    for (uint32_t i = 0; i < count; i++) {
        const ent_sent_packet *packet = &sent->packets.items[i];
        uint32_t age = count - 1 - i, first = sent->first_record;
        bool has_arrived = age / 8 < bitmap.size && bitmap.data[age / 8] >> (age % 8) & 1;
        sent->first_record += packet->record_count;
        if (has_arrived && !(packet->kinds & (ENT_SENT_ENTER | ENT_SENT_LEAVE)))
            continue;
        sent->lost_count += !has_arrived && packet->record_count;
        for (uint32_t k = first; k < sent->first_record; k++) {
            if (has_arrived)
                ent_sent_arrived(view, &sent->records.items[k]);
            else
                lose(view, &sent->records.items[k], tick - ((uint32_t)tick - packet->tick));
        }
    }
    sent->packets.count -= count;
    for (uint32_t i = 0; i < sent->packets.count; i++)
        sent->packets.items[i] = sent->packets.items[i + count];
}

ent_status ent_sent_read_ack(ent_sent_packets *sent, ent_view *view, ent_reader *in, uint64_t tick,
                             bool *is_news)
{
    uint32_t age = (uint16_t)(sent->last_number - ent_read_uint(in, 2));
    ent_bytes bitmap = {.size = ent_read_at_most(in, ENT_WINDOW / 8)};
    bitmap.data = ent_read_bytes(in, bitmap.size);
    if (in->status)
        return in->status;
    /* Half the numbers are of bundles not yet sent; so are any from before the first. */
    if (ent_reader_left(in) || age > INT16_MAX || age > sent->last_number)
        return ENT_ERR_MALFORMED;
    *is_news = age < sent->packets.count;
    if (*is_news)
        settle(sent, view, sent->packets.count - age, bitmap, tick);
    return ENT_OK;
}

void ent_sent_trim(ent_sent_packets *sent, ent_heap *heap)
{
    close_gap(sent);
    ENT_SHRINK(heap, &sent->records, 2 * (size_t)sent->records.count + ENT_PAGE_ENTRIES);
    ENT_SHRINK(heap, &sent->packets, sent->packets.count);
}

void ent_sent_clear(ent_sent_packets *sent, ent_heap *heap)
{
    ENT_RELEASE(heap, &sent->packets);
    ENT_RELEASE(heap, &sent->records);
    sent->first_record = 0;
}
