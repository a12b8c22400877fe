/* Makes random calls, and judges the handlers that run. */
#include "calls.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    CALL_PERCENT = 45, /* of one more in a tick */
    SERVER = 0,        /* in place of a client's number */
    LARGE_BYTES = 3000
};

#define NEVER UINT64_MAX
/* In a cluster, a call to all may yet reach a client that joins after it was made. */
#define LATECOMERS UINT32_MAX

static bool is_reliable(const sim_call *call)
{
    return !(call->method->flags & ENT_METHOD_UNRELIABLE);
}

/* The caller's map is in any order, and the handler's is sorted. */
uint64_t ent_sim_hash_unordered(sim_value value)
{
    if (!value.type)
        return 0;
    if (!sim_has_parts(value.type))
        return ent_sim_digest(value, false).hash;
    uint64_t hash = ent_sim_arm(value);
    for (uint32_t i = 0; i < ent_sim_part_count(value); i++) {
        uint64_t part = sim_mix(ent_sim_hash_unordered(ent_sim_part(value, i)) + 1);
        hash = part + (value.type->kind == ENT_KIND_MAP ? hash : sim_mix(hash));
    }
    return hash;
}

sim_client *ent_sim_client_numbered(simulation *sim, uint32_t number)
{
    for (uint32_t i = 0; i < SIM_MAX_CLIENTS && number != SERVER; i++) {
        if (sim->clients[i].number == number)
            return &sim->clients[i];
    }
    return nullptr;
}

void ent_sim_fail_call(simulation *sim, ent_sim_verdict verdict, const sim_call *call,
                       const char *problem)
{
    sim_place place = {ent_sim_client_numbered(sim, call->receiver ? call->receiver : call->caller),
                       .actor = call->actor};
    if (ent_sim_fail(sim, verdict, place, problem))
        snprintf(sim->report->property, sizeof sim->report->property, "%s", call->method->name);
}

static sim_view_entry *entry_of(const sim_client *client, const sim_actor *actor)
{
    return &client->entries[sim_index(client->sim, actor)];
}

/* A cell hears late that it has lost its owner. */
static bool may_own(const sim_client *client, const sim_actor *actor)
{
    return sim_owns(client, actor) ||
           (sim_is_cluster(client->sim) && entry_of(client, actor)->was_owned);
}

static bool may_call(const sim_client *caller, const sim_call *call)
{
    return may_own(caller, call->actor) ||
           (call->method->flags & ENT_METHOD_VIEWERS &&
            entry_of(caller, call->actor)->now.level != ENT_LEVEL_UNSEEN);
}

/* Whether every process knows that it owns the entity, and where its view is. */
static bool surely_owns(const sim_client *client, const sim_actor *actor)
{
    return sim_owns(client, actor) && !client->is_view_lost && !client->is_unsettled;
}

static bool is_same(const sim_call *a, const sim_call *b)
{
    return a->actor == b->actor && a->method == b->method && a->hash == b->hash;
}

/* A call to an entity, whose world may be a replica's, in the server's terms. */
static sim_call call_on(simulation *sim, const ent_entity *entity, const ent_method *method,
                        const void *arguments)
{
    const sim_actor *actor = &sim->actors[entity->id - sim->scenario.first_id];
    const ent_layout *layout = actor->info->type->layout;
    uint32_t index = ent_layout_find_method(layout, method->name, (ent_side)method->side);
    sim_value value = {method->arguments, arguments};
    return (sim_call){actor,
                      &layout->methods[index],
                      ent_sim_hash_unordered(value),
                      sim->tick,
                      NEVER,
                      .bytes = arguments ? (uint32_t)ent_sim_digest(value, false).bytes : 0};
}

/* ---- Calling ---- */

static void note(simulation *sim, sim_call call)
{
    sim_call *calls =
        ent_sim_grow(sim, sim->calls, sim->call_count, &sim->call_capacity, sizeof *calls);
    if (!calls)
        return;
    (sim->calls = calls)[sim->call_count++] = call;
    sim->call_bytes += call.bytes + 32;
}

ent_status ent_sim_call_with(simulation *sim, sim_value arguments, sim_caller *caller,
                             const void *context)
{
    uint32_t count = arguments.type ? ent_sim_part_count(arguments) : 0;
    const void **pointers = (const void **)ent_sim_allocate(sim, count, sizeof *pointers);
    ent_bytes *strings = ent_sim_allocate(sim, count, sizeof *strings);
    for (uint32_t i = 0; i < count && pointers && strings; i++) {
        sim_value part = ent_sim_part(arguments, i);
        pointers[i] = part.at;
        if (sim_is_string(part.type)) {
            strings[i] = ent_sim_string(part);
            pointers[i] = &strings[i];
        }
    }
    ent_status status = pointers && strings ? caller(sim, context, pointers) : ENT_ERR_MEMORY;
    free((void *)pointers);
    free(strings);
    return status;
}

typedef struct outgoing {
    const ent_entity *entity;
    uint32_t method;
    const sim_call *call;
} outgoing;

static ent_status call_or_ask(simulation *sim, const void *context, const void *const *arguments)
{
    const outgoing *out = context;
    return out->call->awaits_reply
               ? ent_sim_ask(sim, out->entity, out->method, arguments)
               : ent_entity_call(out->entity, out->method,
                                 out->call->is_for_all ? ENT_REACH_ALL : ENT_REACH_ONE, arguments);
}

/* Between processes, only an owner's view is known well enough. A handshake must open it. */
static bool is_promised_across(const sim_client *client, const sim_call *call)
{
    const ent_entity *held = client->tap.copies[sim_index(client->sim, call->actor)].entity;
    return surely_owns(client, call->actor) &&
           (!call->is_for_all || ent_replica_owns(client->tap.replica, held));
}

/* Returns how many receivers it might have. */
static uint32_t note_receivers(simulation *sim, sim_call call, const sim_client *caller)
{
    call.is_owed = is_reliable(&call);
    if (call.method->side != ENT_SIDE_CLIENT) {
        call.caller = caller ? caller->number : SERVER;
        call.is_owed = !caller || (call.is_owed && surely_owns(caller, call.actor));
        call.was_allowed = caller && may_call(caller, &call);
        note(sim, call);
        return 1;
    }
    uint32_t count = 0;
    sim->actors[sim_index(sim, call.actor)].called_until = sim->tick + 1;
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        if (client->number && (call.is_for_all || may_own(client, call.actor))) {
            call.receiver = client->number;
            call.is_owed =
                is_reliable(&call) && (!sim_is_cluster(sim) || is_promised_across(client, &call));
            note(sim, call);
            count++;
        }
    }
    if (sim_is_cluster(sim) && call.is_for_all) {
        call.receiver = LATECOMERS;
        note(sim, call);
    }
    return count;
}

/* `caller` is NULL for the server. */
static void call_any_method(simulation *sim, const ent_entity *entity, const sim_client *caller)
{
    const ent_layout *layout = entity->type->layout;
    ent_random *random = &sim->call_random;
    uint32_t index = ent_random_below(random, layout->method_count);
    if (!layout->method_count || (caller && layout->methods[index].side == ENT_SIDE_CLIENT))
        return;
    const ent_method *method = &layout->methods[index];
    if (!caller && sim_is_cluster(sim) && method->side != ENT_SIDE_CLIENT)
        return;
    if (caller && !(method->flags & ENT_METHOD_VIEWERS) &&
        !ent_replica_owns(caller->real.replica, entity))
        return;
    random->finite_only = caller != nullptr;
    random->large_bytes = LARGE_BYTES;
    void *arguments = method->arguments ? ent_random_value(random, method->arguments) : nullptr;
    if (method->arguments && !arguments) {
        ent_sim_out_of_memory(sim);
        return;
    }
    sim_call call = call_on(sim, entity, method, arguments);
    call.is_for_all = method->side == ENT_SIDE_CLIENT && ent_random_chance(random, 70);
    bool is_new = true;
    for (size_t i = 0; i < sim->call_count; i++)
        is_new &= !is_same(&sim->calls[i], &call);
    call.awaits_reply = method->reply && ent_random_chance(random, 80);
    ent_status status = ENT_ERR_FULL;
    if (is_new)
        status = ent_sim_call_with(sim, (sim_value){method->arguments, arguments}, call_or_ask,
                                   &(outgoing){entity, index, &call});
    if (caller && method->flags & ENT_METHOD_NUMBERED &&
        ent_replica_owns(caller->real.replica, entity))
        call.number = ent_replica_last_call(caller->real.replica, entity);
    ent_random_value_free(arguments);
    /* A queue may be too small for it, now or ever. */
    if (status == ENT_ERR_FULL || status == ENT_ERR_LIMIT)
        return;
    /* A cell may not have heard of its owner yet, or of the loss of one. */
    if (sim_is_cluster(sim) && !caller && !call.is_for_all &&
        !(call.actor->owner && surely_owns(call.actor->owner, call.actor))) {
        if (!status)
            note_receivers(sim, call, nullptr);
    } else if (note_receivers(sim, call, caller) || call.is_for_all)
        ent_sim_expect_ok(sim, (sim_place){caller, .actor = call.actor}, "a valid call was refused",
                          status);
    else if (status != ENT_ERR_NOT_FOUND)
        ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, &call,
                          "a call to the owner was taken, and there is none");
}

void ent_sim_make_calls(simulation *sim)
{
    ent_random *random = &sim->call_random;
    while (!sim_has_failed(sim) && ent_random_chance(random, CALL_PERCENT)) {
        const sim_client *client =
            &sim->clients[ent_random_below(random, sim->scenario.client_count)];
        const sim_actor *actor = &sim->actors[ent_random_below(random, sim->actor_count)];
        if (client->owned_count && ent_random_chance(random, 40))
            actor = client->all_owned[ent_random_below(random, client->owned_count)];
        const ent_entity *held =
            client->number ? client->real.copies[sim_index(sim, actor)].entity : nullptr;
        if (held && ent_random_chance(random, 40))
            call_any_method(sim, held, client);
        else if (actor->entity && ent_sim_cell(sim, actor))
            call_any_method(sim, ent_sim_cell(sim, actor), nullptr);
    }
}

/* ---- Who may get a call, and who must ---- */

/* A call that was sent outlasts its entity's leaving the view. */
static void follow(const sim_client *client, sim_call *call)
{
    bool is_in_view = entry_of(client, call->actor)->now.level != ENT_LEVEL_UNSEEN;
    bool is_entitled = call->is_for_all ? is_in_view : sim_owns(client, call->actor);
    if (is_entitled == (call->barred_tick == NEVER))
        return;
    call->barred_tick = is_entitled ? NEVER : client->sim->tick;
    call->is_owed &= call->has_reached_tap;
}

void ent_sim_calls_follow_view(sim_client *client)
{
    simulation *sim = client->sim;
    for (size_t i = 0; i < sim->call_count; i++) {
        if (sim->calls[i].receiver == client->number && !sim->calls[i].is_orphan)
            follow(client, &sim->calls[i]);
    }
    for (uint32_t i = 0; i < sim->actor_count; i++) {
        if (client->entries[i].now.level == ENT_LEVEL_UNSEEN || client->entries[i].is_parting)
            client->entries[i].in_view_since = sim->tick + 1;
    }
}

void ent_sim_calls_follow_caller(sim_client *client)
{
    simulation *sim = client->sim;
    for (size_t i = 0; i < sim->call_count; i++) {
        if (sim->calls[i].caller == client->number)
            sim->calls[i].was_allowed |= may_call(client, &sim->calls[i]);
    }
}

void ent_sim_calls_note_owner(sim_client *client, const sim_actor *actor)
{
    simulation *sim = client->sim;
    if (!actor)
        return;
    entry_of(client, actor)->in_view_since = sim->tick;
    for (size_t i = 0; i < sim->call_count; i++) {
        sim_call *call = &sim->calls[i];
        if (call->actor == actor &&
            (call->caller == client->number || call->receiver == client->number)) {
            call->is_owed &= call->has_reached_tap;
            call->has_changed_hands = true;
        }
    }
}

void ent_sim_calls_note_death(simulation *sim, const sim_actor *actor)
{
    for (size_t i = 0; i < sim->call_count; i++) {
        sim_call *call = &sim->calls[i];
        const sim_client *client = ent_sim_client_numbered(sim, call->receiver);
        if (call->actor != actor || call->is_orphan)
            continue;
        call->is_orphan = true;
        if (client) {
            /* Its calls may yet bring it into view, or its last move take it out. */
            if (!sim_is_cluster(sim) && (!call->is_for_all || call->tick != sim->tick))
                follow(client, call);
            call->is_owed &= call->has_reached_tap || ent_sim_sees_end(client, actor);
        } else if (call->caller != SERVER) {
            call->is_owed = false; /* it may be on its way */
        }
    }
}

/* ---- Handling ---- */

/* NULL after any fault, and for a latecomer. */
static sim_call *find(simulation *sim, const ent_call *handled, uint32_t receiver)
{
    if (sim_has_failed(sim))
        return nullptr;
    sim_call wanted = call_on(sim, handled->entity, handled->method, handled->arguments);
    wanted.receiver = receiver;
    for (size_t i = 0; i < sim->call_count; i++) {
        if (sim->calls[i].receiver == receiver && is_same(&sim->calls[i], &wanted))
            return &sim->calls[i];
        if (receiver != SERVER && sim->calls[i].receiver == LATECOMERS &&
            is_same(&sim->calls[i], &wanted))
            return nullptr;
    }
    ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, &wanted,
                      "a handler ran for a call that was not made to it");
    return nullptr;
}

/* In a cluster, an owner's calls and a viewer's take different ways. */
static bool must_precede(const simulation *sim, const sim_call *call, const sim_call *later)
{
    if (later->actor != call->actor || later->caller != call->caller ||
        later->receiver != call->receiver || !is_reliable(call) || !is_reliable(later) ||
        call->is_orphan)
        return false;
    return !sim_is_cluster(sim) || (later->method == call->method && !call->has_changed_hands &&
                                    later->is_for_all == call->is_for_all);
}

static void run(simulation *sim, sim_call *call)
{
    if (call->has_run)
        ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, call, "a call ran twice");
    call->has_run = true;
    sim->report->counts.calls++;
    for (const sim_call *later = call + 1; later < sim->calls + sim->call_count; later++) {
        if (later->has_run && must_precede(sim, call, later))
            ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, call,
                              "a call ran after a later one to its entity");
    }
}

static bool handle_on_server(const void *table, const ent_call *handled)
{
    (void)table;
    simulation *sim = handled->context;
    sim_call *call = find(sim, handled, SERVER);
    if (!call)
        return true;
    const sim_client *caller = ent_sim_client_numbered(sim, call->caller);
    if (handled->is_from_client != (call->caller != SERVER) ||
        (!sim_is_cluster(sim) && handled->witness != (caller ? caller->witness : nullptr)))
        ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, call, "a handler was told of the wrong caller");
    else if (caller && !may_call(caller, call) && !(sim_is_cluster(sim) && call->was_allowed))
        ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, call,
                          "a client's call ran on an entity that it may not call");
    run(sim, call);
    ent_sim_follow_number(sim, call, handled->entity);
    ent_sim_answer(sim, call, handled);
    return true;
}

static bool handle_on_client(const void *table, const ent_call *handled)
{
    (void)table;
    const sim_receiver *receiver = handled->context;
    const sim_client *client = receiver->client;
    sim_call *call = find(client->sim, handled, client->number);
    if (call && receiver == &client->real) {
        run(client->sim, call);
    } else if (call) {
        if (call->barred_tick <= client->built_tick)
            ent_sim_fail_call(client->sim, ENT_SIM_LEAKED, call,
                              "the client was sent a call that it may not get");
        call->has_reached_tap = true;
        call->is_owed |= is_reliable(call);
    }
    return true;
}

void ent_sim_handle_server_calls(simulation *sim, ent_world *world)
{
    ent_handler handler = {.run = handle_on_server, .context = sim};
    ent_sim_expect_ok(sim, (sim_place){}, "a handler could not be added",
                      ent_world_add_handler(world, &handler));
}

void ent_sim_handle_client_calls(sim_receiver *receiver)
{
    ent_handler handler = {.run = handle_on_client, .context = receiver};
    ent_sim_expect_ok(receiver->client->sim, (sim_place){.client = receiver->client},
                      "a handler could not be added",
                      ent_replica_add_handler(receiver->replica, &handler));
}

void ent_sim_audit_calls(simulation *sim)
{
    for (size_t i = 0; i < sim->call_count; i++) {
        const sim_call *call = &sim->calls[i];
        uint32_t number = call->receiver ? call->receiver : call->caller;
        if (call->is_owed && !call->has_run &&
            (number == SERVER || ent_sim_client_numbered(sim, number)))
            ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, call,
                              "a reliable call was accepted, and never ran");
        if (call->awaits_reply)
            ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, call, "a caller never heard of its call");
    }
    sim->call_count = 0;
    sim->call_bytes = 0;
}
