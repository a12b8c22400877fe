/* Keeps the tree of stamps, and keeps it small. Whatever a node forgets moves its `replaced` up, so
 * that a receiver who would have needed it gets the node whole. */
#include "stamps.h"

#include "core/invariant.h"

enum {
    /* A node with this many parts or splices forgets those of more than KEPT_VERSIONS ago. */
    MANY = 128,
    KEPT_VERSIONS = 128
};

static void free_part(ent_heap *heap, const ent_stamp_node *node, ent_stamp *part)
{
    ent_stamp_fini(part, heap);
    if (node->has_text_keys)
        ent_heap_give(heap, part->text, sizeof *part->text + part->text->size);
}

void ent_stamp_fini(ent_stamp *stamp, ent_heap *heap)
{
    ent_stamp_node *node = stamp->inner;
    if (!node)
        return;
    for (uint32_t i = 0; i < node->parts.count; i++)
        free_part(heap, node, &node->parts.items[i]);
    ent_heap_give(heap, node->parts.items, node->parts.capacity * sizeof(ent_stamp));
    ent_heap_give(heap, node->splices.items, node->splices.capacity * sizeof(ent_splice));
    ent_heap_give(heap, node, sizeof *node);
    stamp->inner = NULL;
}

void ent_stamp_replace(const ent_stamper *stamper, ent_stamp *stamp)
{
    if (!stamp)
        return;
    ent_stamp_fini(stamp, stamper->heap);
    stamp->changed = stamper->version;
}

/* The node in which to note a change inside the part; NULL when the part goes whole anyway. */
static ent_stamp_node *open_node(const ent_stamper *stamper, ent_stamp *stamp, bool has_text_keys)
{
    if (!stamp)
        return NULL;
    ENT_ASSERT(stamp->changed <= stamper->version);
    uint64_t before = stamp->changed;
    if (before == stamper->version)
        return stamp->inner;
    stamp->changed = stamper->version;
    if (!stamp->inner) {
        stamp->inner = ent_heap_take(stamper->heap, sizeof *stamp->inner);
        if (!stamp->inner)
            return NULL;
        *stamp->inner = (ent_stamp_node){.replaced = before, .has_text_keys = has_text_keys};
    }
    ent_stamp_node *node = stamp->inner;
    node->changed_before = before;
    node->old_leading = node->old_last = node->parts.count;
    return node;
}

/* The parts from `start` to before `end` are new, or others have gone from there. */
static void note_recent(ent_stamp_node *node, uint32_t start, uint32_t end)
{
    if (start < node->old_leading)
        node->old_leading = start;
    if (node->parts.count - end < node->old_last)
        node->old_last = node->parts.count - end;
}

/* ---- Making room ---- */

static void note_forgotten(ent_stamp_node *node, uint64_t version)
{
    if (version > node->replaced)
        node->replaced = version;
}

static void forget_up_to(ent_heap *heap, ent_stamp_node *node, uint64_t version)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < node->parts.count; i++) {
        ent_stamp *part = &node->parts.items[i];
        if (part->changed > version) {
            node->parts.items[kept++] = *part;
            continue;
        }
        note_forgotten(node, part->changed);
        free_part(heap, node, part);
    }
    node->parts.count = kept;
    note_recent(node, 0, kept);
    kept = 0;
    for (uint32_t i = 0; i < node->splices.count; i++) {
        if (node->splices.items[i].version > version)
            node->splices.items[kept++] = node->splices.items[i];
        else
            note_forgotten(node, node->splices.items[i].version);
    }
    node->splices.count = kept;
}

static uint64_t oldest_part(const ent_stamp_node *node)
{
    uint64_t oldest = UINT64_MAX;
    for (uint32_t i = 0; i < node->parts.count; i++) {
        if (node->parts.items[i].changed < oldest)
            oldest = node->parts.items[i].changed;
    }
    return oldest;
}

/* Returns whether the node still says anything: not if it has forgotten the present version. */
static bool forget_older_half(const ent_stamper *stamper, ent_stamp_node *node, uint64_t oldest)
{
    forget_up_to(stamper->heap, node, oldest + (stamper->version - oldest) / 2);
    return node->replaced < stamper->version;
}

/* A value is shorter than a patch with many more steps than it has parts. */
static bool is_too_many(uint32_t noted, uint32_t most, uint32_t count)
{
    return noted >= most || noted >= 16 + 2 * (uint64_t)count;
}

/* For one of the node's arrays when it is full. Pooled blocks spare an edit the allocator. */
static bool grow(const ent_stamper *stamper, ent_stamp_node *node, void *items,
                 const uint32_t *count, uint32_t *capacity, size_t item_size)
{
    if (*count >= MANY && stamper->version > KEPT_VERSIONS) {
        forget_up_to(stamper->heap, node, stamper->version - KEPT_VERSIONS);
        if (*count <= *capacity - *capacity / 4)
            return true;
    }
    uint32_t wanted = *capacity ? 2 * *capacity : 2;
    void *had, *has = ent_heap_take(stamper->heap, wanted * item_size);
    if (!has)
        return false;
    memcpy(&had, items, sizeof had);
    if (*count)
        memcpy(has, had, *count * item_size);
    ent_heap_give(stamper->heap, had, *capacity * item_size);
    memcpy(items, &has, sizeof has);
    *capacity = wanted;
    return true;
}

#define RESERVE_ONE(stamper, node, array)                                                        \
    ((array)->count < (array)->capacity || grow(stamper, node, &(array)->items, &(array)->count, \
                                                &(array)->capacity, ENT_ITEM_SIZE(array)))

/* ---- Parts ---- */

/* It has no branch that depends on the rank, since a processor could not predict one. */
static uint32_t place_of_rank(const ent_stamp_node *node, uint64_t rank)
{
    uint32_t low = 0;
    for (uint32_t left = node->parts.count; left; left /= 2)
        low += (left - left / 2) & (0 - (uint32_t)(node->parts.items[low + left / 2].rank < rank));
    return low;
}

static uint32_t place_of_text(const ent_stamp_node *node, const ent_key *key)
{
    uint32_t low = 0, high = node->parts.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ent_key_compare(ent_stamp_key(node, &node->parts.items[middle]), *key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Where the part is, or where it would go. */
ENT_INLINE uint32_t place_of(const ent_stamp_node *node, const ent_key *key)
{
    return node->has_text_keys ? place_of_text(node, key) : place_of_rank(node, key->rank);
}

ENT_INLINE bool is_at(const ent_stamp_node *node, const ent_key *key, uint32_t place)
{
    if (place == node->parts.count)
        return false;
    if (!node->has_text_keys)
        return node->parts.items[place].rank == key->rank;
    return ent_key_compare(ent_stamp_key(node, &node->parts.items[place]), *key) == 0;
}

static ent_stamp *add_part(const ent_stamper *stamper, ent_stamp_node *node, const ent_key *key,
                           uint32_t place, uint32_t count)
{
    uint32_t had = node->parts.count;
    if (is_too_many(had, ENT_MAX_PARTS, count) &&
        !forget_older_half(stamper, node, oldest_part(node)))
        return NULL;
    if (!RESERVE_ONE(stamper, node, &node->parts))
        return NULL;
    ent_stamp made = {.rank = key->rank};
    if (node->has_text_keys) {
        made.text = ent_heap_take(stamper->heap, sizeof *made.text + key->text.size);
        if (!made.text)
            return NULL;
        made.text->size = key->text.size;
        if (key->text.size)
            memcpy(made.text->chars, key->text.data, key->text.size);
    }
    if (node->parts.count != had)
        place = place_of(node, key);
    ent_stamp *part = &node->parts.items[place];
    memmove(part + 1, part, (node->parts.count++ - place) * sizeof *part);
    *part = made;
    note_recent(node, place, place + 1);
    return part;
}

static ent_stamp *part_in(const ent_stamper *stamper, ent_stamp *stamp, bool has_text_keys,
                          const ent_key *key, uint32_t count)
{
    ent_stamp_node *node = open_node(stamper, stamp, has_text_keys);
    if (!node)
        return NULL;
    uint32_t place = place_of(node, key);
    if (is_at(node, key, place)) {
        note_recent(node, place, place + 1);
        return &node->parts.items[place];
    }
    ent_stamp *part = add_part(stamper, node, key, place, count);
    if (!part)
        ent_stamp_replace(stamper, stamp);
    return part;
}

static bool has_text_keys(const ent_type *map)
{
    return ent_map_key_type(map)->kind == ENT_KIND_STR;
}

ent_stamp *ent_stamp_entry(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                          ent_key key, uint32_t count)
{
    return part_in(stamper, stamp, has_text_keys(type), &key, count);
}

ent_stamp *ent_stamp_child(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                           const ent_children *children, uint32_t index)
{
    if (!stamp)
        return NULL;
    if (type->kind != ENT_KIND_MAP)
        return part_in(stamper, stamp, false, &(ent_key){.rank = index}, children->count);
    ent_key key = ent_entry_key(type, ent_child(children, index));
    return part_in(stamper, stamp, has_text_keys(type), &key, children->count);
}

/* ---- Splices ---- */

/* A run of pushes, or of removals at one place, is one splice. */
static bool extend(ent_splice *last, ent_splice next)
{
    if (last->version != next.version || last->is_insert != next.is_insert)
        return false;
    if (next.is_insert) {
        if (next.index < last->index || next.index > last->index + last->count)
            return false;
    } else {
        if (last->index < next.index || last->index > next.index + next.count)
            return false;
        last->index = next.index;
    }
    last->count = (last->count + next.count) & INT32_MAX;
    return true;
}

static bool add_splice(const ent_stamper *stamper, ent_stamp_node *node, ent_splice splice,
                       uint32_t total)
{
    if (node->splices.count && extend(&node->splices.items[node->splices.count - 1], splice))
        return true;
    if (is_too_many(node->splices.count, ENT_MAX_SPLICES, total) &&
        !forget_older_half(stamper, node, node->splices.items[0].version))
        return false;
    if (!RESERVE_ONE(stamper, node, &node->splices))
        return false;
    node->splices.items[node->splices.count++] = splice;
    return true;
}

/* Returns the list's node, unless the list goes whole. */
static ent_stamp_node *log_splice(const ent_stamper *stamper, ent_stamp *stamp, uint32_t index,
                                  uint32_t count, bool is_insert, uint32_t total)
{
    ent_stamp_node *node = open_node(stamper, stamp, false);
    ent_splice splice = {stamper->version, index, count & INT32_MAX, is_insert};
    if (node && add_splice(stamper, node, splice, total))
        return node;
    ent_stamp_replace(stamper, stamp);
    return NULL;
}

static void shift_parts(ent_stamp_node *node, uint32_t place, uint64_t distance)
{
    ent_stamp *end = node->parts.items + node->parts.count;
    for (ent_stamp *part = node->parts.items + place; part < end; part++)
        part->rank += distance;
}

void ent_stamp_insert(const ent_stamper *stamper, ent_stamp *stamp, uint32_t index, uint32_t count,
                      uint32_t total)
{
    if (count > ENT_MAX_PARTS)
        ent_stamp_replace(stamper, stamp);
    ent_stamp_node *node = log_splice(stamper, stamp, index, count, true, total);
    if (!node)
        return;
    if (node->parts.count)
        shift_parts(node, place_of_rank(node, index), count);
    for (uint32_t i = index; i < index + count; i++)
        ent_stamp_replace(stamper, part_in(stamper, stamp, false, &(ent_key){.rank = i}, total));
}

void ent_stamp_remove(const ent_stamper *stamper, ent_stamp *stamp, uint32_t index, uint32_t count,
                      uint32_t total)
{
    ent_stamp_node *node = log_splice(stamper, stamp, index, count, false, total);
    if (!node || !node->parts.count)
        return;
    ent_stamp *parts = node->parts.items;
    uint32_t start = place_of_rank(node, index), end = start;
    for (; end < node->parts.count && parts[end].rank < (uint64_t)index + count; end++)
        free_part(stamper->heap, node, &parts[end]);
    shift_parts(node, end, 0 - (uint64_t)count);
    if (start == end)
        return;
    memmove(parts + start, parts + end, (node->parts.count - end) * sizeof *parts);
    node->parts.count -= end - start;
    note_recent(node, start, start);
}
