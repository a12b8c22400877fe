/* Calls to a body that is not here. They go to the entity's base, and from there to its cell.
 *
 * While a cell is on its way, the source, the base and the target each hold the calls that reach
 * them. They run in that order, which is the order in which any one process made them. */
#include "tie.h"

enum {
    /* Each client has this much less room than the servers, and its own, so none crowds out
     * another. */
    CLIENT_ROOM_DIVISOR = 16
};

static const ent_method *method_of(const ent_cluster *cluster, const ent_queued_call *letter)
{
    return ent_call_method(cluster->world->def.schema, letter);
}

/* The one client that the call is for or from, if it still owns the entity. */
static ent_witness *client_of(const ent_cluster *cluster, const ent_queued_call *letter)
{
    ent_witness *owner = ent_entity_witness(ent_world_find(cluster->world, letter->id));
    bool is_theirs =
        owner && !(letter->flags & ENT_CALL_TO_ALL) && letter->owner == owner->calls.owner_epoch;
    return is_theirs ? owner : NULL;
}

void ent_drop_call(ent_cluster *cluster, const ent_queued_call *letter, ent_status why)
{
    cluster->stats.dropped_calls += why != ENT_OK;
    if (why == ENT_ERR_MEMORY)
        cluster->drop_status = why;
    if (!why || why == ENT_ERR_NOT_FOUND ||
        method_of(cluster, letter)->flags & ENT_METHOD_UNRELIABLE)
        return;
    ent_witness *client = client_of(cluster, letter);
    if (client)
        ent_witness_fail(client, why == ENT_ERR_MEMORY ? why : ENT_ERR_LIMIT);
    else if (!cluster->drop_status)
        cluster->drop_status = ENT_ERR_LIMIT;
}

/* ---- Holding ---- */

/* Unreliable calls leave half the room to those that may not be dropped. */
static bool has_room(const ent_cluster *cluster, const ent_held *held,
                     const ent_queued_call *letter)
{
    size_t room = ent_cluster_call_room(cluster);
    if (method_of(cluster, letter)->flags & ENT_METHOD_UNRELIABLE)
        room /= 2;
    return letter->flags & ENT_CALL_FROM_CLIENT ? held->client_bytes < room / CLIENT_ROOM_DIVISOR
                                                : cluster->held_bytes < room;
}

static void hold(ent_cluster *cluster, ent_held *held, const ent_queued_call *letter,
                 const uint8_t *arguments)
{
    if (!has_room(cluster, held, letter))
        ent_drop_call(cluster, letter, ENT_ERR_LIMIT);
    else if (!ent_call_queue_push(&held->calls, &cluster->heap, letter, arguments))
        ent_drop_call(cluster, letter, ENT_ERR_MEMORY);
    else if (letter->flags & ENT_CALL_FROM_CLIENT)
        held->client_bytes += (uint32_t)ent_call_bytes(letter);
    else
        cluster->held_bytes += ent_call_bytes(letter);
}

/* The caller frees the queue. */
static ent_call_queue take_held(ent_cluster *cluster, ent_held *held)
{
    ent_call_queue calls = held->calls;
    cluster->held_bytes -= ent_call_queue_bytes(&calls) - held->client_bytes;
    *held = (ent_held){0};
    return calls;
}

void ent_forget_held(ent_cluster *cluster, ent_held *held)
{
    ent_call_queue calls = take_held(cluster, held);
    ent_call_queue_fini(&calls, &cluster->heap);
}

void ent_put_held(ent_cluster *cluster, ent_held *held)
{
    for (const ent_queued_call *at = NULL; (at = ent_call_queue_next(&held->calls, at));)
        ent_put_letter(&cluster->out, at, ent_call_arguments(at));
    ent_forget_held(cluster, held);
}

/* ---- Sending ---- */

static void send_to_base(ent_cluster *cluster, uint16_t home, const ent_queued_call *letter,
                         const uint8_t *arguments)
{
    bool is_elsewhere = home && home != cluster->process;
    if (!is_elsewhere || !ent_link_to(cluster, home)) {
        ent_drop_call(cluster, letter, is_elsewhere ? ENT_ERR_MEMORY : ENT_ERR_NOT_FOUND);
        return;
    }
    ent_put_letter(ent_begin(cluster, ENT_NOTE_CALL, letter->id, 0), letter, arguments);
    ent_send(cluster, home);
}

/* A call follows what was written before it. A flush compares every dirty container, so one serves
 * all the calls that had been made by then. */
static void flush_for(ent_cluster *cluster, ent_resident *resident, const ent_queued_call *letter)
{
    uint64_t count = cluster->world->call_count;
    if ((uint32_t)count - letter->number < count - resident->flushed_call_count)
        ent_flush(cluster, resident);
}

/* The call finds the base's fields and the client's view already there. */
static void send_to_cell(ent_cluster *cluster, ent_resident *resident,
                         const ent_queued_call *letter, const uint8_t *arguments)
{
    ent_placement *cell = &resident->cell;
    if (!cell->process || cell->process == cluster->process || cell->open_questions ||
        cell->is_offered || cell->is_recalled) {
        hold(cluster, &cell->held, letter, arguments);
        return;
    }
    flush_for(cluster, resident, letter);
    ent_gate_follow(cluster, ent_entity_witness(resident->entity));
    ent_put_letter(ent_begin(cluster, ENT_NOTE_CELL_CALL, letter->id, cell->epoch), letter,
                   arguments);
    ent_send(cluster, cell->process);
}

static uint16_t guess_home(const ent_cluster *cluster, ent_id id)
{
    const ent_cluster_def *def = &cluster->def;
    return def->find_base ? def->find_base(def->context, id) : (uint16_t)(id >> ENT_PROCESS_SHIFT);
}

void ent_route(ent_cluster_hooks *hooks, ent_queued_call letter, const uint8_t *arguments)
{
    ent_cluster *cluster = (ent_cluster *)hooks;
    ent_resident *resident = ent_resident_find(cluster, letter.id);
    bool is_for_cell = method_of(cluster, &letter)->side != ENT_SIDE_BASE;
    if (!resident) {
        send_to_base(cluster, guess_home(cluster, letter.id), &letter, arguments);
    } else if (is_for_cell && (resident->role == ENT_ROLE_LEAVING || resident->is_arriving)) {
        hold(cluster, &resident->held, &letter, arguments);
    } else if (is_for_cell && ent_is_home(cluster, resident)) {
        send_to_cell(cluster, resident, &letter, arguments);
    } else {
        flush_for(cluster, resident, &letter);
        send_to_base(cluster, resident->home, &letter, arguments);
    }
}

/* ---- Accepting ---- */

static void accept(ent_cluster *cluster, ent_queued_call letter, const uint8_t *arguments)
{
    const ent_entity *entity = ent_world_find(cluster->world, letter.id);
    ent_status status = entity ? ent_address_owner(entity, &letter) : ENT_ERR_NOT_FOUND;
    if (!status && !ent_has_body(entity, (ent_side)method_of(cluster, &letter)->side))
        ent_route(&cluster->hooks, letter, arguments);
    else if (!status)
        status = ent_world_accept_call(cluster->world, letter, arguments);
    ent_drop_call(cluster, &letter, status);
}

void ent_release_calls(ent_cluster *cluster, ent_held *held)
{
    ent_call_queue released = take_held(cluster, held);
    for (const ent_queued_call *at = NULL; (at = ent_call_queue_next(&released, at));)
        accept(cluster, *at, ent_call_arguments(at));
    ent_call_queue_fini(&released, &cluster->heap);
}

const uint8_t *ent_read_call(ent_cluster *cluster, ent_message *message, ent_queued_call *letter)
{
    ent_reader *in = &message->in;
    const uint8_t *arguments = ent_read_letter(in, message->id, letter);
    const ent_method *method = method_of(cluster, letter);
    if (!ent_require(in, method != NULL, ENT_ERR_MALFORMED) || !method)
        return NULL;
    uint32_t allowed = (method->side == ENT_SIDE_CLIENT ? ENT_CALL_TO_ALL : 0u) |
                       (method->flags & ENT_METHOD_EXPOSED ? ENT_CALL_FROM_CLIENT : 0u);
    ent_reader values = ent_reader_of(arguments, letter->size);
    values.max_value_bytes = in->max_value_bytes;
    ent_status status = letter->flags & ~allowed
                            ? ENT_ERR_MALFORMED
                            : ent_arguments_check(&cluster->world->values, method, values);
    return ent_require(in, !status, status) ? arguments : NULL;
}

void ent_accept_calls(ent_cluster *cluster, ent_message *message)
{
    while (ent_reader_left(&message->in)) {
        ent_queued_call letter;
        const uint8_t *arguments = ent_read_call(cluster, message, &letter);
        if (arguments)
            accept(cluster, letter, arguments);
    }
}

void ent_on_call(ent_cluster *cluster, ent_message *message)
{
    const ent_entity *entity = ent_world_find(cluster->world, message->id);
    if (entity && ent_has_body(entity, ENT_SIDE_BASE))
        ent_accept_calls(cluster, message);
    else
        cluster->stats.dropped_calls++;
}

void ent_on_cell_call(ent_cluster *cluster, ent_message *message)
{
    if (ent_resident_for_base(cluster, message))
        ent_accept_calls(cluster, message);
    else
        cluster->stats.dropped_calls++;
}
