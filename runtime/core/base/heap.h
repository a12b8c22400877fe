/* Memory over the caller's allocator: pooled blocks for values that come and go, and growing
 * arrays. A heap counts what it holds. It belongs to one thread at a time. */
#ifndef ENT_HEAP_H
#define ENT_HEAP_H

#include <entdef/world.h>

/* Size classes are 16, 24, 32, 48 ... up to 1 MiB. Larger blocks are not kept. */
enum {
    ENT_SMALLEST_BLOCK = 16,
    ENT_HEAP_CLASSES = 33
};

/* The work of one step of a trim. */
enum {
    ENT_TRIM_STEP_BYTES = 2 << 20,
    ENT_TRIM_STEP_BLOCKS = 2048
};

/* What a block counts against ENT_TRIM_STEP_BYTES. */
static inline size_t ent_trim_cost(size_t size)
{
    size_t least = ENT_TRIM_STEP_BYTES / ENT_TRIM_STEP_BLOCKS;
    return size > least ? size : least;
}

typedef struct ent_heap_class {
    void *free;
    uint32_t free_count;
    uint32_t unused_count; /* the fewest free at any time since the last trim */
    uint32_t due_count;    /* how many that trim has still to release */
} ent_heap_class;

typedef struct ent_heap {
    ent_allocator allocator;
    ent_memory_use use;
    uint32_t due_classes; /* no class from this one on has blocks that are due */
    ent_heap_class classes[ENT_HEAP_CLASSES];
} ent_heap;

void ent_heap_init(ent_heap *heap, const ent_allocator *allocator);
/* Releases the pool. Every block must have been given back. */
void ent_heap_fini(ent_heap *heap);
/* Releases three quarters of the blocks that nobody has needed since the last trim. */
void ent_heap_trim(ent_heap *heap);
/* The same in steps of bounded work, one in every tick. With `starts`, a new trim begins. */
void ent_heap_trim_step(ent_heap *heap, bool starts);

/* A pooled block, not cleared, of ent_heap_block_size(size) bytes; or NULL. It goes back with any
 * size that rounds to the same. */
void *ent_heap_take(ent_heap *heap, size_t size);
void ent_heap_give(ent_heap *heap, void *block, size_t size);
size_t ent_heap_block_size(size_t size);

/* Cleared memory straight from the allocator, for what lives long. */
void *ent_heap_alloc(ent_heap *heap, size_t size);
void ent_heap_free(ent_heap *heap, void *memory, size_t size);

/* Cleared memory for an object that holds its own heap, which cannot count it. */
void *ent_object_alloc(const ent_allocator *allocator, size_t size);
void ent_object_free(ent_allocator allocator, void *memory, size_t size);

#define ENT_ARRAY(type)           \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

/* Makes room for `total` items. False when out of memory, and then the array is as it was. */
#define ENT_RESERVE(heap, array, total)      \
    ((size_t)(total) <= (array)->capacity || \
     ent_heap_grow(heap, &(array)->items, &(array)->capacity, total, ENT_ITEM_SIZE(array)))
#define ENT_RESERVE_MORE(heap, array, more) \
    ENT_RESERVE(heap, array, (size_t)(array)->count + (more))
/* Gives most of the room back if the array has far more than `total` items need. */
#define ENT_SHRINK(heap, array, total) \
    ent_heap_shrink(heap, &(array)->items, &(array)->capacity, total, ENT_ITEM_SIZE(array))
#define ENT_RELEASE(heap, array)                                                    \
    (ent_heap_free(heap, (array)->items, (array)->capacity * ENT_ITEM_SIZE(array)), \
     (array)->items = NULL, (array)->count = (array)->capacity = 0)
#define ENT_ITEM_SIZE(array) sizeof((array)->items[0]) /* NOLINT(bugprone-sizeof-expression) */

bool ent_heap_grow(ent_heap *heap, void *items, uint32_t *capacity, size_t total, size_t item_size);
void ent_heap_shrink(ent_heap *heap, void *items, uint32_t *capacity, size_t total,
                     size_t item_size);

typedef ENT_ARRAY(uint8_t) ent_buffer;
typedef ENT_ARRAY(uint32_t) ent_u32_array;

/* For a buffer that is consumed from `*head` on: moves the rest to its start, unless that is more
 * than was consumed. So the cost of each byte stays constant. */
static inline void ent_buffer_close_gap(ent_buffer *bytes, uint32_t *head)
{
    uint32_t rest = bytes->count - *head;
    if (!*head || *head < rest)
        return;
    memmove(bytes->items, bytes->items + *head, rest);
    bytes->count = rest;
    *head = 0;
}

#endif
