/* The portable and AVX2 versions of the scans. */
#include "scan.h"

#include "base/cpu.h"

static uint32_t ring_portable(const ent_aoi_center *center, float inner2, float outer2,
                              const ent_places *places)
{
    uint32_t hits = 0;
    for (uint32_t i = ENT_PLACES; i-- > 0;) {
        float distance2 = ent_distance2(center, places->x[i], places->z[i]);
        hits = hits * 2 + ((distance2 > inner2) & (distance2 <= outer2));
    }
    return hits;
}

static uint64_t within_portable(const ent_aoi_center *center, float radius2,
                                const uint32_t *indexes, uint32_t count, const ent_sync_hot *hots,
                                const float *heights)
{
    uint64_t hits = 0;
    while (count--)
        hits = hits * 2 + (ent_hot_distance2(center, hots, heights, indexes[count]) <= radius2);
    return hits;
}

static void probe_portable(const ent_aoi_center *center, const ent_scan_entries *entries,
                           uint32_t count, const ent_sync_hot *hots, const float *heights,
                           ent_scan_masks *found, const ent_scan_entries *ahead)
{
    uint64_t due = 0, moved = 0, shared = 0, called = 0;
    ent_prefetch(ahead, sizeof *ahead);
    while (count--) {
        const ent_sync_hot *hot = &hots[entries->indexes[count]];
        uint32_t band = entries->bands[count];
        uint32_t rank =
            ent_rank(center, ent_hot_distance2(center, hots, heights, entries->indexes[count]));
        bool is_outside =
            (rank < (band & ENT_MAX_RANK)) | (rank > (band >> ENT_RANK_BITS & ENT_MAX_RANK));
        found->ranks[count] = rank;
        due = due * 2 + (is_outside | (hot->delta & ENT_HOT_REVIEW));
        moved = moved * 2 + (hot->delta / ENT_HOT_MOVE & 1);
        shared = shared * 2 + (hot->delta / ENT_HOT_SHARED & 1);
        called = called * 2 + (hot->delta / ENT_HOT_CALLS & 1);
    }
    found->due = due;
    found->moved = moved;
    found->shared = shared;
    found->called = called;
}

#if ENT_HAS_AVX2_VERSIONS

#include <immintrin.h>

/* NOLINTBEGIN(portability-simd-intrinsics) */

ENT_AVX2 static __m256 distances2(const ent_aoi_center *center, __m256 x, __m256 z)
{
    __m256 dx = _mm256_sub_ps(x, _mm256_set1_ps(center->x));
    __m256 dz = _mm256_sub_ps(z, _mm256_set1_ps(center->z));
    return _mm256_add_ps(_mm256_mul_ps(dx, dx), _mm256_mul_ps(dz, dz));
}

ENT_AVX2 static uint32_t ring_avx2(const ent_aoi_center *center, float inner2, float outer2,
                                   const ent_places *places)
{
    uint32_t hits = 0;
    for (uint32_t i = 0; i < ENT_PLACES; i += ENT_LANES) {
        __m256 d2 =
            distances2(center, _mm256_loadu_ps(places->x + i), _mm256_loadu_ps(places->z + i));
        __m256 inside = _mm256_and_ps(_mm256_cmp_ps(d2, _mm256_set1_ps(inner2), _CMP_GT_OQ),
                                      _mm256_cmp_ps(d2, _mm256_set1_ps(outer2), _CMP_LE_OQ));
        hits |= (uint32_t)_mm256_movemask_ps(inside) << i;
    }
    return hits;
}

/* Entities 0 and 4 of eight. Plain loads beat the gather instruction. */
ENT_AVX2 static __m256 load_two(const ent_sync_hot *hots, const uint32_t *indexes)
{
    return _mm256_loadu2_m128(&hots[indexes[4]].x, &hots[indexes[0]].x);
}

/* Takes entities 0 and 4 of eight, then 1 and 5, and so on. */
ENT_AVX2 static __m256 hot_distances2(const ent_aoi_center *center, __m256 a, __m256 b, __m256 c,
                                      __m256 d)
{
    __m256 ab = _mm256_unpacklo_ps(a, b), cd = _mm256_unpacklo_ps(c, d);
    return distances2(center, _mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xee));
}

ENT_AVX2 static __m256 add_heights2(__m256 flat, const ent_aoi_center *center, const float *heights,
                                    const uint32_t *indexes)
{
    if (!heights)
        return flat;
    __m256 y =
        _mm256_i32gather_ps(heights, _mm256_loadu_si256((const void *)indexes), sizeof(float));
    __m256 dy = _mm256_sub_ps(y, _mm256_set1_ps(center->y));
    return _mm256_add_ps(flat, _mm256_max_ps(_mm256_mul_ps(dy, dy), _mm256_setzero_ps()));
}

ENT_AVX2 static uint64_t within_avx2(const ent_aoi_center *center, float radius2,
                                     const uint32_t *indexes, uint32_t count,
                                     const ent_sync_hot *hots, const float *heights)
{
    uint64_t hits = 0;
    for (uint32_t i = 0; i < count; i += ENT_LANES, indexes += ENT_LANES) {
        __m256 d2 = hot_distances2(center, load_two(hots, indexes), load_two(hots, indexes + 1),
                                   load_two(hots, indexes + 2), load_two(hots, indexes + 3));
        d2 = add_heights2(d2, center, heights, indexes);
        __m256 inside = _mm256_cmp_ps(d2, _mm256_set1_ps(radius2), _CMP_LE_OQ);
        hits |= (uint64_t)_mm256_movemask_ps(inside) << i;
    }
    return hits;
}

ENT_AVX2 static uint8_t signs(__m256i lanes)
{
    return (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

/* The sign of a lane is set where its rank is outside its band. */
ENT_AVX2 static __m256i outside_bands(const uint32_t *first, __m256i ranks)
{
    const __m256i most = _mm256_set1_epi32(ENT_MAX_RANK);
    __m256i bands = _mm256_loadu_si256((const void *)first);
    __m256i low = _mm256_and_si256(bands, most);
    __m256i high = _mm256_and_si256(_mm256_srli_epi32(bands, ENT_RANK_BITS), most);
    return _mm256_or_si256(_mm256_sub_epi32(ranks, low), _mm256_sub_epi32(high, ranks));
}

ENT_AVX2 static void probe_avx2(const ent_aoi_center *center, const ent_scan_entries *entries,
                                uint32_t count, const ent_sync_hot *hots, const float *heights,
                                ent_scan_masks *found, const ent_scan_entries *ahead)
{
    const ent_aoi_center from = *center;
    uint8_t *bytes = (uint8_t *)found;
    for (size_t i = 0; i < count; i += ENT_LANES, bytes++) {
        const uint32_t *indexes = entries->indexes + i;
        ENT_PREFETCH_FAR(ahead->indexes + i);
        ENT_PREFETCH_FAR(ahead->bands + i);
        __m256 a = load_two(hots, indexes), b = load_two(hots, indexes + 1);
        __m256 c = load_two(hots, indexes + 2), d = load_two(hots, indexes + 3);
        __m256 d2 = add_heights2(hot_distances2(&from, a, b, c, d), &from, heights, indexes);
        __m256 scaled = _mm256_mul_ps(d2, _mm256_set1_ps(from.scale));
        __m256i ranks = _mm256_cvttps_epi32(_mm256_min_ps(scaled, _mm256_set1_ps(ENT_MAX_RANK)));
        __m256i deltas = _mm256_castps_si256(
            _mm256_shuffle_ps(_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d), 0x44));
        _mm256_storeu_si256((void *)(found->ranks + i), ranks);
        bytes[offsetof(ent_scan_masks, due)] = signs(_mm256_or_si256(
            outside_bands(entries->bands + i, ranks), _mm256_slli_epi32(deltas, 31)));
        bytes[offsetof(ent_scan_masks, moved)] = signs(_mm256_slli_epi32(deltas, 30));
        bytes[offsetof(ent_scan_masks, shared)] = signs(_mm256_slli_epi32(deltas, 29));
        bytes[offsetof(ent_scan_masks, called)] = signs(_mm256_slli_epi32(deltas, 28));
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
