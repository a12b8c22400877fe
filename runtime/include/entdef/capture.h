/* Captures: one connection's packets as bytes, for the caller to keep and `entdef dump` to show.
 * docs/captures.md gives the format. */
#ifndef ENTDEF_CAPTURE_H
#define ENTDEF_CAPTURE_H

#include <entdef/witness.h>

ENT_BEGIN_DECLS

#define ENT_CAPTURE_VERSION 1

/* The capture is all that `write` is given, in order. It must not call the witness. */
typedef struct ent_recorder {
    void (*write)(void *context, const void *bytes, size_t size);
    void *context;
} ent_recorder;

/* Writes a header now, and then each packet that the witness hands out or receives. With no `write`
 * it stops. A bundle means nothing without those before it, so starting is ENT_ERR_STATE once the
 * witness has built a packet. */
ENT_API ent_status ent_witness_record(ent_witness *witness, ent_recorder recorder);

ENT_END_DECLS

#endif
