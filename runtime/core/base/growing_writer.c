/* Grows a buffer as it is written. */
#include "growing_writer.h"

#include "invariant.h"

enum {
    FIRST_ROOM_BYTES = 256
};

/* Whether the writer is still sound, with room for `total` bytes. */
static bool reserve(ent_growing_writer *out, size_t total)
{
    if (!out->status && !ENT_RESERVE(out->heap, &out->bytes, total))
        out->status = ENT_ERR_MEMORY;
    return !out->status;
}

static void keep(ent_growing_writer *out, size_t size)
{
    if (out->max_bytes && out->bytes.count + size > out->max_bytes)
        out->status = ENT_ERR_LIMIT;
    else
        out->bytes.count += (uint32_t)size;
}

void ent_append_bytes(ent_growing_writer *out, const void *bytes, size_t size)
{
    if (!size || !reserve(out, out->bytes.count + size))
        return;
    memcpy(out->bytes.items + out->bytes.count, bytes, size);
    keep(out, size);
}

void ent_append_sized(ent_growing_writer *out, const void *bytes, size_t size)
{
    ent_append_varint(out, size);
    ent_append_bytes(out, bytes, size);
}

void ent_append_varint(ent_growing_writer *out, uint64_t value)
{
    if (!reserve(out, (size_t)out->bytes.count + ENT_MAX_VARINT_BYTES))
        return;
    ent_writer room = ent_writer_of(out->bytes.items + out->bytes.count, ENT_MAX_VARINT_BYTES);
    ent_write_varint(&room, value);
    keep(out, ent_writer_size(&room));
}

void ent_append_uint(ent_growing_writer *out, uint64_t value, uint32_t size)
{
    uint8_t bytes[sizeof value];
    ent_store_le(bytes, value, sizeof bytes);
    ent_append_bytes(out, bytes, size);
}

bool ent_append_attempt(ent_growing_writer *out, ent_writer *attempt)
{
    size_t total = FIRST_ROOM_BYTES;
    if (attempt->start && !attempt->status) {
        keep(out, ent_writer_size(attempt));
        return false;
    }
    if (attempt->start) {
        ENT_ASSERT(attempt->status == ENT_ERR_FULL);
        if (out->max_bytes && out->bytes.capacity > out->max_bytes)
            out->status = ENT_ERR_LIMIT;
        total = 2 * (size_t)out->bytes.capacity;
    }
    if (!reserve(out, total))
        return false;
    *attempt =
        ent_writer_of(out->bytes.items + out->bytes.count, out->bytes.capacity - out->bytes.count);
    return true;
}
