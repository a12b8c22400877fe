/* The arena. Small requests share a block; a large one has its own, so that it grows in place. */
#include "support/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
#define LARGE_BYTES 1 /* every request is its own block, whose bounds the sanitizer checks */
#else
#define LARGE_BYTES 4096
#endif
#define SHARED_BLOCK_BYTES 65536

typedef struct arena_block {
    _Alignas(8) struct arena_block *next;
    struct arena_block **link; /* the pointer that points here */
} arena_block;

void arena_exhausted(void)
{
    fputs("entdef: error: out of memory\n", stderr);
    exit(1);
}

static void *link_block(arena_block *block)
{
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    return block + 1;
}

static void *add_block(arena *memory, size_t size)
{
    arena_block *block = calloc(1, sizeof *block + size);
    if (!block)
        arena_exhausted();
    *block = (arena_block){memory->blocks, &memory->blocks};
    return link_block(block);
}

void arena_fini(arena *memory)
{
    for (arena_block *block = memory->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *memory = (arena){0};
}

void *arena_alloc(arena *memory, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size)
        arena_exhausted();
    size_t bytes = count && size ? count * size : 1;
    if (bytes >= LARGE_BYTES)
        return add_block(memory, bytes);
    bytes = (bytes + 7) / 8 * 8;
    if (bytes > memory->left) {
        memory->next = add_block(memory, SHARED_BLOCK_BYTES);
        memory->left = SHARED_BLOCK_BYTES;
    }
    char *result = memory->next;
    memory->next += bytes;
    memory->left -= bytes;
    return result;
}

void *arena_grow(arena *memory, void *old, size_t old_size, size_t new_size)
{
    if (!old || old_size < LARGE_BYTES) {
        void *fresh = arena_alloc(memory, 1, new_size);
        return old ? memcpy(fresh, old, old_size) : fresh;
    }
    if (new_size > SIZE_MAX / 2)
        arena_exhausted();
    arena_block *block = realloc((arena_block *)old - 1, sizeof *block + new_size);
    if (!block)
        arena_exhausted();
    return link_block(block);
}

void *arena_make_room(arena *memory, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? count * 2 : 2;
    return arena_grow(memory, items, count * size, *capacity * size);
}

char *arena_copy(arena *memory, const void *bytes, size_t size)
{
    char *copy = arena_alloc(memory, size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_vformat(arena *memory, const char *format, va_list arguments)
{
    char small[256];
    va_list first;
    va_copy(first, arguments);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): va_copy has just set it */
    int size = vsnprintf(small, sizeof small, format, first);
    va_end(first);
    if (size < 0)
        arena_exhausted();
    if ((size_t)size < sizeof small)
        return arena_copy(memory, small, (size_t)size);
    char *text = arena_alloc(memory, (size_t)size + 1, 1);
    vsnprintf(text, (size_t)size + 1, format, arguments);
    return text;
}

char *arena_format(arena *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(memory, format, arguments);
    va_end(arguments);
    return text;
}
