/* An entity passes from one client to another while calls to or from the first are on their way.
 * The second hears none of them, wherever they were. */
#include "mesh.h"

typedef struct handover {
    mesh *net;
    ent_id id;
    ent_entity *base;
    player *first, *second;
} handover;

/* Only the second client's calls are in the story. */
static handover begin(uint16_t process)
{
    handover self = {.net = mesh_start()};
    self.id = mesh_hero(self.net, process);
    self.base = mesh_find(self.net, BASE, self.id);
    self.first = mesh_connect(self.net, self.id, (ent_witness_def){}, nullptr);
    self.second = mesh_connect(self.net, 0, (ent_witness_def){}, nullptr);
    player_ignore_calls(self.first);
    mesh_play(self.net, 5);
    mesh_take_story(self.net);
    return self;
}

static void hand_over(const handover *self)
{
    ck_assert_ok(ent_witness_set_owned(self->second->witness, self->base));
}

static void finish(const handover *self, const char *story)
{
    memset(self->net->is_held, 0, sizeof self->net->is_held);
    mesh_play(self->net, 8);
    mesh_expect(self->net, story);
    ck_assert_ok(ent_witness_status(self->second->witness));
    mesh_stop(self->net);
}

START_TEST(a_bases_call_is_for_the_owner_of_that_moment)
{
    handover self = begin(_i ? WEST : BASE);
    ck_assert_ok(call_one(self.base, "tell", 1));
    hand_over(&self);
    ck_assert_ok(call_one(self.base, "tell", 2));
    hand_over(&self); /* which changes nothing */
    finish(&self, "c:tell(2)");
}
END_TEST

START_TEST(with_no_owner_it_is_refused)
{
    handover self = begin(_i ? WEST : BASE);
    ck_assert_ok(ent_witness_set_owned(self.first->witness, nullptr));
    ck_assert_status(call_one(self.base, "tell", 1), ENT_ERR_NOT_FOUND);
    hand_over(&self);
    finish(&self, "");
}
END_TEST

START_TEST(so_is_one_that_a_migrating_cell_holds)
{
    handover self = begin(_i ? WEST : BASE);
    ent_entity *cell = mesh_find(self.net, _i ? WEST : BASE, self.id);
    self.net->is_held[_i ? WEST : BASE][EAST] = true;
    ck_assert_ok(ent_entity_migrate(cell, EAST));
    ck_assert_ok(call_one(cell, "tell", 1));
    ck_assert_ok(call_one(self.base, "tell", 2));
    ck_assert_ok(call_id(self.net->nodes[NORTH].world, self.id, "tell", 3));
    mesh_play(self.net, 3);
    hand_over(&self);
    ck_assert_ok(call_one(self.base, "tell", 4));
    finish(&self,
           _i ? "w:depart w:ghost e:arrive c:tell(4)" : "b:depart b:ghost e:arrive c:tell(4)");
}
END_TEST

static bool answer(const void *table, const ent_call *call)
{
    (void)table;
    call_one(call->entity, "tell", *(const uint32_t *)call->arguments);
    return true;
}

START_TEST(the_last_owners_call_is_not_answered_to_the_next)
{
    handover self = begin(WEST);
    ck_assert_ok(ent_world_add_handler(self.net->nodes[WEST].world, &(ent_handler){.run = answer}));
    self.net->is_held[BASE][WEST] = true;
    ck_assert_ok(call_one(ent_replica_owned(self.first->replica), "order", 1));
    mesh_play(self.net, 2);
    hand_over(&self);
    mesh_play(self.net, 1);
    self.net->is_held[BASE][WEST] = false;
    mesh_play(self.net, 3);
    ck_assert_ok(call_one(ent_replica_owned(self.second->replica), "order", 2));
    finish(&self, "c:tell(2)");
}
END_TEST

START_TEST(the_last_owner_gets_nothing_more_though_the_base_has_not_ticked)
{
    handover self = begin(WEST);
    hand_over(&self);
    ent_entity *cell = mesh_find(self.net, WEST, self.id);
    set_number(cell, "gold", 5);
    self.net->nodes[BASE].is_stalled = true;
    mesh_play(self.net, 2);
    ck_assert_double_eq(number_of(ent_replica_owned(self.first->replica), "gold"), 1000);
    self.net->nodes[BASE].is_stalled = false;
    finish(&self, "");
}
END_TEST

/* A call that passes through the base has the view move before the base has ticked. */
START_TEST(the_next_owner_never_sees_what_the_base_removed_first)
{
    handover self = begin(WEST);
    ent_text letter = ent_text_of("private");
    ck_assert_ok(ent_map_put(ent_edit_named(self.base, "mail"), &(uint16_t){1}, &letter));
    mesh_play(self.net, 2);
    ck_assert_ok(ent_map_remove(ent_edit_named(self.base, "mail"), &(uint16_t){1}));
    hand_over(&self);
    self.net->nodes[BASE].is_stalled = true;
    ck_assert_ok(call_id(self.net->nodes[EAST].world, self.id, "poke", 1));
    mesh_play(self.net, 4);
    const ent_entity *own = ent_replica_owned(self.second->replica);
    ck_assert(own && same_values(self.base, own, ENT_PROPERTY_OWNER));
    self.net->nodes[BASE].is_stalled = false;
    finish(&self, "w:poke(1)");
}
END_TEST

/* With `_i`, the last owner has several too, and must not get what is written for the next. */
START_TEST(nor_does_a_next_owner_who_has_several_entities)
{
    handover self = begin(WEST);
    ent_id hero = mesh_hero(self.net, NORTH), other = mesh_hero(self.net, EAST);
    ent_text letter = ent_text_of("private");
    ent_cursor mail = ent_edit_named(self.base, "mail");
    ck_assert_ok(ent_map_put(mail, &(uint16_t){1}, &letter));
    ck_assert_ok(ent_witness_set_owned(self.second->witness, mesh_find(self.net, BASE, hero)));
    if (_i) {
        ck_assert_ok(ent_witness_set_owned(self.first->witness, mesh_find(self.net, BASE, other)));
        ck_assert_ok(ent_witness_add_owned(self.first->witness, self.base));
    }
    mesh_play(self.net, 12);
    ck_assert(same_values(self.base, player_copy(self.first, self.id), ENT_PROPERTY_OWNER));
    mail = ent_edit_named(self.base, "mail");
    ck_assert_ok(ent_map_remove(mail, &(uint16_t){1}));
    ck_assert_ok(ent_witness_add_owned(self.second->witness, self.base));
    ck_assert_ok(ent_map_put(mail, &(uint16_t){2}, &letter));
    self.net->nodes[BASE].is_stalled = true;
    ck_assert_ok(call_id(self.net->nodes[EAST].world, hero, "poke", 1));
    for (int tick = 0; tick < 10; tick++) {
        mesh_play(self.net, 1);
        const ent_entity *last = player_copy(self.first, self.id),
                         *next = player_copy(self.second, self.id);
        ck_assert(!last || !same_values(self.base, last, ENT_PROPERTY_OWNER));
        ck_assert(!next || same_values(self.base, next, ENT_PROPERTY_OWNER));
    }
    ck_assert_ptr_nonnull(player_copy(self.second, self.id));
    mesh_stop(self.net);
}
END_TEST

START_TEST(an_owner_who_returns_within_a_tick_has_a_view_again)
{
    handover self = begin(WEST);
    hand_over(&self);
    ck_assert_ok(call_one(self.base, "poke", 1));
    ck_assert_ok(ent_world_deliver(self.base->world));
    ck_assert_ok(ent_witness_set_owned(self.first->witness, self.base));
    mesh_play(self.net, 2);
    set_number(mesh_find(self.net, WEST, self.id), "gold", 5);
    mesh_play(self.net, 5);
    ck_assert_double_eq(number_of(ent_replica_owned(self.first->replica), "gold"), 5);
    finish(&self, "w:poke(1)");
}
END_TEST

START_TEST(a_call_to_all_in_the_tick_that_the_view_leaves_reaches_the_owner)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, BASE);
    mesh_connect(net, id, (ent_witness_def){}, nullptr);
    mesh_play(net, 5);
    ck_assert_ok(call_all(mesh_find(net, BASE, id), "shout", 1));
    ck_assert_ok(ent_entity_create_cell(mesh_find(net, BASE, id), WEST));
    mesh_play(net, 12);
    ck_assert_ptr_nonnull(strstr(mesh_take_story(net), "c:shout(1)"));
    mesh_stop(net);
}
END_TEST

/* The second entity's process hears of the call only after the client has. */
START_TEST(a_client_that_is_given_another_entity_hears_a_call_to_all_once)
{
    mesh *net = mesh_start();
    ent_id first = mesh_hero(net, WEST), crier = mesh_hero(net, WEST),
           second = mesh_hero(net, EAST);
    player *ann = mesh_connect(net, first, (ent_witness_def){.radius = 50}, nullptr);
    mesh_play(net, 5);
    ck_assert_ok(mesh_ghosts(mesh_find(net, WEST, crier), EAST, 0));
    mesh_play(net, 8);
    mesh_take_story(net);
    net->is_held[WEST][EAST] = true;
    ck_assert_ok(call_all(mesh_find(net, WEST, crier), "shout", 1));
    mesh_play(net, 4);
    mesh_expect(net, "c:shout(1)");
    ck_assert_ok(ent_witness_set_owned(ann->witness, mesh_find(net, BASE, second)));
    mesh_play(net, 8);
    net->is_held[WEST][EAST] = false;
    ck_assert_ok(call_all(mesh_find(net, WEST, crier), "shout", 2));
    mesh_play(net, 8);
    mesh_expect(net, "c:shout(2)");
    mesh_stop(net);
}
END_TEST

/* The ghost in the north is made late by a cell that has since moved, and misses the call. */
START_TEST(a_call_that_a_ghost_has_missed_is_not_made_up_for_to_a_later_viewer)
{
    mesh *net = mesh_start();
    ent_id crier = mesh_hero(net, WEST), hero = mesh_hero(net, NORTH);
    mesh_play(net, 5);
    net->is_held[WEST][NORTH] = true;
    ck_assert_ok(mesh_ghosts(mesh_find(net, WEST, crier), NORTH, 0));
    ck_assert_ok(ent_entity_migrate(mesh_find(net, WEST, crier), EAST));
    mesh_play(net, 10);
    ck_assert_ok(mesh_ghosts(mesh_find(net, EAST, crier), 0, 0));
    ck_assert_ok(call_all(mesh_find(net, EAST, crier), "shout", 1));
    mesh_play(net, 3);
    net->is_held[WEST][NORTH] = false;
    mesh_play(net, 3);
    ck_assert_ok(mesh_ghosts(mesh_find(net, EAST, crier), NORTH, 0));
    player *ann = mesh_connect(net, hero, (ent_witness_def){.radius = 50}, nullptr);
    mesh_play(net, 8);
    ck_assert_ptr_nonnull(player_copy(ann, crier));
    ck_assert_ok(ent_entity_migrate(mesh_find(net, NORTH, hero), EAST));
    mesh_play(net, 12);
    ck_assert_uint_eq(mesh_writer(net, hero), EAST);
    ck_assert_ptr_null(strstr(mesh_take_story(net), "shout"));
    mesh_stop(net);
}
END_TEST

/* The call waits for the handshake, in a view that never opens. */
START_TEST(a_call_that_waits_for_the_owner_outlives_the_cell)
{
    mesh *net = mesh_start();
    ent_id id = mesh_hero(net, WEST);
    player *ann = mesh_connect(net, id, (ent_witness_def){}, nullptr);
    ann->is_mute = true;
    mesh_play(net, 5);
    ck_assert_ok(call_one(mesh_find(net, WEST, id), "tell", 1));
    mesh_play(net, 2);
    net->is_held[BASE][WEST] = true;
    ann->is_mute = false;
    mesh_play(net, 5);
    ck_assert_ok(ent_entity_destroy_cell(mesh_find(net, BASE, id)));
    net->is_held[BASE][WEST] = false;
    mesh_play(net, 12);
    ck_assert_ptr_nonnull(strstr(mesh_take_story(net), "c:tell(1)"));
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("owner");
    TCase *tests = tcase_create("owner");
    tcase_add_loop_test(tests, a_bases_call_is_for_the_owner_of_that_moment, 0, 2);
    tcase_add_loop_test(tests, with_no_owner_it_is_refused, 0, 2);
    tcase_add_loop_test(tests, so_is_one_that_a_migrating_cell_holds, 0, 2);
    tcase_add_test(tests, the_last_owners_call_is_not_answered_to_the_next);
    tcase_add_test(tests, the_last_owner_gets_nothing_more_though_the_base_has_not_ticked);
    tcase_add_test(tests, the_next_owner_never_sees_what_the_base_removed_first);
    tcase_add_loop_test(tests, nor_does_a_next_owner_who_has_several_entities, 0, 2);
    tcase_add_test(tests, an_owner_who_returns_within_a_tick_has_a_view_again);
    tcase_add_test(tests, a_call_to_all_in_the_tick_that_the_view_leaves_reaches_the_owner);
    tcase_add_test(tests, a_client_that_is_given_another_entity_hears_a_call_to_all_once);
    tcase_add_test(tests, a_call_that_a_ghost_has_missed_is_not_made_up_for_to_a_later_viewer);
    tcase_add_test(tests, a_call_that_waits_for_the_owner_outlives_the_cell);
    suite_add_tcase(suite, tests);
    return suite;
}
