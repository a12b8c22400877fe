/* The memory of one compiler run. Everything is allocated here and freed at once.
 * Allocation never returns NULL: out of memory, the process says so and exits with status 1. */
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include "base/printf.h"

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0])) /* NOLINT(bugprone-sizeof-*) */

/* What is left of a block that small requests share. */
typedef struct arena_run {
    char *next;
    size_t left;
    size_t size; /* of the whole block */
} arena_run;

/* Starts as {0}, and must not be moved once it is in use. */
typedef struct arena {
    struct arena_block *blocks;
    arena_run items;
    arena_run text; /* apart from the items, so that names lie close together */
} arena;

void arena_fini(arena *memory);

/* `count` zeroed items, aligned to 8. */
void *arena_alloc(arena *memory, size_t count, size_t size);

/* A larger copy of what arena_alloc or arena_grow gave (or of NULL); the new part is not zeroed.
 * `old` must not be used again. */
void *arena_grow(arena *memory, void *old, size_t old_size, size_t new_size);

/* Zeroed room for `size` characters and a NUL. It is not aligned, and cannot grow. */
char *arena_text(arena *memory, size_t size);

/* A copy of `size` bytes with a NUL after them. */
char *arena_copy(arena *memory, const void *bytes, size_t size);
char *arena_format(arena *memory, const char *format, ...) ENT_PRINTF(2, 3);
char *arena_vformat(arena *memory, const char *format, va_list arguments) ENT_PRINTF(2, 0);

/* Formats what fits in `small`, and returns the whole length. `arguments` can be used again. */
size_t format_trial(char *small, size_t room, const char *format, va_list arguments)
    ENT_PRINTF(3, 0);

/* For code whose library ran out of memory. */
[[noreturn]] void arena_exhausted();

#define ARENA_ARRAY(memory, type, count) \
    ((type *)arena_alloc(memory, count, sizeof(type))) /* NOLINT(bugprone-sizeof-*) */
#define ARENA_NEW(memory, type) ARENA_ARRAY(memory, type, 1)

/* A growing array, which starts as {0}. A push may move the items. */
#define VEC(type)        \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }
#define VEC_PUSH(memory, vec, ...)                                                    \
    ((vec).items = arena_make_room(memory, (vec).items, (vec).count, &(vec).capacity, \
                                   sizeof *(vec).items), /* NOLINT(bugprone-*) */     \
     (vec).items[(vec).count] = (__VA_ARGS__), (void)(vec).count++)

typedef VEC(const char *) text_list;

/* VEC_PUSH's helper: `items`, with room for one more. */
static inline void *arena_make_room(arena *memory, void *items, size_t count, size_t *capacity,
                                    size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? count * 2 : 2;
    return arena_grow(memory, items, count * size, *capacity * size);
}

#endif
