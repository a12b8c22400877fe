/* A script's calls, the replies that it hears, and those that it gives. */
#include "functions.h"
#include "reads.h"

static const ent_method *method_of(const ent_proxy *method)
{
    return &method->entity_type->layout->methods[method->index];
}

/* ---- Hearing ---- */

void ent_hearer_spare(ent_hearer *hearer)
{
    hearer->next_spare = hearer->script->spare_hearers;
    hearer->script->spare_hearers = hearer;
}

const char *ent_script_word_for(ent_status why)
{
    return why == ENT_ERR_NOT_FOUND                       ? "not_found"
           : why == ENT_ERR_TIMEOUT                       ? "timeout"
           : why == ENT_ERR_LIMIT                         ? "limit"
           : why == ENT_ERR_IO                            ? "unsent"
           : why == ENT_ERR_FULL || why == ENT_ERR_MEMORY ? "full"
                                                          : "peer";
}

/* The binding may be gone when the function returns. It is on the language's stack before the
 * hearer can be given another. */
void ent_hearer_run(ent_hearer *hearer, ent_invocation *invocation)
{
    ent_script *script = hearer->script;
    invocation->function = hearer->function;
    invocation->self.script = script;
    invocation->has_no_self = true;
    ent_hearer_spare(hearer);
    script->language->invoke(script, invocation);
}

static void hear(const ent_reply *reply)
{
    ent_hearer *hearer = reply->context;
    ent_script *script = hearer->script;
    ent_datum data[2] = {{.form = ENT_FORM_NIL}, {.form = ENT_FORM_NIL}};
    if (reply->status)
        data[1] = ent_datum_of_text(ent_script_word_for(reply->status));
    else
        data[0] = ent_script_load(script, reply->method->reply->members[0].type, reply->value);
    ent_hearer_run(hearer, &(ent_invocation){.entity = ent_world_find(script->def.world, reply->id),
                                             .kind = "reply of",
                                             .name = reply->method->name,
                                             .data = data,
                                             .argument_count = 2});
}

ent_hearer *ent_hearer_take(ent_run *run, const ent_datum *function)
{
    ent_script *script = run->script;
    ent_hearer *hearer = script->spare_hearers;
    if (hearer) {
        script->spare_hearers = hearer->next_spare;
    } else if (ENT_RESERVE_MORE(&script->heap, &script->hearers, 1) &&
               (hearer = ent_heap_alloc(&script->heap, sizeof *hearer))) {
        hearer->script = script;
        script->hearers.items[script->hearers.count++] = hearer;
    } else {
        ent_script_refused(run, nullptr, ENT_ERR_MEMORY);
        return nullptr;
    }
    hearer->function = script->language->keep(run, function, hearer->function);
    if (!hearer->function)
        ent_hearer_spare(hearer);
    return hearer->function ? hearer : nullptr;
}

static bool is_of_script(const ent_ask *ask, const void *script)
{
    return !ask->witness && ask->asker.run == hear &&
           ((const ent_hearer *)ask->asker.context)->script == script;
}

void ent_script_forget_asks(ent_script *script)
{
    ent_asks_forget(script->def.world, is_of_script, script);
}

void ent_script_free_hearers(ent_script *script)
{
    for (uint32_t i = 0; i < script->hearers.count; i++)
        ent_heap_free(&script->heap, script->hearers.items[i], sizeof(ent_hearer));
    ENT_RELEASE(&script->heap, &script->hearers);
}

/* ---- Calling and answering ---- */

/* What is done with the values, once they are built. */
typedef struct sending {
    const ent_proxy *method; /* whose `type` is a struct of them, or NULL */
    const ent_datum *on_reply;
    bool is_answer;
    uint64_t ticket;
} sending;

static bool post_answer(ent_run *run, const sending *self, const void *value)
{
    const ent_entity *entity = ent_proxy_entity(run, self->method);
    ent_status status =
        entity ? ent_entity_answer(entity, (uint32_t)self->method->index, self->ticket, value)
               : ENT_OK;
    /* A caller may leave at any time, which is no fault of the script's. */
    return entity && (status == ENT_ERR_STATE || ent_script_check(run, self->method, status));
}

static bool post(ent_run *run, const sending *self, const void *const *values)
{
    const ent_proxy *method = self->method;
    ent_hearer *hearer = self->on_reply ? ent_hearer_take(run, self->on_reply) : nullptr;
    if ((self->on_reply && !hearer) || !ent_script_is_open(run, run->script))
        return false;
    if (self->is_answer)
        return values && post_answer(run, self, values[0]);
    ent_world *world = run->script->def.world;
    ent_status status =
        hearer ? ent_world_ask(world, method->entity_type, method->id, (uint32_t)method->index,
                               values, (ent_asker){hear, hearer, nullptr})
               : ent_world_call(world, method->entity_type, method->id, (uint32_t)method->index,
                                method->reach, values);
    if (status && hearer)
        ent_hearer_spare(hearer);
    if (status != ENT_ERR_NOT_FOUND)
        return ent_script_check(run, method, status);
    return ent_proxy_entity(run, method) &&
           ent_script_fail(run, method, ENT_FAULT_STATE, "no client owns the entity");
}

static bool build_and_post(ent_run *run, const sending *self, const ent_datum *data,
                           uint8_t *values, ent_bytes *views)
{
    const ent_type *type = self->method->type;
    const void **pointers = (const void **)(views + type->member_count);
    for (uint32_t i = 0; i < type->member_count; i++) {
        ent_proxy argument = ent_proxy_child(self->method, i);
        uint8_t *value = values + type->members[i].offset;
        if (!ent_script_build(run, &argument, &data[i], value))
            return false;
        pointers[i] = ent_script_as_argument(argument.type, value, &views[i]);
    }
    return post(run, self, pointers);
}

static bool send_values(ent_run *run, const sending *self, const ent_datum *data)
{
    const ent_type *type = self->method->type;
    if (!type)
        return post(run, self, nullptr);
    ent_heap *heap = &run->script->heap;
    size_t size = type->member_count * (sizeof(ent_bytes) + sizeof(void *));
    ent_temporary built;
    ent_bytes *views = ent_temporary_init(&built, heap, type) ? nullptr : ent_heap_take(heap, size);
    bool is_done = views ? build_and_post(run, self, data, built.value, views)
                         : ent_script_refused(run, self->method, ENT_ERR_MEMORY);
    if (views)
        ent_heap_give(heap, views, size);
    ent_temporary_fini(&built, heap);
    return is_done;
}

bool ent_script_call(ent_run *run, const ent_proxy *method, const ent_datum *arguments,
                     size_t count)
{
    if (!ent_script_is_open(run, run->script))
        return false;
    if (method->role != ENT_PROXY_METHOD)
        return ent_script_fail(run, method, ENT_FAULT_TYPE, "it is not a method");
    unsigned wanted = method->type ? method->type->member_count : 0;
    bool asks = count == wanted + 1 && method_of(method)->reply &&
                arguments[wanted].form == ENT_FORM_FUNCTION;
    if (count != wanted + asks)
        return ent_script_fail(run, method, ENT_FAULT_TYPE, "it takes %u argument%s, not %zu",
                               wanted, wanted == 1 ? "" : "s", count);
    return send_values(run, &(sending){method, .on_reply = asks ? &arguments[wanted] : nullptr},
                       arguments);
}

static void *answer(ent_run *run, ent_proxy method, uint64_t ticket, const ent_datum *value)
{
    method.type = method_of(&method)->reply;
    return ent_script_done(
        run, method.type
                 ? send_values(run, &(sending){&method, .is_answer = true, .ticket = ticket}, value)
                 : ent_script_fail(run, &method, ENT_FAULT_TYPE, "it has no reply"));
}

static const ent_call *handled_call(ent_run *run)
{
    if (!run->script->handling.call)
        ent_script_fail(run, nullptr, ENT_FAULT_STATE, "no call is being handled");
    return run->script->handling.call;
}

void *ent_script_ticket(ent_run *run, const ent_datum *arguments)
{
    const ent_call *call = handled_call(run);
    (void)arguments;
    return call ? ent_script_give_unsigned(run, call->ticket) : nullptr;
}

void *ent_script_reply(ent_run *run, const ent_datum *arguments)
{
    const ent_call *call = handled_call(run);
    if (!call)
        return nullptr;
    const ent_entity_type *type = call->entity->type;
    ent_proxy method = ent_script_entity(run->script, call->entity->id, type);
    method.role = ENT_PROXY_METHOD;
    method.index = (uint64_t)(call->method - type->layout->methods);
    return answer(run, method, call->ticket, &arguments[0]);
}

void *ent_script_answer(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *method =
        ent_script_proxy_in(run, &arguments[0], 1u << ENT_PROXY_METHOD, "a method");
    uint64_t ticket;
    if (!method || !ent_script_unsigned(run, "ticket", &arguments[1], UINT64_MAX, &ticket))
        return nullptr;
    return answer(run, *method, ticket, &arguments[2]);
}
