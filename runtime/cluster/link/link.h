/* One ordered stream of bytes each way between two processes, over packets that may be lost,
 * repeated or reordered.
 *
 * Each end names its side of a link with a session number, and takes a larger one whenever it gives
 * the link up or restarts. Bytes flow only between two ends that have each seen the other's present
 * number, so a stream arrives once and in order, or both ends learn that it was cut. */
#ifndef ENT_LINK_H
#define ENT_LINK_H

#include "base/heap.h"
#include "base/wire.h"

enum {
    ENT_LINK_VERSION = 2,
    ENT_LINK_HEAD_BYTES = 46
};

/* What every packet starts with, after the version. */
typedef struct ent_link_head {
    bool wants_resend;
    uint16_t from, to;
    uint64_t fingerprint;
    uint64_t session, peer_session;
    uint64_t received; /* of the other direction */
    uint64_t offset;   /* of the bytes that follow, if any */
} ent_link_head;

typedef struct ent_link {
    uint16_t process;
    bool is_wanted;    /* so it sends each tick, and silence counts */
    bool is_confirmed; /* the peer has answered this session */
    bool owes_packet, has_gap;
    ent_status failure; /* why it is to be given up */
    uint64_t session, peer_session;
    uint64_t answered_tick;
    uint64_t told_bases; /* the version of the list of bases that the peer has been sent */

    ent_buffer out;
    uint32_t out_head;                      /* where the unacknowledged bytes start in `out` */
    uint64_t acknowledged, sent, most_sent; /* offsets in the stream */
    uint64_t rewound_tick, rewound_to;

    ent_buffer in;                       /* what has arrived, and is not yet a whole message */
    uint64_t received, received_by_tick; /* by now, and by the end of the last tick */
} ent_link;

static inline size_t ent_link_queued(const ent_link *link)
{
    return link->out.count - link->out_head;
}

/* Drops both streams, and starts afresh under that session. */
void ent_link_reset(ent_link *link, ent_heap *heap, uint64_t session);
void ent_link_want(ent_link *link, uint64_t tick);
/* Queues a message behind its size. A failure is left in the link. */
void ent_link_write(ent_link *link, ent_heap *heap, const ent_buffer *message, size_t most_queued);
void ent_link_trim(ent_link *link, ent_heap *heap);

/* Writes the next packet, if one is due. `head` has `from` and `fingerprint`. Adds to `resent` the
 * bytes that went before. */
bool ent_link_pack(ent_link *link, ent_link_head head, ent_writer *out, uint64_t *resent);

ent_status ent_link_read_head(ent_reader *in, ent_link_head *head);
/* Whether the peer has given up the session that this link knows. Reset it before it reads. */
bool ent_link_is_superseded(const ent_link *link, const ent_link_head *head);
/* Adds what is new in the rest of the packet to `link->in`. A failure is left in the link. */
void ent_link_read(ent_link *link, ent_heap *heap, const ent_link_head *head, ent_reader *in,
                   uint64_t tick);

#endif
