/* Open addressing with linear probing, at most half full, with no tombstones. */
#include "table.h"

void ent_table_fini(ent_table *table, ent_heap *heap)
{
    ent_heap_free(heap, table->entries, table->capacity * sizeof *table->entries);
    *table = (ent_table){0};
}

bool ent_table_reserve(ent_table *table, ent_heap *heap, size_t total)
{
    if (total <= table->capacity / 2)
        return true;
    if (total > INT32_MAX / 4 / sizeof *table->entries)
        return false;
    ent_table larger = {.capacity = 16};
    while (larger.capacity / 2 < total)
        larger.capacity *= 2;
    larger.entries = ent_heap_alloc(heap, larger.capacity * sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (uint32_t i = 0; i < table->capacity; i++) {
        if (table->entries[i].value)
            ent_table_put(&larger, table->entries[i].key, table->entries[i].value);
    }
    ent_table_fini(table, heap);
    *table = larger;
    return true;
}

void ent_table_put(ent_table *table, uint64_t key, uint32_t value)
{
    uint32_t mask = table->capacity - 1, i = ent_hash64(key) & mask;
    while (table->entries[i].value && table->entries[i].key != key)
        i = (i + 1) & mask;
    table->count += !table->entries[i].value;
    table->entries[i] = (ent_table_entry){key, value};
}

void ent_table_remove(ent_table *table, uint64_t key)
{
    ent_table_entry *entries = table->entries;
    uint32_t mask = table->capacity - 1, hole = ent_hash64(key) & mask;
    while (entries[hole].key != key)
        hole = (hole + 1) & mask;
    for (uint32_t i = (hole + 1) & mask; entries[i].value; i = (i + 1) & mask) {
        uint32_t home = ent_hash64(entries[i].key) & mask;
        if (((i - home) & mask) >= ((i - hole) & mask)) {
            entries[hole] = entries[i];
            hole = i;
        }
    }
    entries[hole].value = 0;
    table->count--;
}
