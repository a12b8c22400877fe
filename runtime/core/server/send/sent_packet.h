/* The numbered bundles that are neither acknowledged nor known to be lost, and what each held.
 *
 * An acknowledgement only notes their fates. What follows from those is left to the witness's next
 * build, which runs on a worker and has the view in its cache. */
#ifndef ENT_SENT_PACKET_H
#define ENT_SENT_PACKET_H

#include "server/view/view_entry.h"

typedef enum ent_sent_kind {
    ENT_SENT_VALUES,
    ENT_SENT_DELTAS, /* this tick's, to some entries of the alias's page */
    ENT_SENT_LEVEL,  /* values, and the properties that `held_class` lacks */
    ENT_SENT_WHOLE,  /* a value that no tick accounts for, so that its loss calls for an enter */
    ENT_SENT_ENTER,
    ENT_SENT_LEAVE
} ent_sent_kind;

/* What a bundle says about one alias, which is not used again until the bundle has a fate. */
typedef struct ent_sent_record {
    uint32_t alias;
    uint32_t wait; /* the entry had been sent everything up to this many ticks before */
    ent_sent_kind kind;
    uint64_t more; /* the mask of ENT_SENT_DELTAS, or the `held_class` of ENT_SENT_LEVEL */
} ent_sent_record;

/* A record is kept as a word of its kind, wait and alias, and then two of `more` if it has that. */
enum {
    ENT_SENT_WAIT_SHIFT = 16,
    ENT_SENT_KIND_SHIFT = 29,
    ENT_SENT_MAX_WAIT = (1 << (ENT_SENT_KIND_SHIFT - ENT_SENT_WAIT_SHIFT)) - 1,
    ENT_SENT_MAX_WORDS = 3
};

static inline bool ent_sent_has_more(ent_sent_kind kind)
{
    return kind == ENT_SENT_DELTAS || kind == ENT_SENT_LEVEL;
}

typedef struct ent_sent_packet {
    uint32_t tick;       /* the low bits */
    uint32_t wait;       /* the longest of its records' */
    uint32_t word_count; /* zero for a probe */
    bool moves_alias;    /* it has an enter or a leave */
    bool is_lost;
} ent_sent_packet;

/* A time in which the client answers, but has had none of the bundles that hold anything. */
typedef struct ent_blackout {
    uint32_t rounds;      /* the ticks that have learnt of such a loss */
    uint32_t ticks;       /* for which those bundles were on their way */
    uint32_t latest_tick; /* of the rounds; the low bits */
    bool is_on;           /* or may be: a loss has been reported */
} ent_blackout;

enum {
    ENT_BLOCKED_ROUNDS = 8, /* of a blackout, after which chance is not the likely cause */
    ENT_BLOCKED_WINDOW = 4  /* bundles that may await an answer from then on */
};

/* Oldest first. */
typedef struct ent_sent_packets {
    ENT_ARRAY(ent_sent_packet) packets;
    ent_u32_array words;
    uint32_t first_word;     /* those before it are of no more use */
    uint32_t answered_count; /* of the packets, the ones whose fate is known */
    uint64_t last_number;    /* of the newest bundle; they count from one */
    uint64_t lost_count;
    ent_blackout blackout;
} ent_sent_packets;

static inline bool ent_sent_is_blocked(const ent_sent_packets *sent)
{
    return sent->blackout.rounds >= ENT_BLOCKED_ROUNDS;
}

/* Whether another bundle may go. The last place in the window is kept for a probe. */
static inline bool ent_sent_has_room(const ent_sent_packets *sent)
{
    return sent->packets.count < (ent_sent_is_blocked(sent) ? ENT_BLOCKED_WINDOW : ENT_WINDOW) - 1u;
}

static inline bool ent_sent_awaits_answer(const ent_sent_packets *sent)
{
    return sent->words.count > sent->first_word;
}

/* Makes room for that many more words. */
bool ent_sent_grow(ent_sent_packets *sent, ent_heap *heap, uint32_t count);

static inline bool ent_sent_reserve(ent_sent_packets *sent, ent_heap *heap, uint32_t count)
{
    return sent->words.count + count <= sent->words.capacity || ent_sent_grow(sent, heap, count);
}

static inline uint32_t ent_sent_word(ent_sent_record record)
{
    ENT_ASSERT(record.wait <= ENT_SENT_MAX_WAIT && record.alias <= ENT_MAX_ALIAS);
    return (uint32_t)record.kind << ENT_SENT_KIND_SHIFT | record.wait << ENT_SENT_WAIT_SHIFT |
           record.alias;
}

/* Notes something about the newest bundle. False when out of memory. */
ENT_INLINE bool ent_sent_note(ent_sent_packets *sent, ent_heap *heap, ent_sent_record record)
{
    if (!ent_sent_reserve(sent, heap, ENT_SENT_MAX_WORDS))
        return false;
    ent_sent_packet *packet = &sent->packets.items[sent->packets.count - 1];
    uint32_t *words = sent->words.items + sent->words.count, count = 1;
    packet->wait = record.wait > packet->wait ? record.wait : packet->wait;
    packet->moves_alias |= record.kind >= ENT_SENT_ENTER;
    if (ENT_UNLIKELY(record.wait > ENT_SENT_MAX_WAIT))
        record = (ent_sent_record){record.alias, 0, ENT_SENT_WHOLE, 0};
    words[0] = ent_sent_word(record);
    if (ent_sent_has_more(record.kind)) {
        memcpy(words + 1, &record.more, sizeof record.more);
        count = ENT_SENT_MAX_WORDS;
    }
    sent->words.count += count;
    packet->word_count += count;
    return true;
}

/* The same for many records of ENT_SENT_VALUES, given as their words. */
bool ent_sent_note_values(ent_sent_packets *sent, ent_heap *heap, const uint32_t *words,
                          uint32_t count);

typedef struct ent_unacked {
    uint32_t ticks;        /* every bundle from this many ticks ago or more has had its fate */
    uint32_t position_age; /* no entry that is current has a position older than this */
} ent_unacked;

ENT_INLINE ent_unacked ent_sent_unacked(const ent_sent_packets *sent, uint64_t tick)
{
    ent_unacked most = {1, 1};
    ENT_ASSERT(!sent->answered_count);
    for (uint32_t i = sent->packets.count; i--;) {
        const ent_sent_packet *packet = &sent->packets.items[i];
        uint32_t age = (uint32_t)tick - packet->tick;
        if (!packet->word_count)
            continue;
        most.ticks = age + 1;
        most.position_age =
            age + packet->wait > most.position_age ? age + packet->wait : most.position_age;
    }
    return most;
}

/* What follows from a record's arrival. On a stream that is at once. */
static inline void ent_sent_arrived(ent_view *view, ent_sent_kind kind, uint32_t alias)
{
    /* Every bundle that meant the entity that left is older than this one, so it would be dropped.
     */
    if (kind == ENT_SENT_LEAVE)
        ent_page_of(view, alias)->taken &= ~ent_alias_bit(alias);
    else if (kind == ENT_SENT_ENTER)
        ent_page_of(view, alias)->unconfirmed &= ~ent_alias_bit(alias);
}

/* `*is_news` says whether it told of any bundle's fate. */
ent_status ent_sent_read_ack(ent_sent_packets *sent, ent_reader *in, bool *is_news);
/* Draws the consequences of the fates that are known, and forgets those bundles. */
void ent_sent_settle(ent_sent_packets *sent, ent_view *view, const ent_sync_table *table);
void ent_sent_trim(ent_sent_packets *sent, ent_heap *heap);
/* Forgets the bundles, and keeps the counts. */
void ent_sent_clear(ent_sent_packets *sent, ent_heap *heap);

#endif
