/* The short way of the serializers. */
#include "fixed.h"

#include "core/cpu.h"

ENT_INLINE void copy32(uint8_t *to, const uint8_t *from, bool has_avx2)
{
#if ENT_HAS_AVX2_VERSIONS
    /* gcc would split a memcpy in two even for AVX2. */
    typedef uint8_t bytes32 __attribute__((vector_size(32), aligned(1), may_alias));
    if (has_avx2) {
        *(bytes32 *)to = *(const bytes32 *)from;
        return;
    }
#endif
    (void)has_avx2;
    memcpy(to, from, 32);
}

/* Copies from `piece` to twice that many bytes, in two pieces that may overlap. */
ENT_INLINE void copy_ends(uint8_t *to, const uint8_t *from, size_t size, size_t piece)
{
    memcpy(to, from, piece);
    memcpy(to + size - piece, from + size - piece, piece);
}

/* A run is short, so this beats a call to memcpy. */
ENT_INLINE void copy_run(uint8_t *to, const uint8_t *from, size_t size, bool has_avx2)
{
    if (!ENT_UNLIKELY(size < 16)) {
        size_t at = 0;
        for (; at < (size & ~(size_t)63); at += 64) {
            copy32(to + at, from + at, has_avx2);
            copy32(to + at + 32, from + at + 32, has_avx2);
        }
        for (; ENT_UNLIKELY(at < size - 16); at += 16)
            memcpy(to + at, from + at, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8) {
        copy_ends(to, from, size, 8);
    } else if (size >= 4) {
        copy_ends(to, from, size, 4);
    } else {
        copy_ends(to, from, size, 1);
        to[size / 2] = from[size / 2];
    }
}

/* ---- A whole audience ---- */

/* How many of `count` messages fit, where a `size` of zero says that it is not fixed. */
ENT_INLINE size_t count_that_fits(size_t count, size_t size, size_t room)
{
    if (!size || room < size)
        return 0;
    return count == 1 || count <= room / size ? count : room / size;
}

ENT_INLINE size_t write_runs(ent_entity *const *entities, size_t count, ent_fields runs,
                             ent_writer *out, bool has_avx2)
{
    const ent_entity_type *type = entities[0]->type;
    uint8_t *at = out->at;
    size_t done = 0;
    for (; done < count && entities[done]->type == type; done++) {
        const ent_entity *entity = entities[done];
        for (const ent_field *run = runs.items; run < runs.items + runs.count; at += run++->size)
            copy_run(at, ent_at(entity, run->at), run->size, has_avx2);
    }
    out->at = at;
    return done;
}

/* A lone run gets a loop of its own, in which it stays in registers. */
ENT_INLINE size_t write_whole(ent_entity *const *entities, size_t count, ent_audience audience,
                              ent_writer *out, bool has_avx2)
{
    const ent_plan *plan = ent_entity_plan(entities[0]);
    ent_fields runs = plan->runs[audience];
    count = count_that_fits(count, plan->fixed_sizes[audience], ent_writer_room(out));
    if (runs.count != 1)
        return write_runs(entities, count, runs, out, has_avx2);
    ent_field run = runs.items[0];
    return write_runs(entities, count, (ent_fields){&run, 1}, out, has_avx2);
}

/* What reading needs of one layout and audience. */
typedef struct whole_way {
    ent_fields runs;
    ent_checks checks;
    const uint64_t *bits;
    uint32_t words;
} whole_way;

ENT_INLINE size_t read_runs(ent_entity *const *entities, size_t count, whole_way way,
                            ent_reader *in, bool has_avx2)
{
    const ent_entity_type *type = entities[0]->type;
    const ent_field *runs_end = way.runs.items + way.runs.count;
    const uint8_t *at = in->at;
    size_t done = 0;
    for (; done < count && entities[done]->type == type; done++) {
        ent_entity *entity = entities[done];
        if (ent_refuses_decoding(entity) || !ent_checks_pass_with_slack(way.checks, at))
            break;
        ent_mark_all(entity, way.bits, way.words);
        for (const ent_field *run = way.runs.items; run < runs_end; at += run++->size)
            copy_run(ent_at(entity, run->at), at, run->size, has_avx2);
    }
    in->at = at;
    return done;
}

ENT_INLINE size_t read_whole(ent_entity *const *entities, size_t count, ent_audience audience,
                             ent_reader *in, bool has_avx2)
{
    const ent_plan *plan = ent_entity_plan(entities[0]);
    whole_way way = {plan->runs[audience], plan->fixed_checks[audience],
                     ent_layout_mask(plan->layout, audience), plan->layout->mask_words};
    size_t left = ent_reader_left(in), room = left > ENT_TEXT_WINDOW ? left - ENT_TEXT_WINDOW : 0;
    count = count_that_fits(count, plan->fixed_sizes[audience], room);
    if (way.runs.count != 1 || way.words != 1)
        return read_runs(entities, count, way, in, has_avx2);
    ent_field run = way.runs.items[0];
    uint64_t bits = way.bits[0];
    return read_runs(entities, count, (whole_way){{&run, 1}, way.checks, &bits, 1}, in, has_avx2);
}

/* ---- The dirty part, where its set is a bare bitmap ---- */

typedef struct dirty_way {
    const ent_entity_type *type;
    const ent_field *fields;
    uint64_t audience_bits;
    uint64_t fixed_bits; /* of those, the ones that it can handle */
    uint64_t checked_bits;
    uint32_t bitmap_size;
} dirty_way;

/* False where the short way never applies. */
ENT_INLINE bool find_dirty_way(dirty_way *way, const ent_entity *entity, ent_audience audience)
{
    const ent_plan *plan = ent_entity_plan(entity);
    uint64_t bits = *ent_layout_mask(plan->layout, audience);
    *way = (dirty_way){entity->type,
                       plan->by_bit.items,
                       bits,
                       plan->fixed_bits & bits,
                       plan->checked_bits,
                       ent_set_size(plan->by_bit.count, ENT_SET_BITMAP)};
    return ent_set_is_bare(audience, plan->by_bit.count);
}

/* Whether the short way can take that set, with room for its largest values and for slack. */
ENT_INLINE bool takes_set(const dirty_way *way, const ent_entity *entity, uint64_t set, size_t room)
{
    return entity->type == way->type && !(set & ~way->fixed_bits) &&
           room >= sizeof set + ent_bit_count(set) * sizeof(ent_mat4) + ENT_TEXT_WINDOW;
}

/* One copy serves nearly every size, so there is no branch to mispredict. */
ENT_INLINE uint8_t *put_values(const dirty_way *way, const ent_entity *entity, uint64_t set,
                               uint8_t *at)
{
    for (; set; set &= set - 1) {
        const ent_field *field = &way->fields[ent_lowest_bit(set)];
        size_t size = field->size;
        if (ENT_UNLIKELY(!field->is_in_window))
            copy_run(at, ent_at(entity, field->at), size, false);
        else
            memcpy(at, ent_at(entity, field->at), ENT_FIELD_WINDOW);
        at += size;
    }
    return at;
}

ENT_INLINE size_t write_dirty(ent_entity *const *entities, size_t count, ent_audience audience,
                              ent_writer *out)
{
    dirty_way way;
    if (!find_dirty_way(&way, entities[0], audience))
        return 0;
    uint8_t *at = out->at, *end = out->end;
    size_t done = 0;
    for (; done < count; done++) {
        const ent_entity *entity = entities[done];
        ent_load_ahead(entities + done, count - done);
        uint64_t set = *ent_dirty_word(entity, 0) & way.audience_bits;
        if (!takes_set(&way, entity, set, (size_t)(end - at)))
            break;
        ent_store_le(at, set, 8);
        at = put_values(&way, entity, set, at + way.bitmap_size);
    }
    out->at = at;
    return done;
}

ENT_INLINE bool values_pass(const dirty_way *way, uint64_t set, const uint8_t *at)
{
    for (; ENT_UNLIKELY(set & way->checked_bits); set &= set - 1) {
        const ent_field *field = &way->fields[ent_lowest_bit(set)];
        if (field->checks.count && !ent_checks_pass_with_slack(field->checks, at))
            return false;
        at += field->size;
    }
    return true;
}

ENT_INLINE const uint8_t *store_values(const dirty_way *way, ent_entity *entity, uint64_t set,
                                       const uint8_t *at)
{
    for (; set; set &= set - 1) {
        const ent_field *field = &way->fields[ent_lowest_bit(set)];
        size_t size = field->size;
        uint8_t *to = ent_at(entity, field->at - field->skew);
        if (ENT_UNLIKELY(field->move != ENT_MOVE_WORD)) {
            copy_run(to, at, size, false);
        } else {
            uint64_t word = ent_load_le(to, 8), bits = ent_load_le(at, 8) << field->shift;
            ent_store_le(to, word ^ ((word ^ bits) & field->word_mask), 8);
        }
        at += size;
    }
    return at;
}

ENT_INLINE size_t read_dirty(ent_entity *const *entities, size_t count, ent_audience audience,
                             ent_reader *in)
{
    dirty_way way;
    if (!find_dirty_way(&way, entities[0], audience))
        return 0;
    const uint64_t bitmap_mask = UINT64_MAX >> (64 - 8 * way.bitmap_size);
    const uint8_t *at = in->at, *end = in->end;
    size_t done = 0;
    for (; done < count && end - at >= 8; done++) {
        ent_entity *entity = entities[done];
        ent_load_ahead(entities + done, count - done);
        uint64_t set = ent_load_le(at, 8) & bitmap_mask;
        if (!takes_set(&way, entity, set, (size_t)(end - at)) || ent_refuses_decoding(entity) ||
            !values_pass(&way, set, at + way.bitmap_size))
            break;
        ent_mark_all(entity, &set, 1);
        at = store_values(&way, entity, set, at + way.bitmap_size);
    }
    in->at = at;
    return done;
}

/* ---- All of the above, compiled for AVX2, for any processor, and for a single entity, which
 * would spend more on preparing those loops than in them ---- */

ENT_AVX2 static size_t write_avx2(ent_entity *const *entities, size_t count, ent_audience audience,
                                  bool is_dirty, ent_writer *out)
{
    return is_dirty ? write_dirty(entities, count, audience, out)
                    : write_whole(entities, count, audience, out, true);
}

ENT_AVX2 static size_t read_avx2(ent_entity *const *entities, size_t count, ent_audience audience,
                                 bool is_dirty, ent_reader *in)
{
    return is_dirty ? read_dirty(entities, count, audience, in)
                    : read_whole(entities, count, audience, in, true);
}

ENT_NOINLINE static size_t write_portable(ent_entity *const *entities, size_t count,
                                          ent_audience audience, bool is_dirty, ent_writer *out)
{
    return is_dirty ? write_dirty(entities, count, audience, out)
                    : write_whole(entities, count, audience, out, false);
}

ENT_NOINLINE static size_t read_portable(ent_entity *const *entities, size_t count,
                                         ent_audience audience, bool is_dirty, ent_reader *in)
{
    return is_dirty ? read_dirty(entities, count, audience, in)
                    : read_whole(entities, count, audience, in, false);
}

ENT_NOINLINE static size_t write_one(ent_entity *entity, ent_audience audience, bool is_dirty,
                                     ent_writer *out)
{
    return is_dirty ? write_dirty(&entity, 1, audience, out)
                    : write_whole(&entity, 1, audience, out, false);
}

ENT_NOINLINE static size_t read_one(ent_entity *entity, ent_audience audience, bool is_dirty,
                                    ent_reader *in)
{
    return is_dirty ? read_dirty(&entity, 1, audience, in)
                    : read_whole(&entity, 1, audience, in, false);
}

static bool uses_avx2(const ent_entity *entity)
{
    return ENT_HAS_AVX2_VERSIONS && ent_entity_plan(entity)->has_avx2 &&
           !entity->world->def.no_simd;
}

size_t ent_write_fixed(ent_entity *const *entities, size_t count, ent_audience audience,
                       bool is_dirty, ent_writer *out)
{
    if (count == 1)
        return write_one(entities[0], audience, is_dirty, out);
    return (uses_avx2(entities[0]) ? write_avx2 : write_portable)(entities, count, audience,
                                                                  is_dirty, out);
}

size_t ent_read_fixed(ent_entity *const *entities, size_t count, ent_audience audience,
                      bool is_dirty, ent_reader *in)
{
    if (count == 1)
        return read_one(entities[0], audience, is_dirty, in);
    return (uses_avx2(entities[0]) ? read_avx2 : read_portable)(entities, count, audience, is_dirty,
                                                                in);
}
