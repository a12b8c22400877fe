/* The client-visible part of a schema as bytes. The fingerprint is their hash, and a server sends
 * them to a client whose fingerprint differs. runtime/core/protocol/README.md specifies them. */
#ifndef ENT_DESCRIPTION_H
#define ENT_DESCRIPTION_H

#include "base/arena.h"
#include "base/wire.h"

enum {
    /* In place of a kind: a struct, variant or enum that was described earlier. */
    ENT_DESCRIBED_EARLIER = 0xff,
    /* In place of a kind: an arm that holds nothing, or a method with no arguments. */
    ENT_DESCRIBED_NOTHING = 0xfe,
    /* Added to an enum's or variant's kind: its members are followed by their fallbacks. */
    ENT_DESCRIBED_FALLBACKS = 0x40,
    /* What follows a number's or vector's kind. */
    ENT_DESCRIBED_RANGE = 1,
    ENT_DESCRIBED_STEP = 2,
    ENT_DESCRIBED_QUAT = 4,
    /* A property's group lies above its flags. */
    ENT_DESCRIBED_GROUP_SHIFT = 13,
    /* Among a method's flags: the one field of its reply follows its arguments. */
    ENT_DESCRIBED_REPLY = 16,
    ENT_DESCRIBED_PERSISTENT = 32, /* between servers alone */
    ENT_CLIENT_PROPERTY_FLAGS = ENT_PROPERTY_OWNER | ENT_PROPERTY_OTHERS | ENT_PROPERTY_POSITION |
                                ENT_PROPERTY_VOLATILE | ENT_PROPERTY_PREDICTED |
                                ENT_PROPERTY_LAST_CALL
};

/* Replaces the content of `bytes`. A server's schema and its client's give the same. */
ent_status ent_describe_schema(const ent_schema *schema, ent_heap *heap, ent_buffer *bytes);

/* The same hash of the whole schema, on which the servers of a cluster must agree. */
uint64_t ent_server_fingerprint(const ent_schema *schema, const ent_allocator *allocator);

/* What a capture of wire version 1 holds for this schema. A client's tables give the same only if
 * nothing in them has a former name. */
uint64_t ent_version_1_fingerprint(const ent_schema *schema, const ent_allocator *allocator);

/* Of one property, or past those one method: a hash of what only new code can change. Zero when
 * out of memory. */
uint64_t ent_member_fingerprint(const ent_layout *layout, uint32_t index, ent_heap *heap);

/* Builds a client's tables in `arena` from a description that it does not trust. They have no
 * defaults and no methods. NULL on failure, which is left in the reader. */
const ent_schema *ent_read_description(ent_reader *in, ent_arena *arena);

#endif
