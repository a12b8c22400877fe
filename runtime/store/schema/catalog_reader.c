/* Turns the schema that a database recorded back into tables, refusing what no store wrote. */
#include "catalog.h"

#include "evolve/type_builder.h"
#include "value/value.h"

#include <errno.h>
#include <stdlib.h>

#define NAME_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

typedef struct parser {
    const char *at;
    size_t size; /* of the whole text, which bounds every count */
    ent_status status;
    ent_type_builder builder;
    ENT_ARRAY(const ent_type *) declared;
} parser;

static bool require(parser *state, bool condition)
{
    return ent_builder_require(&state->builder, condition);
}

/* ---- Words ---- */

static size_t next_word_size(parser *state)
{
    state->at += strspn(state->at, " ");
    return strspn(state->at, NAME_CHARS);
}

static bool take(parser *state, const char *word)
{
    size_t size = next_word_size(state);
    if (size != strlen(word) || memcmp(state->at, word, size) != 0)
        return false;
    state->at += size;
    return true;
}

static const char *copy(parser *state, size_t size)
{
    char *text =
        require(state, size > 0) ? ent_builder_alloc(&state->builder, size + 1, 1) : nullptr;
    state->at += size;
    return text ? memcpy(text, state->at - size, size) : "";
}

static const char *read_name(parser *state)
{
    return copy(state, next_word_size(state));
}

static uint64_t read_number(parser *state, uint64_t least, uint64_t most)
{
    size_t size = next_word_size(state);
    char *end;
    errno = 0;
    uint64_t number = strtoull(state->at, &end, 10);
    state->at += size;
    return require(state, size && end == state->at && !errno && number >= least && number <= most)
               ? number
               : 0;
}

static uint32_t read_count(parser *state, uint32_t least, uint32_t most)
{
    return (uint32_t)read_number(state, least, most < state->size ? most : state->size);
}

/* Returns the former names at the end of the line, or NULL. */
static const char *end_line(parser *state)
{
    const char *was = nullptr;
    if (take(state, "was") && next_word_size(state))
        was = copy(state, strspn(state->at, NAME_CHARS " "));
    if (require(state, *state->at == '\n'))
        state->at++;
    return was;
}

static uint8_t read_kind(parser *state)
{
    for (uint8_t kind = 0; kind <= (uint8_t)ENT_KIND_VARIANT; kind++) {
        if (take(state, ent_kind_words[kind]))
            return kind;
    }
    require(state, false);
    return ENT_KIND_BOOL;
}

/* ---- Types ---- */

/* NULL after a failure. */
static const ent_type *read_use(parser *state, uint32_t depth)
{
    ent_type draft = {.kind = read_kind(state)};
    if (ent_kind_has_members(draft.kind)) {
        uint32_t number = read_count(state, 1, state->declared.count);
        const ent_type *type = number ? state->declared.items[number - 1] : nullptr;
        return require(state, type && type->kind == draft.kind) ? type : nullptr;
    }
    if (!require(state, depth <= ENT_MAX_DEPTH))
        return nullptr;
    if (draft.kind == ENT_KIND_VECTOR)
        draft.name = "a vector";
    if (draft.kind >= ENT_KIND_VECTOR && draft.kind <= ENT_KIND_MAP)
        draft.count = (uint32_t)read_number(state, 0, UINT32_MAX);
    /* A range is recorded so that a change to it shows. Values answer to the new one alone. */
    if (take(state, "range")) {
        read_number(state, 0, UINT64_MAX);
        read_number(state, 0, UINT64_MAX);
    }
    if (ent_type_is_composite(&draft))
        draft.item = read_use(state, depth + 1);
    if (draft.kind == ENT_KIND_MAP)
        draft.item = ent_build_map_entry(&state->builder, draft.item, read_use(state, depth + 1));
    return ent_build_type(&state->builder, draft, nullptr);
}

static void read_declaration(parser *state)
{
    ent_type draft = {.kind = read_kind(state)};
    require(state, ent_kind_has_members(draft.kind));
    draft.name = read_name(state);
    draft.member_count = read_count(state, 1, UINT32_MAX);
    if (draft.kind == ENT_KIND_ENUM)
        draft.scalar = read_kind(state);
    end_line(state);
    ent_member *members = ent_builder_alloc(&state->builder, draft.member_count, sizeof *members);
    for (uint32_t i = 0; members && i < draft.member_count && !state->status; i++) {
        members[i].name = read_name(state);
        if (draft.kind == ENT_KIND_ENUM)
            members[i].value.u = read_number(state, 0, UINT64_MAX);
        else if (!take(state, "nothing"))
            members[i].type = read_use(state, 1);
        members[i].was = end_line(state);
    }
    const ent_type *type = ent_build_type(&state->builder, draft, members);
    if (type && !ENT_RESERVE_MORE(state->builder.arena->heap, &state->declared, 1))
        state->status = ENT_ERR_MEMORY;
    else if (type)
        state->declared.items[state->declared.count++] = type;
}

/* ---- Entity types ---- */

static void read_field(parser *state, ent_property *property)
{
    while (!state->status && !take(state, "field"))
        read_declaration(state);
    property->name = read_name(state);
    property->type = read_use(state, 0);
    property->flags = ENT_PROPERTY_PERSISTENT;
    if (take(state, "index")) {
        property->flags |= ENT_PROPERTY_INDEX;
    } else if (take(state, "unique")) {
        property->flags |= ENT_PROPERTY_UNIQUE;
        read_name(state);
    }
    property->was = end_line(state);
}

static void read_entity(parser *state, ent_entity_type *type)
{
    require(state, take(state, "entity"));
    type->name = read_name(state);
    uint32_t count = read_count(state, 1, ENT_MAX_PROPERTIES);
    type->was = end_line(state);
    ent_layout *layout = ent_builder_alloc(&state->builder, 1, sizeof *layout);
    ent_property *properties = ent_builder_alloc(&state->builder, count, sizeof *properties);
    if (!layout || !properties)
        return;
    *layout = (ent_layout){.name = type->name,
                           .properties = properties,
                           .property_count = count,
                           .mask_words = ent_mask_words(count)};
    type->layout = layout;
    state->declared.count = 0;
    for (uint32_t i = 0; i < count && !state->status; i++)
        read_field(state, &properties[i]);
}

static void read_prefab(parser *state, ent_entity_type *type, const ent_entity_type *entities,
                        uint32_t entity_count)
{
    require(state, take(state, "prefab"));
    type->name = read_name(state);
    uint32_t number = read_count(state, 1, entity_count);
    type->was = end_line(state);
    if (number) {
        type->parent = &entities[number - 1];
        type->layout = type->parent->layout;
    }
}

ent_status ent_catalog_read(ent_catalog *catalog, const char *text,
                            const ent_store_backend *backend)
{
    parser state = {.at = text, .size = strlen(text)};
    state.builder = (ent_type_builder){.arena = &catalog->arena, .status = &state.status};
    require(&state, take(&state, "schema"));
    uint32_t entity_count = read_count(&state, 0, ENT_MAX_ENTITY_TYPES);
    uint32_t count = entity_count + read_count(&state, 0, ENT_MAX_ENTITY_TYPES - entity_count);
    end_line(&state);
    ent_entity_type *types = ent_builder_alloc(&state.builder, count, sizeof *types);
    const ent_entity_type **pointers = ent_builder_alloc(&state.builder, count, sizeof(void *));
    for (uint32_t i = 0; types && pointers && i < count && !state.status; i++) {
        pointers[i] = &types[i];
        types[i].index = (uint16_t)i;
        if (i < entity_count)
            read_entity(&state, &types[i]);
        else
            read_prefab(&state, &types[i], types, entity_count);
    }
    ENT_RELEASE(catalog->arena.heap, &state.declared);
    if (!require(&state, !*state.at))
        return state.status;
    ent_schema schema = {.types = pointers, .type_count = count};
    return ent_catalog_build(catalog, &schema, backend) ? ENT_OK : ENT_ERR_MEMORY;
}
