/* The clash check. An error is at the later declaration, with a note at the earlier. */
#include "emit/c/clashes.h"

#include "support/hash.h"

static bool comes_before(const c_origin *a, const c_origin *b)
{
    return !a->where.file || (a->where.file == b->where.file && a->where.start < b->where.start);
}

/* What identifies two declarations, in either order. */
typedef struct origin_pair {
    uint64_t files[2];
    uint32_t starts[2];
} origin_pair;

static origin_pair pair_of(const c_origin *a, const c_origin *b)
{
    uintptr_t file_a = (uintptr_t)a->where.file, file_b = (uintptr_t)b->where.file;
    if (file_a < file_b || (file_a == file_b && a->where.start < b->where.start))
        return (origin_pair){{file_a, file_b}, {a->where.start, b->where.start}};
    return (origin_pair){{file_b, file_a}, {b->where.start, a->where.start}};
}

/* Two declarations that share one name share many, and so do their fields. One error is enough. */
static bool is_new_clash(c_names *names, const c_origin *a, const c_origin *b)
{
    origin_pair owners = pair_of(a->within ? a->within : a, b->within ? b->within : b);
    origin_pair pair = pair_of(a, b);
    return !map_get_bytes(&names->reported, &owners, sizeof owners) &&
           !map_add_bytes(&names->reported, &pair, sizeof pair, names);
}

static void claim(c_names *names, const char *name, size_t size, const c_origin *origin)
{
    const c_origin *first = map_get_bytes(&names->origins, name, size), *second = origin;
    if (!first) {
        c_origin *kept = ARENA_NEW(names->memory, c_origin);
        *kept = *origin;
        map_add_bytes(&names->origins, name, size, kept);
        return;
    }
    if (!is_new_clash(names, first, second))
        return;
    if (comes_before(second, first)) {
        second = first;
        first = origin;
    }
    name = arena_copy(names->memory, name, size);
    if (!first->where.file) {
        diagnostic *error =
            diag_error(names->errors, second->where, "'%s' needs the C name '%s', which is %s",
                       second->name, name, first->name);
        diag_help(error, "rename it");
        return;
    }
    diagnostic *error = diag_error(names->errors, second->where,
                                   "'%s' clashes with '%s': both need the C name '%s'",
                                   second->name, first->name, name);
    diag_note(error, first->where, "'%s' is declared here", first->name);
    diag_help(error, "rename one of them");
}

void c_names_add(c_names *names, const char *name, size_t size, const c_origin *origin)
{
    if (names->errors)
        claim(names, name, size, origin);
    else
        VEC_PUSH(names->memory, names->hashes, hash_bytes(name, size));
}

/* The top half of a hash picks its slot, and the low half is kept there. */
static bool may_repeat(const c_names *names)
{
    size_t size = 3 * names->hashes.count;
    uint32_t *slots = ARENA_ARRAY(names->memory, uint32_t, size);
    for (size_t i = 0; i < names->hashes.count; i++) {
        uint64_t hash = names->hashes.items[i];
        uint32_t tag = (uint32_t)hash | 1;
        size_t at = (size_t)((hash >> 32) * size >> 32);
        for (; slots[at]; at = at + 1 < size ? at + 1 : 0)
            if (slots[at] == tag)
                return true;
        slots[at] = tag;
    }
    return false;
}

bool c_names_need_report(c_names *names, diagnostics *errors)
{
    if (!may_repeat(names))
        return false;
    names->errors = errors;
    names->origins.memory = names->reported.memory = names->memory;
    return true;
}
