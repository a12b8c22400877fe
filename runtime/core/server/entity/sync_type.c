/* Builds a sync type from an entity type's tables, in one allocation. */
#include "sync_type.h"

#include "value/history.h"

/* Hands out the parts of the allocation. Without `memory` it only adds up their sizes. */
typedef struct carver {
    uint8_t *memory;
    size_t size;
} carver;

static void *carve(carver *self, size_t count, size_t item_size)
{
    size_t at = self->size;
    self->size += ent_round8(count * item_size);
    return self->memory ? self->memory + at : NULL;
}

typedef struct parts {
    ent_sync_type *type;
    ent_visibility_class *classes;
    ent_sync_field *fields;
    uint16_t *alias_of_bit, *listed;
    uint8_t *bitmaps;
    uint64_t *class_masks, *others_bits, *visible_bits, *threshold_bits;
} parts;

static parts carve_parts(carver *from, const ent_entity_type *type, size_t field_count)
{
    size_t class_count = ENT_NEAREST_CLASS + (size_t)type->level_count;
    size_t alias_words = ent_mask_words((uint32_t)field_count), words = type->layout->mask_words;
    parts made;
    made.type = carve(from, 1, sizeof *made.type);
    made.others_bits = carve(from, words, sizeof(uint64_t));
    made.visible_bits = carve(from, words, sizeof(uint64_t));
    made.threshold_bits = carve(from, words, sizeof(uint64_t));
    made.classes = carve(from, class_count, sizeof *made.classes);
    made.class_masks = carve(from, class_count * alias_words, sizeof(uint64_t));
    made.bitmaps = carve(from, class_count * alias_words, sizeof(uint64_t));
    made.alias_of_bit = carve(from, type->layout->property_count, sizeof(uint16_t));
    made.listed = carve(from, class_count * field_count, sizeof(uint16_t));
    made.fields = carve(from, field_count, sizeof *made.fields);
    return made;
}

/* Returns where the last patches end in the published block. */
static uint32_t add_fields(const parts *made, const ent_plan *plan)
{
    ent_sync_type *type = made->type;
    uint32_t end = (uint32_t)ent_round8(type->field_count * sizeof(uint16_t));
    for (uint32_t alias = 0; alias < type->field_count; alias++) {
        ent_sync_field *field = &type->fields[alias];
        field->field = plan->by_alias.items[alias];
        const ent_type *held = type->type->layout->properties[field->field.bit].type;
        field->is_composite = ent_type_is_composite(held);
        made->alias_of_bit[field->field.bit] = (uint16_t)alias;
        if (!ent_type_is_patched(held))
            continue;
        field->last_patch_at = end;
        end += ENT_LAST_PATCH_ROOM;
        type->has_patches = true;
    }
    return end;
}

static void add_thresholds(const parts *made)
{
    ent_sync_type *type = made->type;
    uint32_t end = type->held_at + type->mask_words * (uint32_t)sizeof(uint64_t);
    for (ent_sync_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const ent_property *property = &type->type->layout->properties[field->field.bit];
        if (!(property->flags & ENT_PROPERTY_VOLATILE && property->threshold > 0))
            continue;
        ent_mask_add(made->threshold_bits, field->field.bit);
        field->threshold2 = property->threshold * property->threshold;
        field->published_at = end;
        end += (uint32_t)ent_round8(property->type->size);
        type->has_thresholds = true;
    }
    type->published_bytes = type->has_thresholds ? end : type->held_at;
}

static void add_header_fields(ent_sync_type *type)
{
    ent_header_aliases header = ent_header_aliases_of(type->type->layout);
    for (uint32_t i = 0; i < ENT_HEADER_FIELDS; i++) {
        if (header.aliases[i] == ENT_NO_ALIAS)
            continue;
        uint32_t bit = (type->header_fields[i] = &type->fields[header.aliases[i]])->field.bit;
        type->header_places[i] = (ent_dirty_place){(uint64_t)1 << bit % 64, bit / 64};
    }
}

/* The field's bit in a set of header fields, or zero. */
static uint32_t header_bit_of(const ent_sync_type *type, const ent_sync_field *field)
{
    for (uint32_t i = 0; i < ENT_HEADER_FIELDS; i++) {
        if (type->header_fields[i] == field)
            return 1u << i;
    }
    return 0;
}

static bool has_own_storage(const ent_type *type)
{
    return type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_MAP ||
           (ent_type_is_string(type) && ent_type_is_pooled(type));
}

static bool add_class(const parts *made, ent_heap *heap, uint32_t number, const uint64_t *bits)
{
    uint64_t listed_bits[ENT_MAX_MASK_WORDS] = {0};
    bool has_threshold = false;
    const ent_sync_type *type = made->type;
    size_t first_word = (size_t)number * ent_mask_words(type->field_count);
    uint64_t *mask = made->class_masks + first_word;
    uint8_t *bitmap = made->bitmaps + first_word * sizeof(uint64_t);
    uint16_t *listed = made->listed + (size_t)number * type->field_count;
    ent_visibility_class *visible = &made->classes[number];
    *visible = (ent_visibility_class){.mask = mask, .listed = listed, .bitmap = bitmap};
    for (uint32_t alias = 0; alias < type->field_count && bits; alias++) {
        uint32_t bit = type->fields[alias].field.bit;
        uint32_t header_bit = header_bit_of(type, &type->fields[alias]);
        if (!ent_mask_has(bits, bit))
            continue;
        ent_mask_add(mask, alias);
        type->fields[alias].classes |= (uint16_t)(1u << number);
        visible->header_fields |= header_bit;
        if (header_bit)
            continue;
        listed[visible->listed_count++] = (uint16_t)alias;
        bitmap[alias / 8] |= (uint8_t)(1u << alias % 8);
        if (has_own_storage(type->fields[alias].field.type) &&
            visible->storage_count < ENT_PREFETCHED_STORAGE)
            visible->storage_at[visible->storage_count++] = type->fields[alias].field.at;
        has_threshold |= type->fields[alias].published_at != 0;
        ent_mask_add(listed_bits, bit);
        ent_mask_add(made->visible_bits, bit);
        if (number != ENT_OWNER_CLASS)
            ent_mask_add(made->others_bits, bit);
    }
    return has_threshold ||
           !ent_runs_init(&visible->whole, heap, type->type->layout, listed_bits, ENT_FORM_UPDATE);
}

static bool add_classes(const parts *made, ent_heap *heap)
{
    ent_sync_type *type = made->type;
    bool has_room = add_class(made, heap, ENT_OWNER_CLASS,
                              ent_layout_mask(type->type->layout, ENT_AUDIENCE_OWNER));
    for (uint32_t level = 0; level < type->type->level_count && has_room; level++)
        has_room = add_class(made, heap, ENT_NEAREST_CLASS + level, type->type->levels[level].mask);
    const ent_visibility_class *nearest = &type->classes[ENT_NEAREST_CLASS];
    uint32_t common = type->classes[ent_farthest_class(type)].header_fields;
    type->is_seen_by_others = nearest->listed_count || nearest->header_fields;
    type->common_header_fields[false] = common;
    type->common_header_fields[true] = common & type->classes[ENT_OWNER_CLASS].header_fields;
    return has_room;
}

static void find_position(ent_sync_type *type)
{
    const ent_layout *layout = type->type->layout;
    const ent_property *position = NULL;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        if (layout->properties[bit].flags & ENT_PROPERTY_POSITION)
            position = &layout->properties[bit];
    }
    if (!position)
        return;
    type->has_position = true;
    type->x_at = position->at;
    type->z_at = position->at + (int32_t)(position->type->size - sizeof(float));
    /* A client must be able to count the steps in the float that it holds, and no level may hold
     * that float back. */
    uint32_t nearer_only = type->classes[ENT_NEAREST_CLASS].header_fields &
                           ~type->classes[ent_farthest_class(type)].header_fields;
    type->has_near_form = position->alias != ENT_NO_ALIAS && position->type->step >= 1e-20 &&
                          position->type->step <= 1e20 && !(nearer_only & ENT_HEADER_POSITION);
}

static void widen(ent_span *span, int32_t at, uint32_t size)
{
    int32_t start = span->size && span->at < at ? span->at : at, end = at + (int32_t)size;
    if (span->size && span->at + (int32_t)span->size > end)
        end = span->at + (int32_t)span->size;
    *span = (ent_span){start, (uint32_t)(end - start)};
}

static void find_spans(ent_sync_type *type)
{
    const ent_visibility_class *nearest = &type->classes[ENT_NEAREST_CLASS];
    if (type->has_position)
        widen(&type->header_span, type->x_at, (uint32_t)(type->z_at - type->x_at) + sizeof(float));
    for (uint32_t i = 0; i < ENT_HEADER_FIELDS; i++) {
        if (type->header_fields[i])
            widen(&type->header_span, type->header_fields[i]->field.at,
                  type->header_fields[i]->field.size);
    }
    for (uint32_t i = 0; i < nearest->listed_count; i++) {
        const ent_sync_field *field = &type->fields[nearest->listed[i]];
        widen(&type->listed_span, field->field.at, field->field.size);
        widen(&type->stamp_span, nearest->listed[i] * (int32_t)sizeof(uint16_t), sizeof(uint16_t));
        if (field->last_patch_at)
            widen(&type->stamp_span, (int32_t)field->last_patch_at, ENT_LAST_PATCH_ROOM);
    }
}

static uint32_t count_short_set(uint32_t total)
{
    uint32_t count = 0;
    while (count + 1 < ENT_UPDATE_COUNT_FOLLOWS && ent_set_id_size(total) == 1 &&
           ent_set_form_of(count + 1, total) == count + 1)
        count++;
    return count;
}

ent_sync_type *ent_sync_type_create(ent_heap *heap, const ent_entity_type *type,
                                    const ent_plan *plan)
{
    carver measured = {0};
    carve_parts(&measured, type, plan->by_alias.count);
    carver room = {ent_heap_alloc(heap, measured.size), 0};
    if (!room.memory)
        return NULL;
    parts made = carve_parts(&room, type, plan->by_alias.count);
    ENT_ASSERT(room.size == measured.size);
    *made.type = (ent_sync_type){.mask_words = type->layout->mask_words,
                                 .class_count = ENT_NEAREST_CLASS + (uint32_t)type->level_count,
                                 .listed_bits = {made.others_bits, made.visible_bits},
                                 .fields = made.fields,
                                 .alias_of_bit = made.alias_of_bit,
                                 .classes = made.classes,
                                 .threshold_bits = made.threshold_bits,
                                 .type = type,
                                 .field_count = plan->by_alias.count,
                                 .allocated_bytes = measured.size};
    made.type->short_set_count = count_short_set(plan->by_alias.count);
    made.type->held_at = add_fields(&made, plan);
    add_thresholds(&made);
    add_header_fields(made.type);
    if (!add_classes(&made, heap)) {
        ent_sync_type_destroy(made.type, heap);
        return NULL;
    }
    find_position(made.type);
    find_spans(made.type);
    return made.type;
}

void ent_sync_type_destroy(ent_sync_type *type, ent_heap *heap)
{
    if (!type)
        return;
    for (uint32_t number = 0; number < type->class_count; number++)
        ent_runs_fini(&type->classes[number].whole, heap);
    ent_heap_free(heap, type, type->allocated_bytes);
}
