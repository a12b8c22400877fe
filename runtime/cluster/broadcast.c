/* Calls to all who see an entity, which reach other processes' clients through its ghosts.
 *
 * Each has a number, and the reliable ones are kept for a timeout, if there is room. So when the
 * entity or a viewer changes process, what fell between the two is made up for and nothing is heard
 * twice. A letter's `owner` is that number, and its `alias` the low bits of the cell's life. In the
 * log, its `slot` is how many bytes back the entity's previous one lies. */
#include "cluster.h"

static uint32_t age_of(const ent_cluster *cluster, const ent_queued_call *letter)
{
    return (uint32_t)ent_cluster_now(cluster) - letter->tick;
}

static void pop_log(ent_cluster *cluster)
{
    cluster->log_start += ent_call_bytes(ent_call_queue_next(&cluster->log, NULL));
    ent_call_queue_pop(&cluster->log);
}

bool ent_has_forgotten(const ent_cluster *cluster, const ent_resident *resident, uint32_t after)
{
    return ent_cluster_now(cluster) < resident->forgotten_until &&
           ent_is_after(resident->forgotten_call, after);
}

void ent_note_forgotten(const ent_cluster *cluster, ent_resident *resident, uint32_t number)
{
    resident->forgotten_call = number;
    resident->forgotten_until = number ? ent_cluster_now(cluster) + cluster->def.timeout_ticks : 0;
}

/* The oldest go, since whoever moves has seldom missed more than a few ticks. */
static void make_room(ent_cluster *cluster)
{
    while (cluster->log.count &&
           ent_call_queue_bytes(&cluster->log) >= ent_cluster_call_room(cluster)) {
        const ent_queued_call *first = ent_call_queue_next(&cluster->log, NULL);
        ent_resident *resident = ent_resident_find(cluster, first->id);
        if (resident && resident->last_logged && resident->first_logged <= cluster->log_start + 1)
            ent_note_forgotten(cluster, resident, first->owner);
        pop_log(cluster);
    }
}

/* Without the memory for it, the call is still passed on. */
static void keep(ent_cluster *cluster, ent_resident *resident, ent_queued_call letter,
                 const uint8_t *arguments, uint32_t age)
{
    if (ent_call_method(cluster->world->def.schema, &letter)->flags & ENT_METHOD_UNRELIABLE)
        return;
    make_room(cluster);
    uint64_t place = cluster->log_start + ent_call_queue_bytes(&cluster->log) + 1;
    bool has_previous = resident->last_logged > cluster->log_start;
    letter.slot = has_previous ? (uint32_t)(place - resident->last_logged) : 0;
    letter.tick = (uint32_t)ent_cluster_now(cluster) - age;
    if (!ent_call_queue_push(&cluster->log, &cluster->heap, &letter, arguments))
        return;
    resident->first_logged = resident->last_logged ? resident->first_logged : place;
    resident->last_logged = place;
}

static void count(ent_cluster *cluster, ent_resident *resident, ent_queued_call letter,
                  const uint8_t *arguments)
{
    resident->ticked_call_number = ent_ticked_call_number(cluster, resident);
    resident->call_tick = ent_cluster_now(cluster) + 1;
    resident->call_number = letter.owner;
    keep(cluster, resident, letter, arguments, 0);
}

uint32_t ent_ticked_call_number(const ent_cluster *cluster, const ent_resident *resident)
{
    return resident->call_tick > ent_cluster_now(cluster) ? resident->ticked_call_number
                                                          : resident->call_number;
}

static void send_to_ghosts(ent_cluster *cluster, const ent_resident *resident,
                           const ent_queued_call *letter, const uint8_t *arguments)
{
    ent_scribe *out = ent_begin(cluster, ENT_NOTE_GHOST_CALL, resident->id, resident->epoch);
    ent_put_letter(out, letter, arguments);
    ent_send_to_haunts(cluster, resident);
}

ent_status ent_broadcast(ent_cluster_hooks *hooks, ent_entity *entity, ent_queued_call letter,
                         const uint8_t *arguments)
{
    ent_cluster *cluster = (ent_cluster *)hooks;
    ent_resident *resident = ent_resident_peek(entity);
    letter.owner = resident ? resident->call_number + 1 : 0;
    letter.alias = resident ? (uint16_t)resident->life : 0;
    ent_status status = ent_send_out(entity, letter, arguments);
    if (status || !resident)
        return status;
    count(cluster, resident, letter, arguments);
    if (resident->haunts.count) {
        ent_flush(cluster, resident);
        send_to_ghosts(cluster, resident, &letter, arguments);
    }
    return ENT_OK;
}

static const uint8_t *read_numbered(ent_cluster *cluster, ent_message *message,
                                    const ent_resident *resident, ent_queued_call *letter)
{
    const uint8_t *arguments = ent_read_call(cluster, message, letter);
    letter->alias = (uint16_t)resident->life;
    bool is_sound =
        arguments && letter->flags & ENT_CALL_TO_ALL &&
        ent_entity_type_is(resident->entity->type, cluster->world->def.schema->types[letter->type]);
    return ent_require(&message->in, is_sound, ENT_ERR_MALFORMED) ? arguments : NULL;
}

void ent_on_ghost_call(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_source(cluster, message);
    ent_queued_call letter;
    const uint8_t *arguments = resident ? read_numbered(cluster, message, resident, &letter) : NULL;
    if (!arguments || !ent_read_end(&message->in) ||
        !ent_is_after(letter.owner, resident->call_number))
        return;
    count(cluster, resident, letter, arguments);
    ent_drop_call(cluster, &letter, ent_send_out(resident->entity, letter, arguments));
}

/* ---- The log ---- */

static const ent_queued_call *letter_at(const ent_cluster *cluster, uint64_t offset)
{
    return (const void *)(cluster->log.bytes.items + cluster->log.head + offset);
}

bool ent_find_logged(ent_cluster *cluster, const ent_resident *resident, uint32_t after)
{
    for (uint64_t place = resident->last_logged; place > cluster->log_start;) {
        uint64_t offset = place - 1 - cluster->log_start;
        const ent_queued_call *letter = letter_at(cluster, offset);
        if (!ent_is_after(letter->owner, after) ||
            age_of(cluster, letter) > cluster->def.timeout_ticks)
            break;
        if (!ENT_RESERVE_MORE(&cluster->heap, &cluster->keys, 1))
            return false;
        cluster->keys.items[cluster->keys.count++] = offset << 32;
        place = letter->slot ? place - letter->slot : 0;
    }
    return true;
}

bool ent_sort_logged(ent_cluster *cluster)
{
    if (!ENT_RESERVE(&cluster->heap, &cluster->sorted, cluster->keys.count))
        return false;
    ent_sort(cluster->keys.items, cluster->sorted.items, cluster->keys.count);
    return true;
}

const ent_queued_call *ent_logged(const ent_cluster *cluster, uint32_t nth)
{
    return letter_at(cluster, cluster->keys.items[nth] >> 32);
}

/* How many there are; none without the memory to list them. */
static uint32_t find_all(ent_cluster *cluster, const ent_resident *resident)
{
    cluster->keys.count = 0;
    bool is_listed = ent_find_logged(cluster, resident, resident->call_number - INT32_MAX) &&
                     ent_sort_logged(cluster);
    return is_listed ? cluster->keys.count : 0;
}

void ent_put_log(ent_cluster *cluster, const ent_resident *resident)
{
    for (uint32_t i = 0, total = find_all(cluster, resident); i < total; i++) {
        const ent_queued_call *letter = ent_logged(cluster, i);
        ent_put_number(&cluster->out, age_of(cluster, letter));
        ent_put_letter(&cluster->out, letter, ent_call_arguments(letter));
    }
}

void ent_read_log(ent_cluster *cluster, ent_message *message, ent_resident *resident)
{
    resident->last_logged = 0;
    while (ent_reader_left(&message->in)) {
        ent_queued_call letter;
        uint32_t age = ent_read_at_most(&message->in, INT32_MAX);
        const uint8_t *arguments = read_numbered(cluster, message, resident, &letter);
        if (arguments)
            keep(cluster, resident, letter, arguments, age);
    }
}

void ent_resend_log(ent_cluster *cluster, const ent_resident *resident)
{
    for (uint32_t i = 0, total = find_all(cluster, resident); i < total; i++) {
        const ent_queued_call *letter = ent_logged(cluster, i);
        send_to_ghosts(cluster, resident, letter, ent_call_arguments(letter));
    }
}

void ent_trim_log(ent_cluster *cluster)
{
    for (const ent_queued_call *first; (first = ent_call_queue_next(&cluster->log, NULL)) &&
                                       age_of(cluster, first) > cluster->def.timeout_ticks;)
        pop_log(cluster);
    if (ent_cluster_now(cluster) % ENT_TRIM_TICKS == 0)
        ent_call_queue_trim(&cluster->log, &cluster->heap);
}
