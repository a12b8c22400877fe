/* entdef in the tick workloads: a world with a witness for each observer, and real replicas. */
#include "pool.h"
#include "server.h"
#include "support.h"
#include "unit_entdef.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    IDLE_SEED = 2
};

typedef struct server {
    scene_def scene;
    ent_world *world;
    ent_workers workers;
    units_unit **units;
    ent_witness **witnesses;
    tape *replies;
    uint64_t tick;
    atomic_size_t allocations, bytes;
} server;

typedef struct client {
    const server *server;
    ent_replica *replica;
} client;

static void *count_resize(void *context, void *memory, size_t old_size, size_t new_size)
{
    server *self = context;
    self->bytes += new_size - old_size;
    if (!new_size) {
        free(memory);
        return NULL;
    }
    self->allocations++;
    return realloc(memory, new_size);
}

/* The idle ones lie beside the field, out of sight, and as densely as those on it. */
static void spawn_idle(server *self, uint32_t idle_per_entity, rng *random)
{
    unit idle = {0};
    float side = self->scene.side;
    unit_randomize(&idle, random);
    idle.pose.x = side + 2 * VIEW_RADIUS + rng_fraction(random) * side * (float)idle_per_entity;
    idle.pose.z = rng_fraction(random) * side;
    unit_spawn(self->world, &idle);
}

/* Idle entities are created at random among the others, so they share memory with them. */
static void populate(server *self, const scene *start, uint32_t idle_per_entity)
{
    rng random = {IDLE_SEED};
    uint32_t wanted = self->scene.entity_count;
    units_unit **next = self->units = allocate(wanted, sizeof(units_unit *));
    for (uint32_t left = wanted * (1 + idle_per_entity); left; left--) {
        if (!rng_pick(&random, &wanted, left)) {
            spawn_idle(self, idle_per_entity, &random);
            continue;
        }
        *next = unit_spawn(self->world, &start->units[next - self->units]);
        ent_entity_set_user(units_unit_entity(*next), next);
        next++;
    }
}

static ent_replica *create_replica(void)
{
    return present(ent_replica_create(&(ent_replica_def){.schema = &units_client_schema}));
}

static void add_witnesses(server *self, const server_def *def)
{
    ent_witness_def witness_def = {.radius = def->radius > 0 ? def->radius : VIEW_RADIUS,
                                   .hysteresis = HYSTERESIS,
                                   .budget_bytes = def->budget_bytes,
                                   .unreliable = def->is_lossy};
    ent_replica *greeter = create_replica();
    ent_packet greeting;
    if (!ent_replica_next_packet(greeter, &greeting))
        die("a new replica has no greeting");
    self->witnesses = allocate(self->scene.observer_count, sizeof(ent_witness *));
    for (uint32_t i = 0; i < self->scene.observer_count; i++) {
        ent_entity *owned = units_unit_entity(self->units[scene_owned(&self->scene, i)]);
        self->witnesses[i] = present(ent_witness_create(self->world, &witness_def));
        require_ok(ent_witness_set_owned(self->witnesses[i], owned), "set an owner");
        require_ok(ent_witness_receive(self->witnesses[i], greeting.bytes, greeting.size),
                   "read a greeting");
    }
    ent_replica_destroy(greeter);
}

static void *create(const scene *start, const server_def *def, tape *replies)
{
    server *self = allocate(1, sizeof *self);
    self->scene = start->def;
    self->replies = replies;
    if (def->worker_count > 1)
        self->workers = pool_create(def->worker_count);
    self->world = unit_world_create(
        (ent_world_def){.allocator = {count_resize, self}, .workers = self->workers});
    populate(self, start, def->idle_per_entity);
    add_witnesses(self, def);
    return self;
}

static void destroy(void *state)
{
    server *self = state;
    for (uint32_t i = 0; i < self->scene.observer_count; i++)
        require_ok(ent_witness_status(self->witnesses[i]), "keep a witness running");
    ent_world_destroy(self->world);
    if (self->workers.run)
        pool_destroy(self->workers);
    free(self->units);
    free(self->witnesses);
    free(self);
}

static void apply(void *state, const scene_tick *operations)
{
    server *self = state;
    for (uint32_t i = 0; i < operations->move_count; i++)
        unit_set_pose(self->units[operations->moves[i].entity], operations->moves[i].pose);
    for (uint32_t i = 0; i < operations->write_count; i++)
        unit_set(self->units[operations->writes[i].entity], &operations->writes[i]);
}

static void tick(void *state, parcels *out)
{
    server *self = state;
    for (parcel reply; tape_play(self->replies, self->tick, &reply);)
        require_ok(ent_witness_receive(self->witnesses[reply.observer], reply.packet.bytes,
                                       reply.packet.size),
                   "read an acknowledgement");
    require_ok(ent_world_tick(self->world), "tick");
    for (uint32_t i = 0; i < self->scene.observer_count; i++) {
        for (ent_packet packet; ent_witness_next_packet(self->witnesses[i], &packet);)
            parcels_add(out, i, packet);
    }
    self->tick++;
}

static void *connect_client(void *state, uint32_t observer)
{
    (void)observer;
    client *self = allocate(1, sizeof *self);
    *self = (client){state, create_replica()};
    ent_packet greeting; /* its witness has had one just like it */
    ent_replica_next_packet(self->replica, &greeting);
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

static size_t look(void *state, sighting *view)
{
    const client *self = state;
    const ent_world *world = ent_replica_world(self->replica);
    size_t count = 0;
    for (ent_entity *seen = NULL; (seen = ent_world_next(world, NULL, seen)) != NULL;) {
        ent_entity *source = ent_world_find(self->server->world, seen->id);
        units_unit **place = source ? ent_entity_user(source) : NULL;
        if (!place)
            die("a replica holds an entity that nobody should see");
        bool is_owned = seen == ent_replica_owned(self->replica);
        view[count++] =
            (sighting){(uint32_t)(place - self->server->units),
                       is_owned ? LEVEL_OWNER : (unit_level)ent_replica_level(self->replica, seen),
                       unit_of_client(units_client_unit_from(seen))};
    }
    return count;
}

server_usage entdef_server_usage(const void *state)
{
    const server *self = state;
    server_usage usage = {self->allocations, self->bytes,
                          ent_world_memory_use(self->world).witnesses.bytes, 0};
    for (uint32_t i = 0; i < self->scene.observer_count; i++)
        usage.pairs += ent_witness_get_stats(self->witnesses[i]).in_view;
    return usage;
}

const server_kind entdef_server = {create,     destroy, apply, tick, connect_client,
                                   disconnect, receive, reply, look};
