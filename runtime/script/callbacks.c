/* A script's handlers, hooks and timers. Each is one registration with the world, so they take
 * their turns among those of C in the usual order. */
#include "reads.h"

#include <stdio.h>

/* The tags of named timers start here. */
#define NAMED_TAGS 0x80000000u

enum {
    RETURN_FACTS = 3 /* the sender, why, and what was called */
};

typedef struct ent_callback {
    struct ent_callback *next; /* older */
    ent_script *script;
    uint32_t function;
    uint32_t index; /* of a method, as ent_call has it; a timer's tag; or an ent_occasion */
    const ent_entity_type *type; /* that has the method, for a call that comes back */
    bool is_for_part, is_timer;
    const char *kind;
    char name[]; /* the method's, the timer's, or "hook" */
} ent_callback;

/* ---- Running ---- */

/* The method must be a component's. */
static const ent_instance *instance_with(const ent_layout *layout, const ent_method *method)
{
    const ent_instance *instance = layout->instances;
    while ((size_t)(method - layout->methods) - instance->first_method >= instance->method_count)
        instance++;
    return instance;
}

/* The callback and its binding may be gone when this returns. */
static bool invoke(const ent_callback *callback, ent_entity *entity, ent_invocation invocation)
{
    invocation.function = callback->function;
    invocation.self = ent_script_entity(callback->script, entity->id, entity->type);
    invocation.entity = entity;
    invocation.kind = callback->kind;
    invocation.name = invocation.call ? invocation.call->method->name : callback->name;
    invocation.argument_count++;
    if (invocation.call && callback->is_for_part) {
        invocation.self.role = ENT_PROXY_PART;
        invocation.self.instance = instance_with(entity->type->layout, invocation.call->method);
    }
    return callback->script->language->invoke(callback->script, &invocation);
}

static bool run_handler(const void *table, const ent_call *call)
{
    const ent_callback *callback = table;
    const ent_type *arguments = call->method->arguments;
    ent_invocation invocation = {.call = call,
                                 .witness = call->witness ? ent_witness_id(call->witness) : 0,
                                 .argument_count = arguments ? arguments->member_count : 0};
    if (call->index != callback->index)
        return false;
    /* Past a component's own methods, each of its children gives an index another meaning. */
    if (callback->is_for_part && strcmp(strchr(call->method->name, '.') + 1, callback->name) != 0)
        return false;
    return !invoke(callback, call->entity, invocation);
}

static void run_hook(void *context, ent_entity *entity)
{
    invoke(context, entity, (ent_invocation){});
}

static void run_timer(void *context, ent_entity *entity, uint32_t tag, uint64_t data)
{
    ent_datum datum = ent_datum_of_unsigned(data);
    if (tag == ((const ent_callback *)context)->index)
        invoke(context, entity, (ent_invocation){.data = &datum, .argument_count = 1});
}

static void run_cluster_hook(void *context, ent_entity *entity, ent_occasion occasion,
                             ent_status why)
{
    ent_datum datum =
        why ? ent_datum_of_text(ent_script_word_for(why)) : (ent_datum){.form = ENT_FORM_NIL};
    if (occasion == ((const ent_callback *)context)->index)
        invoke(context, entity,
               (ent_invocation){.data = &datum, .argument_count = occasion >= ENT_ON_STAY});
}

/* A method has the same index in every child. */
static void run_returned(void *context, const ent_returned_call *call)
{
    const ent_callback *callback = context;
    const ent_type *arguments = call->method->arguments;
    if (!ent_entity_type_is(call->type, callback->type) ||
        call->method != &call->type->layout->methods[callback->index])
        return;
    ent_datum data[RETURN_FACTS] = {{.form = ENT_FORM_NIL},
                                    ent_datum_of_text(ent_script_word_for(call->why)),
                                    {.form = ENT_FORM_REF, .ref = {call->id, call->type}}};
    if (call->sender)
        data[0] = (ent_datum){.form = ENT_FORM_REF, .ref = {call->sender_id, call->sender->type}};
    callback->script->language->invoke(
        callback->script,
        &(ent_invocation){callback->function, .self.script = callback->script,
                          .entity = call->sender, .kind = callback->kind, .name = callback->name,
                          .data = data, .has_no_self = true, .returned = call,
                          .argument_count =
                              RETURN_FACTS + (arguments ? arguments->member_count : 0)});
}

static ent_datum load_argument(ent_run *run, const ent_method *method, const void *arguments,
                               uint32_t index)
{
    const ent_member *member = &method->arguments->members[index];
    return ent_script_load(run->script, member->type, ent_at(arguments, member->offset));
}

void *ent_script_argument(ent_run *run, const ent_invocation *invocation, uint32_t index)
{
    ent_datum datum = {.form = ENT_FORM_PROXY, .proxy = &invocation->self};
    const ent_returned_call *returned = invocation->returned;
    if (returned && index >= RETURN_FACTS) {
        datum = load_argument(run, returned->method, returned->arguments, index - RETURN_FACTS);
    } else if (invocation->has_no_self) {
        datum = invocation->data[index];
    } else if (index && invocation->call) {
        datum =
            load_argument(run, invocation->call->method, invocation->call->arguments, index - 1);
    } else if (index) {
        datum = *invocation->data;
    }
    return ent_script_give(run, &datum);
}

void ent_script_report(const ent_invocation *invocation, const char *message)
{
    const ent_script_def *def = &invocation->self.script->def;
    char occasion[600];
    snprintf(occasion, sizeof occasion, "%s %s", invocation->kind, invocation->name);
    def->on_error(def->context, &(ent_script_error){invocation->entity, occasion, message});
}

/* ---- Adding and removing ---- */

static size_t size_of(size_t name_size)
{
    return sizeof(ent_callback) + name_size + 1;
}

static ent_callback *add_callback(ent_run *run, const char *kind, const char *name,
                                  const ent_datum *function)
{
    ent_script *script = run->script;
    if (function->form != ENT_FORM_FUNCTION && function->form != ENT_FORM_CLASS) {
        ent_script_expected(run, nullptr, "a function", function);
        return nullptr;
    }
    uint32_t number = script->language->keep(run, function, 0);
    if (!number || !ent_script_is_open(run, script))
        return nullptr;
    ent_callback *callback = ent_heap_alloc(&script->heap, size_of(strlen(name)));
    if (!callback) {
        ent_script_refused(run, nullptr, ENT_ERR_MEMORY);
        return nullptr;
    }
    *callback = (ent_callback){script->callbacks, script, number, .kind = kind};
    memcpy(callback->name, name, strlen(name) + 1);
    return script->callbacks = callback;
}

void ent_script_unregister(ent_script *script)
{
    for (const ent_callback *each = script->callbacks; each; each = each->next)
        ent_world_unregister(script->def.world, each);
}

void ent_script_free_callbacks(ent_script *script)
{
    for (ent_callback *each; (each = script->callbacks);) {
        script->callbacks = each->next;
        ent_heap_free(&script->heap, each, size_of(strlen(each->name)));
    }
}

/* The index of the word among `count`, which `what` lists. */
static bool choose(ent_run *run, const ent_datum *word, const char *const *words, size_t count,
                   const char *what, size_t *index)
{
    for (*index = 0; *index < count; ++*index) {
        if (ent_datum_says(word, words[*index]))
            return true;
    }
    if (word->form != ENT_FORM_TEXT)
        return ent_script_expected(run, nullptr, what, word);
    return ent_script_fail(run, nullptr, ENT_FAULT_VALUE, "expected %s, found '%.*s'", what,
                           ent_script_quotable(word), word->text.chars);
}

/* The tables list a component's methods only in the entities that hold it. */
static uint32_t method_of_component(const ent_schema *schema, const ent_component *component,
                                    ent_side side, const ent_datum *name)
{
    const ent_layout *nearest = nullptr;
    const ent_instance *found = nullptr;
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_layout *layout = schema->types[i]->layout;
        for (uint32_t j = 0; j < layout->instance_count; j++) {
            const ent_instance *instance = &layout->instances[j];
            if (ent_component_is(instance->component, component) &&
                (!found || instance->method_count < found->method_count)) {
                nearest = layout;
                found = instance;
            }
        }
    }
    uint32_t index = found ? ent_script_find_method(nearest, found, side, name) : ENT_NO_METHOD;
    return index == ENT_NO_METHOD ? index : index - found->first_method;
}

bool ent_script_side_in(ent_run *run, const ent_datum *word, ent_side *side)
{
    static const char *const sides[] = {"base", "cell"};
    size_t index;
    bool is_known = choose(run, word, sides, 2, "'base' or 'cell'", &index);
    *side = index ? ENT_SIDE_CELL : ENT_SIDE_BASE;
    return is_known;
}

/* For the method that the second and third arguments name, with the fourth for its function. */
static ent_callback *add_for_method(ent_run *run, const ent_datum *arguments,
                                    ent_script_class subject)
{
    const ent_schema *schema = run->script->def.world->def.schema;
    const ent_datum *name = &arguments[2];
    ent_side side;
    if (!ent_script_side_in(run, &arguments[1], &side) ||
        (name->form != ENT_FORM_TEXT &&
         !ent_script_expected(run, nullptr, "a method's name", name)))
        return nullptr;
    uint32_t index = subject.type
                         ? ent_script_find_method(subject.type->layout, nullptr, side, name)
                         : method_of_component(schema, subject.component, side, name);
    const char *kind = ent_script_method_kind(side);
    if (index == ENT_NO_METHOD) {
        ent_script_fail(run, nullptr, ENT_FAULT_VALUE, "no %s has the %s '%.*s'",
                        subject.type ? subject.type->name : subject.component->name, kind,
                        ent_script_quotable(name), name->text.chars);
        return nullptr;
    }
    ent_callback *callback = add_callback(run, kind, name->text.chars, &arguments[3]);
    if (callback) {
        callback->index = index;
        callback->type = subject.type;
        callback->is_for_part = subject.component != nullptr;
    }
    return callback;
}

void *ent_script_handle(ent_run *run, const ent_datum *arguments)
{
    ent_script_class subject;
    ent_callback *callback = ent_script_find_class(run, &arguments[0], &subject)
                                 ? add_for_method(run, arguments, subject)
                                 : nullptr;
    if (!callback)
        return nullptr;
    ent_handler handler = {subject.type, subject.component, run_handler, callback, callback};
    ent_status status = ent_world_add_handler(run->script->def.world, &handler);
    return ent_script_done(run, ent_script_check(run, nullptr, status));
}

/* None stands for every entity. */
static bool hooked_type(ent_run *run, const ent_datum *name, ent_hooks *hooks)
{
    return ent_datum_is_none(name) || ent_script_entity_type(run, name, &hooks->type);
}

static void *add_hooks(ent_run *run, const ent_hooks *hooks)
{
    ent_world *world = run->script->def.world;
    return ent_script_done(
        run, hooks->context && ent_script_check(run, nullptr, ent_world_add_hooks(world, hooks)));
}

void *ent_script_on(ent_run *run, const ent_datum *arguments)
{
    static const char *const words[] = {"create", "destroy",  "leave_space",  "enter_space",
                                        "arrive", "depart",   "ghost_create", "ghost_destroy",
                                        "stay",   "cell_gone"};
    ent_hooks hooks = {};
    ent_hook **places[] = {&hooks.on_create, &hooks.on_destroy, &hooks.on_leave_space,
                           &hooks.on_enter_space};
    size_t word, own_count = sizeof places / sizeof *places;
    ent_callback *callback = nullptr;
    if (!hooked_type(run, &arguments[0], &hooks) ||
        !choose(run, &arguments[1], words, sizeof words / sizeof *words,
                "'create', 'destroy', 'leave_space', 'enter_space', 'arrive', 'depart', 'stay', "
                "'ghost_create', 'ghost_destroy' or 'cell_gone'",
                &word) ||
        !(hooks.context = callback = add_callback(run, words[word], "hook", &arguments[2])))
        return nullptr;
    if (word < own_count) {
        *places[word] = run_hook;
        return add_hooks(run, &hooks);
    }
    callback->index = (uint32_t)(ENT_ON_ARRIVE + word - own_count);
    ent_status status =
        ent_world_add_cluster_hook(run->script->def.world, hooks.type, run_cluster_hook, callback);
    return ent_script_done(run, ent_script_check(run, nullptr, status));
}

void *ent_script_on_returned(ent_run *run, const ent_datum *arguments)
{
    ent_script_class subject = {};
    ent_callback *callback = ent_script_entity_type(run, &arguments[0], &subject.type)
                                 ? add_for_method(run, arguments, subject)
                                 : nullptr;
    if (callback)
        callback->kind = "return of";
    return add_hooks(run, &(ent_hooks){.context = callback, .on_call_returned = run_returned});
}

/* ---- Timers ---- */

/* A tag moves with its entity, so a name must give the same one in every process and version. */
static uint32_t tag_of(const ent_datum *name)
{
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < name->text.size; i++)
        hash = (hash ^ (uint8_t)name->text.chars[i]) * 16777619u;
    return hash | NAMED_TAGS;
}

bool ent_script_timer_tag(ent_run *run, const ent_datum *name, uint32_t *tag)
{
    uint64_t number = 0;
    if (name->form != ENT_FORM_TEXT) {
        bool is_number = ent_script_unsigned(run, "timer", name, NAMED_TAGS - 1, &number);
        *tag = (uint32_t)number;
        return is_number;
    }
    if (!ent_text_is_valid(name->text.chars, name->text.size))
        return ent_script_refused(run, nullptr, ENT_ERR_TEXT);
    *tag = tag_of(name);
    for (const ent_callback *each = run->script->callbacks; each; each = each->next) {
        if (each->is_timer && each->index == *tag && !ent_datum_says(name, each->name))
            return ent_script_fail(run, nullptr, ENT_FAULT_VALUE,
                                   "the timers '%s' and '%s' have the same tag; rename one",
                                   each->name, name->text.chars);
    }
    return true;
}

void *ent_script_on_timer(ent_run *run, const ent_datum *arguments)
{
    ent_hooks hooks = {.on_timer = run_timer};
    uint32_t tag = 0;
    char digits[16];
    if (!hooked_type(run, &arguments[0], &hooks) || !ent_script_timer_tag(run, &arguments[1], &tag))
        return nullptr;
    snprintf(digits, sizeof digits, "%u", (unsigned)tag);
    const char *name = tag >= NAMED_TAGS ? arguments[1].text.chars : digits;
    ent_callback *callback = add_callback(run, "timer", name, &arguments[2]);
    if (callback) {
        callback->index = tag;
        callback->is_timer = true;
    }
    hooks.context = callback;
    return add_hooks(run, &hooks);
}
