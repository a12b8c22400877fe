/* One ordered stream of messages each way between two processes, over packets that may be lost,
 * repeated or reordered.
 *
 * Each end names its side of a link with a session number, and takes a larger one whenever it gives
 * the link up or restarts. Bytes flow only between two ends that have each seen the other's present
 * number, so a stream arrives once and in order, or both ends learn that it was cut.
 *
 * A message goes behind its size, and an empty one seals a batch. The receiver gets a whole batch
 * or none of it, so a stream is only ever cut between two. */
#ifndef ENT_LINK_H
#define ENT_LINK_H

#include "base/heap.h"
#include "base/wire.h"

enum {
    ENT_LINK_VERSION = 3,
    ENT_LINK_HEAD_BYTES = 54
};

/* What every packet starts with, after the version. */
typedef struct ent_link_head {
    uint8_t gap_count; /* they follow the head, and then come the stream's bytes */
    uint16_t from, to;
    uint64_t fingerprint;
    uint64_t session, peer_session;
    uint64_t received; /* of the other direction, with no gap */
    uint64_t offset;   /* of the bytes that follow, if any */
    uint32_t round;    /* counts the sender's ticks */
    uint32_t echo;     /* the last round whose gaps it has filled */
} ent_link_head;

/* A part of a stream that has not arrived. */
typedef struct ent_gap {
    uint64_t from, to;
    uint32_t asked_round; /* at the receiver; zero until it has asked */
} ent_gap;

typedef ENT_ARRAY(ent_gap) ent_gaps;

/* The numbers of both are offsets in the stream. */
typedef struct ent_link_out {
    ent_buffer bytes;
    uint32_t head;  /* in `bytes`, of the first batch that has not wholly arrived, */
    uint64_t first; /* which starts here */
    uint64_t scanned, acknowledged, sent, sealed;
    ent_gaps repairs;
    uint32_t next_repair;
    uint32_t heard_round, echo;
} ent_link_out;

typedef struct ent_link_in {
    ent_buffer bytes; /* with room left for the gaps */
    uint32_t head;    /* in `bytes`, of the first batch that has not been taken, */
    uint64_t first;   /* which starts here */
    uint64_t scanned, received, received_by_tick;
    ent_gaps gaps; /* in order */
    uint32_t round, peer_echo;
    bool owes_gaps;
} ent_link_in;

typedef struct ent_link {
    uint16_t process;
    bool is_wanted;    /* so it sends each tick, and silence counts */
    bool is_confirmed; /* the peer has answered this session */
    bool owes_packet;
    ent_status failure; /* why it is to be given up */
    uint64_t session, peer_session;
    uint64_t answered_tick;
    uint64_t told_bases; /* the version of the list of bases that the peer has been sent */
    ent_link_out out;
    ent_link_in in;

    /* For flow.h. */
    bool is_behind;
    size_t spent_bytes;                  /* since the last tick */
    ENT_ARRAY(uint64_t) debtors, offers; /* ids */
    uint32_t next_offer;
} ent_link;

static inline uint64_t ent_link_written(const ent_link *link)
{
    return link->out.first + (link->out.bytes.count - link->out.head);
}

static inline size_t ent_link_queued(const ent_link *link)
{
    return (size_t)(ent_link_written(link) - link->out.acknowledged);
}

/* Drops both streams, and starts afresh under that session. */
void ent_link_reset(ent_link *link, ent_heap *heap, uint64_t session);
void ent_link_want(ent_link *link, uint64_t tick);
void ent_link_end_tick(ent_link *link);
void ent_link_trim(ent_link *link, ent_heap *heap);

/* Nothing is sent until it has been sealed. A failure is left in the link. */
void ent_link_write(ent_link *link, ent_heap *heap, const ent_buffer *message);
void ent_link_seal(ent_link *link);
/* Writes the next packet, if one is due. `head` has `from` and `fingerprint`. Adds to `resent` the
 * bytes that went before. */
bool ent_link_pack(ent_link *link, ent_link_head head, ent_writer *out, uint64_t *resent);

ent_status ent_link_read_head(ent_reader *in, ent_link_head *head);
/* Whether the peer has given up the session that this link knows. Reset it before it reads. */
bool ent_link_is_superseded(const ent_link *link, const ent_link_head *head);
/* Reads the rest of the packet. Once `most_bytes` have come since the last tick, more stay with the
 * sender, as if the network had lost them. A failure is left in the link. */
void ent_link_read(ent_link *link, ent_heap *heap, const ent_link_head *head, ent_reader *in,
                   uint64_t tick, size_t most_bytes);
/* The next batch that has wholly arrived. It holds until the link next reads. */
bool ent_link_take_batch(ent_link *link, ent_reader *batch);
/* The messages that are not known to have arrived: those that may have, or those that cannot. */
ent_reader ent_link_unconfirmed(const ent_link *link, bool was_sent);
/* The next message of some batches, which must be whole. */
bool ent_link_next_message(ent_reader *batches, ent_reader *message);

#endif
