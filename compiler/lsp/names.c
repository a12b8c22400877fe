/* Works out which names fit a place. The trees may hold any error, cycles too, so every chain is
 * followed for a bounded number of steps. */
#include "lsp/names.h"

#include <string.h>

#define KIND(kind) (1U << (kind))
#define TYPE_KINDS \
    (KIND(SYNTAX_ALIAS) | KIND(SYNTAX_ENUM) | KIND(SYNTAX_STRUCT) | KIND(SYNTAX_VARIANT))

typedef struct finder {
    arena *memory;
    const lsp_analysis *run;
    const lsp_cursor *at;
    const syntax_declaration *owner;
    lsp_names names;
    map offered;
} finder;

/* ---- Looking up ---- */

static const syntax_declaration *declared(const finder *f, const char *name)
{
    return name ? map_get(&f->run->declarations, name) : nullptr;
}

static bool is_kind(const syntax_declaration *declaration, unsigned kinds)
{
    return declaration && KIND(declaration->kind) & kinds;
}

static bool spells(token word, const char *text)
{
    size_t size = word.where.end - word.where.start;
    return word.kind != TOKEN_END && strlen(text) == size &&
           memcmp(word.where.file->text + word.where.start, text, size) == 0;
}

/* The declaration of what a type holds, through aliases and containers; or NULL. */
static const syntax_declaration *held_by(const finder *f, const syntax_type *type)
{
    for (int steps = 0; type && type->name.text && steps < 2 * ENT_MAX_DEPTH; steps++) {
        const syntax_declaration *found = declared(f, type->name.text);
        if (found && found->kind != SYNTAX_ALIAS)
            return found;
        const syntax_type *inner = found ? found->type : type->parameters.first;
        type = inner && strcmp(type->name.text, "map") == 0 ? inner->next : inner;
    }
    return nullptr;
}

static const syntax_declaration *named_type(const finder *f, const char *name)
{
    return held_by(f, &(syntax_type){.name.text = name});
}

/* What `holder` and its ancestors declare, in declared order. */
static lsp_names members_of(const finder *f, const syntax_declaration *holder)
{
    const syntax_declaration *line[ENT_MAX_DEPTH + 1];
    size_t count = 0;
    for (const syntax_declaration *each = holder; each && count < COUNT_OF(line);
         each = declared(f, each->parent.text))
        line[count++] = each;
    lsp_names members = {};
    map seen = {.memory = f->memory};
    while (count--)
        for (const syntax_member *each = line[count]->members.first; each; each = each->next)
            if ((each->type || line[count]->kind < SYNTAX_COMPONENT) &&
                !map_add(&seen, each->name.text, each))
                VEC_PUSH(
                    f->memory, members,
                    (lsp_name){each->name.text, each->doc, line[count], each, holder, nullptr});
    return members;
}

/* The declaration of the type of one member, by its name or else its position. */
static const syntax_declaration *type_of_member(const finder *f, const syntax_declaration *holder,
                                                const char *name, size_t position)
{
    lsp_names members = members_of(f, holder);
    for (size_t i = 0; i < members.count; i++)
        if (name ? strcmp(members.items[i].text, name) == 0 : i == position)
            return held_by(f, members.items[i].member->type);
    return nullptr;
}

/* What `name` stands for before "(" or ".": a slot or an arm of `scope`, or a declaration. */
static const syntax_declaration *holder_named(const finder *f, const syntax_declaration *scope,
                                              const char *name)
{
    const syntax_declaration *found = is_kind(scope, KIND(SYNTAX_ENTITY) | KIND(SYNTAX_VARIANT))
                                          ? type_of_member(f, scope, name, 0)
                                          : nullptr;
    return found ? found : named_type(f, name);
}

/* The declared type that the member's value should have, or NULL. */
static const syntax_declaration *type_of_value(const finder *f)
{
    const lsp_cursor *at = f->at;
    for (size_t i = at->type_names.count; i-- > 0;)
        if (is_kind(declared(f, at->type_names.items[i]), TYPE_KINDS))
            return named_type(f, at->type_names.items[i]);
    if (!at->name || at->has_colon)
        return nullptr;
    return type_of_member(f, at->qualifier ? holder_named(f, f->owner, at->qualifier) : f->owner,
                          at->name, 0);
}

/* ---- Offering ---- */

static void offer(finder *f, lsp_name name)
{
    if (!map_add(&f->offered, name.text, f))
        VEC_PUSH(f->memory, f->names, name);
}

static void offer_words(finder *f, unsigned places)
{
    for (const lsp_word *word = lsp_words; word->text; word++)
        if (word->places & places)
            offer(f, (lsp_name){.text = word->text, .doc = word->doc});
}

static void offer_members(finder *f, const syntax_declaration *holder, const char *instance)
{
    lsp_names members = members_of(f, holder);
    for (size_t i = 0; i < members.count; i++) {
        members.items[i].instance = instance;
        offer(f, members.items[i]);
    }
}

static lsp_name name_of(const syntax_declaration *declaration)
{
    return (lsp_name){declaration->name.text, declaration->doc, .declaration = declaration};
}

/* The declarations of those kinds, or else their members. */
static void offer_declared(finder *f, unsigned kinds, bool wants_members)
{
    for (size_t i = 0; i < f->run->trees.count; i++) {
        const syntax_declaration *each = f->run->trees.items[i]->declarations.first;
        for (; each; each = each->next) {
            if (is_kind(each, kinds) && wants_members)
                offer_members(f, each, nullptr);
            else if (is_kind(each, kinds))
                offer(f, name_of(each));
        }
    }
}

static unsigned attribute_places(const lsp_cursor *at)
{
    bool has_fields = at->keyword == TOKEN_COMPONENT || at->keyword == TOKEN_ENTITY;
    if (!at->is_in_body && !has_fields)
        return WORD_TOP;
    if (!at->is_in_body)
        return at->keyword == TOKEN_ENTITY ? WORD_ON_ENTITY : WORD_ON_COMPONENT;
    if (at->previous.kind == TOKEN_END)
        return has_fields ? WORD_MEMBER : 0;
    if (at->is_method)
        return at->depth ? WORD_ON_ARGUMENT : WORD_ON_METHOD;
    return has_fields                    ? WORD_ON_FIELD
           : at->keyword == TOKEN_STRUCT ? WORD_ON_STRUCT_FIELD
           : at->keyword == TOKEN_LEVELS ? WORD_ON_LEVEL
                                         : WORD_ON_CHOICE;
}

/* The entity's own levels come first, so that a name which two tables share means its own. */
static void offer_levels(finder *f)
{
    const syntax_declaration *entity = f->owner;
    for (int steps = 0; entity && steps <= ENT_MAX_DEPTH; steps++) {
        for (const syntax_attribute *each = entity->attributes.first; each; each = each->next) {
            const syntax_item *table = each->arguments.items.first;
            if (strcmp(each->name.text, "@levels") == 0 && table &&
                table->value->kind == SYNTAX_NAME) {
                offer_members(f, declared(f, table->value->text), nullptr);
                return;
            }
        }
        entity = declared(f, entity->parent.text);
    }
    offer_declared(f, KIND(SYNTAX_LEVELS), true);
}

/* The fields of the declaration that is being written, and of the components that it lists. */
static void offer_fields(finder *f)
{
    const syntax_declaration *holder = f->owner;
    offer_members(f, holder, nullptr);
    for (int steps = 0; is_kind(holder, KIND(SYNTAX_ENTITY)) && steps <= ENT_MAX_DEPTH; steps++) {
        for (const syntax_member *each = holder->members.first; each; each = each->next) {
            const syntax_declaration *part =
                declared(f, (each->type ? each->type->name : each->name).text);
            if (is_kind(part, KIND(SYNTAX_COMPONENT)))
                offer_members(f, part, each->name.text);
        }
        holder = declared(f, holder->parent.text);
    }
}

static void offer_attribute_arguments(finder *f, token attribute)
{
    if (spells(attribute, "@detail"))
        offer_levels(f);
    else if (spells(attribute, "@levels"))
        offer_declared(f, KIND(SYNTAX_LEVELS), false);
    else if (spells(attribute, "@fallback"))
        offer_members(f, f->owner, nullptr);
    else if (spells(attribute, "@group") || spells(attribute, "@hidden") ||
             spells(attribute, "@shown_to"))
        offer_fields(f);
    else if (spells(attribute, "@position"))
        offer_words(f, WORD_PLANE);
    else if (spells(attribute, "@exposed"))
        offer_words(f, WORD_CALLERS);
    else if (!spells(attribute, "@was"))
        offer_declared(f, KIND(SYNTAX_CONST), false);
}

static void offer_types(finder *f, const lsp_bracket *inner)
{
    if (inner && spells(inner->before, "ref")) {
        offer_declared(f, KIND(SYNTAX_ENTITY), false);
        return;
    }
    bool is_size = inner && inner->kind == TOKEN_OPEN_ANGLE &&
                   (spells(inner->before, "str") || spells(inner->before, "bytes") ||
                    inner->position > spells(inner->before, "map"));
    bool may_be_slot = !inner && f->at->keyword == TOKEN_ENTITY;
    offer_words(f, is_size ? 0 : WORD_TYPE);
    offer_declared(
        f, is_size ? KIND(SYNTAX_CONST) : TYPE_KINDS | (may_be_slot ? KIND(SYNTAX_COMPONENT) : 0),
        false);
}

/* Follows the open brackets inwards, from the member's type to the type that is wanted here. */
static void offer_values(finder *f)
{
    const lsp_cursor *at = f->at;
    const syntax_declaration *wanted = at->has_equals ? type_of_value(f) : f->owner;
    for (size_t i = 0; i < at->depth; i++) {
        const lsp_bracket *bracket = &at->brackets[i];
        if (bracket->kind != TOKEN_OPEN_PAREN || bracket->before.kind != TOKEN_NAME)
            continue;
        const syntax_declaration *callee =
            holder_named(f, wanted, span_text(f->memory, bracket->before.where));
        if (i == at->depth - 1 && !bracket->key) {
            offer_words(f, at->keyword == TOKEN_LEVELS ? WORD_LEVEL_ARGUMENT : 0);
            offer_members(f, callee, at->name);
        }
        wanted = type_of_member(f, callee, bracket->key, bracket->position);
    }
    if (is_kind(wanted, KIND(SYNTAX_ENUM) | KIND(SYNTAX_VARIANT)))
        offer_members(f, wanted, nullptr);
    else if (wanted && wanted->kind == SYNTAX_STRUCT)
        offer(f, name_of(wanted));
    offer_declared(f, KIND(SYNTAX_CONST), false);
    offer_words(f, WORD_VALUE);
}

static void offer_member_starts(finder *f)
{
    if (is_kind(f->owner, KIND(SYNTAX_COMPONENT) | KIND(SYNTAX_ENTITY)))
        offer_members(f, declared(f, f->owner->parent.text), nullptr);
    if (f->at->keyword == TOKEN_ENTITY)
        offer_declared(f, KIND(SYNTAX_COMPONENT), false);
}

static void offer_all(finder *f)
{
    const lsp_cursor *at = f->at;
    const lsp_bracket *inner = at->depth ? &at->brackets[at->depth - 1] : nullptr;
    int previous = at->previous.kind;
    bool follows_type_mark =
        at->keyword == TOKEN_ALIAS
            ? previous == TOKEN_EQUALS
            : previous == TOKEN_ARROW || (previous == TOKEN_COLON && (!inner || at->is_method));
    if (cursor_is_at_attribute(at) || at->keyword == TOKEN_END) {
        offer_words(f, attribute_places(at));
    } else if (inner && inner->before.kind == TOKEN_ATTRIBUTE) {
        offer_attribute_arguments(f, inner->before);
    } else if (previous == TOKEN_DOT && at->before_previous.kind == TOKEN_NAME) {
        const char *qualifier = span_text(f->memory, at->before_previous.where);
        offer_members(f, holder_named(f, f->owner, qualifier), qualifier);
    } else if (follows_type_mark || (inner && inner->kind == TOKEN_OPEN_ANGLE)) {
        offer_types(f, inner);
    } else if (inner && !at->is_in_body && at->keyword >= TOKEN_COMPONENT) {
        offer_declared(f, KIND(at->keyword - TOKEN_IMPORT), false);
    } else if (inner ? !at->is_method : previous == TOKEN_EQUALS || previous == TOKEN_MINUS) {
        offer_values(f);
    } else if (previous == TOKEN_END) {
        offer_member_starts(f);
    }
}

static finder finder_of(arena *memory, const lsp_analysis *run, const lsp_cursor *at)
{
    finder f = {memory, run, at, .offered.memory = memory};
    f.owner = declared(&f, at->owner);
    return f;
}

lsp_names names_at(arena *memory, const lsp_analysis *run, const lsp_cursor *at)
{
    finder f = finder_of(memory, run, at);
    if (!at->is_in_text)
        offer_all(&f);
    return f.names;
}

/* The member whose own declaration the word is, if any. */
static void offer_declared_here(finder *f)
{
    span word = f->at->word.where;
    const syntax_member *each = f->owner ? f->owner->members.first : nullptr;
    for (; each; each = each->next)
        if (each->name.where.file == word.file && each->name.where.start == word.start &&
            (each->type || each->is_method || f->owner->kind < SYNTAX_COMPONENT))
            offer(f, (lsp_name){each->name.text, each->doc, f->owner, each, f->owner, nullptr});
}

bool names_resolve(arena *memory, const lsp_analysis *run, const lsp_cursor *at, lsp_name *found)
{
    if (at->is_in_text)
        return false;
    finder f = finder_of(memory, run, at);
    offer_declared_here(&f);
    offer_all(&f);
    const syntax_declaration *global = declared(&f, span_text(memory, at->word.where));
    if (global)
        offer(&f, name_of(global));
    if (at->has_equals)
        offer_declared(&f, KIND(SYNTAX_ENUM), true); /* such as a map's key */
    for (size_t i = 0; i < f.names.count; i++) {
        if (spells(at->word, f.names.items[i].text)) {
            *found = f.names.items[i];
            return true;
        }
    }
    return false;
}
