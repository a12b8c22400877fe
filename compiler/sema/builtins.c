/* The table of built-in types. */
#include "sema/builtins.h"

#include <string.h>
#include <strings.h>

/* The numbers come first, in the order of ent_kind. */
static const builtin builtins[] = {
    {"bool", ENT_KIND_BOOL, 0, 0, 0, NULL},
    {"i8", ENT_KIND_I8, 0, 0, 0, NULL},
    {"i16", ENT_KIND_I16, 0, 0, 0, NULL},
    {"i32", ENT_KIND_I32, 0, 0, 0, NULL},
    {"i64", ENT_KIND_I64, 0, 0, 0, NULL},
    {"u8", ENT_KIND_U8, 0, 0, 0, NULL},
    {"u16", ENT_KIND_U16, 0, 0, 0, NULL},
    {"u32", ENT_KIND_U32, 0, 0, 0, NULL},
    {"u64", ENT_KIND_U64, 0, 0, 0, NULL},
    {"f32", ENT_KIND_F32, 0, 0, 0, NULL},
    {"f64", ENT_KIND_F64, 0, 0, 0, NULL},
    {"int", ENT_KIND_I32, 0, 0, 0, NULL},
    {"float", ENT_KIND_F32, 0, 0, 0, NULL},
    {"vec2", ENT_KIND_VECTOR, 2, 0, 0, NULL},
    {"vec3", ENT_KIND_VECTOR, 3, 0, 0, NULL},
    {"vec4", ENT_KIND_VECTOR, 4, 0, 0, NULL},
    {"quat", ENT_KIND_VECTOR, 4, 0, 0, NULL},
    {"mat3", ENT_KIND_VECTOR, 9, 0, 0, NULL},
    {"mat4", ENT_KIND_VECTOR, 16, 0, 0, NULL},
    {"str", ENT_KIND_STR, 0, 0, 1, "str or str<N>"},
    {"bytes", ENT_KIND_BYTES, 0, 0, 1, "bytes or bytes<N>"},
    {"ref", ENT_KIND_REF, 0, 0, 1, "ref or ref<Entity>"},
    {"array", ENT_KIND_ARRAY, 0, 2, 2, "array<T, N>"},
    {"list", ENT_KIND_LIST, 0, 1, 2, "list<T> or list<T, N>"},
    {"map", ENT_KIND_MAP, 0, 2, 3, "map<K, V> or map<K, V, N>"},
    {"optional", ENT_KIND_OPTIONAL, 0, 1, 1, "optional<T>"},
};

const builtin *find_builtin(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (builtins[i].name[0] == name[0] && strcmp(builtins[i].name, name) == 0)
            return builtins[i].kind <= ENT_KIND_F64 ? &builtins[builtins[i].kind] : &builtins[i];
    return NULL;
}

bool is_builtin_type_name(const char *name)
{
    return find_builtin(name) != NULL;
}

const char *kind_spelling(ent_kind kind)
{
    return builtins[kind].name;
}

void offer_builtin_types(suggestion *guess)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        suggestion_offer(guess, builtins[i].name);
}

const char *builtin_type_for(const char *foreign_name)
{
    static const char *const pairs[][2] = {
        {"string", "str"},   {"unicode", "str"},  {"text", "str"},     {"boolean", "bool"},
        {"double", "f64"},   {"float32", "f32"},  {"float64", "f64"},  {"integer", "i32"},
        {"int8", "i8"},      {"int16", "i16"},    {"int32", "i32"},    {"int64", "i64"},
        {"uint8", "u8"},     {"uint16", "u16"},   {"uint32", "u32"},   {"uint64", "u64"},
        {"byte", "u8"},      {"short", "i16"},    {"long", "i64"},     {"uint", "u32"},
        {"vector2", "vec2"}, {"vector3", "vec3"}, {"vector4", "vec4"}, {"quaternion", "quat"},
        {"blob", "bytes"},   {"vector", "list"},  {"dict", "map"},     {"option", "optional"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        size_t size = strlen(pairs[i][0]);
        if (strncasecmp(foreign_name, pairs[i][0], size) == 0 &&
            (!foreign_name[size] || strcmp(foreign_name + size, "_t") == 0))
            return pairs[i][1];
    }
    return NULL;
}
