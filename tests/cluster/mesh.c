/* See mesh.h. */
#include "mesh.h"

#include "client/trace.h"
#include "value/value.h"

#include <stdio.h>
#include <stdlib.h>

const char mesh_schema[] = "@entity Hero {\n"
                           "  at: vec3 @position @all_clients @persistent,\n"
                           "  hp: u16 = 100 @all_clients,\n"
                           "  bag: list<u32> @all_clients @persistent,\n"
                           "  belt: list<u32, 20> @all_clients,\n"
                           "  gold: u32 = 1000 @own_client @persistent,\n"
                           "  mood: u8 @cell_public,\n"
                           "  plan: str = 'none' @cell_private,\n"
                           "  audits: u32, tells: u32, shouts: u32,\n"
                           "  pokes: map<u8, u32> @persistent,\n"
                           "  mail: map<u16, str> @base_and_client @persistent,\n"
                           "  password: str @base,\n"
                           "  @method audit(n: u32) @base,\n"
                           "  @method buy(n: u32) @base @exposed,\n"
                           "  @method order(n: u32 @range(0, 999999)) @cell @exposed,\n"
                           "  @method steer(n: u32) @cell @exposed @unreliable,\n"
                           "  @method poke(n: u32) @cell,\n"
                           "  @method pay(n: u32) @cell,\n"
                           "  @method tell(n: u32) @client,\n"
                           "  @method note(n: u32) @client,\n"
                           "  @method shout(n: u32) @client,\n"
                           "  @method glint(n: u32) @client @unreliable,\n"
                           "}\n";

uint64_t mesh_seed(int round)
{
    const char *offset = getenv("ENTDEF_SEED");
    return (uint64_t)round + (uint64_t)strtoull(offset ? offset : "0", nullptr, 10);
}

uint32_t mesh_roll(mesh *self, uint32_t sides)
{
    self->random = self->random * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((self->random >> 32) * sides >> 32);
}

/* ---- The story ---- */

static void say(mesh *self, uint16_t process, const char *what, const char *detail)
{
    size_t size = strlen(self->story);
    if (!self->is_quiet)
        snprintf(self->story + size, sizeof self->story - size, "%s%c:%s%s%s%s", size ? " " : "",
                 "cbwen"[process], what, detail ? "(" : "", detail ? detail : "",
                 detail ? ")" : "");
}

const char *mesh_take_story(mesh *self)
{
    const char *story = arena_copy(&self->rig->memory, self->story, strlen(self->story));
    self->story[0] = '\0';
    return story;
}

static void say_number(mesh *self, uint16_t process, const char *what, uint32_t number)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%u", (unsigned)number);
    say(self, process, what, digits);
}

#define HOOK(name)                                                      \
    static void say_##name(void *at, ent_entity *entity)                \
    {                                                                   \
        REQUIRE(ent_entity_is_alive(entity));                           \
        say(((node *)at)->mesh, ((node *)at)->process, #name, nullptr); \
    }
HOOK(create)
HOOK(destroy)
HOOK(leave)
HOOK(enter)
HOOK(arrive)
HOOK(depart)
HOOK(ghost)
HOOK(unghost)

static const char *word_for(ent_status why)
{
    if (why == ENT_ERR_NOT_FOUND || why == ENT_ERR_FULL || why == ENT_ERR_IO)
        return why == ENT_ERR_NOT_FOUND ? "gone" : why == ENT_ERR_FULL ? "full" : "unsent";
    if (why == ENT_ERR_LIMIT)
        return "limit";
    return why == ENT_ERR_TIMEOUT ? "timeout" : why == ENT_ERR_PEER ? "peer" : ent_status_text(why);
}

static void say_stay(void *at, ent_entity *entity, ent_status why)
{
    REQUIRE(ent_has_body(entity, ENT_SIDE_CELL));
    say(((node *)at)->mesh, ((node *)at)->process, "stay", word_for(why));
}

static void say_gone(void *at, ent_entity *entity, ent_status why)
{
    REQUIRE(ent_has_body(entity, ENT_SIDE_CELL) && ent_has_body(entity, ENT_SIDE_BASE));
    say(((node *)at)->mesh, ((node *)at)->process, "gone", word_for(why));
}

static void say_lost(void *at, uint16_t process, ent_status why)
{
    char detail[64];
    snprintf(detail, sizeof detail, "%c,%s", process < PROCESS_END ? "cbwen"[process] : '?',
             word_for(why));
    say(((node *)at)->mesh, ((node *)at)->process, "lost", detail);
}

static void say_timer(void *at, ent_entity *entity, uint32_t tag, uint64_t data)
{
    REQUIRE(entity && tag == 1);
    say_number(((node *)at)->mesh, ((node *)at)->process, "timer", (uint32_t)data);
}

static bool say_call(const void *table, const ent_call *call)
{
    node *at = (node *)table;
    uint32_t number = *(const uint32_t *)call->arguments;
    at->has_crashed |= number && number == at->mesh->fatal_number;
    say_number(at->mesh, at->process, call->method->name, number);
    return true;
}

static void say_returned(void *context, const ent_returned_call *call)
{
    const node *at = context;
    char detail[96];
    snprintf(detail, sizeof detail, "%s,%u,%s%s", call->method->name,
             (unsigned)*(const uint32_t *)call->arguments, word_for(call->why),
             call->sender ? ",sender" : "");
    say(at->mesh, at->process, "returned", detail);
}

/* ---- Processes ---- */

static mesh *create_on(const char *schema, uint64_t seed)
{
    mesh *self = calloc(1, sizeof *self);
    REQUIRE(self);
    self->rig = rig_start(schema);
    self->random = seed;
    self->def = (ent_cluster_def){.timeout_ticks = TIMEOUT_TICKS,
                                  .on_arrive = say_arrive,
                                  .on_depart = say_depart,
                                  .on_stay = say_stay,
                                  .on_ghost_create = say_ghost,
                                  .on_ghost_destroy = say_unghost,
                                  .on_cell_gone = say_gone,
                                  .on_link_lost = say_lost};
    for (uint16_t process = 0; process < PROCESS_END; process++)
        self->nodes[process] = (node){.mesh = self, .process = process};
    return self;
}

mesh *mesh_create(uint64_t seed)
{
    return create_on(mesh_schema, seed);
}

mesh *mesh_start()
{
    return mesh_start_on(mesh_schema);
}

static mesh *boot_all(mesh *self)
{
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        mesh_boot(self, process);
    return self;
}

mesh *mesh_start_limited(uint64_t seed, uint32_t max_queued_bytes)
{
    mesh *self = mesh_create(seed);
    self->def.max_queued_bytes = max_queued_bytes;
    return boot_all(self);
}

mesh *mesh_start_on(const char *schema)
{
    return boot_all(create_on(schema, 1));
}

void mesh_boot(mesh *self, uint16_t process)
{
    node *at = &self->nodes[process];
    size_t fail_at = self->rig->book.fail_at;
    self->rig->book.fail_at = 0;
    self->clock += 1000000;
    at->world = ent_world_create(&(ent_world_def){.schema = self->rig->schema,
                                                  .allocator = ledger_allocator(&self->rig->book),
                                                  .first_id = self->clock,
                                                  .process = process});
    ent_cluster_def def = self->def;
    def.world = at->world;
    def.started_us = self->clock;
    def.context = at;
    at->cluster = ent_cluster_create(&def);
    REQUIRE(at->cluster);
    ent_hooks hooks = {nullptr,   say_create, say_destroy, say_leave,
                       say_enter, say_timer,  at,          say_returned};
    REQUIRE(!ent_world_add_hooks(at->world, &hooks));
    REQUIRE(!ent_world_add_handler(at->world, &(ent_handler){.run = say_call, .table = at}));
    if (self->on_start)
        self->on_start(at);
    self->rig->book.fail_at = fail_at;
}

void mesh_kill(mesh *self, uint16_t process)
{
    for (size_t i = 0; i < self->players.count && process == BASE; i++)
        self->players.items[i]->witness = nullptr;
    ent_world_destroy(self->nodes[process].world);
    self->nodes[process] = (node){.mesh = self, .process = process};
}

static void forget(flights *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].bytes);
    free(list->items);
}

void player_hang_up(player *self)
{
    ent_witness_destroy(self->witness);
    ent_replica_destroy(self->replica);
    forget(&self->down);
    forget(&self->up);
    *self = (player){.mesh = self->mesh};
}

void mesh_stop(mesh *self)
{
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        mesh_kill(self, process);
    for (size_t i = 0; i < self->players.count; i++)
        player_hang_up(self->players.items[i]);
    forget(&self->flights);
    rig *game = self->rig;
    free(self);
    rig_stop(game);
}

/* ---- Packets ---- */

static flying *launch(mesh *self, flights *list, flying packet, const uint8_t *bytes)
{
    if (list->count == list->capacity) {
        flying *grown = realloc(list->items, (list->capacity += 64) * sizeof *list->items);
        REQUIRE(grown);
        list->items = grown;
    }
    packet.bytes = malloc(packet.size);
    REQUIRE(list->items && packet.bytes);
    memcpy(packet.bytes, bytes, packet.size);
    packet.due = self->tick + mesh_roll(self, self->most_delay_ticks + 1);
    list->items[list->count] = packet;
    return &list->items[list->count++];
}

static uint32_t roll_copies(mesh *self)
{
    if (mesh_roll(self, 100) < self->loss_percent)
        return 0;
    return mesh_roll(self, 100) < self->repeat_percent ? 2 : 1;
}

static void collect(node *at)
{
    mesh *self = at->mesh;
    size_t most = self->max_packet_bytes ? self->max_packet_bytes : sizeof self->packet;
    flying head = {.from = at->process};
    if (at->has_crashed) {
        self->crashes++;
        mesh_kill(self, head.from);
        mesh_boot(self, head.from);
    }
    while (at->cluster &&
           (head.size = ent_cluster_next_packet(at->cluster, self->packet, most, &head.to))) {
        REQUIRE(head.size <= most);
        if (head.to >= PROCESS_END || self->is_cut[at->process][head.to])
            continue;
        for (uint32_t copies = roll_copies(self); copies; copies--) {
            flying *sent = launch(self, &self->flights, head, self->packet);
            if (self->on_packet)
                self->on_packet(self, sent);
        }
    }
}

static void check(mesh *self, ent_status status)
{
    if (!status || status == ENT_ERR_STALE)
        return;
    self->failures++;
    self->last_failure = status;
    if (!self->expects_failures)
        ck_abort_msg("in tick %u: %s", (unsigned)self->tick, ent_status_text(status));
}

/* What a packet gives rise to joins the list, and may be due at once. */
static void deliver(mesh *self)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->flights.count; i++) {
        flying packet = self->flights.items[i];
        node *at = &self->nodes[packet.to];
        if (packet.due > self->tick || at->is_paused || self->is_held[packet.from][packet.to]) {
            self->flights.items[kept++] = packet;
            continue;
        }
        if (at->cluster)
            check(self, ent_cluster_receive(at->cluster, packet.bytes, packet.size));
        free(packet.bytes);
        collect(at);
    }
    self->flights.count = kept;
}

static void launch_for_player(mesh *self, flights *list, ent_packet packet)
{
    flying head = {.size = packet.size, .to = (uint16_t)packet.lane};
    REQUIRE(self->expects_failures || strcmp(ent_packet_name(&packet), "unknown") != 0);
    for (uint32_t copies = packet.lane == ENT_LANE_RELIABLE ? 1 : roll_copies(self); copies;
         copies--)
        launch(self, list, head, packet.bytes);
}

static void deliver_for_player(player *peer, flights *list)
{
    size_t kept = 0;
    bool is_blocked = false;
    for (size_t i = 0; i < list->count; i++) {
        flying packet = list->items[i];
        bool is_reliable = packet.to == ENT_LANE_RELIABLE;
        if (packet.due > peer->mesh->tick || (is_reliable && is_blocked)) {
            is_blocked |= is_reliable;
            list->items[kept++] = packet;
            continue;
        }
        check(peer->mesh, list == &peer->down
                              ? ent_replica_receive(peer->replica, packet.bytes, packet.size)
                              : ent_witness_receive(peer->witness, packet.bytes, packet.size));
        free(packet.bytes);
    }
    list->count = kept;
}

static void serve(player *peer)
{
    ent_packet packet;
    if (!peer->witness || peer->mesh->nodes[BASE].is_paused)
        return;
    while (!peer->is_deaf && ent_witness_next_packet(peer->witness, &packet))
        launch_for_player(peer->mesh, &peer->down, packet);
    deliver_for_player(peer, &peer->down);
    while (!peer->is_mute && ent_replica_next_packet(peer->replica, &packet))
        launch_for_player(peer->mesh, &peer->up, packet);
    deliver_for_player(peer, &peer->up);
}

void mesh_play(mesh *self, int ticks)
{
    while (ticks--) {
        for (node *at = &self->nodes[BASE]; at < self->nodes + PROCESS_END; at++) {
            if (!at->world || at->is_paused || at->is_stalled)
                continue;
            check(self, ent_world_tick(at->world));
            collect(at);
        }
        deliver(self);
        for (size_t i = 0; i < self->players.count; i++)
            serve(self->players.items[i]);
        self->tick++;
    }
}

/* ---- Entities and players ---- */

ent_id mesh_hero(mesh *self, uint16_t process)
{
    ent_entity *hero = ent_entity_create(self->nodes[BASE].world, self->rig->schema->types[0]);
    REQUIRE(hero && ent_entity_create_cell(hero, process) == ENT_OK);
    return hero->id;
}

ent_entity *mesh_find(const mesh *self, uint16_t process, ent_id id)
{
    return self->nodes[process].world ? ent_world_find(self->nodes[process].world, id) : nullptr;
}

uint16_t mesh_writer(const mesh *self, ent_id id)
{
    uint16_t writer = 0;
    for (uint16_t process = BASE; process < PROCESS_END; process++) {
        const ent_entity *entity = mesh_find(self, process, id);
        if (!entity || !ent_has_body(entity, ENT_SIDE_CELL))
            continue;
        if (writer)
            ck_abort_msg("in tick %u, %u and %u both write", (unsigned)self->tick, writer, process);
        writer = process;
    }
    return writer;
}

ent_status mesh_ghosts(ent_entity *entity, uint16_t first, uint16_t second)
{
    return ent_entity_set_ghosts(entity, (uint16_t[]){first, second}, second ? 2 : first != 0);
}

static void count_enter(void *peer, ent_entity *entity)
{
    ((player *)peer)->enters += entity != nullptr;
}

static void count_leave(void *peer, ent_entity *entity)
{
    ((player *)peer)->leaves += entity != nullptr;
}

player *mesh_connect(mesh *self, ent_id id, ent_witness_def def, const char *schema_text)
{
    player *peer = ARENA_NEW(&self->rig->memory, player);
    *peer = (player){self, ent_witness_create(self->nodes[BASE].world, &def), .id = id};
    peer->replica = ent_replica_create(
        &(ent_replica_def){rig_schema(self->rig, schema_text ? schema_text : mesh_schema, true),
                           .on_enter = count_enter, .on_leave = count_leave, .context = peer});
    REQUIRE(peer->witness && peer->replica);
    REQUIRE(!ent_witness_set_owned(peer->witness, mesh_find(self, BASE, id)));
    REQUIRE(!ent_replica_add_handler(peer->replica,
                                     &(ent_handler){.run = say_call, .table = self->nodes}));
    VEC_PUSH(&self->rig->memory, self->players, peer);
    return peer;
}

static bool ignore(const void *table, const ent_call *call)
{
    return table && call;
}

void player_ignore_calls(player *self)
{
    REQUIRE(!ent_replica_add_handler(self->replica, &(ent_handler){.run = ignore, .table = self}));
}

ent_entity *player_copy(const player *self, ent_id id)
{
    return ent_world_find(ent_replica_world(self->replica), id);
}

static uint32_t method_named(const ent_layout *layout, const char *name)
{
    uint32_t index = ENT_NO_METHOD;
    for (ent_side side = ENT_SIDE_BASE; side <= ENT_SIDE_CLIENT && index == ENT_NO_METHOD; side++)
        index = ent_layout_find_method(layout, name, side);
    return index;
}

ent_status call_one(const ent_entity *entity, const char *method, uint32_t n)
{
    REQUIRE(entity);
    return ent_entity_call(entity, method_named(entity->type->layout, method), ENT_REACH_ONE,
                           (const void *[]){&n});
}

ent_status call_all(const ent_entity *entity, const char *method, uint32_t n)
{
    REQUIRE(entity);
    return ent_entity_call(entity, method_named(entity->type->layout, method), ENT_REACH_ALL,
                           (const void *[]){&n});
}

ent_status call_id(ent_world *world, ent_id id, const char *method, uint32_t n)
{
    const ent_entity_type *type = ent_world_schema(world)->types[0];
    return ent_world_call(world, type, id, method_named(type->layout, method), ENT_REACH_ONE,
                          (const void *[]){&n});
}

bool same_values(const ent_entity *real, const ent_entity *copy, uint16_t flags)
{
    const ent_layout *layout = real->type->layout;
    for (uint32_t bit = 0; copy && bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (property->flags & flags && ent_is_writable(real, bit) &&
            !ent_value_equal(property->type, ent_get(real, property),
                             value_of(copy, property->name)))
            return false;
    }
    return copy != nullptr;
}
