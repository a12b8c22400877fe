/* Gold that is on its way in a call is never lost or doubled. The base and the north are bases. */
#include "mesh.h"

enum {
    HEROES = 8,
    FIRST_GOLD = 1000
};

typedef struct market {
    mesh *net;
    ent_id ids[HEROES];
    uint32_t base_count;
    bool names_senders;
    uint32_t payments, unclaimed; /* the gold that has come back to no sender */
} market;

static void add_gold(ent_entity *hero, double amount)
{
    set_number(hero, "gold", number_of(hero, "gold") + amount);
}

static void pay(market *self, ent_entity *payer, ent_id payee, uint32_t amount)
{
    if (number_of(payer, "gold") < amount)
        return;
    add_gold(payer, -(double)amount);
    REQUIRE(call_id(payer->world, payee, "pay", amount) == ENT_OK);
    self->payments++;
}

/* Some pass a part on, so that handlers pay too. */
static bool receive(const void *table, const ent_call *call)
{
    market *self = (market *)table;
    uint32_t amount = *(const uint32_t *)call->arguments;
    add_gold(call->entity, amount);
    if (amount > 10 && ent_entity_state(call->entity) == ENT_STATE_ACTIVE)
        pay(self, call->entity, self->ids[mesh_roll(self->net, HEROES)], amount / 2);
    return amount != self->net->fatal_number; /* which the mesh's own handler must see */
}

static void refund(void *context, const ent_returned_call *call)
{
    uint32_t amount = *(const uint32_t *)call->arguments;
    REQUIRE(call->why != ENT_ERR_PEER);
    if (call->sender)
        add_gold(call->sender, amount);
    else
        ((market *)context)->unclaimed += amount;
}

static void on_start(node *at)
{
    market *self = at->mesh->user;
    REQUIRE(!ent_world_add_handler(at->world, &(ent_handler){.run = receive, .table = self}));
    REQUIRE(
        !ent_world_add_hooks(at->world, &(ent_hooks){.context = self, .on_call_returned = refund}));
}

static uint16_t roll_cell(mesh *net)
{
    return mesh_roll(net, 2) ? WEST : EAST;
}

static void restore(void *context, ent_entity *hero, ent_status why)
{
    (void)why;
    REQUIRE(!ent_entity_create_cell(hero, roll_cell(((node *)context)->mesh)));
}

static uint16_t base_of(const market *self, uint32_t hero)
{
    return hero % self->base_count ? NORTH : BASE;
}

static void open_market(market *self, uint64_t seed, uint32_t base_count)
{
    mesh *net = mesh_create(seed);
    *self = (market){net, .base_count = base_count, .names_senders = true};
    net->user = self;
    net->on_start = on_start;
    net->def.on_cell_gone = restore;
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        mesh_boot(net, process);
    for (uint32_t i = 0; i < HEROES; i++) {
        ent_entity *hero =
            ent_entity_create(net->nodes[base_of(self, i)].world, net->rig->schema->types[0]);
        self->ids[i] = hero->id;
        REQUIRE(!ent_entity_create_cell(hero, i < HEROES / 2 ? WEST : EAST));
    }
    mesh_play(net, 3);
    mesh_take_story(net);
}

static double gold_of(const market *self, uint32_t hero)
{
    return number_of(mesh_find(self->net, base_of(self, hero), self->ids[hero]), "gold");
}

static void pay_from_afar(market *self, ent_entity *payer, ent_id payee, uint32_t amount)
{
    ent_world_set_sender(payer->world, self->names_senders ? payer : nullptr, ENT_SIDE_CELL);
    pay(self, payer, payee, amount);
}

static void note_last_gold(void *gold, ent_entity *hero)
{
    *(double *)gold = number_of(hero, "gold");
}

/* A payment goes in each tick from the logout on, which either body may begin. */
START_TEST(a_payment_to_one_who_logs_out_arrives_or_comes_back)
{
    market self;
    open_market(&self, (uint64_t)_i, 1);
    mesh *net = self.net;
    ent_id payee = self.ids[HEROES - 1];
    double last_gold = 0;
    ck_assert_ok(ent_world_add_hooks(
        net->nodes[BASE].world, &(ent_hooks){.on_destroy = note_last_gold, .context = &last_gold}));
    net->most_delay_ticks = 2;
    ck_assert_ok(ent_entity_destroy(mesh_find(net, _i % 2 ? BASE : EAST, payee)));
    for (int tick = 0; tick < 60; tick++) {
        if (tick < 20)
            pay_from_afar(&self, mesh_find(net, WEST, self.ids[0]), payee, 10);
        mesh_play(net, 1);
    }
    ck_assert_mentions(net->story, "w:returned(pay,10,gone,sender)");
    ck_assert_double_eq(gold_of(&self, 0) + last_gold, 2 * FIRST_GOLD);
    mesh_stop(net);
}
END_TEST

START_TEST(it_follows_its_sender_and_goes_to_the_base_if_that_has_gone)
{
    market self;
    open_market(&self, 1, 1);
    mesh *net = self.net;
    ent_entity *payer = mesh_find(net, WEST, self.ids[0]);
    net->is_held[NORTH][BASE] = true;
    pay_from_afar(&self, payer, (ent_id)NORTH << 48 | 5, 10);
    ck_assert_ok(_i ? ent_entity_destroy(payer)
                    : ent_entity_teleport_across(payer, EAST, 0, nullptr));
    mesh_play(net, 5);
    mesh_take_story(net);
    net->is_held[NORTH][BASE] = false;
    mesh_play(net, 5);
    mesh_expect(net, _i ? "b:returned(pay,10,gone)" : "e:returned(pay,10,gone,sender)");
    ck_assert(_i ? self.unclaimed == 10 : gold_of(&self, 0) == (double)FIRST_GOLD);
    mesh_stop(net);
}
END_TEST

/* The north was never reached; or it was, and has stopped answering. */
START_TEST(a_lost_link_sends_back_what_it_had_and_says_if_that_may_have_run)
{
    mesh *net = mesh_start();
    ent_entity *hero = mesh_find(net, BASE, mesh_hero(net, BASE));
    if (_i)
        ent_cluster_connect(net->nodes[BASE].cluster, NORTH);
    mesh_play(net, 3);
    mesh_kill(net, NORTH);
    ent_world_set_sender(hero->world, hero, ENT_SIDE_BASE);
    ck_assert_ok(call_id(hero->world, (ent_id)NORTH << 48 | 5, "audit", 3));
    mesh_play(net, TIMEOUT_TICKS + 4);
    ck_assert_mentions(net->story, _i ? "b:lost(n,timeout) b:returned(audit,3,peer,sender)"
                                      : "b:lost(n,timeout) b:returned(audit,3,unsent,sender)");
    mesh_stop(net);
}
END_TEST

static void refund_after_limit(void *returns, const ent_returned_call *call)
{
    ck_assert_status(call->why, ENT_ERR_LIMIT);
    ++*(int *)returns;
}

START_TEST(a_call_that_crashes_three_cells_comes_back)
{
    market self;
    int returns = 0;
    open_market(&self, 1, 1);
    mesh *net = self.net;
    ent_world *base = net->nodes[BASE].world;
    ck_assert_ok(ent_world_add_hooks(
        base, &(ent_hooks){.context = &returns, .on_call_returned = refund_after_limit}));
    net->is_quiet = true;
    net->fatal_number = 7;
    ck_assert_ok(call_id(base, self.ids[0], "pay", 7));
    mesh_play(net, 20 * TIMEOUT_TICKS);
    ck_assert_int_eq(net->crashes, 3);
    ck_assert_int_eq(returns, 1);
    ck_assert_uint_eq(self.unclaimed, 7);
    ck_assert_ok(call_id(base, self.ids[0], "pay", 8));
    mesh_play(net, 5);
    ck_assert_double_eq(gold_of(&self, 0), FIRST_GOLD + 8);
    mesh_stop(net);
}
END_TEST

static void trade(market *self, int ticks)
{
    mesh *net = self->net;
    while (ticks--) {
        for (int process = WEST; process <= EAST; process++) {
            ent_world *world = net->nodes[process].world;
            /* So the order of the first writes is not that of the last. */
            for (ent_entity *each = nullptr;
                 world && (each = ent_world_next(world, nullptr, each));)
                ent_entity_teleport(each, 0, &(ent_vec3){(float)mesh_roll(net, 9), 0, 0});
            for (ent_entity *each = nullptr;
                 world && (each = ent_world_next(world, nullptr, each));) {
                if (!ent_has_body(each, ENT_SIDE_CELL))
                    continue;
                pay_from_afar(self, each, self->ids[mesh_roll(net, HEROES)],
                              1 + mesh_roll(net, 40));
                mesh_ghosts(each, roll_cell(net), 0);
                if (!mesh_roll(net, 6))
                    ent_entity_migrate(each, roll_cell(net));
            }
        }
        mesh_play(net, 1);
    }
}

/* A cell's process dies, is paused, or is cut off from one other in one or both directions. */
static void strike(market *self)
{
    mesh *net = self->net;
    uint16_t victim = roll_cell(net), other = (uint16_t)(BASE + mesh_roll(net, 4));
    uint32_t kind = mesh_roll(net, 5);
    if (kind == 0)
        mesh_kill(net, victim);
    net->nodes[victim].is_paused = kind == 4;
    net->is_cut[victim][other] = kind & 1;
    net->is_cut[other][victim] = kind & 2;
    trade(self, (int)mesh_roll(net, 3 * TIMEOUT_TICKS));
    memset(net->is_cut, 0, sizeof net->is_cut);
    net->nodes[victim].is_paused = false;
    if (kind == 0)
        mesh_boot(net, victim);
}

START_TEST(the_deaths_of_cells_leave_the_gold_as_it_was)
{
    market self;
    open_market(&self, mesh_seed(_i), _i % 4 ? 2 : 1);
    mesh *net = self.net;
    self.names_senders = _i % 3;
    net->is_quiet = true;
    net->most_delay_ticks = (uint32_t)_i % 3;
    net->loss_percent = _i % 5 < 2 ? 10 : 0;
    net->max_packet_bytes = _i % 2 ? 200 : 0;
    for (int i = 0; i < 8; i++) {
        strike(&self);
        trade(&self, 20);
    }
    mesh_play(net, 8 * TIMEOUT_TICKS);
    double gold = self.unclaimed;
    for (uint32_t i = 0; i < HEROES; i++)
        gold += gold_of(&self, i);
    ck_assert_double_eq(gold, HEROES * FIRST_GOLD);
    ck_assert_uint_gt(self.payments, 500);
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("payment");
    TCase *tests = tcase_create("payment");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, a_payment_to_one_who_logs_out_arrives_or_comes_back, 0, 6);
    tcase_add_loop_test(tests, it_follows_its_sender_and_goes_to_the_base_if_that_has_gone, 0, 2);
    tcase_add_loop_test(tests, a_lost_link_sends_back_what_it_had_and_says_if_that_may_have_run, 0,
                        2);
    tcase_add_test(tests, a_call_that_crashes_three_cells_comes_back);
    tcase_add_loop_test(tests, the_deaths_of_cells_leave_the_gold_as_it_was, 0, 30);
    suite_add_tcase(suite, tests);
    return suite;
}
