/* Calls to all who see an entity, which reach other processes' clients through its ghosts.
 *
 * Each has a number, and the reliable ones are kept for a timeout, if there is room. So when the
 * entity or a viewer changes process, what fell between the two is made up for and nothing is heard
 * twice. */
#include "base/sort.h"
#include "cluster/entity/cluster_entity.h"
#include "cluster/flow.h"

static uint32_t age_of(const ent_cluster *cluster, const ent_logged_call *logged)
{
    return (uint32_t)ent_cluster_now(cluster) - logged->tick;
}

static void pop_log(ent_cluster *cluster)
{
    cluster->log.start += ent_call_bytes(ent_call_queue_next(&cluster->log.calls, nullptr));
    ent_call_queue_pop(&cluster->log.calls);
}

bool ent_broadcast_has_forgotten(const ent_cluster *cluster, const ent_cluster_entity *tracked,
                                 uint32_t after)
{
    return ent_cluster_now(cluster) < tracked->broadcasts.forgotten_until &&
           ent_broadcast_is_after(tracked->broadcasts.forgotten, after);
}

void ent_broadcast_note_forgotten(const ent_cluster *cluster, ent_cluster_entity *tracked,
                                  uint32_t number)
{
    tracked->broadcasts.forgotten = number;
    tracked->broadcasts.forgotten_until =
        number ? ent_cluster_now(cluster) + cluster->def.timeout_ticks : 0;
}

/* The oldest go, since whoever moves has seldom missed more than a few ticks. */
static void make_room(ent_cluster *cluster)
{
    while (cluster->log.calls.count &&
           ent_call_queue_bytes(&cluster->log.calls) >= ent_cluster_call_room(cluster)) {
        const ent_logged_call *first = ent_call_queue_next(&cluster->log.calls, nullptr);
        ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, first->call.id);
        if (tracked && tracked->broadcasts.last_logged &&
            tracked->broadcasts.first_logged <= cluster->log.start + 1)
            ent_broadcast_note_forgotten(cluster, tracked, first->number);
        pop_log(cluster);
    }
}

/* Without the memory for it, the call is still passed on. */
static void keep(ent_cluster *cluster, ent_cluster_entity *tracked, ent_logged_call logged,
                 const uint8_t *arguments, uint32_t age)
{
    ent_broadcasts *own = &tracked->broadcasts;
    if (!ent_call_is_reliable(cluster->world, &logged.call))
        return;
    make_room(cluster);
    uint64_t place = cluster->log.start + ent_call_queue_bytes(&cluster->log.calls) + 1;
    if (own->last_logged > cluster->log.start)
        logged.previous_bytes = (uint32_t)(place - own->last_logged);
    logged.tick = (uint32_t)ent_cluster_now(cluster) - age;
    if (!ent_call_queue_push(&cluster->log.calls, &cluster->heap, &logged, arguments))
        return;
    own->first_logged = own->last_logged ? own->first_logged : place;
    own->last_logged = place;
}

static void count(ent_cluster *cluster, ent_cluster_entity *tracked, ent_logged_call logged,
                  const uint8_t *arguments)
{
    tracked->broadcasts.ticked_number = ent_broadcast_ticked_number(cluster, tracked);
    tracked->broadcasts.tick = ent_cluster_now(cluster) + 1;
    tracked->broadcasts.number = logged.number;
    keep(cluster, tracked, logged, arguments, 0);
}

void ent_broadcast_begin_life(ent_cluster_entity *tracked, uint64_t life)
{
    ent_broadcasts *own = &tracked->broadcasts;
    tracked->life = life;
    own->tick = own->last_logged = own->forgotten_until = 0;
}

uint32_t ent_broadcast_ticked_number(const ent_cluster *cluster, const ent_cluster_entity *tracked)
{
    return tracked->broadcasts.tick > ent_cluster_now(cluster) ? tracked->broadcasts.ticked_number
                                                               : tracked->broadcasts.number;
}

static void send_to_ghosts(ent_cluster *cluster, const ent_cluster_entity *tracked,
                           const ent_logged_call *logged, const uint8_t *arguments)
{
    ent_growing_writer *out =
        ent_cluster_begin(cluster, ENT_CLUSTER_GHOST_CALL, tracked->id, tracked->epoch);
    ent_cluster_put_call(out, &logged->call, logged->number, arguments);
    bool is_reliable = ent_call_is_reliable(cluster->world, &logged->call);
    for (uint32_t i = 0; i < tracked->haunts.count; i++) {
        uint16_t process = tracked->haunts.items[i];
        if (is_reliable ||
            (ent_flow_has_room(cluster, process) && !ent_cluster_owes(tracked, process)))
            ent_cluster_send(cluster, process);
    }
}

static ent_status send_to_clients(const ent_cluster_entity *tracked, const ent_logged_call *logged,
                                  const uint8_t *arguments)
{
    ent_broadcast_id id = {logged->number, (uint16_t)tracked->life};
    return ent_send_out(tracked->entity, logged->call, id, arguments);
}

ent_status ent_broadcast_send(ent_cluster *cluster, ent_entity *entity, ent_queued_call call,
                              const uint8_t *arguments)
{
    ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    if (!tracked)
        return ent_send_out(entity, call, (ent_broadcast_id){}, arguments);
    bool is_reliable = ent_call_is_reliable(cluster->world, &call);
    for (uint32_t i = 0; is_reliable && i < tracked->haunts.count; i++) {
        if (ent_flow_is_full(cluster, tracked->haunts.items[i]))
            return ENT_ERR_FULL;
    }
    ent_logged_call logged = {call, .number = tracked->broadcasts.number + 1};
    ent_status status = send_to_clients(tracked, &logged, arguments);
    if (status)
        return status;
    count(cluster, tracked, logged, arguments);
    ent_owner_calls_copy(cluster, tracked, call, logged.number, arguments);
    if (tracked->haunts.count) {
        (is_reliable ? ent_cluster_flush : ent_cluster_flush_or_owe)(cluster, tracked);
        send_to_ghosts(cluster, tracked, &logged, arguments);
    }
    return ENT_OK;
}

static const uint8_t *read_numbered(ent_cluster *cluster, ent_message *message,
                                    const ent_cluster_entity *tracked, ent_logged_call *logged)
{
    const ent_schema *schema = cluster->world->def.schema;
    const uint8_t *arguments =
        ent_cluster_read_call(cluster, message, &logged->call, &logged->number);
    bool is_sound = arguments && logged->call.flags & ENT_CALL_TO_ALL &&
                    ent_entity_type_is(tracked->entity->type, schema->types[logged->call.type]);
    return ent_require(&message->in, is_sound, ENT_ERR_MALFORMED) ? arguments : nullptr;
}

void ent_cluster_on_ghost_call(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_source(cluster, message);
    ent_logged_call logged = {};
    const uint8_t *arguments =
        tracked ? read_numbered(cluster, message, tracked, &logged) : nullptr;
    if (!arguments || !ent_read_end(&message->in) ||
        !ent_broadcast_is_after(logged.number, tracked->broadcasts.number))
        return;
    count(cluster, tracked, logged, arguments);
    ent_cluster_drop_call(cluster, &(ent_pending_call){.call = logged.call},
                          send_to_clients(tracked, &logged, arguments));
}

/* ---- The log ---- */

bool ent_broadcast_find_logged(ent_cluster *cluster, const ent_cluster_entity *tracked,
                               uint32_t after)
{
    for (uint64_t place = tracked->broadcasts.last_logged; place > cluster->log.start;) {
        uint64_t offset = place - 1 - cluster->log.start;
        const ent_logged_call *logged = ent_call_queue_at(&cluster->log.calls, (size_t)offset);
        if (!ent_broadcast_is_after(logged->number, after) ||
            age_of(cluster, logged) > cluster->def.timeout_ticks)
            break;
        if (!ENT_RESERVE_MORE(&cluster->heap, &cluster->log.found, 1))
            return false;
        cluster->log.found.items[cluster->log.found.count++] = offset << 32;
        place = logged->previous_bytes ? place - logged->previous_bytes : 0;
    }
    return true;
}

bool ent_broadcast_sort_logged(ent_cluster *cluster)
{
    if (!ENT_RESERVE(&cluster->heap, &cluster->log.sorted, cluster->log.found.count))
        return false;
    ent_sort(cluster->log.found.items, cluster->log.sorted.items, cluster->log.found.count);
    return true;
}

const ent_logged_call *ent_broadcast_logged(const ent_cluster *cluster, uint32_t nth)
{
    return ent_call_queue_at(&cluster->log.calls, (size_t)(cluster->log.found.items[nth] >> 32));
}

/* How many there are; none without the memory to list them. */
static uint32_t find_all(ent_cluster *cluster, const ent_cluster_entity *tracked)
{
    cluster->log.found.count = 0;
    bool is_listed =
        ent_broadcast_find_logged(cluster, tracked, tracked->broadcasts.number - INT32_MAX) &&
        ent_broadcast_sort_logged(cluster);
    return is_listed ? cluster->log.found.count : 0;
}

void ent_broadcast_put_log(ent_cluster *cluster, const ent_cluster_entity *tracked)
{
    for (uint32_t i = 0, total = find_all(cluster, tracked); i < total; i++) {
        const ent_logged_call *logged = ent_broadcast_logged(cluster, i);
        ent_append_varint(&cluster->out, age_of(cluster, logged));
        ent_cluster_put_call(&cluster->out, &logged->call, logged->number,
                             ent_call_arguments(&logged->call));
    }
}

void ent_broadcast_read_log(ent_cluster *cluster, ent_message *message, ent_cluster_entity *tracked)
{
    tracked->broadcasts.last_logged = 0;
    while (ent_reader_left(&message->in)) {
        ent_logged_call logged = {};
        uint32_t age = ent_read_at_most(&message->in, INT32_MAX);
        const uint8_t *arguments = read_numbered(cluster, message, tracked, &logged);
        if (arguments)
            keep(cluster, tracked, logged, arguments, age);
    }
}

void ent_broadcast_resend_log(ent_cluster *cluster, const ent_cluster_entity *tracked)
{
    for (uint32_t i = 0, total = find_all(cluster, tracked); i < total; i++) {
        const ent_logged_call *logged = ent_broadcast_logged(cluster, i);
        send_to_ghosts(cluster, tracked, logged, ent_call_arguments(&logged->call));
    }
}

void ent_broadcast_trim_log(ent_cluster *cluster)
{
    for (const ent_logged_call *first;
         (first = ent_call_queue_next(&cluster->log.calls, nullptr)) &&
         age_of(cluster, first) > cluster->def.timeout_ticks;)
        pop_log(cluster);
    if (ent_cluster_now(cluster) % ENT_TRIM_TICKS == 0)
        ent_call_queue_trim(&cluster->log.calls, &cluster->heap);
}
