/* Replies between processes, the past of a ghost, and captures of a view that is built elsewhere.
 */
#include "mesh.h"
#include "support/buffer.h"

#include <entdef/capture.h>

static const char schema[] =
    "@entity Hero {\n"
    "  at: vec3 @position @all_clients @history(20), hp: u32 @all_clients\n"
    "  gold: u32 @base_and_client\n"
    "  @method heal(n: u32) -> u32 @cell @exposed\n"
    "  @method earn(n: u32) -> u32 @base @exposed\n"
    "}";
static const char *const fields[] = {"hp", "gold"};

typedef struct listener {
    const player *peer;
    uint32_t count, values;
    ent_status status;
} listener;

/* Zero is never answered. */
static bool add(const void *table, const ent_call *call)
{
    uint32_t n = *(const uint32_t *)call->arguments;
    uint32_t total = (uint32_t)number_of(call->entity, fields[call->index]) + n;
    (void)table;
    set_number(call->entity, fields[call->index], total);
    REQUIRE(!n || !ent_entity_answer(call->entity, call->index, call->ticket, &total));
    return true;
}

static void hear(const ent_reply *reply)
{
    listener *self = reply->context;
    self->count++;
    self->values += !reply->status;
    self->status = reply->status;
    if (self->peer && !reply->status)
        ck_assert_double_ge(
            number_of(player_copy(self->peer, reply->id), fields[*reply->method->name == 'e']),
            *(const uint32_t *)reply->value);
}

static mesh *begin()
{
    mesh *net = mesh_start_on(schema);
    net->is_quiet = true;
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        REQUIRE(!ent_world_add_handler(net->nodes[process].world,
                                       &(ent_handler){net->rig->schema->types[0], .run = add}));
    return net;
}

static void ask_from(mesh *net, uint16_t process, ent_id id, uint32_t n, listener *to)
{
    ck_assert_ok(ent_world_ask(net->nodes[process].world, net->rig->schema->types[0], id, 0,
                               (const void *[]){&n}, (ent_asker){hear, to, nullptr}));
}

START_TEST(every_caller_hears_after_the_state_while_the_cell_moves)
{
    mesh *net = begin();
    ent_id id = mesh_hero(net, WEST);
    listener server = {},
             owner = {mesh_connect(net, id, (ent_witness_def){.unreliable = _i}, schema),
                      .count = 0};
    mesh_play(net, 10);
    net->most_delay_ticks = 2;
    net->loss_percent = 20;
    for (uint32_t i = 0; i < 200; i++) {
        uint16_t writer = mesh_writer(net, id);
        if (writer && i % 20 == 0)
            ent_entity_migrate(mesh_find(net, writer, id), (uint16_t)(BASE + mesh_roll(net, 4)));
        ask_from(net, (uint16_t)(BASE + i % 4), id, 1, &server);
        ck_assert_ok(ent_entity_ask(player_copy(owner.peer, id), i % 2,
                                    (const void *[]){&(uint32_t){1}},
                                    (ent_asker){hear, &owner, nullptr}));
        mesh_play(net, 1);
    }
    mesh_play(net, 100);
    ck_assert_uint_eq(server.values, 200);
    ck_assert_uint_eq(owner.values, 200);
    mesh_stop(net);
    ck_assert_uint_eq(server.count + owner.count, 400);
}
END_TEST

START_TEST(a_caller_hears_that_the_entity_or_its_process_has_gone)
{
    mesh *net = begin();
    ent_id id = mesh_hero(net, WEST);
    listener caller = {};
    mesh_play(net, 5);
    ask_from(net, _i == 2 ? BASE : EAST, id + (_i == 0), 0, &caller);
    mesh_play(net, 5);
    if (_i == 1)
        ck_assert_ok(ent_entity_destroy(mesh_find(net, BASE, id)));
    if (_i == 2)
        mesh_kill(net, WEST);
    mesh_play(net, 2 * TIMEOUT_TICKS);
    ck_assert_uint_eq(caller.count, 1);
    ck_assert_status(caller.status, _i == 2 ? ENT_ERR_PEER : ENT_ERR_NOT_FOUND);
    mesh_stop(net);
}
END_TEST

static bool hold(const void *table, const ent_call *call)
{
    (void)table;
    *(uint64_t *)call->context = call->ticket;
    return true;
}

START_TEST(an_answer_to_a_process_that_has_started_again_is_not_taken_for_a_new_one)
{
    mesh *net = mesh_start_on(schema);
    ent_id id = mesh_hero(net, WEST);
    uint64_t ticket = 0, first = 0;
    listener callers[2] = {};
    REQUIRE(!ent_world_add_handler(
        net->nodes[WEST].world,
        &(ent_handler){net->rig->schema->types[0], .run = hold, .context = &ticket}));
    for (int life = 0; life < 2; life++) {
        first = ticket;
        mesh_kill(net, EAST);
        mesh_boot(net, EAST);
        ask_from(net, EAST, id, 0, &callers[life]);
        mesh_play(net, 10);
    }
    ck_assert_ok(ent_entity_answer(mesh_find(net, WEST, id), 0, first, &(uint32_t){1}));
    mesh_play(net, 10);
    ck_assert_uint_eq(callers[1].count, 0);
    ck_assert_ok(ent_entity_answer(mesh_find(net, WEST, id), 0, ticket, &(uint32_t){2}));
    mesh_play(net, 10);
    ck_assert_uint_eq(callers[1].values, 1);
    mesh_stop(net);
}
END_TEST

START_TEST(a_ghost_has_a_past_that_does_not_slide_across_a_teleport)
{
    mesh *net = begin();
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 5);
    ent_entity *cell = mesh_find(net, WEST, id);
    ck_assert_ok(mesh_ghosts(cell, EAST, 0));
    mesh_play(net, 5);
    move_to(cell, 1, 0);
    mesh_play(net, 1);
    ck_assert_ok(ent_entity_teleport(cell, 0, &(ent_vec3){2, 0, 0}));
    mesh_play(net, 5);
    const ent_entity *ghost = mesh_find(net, EAST, id);
    uint32_t bit = (uint32_t)(ent_layout_find_property(ghost->type->layout, "at") -
                              ghost->type->layout->properties),
             seen = 0;
    for (int halves = 0; halves < 20; halves++) {
        ent_vec3 at;
        ck_assert_ok(ent_entity_past(
            ghost, bit, (double)ent_world_tick_count(ghost->world) - halves / 2.0, &at));
        seen |= 1u << (int)(2 * at.x);
    }
    ck_assert_uint_eq(seen, 1 | 2 | 4 | 16); /* 0, 0.5, 1 and 2 */
    mesh_stop(net);
}
END_TEST

static void keep(void *context, const void *bytes, size_t size)
{
    buffer_add_bytes(context, bytes, size);
}

START_TEST(a_capture_starts_late_and_its_ticks_run_on_as_the_view_moves)
{
    mesh *net = begin();
    buffer capture = {.memory = &net->rig->memory};
    mesh_kill(net, EAST);
    mesh_play(net, 100);
    mesh_boot(net, EAST); /* so it has had fewer ticks */
    ent_id id = mesh_hero(net, WEST);
    player *peer = mesh_connect(net, id, (ent_witness_def){.unreliable = _i}, schema);
    mesh_play(net, 10);
    set_number(mesh_find(net, BASE, id), "gold", 7);
    mesh_play(net, 10);
    ck_assert_ok(ent_witness_record(peer->witness, (ent_recorder){keep, &capture}));
    for (int i = 1; i <= 60; i++) {
        ent_entity *cell = mesh_find(net, mesh_writer(net, id), id);
        if (cell)
            set_number(cell, "hp", i);
        if (i == 20)
            ck_assert_ok(ent_entity_migrate(cell, EAST));
        mesh_play(net, 1);
        ck_assert_double_eq_tol((double)ent_replica_tick(peer->replica),
                                (double)ent_world_tick_count(net->nodes[BASE].world),
                                i < 5 ? 14 : 8);
    }
    mesh_play(net, 5);

    ent_replica *replica =
        ent_replica_create(&(ent_replica_def){.schema = rig_schema(net->rig, schema, true)});
    ent_playback playback;
    ck_assert_ok(ent_playback_open(&playback, replica, capture.bytes, capture.size));
    ck_assert_ok(ent_playback_advance(&playback, UINT64_MAX));
    const ent_entity *hero = ent_world_find(ent_replica_world(replica), id);
    ck_assert(hero && number_of(hero, "gold") == 7 && number_of(hero, "hp") == 60);
    ent_replica_destroy(replica);
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("reply");
    TCase *tests = tcase_create("reply");
    tcase_add_loop_test(tests, every_caller_hears_after_the_state_while_the_cell_moves, 0, 2);
    tcase_add_loop_test(tests, a_caller_hears_that_the_entity_or_its_process_has_gone, 0, 3);
    tcase_add_loop_test(tests, a_capture_starts_late_and_its_ticks_run_on_as_the_view_moves, 0, 2);
    tcase_add_test(tests, an_answer_to_a_process_that_has_started_again_is_not_taken_for_a_new_one);
    tcase_add_test(tests, a_ghost_has_a_past_that_does_not_slide_across_a_teleport);
    suite_add_tcase(suite, tests);
    return suite;
}
