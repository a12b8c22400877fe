/* Stands before glibc's allocator, or AddressSanitizer's, for the whole process: libc, cJSON, expat
 * and iconv too. Allocation number SCARCE_FAIL_AT fails. With SCARCE_TRACE set, that file gets a
 * letter for each one: c for calloc, which is the arena's, and m for the others. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*,readability-*): the names are theirs */
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
[[gnu::weak]] void *__interceptor_malloc(size_t size);
[[gnu::weak]] void *__interceptor_calloc(size_t count, size_t size);
[[gnu::weak]] void *__interceptor_realloc(void *memory, size_t size);

static char trace[1 << 20];
static size_t calls, fail_at;
static bool is_counting;

static bool refuses(char letter)
{
    if (!is_counting || calls == sizeof trace)
        return false;
    trace[calls++] = letter;
    if (calls == fail_at)
        errno = ENOMEM;
    return calls == fail_at;
}

void *malloc(size_t size)
{
    return refuses('m') ? nullptr
                        : (__interceptor_malloc ? __interceptor_malloc : __libc_malloc)(size);
}

void *calloc(size_t count, size_t size)
{
    return refuses('c')
               ? nullptr
               : (__interceptor_calloc ? __interceptor_calloc : __libc_calloc)(count, size);
}

void *realloc(void *memory, size_t size)
{
    return refuses('m')
               ? nullptr
               : (__interceptor_realloc ? __interceptor_realloc : __libc_realloc)(memory, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*,readability-*) */

[[gnu::constructor]] static void start()
{
    const char *number = getenv("SCARCE_FAIL_AT");
    fail_at = number ? strtoul(number, nullptr, 10) : 0;
    is_counting = true;
}

[[gnu::destructor]] static void finish()
{
    is_counting = false;
    const char *path = getenv("SCARCE_TRACE");
    FILE *file = path ? fopen(path, "w") : nullptr;
    if (file) {
        fwrite(trace, 1, calls, file);
        fclose(file);
    }
}
