/* The order of fields, and their offsets in blocks. The order looks at types alone, never at a body
 * or an audience, so that no server-only field can move one that a client sees. */
#include "sema/entity/entities.h"

static uint32_t round_up(uint32_t size, uint32_t align)
{
    return (size + align - 1) / align * align;
}

/* A size stops growing just past the limit, so it cannot overflow. */
uint32_t block_append(model_block *block, model_block part)
{
    if (!part.size)
        return MODEL_ABSENT;
    uint32_t offset = round_up(block->size, part.align);
    block->size =
        offset + part.size > ENT_MAX_BLOCK_BYTES ? ENT_MAX_BLOCK_BYTES + 1 : offset + part.size;
    block->align = part.align > block->align ? part.align : block->align;
    return offset;
}

checked_field **sort_fields(checker *c, const own_members *own)
{
    checked_field **sorted = ARENA_ARRAY(c->scratch, checked_field *, own->fields.count);
    size_t count = 0;
    for (unsigned pass = 0; pass < 8; pass++) {
        unsigned align = 8U >> pass / 2, plain = pass % 2 ? 0 : ENT_TYPE_PLAIN;
        for (size_t i = 0; i < own->fields.count; i++) {
            const ent_type *type = &own->fields.items[i]->model.type->rt;
            if (type->align == align && (type->flags & ENT_TYPE_PLAIN) == plain)
                sorted[count++] = own->fields.items[i];
        }
    }
    return sorted;
}

void place_field(model_block *blocks, model_field *field)
{
    model_block part = {field->type->rt.size, field->type->rt.align};
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        field->offsets[body] =
            model_field_in_body(field, body) ? block_append(&blocks[body], part) : MODEL_ABSENT;
}

bool finish_blocks(checker *c, model_block *blocks, bool is_reported)
{
    syntax_name name = c->active->syntax->name;
    bool fits = true;
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++) {
        model_block *block = &blocks[body];
        block->align = block->align ? block->align : 1;
        block->size = round_up(block->size, block->align);
        if (block->size > ENT_MAX_BLOCK_BYTES && fits && !is_reported)
            diag_error(c->errors, name.where,
                       "the %s block of '%s' is larger than the limit of %d bytes (1 MiB)",
                       model_body_name(body), name.text, ENT_MAX_BLOCK_BYTES);
        fits = fits && block->size <= ENT_MAX_BLOCK_BYTES;
    }
    return fits;
}
