/* Random games on a bad network. Every call carries its place in its stream, so one that is lost,
 * repeated or out of order shows. */
#include "mesh.h"

#include <stdlib.h>

enum {
    HEROES = 16,
    PLAYERS = 6,
    ARMIES_END = 14, /* with armies, each hero before this is a player's */
    /* Streams to one hero: a poke from each process, then these. */
    ORDERS = PROCESS_END,
    AUDITS,
    TELLS,
    NOTES,
    STREAMS,
    STREAM_SHIFT = 24
};

/* Which of one hero's shouts one client has had. */
typedef struct shouts {
    uint32_t last;
    bool has[1024];
} shouts;

typedef enum weather {
    STEADY,   /* cells only migrate, and everyone sees everyone */
    RESTLESS, /* they also teleport and are recreated, and ghosts come and go */
    VIOLENT   /* and links are lost */
} weather;

typedef struct storm {
    mesh *net;
    ent_id ids[HEROES];
    uint32_t made[HEROES][STREAMS], heard[HEROES][STREAMS];
    shouts shouts[PLAYERS][HEROES];
    uint16_t first_cell; /* BASE, if it takes cells too */
    weather weather;
    bool has_armies, names_senders;
} storm;

static player *owner_of(const storm *self, uint32_t hero)
{
    bool is_owned = hero < (self->has_armies ? ARMIES_END : PLAYERS);
    return is_owned ? self->net->players.items[hero % PLAYERS] : nullptr;
}

static uint32_t number_of_hero(const storm *self, ent_id id)
{
    uint32_t hero = 0;
    while (hero < HEROES && self->ids[hero] != id)
        hero++;
    REQUIRE(hero < HEROES);
    return hero;
}

static uint16_t roll_cell(storm *self)
{
    return (uint16_t)(self->first_cell + mesh_roll(self->net, PROCESS_END - self->first_cell));
}

/* ---- Hearing ---- */

static void hear(const storm *self, const ent_call *call, uint32_t *heard, uint32_t n)
{
    if (self->weather == VIOLENT ? n <= *heard : n != *heard + 1)
        ck_abort_msg("in tick %u, hero %u had %s(%u) after %u", (unsigned)self->net->tick,
                     number_of_hero(self, call->entity->id), call->method->name, n, *heard);
    *heard = n;
}

static void hear_shout(const storm *self, const ent_call *call, shouts *heard, uint32_t n)
{
    if (self->weather == STEADY)
        hear(self, call, &heard->last, n);
    if (self->weather == RESTLESS) {
        REQUIRE(n < sizeof heard->has && !heard->has[n]);
        heard->has[n] = true;
    }
}

/* A call may run again after its cell is lost, but then that is all that its fields show. */
static void hear_poke(const storm *self, const ent_call *call, uint32_t *heard, uint32_t n)
{
    ent_cursor pokes = ent_edit_named(call->entity, "pokes");
    uint8_t process = (uint8_t)(n >> STREAM_SHIFT);
    ent_cursor last = ent_edit_key(pokes, &process);
    /* Without memory, a base may take a part of a batch. */
    heard[process] = last.status || self->net->expects_failures ? 0 : *(const uint32_t *)last.value;
    hear(self, call, &heard[process], n & ((1u << STREAM_SHIFT) - 1));
    ent_map_put(pokes, &process, &heard[process]);
}

static bool handle(const void *table, const ent_call *call)
{
    storm *self = call->context;
    const char *name = call->method->name;
    uint32_t n = *(const uint32_t *)call->arguments, hero = number_of_hero(self, call->entity->id);
    uint32_t *heard = self->heard[hero];
    if (!strcmp(name, "pay"))
        set_number(call->entity, "gold", number_of(call->entity, "gold") + n);
    else if (!strcmp(name, "poke"))
        hear_poke(self, call, heard, n);
    else if (!strcmp(name, "shout"))
        hear_shout(self, call, (shouts *)table + hero, n);
    else if (!(call->method->flags & ENT_METHOD_UNRELIABLE))
        hear(self, call,
             &heard[*name == 'o'   ? ORDERS
                    : *name == 'a' ? AUDITS
                    : *name == 't' ? TELLS
                                   : NOTES],
             n);
    return true;
}

static void start_beating(void *context, ent_entity *hero)
{
    if (!ent_has_body(hero, ENT_SIDE_BASE))
        REQUIRE(!ent_timer_start(hero, (ent_timer){1, 3, 3, 0}) ||
                ((storm *)context)->weather == VIOLENT);
}

static void on_start(node *at)
{
    storm *self = at->mesh->user;
    REQUIRE(!ent_world_add_handler(at->world, &(ent_handler){.run = handle, .context = self}));
    REQUIRE(
        !ent_world_add_hooks(at->world, &(ent_hooks){.on_create = start_beating, .context = self}));
}

static void restore(void *context, ent_entity *hero, ent_status why)
{
    storm *self = ((node *)context)->mesh->user;
    REQUIRE(self->weather >= (why ? VIOLENT : RESTLESS));
    ent_entity_create_cell(hero, roll_cell(self));
}

/* ---- Playing ---- */

static void haunt_all(ent_entity *hero, uint16_t first)
{
    static const uint16_t all[] = {BASE, WEST, EAST, NORTH};
    ent_entity_set_ghosts(hero, all + first - BASE, (size_t)(PROCESS_END - first));
}

static void change_cell(storm *self, ent_entity *hero)
{
    mesh *net = self->net;
    ent_cursor bag = ent_edit_named(hero, "bag");
    uint32_t n = mesh_roll(net, 1000), count = ((const ent_list *)bag.value)->count;
    ent_set(ent_edit_named(hero, "at"), &(ent_vec3){(float)mesh_roll(net, 30), 0, (float)(n % 30)});
    write_number(ent_edit_named(hero, n % 2 ? "hp" : "mood"), n % 200);
    if (n % 3 == 0)
        ent_list_remove(bag, mesh_roll(net, count + 1));
    else if (count < 12 && n % 3 == 1)
        ent_list_push(bag, &n);
    else
        ent_set(ent_edit_item(bag, mesh_roll(net, count + 1)), &(uint32_t){n % 3});
}

/* What a cell says is counted in its own fields, which must move with it. */
static void speak(storm *self, uint32_t index, ent_entity *hero)
{
    static const char *const fields[] = {"audits", "tells", "shouts"};
    static const char *const methods[] = {"audit", "tell", "shout"};
    static const int streams[] = {AUDITS, TELLS, 0};
    uint32_t kind = mesh_roll(self->net, 3), n = ++self->made[index][streams[kind]];
    if (kind == 1 && !owner_of(self, index)) {
        self->made[index][TELLS] = 0;
        return;
    }
    REQUIRE(self->weather != STEADY || number_of(hero, fields[kind]) == n - 1);
    set_number(hero, fields[kind], n);
    ent_status status = (kind == 2 ? call_all : call_one)(hero, methods[kind], n);
    REQUIRE(!status || self->weather == VIOLENT);
    call_all(hero, "glint", n);
}

static void give_gold(storm *self, ent_entity *hero)
{
    uint32_t gift = mesh_roll(self->net, 20);
    ent_world_set_sender(hero->world, self->names_senders ? hero : nullptr, ENT_SIDE_CELL);
    if (number_of(hero, "gold") >= gift &&
        !call_id(hero->world, self->ids[mesh_roll(self->net, HEROES)], "pay", gift))
        set_number(hero, "gold", number_of(hero, "gold") - gift);
    ent_world_set_sender(hero->world, nullptr, ENT_SIDE_CELL);
}

static void roughen(storm *self, ent_entity *hero)
{
    mesh *net = self->net;
    uint32_t roll = mesh_roll(net, 40);
    if (roll < 8)
        mesh_ghosts(hero, roll % 3 ? roll_cell(self) : 0, roll % 3 == 1 ? roll_cell(self) : 0);
    else if (roll < 10)
        ent_entity_teleport_across(hero, roll_cell(self), roll % 2, &(ent_vec3){1, 2, 3});
    else if (roll == 10)
        ent_entity_destroy_cell(mesh_find(net, BASE, hero->id));
}

static void act_from_afar(storm *self, uint32_t index)
{
    mesh *net = self->net;
    ent_id id = self->ids[index];
    uint32_t *made = self->made[index];
    uint16_t process = (uint16_t)(BASE + mesh_roll(net, PROCESS_END - BASE));
    ent_entity *base = mesh_find(net, BASE, id);
    if (net->nodes[process].world)
        call_id(net->nodes[process].world, id, "poke",
                (uint32_t)process << STREAM_SHIFT | ++made[process]);
    if (mesh_roll(net, 8) == 0)
        ent_entity_cancel_migration(mesh_find(net, process, id));
    uint16_t key = (uint16_t)mesh_roll(net, 12);
    ent_text text = ent_text_of(&"abcdef"[mesh_roll(net, 6)]);
    if (key % 3 || ent_map_remove(ent_edit_named(base, "mail"), &(uint16_t){(uint16_t)(key / 3)}))
        ent_map_put(ent_edit_named(base, "mail"), &(uint16_t){(uint16_t)(key / 2)}, &text);
    const player *owner = owner_of(self, index);
    ent_entity *own = owner ? player_copy(owner, id) : nullptr;
    own = own && ent_replica_owns(owner->replica, own) ? own : nullptr;
    if (owner && mesh_roll(net, 60) == 0)
        REQUIRE(!ent_witness_look_from(owner->witness, base));
    if (own && key % 2)
        call_one(base, "note", ++made[NOTES]);
    if (own && key < 8)
        REQUIRE(!call_one(own, "order", ++made[ORDERS]) && !call_one(own, "steer", key));
}

static void act(storm *self, uint32_t index)
{
    mesh *net = self->net;
    uint16_t writer = mesh_writer(net, self->ids[index]);
    ent_entity *hero = writer ? mesh_find(net, writer, self->ids[index]) : nullptr;
    if (hero) {
        REQUIRE(self->weather != STEADY || ent_timer_ticks_left(hero, 1));
        change_cell(self, hero);
        speak(self, index, hero);
        give_gold(self, hero);
        if (self->weather != STEADY)
            roughen(self, hero);
        if (mesh_roll(net, 2))
            ent_entity_migrate(hero, roll_cell(self));
    }
    act_from_afar(self, index);
}

static void play(storm *self, int ticks)
{
    while (ticks--) {
        for (uint32_t i = 0; i < HEROES; i++)
            act(self, i);
        mesh_play(self->net, 1);
    }
}

/* Leaves every hero with a ghost everywhere, in one space, and all its news delivered. */
static void calm(storm *self, int ticks)
{
    while (ticks--) {
        for (uint32_t i = 0; i < HEROES; i++) {
            uint16_t writer = mesh_writer(self->net, self->ids[i]);
            ent_entity *hero = writer ? mesh_find(self->net, writer, self->ids[i]) : nullptr;
            if (hero && ent_entity_space(hero))
                ent_entity_set_space(hero, 0);
            if (hero)
                haunt_all(hero, self->first_cell);
        }
        mesh_play(self->net, 1);
    }
}

static storm *begin(uint64_t seed, uint16_t first_cell, weather given, bool has_armies)
{
    storm *self = calloc(1, sizeof *self);
    REQUIRE(self);
    mesh *net = self->net = mesh_create(seed);
    self->first_cell = first_cell;
    self->weather = given;
    self->has_armies = has_armies;
    net->user = self;
    net->is_quiet = true;
    net->on_start = on_start;
    net->def.on_cell_gone = restore;
    net->def.timeout_ticks = given == VIOLENT ? TIMEOUT_TICKS : 300;
    net->max_packet_bytes = seed % 3 ? 0 : 4000;
    net->def.backlog_bytes = seed % 5 < 2 ? 0 : 1500 * (uint32_t)(seed % 5);
    self->names_senders = seed % 7 < 4;
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        mesh_boot(net, process);
    for (uint32_t i = 0; i < HEROES; i++)
        self->ids[i] = mesh_hero(net, (uint16_t)(WEST + i % 3));
    for (uint32_t i = 0; i < PLAYERS; i++) {
        ent_witness_def def = {.radius = 99, .unreliable = i % 2, .timeout_ticks = 2000};
        def.budget_bytes = i % 3 ? 0 : 900;
        ent_handler handler = {.run = handle, .table = self->shouts[i], .context = self};
        REQUIRE(!ent_replica_add_handler(mesh_connect(net, self->ids[i], def, nullptr)->replica,
                                         &handler));
    }
    for (uint32_t i = PLAYERS; owner_of(self, i); i++)
        REQUIRE(
            !ent_witness_add_owned(owner_of(self, i)->witness, mesh_find(net, BASE, self->ids[i])));
    calm(self, 10);
    return self;
}

/* ---- Checking ---- */

static void check_copies(const storm *self, uint32_t index)
{
    const mesh *net = self->net;
    ent_id id = self->ids[index];
    uint16_t writer = mesh_writer(net, id);
    REQUIRE(writer);
    const ent_entity *real = mesh_find(net, writer, id), *base = mesh_find(net, BASE, id);
    REQUIRE(ent_entity_process(base, ENT_SIDE_CELL) == writer);
    REQUIRE(same_values(real, base, ENT_PROPERTY_PERSISTENT));
    REQUIRE(same_values(base, real, ENT_PROPERTY_OWNER));
    for (uint16_t process = self->first_cell; process < PROCESS_END; process++) {
        const ent_entity *ghost = mesh_find(net, process, id);
        REQUIRE(same_values(real, ghost, ENT_PROPERTY_GHOSTS));
        REQUIRE(ent_entity_is_ghost(ghost) == (process != writer));
    }
    for (uint32_t i = 0; i < PLAYERS; i++) {
        const player *peer = net->players.items[i];
        REQUIRE(peer);
        const ent_entity *copy = player_copy(peer, id);
        bool is_own = peer == owner_of(self, index);
        if (net->expects_failures && (ent_witness_status(peer->witness)))
            continue;
        REQUIRE(!ent_witness_status(peer->witness));
        REQUIRE(same_values(real, copy, is_own ? ENT_PROPERTY_OWNER : ENT_PROPERTY_OTHERS));
        REQUIRE(!is_own || same_values(base, copy, ENT_PROPERTY_OWNER));
        REQUIRE(is_own || number_of(copy, "gold") == 1000);
    }
}

static void check_gold(const storm *self)
{
    double gold = 0;
    for (uint32_t i = 0; i < HEROES; i++)
        gold += number_of(mesh_find(self->net, BASE, self->ids[i]), "gold");
    ck_assert_double_eq(gold, HEROES * 1000);
}

static void check_nothing_lost(const storm *self)
{
    for (uint32_t i = 0; i < HEROES; i++) {
        for (uint32_t stream = BASE; stream < STREAMS; stream++)
            ck_assert_uint_eq(self->heard[i][stream], self->made[i][stream]);
        for (uint32_t k = 0; k < PLAYERS && self->weather == STEADY; k++)
            ck_assert_uint_eq(self->shouts[k][i].last, self->made[i][0]);
    }
    for (uint32_t i = 0; i < PLAYERS && self->weather == STEADY; i++) {
        ck_assert_int_eq(self->net->players.items[i]->enters, HEROES);
        ck_assert_int_eq(self->net->players.items[i]->leaves, 0);
    }
}

static void finish(storm *self)
{
    mesh *net = self->net;
    calm(self, 4 * TIMEOUT_TICKS);
    net->most_delay_ticks = net->loss_percent = 0;
    calm(self, 4 * TIMEOUT_TICKS);
    for (uint32_t i = 0; i < HEROES; i++)
        check_copies(self, i);
    if (!net->expects_failures)
        check_gold(self);
    if (self->weather != VIOLENT)
        check_nothing_lost(self);
    for (uint32_t i = 0; i < HEROES; i++)
        ck_assert_ok(ent_entity_destroy(mesh_find(net, BASE, self->ids[i])));
    mesh_play(net, 5);
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        ck_assert_uint_eq(ent_world_entity_count(net->nodes[process].world), 0);
    mesh_stop(net);
    free(self);
}

static uint64_t arrivals(const mesh *net)
{
    uint64_t total = 0;
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        total += ent_cluster_get_stats(net->nodes[process].cluster).arrivals;
    return total;
}

static void misbehave(mesh *net, uint64_t seed)
{
    net->most_delay_ticks = (uint32_t)(1 + seed % 3);
    net->repeat_percent = 20;
    net->loss_percent = seed % 4 < 2 ? 0 : 10;
}

START_TEST(ten_thousand_migrations_under_delay_and_duplication_lose_nothing)
{
    storm *self = begin(mesh_seed(0), WEST, STEADY, false);
    self->net->most_delay_ticks = 2;
    self->net->repeat_percent = 25;
    while (arrivals(self->net) < 10000 && self->net->tick < 30000)
        play(self, 10);
    ck_assert_uint_ge(arrivals(self->net), 10000);
    finish(self);
}
END_TEST

START_TEST(nor_does_loss_or_a_base_that_takes_cells)
{
    storm *self = begin(mesh_seed(_i), _i % 2 ? BASE : WEST, STEADY, _i >= 8);
    misbehave(self->net, mesh_seed(_i) / 2);
    play(self, 300);
    ck_assert_uint_ge(arrivals(self->net), 50);
    finish(self);
}
END_TEST

START_TEST(nor_do_teleports_new_cells_and_changing_ghosts)
{
    storm *self = begin(mesh_seed(_i), _i % 2 ? BASE : WEST, RESTLESS, _i >= 8);
    misbehave(self->net, mesh_seed(_i) / 2);
    play(self, 400);
    finish(self);
}
END_TEST

static void strike(storm *self)
{
    mesh *net = self->net;
    uint16_t victim = (uint16_t)(WEST + mesh_roll(net, 3));
    uint16_t other = (uint16_t)(BASE + mesh_roll(net, 4));
    int ticks = (int)mesh_roll(net, 3 * TIMEOUT_TICKS);
    uint32_t kind = mesh_roll(net, 4);
    if (kind == 0)
        mesh_kill(net, victim);
    net->is_cut[victim][other] = kind & 1;
    net->is_cut[other][victim] = kind & 2;
    play(self, ticks);
    memset(net->is_cut, 0, sizeof net->is_cut);
    if (kind == 0)
        mesh_boot(net, victim);
}

START_TEST(deaths_and_partitions_leave_one_writer_and_all_copies_right)
{
    storm *self = begin(mesh_seed(_i), _i % 2 ? BASE : WEST, VIOLENT, _i >= 8);
    misbehave(self->net, mesh_seed(_i) / 2);
    for (int i = 0; i < 6; i++) {
        strike(self);
        play(self, 30);
    }
    finish(self);
}
END_TEST

/* Each failure may cost a link or a client, but never the cluster's consistency. */
START_TEST(so_does_running_out_of_memory)
{
    storm *self = begin(mesh_seed(_i), _i % 2 ? BASE : WEST, VIOLENT, _i >= 8);
    ledger *book = &self->net->rig->book;
    self->net->expects_failures = true;
    misbehave(self->net, mesh_seed(_i) / 2);
    for (int i = 0; i < 100; i++) {
        if (book->fail_at <= book->calls)
            book->fail_at = book->calls + 1 + mesh_roll(self->net, 150);
        play(self, 3);
    }
    book->fail_at = 0;
    finish(self);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("storm");
    TCase *tests = tcase_create("storm");
    tcase_set_timeout(tests, 600);
    tcase_add_loop_test(tests, nor_does_loss_or_a_base_that_takes_cells, 0, 14);
    tcase_add_loop_test(tests, nor_do_teleports_new_cells_and_changing_ghosts, 0, 14);
    tcase_add_loop_test(tests, deaths_and_partitions_leave_one_writer_and_all_copies_right, 0, 14);
    tcase_add_loop_test(tests, so_does_running_out_of_memory, 0, 14);
    suite_add_tcase(suite, tests);
    TCase *long_run = tcase_create("long");
    tcase_set_timeout(long_run, 600);
    tcase_add_test(long_run, ten_thousand_migrations_under_delay_and_duplication_lose_nothing);
    suite_add_tcase(suite, long_run);
    return suite;
}
