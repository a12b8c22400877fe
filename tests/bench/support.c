/* Failing, memory and clocks. */
#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    fflush(stdout);
    _Exit(EXIT_CHECK_FAILED);
}

void require_ok(ent_status status, const char *action)
{
    if (status != ENT_OK)
        die("entdef could not %s: %s", action, ent_status_text(status));
}

void *present(void *memory)
{
    if (!memory)
        die("out of memory");
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return present(calloc(count ? count : 1, size));
}

void *reserve(void *items, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return items;
    *capacity = count + count / 2;
    return present(realloc(items, *capacity * size));
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The thread's clock takes a system call, whose cost two readings in a row show. */
elapsed stopwatch_start()
{
    double first = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    double second = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    return (elapsed){second + (second - first), seconds_on(CLOCK_MONOTONIC)};
}

void stopwatch_stop(elapsed start, elapsed *total)
{
    total->wall += seconds_on(CLOCK_MONOTONIC) - start.wall;
    total->cpu += seconds_on(CLOCK_THREAD_CPUTIME_ID) - start.cpu;
}
