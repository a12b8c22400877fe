/* Turns a description from a peer into tables, refusing whatever a compiler could not have made. */
#include "description.h"
#include "value/history.h"

#include "type_builder.h"
#include "value/tables.h"
#include "value/value.h"

#include <float.h>

/* Tables are this many times larger than the largest value that the reader accepts, at most. */
enum {
    MEMORY_FACTOR = 8
};

typedef struct parser {
    ent_reader *in;
    ent_type_builder builder;
    ENT_ARRAY(const ent_type *) earlier;
} parser;

static bool require(parser *state, bool condition)
{
    return ent_require(state->in, condition, ENT_ERR_MALFORMED);
}

static const char *read_text(parser *state)
{
    uint32_t size = ent_read_count(state->in, ENT_MAX_BLOCK_BYTES);
    const uint8_t *bytes = ent_read_bytes(state->in, size);
    if (!size || !require(state, ent_text_is_valid(bytes, size)))
        return "";
    char *text = ent_builder_alloc(&state->builder, (size_t)size + 1, 1);
    return text ? memcpy(text, bytes, size) : "";
}

static void read_number_type(parser *state, ent_type *type)
{
    uint32_t parts =
        ent_read_at_most(state->in, ENT_DESCRIBED_RANGE | ENT_DESCRIBED_STEP | ENT_DESCRIBED_QUAT);
    bool is_integer = ent_kind_is_integer(type->kind);
    if (parts & ENT_DESCRIBED_QUAT && require(state, type->count == 4))
        type->name = "quat";
    if (parts & ENT_DESCRIBED_RANGE) {
        type->flags = ENT_TYPE_RANGED;
        type->min.u = ent_read_uint(state->in, 8);
        type->max.u = ent_read_uint(state->in, 8);
    }
    if (parts & ENT_DESCRIBED_STEP) {
        type->step = (ent_number){.u = ent_read_uint(state->in, 8)}.f;
        require(state, type->step > 0 && type->step <= DBL_MAX && type->kind != ENT_KIND_I64 &&
                           type->kind != ENT_KIND_U64);
        /* Clamping to the range must give a number that converts to an integer. */
        require(state,
                !is_integer || (type->min.i >= (ent_kind_is_signed(type->kind) ? INT32_MIN : 0) &&
                                type->min.i <= type->max.i && type->max.i <= UINT32_MAX));
    }
    require(state, is_integer || type->min.f <= type->max.f);
}

/* NULL for nothing, and after a failure. */
static const ent_type *read_type(parser *state, uint32_t depth);

static ent_member *read_members(parser *state, ent_type *type, uint32_t depth)
{
    if (type->kind == ENT_KIND_ENUM) {
        type->scalar = (uint8_t)ent_read_byte(state->in);
        if (require(state, ent_kind_is_integer(type->scalar)))
            ent_type_lay_out(type, NULL); /* for the size of its values */
    }
    type->member_count = ent_read_count(state->in, ENT_MAX_BLOCK_BYTES);
    ent_member *members = ent_builder_alloc(&state->builder, type->member_count, sizeof *members);
    for (uint32_t i = 0; members && i < type->member_count && !state->in->status; i++) {
        members[i].name = read_text(state);
        members[i].was = read_text(state);
        if (type->kind == ENT_KIND_ENUM) {
            uint64_t held;
            ent_scalar_store(&held, ent_read_uint(state->in, type->size), type->size);
            members[i].value = ent_integer_load(type, &held);
        } else {
            members[i].type = read_type(state, depth + 1);
        }
    }
    return members;
}

static const uint32_t *read_fallbacks(parser *state, uint32_t count)
{
    uint32_t *fallbacks = ent_builder_alloc(&state->builder, count, sizeof *fallbacks);
    for (uint32_t i = 0; fallbacks && i < count; i++)
        fallbacks[i] = ent_read_at_most(state->in, count);
    return fallbacks;
}

static const ent_type *read_new_type(parser *state, uint8_t kind, bool has_fallbacks,
                                     uint32_t depth)
{
    ent_type draft = {.kind = kind};
    ent_member *members = NULL;
    if (kind >= ENT_KIND_VECTOR && kind <= ENT_KIND_MAP)
        draft.count = ent_read_at_most(state->in, UINT32_MAX);

    if (ent_kind_has_members(kind)) {
        members = read_members(state, &draft, depth);
        if (has_fallbacks)
            draft.fallbacks = read_fallbacks(state, draft.member_count);
    } else if (kind == ENT_KIND_MAP) {
        const ent_type *key = read_type(state, depth + 1);
        draft.item = ent_build_map_entry(&state->builder, key, read_type(state, depth + 1));
    } else if (ent_type_is_composite(&draft)) {
        draft.item = read_type(state, depth + 1);
    } else if (kind == ENT_KIND_VECTOR || ent_kind_is_integer(kind) || ent_kind_is_float(kind)) {
        read_number_type(state, &draft);
    }

    const ent_type *type = ent_build_type(&state->builder, draft, members);
    if (type && members &&
        ent_require(state->in, ENT_RESERVE_MORE(state->builder.arena->heap, &state->earlier, 1),
                    ENT_ERR_MEMORY))
        state->earlier.items[state->earlier.count++] = type;
    return type;
}

static const ent_type *read_type(parser *state, uint32_t depth)
{
    uint32_t kind = ent_read_byte(state->in);
    if (kind == ENT_DESCRIBED_EARLIER) {
        uint64_t index = ent_read_varint(state->in);
        return require(state, index < state->earlier.count) ? state->earlier.items[index] : NULL;
    }
    bool has_fallbacks = kind == ENT_KIND_ENUM + ENT_DESCRIBED_FALLBACKS ||
                         kind == ENT_KIND_VARIANT + ENT_DESCRIBED_FALLBACKS;
    if (has_fallbacks)
        kind -= ENT_DESCRIBED_FALLBACKS;
    if (kind == ENT_DESCRIBED_NOTHING ||
        !require(state, kind <= ENT_KIND_VARIANT && depth <= ENT_MAX_DEPTH + 1))
        return NULL;
    return read_new_type(state, (uint8_t)kind, has_fallbacks, depth);
}

static void read_property(parser *state, ent_layout *layout, ent_property *property)
{
    property->name = read_text(state);
    property->was = read_text(state);
    uint32_t flags = ent_read_at_most(state->in, ENT_MAX_FIELD_GROUPS << ENT_DESCRIBED_GROUP_SHIFT |
                                                     ENT_CLIENT_PROPERTY_FLAGS);
    property->flags = flags & ENT_CLIENT_PROPERTY_FLAGS;
    property->group = (uint8_t)(flags >> ENT_DESCRIBED_GROUP_SHIFT);
    const ent_type *type = property->type = read_type(state, 0);
    if (!require(state, type != NULL) || !type)
        return;
    bool is_place = type->kind == ENT_KIND_VECTOR && (type->count == 2 || type->count == 3);
    require(state, is_place || !(property->flags & ENT_PROPERTY_POSITION));
    if (property->flags & ENT_PROPERTY_PREDICTED)
        require(state, !ent_type_is_pooled(type) && !ent_type_is_patched(type));
    if (property->flags & ENT_PROPERTY_LAST_CALL)
        require(state, type->kind == ENT_KIND_U32 && !(property->flags & ENT_PROPERTY_VOLATILE));
    uint32_t offset = (layout->block_size + type->align - 1) / type->align * type->align;
    property->at = (int32_t)(ENT_BLOCK_AT + offset);
    layout->block_size = offset + type->size;
    require(state, layout->block_size <= 2 * ENT_MAX_BLOCK_BYTES);
}

static ent_layout *read_layout(parser *state)
{
    uint32_t count = ent_read_count(state->in, ENT_MAX_PROPERTIES), words = ent_mask_words(count);
    ent_layout *layout = ent_builder_alloc(&state->builder, 1, sizeof *layout);
    ent_property *properties = ent_builder_alloc(&state->builder, count, sizeof *properties);
    uint64_t *masks =
        ent_builder_alloc(&state->builder, (size_t)ENT_AUDIENCE_COUNT * words, sizeof *masks);
    if (!layout || !properties || !masks)
        return NULL;
    *layout = (ent_layout){
        .properties = properties, .audiences = masks, .property_count = count, .mask_words = words};
    for (uint32_t i = 0; i < count && !state->in->status; i++) {
        properties[i].alias = (uint16_t)i;
        read_property(state, layout, &properties[i]);
        ent_mask_add(masks + (size_t)ENT_AUDIENCE_ALL * words, i);
        if (properties[i].flags & ENT_PROPERTY_OWNER)
            ent_mask_add(masks + (size_t)ENT_AUDIENCE_OWNER * words, i);
        if (properties[i].flags & ENT_PROPERTY_OTHERS)
            ent_mask_add(masks + (size_t)ENT_AUDIENCE_OTHERS * words, i);
    }
    return layout;
}

static const ent_type *read_arguments(parser *state)
{
    ent_type draft = {.kind = ENT_KIND_STRUCT};
    ent_member *members = read_members(state, &draft, 0);
    return draft.member_count ? ent_build_type(&state->builder, draft, members) : NULL;
}

static void read_methods(parser *state, ent_layout *layout)
{
    uint32_t count = ent_read_count(state->in, ENT_MAX_PROPERTIES);
    ent_method *methods = ent_builder_alloc(&state->builder, count, sizeof *methods);
    for (uint32_t i = 0; methods && i < count && !state->in->status; i++) {
        methods[i].name = read_text(state);
        methods[i].was = read_text(state);
        methods[i].alias = (uint16_t)i;
        methods[i].side = (uint8_t)ent_read_at_most(state->in, ENT_SIDE_CLIENT);
        uint32_t flags = ent_read_at_most(state->in, 2 * ENT_DESCRIBED_REPLY - 1);
        methods[i].flags = flags % ENT_DESCRIBED_REPLY;
        methods[i].arguments = read_arguments(state);
        if (flags & ENT_DESCRIBED_REPLY)
            require(state, (methods[i].reply = read_arguments(state)) != NULL);
    }
    layout->methods = methods;
    layout->method_count = count;
}

static void read_entity_type(parser *state, ent_entity_type *types, uint32_t index)
{
    ent_entity_type *type = &types[index];
    type->index = type->alias = (uint16_t)index;
    type->name = read_text(state);
    type->was = read_text(state);
    uint32_t parent = ent_read_at_most(state->in, index);
    type->parent = parent ? &types[parent - 1] : NULL;
    type->level_count = (uint16_t)(ent_read_at_most(state->in, ENT_MAX_LEVELS) + 1);
    ent_level *levels = ent_builder_alloc(&state->builder, type->level_count, sizeof *levels);
    for (uint32_t i = 0; levels && i < type->level_count; i++)
        levels[i].name = i + 1 < type->level_count ? read_text(state) : "";
    type->levels = levels;
    if (type->parent && ent_read_at_most(state->in, 1)) {
        type->layout = type->parent->layout;
        return;
    }
    ent_layout *layout = read_layout(state);
    if (layout)
        read_methods(state, layout);
    type->layout = layout;
}

/* Gives the levels their masks. A description in a capture of wire version 1 has no details. */
static void read_details(parser *state, const ent_entity_type *type, bool has_details)
{
    const ent_layout *layout = type->layout;
    const ent_entity_type *parent = type->parent;
    ent_level *levels = (ent_level *)type->levels;
    uint32_t count = type->level_count;
    for (uint32_t i = 0; i < count; i++)
        levels[i].mask = ent_layout_mask(layout, ENT_AUDIENCE_OTHERS);
    if (!has_details || count == 1)
        return;
    if (ent_read_at_most(state->in,
                         parent && parent->layout == layout && parent->level_count == count) &&
        parent) {
        for (uint32_t i = 0; i < count; i++)
            levels[i].mask = parent->levels[i].mask;
        return;
    }
    size_t words = layout->mask_words;
    uint64_t *masks = ent_builder_alloc(&state->builder, count * words, sizeof *masks);
    for (uint32_t i = 0; masks && i < count; i++)
        levels[i].mask = masks + i * words;
    for (uint32_t bit = 0; masks && bit < layout->property_count; bit++) {
        for (uint32_t within = ent_read_at_most(state->in, count); within--;)
            ent_mask_add(masks + within * words, bit);
    }
}

static bool has_root(const ent_entity_type *type)
{
    for (uint32_t depth = 0; type && depth <= ENT_MAX_DEPTH; depth++)
        type = type->parent;
    return !type;
}

const ent_schema *ent_read_description(ent_reader *in, ent_arena *arena)
{
    uint64_t max_bytes = (uint64_t)MEMORY_FACTOR * in->max_value_bytes + ENT_MAX_BLOCK_BYTES;
    parser state = {.in = in, .builder = {arena, &in->status, .max_bytes = max_bytes}};
    uint32_t count = ent_read_count(in, ENT_MAX_ENTITY_TYPES);
    ent_schema *schema = ent_builder_alloc(&state.builder, 1, sizeof *schema);
    ent_entity_type *types = ent_builder_alloc(&state.builder, count, sizeof *types);
    const ent_entity_type **pointers = ent_builder_alloc(&state.builder, count, sizeof(void *));
    if (!schema || !types || !pointers)
        return NULL;
    for (uint32_t i = 0; i < count && !in->status; i++) {
        pointers[i] = &types[i];
        read_entity_type(&state, types, i);
    }
    bool has_details = ent_reader_left(in) > 0;
    for (uint32_t i = 0; i < count && !in->status; i++)
        read_details(&state, &types[i], has_details);
    for (uint32_t i = 0; i < count; i++)
        require(&state, has_root(&types[i]));
    ENT_RELEASE(arena->heap, &state.earlier);
    *schema = (ent_schema){ENT_TABLES_VERSION, true, "", pointers, .type_count = count};
    return require(&state, ent_reader_left(in) == 0) ? schema : NULL;
}
