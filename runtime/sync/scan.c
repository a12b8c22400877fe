/* The portable and AVX2 versions of the scans. */
#include "scan.h"

static uint64_t *ring_portable(const ent_eye *eye, float inner2, float outer2,
                               const ent_places *places, uint32_t count, uint64_t *found)
{
    for (const ent_places *group = places; group < places + count; group++) {
        for (uint32_t lane = 0; lane < ENT_LANES; lane++) {
            float distance2 = ent_distance2(eye, group->x[lane], group->z[lane]);
            *found = (uint64_t)group->slots[lane] << 32;
            found += (distance2 > inner2) & (distance2 <= outer2);
        }
    }
    return found;
}

ENT_INLINE void probe_from(const ent_eye *eye, const ent_probe *probes, uint32_t first,
                           uint32_t count, const ent_beacon *beacons, ent_findings *findings)
{
    ent_findings lists = *findings;
    for (uint32_t i = first; i < count; i++) {
        const ent_beacon *beacon = &beacons[probes[i].slot];
        uint32_t rank = ent_rank(eye, ent_distance2(eye, beacon->x, beacon->z));
        uint32_t is_due = (rank < probes[i].low) | (rank > probes[i].high) | (beacon->news & 1);
        lists.due[lists.due_count] = lists.changed[lists.changed_count] = i;
        lists.due_count += is_due;
        lists.changed_count += (beacon->news != 0) & !is_due;
    }
    *findings = lists;
}

static void probe_portable(const ent_eye *eye, const ent_probe *probes, uint32_t count,
                           const ent_beacon *beacons, ent_findings *findings)
{
    probe_from(eye, probes, 0, count, beacons, findings);
}

#if defined(__GNUC__) && defined(__x86_64__)

#include <cpuid.h>
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

/* NOLINTBEGIN(portability-simd-intrinsics) */

AVX2 static __m256 distances2(const ent_eye *eye, __m256 x, __m256 z)
{
    __m256 dx = _mm256_sub_ps(x, _mm256_set1_ps(eye->x));
    __m256 dz = _mm256_sub_ps(z, _mm256_set1_ps(eye->z));
    return _mm256_add_ps(_mm256_mul_ps(dx, dx), _mm256_mul_ps(dz, dz));
}

AVX2 static uint64_t *ring_avx2(const ent_eye *eye, float inner2, float outer2,
                                const ent_places *places, uint32_t count, uint64_t *found)
{
    const ent_eye from = *eye;
    /* Hits are rare, so eight groups share one test for them. */
    for (uint32_t first = 0; first < count; first += 8) {
        uint64_t hits = 0;
        for (uint32_t i = 0; i < 8 && first + i < count; i++) {
            const ent_places *group = &places[first + i];
            __m256 d2 = distances2(&from, _mm256_loadu_ps(group->x), _mm256_loadu_ps(group->z));
            __m256 inside = _mm256_and_ps(_mm256_cmp_ps(d2, _mm256_set1_ps(inner2), _CMP_GT_OQ),
                                          _mm256_cmp_ps(d2, _mm256_set1_ps(outer2), _CMP_LE_OQ));
            hits |= (uint64_t)_mm256_movemask_ps(inside) << (i * ENT_LANES);
        }
        for (; hits; hits &= hits - 1) {
            uint32_t hit = ent_lowest_bit(hits);
            *found++ = (uint64_t)places[first + hit / ENT_LANES].slots[hit % ENT_LANES] << 32;
        }
    }
    return found;
}

/* Two beacons, loaded plainly: that beats the gather instruction. */
AVX2 static __m256 two_beacons(const ent_beacon *beacons, const ent_probe *probes)
{
    return _mm256_loadu2_m128(&beacons[probes[4].slot].x, &beacons[probes[0].slot].x);
}

/* Appends `first` plus each set bit of a four-bit mask. */
AVX2 static uint32_t append_four(uint32_t *list, uint32_t first, uint32_t mask)
{
    static const uint32_t set_bits[16] = {0x0,   0x0,     0x1,     0x100,    0x2,   0x200,
                                          0x201, 0x20100, 0x3,     0x300,    0x301, 0x30100,
                                          0x302, 0x30200, 0x30201, 0x3020100};
    __m128i lanes = _mm_cvtepu8_epi32(_mm_cvtsi32_si128((int)set_bits[mask]));
    _mm_storeu_si128((__m128i *)(void *)list, _mm_add_epi32(lanes, _mm_set1_epi32((int)first)));
    return (uint32_t)__builtin_popcount(mask);
}

AVX2 static uint32_t append_eight(uint32_t *list, uint32_t first, uint32_t mask)
{
    uint32_t count = append_four(list, first, mask & 15);
    return count + append_four(list + count, first + 4, mask >> 4);
}

AVX2 static void probe_avx2(const ent_eye *eye, const ent_probe *probes, uint32_t count,
                            const ent_beacon *beacons, ent_findings *findings)
{
    const ent_eye from = *eye;
    ent_findings lists = *findings;
    uint32_t i = 0;
    for (; i + ENT_LANES <= count; i += ENT_LANES) {
        const ent_probe *group = probes + i;
        __m256 a = two_beacons(beacons, group), b = two_beacons(beacons, group + 1);
        __m256 c = two_beacons(beacons, group + 2), d = two_beacons(beacons, group + 3);
        __m256 ab = _mm256_unpacklo_ps(a, b), cd = _mm256_unpacklo_ps(c, d);
        __m256 d2 =
            distances2(&from, _mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xee));
        __m256i ranks = _mm256_cvttps_epi32(_mm256_min_ps(
            _mm256_mul_ps(d2, _mm256_set1_ps(from.scale)), _mm256_set1_ps(ENT_MAX_RANK)));

        ab = _mm256_unpackhi_ps(a, b);
        cd = _mm256_unpackhi_ps(c, d);
        __m256i news_low = _mm256_castps_si256(_mm256_shuffle_ps(ab, cd, 0x44));
        __m256i news_high = _mm256_castps_si256(_mm256_shuffle_ps(ab, cd, 0xee));
        __m256i is_quiet =
            _mm256_cmpeq_epi32(_mm256_or_si256(news_low, news_high), _mm256_setzero_si256());

        const float *words = (const float *)(const void *)group;
        __m256i bands = _mm256_castps_si256(_mm256_shuffle_ps(
            _mm256_loadu2_m128(words + 8, words), _mm256_loadu2_m128(words + 12, words + 4), 0xdd));
        __m256i is_due = _mm256_or_si256(
            _mm256_cmpgt_epi32(_mm256_and_si256(bands, _mm256_set1_epi32(0xffff)), ranks),
            _mm256_cmpgt_epi32(ranks, _mm256_srli_epi32(bands, 16)));
        is_due = _mm256_or_si256(is_due, _mm256_slli_epi32(news_low, 31));

        uint32_t due = (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(is_due));
        uint32_t quiet = (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(is_quiet));
        lists.due_count += append_eight(lists.due + lists.due_count, i, due);
        lists.changed_count +=
            append_eight(lists.changed + lists.changed_count, i, ~(due | quiet) & 0xff);
    }
    probe_from(&from, probes, i, count, beacons, &lists);
    *findings = lists;
}

/* NOLINTEND(portability-simd-intrinsics) */

/* The processor has AVX2, and the system saves its registers. */
static bool has_avx2(void)
{
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_POPCNT))
        return false;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & 6) == 6 && __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_AVX2;
}

#define HAS_AVX2_VERSION
#endif

ent_scanner ent_scanner_choose(bool no_simd)
{
#ifdef HAS_AVX2_VERSION
    if (!no_simd && has_avx2())
        return (ent_scanner){ring_avx2, probe_avx2};
#endif
    (void)no_simd;
    return (ent_scanner){ring_portable, probe_portable};
}
