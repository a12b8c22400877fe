/* Properties between processes: exact, and for containers only the parts that changed.
 *
 * They start with a byte. WHOLE says that an audience follows, as ent_encode writes it. SOME says
 * that a set of bits follows, behind the byte of its form, and then each value; where the type is
 * patched, that is a patch. */
#include "cluster_entity.h"
#include "codec/decoder.h"
#include "codec/encoder.h"
#include "server/handoff.h"
#include "world/value_limit.h"

enum {
    SOME,
    WHOLE
};

/* ENT_AUDIENCE_COUNT where the subset is no audience. */
static ent_audience audience_of(ent_subset subset)
{
    if (subset == ENT_SUBSET_CELL)
        return ENT_AUDIENCE_CELL;
    return subset == ENT_SUBSET_GHOSTS ? ENT_AUDIENCE_GHOSTS : ENT_AUDIENCE_COUNT;
}

/* ---- Writing ---- */

static void write_some(ent_writer *out, const ent_entity *entity, const uint64_t *bits,
                       const uint64_t *since)
{
    ent_fields fields = ent_entity_plan(entity)->by_bit;
    uint32_t words = ent_mask_words(fields.count), form = ent_set_form(bits, words, fields.count);
    ent_write_byte(out, form);
    uint8_t *set = ent_write_space(out, ent_set_size(fields.count, form));
    if (set)
        ent_put_set(set, bits, words, fields.count, form);
    for (ent_bits it = ent_bits_of(bits, words); !out->status && ent_bits_next(&it);) {
        const ent_field *field = &fields.items[it.bit];
        if (!ent_type_is_patched(field->type))
            out->at = ent_put_field(out, out->at, field, ent_at(entity, field->at), false);
        else if (since && since[it.bit] != ENT_NO_VERSION)
            ent_write_patch_from(out, entity, it.bit, since[it.bit]);
        else
            ent_write_patch(out, entity, it.bit, 0, false);
    }
}

void ent_cluster_put_some(ent_growing_writer *out, const ent_entity *entity, const uint64_t *among,
                          ent_subset subset, const uint64_t *since)
{
    const ent_layout *layout = entity->type->layout;
    uint64_t bits[ENT_MAX_MASK_WORDS];
    memset(bits, 0, layout->mask_words * sizeof *bits);
    for (ent_bits it = ent_bits_of(among, layout->mask_words); ent_bits_next(&it);) {
        if (ent_subset_has(subset, &layout->properties[it.bit]))
            ent_mask_add(bits, it.bit);
    }
    ent_append_varint(out, SOME);
    for (ent_writer attempt = {}; ent_append_attempt(out, &attempt);)
        write_some(&attempt, entity, bits, since);
}

void ent_cluster_put_fields(ent_growing_writer *out, const ent_entity *entity, ent_subset subset)
{
    const ent_plan *plan = ent_entity_plan(entity);
    ent_audience audience = audience_of(subset);
    if (audience == ENT_AUDIENCE_COUNT) {
        ent_cluster_put_some(out, entity, ent_layout_mask(plan->layout, ENT_AUDIENCE_ALL), subset,
                             nullptr);
        return;
    }
    ent_append_varint(out, WHOLE);
    for (ent_writer attempt = {}; ent_append_attempt(out, &attempt);)
        ent_write_runs(&attempt, &plan->runs[audience], entity);
}

/* ---- Reading ---- */

/* Whether the message has the unbounded text or bytes that the entity has. */
static bool repeats(ent_reader in, const ent_slot *held)
{
    uint32_t size = ent_read_count(&in, UINT32_MAX);
    return size == held->count && (!size || memcmp(in.at, held->items, size) == 0);
}

/* For a type that is not patched. Returns whether it differs from what the entity had, since a
 * ghost that becomes real is sent much that its viewers already have. */
static bool stage_field(ent_reader *in, ent_entity *entity, const ent_field *field)
{
    ent_stage *stage = &entity->world->stage;
    const void *value = ent_at(entity, field->at);
    uint32_t count_before = stage->saved.count;
    bool is_pooled = ent_type_is_pooled(field->type);
    bool is_new_text = is_pooled && !repeats(*in, value);
    in->at = ent_stage_field(stage, in, in->at, field, entity);
    if (is_pooled || in->status)
        return is_new_text;
    return ent_stage_has_changed(stage, count_before, value, field->size);
}

static ent_patches *patches_of(const ent_entity *entity)
{
    return &((ent_cluster *)entity->world->cluster)->patches;
}

/* An insert or a removal must not be done twice. */
static void stage_patch(ent_reader *in, ent_entity *entity, uint32_t bit, ent_subset subset)
{
    bool is_repeat = subset == ENT_SUBSET_FOR_GHOSTED_BASE &&
                     ent_subset_has(ENT_SUBSET_GHOSTS, &entity->type->layout->properties[bit]);
    if (!is_repeat || !ent_skip_patch(in))
        ent_read_patch(patches_of(entity), in, entity, bit, false);
}

/* Fills `bits` with the properties that follow. Returns whether they are a whole audience. */
static bool read_selection(ent_reader *in, const ent_layout *layout, ent_subset subset,
                           uint64_t *bits)
{
    ent_audience audience = audience_of(subset);
    bool is_whole = ent_read_at_most(in, audience == ENT_AUDIENCE_COUNT ? SOME : WHOLE) == WHOLE;
    if (is_whole)
        memcpy(bits, ent_layout_mask(layout, audience), layout->mask_words * sizeof *bits);
    else
        ent_read_set(in, bits, layout->mask_words, layout->property_count, ent_read_byte(in));
    return is_whole;
}

bool ent_cluster_read_fields(ent_reader *in, ent_entity *entity, ent_subset subset)
{
    const ent_layout *layout = entity->type->layout;
    const ent_field *fields = ent_entity_plan(entity)->by_bit.items;
    uint64_t bits[ENT_MAX_MASK_WORDS], changed[ENT_MAX_MASK_WORDS];
    memset(changed, 0, layout->mask_words * sizeof *changed);
    bool is_whole = read_selection(in, layout, subset, bits);
    for (ent_bits it = ent_bits_of(bits, layout->mask_words); ent_bits_next(&it);) {
        if (!ent_require(in, ent_subset_has(subset, &layout->properties[it.bit]),
                         ENT_ERR_MALFORMED))
            break;
        bool is_patched = ent_type_is_patched(fields[it.bit].type);
        if (is_patched && is_whole)
            ent_read_headless_patch(patches_of(entity), in, entity, it.bit);
        else if (is_patched)
            stage_patch(in, entity, it.bit, subset);
        else if (stage_field(in, entity, &fields[it.bit]))
            ent_mask_add(changed, it.bit);
    }
    if (in->status) {
        ent_stage_discard(&entity->world->stage);
        ent_patches_clear(patches_of(entity));
        return false;
    }
    ent_limit_forget(entity);
    ent_stage_commit(&entity->world->stage);
    ent_patches_commit(patches_of(entity));
    ent_patches_clear(patches_of(entity));
    for (ent_bits it = ent_bits_of(changed, layout->mask_words); ent_bits_next(&it);)
        ent_mark_dirty(entity, it.bit);
    return true;
}

/* Without the memory for a default, the value stays. */
void ent_cluster_keep_fields(ent_entity *entity, uint16_t flags)
{
    const ent_layout *layout = entity->type->layout;
    ent_heap *heap = &entity->world->values;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        const void *given = ent_world_default(entity->world, entity->type, property);
        ent_temporary fresh;
        if (property->flags & flags || !given || ent_temporary_init(&fresh, heap, property->type))
            continue;
        if (!ent_value_clone(heap, property->type, fresh.value, given) &&
            !ent_value_equal(property->type, fresh.value, ent_get(entity, property))) {
            ent_temporary_swap(&fresh, ent_at(entity, property->at));
            ent_mark(entity, bit);
        }
        ent_temporary_fini(&fresh, heap);
    }
}

void ent_cluster_keep_ghosted_fields(ent_cluster_entity *tracked)
{
    bool is_for_owner = tracked->feed.fed.epoch || ent_entity_witness(tracked->entity);
    tracked->feed.has_owner_fields = is_for_owner;
    ent_cluster_keep_fields(tracked->entity,
                            ENT_PROPERTY_GHOSTS | (is_for_owner ? ENT_PROPERTY_OWNER : 0));
}
