/* Keeps asks until they are answered, and delivers the answers. */
#include "calls/arguments.h"
#include "entity.h"

enum {
    DEFAULT_REPLY_TICKS = 1800
};

/* ---- Sets of asks ---- */

static ent_ask *find(const ent_asks *asks, uint64_t key)
{
    uint32_t place = ent_table_get(&asks->places, key);
    return place ? &asks->list.items[place - 1] : NULL;
}

static bool add(ent_world *world, ent_asks *asks, ent_ask ask)
{
    if (!ENT_RESERVE_MORE(&world->values, &asks->list, 1) ||
        !ent_table_reserve(&asks->places, &world->values, asks->list.count + 1u))
        return false;
    ask.deadline =
        world->tick_count + (world->def.reply_ticks ? world->def.reply_ticks : DEFAULT_REPLY_TICKS);
    if (ask.deadline < world->replies.next_deadline)
        world->replies.next_deadline = ask.deadline;
    asks->list.items[asks->list.count++] = ask;
    ent_table_put(&asks->places, ask.key, asks->list.count);
    return true;
}

/* The last takes its place. */
static void drop(ent_asks *asks, ent_ask *ask)
{
    ent_table_remove(&asks->places, ask->key);
    if (ask == &asks->list.items[--asks->list.count])
        return;
    *ask = asks->list.items[asks->list.count];
    ent_table_put(&asks->places, ask->key, (uint32_t)(ask - asks->list.items) + 1);
}

void ent_replies_fini(ent_world *world)
{
    ent_replies *replies = &world->replies;
    ENT_RELEASE(&world->values, &replies->made.list);
    ENT_RELEASE(&world->values, &replies->taken.list);
    ent_table_fini(&replies->made.places, &world->values);
    ent_table_fini(&replies->taken.places, &world->values);
    ent_call_queue_fini(&replies->answers, &world->values);
    ent_call_queue_fini(&replies->outgoing, &world->values);
}

/* ---- The caller's side ---- */

static const ent_method *method_of(const ent_world *world, const ent_ask *ask)
{
    return &world->def.schema->types[ask->type]->layout->methods[ask->method];
}

uint64_t ent_asks_add(ent_world *world, ent_ask ask)
{
    do
        ask.key =
            (uint64_t)world->def.process << ENT_TICKET_PROCESS_SHIFT | ++world->replies.last_number;
    while (!world->replies.last_number || find(&world->replies.made, ask.key));
    return add(world, &world->replies.made, ask) ? ask.key : 0;
}

ent_ask *ent_asks_find(const ent_world *world, uint64_t ticket)
{
    return find(&world->replies.made, ticket & ~((uint64_t)UINT16_MAX << ENT_TICKET_VIA_SHIFT));
}

void ent_asks_remove(ent_world *world, uint64_t ticket)
{
    drop(&world->replies.made, ent_asks_find(world, ticket));
}

void ent_asks_finish(ent_world *world, uint64_t ticket, ent_status status, const void *value)
{
    ent_ask ask = *ent_asks_find(world, ticket);
    ent_asks_remove(world, ticket);
    if (!ask.asker.run)
        return;
    ent_origin outer = ent_world_enter_callback(world, ask.sender);
    ask.asker.run(&(ent_reply){status, status ? NULL : value, ask.id, method_of(world, &ask),
                               ask.asker.context, ask.asker.function});
    ent_world_leave_callback(world, outer);
}

void ent_asks_fail_all(ent_world *world)
{
    const ent_asks *made = &world->replies.made;
    bool was_ticking = world->is_ticking;
    world->is_ticking = true;
    while (made->list.count)
        ent_asks_finish(world, made->list.items[made->list.count - 1].key, ENT_ERR_PEER, NULL);
    world->is_ticking = was_ticking;
}

void ent_asks_forget(ent_world *world, bool (*is_gone)(const ent_ask *ask, const void *context),
                     const void *context)
{
    ent_asks *made = &world->replies.made;
    for (uint32_t i = made->list.count; i--;) {
        if (is_gone(&made->list.items[i], context))
            drop(made, &made->list.items[i]);
    }
}

/* ---- Answering ---- */

bool ent_replies_take(ent_world *world, const ent_queued_call *call, uint64_t ticket)
{
    return find(&world->replies.taken, ticket) ||
           add(world, &world->replies.taken,
               (ent_ask){ticket, .id = call->id, .type = call->type, .method = call->method});
}

ent_status ent_replies_send(ent_world *world, ent_answer answer, const uint8_t *value)
{
    ent_replies *replies = &world->replies;
    bool is_remote = answer.ticket >> ENT_TICKET_PROCESS_SHIFT != world->def.process;
    ent_ask *ask = is_remote ? NULL : ent_asks_find(world, answer.ticket);
    bool is_awaited = is_remote ? world->cluster != NULL : ask && !ask->is_over;
    if (ask &&
        (ask->id != answer.call.id || ask->method != answer.call.method ||
         method_of(world, ask)->reply != ent_call_method(world->def.schema, &answer.call)->reply))
        return ENT_ERR_ARGUMENT;
    if (is_awaited && !ent_call_queue_push(is_remote ? &replies->outgoing : &replies->answers,
                                           &world->values, &answer, value))
        return ENT_ERR_MEMORY;
    ent_ask *taken = find(&replies->taken, answer.ticket);
    if (taken && taken->id == answer.call.id && taken->method == answer.call.method)
        drop(&replies->taken, taken);
    if (ask)
        ask->is_over = true;
    return is_awaited ? ENT_OK : ENT_ERR_STATE;
}

ent_status ent_entity_answer(const ent_entity *entity, uint32_t method, uint64_t ticket,
                             const void *value)
{
    if (!entity || method >= entity->type->layout->method_count)
        return ENT_ERR_NOT_FOUND;
    ent_world *world = entity->world;
    ent_method form = ent_reply_form(&entity->type->layout->methods[method]);
    if (!form.arguments || world->is_replica)
        return ENT_ERR_ARGUMENT;
    const ent_buffer *encoded = &world->calls.encoded.bytes;
    ent_status status = ent_arguments_write(&world->calls.encoded, &form, &value);
    if (status || !ticket)
        return status;
    ent_answer answer = {{entity->id, entity->type->index, (uint16_t)method,
                          .size = encoded->count & ENT_CALL_SIZE_MASK},
                         ticket,
                         ENT_OK};
    status = ent_call_fits(&answer.call, 0, world->def.max_call_bytes);
    return status ? status : ent_replies_send(world, answer, encoded->items);
}

void ent_replies_end_entity(const ent_entity *entity)
{
    ent_replies *replies = &entity->world->replies;
    for (uint32_t i = 0; i < replies->taken.list.count; i++) {
        if (replies->taken.list.items[i].id == entity->id)
            replies->has_orphans = replies->taken.list.items[i].is_over = true;
    }
}

/* ---- Delivering ---- */

static ent_answer failure_of(const ent_ask *ask, ent_status why)
{
    return (ent_answer){{ask->id, ask->type, ask->method, .size = 0}, ask->key, why};
}

/* What has been taken is forgotten at its deadline, since another process may have answered. */
static void end_overdue(ent_world *world)
{
    ent_replies *replies = &world->replies;
    uint64_t next = UINT64_MAX;
    replies->has_orphans = false;
    for (uint32_t i = replies->taken.list.count; i--;) {
        ent_ask ask = replies->taken.list.items[i];
        if (ask.is_over || ask.deadline <= world->tick_count)
            drop(&replies->taken, &replies->taken.list.items[i]);
        else
            next = ask.deadline < next ? ask.deadline : next;
        if (ask.is_over)
            ent_replies_send(world, failure_of(&ask, ENT_ERR_NOT_FOUND), NULL);
    }
    for (uint32_t i = 0; i < replies->made.list.count; i++) {
        const ent_ask *ask = &replies->made.list.items[i];
        if (ask->deadline <= world->tick_count && !ask->is_over)
            ent_replies_send(world, failure_of(ask, ENT_ERR_TIMEOUT), NULL);
        if (!ask->is_over)
            next = ask->deadline < next ? ask->deadline : next;
    }
    replies->next_deadline = next;
}

/* After ENT_ERR_MEMORY the answer is still there. */
static ent_status deliver_first(ent_world *world)
{
    ent_call_queue *queue = &world->replies.answers;
    const ent_answer *first = ent_call_queue_at(queue, 0);
    const ent_ask *ask = ent_asks_find(world, first->ticket);
    uint64_t ticket = first->ticket;
    ent_status status = (ent_status)first->status;
    ent_temporary built = {0};
    if (ask && ask->witness) {
        world->call_transport.reply(ask, first);
    } else if (ask && !status) {
        ent_method form = ent_reply_form(method_of(world, ask));
        ent_reader in = ent_reader_of(ent_call_arguments(&first->call), first->call.size);
        in.max_value_bytes = UINT32_MAX; /* it was checked on its way in */
        status = ent_arguments_decode(&built, &world->values, &form, in);
        if (status == ENT_ERR_MEMORY) {
            ent_temporary_fini(&built, &world->values);
            return status;
        }
    }
    ent_call_queue_pop(queue);
    if (ask)
        ent_asks_finish(world, ticket, status, built.value);
    ent_temporary_fini(&built, &world->values);
    return ENT_OK;
}

ent_status ent_replies_deliver(ent_world *world)
{
    ent_replies *replies = &world->replies;
    ent_status status = ENT_OK;
    if (replies->has_orphans || replies->next_deadline <= world->tick_count)
        end_overdue(world);
    for (uint32_t count = replies->answers.count; count && !status; count--)
        status = deliver_first(world);
    return status;
}
