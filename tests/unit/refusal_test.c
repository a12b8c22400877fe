/* Calls that the headers say are refused: each gives its status, and leaves things as they were. */
#include "rig.h"

#include <math.h>

static const char schema[] = "@entity Unit {\n"
                             "  at: vec3 @all_clients @position, hp: i32 @all_clients\n"
                             "  @method rest() @cell\n"
                             "}";

static bool take_call(const void *table, const ent_call *call)
{
    return table || call;
}

START_TEST(a_def_that_cannot_work_makes_nothing)
{
    rig *game = rig_start(schema);
    ent_schema later = *game->schema;
    later.tables_version++;
    ck_assert_ptr_null(ent_world_create(nullptr));
    ck_assert_ptr_null(ent_world_create(&(ent_world_def){}));
    ck_assert_ptr_null(ent_world_create(&(ent_world_def){.schema = &later}));

    ent_replica_def def = {.schema = game->schema};
    ck_assert_ptr_null(ent_replica_create(&def));
    def.schema = rig_schema(game, schema, true);
    def.max_packet_bytes = ENT_MIN_PACKET_BYTES - 1;
    ck_assert_ptr_null(ent_replica_create(&def));
    def.max_packet_bytes = ENT_MAX_PACKET_BYTES + 1;
    ck_assert_ptr_null(ent_replica_create(&def));
    rig_stop(game);
}
END_TEST

START_TEST(what_belongs_to_another_world_is_no_argument)
{
    rig *game = rig_start(schema), *other = rig_start(schema);
    client *peer = rig_join(game, (ent_witness_def){});
    ent_entity *stranger = rig_create(other, "Unit");
    ck_assert_status(ent_witness_set_owned(peer->witness, stranger), ENT_ERR_ARGUMENT);
    ck_assert_status(ent_witness_show(peer->witness, stranger, 0), ENT_ERR_ARGUMENT);
    ck_assert_status(ent_witness_set_view(peer->witness, &(ent_sight){stranger, 0}, 1),
                     ENT_ERR_ARGUMENT);
    ck_assert_status(ent_world_call(game->world, stranger->type, 1, 0, ENT_REACH_ONE, nullptr),
                     ENT_ERR_ARGUMENT);
    ent_handler handler = {.type = stranger->type, .run = take_call};
    ck_assert_status(ent_world_add_handler(game->world, &handler), ENT_ERR_ARGUMENT);
    handler = (ent_handler){.component = &(ent_component){.name = "Stray"}, .run = take_call};
    ck_assert_status(ent_world_add_handler(game->world, &handler), ENT_ERR_ARGUMENT);
    rig_play(game, 1);
    ck_assert_int_eq(peer->enters, 0);
    rig_stop(other);
    rig_stop(game);
}
END_TEST

START_TEST(a_view_keeps_its_settings_when_new_ones_are_refused)
{
    rig *game = rig_start(schema);
    client *peer = rig_join(game, (ent_witness_def){.radius = 10});
    ent_entity *near = rig_create_at(game, "Unit", 5, 0), *far = rig_create_at(game, "Unit", 50, 0);
    ck_assert_status(ent_witness_set_radius(peer->witness, NAN, 0), ENT_ERR_RANGE);
    ck_assert_status(ent_witness_set_radius(peer->witness, 100, -1), ENT_ERR_RANGE);
    static ent_sight sights[ENT_MAX_IN_VIEW + 1];
    for (size_t i = 0; i < COUNT_OF(sights); i++)
        sights[i].entity = far;
    ck_assert_status(ent_witness_set_view(peer->witness, sights, COUNT_OF(sights)), ENT_ERR_LIMIT);
    rig_play(game, 1);
    ck_assert_ptr_nonnull(client_copy(peer, near));
    ck_assert_ptr_null(client_copy(peer, far));
    rig_stop(game);
}
END_TEST

static ent_status act_while_listening(void *context, ent_entity *const *changes, size_t count)
{
    ent_entity *made;
    *(size_t *)context += count;
    ck_assert_status(ent_entity_call(changes[0], 0, ENT_REACH_ONE, nullptr), ENT_ERR_STATE);
    ck_assert_status(ent_entity_restore(changes[0]->world, changes[0]->type, 99, &made),
                     ENT_ERR_STATE);
    return ENT_OK;
}

START_TEST(a_listener_can_neither_call_nor_create)
{
    rig *game = rig_start(schema);
    size_t heard = 0;
    ent_listener listener = {.on_tick = act_while_listening, .context = &heard};
    ent_world_listen(game->world, &listener);
    rig_create(game, "Unit");
    rig_play(game, 1);
    ck_assert_uint_eq(heard, 1);
    ck_assert_uint_eq(ent_world_entity_count(game->world), 1);
    rig_stop(game);
}
END_TEST

START_TEST(a_serializer_needs_an_audience_and_room)
{
    rig *game = rig_start(schema);
    ent_entity *unit = rig_create(game, "Unit");
    uint8_t bytes[64] = {};
    ent_reader in = ent_reader_of(bytes, sizeof bytes);
    ck_assert_status(ent_decode(unit, ENT_AUDIENCE_COUNT, &in), ENT_ERR_ARGUMENT);
    ent_writer out = ent_writer_of(bytes, 0);
    ck_assert_status(ent_encode_dirty(unit, ENT_AUDIENCE_OWNER, &out), ENT_ERR_FULL);
    ck_assert_uint_eq(ent_writer_size(&out), 0);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("refusal");
    tcase_add_test(tests, a_def_that_cannot_work_makes_nothing);
    tcase_add_test(tests, what_belongs_to_another_world_is_no_argument);
    tcase_add_test(tests, a_view_keeps_its_settings_when_new_ones_are_refused);
    tcase_add_test(tests, a_listener_can_neither_call_nor_create);
    tcase_add_test(tests, a_serializer_needs_an_audience_and_room);
    Suite *suite = suite_create("refusal");
    suite_add_tcase(suite, tests);
    return suite;
}
