/* Builds an entity type's shape from its tables. */
#include "shape.h"
#include "core/tables.h"

/* The most that a record adds to its values, apart from the bitmap. */
enum {
    RECORD_OVERHEAD = 24
};

static uint64_t *take_mask(uint64_t **next, size_t words)
{
    *next += words;
    return *next - words;
}

static void translate(const ent_shape *shape, const uint64_t *bits, uint64_t *aliases)
{
    for (uint32_t alias = 0; alias < shape->count && bits; alias++) {
        if (ent_mask_has(bits, shape->fields[alias].field.bit))
            ent_mask_add(aliases, alias);
    }
}

static void add_allow_masks(ent_shape *shape, uint64_t **next)
{
    const ent_entity_type *type = shape->type;
    shape->rows = *next;
    translate(shape, ent_layout_mask(type->layout, ENT_AUDIENCE_OWNER),
              take_mask(next, shape->words));
    for (uint32_t level = 0; level < type->level_count; level++)
        translate(shape, type->levels[level].mask, take_mask(next, shape->words));
    shape->is_seen_by_others = ent_mask_any(ent_shape_row(shape, ENT_LEVEL_ROWS), shape->words);
}

static void add_fields(ent_shape *shape, uint64_t **next)
{
    const ent_layout *layout = shape->type->layout;
    uint64_t *composite = take_mask(next, shape->words), *volatiles = take_mask(next, shape->words);
    uint64_t *listed = take_mask(next, shape->words), *bits = take_mask(next, layout->mask_words);
    size_t at = 2 * sizeof(uint64_t) * shape->words;
    uint64_t largest = RECORD_OVERHEAD + ent_set_size(shape->count, ENT_SET_BITMAP);

    for (uint32_t alias = 0; alias < shape->count; alias++) {
        ent_shape_field *field = &shape->fields[alias];
        const ent_property *property = &layout->properties[field->field.bit];
        uint64_t size = ent_type_max_wire_size(property->type, true);
        ent_mask_add(listed, alias);
        ent_mask_add(bits, field->field.bit);
        if (ent_type_is_composite(property->type)) {
            ent_mask_add(composite, alias);
            field->history = shape->history_count++;
            size = UINT32_MAX; /* a patch can be longer than the value */
        } else if (property->flags & ENT_PROPERTY_VOLATILE && property->threshold > 0) {
            ent_mask_add(volatiles, alias);
            field->threshold2 = property->threshold * property->threshold;
            field->published_at = (uint32_t)at;
            at += ent_round8(property->type->size);
        }
        largest += size < UINT32_MAX ? size : UINT32_MAX;
    }
    for (uint32_t i = 0; i < ENT_HEADED_COUNT; i++) {
        if (shape->headed.aliases[i] == ENT_NO_ALIAS)
            continue;
        ent_mask_remove(listed, shape->headed.aliases[i]);
        shape->headed_fields[i] = &shape->fields[shape->headed.aliases[i]];
        shape->headed_bits[i] = (uint64_t)1 << (shape->headed.aliases[i] % 64);
    }
    shape->is_bit_alias =
        !shape->count || shape->fields[shape->count - 1].field.bit == shape->count - 1;
    shape->composite = composite;
    shape->volatiles = volatiles;
    shape->listed = listed;
    shape->visible_bits = bits;
    if (shape->words > 1 || composite[0] || volatiles[0])
        shape->published_bytes = (uint32_t)at;
    shape->largest_update = largest < UINT32_MAX ? (uint32_t)largest : UINT32_MAX;
}

static void find_position(ent_shape *shape)
{
    const ent_layout *layout = shape->type->layout;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        if (layout->properties[bit].flags & ENT_PROPERTY_POSITION)
            shape->position = &layout->properties[bit];
    }
    const ent_property *position = shape->position;
    if (position) {
        shape->x_at = position->at;
        shape->z_at = position->at + (int32_t)(position->type->size - sizeof(float));
    }
    /* A client must be able to count the steps in the float that it holds. */
    shape->has_near_form = position && position->alias != ENT_NO_ALIAS &&
                           position->type->step >= 1e-20 && position->type->step <= 1e20;
}

/* Zero unless it is one number of a fixed size, or a near position. */
static uint32_t move_size_of(const ent_shape *shape, uint32_t which)
{
    const ent_field *field = &shape->headed_fields[which]->field;
    if (!which)
        return shape->has_near_form ? ENT_POSITION_NEAR : 0;
    return field->move == ENT_MOVE_STEPS && field->type->kind == ENT_KIND_F32 ? field->steps.size
           : field->move == ENT_MOVE_WORD                                     ? field->size
                                                                              : 0;
}

static void find_small_fields(ent_shape *shape)
{
    uint64_t farthest = *ent_shape_row(shape, shape->type->level_count);
    for (uint32_t i = 0, room = sizeof(uint64_t) - 1; i < ENT_HEADED_COUNT; i++) {
        uint32_t size = shape->headed_bits[i] & farthest ? move_size_of(shape, i) : 0;
        if (size && size <= room) {
            room -= size;
            shape->move_bits |= shape->headed_bits[i];
        }
    }
    uint64_t plain = shape->listed[0] & ~shape->composite[0] & ~shape->volatiles[0];
    for (ent_bits it = ent_bits_of(&plain, 1); ent_bits_next(&it);) {
        if (ent_type_max_wire_size(shape->fields[it.bit].field.type, true) <= ENT_BRIEF_BYTES)
            ent_mask_add(&shape->brief_bits, it.bit);
    }
}

ent_shape *ent_shape_create(ent_heap *heap, const ent_entity_type *type, const ent_plan *plan)
{
    uint32_t count = plan->by_alias.count, words = ent_mask_words(count);
    size_t masks_at = ent_round8(sizeof(ent_shape));
    size_t mask_words = (size_t)words * (4u + type->level_count) + type->layout->mask_words;
    size_t fields_at = masks_at + mask_words * sizeof(uint64_t);
    size_t size = fields_at + count * sizeof(ent_shape_field);
    ent_shape *shape = ent_heap_alloc(heap, size);
    if (!shape)
        return NULL;
    *shape = (ent_shape){.type = type,
                         .fields = ent_at(shape, (ptrdiff_t)fields_at),
                         .count = count,
                         .words = words,
                         .headed = ent_headed_of(type->layout),
                         .allocated_bytes = size};
    for (uint32_t alias = 0; alias < count; alias++)
        shape->fields[alias].field = plan->by_alias.items[alias];
    uint64_t *next = ent_at(shape, (ptrdiff_t)masks_at);
    add_allow_masks(shape, &next);
    add_fields(shape, &next);
    find_position(shape);
    if (words == 1)
        find_small_fields(shape);
    return shape;
}

void ent_shape_destroy(ent_shape *shape, ent_heap *heap)
{
    if (shape)
        ent_heap_free(heap, shape, shape->allocated_bytes);
}
