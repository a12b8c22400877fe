/* Makes the steps of a patch into steps for a value of another type. The new values come from the
 * source, which has had the patch; the target has not, and is only looked at. */
#include "convert_patch.h"

#include "convert.h"

typedef struct converter {
    ent_names *names;
    ent_patches *to;
    const ent_patches *from;
} converter;

/* One part on both sides. */
typedef struct part_pair {
    const ent_type *from, *to;
    const uint8_t *source;
    const uint8_t *target; /* NULL if it is new */
} part_pair;

/* What a list or map gains and loses. */
typedef struct tally {
    uint32_t gained, lost;
} tally;

static ent_status convert_part(const converter *self, uint32_t step, part_pair part);

static const ent_step *step_at(const converter *self, uint32_t step)
{
    return &self->from->steps.items[step];
}

/* The key of a step in the source's map. One that was added has moved there. */
static const void *key_of(const converter *self, const ent_step *step, part_pair map)
{
    if (step->kind == ENT_STEP_ERASE)
        return ent_step_key(self->from, step);
    return ent_slot_item(map.from, (const ent_slot *)map.source, step->index);
}

/* For a step in a struct, or in a map whose keys are enums: the two types whose members it may
 * name. Returns the source's member; NULL for any other step. */
static const ent_member *member_of(const converter *self, const ent_step *step, part_pair *whole)
{
    if (whole->from->kind == ENT_KIND_STRUCT)
        return &whole->from->members[step->index];
    if (whole->from->kind != ENT_KIND_MAP || step->key_type->kind != ENT_KIND_ENUM)
        return NULL;
    const void *key = key_of(self, step, *whole);
    whole->from = step->key_type;
    whole->to = ent_map_key_type(whole->to);
    return ent_enum_member(whole->from, ent_integer_load(whole->from, key));
}

/* A peer's schema may give two members one name, and two steps must not go to one place. */
static bool has_own_place(const converter *self, const ent_step *step, part_pair whole)
{
    const ent_member *had = member_of(self, step, &whole);
    const ent_member *has = had ? ent_match_member(self->names, whole.from, had, whole.to) : NULL;
    return !has || ent_match_member(self->names, whole.to, has, whole.from) == had;
}

/* Several keys may fall back to one, and then a step can change which of their entries shows. */
static bool may_share_key(const converter *self, const ent_step *step, part_pair map)
{
    if (map.from->kind != ENT_KIND_MAP || !step->key_type->fallbacks)
        return false;
    return step->kind == ENT_STEP_ERASE ||
           ent_key_falls_back(self->names, ent_map_key_type(map.to), step->key_type,
                              key_of(self, step, map));
}

static bool has_same_arm(const converter *self, part_pair whole, uint32_t had, uint32_t has)
{
    return ent_match_member(self->names, whole.from, &whole.from->members[had], whole.to) ==
           &whole.to->members[has];
}

/* Whether the target has the shape that the source had before the steps inside this one. */
static bool can_follow(const converter *self, uint32_t step, part_pair whole)
{
    ent_children had = ent_children_of(whole.from, whole.source);
    ent_children has = ent_children_of(whole.to, whole.target);
    uint32_t old_count = had.count;
    for (uint32_t i = step + 1; i < step_at(self, step)->end; i = ent_step_after(self->from, i)) {
        const ent_step *inner = step_at(self, i);
        if (inner->kind == ENT_STEP_INSERT)
            old_count -= inner->count;
        else if (inner->kind == ENT_STEP_REMOVE)
            old_count += inner->count;
        else if (!has_own_place(self, inner, whole) || may_share_key(self, inner, whole))
            return false;
    }
    switch (whole.to->kind) {
    case ENT_KIND_STRUCT:
    case ENT_KIND_MAP:
        return true;
    case ENT_KIND_ARRAY:
        return has.count >= old_count;
    case ENT_KIND_VARIANT:
        return has.count && has_same_arm(self, whole, had.arm, has.arm);
    default:
        return has.count == old_count;
    }
}

static ent_status convert_entry(const converter *self, uint32_t step, part_pair map, tally *change)
{
    const ent_step *from = step_at(self, step);
    const ent_type *key_type = ent_map_key_type(map.to);
    bool is_erased = from->kind == ENT_STEP_ERASE;
    void *key = NULL;
    if (!ent_patches_add_step(self->to, is_erased ? ENT_STEP_ERASE : ENT_STEP_INSIDE, 0) ||
        !(key = ent_patches_add_key(self->to, key_type)))
        return ENT_ERR_MEMORY;
    const uint8_t *entry = key_of(self, from, map);
    ent_status status =
        ent_value_convert(self->names, self->to->heap, key_type, key, from->key_type, entry);
    if (status)
        return status;
    uint32_t index;
    const ent_slot *target = (const ent_slot *)map.target;
    bool is_present = ent_map_search(map.to, target, ent_entry_key(map.to, key), &index);
    if (is_erased) {
        change->lost += is_present;
        if (!is_present)
            ent_patches_drop_step(self->to);
        return ENT_OK;
    }
    const ent_member *had = ent_map_value(map.from), *has = ent_map_value(map.to);
    part_pair value = {had->type, has->type, entry + had->offset, NULL};
    if (is_present)
        value.target = ent_slot_item(map.to, target, index) + has->offset;
    change->gained += !is_present;
    return convert_part(self, step, value);
}

static ent_status convert_child(const converter *self, uint32_t step, part_pair whole,
                                tally *change)
{
    const ent_step *from = step_at(self, step);
    ent_children had = ent_children_of(whole.from, whole.source);
    ent_children has = ent_children_of(whole.to, whole.target);
    uint32_t index = from->index, old_index = from->old_index;
    if (had.members) {
        const ent_member *member =
            ent_match_member(self->names, whole.from, &had.members[index], whole.to);
        if (!member)
            return ENT_OK;
        index = old_index = (uint32_t)(member - has.members);
    }
    bool is_splice = from->kind == ENT_STEP_INSERT || from->kind == ENT_STEP_REMOVE;
    ent_step *made =
        ent_patches_add_step(self->to, is_splice ? from->kind : ENT_STEP_INSIDE, index);
    if (!made)
        return ENT_ERR_MEMORY;
    made->old_index = old_index;
    if (is_splice) {
        made->count = from->count;
        *(from->kind == ENT_STEP_INSERT ? &change->gained : &change->lost) += from->count;
        return ENT_OK;
    }
    part_pair child = {from->type, ent_child_type(&has, index), ent_child(&had, from->index), NULL};
    if (from->kind == ENT_STEP_INSIDE)
        child.target = ent_child(&has, old_index);
    return convert_part(self, step, child);
}

static ent_status convert_whole(const converter *self, part_pair part)
{
    void *value = ent_patches_add_value(self->to, part.to);
    if (!value)
        return ENT_ERR_MEMORY;
    return ent_value_convert(self->names, self->to->heap, part.to, value, part.from, part.source);
}

static ent_status convert_into_optional(const converter *self, uint32_t step, part_pair part)
{
    ent_children held = ent_children_of(part.to, part.target);
    uint32_t own = self->to->steps.count - 1;
    if (!held.count)
        return convert_whole(self, part);
    if (!ent_patches_add_step(self->to, ENT_STEP_INSIDE, 0))
        return ENT_ERR_MEMORY;
    ent_status status =
        convert_part(self, step, (part_pair){part.from, held.item, part.source, held.memory});
    return status ? status : ent_patches_end_step(self->to, own, part.to, part.target, 0, 0);
}

/* Completes the target's last step, which is for this part. */
static ent_status convert_part(const converter *self, uint32_t step, part_pair part)
{
    if (step_at(self, step)->kind == ENT_STEP_REPLACE || !part.target)
        return convert_whole(self, part);
    if (ent_becomes_optional(part.from, part.to))
        return convert_into_optional(self, step, part);
    if (!ent_kinds_fit(part.from, part.to) || !can_follow(self, step, part))
        return convert_whole(self, part);

    uint32_t own = self->to->steps.count - 1;
    tally change = {0, 0};
    for (uint32_t i = step + 1; i < step_at(self, step)->end; i = ent_step_after(self->from, i)) {
        ent_status status = part.to->kind == ENT_KIND_MAP ? convert_entry(self, i, part, &change)
                                                          : convert_child(self, i, part, &change);
        if (status)
            return status;
    }
    return ent_patches_end_step(self->to, own, part.to, part.target, change.gained, change.lost);
}

ent_status ent_patch_convert(ent_names *names, ent_patches *to, ent_entity *twin, uint32_t bit,
                             const ent_patches *from, const ent_patch *patch)
{
    const ent_property *had = &patch->entity->type->layout->properties[patch->bit];
    const ent_property *has = &twin->type->layout->properties[bit];
    uint32_t first = to->steps.count;
    if (patch->step == ENT_NO_STEP)
        return ENT_OK;
    ent_patch *made = ent_patches_add(to, twin, bit);
    if (!made || !ent_patches_add_step(to, ENT_STEP_INSIDE, 0))
        return ENT_ERR_MEMORY;
    part_pair whole = {had->type, has->type, ent_get(patch->entity, had), ent_get(twin, has)};
    ent_status status = convert_part(&(converter){names, to, from}, patch->step, whole);
    if (to->steps.count > first)
        made->step = first;
    return status;
}
