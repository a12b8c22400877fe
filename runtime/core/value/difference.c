/* Stamps what differs between a value and the one that is about to replace it, so that writing a
 * whole container back costs its receivers no more than editing it would. */
#include "stamps.h"

/* Once the value goes whole, there is no more to find. */
static bool is_whole(const ent_stamper *stamper, const ent_stamp *stamp)
{
    return stamp->changed == stamper->version && !stamp->inner;
}

enum {
    RUN_BYTES = 256 /* of items with no pooled storage, which are compared at once */
};

/* How many of `count` items are the same in both, before the first that is not. With `direction` -1
 * the pointers are to their ends, and it counts back from there. */
static uint32_t count_same(const ent_type *item, const uint8_t *had, const uint8_t *has,
                           uint32_t count, int direction)
{
    uint32_t same = 0, run = 1;
    if (count > 1 && !ent_type_is_pooled(item))
        run += RUN_BYTES / item->size;
    while (same < count) {
        run = run < count - same ? run : count - same;
        ptrdiff_t at = (ptrdiff_t)((size_t)same * item->size);
        if (direction < 0)
            at = -at - (ptrdiff_t)((size_t)run * item->size);
        if (run == 1 ? ent_value_equal(item, had + at, has + at)
                     : memcmp(had + at, has + at, (size_t)run * item->size) == 0)
            same += run;
        else if (run > 1)
            run = 1;
        else
            break;
    }
    return same;
}

/* Returns how many entries are as they were, as compare_children does for other parts. */
static uint32_t compare_entries(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                                const ent_children *had, const ent_children *has)
{
    const ent_member *member = ent_map_value(type);
    uint32_t same = 0;
    for (uint32_t i = 0, j = 0; (i < had->count || j < has->count) && !is_whole(stamper, stamp);) {
        int order = i == had->count ? 1 : -1;
        if (i < had->count && j < has->count)
            order = ent_key_compare(ent_entry_key(type, ent_child(had, i)),
                                    ent_entry_key(type, ent_child(has, j)));
        if (order < 0) {
            ent_stamp_replace(stamper, ent_stamp_child(stamper, stamp, type, had, i++));
        } else if (order > 0) {
            ent_stamp_replace(stamper, ent_stamp_child(stamper, stamp, type, has, j++));
        } else {
            const uint8_t *before = ent_child(had, i++) + member->offset;
            const uint8_t *after = ent_child(has, j++) + member->offset;
            if (ent_value_equal(member->type, before, after))
                same++;
            else
                ent_stamp_difference(stamper, ent_stamp_child(stamper, stamp, type, has, j - 1),
                                     member->type, before, after);
        }
    }
    return same;
}

static uint32_t compare_children(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                                 const ent_children *had, const ent_children *has, uint32_t start,
                                 uint32_t end)
{
    uint32_t same = 0;
    for (uint32_t i = start; i < end && !is_whole(stamper, stamp);) {
        const ent_type *child = ent_child_type(has, i);
        uint32_t alike = has->item ? end - i : 1;
        uint32_t run = count_same(child, ent_child(had, i), ent_child(has, i), alike, 1);
        same += run;
        i += run;
        if (run == alike)
            continue;
        ent_stamp_difference(stamper, ent_stamp_child(stamper, stamp, type, has, i), child,
                             ent_child(had, i), ent_child(has, i));
        i++;
    }
    return same;
}

/* For a list of another length. The items that came or went lie just before the longest ending that
 * both lists have, after the start that both have. */
static uint32_t compare_resized(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                                const ent_children *had, const ent_children *has)
{
    uint32_t shared = had->count < has->count ? had->count : has->count;
    uint32_t start = count_same(type->item, had->memory, has->memory, shared, 1);
    uint32_t ending = count_same(type->item, ent_child(had, had->count), ent_child(has, has->count),
                                 shared - start, -1);
    uint32_t end = shared - ending;
    if (has->count > shared)
        ent_stamp_insert(stamper, stamp, end, has->count - shared, has->count);
    else
        ent_stamp_remove(stamper, stamp, end, had->count - shared, has->count);
    return start + ending + compare_children(stamper, stamp, type, had, has, start, end);
}

static bool has_only_changed_leaves(const ent_children *had, const ent_children *has)
{
    for (uint32_t i = 0; i < has->count; i++) {
        const ent_type *field = ent_child_type(has, i);
        if (ent_type_is_composite(field) ||
            ent_value_equal(field, ent_child(had, i), ent_child(has, i)))
            return false;
    }
    return true;
}

/* Returns how many parts are as they were. */
static uint32_t compare_parts(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                              const ent_children *had, const ent_children *has)
{
    if (type->kind == ENT_KIND_MAP)
        return compare_entries(stamper, stamp, type, had, has);
    if (had->count != has->count)
        return compare_resized(stamper, stamp, type, had, has);
    return compare_children(stamper, stamp, type, had, has, 0, has->count);
}

/* When every part is a leaf that changed, naming each one would only add bytes. */
void ent_stamp_difference(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                          const void *had, const void *has)
{
    if (!stamp || !ent_type_is_composite(type)) {
        ent_stamp_replace(stamper, stamp);
        return;
    }
    ent_children before = ent_children_of(type, had), after = ent_children_of(type, has);
    if (before.arm != after.arm || !before.count || !after.count ||
        (after.members && has_only_changed_leaves(&before, &after))) {
        ent_stamp_replace(stamper, stamp);
        return;
    }
    uint32_t same = compare_parts(stamper, stamp, type, &before, &after);
    if (!same && after.item && !ent_type_is_composite(after.item))
        ent_stamp_replace(stamper, stamp);
}
