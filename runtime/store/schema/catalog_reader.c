/* Turns the schema that a database recorded back into tables, refusing what no store wrote. */
#include "catalog.h"
#include "value/tables.h"

#include "value/value.h"

#include <errno.h>
#include <stdlib.h>

#define NAME_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

typedef struct measured {
    const ent_type *type; /* NULL for nothing, and after a failure */
    uint32_t height;
} measured;

typedef struct parser {
    const char *at;
    size_t size; /* of the whole text, which bounds every count */
    ent_arena *arena;
    ent_status status;
    ENT_ARRAY(measured) declared;
} parser;

static bool require(parser *state, bool condition)
{
    if (!condition && !state->status)
        state->status = ENT_ERR_MALFORMED;
    return !state->status;
}

static void *allocate(parser *state, size_t count, size_t size)
{
    void *memory = state->status ? NULL : ent_arena_alloc(state->arena, count * size);
    if (!memory && !state->status)
        state->status = ENT_ERR_MEMORY;
    return memory;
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
    char *text = require(state, size > 0) ? allocate(state, size + 1, 1) : NULL;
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
    const char *was = NULL;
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

static bool has_members(uint8_t kind)
{
    return kind == ENT_KIND_ENUM || kind == ENT_KIND_STRUCT || kind == ENT_KIND_VARIANT;
}

static measured lay_out(parser *state, ent_type *type, ent_member *members, uint32_t height)
{
    bool is_valid = require(state, height <= ENT_MAX_DEPTH) &&
                    require(state, ent_type_lay_out(type, members) == ENT_OK);
    return is_valid ? (measured){type, height} : (measured){0};
}

static measured read_use(parser *state, uint32_t depth);

static const ent_type *read_part(parser *state, uint32_t depth, uint32_t *height)
{
    measured part = read_use(state, depth + 1);
    if (part.height >= *height)
        *height = part.height + 1;
    return part.type;
}

static const ent_type *read_entry(parser *state, uint32_t depth, uint32_t *height)
{
    ent_type *entry = allocate(state, 1, sizeof *entry);
    ent_member *members = allocate(state, 2, sizeof *members);
    const ent_type *key = read_part(state, depth, height), *value = read_part(state, depth, height);
    if (!entry || !members || !key || !value)
        return NULL;
    members[0] = (ent_member){.name = "key", .type = key};
    members[1] = (ent_member){.name = "value", .type = value};
    *entry = (ent_type){.kind = ENT_KIND_STRUCT, .members = members, .member_count = 2};
    require(state, ent_kind_is_integer(key->kind) || key->kind == ENT_KIND_ENUM ||
                       key->kind == ENT_KIND_STR);
    return lay_out(state, entry, members, 0).type;
}

static measured read_declared_use(parser *state, uint8_t kind)
{
    uint32_t number = read_count(state, 1, state->declared.count);
    bool is_valid = number && require(state, state->declared.items[number - 1].type->kind == kind);
    return is_valid ? state->declared.items[number - 1] : (measured){0};
}

static measured read_use(parser *state, uint32_t depth)
{
    uint8_t kind = read_kind(state);
    if (has_members(kind))
        return read_declared_use(state, kind);
    ent_type *type =
        require(state, depth <= ENT_MAX_DEPTH) ? allocate(state, 1, sizeof *type) : NULL;
    uint32_t height = 0;
    if (!type)
        return (measured){0};
    type->kind = kind;
    if (kind == ENT_KIND_VECTOR) {
        type->count = (uint32_t)read_number(state, 2, 16);
        type->name = "a vector";
    } else if (kind > ENT_KIND_VECTOR && kind <= ENT_KIND_MAP) {
        type->count = (uint32_t)read_number(state, kind == ENT_KIND_ARRAY, UINT32_MAX);
    }
    /* A range is recorded so that a change to it shows. Values answer to the new one alone. */
    if (take(state, "range")) {
        read_number(state, 0, UINT64_MAX);
        read_number(state, 0, UINT64_MAX);
    }
    if (kind == ENT_KIND_MAP)
        type->item = read_entry(state, depth, &height);
    else if (ent_type_is_composite(type))
        type->item = read_part(state, depth, &height);
    return lay_out(state, type, NULL, height);
}

static void read_declaration(parser *state)
{
    ent_type *type = allocate(state, 1, sizeof *type);
    uint32_t height = 0;
    if (!type)
        return;
    type->kind = read_kind(state);
    require(state, has_members(type->kind));
    type->name = read_name(state);
    type->member_count = read_count(state, 1, UINT32_MAX);
    if (type->kind == ENT_KIND_ENUM)
        require(state, ent_kind_is_integer(type->scalar = read_kind(state)));
    end_line(state);
    ent_member *members = allocate(state, type->member_count, sizeof *members);
    for (uint32_t i = 0; members && i < type->member_count && !state->status; i++) {
        members[i].name = read_name(state);
        if (type->kind == ENT_KIND_ENUM)
            members[i].value.u = read_number(state, 0, UINT64_MAX);
        else if (type->kind == ENT_KIND_STRUCT || !take(state, "nothing"))
            members[i].type = read_part(state, 0, &height);
        members[i].was = end_line(state);
    }
    type->members = members;
    measured made = lay_out(state, type, members, height);
    if (made.type && !ENT_RESERVE_MORE(state->arena->heap, &state->declared, 1))
        state->status = ENT_ERR_MEMORY;
    else if (made.type)
        state->declared.items[state->declared.count++] = made;
}

/* ---- Entity types ---- */

static void read_field(parser *state, ent_property *property)
{
    while (!state->status && !take(state, "field"))
        read_declaration(state);
    property->name = read_name(state);
    property->type = read_use(state, 0).type;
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
    ent_layout *layout = allocate(state, 1, sizeof *layout);
    ent_property *properties = allocate(state, count, sizeof *properties);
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
    parser state = {.at = text, .size = strlen(text), .arena = &catalog->arena};
    require(&state, take(&state, "schema"));
    uint32_t entity_count = read_count(&state, 0, ENT_MAX_ENTITY_TYPES);
    uint32_t count = entity_count + read_count(&state, 0, ENT_MAX_ENTITY_TYPES - entity_count);
    end_line(&state);
    ent_entity_type *types = allocate(&state, count, sizeof *types);
    const ent_entity_type **pointers = allocate(&state, count, sizeof(void *));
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
