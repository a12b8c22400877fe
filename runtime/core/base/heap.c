/* Size-class free lists. Each block is one allocation, so any of them can be released alone. */
#include "heap.h"

#include "bits.h"

#include <stdlib.h>

/* A pooled block is off limits to AddressSanitizer, as a freed one would be. */
#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT(bugprone-reserved-identifier): clang's */
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

enum {
    LARGEST_CLASS_BYTES = 1 << 20,
    LARGE_BYTES = 4096, /* past the sizes that an allocator keeps quick lists for */
    SMALL_BYTES = 32,   /* of spare room in any array, so that short ones seldom grow twice */
    KEPT_BYTES = 4096   /* unused bytes in a class that a trim leaves alone */
};

ENT_STATIC_ASSERT((size_t)LARGEST_CLASS_BYTES <=
                  ENT_TRIM_STEP_BYTES); /* so each step releases something */

static void *resize(const ent_allocator *allocator, void *memory, size_t old_size, size_t new_size)
{
    if (allocator->resize)
        return allocator->resize(allocator->context, memory, old_size, new_size);
    if (new_size)
        return realloc(memory, new_size);
    free(memory);
    return NULL;
}

static void *resize_counted(ent_heap *heap, void *memory, size_t old_size, size_t new_size)
{
    void *moved = resize(&heap->allocator, memory, old_size, new_size);
    if (!moved && new_size)
        return NULL;
    heap->use.bytes += new_size - old_size;
    if (heap->use.bytes > heap->use.peak_bytes)
        heap->use.peak_bytes = heap->use.bytes;
    return moved;
}

static size_t class_size(uint32_t index)
{
    return (size_t)(16 + 8 * (index & 1)) << (index / 2);
}

/* The top two bits of `size - 1` say which half of which power of two it is in. */
static uint32_t class_of(size_t size)
{
    if (size <= class_size(0))
        return 0;
    uint32_t top = ent_highest_bit(size - 1);
    return 2 * (top - 4) + 1 + (uint32_t)((size - 1) >> (top - 1) & 1);
}

static void *pop(ent_heap *heap, uint32_t index)
{
    ent_heap_class *pool = &heap->classes[index];
    void *block = pool->free;
    ASAN_UNPOISON_MEMORY_REGION(block, class_size(index));
    memcpy(&pool->free, block, sizeof pool->free);
    if (--pool->free_count < pool->unused_count)
        pool->unused_count = pool->free_count;
    return block;
}

static void release(ent_heap *heap, uint32_t index, uint32_t count)
{
    while (count--)
        ent_heap_free(heap, pop(heap, index), class_size(index));
}

void ent_heap_init(ent_heap *heap, const ent_allocator *allocator)
{
    *heap = (ent_heap){0};
    if (allocator)
        heap->allocator = *allocator;
}

void ent_heap_fini(ent_heap *heap)
{
    for (uint32_t i = 0; i < ENT_HEAP_CLASSES; i++)
        release(heap, i, heap->classes[i].free_count);
}

static void start_trim(ent_heap *heap)
{
    for (uint32_t i = 0; i < ENT_HEAP_CLASSES; i++) {
        ent_heap_class *pool = &heap->classes[i];
        /* What the last trim had no time for is still due, unless it has been needed since. */
        uint32_t due = ent_least(pool->due_count, pool->unused_count);
        uint32_t more = pool->unused_count - due;
        if (more * class_size(i) > KEPT_BYTES)
            due += more - more / 4;
        pool->due_count = due;
        pool->unused_count = pool->free_count;
    }
    heap->due_classes = ENT_HEAP_CLASSES;
}

/* Does one step's work, on the largest blocks first. False if none was due. */
static bool release_due(ent_heap *heap)
{
    size_t allowance = ENT_TRIM_STEP_BYTES;
    for (; heap->due_classes; heap->due_classes--) {
        uint32_t index = heap->due_classes - 1;
        ent_heap_class *pool = &heap->classes[index];
        size_t cost = ent_trim_cost(class_size(index));
        uint32_t unused = pool->unused_count, due = ent_least(pool->due_count, unused);
        uint32_t count = ent_least(due, (uint32_t)(allowance / cost));
        release(heap, index, count);
        allowance -= count * cost;
        pool->unused_count = unused - count;
        pool->due_count = due - count;
        if (pool->due_count)
            break;
    }
    return allowance < ENT_TRIM_STEP_BYTES;
}

/* An allocator may put off merging small free blocks until it is asked for a large one, as glibc's
 * does. Asking now keeps that work from piling up for whoever asks next. */
static void make_allocator_merge(const ent_allocator *allocator)
{
    void *volatile large = resize(allocator, NULL, 0, LARGE_BYTES);
    if (large)
        resize(allocator, large, LARGE_BYTES, 0);
}

void ent_heap_trim(ent_heap *heap)
{
    start_trim(heap);
    while (heap->due_classes)
        release_due(heap);
}

void ent_heap_trim_step(ent_heap *heap, bool starts)
{
    if (starts)
        start_trim(heap);
    if (release_due(heap))
        make_allocator_merge(&heap->allocator);
}

size_t ent_heap_block_size(size_t size)
{
    return size > LARGEST_CLASS_BYTES ? size : class_size(class_of(size));
}

void *ent_heap_take(ent_heap *heap, size_t size)
{
    if (size > LARGEST_CLASS_BYTES)
        return resize_counted(heap, NULL, 0, size);
    uint32_t index = class_of(size);
    if (heap->classes[index].free)
        return pop(heap, index);
    return resize_counted(heap, NULL, 0, class_size(index));
}

void ent_heap_give(ent_heap *heap, void *block, size_t size)
{
    if (!block || size > LARGEST_CLASS_BYTES) {
        ent_heap_free(heap, block, size);
        return;
    }
    uint32_t index = class_of(size);
    ent_heap_class *pool = &heap->classes[index];
    memcpy(block, &pool->free, sizeof pool->free);
    pool->free = block;
    pool->free_count++;
    ASAN_POISON_MEMORY_REGION(block, class_size(index));
}

void *ent_heap_alloc(ent_heap *heap, size_t size)
{
    size = size ? size : 1;
    void *memory = resize_counted(heap, NULL, 0, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void ent_heap_free(ent_heap *heap, void *memory, size_t size)
{
    if (memory)
        resize_counted(heap, memory, size ? size : 1, 0);
}

void *ent_object_alloc(const ent_allocator *allocator, size_t size)
{
    void *memory = resize(allocator, NULL, 0, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void ent_object_free(ent_allocator allocator, void *memory, size_t size)
{
    resize(&allocator, memory, size, 0);
}

static bool set_capacity(ent_heap *heap, void *items, uint32_t *capacity, size_t wanted,
                         size_t item_size)
{
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = resize_counted(heap, memory, *capacity * item_size, wanted * item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = (uint32_t)wanted;
    return true;
}

bool ent_heap_grow(ent_heap *heap, void *items, uint32_t *capacity, size_t total, size_t item_size)
{
    if (total > INT32_MAX / item_size)
        return false;
    return set_capacity(heap, items, capacity, total + total / 2 + 4 + SMALL_BYTES / item_size,
                        item_size);
}

void ent_heap_shrink(ent_heap *heap, void *items, uint32_t *capacity, size_t total,
                     size_t item_size)
{
    if (*capacity * item_size > KEPT_BYTES && *capacity / 4 > total)
        set_capacity(heap, items, capacity, 2 * total + 4, item_size);
}
