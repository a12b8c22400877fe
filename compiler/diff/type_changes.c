/* Puts the differences between two types into words. */
#include "diff/diff.h"

#include "support/text.h"
#include "value/value.h"

typedef struct walk {
    diff *whole;
    diff_words *words;
    arena *memory;
    map seen; /* pairs of declared types, each of which is described once */
} walk;

static void say_type(walk *state, const char *label, const ent_type *before, const ent_type *after);

static const char *name_within(walk *state, const ent_type *owner, const ent_member *member)
{
    return arena_format(state->memory, "%s%s%s", *owner->name ? owner->name : "argument",
                        *owner->name ? "." : " ", member->name);
}

static const char *spelling_of(const ent_type *type)
{
    return type ? outline_type_of(type)->spelling : "nothing";
}

/* A fallback that is only renamed is the same one. */
static void say_fallback(walk *state, const ent_type *before, const ent_member *had,
                         const ent_type *after, const ent_member *has)
{
    const ent_member *from = ent_fallback_of(before, had), *to = ent_fallback_of(after, has);
    if (from && to && ent_match_member(&state->whole->names, before, from, after) == to)
        return;
    if (from || to)
        diff_say(state->words, "%s fallback %s -> %s", name_within(state, after, has),
                 from ? from->name : "none", to ? to->name : "none");
}

static void say_member(walk *state, const ent_type *before, const ent_member *had,
                       const ent_type *after, const ent_member *has)
{
    outline_member old = outline_type_of(before)->members[had - before->members];
    outline_member new = outline_type_of(after)->members[has - after->members];
    const char *name = name_within(state, after, has);
    if (strcmp(had->name, has->name) != 0)
        diff_say(state->words, "%s renamed from %s", name, had->name);
    size_t count = state->words->count;
    say_type(state, arena_format(state->memory, "%s ", name), had->type, has->type);
    if (count == state->words->count)
        diff_say_values(state->words, arena_format(state->memory, "%s default", name), old.initial,
                        new.initial);
    diff_say_values(state->words, arena_format(state->memory, "%s value", name), old.value,
                    new.value);
    say_fallback(state, before, had, after, has);
}

static void say_members(walk *state, const ent_type *before, const ent_type *after)
{
    bool *is_heir = ARENA_ARRAY(state->memory, bool, after->member_count + 1);
    const ent_member *removed = nullptr;
    for (uint32_t i = 0; i < before->member_count; i++) {
        const ent_member *had = &before->members[i];
        const ent_member *has = ent_match_member(&state->whole->names, before, had, after);
        if (has) {
            is_heir[has - after->members] = true;
            say_member(state, before, had, after, has);
        } else {
            diff_say(state->words, "%s removed", name_within(state, before, had));
            removed = removed ? removed : had;
        }
    }
    for (uint32_t i = 0; i < after->member_count; i++) {
        const ent_member *has = &after->members[i];
        if (is_heir[i])
            continue;
        diff_say(state->words, "%s added", name_within(state, after, has));
        if (removed && !state->words->hint &&
            strcmp(spelling_of(removed->type), spelling_of(has->type)) == 0)
            state->words->hint = arena_format(state->memory, "if %s is a rename, give it @was(%s)",
                                              name_within(state, after, has), removed->name);
    }
}

/* What `say` says of two types, which is worked out once. */
static const diff_words *words_of(diff *whole, map *known,
                                  void (*say)(walk *, const ent_type *, const ent_type *),
                                  const ent_type *before, const ent_type *after)
{
    const ent_type *pair[] = {before, after};
    diff_words *words = map_get_bytes(known, pair, sizeof pair);
    if (words)
        return words;
    words = ARENA_NEW(whole->memory, diff_words);
    words->text.memory = whole->memory;
    arena scratch = {};
    say(&(walk){whole, words, &scratch, {.memory = &scratch}}, before, after);
    if (words->hint)
        words->hint = arena_format(whole->memory, "%s", words->hint);
    arena_fini(&scratch);
    map_add_bytes(known, pair, sizeof pair, words);
    return words;
}

/* Follows containers down to the declared types in them, whose changes no spelling shows. */
static void say_within(walk *state, const ent_type *before, const ent_type *after)
{
    if (after->kind == ENT_KIND_OPTIONAL && before->kind != ENT_KIND_OPTIONAL)
        after = after->item;
    if (before->kind == ENT_KIND_MAP && after->kind == ENT_KIND_MAP) {
        for (uint32_t i = 0; i < 2; i++)
            say_within(state, before->item->members[i].type, after->item->members[i].type);
    } else if (before->item && after->item) {
        if (before->kind != ENT_KIND_MAP && after->kind != ENT_KIND_MAP)
            say_within(state, before->item, after->item);
    } else if (before->members && before->kind == after->kind) {
        const ent_type *pair[] = {before, after};
        if (map_get_bytes(&state->whole->unchanged, pair, sizeof pair) ||
            map_add_bytes(&state->seen, pair, sizeof pair, before))
            return;
        if (before->scalar != after->scalar)
            diff_say(state->words, "%s has another integer type", after->name);
        if (before->kind == ENT_KIND_ENUM)
            diff_say_all(state->words, words_of(state->whole, &state->whole->enum_words,
                                                say_members, before, after));
        else
            say_members(state, before, after);
        if (!state->words->count)
            map_add_bytes(&state->whole->unchanged, pair, sizeof pair, before);
    } else if (before->members && after->members && strcmp(before->name, after->name) == 0) {
        diff_say(state->words, "%s is another kind of type", after->name);
    }
}

static const char *step_of(walk *state, const ent_type *type)
{
    return type->step > 0 ? text_of_float(state->memory, type->step, false) : "none";
}

static const char *range_of(const ent_type *type)
{
    return outline_type_of(type)->range ? outline_type_of(type)->range : "none";
}

static void say_type(walk *state, const char *label, const ent_type *before, const ent_type *after)
{
    if (strcmp(spelling_of(before), spelling_of(after)) != 0)
        diff_say(state->words, "%stype %s -> %s", label, spelling_of(before), spelling_of(after));
    if (!before || !after)
        return;
    if (strcmp(range_of(before), range_of(after)) != 0)
        diff_say(state->words, "%srange %s -> %s", label, range_of(before), range_of(after));
    if (before->step != after->step)
        diff_say(state->words, "%squantize %s -> %s", label, step_of(state, before),
                 step_of(state, after));
    say_within(state, before, after);
}

static void say_whole(walk *state, const ent_type *before, const ent_type *after)
{
    say_type(state, "", before, after);
}

void diff_say_types(diff *state, diff_words *words, const ent_type *before, const ent_type *after)
{
    diff_say_all(words, words_of(state, &state->type_words, say_whole, before, after));
}
