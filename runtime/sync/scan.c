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

static void probe_portable(const ent_eye *eye, const ent_probe *probes, uint32_t count,
                           const ent_beacon *beacons, ent_findings *findings)
{
    for (uint32_t first = 0; first < count; first += 64) {
        ent_findings found = {0};
        for (uint32_t i = count - first < 64 ? count - first : 64; i-- > 0;) {
            ent_probe probe = probes[first + i];
            const ent_beacon *beacon = ent_probe_beacon(beacons, probe);
            uint32_t rank = ent_rank(eye, ent_distance2(eye, beacon->x, beacon->z));
            bool is_outside = (rank < (probe.band & ENT_MAX_RANK)) |
                              (rank > (probe.band >> ENT_RANK_BITS & ENT_MAX_RANK));
            found.due = found.due * 2 + (is_outside | (beacon->news & ENT_NEWS_LOOK_CLOSER));
            found.moved = found.moved * 2 + (beacon->news / ENT_NEWS_MOVE & 1);
            found.shared = found.shared * 2 + (beacon->news / ENT_NEWS_SHARED & 1);
        }
        *findings++ =
            (ent_findings){found.due, found.moved & ~found.due, found.shared & ~found.due};
    }
}

#if defined(__GNUC__) && defined(__x86_64__)

#include <cpuid.h>
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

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
    return _mm256_loadu2_m128(&ent_probe_beacon(beacons, probes[4])->x,
                              &ent_probe_beacon(beacons, probes[0])->x);
}

AVX2 static uint8_t signs(__m256i lanes)
{
    return (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

AVX2 static __m256i outside_bands(const ent_probe *group, __m256i ranks)
{
    const float *words = (const float *)(const void *)group;
    const __m256i most = _mm256_set1_epi32(ENT_MAX_RANK);
    __m256i bands = _mm256_castps_si256(_mm256_shuffle_ps(
        _mm256_loadu2_m128(words + 8, words), _mm256_loadu2_m128(words + 12, words + 4), 0xdd));
    __m256i low = _mm256_and_si256(bands, most);
    __m256i high = _mm256_and_si256(_mm256_srli_epi32(bands, ENT_RANK_BITS), most);
    return _mm256_or_si256(_mm256_cmpgt_epi32(low, ranks), _mm256_cmpgt_epi32(ranks, high));
}

AVX2 static void probe_avx2(const ent_eye *eye, const ent_probe *probes, uint32_t count,
                            const ent_beacon *beacons, ent_findings *findings)
{
    const ent_eye from = *eye;
    const ent_probe *group = probes, *end = probes + count;
    for (; group < end; findings++) {
        uint8_t *bytes = (uint8_t *)findings;
        *findings = (ent_findings){0};
        for (uint32_t i = 0; i < 8 && group < end; i++, group += ENT_LANES) {
            __m256 a = two_beacons(beacons, group), b = two_beacons(beacons, group + 1);
            __m256 c = two_beacons(beacons, group + 2), d = two_beacons(beacons, group + 3);
            __m256 ab = _mm256_unpacklo_ps(a, b), cd = _mm256_unpacklo_ps(c, d);
            __m256 d2 =
                distances2(&from, _mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xee));
            __m256i ranks = _mm256_cvttps_epi32(_mm256_min_ps(
                _mm256_mul_ps(d2, _mm256_set1_ps(from.scale)), _mm256_set1_ps(ENT_MAX_RANK)));
            __m256i news = _mm256_castps_si256(
                _mm256_shuffle_ps(_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d), 0x44));
            uint8_t due =
                signs(_mm256_or_si256(outside_bands(group, ranks), _mm256_slli_epi32(news, 31)));
            bytes[offsetof(ent_findings, due) + i] = due;
            bytes[offsetof(ent_findings, moved) + i] = signs(_mm256_slli_epi32(news, 30)) & ~due;
            bytes[offsetof(ent_findings, shared) + i] = signs(_mm256_slli_epi32(news, 29)) & ~due;
        }
    }
}

/* NOLINTEND(portability-simd-intrinsics) */

/* The processor has AVX2, and the system saves its registers. */
static bool has_avx2(void)
{
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE))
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
