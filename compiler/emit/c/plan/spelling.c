/* The prefix, snake case, names that differ only in case, and safe names for struct members. */
#include "emit/c/plan/spelling.h"

#include <ctype.h>
#include <string.h>

/* ---- The prefix ---- */

/* The runs of letters and digits in `name`, with an underscore between them. */
static const char *identifier_of(arena *memory, const char *name)
{
    buffer text = {.memory = memory};
    bool has_gap = false;
    for (; *name; name++) {
        bool is_kept = isalnum((unsigned char)*name);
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
    if (isdigit((unsigned char)*prefix) ||
        c_is_reserved_prefix(text_in_case(memory, prefix, toupper)))
        prefix = arena_format(memory, "def_%s", prefix);
    *speller = (c_speller){
        .memory = memory,
        .prefix = prefix,
        .upper_prefix = text_in_case(memory, prefix, toupper),
        .reserved.memory = memory,
        .scope.memory = memory,
    };
    c_add_reserved_members(speller);
}

/* ---- Words ---- */

/* "NPCSpawner" is npc_spawner, "Level2Boss" is level2_boss and "Point3D" is point3d. */
static inline bool starts_word(const char *name, size_t at)
{
    return isupper((unsigned char)name[at]) && at && name[at - 1] != '_' &&
           (islower((unsigned char)name[at - 1]) || islower((unsigned char)name[at + 1]));
}

static const char *upper_snake_case(arena *memory, const char *name)
{
    char *snake = arena_text(memory, 2 * strlen(name)), *end = snake;
    for (size_t i = 0; name[i]; i++) {
        if (starts_word(name, i))
            *end++ = '_';
        *end++ = (char)toupper((unsigned char)name[i]);
    }
    return snake;
}

c_word c_word_of_field(c_speller *speller, const char *name)
{
    size_t size = strlen(name);
    char *upper = arena_text(speller->memory, size);
    bool has_capital = false;
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)name[i];
        has_capital |= isupper(c) != 0;
        upper[i] = (char)toupper(c);
    }
    const char *snake = has_capital ? upper_snake_case(speller->memory, name) : upper;
    return (c_word){name, name, snake, has_capital};
}

c_word c_word_of_type(c_speller *speller, const char *name)
{
    c_word word = c_word_of_field(speller, name);
    word.lower = text_in_case(speller->memory, word.upper, tolower);
    return word;
}

void c_spell_as_written(c_word *word)
{
    word->lower = word->upper = word->written;
}

/* A fixed word has the spelling that the word would fall back on. */
static void respell_word(const c_speller *speller, c_word *word, const c_word *fixed)
{
    c_spell_as_written(word);
    if (strcmp(word->written, fixed->lower) == 0)
        word->lower = arena_format(speller->memory, "%s_2", word->written);
    if (strcmp(word->written, fixed->upper) == 0)
        word->upper = arena_format(speller->memory, "%s_2", word->written);
}

void c_resolve_collisions(c_speller *speller, c_word *const *words, size_t count, size_t fixed)
{
    bool has_capital = false;
    for (size_t i = 0; i < count; i++)
        has_capital |= words[i]->has_capital;
    map_clear(&speller->scope);
    for (size_t i = 0; has_capital && i < count; i++) {
        c_word *const *other = map_add(&speller->scope, words[i]->upper, &words[i]);
        if (!other || strcmp((*other)->written, words[i]->written) == 0)
            continue;
        if (i >= fixed && other < words + fixed) {
            respell_word(speller, words[i], *other);
        } else {
            c_spell_as_written(*other);
            c_spell_as_written(words[i]);
        }
    }
}

/* ---- Members ---- */

static bool has_prefix(const char *name, const char *prefix)
{
    size_t size = strlen(prefix);
    return strncmp(name, prefix, size) == 0 && name[size] == '_';
}

/* Names that no ending can make safe: the implementation's, and those of our own macros. */
static bool needs_opening(const c_speller *speller, const char *name)
{
    if (islower((unsigned char)name[0]))
        return false;
    return (name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]))) ||
           has_prefix(name, speller->upper_prefix);
}

static bool needs_ending(const c_speller *speller, const char *name)
{
    return isupper((unsigned char)name[0]) || c_is_macro_family(name) ||
           map_get(&speller->reserved, name);
}

static bool keeps_name(c_speller *speller, const c_member *member)
{
    bool keeps = !needs_opening(speller, member->name) && !needs_ending(speller, member->name) &&
                 !map_add(&speller->scope, member->name, member);
    if (keeps && c_is_windows_macro(member->name))
        VEC_PUSH(speller->memory, speller->windows_macros, member->name);
    return keeps;
}

static const char *respell(c_speller *speller, const c_member *member)
{
    arena *memory = speller->memory;
    bool opens = needs_opening(speller, member->name);
    const char *name = opens ? text_join(memory, "f", "_", member->name + (*member->name == '_'))
                             : text_join(memory, member->name, "_", "");
    const char *spelt = name;
    for (unsigned nth = 2; map_add(&speller->scope, spelt, member); nth++)
        spelt = arena_format(memory, "%s%u", name, nth);
    return spelt;
}

void c_spell_members(c_speller *speller, c_member *members, size_t count, const char *const *taken)
{
    map_clear(&speller->scope);
    for (; *taken; taken++)
        map_add(&speller->scope, *taken, taken);
    /* In C++ a member may not change what the name of a type means within its struct. */
    for (size_t i = 0; i < count; i++)
        if (members[i].type)
            map_add(&speller->scope, members[i].type, members);
    bool *is_spelt = ARENA_ARRAY(speller->memory, bool, count);
    for (size_t i = 0; i < count; i++)
        is_spelt[i] = !members[i].is_derived && keeps_name(speller, &members[i]);
    for (size_t i = 0; i < count; i++)
        if (!is_spelt[i] && !(members[i].is_derived && keeps_name(speller, &members[i])))
            members[i].name = respell(speller, &members[i]);
}

/* ---- Parameters ---- */

static bool could_hide(const c_speller *speller, const char *name)
{
    static const char *const taken[] = {"self", "world", "id"};
    const char *const prefixes[] = {"ent", "ENT", speller->prefix, speller->upper_prefix};
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (strcmp(name, taken[i]) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (has_prefix(name, prefixes[i]))
            return true;
    const char *ending = strrchr(name, '_');
    return strncmp(name, "argument", strlen("argument")) == 0 ||
           (ending && strcmp(ending, "_t") == 0);
}

const char *c_spell_parameter(const c_speller *speller, const char *name, size_t index)
{
    return could_hide(speller, name) ? arena_format(speller->memory, "argument_%zu", index + 1)
                                     : name;
}
