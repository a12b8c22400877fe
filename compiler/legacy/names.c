/* Gives out names. No top-level name is given twice, and entities choose first. */
#include "legacy/tree.h"

#include "sema/checker.h"
#include "support/text.h"
#include "syntax/lexer.h"

#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define DIGITS "0123456789"

/* Each attempt reads the files anew, so a place is known by its path. */
static const char *place_key(arena *memory, span where)
{
    return arena_format(memory, "%s:%u", where.file->path, where.start);
}

size_t legacy_clash_count(const map *clashes, span where)
{
    if (!clashes->count || !where.file)
        return 0;
    const size_t *count = map_get(clashes, place_key(clashes->memory, where));
    return count ? *count : 0;
}

void legacy_add_clash(map *clashes, span where)
{
    size_t *count = ARENA_NEW(clashes->memory, size_t);
    *count = legacy_clash_count(clashes, where) + 1;
    map_set(clashes, place_key(clashes->memory, where), count);
}

bool legacy_is_identifier(const char *name)
{
    return strspn(name, LETTERS) > 0 && name[strspn(name, LETTERS DIGITS)] == '\0';
}

/* A name is copied into each use of it, and into the names made from it. */
static const char *within_limit(legacy_tree *tree, const char *name, span where)
{
    if (strnlen(name, SYNTAX_MAX_NAME_BYTES + 1) <= SYNTAX_MAX_NAME_BYTES)
        return name;
    report_error(&tree->log, where, "this makes a name that is longer than the limit of %d bytes",
                 SYNTAX_MAX_NAME_BYTES);
    return "_";
}

const char *legacy_identifier(legacy_tree *tree, const char *name, span where)
{
    name = within_limit(tree, name, where);
    if (legacy_is_identifier(name))
        return name;
    buffer text = {.memory = tree->memory};
    buffer_add(&text, !*name || strspn(name, DIGITS) ? "_" : "");
    for (size_t at = 0, size = strlen(name); at < size;) {
        uint32_t code;
        at += ent_utf8_decode(name + at, size - at, &code);
        if (code >= 0x80)
            buffer_format(&text, "u%04x", code);
        else
            buffer_add_char(&text, (char)(strchr(LETTERS DIGITS, (int)code) ? code : '_'));
    }
    report_warning(&tree->log, where, "'%s' is not an identifier, and becomes '%s'", name,
                   buffer_text(&text));
    return buffer_text(&text);
}

const char *legacy_unique(map *taken, const char *name)
{
    size_t *uses = map_get(taken, name);
    const char *candidate = name;
    while (uses && map_get(taken, candidate))
        candidate = arena_format(taken->memory, "%s%zu", name, ++*uses);
    size_t *count = ARENA_NEW(taken->memory, size_t);
    *count = 1;
    map_add(taken, candidate, count);
    return candidate;
}

const char *legacy_claim(legacy_tree *tree, const char *name, const char *suffix, span where)
{
    size_t clashes = legacy_clash_count(tree->clashes, where);
    name = within_limit(tree, name, where);
    if (clashes > 1)
        name = arena_format(tree->memory, "%s%s%zu", name, suffix, clashes);
    else if (clashes || is_builtin_type_name(name) || is_builtin_value_name(name) ||
             map_get(&tree->names, name))
        name = arena_format(tree->memory, "%s%s", name, suffix);
    return legacy_unique(&tree->names, name);
}

const char *legacy_declare(legacy_tree *tree, const char *name, const char *suffix, span where)
{
    name = legacy_identifier(tree, name, where);
    const char *claimed = legacy_claim(tree, name, suffix, where);
    if (strcmp(claimed, name) != 0)
        report_warning(&tree->log, where, "the name '%s' is taken, so this becomes '%s'", name,
                       claimed);
    return claimed;
}

void legacy_name_units(legacy_tree *tree)
{
    static const char *const suffixes[] = {"Entity", "Interface", "Component"};
    for (legacy_role role = 0; role < LEGACY_ROLE_COUNT; role++) {
        for (size_t i = 0; i < tree->units.count; i++) {
            legacy_unit *unit = tree->units.items[i];
            if (unit->role == role)
                unit->name = legacy_declare(tree, unit->name, suffixes[role], unit->where);
        }
    }
}
