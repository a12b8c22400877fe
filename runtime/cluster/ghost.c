/* Ghosts: where a cell has them, and what their processes do with what it sends.
 *
 * After a migration a ghost hears from two processes, in no fixed order. The new source starts with
 * every ghosted field, and from then on the old epoch is ignored. */
#include "cluster.h"

/* ---- At the cell ---- */

static bool has(const uint16_t *processes, size_t count, uint16_t process)
{
    while (count && processes[count - 1] != process)
        count--;
    return count > 0;
}

void ent_send_to_haunts(ent_cluster *cluster, const ent_resident *resident)
{
    for (uint32_t i = 0; i < resident->haunts.count; i++)
        ent_send(cluster, resident->haunts.items[i]);
}

void ent_put_identity(ent_cluster *cluster, const ent_resident *resident)
{
    ent_scribe *out = &cluster->out;
    bool has_forgotten = ent_cluster_now(cluster) < resident->forgotten_until;
    ent_put_number(out, resident->entity->type->index);
    ent_put_number(out, resident->home);
    ent_put_number(out, resident->life);
    ent_put_number(out, resident->call_number);
    ent_put_number(out, has_forgotten ? resident->forgotten_call : 0);
}

static void write_ghost(ent_cluster *cluster, ent_resident *resident)
{
    ent_flush(cluster, resident);
    ent_remember_flushes(resident);
    ent_scribe *out = ent_begin(cluster, ENT_NOTE_GHOST, resident->id, resident->epoch);
    resident->sent_space = ent_entity_space(resident->entity);
    ent_put_identity(cluster, resident);
    ent_put_number(out, resident->sent_space);
    ent_put_fields(out, resident->entity, ENT_SUBSET_GHOSTS);
}

void ent_announce_to_haunts(ent_cluster *cluster, ent_resident *resident)
{
    if (!resident->haunts.count)
        return;
    write_ghost(cluster, resident);
    ent_send_to_haunts(cluster, resident);
    ent_resend_log(cluster, resident);
}

static void tell_all(ent_cluster *cluster, const ent_resident *resident,
                     const ent_processes *processes, ent_note kind)
{
    for (uint32_t i = 0; i < processes->count; i++)
        ent_tell(cluster, processes->items[i], kind, resident->id, resident->epoch);
}

void ent_end_haunts(ent_cluster *cluster, ent_resident *resident)
{
    tell_all(cluster, resident, &resident->haunts, ENT_NOTE_GHOST_END);
    resident->haunts.count = 0;
}

void ent_pass_haunts(ent_cluster *cluster, ent_resident *resident)
{
    ent_processes spare = resident->former_haunts;
    tell_all(cluster, resident, &resident->haunts, ENT_NOTE_GHOST_PASSED);
    resident->former_haunts = resident->haunts;
    resident->haunts = spare;
    resident->haunts.count = 0;
}

void ent_forget_haunt(ent_resident *resident, uint16_t process)
{
    for (uint32_t i = resident->haunts.count; i--;) {
        if (resident->haunts.items[i] == process)
            resident->haunts.items[i] = resident->haunts.items[--resident->haunts.count];
    }
}

static void replace_haunts(ent_cluster *cluster, ent_resident *resident, const uint16_t *processes,
                           size_t count)
{
    for (uint32_t i = resident->haunts.count; i--;) {
        uint16_t process = resident->haunts.items[i];
        if (has(processes, count, process))
            continue;
        ent_tell(cluster, process, ENT_NOTE_GHOST_END, resident->id, resident->epoch);
        ent_forget_haunt(resident, process);
    }
    for (size_t i = 0; i < count; i++) {
        if (processes[i] == cluster->process ||
            has(resident->haunts.items, resident->haunts.count, processes[i]))
            continue;
        write_ghost(cluster, resident);
        ent_send(cluster, processes[i]);
        resident->haunts.items[resident->haunts.count++] = processes[i];
    }
}

ent_status ent_entity_set_ghosts(ent_entity *entity, const uint16_t *processes, size_t count)
{
    if (!entity)
        return ENT_ERR_STATE;
    ent_resident *resident;
    ent_status status =
        ent_resident_prepare(entity, ENT_SIDE_CELL, entity->world->def.process, &resident);
    for (size_t i = 0; i < count && !status; i++)
        status = ent_resident_prepare(entity, ENT_SIDE_CELL, processes[i], &resident);
    if (status || !(resident = ent_resident_peek(entity)))
        return status;
    ent_cluster *cluster = (ent_cluster *)entity->world->cluster;
    if (!resident->home)
        return ENT_ERR_STATE;
    if (!ENT_RESERVE(&cluster->heap, &resident->haunts, count))
        return ENT_ERR_MEMORY;
    replace_haunts(cluster, resident, processes, count);
    return ENT_OK;
}

/* ---- At the ghost ---- */

void ent_ghost_end(ent_cluster *cluster, ent_resident *resident)
{
    if (resident->role != ENT_ROLE_GHOST)
        return;
    ent_run_hook(cluster, cluster->def.on_ghost_destroy, resident->entity);
    ent_resident_set_role(cluster, resident, ENT_ROLE_NONE);
}

void ent_ghost_await_source(ent_cluster *cluster, ent_resident *resident)
{
    resident->ghost_deadline = ent_cluster_now(cluster) + cluster->def.timeout_ticks;
    ent_resident_watch(cluster, resident);
}

/* A ghost that has heard from another source since then ignores this one. */
void ent_ghost_stop_waiting(ent_cluster *cluster, ent_resident *resident)
{
    if (!resident->ghost_deadline)
        return;
    tell_all(cluster, resident, &resident->former_haunts, ENT_NOTE_GHOST_END);
    ent_ghost_end(cluster, resident);
}

/* Clears away what an earlier epoch left that cannot serve this one. Returns what remains. */
static ent_resident *outdate(ent_cluster *cluster, ent_resident *resident, bool is_same_entity)
{
    ent_id id = resident->id;
    if (ent_has_cell(resident)) {
        ent_cell_abandon(cluster, resident);
        return NULL;
    }
    ent_arrival_drop(cluster, resident);
    if (is_same_entity)
        return resident;
    ent_ghost_end(cluster, resident);
    ent_resident_tidy(cluster, resident);
    return ent_resident_live(cluster, id);
}

static ent_resident *find_holder(ent_cluster *cluster, ent_message *message,
                                 const ent_entity_type *type, uint16_t home)
{
    ent_resident *resident = ent_resident_live(cluster, message->id);
    if (home == cluster->process) {
        resident = ent_resident_for_cell(cluster, message);
        return resident && resident->entity->type == type ? outdate(cluster, resident, true) : NULL;
    }
    if (resident) {
        bool is_past = resident->home == home && message->epoch < resident->epoch;
        bool is_deposed = resident->home == home && message->epoch > resident->epoch;
        if (is_past || ent_is_home(cluster, resident) || (ent_has_cell(resident) && !is_deposed))
            return NULL;
        resident =
            outdate(cluster, resident, resident->home == home && resident->entity->type == type);
    }
    if (resident || ent_world_find(cluster->world, message->id))
        return resident;
    resident = ent_resident_admit(cluster, type, message->id, home);
    ent_require(&message->in, resident != NULL, ENT_ERR_MEMORY);
    return resident;
}

ent_resident *ent_read_identity(ent_cluster *cluster, ent_message *message, bool is_offer)
{
    const ent_schema *schema = cluster->world->def.schema;
    ent_reader *in = &message->in;
    uint32_t type = ent_read_at_most(in, UINT16_MAX);
    uint16_t home = ent_read_process(in);
    uint64_t life = ent_read_varint(in);
    uint32_t call_number = ent_read_at_most(in, UINT32_MAX);
    uint32_t forgotten = ent_read_at_most(in, UINT32_MAX);
    if (!ent_require(in, type < schema->type_count, ENT_ERR_MALFORMED))
        return NULL;
    ent_resident *resident = find_holder(cluster, message, schema->types[type], home);
    if (!resident)
        return NULL;
    /* A ghost that has followed this life knows best which calls it has had. */
    if (resident->role != ENT_ROLE_GHOST || resident->life != life) {
        ent_resident_begin_life(resident, life);
        resident->call_number = call_number;
    } else if (is_offer) {
        resident->call_number = call_number; /* it may have missed unreliable ones */
    } else if (forgotten && ent_is_after(forgotten, resident->call_number)) {
        cluster->drop_status = cluster->drop_status ? cluster->drop_status : ENT_ERR_LIMIT;
    }
    if (is_offer)
        ent_note_forgotten(cluster, resident, forgotten);
    return resident;
}

static bool read_state(ent_message *message, ent_entity *entity)
{
    uint32_t space = ent_read_at_most(&message->in, UINT32_MAX);
    if (!ent_read_fields(&message->in, entity, ENT_SUBSET_GHOSTS))
        return false;
    if (space != ent_entity_space(entity))
        ent_entity_put_in_space(entity, space);
    return ent_read_end(&message->in);
}

void ent_on_ghost(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_read_identity(cluster, message, false);
    if (!resident)
        return;
    if (!read_state(message, resident->entity)) {
        ent_resident_tidy(cluster, resident);
        return;
    }
    bool is_new = resident->role != ENT_ROLE_GHOST;
    resident->epoch = message->epoch;
    resident->source = message->from;
    ent_resident_set_role(cluster, resident, ENT_ROLE_GHOST);
    if (is_new)
        ent_run_hook(cluster, cluster->def.on_ghost_create, resident->entity);
}

void ent_on_ghost_state(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_source(cluster, message);
    if (resident)
        read_state(message, resident->entity);
}

void ent_on_ghost_passed(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_source(cluster, message);
    if (resident && ent_read_end(&message->in))
        ent_ghost_await_source(cluster, resident);
}

void ent_on_ghost_end(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_source(cluster, message);
    if (!resident || !ent_read_end(&message->in))
        return;
    ent_ghost_end(cluster, resident);
    ent_resident_tidy(cluster, resident);
}
