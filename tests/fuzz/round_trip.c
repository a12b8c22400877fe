/* Sends values through the serializers and back. */
#include "round_trip.h"
#include "value/tables.h"

#include <entdef/json.h>
#include <entdef/random.h>

#define MOST_TYPES 8

fuzz_bytes encoding_of(arena *memory, const ent_entity *entity, ent_audience audience)
{
    for (size_t room = 1024;; room *= 8) {
        ent_writer out = ent_writer_of(arena_alloc(memory, room, 1), room);
        ent_status status = ent_encode(entity, audience, &out);
        if (status == ENT_ERR_FULL)
            continue;
        REQUIRE_OK(status);
        return (fuzz_bytes){out.start, ent_writer_size(&out)};
    }
}

fuzz_bytes snapshot_of(arena *memory, const ent_world *world)
{
    buffer all = {.memory = memory};
    for (ent_entity *each = nullptr; (each = ent_world_next(world, nullptr, each)) != nullptr;) {
        fuzz_bytes values = encoding_of(memory, each, ENT_AUDIENCE_ALL);
        buffer_add_bytes(&all, &each->id, sizeof each->id);
        buffer_add(&all, each->type->name);
        buffer_add_bytes(&all, values.data, values.size);
    }
    return fuzz_buffer(&all);
}

static ent_entity *create(ent_world *world, const ent_entity_type *type)
{
    ent_entity *entity = ent_entity_create(world, type);
    REQUIRE(entity);
    return entity;
}

static ent_entity *decode(ent_world *world, const ent_entity_type *type, ent_audience audience,
                          fuzz_bytes bytes)
{
    ent_entity *copy = create(world, type);
    ent_reader in = ent_reader_of(bytes.data, bytes.size);
    REQUIRE_OK(ent_decode(copy, audience, &in));
    REQUIRE(in.at == in.end);
    REQUIRE(bytes.size <= ent_layout_max_wire_size(type->layout, audience));
    return copy;
}

void require_valid_entity(arena *memory, const ent_entity *entity)
{
    ent_world *world =
        ent_world_create(&(ent_world_def){.schema = ent_world_schema(entity->world)});
    REQUIRE(world);
    fuzz_bytes bytes = encoding_of(memory, entity, ENT_AUDIENCE_ALL);
    ent_entity *copy = decode(world, entity->type, ENT_AUDIENCE_ALL, bytes);
    REQUIRE_SAME(encoding_of(memory, copy, ENT_AUDIENCE_ALL), bytes);

    ent_json_text text = {};
    ent_json_error error;
    ent_json_options options = {.is_pretty = bytes.size & 1, .omit_defaults = bytes.size & 2};
    REQUIRE_OK(ent_json_write_entity(entity, &options, &text));
    copy = create(world, entity->type);
    if (ent_json_read_entity(copy, text.chars, text.size, nullptr, &error) != ENT_OK)
        FAIL("%s: %s, in %.2000s", error.path, error.message, text.chars);
    REQUIRE_SAME(encoding_of(memory, copy, ENT_AUDIENCE_ALL), bytes);
    ent_json_text_fini(&text);
    ent_world_destroy(world);
}

static void require_client_decodes(arena *memory, const ent_entity *entity, ent_world *client)
{
    if (entity->type->alias == ENT_NO_ALIAS)
        return;
    const ent_entity_type *type = ent_world_schema(client)->types[entity->type->alias];
    for (ent_audience each = ENT_AUDIENCE_OWNER; each <= ENT_AUDIENCE_OTHERS; each++)
        require_valid_entity(memory, decode(client, type, each, encoding_of(memory, entity, each)));
}

void require_round_trips(arena *memory, const ent_schema *server, const ent_schema *client,
                         uint64_t seed)
{
    REQUIRE(server->fingerprint == client->fingerprint);
    REQUIRE(ent_schema_fingerprint(server, &(ent_allocator){}) == client->fingerprint);
    ent_world *world = ent_world_create(&(ent_world_def){.schema = server});
    ent_world *copies = ent_world_create(&(ent_world_def){.schema = client});
    REQUIRE(world && copies);
    ent_random random = {.state = seed};
    for (uint32_t i = 0; i < server->type_count && i < MOST_TYPES; i++) {
        ent_entity *entity = create(world, server->types[i]);
        require_valid_entity(memory, entity);
        REQUIRE_OK(ent_random_fill(&random, entity, 90));
        require_valid_entity(memory, entity);
        require_client_decodes(memory, entity, copies);
    }
    ent_world_destroy(copies);
    ent_world_destroy(world);
}

void require_valid_arguments(const ent_call *call, buffer *history)
{
    if (!call->arguments)
        return;
    ent_json_text text = {};
    ent_json_value again;
    ent_json_error error;
    REQUIRE_OK(ent_json_write(call->method->arguments, call->arguments, nullptr, &text));
    if (ent_json_read(call->method->arguments, text.chars, text.size, nullptr, &again, &error))
        FAIL("%s: %s, in %s", error.path, error.message, text.chars);
    if (history)
        buffer_add(history, text.chars);
    ent_json_value_fini(&again);
    ent_json_text_fini(&text);
}
