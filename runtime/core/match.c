/* Identity is the name: which thing in one schema is which in another. */
#include "evolve.h"

typedef struct names {
    const char *name, *was;
} names;

/* The entity types, properties or members of one side. */
typedef struct roster {
    names (*get)(const void *items, uint32_t index);
    const void *items;
    uint32_t count;
} roster;

static bool lists(const char *was, const char *name, size_t size)
{
    while (was && *was) {
        size_t word = strcspn(was, " ");
        if (word == size && memcmp(was, name, size) == 0)
            return true;
        was += word + (was[word] == ' ');
    }
    return false;
}

/* The evidence that two things with different names are one, strongest first. */
typedef enum kinship {
    TO_WAS_FROM,
    FROM_WAS_TO,
    BOTH_WERE_ONE,
    STRANGERS
} kinship;

static kinship kinship_of(names from, names to)
{
    if (!from.was && !to.was)
        return STRANGERS;
    if (lists(to.was, from.name, strlen(from.name)))
        return TO_WAS_FROM;
    if (lists(from.was, to.name, strlen(to.name)))
        return FROM_WAS_TO;
    for (const char *was = from.was; was && *was;) {
        size_t word = strcspn(was, " ");
        if (lists(to.was, was, word))
            return BOTH_WERE_ONE;
        was += word + (was[word] == ' ');
    }
    return STRANGERS;
}

/* Starts at `hint`, since most edits move little. Returns the count when there is none. */
static uint32_t find(roster side, const char *name, uint32_t hint)
{
    for (uint32_t step = 0; step < side.count; step++) {
        uint32_t offset = step % 2 ? side.count - (step + 1) / 2 : step / 2;
        uint32_t index = (hint + offset) % side.count;
        if (strcmp(name, side.get(side.items, index).name) == 0)
            return index;
    }
    return side.count;
}

/* The closest kin in `side` of one of `home`'s items. What has its name on both sides is no part of
 * a rename. Names break a tie, so that the order of a schema never matters. */
static uint32_t find_kin(roster home, uint32_t index, roster side, bool is_home_from)
{
    names wanted = home.get(home.items, index);
    uint32_t best = side.count;
    kinship closest = STRANGERS;
    for (uint32_t i = 0; i < side.count; i++) {
        names other = side.get(side.items, i);
        kinship kin = is_home_from ? kinship_of(wanted, other) : kinship_of(other, wanted);
        if (kin == STRANGERS || kin > closest || find(home, other.name, i) < home.count)
            continue;
        if (kin < closest || strcmp(other.name, side.get(side.items, best).name) < 0) {
            best = i;
            closest = kin;
        }
    }
    return best;
}

static uint32_t match(roster from, uint32_t index, roster to)
{
    uint32_t found = find(to, from.get(from.items, index).name, index);
    if (found < to.count)
        return found;
    found = find_kin(from, index, to, true);
    return found < to.count && find_kin(to, found, from, false) == index ? found : to.count;
}

static names entity_type_names(const void *items, uint32_t index)
{
    const ent_entity_type *type = ((const ent_entity_type *const *)items)[index];
    return (names){type->name, type->was};
}

static names property_names(const void *items, uint32_t index)
{
    const ent_property *property = (const ent_property *)items + index;
    return (names){property->name, property->was};
}

static names member_names(const void *items, uint32_t index)
{
    const ent_member *member = (const ent_member *)items + index;
    return (names){member->name, member->was};
}

const ent_entity_type *ent_match_entity_type(const ent_schema *from_schema,
                                             const ent_entity_type *from, const ent_schema *to)
{
    uint32_t found = match((roster){entity_type_names, from_schema->types, from_schema->type_count},
                           from->index, (roster){entity_type_names, to->types, to->type_count});
    return found < to->type_count ? to->types[found] : NULL;
}

const ent_entity_type *ent_match_entity_lineage(const ent_schema *from_schema,
                                                const ent_entity_type *from, const ent_schema *to)
{
    const ent_entity_type *found = NULL;
    for (; from && !found; from = from->parent)
        found = ent_match_entity_type(from_schema, from, to);
    return found;
}

const ent_property *ent_match_property(const ent_layout *from_layout, const ent_property *from,
                                       const ent_layout *to)
{
    uint32_t found =
        match((roster){property_names, from_layout->properties, from_layout->property_count},
              (uint32_t)(from - from_layout->properties),
              (roster){property_names, to->properties, to->property_count});
    return found < to->property_count ? &to->properties[found] : NULL;
}

const ent_member *ent_match_member(const ent_type *from_type, const ent_member *from,
                                   const ent_type *to)
{
    uint32_t found = match((roster){member_names, from_type->members, from_type->member_count},
                           (uint32_t)(from - from_type->members),
                           (roster){member_names, to->members, to->member_count});
    return found < to->member_count ? &to->members[found] : NULL;
}

typedef struct methods_of_side {
    const ent_method *methods;
    uint8_t side;
} methods_of_side;

static names method_names(const void *items, uint32_t index)
{
    const methods_of_side *all = items;
    const ent_method *method = &all->methods[index];
    return method->side == all->side ? (names){method->name, method->was} : (names){"", NULL};
}

const ent_method *ent_match_method(const ent_layout *from_layout, const ent_method *from,
                                   const ent_layout *to)
{
    methods_of_side had = {from_layout->methods, from->side}, has = {to->methods, from->side};
    uint32_t found = match((roster){method_names, &had, from_layout->method_count},
                           (uint32_t)(from - from_layout->methods),
                           (roster){method_names, &has, to->method_count});
    bool is_found = found < to->method_count && to->methods[found].side == from->side;
    return is_found ? &to->methods[found] : NULL;
}
