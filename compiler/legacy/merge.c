/* Works out what each unit holds once the engine has merged its files, and how much of the
 * structure can stay. The engine has one member of a name, and so does the result. */
#include "legacy/tree.h"

#include <string.h>

typedef struct merger {
    legacy_tree *tree;
    legacy_unit *unit;
    map entries; /* by key */
    map uses;    /* by slot or component name */
    map reached; /* by name */
    bool loses_parent;
} merger;

static legacy_use *add_use(merger *into, legacy_link link)
{
    legacy_use *use = ARENA_NEW(into->tree->memory, legacy_use);
    use->link = link;
    const char *key =
        link.slot ? arena_format(into->tree->memory, "%s:", link.slot) : link.unit->name;
    if (map_add(&into->uses, key, use))
        return nullptr;
    VEC_PUSH(into->tree->memory, into->unit->uses, use);
    return use;
}

static legacy_entry *append(merger *into, legacy_entry entry)
{
    legacy_entry *copy = ARENA_NEW(into->tree->memory, legacy_entry);
    *copy = entry;
    map_set(&into->entries, entry.member->key, copy);
    VEC_PUSH(into->tree->memory, into->unit->entries, copy);
    return copy;
}

/* A component cannot be listed less one member. */
static void flatten(merger *into, legacy_use *use, span where)
{
    if (!use || use->is_flattened)
        return;
    use->is_flattened = true;
    report_warning(&into->tree->log, where,
                   "%s has this twice, so it holds the members of %s as its own", into->unit->name,
                   use->link.unit->name);
}

static void remove_entry(merger *into, legacy_entry *entry, span where)
{
    entry->is_replaced = true;
    if (entry->is_inherited && !into->loses_parent) {
        into->loses_parent = true;
        report_warning(&into->tree->log, where,
                       "an inherited property cannot change, so %s repeats the members of %s "
                       "instead of inheriting them",
                       into->unit->name, into->unit->parent->name);
    }
    flatten(into, entry->use, where);
}

static bool same_but_for_value(const legacy_member *a, const legacy_member *b)
{
    bool same_detail =
        a->detail && b->detail ? !strcmp(a->detail, b->detail) : a->detail == b->detail;
    return strcmp(a->type->resolved, b->type->resolved) == 0 && a->flags == b->flags &&
           same_detail && (a->utype == b->utype || !b->utype);
}

static void merge_method(merger *into, const legacy_entry *earlier, legacy_entry later)
{
    const legacy_member *a = earlier->member, *b = later.member;
    bool is_same = strcmp(a->signature, b->signature) == 0 && a->flags == b->flags;
    report_warning(&into->tree->log, b->where, "%s",
                   is_same ? "the method is defined twice alike, and is written once"
                           : "the method is defined twice, differently; the first is kept");
    flatten(into, later.use, b->where);
}

static void merge_entry(merger *into, legacy_entry later)
{
    legacy_entry *earlier = map_get(&into->entries, later.member->key);
    span where = later.member->where;
    if (!earlier) {
        append(into, later);
    } else if (!later.member->type) {
        merge_method(into, earlier, later);
    } else if ((earlier->use || earlier->is_inherited) &&
               same_but_for_value(earlier->member, later.member)) {
        report_warning(&into->tree->log, where,
                       "the property is defined again, which only sets its default");
        earlier->value = later.value;
        flatten(into, later.use, where);
    } else {
        report_warning(&into->tree->log, where, "the property replaces an earlier one of its name");
        remove_entry(into, earlier, where);
        append(into, later);
    }
}

/* Lists a component, and with it those that hold its members whose names clash. */
static void list_component(merger *into, legacy_link link, bool joins)
{
    arena *memory = into->tree->memory;
    const legacy_unit *component = link.unit;
    legacy_use *use = add_use(into, link);
    if (!use) {
        if (link.slot)
            report_warning(&into->tree->log, link.where,
                           "the slot is defined twice; the first is kept");
        return;
    }
    use->is_flattened = into->unit->role == LEGACY_COMPONENT && component->root;
    for (size_t i = 0; joins && i < component->entries.count; i++) {
        const legacy_entry *entry = component->entries.items[i];
        legacy_entry listed = {.member = entry->member, .value = entry->value, .use = use};
        listed.listed_value = entry->value;
        if (legacy_entry_is_direct(entry))
            merge_entry(into, listed);
    }
    for (size_t i = 0; component->role == LEGACY_COMPONENT && i < component->uses.count; i++) {
        legacy_link extra = component->uses.items[i]->link;
        if (extra.unit->root)
            continue;
        extra.slot =
            link.slot ? arena_format(memory, "%s%s", link.slot, extra.unit->name) : nullptr;
        list_component(into, extra, joins);
    }
}

static bool has_saved_field(const legacy_unit *component)
{
    for (size_t i = 0; i < component->entries.count; i++) {
        const legacy_member *member = component->entries.items[i]->member;
        if (member->type && (member->flags & ENT_PROPERTY_PERSISTENT))
            return true;
    }
    return false;
}

static legacy_unit *unsaved_child(legacy_tree *tree, legacy_unit *component, span where)
{
    if (!component->unsaved) {
        legacy_unit *child = ARENA_NEW(tree->memory, legacy_unit);
        const char *name = arena_format(tree->memory, "%sUnsaved", component->name);
        *child = (legacy_unit){.role = LEGACY_COMPONENT, .parent = component, .is_unsaved = true};
        child->name = legacy_claim(tree, name, "Component", where);
        child->where = where;
        child->entries = component->entries;
        child->uses = component->uses;
        component->unsaved = child;
    }
    return component->unsaved;
}

static void merge_components(merger *into, const legacy_unit *from)
{
    for (size_t i = 0; i < from->components.count; i++) {
        legacy_link link = from->components.items[i];
        if (into->unit->role == LEGACY_COMPONENT) {
            report_warning(&into->tree->log, link.where,
                           "a component cannot hold another, so this is left out of %s",
                           into->unit->name);
            continue;
        }
        if (link.slot && !legacy_read_bool(into->tree, xml_child(link.node, "Persistent"), true) &&
            has_saved_field(link.unit))
            link.unit = unsaved_child(into->tree, link.unit, link.where);
        list_component(into, link, !link.slot && !link.is_attached);
    }
}

/* A later level replaces an earlier one of its name. */
static void merge_placement(merger *into, const legacy_levels *levels, legacy_motion motion,
                            const double *appeal)
{
    legacy_levels *held = &into->unit->levels;
    for (size_t i = 0; i < levels->count; i++) {
        size_t at = 0;
        while (at < held->count && strcmp(held->items[at].name, levels->items[i].name) != 0)
            at++;
        if (at < held->count)
            held->items[at] = levels->items[i];
        else if (held->count <= ENT_MAX_LEVELS)
            VEC_PUSH(into->tree->memory, *held, levels->items[i]);
    }
    if (motion != LEGACY_UNPLACED)
        into->unit->motion = motion;
    if (appeal)
        into->unit->appeal = appeal;
}

static bool reach(merger *into, legacy_unit *interface)
{
    if (map_add(&into->reached, interface->name, interface))
        return false;
    VEC_PUSH(into->tree->memory, into->unit->reached, interface);
    return true;
}

/* `is_listed` is false for an interface that comes as the parent of another. */
static void merge_interface(merger *into, legacy_link link, bool is_listed)
{
    legacy_unit *interface = link.unit;
    if (!reach(into, interface))
        return;
    for (size_t i = 0; i < interface->interfaces.count; i++)
        merge_interface(into, interface->interfaces.items[i], !interface->is_child);
    if (is_listed)
        list_component(into, link, true);
    merge_components(into, interface);
    merge_placement(into, &interface->own_levels, interface->own_motion, interface->own_appeal);
}

static void inherit(merger *into, const legacy_unit *parent)
{
    map copies = {.memory = into->tree->memory};
    for (size_t i = 0; i < parent->reached.count; i++)
        reach(into, parent->reached.items[i]);
    for (size_t i = 0; i < parent->uses.count; i++) {
        const legacy_use *use = parent->uses.items[i];
        legacy_use *copy = add_use(into, use->link);
        if (!copy)
            continue;
        copy->is_inherited = true;
        copy->is_flattened = use->is_flattened;
        map_add_bytes(&copies, &use, sizeof(void *), copy);
    }
    for (size_t i = 0; i < parent->entries.count; i++) {
        const legacy_entry *entry = parent->entries.items[i];
        if (entry->is_replaced)
            continue;
        legacy_entry *copy = append(into, *entry);
        copy->use = entry->use ? map_get_bytes(&copies, &entry->use, sizeof(void *)) : nullptr;
        copy->inherited_value = entry->value;
        copy->is_inherited = true;
    }
    merge_placement(into, &parent->levels, parent->motion, parent->appeal);
}

static void drop_parent(legacy_unit *unit)
{
    unit->parent = nullptr;
    for (size_t i = 0; i < unit->uses.count; i++)
        unit->uses.items[i]->is_inherited = false;
    for (size_t i = 0; i < unit->entries.count; i++)
        unit->entries.items[i]->is_inherited = false;
}

static void merge_unit(legacy_tree *tree, legacy_unit *unit)
{
    merger into = {.tree = tree, .unit = unit};
    into.entries.memory = into.uses.memory = into.reached.memory = tree->memory;
    if (unit->parent)
        inherit(&into, unit->parent);
    for (size_t i = 0; unit->role != LEGACY_INTERFACE && i < unit->interfaces.count; i++)
        merge_interface(&into, unit->interfaces.items[i], true);
    /* KBEngine reads the parent's levels after the interfaces'. */
    if (unit->parent && tree->dialect == LEGACY_KBENGINE)
        merge_placement(&into, &unit->parent->levels, LEGACY_UNPLACED, nullptr);
    for (size_t i = 0; i < unit->members.count; i++) {
        legacy_member *member = unit->members.items[i];
        merge_entry(&into, (legacy_entry){.member = member, .value = member->value});
    }
    if (unit->role == LEGACY_ENTITY)
        merge_components(&into, unit);
    merge_placement(&into, &unit->own_levels, unit->own_motion, unit->own_appeal);
    if (into.loses_parent)
        drop_parent(unit);
}

static void walk_interfaces(const legacy_unit *holder, const legacy_unit *from)
{
    if (from->parent)
        walk_interfaces(holder, from->parent);
    for (size_t i = 0; i < from->interfaces.count; i++) {
        legacy_unit *interface = from->interfaces.items[i].unit;
        if (interface->walker == holder) {
            interface->is_reached_twice = true;
        } else {
            interface->walker = holder;
            walk_interfaces(holder, interface);
        }
    }
}

/* An interface's only interface becomes its parent, unless some holder would then have it twice. */
static void adopt_parents(legacy_tree *tree)
{
    for (size_t i = 0; i < tree->units.count; i++)
        if (tree->units.items[i]->role != LEGACY_INTERFACE)
            walk_interfaces(tree->units.items[i], tree->units.items[i]);
    for (size_t i = 0; i < tree->units.count; i++) {
        legacy_unit *unit = tree->units.items[i];
        if (unit->role != LEGACY_INTERFACE || unit->interfaces.count != 1)
            continue;
        legacy_link *only = &unit->interfaces.items[0];
        unit->is_child = only->unit->root && !only->unit->is_reached_twice;
        if (unit->is_child) {
            unit->parent = only->unit;
            xml_move_comments(tree->memory, &only->above, &unit->above);
        }
    }
}

static void report_cut_lists(legacy_tree *tree, const legacy_unit *unit)
{
    for (size_t i = 0; i + 1 < unit->interfaces.count; i++) {
        const legacy_link *link = &unit->interfaces.items[i];
        if (link->unit->root && !xml_count(link->unit->root) && link[1].unit->root)
            report_warning(&tree->log, link->where,
                           "KBEngine reads no interface after an empty one; all are imported");
    }
}

/* What it holds, with what is in its slots and attached components, which are not among `entries`.
 */
static size_t member_count(const legacy_unit *unit)
{
    size_t count = unit->entries.count + unit->uses.count;
    for (size_t i = 0; i < unit->uses.count; i++) {
        const legacy_link *link = &unit->uses.items[i]->link;
        count += link->slot || link->is_attached ? link->unit->entries.count : 0;
    }
    return count;
}

void legacy_merge(legacy_tree *tree)
{
    adopt_parents(tree);
    for (size_t i = 0; i < tree->units.count; i++)
        if (!tree->units.items[i]->root)
            merge_unit(tree, tree->units.items[i]);
    static const legacy_role order[] = {LEGACY_INTERFACE, LEGACY_COMPONENT, LEGACY_ENTITY};
    for (size_t step = 0; step < COUNT_OF(order); step++) {
        for (size_t i = 0; i < tree->units.count; i++) {
            legacy_unit *unit = tree->units.items[i];
            if (unit->role != order[step] || !unit->root)
                continue;
            merge_unit(tree, unit);
            if (!report_count(&tree->log, TOTAL_MEMBERS, member_count(unit), unit->where))
                return;
            if (tree->dialect == LEGACY_KBENGINE)
                report_cut_lists(tree, unit);
        }
    }
}

static void add_held(arena *memory, const legacy_unit *unit, legacy_members *to)
{
    for (size_t i = 0; i < unit->entries.count; i++)
        if (legacy_entry_is_direct(unit->entries.items[i]))
            VEC_PUSH(memory, *to, unit->entries.items[i]->member);
}

legacy_members legacy_held_members(legacy_tree *tree, const legacy_unit *entity)
{
    legacy_members held = {};
    for (size_t i = 0; i < entity->uses.count; i++)
        if (!entity->uses.items[i]->is_flattened)
            add_held(tree->memory, entity->uses.items[i]->link.unit, &held);
    add_held(tree->memory, entity, &held);
    return held;
}

static void claim_utype(legacy_tree *tree, map *taken, legacy_member *member)
{
    const legacy_member *other = map_add_bytes(taken, &member->utype, sizeof member->utype, member);
    if (!other)
        return;
    report_warning(&tree->log, member->utype_where, "<Utype> is left out, because %s",
                   other == member ? "an entity holds this component twice"
                                   : "another property or method of the entity has this number");
    member->utype = 0;
}

void legacy_settle_utypes(legacy_tree *tree)
{
    for (size_t i = 0; i < tree->units.count; i++) {
        if (tree->units.items[i]->role != LEGACY_ENTITY)
            continue;
        legacy_members held = legacy_held_members(tree, tree->units.items[i]);
        map taken = {.memory = tree->memory};
        for (size_t j = 0; j < held.count; j++)
            if (held.items[j]->utype && held.items[j]->type)
                claim_utype(tree, &taken, held.items[j]);
        for (size_t j = 0; j < held.count; j++)
            if (held.items[j]->utype && !held.items[j]->type)
                claim_utype(tree, &taken, held.items[j]);
    }
}
