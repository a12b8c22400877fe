/* The prefix, snake case, names that differ only in case, and safe names for struct members. */
#include "emit/c_spelling.h"

#include <string.h>

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *upper_case(arena *memory, const char *name)
{
    char *copy = arena_copy(memory, name, strlen(name));
    for (char *at = copy; *at; at++)
        if (is_lower(*at))
            *at = (char)(*at - 'a' + 'A');
    return copy;
}

const char *c_join(arena *memory, const char *first, const char *between, const char *last)
{
    char *joined = arena_alloc(memory, strlen(first) + strlen(between) + strlen(last) + 1, 1);
    stpcpy(stpcpy(stpcpy(joined, first), between), last);
    return joined;
}

/* ---- The prefix ---- */

/* The runs of letters and digits in `name`, with an underscore between them. */
static const char *identifier_of(arena *memory, const char *name)
{
    buffer text = {.memory = memory};
    bool has_gap = false;
    for (; *name; name++) {
        bool is_kept = is_upper(*name) || is_lower(*name) || is_digit(*name);
        if (is_kept && has_gap && text.size)
            buffer_add_char(&text, '_');
        if (is_kept)
            buffer_add_char(&text, *name);
        has_gap = !is_kept;
    }
    return text.size ? text.bytes : "def";
}

void c_speller_init(c_speller *speller, arena *memory, const char *name)
{
    const char *prefix = identifier_of(memory, name);
    if (is_digit(*prefix) || c_is_reserved_prefix(upper_case(memory, prefix)))
        prefix = arena_format(memory, "def_%s", prefix);
    *speller = (c_speller){
        .memory = memory,
        .prefix = prefix,
        .upper_prefix = upper_case(memory, prefix),
        .reserved.memory = memory,
        .words.memory = memory,
        .scope.entries.memory = memory,
    };
    c_add_reserved_members(&speller->reserved);
}

/* ---- Scopes ---- */

typedef struct scope_entry {
    uint64_t round;
    void *holder;
} scope_entry;

static void scope_clear(c_scope *scope)
{
    scope->round++;
}

/* Gives the name to `holder` and returns NULL; or returns what holds it already. Keeps `name`. */
static void *scope_claim(c_scope *scope, const char *name, const void *holder)
{
    scope_entry *entry = map_get(&scope->entries, name);
    if (!entry) {
        entry = ARENA_NEW(scope->entries.memory, scope_entry);
        map_add(&scope->entries, name, entry);
    }
    if (entry->round == scope->round)
        return entry->holder;
    *entry = (scope_entry){scope->round, (void *)holder};
    return NULL;
}

/* ---- Words ---- */

/* "NPCSpawner" is npc_spawner, "Level2Boss" is level2_boss and "Point3D" is point3d. */
static bool starts_word(const char *name, size_t at)
{
    return at && is_upper(name[at]) && name[at - 1] != '_' &&
           (is_lower(name[at - 1]) || is_lower(name[at + 1]));
}

c_word c_word_of_type(c_speller *speller, const char *name)
{
    c_word *word = map_get(&speller->words, name);
    if (word)
        return *word;
    char *snake = arena_alloc(speller->memory, strlen(name) + 1, 2), *end = snake;
    for (size_t i = 0; name[i]; i++) {
        if (starts_word(name, i))
            *end++ = '_';
        *end++ = (char)(is_upper(name[i]) ? name[i] - 'A' + 'a' : name[i]);
    }
    word = ARENA_NEW(speller->memory, c_word);
    *word = (c_word){name, snake, upper_case(speller->memory, snake)};
    map_add(&speller->words, name, word);
    return *word;
}

c_word c_word_of_field(c_speller *speller, const char *name)
{
    c_word word = c_word_of_type(speller, name);
    word.lower = word.written;
    return word;
}

void c_spell_as_written(c_word *word)
{
    word->lower = word->upper = word->written;
}

/* A settled twin has the spelling that the word would fall back on. */
static void step_aside(const c_speller *speller, c_word *word, const c_word *settled)
{
    c_spell_as_written(word);
    if (strcmp(word->written, settled->lower) == 0)
        word->lower = arena_format(speller->memory, "%s_2", word->written);
    if (strcmp(word->written, settled->upper) == 0)
        word->upper = arena_format(speller->memory, "%s_2", word->written);
}

void c_separate_twins(c_speller *speller, c_word *const *words, size_t count, size_t settled)
{
    scope_clear(&speller->scope);
    for (size_t i = 0; i < count; i++) {
        c_word *const *twin = scope_claim(&speller->scope, words[i]->upper, &words[i]);
        if (!twin || strcmp((*twin)->written, words[i]->written) == 0)
            continue;
        if (i >= settled && twin < words + settled) {
            step_aside(speller, words[i], *twin);
        } else {
            c_spell_as_written(*twin);
            c_spell_as_written(words[i]);
        }
    }
}

/* ---- Members ---- */

/* Names that no ending can make safe: the implementation's, and those of our own macros. */
static bool needs_opening(const c_speller *speller, const char *name)
{
    size_t size = strlen(speller->upper_prefix);
    return (name[0] == '_' && (name[1] == '_' || is_upper(name[1]))) ||
           (strncmp(name, speller->upper_prefix, size) == 0 && name[size] == '_');
}

static bool needs_ending(const c_speller *speller, const char *name)
{
    return is_upper(name[0]) || map_get(&speller->reserved, name) || c_is_macro_family(name);
}

static bool keeps_name(c_speller *speller, const c_member *member)
{
    return !needs_opening(speller, member->name) && !needs_ending(speller, member->name) &&
           !scope_claim(&speller->scope, member->name, member);
}

static const char *respell(c_speller *speller, const c_member *member)
{
    arena *memory = speller->memory;
    bool opens = needs_opening(speller, member->name);
    const char *name = opens ? c_join(memory, "f", "_", member->name + (*member->name == '_'))
                             : c_join(memory, member->name, "_", "");
    const char *spelt = name;
    for (unsigned nth = 2; scope_claim(&speller->scope, spelt, member); nth++)
        spelt = arena_format(memory, "%s%u", name, nth);
    return spelt;
}

void c_spell_members(c_speller *speller, c_member *members, size_t count, const char *const *taken)
{
    scope_clear(&speller->scope);
    for (; *taken; taken++)
        scope_claim(&speller->scope, *taken, taken);
    /* In C++ a member may not change what the name of a type means within its struct. */
    for (size_t i = 0; i < count; i++)
        if (members[i].type && (!i || members[i].type != members[i - 1].type))
            scope_claim(&speller->scope, members[i].type, members);
    bool *is_spelt = ARENA_ARRAY(speller->memory, bool, count);
    for (size_t i = 0; i < count; i++)
        is_spelt[i] = !members[i].is_derived && keeps_name(speller, &members[i]);
    for (size_t i = 0; i < count; i++)
        if (!is_spelt[i] && !(members[i].is_derived && keeps_name(speller, &members[i])))
            members[i].name = respell(speller, &members[i]);
}
