/* What the processor can do beyond what the compiler was told to assume. */
#ifndef ENT_CPU_H
#define ENT_CPU_H

#include <stdbool.h>

#if defined(__GNUC__) && defined(__x86_64__)

#include <cpuid.h>

#define ENT_HAS_AVX2_VERSIONS 1
/* Marks a function that may be called only where ent_cpu_has_avx2. */
#define ENT_AVX2 __attribute__((target("avx2")))

/* The processor has it, and the system saves its registers. Slow to ask: keep the answer. */
static inline bool ent_cpu_has_avx2(void)
{
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (!(c & bit_OSXSAVE))
        return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & 6) == 6 && __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_AVX2;
}

#else

#define ENT_HAS_AVX2_VERSIONS 0
#define ENT_AVX2

static inline bool ent_cpu_has_avx2(void)
{
    return false;
}

#endif

#endif
