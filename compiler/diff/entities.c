/* Pairs the entities of the two sides, and lists the changes to each. */
#include "diff/diff.h"

/* What the matches have found, by an entity's index among all of its side's. */
typedef struct pairing {
    diff_pair *pairs; /* by old entity */
    bool *has_past;   /* by new entity */
    bool *is_known;   /* to old clients, as itself */
    bool *is_hinted;
    VEC(const outline_entity *) added; /* those with no past */
} pairing;

static uint32_t index_of(const outline_entity *entity)
{
    return entity->rt[VIEW_ALL].index;
}

static bool is_in(const outline_entity *entity, outline_view view)
{
    return entity->rt[view].layout != NULL;
}

/* A migration looks from the old schema to the new, and a client from the server's to its own. */
static pairing pair_entities(diff *state)
{
    const outline *before = state->before, *after = state->after;
    uint32_t old_count = before->rt[VIEW_ALL].type_count,
             new_count = after->rt[VIEW_ALL].type_count;
    pairing found = {.pairs = ARENA_ARRAY(state->memory, diff_pair, old_count + 1),
                     ARENA_ARRAY(state->memory, bool, new_count + 1),
                     ARENA_ARRAY(state->memory, bool, new_count + 1),
                     ARENA_ARRAY(state->memory, bool, new_count + 1)};
    for (uint32_t i = 0; i < old_count; i++) {
        diff_pair *pair = &found.pairs[i];
        pair->before = before->entities[VIEW_ALL][i];
        pair->after[VIEW_SAVED] = outline_match_entity(before, pair->before, after, VIEW_SAVED);
        pair->after[VIEW_ALL] = outline_match_entity(before, pair->before, after, VIEW_ALL);
    }
    for (uint32_t i = 0; i < new_count; i++) {
        const outline_entity *sent = after->entities[VIEW_ALL][i];
        const outline_entity *known = outline_match_entity(after, sent, before, VIEW_CLIENT);
        found.is_known[i] = known != NULL;
        if (known)
            found.pairs[index_of(known)].after[VIEW_CLIENT] = sent;
    }
    /* Where a view finds a match that the whole does not, its fields must still be judged. */
    for (diff_pair *pair = found.pairs; pair < found.pairs + old_count; pair++) {
        for (outline_view view = VIEW_SAVED; view < VIEW_COUNT && !pair->after[VIEW_ALL]; view++)
            pair->after[VIEW_ALL] = pair->after[view];
        if (pair->after[VIEW_ALL])
            found.has_past[index_of(pair->after[VIEW_ALL])] = true;
    }
    for (uint32_t i = 0; i < new_count; i++)
        if (!found.has_past[i])
            VEC_PUSH(state->memory, found.added, after->entities[VIEW_ALL][i]);
    return found;
}

/* How many of its fields the other has, with a point for the same parent; zero if under half. */
static uint32_t likeness(const outline_entity *removed, const outline_entity *added)
{
    const outline_fields *fields = &removed->fields[VIEW_ALL];
    uint32_t shared = 0, count = fields->rt.property_count;
    for (uint32_t i = 0; i < count; i++)
        shared += outline_match(fields, i, &added->fields[VIEW_ALL]) != NULL;
    if (!shared || 2 * shared < count || 2 * shared < added->fields[VIEW_ALL].rt.property_count)
        return 0;
    return 2 * shared +
           outline_same(outline_key(removed->node, "parent"), outline_key(added->node, "parent"));
}

static const char *hint_rename(diff *state, const pairing *found, const outline_entity *removed)
{
    const outline_entity *best = NULL;
    uint32_t most = 0;
    for (size_t i = 0; i < found->added.count; i++) {
        const outline_entity *added = found->added.items[i];
        if (!diff_may_guess(state, removed->fields[VIEW_ALL].rt.property_count + 1))
            return NULL;
        uint32_t score = found->is_hinted[index_of(added)] ? 0 : likeness(removed, added);
        best = score > most ? added : best;
        most = score > most ? score : most;
    }
    if (!best)
        return NULL;
    found->is_hinted[index_of(best)] = true;
    return arena_format(state->memory, "if %s is a rename, give it @was(%s)", best->name,
                        removed->name);
}

static void report_removed(diff *state, const pairing *found, const outline_entity *entity)
{
    diff_change change = {entity->name, "entity removed",
                          .hint = hint_rename(state, found, entity)};
    if (is_in(entity, VIEW_SAVED))
        change.saves =
            (diff_verdict){GRADE_STRANDED, "its entities are kept aside, and no longer loaded"};
    if (is_in(entity, VIEW_CLIENT))
        change.clients = (diff_verdict){GRADE_ACCEPTED, "they never meet one"};
    diff_add(state, NULL, change);
}

static const cJSON *first_level(const outline_entity *entity)
{
    return cJSON_GetArrayItem(outline_key(entity->node, "levels"), 0);
}

/* Their documentation does not count, nor does a key that a later descriptor adds. */
static bool has_same_levels(const outline_entity *had, const outline_entity *has)
{
    static const char *const keys[] = {"name", "radius", "hysteresis"};
    const cJSON *before = first_level(had), *after = first_level(has);
    for (; before && after; before = before->next, after = after->next)
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (!outline_same(outline_key(before, keys[i]), outline_key(after, keys[i])))
                return false;
    return !before && !after;
}

static void compare_entity(diff *state, const diff_pair *pair)
{
    const outline_entity *had = pair->before, *has = pair->after[VIEW_ALL];
    diff_words words = {.text.memory = state->memory};
    if (strcmp(had->name, has->name) != 0)
        diff_say(&words, "entity renamed from %s", had->name);
    if (outline_match_entity(state->before, had->parent, state->after, VIEW_ALL) != has->parent ||
        !had->parent != !has->parent)
        diff_say_key(&words, "parent", had->node, has->node, "parent");
    if (!has_same_levels(had, has))
        diff_say(&words, "its levels changed");
    diff_change change = {.subject = has->name, .what = buffer_text(&words.text)};
    if (pair->after[VIEW_SAVED])
        change.saves = (diff_verdict){GRADE_ACCEPTED, "its entities carry over"};
    if (pair->after[VIEW_CLIENT])
        change.clients.grade = GRADE_ACCEPTED;
    if (words.count)
        diff_add(state, NULL, change);
    diff_fields(state, pair);
    diff_methods(state, pair);
}

static void report_new(diff *state, const pairing *found, const outline_entity *entity)
{
    bool is_added = !found->has_past[index_of(entity)];
    bool is_stranger = is_in(entity, VIEW_CLIENT) && !found->is_known[index_of(entity)];
    diff_change change = {.subject = entity->name,
                          .what = is_added ? "entity added" : "entity is new to clients"};
    if (is_stranger)
        change.clients = diff_judge_stranger(state, entity);
    if (is_added || is_stranger)
        diff_add(state, NULL, change);
}

const diff *diff_schemas(arena *memory, const outline *before, const outline *after)
{
    diff *state = ARENA_NEW(memory, diff);
    *state = (diff){memory,
                    before,
                    after,
                    .by_text.memory = memory,
                    .unique_groups.memory = memory,
                    .type_words.memory = memory,
                    .mismatches.memory = memory};
    pairing found = pair_entities(state);
    for (uint32_t i = 0; i < before->rt[VIEW_ALL].type_count; i++) {
        if (found.pairs[i].after[VIEW_ALL])
            compare_entity(state, &found.pairs[i]);
        else
            report_removed(state, &found, found.pairs[i].before);
    }
    for (uint32_t i = 0; i < after->rt[VIEW_ALL].type_count; i++)
        report_new(state, &found, after->entities[VIEW_ALL][i]);
    return state;
}
