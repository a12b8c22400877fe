/* Plans the C types of values. One with no declaration is named for its shape, as in
 * arena_map_of_u32_to_str. */
#include "emit/c/plan/plan.h"

#include <string.h>

static const struct {
    const char *word;
    const char *name;
} builtins[] = {
    [ENT_KIND_BOOL] = {"bool", "bool"},   [ENT_KIND_I8] = {"i8", "int8_t"},
    [ENT_KIND_I16] = {"i16", "int16_t"},  [ENT_KIND_I32] = {"i32", "int32_t"},
    [ENT_KIND_I64] = {"i64", "int64_t"},  [ENT_KIND_U8] = {"u8", "uint8_t"},
    [ENT_KIND_U16] = {"u16", "uint16_t"}, [ENT_KIND_U32] = {"u32", "uint32_t"},
    [ENT_KIND_U64] = {"u64", "uint64_t"}, [ENT_KIND_F32] = {"f32", "float"},
    [ENT_KIND_F64] = {"f64", "double"},   [ENT_KIND_REF] = {"ref", "ent_id"},
    [ENT_KIND_STR] = {"str", "ent_text"}, [ENT_KIND_BYTES] = {"bytes", "ent_bytes"},
};

const char *c_scalar_name(unsigned kind)
{
    return builtins[kind].name;
}

static bool is_builtin_word(const char *word)
{
    static const char *const vectors[] = {"vec2", "vec3", "vec4", "quat", "mat3", "mat4"};
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (builtins[i].word && strcmp(builtins[i].word, word) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        if (strcmp(vectors[i], word) == 0)
            return true;
    return false;
}

static c_passing passing_of(ent_kind kind)
{
    if (kind == ENT_KIND_STR || kind == ENT_KIND_BYTES)
        return kind == ENT_KIND_STR ? C_AS_TEXT : C_AS_BYTES;
    return kind <= ENT_KIND_VECTOR ? C_BY_VALUE : C_BY_POINTER;
}

/* With `name` NULL it is the prefix and the word. */
static c_type *start_type(c_plan *plan, const model_type *given, const char *word, const char *name)
{
    c_type *type = ARENA_NEW(plan->memory, c_type);
    type->source = given;
    type->kind = (ent_kind)given->rt.kind;
    type->passing = passing_of(type->kind);
    type->word = word;
    type->name = name ? name : text_join(plan->memory, plan->speller.prefix, "_", word);
    type->is_wide = type->passing == C_BY_VALUE && given->rt.align == 8;
    if (type->passing == C_BY_VALUE)
        type->passed = text_join(plan->memory, type->name, " ", "");
    else if (type->passing == C_BY_POINTER)
        type->passed = text_join(plan->memory, "const ", type->name, " *");
    else
        type->passed = type->passing == C_AS_TEXT ? "const char *" : "ent_bytes ";
    return type;
}

static void plan_choices(c_plan *plan, c_type *type, const char *upper)
{
    const model_type *given = type->source;
    uint32_t count = given->rt.member_count;
    c_word **words = ARENA_ARRAY(plan->memory, c_word *, count);
    type->choices = ARENA_ARRAY(plan->memory, c_choice, count);
    for (uint32_t i = 0; i < count; i++) {
        const model_member *member = &given->members[i];
        type->choices[i].word = c_word_of_field(&plan->speller, member->name);
        type->choices[i].origin =
            (c_origin){text_join(plan->memory, type->origin.name, ".", member->name), member->where,
                       &type->origin};
        words[i] = &type->choices[i].word;
    }
    c_resolve_collisions(&plan->speller, words, count, 0);
    upper = text_join(plan->memory, plan->speller.upper_prefix, "_", upper);
    for (uint32_t i = 0; i < count; i++)
        type->choices[i].constant = text_join(plan->memory, upper, "_", words[i]->upper);
}

static void plan_members(c_plan *plan, c_type *type)
{
    const model_type *given = type->source;
    type->members = ARENA_ARRAY(plan->memory, c_member, given->rt.member_count);
    for (uint32_t i = 0; i < given->rt.member_count; i++) {
        const model_member *member = &given->members[i];
        const c_origin *user = type->choices ? &type->choices[i].origin : &type->origin;
        type->members[i].name = member->name;
        if (member->type)
            c_plan_member(&type->members[i], c_plan_type(plan, member->type, user), member->name,
                          member->doc);
    }
    const char *const taken[] = {"arm", "uint16_t", type->name, nullptr};
    c_spell_members(&plan->speller, type->members, given->rt.member_count,
                    type->kind == ENT_KIND_VARIANT ? taken : taken + 2);
}

static c_type *plan_declared(c_plan *plan, const model_type *given)
{
    const c_word *word = map_get(&plan->words, given->rt.name);
    c_type *type = start_type(plan, given, word->lower, nullptr);
    type->origin = (c_origin){given->rt.name, given->where, nullptr};
    if (is_builtin_word(word->lower))
        type->word = word->written; /* list<Vec3> is not list<vec3> */
    plan_choices(plan, type, word->upper);
    if (type->kind != ENT_KIND_ENUM)
        plan_members(plan, type);
    VEC_PUSH(plan->memory, plan->types, type);
    return type;
}

/* All that tells apart the types which have no declaration. */
typedef struct type_shape {
    uint64_t kind;
    uint64_t count;
    uint64_t parts[2];
} type_shape;

static c_type *plan_shape(c_plan *plan, const model_type *given, const c_origin *user,
                          type_shape shape, const char *word)
{
    c_type *type = map_get_bytes(&plan->type_by_shape, &shape, sizeof shape);
    if (type)
        return type;
    type = start_type(plan, given, word, nullptr);
    type->origin = (c_origin){given->spelling, user->where, nullptr};
    if (given->item)
        type->item = c_type_of(plan, given->item);
    if (type->kind == ENT_KIND_STRUCT) {
        type->is_entry = true;
        type->origin.name = user->name;
        plan_members(plan, type);
    }
    map_add_bytes(&plan->type_by_shape, &shape, sizeof shape, type);
    VEC_PUSH(plan->memory, plan->types, type);
    return type;
}

static c_type *plan_entry(c_plan *plan, const model_type *given, const c_origin *user)
{
    const c_type *key = c_plan_type(plan, given->members[0].type, user);
    const c_type *value = c_plan_type(plan, given->members[1].type, user);
    type_shape shape = {ENT_KIND_STRUCT, 0, {(uintptr_t)key, (uintptr_t)value}};
    return plan_shape(plan, given, user, shape,
                      arena_format(plan->memory, "entry_of_%s_to_%s", key->word, value->word));
}

static c_type *plan_container(c_plan *plan, const model_type *given, const c_origin *user)
{
    const c_type *item = c_plan_type(plan, given->item, user);
    type_shape shape = {given->rt.kind, 0, {(uintptr_t)item, 0}};
    const char *word;
    if (given->rt.kind == ENT_KIND_ARRAY) {
        shape.count = given->rt.count;
        word = arena_format(plan->memory, "array_of_%u_%s", given->rt.count, item->word);
    } else if (given->rt.kind == ENT_KIND_MAP) {
        word = text_join(plan->memory, "map", "", item->word + strlen("entry"));
    } else {
        word = text_join(plan->memory, given->rt.kind == ENT_KIND_LIST ? "list_of" : "optional",
                         "_", item->word);
    }
    return plan_shape(plan, given, user, shape, word);
}

static c_type *plan_leaf(c_plan *plan, const model_type *given, const c_origin *user)
{
    const ent_type *rt = &given->rt;
    bool is_vector = rt->kind == ENT_KIND_VECTOR;
    const char *word = is_vector ? rt->name : builtins[rt->kind].word;
    if (!is_vector && rt->count)
        return plan_shape(plan, given, user, (type_shape){rt->kind, rt->count, {}},
                          arena_format(plan->memory, "%s%u", word, rt->count));
    const char *name =
        is_vector ? text_join(plan->memory, "ent", "_", word) : builtins[rt->kind].name;
    c_type *type = start_type(plan, given, word, name);
    const c_type *earlier = map_add(&plan->type_by_shape, word, type);
    return earlier ? (c_type *)earlier : type;
}

const c_type *c_plan_type(c_plan *plan, const model_type *type, const c_origin *user)
{
    c_type **made = &plan->type_by_index[type->index];
    if (*made)
        return *made;
    if (model_type_is_declared(type))
        *made = type->bare == type ? plan_declared(plan, type)
                                   : (c_type *)c_plan_type(plan, type->bare, user);
    else if (type->rt.kind == ENT_KIND_STRUCT)
        *made = plan_entry(plan, type, user);
    else
        *made = type->item ? plan_container(plan, type, user) : plan_leaf(plan, type, user);
    /* A value's type is the bare one. */
    if (type->bare != type)
        c_plan_type(plan, type->bare, user);
    return *made;
}

const c_type *c_plan_message(c_plan *plan, const model_method *method, const model_type *given,
                             const char *ending)
{
    if (!given || c_type_of(plan, given))
        return given ? c_type_of(plan, given) : nullptr;
    const c_word *owner = map_get(&plan->words, method->owner);
    const char *word = arena_format(plan->memory, "%s_%s_%s_%s", owner->lower,
                                    model_side_name(method->side), method->name, ending);
    c_type *type = start_type(plan, given, word, nullptr);
    type->origin = (c_origin){text_join(plan->memory, method->owner, ".", method->name),
                              method->where, nullptr};
    plan_members(plan, type);
    type->parameters = ARENA_ARRAY(plan->memory, const char *, given->rt.member_count);
    for (uint32_t i = 0; i < given->rt.member_count; i++)
        type->parameters[i] = c_spell_parameter(&plan->speller, type->members[i].name, i);
    plan->type_by_index[given->index] = type;
    VEC_PUSH(plan->memory, plan->types, type);
    return type;
}
