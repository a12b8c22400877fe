/* Compares a value with its copy, stamps what differs, and brings the copy up to date. */
#include "history.h"

typedef struct differ {
    ent_heap *heap;
    uint64_t tick;
    bool is_out_of_memory;
} differ;

static void free_parts(ent_heap *heap, ent_node *node);

static void free_node(ent_heap *heap, ent_node *node)
{
    free_parts(heap, node);
    if (node->key.text.size)
        ent_heap_give(heap, (void *)node->key.text.data, node->key.text.size);
}

static void free_parts(ent_heap *heap, ent_node *node)
{
    for (uint32_t i = 0; i < node->count; i++)
        free_node(heap, &node->parts[i]);
    ent_heap_give(heap, node->parts, node->capacity * sizeof *node->parts);
    node->parts = NULL;
    node->count = node->capacity = 0;
}

static void stamp_replaced(differ *state, ent_node *node)
{
    if (!node)
        return;
    free_parts(state->heap, node);
    node->changed = node->replaced = state->tick;
}

/* Forgets the older half of the time that the parts span. Whoever is that far behind gets the
 * node whole. */
static void forget_oldest(differ *state, ent_node *node)
{
    uint64_t oldest = state->tick;
    for (uint32_t i = 0; i < node->count; i++)
        oldest = node->parts[i].changed < oldest ? node->parts[i].changed : oldest;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        ent_node *part = &node->parts[i];
        if (part->changed > oldest + (state->tick - oldest) / 2) {
            node->parts[kept++] = *part;
            continue;
        }
        node->replaced = part->changed > node->replaced ? part->changed : node->replaced;
        free_node(state->heap, part);
    }
    node->count = kept;
}

static uint32_t place_of(const ent_node *node, ent_key key)
{
    uint32_t low = 0, high = node->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ent_key_compare(node->parts[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ent_node *add_part(ent_heap *heap, ent_node *node, ent_key key)
{
    if (node->count == node->capacity) {
        uint32_t capacity = node->capacity ? 2 * node->capacity : 1;
        ent_node *parts = ent_heap_take(heap, capacity * sizeof *parts);
        if (!parts)
            return NULL;
        if (node->count)
            memcpy(parts, node->parts, node->count * sizeof *parts);
        ent_heap_give(heap, node->parts, node->capacity * sizeof *parts);
        node->parts = parts;
        node->capacity = capacity;
    }
    if (key.text.size) {
        void *text = ent_heap_take(heap, key.text.size);
        if (!text)
            return NULL;
        key.text.data = memcpy(text, key.text.data, key.text.size);
    }
    ent_node *part = &node->parts[place_of(node, key)];
    memmove(part + 1, part, (size_t)(node->parts + node->count++ - part) * sizeof *part);
    *part = (ent_node){.key = key};
    return part;
}

/* The node for a part of a container of `size` parts. NULL when the container goes whole anyway. */
static ent_node *part_of(differ *state, ent_node *node, ent_key key, uint32_t size)
{
    if (!node || node->replaced == state->tick)
        return NULL;
    uint32_t place = place_of(node, key);
    if (place < node->count && ent_key_compare(node->parts[place].key, key) == 0)
        return &node->parts[place];
    if (node->count >= ENT_MAX_PARTS || node->count >= 16 + 2 * (uint64_t)size)
        forget_oldest(state, node);
    ent_node *part = node->replaced < state->tick ? add_part(state->heap, node, key) : NULL;
    if (!part)
        stamp_replaced(state, node);
    return part;
}

static void replace(differ *state, ent_node *node, const ent_type *type, void *copy,
                    const void *value)
{
    stamp_replaced(state, node);
    ent_value_free(state->heap, type, copy);
    memset(copy, 0, type->size);
    state->is_out_of_memory |= ent_value_clone(state->heap, type, copy, value) != ENT_OK;
}

static void diff(differ *state, ent_node *node, const ent_type *type, void *copy,
                 const void *value);

/* Returns how many entries changed, as diff_items does for items. */
static uint32_t diff_entries(differ *state, ent_node *node, const ent_type *type, ent_slot *copy,
                             const ent_slot *map)
{
    const ent_member *member = ent_map_value(type);
    ent_type roomy = *type; /* an entry may arrive before the one that it displaces has gone */
    roomy.count = 0;
    uint32_t changes = 0;
    for (uint32_t i = 0; (i < copy->count || i < map->count) && !state->is_out_of_memory;) {
        uint8_t *had = i < copy->count ? ent_slot_item(type, copy, i) : NULL;
        const uint8_t *has = i < map->count ? ent_slot_item(type, map, i) : NULL;
        int order = !has   ? -1
                    : !had ? 1
                           : ent_key_compare(ent_entry_key(type, had), ent_entry_key(type, has));
        if (!order && ent_value_equal(member->type, had + member->offset, has + member->offset)) {
            i++;
            continue;
        }
        changes++;
        ent_node *part =
            part_of(state, node, ent_entry_key(type, order < 0 ? had : has), map->count);
        if (!part) {
            replace(state, node, type, copy, map);
            break;
        }
        if (order < 0) {
            stamp_replaced(state, part);
            ent_slot_close(state->heap, type, copy, i, 1);
        } else if (order == 0) {
            diff(state, part, member->type, had + member->offset, has + member->offset);
            i++;
        } else if (ent_slot_open(state->heap, &roomy, copy, i, 1) == ENT_OK) {
            replace(state, part, type->item, ent_slot_item(type, copy, i++), has);
        } else {
            state->is_out_of_memory = true;
        }
    }
    return changes;
}

static void resize(differ *state, ent_node *node, const ent_type *type, ent_slot *copy,
                   uint32_t count)
{
    if (count < copy->count)
        ent_slot_close(state->heap, type, copy, count, copy->count - count);
    else if (ent_slot_open(state->heap, type, copy, copy->count, count - copy->count) != ENT_OK)
        state->is_out_of_memory = true;
    node->resized = state->tick;
    while (node->count && node->parts[node->count - 1].key.rank >= count)
        free_node(state->heap, &node->parts[--node->count]);
}

static uint32_t diff_items(differ *state, ent_node *node, const ent_type *type, void *copy,
                           const void *value)
{
    ent_children had = ent_children_of(type, copy), has = ent_children_of(type, value);
    uint32_t old_count = had.count, changes = 0;
    if (had.count != has.count) {
        resize(state, node, type, copy, has.count);
        had = ent_children_of(type, copy);
    }
    for (uint32_t i = 0; i < has.count && !state->is_out_of_memory; i++) {
        const ent_type *item = ent_child_type(&has, i);
        if (i < old_count && ent_value_equal(item, ent_child(&had, i), ent_child(&has, i)))
            continue;
        changes++;
        ent_node *part = part_of(state, node, (ent_key){.rank = i}, has.count);
        (i < old_count ? diff : replace)(state, part, item, ent_child(&had, i), ent_child(&has, i));
    }
    return changes;
}

/* The two differ. */
static void diff(differ *state, ent_node *node, const ent_type *type, void *copy, const void *value)
{
    if (!node || !ent_type_is_composite(type) ||
        ent_children_of(type, copy).arm != ent_children_of(type, value).arm) {
        replace(state, node, type, copy, value);
        return;
    }
    node->changed = state->tick;
    uint32_t changes = type->kind == ENT_KIND_MAP ? diff_entries(state, node, type, copy, value)
                                                  : diff_items(state, node, type, copy, value);
    /* When every part is a leaf that changed, naming each one only adds bytes. */
    ent_children has = ent_children_of(type, value);
    if (has.item && !ent_type_is_composite(has.item) && changes >= has.count)
        stamp_replaced(state, node);
}

static void drop_copy(ent_history *history, ent_heap *heap, const ent_type *type)
{
    if (history->copy)
        ent_value_free(heap, type, history->copy);
    ent_heap_give(heap, history->copy, type->size);
    history->copy = NULL;
}

static void take_copy(ent_history *history, ent_heap *heap, const ent_type *type, const void *value)
{
    history->copy = ent_heap_take(heap, type->size);
    if (history->copy && ent_value_clone(heap, type, memset(history->copy, 0, type->size), value))
        drop_copy(history, heap, type);
}

void ent_history_init(ent_history *history, ent_heap *heap, const ent_type *type, const void *value)
{
    *history = (ent_history){0};
    take_copy(history, heap, type, value);
}

bool ent_history_update(ent_history *history, ent_heap *heap, const ent_type *type,
                        const void *value, uint64_t tick)
{
    if (history->copy && ent_value_equal(type, history->copy, value))
        return false;
    differ state = {heap, tick, .is_out_of_memory = !history->copy};
    history->changed_before = history->root.changed;
    if (history->copy)
        diff(&state, &history->root, type, history->copy, value);
    if (state.is_out_of_memory) {
        stamp_replaced(&state, &history->root);
        drop_copy(history, heap, type);
        take_copy(history, heap, type, value);
    }
    return true;
}

void ent_history_fini(ent_history *history, ent_heap *heap, const ent_type *type)
{
    free_parts(heap, &history->root);
    drop_copy(history, heap, type);
}
