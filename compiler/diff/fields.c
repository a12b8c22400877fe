/* The changes to one entity's fields and methods. */
#include "diff/diff.h"

#include "support/text.h"

/* What the matches of one entity have found, by a field's index among all of its side's. */
typedef struct field_matches {
    const outline_field **heirs;   /* by old field */
    const outline_field **sources; /* by old client's field: where it gets it from */
    bool *has_past;                /* by new field */
    bool *has_saved_past;
    bool *is_hinted;
    outline_fields added; /* those with no past */
} field_matches;

static const char *bare_name(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : name;
}

/* How much an added field looks like a removed one. Zero is not at all. */
static int likeness(diff *state, const outline_field *removed, const outline_field *added)
{
    suggestion guess = {.typed = removed->name};
    suggestion_offer(&guess, added->name);
    bool is_same_type = strcmp(outline_type_of(removed->type)->spelling,
                               outline_type_of(added->type)->spelling) == 0;
    bool is_same_name = strcmp(bare_name(removed->name), bare_name(added->name)) == 0;
    if (!is_same_type && !is_same_name && !guess.best)
        return 0;
    if (ent_type_mismatch(&state->names, removed->type, added->type).losses & ENT_LOSS_REFUSED)
        return 0;
    return 16 * is_same_name + 8 * (guess.best != nullptr) + 4 * is_same_type +
           2 * (removed->flags == added->flags) +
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

static const char *hint_rename(diff *state, const diff_pair *pair, const field_matches *book,
                               const outline_field *removed)
{
    const outline_fields *fields = &book->added;
    const outline_field *best = nullptr;
    int most = 0;
    for (uint32_t i = 0; i < fields->count; i++) {
        bool is_free = !book->is_hinted[fields->items[i]->index[VIEW_ALL]];
        if (!diff_may_guess(state, 1))
            return nullptr;
        int score = is_free ? likeness(state, removed, fields->items[i]) : 0;
        best = score > most ? fields->items[i] : best;
        most = score > most ? score : most;
    }
    if (!best)
        return nullptr;
    book->is_hinted[best->index[VIEW_ALL]] = true;
    return arena_format(state->memory, "if %s is a rename, give it @was(%s)", best->name,
                        former_name(state, pair, removed->name, best->name));
}

static void say_name(diff_words *words, const outline_field *had, const outline_field *has)
{
    if (strcmp(had->name, has->name) != 0)
        diff_say(words, "renamed from %s", had->name);
}

static void say_switches(diff_words *words, const outline_switch *switches,
                         const outline_field *had, const outline_field *has)
{
    for (const outline_switch *each = switches; each->key; each++)
        diff_say_names(words, each->key, had->flags & each->flag ? "true" : "false",
                       has->flags & each->flag ? "true" : "false");
}

static void say_field(diff *state, diff_words *words, const outline_field *had,
                      const outline_field *has)
{
    say_name(words, had, has);
    size_t count = words->count;
    diff_say_types(state, words, had->type, has->type);
    if (words->count == count)
        diff_say_values(words, "default", had->initial, has->initial);
    diff_say_names(words, "audience", model_audience_name(had->flags),
                   model_audience_name(has->flags));
    say_switches(words, outline_field_switches, had, has);
    diff_say_texts(words, "detail", had->detail, has->detail);
    diff_say_values(words, "volatile", had->threshold, has->threshold);
    diff_say_values(words, "history", had->history, has->history);
    if (!words->count && has->reach != had->reach && has->flags & ENT_PROPERTY_OTHERS)
        diff_say(words, "its level ends at %g, not %g", has->reach, had->reach);
}

/* The verdicts for a field that saves or old clients have no counterpart for. */
static void judge_arrival(const diff_pair *pair, const field_matches *book,
                          const outline_field *has, diff_change *change)
{
    if (!change->saves.grade && outline_is_in(has, VIEW_SAVED) && pair->after[VIEW_SAVED] &&
        !book->has_saved_past[has->index[VIEW_ALL]])
        change->saves = diff_judge_newly_saved(has);
    if (!change->clients.grade && outline_is_in(has, VIEW_CLIENT))
        change->clients = (diff_verdict){GRADE_ACCEPTED, "they skip it"};
}

static void compare_field(diff *state, const diff_pair *pair, const field_matches *book,
                          const outline_field *had)
{
    const outline_field *has = book->heirs[had->index[VIEW_ALL]];
    diff_words words = {.text.memory = state->memory};
    diff_change change = {
        .subject = has ? has->name : had->name,
        .saves = diff_judge_saved(state, pair, had),
        .clients = diff_judge_sent(
            state, had,
            outline_is_in(had, VIEW_CLIENT) ? book->sources[had->index[VIEW_CLIENT]] : nullptr),
    };
    if (has) {
        say_field(state, &words, had, has);
        judge_arrival(pair, book, has, &change);
        change.warning = diff_field_rules(&words, had, has);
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

/* What old clients are served as this entity; one with nothing in it if there is none. */
static const outline_entity *server_of(const diff_pair *pair)
{
    static const outline_entity none;
    return pair->after[VIEW_CLIENT] ? pair->after[VIEW_CLIENT] : &none;
}

static field_matches match_fields(diff *state, arena *scratch, const diff_pair *pair)
{
    const outline_entity *before = pair->before, *after = pair->after[VIEW_ALL];
    uint32_t old_count = before->fields[VIEW_ALL].count;
    uint32_t new_count = after->fields[VIEW_ALL].count;
    field_matches book = {ARENA_ARRAY(scratch, const outline_field *, old_count),
                          diff_sources(state, scratch, &server_of(pair)->fields[VIEW_CLIENT],
                                       &before->fields[VIEW_CLIENT]),
                          ARENA_ARRAY(scratch, bool, new_count),
                          ARENA_ARRAY(scratch, bool, new_count),
                          ARENA_ARRAY(scratch, bool, new_count),
                          {ARENA_ARRAY(scratch, const outline_field *, new_count), 0}};
    for (uint32_t i = 0; i < old_count; i++) {
        const outline_field *had = before->fields[VIEW_ALL].items[i];
        const outline_field *saved = diff_match_field(state, before, had, after, VIEW_SAVED);
        if ((book.heirs[i] = diff_match_field(state, before, had, after, VIEW_ALL)))
            book.has_past[book.heirs[i]->index[VIEW_ALL]] = true;
        if (saved)
            book.has_saved_past[saved->index[VIEW_ALL]] = true;
    }
    for (uint32_t i = 0; i < new_count; i++)
        if (!book.has_past[i])
            book.added.items[book.added.count++] = after->fields[VIEW_ALL].items[i];
    return book;
}

void diff_fields(diff *state, const diff_pair *pair)
{
    const outline_fields *before = &pair->before->fields[VIEW_ALL];
    arena scratch = {};
    field_matches book = match_fields(state, &scratch, pair);
    for (uint32_t i = 0; i < before->count; i++)
        compare_field(state, pair, &book, before->items[i]);
    for (uint32_t i = 0; i < book.added.count; i++) {
        const outline_field *has = book.added.items[i];
        diff_change change = {
            .subject = has->name,
            .what =
                arena_format(state->memory, "added, as %s @%s",
                             outline_type_of(has->type)->spelling, model_audience_name(has->flags)),
        };
        judge_arrival(pair, &book, has, &change);
        diff_add(state, pair->after[VIEW_ALL]->name, change);
    }
    arena_fini(&scratch);
}

/* ---- Methods ---- */

static void say_reply(diff *state, diff_words *words, const ent_type *had, const ent_type *has)
{
    diff_words inner = {.text.memory = state->memory};
    if (had && has)
        diff_say_types(state, &inner, had->members[0].type, has->members[0].type);
    else if (had || has)
        diff_say(&inner, has ? "added" : "removed");
    if (inner.count)
        diff_say(words, "reply %s", buffer_text(&inner.text));
}

static diff_verdict judge_saved_calls(const outline_field *has, bool has_other_arguments)
{
    if (has && !has_other_arguments)
        return (diff_verdict){GRADE_ACCEPTED, "its calls that wait still run"};
    return (diff_verdict){GRADE_REFUSED_IF,
                          has ? "a call waits whose arguments do not fit" : "a call to it waits"};
}

static void compare_method(diff *state, const diff_pair *pair, ent_side side,
                           const outline_field *had, const outline_field *has,
                           const outline_field *served)
{
    diff_words words = {.text.memory = state->memory};
    diff_change change = {};
    bool has_other_arguments = false;
    if (had && has) {
        say_name(&words, had, has);
        size_t said = words.count;
        diff_say_types(state, &words, had->type, has->type);
        has_other_arguments = words.count > said;
        say_reply(state, &words, had->reply, has->reply);
        say_switches(&words, outline_method_switches, had, has);
        change.warning = has->is_call && !had->is_call ? "its own client may now call it" : nullptr;
        if (has->flags & ~had->flags & ENT_METHOD_VIEWERS)
            change.warning = "every client that sees the entity may now call it";
    } else {
        diff_say(&words, had ? "removed" : "added");
    }
    const outline_field *method = has ? has : had;
    if (!words.count || !method)
        return;
    change.subject = arena_format(state->memory, "%s() @%s", method->name, model_side_name(side));
    change.what = buffer_text(&words.text);
    change.hint = words.hint;
    if (had && had->flags & ENT_METHOD_PERSISTENT)
        change.saves = judge_saved_calls(has, has_other_arguments);
    if (had && had->is_call)
        change.clients = diff_judge_call(state, side, had, served);
    else if (has && has->is_call)
        change.clients = (diff_verdict){GRADE_ACCEPTED, "they do not have it"};
    diff_add(state, pair->after[VIEW_ALL]->name, change);
}

void diff_methods(diff *state, const diff_pair *pair)
{
    for (ent_side side = 0; side <= ENT_SIDE_CLIENT; side++) {
        const outline_fields *before = &pair->before->methods[side];
        const outline_fields *after = &pair->after[VIEW_ALL]->methods[side];
        bool *has_past = ARENA_ARRAY(state->memory, bool, after->count);
        const outline_field **served = diff_sources(
            state, state->memory, &server_of(pair)->calls[side], &pair->before->calls[side]);
        for (uint32_t i = 0; i < before->count; i++) {
            const outline_field *had = before->items[i], *has = diff_match(state, before, i, after);
            if (has)
                has_past[has->index[VIEW_ALL]] = true;
            compare_method(state, pair, side, had, has,
                           had->is_call ? served[had->index[VIEW_CLIENT]] : nullptr);
        }
        for (uint32_t i = 0; i < after->count; i++) {
            if (!has_past[i])
                compare_method(state, pair, side, nullptr, after->items[i], nullptr);
        }
    }
}
