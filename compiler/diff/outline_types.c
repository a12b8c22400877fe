/* Makes types from a descriptor's declarations, and from spellings such as "list<Item, 40>". */
#include "diff/outline.h"

#include <stdlib.h>
#include <string.h>

#define NAME_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const struct {
    const char *name;
    uint8_t kind, lanes, size;
} builtins[] = {
    {"bool", ENT_KIND_BOOL, 0, 1},    {"i8", ENT_KIND_I8, 0, 1},
    {"i16", ENT_KIND_I16, 0, 2},      {"i32", ENT_KIND_I32, 0, 4},
    {"i64", ENT_KIND_I64, 0, 8},      {"u8", ENT_KIND_U8, 0, 1},
    {"u16", ENT_KIND_U16, 0, 2},      {"u32", ENT_KIND_U32, 0, 4},
    {"u64", ENT_KIND_U64, 0, 8},      {"f32", ENT_KIND_F32, 0, 4},
    {"f64", ENT_KIND_F64, 0, 8},      {"ref", ENT_KIND_REF, 0, 8},
    {"vec2", ENT_KIND_VECTOR, 2, 8},  {"vec3", ENT_KIND_VECTOR, 3, 12},
    {"vec4", ENT_KIND_VECTOR, 4, 16}, {"quat", ENT_KIND_VECTOR, 4, 16},
    {"mat3", ENT_KIND_VECTOR, 9, 36}, {"mat4", ENT_KIND_VECTOR, 16, 64},
    {"str", ENT_KIND_STR, 0, 0},      {"bytes", ENT_KIND_BYTES, 0, 0},
    {"array", ENT_KIND_ARRAY, 0, 0},  {"list", ENT_KIND_LIST, 0, 0},
    {"map", ENT_KIND_MAP, 0, 0},      {"optional", ENT_KIND_OPTIONAL, 0, 0},
};

/* Stands in after a failure. */
static const outline_type unknown = {.rt = {.kind = ENT_KIND_BOOL, .size = 1}, .spelling = "?"};

typedef struct speller {
    outline_reader *in;
    const char *at;
    bool is_valid;
} speller;

static bool take(speller *state, char mark)
{
    state->at += strspn(state->at, " ");
    bool is_there = *state->at == mark;
    state->at += is_there;
    return is_there;
}

static const char *take_word(speller *state)
{
    state->at += strspn(state->at, " ");
    size_t size = strspn(state->at, NAME_CHARS);
    state->at += size;
    return arena_copy(state->in->memory, state->at - size, size);
}

static uint32_t take_bound(speller *state)
{
    char *end;
    unsigned long long bound = strtoull(take_word(state), &end, 10);
    state->is_valid &= !*end && bound && bound <= UINT32_MAX;
    return (uint32_t)bound;
}

static const ent_type *hold(outline_reader *in, outline_type *owner, const outline_type *part)
{
    if (part->depth >= ENT_MAX_DEPTH) {
        outline_fail(in, "types nest more than %d deep", ENT_MAX_DEPTH);
        return &unknown.rt;
    }
    owner->depth = part->depth >= owner->depth ? part->depth + 1 : owner->depth;
    return &part->rt;
}

static const outline_type *take_type(speller *state, uint32_t depth);

static const ent_type *take_entry(speller *state, outline_type *owner, uint32_t depth)
{
    outline_type *entry = ARENA_NEW(state->in->memory, outline_type);
    ent_member *members = ARENA_ARRAY(state->in->memory, ent_member, 2);
    members[0] = (ent_member){"key", .type = hold(state->in, owner, take_type(state, depth + 1))};
    state->is_valid &= take(state, ',');
    members[1] = (ent_member){"value", .type = hold(state->in, owner, take_type(state, depth + 1))};
    entry->rt = (ent_type){.kind = ENT_KIND_STRUCT, .members = members, .member_count = 2};
    return &entry->rt;
}

static void take_parameters(speller *state, outline_type *type, uint32_t depth)
{
    ent_type *rt = &type->rt;
    if (!take(state, '<')) {
        state->is_valid &= rt->kind < ENT_KIND_ARRAY;
        return;
    }
    if (rt->kind == ENT_KIND_REF)
        take_word(state);
    else if (rt->kind == ENT_KIND_MAP)
        rt->item = take_entry(state, type, depth);
    else if (rt->kind >= ENT_KIND_ARRAY)
        rt->item = hold(state->in, type, take_type(state, depth + 1));
    if (rt->kind == ENT_KIND_STR || rt->kind == ENT_KIND_BYTES || (rt->item && take(state, ',')))
        rt->count = take_bound(state);
    state->is_valid &= take(state, '>');
}

static outline_type *make_builtin(arena *memory, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (strcmp(builtins[i].name, name) != 0)
            continue;
        outline_type *type = ARENA_NEW(memory, outline_type);
        uint8_t kind = builtins[i].kind, scalar = kind <= ENT_KIND_F64 ? kind : 0;
        type->rt = (ent_type){.kind = kind,
                              .scalar = kind == ENT_KIND_VECTOR ? ENT_KIND_F32 : scalar,
                              .size = builtins[i].size,
                              .count = builtins[i].lanes};
        return type;
    }
    return NULL;
}

static const outline_type *take_type(speller *state, uint32_t depth)
{
    const char *start = state->at + strspn(state->at, " "), *name = take_word(state);
    outline_type *type = depth <= ENT_MAX_DEPTH ? make_builtin(state->in->memory, name) : NULL;
    if (!type) {
        const outline_type *declared = map_get(&state->in->types, name);
        state->is_valid &= declared != NULL;
        return declared ? declared : &unknown;
    }
    take_parameters(state, type, depth);
    type->spelling = arena_copy(state->in->memory, start, (size_t)(state->at - start));
    return state->is_valid ? type : &unknown;
}

static const outline_type *spelt(outline_reader *in, const char *spelling)
{
    const outline_type *type = map_get(&in->types, spelling);
    if (type)
        return type;
    speller state = {in, spelling, true};
    type = take_type(&state, 0);
    if (state.is_valid && !*state.at)
        map_add_bytes(&in->types, spelling, strlen(spelling), type);
    else
        outline_fail(in, "'%s' is not a type that it has declared", spelling);
    return type;
}

/* A long integer, or a float that is not finite, is a string. */
static const char *read_limit(outline_reader *in, const cJSON *node, uint8_t kind,
                              ent_number *limit)
{
    bool is_float = model_kind_is_float(kind);
    if (!cJSON_IsNumber(node) && !cJSON_IsString(node)) {
        outline_fail(in, "'range' must hold two numbers");
        return "";
    }
    const char *text = cJSON_IsString(node) ? node->valuestring
                                            : arena_format(in->scratch, is_float ? "%.17g" : "%.0f",
                                                           node->valuedouble);
    if (is_float)
        limit->f = kind == ENT_KIND_F32 ? strtof(text, NULL) : strtod(text, NULL);
    else if (model_kind_is_signed(kind))
        limit->i = strtoll(text, NULL, 10);
    else
        limit->u = strtoull(text, NULL, 10);
    return is_float && cJSON_IsNumber(node) ? outline_show(in->scratch, node) : text;
}

/* Many fields have one range. */
static const outline_type *keep_limited(outline_reader *in, const outline_type *bare,
                                        outline_type draft)
{
    uint64_t key[] = {(uintptr_t)bare, draft.rt.flags, draft.rt.min.u, draft.rt.max.u,
                      (ent_number){.f = draft.rt.step}.u};
    outline_type *type = map_get_bytes(&in->limited, key, sizeof key);
    if (!type) {
        type = ARENA_NEW(in->memory, outline_type);
        *type = draft;
        type->range = draft.range ? arena_copy(in->memory, draft.range, strlen(draft.range)) : NULL;
        map_add_bytes(&in->limited, key, sizeof key, type);
    }
    return type;
}

const ent_type *outline_read_type(outline_reader *in, const cJSON *node)
{
    const outline_type *bare = spelt(in, outline_text(in, node, "type"));
    const cJSON *range = outline_key(node, "range"), *step = outline_key(node, "quantize");
    if (!range && !step)
        return &bare->rt;
    if (!bare->rt.scalar || bare->rt.kind == ENT_KIND_ENUM) {
        outline_fail(in, "%s cannot have 'range' or 'quantize'", bare->spelling);
        return &bare->rt;
    }
    outline_type draft = *bare;
    draft.rt.step = cJSON_IsNumber(step) ? step->valuedouble : 0;
    if (range) {
        uint8_t kind = draft.rt.scalar;
        const char *min = read_limit(in, cJSON_GetArrayItem(range, 0), kind, &draft.rt.min);
        const char *max = read_limit(in, cJSON_GetArrayItem(range, 1), kind, &draft.rt.max);
        draft.rt.flags = ENT_TYPE_RANGED;
        draft.range = arena_format(in->scratch, "%s to %s", min, max);
    }
    return &keep_limited(in, bare, draft)->rt;
}

static outline_type *read_members(outline_reader *in, uint8_t kind, const char *name,
                                  const cJSON *list)
{
    outline_type *type = ARENA_NEW(in->memory, outline_type);
    size_t count = (size_t)cJSON_GetArraySize(list);
    ent_member *members = ARENA_ARRAY(in->memory, ent_member, count + 1);
    outline_member *details = ARENA_ARRAY(in->memory, outline_member, count);
    *type = (outline_type){.rt = {.kind = kind, .members = members, .name = name},
                           .spelling = name,
                           .members = details};
    for (const cJSON *node = list ? list->child : NULL; node; node = node->next) {
        ent_member *member = &members[type->rt.member_count];
        details[type->rt.member_count++] =
            (outline_member){outline_keep(in, node, "default"), outline_keep(in, node, "value")};
        member->name = outline_name(in, node);
        member->was = outline_was(in, node);
        if (kind == ENT_KIND_STRUCT || (kind == ENT_KIND_VARIANT && outline_key(node, "type")))
            member->type = hold(in, type, outline_type_of(outline_read_type(in, node)));
    }
    return type;
}

void outline_declare_type(outline_reader *in, const cJSON *node)
{
    const char *name = outline_name(in, node);
    in->subject = name;
    const char *word = outline_text(in, node, "kind");
    uint8_t kind = strcmp(word, "enum") == 0      ? ENT_KIND_ENUM
                   : strcmp(word, "variant") == 0 ? ENT_KIND_VARIANT
                                                  : ENT_KIND_STRUCT;
    if (kind == ENT_KIND_STRUCT && strcmp(word, "struct") != 0)
        outline_fail(in, "'%s' is no kind of type", word);
    outline_type *type = read_members(in, kind, name, outline_list(in, node, "members"));
    if (kind == ENT_KIND_ENUM)
        type->rt.scalar = spelt(in, outline_text(in, node, "integer"))->rt.kind;
    if (map_add(&in->types, name, type))
        outline_fail(in, "it is declared twice");
}

const ent_type *outline_read_arguments(outline_reader *in, const cJSON *method)
{
    return &read_members(in, ENT_KIND_STRUCT, "", outline_key(method, "arguments"))->rt;
}
