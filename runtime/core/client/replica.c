/* A client's end of the connection: the handshake, bundle numbers, fragments and callbacks. */
#include "replica.h"

#include "move_decoder.h"

#include <math.h>
#include <stdio.h>

enum {
    /* An acknowledgement repeats this many earlier bundles, in case earlier ones were lost. */
    REPEATED_BUNDLES = 32,
    /* On the wire, a value may take this many times its memory. */
    MESSAGE_FACTOR = 4,
    ECHO_TICKS = 16,
    DEFAULT_CALL_BYTES = 64 << 10
};

static ent_world *create_world(const ent_replica *replica, const ent_schema *schema)
{
    ent_world *world =
        ent_world_create(&(ent_world_def){.schema = schema, .allocator = replica->def.allocator});
    if (world)
        ent_world_make_replica(world);
    return world;
}

ent_replica *ent_replica_create(const ent_replica_def *def)
{
    if (!def || !def->schema || !def->schema->is_client)
        return NULL;
    uint32_t packet_bytes =
        def->max_packet_bytes ? def->max_packet_bytes : ENT_DEFAULT_PACKET_BYTES;
    if (packet_bytes < ENT_MIN_PACKET_BYTES || packet_bytes > ENT_MAX_PACKET_BYTES)
        return NULL;
    ent_replica *replica = ent_object_alloc(&def->allocator, sizeof *replica);
    if (!replica)
        return NULL;
    replica->def = *def;
    replica->def.max_packet_bytes = packet_bytes;
    if (!def->max_outgoing_call_bytes)
        replica->def.max_outgoing_call_bytes = DEFAULT_CALL_BYTES;
    if (!def->max_value_bytes)
        replica->def.max_value_bytes = ENT_MAX_VALUE_BYTES;
    replica->world = create_world(replica, def->schema);
    if (!replica->world || ent_bundle_decoder_init(&replica->decoder, replica->world, NULL, NULL)) {
        ent_replica_destroy(replica);
        return NULL;
    }
    replica->samples.shown = replica->watchers.shown = replica->world;
    replica->calls.translated =
        (ent_growing_writer){&replica->world->values, .max_bytes = ENT_MAX_VALUE_BYTES};
    replica->world->call_transport =
        (ent_call_transport){.send = ent_replica_send, .context = replica};
    return replica;
}

void ent_replica_destroy(ent_replica *replica)
{
    if (!replica)
        return;
    replica->is_receiving = true;
    if (replica->world)
        ent_asks_fail_all(replica->world);
    ent_watchers_fini(&replica->watchers);
    ent_bundle_decoder_fini(&replica->decoder);
    ent_samples_fini(&replica->samples);
    ent_world_destroy(replica->foreign);
    ent_adapter_fini(&replica->adapter);
    if (replica->world) {
        ENT_RELEASE(&replica->world->values, &replica->fragments);
        ent_replica_calls_fini(replica);
    }
    ent_world_destroy(replica->world);
    ent_object_free(replica->def.allocator, replica, sizeof *replica);
}

ent_status ent_replica_stop(ent_replica *replica, ent_status status)
{
    /* Only a refusal has put its reason there; what a refused call left is no longer news. */
    if (status != ENT_ERR_VERSION && !replica->owes_refusal)
        snprintf(replica->error, sizeof replica->error, "%s", ent_status_text(status));
    return replica->status = status;
}

static void call(const ent_replica *replica, ent_replica_callback *callback, ent_entity *entity)
{
    if (callback)
        callback(replica->def.context, entity);
}

static void announce_leaves(ent_replica *replica)
{
    const ent_view_state *view = &replica->decoder.view;
    for (uint32_t i = 0; i < view->left.count; i++) {
        call(replica, replica->def.on_leave, view->left.items[i]);
        ent_watchers_forget(&replica->watchers, view->left.items[i]);
    }
}

static ent_status announce_events(ent_replica *replica)
{
    const ent_replica_def *def = &replica->def;
    const ent_view_state *view = &replica->decoder.view;
    ent_watchers *watchers = &replica->watchers;
    const ent_patches *patches =
        replica->foreign ? &replica->adapter.patches : &replica->decoder.patches;
    ent_status status = ENT_OK;
    if (!def->on_enter && !def->on_level && !def->on_change && !def->on_space &&
        !watchers->list.count)
        return ENT_OK;
    for (uint32_t i = 0; i < view->events.count; i++) {
        uint32_t kinds = view->events.items[i].kinds;
        ent_entity *entity = view->events.items[i].twins.shown;
        if (!entity || entity->state == ENT_STATE_DESTROYED)
            continue;
        if (kinds & ENT_EVENT_ENTER) {
            status = status ? status : ent_watchers_admit(watchers, entity);
            call(replica, def->on_enter, entity);
            continue;
        }
        /* A patch that was skipped marks nothing, and nor does a value that this schema lacks. */
        bool has_changed = kinds & ENT_EVENT_CHANGE && entity->is_changed;
        if (kinds & ENT_EVENT_SPACE)
            call(replica, def->on_space, entity);
        if (kinds & ENT_EVENT_LEVEL)
            call(replica, def->on_level, entity);
        if (has_changed && watchers->list.count && !status)
            status = ent_watchers_tell(watchers, entity, patches,
                                       ent_holdings_of(&replica->decoder.holdings, entity));
        if (has_changed)
            call(replica, def->on_change, entity);
    }
    return status;
}

/* Commits the view's events and tells the caller of them, if `status` says that there are any. */
static ent_status announce(ent_replica *replica, ent_status status)
{
    ent_bundle_decoder *decoder = &replica->decoder;
    /* The held entities have moved on, so a bundle that is not converted cannot be sent again. */
    if (!status && replica->foreign &&
        (status = ent_adapter_convert(&replica->adapter, &decoder->view, &decoder->patches)))
        ent_replica_stop(replica, status);
    if (!status) {
        ent_view_state_commit(&decoder->view);
        ent_tracks_follow(decoder);
        if ((status = ent_holdings_follow(&decoder->holdings, &decoder->view, decoder->adapter)) ||
            (status = ent_samples_follow(&replica->samples, &decoder->view, &decoder->holdings,
                                         decoder->adapter)))
            ent_replica_stop(replica, status);
        else if (decoder->tracer)
            ent_trace_records(decoder);
        /* Leaves come first, so that an id which returns in the same bundle is never there twice.
         * Even a replica that has stopped tells of them, as those entities are about to be freed.
         */
        announce_leaves(replica);
        if (!status && (status = announce_events(replica)))
            ent_replica_stop(replica, status);
    }
    ent_patches_clear(&decoder->patches);
    if (replica->foreign) {
        ent_patches_clear(&replica->adapter.patches);
        ent_world_tick_replica(replica->foreign);
    }
    replica->has_news = replica->keeps_news;
    if (!replica->keeps_news)
        ent_world_tick_replica(replica->world);
    return status;
}

static ent_status apply_bundle(ent_replica *replica, ent_reader *in)
{
    ent_status status = ent_read_bundle(&replica->decoder, in);
    /* A message in fragments may come after bundles that are newer. */
    if (!status && replica->decoder.view.tick > replica->tick) {
        replica->echoed_tick = replica->tick ? replica->echoed_tick : replica->decoder.view.tick;
        replica->tick = replica->decoder.view.tick;
    }
    return announce(replica, status);
}

static bool is_ahead(const ent_replica *replica, uint16_t number)
{
    return (uint16_t)(number - replica->newest - 1) < ENT_WINDOW;
}

static void pass_numbers(ent_replica *replica, uint16_t number)
{
    for (; replica->newest != number; replica->unreported += replica->unreported < ENT_WINDOW)
        ent_mask_remove(replica->applied, ++replica->newest % ENT_WINDOW);
}

static ent_status read_numbered_bundle(ent_replica *replica, ent_reader *in)
{
    uint16_t number = (uint16_t)ent_read_uint(in, 2);
    if (in->status)
        return in->status;
    /* It may have overtaken the welcome, which travels on the other lane. */
    if (replica->phase != ENT_REPLICA_PLAYING)
        return ENT_ERR_STALE;
    if (!replica->is_unreliable)
        return ENT_ERR_MALFORMED;
    /* A repeat means that an acknowledgement was lost. The next does not include this bundle. */
    replica->owes_ack = true;
    if (!is_ahead(replica, number))
        return ENT_ERR_STALE;
    ent_status status = apply_bundle(replica, in);
    if (!status) {
        pass_numbers(replica, number);
        ent_mask_add(replica->applied, number % ENT_WINDOW);
        /* Once passed, it must not come to look ahead again when the numbers wrap. */
        if (!is_ahead(replica, replica->number_before))
            replica->number_before = number;
    }
    return status;
}

static ent_status read_welcome(ent_replica *replica, ent_reader *in)
{
    uint32_t version = ent_read_byte(in);
    bool asks_for_hello = ent_reader_left(in) == 1 && *in->at == ENT_WELCOME_GREET_AGAIN;
    bool is_expected = replica->phase == ENT_REPLICA_GREETING ||
                       (replica->phase == ENT_REPLICA_NEW && asks_for_hello);
    if (!ent_require(in, is_expected, ENT_ERR_MALFORMED))
        return in->status;
    if (version != ENT_WIRE_VERSION && !(replica->is_playback && ent_capture_can_read(version))) {
        snprintf(replica->error, sizeof replica->error,
                 "the server speaks wire format %u, and this client %u", (unsigned)version,
                 ENT_WIRE_VERSION);
        return ent_replica_stop(replica, ENT_ERR_VERSION);
    }
    uint32_t flags = ent_read_at_most(in, ENT_WELCOME_GREET_AGAIN);
    if (!ent_read_end(in))
        return in->status;
    replica->owes_hello_again = asks_for_hello;
    if (asks_for_hello)
        return ENT_OK;
    replica->decoder.is_version_1 = version == 1;
    replica->is_unreliable = replica->decoder.is_lossy = flags & ENT_WELCOME_UNRELIABLE;
    replica->phase =
        flags & ENT_WELCOME_SCHEMA_FOLLOWS ? ENT_REPLICA_AWAITING_SCHEMA : ENT_REPLICA_PLAYING;
    return ENT_OK;
}

/* No bundle has come yet, so the first decoder holds nothing. */
static ent_status decode_foreign(ent_replica *replica)
{
    const ent_tracer *tracer = replica->decoder.tracer;
    replica->foreign = create_world(replica, replica->adapter.remote);
    if (!replica->foreign)
        return ENT_ERR_MEMORY;
    bool is_version_1 = replica->decoder.is_version_1;
    ent_bundle_decoder_fini(&replica->decoder);
    ent_status status =
        ent_bundle_decoder_init(&replica->decoder, replica->foreign, &replica->adapter, tracer);
    replica->decoder.is_version_1 = is_version_1;
    replica->decoder.is_lossy = replica->is_unreliable;
    return status;
}

static ent_status read_schema(ent_replica *replica, ent_reader *in)
{
    ent_status status = ent_adapter_init(&replica->adapter, replica->world, in, replica->error,
                                         sizeof replica->error);
    if (!status)
        status = decode_foreign(replica);
    replica->owes_refusal = status == ENT_ERR_INCOMPATIBLE;
    replica->phase = ENT_REPLICA_PLAYING;
    return status ? ent_replica_stop(replica, status) : ENT_OK;
}

static ent_reader reader_of(const ent_replica *replica, const void *bytes, size_t size)
{
    ent_reader in = ent_reader_of(bytes, size);
    in.max_value_bytes = replica->def.max_value_bytes;
    return in;
}

static ent_status read_assembled(ent_replica *replica, uint32_t size, uint16_t number_before)
{
    ent_reader in = reader_of(replica, replica->fragments.items, size);
    bool is_schema = replica->phase == ENT_REPLICA_AWAITING_SCHEMA;
    if (ent_read_byte(&in) != (is_schema ? ENT_MESSAGE_SCHEMA : ENT_MESSAGE_BUNDLE))
        return ENT_ERR_MALFORMED;
    ent_status status = is_schema ? read_schema(replica, &in) : apply_bundle(replica, &in);
    if (status)
        return status;
    /* A bundle from before it must not arrive late, and put an older value back. */
    if (replica->is_unreliable && is_ahead(replica, number_before))
        pass_numbers(replica, number_before);
    replica->owed_assembled += replica->is_unreliable;
    return ENT_OK;
}

/* Each property of an entity may be of the largest size. */
static uint64_t most_message_bytes(const ent_replica *replica)
{
    const ent_schema *schema = (replica->foreign ? replica->foreign : replica->world)->def.schema;
    uint64_t most = 1;
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_layout *layout = schema->types[i]->layout;
        uint64_t count = 0;
        for (uint32_t bit = 0; bit < layout->property_count; bit++)
            count += ent_type_is_pooled(layout->properties[bit].type);
        most = count > most ? count : most;
    }
    return most * MESSAGE_FACTOR * replica->def.max_value_bytes + ENT_MAX_BLOCK_BYTES;
}

/* Memory grows with the bytes that arrive, whatever size the first fragment claims. */
static ent_status read_fragment(ent_replica *replica, ent_reader *in, bool is_first)
{
    ent_buffer *fragments = &replica->fragments;
    ent_heap *heap = &replica->world->values;
    uint32_t total = is_first ? ent_read_at_most(in, UINT32_MAX) : replica->message_size;
    uint16_t number_before = is_first ? (uint16_t)ent_read_uint(in, 2) : replica->number_before;
    uint32_t had = is_first ? 0 : fragments->count, size = ent_read_count(in, total - had);
    const uint8_t *bytes = ent_read_bytes(in, size);
    ent_require(in, size && replica->phase >= ENT_REPLICA_AWAITING_SCHEMA, ENT_ERR_MALFORMED);
    if (!ent_read_end(in))
        return in->status;
    if (is_first && total > ENT_MAX_BLOCK_BYTES && total > most_message_bytes(replica))
        return ENT_ERR_LIMIT;
    if (!ENT_RESERVE(heap, fragments, (size_t)had + size))
        return ENT_ERR_MEMORY;
    memcpy(fragments->items + had, bytes, size);
    bool is_whole = had + size == total;
    fragments->count = is_whole ? 0 : had + size;
    replica->message_size = is_whole ? 0 : total;
    replica->number_before = number_before;
    if (!is_whole)
        return ENT_OK;
    ent_status status = read_assembled(replica, total, number_before);
    ENT_SHRINK(heap, fragments, ENT_MAX_BLOCK_BYTES / 16);
    return status;
}

static ent_status read_calls(ent_replica *replica, uint32_t kind, ent_reader *in)
{
    bool is_numbered = kind == ENT_MESSAGE_NUMBERED_CALLS;
    if (replica->phase != ENT_REPLICA_PLAYING || (is_numbered && !replica->is_unreliable))
        return ENT_ERR_MALFORMED;
    return ent_replica_read_calls(replica, kind, in);
}

/* Whatever was owed to the old view, or half received from it, is of no use to the new one. */
static ent_status read_new_view(ent_replica *replica, ent_reader *in)
{
    uint16_t number = (uint16_t)ent_read_uint(in, 2);
    if (!ent_read_end(in) ||
        !ent_require(in, replica->phase == ENT_REPLICA_PLAYING, ENT_ERR_MALFORMED))
        return in->status;
    ent_view_state_restart(&replica->decoder.view);
    replica->newest = number;
    memset(replica->applied, 0, sizeof replica->applied);
    replica->owes_ack = false;
    replica->unreported = replica->owed_assembled = replica->calls.owed_acks = 0;
    replica->fragments.count = replica->message_size = 0;
    replica->calls.receiver.unfinished = (ent_queued_call){0};
    replica->owed_new_views++;
    return ENT_OK;
}

static ent_status read_packet(ent_replica *replica, ent_reader *in)
{
    uint32_t kind = ent_read_byte(in);
    switch (kind) {
    case ENT_MESSAGE_BUNDLE:
        return replica->phase == ENT_REPLICA_PLAYING && !replica->is_unreliable
                   ? apply_bundle(replica, in)
                   : ENT_ERR_MALFORMED;
    case ENT_MESSAGE_NUMBERED_BUNDLE:
        return read_numbered_bundle(replica, in);
    case ENT_MESSAGE_FIRST_FRAGMENT:
    case ENT_MESSAGE_FRAGMENT:
        return read_fragment(replica, in, kind == ENT_MESSAGE_FIRST_FRAGMENT);
    case ENT_MESSAGE_WELCOME:
        return read_welcome(replica, in);
    case ENT_MESSAGE_NEW_VIEW:
        return read_new_view(replica, in);
    case ENT_MESSAGE_VIEW_COMPLETE:
        return replica->phase == ENT_REPLICA_PLAYING && !ent_reader_left(in)
                   ? announce(replica, ent_view_state_complete(&replica->decoder.view))
                   : ENT_ERR_MALFORMED;
    case ENT_MESSAGE_REPLIES:
        return ent_replica_read_replies(replica, in);
    default:
        return ent_message_has_calls(kind) ? read_calls(replica, kind, in) : ENT_ERR_MALFORMED;
    }
}

ent_status ent_replica_receive(ent_replica *replica, const void *bytes, size_t size)
{
    if (replica->status || replica->is_receiving)
        return replica->status ? replica->status : ENT_ERR_STATE;
    if (!size)
        return ENT_ERR_TRUNCATED;
    ent_reader in = reader_of(replica, bytes, size);
    if (replica->has_news)
        ent_world_tick_replica(replica->world);
    replica->has_news = false;
    replica->is_receiving = true;
    ent_status status = read_packet(replica, &in);
    if (replica->status)
        ent_asks_fail_all(replica->world);
    replica->is_receiving = false;
    return status;
}

static void write_ack(ent_replica *replica, ent_writer *out)
{
    uint32_t size = (replica->unreported + REPEATED_BUNDLES + 7) / 8;
    size = size < ENT_WINDOW / 8 ? size : ENT_WINDOW / 8;
    ent_write_byte(out, ENT_MESSAGE_ACK);
    ent_write_uint(out, replica->newest, 2);
    ent_write_varint(out, size);
    for (uint32_t age = 0, byte = 0; age < size * 8; age++) {
        byte = byte >> 1 |
               (ent_mask_has(replica->applied, (replica->newest - age) % ENT_WINDOW) ? 0x80 : 0);
        if (age % 8 == 7)
            ent_write_byte(out, byte);
    }
    replica->owes_ack = false;
    replica->unreported = 0;
}

bool ent_replica_next_packet(ent_replica *replica, ent_packet *packet)
{
    ent_writer out = ent_writer_of(replica->packet, sizeof replica->packet);
    ent_lane lane = ENT_LANE_RELIABLE;
    if (replica->phase == ENT_REPLICA_NEW || replica->owes_hello_again) {
        ent_write_byte(&out, ENT_MESSAGE_HELLO);
        ent_write_byte(&out, ENT_WIRE_VERSION);
        ent_write_uint(&out, replica->def.schema->fingerprint, 8);
        replica->phase = ENT_REPLICA_GREETING;
        replica->owes_hello_again = false;
    } else if (replica->owes_refusal) {
        ent_write_byte(&out, ENT_MESSAGE_REFUSAL);
        replica->owes_refusal = false;
    } else if (replica->owed_new_views) {
        ent_write_byte(&out, ENT_MESSAGE_NEW_VIEW_ACK);
        replica->owed_new_views--;
    } else if (replica->owed_assembled) {
        uint32_t count = replica->owed_assembled < UINT8_MAX ? replica->owed_assembled : UINT8_MAX;
        ent_write_byte(&out, ENT_MESSAGE_ASSEMBLED);
        ent_write_byte(&out, count);
        replica->owed_assembled -= count;
    } else if (replica->calls.owed_acks) {
        ent_write_byte(&out, ENT_MESSAGE_CALL_ACK);
        ent_write_varint(&out, replica->calls.owed_acks);
        replica->calls.owed_acks = 0;
    } else if (replica->owes_ack) {
        write_ack(replica, &out);
        lane = ENT_LANE_UNRELIABLE;
    } else if (replica->tick >= replica->echoed_tick + ECHO_TICKS) {
        ent_write_byte(&out, ENT_MESSAGE_TICK_ECHO);
        ent_write_varint(&out, replica->echoed_tick = replica->tick);
        lane = replica->is_unreliable ? ENT_LANE_UNRELIABLE : ENT_LANE_RELIABLE;
    }
    ENT_ASSERT(!out.status);
    *packet = (ent_packet){replica->packet, ent_writer_size(&out), lane};
    return packet->size > 0 || ent_replica_pack_calls(replica, packet);
}

ent_status ent_replica_status(const ent_replica *replica)
{
    return replica->status;
}

const char *ent_replica_error(const ent_replica *replica)
{
    return replica->error;
}

const ent_world *ent_replica_world(const ent_replica *replica)
{
    return replica->world;
}

ent_entity *ent_replica_owned(const ent_replica *replica)
{
    const ent_view_state *view = &replica->decoder.view;
    return view->owned ? ent_view_slot_of(view, view->owned)->shown : NULL;
}

bool ent_replica_owns(const ent_replica *replica, const ent_entity *entity)
{
    const ent_entity *held = ent_replica_held(replica, entity);
    return held && ent_view_slot_of(&replica->decoder.view, held)->is_owned;
}

bool ent_replica_holds(const ent_replica *replica, const ent_entity *entity, uint32_t alias)
{
    return entity && entity->world == replica->world &&
           alias < entity->type->layout->property_count &&
           ent_mask_has(ent_holdings_of(&replica->decoder.holdings, entity), alias);
}

bool ent_replica_is_current(const ent_replica *replica, const ent_entity *entity, uint32_t alias)
{
    const ent_bundle_decoder *decoder = &replica->decoder;
    const ent_entity *held = ent_replica_held(replica, entity);
    return held && ent_replica_holds(replica, entity, alias) &&
           ent_is_being_sent(&decoder->view, decoder->adapter, held, alias);
}

int ent_replica_level(const ent_replica *replica, const ent_entity *entity)
{
    const ent_view_state *view = &replica->decoder.view;
    const ent_entity *held = ent_world_find(view->world, entity->id);
    if (!held)
        return entity->type->level_count - 1;
    const ent_view_slot *slot = ent_view_slot_of(view, held);
    return slot->is_owned ? 0 : ent_adapter_level(held->type, slot->level, entity->type);
}

ent_status ent_replica_add_watcher(ent_replica *replica, const ent_watcher *watcher)
{
    if (replica->status || replica->is_receiving)
        return replica->status ? replica->status : ENT_ERR_STATE;
    ent_status status = ent_watchers_add(&replica->watchers, watcher);
    return status == ENT_ERR_MEMORY ? ent_replica_stop(replica, status) : status;
}

uint64_t ent_replica_tick(const ent_replica *replica)
{
    return replica->tick;
}

uint64_t ent_replica_entity_tick(const ent_replica *replica, const ent_entity *entity)
{
    return entity && entity->world == replica->world ? ent_samples_tick(&replica->samples, entity)
                                                     : 0;
}

ent_replica_time ent_replica_clock(ent_replica *replica, double seconds, double ticks_per_second)
{
    double now = seconds * ticks_per_second;
    return ent_clock_read(&replica->clock, replica->tick, isfinite(now) ? now : replica->clock.now);
}

ent_status ent_replica_sample(const ent_replica *replica, const ent_entity *entity, uint32_t alias,
                              double tick, void *value)
{
    bool is_sampled = entity && entity->world == replica->world &&
                      ent_samples_read(&replica->samples, entity, alias, tick, value);
    return is_sampled ? ENT_OK : ENT_ERR_NOT_FOUND;
}

void ent_replica_trace(ent_replica *replica, const ent_tracer *tracer)
{
    replica->decoder.tracer = tracer;
    replica->is_playback = true;
}
