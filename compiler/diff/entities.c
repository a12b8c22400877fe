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
    return entity->index[VIEW_ALL];
}

/* A migration looks from the old schema to the new, and a client from the server's to its own. */
static pairing pair_entities(diff *state)
{
    const outline *before = state->before, *after = state->after;
    size_t old_count = before->entities[VIEW_ALL].count,
           new_count = after->entities[VIEW_ALL].count;
    pairing found = {.pairs = ARENA_ARRAY(state->memory, diff_pair, old_count + 1),
                     ARENA_ARRAY(state->memory, bool, new_count + 1),
                     ARENA_ARRAY(state->memory, bool, new_count + 1),
                     ARENA_ARRAY(state->memory, bool, new_count + 1)};
    for (uint32_t i = 0; i < old_count; i++) {
        diff_pair *pair = &found.pairs[i];
        pair->before = before->entities[VIEW_ALL].items[i];
        pair->after[VIEW_SAVED] = diff_match_entity(state, before, pair->before, VIEW_SAVED);
        pair->after[VIEW_ALL] = diff_match_entity(state, before, pair->before, VIEW_ALL);
    }
    for (uint32_t i = 0; i < new_count; i++) {
        const outline_entity *sent = after->entities[VIEW_ALL].items[i];
        const outline_entity *known = diff_match_entity(state, after, sent, VIEW_CLIENT);
        found.is_known[i] = known != nullptr;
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
            VEC_PUSH(state->memory, found.added, after->entities[VIEW_ALL].items[i]);
    return found;
}

static const char *parent_name(const outline_entity *entity)
{
    return entity->parent ? entity->parent->name : nullptr;
}

/* How many of its fields the other has, with a point for the same parent; zero if under half. */
static uint32_t likeness(diff *state, const outline_entity *removed, const outline_entity *added)
{
    const outline_fields *fields = &removed->fields[VIEW_ALL];
    uint32_t shared = 0, count = fields->count;
    if (added->fields[VIEW_ALL].count > 2 * count)
        return 0;
    for (uint32_t i = 0; i < count; i++)
        shared += diff_match(state, fields, i, &added->fields[VIEW_ALL]) != nullptr;
    if (!shared || 2 * shared < count || 2 * shared < added->fields[VIEW_ALL].count)
        return 0;
    const char *had = parent_name(removed), *has = parent_name(added);
    return 2 * shared + (had && has ? strcmp(had, has) == 0 : had == has);
}

static const char *hint_rename(diff *state, const pairing *found, const outline_entity *removed)
{
    const outline_entity *best = nullptr;
    uint32_t most = 0;
    for (size_t i = 0; i < found->added.count; i++) {
        const outline_entity *added = found->added.items[i];
        if (!diff_may_guess(state, removed->fields[VIEW_ALL].count + 1))
            return nullptr;
        uint32_t score = found->is_hinted[index_of(added)] ? 0 : likeness(state, removed, added);
        best = score > most ? added : best;
        most = score > most ? score : most;
    }
    if (!best)
        return nullptr;
    found->is_hinted[index_of(best)] = true;
    return arena_format(state->memory, "if %s is a rename, give it @was(%s)", best->name,
                        removed->name);
}

static void report_removed(diff *state, const pairing *found, const outline_entity *entity)
{
    diff_change change = {entity->name, "entity removed",
                          .hint = hint_rename(state, found, entity)};
    if (entity->is_in[VIEW_SAVED])
        change.saves =
            (diff_verdict){GRADE_STRANDED, "its entities are kept aside, and no longer loaded"};
    if (entity->is_in[VIEW_CLIENT])
        change.clients = (diff_verdict){GRADE_ACCEPTED, "they never meet one"};
    diff_add(state, nullptr, change);
}

/* Their documentation does not count, nor does a key that a later descriptor adds. */
static bool has_same_levels(const outline_entity *had, const outline_entity *has)
{
    static const char *const keys[] = {"name", "radius", "hysteresis", "rate"};
    const cJSON *before = had->levels->child, *after = has->levels->child;
    for (; before && after; before = before->next, after = after->next)
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if ((outline_key(before, keys[i]) || outline_key(after, keys[i])) &&
                !outline_same(outline_key(before, keys[i]), outline_key(after, keys[i])))
                return false;
    return !before && !after;
}

static void compare_entity(diff *state, const diff_pair *pair)
{
    const outline_entity *had = pair->before, *has = pair->after[VIEW_ALL];
    diff_words words = {.text.memory = state->memory};
    if (strcmp(had->name, has->name) != 0)
        diff_say(&words, "entity renamed from %s", had->name);
    if (diff_match_entity(state, state->before, had->parent, VIEW_ALL) != has->parent ||
        !had->parent != !has->parent)
        diff_say_names(&words, "parent", parent_name(had), parent_name(has));
    if (!has_same_levels(had, has))
        diff_say(&words, "its levels changed");
    const char *warning = diff_entity_rules(&words, had, has);
    diff_change change = {
        .subject = has->name, .what = buffer_text(&words.text), .warning = warning};
    if (pair->after[VIEW_SAVED])
        change.saves = (diff_verdict){GRADE_ACCEPTED, "its entities carry over"};
    if (pair->after[VIEW_CLIENT])
        change.clients.grade = GRADE_ACCEPTED;
    if (words.count)
        diff_add(state, nullptr, change);
    diff_fields(state, pair);
    diff_methods(state, pair);
}

static void report_new(diff *state, const pairing *found, const outline_entity *entity)
{
    bool is_added = !found->has_past[index_of(entity)];
    bool is_stranger = entity->is_in[VIEW_CLIENT] && !found->is_known[index_of(entity)];
    diff_change change = {.subject = entity->name,
                          .what = is_added ? "entity added" : "entity is new to clients"};
    if (is_stranger)
        change.clients = diff_judge_stranger(state, entity);
    if (is_added || is_stranger)
        diff_add(state, nullptr, change);
}

const diff *diff_schemas(arena *memory, const outline *before, const outline *after)
{
    diff *state = ARENA_NEW(memory, diff);
    *state = (diff){
        memory,
        before,
        after,
        .by_text.memory = memory,
        .unique_groups.memory = memory,
        .unchanged.memory = memory,
        .enum_words.memory = memory,
        .explanations.memory = memory,
        .type_words.memory = memory,
    };
    state->names.heap = state->field_names.heap = &state->heap;
    pairing found = pair_entities(state);
    for (uint32_t i = 0; i < before->entities[VIEW_ALL].count; i++) {
        if (found.pairs[i].after[VIEW_ALL])
            compare_entity(state, &found.pairs[i]);
        else
            report_removed(state, &found, found.pairs[i].before);
        ent_names_clear(&state->field_names);
    }
    for (uint32_t i = 0; i < after->entities[VIEW_ALL].count; i++) {
        report_new(state, &found, after->entities[VIEW_ALL].items[i]);
        ent_names_clear(&state->field_names);
    }
    ent_names_clear(&state->names);
    return state;
}
