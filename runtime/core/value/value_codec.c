/* The wire form of each kind of value; runtime/core/protocol/README.md specifies it. */
#include "value_codec.h"

#include "map.h"
#include "quantize.h"

static bool is_copied_whole(const ent_children *children)
{
    return ENT_LITTLE_ENDIAN && children->count && children->item &&
           children->item->flags & ENT_TYPE_PLAIN;
}

static void write_composite(ent_writer *out, const ent_type *type, const void *value,
                            bool quantized)
{
    ent_children children = ent_children_of(type, value);
    if (type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_MAP)
        ent_write_varint(out, children.count);
    else if (type->kind == ENT_KIND_OPTIONAL || type->kind == ENT_KIND_VARIANT)
        ent_write_varint(out, children.arm);

    if (is_copied_whole(&children)) {
        ent_write_bytes(out, children.memory, (size_t)children.count * children.item->size);
        return;
    }
    for (uint32_t i = 0; i < children.count && !out->status; i++)
        ent_write_value(out, ent_child_type(&children, i), ent_child(&children, i), quantized);
}

void ent_write_value(ent_writer *out, const ent_type *type, const void *value, bool quantized)
{
    if (ent_type_is_composite(type)) {
        write_composite(out, type, value, quantized);
    } else if (ent_type_is_string(type)) {
        ent_bytes content = ent_string_view(type, value);
        ent_write_varint(out, content.size);
        ent_write_bytes(out, content.data, content.size);
    } else if (type->kind == ENT_KIND_REF) {
        ent_write_varint(out, *(const ent_id *)value);
    } else if (quantized && type->step > 0) {
        ent_write_quantized(out, type, value);
    } else {
        uint32_t size = ent_type_lane_size(type);
        for (uint32_t at = 0; at < type->size; at += size)
            ent_write_uint(out, ent_scalar_load((const uint8_t *)value + at, size), size);
    }
}

bool ent_decoder_claim(ent_decoder *decoder, uint64_t bytes)
{
    if (bytes > decoder->allowance) {
        ent_read_fail(decoder->in, ENT_ERR_LIMIT);
        return false;
    }
    decoder->allowance -= (size_t)bytes;
    return true;
}

/* A value that its type does not allow is a fault in the bytes. */
static bool succeeded(ent_decoder *decoder, ent_status status)
{
    if (status)
        ent_read_fail(decoder->in, status == ENT_ERR_MEMORY ? status : ENT_ERR_MALFORMED);
    return !status;
}

static bool open_items(ent_decoder *decoder, const ent_type *type, ent_slot *slot, uint32_t count)
{
    return ent_decoder_claim(decoder, (uint64_t)count * type->item->size) &&
           succeeded(decoder, ent_slot_open(decoder->heap, type, slot, 0, count));
}

static void read_composite(ent_decoder *decoder, const ent_type *type, void *value)
{
    ent_reader *in = decoder->in;
    if (type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_MAP)
        open_items(decoder, type, value, ent_read_count(in, ent_type_bound(type)));
    else if (type->kind == ENT_KIND_OPTIONAL || type->kind == ENT_KIND_VARIANT)
        succeeded(decoder, ent_value_shape(NULL, type, value, ent_read_at_most(in, UINT16_MAX)));

    ent_children children = ent_children_of(type, value);
    if (is_copied_whole(&children)) {
        size_t size = (size_t)children.count * children.item->size;
        const uint8_t *bytes = ent_read_bytes(in, size);
        if (bytes)
            memcpy(children.memory, bytes, size);
        return;
    }
    for (uint32_t i = 0; i < children.count && !in->status; i++)
        ent_read_value(decoder, ent_child_type(&children, i), ent_child(&children, i));
    if (type->kind == ENT_KIND_MAP && !in->status && !ent_map_is_sorted(type, value))
        ent_read_fail(in, ENT_ERR_MALFORMED);
}

static void read_string(ent_decoder *decoder, const ent_type *type, void *value)
{
    uint32_t size = ent_read_count(decoder->in, ent_type_bound(type));
    const uint8_t *bytes = ent_read_bytes(decoder->in, size);
    if (!decoder->in->status && (type->count || ent_decoder_claim(decoder, size)))
        succeeded(decoder, ent_string_build(decoder->heap, type, value, ent_bytes_of(bytes, size)));
}

static void read_scalar(ent_decoder *decoder, const ent_type *type, void *value)
{
    ent_reader *in = decoder->in;
    if (type->kind == ENT_KIND_REF) {
        *(ent_id *)value = ent_read_varint(in);
    } else if (decoder->quantized && type->step > 0) {
        ent_read_quantized(in, type, value);
    } else if (ent_scalar_is_wire_form(type) && ent_reader_left(in) >= type->size) {
        ent_scalar_copy(value, in->at, type->size);
        in->at += type->size;
    } else {
        uint32_t size = ent_type_lane_size(type);
        for (uint32_t at = 0; at < type->size; at += size)
            ent_scalar_store((uint8_t *)value + at, ent_read_uint(in, size), size);
    }
    if (!(type->flags & ENT_TYPE_PLAIN) && !ent_scalar_is_valid(type, value))
        ent_read_fail(in, ENT_ERR_MALFORMED);
}

void ent_read_value(ent_decoder *decoder, const ent_type *type, void *value)
{
    if (ent_type_is_composite(type))
        read_composite(decoder, type, value);
    else if (ent_type_is_string(type))
        read_string(decoder, type, value);
    else
        read_scalar(decoder, type, value);
}
