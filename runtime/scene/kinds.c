/* Builds the kinds of record from a schema, and finds them by name. */
#include "kinds.h"

#include "evolve/names.h"
#include "reload/added.h"
#include "value/value.h"

#include <stdio.h>

/* ---- Names ---- */

/* The next letter that counts, or zero at the end. */
static char next_letter(const char **at, const char *end)
{
    while (*at < end && **at == '_')
        ++*at;
    int letter = *at < end ? *(*at)++ : 0;
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

static uint64_t hash_name(const char *name, size_t size)
{
    uint64_t hash = ENT_HASH_START;
    const char *end = name + size;
    for (char letter; (letter = next_letter(&name, end));)
        hash = ent_hash_step(hash, (uint8_t)letter);
    return hash;
}

/* Higher is better, and zero is no match. */
static int match_name(const ent_kind_name *known, const char *name, size_t size)
{
    if (known->size == size && memcmp(known->chars, name, size) == 0)
        return known->is_former ? 2 : 4;
    const char *chars = known->chars, *end = name + size;
    for (char letter = 1; letter;) {
        letter = next_letter(&name, end);
        if (letter != next_letter(&chars, known->chars + known->size))
            return 0;
    }
    return known->is_former ? 1 : 3;
}

static bool add_names(ent_kinds *kinds, const ent_record_kind *kind, const char *names,
                      bool is_former)
{
    ent_heap *heap = kinds->arena.heap;
    const char *name;
    for (size_t size; (size = ent_next_former_name(&names, &name));) {
        if (!ENT_RESERVE_MORE(heap, &kinds->names, 1) ||
            !ent_table_reserve(&kinds->name_by_hash, heap, (size_t)kinds->names.count + 1))
            return false;
        uint64_t hash = hash_name(name, size);
        uint32_t next = ent_table_get(&kinds->name_by_hash, hash);
        kinds->names.items[kinds->names.count++] =
            (ent_kind_name){name, (uint32_t)size, next, kind, is_former};
        ent_table_put(&kinds->name_by_hash, hash, kinds->names.count);
    }
    return true;
}

const ent_record_kind *ent_kinds_find(const ent_kinds *kinds, const char *name,
                                      const ent_record_kind **rival)
{
    const ent_record_kind *found = nullptr;
    size_t size = strlen(name);
    int best = 0;
    *rival = nullptr;
    for (uint32_t at = ent_table_get(&kinds->name_by_hash, hash_name(name, size)); at;) {
        const ent_kind_name *known = &kinds->names.items[at - 1];
        int match = match_name(known, name, size);
        if (match && match >= best && known->kind != found) {
            *rival = match == best ? found : nullptr;
            found = known->kind;
            best = match;
        }
        at = known->next;
    }
    return found;
}

const ent_record_kind *ent_kinds_of(const ent_kinds *kinds, const ent_component *component)
{
    uint32_t at = ent_table_get(&kinds->kind_by_component, (uintptr_t)component);
    return at ? &kinds->items[at - 1] : nullptr;
}

/* ---- The types of blocks ---- */

typedef struct block_tables {
    ent_entity_type type;
    ent_layout layout;
    ent_instance instance;
    ent_level level;
    ent_property properties[];
} block_tables;

static void place_properties(block_tables *made, const ent_component *component, uint64_t *masks)
{
    uint32_t words = made->layout.mask_words;
    for (uint32_t bit = 0; bit < component->property_count; bit++) {
        ent_property *property = &made->properties[bit];
        *property = component->properties[bit];
        bool is_base = property->flags & ENT_PROPERTY_BASE;
        property->at += is_base ? made->layout.base_at : ENT_BLOCK_AT;
        ent_mask_add(masks, bit);
        ent_mask_add(masks + (size_t)words * (is_base ? ENT_AUDIENCE_BASE : ENT_AUDIENCE_CELL),
                     bit);
        if (property->flags & ENT_PROPERTY_PERSISTENT)
            ent_mask_add(masks + (size_t)words * ENT_AUDIENCE_SAVED, bit);
    }
}

static const ent_entity_type *make_block_type(ent_kinds *kinds, const ent_component *component)
{
    uint32_t count = component->property_count, words = count ? ent_mask_words(count) : 1;
    block_tables *made =
        ent_arena_alloc(&kinds->arena, sizeof *made + count * sizeof(ent_property));
    uint64_t *masks = ent_arena_alloc(&kinds->arena, sizeof *masks * words * ENT_AUDIENCE_COUNT);
    if (!made || !masks)
        return nullptr;
    int32_t base_at = component->base_size
                          ? -(int32_t)(ent_round8(component->base_size) + words * sizeof *masks)
                          : 0;
    made->instance = (ent_instance){component->name, component, ENT_BLOCK_AT, .base_at = base_at};
    made->level = (ent_level){.name = "", .mask = masks + (size_t)words * ENT_AUDIENCE_OTHERS};
    made->layout = (ent_layout){
        .name = component->name,
        .properties = made->properties,
        .instances = &made->instance,
        .audiences = masks,
        .property_count = count,
        .instance_count = 1,
        .mask_words = words,
        .block_size = component->block_size,
        .base_size = component->base_size,
        .base_at = base_at,
    };
    made->type = (ent_entity_type){
        .name = component->name,
        .layout = &made->layout,
        .block_defaults = component->block_defaults,
        .base_defaults = component->base_defaults,
        .levels = &made->level,
        .level_count = 1,
        .index = (uint16_t)kinds->blocks.type_count,
        .alias = ENT_NO_ALIAS,
    };
    place_properties(made, component, masks);
    return &made->type;
}

typedef struct variant_component {
    ent_component component;
    ent_property property;
    char name[];
} variant_component;

/* Gives a variant's kind a component, whose default the kind then owns. */
static bool make_variant_component(ent_kinds *kinds, ent_record_kind *kind)
{
    const ent_type *variant = kind->variant;
    size_t name_size = strlen(variant->name) + sizeof ".value";
    variant_component *made = ent_arena_alloc(&kinds->arena, sizeof *made + name_size);
    void *initial = ent_arena_alloc(&kinds->arena, variant->size);
    if (!made || !initial)
        return false;
    snprintf(made->name, name_size, "%s.value", variant->name);
    made->property = (ent_property){.name = made->name, .type = variant, .alias = ENT_NO_ALIAS};
    made->component = (ent_component){
        .name = variant->name,
        .property_count = 1,
        .block_size = variant->size,
        .properties = &made->property,
        .block_defaults = initial,
    };
    kind->component = &made->component;
    return ent_value_init(kinds->arena.heap, variant, initial) == ENT_OK;
}

static bool add_kind(ent_kinds *kinds, const ent_entity_type **block_types, ent_record_kind given,
                     const char *was)
{
    ent_record_kind *kind = &kinds->items[kinds->count++];
    *kind = given;
    if (kind->variant && !make_variant_component(kinds, kind))
        return false;
    if (kind->component) {
        kind->type = make_block_type(kinds, kind->component);
        block_types[kinds->blocks.type_count++] = kind->type;
        ent_table_put(&kinds->kind_by_component, (uintptr_t)kind->component, kinds->count);
    }
    return kind->type && add_names(kinds, kind, kind->name, false) &&
           add_names(kinds, kind, was, true);
}

bool ent_kinds_init(ent_kinds *kinds, ent_heap *heap, const ent_schema *schema)
{
    size_t block_count = (size_t)schema->component_count + schema->variant_count;
    *kinds = (ent_kinds){.arena.heap = heap};
    const ent_entity_type **types = ent_arena_alloc(&kinds->arena, block_count * sizeof(void *));
    kinds->items =
        ent_arena_alloc(&kinds->arena, (block_count + schema->type_count) * sizeof *kinds->items);
    kinds->blocks =
        (ent_schema){.tables_version = ENT_TABLES_VERSION, .name = schema->name, .types = types};

    bool is_made = types && kinds->items && block_count <= ENT_MAX_ENTITY_TYPES &&
                   ent_table_reserve(&kinds->kind_by_component, heap, block_count);
    for (uint32_t i = 0; is_made && i < schema->type_count; i++) {
        const ent_entity_type *type = schema->types[i];
        is_made = add_kind(kinds, types, (ent_record_kind){type->name, type, nullptr, nullptr},
                           type->was);
    }
    for (uint32_t i = 0; is_made && i < schema->component_count; i++) {
        const ent_component *part = schema->components[i];
        is_made = add_kind(kinds, types, (ent_record_kind){part->name, nullptr, part, nullptr},
                           part->was);
    }
    for (uint32_t i = 0; is_made && i < schema->variant_count; i++) {
        const ent_type *variant = schema->variants[i];
        is_made = add_kind(kinds, types,
                           (ent_record_kind){variant->name, nullptr, nullptr, variant}, nullptr);
    }
    return is_made;
}

bool ent_kinds_learn(ent_kinds *kinds, const ent_world *world, const char *name)
{
    const ent_added_prefab *added =
        ent_world_added_prefab(world, nullptr, ent_bytes_of(name, strlen(name)));
    if (!added)
        return true;
    const ent_record_kind *rival, *known = ent_kinds_find(kinds, name, &rival);
    if (known && !known->component && strcmp(known->name, name) == 0) {
        ((ent_record_kind *)known)->type = &added->type; /* it may have a new parent */
        return true;
    }
    ent_record_kind *kind = ent_arena_alloc(&kinds->arena, sizeof *kind);
    if (kind)
        *kind = (ent_record_kind){added->type.name, .type = &added->type};
    return kind && add_names(kinds, kind, kind->name, false);
}

void ent_kinds_fini(ent_kinds *kinds)
{
    ent_heap *heap = kinds->arena.heap;
    for (uint32_t i = 0; i < kinds->count; i++) {
        const ent_record_kind *kind = &kinds->items[i];
        if (kind->variant && kind->component)
            ent_value_free(heap, kind->variant, (void *)kind->component->block_defaults);
    }
    ENT_RELEASE(heap, &kinds->names);
    ent_table_fini(&kinds->name_by_hash, heap);
    ent_table_fini(&kinds->kind_by_component, heap);
    ent_arena_clear(&kinds->arena);
}
