/* The streams between servers. Three processes play a story of cells, ghosts, migrations and a
 * client, and the fuzzer sits on the wire between them.
 *
 * The input is a byte that seeds the story, and then edits. An edit is a byte each for the number
 * of a message in the story, an edit_kind and a size, and then that many bytes. The story ends soon
 * after the last edit; multiples of EDIT_KIND_COUNT in the kind each add a tick. */
#include "game.h"
#include "round_trip.h"

#include <entdef/cluster.h>

enum {
    PROCESSES = 3, /* numbered from one; the first has the bases and the client */
    HEROES = 2,
    TICKS = 12,
    TICKS_AFTER_EDIT = 2,
    TIMEOUT_TICKS = 5,
    MOST_EDITS = 8,
    MOST_ROUNDS = 100,
    STORIES = 24,
    SEEDS_PER_KIND = 3,
    PACKET_BYTES = 60000,
    /* A packet's head, as in runtime/cluster/link/link.c, and the size before each message. */
    RECEIVED_AT = 30,
    OFFSET_AT = 38,
    HEAD_BYTES = 54,
    GAP_BYTES = 8,
    SIZE_BYTES = 4
};

typedef enum edit_kind {
    EDIT_REPLACE,
    EDIT_INSERT,
    EDIT_HEAD, /* its bytes are XORed into the head of the packet that has the message */
    EDIT_RAW,  /* they go into the stream with no size before them */
    EDIT_KIND_COUNT
} edit_kind;

typedef struct edit {
    size_t number;
    edit_kind kind;
    int ticks_after;
    fuzz_bytes bytes;
} edit;

typedef struct node {
    ent_world *world;
    ent_cluster *cluster;
    uint64_t added_bytes[PROCESSES + 1]; /* by edits, to the stream that goes to each process */
    size_t *lost_links;
} node;

typedef struct story {
    arena *memory;
    budget account;
    ent_random random;
    node nodes[PROCESSES + 1];
    ent_id heroes[HEROES];
    ent_witness *witness;
    ent_replica *replica;
    VEC(edit) edits;
    VEC(fuzz_bytes) messages; /* as they were sent */
    size_t lost_links, edits_made;
    int ticks_owed; /* to the edits that have been made */
} story;

/* ---- The wire ---- */

static uint64_t number_in(fuzz_bytes bytes)
{
    uint64_t number = 0;
    while (bytes.size)
        number = number << 8 | bytes.data[--bytes.size];
    return number;
}

static void add_at(char *place, uint64_t more)
{
    uint64_t number = number_in((fuzz_bytes){(const uint8_t *)place, sizeof number}) + more;
    for (size_t i = 0; i < sizeof number; i++)
        place[i] = (char)(number >> 8 * i);
}

static void put_message(buffer *packet, fuzz_bytes message)
{
    for (size_t i = 0; i < SIZE_BYTES; i++)
        buffer_add_char(packet, (char)(message.size >> 8 * i));
    buffer_add_bytes(packet, message.data, message.size);
}

static void pass_message(story *self, buffer *packet, fuzz_bytes message)
{
    bool is_replaced = false;
    for (size_t i = 0; i < self->edits.count; i++) {
        edit each = self->edits.items[i];
        if (each.number != self->messages.count)
            continue;
        self->edits_made++;
        self->ticks_owed =
            each.ticks_after > self->ticks_owed ? each.ticks_after : self->ticks_owed;
        is_replaced |= each.kind == EDIT_REPLACE;
        if (each.kind == EDIT_RAW)
            buffer_add_bytes(packet, each.bytes.data, each.bytes.size);
        else if (each.kind != EDIT_HEAD)
            put_message(packet, each.bytes);
        for (size_t at = 0; each.kind == EDIT_HEAD && at < each.bytes.size && at < HEAD_BYTES; at++)
            ((uint8_t *)packet->bytes)[at] ^= each.bytes.data[at];
    }
    if (!is_replaced)
        put_message(packet, message);
    VEC_PUSH(self->memory, self->messages, message);
}

/* The two counts in the head are moved by what edits have added, so that the link itself holds. */
static void pass_packet(story *self, int from, int to, fuzz_bytes sent)
{
    node *sender = &self->nodes[from], *receiver = &self->nodes[to];
    fuzz_bytes rest = fuzz_copy(self->memory, sent.data, sent.size);
    buffer packet = {.memory = self->memory};
    buffer_add_bytes(&packet, fuzz_take(&rest, HEAD_BYTES).data, HEAD_BYTES);
    fuzz_bytes gaps = fuzz_take(&rest, (size_t)sent.data[1] * GAP_BYTES);
    buffer_add_bytes(&packet, gaps.data, gaps.size);
    add_at(packet.bytes + OFFSET_AT, sender->added_bytes[to]);
    add_at(packet.bytes + RECEIVED_AT, 0 - receiver->added_bytes[from]);
    while (rest.size) {
        size_t size = (size_t)number_in(fuzz_take(&rest, SIZE_BYTES));
        if (size)
            pass_message(self, &packet, fuzz_take(&rest, size));
        else
            put_message(&packet, fuzz_take(&rest, 0)); /* it seals a batch */
    }
    sender->added_bytes[to] += (uint64_t)packet.size - sent.size;
    fuzz_bytes exact = fuzz_copy(self->memory, packet.bytes, packet.size);
    ent_cluster_receive(receiver->cluster, exact.data, exact.size);
}

/* An edited head can start an exchange that goes on until the next tick, so there is a bound. */
static void pass_packets(story *self)
{
    static uint8_t bytes[PACKET_BYTES];
    for (int round = 0, is_busy = true; is_busy && round < MOST_ROUNDS; round++) {
        is_busy = false;
        for (int from = 1; from <= PROCESSES; from++) {
            uint16_t to;
            size_t size =
                ent_cluster_next_packet(self->nodes[from].cluster, bytes, sizeof bytes, &to);
            is_busy |= size > 0;
            if (size && to <= PROCESSES)
                pass_packet(self, from, to, (fuzz_bytes){bytes, size});
        }
    }
}

static void serve_client(story *self)
{
    ent_packet packet;
    while (ent_witness_next_packet(self->witness, &packet))
        ent_replica_receive(self->replica, packet.bytes, packet.size);
    while (ent_replica_next_packet(self->replica, &packet))
        ent_witness_receive(self->witness, packet.bytes, packet.size);
}

/* ---- The story ---- */

/* Whatever this process may not do to the entity is refused. */
static void act(story *self, ent_entity *entity)
{
    ent_random *random = &self->random;
    uint16_t there[] = {(uint16_t)(1 + ent_random_below(random, PROCESSES)), PROCESSES};
    uint32_t choice = ent_random_below(random, 24);
    ent_random_edit(
        random, ent_edit(entity, ent_random_below(random, entity->type->layout->property_count)));
    game_call_any(random, entity);
    if (choice < 4)
        ent_entity_create_cell(entity, there[0]);
    else if (choice < 9)
        ent_entity_set_ghosts(entity, there, ent_random_below(random, 3));
    else if (choice < 15)
        ent_entity_migrate(entity, there[0]);
    else if (choice == 15)
        ent_entity_teleport_across(entity, there[0], 1, &(ent_vec3){1, 2, 3});
    else if (choice == 16)
        ent_entity_destroy_cell(entity);
    else if (choice < 20)
        ent_timer_start(entity, (ent_timer){choice, 4, 2, 7});
    else if (choice == 20)
        ent_entity_cancel_migration(entity);
}

static void play_tick(story *self)
{
    game_call_any(&self->random, ent_replica_owned(self->replica));
    for (node *at = self->nodes + 1; at <= self->nodes + PROCESSES; at++) {
        for (size_t i = 0; i < HEROES; i++) {
            ent_entity *hero = ent_world_find(at->world, self->heroes[i]);
            if (hero)
                act(self, hero);
        }
        REQUIRE_OK(ent_world_tick(at->world));
    }
    pass_packets(self);
    serve_client(self);
}

static void on_link_lost(void *context, uint16_t process, ent_status why)
{
    node *at = context;
    REQUIRE(why != ENT_OK);
    ++*at->lost_links;
    if (process <= PROCESSES)
        at->added_bytes[process] = 0;
}

static bool on_call(const void *table, const ent_call *call)
{
    const story *self = table;
    REQUIRE(ent_has_body(call->entity, (ent_side)call->method->side));
    REQUIRE(!call->is_from_client || call->method->flags & ENT_METHOD_EXPOSED);
    /* Up to its first edit a story is the same as with none, and is checked that way. */
    if (self->edits_made || !self->edits.count)
        require_valid_arguments(call, nullptr);
    return true;
}

static void start_process(story *self, uint16_t process)
{
    node *at = &self->nodes[process];
    at->lost_links = &self->lost_links;
    at->world = ent_world_create(&(ent_world_def){.schema = game_of(false)->server,
                                                  .allocator = budget_allocator(&self->account),
                                                  .process = process});
    at->cluster = ent_cluster_create(&(ent_cluster_def){.world = at->world,
                                                        .started_us = (uint64_t)30 * process,
                                                        .timeout_ticks = TIMEOUT_TICKS,
                                                        .on_link_lost = on_link_lost,
                                                        .context = at});
    REQUIRE(at->cluster);
    REQUIRE_OK(ent_world_add_handler(at->world, &(ent_handler){.run = on_call, .table = self}));
}

static void start(story *self, uint8_t seed)
{
    self->random.state = seed;
    for (int process = 1; process <= PROCESSES; process++)
        start_process(self, (uint16_t)process);
    ent_world *home = self->nodes[1].world;
    self->witness = ent_witness_create(home, &(ent_witness_def){50, .unreliable = seed & 1});
    self->replica = ent_replica_create(&(ent_replica_def){.schema = game_of(false)->client});
    REQUIRE(self->witness && self->replica);
    for (size_t i = 0; i < HEROES; i++) {
        ent_entity *hero = ent_entity_create(home, ent_world_schema(home)->types[i]);
        self->heroes[i] = hero->id;
        REQUIRE_OK(ent_witness_set_owned(self->witness, hero));
        REQUIRE_OK(ent_entity_create_cell(hero, 2));
    }
    serve_client(self);
}

static bool is_over(const story *self)
{
    return self->edits_made && self->edits_made == self->edits.count && !self->ticks_owed;
}

static story *tell(arena *memory, fuzz_bytes input)
{
    story *self = ARENA_NEW(memory, story);
    *self = (story){memory, budget_for(input), .lost_links = 0};
    start(self, fuzz_take_byte(&input));
    while (input.size && self->edits.count < MOST_EDITS) {
        edit next = {.number = fuzz_take_byte(&input)};
        uint8_t kind = fuzz_take_byte(&input);
        next.kind = kind % EDIT_KIND_COUNT;
        next.ticks_after = TICKS_AFTER_EDIT + kind / EDIT_KIND_COUNT % TICKS;
        next.bytes = fuzz_take(&input, fuzz_take_byte(&input));
        VEC_PUSH(memory, self->edits, next);
    }
    for (int tick = 0; tick < TICKS && !is_over(self); tick++) {
        self->ticks_owed -= self->ticks_owed > 0;
        play_tick(self);
    }
    ent_replica_destroy(self->replica);
    for (node *at = self->nodes + 1; at <= self->nodes + PROCESSES; at++) {
        for (ent_entity *each = nullptr;
             (each = ent_world_next(at->world, nullptr, each)) != nullptr;)
            require_valid_entity(memory, each);
        ent_world_destroy(at->world);
    }
    REQUIRE(self->account.bytes == 0);
    return self;
}

static bool run(arena *memory, fuzz_bytes input)
{
    return !tell(memory, input)->lost_links;
}

/* Where a message of some kind first comes in some story. */
typedef struct sighting {
    uint8_t story, number;
    fuzz_bytes message;
} sighting;

/* Keeps the earliest few, in order. */
static void add_sighting(sighting *earliest, sighting next)
{
    for (int i = 0; i < SEEDS_PER_KIND && next.message.size; i++) {
        if (earliest[i].message.size && earliest[i].number <= next.number)
            continue;
        sighting later = earliest[i];
        earliest[i] = next;
        next = later;
    }
}

static void add_seed(fuzz_seeds *seeds, sighting seen)
{
    uint8_t head[] = {seen.story, seen.number, EDIT_REPLACE, (uint8_t)seen.message.size};
    buffer input = {.memory = seeds->memory};
    buffer_add_bytes(&input, head, sizeof head);
    buffer_add_bytes(&input, seen.message.data, seen.message.size);
    fuzz_add_seed(seeds, fuzz_buffer(&input));
}

/* Each kind of message, which its first byte tells, replaced by itself in the stories that come to
 * it soonest. */
static void seed(fuzz_seeds *seeds)
{
    sighting earliest[UINT8_MAX + 1][SEEDS_PER_KIND] = {};
    for (uint8_t number = 0; number < (uint8_t)STORIES; number++) {
        const story *told = tell(seeds->memory, (fuzz_bytes){&number, 1});
        REQUIRE(!told->lost_links);
        bool is_taken[UINT8_MAX + 1] = {};
        for (size_t i = 0; i < told->messages.count && i <= UINT8_MAX; i++) {
            fuzz_bytes message = told->messages.items[i];
            if (message.size > UINT8_MAX || is_taken[*message.data])
                continue;
            is_taken[*message.data] = true;
            add_sighting(earliest[*message.data], (sighting){number, (uint8_t)i, message});
        }
    }
    for (size_t kind = 0; kind < COUNT_OF(earliest); kind++)
        for (int i = 0; i < SEEDS_PER_KIND && earliest[kind][i].message.size; i++)
            add_seed(seeds, earliest[kind][i]);
}

const fuzz_target cluster_target = {"cluster", run, seed};
