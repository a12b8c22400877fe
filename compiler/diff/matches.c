/* Which thing on one side is which on the other. evolve.h searches both lists for each answer, so
 * two lists are matched once, here: equal names by a table, and the rest in groups that share a
 * name or a former one. Nothing outside its group can sway what evolve.h says of a thing. */
#include "diff/diff.h"

#define NO_MATCH UINT32_MAX

/* Entities, fields or members. `get` gives the name and the former names of one. */
typedef struct roster {
    ent_member (*get)(const void *items, uint32_t index);
    const void *items;
    uint32_t count;
} roster;

/* One thing of either list. */
typedef struct node {
    ent_member names; /* `offset` is its index in its list */
    bool is_from;
    bool is_matched;
    struct node *leader; /* leads towards the head of its group, where it is NULL */
    struct node *next;   /* in its group, from the head on */
} node;

static void match_equal_names(arena *scratch, node *from, node *to, const node *end,
                              uint32_t *matches)
{
    map by_name = {.memory = scratch};
    map_reserve(&by_name, (size_t)(end - to));
    for (const node *each = to; each < end; each++)
        map_add(&by_name, each->names.name, each);
    for (node *each = from; each < to; each++) {
        node *same = map_get(&by_name, each->names.name);
        matches[each - from] = same ? same->names.offset : NO_MATCH;
        if (same)
            same->is_matched = each->is_matched = true;
    }
}

static node *head_of(node *each)
{
    for (; each->leader; each = each->leader)
        if (each->leader->leader)
            each->leader = each->leader->leader;
    return each;
}

static void share_name(map *holders, node *each, const char *name, size_t size)
{
    node *other = map_add_bytes(holders, name, size, each);
    if (other && head_of(other) != head_of(each))
        head_of(each)->leader = head_of(other);
}

static void form_groups(arena *scratch, node *nodes, const node *end)
{
    map holders = {.memory = scratch};
    for (node *each = nodes; each < end; each++) {
        if (each->is_matched)
            continue;
        share_name(&holders, each, each->names.name, strlen(each->names.name));
        for (const char *was = each->names.was; was && *was;) {
            size_t size = strcspn(was, " ");
            share_name(&holders, each, was, size);
            was += size + (was[size] == ' ');
        }
    }
    for (node *each = nodes; each < end; each++) {
        if (!each->leader)
            continue;
        each->next = head_of(each)->next;
        head_of(each)->next = each;
    }
}

static ent_type half_of(arena *scratch, const node *head, bool is_from)
{
    VEC(ent_member) members = {0};
    for (const node *each = head; each; each = each->next)
        if (each->is_from == is_from)
            VEC_PUSH(scratch, members, each->names);
    return (ent_type){.members = members.items, .member_count = (uint32_t)members.count};
}

static void match_group(arena *scratch, const node *head, uint32_t *matches)
{
    ent_type from = half_of(scratch, head, true), to = half_of(scratch, head, false);
    for (uint32_t i = 0; i < from.member_count; i++) {
        const ent_member *match = ent_match_member(&from, &from.members[i], &to);
        if (match)
            matches[from.members[i].offset] = match->offset;
    }
}

static void match_changed(roster from, roster to, uint32_t *matches)
{
    arena scratch = {0};
    size_t count = (size_t)from.count + to.count;
    node *nodes = ARENA_ARRAY(&scratch, node, count);
    for (size_t i = 0; i < count; i++) {
        nodes[i].is_from = i < from.count;
        const roster *side = nodes[i].is_from ? &from : &to;
        uint32_t index = (uint32_t)(nodes[i].is_from ? i : i - from.count);
        nodes[i].names = side->get(side->items, index);
        nodes[i].names.offset = index;
    }
    match_equal_names(&scratch, nodes, nodes + from.count, nodes + count, matches);
    form_groups(&scratch, nodes, nodes + count);
    for (size_t i = 0; i < count; i++)
        if (!nodes[i].leader && nodes[i].next)
            match_group(&scratch, &nodes[i], matches);
    arena_fini(&scratch);
}

/* The match of each of `from`; and after those, for each of `to`, what it is the match of. */
static const uint32_t *match_all(arena *memory, roster from, roster to)
{
    uint32_t *matches = ARENA_ARRAY(memory, uint32_t, (size_t)from.count + to.count), same = 0;
    for (; same < from.count && same < to.count; same++) {
        if (strcmp(from.get(from.items, same).name, to.get(to.items, same).name) != 0)
            break;
        matches[same] = same;
    }
    if (same < from.count)
        match_changed(from, to, matches);
    for (uint32_t i = 0; i < to.count; i++)
        matches[from.count + i] = NO_MATCH;
    for (uint32_t i = 0; i < from.count; i++)
        if (matches[i] != NO_MATCH)
            matches[from.count + matches[i]] = i;
    return matches;
}

static uint32_t match_one(diff *state, roster from, uint32_t index, roster to)
{
    const void *pair[] = {from.items, to.items};
    const uint32_t *matches = map_get_bytes(&state->matches, pair, sizeof pair);
    if (!matches) {
        matches = match_all(state->memory, from, to);
        map_add_bytes(&state->matches, pair, sizeof pair, matches);
    }
    return matches[index];
}

static ent_member entity_names(const void *items, uint32_t index)
{
    const outline_entity *entity = ((const outline_entity *const *)items)[index];
    return (ent_member){entity->name, .was = entity->was};
}

static ent_member field_names(const void *items, uint32_t index)
{
    const outline_field *field = ((const outline_field *const *)items)[index];
    return (ent_member){field->name, .was = field->was};
}

static ent_member member_names(const void *items, uint32_t index)
{
    return ((const ent_member *)items)[index];
}

const outline_entity *diff_match_entity(diff *state, const outline *from,
                                        const outline_entity *entity, outline_view view)
{
    if (!entity || !entity->is_in[view])
        return NULL;
    const outline_entities *had = &from->entities[view];
    const outline_entities *has =
        &(from == state->before ? state->after : state->before)->entities[view];
    uint32_t match =
        match_one(state, (roster){entity_names, had->items, (uint32_t)had->count},
                  entity->index[view], (roster){entity_names, has->items, (uint32_t)has->count});
    return match == NO_MATCH ? NULL : has->items[match];
}

static roster roster_of(const outline_fields *fields)
{
    return (roster){field_names, fields->items, fields->count};
}

const outline_field *diff_match(diff *state, const outline_fields *from, uint32_t index,
                                const outline_fields *to)
{
    uint32_t match = match_one(state, roster_of(from), index, roster_of(to));
    return match == NO_MATCH ? NULL : to->items[match];
}

const outline_field *diff_match_source(diff *state, const outline_fields *from,
                                       const outline_fields *to, uint32_t index)
{
    uint32_t match = match_one(state, roster_of(from), from->count + index, roster_of(to));
    return match == NO_MATCH ? NULL : from->items[match];
}

const outline_field *diff_match_field(diff *state, const outline_entity *from,
                                      const outline_field *field, const outline_entity *to,
                                      outline_view view)
{
    if (!to || !outline_is_in(field, view))
        return NULL;
    return diff_match(state, &from->fields[view], field->index[view], &to->fields[view]);
}

const ent_member *diff_match_member(diff *state, const ent_type *from, const ent_member *member,
                                    const ent_type *to)
{
    uint32_t match = match_one(state, (roster){member_names, from->members, from->member_count},
                               (uint32_t)(member - from->members),
                               (roster){member_names, to->members, to->member_count});
    return match == NO_MATCH ? NULL : &to->members[match];
}

static const ent_member *match_for_runtime(void *state, const ent_type *from,
                                           const ent_member *member, const ent_type *to)
{
    return diff_match_member(state, from, member, to);
}

const ent_mismatch *diff_mismatch(diff *state, const ent_type *from, const ent_type *to)
{
    static const ent_mismatch none;
    const ent_type *pair[] = {from, to};
    const ent_mismatch *known = map_get_bytes(&state->mismatches, pair, sizeof pair);
    if (!known) {
        ent_mismatch found = ent_type_mismatch_by(match_for_runtime, state, from, to);
        known = found.losses ? memcpy(ARENA_NEW(state->memory, ent_mismatch), &found, sizeof found)
                             : &none;
        map_add_bytes(&state->mismatches, pair, sizeof pair, known);
    }
    return known;
}
