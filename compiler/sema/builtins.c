/* The table of built-in types. */
#include "sema/builtins.h"

#include <string.h>

#define DIGITS "0123456789"

/* The numbers come first, in the order of ent_kind. */
static const builtin builtins[] = {
    {"bool", ENT_KIND_BOOL, 0, 0, 0, nullptr},
    {"i8", ENT_KIND_I8, 0, 0, 0, nullptr},
    {"i16", ENT_KIND_I16, 0, 0, 0, nullptr},
    {"i32", ENT_KIND_I32, 0, 0, 0, nullptr},
    {"i64", ENT_KIND_I64, 0, 0, 0, nullptr},
    {"u8", ENT_KIND_U8, 0, 0, 0, nullptr},
    {"u16", ENT_KIND_U16, 0, 0, 0, nullptr},
    {"u32", ENT_KIND_U32, 0, 0, 0, nullptr},
    {"u64", ENT_KIND_U64, 0, 0, 0, nullptr},
    {"f32", ENT_KIND_F32, 0, 0, 0, nullptr},
    {"f64", ENT_KIND_F64, 0, 0, 0, nullptr},
    {"int", ENT_KIND_I32, 0, 0, 0, nullptr},
    {"float", ENT_KIND_F32, 0, 0, 0, nullptr},
    {"vec2", ENT_KIND_VECTOR, 2, 0, 0, nullptr},
    {"vec3", ENT_KIND_VECTOR, 3, 0, 0, nullptr},
    {"vec4", ENT_KIND_VECTOR, 4, 0, 0, nullptr},
    {"quat", ENT_KIND_VECTOR, 4, 0, 0, nullptr},
    {"mat3", ENT_KIND_VECTOR, 9, 0, 0, nullptr},
    {"mat4", ENT_KIND_VECTOR, 16, 0, 0, nullptr},
    {"str", ENT_KIND_STR, 0, 0, 1, "str or str<N>"},
    {"bytes", ENT_KIND_BYTES, 0, 0, 1, "bytes or bytes<N>"},
    {"ref", ENT_KIND_REF, 0, 0, 1, "ref or ref<Entity>"},
    {"array", ENT_KIND_ARRAY, 0, 2, 2, "array<T, N> for exactly N items, or list<T>"},
    {"list", ENT_KIND_LIST, 0, 1, 2, "list<T> or list<T, N>"},
    {"map", ENT_KIND_MAP, 0, 2, 3, "map<K, V> or map<K, V, N>"},
    {"optional", ENT_KIND_OPTIONAL, 0, 1, 1, "optional<T>"},
};

const builtin *find_builtin(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (builtins[i].name[0] == name[0] && strcmp(builtins[i].name, name) == 0)
            return builtins[i].kind <= ENT_KIND_F64 ? &builtins[builtins[i].kind] : &builtins[i];
    return nullptr;
}

bool is_builtin_type_name(const char *name)
{
    return find_builtin(name) != nullptr;
}

const char *kind_spelling(ent_kind kind)
{
    return builtins[kind].name;
}

/* A slip in the digits would give a type of another size, as `u128` would give `u8`. */
void offer_builtin_types(suggestion *guess)
{
    const char *digits = guess->typed + strcspn(guess->typed, DIGITS);
    size_t count = strspn(digits, DIGITS);
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        const char *own = builtins[i].name + strcspn(builtins[i].name, DIGITS);
        if (strlen(own) == count && strncmp(own, digits, count) == 0)
            suggestion_offer(guess, builtins[i].name);
    }
}
