/* entdef in the tick workloads: a world with a witness for each observer, and real replicas. */
#include "pool.h"
#include "server.h"
#include "support.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MAX_ARGUMENTS = 4,
    MAX_ARGUMENT_BYTES = 32
};

/* A call's arguments, made before the clock starts. */
typedef struct arguments {
    alignas(8) char bytes[MAX_ARGUMENT_BYTES];
    const void *each[MAX_ARGUMENTS];
} arguments;

typedef struct server {
    cast cast;
    ent_workers workers;
    ent_witness_def witness_def;
    ent_witness **witnesses;
    uint32_t witness_count;
    ent_replica *greeter;
    ent_packet greeting; /* the greeter's, which is the same as every client's */
    tape *replies;
    uint64_t tick;
    arguments *arguments; /* for each of the tick's requests */
    ent_sight *sights;    /* for each slot in the tick's views */
    size_t argument_capacity, sight_capacity;
    atomic_size_t allocations, bytes;
} server;

typedef struct client {
    ent_replica *replica;
    uint64_t calls_heard;
} client;

static void *count_resize(void *context, void *memory, size_t old_size, size_t new_size)
{
    server *self = context;
    self->bytes += new_size - old_size;
    if (!new_size) {
        free(memory);
        return nullptr;
    }
    self->allocations++;
    return realloc(memory, new_size);
}

ent_replica *replica_create(const ent_schema *schema, ent_packet *greeting)
{
    ent_replica *replica = present(ent_replica_create(&(ent_replica_def){.schema = schema}));
    if (!ent_replica_next_packet(replica, greeting))
        die("a new replica has no greeting");
    return replica;
}

ent_witness *witness_create(ent_world *world, const ent_witness_def *def, ent_entity *owned,
                            ent_packet greeting)
{
    ent_witness *witness = present(ent_witness_create(world, def));
    require_ok(ent_witness_set_owned(witness, owned), "set an owner");
    require_ok(ent_witness_receive(witness, greeting.bytes, greeting.size), "read a greeting");
    return witness;
}

static void *create(const scene *start, const server_def *def, tape *replies)
{
    server *self = allocate(1, sizeof *self);
    self->replies = replies;
    if (def->worker_count > 1)
        self->workers = pool_create(def->worker_count);
    self->cast = cast_create(start, (ent_world_def){.allocator = {count_resize, self},
                                                    .workers = self->workers,
                                                    .process = def->process});
    self->witness_def =
        (ent_witness_def){.budget_bytes = def->budget_bytes, .unreliable = def->is_lossy};
    if (!start->def.lists_views) {
        self->witness_def.radius = start->scale * (def->radius > 0 ? def->radius : VIEW_RADIUS);
        self->witness_def.hysteresis = start->scale * HYSTERESIS;
    }
    self->witnesses = allocate(start->observer_count, sizeof(ent_witness *));
    self->greeter = replica_create(start->def.roles.client_schema, &self->greeting);
    return self;
}

static void destroy(void *state)
{
    server *self = state;
    for (uint32_t i = 0; i < self->witness_count; i++)
        require_ok(ent_witness_status(self->witnesses[i]), "keep a witness running");
    cast_destroy(&self->cast);
    ent_replica_destroy(self->greeter);
    if (self->workers.run)
        pool_destroy(self->workers);
    free(self->witnesses);
    free(self->arguments);
    free(self->sights);
    free(self);
}

static void prepare_call(server *self, const operation *call, arguments *out)
{
    const role *part = self->cast.members[call->slot].role;
    const ent_type *type = part->type->layout->methods[part->method].arguments;
    if (type->size > MAX_ARGUMENT_BYTES || type->member_count > MAX_ARGUMENTS)
        die("a method of %s has too many arguments", part->type->name);
    memcpy(out->bytes, value_make(&self->cast.room, type, call->seed, nullptr), type->size);
    for (uint32_t i = 0; i < type->member_count; i++)
        out->each[i] = out->bytes + type->members[i].offset;
}

static void prepare_views(server *self, const view_lists *views)
{
    size_t count = views->starts[self->cast.scene->observer_count];
    self->sights = reserve(self->sights, &self->sight_capacity, count, sizeof *self->sights);
    for (size_t i = 0; i < count; i++)
        self->sights[i] =
            (ent_sight){self->cast.members[views->slots[i]].entity, ENT_LEVEL_BY_DISTANCE};
}

static void apply(void *state, const scene_tick *tick)
{
    server *self = state;
    cast_apply_all(&self->cast, tick);
    self->arguments = reserve(self->arguments, &self->argument_capacity, tick->requests.count,
                              sizeof *self->arguments);
    for (size_t i = 0; i < tick->requests.count; i++) {
        if (tick->requests.items[i].kind == OP_CALL)
            prepare_call(self, &tick->requests.items[i], &self->arguments[i]);
    }
    if (tick->views.starts)
        prepare_views(self, &tick->views);
}

static void carry_out(server *self, const operation *request, const arguments *given)
{
    const member *subject = &self->cast.members[request->slot];
    if (request->kind == OP_JOIN) {
        self->witnesses[self->witness_count++] =
            witness_create(self->cast.world, &self->witness_def, subject->entity, self->greeting);
    } else if (request->kind == OP_CALL) {
        require_ok(
            ent_entity_call(subject->entity, subject->role->method, ENT_REACH_ALL, given->each),
            "call");
    } else if (request->kind == OP_HIDE) {
        for (uint32_t i = 0; i < self->witness_count; i++)
            require_ok(ent_witness_hide(self->witnesses[i], subject->entity), "hide an entity");
    } else {
        for (uint32_t i = 0; i < self->witness_count; i++)
            require_ok(ent_witness_reset(self->witnesses[i], subject->entity), "show an entity");
    }
}

static void set_views(server *self, const uint32_t *starts)
{
    for (uint32_t i = 0; i < self->witness_count; i++)
        require_ok(ent_witness_set_view(self->witnesses[i], self->sights + starts[i],
                                        starts[i + 1] - starts[i]),
                   "set a view");
}

cast *entdef_server_cast(void *state)
{
    return &((server *)state)->cast;
}

void entdef_server_step(void *state, const scene_tick *tick)
{
    server *self = state;
    for (parcel reply; tape_play(self->replies, self->tick, &reply);)
        require_ok(ent_witness_receive(self->witnesses[reply.observer], reply.packet.bytes,
                                       reply.packet.size),
                   "read an acknowledgement");
    for (size_t i = 0; i < tick->requests.count; i++)
        carry_out(self, &tick->requests.items[i], &self->arguments[i]);
    if (tick->views.starts)
        set_views(self, tick->views.starts);
    require_ok(ent_world_tick(self->cast.world), "tick");
}

void entdef_server_collect(void *state, parcels *out)
{
    server *self = state;
    for (uint32_t i = 0; i < self->witness_count; i++) {
        for (ent_packet packet; ent_witness_next_packet(self->witnesses[i], &packet);)
            parcels_add(out, i, packet);
    }
    self->tick++;
}

static void play_tick(void *state, const scene_tick *tick, parcels *out)
{
    entdef_server_step(state, tick);
    entdef_server_collect(state, out);
}

static bool hear(const void *table, const ent_call *call)
{
    (void)table;
    client *self = call->context;
    self->calls_heard += call_digest(call->entity->id, call->method, call->arguments);
    return true;
}

static void *connect_client(const scene *source)
{
    client *self = allocate(1, sizeof *self);
    ent_packet greeting; /* its witness has had one just like it */
    self->replica = replica_create(source->def.roles.client_schema, &greeting);
    if (source->def.calls_per_tick)
        require_ok(
            ent_replica_add_handler(self->replica, &(ent_handler){.run = hear, .context = self}),
            "add a handler");
    return self;
}

static void disconnect(void *state)
{
    client *self = state;
    ent_replica_destroy(self->replica);
    free(self);
}

static void receive(void *state, ent_packet packet)
{
    client *self = state;
    ent_status status = ent_replica_receive(self->replica, packet.bytes, packet.size);
    if (status != ENT_ERR_STALE || packet.lane == ENT_LANE_RELIABLE)
        require_ok(status, "read a bundle");
}

static bool reply(void *state, ent_packet *packet)
{
    return ent_replica_next_packet(((client *)state)->replica, packet);
}

static void look(void *state, sightings *view)
{
    const ent_replica *replica = ((const client *)state)->replica;
    const ent_world *world = ent_replica_world(replica);
    for (ent_entity *seen = nullptr; (seen = ent_world_next(world, nullptr, seen)) != nullptr;)
        sightings_add(view, (sighting){seen->id, seen == ent_replica_owned(replica),
                                       ent_replica_level(replica, seen), seen});
}

static uint64_t calls_heard(void *state)
{
    return ((const client *)state)->calls_heard;
}

server_usage entdef_server_usage(const void *state)
{
    const server *self = state;
    server_usage usage = {self->allocations, self->bytes,
                          ent_world_memory_use(self->cast.world).witnesses.bytes,
                          self->witness_count, 0};
    for (uint32_t i = 0; i < self->witness_count; i++)
        usage.pairs += ent_witness_get_stats(self->witnesses[i]).in_view;
    return usage;
}

const server_kind entdef_server = {create,     destroy, apply, play_tick, connect_client,
                                   disconnect, receive, reply, look,      calls_heard};
