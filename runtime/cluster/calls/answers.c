/* An answer goes straight to its caller's process, or through the one that its ticket names. */
#include "answers.h"

#include "calls/arguments.h"
#include "cluster/entity/cluster_entity.h"

static void send(ent_cluster *cluster, const ent_answer *answer, const uint8_t *value, uint16_t to)
{
    if (!to || to == cluster->process || !ent_cluster_link_to(cluster, to))
        return;
    ent_growing_writer *out =
        ent_cluster_begin(cluster, ENT_CLUSTER_ANSWER, answer->call.id, answer->ticket);
    ent_cluster_put_call(out, &answer->call, answer->status, value);
    ent_cluster_send(cluster, to);
}

static uint16_t caller_of(const ent_answer *answer)
{
    return (uint16_t)(answer->ticket >> ENT_TICKET_PROCESS_SHIFT);
}

void ent_answers_send(ent_cluster *cluster)
{
    ent_call_queue *queue = &cluster->world->replies.outgoing;
    for (const ent_answer *first; (first = ent_call_queue_next(queue, nullptr));
         ent_call_queue_pop(queue)) {
        uint16_t via = (uint16_t)(first->ticket >> ENT_TICKET_VIA_SHIFT);
        send(cluster, first, ent_call_arguments(&first->call),
             via && via != cluster->process ? via : caller_of(first));
    }
}

void ent_cluster_on_answer(ent_cluster *cluster, ent_message *message)
{
    ent_reader *in = &message->in;
    ent_answer answer = {.ticket = message->epoch};
    const uint8_t *value =
        ent_cluster_read_unchecked_call(in, message->id, &answer.call, &answer.status);
    const ent_method *method = ent_call_method(cluster->world->def.schema, &answer.call);
    if (!ent_read_end(in) || !method || !method->reply || answer.status > ENT_ERR_PEER ||
        (answer.status && answer.call.size)) {
        ent_read_fail(in, ENT_ERR_MALFORMED);
        return;
    }
    ent_method form = ent_reply_form(method);
    ent_reader given = ent_reader_of(value, answer.call.size);
    given.max_value_bytes = in->max_value_bytes;
    ent_status status =
        answer.status ? ENT_OK : ent_arguments_check(&cluster->world->values, &form, given, false);
    if (!ent_require(in, !status, status))
        return;
    if (caller_of(&answer) != cluster->process)
        send(cluster, &answer, value, caller_of(&answer));
    else if (ent_replies_send(cluster->world, answer, value) == ENT_ERR_MEMORY)
        ent_read_fail(in, ENT_ERR_MEMORY);
}

void ent_answers_lose(ent_cluster *cluster, uint16_t process)
{
    const ent_asks *made = &cluster->world->replies.made;
    for (uint32_t i = 0; i < made->list.count; i++) {
        const ent_ask *ask = &made->list.items[i];
        const ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, ask->id);
        ent_answer answer = {{ask->id, ask->type, ask->method, .size = 0}, ask->key, ENT_ERR_PEER};
        bool is_for_cell =
            ent_call_method(cluster->world->def.schema, &answer.call)->side != ENT_SIDE_BASE;
        uint16_t cell = !tracked                                ? 0
                        : ent_cluster_is_home(cluster, tracked) ? tracked->cell.process
                                                                : tracked->source;
        if (tracked ? tracked->home == process || (is_for_cell && cell == process)
                    : !ent_world_find(cluster->world, ask->id) &&
                          ent_cluster_guess_home(cluster, ask->id) == process)
            ent_replies_send(cluster->world, answer, nullptr);
    }
}
