/* Plays a capture into a replica that loses nothing, and gathers what its tracer hears. */
#include "dump/dump.h"

#include "evolve/description.h"
#include "support/files.h"
#include "tables/tables.h"

#include <entdef/call.h>
#include <entdef/json.h>

#include <stdlib.h>

typedef struct received_value {
    const ent_property *property;
    uint32_t bits;
} received_value;

typedef VEC(received_value) received_values;

/* What lasts for one packet. */
typedef struct packet_state {
    arena memory;
    dump_packet packet;
    map heard; /* the received_values of each entity */
} packet_state;

typedef struct player {
    const dump_request *request;
    diagnostics *errors;
    ent_replica *replica;
    ent_json_text json;
    dump_totals totals;
    map totals_by_property;
    uint64_t tick;
    packet_state *now;
} player;

/* ---- What the replica says ---- */

static const char *json_of(player *p, const ent_type *type, const void *value)
{
    if (ent_json_write(type, value, nullptr, &p->json) != ENT_OK)
        arena_exhausted();
    return arena_copy(&p->now->memory, p->json.chars, p->json.size);
}

/* The furthest ancestor that has the field, so that prefabs and child types count together. */
static const ent_entity_type *declarer_of(const ent_entity_type *type, const ent_property *property)
{
    while (type->parent && property->alias < type->parent->layout->property_count)
        type = type->parent;
    return type;
}

static void add_sample(const player *p, dump_samples *samples, uint64_t bits)
{
    if (p->request->printer)
        return;
    if (!samples->count || samples->items[samples->count - 1].tick != p->tick)
        VEC_PUSH(p->errors->memory, *samples, (dump_sample){p->tick, 0});
    samples->items[samples->count - 1].bits += bits;
}

static void count_value(player *p, const ent_entity *entity, const received_value *value)
{
    const ent_entity_type *type = declarer_of(entity->type, value->property);
    const void *key[] = {type, &type->layout->properties[value->property->alias]};
    dump_total *total = map_get_bytes(&p->totals_by_property, key, sizeof key);
    if (!total) {
        total = ARENA_NEW(p->errors->memory, dump_total);
        *total = (dump_total){.type = type->name, .name = value->property->name};
        map_add_bytes(&p->totals_by_property, key, sizeof key, total);
        VEC_PUSH(p->errors->memory, p->totals.properties, total);
    }
    total->count++;
    total->bits += value->bits;
    add_sample(p, &total->samples, value->bits);
    p->totals.value_bits += value->bits;
}

static received_values *heard_of(packet_state *now, const ent_entity *entity)
{
    uintptr_t key = (uintptr_t)entity;
    received_values *values = map_get_bytes(&now->heard, &key, sizeof key);
    if (!values) {
        values = ARENA_NEW(&now->memory, received_values);
        map_add_bytes(&now->heard, &key, sizeof key, values);
    }
    return values;
}

static void on_value(void *context, const ent_entity *entity, const ent_property *property,
                     uint32_t bits)
{
    packet_state *now = ((player *)context)->now;
    received_values *values = heard_of(now, entity);
    VEC_PUSH(&now->memory, *values, (received_value){property, bits});
}

static void on_record(void *context, const ent_traced_record *traced)
{
    static const char *const kinds[] = {"update", "enter", "enter", "leave"};
    player *p = context;
    packet_state *now = p->now;
    const ent_entity *entity = traced->entity;
    bool names_level =
        traced->is_new_level || (traced->kind == ENT_TRACE_ENTER && entity->type->level_count > 1);
    dump_record record = {
        .kind = kinds[traced->kind],
        .type = entity->type->name,
        .level = names_level ? entity->type->levels[traced->level].name : nullptr,
        .id = entity->id,
        .bits = traced->bits,
        .is_owned = traced->kind == ENT_TRACE_ENTER_OWNED,
    };
    const received_values *heard = heard_of(now, entity);
    for (size_t i = 0; i < heard->count; i++) {
        const received_value *value = &heard->items[i];
        const ent_property *property = value->property;
        const char *json =
            p->request->totals_only ? "" : json_of(p, property->type, ent_get(entity, property));
        VEC_PUSH(&now->memory, record.values, (dump_value){property->name, json, value->bits});
        count_value(p, entity, value);
    }
    VEC_PUSH(&now->memory, now->packet.records, record);
}

static bool on_call(const void *table, const ent_call *call)
{
    (void)table;
    player *p = call->context;
    dump_record record = {.kind = "call", .type = call->entity->type->name, .id = call->entity->id};
    const char *json =
        call->arguments ? json_of(p, call->method->arguments, call->arguments) : "{}";
    VEC_PUSH(&p->now->memory, record.values, (dump_value){call->method->name, json, 0});
    VEC_PUSH(&p->now->memory, p->now->packet.records, record);
    return true;
}

/* ---- Playing ---- */

static ent_status play_frame(player *p, ent_capture_frame frame)
{
    packet_state now = {
        .packet = {.frame = frame, .starts_tick = !p->totals.packets || frame.tick != p->tick}};
    now.heard.memory = &now.memory;
    p->now = &now;
    p->tick = frame.tick;
    ent_status status =
        frame.is_from_client ? ENT_OK : ent_playback_deliver(p->replica, frame.packet);
    if (!status) {
        if (!p->request->totals_only)
            p->request->printer->packet(p->request->out, &now.memory, &now.packet, &p->totals);
        if (!frame.is_from_client)
            add_sample(p, &p->totals.server_samples, 8 * (uint64_t)frame.packet.size);
        p->totals.packets++;
        p->totals.ticks += now.packet.starts_tick;
        *(frame.is_from_client ? &p->totals.client_bytes : &p->totals.server_bytes) +=
            frame.packet.size;
    }
    arena_fini(&now.memory);
    p->now = nullptr;
    return status;
}

static void play_frames(player *p, ent_reader *in, const uint8_t *start)
{
    while (in->at < in->end && !(p->request->out && ferror(p->request->out))) {
        size_t offset = (size_t)(in->at - start);
        ent_capture_frame frame;
        ent_status framing = ent_capture_read_frame(in, &frame);
        ent_status status = framing ? framing : play_frame(p, frame);
        if (framing == ENT_ERR_TRUNCATED)
            diag_help(diag_error(p->errors, (span){},
                                 "'%s' ends in the middle of the packet at byte %zu",
                                 p->request->path, offset),
                      "the server may still be writing it, or have stopped without closing it");
        else if (status)
            diag_error(p->errors, (span){}, "cannot read the packet at byte %zu of '%s': %s",
                       offset, p->request->path, ent_status_text(status));
        if (status)
            return;
    }
}

static bool is_fingerprint_of(const player *p, const tables *client, uint64_t fingerprint)
{
    if (fingerprint == client->schema.fingerprint)
        return true;
    const tables *server = tables_build_server(client, p->request->schema);
    uint64_t earlier = ent_version_1_fingerprint(&server->schema, &(ent_allocator){});
    if (!earlier)
        arena_exhausted();
    return fingerprint == earlier;
}

static bool read_header(const player *p, ent_reader *in, const tables *client)
{
    const char *path = p->request->path;
    uint64_t fingerprint = 0;
    ent_status status = ent_capture_read_header(in, &fingerprint);
    if (status == ENT_ERR_VERSION)
        diag_error(p->errors, (span){}, "'%s' was recorded by another version of entdef", path);
    else if (status)
        diag_help(diag_error(p->errors, (span){}, "'%s' is not a capture", path),
                  "a server records one with ent_witness_record");
    else if (!is_fingerprint_of(p, client, fingerprint))
        diag_help(diag_error(p->errors, (span){}, "'%s' was recorded with another schema", path),
                  "name the version that the server ran: what clients see has changed since");
    else
        return true;
    return false;
}

static int compare_totals(const void *left, const void *right)
{
    const dump_total *a = *(dump_total *const *)left, *b = *(dump_total *const *)right;
    if (a->bits != b->bits)
        return a->bits > b->bits ? -1 : 1;
    int by_type = strcmp(a->type, b->type);
    return by_type ? by_type : strcmp(a->name, b->name);
}

dump_totals dump_replay(const dump_request *request, diagnostics *errors)
{
    arena *memory = errors->memory;
    buffer bytes = {.memory = memory};
    int fault = file_read(request->path, DUMP_MAX_BYTES, &bytes);
    if (!file_was_read(request->path, DUMP_MAX_BYTES, fault, errors))
        return (dump_totals){};
    const tables *client = tables_build(memory, request->schema, "dump", true);
    player p = {request, errors, .totals_by_property.memory = memory};
    ent_reader in = ent_reader_of(buffer_text(&bytes), bytes.size);
    if (!read_header(&p, &in, client))
        return p.totals;

    ent_tracer tracer = {on_value, on_record, &p};
    p.replica = ent_replica_create(&(ent_replica_def){.schema = &client->schema});
    if (!p.replica ||
        ent_replica_add_handler(p.replica, &(ent_handler){.run = on_call, .context = &p}) != ENT_OK)
        arena_exhausted();
    ent_replica_trace(p.replica, &tracer);
    if (request->printer)
        fputs(request->printer->start, request->out);
    play_frames(&p, &in, (const uint8_t *)bytes.bytes);
    if (p.totals.properties.count)
        qsort(p.totals.properties.items, p.totals.properties.count, sizeof(void *), compare_totals);
    if (request->printer)
        request->printer->end(request->out, memory, &p.totals);
    ent_replica_destroy(p.replica);
    ent_json_text_fini(&p.json);
    return p.totals;
}
