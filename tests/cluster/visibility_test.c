/* Groups, several owned entities and viewers' calls, when the cells are in different processes. */
#include "mesh.h"

static const char schema[] = "@entity Hero @hidden(stealthed) {\n"
                             "  at: vec3 @position @all_clients,\n"
                             "  team: u32 @cell_public, stealthed: bool @cell_public,\n"
                             "  mana: u16 @all_clients @group(team), gold: u32 @own_client,\n"
                             "  @method order(n: u32) @cell @exposed,\n"
                             "  @method greet(n: u32) @cell @exposed(viewers),\n"
                             "  @method tell(n: u32) @client,\n"
                             "}\n";

/* A player in the west; and another hero in the east, with a ghost in the west. */
typedef struct meeting {
    mesh *net;
    player *ann;
    ent_id other;
} meeting;

static ent_entity *cell_of(const mesh *net, ent_id id)
{
    return mesh_find(net, mesh_writer(net, id), id);
}

static meeting begin()
{
    meeting self = {.net = mesh_start_on(schema)};
    ent_id hero = mesh_hero(self.net, WEST);
    self.other = mesh_hero(self.net, EAST);
    self.ann = mesh_connect(self.net, hero, (ent_witness_def){.radius = 50}, schema);
    mesh_play(self.net, 5);
    ent_entity *other = cell_of(self.net, self.other);
    set_number(other, "team", 2);
    set_number(other, "mana", 70);
    set_number(other, "gold", 900);
    ck_assert_ok(mesh_ghosts(other, WEST, NORTH));
    mesh_play(self.net, 8);
    mesh_take_story(self.net);
    return self;
}

static double seen(const player *viewer, ent_id id, const char *name)
{
    REQUIRE(player_copy(viewer, id));
    return number_of(player_copy(viewer, id), name);
}

static void move_cell(const meeting *self, ent_id id, uint16_t process)
{
    ck_assert_ok(ent_entity_migrate(cell_of(self->net, id), process));
    mesh_play(self->net, 12);
    mesh_take_story(self->net);
}

static bool hear_caller(const void *table, const ent_call *call)
{
    *(ent_id *)table = call->caller;
    return false;
}

START_TEST(a_viewers_call_reaches_the_real_entity_and_names_the_caller)
{
    meeting self = begin();
    ent_id caller = 0;
    ck_assert_ok(ent_world_add_handler(self.net->nodes[EAST].world,
                                       &(ent_handler){.run = hear_caller, .table = &caller}));
    ck_assert_ok(call_one(player_copy(self.ann, self.other), "greet", 1));
    mesh_play(self.net, 8);
    mesh_expect(self.net, "e:greet(1)");
    ck_assert_uint_eq(caller, self.ann->id);

    /* The client has yet to learn that it no longer sees the entity. */
    self.ann->is_deaf = true;
    set_number(cell_of(self.net, self.other), "stealthed", 1);
    mesh_play(self.net, 8);
    ck_assert_ok(call_one(player_copy(self.ann, self.other), "greet", 2));
    mesh_play(self.net, 8);
    mesh_expect(self.net, "");
    mesh_stop(self.net);
}
END_TEST

START_TEST(a_group_that_the_server_gave_goes_with_the_view)
{
    meeting self = begin();
    ck_assert(seen(self.ann, self.other, "mana") == 0);
    ent_witness *view = ent_entity_witness(cell_of(self.net, self.ann->id));
    ck_assert_ok(ent_witness_join_group(view, "team", 2));
    move_cell(&self, self.ann->id, NORTH);
    set_number(cell_of(self.net, self.other), "mana", 71);
    mesh_play(self.net, 8);
    ck_assert(seen(self.ann, self.other, "mana") == 71);
    view = ent_entity_witness(cell_of(self.net, self.ann->id));
    ck_assert_ok(ent_witness_leave_group(view, "team", 2));
    mesh_play(self.net, 8);
    ck_assert(seen(self.ann, self.other, "mana") == 0);
    mesh_stop(self.net);
}
END_TEST

START_TEST(a_pet_in_another_cell_has_its_private_fields_and_its_calls)
{
    meeting self = begin();
    ck_assert_ok(ent_witness_add_owned(self.ann->witness, mesh_find(self.net, BASE, self.other)));
    mesh_play(self.net, 12);
    const uint16_t places[] = {NORTH, WEST, EAST};
    const char *stories[] = {"n:order(1) c:tell(2)", "w:order(1) c:tell(2)",
                             "e:order(1) c:tell(2)"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        move_cell(&self, self.other, places[i]);
        set_number(cell_of(self.net, self.other), "gold", (double)i + 1);
        ck_assert_ok(call_one(player_copy(self.ann, self.other), "order", 1));
        mesh_play(self.net, 8);
        ck_assert_ok(call_one(cell_of(self.net, self.other), "tell", 2));
        mesh_play(self.net, 8);
        mesh_expect(self.net, stories[i]);
        ck_assert(seen(self.ann, self.other, "gold") == (double)i + 1);
    }
    mesh_stop(self.net);
}
END_TEST

/* The first owner's process hears of the change only after the new secret is written. */
START_TEST(a_pets_new_secrets_go_to_its_new_owner_alone)
{
    meeting self = begin();
    ent_entity *pet = mesh_find(self.net, BASE, self.other);
    player *bob = mesh_connect(self.net, mesh_hero(self.net, NORTH), (ent_witness_def){}, schema);
    ck_assert_ok(ent_witness_add_owned(self.ann->witness, pet));
    mesh_play(self.net, 12);
    ck_assert(seen(self.ann, self.other, "gold") == 900);
    self.net->is_held[BASE][WEST] = true;
    ck_assert_ok(ent_witness_add_owned(bob->witness, pet));
    mesh_play(self.net, 4);
    set_number(cell_of(self.net, self.other), "gold", 901);
    for (int tick = 0; tick < 24; tick++) {
        self.net->is_held[BASE][WEST] = tick < 12;
        mesh_play(self.net, 1);
        const ent_entity *copy = player_copy(self.ann, self.other);
        ck_assert(!copy || number_of(copy, "gold") != 901);
    }
    ck_assert(seen(bob, self.other, "gold") == 901 && seen(self.ann, self.other, "gold") == 0);
    mesh_stop(self.net);
}
END_TEST

/* Both views are in one process, and the pet's cell is the last to hear of the change. */
START_TEST(a_pets_new_owner_gets_nothing_that_was_for_the_last)
{
    meeting self = begin();
    ent_entity *pet = mesh_find(self.net, BASE, self.other);
    player *bob = mesh_connect(self.net, mesh_hero(self.net, WEST), (ent_witness_def){}, schema);
    ck_assert_ok(ent_witness_add_owned(self.ann->witness, pet));
    mesh_play(self.net, 12);
    mesh_take_story(self.net);
    self.net->is_held[BASE][EAST] = true;
    ck_assert_ok(ent_witness_add_owned(bob->witness, pet));
    mesh_play(self.net, 4);
    ck_assert_ok(call_one(cell_of(self.net, self.other), "tell", 1));
    for (int tick = 0; tick < 8; tick++) {
        mesh_play(self.net, 1);
        const ent_entity *copy = player_copy(bob, self.other);
        ck_assert(!copy || number_of(copy, "gold") != 900);
    }
    set_number(cell_of(self.net, self.other), "gold", 901);
    self.net->is_held[BASE][EAST] = false;
    mesh_play(self.net, 12);
    mesh_expect(self.net, "");
    ck_assert(seen(bob, self.other, "gold") == 901);
    mesh_stop(self.net);
}
END_TEST

START_TEST(a_call_to_all_from_before_the_handshake_is_not_made_up_for_later)
{
    mesh *net = mesh_start_on(schema);
    ent_id hero = mesh_hero(net, BASE), pet = mesh_hero(net, BASE);
    player *ann = mesh_connect(net, hero, (ent_witness_def){}, schema);
    ck_assert_ok(ent_witness_add_owned(ann->witness, mesh_find(net, BASE, pet)));
    ck_assert_ok(ent_entity_set_ghosts(mesh_find(net, BASE, pet), &(uint16_t){EAST}, 1));
    ann->is_mute = true;
    mesh_play(net, 4);
    ck_assert_ok(call_all(mesh_find(net, BASE, pet), "tell", 1));
    mesh_play(net, 2);
    ann->is_mute = false;
    mesh_play(net, 8);
    ck_assert_ptr_nonnull(player_copy(ann, pet));
    ck_assert_ok(ent_entity_migrate(mesh_find(net, BASE, hero), WEST));
    mesh_play(net, 16);
    ck_assert_ptr_null(strstr(mesh_take_story(net), "tell"));
    mesh_stop(net);
}
END_TEST

START_TEST(those_in_no_space_are_not_seen_from_there)
{
    mesh *net = mesh_start_on(schema);
    mesh_hero(net, WEST);
    player *peer = mesh_connect(net, 0, (ent_witness_def){.radius = 50}, schema);
    ent_witness_set_viewpoint(peer->witness, &(ent_viewpoint){.space = ENT_NO_SPACE});
    mesh_play(net, 8);
    ck_assert_int_eq(peer->enters, 0);
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("visibility");
    tcase_add_test(tests, a_viewers_call_reaches_the_real_entity_and_names_the_caller);
    tcase_add_test(tests, a_group_that_the_server_gave_goes_with_the_view);
    tcase_add_test(tests, a_pet_in_another_cell_has_its_private_fields_and_its_calls);
    tcase_add_test(tests, a_pets_new_secrets_go_to_its_new_owner_alone);
    tcase_add_test(tests, a_pets_new_owner_gets_nothing_that_was_for_the_last);
    tcase_add_test(tests, a_call_to_all_from_before_the_handshake_is_not_made_up_for_later);
    Suite *suite = suite_create("visibility");
    tcase_add_test(tests, those_in_no_space_are_not_seen_from_there);
    suite_add_tcase(suite, tests);
    return suite;
}
