/* Arguments between the caller's values and their wire form. */
#include "arguments.h"

#include "base/growing_writer.h"

const ent_type *ent_arguments_type(const ent_method *method)
{
    static const ent_type none = {.kind = ENT_KIND_STRUCT, .align = 1};
    return method->arguments ? method->arguments : &none;
}

/* A writer that replaces what `bytes` holds. The caller then copies its buffer back. */
static ent_growing_writer arguments_writer(ent_heap *heap, ent_buffer *bytes)
{
    bytes->count = 0;
    return (ent_growing_writer){heap, *bytes, .max_bytes = ENT_MAX_VALUE_BYTES};
}

static ent_status append_value(ent_growing_writer *out, const ent_type *type, const void *value)
{
    for (ent_writer attempt = {0}; ent_append_attempt(out, &attempt);)
        ent_write_value(&attempt, type, value, false);
    return out->status;
}

static ent_status build_argument(ent_heap *heap, const ent_type *type, void *place,
                                 const void *value)
{
    if (!value) {
        /* A type's own default may lie outside the argument's range. */
        ent_status status = ent_value_init(heap, type, place);
        bool is_ranged = type->flags & ENT_TYPE_RANGED;
        return !status && is_ranged && !ent_scalar_is_valid(type, place) ? ENT_ERR_RANGE : status;
    }
    if (type->kind != ENT_KIND_STR && type->kind != ENT_KIND_BYTES)
        return ent_value_clone(heap, type, place, value);
    const ent_slot *view = value;
    return ent_string_build(heap, type, place, ent_bytes_of(view->items, view->count));
}

/* Building a copy checks the value, and puts its maps in order. */
static ENT_NOINLINE ent_status append_built(ent_growing_writer *out, const ent_type *type,
                                            const void *value)
{
    ent_heap *heap = out->heap;
    ent_temporary built;
    ent_status status = ent_temporary_init(&built, heap, type);
    if (!status)
        status = build_argument(heap, type, built.value, value);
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

ent_status ent_arguments_write(ent_heap *heap, const ent_method *method, const void *const *values,
                               ent_buffer *bytes)
{
    const ent_type *type = ent_arguments_type(method);
    ent_status status = ENT_OK;
    ent_growing_writer out = arguments_writer(heap, bytes);
    for (uint32_t i = 0; i < type->member_count && !status; i++)
        status = append_argument(&out, type->members[i].type, values ? values[i] : NULL);
    *bytes = out.bytes;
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
    return !in.status && ent_reader_left(&in) ? ENT_ERR_MALFORMED : in.status;
}

ent_status ent_arguments_check(ent_heap *heap, const ent_method *method, ent_reader in)
{
    ent_temporary built;
    ent_status status = ent_arguments_decode(&built, heap, method, in);
    ent_temporary_fini(&built, heap);
    return status;
}

ent_status ent_arguments_encode(const ent_temporary *built, ent_heap *heap, ent_buffer *bytes)
{
    ent_growing_writer out = arguments_writer(heap, bytes);
    append_value(&out, built->type, built->value);
    *bytes = out.bytes;
    return out.status;
}
