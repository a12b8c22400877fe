/* A witness's part in moving its view to another process. */
#include "handoff.h"

#include "build.h"
#include "ownership.h"
#include "server/view/owned.h"

ent_witness *ent_handoff_witness(const ent_world *world, uint32_t nth)
{
    const ent_sync *sync = (const ent_sync *)world->sync;
    return sync && nth < sync->witnesses.count ? sync->witnesses.items[nth] : NULL;
}

ent_witness *ent_handoff_create(ent_entity *cell, const ent_witness_def *def, uint32_t owner_epoch)
{
    ent_witness *witness = ent_witness_create(cell->world, def);
    if (witness && ent_handoff_own(witness, cell, owner_epoch))
        return witness;
    ent_witness_destroy(witness);
    return NULL;
}

ent_relay *ent_handoff_relay(const ent_witness *witness)
{
    return witness->relay;
}

void ent_handoff_set_relay(ent_witness *witness, ent_relay *relay)
{
    witness->relay = relay;
}

ent_heap *ent_handoff_heap(ent_witness *witness)
{
    return &witness->heap;
}

bool ent_handoff_builds_view(const ent_witness *witness)
{
    return !witness->is_view_away;
}

bool ent_handoff_is_playing(const ent_witness *witness)
{
    return witness->phase == ENT_PHASE_PLAYING;
}

void ent_handoff_start_playing(ent_witness *witness)
{
    ENT_ASSERT(witness->relay->is_remote);
    witness->phase = ENT_PHASE_PLAYING;
}

bool ent_handoff_take_packet(ent_witness *witness, ent_packet *packet)
{
    return ent_witness_take(witness, packet);
}

void ent_handoff_set_tick(ent_witness *witness, uint64_t tick)
{
    witness->tick_offset = tick - witness->sync->table.world->tick_count;
}

void ent_handoff_fail(ent_witness *witness, ent_status why)
{
    ent_witness_fail(witness, why);
}

void ent_handoff_accept_call(ent_witness *witness, const ent_pending_call *pending,
                             const uint8_t *arguments)
{
    if (!witness->status)
        ent_inbox_push(witness, pending, arguments);
}

/* ---- Replies ---- */

bool ent_handoff_next_reply(const ent_witness *witness, const void **cursor, uint32_t *serial,
                            ent_id *called)
{
    const ent_waiting_reply *next = *cursor =
        ent_call_queue_next(&witness->replies.waiting, *cursor);
    if (!next)
        return false;
    *serial = next->serial;
    *called = next->call.id;
    return true;
}

void ent_handoff_add_fence(ent_witness *witness, uint32_t serial, ent_id called)
{
    ent_witness_reply(witness, (ent_waiting_reply){.call.id = called, .serial = serial}, NULL);
}

uint32_t ent_handoff_fenced(const ent_witness *witness)
{
    return witness->replies.fenced_serial;
}

void ent_handoff_prefetch(const ent_witness *witness)
{
    ENT_PREFETCH(&witness->outbox);
    ENT_PREFETCH(&witness->status);
    ENT_PREFETCH(&witness->replies.fenced_serial);
}

void ent_handoff_set_fenced(ent_witness *witness, uint32_t serial)
{
    witness->replies.fenced_serial = serial;
}

/* ---- Owning ---- */

uint32_t ent_handoff_owner_epoch(const ent_entity *entity)
{
    return ent_owner_epoch(entity);
}

uint32_t ent_handoff_owned_version(const ent_witness *witness)
{
    return witness->view.owned_version;
}

ent_entity *ent_handoff_next_owned(const ent_witness *witness, uint32_t *cursor)
{
    return ent_owned_next(&witness->view, &witness->sync->table, cursor);
}

bool ent_handoff_needs_tick(const ent_witness *witness)
{
    const ent_entity *main = ent_slot_entity(&witness->sync->table, witness->view.main_slot);
    return main && !ent_entity_is_alive(main);
}

bool ent_handoff_own(ent_witness *witness, ent_entity *entity, uint32_t owner_epoch)
{
    if (ent_witness_own(witness, entity) != ENT_OK)
        return false;
    witness->sync->table.owners.items[entity->slot].epoch = owner_epoch;
    return true;
}

void ent_handoff_disown(const ent_entity *entity)
{
    ent_disown(&((ent_sync *)entity->world->sync)->table, entity->slot);
}

void ent_handoff_await(const ent_entity *entity, bool is_awaited)
{
    ent_witness *witness = ent_entity_witness(entity);
    ent_slot_owner *owner = witness ? &witness->sync->table.owners.items[entity->slot] : NULL;
    if (!owner || owner->is_awaited == is_awaited)
        return;
    owner->is_awaited = is_awaited;
    witness->view.needs_refresh = true;
    ent_witness_wake(witness);
}

/* ---- Exporting and importing ---- */

ent_view_settings ent_handoff_settings(const ent_witness *witness)
{
    const ent_view *view = &witness->view;
    ent_view_settings settings = {witness->def, view->viewpoint, view->has_viewpoint};
    settings.def.radius = view->aoi.radius;
    settings.def.hysteresis = view->aoi.hysteresis;
    return settings;
}

ent_id ent_handoff_next_hidden(const ent_witness *witness, uint32_t *cursor)
{
    return ent_hiding_next(witness, cursor);
}

/* A list from ent_witness_set_view comes of this process's index, so it stays behind. */
bool ent_handoff_next_shown(const ent_witness *witness, uint32_t *cursor, ent_sight *sight)
{
    const ent_view *view = &witness->view;
    const ent_sync_table *table = &witness->sync->table;
    while (*cursor < view->overrides.items.count) {
        uint32_t slot = view->overrides.items.items[(*cursor)++].slot;
        *sight = (ent_sight){ent_slot_entity(table, slot), ent_override_level(view, table, slot)};
        if (ent_entity_is_alive(sight->entity) && sight->level != ENT_NOT_OVERRIDDEN &&
            sight->level != ENT_LEVEL_UNSEEN)
            return true;
    }
    return false;
}

uint64_t ent_handoff_next_group(const ent_witness *witness, uint32_t *cursor, uint32_t *kind)
{
    const ent_memberships *joined = &witness->view.groups.joined;
    if (*cursor == joined->count)
        return 0;
    *kind = joined->items[*cursor].kind;
    return joined->items[(*cursor)++].value;
}

const ent_entity *ent_handoff_next_seen(const ent_witness *witness, uint32_t *cursor)
{
    const ent_view *view = &witness->view;
    while (*cursor < view->pages.count * ENT_PAGE_ENTRIES) {
        uint32_t alias = (*cursor)++;
        if (!ent_alias_is_present(view, alias))
            continue;
        const ent_entity *entity =
            witness->sync->table.entities[ent_entry_index(view, alias)].entity;
        if (ent_entity_is_alive(entity))
            return entity;
    }
    return NULL;
}

static bool is_for_client(ent_witness *witness, uint32_t number, ent_broadcast_test *is_logged)
{
    const ent_sync_table *table = &witness->sync->table;
    const ent_call_outbox *outbox = &witness->sync->calls;
    const ent_outbox_call *made = ent_call_outbox_at(outbox, number);
    if (outbox->entries.items[number].owner_serial)
        return outbox->entries.items[number].owner_serial == witness->calls.serial;
    if (witness->is_view_away || witness->phase != ENT_PHASE_PLAYING ||
        is_logged(witness->relay, made->call.id, made->broadcast))
        return false;
    bool is_seen =
        ent_view_owns(&witness->view, table, made->slot, ENT_NO_ALIAS) ||
        ent_witness_level(witness, ent_slot_entity(table, made->slot)) != ENT_LEVEL_UNSEEN;
    return is_seen && (!made->broadcast.number ||
                       !witness->relay->has_had(witness->relay, made->call.id, made->broadcast));
}

void ent_handoff_collect_calls(ent_witness *witness, ent_broadcast_test *is_logged)
{
    const ent_call_outbox *outbox = &witness->sync->calls;
    for (uint32_t i = 0; i < outbox->entries.count && !witness->status; i++) {
        const ent_outbox_call *made = ent_call_outbox_at(outbox, i);
        if (!is_for_client(witness, i, is_logged))
            continue;
        ent_witness_wake(witness);
        ent_calls_take(ent_sender_for(witness->sync->workers, witness), made->call, made->slot,
                       ent_call_arguments(&made->call));
    }
}

void ent_handoff_export_calls(const ent_witness *witness, ent_call_exporter *each, void *context)
{
    for (const ent_outgoing_call *at = NULL;
         (at = ent_call_queue_next(&witness->calls.queue, at));) {
        if (at->stage < ENT_CALL_SENT)
            each(context, &at->call, at->sent_bytes);
    }
}

ent_packet_numbers ent_handoff_suspend(ent_witness *witness)
{
    ent_packet_numbers last = {(uint16_t)witness->sent.last_number, witness->calls.number,
                               ent_witness_client_tick(witness)};
    ent_witness_forget_view(witness);
    witness->is_view_away = true;
    return last;
}

void ent_handoff_resume(ent_witness *witness, ent_packet_numbers last)
{
    /* A turn ahead, so that a late answer to an earlier view is not one to a bundle never sent. */
    witness->sent.last_number = (uint64_t)last.bundle + UINT16_MAX + 1;
    witness->calls.number = last.calls;
    ent_handoff_set_tick(witness, last.tick);
    witness->is_view_away = false;
    witness->view.is_new = true;
    uint32_t cursor = 0;
    for (ent_id id; (id = ent_hiding_next(witness, &cursor));)
        ent_hiding_apply(witness, id);
}

void ent_handoff_set_hidden(ent_witness *witness, ent_id id, bool is_hidden)
{
    if (!is_hidden)
        ent_hiding_remove(witness, id);
    else if (!ent_hiding_add(witness, id))
        ent_witness_fail(witness, ENT_ERR_MEMORY);
}

void ent_handoff_import_call(ent_witness *witness, ent_queued_call call, const uint8_t *arguments)
{
    const ent_entity *entity = ent_world_find(witness->sync->table.world, call.id);
    ENT_ASSERT(!witness->is_view_away);
    if (!entity || witness->status)
        return;
    ent_witness_wake(witness);
    ent_calls_take(ent_sender_for(witness->sync->workers, witness), call, entity->slot, arguments);
}

bool ent_handoff_is_new(const ent_witness *witness)
{
    return witness->view.is_new;
}

bool ent_handoff_is_complete(const ent_witness *witness, bool is_overdue)
{
    const ent_view *view = &witness->view;
    for (uint32_t alias = 0; !is_overdue && alias < view->pages.count * ENT_PAGE_ENTRIES; alias++) {
        if (ent_alias_is_present(view, alias) && !ent_alias_is_known(view, alias))
            return false;
    }
    for (uint32_t i = 0; !is_overdue && i < view->owned_slots.count; i++) {
        if (witness->sync->table.owners.items[view->owned_slots.items[i]].is_awaited)
            return false;
    }
    return !view->needs_refresh;
}
