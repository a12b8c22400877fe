/* The header's calls: a typed function for each way to call a method, and tables of handlers.
 * All of it is inline, so the source file has none of it. */
#include "emit/c_parts.h"

#include <string.h>

/* One method of a component or an entity. */
typedef struct entry {
    const model_method *method;
    const c_type *arguments; /* NULL when it has none */
    const char *stem;
    const char *index; /* a constant; or in a component, a number */
    const c_origin *origin;
} entry;

typedef struct section {
    c_writer *out;
    const c_plan *plan;
    const c_side *side;
    const c_owner *owner;
    VEC(entry) entries;
} section;

static void add_entry(section *at, entry added)
{
    const model_type *arguments = added.method->arguments;
    added.arguments = arguments ? c_type_of(at->plan, arguments) : NULL;
    VEC_PUSH(at->plan->memory, at->entries, added);
}

static void list_entity_methods(section *at)
{
    static const char *const sides[] = {"BASE", "CELL", "CLIENT"};
    for (uint32_t i = 0; i < at->owner->call_count; i++) {
        const c_call *call = &at->owner->calls[i];
        const model_method *method = call->source->method;
        const char *index =
            arena_format(at->plan->memory, "%s_%s_%s_%s", at->owner->upper, sides[method->side],
                         at->side->is_client ? "ALIAS" : "METHOD", call->stem.upper);
        add_entry(at, (entry){method, NULL, call->stem.lower, index, &call->origin});
    }
}

static void list_component_methods(section *at)
{
    arena *memory = at->plan->memory;
    const model_component *given = at->side->tables->components[at->owner - at->side->components];
    for (uint32_t i = 0; i < given->method_count; i++) {
        const model_method *method = given->methods[i];
        if (!tables_has_method(at->side->tables, method))
            continue;
        c_origin *origin = ARENA_NEW(memory, c_origin);
        *origin = (c_origin){c_join(memory, given->name, ".", method->name), method->where,
                             &at->owner->origin};
        add_entry(at, (entry){method, NULL, method->name,
                              arena_format(memory, "%zu", at->entries.count), origin});
    }
}

static void enter_entry(const section *at, const entry *row)
{
    at->out->origin = row->origin;
    c_set(at->out, "stem", row->stem);
    c_set(at->out, "body", model_side_name(row->method->side));
    c_set(at->out, "index", row->index);
    c_set(at->out, "type", row->arguments ? row->arguments->name : "");
}

/* ---- Calling ---- */

static bool starts_with(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

/* An argument keeps its name, unless that could hide something which the function needs. */
static const char *parameter_name(const section *at, const entry *row, uint32_t index)
{
    static const char *const taken[] = {"self", "world", "id"};
    const c_speller *speller = &at->plan->speller;
    const char *name = row->arguments->members[index].name, *ending = strrchr(name, '_');
    bool hides = starts_with(name, "argument") || starts_with(name, "ent_") ||
                 starts_with(name, "ENT_") || (ending && strcmp(ending, "_t") == 0) ||
                 starts_with(name, c_join(at->plan->memory, speller->prefix, "_", "")) ||
                 starts_with(name, c_join(at->plan->memory, speller->upper_prefix, "_", ""));
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        hides = hides || strcmp(name, taken[i]) == 0;
    return hides ? arena_format(at->plan->memory, "argument_%u", index + 1) : name;
}

/* Writes a template for each argument, chosen by how that is passed. */
static void put_arguments(const section *at, const entry *row, const char *const *by_passing)
{
    const model_type *given = row->method->arguments;
    for (uint32_t i = 0; given && i < given->rt.member_count; i++) {
        const c_type *type = c_type_of(at->plan, given->members[i].type);
        c_set_number(at->out, "value", i + 1);
        C_PUT(at->out, by_passing[type->passing], "passed", type->passed, "member",
              parameter_name(at, row, i), "comma", i ? ", " : "");
    }
}

/* The caller gives templates: the function's name with its first parameters, and the call's. */
static void put_caller(const section *at, const entry *row, const char *head, const char *call)
{
    static const char *const parameters[] = {", $passed$member", ", $passed$member",
                                             ", $passed$member", ", $passed$member"};
    static const char *const preparations[] = {
        [C_BY_VALUE] = "",
        [C_AS_TEXT] = "    ent_text argument_text_$value = ent_text_of($member);\n",
        [C_AS_BYTES] = "",
        [C_BY_POINTER] = ""};
    static const char *const pointers[] = {[C_BY_VALUE] = "$comma&$member",
                                           [C_AS_TEXT] = "$comma&argument_text_$value",
                                           [C_AS_BYTES] = "$comma&$member",
                                           [C_BY_POINTER] = "$comma$member"};
    c_writer *out = at->out;
    c_put(out, "static inline ent_status ");
    c_put(out, head);
    put_arguments(at, row, parameters);
    c_put(out, ")\n{\n");
    if (row->arguments) {
        put_arguments(at, row, preparations);
        c_put(out, "    const void *arguments[] = {");
        put_arguments(at, row, pointers);
        c_put(out, "};\n");
    }
    c_set_template(out, "code", call);
    C_PUT(out, "    return $code, ENT_REACH_$KIND, $held);\n}\n", "held",
          row->arguments ? "arguments" : "NULL");
}

static void put_callers(const section *at, const entry *row, bool reaches_all)
{
    static const char head[] = "`$owner_call_$body_$stem`($reader";
    enter_entry(at, row);
    c_set(at->out, "KIND", reaches_all ? "ALL" : "ONE");
    if (reaches_all)
        c_set(at->out, "body", "clients");
    c_put(at->out, "\n");
    c_put_comment(at->out, "", row->method->doc);
    if (!at->owner->entity) {
        put_caller(at, row, head,
                   "ent_entity_call(self.part.entity, self.part.first_method + $index");
        return;
    }
    put_caller(at, row, head, "ent_entity_call((const ent_entity *)self, $index");
    if (at->side->is_client)
        return;
    c_put(at->out, "\n");
    put_caller(at, row, "`$owner_send_$body_$stem`(ent_world *world, ent_id id",
               "ent_world_call(world, &$owner_entity_type, id, $index");
}

/* ---- Handling ---- */

static bool runs_here(const section *at, const entry *row)
{
    return (row->method->side == ENT_SIDE_CLIENT) == at->side->is_client;
}

/* Types go by their tags: in base.def, C++ would take the type base_shop for the member. */
static void put_handler_table(const section *at)
{
    c_put(at->out, "\ntypedef struct `$owner_handlers` {\n");
    for (size_t i = 0; i < at->entries.count; i++) {
        const entry *row = &at->entries.items[i];
        if (!runs_here(at, row))
            continue;
        enter_entry(at, row);
        c_put(at->out, row->arguments
                           ? "    void (*$body_$stem)(struct $self, const struct $type *args, "
                             "const ent_call *call);\n"
                           : "    void (*$body_$stem)(struct $self, const ent_call *call);\n");
    }
    c_put(at->out, "} $owner_handlers;\n");
    at->out->origin = &at->owner->origin;
}

static void put_dispatcher(const section *at)
{
    c_writer *out = at->out;
    c_put(out, "\n"
               "static inline bool `$owner_dispatch`(const void *table, const ent_call *call)\n"
               "{\n"
               "    const $owner_handlers *handlers = (const $owner_handlers *)table;\n");
    c_put(out, at->owner->entity ? "    $owner *self = ($owner *)call->entity;\n"
                                 : "    $owner self = {call->part};\n");
    c_put(out, "    switch (call->index) {\n");
    for (size_t i = 0; i < at->entries.count; i++) {
        const entry *row = &at->entries.items[i];
        if (!runs_here(at, row))
            continue;
        enter_entry(at, row);
        c_set_template(out, "held", row->arguments ? "(const $type *)call->arguments, " : "");
        c_set(out, "last", "call");
        c_put(out, "    case $index:\n"
                   "        if (!handlers->$body_$stem)\n"
                   "            return false;\n"
                   "        handlers->$body_$stem(self, $held$last);\n"
                   "        return true;\n");
    }
    c_put(out, "    default:\n"
               "        return false;\n"
               "    }\n"
               "}\n");
    out->origin = &at->owner->origin;
}

/* A prefab may have handlers of its own, in its parent's kind of table. */
static void put_registration(const section *at)
{
    c_set_template(at->out, "held",
                   at->owner->entity ? "&$owner_entity_type, NULL" : "NULL, &$owner_component");
    C_PUT(at->out,
          "\n"
          "static inline ent_status `$owner_handle`(ent_$word *$word, const $parent_handlers "
          "*handlers, void *context)\n"
          "{\n"
          "    ent_handler handler = {$held, $parent_dispatch, handlers, context};\n"
          "    return ent_$word_add_handler($word, &handler);\n"
          "}\n",
          "word", at->side->is_client ? "replica" : "world", "parent",
          at->owner->layout_owner->name);
}

static bool has_handlers(const section *at)
{
    if (at->owner->entity) {
        const bool *has = at->owner->entity->layout->has_method_on;
        return at->side->is_client ? has[ENT_SIDE_CLIENT]
                                   : has[ENT_SIDE_BASE] || has[ENT_SIDE_CELL];
    }
    for (size_t i = 0; i < at->entries.count; i++)
        if (runs_here(at, &at->entries.items[i]))
            return true;
    return false;
}

void c_put_calls(c_writer *out, const c_plan *plan, const c_side *side, const c_owner *owner)
{
    section at = {.out = out, .plan = plan, .side = side, .owner = owner};
    if (owner->entity)
        list_entity_methods(&at);
    else
        list_component_methods(&at);
    for (size_t i = 0; i < at.entries.count; i++) {
        const entry *row = &at.entries.items[i];
        bool is_for_client = row->method->side == ENT_SIDE_CLIENT;
        if (!side->is_client || !is_for_client)
            put_callers(&at, row, false);
        if (!side->is_client && is_for_client)
            put_callers(&at, row, true);
    }
    out->origin = &owner->origin;
    if (!has_handlers(&at))
        return;
    if (owner->layout_owner == owner) {
        put_handler_table(&at);
        put_dispatcher(&at);
    }
    put_registration(&at);
}
