/* The arena. Small requests share a block; a large one has its own, so that it grows in place. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-*): for madvise */
#include "support/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT(bugprone-reserved-identifier): clang's */
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define LARGE_BYTES 1 /* every request is its own block, whose bounds the sanitizer checks */
#else
#define LARGE_BYTES 4096
#endif

/* Each shared block is twice as large as the one before it, within these bounds. The largest is
 * one that malloc keeps when it is freed, so that another arena can use its pages. */
#define LEAST_SHARED_BYTES ((size_t)7 << 10)
#define MOST_SHARED_BYTES ((size_t)112 << 10)

#define PAGE_BYTES 4096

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

/* One call is much cheaper than a fault for each page. If it fails, the faults do the work. */
static void map_pages(char *bytes, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    size_t skipped = (0 - (uintptr_t)bytes) % PAGE_BYTES;
    madvise(bytes + skipped, size - skipped, MADV_POPULATE_WRITE);
#else
    (void)bytes;
    (void)size;
#endif
}

static void *add_block(arena *memory, size_t size)
{
    arena_block *block = malloc(sizeof *block + size);
    if (!block)
        arena_exhausted();
    if (size >= MOST_SHARED_BYTES)
        map_pages((char *)block, size);
    *block = (arena_block){memory->blocks, &memory->blocks};
    return memset(link_block(block), 0, size);
}

static void start_run(arena *memory, arena_run *run)
{
    if (run->size < MOST_SHARED_BYTES)
        run->size = run->size ? 2 * run->size : LEAST_SHARED_BYTES;
    run->next = add_block(memory, run->size);
    run->left = run->size;
}

static inline void *take(arena *memory, arena_run *run, size_t bytes)
{
    if (bytes > run->left)
        start_run(memory, run);
    run->next += bytes;
    run->left -= bytes;
    return run->next - bytes;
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
    if ((count | size) > UINT16_MAX / 2 && size && count > SIZE_MAX / 2 / size)
        arena_exhausted();
    size_t bytes = count && size ? count * size : 1;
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
    arena_block *block = realloc((arena_block *)old - 1, sizeof *block + new_size);
    if (!block)
        arena_exhausted();
    return link_block(block);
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
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): va_copy has just set it */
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
