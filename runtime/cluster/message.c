/* The parts that messages are made of. */
#include "message.h"

enum {
    KEPT_BYTES = 65536,
    CARRIED_FLAGS = ENT_CALL_TO_ALL | ENT_CALL_FROM_CLIENT | ENT_CALL_DROPPABLE
};

void ent_scribe_clear(ent_scribe *out)
{
    out->bytes.count = 0;
    out->status = ENT_OK;
    if (out->bytes.capacity > ENT_MAX_BLOCK_BYTES)
        ENT_SHRINK(out->heap, &out->bytes, KEPT_BYTES);
}

void ent_scribe_fini(ent_scribe *out)
{
    ENT_RELEASE(out->heap, &out->bytes);
    out->status = ENT_OK;
}

ent_writer ent_scribe_open(ent_scribe *out, size_t room)
{
    if (!out->status && !ENT_RESERVE_MORE(out->heap, &out->bytes, room))
        out->status = ENT_ERR_MEMORY;
    if (out->status)
        return (ent_writer){.status = out->status};
    return ent_writer_of(out->bytes.items + out->bytes.count,
                         out->bytes.capacity - out->bytes.count);
}

void ent_scribe_keep(ent_scribe *out, const ent_writer *written)
{
    if (!written->status)
        out->bytes.count += (uint32_t)ent_writer_size(written);
}

void ent_put_number(ent_scribe *out, uint64_t number)
{
    ent_writer at = ent_scribe_open(out, ENT_MAX_VARINT_BYTES);
    ent_write_varint(&at, number);
    ent_scribe_keep(out, &at);
}

void ent_put_float(ent_scribe *out, float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    ent_put_number(out, bits);
}

void ent_put_raw(ent_scribe *out, const void *bytes, size_t size)
{
    if (!size)
        return;
    ent_writer at = ent_scribe_open(out, size);
    ent_write_bytes(&at, bytes, size);
    ent_scribe_keep(out, &at);
}

void ent_put_sized(ent_scribe *out, const void *bytes, size_t size)
{
    ent_put_number(out, size);
    ent_put_raw(out, bytes, size);
}

void ent_put_letter(ent_scribe *out, const ent_queued_call *letter, const uint8_t *arguments)
{
    ent_put_number(out, letter->type);
    ent_put_number(out, letter->method);
    ent_put_number(out, letter->flags & CARRIED_FLAGS);
    ent_put_number(out, letter->owner);
    ent_put_sized(out, arguments, letter->size);
}

float ent_read_float(ent_reader *in)
{
    uint32_t bits = ent_read_at_most(in, UINT32_MAX);
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

uint16_t ent_read_process(ent_reader *in)
{
    uint16_t process = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    ent_require(in, process != 0, ENT_ERR_MALFORMED);
    return process;
}

ent_reader ent_read_sized(ent_reader *in)
{
    uint32_t size = ent_read_count(in, UINT32_MAX);
    ent_reader part = *in;
    part.end = part.at + size;
    in->at = part.end;
    return part;
}

const uint8_t *ent_read_letter(ent_reader *in, ent_id id, ent_queued_call *letter)
{
    *letter = (ent_queued_call){.id = id};
    letter->type = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    letter->method = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    letter->flags = (uint16_t)ent_read_at_most(in, CARRIED_FLAGS);
    letter->owner = ent_read_at_most(in, UINT32_MAX);
    letter->size = ent_read_count(in, ENT_MAX_VALUE_BYTES);
    return in->status ? NULL : ent_read_bytes(in, letter->size);
}
