/* Arguments between the caller's values and their wire form. */
#include "arguments.h"

const ent_type *ent_arguments_type(const ent_method *method)
{
    static const ent_type none = {.kind = ENT_KIND_STRUCT, .align = 1};
    return method->arguments ? method->arguments : &none;
}

static ent_status append_value(ent_growing_writer *out, const ent_type *type, const void *value)
{
    for (ent_writer attempt = {0}; ent_append_attempt(out, &attempt);)
        ent_write_value(&attempt, type, value, false);
    return out->status;
}

/* Building a copy checks the value, and puts its maps in order. */
static ENT_NOINLINE ent_status append_built(ent_growing_writer *out, const ent_type *type,
                                            const void *value)
{
    ent_heap *heap = out->heap;
    ent_temporary built;
    ent_status status = ent_temporary_init(&built, heap, type);
    if (!status)
        status = ent_value_build(heap, type, built.value, value);
    /* A type's own default may lie outside the argument's range. */
    if (!status && !value && type->flags & ENT_TYPE_RANGED &&
        !ent_scalar_is_valid(type, built.value))
        status = ENT_ERR_RANGE;
    if (!status)
        status = append_value(out, type, built.value);
    ent_temporary_fini(&built, heap);
    return status;
}

static ent_status append_argument(ent_growing_writer *out, const ent_type *type, const void *value)
{
    if (!value || type->kind > ENT_KIND_VECTOR)
        return append_built(out, type, value);
    if (!(type->flags & ENT_TYPE_PLAIN) && !ent_scalar_is_valid(type, value))
        return ENT_ERR_RANGE;
    if (type->kind == ENT_KIND_REF) {
        ent_append_varint(out, *(const ent_id *)value);
        return out->status;
    }
    /* The most common argument costs no call. */
    ent_buffer *bytes = &out->bytes;
    if (!ent_scalar_is_wire_form(type) || bytes->capacity - bytes->count < type->size ||
        bytes->count + type->size > out->max_bytes)
        return append_value(out, type, value);
    ent_scalar_copy(bytes->items + bytes->count, value, type->size);
    bytes->count += type->size;
    return ENT_OK;
}

ent_status ent_arguments_write(ent_growing_writer *out, const ent_method *method,
                               const void *const *values)
{
    const ent_type *type = ent_arguments_type(method);
    ent_status status = out->status = ENT_OK;
    out->bytes.count = 0;
    for (uint32_t i = 0; i < type->member_count && !status; i++)
        status = append_argument(out, type->members[i].type, values ? values[i] : NULL);
    return status;
}

ent_status ent_arguments_decode(ent_temporary *built, ent_heap *heap, const ent_method *method,
                                ent_reader in)
{
    ent_status status = ent_temporary_init(built, heap, ent_arguments_type(method));
    if (status)
        return status;
    ent_decoder decoder = ent_decoder_of(&in, heap, false);
    ent_read_value(&decoder, built->type, built->value);
    return ent_read_end(&in) ? ENT_OK : in.status;
}

ent_status ent_arguments_check(ent_heap *heap, const ent_method *method, ent_reader in,
                               bool is_from_client)
{
    ent_temporary built;
    ent_status status = ent_arguments_decode(&built, heap, method, in);
    if (!status && is_from_client && !ent_value_is_finite(built.type, built.value))
        status = ENT_ERR_MALFORMED;
    ent_temporary_fini(&built, heap);
    return status;
}

ent_status ent_arguments_encode(ent_growing_writer *out, const ent_temporary *built)
{
    out->status = ENT_OK;
    out->bytes.count = 0;
    return append_value(out, built->type, built->value);
}
