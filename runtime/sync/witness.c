/* A witness as its caller sees it: making it, steering it, and the packets in and out. */
#include "witness.h"

#include "core/description.h"

#include <math.h>

enum {
    DEFAULT_TIMEOUT_TICKS = 600,
    DEFAULT_CALLS_PER_TICK = 16,
    DEFAULT_INCOMING_CALL_BYTES = 128 << 10,
    DEFAULT_OUTGOING_CALL_BYTES = 1 << 20
};

/* Larger distances would overflow when squared. */
static bool is_distance(float radius, float hysteresis)
{
    return radius >= 0 && hysteresis >= 0 && radius + hysteresis <= 1e18f;
}

static bool is_budget(uint32_t bytes)
{
    return !bytes || bytes >= ENT_MIN_BUDGET_BYTES;
}

static void default_to(uint32_t *option, uint32_t value)
{
    *option = *option ? *option : value;
}

static uint32_t tenure_of(const ent_entity *entity)
{
    const ent_witness *owner = ent_entity_witness(entity);
    return owner ? owner->calls.tenure : 0;
}

ent_witness *ent_witness_create(ent_world *world, const ent_witness_def *given)
{
    ent_witness_def def = given ? *given : (ent_witness_def){0};
    default_to(&def.max_packet_bytes, ENT_DEFAULT_PACKET_BYTES);
    default_to(&def.timeout_ticks, DEFAULT_TIMEOUT_TICKS);
    default_to(&def.calls_per_tick, DEFAULT_CALLS_PER_TICK);
    default_to(&def.max_incoming_call_bytes, DEFAULT_INCOMING_CALL_BYTES);
    default_to(&def.max_outgoing_call_bytes, DEFAULT_OUTGOING_CALL_BYTES);
    if (!is_distance(def.radius, def.hysteresis) || !is_budget(def.budget_bytes) ||
        def.max_packet_bytes < ENT_MIN_PACKET_BYTES || def.max_packet_bytes > ENT_MAX_PACKET_BYTES)
        return NULL;
    ent_sync *sync = ent_sync_of(world);
    if (!sync || !ENT_RESERVE_MORE(&sync->heap, &sync->witnesses, 1))
        return NULL;
    ent_witness *witness = ent_object_alloc(&world->def.allocator, sizeof *witness);
    if (!witness)
        return NULL;
    ent_heap_init(&witness->heap, &world->def.allocator);
    witness->sync = sync;
    witness->def = def;
    witness->eye.x = NAN;
    witness->owned_alias = ENT_NO_ALIAS;
    witness->needs_refresh = true;
    witness->outbox.max_packet_bytes = def.max_packet_bytes;
    witness->heard_tick = world->tick_count;
    witness->index = sync->witnesses.count;
    sync->witnesses.items[sync->witnesses.count++] = witness;
    sync->unreliable_count += def.unreliable;
    witness->calls.serial = ++sync->post.last_serial;
    world->outlet =
        (ent_outlet){ent_post_add, ent_calls_deliver, ent_entity_witness, tenure_of, sync};
    return witness;
}

void ent_witness_forget_view(ent_witness *witness)
{
    ent_heap *heap = &witness->heap;
    for (uint32_t alias = 0; alias < witness->pages.count * ENT_PAGE_PAIRS; alias++) {
        if (ent_alias_is_paired(witness, alias))
            ent_subject_unwatch(witness->sync, ent_pair_of(witness, alias)->seat);
        ent_pair_free_rest(witness, alias);
    }
    while (witness->pages.count)
        ent_page_remove_last(witness, witness->sync->workers);
    ENT_RELEASE(heap, &witness->pages);
    ENT_RELEASE(heap, &witness->fringe);
    ENT_RELEASE(heap, &witness->rests);
    ENT_RELEASE(heap, &witness->overrides);
    ENT_RELEASE(heap, &witness->flights.bundles);
    ENT_RELEASE(heap, &witness->flights.sent);
    if (witness->phase == ENT_PHASE_PLAYING)
        ent_transfers_fini(witness);
    ent_calls_forget_outgoing(witness);
    witness->waiting_count = witness->leaving_count = 0;
    witness->owned_alias = ENT_NO_ALIAS;
    witness->eye.x = NAN;
    witness->needs_refresh = true;
}

void ent_witness_release(ent_witness *witness)
{
    ent_witness_forget_view(witness);
    ent_transfers_fini(witness);
    ent_calls_forget_incoming(witness);
    ent_heap_fini(&witness->heap);
}

static void disown(ent_witness *witness)
{
    if (!witness || !witness->owned_slot)
        return;
    ent_sync_set_owner(witness->sync, witness->owned_slot, NULL);
    witness->owned_slot = witness->calls.tenure = 0;
    witness->needs_refresh = true;
}

void ent_witness_destroy(ent_witness *witness)
{
    if (!witness)
        return;
    ent_sync *sync = witness->sync;
    if (witness->relay)
        witness->relay->destroy(witness->relay);
    disown(witness);
    ent_witness_release(witness);
    ENT_RELEASE(&witness->heap, &witness->kept_packets);
    sync->sending_count -= !ent_outbox_is_empty(&witness->outbox);
    ent_witness *last = sync->witnesses.items[--sync->witnesses.count];
    last->index = witness->index;
    sync->witnesses.items[last->index] = last;
    sync->unreliable_count -= witness->def.unreliable;
    ent_object_free(witness->heap.allocator, witness, sizeof *witness);
}

void *ent_witness_user(const ent_witness *witness)
{
    return witness->def.user;
}

ent_status ent_witness_status(const ent_witness *witness)
{
    return witness->status;
}

bool ent_witness_next_packet(ent_witness *witness, ent_packet *packet)
{
    ent_relay *relay = witness->relay;
    bool has_packet = relay ? relay->take(relay, packet) : ent_witness_take(witness, packet);
    if (has_packet && witness->recorder.write)
        ent_capture_packet(witness, *packet, false);
    return has_packet;
}

/* What follows the version belongs to that version, so another's is not read. */
static ent_status read_hello(ent_witness *witness, ent_reader *in)
{
    ent_sync *sync = witness->sync;
    const ent_schema *schema = sync->world->def.schema;
    uint32_t version = ent_read_byte(in);
    bool needs_schema = version == ENT_WIRE_VERSION && ent_read_uint(in, 8) != schema->fingerprint;
    if (in->status)
        return in->status;
    if (witness->phase != ENT_PHASE_SILENT || (version == ENT_WIRE_VERSION && ent_reader_left(in)))
        return ENT_ERR_MALFORMED;
    if (needs_schema && !sync->description.count &&
        ent_describe_schema(schema, &sync->heap, &sync->description) != ENT_OK) {
        sync->description.count = 0;
        return ENT_ERR_MEMORY;
    }
    witness->client_version = (uint8_t)version;
    witness->needs_schema = needs_schema;
    witness->phase = ENT_PHASE_GREETED;
    return ENT_OK;
}

static ent_status read_assembled(ent_witness *witness, ent_reader *in)
{
    uint32_t count = ent_read_byte(in);
    if (in->status)
        return in->status;
    return ent_reader_left(in) ? ENT_ERR_MALFORMED : ent_transfer_arrived(witness, count);
}

ent_status ent_witness_receive(ent_witness *witness, const void *bytes, size_t size)
{
    if (witness->status || !size)
        return witness->status ? witness->status : ENT_ERR_TRUNCATED;
    if (witness->recorder.write)
        ent_capture_packet(witness, (ent_packet){.bytes = bytes, .size = size}, true);
    ent_status status;
    if (witness->relay && witness->relay->intercept(witness->relay, bytes, size, &status))
        return status;
    ent_reader in = ent_reader_of(bytes, size);
    uint32_t kind = ent_read_byte(&in);
    switch (kind) {
    case ENT_MESSAGE_HELLO:
        return read_hello(witness, &in);
    case ENT_MESSAGE_ACK:
        return ent_flight_read_ack(witness, &in);
    case ENT_MESSAGE_ASSEMBLED:
        return read_assembled(witness, &in);
    case ENT_MESSAGE_REFUSAL:
        if (size != 1 || !witness->needs_schema)
            return ENT_ERR_MALFORMED;
        ent_witness_fail(witness, ENT_ERR_INCOMPATIBLE);
        return ENT_ERR_INCOMPATIBLE;
    case ENT_MESSAGE_HEARD:
        return ent_calls_read_heard(witness, &in);
    default:
        return ent_message_has_calls(kind) ? ent_calls_receive(witness, kind, &in)
                                           : ENT_ERR_MALFORMED;
    }
}

ent_status ent_witness_own(ent_witness *witness, ent_entity *entity)
{
    ent_sync *sync = witness->sync;
    if (!ent_sync_cover_slots(sync))
        return ENT_ERR_MEMORY;
    if (entity && entity->slot == witness->owned_slot)
        return ENT_OK;
    disown(witness);
    if (entity) {
        disown(sync->tenants.items[entity->slot].owner);
        ent_sync_set_owner(sync, entity->slot, witness);
        witness->owned_slot = entity->slot;
        witness->calls.tenure = sync->post.last_tenure++ % UINT32_MAX + 1;
        witness->needs_refresh = true;
    }
    return ENT_OK;
}

ent_status ent_witness_set_owned(ent_witness *witness, ent_entity *entity)
{
    if (entity && (!ent_entity_is_alive(entity) || entity->world != witness->sync->world))
        return ENT_ERR_ARGUMENT;
    if ((entity && !ent_has_body(entity, ENT_SIDE_BASE)) ||
        (witness->relay && witness->relay->is_stand_in))
        return ENT_ERR_READ_ONLY;
    return ent_witness_own(witness, entity);
}

ent_witness *ent_entity_witness(const ent_entity *entity)
{
    const ent_sync *sync = entity ? (const ent_sync *)entity->world->sync : NULL;
    return sync && entity->slot < sync->tenants.count ? sync->tenants.items[entity->slot].owner
                                                      : NULL;
}

ent_entity *ent_witness_owned(const ent_witness *witness)
{
    ent_entity *entity = ent_sync_entity(witness->sync, witness->owned_slot);
    return ent_entity_is_alive(entity) ? entity : NULL;
}

ent_status ent_witness_set_viewpoint(ent_witness *witness, const ent_viewpoint *viewpoint)
{
    if (witness->is_view_away)
        return ENT_ERR_READ_ONLY;
    witness->has_viewpoint = viewpoint != NULL;
    if (!viewpoint)
        return ENT_OK;
    witness->viewpoint = *viewpoint;
    if (!isfinite(viewpoint->x) || !isfinite(viewpoint->z))
        witness->viewpoint.x = NAN;
    return ENT_OK;
}

ent_status ent_witness_set_radius(ent_witness *witness, float radius, float hysteresis)
{
    if (witness->is_view_away)
        return ENT_ERR_READ_ONLY;
    if (!is_distance(radius, hysteresis))
        return ENT_ERR_RANGE;
    witness->def.radius = radius;
    witness->def.hysteresis = hysteresis;
    witness->needs_refresh = true;
    return ENT_OK;
}

ent_status ent_witness_set_budget(ent_witness *witness, uint32_t budget_bytes)
{
    if (witness->is_view_away)
        return ENT_ERR_READ_ONLY;
    if (!is_budget(budget_bytes))
        return ENT_ERR_RANGE;
    witness->def.budget_bytes = budget_bytes;
    return ENT_OK;
}

int ent_witness_level(const ent_witness *witness, const ent_entity *entity)
{
    bool is_here = entity && entity->world == witness->sync->world;
    uint32_t alias = is_here ? ent_pair_find(witness, entity->slot) : ENT_NO_ALIAS;
    return alias == ENT_NO_ALIAS ? ENT_LEVEL_UNSEEN : ent_pair_of(witness, alias)->level;
}

ent_witness_stats ent_witness_get_stats(const ent_witness *witness)
{
    ent_witness_stats stats = {witness->outbox.total_bytes, witness->outbox.total_packets,
                               witness->flights.lost_count, 0,
                               witness->waiting_count,      witness->transfers.list.count};
    for (uint32_t i = 0; i < witness->pages.count; i++)
        stats.in_view += ent_bit_count(witness->pages.items[i]->paired);
    for (uint32_t i = 0; i < witness->flights.bundles.count; i++)
        stats.in_flight += witness->flights.bundles.items[i].sent_count > 0;
    return stats;
}
