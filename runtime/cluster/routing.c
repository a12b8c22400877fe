/* Calls to a body that is not here. They go to the entity's base, and from there to its cell.
 *
 * While a cell is on its way, the source, the base and the target each hold the calls that reach
 * them. They run in that order, which is the order in which any one process made them. */
#include "tie.h"

enum {
    MAX_HELD_BYTES = 1 << 20 /* for one entity, past which it takes no more from its client */
};

void ent_count_dropped(ent_cluster *cluster, ent_status why)
{
    cluster->stats.dropped_calls += why != ENT_OK;
    cluster->has_dropped_for_memory |= why == ENT_ERR_MEMORY;
}

/* What is held goes on in one message, which no client may make too large for a link. */
static bool refuses_client(ent_cluster *cluster, const ent_queue *held, const ent_letter *letter)
{
    if (!(letter->flags & ENT_LETTER_FROM_CLIENT) || ent_queue_bytes(held) < MAX_HELD_BYTES)
        return false;
    ent_witness *caller = ent_entity_witness(ent_world_find(cluster->world, letter->id));
    const ent_method *method = ent_letter_method(cluster->world->def.schema, letter);
    if (caller && !(method->flags & ENT_METHOD_UNRELIABLE))
        ent_witness_fail(caller, ENT_ERR_LIMIT);
    return true;
}

static void hold(ent_cluster *cluster, ent_queue *held, const ent_letter *letter,
                 const uint8_t *arguments)
{
    if (refuses_client(cluster, held, letter))
        ent_count_dropped(cluster, ENT_ERR_LIMIT);
    else if (!ent_queue_push(held, &cluster->heap, letter, arguments))
        ent_count_dropped(cluster, ENT_ERR_MEMORY);
}

static void send_to_base(ent_cluster *cluster, uint16_t home, const ent_letter *letter,
                         const uint8_t *arguments)
{
    bool is_elsewhere = home && home != cluster->process;
    if (!is_elsewhere || !ent_link_to(cluster, home)) {
        ent_count_dropped(cluster, is_elsewhere ? ENT_ERR_MEMORY : ENT_ERR_NOT_FOUND);
        return;
    }
    ent_put_letter(ent_begin(cluster, ENT_NOTE_CALL, letter->id, 0), letter, arguments);
    ent_send(cluster, home);
}

/* The call finds the base's fields and the client's view already there. */
static void send_to_cell(ent_cluster *cluster, ent_resident *resident, const ent_letter *letter,
                         const uint8_t *arguments)
{
    ent_placement *cell = &resident->cell;
    if (!cell->process || cell->process == cluster->process || cell->open_questions ||
        cell->is_offered || cell->is_recalled) {
        hold(cluster, &cell->held, letter, arguments);
        return;
    }
    ent_flush(cluster, resident);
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

void ent_route(ent_cluster_hooks *hooks, ent_letter letter, const uint8_t *arguments)
{
    ent_cluster *cluster = (ent_cluster *)hooks;
    ent_resident *resident = ent_resident_find(cluster, letter.id);
    bool is_for_cell =
        ent_letter_method(cluster->world->def.schema, &letter)->side != ENT_SIDE_BASE;
    if (!resident) {
        send_to_base(cluster, guess_home(cluster, letter.id), &letter, arguments);
    } else if (is_for_cell && (resident->role == ENT_ROLE_LEAVING || resident->is_arriving)) {
        hold(cluster, &resident->held, &letter, arguments);
    } else if (is_for_cell && ent_is_home(cluster, resident)) {
        send_to_cell(cluster, resident, &letter, arguments);
    } else {
        ent_flush(cluster, resident);
        send_to_base(cluster, resident->home, &letter, arguments);
    }
}

/* A reliable call to an owner cannot be refused to its caller any more, so a client with no room
 * for it is stopped, as it would be by a call to all. */
static void accept(ent_cluster *cluster, ent_letter letter, const uint8_t *arguments)
{
    const ent_method *method = ent_letter_method(cluster->world->def.schema, &letter);
    const ent_entity *entity = ent_world_find(cluster->world, letter.id);
    ent_status status = entity ? ent_address_owner(entity, &letter) : ENT_ERR_NOT_FOUND;
    if (!status && !ent_has_body(entity, (ent_side)method->side))
        ent_route(&cluster->hooks, letter, arguments);
    else if (!status)
        status = ent_world_post(cluster->world, letter, arguments);
    ent_count_dropped(cluster, status);
    ent_witness *owner = ent_entity_witness(entity);
    if (status && status != ENT_ERR_NOT_FOUND && owner && method->side == ENT_SIDE_CLIENT &&
        !(letter.flags & ENT_LETTER_TO_ALL) && !(method->flags & ENT_METHOD_UNRELIABLE))
        ent_witness_fail(owner, status == ENT_ERR_MEMORY ? status : ENT_ERR_LIMIT);
}

void ent_release_calls(ent_cluster *cluster, ent_queue *held)
{
    ent_queue released = *held;
    *held = (ent_queue){0};
    for (const ent_letter *at = NULL; (at = ent_queue_next(&released, at));)
        accept(cluster, *at, ent_letter_arguments(at));
    ent_queue_fini(&released, &cluster->heap);
}

const uint8_t *ent_read_call(ent_cluster *cluster, ent_message *message, ent_letter *letter)
{
    ent_reader *in = &message->in;
    const uint8_t *arguments = ent_read_letter(in, message->id, letter);
    const ent_method *method = ent_letter_method(cluster->world->def.schema, letter);
    if (!ent_require(in, method != NULL, ENT_ERR_MALFORMED) || !method)
        return NULL;
    uint32_t allowed = (method->side == ENT_SIDE_CLIENT ? ENT_LETTER_TO_ALL : 0u) |
                       (method->flags & ENT_METHOD_EXPOSED ? ENT_LETTER_FROM_CLIENT : 0u);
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
        ent_letter letter;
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
