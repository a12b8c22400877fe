/* Doubly linked lists of sync indexes, with their heads in a hash table. */
#include "always_seen.h"

#include "base/invariant.h"

bool ent_always_seen_add(ent_always_seen *lists, ent_heap *heap, uint32_t index, uint64_t key,
                         uint64_t tick)
{
    ENT_ASSERT(index && tick && !ent_always_seen_has(lists, index));
    if (!ENT_RESERVE(heap, &lists->nodes, (size_t)index + 1) ||
        !ent_table_reserve(&lists->first_by_key, heap, lists->first_by_key.count + 1u))
        return false;
    while (lists->nodes.count <= index)
        lists->nodes.items[lists->nodes.count++] = (ent_always_seen_node){0};
    uint32_t first = ent_table_get(&lists->first_by_key, key);
    lists->nodes.items[index] = (ent_always_seen_node){key, tick, first, 0};
    if (first)
        lists->nodes.items[first].previous = index;
    ent_table_put(&lists->first_by_key, key, index);
    lists->added_tick = tick;
    return true;
}

void ent_always_seen_remove(ent_always_seen *lists, uint32_t index)
{
    if (!ent_always_seen_has(lists, index))
        return;
    ent_always_seen_node *node = &lists->nodes.items[index];
    if (node->next)
        lists->nodes.items[node->next].previous = node->previous;
    if (node->previous)
        lists->nodes.items[node->previous].next = node->next;
    else if (node->next)
        ent_table_put(&lists->first_by_key, node->key, node->next);
    else
        ent_table_remove(&lists->first_by_key, node->key);
    node->tick = 0;
}

bool ent_always_seen_find(const ent_always_seen *lists, uint64_t key, uint64_t since,
                          ent_heap *heap, ent_u32_array *found)
{
    for (uint32_t index = ent_table_get(&lists->first_by_key, key);
         index && lists->nodes.items[index].tick >= since; index = lists->nodes.items[index].next) {
        if (!ENT_RESERVE_MORE(heap, found, 1))
            return false;
        found->items[found->count++] = index;
    }
    return true;
}

void ent_always_seen_fini(ent_always_seen *lists, ent_heap *heap)
{
    ent_table_fini(&lists->first_by_key, heap);
    ENT_RELEASE(heap, &lists->nodes);
}
