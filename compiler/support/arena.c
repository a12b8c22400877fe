/* The arena. Small requests share a block; a large one has its own, which is given back when it
 * grows. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-*): for mmap and madvise */
#include "support/arena.h"

#include "base/bits.h"

#include <stdckdint.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <sys/mman.h>
#endif

#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT(bugprone-reserved-identifier): clang's */
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define LARGE_BYTES 1 /* every request is its own block, whose bounds the sanitizer checks */
#else
#define LARGE_BYTES ((size_t)32 << 10)
#endif

/* Each shared block is twice as large as the one before it, until they are huge pages. A large
 * schema otherwise loses much of its time to page faults and to misses in the TLB. */
#define LEAST_SHARED_BYTES ((size_t)8 << 10)
#define MOST_SMALL_BYTES ((size_t)256 << 10)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

typedef struct arena_block {
    alignas(8) struct arena_block *next;
    struct arena_block **link; /* the pointer that points here */
    size_t mapped_bytes;       /* zero if malloc gave it */
} arena_block;

void arena_exhausted()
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

#ifdef _WIN32

static arena_block *map_block(size_t size)
{
    return calloc(1, size);
}

static void free_block(arena_block *block)
{
    free(block);
}

#else

/* Zeroed memory that starts a huge page. Where the system has none, it is small pages. */
static arena_block *map_block(size_t size)
{
    size = (size + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    char *mapped = mmap(nullptr, size + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return nullptr;
    size_t skipped = (0 - (uintptr_t)mapped) % HUGE_PAGE_BYTES;
    if (skipped)
        munmap(mapped, skipped);
    munmap(mapped + skipped + size, HUGE_PAGE_BYTES - skipped);
#ifdef MADV_HUGEPAGE
    madvise(mapped + skipped, size, MADV_HUGEPAGE);
#endif
    arena_block *block = (arena_block *)(void *)(mapped + skipped);
    block->mapped_bytes = size;
    return block;
}

static void free_block(arena_block *block)
{
    if (block->mapped_bytes)
        munmap(block, block->mapped_bytes);
    else
        free(block);
}

#endif

static void *add_block(arena *memory, size_t size)
{
    size += sizeof(arena_block);
    bool is_huge = LARGE_BYTES > 1 && size >= HUGE_PAGE_BYTES / 2;
    arena_block *block = is_huge ? map_block(size) : calloc(1, size);
    if (!block)
        arena_exhausted();
    block->next = memory->blocks;
    block->link = &memory->blocks;
    return link_block(block);
}

/* Apart from `take`, so that its callers have no registers to save. */
static ENT_NOINLINE void *take_from_new_run(arena *memory, arena_run *run, size_t bytes)
{
    do
        run->size = run->size ? 2 * run->size : LEAST_SHARED_BYTES;
    while (run->size < bytes);
    if (run->size > MOST_SMALL_BYTES)
        run->size = HUGE_PAGE_BYTES - sizeof(arena_block);
    char *start = add_block(memory, run->size);
    run->next = start + bytes;
    run->left = run->size - bytes;
    return start;
}

static inline void *take(arena *memory, arena_run *run, size_t bytes)
{
    if (bytes > run->left)
        return take_from_new_run(memory, run, bytes);
    run->next += bytes;
    run->left -= bytes;
    return run->next - bytes;
}

void arena_fini(arena *memory)
{
    for (arena_block *block = memory->blocks, *next; block; block = next) {
        next = block->next;
        free_block(block);
    }
    *memory = (arena){};
}

void *arena_alloc(arena *memory, size_t count, size_t size)
{
    size_t bytes;
    if (ckd_mul(&bytes, count, size) || bytes > SIZE_MAX / 2)
        arena_exhausted();
    bytes = bytes ? bytes : 1;
    if (bytes >= LARGE_BYTES)
        return add_block(memory, bytes);
    return take(memory, &memory->items, (bytes + 7) / 8 * 8);
}

char *arena_text(arena *memory, size_t size)
{
    if (size + 1 >= LARGE_BYTES)
        return arena_alloc(memory, size + 1, 1);
    return take(memory, &memory->text, size + 1);
}

void *arena_grow(arena *memory, void *old, size_t old_size, size_t new_size)
{
    if (!old || old_size < LARGE_BYTES) {
        void *fresh = arena_alloc(memory, 1, new_size);
        return old ? memcpy(fresh, old, old_size) : fresh;
    }
    if (new_size > SIZE_MAX / 2)
        arena_exhausted();
    void *fresh = memcpy(add_block(memory, new_size), old, old_size);
    arena_block *block = (arena_block *)old - 1;
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    free_block(block);
    return fresh;
}

char *arena_copy(arena *memory, const void *bytes, size_t size)
{
    char *copy = arena_text(memory, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

size_t format_trial(char *small, size_t room, const char *format, va_list arguments)
{
    va_list first;
    va_copy(first, arguments);
    int size = vsnprintf(small, room, format, first);
    va_end(first);
    if (size < 0)
        arena_exhausted();
    return (size_t)size;
}

char *arena_vformat(arena *memory, const char *format, va_list arguments)
{
    char small[256];
    size_t size = format_trial(small, sizeof small, format, arguments);
    if (size < sizeof small)
        return arena_copy(memory, small, size);
    char *text = arena_alloc(memory, size + 1, 1);
    vsnprintf(text, size + 1, format, arguments);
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
