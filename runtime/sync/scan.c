/* The portable and AVX2 versions of the scans. */
#include "scan.h"

#include "core/cpu.h"

static uint32_t ring_portable(const ent_eye *eye, float inner2, float outer2,
                              const ent_places *places)
{
    uint32_t hits = 0;
    for (uint32_t i = ENT_PLACES; i-- > 0;) {
        float distance2 = ent_distance2(eye, places->x[i], places->z[i]);
        hits = hits * 2 + ((distance2 > inner2) & (distance2 <= outer2));
    }
    return hits;
}

static uint64_t within_portable(const ent_eye *eye, float radius2, const uint32_t *seats,
                                uint32_t count, const ent_beacon *beacons)
{
    uint64_t hits = 0;
    while (count--) {
        const ent_beacon *beacon = &beacons[seats[count]];
        hits = hits * 2 + (ent_distance2(eye, beacon->x, beacon->z) <= radius2);
    }
    return hits;
}

static void probe_portable(const ent_eye *eye, const ent_pair *pairs, uint32_t count,
                           const ent_beacon *beacons, ent_findings *found, const ent_pair *ahead)
{
    uint64_t due = 0, moved = 0, shared = 0;
    while (count--) {
        ent_pair pair = pairs[count];
        ENT_PREFETCH_FAR(ahead + count);
        const ent_beacon *beacon = &beacons[pair.seat];
        int rank = (int)ent_rank(eye, ent_distance2(eye, beacon->x, beacon->z));
        bool is_due = (rank < (pair.mark & ENT_MAX_RANK)) | (rank > pair.mark >> ENT_RANK_BITS) |
                      (pair.flags / ENT_PAIR_UNSETTLED);
        due = due * 2 + (is_due | (beacon->news & ENT_NEWS_LOOK_CLOSER));
        moved = moved * 2 + (beacon->news / ENT_NEWS_MOVE & 1);
        shared = shared * 2 + (beacon->news / ENT_NEWS_SHARED & 1);
    }
    *found = (ent_findings){due, moved, shared};
}

#if ENT_HAS_AVX2_VERSIONS

#include <immintrin.h>

/* NOLINTBEGIN(portability-simd-intrinsics) */

ENT_AVX2 static __m256 distances2(const ent_eye *eye, __m256 x, __m256 z)
{
    __m256 dx = _mm256_sub_ps(x, _mm256_set1_ps(eye->x));
    __m256 dz = _mm256_sub_ps(z, _mm256_set1_ps(eye->z));
    return _mm256_add_ps(_mm256_mul_ps(dx, dx), _mm256_mul_ps(dz, dz));
}

ENT_AVX2 static uint32_t ring_avx2(const ent_eye *eye, float inner2, float outer2,
                                   const ent_places *places)
{
    uint32_t hits = 0;
    for (uint32_t i = 0; i < ENT_PLACES; i += ENT_LANES) {
        __m256 d2 = distances2(eye, _mm256_loadu_ps(places->x + i), _mm256_loadu_ps(places->z + i));
        __m256 inside = _mm256_and_ps(_mm256_cmp_ps(d2, _mm256_set1_ps(inner2), _CMP_GT_OQ),
                                      _mm256_cmp_ps(d2, _mm256_set1_ps(outer2), _CMP_LE_OQ));
        hits |= (uint32_t)_mm256_movemask_ps(inside) << i;
    }
    return hits;
}

/* Takes beacons 0 and 4 of eight, then 1 and 5, and so on. Plain loads beat the gather instruction.
 */
ENT_AVX2 static __m256 beacon_distances2(const ent_eye *eye, __m256 a, __m256 b, __m256 c, __m256 d)
{
    __m256 ab = _mm256_unpacklo_ps(a, b), cd = _mm256_unpacklo_ps(c, d);
    return distances2(eye, _mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xee));
}

ENT_AVX2 static __m256 beacons_of_seats(const ent_beacon *beacons, const uint32_t *seats)
{
    return _mm256_loadu2_m128(&beacons[seats[4]].x, &beacons[seats[0]].x);
}

ENT_AVX2 static uint64_t within_avx2(const ent_eye *eye, float radius2, const uint32_t *seats,
                                     uint32_t count, const ent_beacon *beacons)
{
    uint64_t hits = 0;
    for (uint32_t i = 0; i < count; i += ENT_LANES, seats += ENT_LANES) {
        __m256 d2 = beacon_distances2(
            eye, beacons_of_seats(beacons, seats), beacons_of_seats(beacons, seats + 1),
            beacons_of_seats(beacons, seats + 2), beacons_of_seats(beacons, seats + 3));
        __m256 inside = _mm256_cmp_ps(d2, _mm256_set1_ps(radius2), _CMP_LE_OQ);
        hits |= (uint64_t)_mm256_movemask_ps(inside) << i;
    }
    return hits;
}

ENT_AVX2 static __m256 beacons_of_pairs(const ent_beacon *beacons, const ent_pair *pairs)
{
    return _mm256_loadu2_m128(&ent_pair_beacon(beacons, pairs + 4)->x,
                              &ent_pair_beacon(beacons, pairs)->x);
}

ENT_AVX2 static uint8_t signs(__m256i lanes)
{
    return (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

/* On x86-64 a pair's second word has the mark lowest, and ENT_PAIR_UNSETTLED as its sign. */
ENT_AVX2 static __m256i outside_bands(const ent_pair *pairs, __m256i ranks)
{
    const float *words = (const float *)(const void *)pairs;
    const __m256i most = _mm256_set1_epi32(ENT_MAX_RANK);
    __m256i marks = _mm256_castps_si256(_mm256_shuffle_ps(
        _mm256_loadu2_m128(words + 8, words), _mm256_loadu2_m128(words + 12, words + 4), 0xdd));
    __m256i low = _mm256_and_si256(marks, most);
    __m256i high = _mm256_and_si256(_mm256_srli_epi32(marks, ENT_RANK_BITS), most);
    return _mm256_or_si256(
        marks, _mm256_or_si256(_mm256_cmpgt_epi32(low, ranks), _mm256_cmpgt_epi32(ranks, high)));
}

ENT_AVX2 static void probe_avx2(const ent_eye *eye, const ent_pair *pairs, uint32_t count,
                                const ent_beacon *beacons, ent_findings *found,
                                const ent_pair *ahead)
{
    const ent_eye from = *eye;
    uint8_t *bytes = (uint8_t *)found;
    for (const ent_pair *end = pairs + count; pairs < end; pairs += ENT_LANES, bytes++) {
        ENT_PREFETCH_FAR(ahead += ENT_LANES);
        __m256 a = beacons_of_pairs(beacons, pairs), b = beacons_of_pairs(beacons, pairs + 1);
        __m256 c = beacons_of_pairs(beacons, pairs + 2), d = beacons_of_pairs(beacons, pairs + 3);
        __m256 scaled =
            _mm256_mul_ps(beacon_distances2(&from, a, b, c, d), _mm256_set1_ps(from.scale));
        __m256i ranks = _mm256_cvttps_epi32(_mm256_min_ps(scaled, _mm256_set1_ps(ENT_MAX_RANK)));
        __m256i news = _mm256_castps_si256(
            _mm256_shuffle_ps(_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d), 0x44));
        bytes[offsetof(ent_findings, due)] =
            signs(_mm256_or_si256(outside_bands(pairs, ranks), _mm256_slli_epi32(news, 31)));
        bytes[offsetof(ent_findings, moved)] = signs(_mm256_slli_epi32(news, 30));
        bytes[offsetof(ent_findings, shared)] = signs(_mm256_slli_epi32(news, 29));
    }
}

/* NOLINTEND(portability-simd-intrinsics) */

#endif

ent_scanner ent_scanner_choose(bool no_simd)
{
#if ENT_HAS_AVX2_VERSIONS
    if (!no_simd && ent_cpu_has_avx2())
        return (ent_scanner){ring_avx2, within_avx2, probe_avx2};
#endif
    (void)no_simd;
    return (ent_scanner){ring_portable, within_portable, probe_portable};
}
