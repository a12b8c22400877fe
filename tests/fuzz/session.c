/* Plays scripts, and holds both ends to what they promise of a peer that they cannot trust. */
#include "session.h"

#include "game.h"
#include "round_trip.h"
#include "value/value.h"

#include <entdef/call.h>
#include <entdef/capture.h>
#include <entdef/random.h>

#define SECRET "not for clients"

enum {
    MOST_STEPS = 64,
    FIRST_ENTITIES = 4,
    PILOT = 3, /* the type that has moves, prediction and replies */
    WARM_TICKS = 2,
    SMALL_PACKET_BYTES = 100,
    PACKET_BYTES = 1200
};

typedef struct session {
    arena *memory;
    session_plan plan;
    budget account;
    size_t packet_bytes;
    ent_world *world;
    ent_witness *witness;
    ent_replica *replica;
    size_t callbacks; /* on the client, handlers too */
    buffer history;   /* all that the server has sent, and each call that it has run */
    buffer *script;   /* where real packets are written down as the fuzzer's; or NULL */
} session;

/* ---- What the two ends tell their game ---- */

/* A handshake may describe wider ranges than the client's, and the client then holds the server's
 * numbers. This replaces them, so that all else can still be checked. */
static void pull_into_range(const ent_type *type, void *value)
{
    if (ent_type_is_composite(type)) {
        ent_children children = ent_children_of(type, value);
        for (uint32_t i = 0; i < children.count; i++)
            pull_into_range(ent_child_type(&children, i), ent_child(&children, i));
    } else if (type->flags & ENT_TYPE_RANGED && !ent_scalar_is_valid(type, value)) {
        if (ent_kind_is_integer(type->kind))
            ent_scalar_store(value, type->min.u, type->size);
        for (uint32_t i = 0; ent_kind_is_float(type->scalar) && i < ent_type_lanes(type); i++)
            ent_lane_store(type, value, i, type->min.f);
    }
}

static void require_valid_copy(const session *self, ent_entity *copy)
{
    const ent_layout *layout = copy->type->layout;
    for (uint32_t i = 0; self->plan.starts_cold && i < layout->property_count; i++)
        pull_into_range(layout->properties[i].type, ent_at(copy, layout->properties[i].at));
    require_valid_entity(self->memory, copy);
}

static void on_entity(void *context, ent_entity *entity)
{
    session *self = context;
    self->callbacks++;
    REQUIRE(ent_replica_level(self->replica, entity) < entity->type->level_count);
    for (uint32_t alias = 0; alias < entity->type->layout->property_count; alias++) {
        ent_quat value;
        ent_replica_sample(self->replica, entity, alias,
                           (double)ent_replica_tick(self->replica) - 1.5, &value);
    }
}

static void on_field(const void *table, const ent_change *change)
{
    (void)table;
    ((session *)change->context)->callbacks++;
    REQUIRE(change->old || change->now);
}

static bool on_server_call(const void *table, const ent_call *call)
{
    (void)table;
    session *self = call->context;
    if (!call->witness && !call->is_from_client) /* the server's own */
        return true;
    REQUIRE(call->method->flags & ENT_METHOD_EXPOSED);
    REQUIRE(call->entity == ent_witness_owned(self->witness));
    buffer_add(&self->history, call->method->name);
    require_valid_arguments(call, &self->history);
    if (call->ticket && self->history.size % 4)
        ent_entity_answer(call->entity, call->index, call->ticket, nullptr);
    return true;
}

static bool on_client_call(const void *table, const ent_call *call)
{
    (void)table;
    session *self = call->context;
    self->callbacks++;
    REQUIRE(call->method->side == ENT_SIDE_CLIENT);
    if (self->plan.starts_cold && call->arguments)
        pull_into_range(call->method->arguments, (void *)call->arguments);
    require_valid_arguments(call, nullptr);
    return true;
}

/* ---- The game ---- */

static void place(ent_random *random, ent_entity *entity)
{
    float reach = ent_random_chance(random, 70) ? 8 : 60;
    float at[3] = {};
    for (size_t i = 0; i < COUNT_OF(at); i++)
        at[i] = (float)ent_random_between(random, -reach, reach);
    REQUIRE_OK(ent_set(ent_edit_named(entity, "at"), at));
    ent_set_text(ent_edit_named(entity, "secret"), SECRET);
}

/* Steadily enough for moves to be sent. */
static void drift(ent_entity *pilot)
{
    float way = (float)ent_world_tick_count(pilot->world) / 64;
    REQUIRE_OK(ent_set(ent_edit_named(pilot, "at"), &(ent_vec3){way, 0, way * way}));
    REQUIRE_OK(
        ent_set(ent_edit_named(pilot, "turn"), &(ent_quat){0, way / 8, 0, 1 - way * way / 128}));
}

static ent_entity *spawn(session *self, ent_random *random, uint32_t number)
{
    const ent_schema *schema = ent_world_schema(self->world);
    ent_entity *entity = ent_entity_create(self->world, schema->types[number % schema->type_count]);
    REQUIRE_OK(ent_random_fill(random, entity, 25));
    place(random, entity);
    return entity;
}

static void play(session *self, uint8_t seed)
{
    ent_random random = {.state = seed, .large_bytes = 300};
    ent_entity *owned = ent_witness_owned(self->witness);
    for (ent_entity *each = nullptr;
         (each = ent_world_next(self->world, nullptr, each)) != nullptr;) {
        uint32_t bit = ent_random_below(&random, each->type->layout->property_count);
        REQUIRE_OK(ent_random_edit(&random, ent_edit(each, bit)));
        if (each != owned && ent_random_chance(&random, 6))
            ent_entity_destroy(each);
        else if (ent_random_chance(&random, 3))
            REQUIRE_OK(ent_witness_set_owned(self->witness, owned = each));
        else if (ent_random_chance(&random, 40))
            place(&random, each);
        if (each->type->index == PILOT && ent_entity_is_alive(each) && seed % 8)
            drift(each);
    }
    if (ent_random_chance(&random, 20))
        spawn(self, &random, seed);
    for (int i = 0; self->plan.makes_calls && i < 3; i++) {
        game_call_any(&random, owned);
        game_call_any(&random, ent_replica_owned(self->replica));
    }
}

/* ---- Packets ---- */

static bool is_refusal(ent_status status)
{
    return status != ENT_OK && status != ENT_ERR_STALE;
}

static ent_status receive(session *self, session_step to, fuzz_bytes packet)
{
    return to == STEP_TO_SERVER ? ent_witness_receive(self->witness, packet.data, packet.size)
                                : ent_replica_receive(self->replica, packet.data, packet.size);
}

static void carry(session *self, session_step to, ent_packet packet)
{
    if (self->script && self->plan.has_packets[to]) {
        uint8_t head[] = {(uint8_t)to, (uint8_t)packet.size, (uint8_t)(packet.size >> 8)};
        buffer_add_bytes(self->script, head, sizeof head);
        buffer_add_bytes(self->script, packet.bytes, packet.size);
    }
    ent_status status = receive(self, to, (fuzz_bytes){packet.bytes, packet.size});
    if (self->script && is_refusal(status))
        REQUIRE_OK(status);
}

static void answer(session *self, bool is_heard)
{
    for (ent_packet packet; ent_replica_next_packet(self->replica, &packet);)
        if (is_heard)
            carry(self, STEP_TO_SERVER, packet);
}

static void tick(session *self, session_step kind, uint8_t seed)
{
    play(self, seed);
    REQUIRE_OK(ent_world_tick(self->world));
    for (ent_packet packet; ent_witness_next_packet(self->witness, &packet);) {
        fuzz_bytes sent = {packet.bytes, packet.size};
        REQUIRE(packet.size <= self->packet_bytes);
        REQUIRE(fuzz_take_until(&sent, SECRET).size == packet.size);
        buffer_add_bytes(&self->history, packet.bytes, packet.size);
        if (kind != STEP_TICK_UNHEARD)
            carry(self, STEP_TO_CLIENT, packet);
    }
    answer(self, kind == STEP_TICK);
}

static ent_status tell_client(session *self, fuzz_bytes packet)
{
    const ent_world *copies = ent_replica_world(self->replica);
    fuzz_bytes before = snapshot_of(self->memory, copies);
    size_t callbacks = self->callbacks;
    ent_status status = receive(self, STEP_TO_CLIENT, packet);
    if (status) {
        REQUIRE(self->callbacks == callbacks);
        REQUIRE_SAME(snapshot_of(self->memory, copies), before);
    }
    return status;
}

/* ---- Sessions ---- */

static void connect_ends(session *self, unsigned options)
{
    self->packet_bytes = options & SESSION_SMALL_PACKETS ? SMALL_PACKET_BYTES : PACKET_BYTES;
    self->world = game_world(game_of(false)->server, &self->account);
    self->witness = ent_witness_create(
        self->world, &(ent_witness_def){.radius = 50,
                                        .max_packet_bytes = (uint32_t)self->packet_bytes,
                                        .budget_bytes = options & SESSION_BUDGET ? 300 : 0,
                                        .unreliable = options & SESSION_UNRELIABLE});
    self->replica = ent_replica_create(
        &(ent_replica_def){.schema = game_of(options & SESSION_OLDER_CLIENT)->client,
                           .allocator = budget_allocator(&self->account),
                           .on_enter = on_entity,
                           .on_leave = on_entity,
                           .on_change = on_entity,
                           .on_level = on_entity,
                           .context = self,
                           .max_packet_bytes = (uint32_t)self->packet_bytes});
    REQUIRE(self->witness && self->replica);
    ent_handler handler = {.run = on_server_call, .context = self};
    REQUIRE_OK(ent_world_add_handler(self->world, &handler));
    handler.run = on_client_call;
    REQUIRE_OK(ent_replica_add_handler(self->replica, &handler));
    const ent_schema *schema = ent_world_schema(ent_replica_world(self->replica));
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_entity_type *type = schema->types[i];
        REQUIRE_OK(ent_replica_add_watcher(
            self->replica, &(ent_watcher){type, .count = type->layout->property_count,
                                          .run = on_field, .context = self}));
    }
}

static session *start(arena *memory, session_plan plan, fuzz_bytes script)
{
    session *self = ARENA_NEW(memory, session);
    *self = (session){memory, plan, budget_for(script), .history.memory = memory};
    uint8_t options = fuzz_take_byte(&script);
    connect_ends(self, options);
    ent_random random = {.state = 1};
    REQUIRE_OK(ent_witness_set_owned(self->witness, spawn(self, &random, 0)));
    ent_entity *last = nullptr;
    for (uint32_t i = 1; i < FIRST_ENTITIES; i++)
        last = spawn(self, &random, i);
    if (options & SESSION_OWNS_PILOT)
        REQUIRE_OK(ent_witness_set_owned(self->witness, last));
    if (plan.starts_cold)
        return self;
    answer(self, true);
    self->plan.makes_calls = false; /* they would be the same for every input */
    /* Under a budget, the schema takes some ticks to reach an older client. */
    for (int i = 0; i < WARM_TICKS || !ent_replica_tick(self->replica); i++)
        tick(self, STEP_TICK, (uint8_t)i);
    self->plan = plan;
    return self;
}

static fuzz_bytes stop(session *self)
{
    ent_replica_destroy(self->replica);
    ent_world_destroy(self->world);
    REQUIRE(self->account.bytes == 0);
    return fuzz_buffer(&self->history);
}

/* Leaves out the steps in `skipped`, and adds to it those that the server refuses and survives. */
static bool follow(session *self, fuzz_bytes script, uint64_t *skipped)
{
    bool is_accepted = true;
    fuzz_take_byte(&script);
    for (int i = 0; i < MOST_STEPS && script.size; i++) {
        session_step kind = fuzz_take_byte(&script) % STEP_COUNT;
        size_t size = fuzz_take_byte(&script);
        if (kind >= STEP_TICK) {
            tick(self, kind, (uint8_t)size);
            continue;
        }
        fuzz_bytes packet = fuzz_take(&script, size + 256 * (size_t)fuzz_take_byte(&script));
        if (*skipped >> i & 1 || !self->plan.has_packets[kind])
            continue;
        packet = fuzz_copy(self->memory, packet.data, packet.size);
        if (!is_refusal(kind == STEP_TO_CLIENT ? tell_client(self, packet)
                                               : receive(self, kind, packet)))
            continue;
        is_accepted = false;
        if (kind == STEP_TO_SERVER && !ent_witness_status(self->witness))
            *skipped |= (uint64_t)1 << i;
    }
    if (self->plan.has_packets[STEP_TO_SERVER])
        tick(self, STEP_TICK_UNHEARD, 0);
    return is_accepted;
}

bool session_run(arena *memory, session_plan plan, fuzz_bytes script)
{
    uint64_t refused = 0;
    session *self = start(memory, plan, script);
    bool is_accepted = follow(self, script, &refused);
    const ent_world *copies = ent_replica_world(self->replica);
    for (ent_entity *each = nullptr; (each = ent_world_next(copies, nullptr, each)) != nullptr;)
        if (plan.has_packets[STEP_TO_CLIENT])
            require_valid_copy(self, each);
    fuzz_bytes history = stop(self);
    if (refused) { /* the server must do just the same without them */
        self = start(memory, plan, script);
        follow(self, script, &refused);
        REQUIRE_SAME(stop(self), history);
    }
    return is_accepted;
}

static void add_seed(fuzz_seeds *seeds, session_plan plan, uint8_t options, int ticks)
{
    buffer script = {.memory = seeds->memory};
    buffer_add_char(&script, (char)options);
    session *self = start(seeds->memory, plan, fuzz_buffer(&script));
    self->script = &script;
    answer(self, true);
    for (int i = 0; i < ticks; i++) {
        uint8_t step[] = {plan.has_packets[STEP_TO_CLIENT] ? STEP_TICK_UNHEARD
                                                           : STEP_TICK_UNANSWERED,
                          (uint8_t)(options * ticks + i)};
        if (plan.has_packets[STEP_TO_SERVER])
            buffer_add_bytes(&script, step, sizeof step);
        tick(self, STEP_TICK, step[1]);
    }
    REQUIRE_OK(ent_replica_status(self->replica));
    stop(self);
    fuzz_add_seed(seeds, fuzz_buffer(&script));
}

void session_add_seeds(fuzz_seeds *seeds, session_plan plan)
{
    for (unsigned options = 0; options < SESSION_OPTIONS_COUNT; options++)
        for (int ticks = 1; ticks <= 16; ticks *= 4)
            add_seed(seeds, plan, (uint8_t)options, ticks);
}

static void write_capture(void *context, const void *bytes, size_t size)
{
    buffer_add_bytes(context, bytes, size);
}

fuzz_bytes session_capture(arena *memory, session_options options)
{
    uint8_t script = (uint8_t)options;
    session_plan plan = {.starts_cold = true, .makes_calls = true};
    session *self = start(memory, plan, (fuzz_bytes){&script, 1});
    buffer capture = {.memory = memory};
    REQUIRE_OK(ent_witness_record(self->witness, (ent_recorder){write_capture, &capture}));
    answer(self, true);
    for (unsigned i = 0; i < 9; i++)
        tick(self, STEP_TICK, (uint8_t)(4 * options + i));
    stop(self);
    return fuzz_buffer(&capture);
}
