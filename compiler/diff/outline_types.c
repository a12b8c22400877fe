/* Makes types from a descriptor's declarations, and from spellings such as "list<Item, 40>". */
#include "diff/outline.h"

#include "sema/builtins.h"
#include "syntax/parser.h"

#include <stdlib.h>
#include <string.h>

static ent_type_builder builder_of(outline_reader *in)
{
    return (ent_type_builder){&in->side->types, &in->type_status,
                              .extra_type_bytes = sizeof(outline_type) - sizeof(ent_built_type)};
}

/* NULL if the draft is not valid. */
static outline_type *build(outline_reader *in, ent_type draft, ent_member *members,
                           const char *spelling)
{
    ent_type_builder builder = builder_of(in);
    outline_type *type = (outline_type *)ent_build_type(&builder, draft, members);
    if (in->type_status == ENT_ERR_MEMORY)
        arena_exhausted();
    if (type)
        type->spelling = spelling;
    return type;
}

/* NULL if it is no type. A descriptor has every alias and constant written out. */
static const ent_type *type_of_syntax(outline_reader *in, const syntax_type *syntax)
{
    if (syntax->number)
        return nullptr;
    const builtin *form = find_builtin(syntax->name.text);
    const syntax_type *first = syntax->parameters.first, *last = syntax->parameters.last;
    uint32_t given = syntax->parameters.count;
    if (!form)
        return given ? nullptr : map_get(&in->types, syntax->name.text);
    if (given < form->least_parameters || given > form->most_parameters)
        return nullptr;
    ent_type draft = {.kind = (uint8_t)form->kind, .count = form->lanes};
    ent_type_builder builder = builder_of(in);
    if (form->least_parameters)
        draft.item = type_of_syntax(in, first);
    if (draft.kind == ENT_KIND_MAP)
        draft.item = ent_build_map_entry(&builder, draft.item, type_of_syntax(in, first->next));
    if (draft.kind >= ENT_KIND_STR && draft.kind <= ENT_KIND_MAP &&
        given == form->most_parameters) {
        char *end;
        unsigned long long bound = strtoull(span_text(in->scratch, last->where), &end, 10);
        ent_builder_require(&builder, !*end && bound && bound <= UINT32_MAX);
        draft.count = (uint32_t)bound;
    }
    return (const ent_type *)build(in, draft, nullptr, span_text(in->memory, syntax->where));
}

/* The language's parser reads the spelling, as the right side of an alias. */
static const ent_type *type_of_spelling(outline_reader *in, const char *spelling)
{
    const ent_type *type = map_get(&in->types, spelling);
    if (type)
        return type;
    diagnostics faults;
    diag_init(&faults, in->scratch);
    const char *text = arena_format(in->scratch, "@alias T = %s", spelling);
    const source *file = source_create(in->scratch, in->path, text, strlen(text));
    const syntax_declaration *alias = syntax_parse(file, &faults)->declarations.first;
    if (!diag_failed(&faults) && alias->type->where.end == file->size)
        type = type_of_syntax(in, alias->type);
    if (type)
        map_add_bytes(&in->types, spelling, strlen(spelling), type);
    else
        outline_fail(in, "'%s' is not a type that it has declared", spelling);
    return type;
}

/* A long integer, or a float that is not finite, is a string. */
static const char *read_limit(outline_reader *in, const cJSON *node, uint8_t kind,
                              ent_number *limit)
{
    bool is_float = ent_kind_is_float(kind);
    if (!cJSON_IsNumber(node) && !cJSON_IsString(node)) {
        outline_fail(in, "'range' must hold two numbers");
        return "";
    }
    const char *text = cJSON_IsString(node) ? node->valuestring
                                            : arena_format(in->scratch, is_float ? "%.17g" : "%.0f",
                                                           node->valuedouble);
    if (is_float)
        limit->f = kind == ENT_KIND_F32 ? strtof(text, nullptr) : strtod(text, nullptr);
    else if (ent_kind_is_signed(kind))
        limit->i = strtoll(text, nullptr, 10);
    else
        limit->u = strtoull(text, nullptr, 10);
    return is_float && cJSON_IsNumber(node) ? outline_show(in->scratch, node) : text;
}

/* Many fields have one range. */
static const ent_type *keep_limited(outline_reader *in, const ent_type *bare, ent_type draft,
                                    const char *range)
{
    uint64_t key[] = {(uintptr_t)bare, draft.flags, draft.min.u, draft.max.u,
                      (ent_number){.f = draft.step}.u};
    outline_type *type = map_get_bytes(&in->limited, key, sizeof key);
    if (!type && (type = build(in, draft, nullptr, outline_type_of(bare)->spelling))) {
        type->range = range ? arena_copy(in->memory, range, strlen(range)) : nullptr;
        map_add_bytes(&in->limited, key, sizeof key, type);
    }
    return (const ent_type *)type;
}

const ent_type *outline_read_type(outline_reader *in, const cJSON *node)
{
    const ent_type *bare = type_of_spelling(in, outline_text(in, node, "type"));
    const cJSON *range = outline_key(node, "range"), *step = outline_key(node, "quantize");
    if (!bare || (!range && !step))
        return bare;
    if (!bare->scalar || bare->kind == ENT_KIND_ENUM) {
        outline_fail(in, "%s cannot have 'range' or 'quantize'", outline_type_of(bare)->spelling);
        return nullptr;
    }
    ent_type draft = *bare;
    draft.step = cJSON_IsNumber(step) ? step->valuedouble : 0;
    if (!range)
        return keep_limited(in, bare, draft, nullptr);
    const char *min = read_limit(in, cJSON_GetArrayItem(range, 0), draft.scalar, &draft.min);
    const char *max = read_limit(in, cJSON_GetArrayItem(range, 1), draft.scalar, &draft.max);
    bool is_clamped = cJSON_IsTrue(outline_key(node, "clamp"));
    bool is_angle = cJSON_IsTrue(outline_key(node, "angle"));
    draft.flags =
        ENT_TYPE_RANGED | (is_clamped ? ENT_TYPE_CLAMPED : 0) | (is_angle ? ENT_TYPE_ANGLE : 0);
    return keep_limited(in, bare, draft,
                        arena_format(in->scratch, "%s to %s%s%s", min, max,
                                     is_clamped ? " @clamp" : "", is_angle ? " @angle" : ""));
}

static const uint32_t *read_fallbacks(outline_reader *in, const ent_member *members, uint32_t count,
                                      const cJSON *list)
{
    uint32_t *fallbacks = nullptr, index = 0;
    map by_name = {.memory = in->scratch};
    for (const cJSON *node = list->child; node; node = node->next, index++) {
        if (!outline_key(node, "fallback"))
            continue;
        if (!fallbacks) {
            fallbacks = ARENA_ARRAY(in->memory, uint32_t, count);
            for (uint32_t i = 0; i < count; i++)
                map_add(&by_name, members[i].name, &members[i]);
        }
        const char *name = outline_text(in, node, "fallback");
        const ent_member *named = map_get(&by_name, name);
        if (named)
            fallbacks[index] = (uint32_t)(named - members) + 1;
        else
            outline_fail(in, "the fallback '%s' is not one of its members", name);
    }
    return fallbacks;
}

/* `draft` has the kind, the name and an enum's integer. NULL after an error. */
static const ent_type *read_members(outline_reader *in, ent_type draft, const cJSON *list)
{
    size_t count = (size_t)cJSON_GetArraySize(list);
    ent_member *members = ARENA_ARRAY(in->memory, ent_member, count);
    outline_member *details = ARENA_ARRAY(in->memory, outline_member, count);
    for (const cJSON *node = list ? list->child : nullptr; node; node = node->next) {
        ent_member *member = &members[draft.member_count];
        details[draft.member_count++] =
            (outline_member){outline_keep(in, node, "default"), outline_keep(in, node, "value")};
        member->name = outline_name(in, node);
        member->was = outline_was(in, node);
        if (draft.kind == ENT_KIND_STRUCT ||
            (draft.kind == ENT_KIND_VARIANT && outline_key(node, "type")))
            member->type = outline_read_type(in, node);
    }
    if (list && draft.kind != ENT_KIND_STRUCT)
        draft.fallbacks = read_fallbacks(in, members, draft.member_count, list);
    outline_type *type = build(in, draft, members, draft.name);
    if (type)
        type->members = details;
    else
        outline_fail(in, "no schema can have this type: it is empty or past a limit");
    return (const ent_type *)type;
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
    ent_type draft = {.kind = kind, .name = name};
    if (kind == ENT_KIND_ENUM) {
        const ent_type *integer = type_of_spelling(in, outline_text(in, node, "integer"));
        draft.scalar = integer ? integer->kind : 0;
    }
    const ent_type *type = read_members(in, draft, outline_list(in, node, "members"));
    if (type && map_add(&in->types, name, type))
        outline_fail(in, "it is declared twice");
}

const ent_type *outline_read_arguments(outline_reader *in, const cJSON *method)
{
    static const ent_member no_member;
    static const outline_type none = {
        .built.type = {.kind = ENT_KIND_STRUCT, .members = &no_member, .name = ""}, .spelling = ""};
    const cJSON *list = outline_key(method, "arguments");
    if (!cJSON_GetArraySize(list))
        return &none.built.type;
    return read_members(in, (ent_type){.kind = ENT_KIND_STRUCT, .name = ""}, list);
}

const ent_type *outline_read_reply(outline_reader *in, const cJSON *method)
{
    cJSON list = {.type = cJSON_Array},
          *value = cJSON_DetachItemFromObjectCaseSensitive((cJSON *)method, "reply");
    if (!value)
        return nullptr;
    list.child = value;
    const ent_type *reply =
        read_members(in, (ent_type){.kind = ENT_KIND_STRUCT, .name = ""}, &list);
    cJSON_Delete(value);
    return reply;
}
