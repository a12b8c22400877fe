/* A writer whose buffer grows. It keeps its first failure, so check once, at the end. */
#ifndef ENT_GROWING_WRITER_H
#define ENT_GROWING_WRITER_H

#include "heap.h"
#include "wire.h"

/* Set `heap`, and zero the rest. Its owner releases `bytes`. */
typedef struct ent_growing_writer {
    ent_heap *heap;
    ent_buffer bytes;
    ent_status status;  /* ENT_ERR_MEMORY, or ENT_ERR_LIMIT for passing `max_bytes` */
    uint32_t max_bytes; /* zero for no limit */
} ent_growing_writer;

void ent_append_bytes(ent_growing_writer *out, const void *bytes, size_t size);
/* The same, after their size as a varint. */
void ent_append_sized(ent_growing_writer *out, const void *bytes, size_t size);
void ent_append_varint(ent_growing_writer *out, uint64_t value);
/* The low `size` bytes of the value. */
void ent_append_uint(ent_growing_writer *out, uint64_t value, uint32_t size);

/* Appends what an encoder writes to a plain writer. The loop's body runs again, with more room,
 * until its output fits:
 *
 *     for (ent_writer attempt = {0}; ent_append_attempt(out, &attempt);)
 *         ent_write_value(&attempt, type, value, false);
 */
bool ent_append_attempt(ent_growing_writer *out, ent_writer *attempt);

#endif
