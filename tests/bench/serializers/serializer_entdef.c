/* entdef's serializers between two worlds, with exact values and checked decoding. */
#include "scene/unit_entdef.h"
#include "serializer.h"

#include <stdlib.h>

typedef struct worlds {
    ent_world *source, *replica;
    ent_entity **sources, **replicas; /* by id, less one */
    uint32_t count;
    uint8_t *buffer;
    ent_entity **named; /* the replicas that a delta names */
} worlds;

static void *create(const unit *units, uint32_t count)
{
    worlds *self = allocate(1, sizeof *self);
    *self = (worlds){unit_world_create((ent_world_def){}),
                     unit_world_create((ent_world_def){}),
                     allocate(count, sizeof(ent_entity *)),
                     allocate(count, sizeof(ent_entity *)),
                     count,
                     allocate(count, MAX_ENCODED_UNIT_SIZE),
                     allocate(count, sizeof(ent_entity *))};
    for (uint32_t i = 0; i < count; i++)
        self->sources[i] = units_unit_entity(unit_spawn(self->source, &units[i]));
    for (uint32_t i = 0; i < count; i++)
        self->replicas[i] = units_unit_entity(present(units_unit_create(self->replica)));
    require_ok(ent_world_tick(self->source), "tick");
    return self;
}

static void destroy(void *state)
{
    worlds *self = state;
    ent_world_destroy(self->source);
    ent_world_destroy(self->replica);
    free(self->sources);
    free(self->replicas);
    free(self->buffer);
    free(self->named);
    free(self);
}

/* Decoding marks the replicas. Clearing them here makes it pay for that in full each time. */
static void write_all(void *state, const unit_write *writes, uint32_t count)
{
    worlds *self = state;
    require_ok(ent_world_tick(self->replica), "tick");
    for (uint32_t i = 0; i < count; i++)
        unit_set(units_unit_from(self->sources[writes[i].entity]), &writes[i]);
}

static ent_writer open_buffer(const worlds *self)
{
    return ent_writer_of(self->buffer, (size_t)self->count * MAX_ENCODED_UNIT_SIZE);
}

/* A delta is a count, that many entities' numbers, and then their changes. */
static size_t encode_delta(worlds *self)
{
    size_t count;
    ent_entity *const *changes = ent_world_changes(self->source, &count);
    ent_writer out = open_buffer(self);
    uint32_t *numbers = (void *)out.at;
    numbers[0] = (uint32_t)count;
    out.at += (1 + count) * sizeof *numbers;
    require_ok(ent_encode_dirty_each(changes, count, ENT_AUDIENCE_ALL, &out), "encode a delta");
    for (size_t i = 0; i < count; i++)
        numbers[1 + i] = (uint32_t)(changes[i]->id - 1);
    require_ok(ent_world_tick(self->source), "tick");
    return ent_writer_size(&out);
}

static size_t send_delta(void *state)
{
    worlds *self = state;
    size_t size = encode_delta(self);
    const uint32_t *numbers = (const void *)self->buffer;
    size_t count = numbers[0], head_size = (1 + count) * sizeof *numbers;
    if (count > self->count || head_size > size)
        die("a delta names %zu entities", count);
    for (size_t i = 0; i < count; i++) {
        if (numbers[1 + i] >= self->count)
            die("a delta names entity %u", numbers[1 + i]);
        self->named[i] = self->replicas[numbers[1 + i]];
    }
    ent_reader in = ent_reader_of(self->buffer + head_size, size - head_size);
    require_ok(ent_decode_dirty_each(self->named, count, ENT_AUDIENCE_ALL, &in), "decode a delta");
    return size;
}

static size_t send_snapshot(void *state)
{
    worlds *self = state;
    ent_writer out = open_buffer(self);
    require_ok(ent_encode_each(self->sources, self->count, ENT_AUDIENCE_ALL, &out),
               "encode a snapshot");
    ent_reader in = ent_reader_of(self->buffer, ent_writer_size(&out));
    require_ok(ent_decode_each(self->replicas, self->count, ENT_AUDIENCE_ALL, &in),
               "decode a snapshot");
    return ent_writer_size(&out);
}

static unit read_replica(void *state, uint32_t entity)
{
    return unit_of_server(units_unit_from(((worlds *)state)->replicas[entity]));
}

const serializer entdef_serializer = {"entdef",   create,        destroy,     write_all,
                                      send_delta, send_snapshot, read_replica};
