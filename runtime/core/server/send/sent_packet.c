/* What becomes of numbered bundles. An acknowledged one confirms creations and frees aliases; a
 * lost one puts its entries behind again, so that their latest values go. */
#include "sent_packet.h"

#include "server/view/baseline.h"

static void close_gap(ent_sent_packets *sent)
{
    sent->words.count -= sent->first_word;
    if (sent->first_word)
        memmove(sent->words.items, sent->words.items + sent->first_word,
                sent->words.count * sizeof *sent->words.items);
    sent->first_word = 0;
}

/* A third of the room is free afterwards, so that moving records costs a constant for each. */
bool ent_sent_grow(ent_sent_packets *sent, ent_heap *heap, uint32_t count)
{
    close_gap(sent);
    return ENT_RESERVE_MORE(heap, &sent->words, sent->words.count / 2 + count);
}

bool ent_sent_note_values(ent_sent_packets *sent, ent_heap *heap, const uint32_t *words,
                          uint32_t count)
{
    if (!ent_sent_reserve(sent, heap, count))
        return false;
    ent_sent_packet *packet = &sent->packets.items[sent->packets.count - 1];
    uint32_t *kept = sent->words.items + sent->words.count, greatest = 0;
    for (uint32_t i = 0; i < count; i++) {
        ENT_ASSERT(words[i] >> ENT_SENT_KIND_SHIFT == ENT_SENT_VALUES);
        kept[i] = words[i];
        greatest = words[i] > greatest ? words[i] : greatest;
    }
    if (greatest >> ENT_SENT_WAIT_SHIFT > packet->wait)
        packet->wait = greatest >> ENT_SENT_WAIT_SHIFT;
    sent->words.count += count;
    packet->word_count += count;
    return true;
}

ent_status ent_sent_read_ack(ent_sent_packets *sent, ent_reader *in, bool *is_news)
{
    uint32_t newer = (uint16_t)(sent->last_number - ent_read_uint(in, 2));
    uint32_t size = ent_read_at_most(in, ENT_WINDOW / 8);
    const uint8_t *bitmap = ent_read_bytes(in, size);
    if (in->status)
        return in->status;
    /* Half the numbers are of bundles not yet sent; so are any from before the first. */
    if (ent_reader_left(in) || newer > INT16_MAX || newer > sent->last_number)
        return ENT_ERR_MALFORMED;
    *is_news = sent->answered_count + newer < sent->packets.count;
    for (; sent->answered_count + newer < sent->packets.count; sent->answered_count++) {
        uint32_t age = sent->packets.count - newer - 1 - sent->answered_count;
        if (age / 8 < size && bitmap[age / 8] >> (age % 8) & 1)
            continue;
        ent_sent_packet *packet = &sent->packets.items[sent->answered_count];
        packet->is_lost = sent->blackout.is_on = true;
        sent->lost_count += packet->word_count > 0;
    }
    return ENT_OK;
}

/* Returns the word after it. */
ENT_INLINE const uint32_t *read_record(const uint32_t *words, ent_sent_record *record)
{
    *record =
        (ent_sent_record){*words & UINT16_MAX, *words >> ENT_SENT_WAIT_SHIFT & ENT_SENT_MAX_WAIT,
                          (ent_sent_kind)(*words >> ENT_SENT_KIND_SHIFT), 0};
    if (!ent_sent_has_more(record->kind))
        return words + 1;
    memcpy(&record->more, words + 1, sizeof record->more);
    return words + ENT_SENT_MAX_WORDS;
}

/* The class that sees what both do. */
static uint32_t common_class(const ent_sync_type *type, uint32_t one, uint32_t other)
{
    const ent_visibility_class *a = &type->classes[one], *b = &type->classes[other];
    if (one == other)
        return one;
    return ent_class_of(type, a->level > b->level ? a->level : b->level, a->groups & b->groups);
}

static void lose_level(ent_view *view, const ent_sync_table *table, uint32_t alias,
                       uint8_t held_class)
{
    ent_view_entry *entry = ent_entry_of(view, alias);
    const ent_sync_entity *source = &table->entities[ent_entry_index(view, alias)];
    entry->held_class =
        (uint8_t)common_class(ent_sync_type_of(table, source), held_class, entry->held_class);
    entry->best_class = entry->held_class;
    entry->flags |= ENT_ENTRY_LEVEL_DUE;
    ent_page_of(view, alias)->irregular |= ent_alias_bit(alias);
}

static void lose(ent_view *view, const ent_sync_table *table, const ent_sent_record *record,
                 uint64_t sent_tick)
{
    uint32_t alias = record->alias;
    uint64_t present = ent_page_of(view, alias)->present;
    ent_baselines_lose(view, alias / ENT_PAGE_ENTRIES,
                       record->kind == ENT_SENT_DELTAS ? record->more : ent_alias_bit(alias),
                       sent_tick);
    if (record->kind == ENT_SENT_LEAVE) {
        ent_entry_owe_leave(view, alias);
    } else if (record->kind == ENT_SENT_DELTAS) {
        for (uint64_t rest = record->more & present; rest; rest &= rest - 1)
            ent_entry_rewind(view, alias + ent_lowest_bit(rest), sent_tick - 1, sent_tick);
    } else if (present & ent_alias_bit(alias) && record->kind >= ENT_SENT_WHOLE) {
        /* An enter that is on its way is newer than this. Only one may be, or the first to be
         * confirmed would be taken for the last. */
        if (record->kind == ENT_SENT_ENTER ||
            !(ent_page_of(view, alias)->unconfirmed & ent_alias_bit(alias)))
            ent_entry_owe_enter(view, alias, sent_tick);
    } else if (present & ent_alias_bit(alias)) {
        ent_entry_rewind(view, alias, sent_tick - record->wait, sent_tick);
        if (record->kind == ENT_SENT_LEVEL)
            lose_level(view, table, alias, (uint8_t)record->more);
    }
}

/* Probes count neither way, since a link may pass those and drop all that is larger. Nor does the
 * time in which no bundle was on its way. */
static void follow_blackout(ent_sent_packets *sent, uint32_t tick)
{
    ent_blackout *blackout = &sent->blackout;
    uint32_t age = 0;
    for (uint32_t i = 0; i < sent->answered_count; i++) {
        const ent_sent_packet *packet = &sent->packets.items[i];
        if (packet->word_count && !packet->is_lost) {
            *blackout = (ent_blackout){0};
            return;
        }
        if (packet->word_count && !age)
            age = tick - packet->tick;
    }
    if (!age)
        return;
    if (blackout->rounds && tick - blackout->latest_tick < age)
        age = tick - blackout->latest_tick;
    blackout->rounds++;
    blackout->ticks += age;
    blackout->latest_tick = tick;
}

void ent_sent_settle(ent_sent_packets *sent, ent_view *view, const ent_sync_table *table)
{
    uint64_t tick = table->tick;
    uint32_t count = sent->answered_count;
    if (sent->blackout.is_on)
        follow_blackout(sent, (uint32_t)tick);
    for (const ent_sent_packet *packet = sent->packets.items; packet < sent->packets.items + count;
         packet++) {
        uint32_t first = sent->first_word;
        sent->first_word += packet->word_count;
        if (!packet->word_count || !(packet->is_lost || packet->moves_alias))
            continue;
        const uint32_t *at = sent->words.items + first, *end = at + packet->word_count;
        for (ent_sent_record record; at < end;) {
            at = read_record(at, &record);
            if (packet->is_lost)
                lose(view, table, &record, tick - ((uint32_t)tick - packet->tick));
            else
                ent_sent_arrived(view, record.kind, record.alias);
        }
    }
    sent->packets.count -= count;
    sent->answered_count = 0;
    for (uint32_t i = 0; i < sent->packets.count; i++)
        sent->packets.items[i] = sent->packets.items[i + count];
}

void ent_sent_trim(ent_sent_packets *sent, ent_heap *heap)
{
    close_gap(sent);
    ENT_SHRINK(heap, &sent->words, 2 * (size_t)sent->words.count + ENT_PAGE_ENTRIES);
    ENT_SHRINK(heap, &sent->packets, sent->packets.count);
}

void ent_sent_clear(ent_sent_packets *sent, ent_heap *heap)
{
    ENT_RELEASE(heap, &sent->packets);
    ENT_RELEASE(heap, &sent->words);
    sent->first_word = sent->answered_count = 0;
}
