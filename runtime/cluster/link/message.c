/* The parts that messages are made of. */
#include "message.h"

void ent_append_float(ent_growing_writer *out, float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    ent_append_varint(out, bits);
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
