/* The numbered bundles that are neither acknowledged nor known to be lost, and what each held. */
#ifndef ENT_SENT_PACKET_H
#define ENT_SENT_PACKET_H

#include "server/view/view.h"

/* ent_sent_record.kind */
enum {
    ENT_SENT_VALUES = 0,
    ENT_SENT_LEVEL = 1, /* and the properties that `held_class` lacks */
    ENT_SENT_WHOLE = 2, /* and a value that no tick accounts for, so its loss calls for an enter */
    ENT_SENT_ENTER = 4,
    ENT_SENT_LEAVE = 8
};

/* Records about some entries of one page. Their aliases are not used again until the bundle has a
 * fate. */
typedef struct ent_sent_record {
    uint64_t entries;
    uint32_t wait; /* they had been sent everything up to this many ticks before */
    uint16_t page;
    uint8_t kind;
    uint8_t held_class; /* before a change of level */
} ent_sent_record;

typedef struct ent_sent_packet {
    uint32_t tick;         /* the low bits */
    uint32_t wait;         /* the longest of its records' */
    uint16_t record_count; /* zero for a probe */
    uint8_t kinds;         /* of all its records */
} ent_sent_packet;

/* Oldest first. */
typedef struct ent_sent_packets {
    ENT_ARRAY(ent_sent_packet) packets;
    ENT_ARRAY(ent_sent_record) records;
    uint32_t first_record; /* those before it have had their fate */
    uint64_t last_number;  /* of the newest bundle; they count from one */
    uint64_t lost_count;
} ent_sent_packets;

static inline bool ent_sent_awaits_answer(const ent_sent_packets *sent)
{
    return sent->records.count > sent->first_record;
}

/* Makes room for one more record. */
bool ent_sent_grow(ent_sent_packets *sent, ent_heap *heap);

/* Notes something about the newest bundle. False when out of memory. */
ENT_INLINE bool ent_sent_note(ent_sent_packets *sent, ent_heap *heap, ent_sent_record record)
{
    if (sent->records.count == sent->records.capacity && !ent_sent_grow(sent, heap))
        return false;
    ent_sent_packet *packet = &sent->packets.items[sent->packets.count - 1];
    sent->records.items[sent->records.count++] = record;
    packet->record_count++;
    packet->kinds |= record.kind;
    packet->wait = record.wait > packet->wait ? record.wait : packet->wait;
    return true;
}

typedef struct ent_unacked {
    uint32_t ticks;        /* every bundle from this many ticks ago or more has had its fate */
    uint32_t position_age; /* no entry that is current has a position older than this */
} ent_unacked;

ENT_INLINE ent_unacked ent_sent_unacked(const ent_sent_packets *sent, uint64_t tick)
{
    ent_unacked most = {1, 1};
    for (uint32_t i = sent->packets.count; i--;) {
        const ent_sent_packet *packet = &sent->packets.items[i];
        uint32_t age = (uint32_t)tick - packet->tick;
        if (!packet->record_count)
            continue;
        most.ticks = age + 1;
        most.position_age =
            age + packet->wait > most.position_age ? age + packet->wait : most.position_age;
    }
    return most;
}

/* What follows from a record's arrival. On a stream that is at once. */
static inline void ent_sent_arrived(ent_view *view, const ent_sent_record *record)
{
    /* Every bundle that meant the entity that left is older than this one, so it would be dropped.
     */
    if (record->kind == ENT_SENT_LEAVE)
        view->pages.items[record->page]->taken &= ~record->entries;
    else if (record->kind == ENT_SENT_ENTER)
        view->pages.items[record->page]->unconfirmed &= ~record->entries;
}

/* Reads an acknowledgement, at the end of `tick`. `*is_news` says whether it settled any fate. */
ent_status ent_sent_read_ack(ent_sent_packets *sent, ent_view *view, ent_reader *in, uint64_t tick,
                             bool *is_news);
void ent_sent_trim(ent_sent_packets *sent, ent_heap *heap);
/* Forgets the bundles, and keeps the counts. */
void ent_sent_clear(ent_sent_packets *sent, ent_heap *heap);

#endif
