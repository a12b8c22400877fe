/* Answers the calls that ask for a reply, and judges what their callers hear. */
#include "calls.h"

#include <stdlib.h>

typedef struct asking {
    simulation *sim;
    size_t call; /* in sim->calls */
} asking;

/* A client must by now have what its own entity held when the call was answered. */
static void judge_state(simulation *sim, const sim_call *call, const sim_client *client)
{
    const sim_actor *actor = call->actor;
    const sim_copy *copy = &client->real.copies[sim_index(sim, actor)];
    if (sim_is_cluster(sim) || call->has_changed_hands || call->is_orphan ||
        !sim_owns(client, actor))
        return;
    for (uint32_t alias = 0; alias < actor->info->visible_count; alias++) {
        const ent_property *property = actor->info->visible[alias];
        const sim_past_value *past = ent_sim_value_at(sim, actor, alias, call->answered_tick);
        if (!(property->flags & ENT_PROPERTY_OWNER) || sim_is_sampled(property))
            continue;
        if (!copy->entity || (copy->values[alias].tick < past->tick &&
                              copy->values[alias].hash != past->owners_hash))
            ent_sim_fail(sim, ENT_SIM_WRONG_CALL, (sim_place){client, actor, .property = property},
                         "a reply came before the state that it reports");
    }
}

static void hear(const ent_reply *reply)
{
    asking ask = *(const asking *)reply->context;
    simulation *sim = ask.sim;
    free(reply->context);
    if (sim_has_failed(sim) || ask.call >= sim->call_count)
        return;
    sim_call *call = &sim->calls[ask.call];
    const sim_client *client = ent_sim_client_numbered(sim, call->caller);
    call->awaits_reply = false;
    sim->report->counts.replies++;
    if (reply->status == ENT_ERR_PEER && client && client->is_leaving)
        return;
    if (!reply->status != call->has_run)
        ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, call,
                          reply->status ? "a call was answered, and its caller heard of a failure"
                                        : "a caller heard a reply that nobody gave");
    else if (!reply->status && ent_sim_hash_unordered((sim_value){
                                   reply->method->reply, reply->value}) != call->reply_hash)
        ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, call,
                          "a reply has another value than was given");
    else if (!reply->status && client)
        judge_state(sim, call, client);
}

ent_status ent_sim_ask(simulation *sim, const ent_entity *entity, uint32_t method,
                       const void *const *arguments)
{
    asking *ask = ent_sim_allocate(sim, 1, sizeof *ask);
    if (!ask)
        return ENT_ERR_MEMORY;
    *ask = (asking){sim, sim->call_count};
    ent_status status = ent_entity_ask(entity, method, arguments, (ent_asker){hear, ask, nullptr});
    if (status)
        free(ask);
    return status;
}

void ent_sim_answer(simulation *sim, sim_call *call, const ent_call *handled)
{
    const ent_type *type = handled->method->reply;
    bool has_left = call->caller && !ent_sim_client_numbered(sim, call->caller);
    if (!has_left && !handled->ticket != !call->awaits_reply)
        ent_sim_fail_call(sim, ENT_SIM_WRONG_CALL, call,
                          "a handler was told wrongly whether a reply is wanted");
    if (!handled->ticket)
        return;
    sim->call_random.finite_only = false;
    void *made = ent_random_value(&sim->call_random, type);
    if (!made) {
        ent_sim_out_of_memory(sim);
        return;
    }
    sim_value value = ent_sim_part((sim_value){type, made}, 0);
    ent_bytes string = sim_is_string(value.type) ? ent_sim_string(value) : (ent_bytes){};
    call->reply_hash = ent_sim_hash_unordered((sim_value){type, made});
    call->answered_tick = sim->tick;
    sim->call_bytes += (size_t)ent_sim_digest(value, false).bytes;
    uint32_t method = (uint32_t)(handled->method - handled->entity->type->layout->methods);
    ent_status status = ent_entity_answer(handled->entity, method, handled->ticket,
                                          sim_is_string(value.type) ? &string : value.at);
    ent_random_value_free(made);
    if (status != ENT_ERR_STATE || !has_left)
        ent_sim_expect_ok(sim, (sim_place){.actor = call->actor}, "an answer was refused", status);
}

/* The number goes back for no call, though one on the other lane may have passed this one. */
void ent_sim_follow_number(simulation *sim, const sim_call *call, const ent_entity *cell)
{
    sim_actor *actor = &sim->actors[sim_index(sim, call->actor)];
    for (uint32_t alias = 0; call->number && actor->entity && alias < actor->info->visible_count;
         alias++) {
        const ent_property *property = actor->info->visible[alias];
        if (!(property->flags & ENT_PROPERTY_LAST_CALL))
            continue;
        uint32_t expected =
            call->number - actor->last_call - 1 < INT32_MAX ? call->number : actor->last_call;
        uint32_t found = *(const uint32_t *)ent_get(cell, property);
        /* Its caller may not have been the owner when it arrived, and then it has no number. A base
         * runs the last calls of a cell that has ended, and has not had that cell's number. */
        if ((!call->is_owed && found == actor->last_call) || actor->cell.is_destroying)
            expected = found;
        if (found != expected)
            ent_sim_fail_count(sim, ENT_SIM_WRONG_TIME,
                               (sim_place){.actor = actor, .property = property},
                               "a handler finds another number than its call's", expected, found);
        ent_set(ent_edit(actor->entity, sim_bit(actor->info, property)), &expected);
        ent_sim_record(sim, actor, property);
    }
}
