/* Starts the plan: the words of the declarations, the constants and the two sides. */
#include "emit/c/plan/plan.h"

#include <string.h>

typedef VEC(c_word *) word_list;

static void add_word(c_plan *plan, word_list *words, const char *name)
{
    if (map_get(&plan->words, name))
        return;
    c_word *word = ARENA_NEW(plan->memory, c_word);
    *word = c_word_of_type(&plan->speller, name);
    map_add(&plan->words, name, word);
    VEC_PUSH(plan->memory, *words, word);
}

/* A parent component's client block may be no part of its child's, and then the parent is in no
 * table; its methods still are. */
static void add_component_words(c_plan *plan, word_list *words, const tables *side,
                                const model_component *component)
{
    add_word(plan, words, component->name);
    for (uint32_t i = 0; i < component->method_count; i++)
        if (tables_has_method(side, component->methods[i]))
            add_word(plan, words, component->methods[i]->owner);
}

static void add_owner_words(c_plan *plan, word_list *words, const tables *side)
{
    for (uint32_t i = 0; i < side->schema.component_count; i++)
        add_component_words(plan, words, side, side->components[i]);
    for (uint32_t i = 0; i < side->schema.type_count; i++)
        add_word(plan, words, side->entities[i]->name);
}

static void add_type_word(c_plan *plan, word_list *words, const model_type *type)
{
    if (model_type_is_declared(type))
        add_word(plan, words, type->rt.name);
}

/* Where each component and entity is in `words`, by its word. */
static void index_owners(map *owners, const word_list *words, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        map_add(owners, words->items[i]->lower, &words->items[i]);
}

/* The component or entity that the word could be a part of: Room, for RoomBase. */
static c_word **owner_before_ending(const map *owners, const char *word)
{
    static const char *const endings[] = {
        "_base",         "_block",   "_cell",     "_component",      "_create",
        "_decode",       "_destroy", "_dispatch", "_encode",         "_entity",
        "_entity_type",  "_find",    "_from",     "_handle",         "_handlers",
        "_id",           "_next",    "_of",       "_field_watchers", "_tell_watchers",
        "_watch_fields",
    };
    for (const char *ending = strchr(word, '_'); ending; ending = strchr(ending + 1, '_'))
        for (size_t i = 0; i < COUNT_OF(endings); i++)
            if (strcmp(ending, endings[i]) == 0)
                return map_get_bytes(owners, word, (size_t)(ending - word));
    return nullptr;
}

static bool is_schema_word(const char *word)
{
    return strcmp(word, "schema") == 0 || strcmp(word, "client_schema") == 0;
}

/* Schema, RoomBase beside Room, and ClientAvatar beside Avatar, are spelt as written. Where only
 * the longer name is client-visible, the shorter gives way instead. */
static void resolve_affix_collisions(const map *owners, const word_list *words, size_t fixed)
{
    c_word **first_free = words->items + fixed;
    for (size_t i = 0; i < words->count; i++) {
        c_word *word = words->items[i];
        c_word **owner = owner_before_ending(owners, word->lower), **seen = nullptr;
        if (strncmp(word->lower, "client_", strlen("client_")) == 0)
            seen = map_get(owners, word->lower + strlen("client_"));
        if (owner)
            c_spell_as_written(i < fixed && owner >= first_free ? *owner : word);
        if ((seen && seen < first_free) || is_schema_word(word->lower))
            c_spell_as_written(word);
    }
}

/* What a client sees is spelt first, so that a server-only name cannot change it. */
static void plan_words(c_plan *plan)
{
    word_list words = {};
    const tables *client = plan->client->tables;
    add_owner_words(plan, &words, client);
    size_t client_owners = words.count;
    for (size_t i = 0; i < client->types.count; i++)
        add_type_word(plan, &words, client->types.items[i]->source);
    size_t fixed = words.count, server_owners = fixed;
    if (plan->server) {
        add_owner_words(plan, &words, plan->server->tables);
        server_owners = words.count;
        for (uint32_t i = 0; i < plan->schema->type_count; i++)
            add_type_word(plan, &words, plan->schema->types[i]);
    }
    if (!words.items)
        return;
    c_resolve_collisions(&plan->speller, words.items, words.count, fixed);
    map owners = {.memory = plan->memory};
    index_owners(&owners, &words, 0, client_owners);
    index_owners(&owners, &words, fixed, server_owners);
    resolve_affix_collisions(&owners, &words, fixed);
}

/* C has no constant for a list or a struct. */
static bool has_c_form(const model_value *value)
{
    if (!value)
        return false;
    uint8_t kind = value->type->rt.kind;
    return kind <= ENT_KIND_ENUM || kind == ENT_KIND_VECTOR || kind == ENT_KIND_STR;
}

static void plan_constants(c_plan *plan)
{
    for (uint32_t i = 0; i < plan->schema->constant_count; i++) {
        const model_constant *given = plan->schema->constants[i];
        if (!has_c_form(given->value))
            continue;
        c_constant constant = {given,
                               c_word_of_type(&plan->speller, given->name),
                               {given->name, given->where, nullptr}};
        VEC_PUSH(plan->memory, plan->constants, constant);
    }
    c_word **words = ARENA_ARRAY(plan->memory, c_word *, plan->constants.count);
    for (size_t i = 0; i < plan->constants.count; i++)
        words[i] = &plan->constants.items[i].word;
    c_resolve_collisions(&plan->speller, words, plan->constants.count, 0);
}

static c_side *start_side(const c_plan *plan, bool is_client)
{
    const c_speller *speller = &plan->speller;
    c_side *side = ARENA_NEW(plan->memory, c_side);
    side->is_client = is_client;
    side->prefix = text_join(plan->memory, speller->prefix, is_client ? "_client" : "", "");
    side->upper_prefix =
        text_join(plan->memory, speller->upper_prefix, is_client ? "_CLIENT" : "", "");
    side->tables = is_client ? tables_build(plan->memory, plan->schema, speller->prefix, true)
                             : tables_build_server(plan->client->tables, plan->schema);
    return side;
}

c_plan *c_plan_create(arena *memory, const model *schema, const char *name, bool client_only)
{
    c_plan *plan = ARENA_NEW(memory, c_plan);
    plan->schema = schema;
    plan->name = name;
    plan->memory = plan->words.memory = plan->type_by_shape.memory = memory;
    plan->type_by_index = ARENA_ARRAY(memory, c_type *, schema->type_count);
    c_speller_init(&plan->speller, memory, name);
    plan->client = start_side(plan, true);
    plan->server = client_only ? nullptr : start_side(plan, false);
    plan_words(plan);
    if (plan->server) {
        plan_constants(plan);
        for (uint32_t i = 0; i < schema->type_count; i++)
            if (model_type_is_declared(schema->types[i]))
                c_plan_type(plan, schema->types[i], nullptr);
        c_plan_side(plan, plan->server);
    }
    c_plan_side(plan, plan->client);
    return plan;
}
