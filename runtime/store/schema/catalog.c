/* Picks out what a schema saves, and shares its fields out among tables. */
#include "catalog.h"

#include "store/sql/cells.h"
#include "value/value.h"

#include "evolve/evolve.h"
#include "reload/added.h"
#include <stdlib.h>

#define NEW(catalog, pointer, count) \
    ((pointer) = ent_arena_alloc(&(catalog)->arena, (count) * sizeof *(pointer))) /* NOLINT */

static uint32_t count_saved(const ent_layout *layout)
{
    uint32_t count = 0;
    for (uint32_t bit = 0; bit < layout->property_count; bit++)
        count += (layout->properties[bit].flags & ENT_PROPERTY_PERSISTENT) != 0;
    return count;
}

static const ent_layout *origin_of(const ent_entity_type *type, uint32_t bit)
{
    while (type->parent && bit < type->parent->layout->property_count)
        type = type->parent;
    return type->layout;
}

/* Gives the field its columns, in the last table if they fit there. */
static void place(ent_saved_layout *saved, ent_saved_field *field, uint32_t max_columns)
{
    ent_saved_table *table = &saved->tables[saved->table_count - 1];
    if (ENT_HEAD_COLUMNS + table->column_count + field->column_count > max_columns) {
        table = &saved->tables[saved->table_count++];
        table->first_field = field->index;
    }
    table->field_count++;
    table->column_count += field->column_count;
    field->table = saved->table_count - 1;
}

static bool build_layout(ent_catalog *catalog, ent_saved_layout *saved, const ent_entity_type *type,
                         uint32_t max_columns)
{
    const ent_layout *layout = saved->layout = type->layout;
    uint32_t count = count_saved(layout), words = ent_mask_words(layout->property_count);
    uint32_t position_bit = ent_layout_position_bit(layout);
    ent_property *properties;
    if (!NEW(catalog, properties, count) || !NEW(catalog, saved->fields, count) ||
        !NEW(catalog, saved->by_bit, layout->property_count) ||
        !NEW(catalog, saved->tables, count) || !NEW(catalog, saved->mask, words))
        return false;
    saved->view =
        (ent_layout){.name = layout->name, .properties = properties, .property_count = count};
    saved->table_count = 1;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (!(property->flags & ENT_PROPERTY_PERSISTENT))
            continue;
        ent_saved_field *field = &saved->fields[saved->field_count];
        *field = (ent_saved_field){
            .property = property,
            .column_count = ent_type_lanes(property->type),
            .index = saved->field_count++,
            .bit = bit,
            .cell_kind = (uint8_t)ent_cell_kind_of(property->type),
            .origin = origin_of(type, bit),
        };
        if (!NEW(catalog, field->columns, field->column_count))
            return false;
        place(saved, field, max_columns);
        if (bit == position_bit) {
            saved->position = field;
            saved->tables[field->table].has_space = true;
        }
        properties[field->index] = *property;
        saved->by_bit[bit] = field;
        ent_mask_add(saved->mask, bit);
    }
    return true;
}

static int compare_types(const void *a, const void *b)
{
    return strcmp(((const ent_entity_type *)a)->name, ((const ent_entity_type *)b)->name);
}

static const ent_entity_type *owner_of(const ent_entity_type *type)
{
    while (type->parent && type->parent->layout == type->layout)
        type = type->parent;
    return type;
}

static bool list_types(ent_catalog *catalog, const ent_schema *schema)
{
    const ent_entity_type **views;
    if (!NEW(catalog, catalog->types, schema->type_count) ||
        !NEW(catalog, catalog->by_index, schema->type_count) ||
        !NEW(catalog, views, schema->type_count))
        return false;
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_entity_type *type = schema->types[i];
        if (count_saved(type->layout))
            catalog->types[catalog->type_count++] =
                (ent_saved_type){.view = {.name = type->name, .was = type->was}, .type = type};
    }
    qsort(catalog->types, catalog->type_count, sizeof *catalog->types, compare_types);
    for (uint32_t i = 0; i < catalog->type_count; i++) {
        ent_saved_type *saved = &catalog->types[i];
        saved->view.index = (uint16_t)i;
        views[i] = &saved->view;
        catalog->by_index[saved->type->index] = saved;
    }
    catalog->view = (ent_schema){.types = views, .type_count = catalog->type_count};
    return true;
}

static void note_twins(const ent_catalog *catalog, const ent_saved_type *child)
{
    const ent_entity_type *type = child->type->parent;
    const ent_saved_type *parent = type ? catalog->by_index[type->index] : nullptr;
    if (!parent || parent->layout == child->layout)
        return;
    for (uint32_t i = 0; i < parent->layout->field_count; i++) {
        ent_saved_field *field = &parent->layout->fields[i];
        const ent_saved_field *twin = ent_catalog_twin(child->layout, field);
        if (twin)
            field->has_twins = child->layout->fields[twin->index].has_twins = true;
    }
}

bool ent_catalog_build(ent_catalog *catalog, const ent_schema *schema,
                       const ent_store_backend *backend)
{
    if (!list_types(catalog, schema) || !NEW(catalog, catalog->layouts, catalog->type_count))
        return false;
    for (uint32_t i = 0; i < catalog->type_count; i++) {
        ent_saved_type *saved = &catalog->types[i];
        if (owner_of(saved->type) != saved->type)
            continue;
        saved->layout = &catalog->layouts[catalog->layout_count];
        saved->layout->index = catalog->layout_count++;
        if (!build_layout(catalog, saved->layout, saved->type, backend->max_columns))
            return false;
    }
    for (uint32_t i = 0; i < catalog->type_count; i++) {
        ent_saved_type *saved = &catalog->types[i];
        saved->layout = catalog->by_index[owner_of(saved->type)->index]->layout;
    }
    for (uint32_t i = 0; i < catalog->type_count; i++)
        note_twins(catalog, &catalog->types[i]);
    return ent_catalog_name(catalog, backend);
}

static const ent_saved_type *find_named(const ent_catalog *catalog, const char *name)
{
    return bsearch(&(ent_entity_type){.name = name}, catalog->types, catalog->type_count,
                   sizeof *catalog->types, compare_types);
}

const ent_saved_type *ent_catalog_find(const ent_catalog *catalog, const char *name)
{
    const char *mark = strchr(name, ENT_LABEL_MARK);
    if (!mark)
        return find_named(catalog, name);
    char built_name[ENT_MAX_TYPE_NAME_BYTES + 1] = "";
    if (mark - name > ENT_MAX_TYPE_NAME_BYTES ||
        !ent_is_type_name(ent_bytes_of(mark + 1, strlen(mark + 1))))
        return nullptr;
    const ent_saved_type *built =
        find_named(catalog, memcpy(built_name, name, (size_t)(mark - name)));
    const ent_saved_type *own = find_named(catalog, mark + 1);
    return own && built && own->layout == built->layout ? own : built;
}

const char *ent_prefab_in_label(const char *label, const ent_saved_type *type)
{
    const char *mark = label ? strchr(label, ENT_LABEL_MARK) : nullptr;
    return mark && strcmp(mark + 1, type->view.name) != 0 ? mark + 1 : nullptr;
}

const ent_saved_type *ent_catalog_match_type(ent_names *names, const ent_catalog *from,
                                             const ent_saved_type *type, const ent_catalog *to)
{
    const ent_entity_type *match =
        ent_match_entity_type(names, &from->view, &type->view, &to->view);
    return match ? &to->types[match->index] : nullptr;
}

const ent_saved_field *ent_catalog_match_field(ent_names *names, const ent_saved_layout *from,
                                               const ent_saved_field *field,
                                               const ent_saved_layout *to)
{
    const ent_property *match =
        ent_match_property(names, &from->view, &from->view.properties[field->index], &to->view);
    return match ? &to->fields[match - to->view.properties] : nullptr;
}

bool ent_catalog_may_hold(const ent_catalog *catalog, const ent_saved_layout *layout,
                          const ent_entity_type *wanted)
{
    return !wanted || layout->layout == wanted->layout ||
           ent_saved_type_is(ent_catalog_find(catalog, layout->view.name), wanted);
}

const ent_saved_field *ent_catalog_twin(const ent_saved_layout *layout,
                                        const ent_saved_field *field)
{
    const ent_saved_field *twin =
        field->bit < layout->layout->property_count ? layout->by_bit[field->bit] : nullptr;
    return twin && twin->origin == field->origin ? twin : nullptr;
}
