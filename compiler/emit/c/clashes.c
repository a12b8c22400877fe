/* The clash check. An error is at the later declaration, with a note at the earlier. */
#include "emit/c/clashes.h"

#include "support/hash.h"

#include <string.h>

/* Not a power of two in bytes, or the piles would contend for a few sets of the cache. */
#define LAYER_HASHES 199

typedef struct c_layer {
    const struct c_layer *below;
    uint64_t hashes[LAYER_HASHES];
} c_layer;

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

static inline void add_hash(c_names *names, uint64_t hash)
{
    c_pile *pile = &names->piles[(hash >> 32) % C_NAME_PILES];
    if (pile->next == pile->end) {
        c_layer *layer = ARENA_NEW(names->memory, c_layer);
        layer->below = pile->top;
        *pile = (c_pile){layer, layer->hashes, layer->hashes + LAYER_HASHES, pile->layer_count + 1};
    }
    *pile->next++ = hash;
}

void c_names_add(c_names *names, const char *text, const c_mark *marks, size_t count)
{
    for (const c_mark *mark = marks; mark < marks + count; mark++) {
        if (names->errors)
            claim(names, text + mark->at, mark->size, mark->origin);
        else
            add_hash(names, hash_bytes(text + mark->at, mark->size));
    }
}

/* The top of a hash picks its slot, and its low half is kept there. */
static bool pile_may_repeat(const c_pile *pile, uint32_t *slots, size_t size)
{
    memset(slots, 0, size * sizeof *slots);
    for (const c_layer *layer = pile->top; layer; layer = layer->below) {
        const uint64_t *end = layer == pile->top ? pile->next : layer->hashes + LAYER_HASHES;
        for (const uint64_t *hash = layer->hashes; hash < end; hash++) {
            uint32_t tag = (uint32_t)*hash | 1;
            size_t at = (size_t)((*hash >> 32) * size >> 32);
            for (; slots[at]; at = at + 1 < size ? at + 1 : 0)
                if (slots[at] == tag)
                    return true;
            slots[at] = tag;
        }
    }
    return false;
}

static bool may_repeat(const c_names *names)
{
    size_t most = 0;
    for (size_t i = 0; i < C_NAME_PILES; i++)
        most = names->piles[i].layer_count > most ? names->piles[i].layer_count : most;
    size_t size = 8 * most * LAYER_HASHES; /* nearly empty, so most first slots are free */
    uint32_t *slots = ARENA_ARRAY(names->memory, uint32_t, size);
    for (size_t i = 0; i < C_NAME_PILES; i++)
        if (pile_may_repeat(&names->piles[i], slots, size))
            return true;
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
