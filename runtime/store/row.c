/* Makes and frees rows. Each is one block, beside what its pooled values own. */
#include "row.h"

#include "value/value.h"
#include "world/world.h"

#include <stdio.h>

ent_row *ent_row_create(ent_heap *heap, const ent_saved_type *type, const char *label,
                        const uint64_t *mask)
{
    const char *prefab = ent_prefab_in_label(label, type);
    size_t label_bytes = prefab ? strlen(type->view.name) + strlen(prefab) + 2 : 0;
    const ent_saved_layout *layout = type->layout;
    uint32_t words = layout->layout->mask_words, count = 0;
    size_t value_bytes = 0;
    for (ent_bits it = ent_bits_of(mask, words); ent_bits_next(&it); count++)
        value_bytes += ent_round8(layout->by_bit[it.bit]->property->type->size);
    size_t head_bytes = ent_round8(sizeof(ent_row) + count * sizeof(ent_row_item));
    ent_row *row = ent_heap_take(heap, head_bytes + value_bytes + label_bytes);
    if (!row)
        return nullptr;
    *row = (ent_row){type, type->view.name, .size_bytes = head_bytes + value_bytes + label_bytes};
    if (prefab) {
        char *copy = (char *)row + head_bytes + value_bytes;
        snprintf(copy, label_bytes, "%s%c%s", type->view.name, ENT_LABEL_MARK, prefab);
        row->label = copy;
    }
    uint8_t *value = memset((uint8_t *)row + head_bytes, 0, value_bytes);
    for (ent_bits it = ent_bits_of(mask, words); ent_bits_next(&it);) {
        const ent_saved_field *field = layout->by_bit[it.bit];
        row->items[row->count++] = (ent_row_item){field, value, false};
        row->has_unique |= ent_field_is_unique(field);
        value += ent_round8(field->property->type->size);
    }
    return row;
}

void ent_row_destroy(ent_heap *heap, ent_row *row)
{
    if (!row)
        return;
    for (uint32_t i = 0; i < row->count; i++) {
        const ent_type *type = row->items[i].field->property->type;
        if (ent_type_is_pooled(type))
            ent_value_free(heap, type, row->items[i].value);
    }
    ent_heap_give(heap, row, row->size_bytes);
}

/* From the one of `entity` and `whole` that is not NULL. */
static ent_row *copy(ent_heap *heap, ent_row *made, const ent_entity *entity, const ent_row *whole)
{
    for (uint32_t i = 0; made && i < made->count; i++) {
        const ent_saved_field *field = made->items[i].field;
        const ent_type *type = field->property->type;
        const void *value =
            whole ? whole->items[field->index].value : ent_get(entity, field->property);
        if (!ent_type_is_pooled(type)) {
            memcpy(made->items[i].value, value, type->size);
        } else if (ent_value_clone(heap, type, made->items[i].value, value)) {
            ent_row_destroy(heap, made);
            return nullptr;
        }
    }
    return made;
}

ent_row *ent_row_of_entity(ent_heap *heap, const ent_saved_type *type, const ent_entity *entity,
                           const uint64_t *mask)
{
    const ent_added_prefab *added = ent_as_added_prefab(entity->world, entity->type);
    return copy(heap, ent_row_create(heap, type, added ? added->label : nullptr, mask), entity,
                nullptr);
}

ent_row *ent_row_part(ent_heap *heap, const ent_row *whole, const uint64_t *mask)
{
    return copy(heap, ent_row_create(heap, whole->type, whole->label, mask), nullptr, whole);
}

ent_row_item *ent_row_find(ent_row *row, const ent_saved_field *field)
{
    for (uint32_t i = 0; row && i < row->count; i++) {
        if (row->items[i].field == field)
            return &row->items[i];
    }
    return nullptr;
}
