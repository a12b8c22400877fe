/* Properties between processes: exact, and for containers only the parts that changed.
 *
 * A list of fields is, for each, how many bits lie before it since the last plus one, and its value
 * or patch; then a zero. */
#include "cluster.h"

enum {
    FIRST_ROOM_BYTES = 256
};

static bool is_in(const ent_property *property, ent_subset subset)
{
    static const struct {
        uint16_t tested, wanted;
    } rules[] = {
        [ENT_SUBSET_CELL] = {ENT_PROPERTY_BASE, 0},
        [ENT_SUBSET_GHOSTS] = {ENT_PROPERTY_GHOSTS, ENT_PROPERTY_GHOSTS},
        [ENT_SUBSET_FOR_BASE] = {ENT_PROPERTY_BASE | ENT_PROPERTY_PERSISTENT,
                                 ENT_PROPERTY_PERSISTENT},
        [ENT_SUBSET_FOR_CELL] = {ENT_PROPERTY_BASE | ENT_PROPERTY_OWNER,
                                 ENT_PROPERTY_BASE | ENT_PROPERTY_OWNER},
        [ENT_SUBSET_FOR_GHOSTED_BASE] = {ENT_PROPERTY_BASE | ENT_PROPERTY_PERSISTENT,
                                         ENT_PROPERTY_PERSISTENT},
    };
    return (property->flags & rules[subset].tested) == rules[subset].wanted;
}

/* ---- Writing ---- */

static void put_field(ent_scribe *out, const ent_entity *entity, uint32_t bit, uint32_t *next_bit,
                      bool is_change)
{
    const ent_property *property = &entity->type->layout->properties[bit];
    const void *value = ent_get(entity, property);
    for (size_t room = FIRST_ROOM_BYTES; !out->status; room = 2 * (size_t)out->bytes.capacity) {
        ent_writer at = ent_scribe_open(out, room);
        if (at.status)
            return;
        ent_write_varint(&at, bit - *next_bit + 1);
        if (!ent_type_is_patched(property->type))
            ent_write_value(&at, property->type, value, false);
        else if (is_change)
            ent_write_unflushed_patch(&at, entity, bit);
        else
            ent_write_patch(&at, entity, bit, 0, false);
        ent_scribe_keep(out, &at);
        if (!at.status)
            break;
    }
    *next_bit = bit + 1;
}

void ent_put_fields(ent_scribe *out, const ent_entity *entity, ent_subset subset)
{
    const ent_layout *layout = entity->type->layout;
    for (uint32_t bit = 0, next_bit = 0; bit < layout->property_count; bit++) {
        if (is_in(&layout->properties[bit], subset))
            put_field(out, entity, bit, &next_bit, false);
    }
    ent_put_number(out, 0);
}

/* ---- Changes ---- */

void ent_remember_flushes(ent_resident *resident)
{
    if (!resident->has_history)
        ent_history_start(resident->entity);
    resident->has_history = true;
    ent_history_flush(resident->entity);
}

void ent_forget_flushes(ent_resident *resident)
{
    if (resident->has_history)
        ent_history_stop(resident->entity);
    resident->has_history = false;
}

/* Whether a dirty property may differ from what was last sent. */
static bool has_changed(const ent_resident *resident, uint32_t bit)
{
    return !resident->has_history || ent_history_is_unflushed(resident->entity, bit);
}

/* Fills `changed`, and returns a bit for each of the `wanted` subsets that has something in it. */
static uint32_t find_changes(const ent_resident *resident, uint32_t wanted, uint64_t *changed)
{
    const ent_layout *layout = resident->entity->type->layout;
    uint32_t found = 0;
    for (uint32_t word = 0; word < layout->mask_words; word++) {
        changed[word] = 0;
        for (uint64_t rest = *ent_dirty_word(resident->entity, word); rest; rest &= rest - 1) {
            uint32_t bit = word * 64 + ent_lowest_bit(rest), subsets = 0;
            for (ent_subset subset = ENT_SUBSET_GHOSTS; subset <= ENT_SUBSET_FOR_CELL; subset++)
                subsets |= (uint32_t)is_in(&layout->properties[bit], subset) << subset & wanted;
            if (subsets && has_changed(resident, bit)) {
                ent_mask_add(changed, bit);
                found |= subsets;
            }
        }
    }
    return found;
}

static void put_changes(ent_scribe *out, const ent_resident *resident, const uint64_t *changed,
                        ent_subset subset)
{
    const ent_layout *layout = resident->entity->type->layout;
    uint32_t next_bit = 0;
    if (subset != ENT_SUBSET_FOR_CELL)
        ent_put_number(out, ent_entity_space(resident->entity));
    for (ent_bits it = ent_bits_of(changed, layout->mask_words); ent_bits_next(&it);) {
        if (is_in(&layout->properties[it.bit], subset))
            put_field(out, resident->entity, it.bit, &next_bit, resident->has_history);
    }
    ent_put_number(out, 0);
}

static uint32_t wanted_subsets(const ent_cluster *cluster, const ent_resident *resident)
{
    bool is_home = ent_is_home(cluster, resident), has_cell = ent_has_cell(resident);
    return (uint32_t)(has_cell && resident->haunts.count) << ENT_SUBSET_GHOSTS |
           (uint32_t)(has_cell && !is_home) << ENT_SUBSET_FOR_BASE |
           (uint32_t)(is_home && !has_cell) << ENT_SUBSET_FOR_CELL;
}

void ent_flush(ent_cluster *cluster, ent_resident *resident)
{
    uint32_t wanted = wanted_subsets(cluster, resident);
    resident->flushed_call_count = cluster->world->call_count;
    if (!wanted)
        ent_forget_flushes(resident);
    if (!resident->entity->is_changed || !wanted)
        return;
    uint64_t changed[ENT_MAX_MASK_WORDS];
    uint32_t found = find_changes(resident, wanted, changed);
    if (ent_has_cell(resident) && resident->sent_space != ent_entity_space(resident->entity))
        found = wanted;
    resident->sent_space = ent_entity_space(resident->entity);
    if (found & 1 << ENT_SUBSET_GHOSTS) {
        put_changes(ent_begin(cluster, ENT_NOTE_GHOST_STATE, resident->id, resident->epoch),
                    resident, changed, ENT_SUBSET_GHOSTS);
        ent_send_to_haunts(cluster, resident);
    }
    if (found & 1 << ENT_SUBSET_FOR_BASE) {
        put_changes(ent_begin(cluster, ENT_NOTE_CELL_STATE, resident->id, resident->epoch),
                    resident, changed, ENT_SUBSET_FOR_BASE);
        ent_send(cluster, resident->home);
    }
    if (found & 1 << ENT_SUBSET_FOR_CELL && resident->cell.process != cluster->process) {
        put_changes(ent_begin(cluster, ENT_NOTE_BASE_STATE, resident->id, resident->cell.epoch),
                    resident, changed, ENT_SUBSET_FOR_CELL);
        ent_send(cluster, resident->cell.process);
    }
    ent_remember_flushes(resident);
}

/* ---- Reading ---- */

/* Returns whether it differs from what the entity has. */
static bool stage_field(ent_reader *in, ent_entity *entity, const ent_property *property)
{
    ent_stage *stage = &entity->world->stage;
    void *current = ent_at(entity, property->at), *value = NULL;
    ent_decoder decoder = ent_decoder_of(in, stage->heap, false);
    if (in->status || !(value = ent_stage_value(stage, in, property->type, current)))
        return false;
    ent_read_value(&decoder, property->type, value);
    return !in->status && !ent_value_equal(property->type, current, value);
}

static ent_patches *patches_of(const ent_entity *entity)
{
    return &((ent_cluster *)entity->world->cluster)->patches;
}

/* An insert or a removal must not be done twice. */
static void stage_patch(ent_reader *in, ent_entity *entity, uint32_t bit, ent_subset subset)
{
    bool is_repeat = subset == ENT_SUBSET_FOR_GHOSTED_BASE &&
                     is_in(&entity->type->layout->properties[bit], ENT_SUBSET_GHOSTS);
    if (!is_repeat || !ent_skip_patch(in))
        ent_read_patch(patches_of(entity), in, entity, bit, false);
}

bool ent_read_fields(ent_reader *in, ent_entity *entity, ent_subset subset)
{
    const ent_layout *layout = entity->type->layout;
    uint64_t changed[ENT_MAX_MASK_WORDS];
    memset(changed, 0, layout->mask_words * sizeof *changed);
    for (uint32_t end = 0, step; (step = ent_read_at_most(in, layout->property_count - end));) {
        end += step;
        const ent_property *property = &layout->properties[end - 1];
        if (!ent_require(in, is_in(property, subset), ENT_ERR_MALFORMED))
            break;
        if (ent_type_is_patched(property->type))
            stage_patch(in, entity, end - 1, subset);
        else if (stage_field(in, entity, property))
            ent_mask_add(changed, end - 1);
    }
    if (in->status) {
        ent_stage_discard(&entity->world->stage);
        ent_patches_clear(patches_of(entity));
        return false;
    }
    ent_stage_commit(&entity->world->stage);
    ent_patches_commit(patches_of(entity));
    ent_patches_clear(patches_of(entity));
    for (ent_bits it = ent_bits_of(changed, layout->mask_words); ent_bits_next(&it);)
        ent_mark_dirty(entity, it.bit);
    return true;
}

/* Without the memory for a default, the value stays. */
void ent_keep_ghosted_fields(ent_entity *entity)
{
    const ent_layout *layout = entity->type->layout;
    ent_heap *heap = &entity->world->values;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        const void *given = ent_entity_type_default(entity->type, property);
        ent_temporary fresh;
        if (is_in(property, ENT_SUBSET_GHOSTS) || !given ||
            ent_temporary_init(&fresh, heap, property->type))
            continue;
        if (!ent_value_clone(heap, property->type, fresh.value, given) &&
            !ent_value_equal(property->type, fresh.value, ent_get(entity, property))) {
            ent_temporary_swap(&fresh, ent_at(entity, property->at));
            ent_mark(entity, bit);
        }
        ent_temporary_fini(&fresh, heap);
    }
}
