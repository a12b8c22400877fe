/* Two bases on one database, in a cluster with two cells. */
#include "mesh.h"

#undef REQUIRE
#include "server.h"

enum {
    OTHER_BASE = NORTH
};

typedef struct realm {
    mesh *net;
    vault *db;
    ent_store *stores[PROCESS_END];
    ent_id id; /* of a hero that BASE made, and that is not loaded */
} realm;

static void open_base(realm *self, uint16_t process)
{
    ent_store_def def = vault_def(self->db, self->net->nodes[process].world);
    self->stores[process] = ent_store_open(&def, &self->db->error);
    ck_assert_msg(self->stores[process], "%s", self->db->error.message);
}

static void close_base(realm *self, uint16_t process)
{
    ck_assert_ok(ent_store_close(self->stores[process]));
    self->stores[process] = nullptr;
}

static void log_out(const realm *self, uint16_t process)
{
    ck_assert_ok(ent_entity_destroy(mesh_find(self->net, process, self->id)));
    mesh_play(self->net, 10);
    ck_assert_ok(ent_store_save(self->stores[process]));
}

static ent_entity *log_in(const realm *self, uint16_t process)
{
    ent_entity *hero;
    ck_assert_ok(ent_store_load(self->stores[process], nullptr, self->id, &hero));
    mesh_take_story(self->net);
    return hero;
}

static realm start_realm()
{
    realm self = {.net = mesh_start(), .db = vault_start(nullptr)};
    open_base(&self, BASE);
    open_base(&self, OTHER_BASE);
    self.id = mesh_hero(self.net, BASE);
    ck_assert_ok(ent_store_add(self.stores[BASE], mesh_find(self.net, BASE, self.id)));
    log_out(&self, BASE);
    return self;
}

static void stop_realm(realm self)
{
    close_base(&self, BASE);
    close_base(&self, OTHER_BASE);
    mesh_stop(self.net);
    vault_stop(self.db);
}

static void audit_from(const realm *self, uint16_t process, uint32_t n)
{
    ck_assert_ok(call_id(self->net->nodes[process].world, self->id, "audit", n));
}

static uint64_t dropped_in(const realm *self, uint16_t process)
{
    return ent_cluster_get_stats(self->net->nodes[process].cluster).dropped_calls;
}

START_TEST(a_call_finds_the_base_that_has_loaded_its_entity)
{
    realm self = start_realm();
    log_in(&self, OTHER_BASE);
    /* A process that has heard from no base sends to the one that made the id. */
    audit_from(&self, WEST, 1);
    mesh_play(self.net, 10);
    audit_from(&self, BASE, 2);
    mesh_play(self.net, 10);
    audit_from(&self, WEST, 3);
    mesh_play(self.net, 10);
    mesh_expect(self.net, "n:audit(1) n:audit(2) n:audit(3)");
    log_out(&self, OTHER_BASE);
    audit_from(&self, WEST, 4);
    mesh_play(self.net, 10);
    ck_assert_uint_eq(dropped_in(&self, WEST), 1);
    log_in(&self, BASE);
    audit_from(&self, WEST, 5);
    mesh_play(self.net, 10);
    audit_from(&self, OTHER_BASE, 6);
    mesh_play(self.net, 10);
    mesh_expect(self.net, "b:audit(5) b:audit(6)");
    stop_realm(self);
}
END_TEST

START_TEST(it_does_so_when_the_base_that_made_the_id_has_gone)
{
    realm self = start_realm();
    ent_cluster_connect(self.net->nodes[WEST].cluster, OTHER_BASE);
    close_base(&self, BASE);
    mesh_kill(self.net, BASE);
    mesh_play(self.net, 10);
    /* The first call comes too early. The second is made while that search waits for the dead. */
    audit_from(&self, WEST, 1);
    mesh_play(self.net, 5);
    log_in(&self, OTHER_BASE);
    audit_from(&self, WEST, 2);
    mesh_play(self.net, 2 * TIMEOUT_TICKS);
    ck_assert_mentions(mesh_take_story(self.net), "n:audit(2)");
    ck_assert_uint_eq(dropped_in(&self, WEST), 1);
    stop_realm(self);
}
END_TEST

static bool count_in_order(const void *table, const ent_call *call)
{
    uint32_t *last = (uint32_t *)table;
    REQUIRE(*(const uint32_t *)call->arguments == ++*last);
    return true;
}

START_TEST(calls_keep_their_order_under_loss_and_while_a_ghost_comes)
{
    realm self = start_realm();
    uint32_t last = 0, sent = 0;
    ent_cluster_connect(self.net->nodes[EAST].cluster, BASE);
    mesh_play(self.net, 10);
    self.net->is_quiet = true;
    self.net->loss_percent = 20;
    self.net->most_delay_ticks = 3;
    for (int round = 0; round < 20; round++) {
        uint16_t base = round % 2 ? BASE : OTHER_BASE;
        if (round < 2)
            ck_assert_ok(
                ent_world_add_handler(self.net->nodes[base].world,
                                      &(ent_handler){.run = count_in_order, .table = &last}));
        ck_assert_ok(mesh_ghosts(log_in(&self, base), round % 3 ? EAST : 0, 0));
        for (int tick = 0; tick < 15; tick++) {
            audit_from(&self, EAST, ++sent);
            mesh_play(self.net, 1);
        }
        mesh_play(self.net, 30);
        log_out(&self, base);
        mesh_play(self.net, 30);
        ck_assert_uint_eq(last, sent);
    }
    stop_realm(self);
}
END_TEST

/* The base begins the logout, or the cell does. */
START_TEST(a_quick_second_login_is_told_to_wait_for_the_first_to_end)
{
    realm self = start_realm();
    ent_entity *hero = log_in(&self, BASE), *again;
    ck_assert_ok(ent_entity_create_cell(hero, WEST));
    mesh_play(self.net, 5);
    set_number(mesh_find(self.net, WEST, self.id), "gold", 7);
    ck_assert_ok(ent_entity_destroy(_i ? mesh_find(self.net, WEST, self.id) : hero));
    mesh_play(self.net, 1);
    ck_assert_status(ent_store_load(self.stores[BASE], nullptr, self.id, &again),
                     ENT_ERR_ELSEWHERE);
    ck_assert_mentions(ent_store_message(self.stores[BASE]), "is waiting for its cell to end");
    ent_witness *owner = ent_witness_create(hero->world, &(ent_witness_def){});
    ck_assert_status(ent_witness_set_owned(owner, hero), ENT_ERR_STATE);
    mesh_play(self.net, 3);
    again = log_in(&self, BASE);
    ck_assert_ok(ent_witness_set_owned(owner, again));
    mesh_play(self.net, 5);
    ck_assert(ent_witness_owned(owner) == again && number_of(again, "gold") == 7);
    stop_realm(self);
}
END_TEST

START_TEST(a_base_saves_the_space_of_a_cell_that_is_elsewhere)
{
    realm self = start_realm();
    ck_assert_ok(ent_entity_create_cell(log_in(&self, BASE), WEST));
    mesh_play(self.net, 10);
    static const char where[] = "SELECT \"@space\", \"at.x\" FROM \"Hero\"";
    ck_assert_ok(ent_entity_set_space(mesh_find(self.net, WEST, self.id), 7));
    mesh_play(self.net, 10);
    ck_assert_ok(ent_store_save(self.stores[BASE]));
    ck_assert_str_eq(vault_sql(self.db, where), "7|0");
    ck_assert_ok(ent_entity_teleport_across(mesh_find(self.net, WEST, self.id), EAST, 0, nullptr));
    mesh_play(self.net, 20);
    ck_assert_ok(ent_store_save(self.stores[BASE]));
    ck_assert_str_eq(vault_sql(self.db, where), "0|0");
    /* No save has the one without the other. */
    ck_assert_ok(ent_entity_teleport_across(mesh_find(self.net, EAST, self.id), BASE, 8,
                                            &(ent_vec3){8, 0, 0}));
    for (int tick = 0; tick < 40; tick++) {
        if (tick == 20)
            ck_assert_ok(ent_entity_teleport_across(mesh_find(self.net, BASE, self.id), WEST, 9,
                                                    &(ent_vec3){9, 0, 0}));
        mesh_play(self.net, 1);
        ck_assert_ok(ent_store_save(self.stores[BASE]));
        ck_assert_str_eq(vault_sql(self.db, "SELECT \"@space\" = \"at.x\" FROM \"Hero\""), "t");
    }
    log_out(&self, BASE);
    ck_assert_uint_eq(ent_entity_space(log_in(&self, OTHER_BASE)), 9);
    stop_realm(self);
}
END_TEST

static void restore(void *context, ent_entity *hero, ent_status why)
{
    (void)context, (void)why;
    ck_assert_ok(ent_entity_create_cell(hero, WEST));
}

/* Its sender has logged out meanwhile, and the base starts again before that one logs in. */
START_TEST(a_saved_call_that_crashes_three_cells_waits_for_its_sender)
{
    realm self = {mesh_start_on("@entity Hero { gold: u32 @persistent,"
                                " @method pay(n: u32) @cell @persistent }"),
                  .db = vault_start(nullptr)};
    mesh *net = self.net;
    net->def.on_cell_gone = restore;
    mesh_kill(net, BASE);
    mesh_boot(net, BASE);
    open_base(&self, BASE);
    self.id = mesh_hero(net, BASE);
    ent_entity *payer = mesh_find(net, BASE, self.id);
    ent_entity *payee = mesh_find(net, BASE, mesh_hero(net, WEST));
    ck_assert(!ent_store_add(self.stores[BASE], payer) && !ent_store_add(self.stores[BASE], payee));
    net->fatal_number = 7;
    ent_world_set_sender(payer->world, payer, ENT_SIDE_BASE);
    ck_assert_ok(call_id(payer->world, payee->id, "pay", 7));
    log_out(&self, BASE);
    for (int round = 0; round < 6; round++) {
        mesh_play(net, 3 * TIMEOUT_TICKS);
        ck_assert_ok(ent_store_save(self.stores[BASE]));
    }
    ck_assert_int_eq(net->crashes, 3);
    close_base(&self, BASE);
    mesh_kill(net, BASE);
    mesh_boot(net, BASE);
    open_base(&self, BASE);
    log_in(&self, BASE);
    mesh_play(net, 1);
    ck_assert_mentions(net->story, "b:returned(pay,7,limit,sender)");
    close_base(&self, BASE);
    ck_assert_str_eq(vault_sql(self.db, "TABLE entdef_calls"), "");
    stop_realm(self);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("cluster");
    tcase_add_test(tests, a_call_finds_the_base_that_has_loaded_its_entity);
    tcase_add_test(tests, it_does_so_when_the_base_that_made_the_id_has_gone);
    tcase_add_test(tests, calls_keep_their_order_under_loss_and_while_a_ghost_comes);
    tcase_add_loop_test(tests, a_quick_second_login_is_told_to_wait_for_the_first_to_end, 0, 2);
    tcase_add_test(tests, a_base_saves_the_space_of_a_cell_that_is_elsewhere);
    tcase_add_test(tests, a_saved_call_that_crashes_three_cells_waits_for_its_sender);
    Suite *suite = suite_create("cluster");
    suite_add_tcase(suite, tests);
    return suite;
}
