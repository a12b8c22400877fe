/* Builds a sync type from an entity type's tables, in one allocation. */
#include "sync_type.h"

#include "movement.h"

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
    uint16_t *alias_of_bit, *listed, *stamps, *timed_bits;
    uint8_t *bitmaps;
    uint64_t *class_masks, *others_bits, *visible_bits, *held_back_bits, *key_bits, *predicted_bits;
} parts;

static uint32_t count_groups(const ent_layout *layout)
{
    uint32_t count = 0;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        if (layout->properties[bit].group > count)
            count = layout->properties[bit].group;
    }
    return count;
}

static uint32_t count_classes(const ent_entity_type *type)
{
    return ENT_NEAREST_CLASS + ((uint32_t)type->level_count << count_groups(type->layout));
}

static parts carve_parts(carver *from, const ent_entity_type *type, size_t field_count)
{
    size_t class_count = count_classes(type);
    size_t alias_words = ent_mask_words((uint32_t)field_count), words = type->layout->mask_words;
    parts made;
    made.type = carve(from, 1, sizeof *made.type);
    made.others_bits = carve(from, words, sizeof(uint64_t));
    made.visible_bits = carve(from, words, sizeof(uint64_t));
    made.held_back_bits = carve(from, words, sizeof(uint64_t));
    made.key_bits = carve(from, words, sizeof(uint64_t));
    made.predicted_bits = carve(from, words, sizeof(uint64_t));
    made.classes = carve(from, class_count, sizeof *made.classes);
    made.class_masks = carve(from, class_count * alias_words, sizeof(uint64_t));
    made.bitmaps = carve(from, class_count * alias_words, sizeof(uint64_t));
    made.alias_of_bit = carve(from, type->layout->property_count, sizeof(uint16_t));
    made.listed = carve(from, class_count * field_count, sizeof(uint16_t));
    made.timed_bits = carve(from, field_count, sizeof(uint16_t));
    made.fields = carve(from, field_count, sizeof *made.fields);
    made.stamps = carve(from, class_count * field_count, sizeof(uint16_t));
    return made;
}

static const ent_property *property_of(const ent_sync_type *type, const ent_sync_field *field)
{
    return &type->type->layout->properties[field->field.bit];
}

static void add_fields(const parts *made, const ent_plan *plan)
{
    ent_sync_type *type = made->type;
    type->stamp_count = type->field_count;
    for (uint32_t alias = 0; alias < type->field_count; alias++) {
        ent_sync_field *field = &type->fields[alias];
        field->field = plan->by_alias.items[alias];
        const ent_property *property = property_of(type, field);
        field->is_last_call = property->flags & ENT_PROPERTY_LAST_CALL;
        field->is_long = field->is_last_call || ent_type_is_composite(property->type);
        if (field->is_last_call)
            type->last_call = field;
        if (property->flags & ENT_PROPERTY_PREDICTED)
            ent_mask_add(made->predicted_bits, field->field.bit);
        field->is_patched = ent_type_is_patched(property->type);
        field->rate = property->rate;
        field->stamp = (uint16_t)(field->rate ? type->stamp_count++ : alias);
        field->groups = (uint8_t)(1u << property->group >> 1);
        made->alias_of_bit[field->field.bit] = (uint16_t)alias;
        type->has_patches |= field->is_patched;
        type->has_field_rates |= field->rate != 0;
    }
}

/* Returns where they end in the published block. */
static uint32_t place_last_patches(const ent_sync_type *type)
{
    uint32_t end = (uint32_t)ent_round8(type->stamp_count * sizeof(uint16_t));
    for (ent_sync_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (!field->is_patched || field->rate)
            continue;
        field->last_patch_at = end;
        end += ENT_LAST_PATCH_ROOM;
    }
    return end;
}

/* A position that is held back needs a copy, so that clients hold only what its history has. */
static void add_held_back(const parts *made)
{
    ent_sync_type *type = made->type;
    uint32_t end = type->held_at + type->mask_words * (uint32_t)sizeof(uint64_t);
    for (ent_sync_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const ent_property *property = property_of(type, field);
        bool has_threshold = property->flags & ENT_PROPERTY_VOLATILE && property->threshold > 0;
        if (!has_threshold && !field->rate)
            continue;
        ent_mask_add(made->held_back_bits, field->field.bit);
        type->holds_back = true;
        if (!has_threshold && !(property->flags & ENT_PROPERTY_POSITION))
            continue;
        field->threshold2 = has_threshold ? property->threshold * property->threshold : 0;
        field->published_at = end;
        end += (uint32_t)ent_round8(property->type->size);
    }
    type->published_bytes = type->holds_back ? end : type->held_at;
}

static void add_rules(const parts *made)
{
    ent_sync_type *type = made->type;
    const ent_layout *layout = type->type->layout;
    const ent_visibility *rules = &type->type->visibility;
    for (uint32_t nth = 0; nth < layout->key_count; nth++)
        ent_mask_add(made->key_bits, layout->keys[nth].bit);
    if (rules->hidden)
        ent_mask_add(made->key_bits, rules->hidden - 1u);
    type->has_keys = layout->key_count || rules->hidden;
    type->group_count = (uint8_t)count_groups(layout);
    type->view_radius = rules->is_global ? 0 : rules->view;
    type->priority = rules->priority == 1 ? 0 : rules->priority;
    type->may_be_unbounded = rules->is_global || rules->shown_to;
    type->has_rules = type->group_count || rules->group || rules->hidden || rules->view > 0 ||
                      type->may_be_unbounded;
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

/* The owner gets what is @predicted with `last_call`, and in no other way. */
static bool is_for_owner(const ent_sync_type *type, const ent_sync_field *field)
{
    return ent_mask_has(ent_layout_mask(type->type->layout, ENT_AUDIENCE_OWNER),
                        field->field.bit) &&
           !(property_of(type, field)->flags & ENT_PROPERTY_PREDICTED);
}

/* The movement and the track end the published block. */
static void add_movement(const parts *made)
{
    ent_sync_type *type = made->type;
    type->motion = ent_motion_form_of(type->type);
    for (ent_sync_field *field = type->fields; field < type->fields + type->field_count; field++) {
        uint32_t header_bit = header_bit_of(type, field);
        if (!ent_property_is_timed(property_of(type, field)))
            continue;
        made->timed_bits[type->timed_count] = field->field.bit;
        field->timed = (uint16_t)++type->timed_count;
        type->has_listed_timed |= !header_bit;
        if (header_bit)
            type->rotations[ent_lowest_bit(header_bit)] = ent_rotation_form_of(field->field.type);
        if (header_bit && type->rotations[ent_lowest_bit(header_bit)].size)
            type->rotation_fields |= header_bit;
        if (!(header_bit & type->motion.header_fields))
            continue;
        type->holds_back_motion |= ent_mask_has(made->held_back_bits, field->field.bit);
        type->is_owner_apart |= !is_for_owner(type, field);
    }
    type->is_owner_apart |= type->has_field_rates;
    if (!type->timed_count)
        return;
    type->rotations_at = type->published_bytes;
    type->movement_at =
        type->rotations_at + ent_bit_count(type->rotation_fields) * (uint32_t)sizeof(uint64_t);
    type->track_at = type->movement_at + (uint32_t)sizeof(ent_movement) +
                     type->timed_count * (uint32_t)sizeof(ent_field_ticks);
    type->published_bytes =
        type->track_at + (type->motion.lane_count ? (uint32_t)sizeof(ent_track) : 0);
}

static bool has_own_storage(const ent_type *type)
{
    return type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_MAP ||
           (ent_type_is_string(type) && ent_type_is_pooled(type));
}

static ent_visibility_class describe_class(const ent_sync_type *type, uint32_t number)
{
    if (number == ENT_OWNER_CLASS)
        return (ent_visibility_class){.is_paced = type->is_owner_apart};
    uint32_t level = (number - ENT_NEAREST_CLASS) % type->level_count;
    uint16_t rate = type->type->levels[level].rate;
    return (ent_visibility_class){.rate = rate,
                                  .level = (uint8_t)level,
                                  .groups =
                                      (uint8_t)((number - ENT_NEAREST_CLASS) / type->level_count),
                                  .is_paced = rate || type->priority > 0};
}

static bool may_see(const ent_sync_type *type, uint32_t number, const ent_sync_field *field)
{
    if (number == ENT_OWNER_CLASS)
        return is_for_owner(type, field);
    const ent_visibility_class *visible = &type->classes[number];
    const uint64_t *bits = type->type->levels[visible->level].mask;
    return bits && ent_mask_has(bits, field->field.bit) && !(field->groups & ~visible->groups);
}

static bool add_class(const parts *made, ent_heap *heap, uint32_t number)
{
    uint64_t listed_bits[ENT_MAX_MASK_WORDS] = {0};
    bool has_copy = false;
    const ent_sync_type *type = made->type;
    size_t first_word = (size_t)number * ent_mask_words(type->field_count);
    uint64_t *mask = made->class_masks + first_word;
    uint8_t *bitmap = made->bitmaps + first_word * sizeof(uint64_t);
    uint16_t *listed = made->listed + (size_t)number * type->field_count;
    uint16_t *stamps = made->stamps + (size_t)number * type->field_count;
    ent_visibility_class *visible = &made->classes[number];
    *visible = describe_class(type, number);
    visible->mask = mask;
    visible->listed = listed;
    visible->stamps = type->has_field_rates && number != ENT_OWNER_CLASS ? stamps : listed;
    visible->bitmap = bitmap;
    for (uint32_t alias = 0; alias < type->field_count; alias++) {
        ent_sync_field *field = &type->fields[alias];
        uint32_t header_bit = header_bit_of(type, field);
        if (!may_see(type, number, field))
            continue;
        ent_mask_add(mask, alias);
        field->classes |= visible->groups ? 0 : 1u << number;
        visible->header_fields |= header_bit;
        if (header_bit)
            continue;
        stamps[visible->listed_count] = field->stamp;
        listed[visible->listed_count++] = (uint16_t)alias;
        bitmap[alias / 8] |= (uint8_t)(1u << alias % 8);
        if (has_own_storage(field->field.type) && visible->storage_count < ENT_PREFETCHED_STORAGE)
            visible->storage_at[visible->storage_count++] = field->field.at;
        has_copy |= field->published_at || field->is_last_call;
        ent_mask_add(listed_bits, field->field.bit);
        ent_mask_add(made->visible_bits, field->field.bit);
        if (number != ENT_OWNER_CLASS)
            ent_mask_add(made->others_bits, field->field.bit);
    }
    return has_copy ||
           !ent_runs_init(&visible->whole, heap, type->type->layout, listed_bits, ENT_FORM_UPDATE);
}

static bool add_classes(const parts *made, ent_heap *heap)
{
    ent_sync_type *type = made->type;
    for (uint32_t number = 0; number < type->class_count; number++) {
        if (!add_class(made, heap, number))
            return false;
    }
    const ent_visibility_class *widest = ent_widest_class(type);
    const ent_visibility_class *farthest = &type->classes[ent_farthest_class(type)];
    type->is_seen_by_others = widest->listed_count || widest->header_fields;
    type->has_level_rates = farthest->rate != 0;
    type->common_header_fields[false] = farthest->header_fields;
    type->common_header_fields[true] =
        farthest->header_fields & type->classes[ENT_OWNER_CLASS].header_fields;
    return true;
}

const ent_property *ent_find_position(ent_sync_type *type, const ent_layout *layout)
{
    uint32_t bit = ent_layout_position_bit(layout);
    if (bit == layout->property_count)
        return NULL;
    const ent_property *position = &layout->properties[bit];
    type->has_position = true;
    type->x_at = position->at;
    uint32_t second = position->flags & ENT_PROPERTY_XY ? 1 : position->type->count - 1;
    type->z_at = position->at + (int32_t)(second * sizeof(float));
    type->has_height = position->flags & ENT_PROPERTY_XYZ;
    return position;
}

static void add_position(ent_sync_type *type)
{
    const ent_property *position = ent_find_position(type, type->type->layout);
    if (!position)
        return;
    /* A client must be able to count the steps in the float that it holds, and no level or group
     * may hold that float back. */
    uint32_t nearer_only = ent_widest_class(type)->header_fields &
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
    const ent_visibility_class *nearest = ent_widest_class(type);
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
        widen(&type->stamp_span, field->stamp * (int32_t)sizeof(uint16_t), sizeof(uint16_t));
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
                                 .class_count = count_classes(type),
                                 .level_count = type->level_count,
                                 .listed_bits = {made.others_bits, made.visible_bits},
                                 .fields = made.fields,
                                 .alias_of_bit = made.alias_of_bit,
                                 .classes = made.classes,
                                 .held_back_bits = made.held_back_bits,
                                 .key_bits = made.key_bits,
                                 .predicted_bits = made.predicted_bits,
                                 .timed_bits = made.timed_bits,
                                 .type = type,
                                 .field_count = plan->by_alias.count,
                                 .allocated_bytes = measured.size};
    made.type->short_set_count = count_short_set(plan->by_alias.count);
    ENT_ASSERT(made.type->class_count <= ENT_MAX_CLASSES);
    add_fields(&made, plan);
    made.type->held_at = place_last_patches(made.type);
    add_held_back(&made);
    add_rules(&made);
    add_header_fields(made.type);
    add_movement(&made);
    if (!add_classes(&made, heap)) {
        ent_sync_type_destroy(made.type, heap);
        return NULL;
    }
    add_position(made.type);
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
