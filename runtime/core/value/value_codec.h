/* Whole values to bytes and back. This is the one encoder and the one decoder of a value. */
#ifndef ENT_VALUE_CODEC_H
#define ENT_VALUE_CODEC_H

#include "base/wire.h"
#include "value.h"

void ent_write_value(ent_writer *out, const ent_type *type, const void *value, bool quantized);

/* Whether a bool, number, enum, ref or vector that is not quantized goes as it lies in memory. */
static inline bool ent_scalar_is_wire_form(const ent_type *type)
{
    return ENT_LITTLE_ENDIAN && type->kind != ENT_KIND_REF;
}

/* Copies such a value, with no call unless it is a vector. */
static inline void ent_scalar_copy(void *to, const void *from, uint32_t size)
{
    if (size <= sizeof(uint64_t))
        ent_scalar_store(to, ent_scalar_load(from, size), size);
    else
        memcpy(to, from, size);
}

typedef struct ent_decoder {
    ent_reader *in;
    ent_heap *heap;
    size_t allowance; /* pooled bytes that the property may still claim */
    bool quantized;
} ent_decoder;

static inline ent_decoder ent_decoder_of(ent_reader *in, ent_heap *heap, bool quantized)
{
    return (ent_decoder){in, heap, in->max_value_bytes, quantized};
}

/* Builds a checked value in zeroed memory. After a failure, which is left in the reader, the value
 * must still be freed. */
void ent_read_value(ent_decoder *decoder, const ent_type *type, void *value);

/* Takes that many bytes from the allowance, or fails the reader. */
bool ent_decoder_claim(ent_decoder *decoder, uint64_t bytes);

#endif
