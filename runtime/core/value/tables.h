/* What is worked out from a schema's tables, for the compiler and for those that build tables at
 * run time. */
#ifndef ENT_TABLES_H
#define ENT_TABLES_H

#include <entdef/codec.h>

/* Fills in the size, alignment, flags and `scalar` of `type`, and the offsets in `members`, which
 * is the writable form of `type->members`. What it holds must be laid out already. ENT_ERR_LIMIT
 * when it is larger than ENT_MAX_BLOCK_BYTES. */
ent_status ent_type_lay_out(ent_type *type, ent_member *members);

/* A hash of all that a client must agree on to read bundles. A server's schema and its client's
 * give the same. It ignores `schema->fingerprint`, and returns zero when out of memory. */
uint64_t ent_schema_fingerprint(const ent_schema *schema, const ent_allocator *allocator);

/* The fewest and the most bytes that a value takes, quantized or exact. */
uint64_t ent_type_min_wire_size(const ent_type *type, bool quantized);
uint64_t ent_type_max_wire_size(const ent_type *type, bool quantized);

#endif
