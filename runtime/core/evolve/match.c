/* Identity is the name: which thing in one schema is which in another. */
#include "evolve.h"

#include "value/value.h"

/* The evidence that two things with different names are one, strongest first. */
typedef enum rename_evidence {
    TO_WAS_FROM,
    FROM_WAS_TO,
    BOTH_WERE_ONE,
    NO_EVIDENCE
} rename_evidence;

/* The search in `side` for the other name of one of `home`'s items. */
typedef struct rename_match {
    ent_names *names;
    const ent_name_list *home, *side;
    uint32_t best;
    rename_evidence closest;
} rename_match;

static const char *name_at(const ent_name_list *list, uint32_t index)
{
    return list->get(list->items, index).name;
}

/* What has its name on both sides is no part of a rename. Names break a tie, so that the order of a
 * schema never matters. */
static void consider(rename_match *search, const char *word, size_t size, bool is_former,
                     rename_evidence evidence)
{
    ent_name_search each = {search->side, word, size, .is_former = is_former};
    for (uint32_t last = UINT32_MAX;
         evidence <= search->closest && ent_name_search_next(search->names, &each);
         last = each.index) {
        const char *name = name_at(search->side, each.index);
        if (each.index != last &&
            (evidence < search->closest || strcmp(name, name_at(search->side, search->best)) < 0) &&
            ent_names_find(search->names, search->home, name, false) == search->home->count) {
            search->best = each.index;
            search->closest = evidence;
        }
    }
}

/* Returns the count when there is none. The answer is remembered, since any number of a peer's
 * things may claim the same past. */
static uint32_t find_renamed(ent_names *names, const ent_name_list *home, uint32_t index,
                             const ent_name_list *side, bool is_home_from)
{
    rename_match search = {names, home, side, side->count, NO_EVIDENCE};
    const char *question = (const char *)home->items + (size_t)2 * index + is_home_from, *word;
    if (!side->count || ent_names_recall(names, question, side->items, &search.best))
        return search.best;
    ent_naming wanted = home->get(home->items, index);
    consider(&search, wanted.name, strlen(wanted.name), true,
             is_home_from ? TO_WAS_FROM : FROM_WAS_TO);
    for (size_t size; (size = ent_next_former_name(&wanted.was, &word));) {
        consider(&search, word, size, false, is_home_from ? FROM_WAS_TO : TO_WAS_FROM);
        consider(&search, word, size, true, BOTH_WERE_ONE);
    }
    if (side->count > ENT_MAX_SEARCHED_NAMES)
        ent_names_remember(names, question, side->items, search.best);
    return search.best;
}

uint32_t ent_match(ent_names *names, ent_name_list from, uint32_t index, ent_name_list to)
{
    const char *name = name_at(&from, index);
    /* Most things stay where they were. */
    if (index < to.count && to.get(to.items, index).side == to.side &&
        strcmp(name, name_at(&to, index)) == 0)
        return index;
    uint32_t found = ent_names_find(names, &to, name, false);
    if (found < to.count)
        return found;
    found = find_renamed(names, &from, index, &to, true);
    return found < to.count && find_renamed(names, &to, found, &from, false) == index ? found
                                                                                      : to.count;
}

/* A peer may give one name to many types, and each that matches costs a client memory. */
const ent_entity_type *ent_match_entity_type(ent_names *names, const ent_schema *from_schema,
                                             const ent_entity_type *from, const ent_schema *to)
{
    ent_name_list had = ent_name_list_of_types(from_schema);
    if (ent_names_find(names, &had, from->name, false) != from->index)
        return NULL;
    uint32_t found = ent_match(names, had, from->index, ent_name_list_of_types(to));
    return found < to->type_count ? to->types[found] : NULL;
}

const ent_property *ent_match_property(ent_names *names, const ent_layout *from_layout,
                                       const ent_property *from, const ent_layout *to)
{
    uint32_t found =
        ent_match(names, ent_name_list_of_properties(from_layout),
                  (uint32_t)(from - from_layout->properties), ent_name_list_of_properties(to));
    return found < to->property_count ? &to->properties[found] : NULL;
}

const ent_member *ent_match_member(ent_names *names, const ent_type *from_type,
                                   const ent_member *from, const ent_type *to)
{
    uint32_t found = ent_match(names, ent_name_list_of_members(from_type),
                               (uint32_t)(from - from_type->members), ent_name_list_of_members(to));
    return found < to->member_count ? &to->members[found] : NULL;
}

/* The compiler allows no longer chain, but a peer's may be a cycle. */
const ent_member *ent_match_or_fall_back(ent_names *names, const ent_type *from_type,
                                         const ent_member **from, const ent_type *to)
{
    for (uint32_t steps = 0; *from && steps <= ENT_MAX_DEPTH; steps++) {
        const ent_member *match = ent_match_member(names, from_type, *from, to);
        if (match)
            return match;
        *from = ent_fallback_of(from_type, *from);
    }
    return NULL;
}

const ent_method *ent_match_method(ent_names *names, const ent_layout *from_layout,
                                   const ent_method *from, const ent_layout *to)
{
    ent_name_list had = ent_name_list_of_methods(from_layout, (ent_side)from->side);
    ent_name_list has = ent_name_list_of_methods(to, (ent_side)from->side);
    uint32_t found = ent_match(names, had, (uint32_t)(from - from_layout->methods), has);
    return found < to->method_count ? &to->methods[found] : NULL;
}
