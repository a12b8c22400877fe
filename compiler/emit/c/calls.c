/* The header's calls: a typed function for each way to call a method, and tables of handlers.
 * All of it is inline, so the source file has none of it. */
#include "emit/c/parts.h"

typedef struct section {
    c_writer *out;
    const c_plan *plan;
    const c_side *side;
    const c_owner *owner;
} section;

static void enter_call(const section *at, const c_call *row)
{
    at->out->origin = &row->origin;
    c_set(at->out, "stem", row->stem.lower);
    c_set(at->out, "body", model_side_name(row->method->side));
    c_set(at->out, "index", row->index);
    c_set(at->out, "type", row->arguments ? row->arguments->name : "");
}

/* ---- Calling ---- */

/* The places where a function names its arguments. */
typedef enum mention {
    AS_PARAMETER,
    IN_PREPARATION,
    IN_POINTERS
} mention;

static const char *argument_template(mention where, c_passing passing)
{
    if (where == AS_PARAMETER)
        return ", $passed$member";
    if (where == IN_PREPARATION)
        return passing == C_AS_TEXT ? "    ent_text argument_text_$value = ent_text_of($member);\n"
                                    : "";
    if (passing == C_AS_TEXT)
        return "$comma&argument_text_$value";
    return passing == C_BY_POINTER ? "$comma$member" : "$comma&$member";
}

static void put_arguments(const section *at, const c_call *row, mention where)
{
    const model_type *given = row->method->arguments;
    for (uint32_t i = 0; given && i < given->rt.member_count; i++) {
        const c_type *type = c_type_of(at->plan, given->members[i].type);
        c_set_number(at->out, "value", i + 1);
        C_PUT(at->out, argument_template(where, type->passing), "passed", type->passed, "member",
              row->arguments->parameters[i], "comma", i ? ", " : "");
    }
}

/* The caller gives templates: the function's name with its first parameters, and the call's. */
static void put_caller(const section *at, const c_call *row, const char *head, const char *call)
{
    c_writer *out = at->out;
    c_put(out, "static inline ent_status ");
    c_put(out, head);
    put_arguments(at, row, AS_PARAMETER);
    c_put(out, ")\n{\n");
    if (row->arguments) {
        put_arguments(at, row, IN_PREPARATION);
        c_put(out, "    const void *arguments[] = {");
        put_arguments(at, row, IN_POINTERS);
        c_put(out, "};\n");
    }
    c_set_template(out, "code", call);
    C_PUT(out, "    return $code, ENT_REACH_$KIND, $held);\n}\n", "held",
          row->arguments ? "arguments" : "NULL");
}

static void put_callers(const section *at, const c_call *row, bool reaches_all)
{
    static const char head[] = "`$owner_call_$body_$stem`($reader";
    enter_call(at, row);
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

static bool runs_here(const section *at, const c_call *row)
{
    return (row->method->side == ENT_SIDE_CLIENT) == at->side->is_client;
}

/* Types go by their tags: in base.def, C++ would take the type base_shop for the member. */
static void put_handler_table(const section *at)
{
    c_put(at->out, "\ntypedef struct `$owner_handlers` {\n");
    for (uint32_t i = 0; i < at->owner->call_count; i++) {
        const c_call *row = &at->owner->calls[i];
        if (!runs_here(at, row))
            continue;
        enter_call(at, row);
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
    for (uint32_t i = 0; i < at->owner->call_count; i++) {
        const c_call *row = &at->owner->calls[i];
        if (!runs_here(at, row))
            continue;
        enter_call(at, row);
        c_set_template(out, "held",
                       row->arguments ? "(const $type *)call->arguments, call" : "call");
        c_put(out, "    case $index:\n"
                   "        if (!handlers->$body_$stem)\n"
                   "            return false;\n"
                   "        handlers->$body_$stem(self, $held);\n"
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
    const c_owner *shared = at->owner->layout_owner;
    for (uint32_t i = 0; i < shared->call_count; i++)
        if (runs_here(at, &shared->calls[i]))
            return true;
    return false;
}

void c_put_calls(c_writer *out, const c_plan *plan, const c_side *side, const c_owner *owner)
{
    section at = {out, plan, side, owner};
    for (uint32_t i = 0; i < owner->call_count; i++) {
        const c_call *row = &owner->calls[i];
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
