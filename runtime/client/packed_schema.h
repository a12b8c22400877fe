/* A client's tables as bytes, which only the same version of entdef reads. They are the wire's
 * description, and then what that leaves out: offsets, defaults and a few attributes. */
#ifndef ENT_PACKED_SCHEMA_H
#define ENT_PACKED_SCHEMA_H

#include "base/arena.h"

/* What such bytes start with. */
#define ENT_PACKED_SCHEMA_MARK "entdef client schema\n"

/* Replaces the content of `bytes`. */
ent_status ent_pack_schema(const ent_schema *schema, ent_heap *heap, ent_buffer *bytes);

typedef struct ent_held_value {
    const ent_type *type;
    void *value;
} ent_held_value;

/* Set the arena's heap, and zero the rest. */
typedef struct ent_unpacked_schema {
    const ent_schema *schema;
    ent_arena arena;
    ENT_ARRAY(ent_held_value) defaults; /* those with pooled storage */
} ent_unpacked_schema;

/* After a failure it must still be finished. The tables have no components. */
ent_status ent_unpack_schema(ent_unpacked_schema *unpacked, const void *bytes, size_t size);
void ent_unpacked_schema_fini(ent_unpacked_schema *unpacked);

#endif
