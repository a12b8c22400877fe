/* Keeps the tree of stamps, and keeps it small. Whatever a node forgets moves its `replaced` up, so
 * that a receiver who would have needed it gets the node whole. */
#include "stamps.h"

void ent_stamp_fini(ent_stamp *stamp, ent_heap *heap)
{
    ent_stamp_node *node = stamp->inner;
    if (!node)
        return;
    ent_stamp_set_fini(&node->parts, heap);
    ENT_GIVE_POOLED(heap, &node->splices);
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
    stamp->changed = stamper->version;
    if (stamp->inner || before == stamper->version)
        return stamp->inner;
    stamp->inner = ent_heap_take(stamper->heap, sizeof *stamp->inner);
    if (stamp->inner)
        *stamp->inner = (ent_stamp_node){.replaced = before, .parts.has_text_keys = has_text_keys};
    return stamp->inner;
}

/* A value is shorter than a patch with many more steps than it has parts. */
static bool is_too_many(uint32_t noted, uint32_t most, uint32_t count)
{
    return noted >= most || noted >= 16 + 2 * (uint64_t)count;
}

/* Forgets the older half of the time since `oldest`. Returns whether the node still says anything:
 * not if it has forgotten the present version. */
static bool forget_older_half(const ent_stamper *stamper, ent_stamp_node *node, uint64_t oldest)
{
    uint64_t middle = oldest + (stamper->version - oldest) / 2;
    uint64_t newest = ent_stamp_set_forget(&node->parts, stamper->heap, middle);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < node->splices.count; i++) {
        ent_splice splice = node->splices.items[i];
        if (splice.version > middle)
            node->splices.items[kept++] = splice;
        else if (splice.version > newest)
            newest = splice.version;
    }
    node->splices.count = kept;
    if (newest > node->replaced)
        node->replaced = newest;
    return node->replaced < stamper->version;
}

/* ---- Parts ---- */

static ent_stamp *add_part(const ent_stamper *stamper, ent_stamp_node *node, const ent_key *key,
                           ent_stamp_place place, uint32_t count)
{
    if (is_too_many(node->parts.count, ENT_MAX_PARTS, count)) {
        if (!forget_older_half(stamper, node, ent_stamp_set_oldest(&node->parts)))
            return NULL;
        ent_stamp_set_touch(&node->parts, key, stamper->version, &place);
    }
    return ent_stamp_set_add(&node->parts, stamper->heap, key, stamper->version, place);
}

static ent_stamp *part_in(const ent_stamper *stamper, ent_stamp *stamp, bool has_text_keys,
                          const ent_key *key, uint32_t count)
{
    ent_stamp_node *node = open_node(stamper, stamp, has_text_keys);
    if (!node)
        return NULL;
    ent_stamp_place place;
    ent_stamp *part = ent_stamp_set_touch(&node->parts, key, stamper->version, &place);
    if (!part && !(part = add_part(stamper, node, key, place, count)))
        ent_stamp_replace(stamper, stamp);
    return part;
}

ent_stamp *ent_stamp_entry(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                           ent_key key, uint32_t count)
{
    return part_in(stamper, stamp, ent_map_key_type(type)->kind == ENT_KIND_STR, &key, count);
}

ent_stamp *ent_stamp_child(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                           const ent_children *children, uint32_t index)
{
    if (!stamp)
        return NULL;
    if (type->kind != ENT_KIND_MAP)
        return part_in(stamper, stamp, false, &(ent_key){.rank = index}, children->count);
    ent_key key = ent_entry_key(type, ent_child(children, index));
    return ent_stamp_entry(stamper, stamp, type, key, children->count);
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
    uint32_t count = node->splices.count;
    if (count && extend(&node->splices.items[count - 1], splice))
        return true;
    if (count && is_too_many(count, ENT_MAX_SPLICES, total) &&
        !forget_older_half(stamper, node, node->splices.items[0].version))
        return false;
    if (node->splices.count == node->splices.capacity &&
        !ENT_DOUBLE_POOLED(stamper->heap, &node->splices))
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

void ent_stamp_insert(const ent_stamper *stamper, ent_stamp *stamp, uint32_t index, uint32_t count,
                      uint32_t total)
{
    if (count > ENT_MAX_PARTS)
        ent_stamp_replace(stamper, stamp);
    ent_stamp_node *node = log_splice(stamper, stamp, index, count, true, total);
    if (!node)
        return;
    ent_stamp_set_shift(&node->parts, index, count);
    for (uint32_t i = index; i < index + count; i++)
        ent_stamp_replace(stamper, part_in(stamper, stamp, false, &(ent_key){.rank = i}, total));
}

void ent_stamp_remove(const ent_stamper *stamper, ent_stamp *stamp, uint32_t index, uint32_t count,
                      uint32_t total)
{
    ent_stamp_node *node = log_splice(stamper, stamp, index, count, false, total);
    if (node)
        ent_stamp_set_close(&node->parts, stamper->heap, index, count);
}
