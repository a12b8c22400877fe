/* Gives the members of structs their old values back, when the members return to the schema.
 *
 * The value around them may have been edited meanwhile. An array's items are told apart by index
 * and a map's by key. A list's have no identity, so one gets its members back from a kept item that
 * equals it in all the others. */
#include "migration.h"

#include "evolve/convert.h"
#include "value/map.h"

/* One place in a value, as the three schemas have it. `live` and `kept` are NULL where they lack
 * it.
 */
typedef struct place {
    ent_names *names;
    const ent_type *type, *live, *kept;
} place;

static const ent_type *former_part(place at, const ent_children *children, uint32_t index,
                                   const ent_type *former)
{
    const ent_type *type = at.type;
    if (ent_becomes_optional(former, type))
        return former;
    if (ent_leaves_optional(former, type))
        former = former->item;
    if (!type->members)
        return former->item;
    const ent_member *member = &type->members[children->members ? index : children->arm];
    member = ent_match_member(at.names, type, member, former);
    return member ? member->type : nullptr;
}

static place step_in(place at, const ent_children *children, uint32_t index)
{
    return (place){at.names, ent_child_type(children, index),
                   former_part(at, children, index, at.live),
                   former_part(at, children, index, at.kept)};
}

static uint64_t hash_bytes(uint64_t hash, ent_bytes bytes)
{
    for (uint32_t i = 0; i < bytes.size; i++)
        hash = ent_hash_step(hash, bytes.data[i]);
    return ent_hash_step(hash, bytes.size);
}

/* Hashes the parts of a value that all three schemas have. */
static uint64_t hash_shared(uint64_t hash, place at, const void *value)
{
    if (!at.live || !at.kept)
        return hash;
    if (at.type->kind == ENT_KIND_STR || at.type->kind == ENT_KIND_BYTES)
        return hash_bytes(hash, ent_string_view(at.type, value));
    if (!ent_type_is_composite(at.type))
        return hash_bytes(hash, ent_bytes_of(value, at.type->size));
    ent_children children = ent_children_of(at.type, value);
    hash = ent_hash_step(hash, (uint64_t)children.arm << 32 | children.count);
    for (uint32_t i = 0; i < children.count; i++)
        hash = hash_shared(hash, step_in(at, &children, i), ent_child(&children, i));
    return hash;
}

static uint64_t identity_of(place at, const ent_children *items, uint32_t index)
{
    place item = step_in(at, items, index);
    if (at.type->kind == ENT_KIND_MAP)
        item.type = ent_map_key_type(at.type);
    return hash_shared(ENT_HASH_START, item, ent_child(items, index));
}

static bool merge(place at, void *value, void *other);

/* Makes `number` the first under `hash`, and returns the one that was; zero is none. */
static uint32_t exchange(ent_table *table, uint64_t hash, uint32_t number)
{
    uint32_t before = ent_table_get(table, hash);
    if (before)
        ent_table_remove(table, hash);
    if (number)
        ent_table_put(table, hash, number);
    return before;
}

/* Items with the same identity pair off in order. */
static bool merge_items(place at, const ent_children *items, const ent_children *others)
{
    ent_heap *heap = at.names->heap;
    ent_table first = {};
    size_t size = others->count * sizeof(uint32_t);
    uint32_t *next = ent_heap_alloc(heap, size);
    bool is_merged = next && ent_table_reserve(&first, heap, others->count);
    for (uint32_t number = others->count; number && is_merged; number--)
        next[number - 1] = exchange(&first, identity_of(at, others, number - 1), number);
    for (uint32_t i = 0; i < items->count && is_merged; i++) {
        uint64_t identity = identity_of(at, items, i);
        uint32_t number = ent_table_get(&first, identity);
        if (!number)
            continue;
        exchange(&first, identity, next[number - 1]);
        is_merged =
            merge(step_in(at, items, i), ent_child(items, i), ent_child(others, number - 1));
    }
    ent_heap_free(heap, next, size);
    ent_table_fini(&first, heap);
    return is_merged;
}

static bool merge(place at, void *value, void *other)
{
    if (at.kept && !at.live)
        ent_swap_bytes(value, other, at.type->size);
    if (!at.kept || !at.live || !ent_type_is_composite(at.type))
        return true;
    ent_children items = ent_children_of(at.type, value), others = ent_children_of(at.type, other);
    if (at.type->kind == ENT_KIND_LIST || at.type->kind == ENT_KIND_MAP)
        return merge_items(at, &items, &others);
    bool is_merged = true;
    for (uint32_t i = 0; i < items.count && items.arm == others.arm && is_merged; i++)
        is_merged = merge(step_in(at, &items, i), ent_child(&items, i), ent_child(&others, i));
    return is_merged;
}

bool ent_merge_members(ent_names *names, const ent_type *type, void *value, const ent_type *live,
                       void *other, const ent_type *kept)
{
    return merge((place){names, type, live, kept}, value, other);
}
