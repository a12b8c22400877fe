/* A witness as its caller sees it: making it, and the packets in and out. */
#include "witness.h"

#include "call_transport.h"
#include "evolve/description.h"
#include "ownership.h"
#include "protocol/capture.h"

enum {
    DEFAULT_TIMEOUT_TICKS = 600,
    DEFAULT_CALLS_PER_TICK = 16,
    DEFAULT_INCOMING_CALL_BYTES = 128 << 10,
    DEFAULT_OUTGOING_CALL_BYTES = 1 << 20
};

static void default_to(uint32_t *option, uint32_t value)
{
    *option = *option ? *option : value;
}

static void forget_calls(ent_witness *witness)
{
    ent_calls_forget(&witness->calls, &witness->heap,
                     witness->sync->last_serial++ % UINT32_MAX + 1);
}

ent_witness *ent_witness_create(ent_world *world, const ent_witness_def *given)
{
    ent_witness_def def = given ? *given : (ent_witness_def){0};
    default_to(&def.max_packet_bytes, ENT_DEFAULT_PACKET_BYTES);
    default_to(&def.timeout_ticks, DEFAULT_TIMEOUT_TICKS);
    default_to(&def.calls_per_tick, DEFAULT_CALLS_PER_TICK);
    default_to(&def.max_incoming_call_bytes, DEFAULT_INCOMING_CALL_BYTES);
    default_to(&def.max_outgoing_call_bytes, DEFAULT_OUTGOING_CALL_BYTES);
    if (!ent_is_distance(def.radius, def.hysteresis) || !ent_is_budget(def.budget_bytes) ||
        def.max_packet_bytes < ENT_MIN_PACKET_BYTES || def.max_packet_bytes > ENT_MAX_PACKET_BYTES)
        return NULL;
    ent_sync *sync = ent_sync_of(world);
    if (!sync || !ENT_RESERVE_MORE(&sync->heap, &sync->witnesses, 1) ||
        !ENT_RESERVE(&sync->heap, &sync->awake, sync->witnesses.count + 1))
        return NULL;
    ent_witness *witness = ent_object_alloc(&world->def.allocator, sizeof *witness);
    if (!witness)
        return NULL;
    ent_heap_init(&witness->heap, &world->def.allocator);
    ent_view_init(&witness->view, &witness->heap, def.radius, def.hysteresis);
    witness->sync = sync;
    witness->def = def;
    witness->id = ++sync->last_witness_id;
    witness->outbox.max_packet_bytes = def.max_packet_bytes;
    witness->answered_tick = world->tick_count;
    witness->place = sync->witnesses.count;
    sync->witnesses.items[sync->witnesses.count++] = witness;
    sync->awake.items[sync->awake.count++] = witness;
    witness->sleep.awake_place = sync->awake.count;
    sync->table.lagging_count += ent_witness_may_lag(witness);
    forget_calls(witness);
    ent_call_transport_attach(sync);
    return witness;
}

void ent_witness_forget_view(ent_witness *witness)
{
    ent_sync *sync = witness->sync;
    ent_witness_wake(witness);
    ent_view_clear(&witness->view, &sync->table, &sync->workers->viewer.stock);
    ent_sent_clear(&witness->sent, &witness->heap);
    if (witness->phase == ENT_PHASE_PLAYING)
        ent_large_clear(&witness->large, &witness->heap);
    forget_calls(witness);
    witness->waiting_count = 0;
}

void ent_witness_release(ent_witness *witness)
{
    ent_inbox_forget(witness);
    ent_replies_forget(witness);
    ent_witness_forget_view(witness);
    ent_large_clear(&witness->large, &witness->heap);
    ent_heap_fini(&witness->heap);
}

void ent_witness_trim(ent_witness *witness)
{
    ent_heap *heap = &witness->heap;
    ent_view_trim(&witness->view);
    ent_sent_trim(&witness->sent, heap);
    ent_call_queue_trim(&witness->calls.queue, heap);
    ent_call_queue_trim(&witness->inbox.queue, heap);
    ent_call_queue_trim(&witness->replies.waiting, heap);
    ENT_SHRINK(heap, &witness->replies.ready, witness->replies.ready.count);
    ENT_SHRINK(heap, &witness->large.bytes, witness->large.bytes.count);
    if (witness->outbox.bytes != &witness->kept_packets)
        ENT_SHRINK(heap, &witness->kept_packets, 0);
    ent_heap_trim(heap);
}

/* The last of each list takes its place, and a sleeper is known by its place. */
static void unlist(ent_witness *witness)
{
    ent_sync *sync = witness->sync;
    ent_witness *last = sync->witnesses.items[sync->witnesses.count - 1];
    ent_witness_wake(witness);
    ent_witness_wake(last);
    last->place = witness->place;
    sync->witnesses.items[last->place] = last;
    sync->witnesses.count--;
    last = sync->awake.items[--sync->awake.count];
    last->sleep.awake_place = witness->sleep.awake_place;
    sync->awake.items[last->sleep.awake_place - 1] = last;
}

void ent_witness_destroy(ent_witness *witness)
{
    if (!witness)
        return;
    ent_sync *sync = witness->sync;
    ent_inbox_release(witness, NULL);
    if (witness->relay)
        witness->relay->destroy(witness->relay);
    ent_witness_release(witness);
    ent_hiding_clear(witness);
    while (witness->view.owned_slots.count)
        ent_disown(&sync->table,
                   witness->view.owned_slots.items[witness->view.owned_slots.count - 1]);
    ENT_RELEASE(&witness->heap, &witness->view.owned_slots);
    ent_large_fini(&witness->large, &witness->heap);
    ENT_RELEASE(&witness->heap, &witness->kept_packets);
    sync->sending_count -= !ent_outbox_is_empty(&witness->outbox);
    sync->table.lagging_count -= ent_witness_may_lag(witness);
    unlist(witness);
    ent_object_free(witness->heap.allocator, witness, sizeof *witness);
}

void *ent_witness_user(const ent_witness *witness)
{
    return witness->def.user;
}

uint64_t ent_witness_id(const ent_witness *witness)
{
    return witness->id;
}

ent_witness *ent_world_find_witness(const ent_world *world, uint64_t id)
{
    const ent_sync *sync = (const ent_sync *)world->sync;
    for (uint32_t i = 0; sync && i < sync->witnesses.count; i++) {
        if (sync->witnesses.items[i]->id == id)
            return sync->witnesses.items[i];
    }
    return NULL;
}

ent_status ent_witness_status(const ent_witness *witness)
{
    return witness->status;
}

bool ent_witness_next_packet(ent_witness *witness, ent_packet *packet)
{
    ent_relay *relay = witness->relay;
    bool has_packet = relay ? relay->take(relay, packet) : ent_witness_take(witness, packet);
    if (has_packet && witness->recording.recorder.write)
        ent_record_packet(witness, *packet, false);
    return has_packet;
}

/* What follows the version belongs to that version, so another's is not read. */
static ent_status read_hello(ent_witness *witness, ent_reader *in)
{
    ent_sync *sync = witness->sync;
    const ent_schema *schema = sync->table.world->def.schema;
    uint32_t version = ent_read_byte(in);
    bool needs_schema = version == ENT_WIRE_VERSION && ent_read_uint(in, 8) != schema->fingerprint;
    if (in->status)
        return in->status;
    if (version == ENT_WIRE_VERSION && ent_reader_left(in))
        return ENT_ERR_MALFORMED;
    if (witness->phase != ENT_PHASE_SILENT) {
        /* The first may have crossed the request for one. */
        bool was_asked_for = witness->has_asked_for_hello && !witness->has_had_second_hello;
        witness->has_had_second_hello |= was_asked_for;
        return was_asked_for ? ENT_OK : ENT_ERR_MALFORMED;
    }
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

static ent_status read_ack(ent_witness *witness, ent_reader *in)
{
    bool is_news = false;
    ent_status status = ent_sent_read_ack(&witness->sent, in, &is_news);
    if (is_news)
        witness->answered_tick = witness->sync->table.tick;
    return status || witness->def.unreliable ? status : ENT_ERR_MALFORMED;
}

static ent_status read_assembled(ent_witness *witness, ent_reader *in)
{
    uint32_t count = ent_read_byte(in);
    if (in->status)
        return in->status;
    if (ent_reader_left(in) ||
        ent_large_arrived(&witness->large, &witness->view, &witness->heap, count) != ENT_OK)
        return ENT_ERR_MALFORMED;
    witness->answered_tick = witness->sync->table.tick;
    ent_witness_check_described(witness);
    return ENT_OK;
}

/* In a cluster both the base's witness and the cell's read it. */
static ent_status read_echo(ent_witness *witness, const void *bytes, size_t size)
{
    ent_reader in = ent_reader_of((const uint8_t *)bytes + 1, size - 1);
    uint64_t ticks = ent_witness_client_tick(witness) - ent_read_varint(&in);
    if (!ent_read_end(&in) || ticks > witness->def.timeout_ticks)
        return in.status;
    witness->round_trip +=
        ((float)ticks - witness->round_trip) / (witness->has_echoed ? 4.0f : 1.0f);
    witness->has_echoed = true;
    return ENT_OK;
}

uint64_t ent_witness_client_tick(const ent_witness *witness)
{
    return witness->sync->table.world->tick_count + witness->tick_offset;
}

double ent_witness_world_tick(const ent_witness *witness, double client_tick)
{
    return witness ? client_tick - (double)(int64_t)witness->tick_offset : client_tick;
}

ent_status ent_witness_receive(ent_witness *witness, const void *bytes, size_t size)
{
    if (witness->status || !size)
        return witness->status ? witness->status : ENT_ERR_TRUNCATED;
    if (witness->recording.recorder.write)
        ent_record_packet(witness, (ent_packet){.bytes = bytes, .size = size}, true);
    bool is_echo = *(const uint8_t *)bytes == ENT_MESSAGE_TICK_ECHO;
    ent_status status = is_echo ? read_echo(witness, bytes, size) : ENT_OK;
    if (status)
        return status;
    if (witness->relay && witness->relay->intercept(witness->relay, bytes, size, &status))
        return status;
    ent_reader in = ent_reader_of(bytes, size);
    uint32_t kind = ent_read_byte(&in);
    switch (kind) {
    case ENT_MESSAGE_HELLO:
        return read_hello(witness, &in);
    case ENT_MESSAGE_ACK:
        return read_ack(witness, &in);
    case ENT_MESSAGE_TICK_ECHO:
        return ENT_OK;
    case ENT_MESSAGE_ASSEMBLED:
        return read_assembled(witness, &in);
    case ENT_MESSAGE_REFUSAL:
        if (size != 1 || !witness->needs_schema)
            return ENT_ERR_MALFORMED;
        ent_witness_fail(witness, ENT_ERR_INCOMPATIBLE);
        return ENT_ERR_INCOMPATIBLE;
    case ENT_MESSAGE_CALL_ACK:
        return ent_calls_read_ack(&witness->calls, &in);
    default:
        return ent_message_has_calls(kind) ? ent_inbox_receive(witness, kind, &in)
                                           : ENT_ERR_MALFORMED;
    }
}

int ent_witness_level(const ent_witness *witness, const ent_entity *entity)
{
    const ent_sync_table *table = &witness->sync->table;
    uint32_t index =
        entity && entity->world == table->world ? ent_slot_index(table, entity->slot) : 0;
    uint32_t alias = ent_entry_find(&witness->view, index);
    if (alias == ENT_NO_ALIAS || table->entities[index].life != ENT_LIFE_ALIVE)
        return ENT_LEVEL_UNSEEN;
    uint32_t class_number =
        ent_page_class(ent_page_of(&witness->view, alias), alias % ENT_PAGE_ENTRIES);
    return ent_sync_type_of(table, &table->entities[index])->classes[class_number].level;
}

ent_witness_stats ent_witness_get_stats(const ent_witness *witness)
{
    const ent_view *view = &witness->view;
    ent_witness_stats stats = {.bytes = witness->outbox.total_bytes,
                               .packets = witness->outbox.total_packets,
                               .lost_packets = witness->sent.lost_count,
                               .waiting = witness->waiting_count + view->leaving_count +
                                          ent_has_replies(&witness->replies),
                               .in_flight = witness->large.list.count,
                               .round_trip = witness->round_trip};
    for (uint32_t i = 0; i < view->pages.count; i++)
        stats.in_view += ent_bit_count(view->pages.items[i]->present);
    /* One that is parting waits to leave, and is counted already if it is behind. */
    for (uint32_t i = 0; i < view->partings.count; i++) {
        uint32_t alias = view->partings.items[i].alias;
        stats.waiting += !(ent_page_of(view, alias)->behind & ent_alias_bit(alias));
        stats.in_view--;
    }
    for (uint32_t i = witness->sent.answered_count; i < witness->sent.packets.count; i++)
        stats.in_flight += witness->sent.packets.items[i].word_count > 0;
    return stats;
}
