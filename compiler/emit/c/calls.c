/* The header's calls: a typed function for each way to call a method, and tables of handlers.
 * All of it is inline, so the source file has none of it. */
#include "emit/c/calls.h"

#include "emit/c/header.h"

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
    c_set_number(at->out, "index", row - at->owner->calls);
    c_set(at->out, "type", row->arguments ? row->arguments->name : "");
}

/* ---- Calling ---- */

/* The places where a function names its arguments. */
typedef enum mention {
    AS_PARAMETER,
    PASSED_ON,
    IN_PREPARATION,
    IN_POINTERS
} mention;

static const char *argument_template(mention where, c_passing passing)
{
    if (where == AS_PARAMETER)
        return ", $passed$member";
    if (where == PASSED_ON)
        return ", $member";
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

/* Both are templates: the function's name and its first parameters, and its last ones. */
static void put_head(const section *at, const c_call *row, const char *head, const char *tail)
{
    c_put(at->out, "static inline ent_status ");
    c_put(at->out, head);
    put_arguments(at, row, AS_PARAMETER);
    c_put(at->out, tail);
    c_put(at->out, ")\n");
}

/* `call` is a template: the runtime's function and its first arguments. */
static void put_body(const section *at, const c_call *row, const char *call)
{
    c_set_template(at->out, "code", call);
    if (!row->arguments) {
        c_put(at->out, "{ return $code, ENT_REACH_$KIND, NULL); }\n");
        return;
    }
    c_put(at->out, "{\n");
    put_arguments(at, row, IN_PREPARATION);
    c_put(at->out, "    const void *arguments[] = {");
    put_arguments(at, row, IN_POINTERS);
    c_put(at->out, "};\n"
                   "    return $code, ENT_REACH_$KIND, arguments);\n"
                   "}\n");
}

/* The farthest ancestor that has the method; or else the owner. */
static const c_owner *caller_owner(const c_owner *owner, uint32_t index)
{
    while (owner->parent && index < c_embedded_parent(owner)->call_count)
        owner = c_embedded_parent(owner);
    return owner;
}

static void put_callers(const section *at, uint32_t index, bool reaches_all)
{
    const c_call *row = &at->owner->calls[index];
    const c_owner *ancestor = caller_owner(at->owner, index);
    enter_call(at, row);
    c_set(at->out, "KIND", reaches_all ? "ALL" : "ONE");
    if (reaches_all)
        c_set(at->out, "body", "clients");
    c_put_comment(at->out, "", row->method->doc);
    put_head(at, row, "`$owner_call_$body_$stem`($reader", "");
    if (ancestor != at->owner) {
        c_enter_ancestor(at->out, ancestor);
        C_PUT(at->out, "{ return $parent_call_$body_$upstem($upreader", "upstem",
              ancestor->calls[index].stem.lower);
        put_arguments(at, row, PASSED_ON);
        c_put(at->out, "); }\n");
    } else if (at->owner->entity) {
        put_body(at, row, "ent_entity_call((const ent_entity *)self, $index");
    } else {
        put_body(at, row, "ent_entity_call(self.part.entity, self.part.first_method + $index");
    }
    if (at->side->is_client || !at->owner->entity)
        return;
    /* This one checks the entity's type, so an ancestor's would not do. */
    put_head(at, row, "`$owner_send_$body_$stem`(ent_world *world, ent_id id", "");
    put_body(at, row, "ent_world_call(world, &$owner_entity_type, id, $index");
}

/* ---- Replies ---- */

static void put_ask(const section *at, const c_call *row, const char *head, const char *call)
{
    put_head(
        at, row, head,
        ", void (*ent_on_reply)(const $held *value, const ent_reply *reply), void *ent_context");
    c_put(at->out, "{\n");
    put_arguments(at, row, IN_PREPARATION);
    c_put(at->out, row->arguments ? "    const void *arguments[] = {"
                                  : "    const void *arguments[] = {NULL");
    put_arguments(at, row, IN_POINTERS);
    c_set_template(at->out, "code", call);
    c_put(at->out, "};\n"
                   "    ent_asker ent_caller = {$owner_hear_$body_$stem, ent_context, (void "
                   "(*)(void))ent_on_reply};\n"
                   "    return $code, arguments, ent_caller);\n"
                   "}\n");
}

static void put_replies(const section *at, const c_call *row)
{
    c_writer *out = at->out;
    const c_type *value = c_type_of(at->plan, model_reply_type(row->method));
    bool is_text = value->passing == C_AS_TEXT;
    enter_call(at, row);
    c_set(out, "held", is_text ? "char" : value->name);
    c_set(out, "reply", row->reply->name);
    c_set_template(out, "method",
                   at->owner->entity ? "(const ent_entity *)self, $index"
                                     : "self.part.entity, self.part.first_method + $index");
    C_PUT(out,
          "static inline void `$owner_hear_$body_$stem`(const ent_reply *reply)\n"
          "{\n"
          "    const $reply *got = (const $reply *)reply->value;\n"
          "    if (reply->function)\n"
          "        ((void (*)(const $held *, const ent_reply *))reply->function)(got ? $code : "
          "NULL, reply);\n"
          "}\n",
          "code",
          !is_text                  ? "&got->value"
          : value->source->rt.count ? "got->value"
                                    : "got->value.chars");
    put_ask(at, row, "`$owner_ask_$body_$stem`($reader", "ent_entity_ask($method");
    if (at->side->is_client)
        return;
    if (at->owner->entity)
        put_ask(at, row, "`$owner_request_$body_$stem`(ent_world *world, ent_id id",
                "ent_world_ask(world, &$owner_entity_type, id, $index");
    C_PUT(out,
          "static inline ent_status `$owner_answer_$body_$stem`($reader, uint64_t ticket, "
          "${passed}value)\n"
          "{ ${prepare}return ent_entity_answer($method, ticket, $item); }\n",
          "passed", value->passed, "prepare", is_text ? "ent_text text = ent_text_of(value); " : "",
          "item",
          is_text                          ? "&text"
          : value->passing == C_BY_POINTER ? "value"
                                           : "&value");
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
    bool handles = has_handlers(&at);
    if (!owner->call_count && !handles)
        return;
    c_put(out, "\n#ifndef ENT_OMIT_CALLS");
    for (uint32_t i = 0; i < owner->call_count; i++) {
        const c_call *row = &owner->calls[i];
        bool is_for_client = row->method->side == ENT_SIDE_CLIENT;
        if (side->is_client && is_for_client)
            continue;
        c_put(out, "\n");
        put_callers(&at, i, false);
        if (is_for_client)
            put_callers(&at, i, true);
        if (row->reply)
            put_replies(&at, row);
    }
    out->origin = &owner->origin;
    if (handles && owner->layout_owner == owner) {
        put_handler_table(&at);
        put_dispatcher(&at);
    }
    if (handles)
        put_registration(&at);
    c_put(out, "#endif /* ENT_OMIT_CALLS */\n");
}
