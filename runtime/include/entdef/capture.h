/* Captures: one connection's packets as bytes, for the caller to keep and `entdef dump` to show.
 * docs/captures.md gives the format. */
#ifndef ENTDEF_CAPTURE_H
#define ENTDEF_CAPTURE_H

#include <entdef/replica.h>
#include <entdef/witness.h>

ENT_BEGIN_DECLS

#define ENT_CAPTURE_VERSION 1

/* The capture is all that `write` is given, in order. It must not call the witness. */
typedef struct ent_recorder {
    void (*write)(void *context, const void *bytes, size_t size);
    void *context;
} ent_recorder;

/* Writes a header now, and then each packet that the witness hands out or receives. With no `write`
 * it stops. In the middle of a game, the client is sent all that it sees once more, and the capture
 * starts with that. ENT_ERR_STATE in the few ticks in which a client is being sent the schema. */
ENT_API ent_status ent_witness_record(ent_witness *witness, ent_recorder recorder);

/* A capture that is being played into a replica. Only `tick` is for the caller, to read. */
typedef struct ent_playback {
    ent_replica *replica;
    const uint8_t *at, *end;
    uint64_t tick; /* the server's, of the next packet; UINT64_MAX at the end */
} ent_playback;

/* `replica` must be new, and gets nothing else. The bytes must outlive the playback.
 * ENT_ERR_MALFORMED if they are no capture, ENT_ERR_VERSION if it is from a later entdef, and
 * ENT_ERR_INCOMPATIBLE if it is of another schema. */
ENT_API ent_status ent_playback_open(ent_playback *playback, ent_replica *replica,
                                     const void *bytes, size_t size);
/* Gives the replica every packet up to and with that tick. A failure ends the playback. */
ENT_API ent_status ent_playback_advance(ent_playback *playback, uint64_t tick);

ENT_END_DECLS

#endif
