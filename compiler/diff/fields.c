/* The changes to one entity's fields and methods. */
#include "diff/diff.h"

#include "support/text.h"

/* What the matches of one entity have found, by a field's index among all of its side's. */
typedef struct ledger {
    const outline_field **heirs;   /* by old field */
    const outline_field **sources; /* by old field: where old clients get it from */
    bool *has_past;                /* by new field */
    bool *has_saved_past;
    bool *is_hinted;
} ledger;

static const char *bare_name(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : name;
}

/* How much an added field looks like a removed one. Zero is not at all. */
static int likeness(const outline_field *removed, const outline_field *added)
{
    suggestion guess = {.typed = removed->rt.name};
    suggestion_offer(&guess, added->rt.name);
    bool is_same_type = strcmp(outline_type_of(removed->rt.type)->spelling,
                               outline_type_of(added->rt.type)->spelling) == 0;
    bool is_same_name = strcmp(bare_name(removed->rt.name), bare_name(added->rt.name)) == 0;
    if (!is_same_type && !is_same_name && !guess.best)
        return 0;
    if (ent_type_mismatch(NULL, removed->rt.type, added->rt.type).losses & ENT_LOSS_REFUSED)
        return 0;
    return 16 * is_same_name + 8 * (guess.best != NULL) + 4 * is_same_type +
           2 * (removed->rt.flags == added->rt.flags) +
           (removed->index[VIEW_ALL] == added->index[VIEW_ALL]);
}

/* The old name as @was takes it: bare within a component, and otherwise with where it was. */
static const char *former_name(const diff *state, const diff_pair *pair, const char *before,
                               const char *after)
{
    size_t prefix = (size_t)(bare_name(before) - before);
    if (prefix == (size_t)(bare_name(after) - after) && strncmp(before, after, prefix) == 0)
        return before + prefix;
    return prefix ? before
                  : arena_format(state->memory, "%s.%s", pair->after[VIEW_ALL]->name, before);
}

static const char *hint_rename(diff *state, const diff_pair *pair, const ledger *book,
                               const outline_field *removed)
{
    const outline_fields *fields = &pair->after[VIEW_ALL]->fields[VIEW_ALL];
    const outline_field *best = NULL;
    int most = 0;
    for (uint32_t i = 0; i < fields->rt.property_count; i++) {
        bool is_free = !book->has_past[i] && !book->is_hinted[i];
        if (!diff_may_guess(state, is_free))
            return NULL;
        int score = is_free ? likeness(removed, fields->items[i]) : 0;
        best = score > most ? fields->items[i] : best;
        most = score > most ? score : most;
    }
    if (!best)
        return NULL;
    book->is_hinted[best->index[VIEW_ALL]] = true;
    return arena_format(state->memory, "if %s is a rename, give it @was(%s)", best->rt.name,
                        former_name(state, pair, removed->rt.name, best->rt.name));
}

static const char *warn_of_exposure(const outline_field *had, const outline_field *has)
{
    unsigned gained = has->rt.flags & ~(unsigned)had->rt.flags;
    if (gained & ENT_PROPERTY_OTHERS)
        return "it is now visible to other clients";
    if (gained & ENT_PROPERTY_OWNER)
        return "it is now visible to its own client";
    if (has->rt.flags & ENT_PROPERTY_OTHERS && has->reach > had->reach)
        return "it is now visible to other clients from farther away";
    return NULL;
}

static void say_name(diff_words *words, const outline_field *had, const outline_field *has)
{
    if (strcmp(had->rt.name, has->rt.name) != 0)
        diff_say(words, "renamed from %s", had->rt.name);
}

static void say_field(diff *state, diff_words *words, const outline_field *had,
                      const outline_field *has)
{
    static const char *const keys[] = {"audience", "persistent", "index",   "unique",
                                       "position", "detail",     "volatile"};
    say_name(words, had, has);
    size_t count = words->count;
    diff_say_types(state, words, had->rt.type, has->rt.type);
    if (words->count == count)
        diff_say_key(words, "default", had->node, has->node, "default");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        diff_say_key(words, keys[i], had->node, has->node, keys[i]);
    if (!words->count && has->reach != had->reach && has->rt.flags & ENT_PROPERTY_OTHERS)
        diff_say(words, "its level ends at %g, not %g", has->reach, had->reach);
}

/* The verdicts for a field that saves or old clients have no counterpart for. */
static void judge_arrival(const diff_pair *pair, const ledger *book, const outline_field *has,
                          diff_change *change)
{
    if (!change->saves.grade && outline_is_in(has, VIEW_SAVED) && pair->after[VIEW_SAVED] &&
        !book->has_saved_past[has->index[VIEW_ALL]])
        change->saves = diff_judge_newly_saved(has);
    if (!change->clients.grade && outline_is_in(has, VIEW_CLIENT))
        change->clients = (diff_verdict){GRADE_ACCEPTED, "they skip it"};
}

static void compare_field(diff *state, const diff_pair *pair, const ledger *book,
                          const outline_field *had)
{
    const outline_field *has = book->heirs[had->index[VIEW_ALL]];
    diff_words words = {.text.memory = state->memory};
    diff_change change = {
        .subject = has ? has->rt.name : had->rt.name,
        .saves = diff_judge_saved(state, pair, had),
        .clients = diff_judge_sent(state, had, book->sources[had->index[VIEW_ALL]]),
    };
    if (has) {
        say_field(state, &words, had, has);
        judge_arrival(pair, book, has, &change);
        change.warning = warn_of_exposure(had, has);
    } else {
        diff_say(&words, "removed");
        words.hint = hint_rename(state, pair, book, had);
    }
    if (!words.count && change.saves.grade < GRADE_STRANDED &&
        change.clients.grade < GRADE_STRANDED)
        return;
    change.what = words.count ? buffer_text(&words.text) : "affected by a change around it";
    change.hint = words.hint;
    diff_add(state, pair->after[VIEW_ALL]->name, change);
}

static ledger match_fields(diff *state, const diff_pair *pair)
{
    const outline_entity *before = pair->before, *after = pair->after[VIEW_ALL];
    const outline_entity *server = pair->after[VIEW_CLIENT];
    uint32_t old_count = before->fields[VIEW_ALL].rt.property_count;
    uint32_t new_count = after->fields[VIEW_ALL].rt.property_count;
    ledger book = {ARENA_ARRAY(state->memory, const outline_field *, old_count + 1),
                   ARENA_ARRAY(state->memory, const outline_field *, old_count + 1),
                   ARENA_ARRAY(state->memory, bool, new_count + 1),
                   ARENA_ARRAY(state->memory, bool, new_count + 1),
                   ARENA_ARRAY(state->memory, bool, new_count + 1)};
    for (uint32_t i = 0; i < old_count; i++) {
        const outline_field *had = before->fields[VIEW_ALL].items[i];
        const outline_field *saved = outline_match_field(before, had, after, VIEW_SAVED);
        if ((book.heirs[i] = outline_match_field(before, had, after, VIEW_ALL)))
            book.has_past[book.heirs[i]->index[VIEW_ALL]] = true;
        if (saved)
            book.has_saved_past[saved->index[VIEW_ALL]] = true;
    }
    for (uint32_t i = 0; server && i < server->fields[VIEW_CLIENT].rt.property_count; i++) {
        const outline_field *sent = server->fields[VIEW_CLIENT].items[i];
        const outline_field *had = outline_match_field(server, sent, before, VIEW_CLIENT);
        if (had)
            book.sources[had->index[VIEW_ALL]] = sent;
    }
    return book;
}

void diff_fields(diff *state, const diff_pair *pair)
{
    const outline_fields *before = &pair->before->fields[VIEW_ALL];
    const outline_fields *after = &pair->after[VIEW_ALL]->fields[VIEW_ALL];
    ledger book = match_fields(state, pair);
    for (uint32_t i = 0; i < before->rt.property_count; i++)
        compare_field(state, pair, &book, before->items[i]);
    for (uint32_t i = 0; i < after->rt.property_count; i++) {
        const outline_field *has = after->items[i];
        if (book.has_past[i])
            continue;
        diff_change change = {
            .subject = has->rt.name,
            .what = arena_format(state->memory, "added, as %s @%s",
                                 outline_type_of(has->rt.type)->spelling,
                                 model_audience_name(has->rt.flags)),
        };
        judge_arrival(pair, &book, has, &change);
        diff_add(state, pair->after[VIEW_ALL]->name, change);
    }
}

/* ---- Methods ---- */

static void compare_method(diff *state, const diff_pair *pair, ent_side side,
                           const outline_field *had, const outline_field *has)
{
    diff_words words = {.text.memory = state->memory};
    diff_change change = {0};
    if (had && has) {
        say_name(&words, had, has);
        diff_say_types(state, &words, had->rt.type, has->rt.type);
        diff_say_key(&words, "exposed", had->node, has->node, "exposed");
        diff_say_key(&words, "unreliable", had->node, has->node, "unreliable");
        change.warning = has->call && !had->call ? "its own client may now call it" : NULL;
    } else {
        diff_say(&words, had ? "removed" : "added");
    }
    const outline_field *method = has ? has : had;
    if (!words.count || !method)
        return;
    change.subject =
        arena_format(state->memory, "%s() @%s", method->rt.name, model_side_name(side));
    change.what = buffer_text(&words.text);
    change.hint = words.hint;
    if (had && had->call)
        change.clients = diff_judge_call(state, pair->before, had->call, pair->after[VIEW_CLIENT]);
    else if (has && has->call)
        change.clients = (diff_verdict){GRADE_ACCEPTED, "they do not have it"};
    diff_add(state, pair->after[VIEW_ALL]->name, change);
}

void diff_methods(diff *state, const diff_pair *pair)
{
    for (ent_side side = 0; side <= ENT_SIDE_CLIENT; side++) {
        const outline_fields *before = &pair->before->methods[side];
        const outline_fields *after = &pair->after[VIEW_ALL]->methods[side];
        bool *has_past = ARENA_ARRAY(state->memory, bool, after->rt.property_count + 1);
        for (uint32_t i = 0; i < before->rt.property_count; i++) {
            const outline_field *has = outline_match(before, i, after);
            if (has)
                has_past[has->index[VIEW_ALL]] = true;
            compare_method(state, pair, side, before->items[i], has);
        }
        for (uint32_t i = 0; i < after->rt.property_count; i++) {
            if (!has_past[i])
                compare_method(state, pair, side, NULL, after->items[i]);
        }
    }
}
