/* Scopes: the names in a schema, a type, a component or an entity. Former names share the table
 * with live ones, which is how no name can come to mean two things. */
#include "sema/checker.h"

#include <string.h>

#define MAX_GUESSES 1000000
#define MAX_LISTED_NAMES 8

void scope_init(checker *c, scope *names, const scope *parent)
{
    *names = (scope){
        .parent = parent,
        .names.memory = c->scratch,
        .is_open = parent && parent->is_open,
        .has_gaps = parent && parent->has_gaps,
    };
}

static scope_entry *find_any(const scope *names, const char *name)
{
    for (; names; names = names->parent) {
        scope_entry *entry = names->names.count ? map_get(&names->names, name) : nullptr;
        if (entry)
            return entry;
    }
    return nullptr;
}

scope_entry *scope_find(const scope *names, const char *name)
{
    scope_entry *entry = find_any(names, name);
    return entry && !entry->renamed_to ? entry : nullptr;
}

bool scope_has_former(const scope *names, const char *name)
{
    const scope_entry *entry = find_any(names, name);
    return entry && entry->renamed_to;
}

scope_entry *scope_insert(checker *c, scope *names, syntax_name name, void *meaning)
{
    scope_entry *entry = ARENA_NEW(c->scratch, scope_entry);
    *entry = (scope_entry){.name = name.text,
                           .where = name.where,
                           .position = (uint32_t)names->entries.count,
                           .meaning = meaning};
    map_set(&names->names, name.text, entry);
    VEC_PUSH(c->scratch, names->entries, entry);
    return entry;
}

static void report_reuse(checker *c, syntax_name former, const char *owner, span live)
{
    diagnostic *entry =
        diag_error(c->errors, former.where,
                   "'%s' cannot be a former name of '%s': it is still in use", former.text, owner);
    diag_help(entry, "saved data under that name could belong to either");
    diag_note(entry, live, "'%s' is declared here", former.text);
}

scope_entry *scope_declare(checker *c, scope *names, syntax_name name, const char *what,
                           void *meaning)
{
    const scope_entry *earlier = find_any(names, name.text);
    if (earlier && !earlier->renamed_to) {
        diag_note(diag_error(c->errors, name.where, "duplicate %s '%s'", what, name.text),
                  earlier->where, "'%s' is first declared here", name.text);
        names->has_gaps = true;
        return nullptr;
    }
    if (earlier)
        report_reuse(c, (syntax_name){name.text, earlier->where}, earlier->renamed_to, name.where);
    return scope_insert(c, names, name, meaning);
}

bool scope_claim(checker *c, scope *names, syntax_name former, const char *owner)
{
    const scope_entry *earlier = find_any(names, former.text);
    if (!earlier) {
        scope_entry *entry = ARENA_NEW(c->scratch, scope_entry);
        *entry = (scope_entry){.name = former.text, .where = former.where, .renamed_to = owner};
        map_add(&names->names, former.text, entry);
        return true;
    }
    if (!earlier->renamed_to) {
        report_reuse(c, former, owner, earlier->where);
    } else if (strcmp(earlier->renamed_to, owner) != 0) {
        diagnostic *entry = diag_error(c->errors, former.where,
                                       "'%s' cannot be a former name of both '%s' and '%s'",
                                       former.text, earlier->renamed_to, owner);
        diag_note(entry, earlier->where, "'%s' claims it here", earlier->renamed_to);
    }
    return false;
}

model_names scope_claim_all(checker *c, scope *names, const former_names *was, const char *owner,
                            model_names known)
{
    if (!was->count)
        return known;
    const char **items = ARENA_ARRAY(c->memory, const char *, known.count + was->count);
    uint32_t count = 0;
    for (; count < known.count; count++)
        items[count] = known.items[count];
    for (size_t i = 0; i < was->count; i++)
        if (scope_claim(c, names, was->items[i], owner))
            items[count++] = was->items[i].text;
    return (model_names){items, count};
}

bool scope_may_have_lost(const checker *c, const scope *names, const char *name)
{
    bool has_losses = names->has_gaps || names == &c->globals;
    return names->is_open || (has_losses && map_get(&c->lost_names, name));
}

bool may_guess(checker *c)
{
    return c->suggestions_tried++ < MAX_GUESSES;
}

/* Parents first. */
static void list_names(const scope *names, buffer *text, size_t *count)
{
    if (names->parent)
        list_names(names->parent, text, count);
    for (size_t i = 0; i < names->entries.count && *count <= MAX_LISTED_NAMES; i++) {
        const char *name = names->entries.items[i]->name;
        if (!scope_find(names->parent, name))
            buffer_format(text, "%s'%s'", (*count)++ ? ", " : "", name);
    }
}

diagnostic *scope_report_unknown(checker *c, const scope *names, syntax_name name,
                                 const char *owner, const char *what)
{
    if (scope_may_have_lost(c, names, name.text))
        return nullptr;
    diagnostic *entry = value_error(c, name.where, "'%s' has no %s '%s'", owner, what, name.text);
    const scope_entry *former = find_any(names, name.text);
    suggestion guess = {.typed = name.text, .best = former ? former->renamed_to : nullptr};
    for (const scope *each = names; entry && each && !former; each = each->parent)
        for (size_t i = 0; i < each->entries.count && may_guess(c); i++)
            suggestion_offer(&guess, each->entries.items[i]->name);
    if (!entry || diag_suggest(entry, guess.best))
        return nullptr;
    buffer text = {.memory = c->memory};
    size_t count = 0;
    list_names(names, &text, &count);
    if (count && count <= MAX_LISTED_NAMES)
        diag_help(entry, "it has %s", text.bytes);
    return entry;
}
